package optimizer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
)

// maxDistinctScans bounds the size of the plan that separateDistinct makes.
const maxDistinctScans = 32

// separateDistinct computes each list of calls from a scan of its own, and puts their results side by
// side. Each then groups by just its own columns, which is several times faster than by those of all.
// It returns nil unless the input is a table, as anything else may be costly to repeat, or may differ when repeated.
func (o *optimizer) separateDistinct(n *plan.Aggregate, lists [][]plan.Call) plan.Node {
	scan, computed := scanBelow(n.Input)
	if scan == nil || !isRepeatable(n) || len(lists) < 2 || len(lists) > maxDistinctScans || o.functions.Options.RuleDisabled("separate_distinct") {
		return nil
	}
	groups, calls := len(n.GroupBy), slices.Concat(lists...)
	union := &plan.Union{Output: o.freshColumns((&plan.Aggregate{GroupBy: n.GroupBy, Calls: calls}).Columns())}
	merged := &plan.Aggregate{Input: union}
	for i, group := range n.GroupBy {
		merged.GroupBy = append(merged.GroupBy, plan.Assignment{Column: group.Column, Expr: union.Output[i].Ref()})
	}
	for i, call := range calls {
		merged.Calls = append(merged.Calls, plan.Call{Column: call.Column, Function: "any_value", Args: []*expr.Expr{union.Output[groups+i].Ref()}})
	}
	first := groups
	for _, list := range lists {
		part := o.aggregateAnew(scan, computed, n.GroupBy, list)
		columns, results := o.freshColumns(union.Output), part.Columns()
		copy(columns, results[:groups])
		copy(columns[first:], results[groups:])
		var padding []plan.Assignment
		for _, c := range slices.Concat(columns[groups:first], columns[first+len(list):]) {
			padding = append(padding, plan.Assignment{Column: c, Expr: expr.NewNull(c.Type)})
		}
		union.Branches, first = append(union.Branches, plan.Branch{Input: extended(o.lowerAggregate(part), padding...), Columns: columns}), first+len(list)
	}
	return merged
}

// scanBelow returns the scan that n is, or that it only computes columns from, and those columns.
func scanBelow(node plan.Node) (*plan.Scan, substitution) {
	project, projects := node.(*plan.Project)
	var computed substitution
	if projects && isRepeatable(project) {
		node, computed = project.Input, substitutionOf(project.Assignments)
	}
	if scan, ok := node.(*plan.Scan); ok && isRepeatable(scan) {
		return scan, computed
	}
	return nil, nil
}

func isRepeatable(n plan.Node) bool {
	return !slices.ContainsFunc(n.Exprs(), func(place **expr.Expr) bool {
		return (*place).Any(func(e *expr.Expr) bool { return e.Volatile || e.IsUserCall() })
	})
}

// aggregateAnew returns an aggregate of a copy of scan, in which all columns are new.
func (o *optimizer) aggregateAnew(scan *plan.Scan, computed substitution, groups []plan.Assignment, calls []plan.Call) *plan.Aggregate {
	again := *scan
	again.Read, again.Positions, again.Filters = slices.Clone(scan.Read), slices.Clone(scan.Positions), slices.Clone(scan.Filters)
	n := &plan.Aggregate{Input: &again}
	for _, group := range groups {
		n.GroupBy = append(n.GroupBy, plan.Assignment{Column: o.query.NewColumn(group.Column.Name, group.Column.Type), Expr: group.Expr})
	}
	for _, call := range calls {
		call.Column.ID, call.Args, call.OrderBy = o.query.NewID(), slices.Clone(call.Args), slices.Clone(call.OrderBy)
		n.Calls = append(n.Calls, call)
	}
	substituteIn(n, computed)
	renamed := make(substitution)
	for i, c := range o.freshColumns(scan.Read) {
		renamed[scan.Read[i].ID] = c.Ref()
	}
	plan.Rename(n, renamed)
	return n
}
