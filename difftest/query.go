package main

import (
	"fmt"
	"slices"
	"strings"
)

// A query is one question in both dialects. Its answer never depends on the plan.
type query struct {
	oribi, duck string
	ordered     bool
	// overflowsAlike is set if both engines must overflow, or neither.
	overflowsAlike bool
	// misleadsDuck is set if DuckDB is known to get some such queries wrong.
	misleadsDuck bool
	variation    settings
}

// A relation is the text of a query or of a FROM clause.
type relation struct {
	sql     string
	columns []column
	// identity lists expressions that together differ between any two rows that are not copies.
	identity []string
	rows     int // a rough upper bound
	joins    bool
}

// A scope holds the columns that an expression can use: its own query's first, then each enclosing one's.
type scope [][]column

func (s scope) inside(columns []column) scope { return append(scope{columns}, s...) }

type generator struct {
	*tape
	world   *world
	aliases int
	// shared holds the tables of WITH, by name.
	shared []relation
	// misleadsDuck is set by correlated grouping sets, whose empty set DuckDB loses over no rows.
	misleadsDuck bool
}

// either spells something one way for Oribi and another for DuckDB. Uses can nest.
func either(oribi, duck string) string { return "\x01" + oribi + "\x02" + duck + "\x03" }

func dialects(both string) (oribi, duck string) {
	var texts [2][]byte
	var hidden [2]int
	for _, c := range []byte(both) {
		switch c {
		case 1:
			hidden[1]++
		case 2:
			hidden[0], hidden[1] = hidden[0]+1, hidden[1]-1
		case 3:
			hidden[0]--
		default:
			for i := range texts {
				if hidden[i] == 0 {
					texts[i] = append(texts[i], c)
				}
			}
		}
	}
	return string(texts[0]), string(texts[1])
}

func generate(w *world, t *tape) query {
	g := &generator{tape: t, world: w}
	q := query{variation: pick(t, variations(w.large)...)}
	var sql string
	switch g.weighted(90, 3, 7) {
	case 0:
		sql, q.ordered = g.statement()
	case 1:
		sql, q.overflowsAlike = g.sums(), true
	case 2:
		sql = g.report()
	}
	q.oribi, q.duck = dialects(sql)
	q.misleadsDuck = g.misleadsDuck || w.notNumbers
	return q
}

func (g *generator) statement() (sql string, ordered bool) {
	depth := g.weighted(40, 48, 11, 1)
	if g.world.large {
		depth = min(depth, 1)
	}
	if g.chance(10) {
		shared := g.sharedQuery(depth)
		sql, shared.sql = "with w as ("+shared.sql+") ", "w"
		g.shared = append(g.shared, shared)
	} else if !g.world.large && g.chance(6) {
		walk := g.recursiveQuery("r", nil)
		sql, walk.sql = "with recursive r as ("+walk.sql+") ", "r"
		g.shared = append(g.shared, walk)
	}
	r := g.query(nil, g.kinds(1+g.below(3)), depth)
	switch {
	case r.rows > 3000 && g.chance(80):
		return sql + g.digest(r), false
	case g.chance(15):
		return sql + "select * from (" + r.sql + ") q" + g.orderByAll(len(r.columns)), true
	}
	return sql + r.sql, false
}

// sharedQuery favours aggregates and their unions, which Oribi computes once for all readers.
func (g *generator) sharedQuery(depth int) relation {
	kinds := g.kinds(3)
	if g.chance(45) {
		return g.query(nil, kinds, depth)
	}
	summary := func() relation {
		from, items := g.from(nil, 0), make([]column, len(kinds))
		clauses := g.groupBy(scope{from.columns}, kinds, items, 0)
		return g.selected(from, items, clauses)
	}
	r := summary()
	if g.chance(40) {
		r = combined(r, "union all", summary())
	}
	return r
}

// recursiveQuery defines the table called name, which takes a few steps from row to row.
// DuckDB keeps the types of the first part, so those are wide.
func (g *generator) recursiveQuery(name string, outer scope) relation {
	columns := []column{{sql: "c0"}, {sql: "c1"}, {sql: "c2", kind: text}}
	part := func(from relation, round, where string) string {
		s := outer.inside(from.columns)
		return fmt.Sprintf("select %s as c0, cast(%s as bigint) as c1, %s as c2 from %s where %s", round, g.value(s, integer, g.below(2)), g.value(s, text, 0), from.sql, where)
	}
	start, last := g.baseTable(), g.aliased(relation{sql: name, columns: columns})
	round, next := last.columns[0].sql, g.baseTable()
	step := joined(last, next, fmt.Sprintf("%s %s join %s on %s", last.sql, pick(g.tape, "inner", "left"), next.sql, g.equality(last.columns, next.columns)))
	return relation{columns: columns, rows: 100, sql: part(start, "0", g.predicate(outer.inside(start.columns), 0)) + pick(g.tape, " union ", " union all ") +
		part(step, round+" + 1", round+" < 2 and "+g.predicate(outer.inside(step.columns), g.below(2)))}
}

// digest sums up a long result, which would take longer to compare than to compute.
func (g *generator) digest(r relation) string {
	items := []string{"count(*)"}
	for _, c := range r.columns {
		items = append(items, fmt.Sprintf("count(%s), min(%[1]s), max(%[1]s)", c.sql))
		switch c.kind {
		case integer, money:
			items = append(items, "sum("+c.sql+" % 1009)")
		case text:
			items = append(items, "sum(length("+c.sql+"))")
		case double:
			items = append(items, "avg("+c.sql+")")
		}
	}
	return "select " + strings.Join(items, ", ") + " from (" + r.sql + ") q"
}

// sums adds up every row, so a total that fits its type must come out however the parts overflow.
func (g *generator) sums() string {
	from := g.baseTable()
	c := g.column(scope{from.columns}, integer)
	group := pick(g.tape, from.columns...).sql
	total := either("sum("+c.sql+")", "cast(sum("+c.sql+") as bigint)")
	if g.chance(50) {
		return fmt.Sprintf("select %s, %s from %s group by %[1]s", group, total, from.sql)
	}
	return "select " + total + " from " + from.sql
}

// report groups by expressions and has many aggregates. Nothing reads them, so they may be inexact.
func (g *generator) report() string {
	from := g.from(nil, 0)
	s := scope{from.columns}
	var items, positions []string
	for i := range g.below(4) {
		items, positions = append(items, g.value(s, g.presentKind(s), 0)), append(positions, fmt.Sprint(i+1))
	}
	for range 2 + g.below(6) {
		if g.chance(25) {
			items = append(items, fmt.Sprintf("%s(cast(%s %% 1000 as double))", pick(g.tape, "avg", "avg", "median"), g.value(s, integer, 0)))
		} else {
			items = append(items, g.aggregate(from.columns, g.presentKind(s)))
		}
	}
	sql := "select " + strings.Join(items, ", ") + " from " + from.sql + g.where(s, 0)
	if positions != nil {
		sql += " group by " + strings.Join(positions, ", ")
	}
	return sql
}

func (g *generator) kind() kind {
	if g.world.notNumbers && g.chance(50) {
		return double
	}
	return kind(g.weighted(60, 18, 8, 4, 4, 2, 2, 2))
}

func (g *generator) kinds(n int) []kind {
	kinds := make([]kind, n)
	for i := range kinds {
		kinds[i] = g.kind()
	}
	return kinds
}

// orderByAll sorts on every column, so that rows that tie are copies.
func (g *generator) orderByAll(width int) string {
	keys, start := make([]string, width), g.below(width)
	for i := range keys {
		keys[i] = fmt.Sprint((start+i)%width+1) + g.direction()
	}
	return " order by " + strings.Join(keys, ", ")
}

func (g *generator) direction() string {
	return pick(g.tape, "", "", " desc", " desc", " nulls first", " desc nulls last")
}

// query returns a query whose columns have the given kinds and are named c0, c1 and so on.
func (g *generator) query(outer scope, kinds []kind, depth int) relation {
	defer g.part()()
	r := g.unfiltered(outer, kinds, depth)
	if g.chance(15) { // a predicate for the optimizer to push into whatever that is
		inner := g.aliased(relation{sql: "(" + r.sql + ")", columns: r.columns})
		r.sql = "select * from " + inner.sql + " where " + g.predicate(outer.inside(inner.columns), 0)
	}
	return r
}

func (g *generator) unfiltered(outer scope, kinds []kind, depth int) relation {
	defer g.part()()
	if depth > 0 && g.chance(12) {
		operators := []string{"union all", "union all", "union", "intersect", "except"}
		if len(outer) == 0 { // DuckDB drops the ALL of these in a correlated subquery.
			operators = append(operators, "intersect all", "except all")
		}
		left, right := g.query(outer, kinds, depth-1), g.query(outer, kinds, depth-1)
		return combined(left, pick(g.tape, operators...), right)
	}
	r := g.selectQuery(outer, kinds, depth)
	if g.chance(14) {
		count := pick(g.tape, 1, 1, 2, 2, 3, 5, 8, 0)
		if g.world.large {
			count = pick(g.tape, 1, 10, 100, 5000)
		}
		r.sql += fmt.Sprint(g.orderByAll(len(kinds)), " limit ", count, pick(g.tape, "", "", "", "", " offset 1", " offset 2"))
		r.rows = min(r.rows, count)
	}
	return r
}

func combined(left relation, operator string, right relation) relation {
	left.sql = fmt.Sprintf("(%s) %s (%s)", left.sql, operator, right.sql)
	left.rows += right.rows
	for i, c := range right.columns {
		left.columns[i].repeats += c.repeats
	}
	return left
}

func (g *generator) selectQuery(outer scope, kinds []kind, depth int) relation {
	from := g.from(outer, depth)
	s := outer.inside(from.columns)
	items, tail := make([]column, len(kinds)), g.where(s, depth)
	switch g.weighted(45, 10, 28, 17) {
	case 0:
		for i, k := range kinds {
			items[i] = g.item(s, k, depth)
		}
	case 1:
		for i, k := range kinds {
			items[i] = column{sql: g.aggregate(from.columns, k), kind: k}
		}
		from.rows = 1
		if g.chance(20) {
			tail += " having " + g.aggregateTest(from.columns) + either("", " and count(*) >= 0")
		} else {
			// Without a count, DuckDB drops the row of some correlated aggregates over no rows.
			tail += either("", " having count(*) >= 0")
		}
	case 2:
		tail += g.groupBy(s, kinds, items, depth)
	case 3:
		tail += g.windows(from, kinds, items)
	}
	return g.selected(from, items, tail)
}

// selected puts a SELECT together. tail holds the clauses after FROM.
func (g *generator) selected(from relation, items []column, tail string) relation {
	list := make([]string, len(items))
	for i := range items {
		name := fmt.Sprint("c", i)
		list[i], items[i].sql = items[i].sql+" as "+name, name
		if items[i].list = ""; items[i].space == notKey {
			items[i].repeats = from.rows
		}
	}
	keyword := "select "
	if g.chance(10) {
		keyword = "select distinct "
	}
	return relation{sql: keyword + strings.Join(list, ", ") + " from " + from.sql + tail, columns: items, rows: from.rows}
}

// item is often a bare column, which keeps what is known of it.
func (g *generator) item(s scope, k kind, depth int) column {
	if g.chance(45) {
		return column{sql: g.value(s, k, depth), kind: k}
	}
	return g.column(s[:1], k)
}

func (g *generator) where(s scope, depth int) string {
	defer g.part()()
	var conjuncts []string
	if g.world.large && len(s) > 1 {
		// On large tables, a subquery is tied to its parent by one equality or not at all.
		if inner, outer, ok := g.keyPair(s[0], s[1]); ok && inner.repeats <= 40 {
			conjuncts = append(conjuncts, inner.sql+" = "+outer.sql)
		}
	} else if len(s) > 1 && g.chance(50) {
		conjuncts = append(conjuncts, g.equality(s[0], pick(g.tape, s[1:]...)))
	}
	if g.chance(50 - 15*len(conjuncts)) {
		conjuncts = append(conjuncts, g.predicate(s, depth))
	}
	if len(conjuncts) == 0 {
		return ""
	}
	return " where " + strings.Join(conjuncts, " and ")
}

// groupBy fills in the items of a grouped query, and returns its last clauses.
func (g *generator) groupBy(s scope, kinds []kind, items []column, depth int) string {
	var keys []column
	var names []string
	for i := range 1 + g.weighted(5, 4, 1) {
		key := g.column(s[:1], kinds[i%len(kinds)])
		if !slices.Contains(s[0], key) {
			key = pick(g.tape, s[0]...)
		}
		if key.list = ""; !slices.Contains(names, key.sql) {
			keys, names = append(keys, key), append(names, key.sql)
		}
	}
	list, form := strings.Join(names, ", "), g.weighted(75, 9, 7, 9)
	g.misleadsDuck = g.misleadsDuck || form != 0 && len(s) > 1
	clause := " group by " + []string{list, "rollup(" + list + ")", "cube(" + list + ")",
		fmt.Sprintf("grouping sets ((%s), (%s), (%s))", names[0], list, pick(g.tape, "", names[len(names)-1]))}[form]
	for i, k := range kinds {
		switch key := keys[i%len(keys)]; {
		case key.kind == k && !g.chance(35+25*i):
			if items[i] = key; len(keys) == 1 && form == 0 {
				items[i].repeats = 1
			}
		case k == integer && form != 0 && g.chance(25):
			items[i] = column{sql: "grouping(" + key.sql + ")"}
		case g.chance(12):
			items[i] = column{sql: fmt.Sprintf("%s(%s) over (%sorder by %s%s)", pick(g.tape, "min", "max"), g.aggregate(s[0], k),
				pick(g.tape, "", "partition by "+key.sql+" "), pick(g.tape, names[0], "count(*)"), g.direction()), kind: k}
		case key.kind == k && g.chance(30):
			items[i] = column{sql: g.value(scope{keys}, k, 0), kind: k}
		default:
			items[i] = column{sql: g.aggregate(s[0], k), kind: k}
		}
	}
	switch g.weighted(70, 15, 15) {
	case 1:
		clause += " having " + g.aggregateTest(s[0])
	case 2:
		if form != 0 {
			depth = 0
		}
		clause += " having " + g.predicate(s[1:].inside(keys), depth)
	}
	return clause
}

func (g *generator) aggregateTest(columns []column) string {
	return g.aggregate(columns, integer) + pick(g.tape, " > 1", " = 0", " < 3", " is null", " is not null")
}
