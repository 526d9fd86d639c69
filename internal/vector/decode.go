package vector

import (
	"unsafe"

	"github.com/oribi-sql/oribi/internal/simd"
)

// inlineMasks[n] keeps the bytes of a Str of length n that belong to it.
var inlineMasks = func() (masks [16]Str) {
	for n := range masks {
		masks[n] = Str{^uint64(0) >> (8 * (4 - min(n, 4))), uint64(1)<<(8*max(n-4, 0)) - 1}
	}
	return masks
}()

// ViewPrefixed fills dst with views of the strings at the start of data, each of which follows its
// length in four little-endian bytes. It returns the bytes used, or false if data ends too soon.
// As for View, data must lie in tracked memory.
func ViewPrefixed(dst []Str, data []byte) (used int, ok bool) {
	base, i := unsafe.Pointer(unsafe.SliceData(data)), 0
	// A length and what follows it are laid out as a Str is, so two loads and no branch make one.
	for ; i < len(dst) && used+16 <= len(data); i++ {
		raw := (*Str)(unsafe.Add(base, used))
		n := raw.Len()
		mask := &inlineMasks[min(n, MaxInline)&15]
		tail := raw.Tail & mask.Tail
		if address := uint64(uintptr(unsafe.Pointer(raw))) + 4; n > MaxInline {
			tail = address
		}
		dst[i] = Str{raw.Head & mask.Head, tail}
		used += 4 + n
	}
	for ; i < len(dst); i++ {
		if used+4 > len(data) {
			return 0, false
		}
		start := used + 4
		if used = start + int(*(*uint32)(unsafe.Add(base, used))); used > len(data) {
			return 0, false
		}
		dst[i] = View(data[start:used])
	}
	return used, used <= len(data)
}

// Lookup is Gather for rows given as a narrow integer vector without NULLs.
func Lookup(a *Arena, table, codes *Vector) *Vector {
	if table.Nulls != nil || table.Kind > String {
		return Gather(a, table, Int32s(a, codes))
	}
	out := resized(a, table, codes.Len)
	switch table.Kind.Width() {
	case 1:
		lookup[int8](a, out, table, codes)
	case 2:
		lookup[int16](a, out, table, codes)
	case 4:
		lookup[int32](a, out, table, codes)
	case 8:
		lookup[int64](a, out, table, codes)
	default:
		lookup[Str](a, out, table, codes)
	}
	return out
}

func lookup[T Element](a *Arena, out, table, codes *Vector) {
	switch codes.Kind {
	case Int8:
		simd.Lookup(Values[T](out), Values[T](table), Values[int8](codes))
	case Int16:
		simd.Lookup(Values[T](out), Values[T](table), Values[int16](codes))
	default:
		simd.Lookup(Values[T](out), Values[T](table), Int32s(a, codes))
	}
}

// Expand undoes Compress: it deals the rows of v out to the positions where present is true, and
// makes the others NULL.
func Expand(a *Arena, v *Vector, present []bool) *Vector {
	if v.Len == len(present) {
		return v
	}
	out := expandSlots(a, v, present)
	if v.Nulls == nil {
		out.Nulls = Inverted(a, present)
	} else {
		out.Nulls = Make[bool](a, len(present))
		simd.Expand(out.Nulls, v.Nulls, present, true)
	}
	return out
}

func expandSlots(a *Arena, v *Vector, present []bool) *Vector {
	out := resized(a, v, len(present))
	switch v.Kind {
	case Int8:
		simd.Expand(Values[int8](out), Values[int8](v), present, int8(v.Min))
	case Int16:
		simd.Expand(Values[int16](out), Values[int16](v), present, int16(v.Min))
	case Int32:
		simd.Expand(Values[int32](out), Values[int32](v), present, int32(v.Min))
	case Int64:
		simd.Expand(Values[int64](out), Values[int64](v), present, v.Min)
	case Float64, List:
		simd.Expand(Values[int64](out), Values[int64](v), present, 0)
	case Int128, String:
		simd.Expand(Values[Str](out), Values[Str](v), present, Str{})
	case Dict:
		out.Codes = expandSlots(a, v.Codes, present)
	case Struct:
		out.Children = mapVectors(a, v.Children, func(field *Vector) *Vector { return Expand(a, field, present) })
	}
	return out
}

// ViewAdjacent fills dst with views of strings that lie end to end in data, and reports whether
// data has them all. As for View, data must lie in tracked memory.
func ViewAdjacent[T int32 | int64](dst []Str, data []byte, lengths []T) bool {
	base, used := unsafe.Pointer(unsafe.SliceData(data)), 0
	for i, length := range lengths {
		n := int(length)
		if n < 0 || n > len(data)-used {
			return false
		}
		if used+MaxInline > len(data) {
			dst[i] = View(data[used : used+n])
		} else {
			start, mask := unsafe.Add(base, used), &inlineMasks[min(n, MaxInline)&15]
			tail := *(*uint64)(unsafe.Add(start, 4)) & mask.Tail
			if address := uint64(uintptr(start)); n > MaxInline {
				tail = address
			}
			dst[i] = Str{(uint64(n) | uint64(*(*uint32)(start))<<32) & mask.Head, tail}
		}
		used += n
	}
	return true
}
