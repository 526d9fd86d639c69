package analyzer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/function/aggregate"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/suggest"
	"github.com/oribi-sql/oribi/internal/types"
)

const builtinDatabase = "_impala_builtins"

// takesInterval tells, for the functions that accept an INTERVAL, whether they add it.
var takesInterval = map[string]bool{"date_add": true, "adddate": true, "date_sub": false, "subdate": false}

func (b *binder) call(c *ast.Call) (*expr.Expr, error) {
	switch {
	case isUserCall(c):
		return b.userCall(c)
	case c.Over != nil:
		return b.windowCall(c)
	case aggregate.IsAnalytic(c.Name):
		return nil, errs.Query("%s is an analytic function and needs an OVER clause", c.Name)
	case isAggregate(c.Name):
		return b.aggregateCall(c)
	case c.Star || c.Distinct || c.IgnoreNulls || c.Filter != nil || c.OrderBy != nil || c.WithinGroup != nil:
		return nil, notAggregate(c.Name)
	case c.Name == "grouping" || c.Name == "grouping_id":
		return b.groupingCall(c)
	case c.Name == "unnest":
		return b.unnestCall(c)
	case !function.Exists(c.Name):
		return nil, unknownFunction(c.Name)
	case slices.Contains([]string{"if", "coalesce", "ifnull", "isnull", "nvl", "nvl2", "decode"}, c.Name):
		b = b.branching()
	}
	if add, ok := takesInterval[c.Name]; ok && len(c.Args) == 2 {
		if interval, ok := asInterval(c.Args[1]); ok {
			return b.shifted(c.Args[0], interval, add)
		}
	}
	return b.scalar(c.Name, c.Args...)
}

func notAggregate(name string) error {
	if function.Exists(name) {
		return errs.Query("%s is not an aggregate or analytic function", name)
	}
	return unknownFunction(name)
}

func unknownFunction(name string) error {
	return errs.Query("there is no function called %s%s", name, suggest.Hint(name, append(aggregate.Names(), function.Names()...)))
}

// planCall binds what aggregate and analytic calls have in common, apart from the result's ID.
func (b *binder) planCall(c *ast.Call) (call plan.Call, err error) {
	if c.Star && (c.Name != "count" || c.Distinct) {
		return call, errs.Query("%s needs an argument; only count takes *, and not with DISTINCT", c.Name)
	}
	args, err := b.bindAll(c.Args...)
	if err != nil {
		return call, err
	}
	order := c.OrderBy
	if c.WithinGroup != nil {
		if args, order, err = b.withinGroup(c, args); err != nil {
			return call, err
		}
	}
	if call.OrderBy, err = b.sortKeys(order); err != nil {
		return call, err
	}
	for _, key := range call.OrderBy {
		if c.Distinct && !slices.ContainsFunc(args, key.Expr.Equal) {
			return call, errs.Query("with DISTINCT, %s can be ordered only by its arguments", c.Name)
		}
	}
	if call.Filter, err = b.predicate(c.Filter); err != nil {
		return call, err
	}
	call.Distinct, call.Column.Name = c.Distinct, c.Name
	if isUserCall(c) {
		call, err = b.resolveUser(c, call, args)
	} else {
		call.Function, call.Args, call.Column.Type, err = aggregate.Resolve(b.functions, c.Name, args)
	}
	if call.Function == "any_value" && len(call.OrderBy) > 0 {
		call.Function = "$first"
	}
	return filteredCall(call, call.Filter), err
}

// filteredCall returns a copy of call that takes only the rows which pass filter. Arguments are computed
// for the others too, so those that can fail are shielded from them.
func filteredCall(call plan.Call, filter *expr.Expr) plan.Call {
	if filter == nil {
		return call
	}
	shield := func(e *expr.Expr) *expr.Expr {
		if !e.CanFail() {
			return e
		}
		return expr.New(expr.Case, e.Type, filter, e, expr.NewNull(e.Type))
	}
	call.Filter, call.Args, call.OrderBy = filter, slices.Clone(call.Args), slices.Clone(call.OrderBy)
	for i, arg := range call.Args {
		call.Args[i] = shield(arg)
	}
	for i, key := range call.OrderBy {
		call.OrderBy[i].Expr = shield(key.Expr)
	}
	return call
}

// withinGroup turns percentile_cont(p) WITHIN GROUP (ORDER BY x) into percentile_cont(x, p). For
// other functions the clause only orders the rows.
func (b *binder) withinGroup(c *ast.Call, args []*expr.Expr) ([]*expr.Expr, []ast.OrderItem, error) {
	if c.Name != "percentile_cont" && c.Name != "percentile_disc" {
		return args, c.WithinGroup, nil
	}
	if len(c.WithinGroup) != 1 || len(args) != 1 {
		return nil, nil, errs.Query("write %s(fraction) WITHIN GROUP (ORDER BY value)", c.Name)
	}
	value, err := b.bind(c.WithinGroup[0].Expr)
	fraction := args[0]
	if err == nil && c.WithinGroup[0].Descending {
		if c.Name == "percentile_disc" {
			return []*expr.Expr{value, fraction}, c.WithinGroup, nil
		}
		fraction, err = function.Operator(b.functions, expr.Sub, expr.NewLiteral(types.TinyInt, types.IntValue(1)), fraction)
	}
	return []*expr.Expr{value, fraction}, nil, err
}

func sameKeys(a, b []plan.SortKey) bool {
	return slices.EqualFunc(a, b, func(x, y plan.SortKey) bool {
		return x.Descending == y.Descending && x.NullsFirst == y.NullsFirst && x.Expr.Equal(y.Expr)
	})
}

func sameCall(a, b *plan.Call) bool {
	return a.Function == b.Function && a.Distinct == b.Distinct && slices.EqualFunc(a.Args, b.Args, (*expr.Expr).Equal) &&
		a.Filter.Equal(b.Filter) && sameKeys(a.OrderBy, b.OrderBy)
}

func (b *binder) aggregateCall(c *ast.Call) (*expr.Expr, error) {
	if c.IgnoreNulls {
		return nil, errs.Query("IGNORE NULLS needs an analytic function with OVER")
	}
	inner := *b
	inner.clause, inner.allowAggregates, inner.allowWindows = "the argument of an aggregate function", false, false
	call, err := inner.planCall(c)
	if err != nil {
		return nil, err
	}
	used := expr.Used(call.Args...)
	used.AddUsed(call.Filter)
	owner := b.aggregateOwner(used)
	if !owner.allowAggregates {
		return nil, errs.Query("the aggregate function %s is not allowed in %s", c.Name, owner.clause)
	}
	block := owner.block
	hash := expr.New(expr.Call, types.Null, call.Args...).Hash()
	for _, i := range block.callsByHash[hash] {
		if sameCall(&block.calls[i], &call) {
			return block.calls[i].Column.Ref(), nil
		}
	}
	call.Column.ID = b.plan.NewID()
	if block.callsByHash == nil {
		block.callsByHash = make(map[uint64][]int)
	}
	block.callsByHash[hash] = append(block.callsByHash[hash], len(block.calls))
	block.calls = append(block.calls, call)
	block.aggregated.Add(call.Column.ID)
	return call.Column.Ref(), nil
}

// aggregateOwner finds the query that an aggregate belongs to. By the standard that is the innermost
// one whose columns it uses, so in HAVING x > (SELECT max(t.y) FROM u) it aggregates t.
func (b *binder) aggregateOwner(used expr.ColumnSet) *binder {
	if b.block == nil || used.Intersects(b.block.input) || b.subqueries.definesAny(used) {
		return b
	}
	for s := b.scope.parent; s != nil; s = s.parent {
		if s.binder != nil && s.binder.block != nil && used.Intersects(s.binder.block.input) {
			return s.binder
		}
	}
	return b
}

func (b *binder) groupingCall(c *ast.Call) (*expr.Expr, error) {
	if !b.allowAggregates {
		return nil, errs.Query("%s is not allowed in %s", c.Name, b.clause)
	}
	inner := *b
	inner.clause, inner.allowAggregates, inner.allowWindows = "the argument of GROUPING", false, false
	args, err := inner.bindAll(c.Args...)
	if err != nil {
		return nil, err
	}
	t := types.BigInt
	if c.Name == "grouping" && len(args) == 1 {
		t = types.TinyInt
	}
	for _, known := range b.block.groupings {
		if known.column.Type.ID == t.ID && slices.EqualFunc(known.args, args, (*expr.Expr).Equal) {
			return known.column.Ref(), nil
		}
	}
	result := b.plan.NewColumn(c.Name, t)
	b.block.groupings = append(b.block.groupings, groupingCall{c, result, args})
	b.block.aggregated.Add(result.ID)
	return result.Ref(), nil
}

func isAggregate(name string) bool { return aggregate.Exists(name) && !aggregate.IsAnalytic(name) }
