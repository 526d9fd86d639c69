package main

import (
	"fmt"
	"slices"
	"strings"
)

var literals = [...][]string{
	integer:   {"1", "0", "2", "3", "4", "(-1)", "100", "128", "3000", "40000"},
	text:      {"'a'", "''", "'ab'", "'b'", "'twelve bytes'", "'twelve bytes+'", "'k1'", "'k50'", "'é'"},
	money:     {"1.50", "0.00", "2.00", "(-0.01)", "25.25"},
	double:    {"cast(1.5 as double)", "cast(0 as double)", "cast(-0.25 as double)"},
	date:      {"date '2024-02-29'", "date '2024-03-01'", "date '1970-01-01'"},
	timestamp: {"timestamp '2024-02-29 12:30:00'", "timestamp '2024-03-01 00:00:00'"},
	boolean:   {"true", "false"},
	wide:      {"cast(1 as decimal(38,0))", "cast(0 as decimal(38,0))"},
}

var typeNames = [...]string{integer: "int", text: "string", money: "decimal(9,2)", double: "double",
	date: "date", timestamp: "timestamp", boolean: "boolean", wide: "decimal(38,0)"}

func ofKind(columns []column, k kind) []column {
	return slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.kind != k })
}

func (g *generator) literal(k kind) string {
	if g.chance(4) {
		return "cast(null as " + typeNames[k] + ")"
	}
	return pick(g.tape, literals[k]...)
}

// column chooses a column of a kind, or a literal if there is none.
func (g *generator) column(s scope, k kind) column {
	columns := s[0]
	if len(s) > 1 && !g.world.large && g.chance(25) {
		columns = pick(g.tape, s[1:]...)
	}
	if columns = ofKind(columns, k); len(columns) > 0 {
		return pick(g.tape, columns...)
	}
	return column{sql: g.literal(k), kind: k}
}

// presentKind is the kind of some column in scope.
func (g *generator) presentKind(s scope) kind { return pick(g.tape, s[0]...).kind }

func (g *generator) value(s scope, k kind, depth int) string {
	defer g.part()()
	switch g.weighted(50, 10, 14, 5, 5, 2, 14*min(depth, 1), 10) {
	case 1:
		return g.literal(k)
	case 2:
		return g.computed(s, k)
	case 3:
		return fmt.Sprintf("coalesce(%s, %s)", g.value(s, k, depth), g.value(s, k, 0))
	case 4:
		otherwise := ""
		if g.chance(70) {
			otherwise = " else " + g.value(s, k, 0)
		}
		return fmt.Sprintf("case when %s then %s%s end", g.predicate(s, depth), g.value(s, k, depth), otherwise)
	case 5:
		return fmt.Sprintf("nullif(%s, %s)", g.value(s, k, 0), g.value(s, k, 0))
	case 6:
		return g.scalarSubquery(s, k, depth-1)
	case 7:
		return g.call(s, k)
	}
	return g.column(s, k).sql
}

// computed applies an operator or a function that means the same in both dialects.
func (g *generator) computed(s scope, k kind) string {
	of := func(k kind) string { return g.value(s, k, 0) }
	// Oribi widens the result of arithmetic, and DuckDB does not.
	widened := func() string { return either("", "cast(") + of(integer) + either("", " as bigint)") }
	switch k {
	case integer:
		switch g.weighted(10, 3, 2, 1, 2, 1, 1, 1) {
		case 0:
			return "(" + widened() + pick(g.tape, " + ", " - ", " * ") + of(integer) + ")"
		case 1:
			return "(" + of(integer) + " % " + pick(g.tape, "2", "3", "7", "1000") + ")"
		case 2:
			return "(" + of(integer) + either(" div ", " // ") + pick(g.tape, "2", "3", "100") + ")"
		case 3:
			return "abs(" + widened() + ")"
		case 4:
			return "length(" + of(text) + ")"
		case 5:
			return "cast(" + of(money) + " as bigint)"
		case 6:
			return pick(g.tape, "year(", "month(", "day(") + of(pick(g.tape, date, timestamp)) + ")"
		}
		return "cast(" + g.predicate(s, 0) + " as int)"
	case text:
		switch g.below(4) {
		case 0:
			return "(" + of(text) + " || " + of(text) + ")"
		case 1:
			return fmt.Sprintf("substr(%s, %d, %d)", of(text), 1+g.below(3), pick(g.tape, 1, 2, 12, 13))
		case 2:
			return pick(g.tape, "upper(", "lower(", "trim(", "reverse(") + of(text) + ")"
		}
		return "cast(" + of(integer) + " as string)"
	case money:
		// DuckDB keeps the precision of narrow operands, so it gets a wide one.
		exact := func() string { return either("", "cast(") + of(money) + either("", " as decimal(36,2))") }
		switch g.weighted(5, 2, 2, 1) {
		case 1:
			return "(" + exact() + " * " + of(integer) + ")"
		case 2:
			return "cast(" + exact() + " * " + of(money) + " as decimal(30,2))"
		case 3:
			return "cast(round(" + exact() + ", 1) as decimal(30,2))"
		}
		return "(" + of(money) + pick(g.tape, " + ", " - ") + of(pick(g.tape, money, integer)) + ")"
	case double, wide:
		if k == double && g.chance(40) {
			return "(cast(" + of(integer) + " % 1000 as double) / 4)"
		}
		return "(" + of(k) + pick(g.tape, " + ", " - ") + of(k) + ")"
	case date:
		return "cast(" + of(timestamp) + " as date)"
	case timestamp:
		return "(" + of(timestamp) + pick(g.tape, " + interval 1 day", " - interval 12 hours", " + interval 1 month") + ")"
	}
	return g.predicate(s, 0)
}

func (g *generator) scalarSubquery(outer scope, k kind, depth int) string {
	if !g.world.large && g.chance(6) {
		walk := g.recursiveQuery("steps", outer)
		return fmt.Sprintf("(with recursive steps as (%s) select %s from steps)", walk.sql, g.aggregate(walk.columns, k))
	}
	from := g.from(outer, depth)
	s := outer.inside(from.columns)
	if g.chance(25) {
		return fmt.Sprintf("(select %s as v from %s%s%s limit 1)", g.value(s, k, 0), from.sql, g.where(s, depth), g.orderByAll(1))
	}
	return fmt.Sprintf("(select %s from %s%s)", g.aggregate(from.columns, k), from.sql, g.where(s, depth))
}

func (g *generator) comparison() string {
	return pick(g.tape, " = ", " < ", " >= ", " <> ", " > ", " <= ")
}

// predicate returns a condition in parentheses.
func (g *generator) predicate(s scope, depth int) string {
	defer g.part()()
	k, not := g.presentKind(s), pick(g.tape, "", "not ")
	var sql string
	switch nested := min(depth, 1); g.weighted(10, 18, 16, 4, 5, 4, 3, 3, 16, 3, 16*nested, 18*nested, 8*nested, 12) {
	case 0:
		sql = g.column(s, k).sql + " is " + not + "null"
	case 1:
		sql = g.column(s, k).sql + g.comparison() + g.literal(k)
	case 2:
		sql = g.value(s, k, 0) + g.comparison() + g.value(s, k, depth)
	case 3:
		sql = g.value(s, k, 0) + " is " + not + "distinct from " + g.value(s, k, depth)
	case 4:
		list := []string{g.literal(k), g.literal(k), pick(g.tape, g.literal(k), g.literal(k), "null", g.column(s, k).sql)}
		sql = g.value(s, k, 0) + " " + not + "in (" + strings.Join(list, ", ") + ")"
	case 5:
		sql = g.column(s, k).sql + " " + not + "between " + g.literal(k) + " and " + g.value(s, k, 0)
	case 6:
		sql = g.value(s, text, 0) + " " + not + "like " + pick(g.tape, "'a%'", "'%b%'", "'_'", "'%1'", "'%e%e%'", "'k_2%'", "''")
	case 7:
		sql = pick(g.tape, "1 = 1", "1 = 0", "cast(null as boolean)")
	case 8:
		sql = g.predicate(s, depth) + pick(g.tape, " or ", " and ") + g.predicate(s, 0)
	case 9:
		sql = pick(g.tape, "not "+g.predicate(s, depth), g.predicate(s, 0)+" is "+not+"true")
	case 10:
		sql = not + "exists (" + g.query(s, []kind{integer}, depth-1).sql + ")"
	case 11:
		sql = g.value(s, k, 0) + " " + not + "in (" + g.query(g.perhaps(s), []kind{k}, depth-1).sql + ")"
	case 12:
		if g.world.large { // DuckDB compares every pair of rows.
			return g.predicate(s, 0)
		}
		sql = g.quantified(s, k, depth-1)
	case 13:
		return g.call(s, boolean)
	}
	return "(" + sql + ")"
}

// quantified compares with ANY or ALL, or a pair with IN. DuckDB loses the NULLs of some correlated ones, so it gets
// their definition: the greatest or the least of the verdicts, in the order false, NULL, true.
func (g *generator) quantified(s scope, k kind, depth int) string {
	value, operator, kinds := g.value(s, k, 0), g.comparison(), []kind{k}
	test, verdict, extreme, ofNone := value+operator+"any", value+operator+"z.c0", "max", 1
	switch g.below(3) {
	case 1:
		test, extreme, ofNone = value+operator+"all", "min", 3
	case 2:
		second := g.value(s, integer, 0)
		test, verdict, kinds = "("+value+", "+second+") in", value+" = z.c0 and "+second+" = z.c1", append(kinds, integer)
	}
	rows := g.query(g.perhaps(s), kinds, depth).sql
	return either(test+" ("+rows+")", fmt.Sprintf("(select [false, null, true][coalesce(%s(coalesce(1 + 2 * cast(%s as int), 2)), %d)] from (%s) z)",
		extreme, verdict, ofNone, rows))
}

// perhaps decides whether a subquery may be correlated.
func (g *generator) perhaps(s scope) scope {
	if g.chance(55) {
		return s
	}
	return nil
}

// aggregateCall returns a function of a kind and its argument.
func (g *generator) aggregateCall(columns []column, k kind) (name, argument string) {
	s := scope{columns}
	switch choice := g.weighted(3, 3, 4, 4); {
	case k == integer && choice == 0:
		return "count", "*"
	case k == integer && choice == 1:
		return "count", g.value(s, g.presentKind(s), 0)
	case choice <= 2 && (k == integer || k == money || k == double || k == wide):
		return "sum", g.value(s, k, 0)
	case choice <= 2 && k == boolean:
		return pick(g.tape, "bool_and", "bool_or"), g.value(s, k, 0)
	}
	return pick(g.tape, "min", "max"), g.value(s, k, 0)
}

func (g *generator) aggregate(columns []column, k kind) string {
	defer g.part()()
	s := scope{columns}
	name, argument := g.aggregateCall(columns, k)
	if argument != "*" && g.chance(22) {
		argument = "distinct " + argument
	}
	sql := name + "(" + argument + ")"
	switch g.weighted(83, 4, 4, 3, 3, 3) {
	case 1:
		if k != boolean && k != text {
			sql = fmt.Sprintf("percentile_disc(%s) within group (order by %s%s)", pick(g.tape, "0.5", "0", "1", "0.25"), g.value(s, k, 0), pick(g.tape, "", " desc"))
		}
	case 2:
		if k == text && !g.world.large {
			sql = fmt.Sprintf("group_concat(%s, ';' order by %[1]s%s)", g.column(s, k).sql+" || ''", pick(g.tape, "", " desc"))
		}
	case 3:
		if k == integer {
			x, y := g.value(s, g.presentKind(s), 0), g.value(s, g.presentKind(s), 0)
			sql = either("count(distinct "+x+", "+y+")", fmt.Sprintf("count(distinct "+nullIfAny("row")+")", x, y))
		}
	case 4:
		sql = fmt.Sprintf(pick(g.tape, "min_by(%s, %[1]s)", "max_by(%s, %[1]s)"), g.value(s, k, 0))
	case 5:
		sql = fmt.Sprintf("any_value(%s order by %s%s, %[1]s)", g.column(s, k).sql, pick(g.tape, columns...).sql, g.direction())
	}
	if g.chance(10) {
		sql += " filter (where " + g.predicate(s, 0) + ")"
	}
	return sql
}
