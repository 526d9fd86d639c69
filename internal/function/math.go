package function

import (
	"math"
	"math/big"
	"math/rand/v2"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/floats"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// mapFloats applies a function that cannot fail.
func mapFloats(f func(float64) float64) kernel.Func {
	return unary(func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		out := vector.Make[float64](a, v.Len)
		for i, x := range vector.Values[float64](v) {
			out[i] = f(x)
		}
		return vector.Of(a, out)
	})
}

func ofDouble(name, doc string, f func(float64) float64, example Example, aliases ...string) *Scalar {
	return &Scalar{Name: name, Aliases: aliases, Doc: doc, Examples: []Example{example}, Overloads: []Overload{takes(double).gives(double, mapFloats(f))}}
}

// zipFloats is mapFloats for two arguments.
func zipFloats(operate func(x, y float64) float64) kernel.Func {
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		out, left, right := kernel.FloatOperands(f.Arena, args[0], args[1])
		for i := range out {
			out[i] = operate(left[i], right[i])
		}
		return vector.Of(f.Arena, out)
	}
}

func ofDoubles(f func(x, y float64) float64) Overload {
	return takes(double, double).gives(double, zipFloats(f))
}

// known makes a function without arguments whose value is settled when the statement starts.
func known(name, doc string, t types.Type, value func(ctx *Context) types.Value, example Example, aliases ...string) *Scalar {
	return &Scalar{Name: name, Aliases: aliases, Doc: doc, Examples: []Example{example},
		Overloads: []Overload{takes().means(t, func(ctx *Context, _ []*expr.Expr) (*expr.Expr, error) {
			return expr.NewLiteral(t, value(ctx)), nil
		})}}
}

func mathConstant(name, doc string, v float64, want string) *Scalar {
	return known(name, doc, double, func(*Context) types.Value { return types.Value{Float: v} }, Example{name + "()", want})
}

func integerLimits(name string, t types.Type) []*Scalar {
	lo, hi := t.IntegerRange()
	limit := func(name, which string, v int64) *Scalar {
		return known(name, "The "+which+" "+t.String()+".", t, func(*Context) types.Value { return types.IntValue(v) },
			Example{name + "()", int128.From(v).String()})
	}
	return []*Scalar{limit("min_"+name, "least", lo), limit("max_"+name, "greatest", hi)}
}

var naturalLogarithms = mapFloats(floats.Log)

func logarithms(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	return kernel.Divide(f.Arena, naturalLogarithms(f, args[1:]), naturalLogarithms(f, args))
}

func signs(a *vector.Arena, v *vector.Vector) *vector.Vector {
	return kernel.ToFloat(a, kernel.Order(a, v, floatConstant(a, 0)))
}

func absoluteExact(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	a, zero := f.Arena, kernel.Int(f.Arena, 0)
	v := kernel.Choose(a, kernel.Compare(a, expr.Lt, args[0], zero), kernel.Subtract.Exact(a, zero, args[0]), args[0])
	lo, hi := limits(f.Result)
	return f.Restrict(v, lo, hi, func(value int128.Int) int128.Int {
		f.Invalid("%s is out of range for %s", value, f.Result)
		return int128.Int{}
	})
}

// extreme makes least or greatest.
func extreme(name, doc string, better expr.Op, example Example) *Scalar {
	register("", &Scalar{Name: "$" + name, Overloads: []Overload{takes(anything).many().typedBy(likeFirst).gives(anything,
		func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
			best := args[0]
			for _, arg := range args[1:] {
				best = kernel.Choose(f.Arena, kernel.Compare(f.Arena, better, arg, best), arg, best)
			}
			return best
		})}})
	return &Scalar{Name: name, Doc: doc, Examples: []Example{example},
		Overloads: []Overload{takes(anything).many().means(anything, onStrings(func(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
			args, err := unify(ctx, args...)
			if err != nil {
				return nil, err
			}
			if args[0].Type.ID == types.NullID {
				return expr.NewNull(tinyint), nil
			}
			return Call(ctx, "$"+name, args...)
		}))}}
}

func positiveRemainder(f *kernel.Frame) int64 {
	x, y := f.Int(0), f.Int(1)
	if y == 0 {
		f.Null()
		return 0
	}
	if x %= y; x != 0 && x < 0 != (y < 0) {
		x += y
	}
	return x
}

func wholeQuotient(f *kernel.Frame) int64 {
	x, y := math.Trunc(f.Float(0)), math.Trunc(f.Float(1))
	switch {
	case y == 0:
		f.Null()
	case max(math.Abs(x), math.Abs(y)) < -math.MinInt64:
		return int64(x) / int64(y)
	default:
		f.Invalid("quotient(%v, %v) has an argument that is out of range for BIGINT", x, y)
	}
	return 0
}

func factorial(f *kernel.Frame) int64 {
	const largest = 20
	product := int64(1)
	if f.Int(0) > largest {
		f.Fail("%d! is out of range for BIGINT", f.Int(0))
	}
	for n := min(f.Int(0), largest); n > 1; n-- {
		product *= n
	}
	return product
}

// bucketOf finishes width_bucket, given how the value compares with the two ends.
func bucketOf(f *kernel.Frame, ordered, below, beyond bool, inside func(buckets int64) int64) int64 {
	switch buckets := f.Int(3); {
	case !ordered || buckets <= 0:
		f.Fail("width_bucket needs a minimum below the maximum, and at least one bucket")
	case beyond:
		return buckets + 1
	case !below:
		return min(inside(buckets)+1, buckets)
	}
	return 0
}

func decimalBucket(f *kernel.Frame) int64 {
	scale := max(f.Types[0].Scale, f.Types[1].Scale, f.Types[2].Scale)
	var at [3]int128.Int
	small := true
	for i := range at {
		var ok bool
		at[i], ok = f.Wide(i).MulChecked(int128.Pow10(int(scale - f.Types[i].Scale)))
		small = small && ok && at[i].IsInt64()
	}
	if v, lo, hi := at[0], at[1], at[2]; small {
		return bucketOf(f, lo.Less(hi), v.Less(lo), !v.Less(hi), func(buckets int64) int64 {
			bucket, _ := v.Sub(lo).Mul(int128.From(buckets)).QuoRem(hi.Sub(lo))
			return bucket.Int64()
		})
	}
	v, lo, hi := rational(f, 0), rational(f, 1), rational(f, 2)
	return bucketOf(f, lo.Cmp(hi) < 0, v.Cmp(lo) < 0, v.Cmp(hi) >= 0, func(buckets int64) int64 {
		v.Quo(v.Sub(v, lo), hi.Sub(hi, lo))
		return truncated(v.Mul(v, big.NewRat(buckets, 1))).Int64()
	})
}

var doubleBucketByRow = kernel.Ints(func(f *kernel.Frame) int64 {
	v, lo, hi := f.Float(0), f.Float(1), f.Float(2)
	return bucketOf(f, lo < hi, v < lo, v >= hi, func(buckets int64) int64 { return int64((v - lo) * float64(buckets) / (hi - lo)) })
})

func doubleBuckets(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	f.NullWhere(kernel.IsNaN(f.Arena, args[0]))
	if !f.Settled(args) || f.Int(3) <= 0 || !(f.Float(1) < f.Float(2)) {
		return doubleBucketByRow(f, args)
	}
	out, lo, hi, buckets := vector.Make[int64](f.Arena, f.Len), f.Float(1), f.Float(2), f.Int(3)
	for i, v := range vector.Values[float64](args[0]) {
		switch {
		case v >= hi:
			out[i] = buckets + 1
		case v >= lo:
			out[i] = min(int64((v-lo)*float64(buckets)/(hi-lo))+1, buckets)
		default:
			out[i] = 0
		}
	}
	return vector.Narrow(f.Arena, vector.Of(f.Arena, out))
}

// seeded is the sequence of rand(seed).
type seeded struct {
	seed   int64
	source *rand.PCG
	*rand.Rand
}

func random(f *kernel.Frame) float64 {
	if !f.Has(0) {
		return rand.Float64()
	}
	s, started := f.State.(*seeded)
	if !started {
		s = &seeded{source: &rand.PCG{}}
		s.Rand, f.State = rand.New(s.source), s
	}
	if !started || s.seed != f.Int(0) {
		s.seed = f.Int(0)
		s.source.Seed(uint64(s.seed), 0)
	}
	return s.Float64()
}

func isInfinite(a *vector.Arena, v *vector.Vector) *vector.Vector {
	return kernel.Or(a, kernel.WithinFloats(a, v, math.Inf(1), math.Inf(1)), kernel.WithinFloats(a, v, math.Inf(-1), math.Inf(-1)))
}

func floatTest(name, doc string, test func(*vector.Arena, *vector.Vector) *vector.Vector, example Example) *Scalar {
	run := unary(func(a *vector.Arena, v *vector.Vector) *vector.Vector {
		return kernel.And(a, test(a, v), kernel.Invert(a, kernel.IsNull(a, v)))
	})
	return &Scalar{Name: name, Doc: doc, Examples: []Example{example}, Overloads: []Overload{takes(double).seeingNulls().gives(boolean, run)}}
}

func typeProperty(name, doc string, property func(types.Type) uint8, example Example) *Scalar {
	return &Scalar{Name: name, Doc: doc, Examples: []Example{example},
		Overloads: []Overload{takes(anything).means(integer, func(_ *Context, args []*expr.Expr) (*expr.Expr, error) {
			if t := args[0].Type; !isExact(t) {
				return nil, errs.Query("%s takes an integer or a DECIMAL, not %s", name, t)
			}
			return expr.NewLiteral(integer, types.IntValue(int64(property(asDecimal(args[0].Type))))), nil
		})}}
}

const mathematical = "Mathematical"

func init() {
	register(mathematical,
		&Scalar{Name: "abs", Doc: "The absolute value.", Examples: []Example{{"abs(-128)", "128"}, {"abs(-1.50)", "1.50"}},
			Overloads: append(forEach(integerTypes, func(t types.Type) Overload { return takes(t).gives(wider(t), absoluteExact) }),
				takes(float).gives(float, mapFloats(math.Abs)), takes(double).gives(double, mapFloats(math.Abs)),
				takes(anyDecimal).typedBy(likeFirst).gives(anyDecimal, absoluteExact))},
		&Scalar{Name: "negative", Doc: "The number with the opposite sign, in the same type.", Examples: []Example{{"negative(5)", "-5"}},
			Overloads: forEach(numericTypes, func(t types.Type) Overload { return takes(t).typedBy(likeFirst).gives(t, negate) })},
		&Scalar{Name: "positive", Doc: "The number as it is.", Examples: []Example{{"positive(-5)", "-5"}},
			Overloads: forEach(numericTypes, func(t types.Type) Overload {
				return takes(t).means(t, func(_ *Context, args []*expr.Expr) (*expr.Expr, error) { return args[0], nil })
			})},
		&Scalar{Name: "sign", Doc: "-1, 0 or 1.", Examples: []Example{{"sign(-7)", "-1"}}, Overloads: []Overload{takes(double).gives(double, unary(signs))}},
		ofDouble("sqrt", "The square root.", math.Sqrt, Example{"sqrt(16)", "4"}, "dsqrt"),
		ofDouble("cbrt", "The cube root.", math.Cbrt, Example{"cbrt(27)", "3"}),
		ofDouble("exp", "e to the given power.", floats.Exp, Example{"exp(0)", "1"}, "dexp"),
		ofDouble("ln", "The natural logarithm.", floats.Log, Example{"ln(1)", "0"}, "dlog1"),
		ofDouble("log10", "The logarithm to base 10.", floats.Log10, Example{"log10(1000)", "3"}, "dlog10"),
		ofDouble("log2", "The logarithm to base 2.", floats.Log2, Example{"log2(64)", "6"}),
		&Scalar{Name: "log", Doc: "The logarithm of the second argument to the base of the first.", Examples: []Example{{"log(2, 8)", "3"}},
			Overloads: []Overload{takes(double, double).gives(double, logarithms)}},
		&Scalar{Name: "pow", Aliases: []string{"power", "dpow", "fpow"}, Doc: "The first argument to the power of the second.",
			Examples: []Example{{"pow(2, 10)", "1024"}}, Overloads: []Overload{ofDoubles(floats.Pow)}},
		ofDouble("sin", "The sine of an angle in radians.", math.Sin, Example{"sin(0)", "0"}),
		ofDouble("cos", "The cosine.", math.Cos, Example{"cos(0)", "1"}),
		ofDouble("tan", "The tangent.", math.Tan, Example{"tan(0)", "0"}),
		ofDouble("cot", "The cotangent.", func(x float64) float64 { return 1 / math.Tan(x) }, Example{"round(cot(1), 3)", "0.642"}),
		ofDouble("asin", "The inverse sine.", math.Asin, Example{"asin(0)", "0"}),
		ofDouble("acos", "The inverse cosine.", math.Acos, Example{"acos(1)", "0"}),
		ofDouble("atan", "The inverse tangent.", math.Atan, Example{"atan(0)", "0"}),
		&Scalar{Name: "atan2", Doc: "The angle of the point with the given y and x.", Examples: []Example{{"degrees(atan2(1, 0))", "90"}},
			Overloads: []Overload{ofDoubles(math.Atan2)}},
		ofDouble("sinh", "The hyperbolic sine.", math.Sinh, Example{"sinh(0)", "0"}),
		ofDouble("cosh", "The hyperbolic cosine.", math.Cosh, Example{"cosh(0)", "1"}),
		ofDouble("tanh", "The hyperbolic tangent.", math.Tanh, Example{"tanh(0)", "0"}),
		ofDouble("degrees", "Radians as degrees.", func(x float64) float64 { return x * 180 / math.Pi }, Example{"degrees(pi())", "180"}),
		ofDouble("radians", "Degrees as radians.", func(x float64) float64 { return x * math.Pi / 180 }, Example{"radians(180) = pi()", "true"}),
		mathConstant("pi", "The number π.", math.Pi, "3.141592653589793"),
		mathConstant("e", "The base of the natural logarithm.", math.E, "2.718281828459045"),
		&Scalar{Name: "mod", Doc: "The remainder, with the sign of the dividend, as `%` gives it. NULL for a zero divisor, which is an error for DECIMAL.",
			Examples: []Example{{"mod(-7, 3)", "-1"}}, Overloads: []Overload{takes(anything, anything).means(anything, operator(expr.Mod))}},
		&Scalar{Name: "fmod", Doc: "The remainder of floating-point numbers.", Examples: []Example{{"fmod(7.5, 2)", "1.5"}},
			Overloads: []Overload{takes(float, float).gives(float, floatRemainder), takes(double, double).gives(double, floatRemainder)}},
		&Scalar{Name: "pmod", Doc: "The remainder, with the sign of the divisor.", Examples: []Example{{"pmod(-7, 3)", "2"}},
			Overloads: []Overload{takes(bigint, bigint).gives(bigint, kernel.Ints(positiveRemainder)),
				ofDoubles(func(x, y float64) float64 { return floats.Mod(floats.Mod(x, y)+y, y) })}},
		&Scalar{Name: "quotient", Doc: "Divides the whole parts of two numbers, and drops the remainder.", Examples: []Example{{"quotient(7, 2)", "3"}},
			Overloads: []Overload{takes(bigint, bigint).means(bigint, operator(expr.IntDiv)), takes(double, double).gives(bigint, kernel.Ints(wholeQuotient))}},
		&Scalar{Name: "factorial", Doc: "The product of 1 to n, also written `n!`.", Examples: []Example{{"factorial(5)", "120"}},
			Overloads: []Overload{takes(bigint).failing().gives(bigint, kernel.Ints(factorial))}},
		extreme("least", "The smallest argument, or NULL if any is NULL.", expr.Lt, Example{"least(3, 1.5, 2)", "1.5"}),
		extreme("greatest", "The largest argument, or NULL if any is NULL.", expr.Gt, Example{"greatest('a', 'c', 'b')", "c"}),
		&Scalar{Name: "width_bucket", Doc: "Takes a value, a minimum, a maximum and a number of equal buckets. Gives the value's bucket from 1, 0 below the minimum, and one more than the last from the maximum on.",
			Examples: []Example{{"width_bucket(6.3, 2, 17, 2)", "1"}},
			Overloads: []Overload{takes(anyDecimal, anyDecimal, anyDecimal, bigint).gives(bigint, kernel.Ints(decimalBucket)),
				takes(double, double, double, bigint).gives(bigint, doubleBuckets)}},
		&Scalar{Name: "rand", Aliases: []string{"random"}, Doc: "A random number from 0 up to 1. A seed makes each worker's sequence repeatable.",
			Examples:  []Example{{"rand() < 1", "true"}},
			Overloads: []Overload{takes().maybe(bigint).volatile().seeingNulls().gives(double, kernel.Floats(random))}},
		floatTest("is_nan", "Whether the number is NaN. FALSE for NULL.", kernel.IsNaN, Example{"is_nan(0/0)", "true"}),
		floatTest("is_inf", "Whether the number is infinite. FALSE for NULL.", isInfinite, Example{"is_inf(1/0)", "true"}),
		typeProperty("precision", "The digits of the argument's type.", func(t types.Type) uint8 { return t.Precision }, Example{"precision(12.345)", "5"}),
		typeProperty("scale", "The digits after the point of the argument's type.", func(t types.Type) uint8 { return t.Scale }, Example{"scale(12.345)", "3"}),
	)
	for i, name := range []string{"tinyint", "smallint", "int", "bigint"} {
		register(mathematical, integerLimits(name, integerTypes[i])...)
	}
}
