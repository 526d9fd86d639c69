package vector

import (
	"unsafe"

	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/simd"
)

// Flatten returns a Dict vector as a String vector, and any other as it is.
func Flatten(a *Arena, v *Vector) *Vector {
	if v.Kind != Dict {
		return v
	}
	out := Gather(a, v.Dictionary.Values, Int32s(a, v.Codes))
	out.Nulls = v.Nulls
	return out
}

// Strs returns the slots of a String or Dict vector.
func Strs(a *Arena, v *Vector) []Str { return Values[Str](Flatten(a, v)) }

// Int32s returns the slots of an integer vector whose values fit 32 bits.
func Int32s(a *Arena, v *Vector) []int32 { return Values[int32](Convert(a, v, Int32)) }

// Int64s returns the slots of an integer vector whose values fit 64 bits.
func Int64s(a *Arena, v *Vector) []int64 { return Values[int64](Convert(a, v, Int64)) }

// Int128s returns the slots of any integer vector.
func Int128s(a *Arena, v *Vector) []int128.Int { return Values[int128.Int](Convert(a, v, Int128)) }

// Convert returns an integer vector in another integer kind, which must hold its values.
func Convert(a *Arena, v *Vector, kind Kind) *Vector {
	if v.Kind == kind {
		return v
	}
	out := New(a, kind, v.Len)
	out.Nulls = v.Nulls
	if v.Kind.IsNarrow() && kind.IsNarrow() {
		out.Min, out.Max = max(out.Min, v.Min), min(out.Max, v.Max)
	}
	copyInSteps(a, out, 0, v)
	if t := a.Trace(v.Len); t != nil {
		t.Note(out, t.Of(v))
	}
	return out
}

// copyInSteps is CopySlots for vectors of any length.
func copyInSteps(a *Arena, dst *Vector, at int, src *Vector) {
	for from, to := range a.Signal().Steps(src.Len) {
		part := Vector{Kind: src.Kind, Len: to - from, data: unsafe.Add(src.data, from*src.Kind.Width())}
		CopySlots(dst, at+from, &part)
	}
}

// CopySlots writes the slots of src into dst from row at, converting between integer kinds.
// It leaves dst's NULL marks and bounds to the caller.
func CopySlots(dst *Vector, at int, src *Vector) {
	if dst.Kind == src.Kind {
		copy(dst.Bytes()[at*dst.Kind.Width():], src.Bytes())
		return
	}
	switch dst.Kind {
	case Int8:
		convertTo(Values[int8](dst)[at:][:src.Len], src)
	case Int16:
		convertTo(Values[int16](dst)[at:][:src.Len], src)
	case Int32:
		convertTo(Values[int32](dst)[at:][:src.Len], src)
	case Int64:
		convertTo(Values[int64](dst)[at:][:src.Len], src)
	case Int128:
		wide := Values[int128.Int](dst)[at:][:src.Len]
		switch src.Kind {
		case Int8:
			widen(wide, Values[int8](src))
		case Int16:
			widen(wide, Values[int16](src))
		case Int32:
			widen(wide, Values[int32](src))
		case Int64:
			widen(wide, Values[int64](src))
		}
	}
}

func convertTo[T simd.Int](dst []T, src *Vector) {
	switch src.Kind {
	case Int8:
		simd.Convert(dst, Values[int8](src))
	case Int16:
		simd.Convert(dst, Values[int16](src))
	case Int32:
		simd.Convert(dst, Values[int32](src))
	case Int64:
		simd.Convert(dst, Values[int64](src))
	case Int128:
		for i, x := range Values[int128.Int](src) {
			dst[i] = T(x.Lo)
		}
	}
}

func widen[T simd.Int](dst []int128.Int, src []T) {
	for i, x := range src {
		dst[i] = int128.From(int64(x))
	}
}

// Measure returns the smallest and largest slot of a narrow integer vector, or zeros if it is empty.
func Measure(v *Vector) (lo, hi int64) {
	if v.Len == 0 {
		return 0, 0
	}
	switch v.Kind {
	case Int8:
		return measure(Values[int8](v))
	case Int16:
		return measure(Values[int16](v))
	case Int32:
		return measure(Values[int32](v))
	}
	return measure(Values[int64](v))
}

func measure[T simd.Int](values []T) (lo, hi int64) {
	smallest, largest := simd.MinMax(values)
	return int64(smallest), int64(largest)
}

// Narrow returns an integer vector with exact bounds, in the narrowest kind that holds it.
// Other vectors are returned as they are.
func Narrow(a *Arena, v *Vector) *Vector {
	a.Trace(v.Len).Abandon()
	if v.Kind == Int128 {
		for _, x := range Values[int128.Int](v) {
			if !x.IsInt64() {
				return v
			}
		}
		v = Convert(a, v, Int64)
	}
	if !v.Kind.IsNarrow() {
		return v
	}
	out := a.Vector(*v)
	out.Min, out.Max = Measure(v)
	return Convert(a, out, KindFor(out.Min, out.Max))
}

// Between returns the mask of the slots of a narrow integer vector that lie from lo to hi.
func Between(a *Arena, v *Vector, lo, hi int64) []bool {
	mask := Make[bool](a, v.Len)
	switch lo, hi = max(lo, v.Min), min(hi, v.Max); {
	case lo > hi:
		clear(mask)
	case v.Kind == Int8:
		simd.Between(mask, Values[int8](v), int8(lo), int8(hi))
	case v.Kind == Int16:
		simd.Between(mask, Values[int16](v), int16(lo), int16(hi))
	case v.Kind == Int32:
		simd.Between(mask, Values[int32](v), int32(lo), int32(hi))
	default:
		simd.Between(mask, Values[int64](v), lo, hi)
	}
	return mask
}

// InBitmap returns the mask of the slots of a narrow integer vector whose bits are set. The first bit stands for base.
func InBitmap(a *Arena, v *Vector, base int64, words []uint64) []bool {
	mask := Make[bool](a, v.Len)
	switch v.Kind {
	case Int8:
		simd.TestBits(mask, Values[int8](v), base, words)
	case Int16:
		simd.TestBits(mask, Values[int16](v), base, words)
	case Int32:
		simd.TestBits(mask, Values[int32](v), base, words)
	default:
		simd.TestBits(mask, Values[int64](v), base, words)
	}
	return mask
}
