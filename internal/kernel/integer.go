package kernel

// Exact arithmetic on integer vectors. The bounds of the operands give the bounds of the result,
// and those choose its width, so nothing is checked row by row until 64 bits might not suffice.
// These functions ignore NULL marks.

import (
	"math"
	"math/bits"
	"slices"

	"github.com/oribi-sql/oribi/internal/codegen"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// An Operation is one of the three that rings have.
type Operation codegen.Op

// The operations.
const (
	Add      = Operation(codegen.Add)
	Subtract = Operation(codegen.Subtract)
	Multiply = Operation(codegen.Multiply)
)

// Int returns an integer constant.
func Int(a *vector.Arena, v int64) *vector.Vector {
	out := vector.NewBounded(a, v, v, 1)
	switch out.Kind {
	case vector.Int8:
		vector.Values[int8](out)[0] = int8(v)
	case vector.Int16:
		vector.Values[int16](out)[0] = int16(v)
	case vector.Int32:
		vector.Values[int32](out)[0] = int32(v)
	default:
		vector.Values[int64](out)[0] = v
	}
	return out
}

// Wide is Int for values that may need more than 64 bits.
func Wide(a *vector.Arena, v int128.Int) *vector.Vector {
	if v.IsInt64() {
		return Int(a, v.Int64())
	}
	return vector.Of(a, append(vector.Make[int128.Int](a, 1)[:0], v))
}

// Tighten returns a narrow vector with exact bounds, and any other as it is.
func Tighten(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if !v.Kind.IsNarrow() || v.Min == v.Max || a.Trace(v.Len) != nil { // a stand-in's values say nothing
		return v
	}
	out := a.Vector(*v)
	out.Min, out.Max = vector.Measure(v)
	return out
}

// bounds returns the range of the result for narrow operands, and whether it fits 64 bits.
func (op Operation) bounds(x, y *vector.Vector) (lo, hi int64, ok bool) {
	xLo, xHi, yLo, yHi := int128.From(x.Min), int128.From(x.Max), int128.From(y.Min), int128.From(y.Max)
	corners := [4]int128.Int{xLo.Add(yLo), xHi.Add(yHi), xLo.Add(yLo), xLo.Add(yLo)}
	switch op {
	case Subtract:
		corners = [4]int128.Int{xLo.Sub(yHi), xHi.Sub(yLo), xLo.Sub(yHi), xLo.Sub(yHi)}
	case Multiply:
		corners = [4]int128.Int{xLo.Mul(yLo), xLo.Mul(yHi), xHi.Mul(yLo), xHi.Mul(yHi)}
	}
	lo, hi = math.MaxInt64, math.MinInt64
	for _, corner := range corners {
		if !corner.IsInt64() {
			return 0, 0, false
		}
		lo, hi = min(lo, corner.Int64()), max(hi, corner.Int64())
	}
	return lo, hi, true
}

// Exact returns x op y. It returns nil if an operand is nil, or if some slot needs more than 128 bits.
func (op Operation) Exact(a *vector.Arena, x, y *vector.Vector) *vector.Vector {
	if x == nil || y == nil {
		return nil
	}
	if !x.Kind.IsNarrow() || !y.Kind.IsNarrow() {
		return op.wide(a, x, y)
	}
	lo, hi, ok := op.bounds(x, y)
	if !ok {
		if lo, hi, ok = op.bounds(Tighten(a, x), Tighten(a, y)); !ok {
			return op.wide(a, x, y)
		}
	}
	out := vector.NewBounded(a, lo, hi, max(x.Len, y.Len))
	switch out.Kind {
	case vector.Int8:
		wrapping[int8](a, op, out, x, y)
	case vector.Int16:
		wrapping[int16](a, op, out, x, y)
	case vector.Int32:
		wrapping[int32](a, op, out, x, y)
	default:
		wrapping[int64](a, op, out, x, y)
	}
	return traced(a, out, codegen.Op(op), x, y)
}

// traced returns out, having noted in the arena's trace, if it has one, that out is x op y.
func traced(a *vector.Arena, out *vector.Vector, op codegen.Op, x, y *vector.Vector) *vector.Vector {
	if t := a.Trace(out.Len); t != nil {
		t.Note(out, t.Compute(op, out.Kind.Type(), t.Of(x), t.Of(y)))
	}
	return out
}

// wrapping computes in the width of the result. Operands may be cut to it: the low bits of a sum
// or product depend only on the low bits of its parts.
func wrapping[T simd.Int](a *vector.Arena, op Operation, out, x, y *vector.Vector) {
	sign := T(1)
	if x.Len < y.Len || x.Len == y.Len && x.Kind == out.Kind && op != Subtract {
		x, y, sign = y, x, -1
	}
	if x.Kind != out.Kind {
		vector.CopySlots(out, 0, x)
		x = out
	}
	dst, left := vector.Values[T](out), vector.Values[T](x)
	if y.Len == 1 {
		switch c := T(y.Int(0)); op {
		case Add:
			simd.MulAdd(dst, left, 1, c)
		case Subtract:
			simd.MulAdd(dst, left, sign, -sign*c)
		case Multiply:
			simd.MulAdd(dst, left, c, 0)
		}
		return
	}
	apply(op, dst, left, vector.Values[T](vector.Convert(a, y, out.Kind)))
}

func apply[T simd.Number](op Operation, dst, x, y []T) {
	switch op {
	case Add:
		simd.Add(dst, x, y)
	case Subtract:
		simd.Sub(dst, x, y)
	case Multiply:
		simd.Mul(dst, x, y)
	}
}

func (op Operation) wide(a *vector.Arena, x, y *vector.Vector) *vector.Vector {
	out := vector.Make[int128.Int](a, max(x.Len, y.Len))
	if op == Multiply && x.Kind.IsNarrow() {
		x, y = y, x
	}
	left, i, j := vector.Int128s(a, x), indexMask(x), indexMask(y)
	if op == Multiply && y.Kind.IsNarrow() && fitsProduct(left, y) {
		right := vector.Int64s(a, y)
		for row := range out {
			out[row] = left[row&i].Mul(int128.From(right[row&j]))
		}
		return vector.Narrow(a, vector.Of(a, out))
	}
	right := vector.Int128s(a, y)
	for row := range out {
		var ok bool
		switch p, q := left[row&i], right[row&j]; op {
		case Add:
			out[row], ok = p.AddChecked(q)
		case Subtract:
			out[row], ok = p.AddChecked(q.Neg())
		default:
			out[row], ok = p.MulChecked(q)
		}
		if !ok {
			return nil
		}
	}
	return vector.Narrow(a, vector.Of(a, out))
}

// sizeInBits returns an n from 64 on for which all values lie from -2^n to 2^n.
func sizeInBits(values []int128.Int) int {
	var high int64
	for _, x := range values {
		high |= x.Hi ^ x.Hi>>63
	}
	return 64 + bits.Len64(uint64(high))
}

// fitsProduct proves, if it can, that no product with a slot of a narrow vector passes 128 bits.
func fitsProduct(values []int128.Int, narrow *vector.Vector) bool {
	return sizeInBits(values)+bits.Len64(uint64(max(narrow.Max, ^narrow.Min))) < 127
}

// Floating returns x op y for floating-point vectors.
func (op Operation) Floating(a *vector.Arena, x, y *vector.Vector) *vector.Vector {
	dst, left, right := FloatOperands(a, x, y)
	apply(op, dst, left, right)
	return traced(a, vector.Of(a, dst), codegen.Op(op), x, y)
}

// Divide returns x / y for floating-point vectors.
func Divide(a *vector.Arena, x, y *vector.Vector) *vector.Vector {
	dst, left, right := FloatOperands(a, x, y)
	simd.Div(dst, left, right)
	return traced(a, vector.Of(a, dst), codegen.Divide, x, y)
}

// FloatOperands returns room for a result, and its operands. A constant one is spelled out in that room.
func FloatOperands(a *vector.Arena, x, y *vector.Vector) (dst, left, right []float64) {
	dst, left, right = vector.Make[float64](a, max(x.Len, y.Len)), vector.Values[float64](x), vector.Values[float64](y)
	if x.Len < y.Len {
		simd.Fill(dst, left[0])
		left = dst
	} else if y.Len < x.Len {
		simd.Fill(dst, right[0])
		right = dst
	}
	return dst, left, right
}

// ToFloat converts a narrow integer vector.
func ToFloat(a *vector.Arena, v *vector.Vector) *vector.Vector {
	dst := vector.Make[float64](a, v.Len)
	switch v.Kind {
	case vector.Int8:
		simd.Convert(dst, vector.Values[int8](v))
	case vector.Int16:
		simd.Convert(dst, vector.Values[int16](v))
	case vector.Int32:
		simd.Convert(dst, vector.Values[int32](v))
	default:
		simd.Convert(dst, vector.Values[int64](v))
	}
	out := vector.Of(a, dst)
	if t := a.Trace(v.Len); t != nil {
		t.Note(out, t.Compute(codegen.ToFloat, codegen.Float64, t.Of(v)))
	}
	return out
}

// Scale returns v times 10^digits, or nil as Exact does.
func Scale(a *vector.Arena, v *vector.Vector, digits int) *vector.Vector {
	for ; digits > 0; digits -= int128.MaxDigits {
		v = Multiply.Exact(a, v, Wide(a, int128.Pow10(min(digits, int128.MaxDigits))))
	}
	return v
}

// Unscale returns v divided by 10^digits, rounding halves away from zero.
func Unscale(a *vector.Arena, v *vector.Vector, digits int) *vector.Vector {
	if digits == 0 || v == nil {
		return v
	}
	if digits > int128.MaxDigits {
		return Int(a, 0)
	}
	divisor := int128.Pow10(digits)
	if v.Kind.IsNarrow() && divisor.IsInt64() {
		// Rounding down from half a step up, or just under that for negative values.
		half := Int(a, divisor.Int64()/2)
		if v.Min < 0 {
			half = Subtract.Exact(a, half, Within(a, v, int128.From(math.MinInt64), int128.From(-1)))
		}
		return FloorDivide(a, Add.Exact(a, v, half), divisor.Int64())
	}
	out := vector.Copy(a, vector.Int128s(a, v))
	for i, x := range out {
		out[i] = x.QuoRound(divisor)
	}
	return vector.Narrow(a, vector.Of(a, out))
}

// MapInts applies a function that cannot fail to a narrow vector. If the vector's range is small
// beside its length, the function runs once for each value of that range instead.
func MapInts(a *vector.Arena, v *vector.Vector, f func(int) int) *vector.Vector {
	v = Tighten(a, v)
	tabulate := uint64(v.Max-v.Min) < uint64(v.Len)*3/4
	var results []int64
	if tabulate {
		results = vector.Make[int64](a, int(v.Max-v.Min+1))
		for i := range results {
			results[i] = int64(f(int(v.Min) + i))
		}
	} else {
		results = vector.Copy(a, vector.Int64s(a, v))
		for i, x := range results {
			results[i] = int64(f(int(x)))
		}
	}
	out := vector.Narrow(a, vector.Of(a, results))
	switch {
	case out.Min == out.Max:
		return Int(a, out.Min)
	case tabulate:
		return Lookup(a, out, Subtract.Exact(a, v, Int(a, v.Min)))
	}
	return out
}

// Lookup returns the rows of table at some narrow integers.
func Lookup(a *vector.Arena, table, codes *vector.Vector) *vector.Vector {
	if !table.Kind.IsNarrow() || table.Nulls != nil || codes.Kind > vector.Int16 {
		return vector.Gather(a, table, vector.Int32s(a, codes))
	}
	out := vector.New(a, table.Kind, codes.Len)
	out.Min, out.Max = table.Min, table.Max
	switch table.Kind {
	case vector.Int8:
		lookup[int8](out, table, codes)
	case vector.Int16:
		lookup[int16](out, table, codes)
	case vector.Int32:
		lookup[int32](out, table, codes)
	default:
		lookup[int64](out, table, codes)
	}
	return out
}

func lookup[T simd.Int](out, table, codes *vector.Vector) {
	if codes.Kind == vector.Int8 {
		simd.Lookup(vector.Values[T](out), vector.Values[T](table), vector.Values[int8](codes))
	} else {
		simd.Lookup(vector.Values[T](out), vector.Values[T](table), vector.Values[int16](codes))
	}
}

// Restrict returns v with every slot in lo to hi. For each row outside that needs a result, outside
// is called to fail it or to give another value.
func (f *Frame) Restrict(v *vector.Vector, lo, hi int128.Int, outside func(value int128.Int) int128.Int) *vector.Vector {
	inside := func(v *vector.Vector) bool {
		if !v.Kind.IsNarrow() {
			return !slices.ContainsFunc(vector.Values[int128.Int](v), func(x int128.Int) bool { return x.Less(lo) || hi.Less(x) })
		}
		return !int128.From(v.Min).Less(lo) && !hi.Less(int128.From(v.Max))
	}
	if inside(v) {
		return v
	}
	if v = Tighten(f.Arena, v); inside(v) {
		return v
	}
	out := vector.Copy(f.Arena, vector.Int128s(f.Arena, Expand(f.Arena, v, f.Len)))
	for i, x := range out {
		if x.Less(lo) || hi.Less(x) {
			if out[i] = (int128.Int{}); f.Seek(i) {
				out[i] = outside(x)
			}
		}
	}
	return vector.Narrow(f.Arena, vector.Of(f.Arena, out))
}
