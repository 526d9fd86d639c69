package main

import (
	"fmt"
	"strings"
)

// A kind is a family of types whose values mix in expressions.
type kind int

const (
	integer kind = iota
	text
	money // decimals with two places
	double
	date
	timestamp
	boolean
	wide // DECIMAL(38,0)
)

// A keySpace is a way to spell the numbers from 0 as keys. Large tables join on keys of one space.
type keySpace int

const (
	notKey keySpace = iota
	denseKey
	sparseKey
	textKey
)

type column struct {
	sql   string
	kind  kind
	space keySpace
	// repeats is about how many rows share a value, at most.
	repeats int
	// list names the ARRAY column that goes with a table's id, where it can be used.
	list string
}

type tableColumn struct {
	column
	sqlType string
	formula string // DuckDB's expression for the value in row i
	// isCoarse is set if the column has few values, which can all name a partition.
	isCoarse bool
}

type table struct {
	name    string
	rows    int
	columns []tableColumn
	list    string // DuckDB's expression for the column of that name, an ARRAY<INT>
}

// A valueSet is a type with some everyday values, which collide often, and some at its edges.
type valueSet struct {
	kind         kind
	sqlType      string
	usual, edges string
}

const smallNumbers = "0,1,1,2,3,4,-1"

// Doubles are sums of few powers of two, so that adding them is exact in any order.
var valueSets = []valueSet{
	{integer, "int", smallNumbers, "2147483647,-2147483648,32768,65536,-129"},
	{integer, "bigint", smallNumbers, "9223372036854775807,-9223372036854775807,4611686018427387904,-4611686018427387904,4294967296"},
	{integer, "smallint", smallNumbers, "32767,-32768,128,255,256"},
	{integer, "tinyint", smallNumbers, "127,-128"},
	{text, "string", "'a','b','ab','','B','twelve bytes','twelve bytes+'", "'é','a ','日本語','twelve bytes and more','twelve bytes and most','%'"},
	{money, "decimal(9,2)", "0,1,1.5,2,-0.01,3.25", "9999999.99,-9999999.99,327.68,1.28"},
	{money, "decimal(18,2)", "0,1,1.5,2,-0.01,3.25", "9999999999999999.99,-9999999999999999.99,21474836.48"},
	{double, "double", "0,1,1.5,2,-0.25,3", "1048576.5,-1048576.5"},
	{double, "float", "0,1,1.5,2,-0.25,3", "4096.5,-4096.5"},
	{text, "varchar(30)", "'a','b','ab','','twelve bytes'", "'é','a '"},
	{date, "date", "'2024-02-28','2024-02-29','2024-03-01','2023-12-31'", "'1970-01-01','1969-12-31','1600-01-01','9000-12-31'"},
	{timestamp, "timestamp", "'2024-02-29 00:00:00','2024-02-29 12:30:00','2024-03-01 00:00:01'", "'1969-12-31 23:59:59','1600-01-01 00:00:00','9000-12-31 23:59:59'"},
	{boolean, "boolean", "true,false", "true"},
	{wide, "decimal(38,0)", "'0','1','2','-1'", "'" + strings.Repeat("9", 38) + "','-" + strings.Repeat("9", 38) + "','6" + strings.Repeat("0", 37) + "','18446744073709551616','-9223372036854775809'"},
}

// randomNumber is DuckDB's expression for a number below n that depends only on the row.
func randomNumber(t *tape, n int) string {
	return fmt.Sprintf("cast(hash(i + %d) %% %d as bigint)", t.below(1<<40), n)
}

func withNulls(t *tape, formula string) string {
	return fmt.Sprintf("if(%s < %d, null, %s)", randomNumber(t, 100), pick(t, 0, 0, 0, 1, 15, 15, 15, 25, 25, 40, 95), formula)
}

func valueColumn(t *tape, name string, set valueSet, rows int, notNumbers bool) tableColumn {
	values := set.usual
	if t.chance(20) || set.kind == wide {
		values += "," + set.edges
	}
	if set.kind == double && notNumbers {
		values = "'nan','inf','-inf','-0.0','" + strings.ReplaceAll(values, ",", "','") + "'"
	}
	count := strings.Count(values, ",") + 1
	index := randomNumber(t, count)
	if rows > 100 && t.chance(25) { // long runs
		index = fmt.Sprintf("i * %d // %d", count, rows)
	}
	formula := fmt.Sprintf("[%s][1 + %s]", values, index)
	isCoarse := set.kind == integer || set.kind == money || set.kind == date
	if spread := pick(t, 100, 120, 30000); rows > 100 && t.chance(50) {
		isCoarse = false
		switch number := randomNumber(t, spread); {
		case set.kind == integer && set.sqlType != "tinyint":
			formula = number + " - 2"
		case set.kind == money || set.kind == double:
			formula = number + " * 0.25"
		case set.kind == date:
			formula = "date '2024-01-01' + cast(" + number + " as int)"
		case set.kind == text:
			formula += " || " + number
		}
	}
	return tableColumn{column{sql: name, kind: set.kind, repeats: rows}, set.sqlType, withNulls(t, formula), isCoarse}
}

// keyColumn spells number, which has about repeats rows for each value, in a key space.
func keyColumn(name string, space keySpace, number string, repeats int) tableColumn {
	c := tableColumn{column: column{sql: name, kind: integer, space: space, repeats: repeats}, sqlType: "int", formula: number}
	switch space {
	case sparseKey:
		c.sqlType, c.formula = "bigint", "("+number+") * 1000003 - 5000015"
	case textKey:
		c.kind, c.sqlType = text, "string"
		c.formula = fmt.Sprintf("if((%s) %% 3 = 0, 'a rather long key ', 'k') || (%[1]s)", number)
	}
	return c
}

// randomTable starts with the column id, which is unique and never NULL.
func randomTable(t *tape, name string, rows int, large, notNumbers bool) table {
	columns := []tableColumn{keyColumn("id", denseKey, pick(t, "i", "i", fmt.Sprintf("i * 100003 %% %d", max(rows, 1))), 1)}
	if large {
		for i, space := range []keySpace{denseKey, sparseKey, textKey, pick(t, denseKey, denseKey, sparseKey, textKey)} {
			repeats := pick(t, 1, 1, 3, 4, 40, 700)
			number := fmt.Sprintf("i // %d", repeats)
			if t.chance(60) {
				number = randomNumber(t, rows/repeats+1)
			}
			c := keyColumn(fmt.Sprint("k", i), space, number, repeats)
			if t.chance(40) {
				c.formula = withNulls(t, c.formula)
			}
			columns = append(columns, c)
		}
	}
	sets := []valueSet{valueSets[t.below(2)], valueSets[t.below(4)], valueSets[4], pick(t, valueSets[5:]...), pick(t, valueSets...)}
	if notNumbers {
		sets[3] = valueSets[7+t.below(2)]
	}
	for i, set := range sets {
		columns = append(columns, valueColumn(t, string(rune('a'+i)), set, rows, notNumbers))
	}
	item := fmt.Sprintf("[%s,null][1 + cast(hash(i * 5 + j) %% 8 as int)]", smallNumbers)
	return table{name, rows, columns, withNulls(t, fmt.Sprintf("[%s for j in range(%s)]", item, randomNumber(t, 4)))}
}

// randomTables has, with notNumbers, a floating-point column in each table that may hold NaN and the infinities.
func randomTables(t *tape, large, notNumbers bool) []table {
	sizes := []int{4 + t.below(6), 2 + t.below(5), 6 + t.below(10), t.below(3)}
	if large {
		sizes = []int{pick(t, 9000, 12000, 20000, 20000, 40000, 100000), 5000 + t.below(4000), pick(t, 30, 300, 2000, 5000)}
	}
	tables := make([]table, len(sizes))
	for i, rows := range sizes {
		tables[i] = randomTable(t, fmt.Sprint("t", i), rows, large, notNumbers)
	}
	return tables
}
