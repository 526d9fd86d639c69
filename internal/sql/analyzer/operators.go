package analyzer

import (
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/types"
)

// operators are those that the optimizer knows.
var operators = map[ast.Op]expr.Op{
	ast.OpAnd: expr.And, ast.OpOr: expr.Or, ast.OpEq: expr.Eq, ast.OpNe: expr.Ne, ast.OpLt: expr.Lt, ast.OpLe: expr.Le,
	ast.OpGt: expr.Gt, ast.OpGe: expr.Ge, ast.OpNotDistinct: expr.Same, ast.OpAdd: expr.Add, ast.OpSub: expr.Sub,
	ast.OpMul: expr.Mul, ast.OpDiv: expr.Div, ast.OpIntDiv: expr.IntDiv, ast.OpMod: expr.Mod,
}

// operatorFunctions are the others.
var operatorFunctions = map[ast.Op]string{
	ast.OpBars: "||", ast.OpBitAnd: "bitand", ast.OpBitOr: "bitor", ast.OpBitXor: "bitxor", ast.OpBitNot: "bitnot",
	ast.OpFactorial: "factorial", ast.OpLike: "like", ast.OpILike: "ilike", ast.OpRLike: "rlike", ast.OpRegexp: "rlike",
	ast.OpIRegexp: "iregexp",
}

func (b *binder) operator(op expr.Op, operands ...ast.Expr) (*expr.Expr, error) {
	args, err := b.bindAll(operands...)
	if err != nil {
		return nil, err
	}
	return function.Operator(b.functions, op, args...)
}

func (b *binder) scalar(name string, operands ...ast.Expr) (*expr.Expr, error) {
	args, err := b.bindAll(operands...)
	if err != nil {
		return nil, err
	}
	return function.Call(b.functions, name, args...)
}

// negated returns a function that passes on a bound predicate, inside NOT if not is set.
func negated(not bool) func(*expr.Expr, error) (*expr.Expr, error) {
	return func(e *expr.Expr, err error) (*expr.Expr, error) {
		if err != nil || !not {
			return e, err
		}
		return expr.Predicate(expr.Not, e), nil
	}
}

func (b *binder) unary(e *ast.Unary) (*expr.Expr, error) {
	switch e.Op {
	case ast.OpNot:
		return b.operator(expr.Not, e.Operand)
	case ast.OpSub:
		return b.operator(expr.Neg, e.Operand)
	case ast.OpAdd:
		return b.bind(e.Operand)
	}
	return b.scalar(operatorFunctions[e.Op], e.Operand)
}

func (b *binder) binary(e *ast.Binary) (*expr.Expr, error) {
	if interval, ok := asInterval(e.Right); ok && (e.Op == ast.OpAdd || e.Op == ast.OpSub) {
		return b.shifted(e.Left, interval, e.Op == ast.OpAdd)
	}
	if interval, ok := asInterval(e.Left); ok && e.Op == ast.OpAdd {
		return b.shifted(e.Right, interval, true)
	}
	if name, ok := operatorFunctions[e.Op]; ok {
		return b.scalar(name, e.Left, e.Right)
	}
	if op := operators[e.Op]; e.Op != ast.OpDistinct && op != expr.Same && !op.IsComparison() {
		return b.operator(op, e.Left, e.Right)
	}
	rows, err := mapErr([]ast.Expr{e.Left, e.Right}, b.row)
	if err != nil {
		return nil, err
	}
	return b.compare(e.Op, rows[0], rows[1])
}

// asInterval recognizes an INTERVAL, and the product of one with a number.
func asInterval(e ast.Expr) (*ast.Interval, bool) {
	product, ok := ast.Unparen(e).(*ast.Binary)
	if !ok || product.Op != ast.OpMul {
		interval, ok := ast.Unparen(e).(*ast.Interval)
		return interval, ok
	}
	for _, sides := range [][2]ast.Expr{{product.Left, product.Right}, {product.Right, product.Left}} {
		if interval, ok := asInterval(sides[0]); ok {
			amount := &ast.Binary{Pos: product.Pos, Op: ast.OpMul, Left: interval.Amount, Right: sides[1]}
			return &ast.Interval{Pos: interval.Pos, Amount: amount, Unit: interval.Unit}, true
		}
	}
	return nil, false
}

// shifted binds a date or timestamp plus or minus an interval.
func (b *binder) shifted(operand ast.Expr, interval *ast.Interval, add bool) (*expr.Expr, error) {
	args, err := b.bindAll(operand, interval.Amount)
	if err != nil {
		return nil, err
	}
	return function.Interval(b.functions, args[0], args[1], interval.Unit, !add)
}

// row binds (a, b) or a subquery, or a single value as a row of one.
func (b *binder) row(e ast.Expr) ([]*expr.Expr, error) {
	switch row := ast.Unparen(e).(type) {
	case *ast.Row:
		return b.bindAll(row.Items...)
	case *ast.Subquery:
		values, err := b.rowSubquery(row.Query)
		return values, b.locate(e, err)
	}
	return b.bindAll(e)
}

// compare compares two rows, which are ordered by their first values that differ.
func (b *binder) compare(op ast.Op, left, right []*expr.Expr) (*expr.Expr, error) {
	switch {
	case len(left) != len(right):
		return nil, errs.Query("cannot compare %s with %s", plural(len(left), "value"), plural(len(right), "value"))
	case op == ast.OpDistinct:
		return negated(true)(b.compare(ast.OpNotDistinct, left, right))
	case len(left) == 1:
		return function.Operator(b.functions, operators[op], left[0], right[0])
	case op == ast.OpNe:
		return negated(true)(b.compare(ast.OpEq, left, right))
	}
	rest, err := b.compare(op, left[1:], right[1:])
	if err != nil {
		return nil, err
	}
	isEquality := op == ast.OpEq || op == ast.OpNotDistinct
	tieOp := ast.OpEq
	if isEquality {
		tieOp = op
	}
	tie, err := b.compare(tieOp, left[:1], right[:1])
	if err != nil {
		return nil, err
	}
	if isEquality {
		return expr.AllOf(tie, rest), nil
	}
	strictly, err := b.compare(op[:1], left[:1], right[:1])
	return expr.AnyOf(strictly, expr.AllOf(tie, rest)), err
}

func (b *binder) like(e *ast.Like) (*expr.Expr, error) {
	operands := []ast.Expr{e.Operand, e.Pattern}
	if e.Escape != nil {
		operands = append(operands, e.Escape)
	}
	return negated(e.Not)(b.scalar(operatorFunctions[e.Op], operands...))
}

func (b *binder) is(e *ast.Is) (*expr.Expr, error) {
	if e.Test == ast.IsNull {
		return negated(e.Not)(b.operator(expr.IsNull, e.Operand))
	}
	test := *b
	test.clause = "IS TRUE, FALSE or UNKNOWN"
	operand, err := b.bind(e.Operand)
	if err == nil {
		operand, err = test.asPredicate(e, operand)
	}
	switch {
	case err != nil:
		return nil, err
	case e.Test == ast.IsUnknown:
		return negated(e.Not)(function.Operator(b.functions, expr.IsNull, operand))
	case e.Not:
		return function.Call(b.functions, "isnot"+string(e.Test), operand)
	}
	return function.Call(b.functions, "is"+string(e.Test), operand)
}

func (b *binder) between(e *ast.Between) (*expr.Expr, error) {
	args, err := b.bindAll(e.Operand, e.Low, e.High)
	if err != nil {
		return nil, err
	}
	lowOp, highOp, connect := expr.Ge, expr.Le, expr.AllOf
	if e.Not {
		lowOp, highOp, connect = expr.Lt, expr.Gt, expr.AnyOf
	}
	low, err := function.Operator(b.functions, lowOp, args[0], args[1])
	if err != nil {
		return nil, err
	}
	high, err := function.Operator(b.functions, highOp, args[0], args[2])
	if err != nil {
		return nil, err
	}
	if args[0].IsVolatile() {
		// As two conjuncts, the halves could be tested apart, each with a value of its own.
		return expr.New(expr.Case, types.Boolean, expr.Predicate(expr.IsNull, args[0]), expr.NewNull(types.Boolean), connect(low, high)), nil
	}
	return connect(low, high), nil
}

func (b *binder) inList(e *ast.InList) (*expr.Expr, error) {
	if _, isRow := ast.Unparen(e.Operand).(*ast.Row); !isRow {
		return negated(e.Not)(b.operator(expr.In, append([]ast.Expr{e.Operand}, e.List...)...))
	}
	left, err := b.row(e.Operand)
	if err != nil {
		return nil, err
	}
	alternatives, err := mapErr(e.List, func(item ast.Expr) (*expr.Expr, error) {
		right, err := b.row(item)
		if err != nil {
			return nil, err
		}
		return b.compare(ast.OpEq, left, right)
	})
	return negated(e.Not)(expr.AnyOf(alternatives...), err)
}
