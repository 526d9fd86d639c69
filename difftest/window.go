package main

import (
	"fmt"
	"strings"
)

// windows fills in the items of a query with analytic functions, and returns its QUALIFY clause.
// Only one function may count rows: two could number the copies of a row differently.
func (g *generator) windows(from relation, kinds []kind, items []column) string {
	s, counting := scope{from.columns}, g.below(len(kinds)+1)
	for i, k := range kinds {
		if items[i] = g.column(s, k); i == counting || g.chance(40) {
			items[i] = column{sql: g.window(from, k, i == counting), kind: k}
		}
	}
	if counting < len(kinds) {
		return ""
	}
	name, order := pick(g.tape, "rank", "dense_rank", "row_number"), g.windowOrder(from)
	if name == "row_number" {
		order += ", " + strings.Join(from.identity, ", ")
	}
	return fmt.Sprintf(" qualify %s() over (%s%s)%s", name, g.partition(from), order, pick(g.tape, " = 1", " <= 2", " < 4", " > 1", " = 2"))
}

func (g *generator) partition(from relation) string {
	switch g.weighted(3, 6, 1) {
	case 1:
		return "partition by " + pick(g.tape, from.columns...).sql + " "
	case 2:
		return "partition by " + pick(g.tape, from.columns...).sql + ", " + pick(g.tape, from.columns...).sql + " "
	}
	return ""
}

func (g *generator) windowOrder(from relation) string {
	return "order by " + pick(g.tape, from.columns...).sql + g.direction()
}

// frame returns two edges in their right order.
func (g *generator) frame(unit string, withOffsets bool) string {
	edges := []string{"unbounded preceding", "current row", "unbounded following"}
	if withOffsets {
		edges = []string{"unbounded preceding", "70 preceding", "2 preceding", "1 preceding", "current row", "1 following", "3 following", "unbounded following"}
	}
	start := g.below(len(edges) - 1)
	return fmt.Sprintf(" %s between %s and %s", unit, edges[start], pick(g.tape, edges[max(start, 1):]...))
}

// distances are offsets for RANGE frames over keys other than integers.
var distances = map[kind]string{money: "0.50", double: "1.5", date: "interval 1 month", timestamp: "interval 13 hours"}

func (g *generator) window(from relation, k kind, mayCountRows bool) string {
	defer g.part()()
	s, partition := scope{from.columns}, g.partition(from)
	name, argument := g.aggregateCall(from.columns, k)
	if argument != "*" && name != "sum" && !g.world.large && g.chance(10) {
		argument = "distinct " + argument
	}
	call, order := name+"("+argument+")", g.windowOrder(from)
	if g.chance(8) {
		call += " filter (where " + g.predicate(s, 0) + ")"
	}
	if mayCountRows && g.chance(65) {
		order += ", " + strings.Join(from.identity, ", ")
		switch choice := g.weighted(4, 2, 3, 2); {
		case choice == 1:
			call = fmt.Sprintf("%s(%s, %d%s)", pick(g.tape, "lag", "lead"), g.value(s, k, 0), g.below(4), pick(g.tape, "", ", "+literals[k][0]))
		case choice == 2:
			call = fmt.Sprintf(pick(g.tape, "first_value(%s%s)", "last_value(%s%s)", "nth_value(%s, 2%s)"), g.value(s, k, 0), pick(g.tape, "", " ignore nulls"))
			order += g.frame("rows", true)
		case choice == 3 && k == integer:
			call = pick(g.tape, "row_number()", "ntile(3)")
		default:
			order += g.frame("rows", true)
		}
		return call + " over (" + partition + order + ")"
	}
	switch choice := g.weighted(2, 2, 2, 3, 3, 2); {
	case choice == 0:
		order = ""
	case choice == 2:
		unit := pick(g.tape, "range", "groups")
		order += g.frame(unit, unit == "groups")
	case choice == 3 && len(ofKind(from.columns, integer)) > 0:
		order = "order by " + g.column(s, integer).sql + g.direction() + g.frame("range", true)
	case choice == 4 && k == integer:
		call = pick(g.tape, "rank()", "dense_rank()")
	case choice == 4 && k == double:
		return fmt.Sprintf("floor(8 * %s() over (%s%s))", pick(g.tape, "percent_rank", "cume_dist"), partition, order)
	case choice == 5:
		if key := pick(g.tape, from.columns...); distances[key.kind] != "" {
			order = fmt.Sprintf("order by %s%s range between %s preceding and %s", key.sql, g.direction(), distances[key.kind],
				pick(g.tape, "current row", distances[key.kind]+" following"))
		}
	}
	return call + " over (" + partition + order + ")"
}
