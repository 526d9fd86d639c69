package kernel

// Division of integer vectors. Like the rest of the arithmetic, it ignores NULL marks.

import (
	"math/bits"

	"github.com/oribi-sql/oribi/internal/codegen"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// DivideRounded returns x * 10^digits / y, rounding halves away from zero. No slot of y may be zero.
// It returns nil if a dividend needs more than 128 bits.
func DivideRounded(a *vector.Arena, x *vector.Vector, digits int, y *vector.Vector) *vector.Vector {
	if x.Kind.IsNarrow() && y.Kind.IsNarrow() && digits <= int128.MaxDigits {
		x = Tighten(a, x)
		factor := int128.Pow10(digits)
		switch largest, fits := factor.MulChecked(int128.From(max(x.Max, ^x.Min)).Add(int128.From(1))); {
		case fits && largest.Less(int128.From(1<<62)):
			return divideNarrow(a, x, factor.Lo, y)
		case fits:
			return divideScaled(a, x, factor, y)
		}
	}
	if x = Scale(a, x, digits); x == nil {
		return nil
	}
	return divideWide(a, x, y)
}

// magnitude returns the size of x, and all ones if it is negative.
func magnitude(x int64) (size, sign uint64) {
	sign = uint64(x >> 63)
	return uint64(x) ^ sign - sign, sign
}

func divideNarrow(a *vector.Arena, x *vector.Vector, factor uint64, y *vector.Vector) *vector.Vector {
	dividends, divisors, i, j := vector.Int64s(a, x), vector.Int64s(a, y), indexMask(x), indexMask(y)
	out := vector.Make[int64](a, max(x.Len, y.Len))
	for row := range out {
		p, pSign := magnitude(dividends[row&i])
		q, qSign := magnitude(divisors[row&j])
		sign := pSign ^ qSign
		out[row] = int64((p*factor+q/2)/q ^ sign - sign)
	}
	return vector.Narrow(a, vector.Of(a, out))
}

// divideScaled is divideNarrow for dividends that take 128 bits once they are scaled.
func divideScaled(a *vector.Arena, x *vector.Vector, factor int128.Int, y *vector.Vector) *vector.Vector {
	dividends, divisors, i, j := vector.Int64s(a, x), vector.Int64s(a, y), indexMask(x), indexMask(y)
	out := vector.Make[int128.Int](a, max(x.Len, y.Len))
	for row := range out {
		p, pSign := magnitude(dividends[row&i])
		q, qSign := magnitude(divisors[row&j])
		high, low := bits.Mul64(p, factor.Lo)
		scaled := int128.Int{Lo: low, Hi: int64(high) + int64(p)*factor.Hi}
		size, sign := scaled.Add(int128.Int{Lo: q / 2}).QuoUnsigned(q), int64(pSign^qSign)
		out[row] = int128.Int{Lo: size.Lo ^ uint64(sign), Hi: size.Hi ^ sign}.Sub(int128.From(sign))
	}
	return vector.Narrow(a, vector.Of(a, out))
}

func divideWide(a *vector.Arena, x, y *vector.Vector) *vector.Vector {
	dividends, divisors, i, j := vector.Int128s(a, x), vector.Int128s(a, y), indexMask(x), indexMask(y)
	out := vector.Make[int128.Int](a, max(x.Len, y.Len))
	for row := range out {
		if p, q := dividends[row&i], divisors[row&j]; p.Hi >= 0 && q.Hi == 0 { // adding half of q cannot pass 2^128
			out[row] = p.Add(int128.Int{Lo: q.Lo / 2}).QuoUnsigned(q.Lo)
		} else {
			out[row] = p.QuoRound(q)
		}
	}
	return vector.Narrow(a, vector.Of(a, out))
}

func floorQuotient(x, divisor int64) int64 { return x/divisor + x%divisor>>63 }

// FloorDivide divides by a positive constant, rounding down. The result may be a constant.
func FloorDivide(a *vector.Arena, v *vector.Vector, divisor int64) *vector.Vector {
	const safe = 1 << 62
	if v.Kind.IsNarrow() && (v.Min < -safe || v.Max >= safe) {
		v = Tighten(a, v)
	}
	if !v.Kind.IsNarrow() || v.Min < -safe || v.Max >= safe || divisor >= safe {
		out := vector.Copy(a, vector.Int128s(a, v))
		for i, x := range out {
			out[i], _ = x.FloorDivMod(divisor)
		}
		return vector.Narrow(a, vector.Of(a, out))
	}
	lo, hi := floorQuotient(v.Min, divisor), floorQuotient(v.Max, divisor)
	if lo == hi {
		return Int(a, lo)
	}
	out := vector.New(a, vector.Int64, v.Len)
	out.Min, out.Max = lo, hi
	simd.FloorDivide(vector.Values[int64](out), vector.Int64s(a, v), divisor, lo, v.Max)
	if t := a.Trace(v.Len); t != nil {
		t.Note(out, divideAsFloats(t, v, divisor, lo))
	}
	return vector.Convert(a, out, vector.KindFor(lo, hi))
}

// divideAsFloats is simd.FloorDivide for generated code.
func divideAsFloats(t *vector.Trace, v *vector.Vector, divisor, least int64) codegen.Value {
	x, base := t.Of(v), least*divisor
	division, exact := simd.NewFloatDivision(uint64(divisor), uint64(v.Max-base))
	if !exact {
		t.Abandon()
	}
	if base != 0 {
		x = t.Compute(codegen.Subtract, codegen.Int64, x, t.Int(base))
	}
	if division.Shift > 0 {
		x = t.Compute(codegen.ShiftRight, codegen.Int64, x, t.Int(int64(division.Shift)))
	}
	if division.Reciprocal < 1 {
		x = t.Compute(codegen.Add, codegen.Float64, t.Compute(codegen.ToFloat, codegen.Float64, x), t.Float(0.5))
		x = t.Compute(codegen.Truncate, codegen.Int64, t.Compute(codegen.Multiply, codegen.Float64, x, t.Float(division.Reciprocal)))
	}
	if base != 0 {
		x = t.Compute(codegen.Add, codegen.Int64, x, t.Int(least))
	}
	return x
}

// FloorRemainder returns what FloorDivide leaves, from 0 up to the divisor.
func FloorRemainder(a *vector.Arena, v *vector.Vector, divisor int64) *vector.Vector {
	out := a.Vector(*Subtract.Exact(a, v, Multiply.Exact(a, FloorDivide(a, v, divisor), Int(a, divisor))))
	out.Min, out.Max = max(out.Min, 0), min(out.Max, divisor-1)
	return vector.Convert(a, out, vector.KindFor(out.Min, out.Max))
}
