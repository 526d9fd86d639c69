package cost

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
)

const (
	// Aggregating early is worth a second aggregation with this many rows, and that many for each group.
	earlyRows      = 30_000
	earlyReduction = 2
	// Beside grouping by this many strings that vary widely, grouping by one key is cheap even if it proves in vain.
	manyLabels = 3
	// The strings of a table smaller than this are grouped as cheaply as integers.
	largeDimensionRows = 1000
	// Joining and then grouping misses the processor's caches twice once there are this many keys. Grouping
	// first pays then, with that many rows for each key.
	manyKeys, rowsPerKey = 100_000, 6
)

// A Postponement divides the inner joins below an aggregate into those that must come before it and
// those that can wait until it has reduced the rows.
type Postponement struct {
	// Before joins the relations that stay, and Keys are its columns that are needed after it.
	Before plan.Node
	Keys   []expr.Column

	after     []plan.Node
	conjuncts []*expr.Expr
}

// After returns the postponed joins, on top of reduced.
func (p *Postponement) After(reduced plan.Node) plan.Node {
	return joinAll(append([]plan.Node{reduced}, p.after...), p.conjuncts)
}

func joinAll(inputs []plan.Node, conjuncts []*expr.Expr) plan.Node {
	joined := inputs[0]
	for _, input := range inputs[1:] {
		joined = &plan.Join{Left: joined, Right: input}
	}
	return filtered(joined, 0, conjuncts)
}

// Postpone looks for large tables that give an aggregate only strings to group by. Grouping by the
// keys that join them is far cheaper, and leaves fewer rows to join. It returns nil if there are none.
// The joins that it returns have no order yet.
func (e *Estimator) Postpone(n *plan.Aggregate) *Postponement {
	var labels, measures, grouped expr.ColumnSet
	for _, key := range n.GroupBy {
		if grouped.AddUsed(key.Expr); key.Expr.Type.StoredAsBytes() {
			labels.AddUsed(key.Expr)
		}
	}
	for _, place := range (&plan.Aggregate{Calls: n.Calls}).Exprs() {
		measures.AddUsed(*place)
	}
	g := e.newGraph()
	if labels.Len() == 0 || !g.flattenInner(n.Input) || len(g.relations) < 2 {
		return nil
	}
	g.connect()
	late := g.lateRelations(labels, measures)
	if late == 0 {
		return nil
	}
	p := &Postponement{}
	var before []plan.Node
	var below []*expr.Expr
	for _, conjunct := range g.conjuncts {
		if g.needsOf(conjunct)&late == 0 {
			below = append(below, conjunct)
		} else {
			p.conjuncts = append(p.conjuncts, conjunct)
			grouped.AddUsed(conjunct)
		}
	}
	for i, r := range g.relations {
		if late.contains(1 << i) {
			p.after = append(p.after, r.node)
		} else {
			before = append(before, r.node)
		}
	}
	p.Before = joinAll(before, below)
	p.Keys = slices.DeleteFunc(slices.Clone(p.Before.Columns()), func(c expr.Column) bool { return !grouped.Has(c.ID) })
	rows := g.search().rows
	if len(p.Keys) == 0 || rows < earlyRows {
		return nil
	}
	if e.groups(expr.Refs(p.Keys), rows)*earlyReduction > rows && (len(p.Keys) > 1 || e.variedAmong(labels) < manyLabels) {
		return nil
	}
	return p
}

// variedAmong counts the columns that have too many values to come as codes of a dictionary.
func (e *Estimator) variedAmong(columns expr.ColumnSet) (count int) {
	for id := range columns.All() {
		if e.columns[id].Distinct >= manyKeys {
			count++
		}
	}
	return count
}

// PaysToReduce reports whether to group one input of a join by keys first. It does not if the join
// would drop many of the rows.
func (e *Estimator) PaysToReduce(join *plan.Join, side plan.Node, keys []expr.Column) bool {
	if hasJoinsBelow(join) {
		return false
	}
	e.annotate(join)
	groups := e.groups(expr.Refs(keys), rowsOf(side))
	return groups >= manyKeys && groups*rowsPerKey <= rowsOf(side) && rowsOf(join) >= 0.7*rowsOf(side)
}

// PaysToDeduplicate reports whether to make the left input of a semi or anti join distinct first.
func (e *Estimator) PaysToDeduplicate(join *plan.Join, keys []expr.Column) bool {
	const rowsPerGroup = 3
	if hasJoinsBelow(join) {
		return false
	}
	e.annotate(join)
	rows := rowsOf(join.Left)
	return rows >= earlyRows && e.groups(expr.Refs(keys), rows)*rowsPerGroup <= rows && rowsOf(join.Right) >= rows/rowsPerGroup
}

// hasJoinsBelow reports whether a join's inputs cannot be estimated yet, since their joins have no order.
func hasJoinsBelow(join *plan.Join) (found bool) {
	plan.Walk(join, func(n plan.Node) {
		_, ok := n.(*plan.Join)
		found = found || ok && n != join
	})
	return found
}

// flattenInner is flatten for inner joins alone. It changes nothing, and reports false if it cannot go on.
func (g *graph) flattenInner(node plan.Node) bool {
	var conjuncts []*expr.Expr
	switch n := node.(type) {
	case *plan.Join:
		if conjuncts = n.Conditions; n.Kind != plan.Inner || n.Straight {
			return g.addLeaf(n)
		}
	case *plan.Filter:
		if conjuncts = n.Conjuncts; !g.leadsToJoin(n) {
			return g.addLeaf(n)
		}
	default:
		return g.addLeaf(n)
	}
	g.conjuncts = append(g.conjuncts, conjuncts...)
	return !slices.ContainsFunc(conjuncts, func(c *expr.Expr) bool { return c.IsVolatile() || c.CanFail() }) &&
		!slices.ContainsFunc(node.Inputs(), func(input *plan.Node) bool { return !g.flattenInner(*input) })
}

func (g *graph) addLeaf(n plan.Node) bool {
	if len(g.relations) == maxRelations {
		return false
	}
	g.annotate(n)
	g.add(&relation{node: n}, n.Columns())
	return true
}

// lateRelations returns the large suppliers of labels, and those that only hang on them. It returns
// none if that would take a measure from the largest relation's side.
func (g *graph) lateRelations(labels, measures expr.ColumnSet) relations {
	var all, suppliers, measured relations
	largest := 0
	for i, r := range g.relations {
		columns := expr.SetOf(r.node.Columns())
		if all |= 1 << i; rowsOf(r.node) > rowsOf(g.relations[largest].node) {
			largest = i
		}
		if columns.Intersects(measures) {
			measured |= 1 << i
		} else if columns.Intersects(labels) && rowsOf(r.node) >= largeDimensionRows {
			suppliers |= 1 << i
		}
	}
	early := relations(1) << largest
	for before := relations(0); before != early; {
		before = early
		for _, conjunct := range g.conjuncts {
			if needs := g.needsOf(conjunct); needs&early != 0 && needs&suppliers == 0 {
				early |= needs
			}
		}
	}
	if suppliers == 0 || suppliers&early != 0 || !early.contains(measured) {
		return 0
	}
	return all &^ early
}
