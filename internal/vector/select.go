package vector

import (
	"unsafe"

	"github.com/oribi-sql/oribi/internal/simd"
)

// Slice returns rows from up to to, without copying.
func Slice(a *Arena, v *Vector, from, to int) *Vector {
	if from == 0 && to == v.Len {
		return v
	}
	out := a.Vector(*v)
	out.Len = to - from
	if v.Nulls != nil {
		out.Nulls = v.Nulls[from:to]
	}
	switch {
	case v.Kind == Dict:
		out.Codes = Slice(a, v.Codes, from, to)
	case v.Kind == Struct:
		out.Children = mapVectors(a, v.Children, func(field *Vector) *Vector { return Slice(a, field, from, to) })
	case from < to:
		out.data = unsafe.Add(v.data, from*v.Kind.Width())
	}
	return out
}

func mapVectors(a *Arena, vectors []*Vector, f func(*Vector) *Vector) []*Vector {
	out := a.Vectors(len(vectors))
	for i, v := range vectors {
		out[i] = f(v)
	}
	return out
}

// resized returns v's header with n fresh slots and no NULLs.
func resized(a *Arena, v *Vector, n int) *Vector {
	out := a.Vector(*v)
	out.Len, out.Nulls, out.data = n, nil, a.alloc(n*v.Kind.Width(), slotAlignment)
	return out
}

// Gather returns the given rows, in that order.
func Gather(a *Arena, v *Vector, rows []int32) *Vector {
	out := resized(a, v, len(rows))
	if v.Nulls != nil {
		out.Nulls = Make[bool](a, len(rows))
		gather(a, out.Nulls, v.Nulls, rows)
	}
	switch v.Kind {
	case Int8:
		gather(a, Values[int8](out), Values[int8](v), rows)
	case Int16:
		gather(a, Values[int16](out), Values[int16](v), rows)
	case Int32:
		gather(a, Values[int32](out), Values[int32](v), rows)
	case Int64, Float64, List:
		gather(a, Values[int64](out), Values[int64](v), rows)
	case Int128, String:
		gather(a, Values[Str](out), Values[Str](v), rows)
	case Dict:
		out.Codes = Gather(a, v.Codes, rows)
	case Struct:
		out.Children = mapVectors(a, v.Children, func(field *Vector) *Vector { return Gather(a, field, rows) })
	}
	return out
}

func gather[T Element](a *Arena, dst, src []T, rows []int32) {
	for from, to := range a.Signal().Steps(len(rows)) {
		simd.Gather(dst[from:], src, rows[from:to])
	}
}

// DictionaryOf returns the slots of a String vector, which must not be empty, as a dictionary for Pick.
func DictionaryOf(v *Vector) *Dictionary {
	values := *v
	values.Nulls = nil
	return NewDictionary(&values)
}

// Pick is Gather that leaves strings where they are. rows is Int32, and nulls are those of the vector
// that the dictionary was made of.
func Pick(a *Arena, rows *Vector, dictionary *Dictionary, nulls []bool) *Vector {
	out := NewDict(a, rows, dictionary)
	if nulls != nil {
		out.Nulls = Make[bool](a, rows.Len)
		simd.Gather(out.Nulls, nulls, Values[int32](rows))
	}
	return out
}

// Compress returns the rows where mask is true. count is how many those are.
func Compress(a *Arena, v *Vector, mask []bool, count int) *Vector {
	if count == v.Len {
		return v
	}
	out := resized(a, v, v.Len)
	if v.Nulls != nil {
		nulls := Make[bool](a, v.Len)
		out.Nulls = nulls[:simd.Compress(nulls, v.Nulls, mask)]
	}
	switch v.Kind {
	case Int8:
		simd.Compress(Values[int8](out), Values[int8](v), mask)
	case Int16:
		simd.Compress(Values[int16](out), Values[int16](v), mask)
	case Int32:
		simd.Compress(Values[int32](out), Values[int32](v), mask)
	case Int64, Float64, List:
		simd.Compress(Values[int64](out), Values[int64](v), mask)
	case Int128, String:
		simd.Compress(Values[Str](out), Values[Str](v), mask)
	case Dict:
		out.Codes = Compress(a, v.Codes, mask, count)
	case Struct:
		out.Children = mapVectors(a, v.Children, func(field *Vector) *Vector { return Compress(a, field, mask, count) })
	}
	out.Len = count
	return out
}

// Positions returns the rows where mask is true.
func Positions(a *Arena, mask []bool) []int32 {
	rows := Make[int32](a, len(mask))
	return rows[:simd.Select(rows, mask)]
}

// Sequence returns n numbers that count up from start.
func Sequence(a *Arena, start, n int) []int32 {
	rows := Make[int32](a, n)
	for from, to := range a.Signal().Steps(n) {
		simd.Iota(rows[from:to], int32(start+from))
	}
	return rows
}

// Slice returns rows from up to to, without copying.
func (b Batch) Slice(a *Arena, from, to int) Batch {
	return Batch{to - from, mapVectors(a, b.Columns, func(v *Vector) *Vector { return Slice(a, v, from, to) })}
}

// Gather returns the given rows, in that order.
func (b Batch) Gather(a *Arena, rows []int32) Batch {
	return b.selected(a, len(rows), func(v *Vector) *Vector { return Gather(a, v, rows) })
}

// selected applies a selection to each column. Columns that share their codes go on sharing them.
func (b Batch) selected(a *Arena, n int, selection func(*Vector) *Vector) Batch {
	var codes, selectedCodes *Vector
	return Batch{n, mapVectors(a, b.Columns, func(v *Vector) *Vector {
		if v.Kind != Dict {
			return selection(v)
		}
		if v.Codes != codes {
			codes, selectedCodes = v.Codes, selection(v.Codes)
		}
		out := NewDict(a, selectedCodes, v.Dictionary)
		if v.Nulls != nil {
			out.Nulls = Values[bool](selection(Of(a, v.Nulls)))
		}
		return out
	})}
}

// Compress returns the rows where mask is true.
func (b Batch) Compress(a *Arena, mask []bool) Batch {
	count := simd.Count(mask)
	return b.selected(a, count, func(v *Vector) *Vector { return Compress(a, v, mask, count) })
}
