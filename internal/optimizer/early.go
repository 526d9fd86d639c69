package optimizer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
)

// aggregateEarly computes an aggregate in parts below the joins that only fetch what it groups by.
// Each partial result then meets the same partners as its rows would have, so duplicates count alike.
// A call that can fail blocks it: the postponed join may be what drops the rows that it fails on.
func (o *optimizer) aggregateEarly(node plan.Node) plan.Node {
	n, ok := node.(*plan.Aggregate)
	if !ok || slices.ContainsFunc(n.Exprs(), func(e **expr.Expr) bool { return (*e).IsVolatile() || (*e).CanFail() }) {
		return node
	}
	if reduced := o.distinctBeforeSemiJoin(n); reduced != nil {
		return reduced
	}
	parts, finals, ok := o.splitCalls(n.Calls)
	if !ok {
		return node
	}
	postponed := o.estimator.Postpone(n)
	if postponed == nil {
		if !o.aggregateOneSide(n, parts) {
			return node
		}
		return extended(n, finals...)
	}
	early := &plan.Aggregate{Input: postponed.Before, GroupBy: plan.Pass(postponed.Keys...)}
	n.Input = postponed.After(early)
	early.Calls, n.Calls = o.inParts(parts)
	return extended(n, finals...)
}

// distinctBeforeSemiJoin swaps a DISTINCT with the semi or anti join below it, as in INTERSECT and
// EXCEPT, if that leaves far fewer rows to join. The join must use no left column that DISTINCT drops.
func (o *optimizer) distinctBeforeSemiJoin(n *plan.Aggregate) plan.Node {
	join, ok := n.Input.(*plan.Join)
	if !ok || join.Kind != plan.LeftSemi && join.Kind != plan.LeftAnti || len(n.Calls) > 0 || len(n.GroupBy) == 0 ||
		slices.ContainsFunc(n.GroupBy, func(a plan.Assignment) bool {
			return !a.IsPass() || a.Column.Type.IsFloating() || a.Column.Type.IsNested()
		}) ||
		slices.ContainsFunc(join.Conditions, (*expr.Expr).IsVolatile) {
		return nil // Floating-point zeros group together, though a condition can tell them apart.
	}
	if !usedBy(join).SubsetOf(expr.SetOf(slices.Concat(n.Columns(), join.Right.Columns()))) || !o.estimator.PaysToDeduplicate(join, n.Columns()) {
		return nil
	}
	n.Input, join.Left = join.Left, n
	return join
}

// aggregateOneSide reduces one input of the join below n to a row for each of its keys, if parts use
// that input alone. Under an outer join each must be of a plain column, so that it ignores a padded row.
func (o *optimizer) aggregateOneSide(n *plan.Aggregate, parts []plan.Call) bool {
	join, ok := n.Input.(*plan.Join)
	if !ok || join.Kind != plan.Inner && join.Kind != plan.LeftOuter || slices.ContainsFunc(join.Conditions, (*expr.Expr).IsVolatile) {
		return false
	}
	sides := []*plan.Node{&join.Right, &join.Left}
	if join.Kind == plan.LeftOuter {
		if slices.ContainsFunc(parts, func(c plan.Call) bool { return len(c.Args) != 1 || c.Args[0].Uncast().Op != expr.ColumnRef }) {
			return false
		}
		sides = sides[:1]
	}
	measures, needed := usedBy(&plan.Aggregate{Calls: parts}), usedBy(join)
	needed.AddUsed(assignedExprs(n.GroupBy)...)
	for _, side := range sides {
		keys := slices.DeleteFunc(slices.Clone((*side).Columns()), func(c expr.Column) bool { return !needed.Has(c.ID) })
		// Only integers group faster than they join.
		if !measures.SubsetOf(columnsOf(*side)) || len(keys) == 0 || slices.ContainsFunc(keys, func(c expr.Column) bool { return !c.Type.StoredAsInteger() }) ||
			!o.estimator.PaysToReduce(join, *side, keys) {
			continue
		}
		early := &plan.Aggregate{Input: *side, GroupBy: plan.Pass(keys...)}
		early.Calls, n.Calls = o.inParts(parts)
		*side = early
		return true
	}
	return false
}

// inParts returns calls that compute partial results, and those that combine them into the columns of calls.
func (o *optimizer) inParts(calls []plan.Call) (partial, combining []plan.Call) {
	for _, call := range calls {
		part := call
		part.Column.ID = o.query.NewID()
		partial, combining = append(partial, part), append(combining, combine(call, part.Column, call.Column))
	}
	return partial, combining
}
