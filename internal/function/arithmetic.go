package function

// The kernels of the arithmetic operators. Integers and decimals are computed exactly, in as few
// bits as their bounds need, and then fitted to the result type. Only a batch in which some
// intermediate value passes 128 bits is computed with math/big.

import (
	"math"
	"math/big"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/floats"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

var ringOperations = map[expr.Op]kernel.Operation{expr.Add: kernel.Add, expr.Sub: kernel.Subtract, expr.Mul: kernel.Multiply}

func arithmeticKernel(e *expr.Expr) kernel.Kernel {
	operation, isRing := ringOperations[e.Op]
	floating, decimal := e.Type.IsFloating(), e.Type.ID == types.DecimalID
	k := kernel.Kernel{Total: floating && e.Op != expr.Mod, Fuses: isRing || e.Op == expr.Neg || floating && e.Op == expr.Div}
	switch {
	case e.Op == expr.Neg:
		k.Run = negate
	case floating && isRing:
		k.Run = func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
			return operation.Floating(f.Arena, args[0], args[1])
		}
	case isRing:
		k.Run = exactRing(e.Op, operation)
	case floating && e.Op == expr.Div:
		k.Run = func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
			return kernel.Divide(f.Arena, args[0], args[1])
		}
	case floating:
		k.Run = floatRemainder
	case decimal && e.Op == expr.Div:
		k.Run = divideDecimals
	case decimal:
		k.Run = decimalRemainder
	case e.Op == expr.IntDiv:
		k.Run = integerDivision(kernel.FloorDivide, integerQuotient)
	default:
		k.Run = integerDivision(kernel.FloorRemainder, integerRemainder)
	}
	if e.Type.IsInteger() && !k.Fuses {
		k.Fuses = e.Args[1].Op == expr.Literal
	}
	return k
}

// limits returns the range of a type that is stored as an integer.
func limits(t types.Type) (lo, hi int128.Int) {
	switch t.ID {
	case types.DecimalID:
		hi = int128.Pow10(int(t.Precision)).Sub(int128.From(1))
		return hi.Neg(), hi
	case types.DateID:
		return int128.From(types.MinDate), int128.From(types.MaxDate)
	case types.TimestampID:
		return types.MinTimestamp, types.MaxTimestamp
	}
	least, greatest := t.IntegerRange()
	return int128.From(least), int128.From(greatest)
}

// fitted checks an exact result against the range of the result type.
func fitted(f *kernel.Frame, v *vector.Vector) *vector.Vector {
	lo, hi := limits(f.Result)
	return f.Restrict(v, lo, hi, func(value int128.Int) int128.Int { return overflow(f, value) })
}

// overflow deals with a value outside the result type. Outside strict mode an integer wraps, and a
// date or timestamp is NULL, as in Impala.
func overflow(f *kernel.Frame, value int128.Int) int128.Int {
	switch t := f.Result; {
	case t.IsInteger() && !f.Strict():
		unused := 64 - bitWidth(t)
		return int128.From(value.Int64() << unused >> unused)
	case isTemporal(t):
		outsideCalendar(f)
	default:
		f.Fail("%s is out of range for %s", types.AppendDecimal(nil, value, int(t.Scale)), t)
	}
	return int128.Int{}
}

func outsideCalendar(f *kernel.Frame) {
	f.Invalid("a result lies outside the years 1400 to 9999 of TIMESTAMP, or 1 to 9999 of DATE")
}

func bitWidth(t types.Type) int { return 8 << (t.ID - types.TinyIntID) }

func negate(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	if f.Result.IsFloating() {
		return kernel.Multiply.Floating(f.Arena, args[0], floatConstant(f.Arena, -1))
	}
	return fitted(f, kernel.Subtract.Exact(f.Arena, kernel.Int(f.Arena, 0), args[0]))
}

func floatConstant(a *vector.Arena, v float64) *vector.Vector {
	return vector.Of(a, append(vector.Make[float64](a, 1)[:0], v))
}

// aligned brings two operands to the larger of their scales. One that then needs more than 128 bits is nil.
func aligned(f *kernel.Frame, args []*vector.Vector) (x, y *vector.Vector) {
	difference := int(f.Types[1].Scale) - int(f.Types[0].Scale)
	return kernel.Scale(f.Arena, args[0], difference), kernel.Scale(f.Arena, args[1], -difference)
}

func exactRing(op expr.Op, operation kernel.Operation) kernel.Func {
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		x, y, scale := args[0], args[1], f.Types[0].Scale+f.Types[1].Scale
		if op != expr.Mul {
			x, y = aligned(f, args)
			scale = max(f.Types[0].Scale, f.Types[1].Scale)
		}
		exact := rescaled(f.Arena, operation.Exact(f.Arena, x, y), int(scale), int(f.Result.Scale))
		if exact == nil {
			return rationalArithmetic(op)(f, args)
		}
		return fitted(f, exact)
	}
}

// rescaled changes the scale of v, rounding. It returns nil if v is nil or grows past 128 bits.
func rescaled(a *vector.Arena, v *vector.Vector, from, to int) *vector.Vector {
	if to >= from {
		return kernel.Scale(a, v, to-from)
	}
	return kernel.Unscale(a, v, from-to)
}

const divisionByZero = "a DECIMAL cannot be divided by zero; nullif(divisor, 0) gives NULL instead"

// isDivisor fails a row whose second operand is zero.
func isDivisor(f *kernel.Frame) bool {
	if f.Wide(1).IsZero() {
		f.Fail(divisionByZero)
	}
	return !f.Wide(1).IsZero()
}

var wideRemainder = kernel.Wides(func(f *kernel.Frame) (remainder int128.Int) {
	if isDivisor(f) {
		_, remainder = f.Wide(0).QuoRem(f.Wide(1))
	}
	return remainder
})

// withoutZeros fails the rows that need a quotient by zero, and gives the others with a zero, such as NULLs, another divisor.
func withoutZeros(f *kernel.Frame, divisors *vector.Vector) *vector.Vector {
	a := f.Arena
	isZero := kernel.Compare(a, expr.Eq, divisors, kernel.Int(a, 0))
	rows := vector.Positions(a, vector.Values[bool](kernel.Expand(a, isZero, f.Len)))
	if len(rows) == 0 {
		return divisors
	}
	for _, row := range rows {
		if f.Seek(int(row)) {
			f.Fail(divisionByZero)
		}
	}
	return kernel.Add.Exact(a, divisors, isZero)
}

func divideDecimals(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	if digits := int(f.Result.Scale+f.Types[1].Scale) - int(f.Types[0].Scale); digits >= 0 {
		switch quotient := kernel.DivideRounded(f.Arena, args[0], digits, withoutZeros(f, args[1])); {
		case quotient == nil:
		case f.Result.Precision < types.MaxPrecision: // the type has room for every quotient
			return quotient
		default:
			return fitted(f, quotient)
		}
	}
	return rationalArithmetic(expr.Div)(f, args)
}

func decimalRemainder(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	x, y := aligned(f, args)
	if x == nil || y == nil {
		return rationalArithmetic(expr.Mod)(f, args)
	}
	args[0], args[1] = x, y
	return wideRemainder(f, args)
}

// rational returns a DECIMAL argument of the current row.
func rational(f *kernel.Frame, i int) *big.Rat {
	return new(big.Rat).SetFrac(f.Wide(i).Big(), int128.Pow10(int(f.Types[i].Scale)).Big())
}

func truncated(r *big.Rat) *big.Int { return new(big.Int).Quo(r.Num(), r.Denom()) }

func rationalArithmetic(op expr.Op) kernel.Func {
	return kernel.Wides(func(f *kernel.Frame) int128.Int {
		x, y := rational(f, 0), rational(f, 1)
		switch {
		case op == expr.Add:
			x.Add(x, y)
		case op == expr.Sub:
			x.Sub(x, y)
		case op == expr.Mul:
			x.Mul(x, y)
		case !isDivisor(f):
			return int128.Int{}
		case op == expr.Div:
			x.Quo(x, y)
		default:
			times := new(big.Rat).SetInt(truncated(new(big.Rat).Quo(x, y)))
			x.Sub(x, times.Mul(times, y))
		}
		return parsedDecimal(f, []byte(x.FloatString(int(f.Result.Scale))))
	})
}

// parsedDecimal reads the digits of a number as the result type.
func parsedDecimal(f *kernel.Frame, digits []byte) int128.Int {
	v, ok := types.ParseDecimal(digits, int(f.Result.Precision), int(f.Result.Scale))
	if !ok {
		f.Fail("%.100s is out of range for %s", string(digits), f.Result)
	}
	return v
}

var decimalOrder = kernel.Ints(func(f *kernel.Frame) int64 { return int64(rational(f, 0).Cmp(rational(f, 1))) })

// integerDivision uses a vector operation when the divisor is a positive constant and no dividend
// is negative, where rounding down and toward zero agree.
func integerDivision(byConstant func(*vector.Arena, *vector.Vector, int64) *vector.Vector, byRow kernel.Func) kernel.Func {
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		if args[1].Len == 1 && args[1].Int(0) > 0 {
			if x := kernel.Tighten(f.Arena, args[0]); x.Min >= 0 {
				return byConstant(f.Arena, x, args[1].Int(0))
			}
		}
		return fitted(f, byRow(f, args))
	}
}

var (
	integerQuotient = kernel.Ints(func(f *kernel.Frame) int64 {
		switch x, y := f.Int(0), f.Int(1); {
		case y == 0:
			f.Null()
			return 0
		case y == -1 && x == math.MinInt64:
			return overflow(f, int128.From(x).Neg()).Int64()
		default:
			return x / y
		}
	})
	integerRemainder = kernel.Ints(func(f *kernel.Frame) int64 {
		if f.Int(1) == 0 {
			f.Null()
			return 0
		}
		return f.Int(0) % f.Int(1)
	})
)

var floatRemainders = zipFloats(floats.Mod)

func floatRemainder(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	f.NullWhere(kernel.Compare(f.Arena, expr.Eq, args[1], floatConstant(f.Arena, 0)))
	return floatRemainders(f, args)
}
