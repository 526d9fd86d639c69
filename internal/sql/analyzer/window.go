package analyzer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/function/aggregate"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/types"
)

func (b *binder) windowCall(c *ast.Call) (*expr.Expr, error) {
	switch {
	case !aggregate.Exists(c.Name) && !isUserCall(c):
		return nil, notAggregate(c.Name)
	case !b.allowWindows:
		return nil, errs.Query("an analytic function is not allowed in %s", b.clause)
	case c.IgnoreNulls && !slices.Contains([]string{"first_value", "last_value", "nth_value", "lag", "lead"}, c.Name):
		return nil, errs.Query("%s does not take IGNORE NULLS", c.Name)
	case aggregate.IsAnalytic(c.Name) && (c.Distinct || c.Filter != nil || c.OrderBy != nil || c.WithinGroup != nil):
		return nil, errs.Query("%s does not take DISTINCT, FILTER or an ORDER BY of its own", c.Name)
	}
	spec, err := b.completeWindow(c.Over, b.block.namedWindows)
	if err != nil {
		return nil, err
	}
	inner := *b
	inner.clause, inner.allowWindows = "another analytic function", false
	call := plan.WindowCall{IgnoreNulls: c.IgnoreNulls}
	if call.Call, err = inner.planCall(c); err != nil {
		return nil, err
	}
	w := &plan.Window{}
	if w.PartitionBy, err = inner.bindAll(spec.PartitionBy...); err != nil {
		return nil, err
	}
	w.PartitionBy = slices.DeleteFunc(w.PartitionBy, (*expr.Expr).IsConstant)
	if w.OrderBy, err = inner.sortKeys(spec.OrderBy); err != nil {
		return nil, err
	}
	if spec.Frame != nil && spec.Frame.Groups {
		w.OrderBy = b.numberTies(w)
	}
	if call.Frame, err = b.frame(spec.Frame, w.OrderBy); err != nil {
		return nil, err
	}
	switch {
	case !call.Distinct:
	case slices.Contains([]string{"min", "max", "bool_and", "bool_or", "any_value", "collect_set"}, call.Function):
		call.Distinct = false
	case call.Function == "count" && len(call.Args) == 1 && !keepsFirstRows(call.Frame):
		return b.countSet(w, call)
	default:
		if err := b.skipRepeats(w, &call); err != nil {
			return nil, err
		}
	}
	return b.block.addWindowCall(w, call).Ref(), nil
}

// numberTies returns the key along which a GROUPS frame is a RANGE: the number of each row's group of ties.
func (b *binder) numberTies(w *plan.Window) []plan.SortKey {
	number := plan.Call{Column: b.plan.NewColumn("ties", types.BigInt), Function: "dense_rank"}
	b.block.numberings = append(b.block.numberings, &plan.Window{PartitionBy: slices.Clone(w.PartitionBy), OrderBy: w.OrderBy, Calls: []plan.WindowCall{{Call: number}}})
	return []plan.SortKey{{Expr: number.Column.Ref()}}
}

// keepsFirstRows reports whether every frame that has some row of a value also has its first, however ties fall.
func keepsFirstRows(f plan.Frame) bool {
	return f.Start.Kind == plan.Unbounded && (!f.Rows || f.End.Kind == plan.Unbounded)
}

// countSet binds count(DISTINCT x) over a sliding frame as the size of the frame's set of values.
func (b *binder) countSet(w *plan.Window, call plan.WindowCall) (e *expr.Expr, err error) {
	call.Distinct = false
	if call.Function, call.Args, call.Column.Type, err = aggregate.Resolve(b.functions, "collect_set", call.Args); err != nil {
		return nil, err
	}
	if e, err = function.Call(b.functions, "size", b.block.addWindowCall(w, call).Ref()); err != nil {
		return nil, err
	}
	return function.Cast(b.functions, e, types.BigInt)
}

// skipRepeats replaces DISTINCT with a filter that takes only the first row of each value.
func (b *binder) skipRepeats(w *plan.Window, call *plan.WindowCall) error {
	if !keepsFirstRows(call.Frame) {
		return errs.Query("%s(DISTINCT ...) with OVER needs the whole partition, or a RANGE from UNBOUNDED PRECEDING", call.Function)
	}
	values := slices.Concat(w.PartitionBy, call.Args, expr.Conjuncts(call.Filter))
	number := plan.Call{Column: b.plan.NewColumn("occurrence", types.BigInt), Function: "row_number"}
	b.block.numberings = append(b.block.numberings, &plan.Window{PartitionBy: slices.DeleteFunc(values, (*expr.Expr).IsConstant),
		OrderBy: slices.Clone(w.OrderBy), Calls: []plan.WindowCall{{Call: number}}})
	isFirst := expr.Predicate(expr.Eq, number.Column.Ref(), expr.NewLiteral(types.BigInt, types.IntValue(1)))
	call.Distinct, call.Filter = false, expr.AllOf(append(expr.Conjuncts(call.Filter), isFirst)...)
	return nil
}

// completeWindow fills in what a window inherits from the named one that it extends.
func (b *binder) completeWindow(w *ast.Window, named []ast.NamedWindow) (ast.Window, error) {
	if w.Base == "" {
		return *w, nil
	}
	i := slices.IndexFunc(named, func(n ast.NamedWindow) bool { return n.Name == w.Base })
	if i < 0 {
		return *w, b.errorf(w, "unknown window %s", w.Base)
	}
	base, err := b.completeWindow(named[i].Window, named[:i])
	if err != nil {
		return base, err
	}
	if w.PartitionBy != nil || w.OrderBy != nil && base.OrderBy != nil || w.Frame != nil && base.Frame != nil {
		return base, b.errorf(w, "a window that extends %s can only add an ORDER BY or a frame that %[1]s lacks", w.Base)
	}
	if w.OrderBy != nil {
		base.OrderBy = w.OrderBy
	}
	if w.Frame != nil {
		base.Frame = w.Frame
	}
	return base, nil
}

func (b *block) addWindowCall(w *plan.Window, call plan.WindowCall) expr.Column {
	i := slices.IndexFunc(b.windows, func(known *plan.Window) bool {
		return slices.EqualFunc(known.PartitionBy, w.PartitionBy, (*expr.Expr).Equal) && sameKeys(known.OrderBy, w.OrderBy)
	})
	if i < 0 {
		b.windows = append(b.windows, w)
	} else {
		w = b.windows[i]
	}
	sameBound := func(x, y plan.Bound) bool { return x.Kind == y.Kind && x.Rows == y.Rows && x.Value.Equal(y.Value) }
	key := windowCallKey{w, expr.New(expr.Call, types.Null, call.Args...).Hash()}
	for _, at := range b.windowCalls[key] {
		if known := &w.Calls[at]; sameCall(&known.Call, &call.Call) && known.IgnoreNulls == call.IgnoreNulls && known.Frame.Rows == call.Frame.Rows &&
			sameBound(known.Frame.Start, call.Frame.Start) && sameBound(known.Frame.End, call.Frame.End) {
			return known.Column
		}
	}
	call.Column.ID = b.plan.NewID()
	if b.windowCalls == nil {
		b.windowCalls = map[windowCallKey][]int{}
	}
	b.windowCalls[key], w.Calls = append(b.windowCalls[key], len(w.Calls)), append(w.Calls, call)
	b.windowed.Add(call.Column.ID)
	return call.Column
}

type windowCallKey struct {
	window   *plan.Window
	argsHash uint64
}

// frame binds a frame. It may widen the order key in place, to suit the offsets of a RANGE.
func (b *binder) frame(f *ast.Frame, order []plan.SortKey) (frame plan.Frame, err error) {
	if f == nil {
		if len(order) > 0 {
			frame.End.Kind = plan.CurrentRow
		}
		return frame, nil
	}
	if f.Start.Kind == ast.UnboundedFollowing || f.End.Kind == ast.UnboundedPreceding || f.Start.Kind > f.End.Kind {
		return frame, b.errorf(f, "the frame starts after it ends")
	}
	frame.Rows = f.Rows
	if frame.Start, err = b.frameBound(f, f.Start, order); err != nil {
		return frame, err
	}
	if frame.End, err = b.frameBound(f, f.End, order); err != nil {
		return frame, err
	}
	var places []**expr.Expr
	for _, bound := range []*plan.Bound{&frame.Start, &frame.End} {
		if bound.Value != nil {
			places = append(places, &bound.Value)
		}
	}
	if places == nil {
		return frame, nil
	}
	return frame, b.unifyRange(append(places, &order[0].Expr))
}

// unifyRange casts the key and the bounds of a RANGE frame so that they store values alike.
func (b *binder) unifyRange(places []**expr.Expr) (err error) {
	common := types.Null
	for _, place := range places {
		if common, err = function.CommonType(common, (*place).Type); err != nil {
			return err
		}
	}
	for _, place := range places {
		if !common.IsInteger() && err == nil {
			*place, err = function.Cast(b.functions, *place, common)
		}
	}
	return err
}

func (b *binder) frameBound(f *ast.Frame, bound ast.FrameBound, order []plan.SortKey) (plan.Bound, error) {
	switch {
	case bound.Kind == ast.CurrentRow:
		return plan.Bound{Kind: plan.CurrentRow}, nil
	case bound.Offset == nil:
		return plan.Bound{Kind: plan.Unbounded}, nil
	case f.Rows:
		rows, err := b.count(bound.Offset, "the offset of a ROWS frame")
		if bound.Kind == ast.Preceding {
			rows = -rows
		}
		return plan.Bound{Kind: plan.Offset, Rows: rows}, err
	case len(order) != 1:
		return plan.Bound{}, b.errorf(f, "a RANGE frame with an offset needs exactly one ORDER BY key")
	}
	value, err := b.rangeEdge(order[0].Expr, bound.Offset, (bound.Kind == ast.Following) != order[0].Descending)
	return plan.Bound{Kind: plan.Offset, Value: value}, b.locate(bound.Offset, err)
}

// rangeEdge adds an offset to a key, or subtracts it.
func (b *binder) rangeEdge(key *expr.Expr, offset ast.Expr, add bool) (*expr.Expr, error) {
	interval, isInterval := asInterval(offset)
	if !isInterval && key.Type.ID == types.DateID {
		interval, isInterval = &ast.Interval{Amount: offset, Unit: "day"}, true
	}
	if isInterval {
		offset = interval.Amount
	}
	amount, err := b.constant(offset, "the offset of a RANGE frame")
	switch {
	case err != nil:
		return nil, err
	case !amount.Type.IsNumeric() || amount.Value.Null || amount.Value.Compare(types.Value{}) < 0:
		return nil, errs.Query("the offset of a RANGE frame must be a number of 0 or more, not %s", amount)
	case isInterval:
		return function.Interval(b.functions, key, amount, interval.Unit, !add)
	case !key.Type.IsNumeric():
		return nil, errs.Query("a RANGE frame over a key of type %s cannot take a number as its offset", key.Type)
	case add:
		return function.Operator(b.functions, expr.Add, key, amount)
	}
	return function.Operator(b.functions, expr.Sub, key, amount)
}
