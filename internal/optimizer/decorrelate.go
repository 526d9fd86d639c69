package optimizer

// A join is dependent if its right input refers to its left one. Such joins are removed from the top
// down, so the left input of the one at hand never has outer references of its own. There are four
// ways, tried in this order:
//
//   - A summary of the row's own collection needs no join at all (fold.go).
//   - Operators on top of the right input move above the join (this file).
//   - The correlated predicates rise to become the join's conditions (pullup.go).
//   - The right input is computed once for each distinct value of the outer columns (domain.go).
//
// The first three cover nearly all subqueries, and give the plan one would write by hand. The last
// covers all the rest.

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/types"
)

// extractScalar runs an uncorrelated scalar subquery once, ahead of the rows that use it, so that its
// value is a constant to filters and scans.
func (o *optimizer) extractScalar(node plan.Node) plan.Node {
	n, ok := node.(*plan.Join)
	if !ok || n.Kind != plan.Single || len(n.Conditions) > 0 || plan.OuterColumns(n.Right).Len() > 0 || o.readsLastRound(n.Right) {
		return node
	}
	results := slices.Clone(n.Right.Columns())
	scalar := &plan.Scalar{Root: n.Right, Columns: o.renew(n.Right)}
	params := make([]plan.Assignment, len(results))
	for i, c := range results {
		scalar.Params = append(scalar.Params, o.query.NewID())
		params[i] = plan.Assignment{Column: c, Expr: &expr.Expr{Op: expr.Param, ID: scalar.Params[i], Name: c.Name, Type: c.Type}}
	}
	o.query.Scalars = append(o.query.Scalars, scalar)
	if earlier, ok := n.Left.(*plan.Project); ok { // a Project for each of many subqueries would pass on all the others
		earlier.Assignments = append(earlier.Assignments, params...)
		return earlier
	}
	return extended(n.Left, params...)
}

// renew gives the output of a tree new IDs and returns it, which frees the old ones for another node to define.
func (o *optimizer) renew(root plan.Node) []expr.Column {
	s := make(substitution)
	for _, c := range root.Columns() {
		s[c.ID] = o.query.NewColumn(c.Name, c.Type).Ref()
	}
	plan.Rename(root, s)
	return slices.Clone(root.Columns())
}

func (o *optimizer) readsLastRound(root plan.Node) bool { return len(o.roundsRead(root)) > 0 }

// roundsRead lists the recursive queries around a tree on whose round it depends.
func (o *optimizer) roundsRead(root plan.Node) (rounds []expr.ColumnID) {
	var inside expr.ColumnSet
	plan.Walk(root, func(node plan.Node) {
		switch n := node.(type) {
		case *plan.Recursive:
			inside.Add(n.ID)
		case *plan.SharedScan:
			if shared := o.query.SharedPlan(n.Source); shared != nil {
				rounds = append(rounds, shared.Rounds...)
			} else {
				rounds = append(rounds, n.Source)
			}
		}
	})
	slices.Sort(rounds)
	return slices.DeleteFunc(slices.Compact(rounds), inside.Has)
}

func (o *optimizer) decorrelate() error {
	for _, root := range o.query.Roots() {
		o.decorrelateTree(root)
	}
	for i := 0; i < len(o.query.Shared); i++ { // the list grows
		o.decorrelateTree(&o.query.Shared[i].Root)
	}
	return nil
}

func (o *optimizer) decorrelateTree(place *plan.Node) {
	for o.err == nil {
		n, ok := (*place).(*plan.Join)
		if !ok {
			break
		}
		outer := plan.OuterColumns(n.Right)
		if outer.Len() == 0 {
			break
		}
		*place = o.removeDependence(n, outer)
	}
	if o.err != nil {
		return
	}
	for _, input := range (*place).Inputs() {
		o.decorrelateTree(input)
	}
}

// removeDependence rewrites a join whose right input refers to the outer columns of its left one.
// Any dependent join in the result has a smaller right input.
func (o *optimizer) removeDependence(n *plan.Join, outer expr.ColumnSet) plan.Node {
	if n.Kind == plan.Mark && peelMarked(n) {
		return n
	}
	if yieldsOneRow(n.Right) && len(n.Conditions) == 0 {
		switch n.Kind {
		case plan.Single, plan.LeftOuter:
			n.Kind = plan.Inner
		case plan.Mark:
			verdict := plan.Assignment{Column: n.Mark, Expr: expr.AllOf(expr.Conjuncts(n.Test)...)}
			return extended(&plan.Join{Left: n.Left, Right: n.Right}, verdict)
		}
	}
	if folded := o.foldElements(n); folded != nil {
		return folded
	}
	if n.Kind == plan.Inner {
		if hoisted := o.hoist(n, outer); hoisted != nil {
			return filtered(hoisted, n.Conditions)
		}
	}
	if unnest, ok := n.Right.(*plan.Unnest); ok && n.Kind == plan.LeftOuter && len(n.Conditions) == 0 && isOneRow(unnest.Input) {
		unnest.Input, unnest.Outer = n.Left, true
		return unnest
	}
	if right, conditions := (puller{o, outer}).pull(n.Right); right != nil {
		n.Right, n.Conditions = right, slices.Concat(conditions, n.Conditions)
		return n
	}
	return o.joinOnDomain(n, outer)
}

// yieldsOneRow reports whether a node always yields exactly one row.
func yieldsOneRow(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Project:
		return yieldsOneRow(n.Input)
	case *plan.Aggregate:
		return len(n.GroupBy) == 0 && n.Sets == nil
	case *plan.Limit:
		return n.Offset == 0 && n.Count != 0 && yieldsOneRow(n.Input)
	case *plan.Sort:
		return n.Offset == 0 && n.Count != 0 && yieldsOneRow(n.Input)
	case *plan.Join:
		return (n.Kind == plan.Single || n.Kind == plan.Mark) && yieldsOneRow(n.Left)
	}
	return isOneRow(node)
}

// peelMarked removes from the top of a Mark's right input one operator that cannot change the mark.
func peelMarked(n *plan.Join) bool {
	looksAtValues := n.Test != nil || len(n.Conditions) > 0
	switch right := n.Right.(type) {
	case *plan.Project:
		s := substitutionOf(right.Assignments)
		if looksAtValues && slices.ContainsFunc(right.Assignments, func(a plan.Assignment) bool { return a.Expr.IsVolatile() }) {
			return false
		}
		substituteIn(n, s)
		n.Right = right.Input
	case *plan.Aggregate:
		if len(right.GroupBy) == 0 || right.Sets != nil || looksAtValues && len(right.Calls) > 0 {
			return false
		}
		n.Right = &plan.Project{Input: right.Input, Assignments: right.GroupBy}
	case *plan.Sort:
		if right.Offset > 0 || right.Count != plan.NoLimit {
			return false
		}
		n.Right = right.Input
	case *plan.Limit:
		if looksAtValues || right.Offset > 0 || right.Count == 0 {
			return false
		}
		n.Right = right.Input
	default:
		return false
	}
	return true
}

// hoist moves the top operator of an inner join's right input above the join, whose conditions are
// left to the caller. It returns nil if that operator cannot move.
func (o *optimizer) hoist(n *plan.Join, outer expr.ColumnSet) plan.Node {
	joined := func(right plan.Node) plan.Node {
		if isOneRow(right) {
			return n.Left
		}
		return &plan.Join{Left: n.Left, Right: right, Straight: n.Straight}
	}
	switch right := n.Right.(type) {
	case *plan.Project:
		right.Assignments = append(plan.Pass(n.Left.Columns()...), right.Assignments...)
		right.Input = joined(right.Input)
	case *plan.Filter:
		right.Input = joined(right.Input)
	case *plan.Unnest:
		right.Input = joined(right.Input)
	case *plan.Join:
		if mirror(right); right.Kind == plan.FullOuter {
			return nil
		}
		right.Left = joined(right.Left)
	case *plan.Window:
		if !listsElements(right) {
			return nil
		}
		// A number tells the left rows apart more cheaply than the values of their collections do.
		number := plan.Call{Column: o.query.NewColumn("row_number", types.BigInt), Function: "row_number"}
		n.Left = &plan.Window{Input: n.Left, Calls: []plan.WindowCall{{Call: number}}}
		right.Input, right.PartitionBy = joined(right.Input), append(right.PartitionBy, number.Column.Ref())
	case *plan.Limit, *plan.Sort:
		if limit, ok := right.(*plan.Limit); ok && listsElements(limit) {
			return joined(o.numberRows(limit))
		}
		if !yieldsOneRow(right) {
			return nil
		}
		return joined(*right.Inputs()[0])
	case *plan.Aggregate:
		if !yieldsOneRow(right) {
			return nil
		}
		grouped, conditions := (puller{o, outer}).pullAggregate(right)
		if grouped == nil {
			return nil
		}
		return o.joinGroups(n.Left, grouped, conditions)
	default:
		return nil
	}
	return n.Right
}

// joinGroups gives each left row the aggregates of the one group that matches it. Without such a group
// they are those of no rows, which for count is 0 and not the NULL that the join supplies.
func (o *optimizer) joinGroups(left plan.Node, grouped *plan.Aggregate, conditions []*expr.Expr) plan.Node {
	defaults := o.defaultOverNoRows(grouped.Calls)
	return extended(&plan.Join{Kind: plan.LeftOuter, Left: left, Right: grouped, Conditions: conditions}, defaults...)
}
