package function

// The typing of operators.

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/types"
)

// Operator returns one of And to Coalesce applied to args, with the casts that it needs.
func Operator(ctx *Context, op expr.Op, args ...*expr.Expr) (*expr.Expr, error) {
	var err error
	switch op {
	case expr.And, expr.Or, expr.Not:
		args = slices.Clone(args)
		for i := 0; i < len(args) && err == nil; i++ {
			args[i], err = Coerce(ctx, args[i], boolean)
		}
	case expr.IsNull:
	case expr.Eq, expr.Ne, expr.Lt, expr.Le, expr.Gt, expr.Ge, expr.Same:
		args, err = comparableOperands(ctx, args)
		if err == nil && op == expr.Same && args[0].Type.IsFloating() {
			// Written in SQL, <=> differs from = only in NULLs. The bare operator also equates NaNs, as grouping does.
			nan, err := Call(ctx, "is_nan", args[0])
			return expr.AllOf(expr.Predicate(op, args...), expr.Predicate(expr.Not, nan)), err
		}
	case expr.In:
		return in(ctx, args)
	case expr.Add, expr.Sub, expr.Mul, expr.Div, expr.IntDiv, expr.Mod, expr.Neg:
		return arithmetic(ctx, op, args)
	case expr.Case:
		return choice(ctx, args)
	case expr.Coalesce:
		common, err := resultTypeOf(args)
		if err == nil {
			args, err = castAll(ctx, args, common)
		}
		if err != nil {
			return nil, err
		}
		return expr.New(op, common, args...), nil
	default:
		return nil, errs.Internal("operator %d has no typing rule", op)
	}
	if err != nil {
		return nil, err
	}
	return expr.Predicate(op, args...), nil
}

// comparableOperands casts operands to their common type, except for decimals that have none
// that holds them all.
func comparableOperands(ctx *Context, args []*expr.Expr) ([]*expr.Expr, error) {
	common, err := commonTypeOf(args)
	if err != nil {
		return nil, errs.Query("%.200s cannot be compared; cast one side", typeList(args))
	}
	if common.ID == types.DateID && slices.ContainsFunc(args, hasTimeOfDay) {
		common = timestamp // as a DATE, the literal would lose its time
	}
	if common.ID != types.DecimalID || !slices.ContainsFunc(args, func(arg *expr.Expr) bool { return !assignable(arg.Type, common) }) {
		return castAll(ctx, args, common)
	}
	out := make([]*expr.Expr, len(args))
	for i, arg := range args {
		to := asDecimal(arg.Type)
		if holdsLiteral(ctx, arg, common) {
			to = common
		}
		if out[i], err = Cast(ctx, arg, to); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func hasTimeOfDay(e *expr.Expr) bool {
	t, ok := types.TimestampParser(true)([]byte(e.Value.Str))
	_, nanos := types.SplitTimestamp(t)
	return ok && nanos != 0
}

func in(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
	cast, err := comparableOperands(ctx, args)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(cast, func(item *expr.Expr) bool { return !item.Type.Equal(cast[0].Type) }) {
		return expr.Predicate(expr.In, cast...), nil
	}
	return Equalities(expr.Predicate(expr.In, cast...)), nil
}

// Equalities returns the disjunction that an In stands for.
func Equalities(in *expr.Expr) *expr.Expr {
	tests := make([]*expr.Expr, len(in.Args)-1)
	for i, item := range in.Args[1:] {
		tests[i] = expr.Predicate(expr.Eq, in.Args[0], item)
	}
	return expr.AnyOf(tests...)
}

// resultTypeOf types a choice between values. One between bare NULLs is a BOOLEAN, as in Impala.
func resultTypeOf(values []*expr.Expr) (types.Type, error) {
	common, err := commonTypeOf(values)
	if common.ID == types.NullID {
		common = boolean
	}
	return common, err
}

func choice(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
	isCondition := func(i int) bool { return i%2 == 0 && i+1 < len(args) }
	var results []*expr.Expr
	for i, arg := range args {
		if !isCondition(i) {
			results = append(results, arg)
		}
	}
	common, err := resultTypeOf(results)
	out := make([]*expr.Expr, len(args))
	for i := 0; i < len(args) && err == nil; i++ {
		if isCondition(i) {
			out[i], err = Coerce(ctx, args[i], boolean)
		} else {
			out[i], err = Cast(ctx, args[i], common)
		}
	}
	if err != nil {
		return nil, err
	}
	return expr.New(expr.Case, common, out...), nil
}

func arithmetic(ctx *Context, op expr.Op, args []*expr.Expr) (*expr.Expr, error) {
	x, y := args[0].Type, args[len(args)-1].Type
	switch {
	case op == expr.Add && x.ID == types.DateID && y.IsInteger():
		return Call(ctx, "days_add", args...)
	case op == expr.Add && x.IsInteger() && y.ID == types.DateID:
		return Call(ctx, "days_add", args[1], args[0])
	case op == expr.Sub && x.ID == types.DateID && y.IsInteger():
		return Call(ctx, "days_sub", args...)
	case op == expr.Sub && x.ID == types.DateID && y.ID == types.DateID:
		return Call(ctx, "datediff", args...)
	}
	for _, arg := range args {
		if t := arg.Type; t.ID != types.NullID && (!t.IsNumeric() || op == expr.IntDiv && !t.IsInteger()) {
			return nil, errs.Query("%s cannot take (%s)%s", op, typeList(args), arithmeticHint(op, t))
		}
	}
	floating := x.IsFloating() || y.IsFloating()
	// Impala makes a DECIMAL of a floating-point operand beside one, except to multiply. That drops
	// small values and refuses large ones, so strict mode computes in DOUBLE.
	if (x.ID == types.DecimalID || y.ID == types.DecimalID) && (!floating || op != expr.Mul && !ctx.Options.StrictMode) {
		return decimalArithmetic(ctx, op, args)
	}
	t, err := CommonType(x, y)
	switch {
	case err != nil:
		return nil, err
	case op == expr.IntDiv && t.ID == types.NullID:
		t = integer
	case op == expr.Div || t.ID == types.NullID || x.ID == types.DecimalID || y.ID == types.DecimalID:
		t = double
	case op != expr.IntDiv && op != expr.Mod && x.ID != types.NullID && y.ID != types.NullID:
		t = wider(t)
	}
	if args, err = castAll(ctx, args, t); err != nil {
		return nil, err
	}
	return expr.New(op, t, args...), nil
}

func arithmeticHint(op expr.Op, operand types.Type) string {
	switch {
	case isTemporal(operand):
		return "; use INTERVAL, as in d + INTERVAL 1 DAY, or datediff"
	case op == expr.IntDiv && operand.IsNumeric():
		return "; it divides integers only"
	}
	return "; cast to a number first"
}

// wider returns the next larger type of a family, in which a sum or product has room.
func wider(t types.Type) types.Type {
	if t.ID != types.BigIntID && t.ID != types.DoubleID {
		t.ID++
	}
	return t
}

func decimalArithmetic(ctx *Context, op expr.Op, args []*expr.Expr) (*expr.Expr, error) {
	if op == expr.Neg {
		return expr.New(op, args[0].Type, args...), nil
	}
	if common, _ := commonTypeOf(args); args[0].Type.ID == types.NullID || args[1].Type.ID == types.NullID {
		return expr.NewNull(common), nil
	}
	x, err := Cast(ctx, args[0], asDecimal(args[0].Type))
	if err != nil {
		return nil, err
	}
	y, err := Cast(ctx, args[1], asDecimal(args[1].Type))
	if err != nil {
		return nil, err
	}
	return expr.New(op, decimalResult(op, x.Type, y.Type), x, y), nil
}

// decimalResult applies the rules of Impala's DECIMAL_V2.
func decimalResult(op expr.Op, x, y types.Type) types.Type {
	const leastScale = 6
	scale := int(max(x.Scale, y.Scale))
	whole := max(wholeDigits(x), wholeDigits(y)) + 1
	switch op {
	case expr.Mul:
		scale, whole = int(x.Scale+y.Scale), wholeDigits(x)+wholeDigits(y)+1
	case expr.Div:
		scale, whole = max(leastScale, int(x.Scale+y.Precision)+1), wholeDigits(x)+int(y.Scale)
	case expr.Mod:
		whole = min(wholeDigits(x), wholeDigits(y))
	}
	if whole+scale > types.MaxPrecision {
		// Digits after the point give way, down to six.
		return types.Decimal(types.MaxPrecision, max(types.MaxPrecision-whole, min(scale, leastScale)))
	}
	return types.Decimal(whole+scale, scale)
}
