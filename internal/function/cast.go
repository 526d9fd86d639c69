package function

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// Cast returns e as another type. The cast of a literal is a literal, unless it fails.
func Cast(ctx *Context, e *expr.Expr, to types.Type) (*expr.Expr, error) {
	return cast(ctx, expr.Cast, e, to)
}

// TryCast is Cast with NULL for each value that has no counterpart in the other type.
func TryCast(ctx *Context, e *expr.Expr, to types.Type) (*expr.Expr, error) {
	return cast(ctx, expr.TryCast, e, to)
}

func cast(ctx *Context, op expr.Op, e *expr.Expr, to types.Type) (*expr.Expr, error) {
	if e.Type.Equal(to) {
		return e, nil
	}
	k, err := castKernel(e.Type, to)
	switch {
	case err != nil:
		return nil, err
	case e.Op != expr.Literal:
		return expr.New(op, to, e), nil
	case e.Value.Null || k.Run == nil:
		return expr.NewLiteral(to, e.Value), nil
	}
	out := expr.New(op, to, e)
	if v, err := Fold(ctx, out); err == nil {
		return expr.NewLiteral(to, v), nil
	}
	return out, nil // it fails only if a row reaches it
}

// castKernel returns a kernel without a Func for a cast that changes no stored value.
func castKernel(from, to types.Type) (k kernel.Kernel, err error) {
	isNumber := from.IsNumeric() || from.ID == types.BooleanID
	switch {
	case keepsValues(from, to):
		return k, nil
	case from.ID == types.NullID:
		k.Run = func(f *kernel.Frame, _ []*vector.Vector) *vector.Vector { return kernel.Null(f.Arena, f.Result) }
		k.SeesNulls, k.Total = true, true
	case from.IsNested() || to.IsNested():
		k.Run, err = nestedCast(from, to)
	case from.ID == types.BinaryID || to.ID == types.BinaryID:
	case to.IsText():
		k.Run = toText(from, to)
	case from.IsText():
		k.Run = fromText(to)
	case from.ID == types.DateID && to.ID == types.TimestampID:
		k.Run = func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
			return fitted(f, midnights(f.Arena, args[0]))
		}
	case from.ID == types.TimestampID && to.ID == types.DateID:
		k.Run, k.Total, k.Fuses = daysOf, true, true
	case isNumber && to.ID == types.TimestampID:
		k.Run = fromUnixTime
	case from.ID == types.TimestampID && to.ID >= types.BooleanID && to.ID <= types.DoubleID:
		k.Run = toUnixTime
	case isNumber && to.ID == types.BooleanID:
		k.Run, k.Total, k.Fuses = unary(isNotZero), true, true
	case isNumber && to.IsNumeric() && (from.ID != types.BooleanID || to.ID != types.DecimalID):
		k.Run, k.Total = numericCast(from, to), !from.IsFloating() && assignable(from, to)
		k.Fuses = !from.IsFloating() && to.ID != types.FloatID && (from.ID != types.DecimalID || !to.IsInteger())
	}
	if k.Run == nil {
		err = errs.Query("%s cannot be cast to %s", from, to)
	}
	return k, err
}

func keepsValues(from, to types.Type) bool {
	switch {
	case from.StoredAsBytes() && (to.ID == types.StringID || to.ID == types.BinaryID):
		return true
	case from.IsText() && to.ID == types.VarcharID:
		return from.Length > 0 && from.Length <= to.Length
	case from.IsFloating() && to.IsFloating():
		return from.ID <= to.ID
	case (isExact(from) || from.ID == types.BooleanID) && isExact(to):
		return from.Scale == to.Scale && assignable(from, to)
	}
	return from.Equal(to)
}

func isNotZero(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if v.Kind == vector.Float64 {
		return kernel.Compare(a, expr.Ne, v, floatConstant(a, 0))
	}
	return kernel.Compare(a, expr.Ne, v, kernel.Int(a, 0))
}

func numericCast(from, to types.Type) kernel.Func {
	switch {
	case from.IsFloating() && to.IsFloating():
		return doubleToFloat
	case from.IsFloating() && to.IsInteger():
		return floatToInteger
	case from.IsFloating():
		return floatToDecimal
	case to.IsFloating():
		return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
			return toFloating(f, args[0], int(from.Scale))
		}
	case from.ID == types.DecimalID && to.IsInteger():
		return decimalToInteger
	}
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		if v := rescaled(f.Arena, args[0], int(from.Scale), int(to.Scale)); v != nil {
			return fitted(f, v)
		}
		return decimalByDigits(f, args)
	}
}

func floatBits(t types.Type) int {
	if t.ID == types.FloatID {
		return 32
	}
	return 64
}

// The powers of ten and the integers up to which every one is a float64.
const (
	exactFloatDigits = 22
	exactFloatLimit  = 1 << 53
)

// toFloating converts unscaled values to the nearest number of the result type.
func toFloating(f *kernel.Frame, v *vector.Vector, scale int) *vector.Vector {
	a := f.Arena
	exact := func(v *vector.Vector) bool {
		return v.Kind.IsNarrow() && (scale == 0 || scale <= exactFloatDigits && max(v.Max, ^v.Min) < exactFloatLimit)
	}
	var out *vector.Vector
	if exact(v) || exact(kernel.Tighten(a, v)) {
		if out = kernel.ToFloat(a, v); scale > 0 {
			out = kernel.Divide(a, out, floatConstant(a, math.Pow10(scale)))
		}
	} else {
		out = vector.New(a, vector.Float64, v.Len)
		for i := range v.Len {
			vector.Values[float64](out)[i] = nearestFloat(v.Wide(i), scale)
		}
	}
	if f.Result.ID == types.FloatID {
		for i, x := range vector.Values[float64](out) {
			vector.Values[float64](out)[i] = float64(float32(x))
		}
	}
	return out
}

// nearestFloat returns the number nearest to unscaled / 10^scale.
func nearestFloat(unscaled int128.Int, scale int) float64 {
	size, divisor := unscaled.Abs(), int128.Pow10(scale)
	if divisor.Hi != 0 {
		var digits [48]byte
		x, _ := types.ParseFloat(types.AppendDecimal(digits[:0], unscaled, scale), 64)
		return x
	}
	// The quotient gets at least 63 bits. Its last tells of a remainder, so that rounding once is right.
	high, low, up := uint64(size.Hi), size.Lo, 0
	if high == 0 {
		high, low, up = low>>1, low<<63, 63
	}
	shift, down := bits.LeadingZeros64(high)-1, bits.LeadingZeros64(divisor.Lo)
	quotient, remainder := bits.Div64(high<<shift|low>>(64-shift), low<<shift, divisor.Lo<<down)
	const exponentBias, fractionBits = 1023, 52
	power := math.Float64frombits(uint64(exponentBias+down-up-shift) << fractionBits)
	return math.Copysign(float64(quotient|min(remainder, 1))*power, float64(unscaled.Hi))
}

var doubleToFloat = kernel.Floats(func(f *kernel.Frame) float64 {
	x := float64(float32(f.Float(0)))
	if math.IsInf(x, 0) && x != f.Float(0) {
		f.Fail("%v is out of range for FLOAT", f.Float(0))
	}
	return x
})

// floatToInteger goes row by row only through a batch in which some slot is out of range.
func floatToInteger(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	lo, _ := f.Result.IntegerRange()
	inside := kernel.WithinFloats(f.Arena, args[0], float64(lo), math.Nextafter(-float64(lo), 0))
	if simd.Count(vector.Values[bool](inside)) < inside.Len {
		return floatToIntegerByRow(f, args)
	}
	out := vector.Make[int64](f.Arena, f.Len)
	simd.Convert(out, vector.Values[float64](args[0]))
	return vector.Narrow(f.Arena, vector.Of(f.Arena, out))
}

var floatToIntegerByRow = kernel.Ints(func(f *kernel.Frame) int64 {
	x := math.Trunc(f.Float(0))
	if lo, _ := f.Result.IntegerRange(); x >= float64(lo) && x < -float64(lo) {
		return int64(x)
	}
	f.Fail("%v is out of range for %s", f.Float(0), f.Result)
	return 0
})

var floatToDecimal = kernel.Wides(func(f *kernel.Frame) int128.Int {
	// Scaling in floating point, as Impala does, is exact enough only for results of up to 15 digits.
	scaled := math.Round(f.Float(0) * math.Pow10(int(f.Result.Scale)))
	if math.Abs(scaled) < math.Pow10(min(15, int(f.Result.Precision))) {
		return int128.From(int64(scaled))
	}
	var digits [32]byte
	return parsedDecimal(f, strconv.AppendFloat(digits[:0], f.Float(0), 'g', -1, 64))
})

var decimalByDigits = kernel.Wides(func(f *kernel.Frame) int128.Int {
	var digits [48]byte
	return parsedDecimal(f, types.AppendDecimal(digits[:0], f.Wide(0), int(f.Types[0].Scale)))
})

// decimalToInteger never wraps, even outside strict mode.
func decimalToInteger(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	lo, hi := limits(f.Result)
	return f.Restrict(kernel.Unscale(f.Arena, args[0], int(f.Types[0].Scale)), lo, hi, func(value int128.Int) int128.Int {
		f.Fail("%s is out of range for %s", value, f.Result)
		return int128.Int{}
	})
}

// unreadable reports text that is no value of the result type. Impala makes that NULL, except for DATE and DECIMAL.
func unreadable(f *kernel.Frame) {
	const message = "%.100q is not a valid %s; TRY_CAST gives NULL instead"
	switch id := f.Result.ID; {
	case f.NullOnError || !f.Strict() && id != types.DateID && id != types.DecimalID:
		f.Null()
	default:
		f.Fail(message, f.Text(0), f.Result)
	}
}

// parsing makes the body of a cast from text.
func parsing[T any](parse func(f *kernel.Frame, text []byte) (T, bool)) func(*kernel.Frame) T {
	return func(f *kernel.Frame) (zero T) {
		if v, ok := parse(f, f.Text(0)); ok {
			return v
		}
		unreadable(f)
		return zero
	}
}

func fromText(to types.Type) kernel.Func {
	switch {
	case to.IsInteger():
		lo, hi := to.IntegerRange()
		return kernel.Ints(parsing(func(_ *kernel.Frame, text []byte) (int64, bool) {
			v, ok := types.ParseInt(text)
			return v, ok && v >= lo && v <= hi
		}))
	case to.IsFloating():
		size := floatBits(to)
		return kernel.Floats(parsing(func(_ *kernel.Frame, text []byte) (float64, bool) { return types.ParseFloat(text, size) }))
	case to.ID == types.BooleanID:
		return kernel.Bools(parsing(func(_ *kernel.Frame, text []byte) (bool, bool) { return types.ParseBool(text) }))
	case to.ID == types.DecimalID:
		return kernel.Wides(parsing(func(_ *kernel.Frame, text []byte) (int128.Int, bool) {
			return types.ParseDecimal(text, int(to.Precision), int(to.Scale))
		}))
	case to.ID == types.DateID:
		return kernel.Ints(parsing(func(_ *kernel.Frame, text []byte) (int64, bool) {
			days, ok := types.ParseDate(text)
			return int64(days), ok
		}))
	case to.ID == types.TimestampID:
		return kernel.Wides(parsing(func(f *kernel.Frame, text []byte) (int128.Int, bool) {
			return types.TimestampParser(f.Options.StrictMode)(text)
		}))
	}
	return nil
}

// speller returns what appends the first argument as text.
func speller(from types.Type) func(f *kernel.Frame, dst []byte) []byte {
	switch size, scale := floatBits(from), int(from.Scale); {
	case from.IsText():
		return func(f *kernel.Frame, dst []byte) []byte { return append(dst, f.Text(0)...) }
	case from.IsFloating():
		return func(f *kernel.Frame, dst []byte) []byte { return types.AppendFloat(dst, f.Float(0), size) }
	case from.ID == types.DateID:
		return func(f *kernel.Frame, dst []byte) []byte { return types.AppendDate(dst, int(f.Int(0))) }
	case from.ID == types.TimestampID:
		return func(f *kernel.Frame, dst []byte) []byte { return types.AppendTimestamp(dst, f.Wide(0)) }
	default: // a BOOLEAN is 1 or 0, as in Impala
		return func(f *kernel.Frame, dst []byte) []byte { return types.AppendDecimal(dst, f.Wide(0), scale) }
	}
}

func toText(from, to types.Type) kernel.Func {
	spell := speller(from)
	if to.Length == 0 {
		return kernel.Builds(spell)
	}
	return kernel.Builds(func(f *kernel.Frame, dst []byte) []byte {
		dst = spell(f, dst)
		units := unitsOf(f)
		kept := dst[:units.skip(dst, int64(to.Length))]
		if len(kept) < len(dst) && from.IsNumeric() && f.Strict() {
			f.Fail("%s does not fit %s", string(dst), to)
		}
		for missing := int(to.Length) - units.count(kept); to.ID == types.CharID && missing > 0; missing-- {
			kept = append(kept, ' ')
		}
		return kept
	})
}

func init() {
	register("", &Scalar{Name: "$fitting", Overloads: []Overload{takes(text, bigint).failing().gives(text, kernel.Slices(func(f *kernel.Frame) []byte {
		if length := unitsOf(f).count(bytes.TrimRight(f.Text(0), " ")); int64(length) > f.Int(1) {
			f.Fail("%.100q has %d characters, but its column holds %d; CAST cuts it", f.Text(0), length, f.Int(1))
		}
		return f.Text(0)
	}))}})
}

// nestedCast casts each part of a nested value. Fields of a struct are matched by position.
func nestedCast(from, to types.Type) (kernel.Func, error) {
	if from.ID != to.ID || len(from.Fields) != len(to.Fields) {
		return nil, nil
	}
	fromParts, toParts := from.Fields, to.Fields
	if from.IsCollection() {
		fromParts, toParts = []types.Field{{Type: from.Element()}}, []types.Field{{Type: to.Element()}}
	}
	kernels := make([]kernel.Kernel, len(fromParts))
	for i := range kernels {
		var err error
		if kernels[i], err = castKernel(fromParts[i].Type, toParts[i].Type); err != nil {
			return nil, err
		}
	}
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		a := f.Arena
		// Parts of rows that need no result are dropped, so that they cannot fail.
		out := a.Vector(*vector.AddNulls(a, args[0], f.Skipped()))
		if from.IsCollection() {
			spans, rows := vector.PackSpans(a, vector.Values[vector.Span](out))
			out = vector.NewList(a, spans, vector.Gather(a, out.Children[0], rows))
		}
		out.Children = append(a.Vectors(len(kernels))[:0], out.Children...)
		for i, k := range kernels {
			if k.Run != nil {
				out.Children[i] = f.ApplyToPart(k, fromParts[i].Type, toParts[i].Type, out.Children[i])
			}
		}
		return out
	}, nil
}
