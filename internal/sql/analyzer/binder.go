package analyzer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/types"
)

// A binder turns the expressions of one clause into typed ones.
type binder struct {
	*analyzer
	scope  *scope
	clause string // for messages

	block      *block      // nil outside a SELECT's own clauses
	subqueries *subqueries // nil if none is allowed

	allowAggregates, allowWindows, allowAliases, allowUnnest bool
	// inBranch is set inside CASE and its kin, where some rows may not need the value.
	inBranch bool
}

// binder returns a binder that allows only scalar expressions.
func (a *analyzer) binder(s *scope, clause string) *binder {
	return &binder{analyzer: a, scope: s, clause: clause}
}

func (b *binder) bind(e ast.Expr) (*expr.Expr, error) {
	bound, err := b.bindNode(e)
	if err != nil {
		return nil, b.locate(e, err)
	}
	switch e.(type) {
	case *ast.Between, *ast.Case, *ast.Call, *ast.InList, *ast.Binary:
		if b.size(bound) > maxExprNodes {
			return nil, b.errorf(e, "the expression is too large with its repeated operands written out; "+
				"the limit is %d terms", maxExprNodes)
		}
	}
	return bound, nil
}

// size counts the nodes of a tree, a shared one each time that it occurs.
func (a *analyzer) size(e *expr.Expr) int {
	const worthRemembering = 32
	if len(e.Args) == 0 {
		return 1
	}
	n := a.sizes[e]
	if n > 0 {
		return n
	}
	for _, arg := range e.Args {
		n += a.size(arg)
	}
	if n++; n >= worthRemembering {
		a.sizes[e] = n
	}
	return n
}

func (b *binder) bindAll(exprs ...ast.Expr) ([]*expr.Expr, error) { return mapErr(exprs, b.bind) }

// predicate binds a condition. It returns nil for nil.
func (b *binder) predicate(e ast.Expr) (*expr.Expr, error) {
	if e == nil {
		return nil, nil
	}
	bound, err := b.bind(e)
	if err != nil {
		return nil, err
	}
	return b.asPredicate(e, bound)
}

func (b *binder) asPredicate(at ast.Node, e *expr.Expr) (*expr.Expr, error) {
	if e.Type.ID != types.BooleanID && e.Type.ID != types.NullID {
		return nil, b.errorf(at, "%s needs a BOOLEAN, but this is of type %s", b.clause, e.Type)
	}
	return function.Coerce(b.functions, e, types.Boolean)
}

func (b *binder) bindNode(e ast.Expr) (*expr.Expr, error) {
	switch e := e.(type) {
	case *ast.Literal:
		return b.literal(e)
	case *ast.ColumnRef:
		c, err := b.column(e)
		return c.value, err
	case *ast.Paren:
		return b.bind(e.Inner)
	case *ast.Either:
		return b.either(e)
	case *ast.Unary:
		return b.unary(e)
	case *ast.Binary:
		return b.binary(e)
	case *ast.Logical:
		return b.operator(operators[e.Op], e.Operands...)
	case *ast.Like:
		return b.like(e)
	case *ast.Is:
		return b.is(e)
	case *ast.Between:
		return b.between(e)
	case *ast.InList:
		return b.inList(e)
	case *ast.InQuery:
		return negated(e.Not)(b.quantified(e.Operand, ast.OpEq, false, e.Query))
	case *ast.Quantified:
		return b.quantified(e.Operand, e.Op, e.All, e.Query)
	case *ast.Exists:
		return b.exists(e.Query)
	case *ast.Subquery:
		return b.scalarSubquery(e.Query)
	case *ast.Case:
		return b.caseExpr(e)
	case *ast.Cast:
		return b.cast(e)
	case *ast.Extract:
		return b.scalar("extract", e.Operand, &ast.Literal{Pos: e.Pos, Kind: ast.StringLiteral, Text: e.Field})
	case *ast.Subscript:
		return b.scalar("subscript", e.Operand, e.Index)
	case *ast.Field:
		operand, err := b.bind(e.Operand)
		if err != nil {
			return nil, err
		}
		return field(operand, e.Name)
	case *ast.Call:
		return b.call(e)
	case *ast.Interval:
		return nil, errs.Query("an INTERVAL can only be added to or subtracted from a DATE or a TIMESTAMP")
	case *ast.Row:
		return nil, errs.Query("a list in parentheses can only be compared with another; for a value use struct(...)")
	}
	return nil, errs.Internal("cannot bind %T", e)
}

func (b *binder) either(e *ast.Either) (*expr.Expr, error) {
	bound, err := b.bind(e.Impala)
	if err == nil {
		return bound, nil
	}
	if standard, standardErr := b.bind(e.Standard); standardErr == nil {
		return standard, nil
	}
	return nil, err
}

func (b *binder) literal(e *ast.Literal) (*expr.Expr, error) {
	t := types.String
	switch e.Kind {
	case ast.NullLiteral:
		return expr.NewNull(types.Null), nil
	case ast.BoolLiteral:
		return expr.NewLiteral(types.Boolean, types.BoolValue(e.Text == "true")), nil
	case ast.NumberLiteral:
		return function.Number(e.Text)
	case ast.StringLiteral:
		return expr.NewLiteral(t, types.Value{Str: e.Text}), nil
	case ast.DateLiteral:
		t = types.Date
	case ast.TimestampLiteral:
		t = types.Timestamp
	}
	value, err := types.ParseText(t, e.Text)
	if err != nil {
		return nil, errs.Query("%q is not a valid %s", e.Text, t)
	}
	return expr.NewLiteral(t, value), nil
}

// bareFunctions are called without parentheses in standard SQL.
var bareFunctions = map[string]string{"current_date": "current_date", "current_timestamp": "now",
	"localtimestamp": "now", "current_user": "effective_user"}

// column resolves a name: to a column, else to an alias of the select list, else to a function.
func (b *binder) column(ref *ast.ColumnRef) (column, error) {
	name := ref.Path[0]
	m, err := (&scope{tables: b.scope.tables}).lookup(ref.Path)
	if b.allowAliases && (m.column == nil || b.isUngrouped(m.column.value)) {
		if aliased, aliasErr := b.alias(ref); aliased != nil || aliasErr != nil {
			return column{name: name, label: name, value: aliased}, aliasErr
		}
	}
	if m.column == nil && err == nil {
		m, err = b.scope.parent.lookup(ref.Path)
	}
	var c column
	switch {
	case err != nil:
	case m.column != nil:
		c, err = b.resolve(m)
	case len(ref.Path) == 1 && bareFunctions[name] != "":
		c = column{name: name, label: name}
		c.value, err = function.Call(b.functions, bareFunctions[name])
	case b.allowAliases:
		err = b.scope.unknownColumn(ref.Path, (&relation{columns: b.block.items}).names())
	default:
		err = b.scope.unknownColumn(ref.Path, nil)
	}
	return c, b.locate(ref, err)
}

// isUngrouped reports whether naming a column here would be an error for want of grouping, in which
// case an alias of the same name must be what is meant.
func (b *binder) isUngrouped(value *expr.Expr) bool {
	if !b.allowAggregates {
		return false
	}
	if b.block.groups == nil {
		return b.block.calls != nil
	}
	used := expr.Used(value)
	for _, group := range b.block.groups.assignments {
		if expr.Used(group.Expr).Intersects(used) {
			return false
		}
	}
	return true
}

// alias returns the select item that e names, or nil. With the item it returns an error if the item
// is not allowed in this clause.
func (b *binder) alias(e ast.Expr) (*expr.Expr, error) {
	ref, ok := ast.Unparen(e).(*ast.ColumnRef)
	if !ok || len(ref.Path) > 1 {
		return nil, nil
	}
	var found *expr.Expr
	for i := range b.block.items {
		if item := &b.block.items[i]; item.label == ref.Path[0] {
			if found != nil && !found.Equal(item.value) {
				return nil, b.errorf(e, "the name %s is ambiguous: several items of the select list have it", item.label)
			}
			found = item.value
		}
	}
	if found == nil {
		return nil, nil
	}
	return found, b.checkAllowed(e, found)
}

// checkAllowed refuses a select item that holds a call which this clause could not make itself.
func (b *binder) checkAllowed(at ast.Node, item *expr.Expr) error {
	switch used := b.block.subqueries.used(item); {
	case !b.allowAggregates && used.Intersects(b.block.aggregated):
		return b.errorf(at, "this names an aggregate, which is not allowed in %s", b.clause)
	case !b.allowWindows && used.Intersects(b.block.windowed):
		return b.errorf(at, "this names an analytic function, which is not allowed in %s", b.clause)
	}
	return nil
}

func (b *binder) branching() *binder {
	inner := *b
	inner.inBranch = true
	return &inner
}

func (b *binder) caseExpr(e *ast.Case) (*expr.Expr, error) {
	b = b.branching()
	var operand *expr.Expr
	var err error
	if e.Operand != nil {
		if operand, err = b.bind(e.Operand); err != nil {
			return nil, err
		}
	}
	args := make([]*expr.Expr, 0, 2*len(e.Whens)+1)
	for _, when := range e.Whens {
		pair, err := b.bindAll(when.Condition, when.Result)
		if err != nil {
			return nil, err
		}
		if operand != nil {
			if pair[0], err = function.Operator(b.functions, expr.Eq, operand, pair[0]); err != nil {
				return nil, b.locate(when.Condition, err)
			}
		}
		args = append(args, pair...)
	}
	otherwise := expr.NewNull(types.Null)
	if e.Else != nil {
		if otherwise, err = b.bind(e.Else); err != nil {
			return nil, err
		}
	}
	return function.Operator(b.functions, expr.Case, append(args, otherwise)...)
}

func (b *binder) cast(e *ast.Cast) (*expr.Expr, error) {
	operand, err := b.bind(e.Operand)
	switch {
	case err != nil:
		return nil, err
	case e.Format != nil:
		return function.CastFormat(b.functions, operand, e.Type, *e.Format, e.Try)
	case e.Try:
		return function.TryCast(b.functions, operand, e.Type)
	}
	return function.Cast(b.functions, operand, e.Type)
}

func (b *binder) sortKeys(items []ast.OrderItem) ([]plan.SortKey, error) {
	keys, err := mapErr(items, func(item ast.OrderItem) (plan.SortKey, error) {
		e, err := b.bind(item.Expr)
		return sortKey(e, item), err
	})
	return slices.DeleteFunc(keys, func(key plan.SortKey) bool { return key.Expr.Op == expr.Literal }), err
}
