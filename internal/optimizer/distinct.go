package optimizer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/types"
)

// A distinctSet is the DISTINCT calls that read the same values.
type distinctSet struct {
	inputs []*expr.Expr
	calls  []plan.Call
}

// replaceInputs rewrites the set's calls with f applied once to each of their inputs.
func (s distinctSet) replaceInputs(f func(*expr.Expr) *expr.Expr) {
	for i, input := range s.inputs {
		s.inputs[i] = f(input)
	}
	for i := range s.calls {
		for j, place := range callInputs(&s.calls[i]) {
			*place = s.inputs[j]
		}
	}
}

// lowerDistinct computes DISTINCT calls in two levels: the lower one also groups by their arguments,
// which leaves each value once for the upper one.
func (o *optimizer) lowerDistinct(n *plan.Aggregate) plan.Node {
	o.computeOnce(n)
	var sets []distinctSet
	var plain []plan.Call
	for _, call := range n.Calls {
		if !call.Distinct {
			plain = append(plain, call)
			continue
		}
		var inputs []*expr.Expr
		for _, place := range callInputs(&call) {
			inputs = append(inputs, *place)
		}
		i := slices.IndexFunc(sets, func(s distinctSet) bool { return slices.EqualFunc(s.inputs, inputs, (*expr.Expr).Equal) })
		if i < 0 {
			i, sets = len(sets), append(sets, distinctSet{inputs: inputs})
		}
		call.Distinct = false
		sets[i].calls = append(sets[i].calls, call)
	}
	if parts, finals, ok := o.splitCalls(plain); ok && len(sets) == 1 && len(sets[0].inputs) > 0 {
		return extended(o.lowerOneDistinct(n, sets[0], parts), finals...)
	}
	var lists [][]plan.Call
	for _, set := range sets {
		lists = append(lists, slices.Clone(set.calls))
		for i := range set.calls {
			lists[len(lists)-1][i].Distinct = true
		}
	}
	if len(plain) > 0 {
		lists = append(lists, plain)
	}
	if separate := o.separateDistinct(n, lists); separate != nil {
		return separate
	}
	return o.lowerManyDistinct(n, sets, plain)
}

// lowerOneDistinct computes the other calls in parts, one for each distinct value.
func (o *optimizer) lowerOneDistinct(n *plan.Aggregate, set distinctSet, plain []plan.Call) plan.Node {
	lower := &plan.Aggregate{Input: n.Input, GroupBy: n.GroupBy}
	upper := &plan.Aggregate{Input: lower, GroupBy: plan.Pass(lower.Columns()...)}
	set.replaceInputs(func(e *expr.Expr) *expr.Expr { return o.addGroup(lower, e).Ref() })
	upper.Calls = set.calls
	for _, call := range plain {
		part := call
		part.Column.ID = o.query.NewID()
		lower.Calls, upper.Calls = append(lower.Calls, part), append(upper.Calls, combine(call, part.Column, call.Column))
	}
	return upper
}

// lowerManyDistinct copies each row once for every set, and once more for the other calls. Those are
// complete at the lower level, and the upper one only picks them up.
func (o *optimizer) lowerManyDistinct(n *plan.Aggregate, sets []distinctSet, plain []plan.Call) plan.Node {
	x := o.newExpansion(n.Input, len(sets)+min(len(plain), 1))
	copyNumber := x.add("copy", types.Int, intLiteral)
	isCopy := func(i int) *expr.Expr { return expr.Predicate(expr.Eq, copyNumber.Ref(), intLiteral(i)) }
	lower := &plan.Aggregate{Input: x.node}
	for _, group := range n.GroupBy {
		value := x.addWhere(group.Expr, everyCopy)
		lower.GroupBy = append(lower.GroupBy, plan.Pass(value.Column())...)
	}
	upper := &plan.Aggregate{Input: lower}
	upper.GroupBy = plan.Pass(lower.Columns()...)
	lower.GroupBy = append(lower.GroupBy, plan.Pass(copyNumber)...)

	// The sets share their columns, since each has a copy to itself. Otherwise every row would be as wide as all of them.
	shared := len(x.node.Output)
	for i, set := range sets {
		taken := map[int]bool{}
		set.replaceInputs(func(e *expr.Expr) *expr.Expr {
			at := shared
			for at < len(x.node.Output) && (taken[at] || !x.node.Output[at].Type.Equal(e.Type)) {
				at++
			}
			if at == len(x.node.Output) {
				o.addGroup(lower, x.addWhere(e, func(int) bool { return false }))
			}
			x.node.Rows[i][at], taken[at] = e, true
			return x.node.Output[at].Ref()
		})
		for _, call := range set.calls {
			call.Filter = and(isCopy(i), call.Filter)
			upper.Calls = append(upper.Calls, call)
		}
	}
	last := len(sets)
	defaults := o.defaultOverNoRows(plain)
	for _, call := range plain {
		for _, place := range callInputs(&call) {
			*place = x.addWhere(*place, func(copy int) bool { return copy == last })
		}
		result := call.Column
		call.Column.ID, call.Filter = o.query.NewID(), and(isCopy(last), call.Filter)
		lower.Calls = append(lower.Calls, call)
		upper.Calls = append(upper.Calls, plan.Call{Column: result, Function: "any_value",
			Args: []*expr.Expr{call.Column.Ref()}, Filter: isCopy(last)})
	}

	// A group that was passed through is still defined below the Expand, so that definition gets a new ID.
	passed := make(substitution)
	for i, group := range n.GroupBy {
		if group.IsPass() {
			passed[group.Column.ID] = o.query.NewColumn(group.Column.Name, group.Column.Type).Ref()
		}
		upper.GroupBy[i].Column = group.Column
	}
	plan.Rename(x.node, passed)
	return extended(upper, defaults...)
}
