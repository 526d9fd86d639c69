package main

import (
	"fmt"
	"slices"
	"strings"
)

// rowBudget bounds the joins of large tables.
const rowBudget = 250000

// aliased turns the name of a table, or a subquery in parentheses, into an item of FROM.
func (g *generator) aliased(r relation) relation {
	g.aliases++
	alias := fmt.Sprint("x", g.aliases)
	r.sql += " " + alias
	r.columns, r.identity = slices.Clone(r.columns), nil
	for i := range r.columns {
		r.columns[i].sql = alias + "." + r.columns[i].sql
		r.identity = append(r.identity, r.columns[i].sql)
	}
	return r
}

func (g *generator) baseTable() relation {
	t := g.world.tables[g.weighted([]int{10, 7, 10, 1}[:len(g.world.tables)]...)]
	r := relation{sql: t.name, rows: t.rows}
	for _, c := range t.columns {
		r.columns = append(r.columns, c.column)
	}
	r = g.aliased(r)
	if r.identity = r.identity[:1]; t.list != "" {
		r.columns[0].list = fmt.Sprint("x", g.aliases, ".list")
	}
	return r
}

func (g *generator) derivedTable(outer scope, depth int) relation {
	r := g.query(outer, append([]kind{integer}, g.kinds(1+g.below(2))...), depth-1)
	r.sql = "(" + r.sql + ")"
	return g.aliased(r)
}

// elements unnests an array of an enclosing row, or one that is made of its values. It may be NULL.
func (g *generator) elements(row []column) relation {
	if owners := slices.DeleteFunc(slices.Clone(row), func(c column) bool { return c.list == "" }); len(owners) > 0 && g.chance(70) {
		list := pick(g.tape, owners...).list
		return g.aliased(relation{columns: []column{{sql: "item"}, {sql: "pos"}}, rows: 3,
			sql: either(list, fmt.Sprintf("(select unnest(%s) as item, generate_subscripts(%[1]s, 1) - 1 as pos)", list))})
	}
	s := scope{row}
	of := func() string { return "cast(" + g.column(s, integer).sql + " as bigint)" }
	r := g.aliased(relation{columns: []column{{sql: "v"}}, rows: 3})
	r.sql = fmt.Sprintf("unnest(case when %s then [%s] when %s then [%s, %s, %s] end)%s(v)",
		g.predicate(s, 0), of(), g.predicate(s, 0), of(), of(), of(), r.sql)
	return r
}

func (g *generator) fromItem(outer scope, depth int) relation {
	defer g.part()()
	switch {
	case len(g.shared) > 0 && g.chance(60):
		return g.aliased(pick(g.tape, g.shared...))
	case depth > 0 && g.chance(30):
		return g.derivedTable(outer, depth)
	case !g.world.large && g.chance(5):
		return g.values()
	case g.chance(3):
		return g.unpivot()
	}
	return g.baseTable()
}

func (g *generator) values() relation {
	k, rows := g.kind(), make([]string, 1+g.below(4))
	for i := range rows {
		rows[i] = "(0 + " + g.literal(integer) + ", " + g.literal(k) + ")"
	}
	r := g.aliased(relation{sql: "(values " + strings.Join(rows, ", ") + ")", columns: []column{{sql: "c0"}, {sql: "c1", kind: k}}, rows: len(rows)})
	r.sql += "(c0, c1)"
	return r
}

// unpivot is a query of its own, as DuckDB takes the columns of one UNPIVOT for those of another in the same FROM.
func (g *generator) unpivot() relation {
	t := pick(g.tape, g.world.tables...)
	return g.aliased(relation{rows: 2 * t.rows,
		sql: fmt.Sprintf("(select * from (select id, a, b, c from %s ) unpivot %s nulls (v for name in (a, b)) u)", t.name, pick(g.tape, "include", "exclude")),
		columns: []column{{sql: "id", space: denseKey, repeats: 2}, {sql: "v", repeats: t.rows},
			{sql: "c", kind: text, repeats: t.rows}, {sql: "name", kind: text, repeats: t.rows}}})
}

func (g *generator) from(outer scope, depth int) relation {
	defer g.part()()
	if len(outer) > 0 && g.chance(15) {
		return g.elements(outer[0])
	}
	if g.world.large {
		outer = nil
	}
	joins := g.weighted(55, 33, 10, 2)
	if len(outer) > 0 {
		joins = g.weighted(80, 20)
	} else if len(g.shared) > 0 {
		joins = max(joins, 1)
	}
	r := g.fromItem(outer, depth)
	for range joins {
		r = g.join(r, outer, depth)
	}
	return r
}

func (g *generator) join(left relation, outer scope, depth int) relation {
	defer g.part()()
	kind := pick(g.tape, "inner", "inner", "inner", "left", "left", "right", "full", "left semi", "left anti", "right semi", "right anti", "cross", "lateral", "elements")
	if kind == "elements" {
		right := g.elements(left.columns)
		return joined(left, right, fmt.Sprintf("%s %s join %s on true", left.sql, pick(g.tape, "inner", "left"), right.sql))
	}
	if g.world.large && (kind == "cross" || kind == "lateral") || kind == "lateral" && depth == 0 {
		kind = "inner"
	}
	if kind == "lateral" {
		right := g.derivedTable(outer.inside(left.columns), depth)
		return joined(left, right, fmt.Sprintf("%s %s join lateral %s on true", left.sql, pick(g.tape, "inner", "left"), right.sql))
	}
	if kind != "inner" && kind != "cross" { // DuckDB has no correlated outer joins.
		outer, depth = nil, min(depth, 1)
	}
	right := g.fromItem(outer, depth)
	if kind == "cross" {
		return joined(left, right, left.sql+" cross join "+right.sql)
	}
	both := joined(left, right, "")
	s := outer.inside(both.columns)
	var on string
	switch {
	case g.world.large:
		l, r, ok := g.keyPair(left.columns, right.columns)
		if both.rows = max(left.rows, right.rows, min(left.rows*r.repeats, right.rows*l.repeats)); !ok || both.rows > rowBudget {
			return left
		}
		for i := range both.columns {
			if i < len(left.columns) {
				both.columns[i].repeats *= r.repeats
			} else {
				both.columns[i].repeats *= l.repeats
			}
		}
		on = l.sql + " = " + r.sql
	case g.chance(15):
		on = g.predicate(s, 0)
	default:
		on = g.equality(left.columns, right.columns)
	}
	if kind == "full" || kind != "inner" && g.world.large {
		depth = 0
	}
	switch g.weighted(60, 28, 12) {
	case 1:
		on += " and " + g.predicate(s, depth)
	case 2:
		on += " and " + g.equality(left.columns, right.columns)
	}
	both.sql = fmt.Sprintf("%s %s join %s on %s", left.sql, kind, right.sql, on)
	switch kind {
	case "left semi", "left anti":
		left.sql, left.joins = fmt.Sprintf("%s %s join %s on %s", left.sql, either(kind, kind[len("left "):]), right.sql, on), true
		return left
	case "right semi", "right anti":
		flipped := left.sql
		if left.joins {
			flipped = "(" + flipped + ")"
		}
		right.sql, right.joins = either(both.sql, fmt.Sprintf("%s %s join %s on %s", right.sql, kind[len("right "):], flipped, on)), true
		return right
	}
	return both
}

func joined(left, right relation, sql string) relation {
	return relation{sql: sql, columns: slices.Concat(left.columns, right.columns),
		identity: slices.Concat(left.identity, right.identity), rows: left.rows * right.rows, joins: true}
}

// keyPair chooses a key of each side in the same space.
func (g *generator) keyPair(left, right []column) (l, r column, ok bool) {
	var pairs [][2]column
	for _, l := range left {
		for _, r := range right {
			if l.space != notKey && l.space == r.space {
				pairs = append(pairs, [2]column{l, r})
			}
		}
	}
	if len(pairs) == 0 {
		return l, r, false
	}
	pair := pick(g.tape, pairs...)
	return pair[0], pair[1], true
}

func (g *generator) equality(left, right []column) string {
	l := g.column(scope{left}, g.kind())
	if !slices.Contains(left, l) || len(ofKind(right, l.kind)) == 0 {
		l = g.column(scope{left}, integer)
	}
	return "(" + l.sql + pick(g.tape, " = ", " = ", " = ", " = ", " = ", " is not distinct from ") + g.column(scope{right}, l.kind).sql + ")"
}
