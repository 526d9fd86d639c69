package function

// Choosing the kernel for a typed expression.

import (
	"cmp"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// Bind returns the kernel for a node that is neither a column nor a literal, and the operands to
// run it on. These are the node's arguments, unless the kernel has taken some in. A nil Site means
// that the node's value is that of its one operand.
func Bind(ctx *Context, e *expr.Expr) (*kernel.Site, []*expr.Expr, error) {
	k, operands, err := kernelFor(ctx, e)
	if err != nil || k.Run == nil {
		return nil, operands, err
	}
	site := &kernel.Site{Kernel: k, Options: ctx.Options, ThisYear: ctx.Now.Year(), Result: e.Type, Types: make([]types.Type, len(operands))}
	for i, operand := range operands {
		site.Types[i] = operand.Type
		site.Fuses = site.Fuses && storedAsNumber(operand.Type)
	}
	site.Fuses = site.Fuses && storedAsNumber(e.Type)
	return site, operands, nil
}

func storedAsNumber(t types.Type) bool { return t.StoredAsInteger() || t.IsFloating() }

func kernelFor(ctx *Context, e *expr.Expr) (k kernel.Kernel, operands []*expr.Expr, err error) {
	k, operands = kernel.Kernel{SeesNulls: true, Total: true, Fuses: true}, e.Args
	switch e.Op {
	case expr.Call:
		if e.IsUserCall() {
			k, err = ctx.userKernel(e)
			break
		}
		if f := byName[e.Name]; f != nil {
			if overload := f.best(e.Args); overload != nil && overload.kernel.Run != nil {
				if overload.withSetting != nil && e.Args[1].Op == expr.Literal {
					if k, ok := overload.withSetting(e.Args[1].Value.Str); ok {
						return k, operands[:1], nil
					}
				}
				return overload.kernel, operands, nil
			}
		}
		err = errs.Internal("no kernel computes %s(%s)", e.Name, typeList(e.Args))
	case expr.Cast, expr.TryCast:
		k, err = castKernel(e.Args[0].Type, e.Type)
		k.NullOnError = e.Op == expr.TryCast
	case expr.And:
		if len(e.Args) == 2 && IsRange(e.Args[0], e.Args[1]) {
			return kernel.Kernel{Run: within(e.Args[0], e.Args[1]), Total: true, Fuses: true}, e.Args[0].Args[:1], nil
		}
		k.Run = func(f *kernel.Frame, args []*vector.Vector) *vector.Vector { return kernel.And(f.Arena, args...) }
	case expr.Or:
		k.Run = func(f *kernel.Frame, args []*vector.Vector) *vector.Vector { return kernel.Or(f.Arena, args...) }
	case expr.Not:
		k.Run, k.SeesNulls = unary(kernel.Invert), false
	case expr.IsNull:
		k.Run = unary(kernel.IsNull)
	case expr.Eq, expr.Ne, expr.Lt, expr.Le, expr.Gt, expr.Ge:
		k.Run, k.SeesNulls = comparison(e.Op), false
	case expr.Same:
		k.Run = same
	case expr.In:
		values := make([]types.Value, len(e.Args)-1)
		for i, item := range e.Args[1:] {
			if values[i] = item.Value; item.Op != expr.Literal {
				return kernel.Kernel{}, []*expr.Expr{Equalities(e)}, nil
			}
		}
		return kernel.In(e.Args[0].Type, values), e.Args[:1], nil
	case expr.Add, expr.Sub, expr.Mul, expr.Div, expr.IntDiv, expr.Mod, expr.Neg:
		k = arithmeticKernel(e)
	case expr.Case:
		if k.Run = kernel.Case; choosesConstantText(e) {
			k.Run = kernel.CaseOfStrings
		}
	case expr.Coalesce:
		k.Run = kernel.Coalesce
	case expr.Field:
		k.Run = func(_ *kernel.Frame, args []*vector.Vector) *vector.Vector { return args[0].Children[e.Index] }
	default:
		err = errs.Internal("%s has no value yet", e)
	}
	return k, operands, err
}

func unary(operation func(a *vector.Arena, v *vector.Vector) *vector.Vector) kernel.Func {
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector { return operation(f.Arena, args[0]) }
}

func choosesConstantText(e *expr.Expr) bool {
	for i, arg := range e.Args {
		if (i%2 == 1 || i == len(e.Args)-1) && arg.Op != expr.Literal {
			return false
		}
	}
	return e.Type.StoredAsBytes()
}

// IsRange reports whether two predicates compare the same number with literals, so that their
// conjunction is one test.
func IsRange(p, q *expr.Expr) bool {
	bounds := func(e *expr.Expr) bool {
		return e.Op.IsComparison() && e.Op != expr.Ne && e.Args[1].Op == expr.Literal && !e.Args[1].Value.Null &&
			e.Args[0].Type.ID < types.StringID && e.Args[0].Type.Scale == e.Args[1].Type.Scale
	}
	return bounds(p) && bounds(q) && p.Args[0].Equal(q.Args[0]) && !p.IsVolatile()
}

func within(p, q *expr.Expr) kernel.Func {
	if p.Args[0].Type.IsFloating() {
		lo, hi := kernel.FloatRange(p.Op, p.Args[1].Value.Float)
		otherLo, otherHi := kernel.FloatRange(q.Op, q.Args[1].Value.Float)
		return unary(func(a *vector.Arena, v *vector.Vector) *vector.Vector {
			return kernel.WithinFloats(a, v, max(lo, otherLo), min(hi, otherHi))
		})
	}
	lo, hi := kernel.IntegerRange(p.Op, p.Args[1].Value.Int)
	otherLo, otherHi := kernel.IntegerRange(q.Op, q.Args[1].Value.Int)
	if lo.Less(otherLo) {
		lo = otherLo
	}
	if otherHi.Less(hi) {
		hi = otherHi
	}
	return unary(func(a *vector.Arena, v *vector.Vector) *vector.Vector { return kernel.Within(a, v, lo, hi) })
}

func comparison(op expr.Op) kernel.Func {
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector { return compare(f, op, args) }
}

func compare(f *kernel.Frame, op expr.Op, args []*vector.Vector) *vector.Vector {
	x, y := aligned(f, args)
	if x == nil || y == nil {
		x, y = decimalOrder(f, args), kernel.Int(f.Arena, 0)
	}
	return kernel.Compare(f.Arena, op, x, y)
}

func same(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	a, x, y := f.Arena, args[0], args[1]
	equal := compare(f, expr.Eq, args)
	if x.Kind == vector.Float64 {
		equal = kernel.Or(a, equal, kernel.And(a, kernel.IsNaN(a, x), kernel.IsNaN(a, y)))
	}
	x, y = kernel.IsNull(a, x), kernel.IsNull(a, y)
	return kernel.Choose(a, kernel.Or(a, x, y), kernel.And(a, x, y), equal)
}

// ConstantMemory returns a tracker for computing a constant, which may happen before its query has one.
func (c *Context) ConstantMemory() *memory.Tracker {
	mem := memory.NewTracker("a constant", cmp.Or(c.Options.MemLimit, 2*vector.MaxStringBytes))
	mem.StopOn(c.signal)
	return mem
}

// Fold evaluates a small constant expression without compiling it. Unlike package eval, it
// computes every branch of a condition.
func Fold(ctx *Context, e *expr.Expr) (_ types.Value, err error) {
	if e.Op == expr.Literal {
		return e.Value, nil
	}
	defer errs.Recover(&err)
	if !e.IsConstant() {
		return types.Value{}, errs.Query("%.100s is not a constant", e)
	}
	tracker := ctx.ConstantMemory()
	defer tracker.Close()
	v, err := foldIn(vector.NewArena(tracker), ctx, e)
	if err != nil {
		return types.Value{}, err
	}
	return v.Value(0), nil
}

func foldIn(a *vector.Arena, ctx *Context, e *expr.Expr) (*vector.Vector, error) {
	if e.Op == expr.Literal {
		return vector.FromValues(a, e.Type, e.Value), nil
	}
	site, operands, err := Bind(ctx, e)
	args := make([]*vector.Vector, len(operands))
	for i := 0; i < len(operands) && err == nil; i++ {
		args[i], err = foldIn(a, ctx, operands[i])
	}
	switch {
	case err != nil:
		return nil, err
	case site == nil:
		return args[0], nil
	}
	return (&kernel.Frame{Site: site, Lasting: a}).Apply(a, 1, nil, args)
}
