// Package vector holds columns of values in the form in which they travel between operators.
//
// A column's SQL type and its physical Kind are apart. Every type that is stored as an integer may
// arrive in any integer kind, and in a different one with each batch: a DECIMAL(15,2) whose values
// fit 16 bits travels as Int16. FLOAT travels as Float64. Byte strings arrive as String or as Dict.
//
// Vectors are immutable once handed on, and share memory freely. Functions that make one take the
// Arena to put it in; the result lives as long as that arena and the inputs do.
//
// The slot of a NULL row holds an arbitrary but valid value: an integer within Min and Max, a
// readable string, a code of the dictionary. Kernels may compute on it, but must not fail on it.
package vector

import (
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/types"
)

// A Kind is a physical form.
type Kind uint8

// The kinds, with the element type that Values gives for each.
const (
	Int8    Kind = iota // int8; BOOLEAN always has this kind
	Int16               // int16
	Int32               // int32
	Int64               // int64
	Int128              // int128.Int
	Float64             // float64
	String              // Str
	Dict                // no values of its own: Codes index Dictionary
	List                // Span, into Children[0]; for ARRAY and MAP
	Struct              // no values of its own: one child of the same length for each field
)

var widths = [...]int{Int8: 1, Int16: 2, Int32: 4, Int64: 8, Int128: 16, Float64: 8, String: 16, List: 8, Struct: 0}

// Width returns the bytes that one element takes.
func (k Kind) Width() int { return widths[k] }

// IsNarrow reports whether k is an integer of at most 64 bits, the kinds that have Min and Max.
func (k Kind) IsNarrow() bool { return k <= Int64 }

// IsNumber reports whether k is an integer of any width, or Float64.
func (k Kind) IsNumber() bool { return k <= Float64 }

// Bounds returns the range of a narrow kind.
func (k Kind) Bounds() (lo, hi int64) {
	hi = math.MaxInt64 >> (64 - 8*k.Width())
	return -hi - 1, hi
}

// KindFor returns the narrowest kind that holds lo and hi.
func KindFor(lo, hi int64) Kind {
	switch magnitude := max(hi, ^lo); {
	case magnitude <= math.MaxInt8:
		return Int8
	case magnitude <= math.MaxInt16:
		return Int16
	case magnitude <= math.MaxInt32:
		return Int32
	}
	return Int64
}

// A Vector is Len values of one column.
type Vector struct {
	Kind Kind
	Len  int
	// Nulls marks the NULL rows. It may be nil when there are none.
	Nulls []bool
	// Min and Max bound every slot of a narrow integer vector. They need not be tight, but the
	// tighter they are, the more work is proved away.
	Min, Max   int64
	Codes      *Vector     // Dict: narrow integers without NULLs
	Dictionary *Dictionary // Dict
	// Children of a Struct are NULL wherever the struct itself is. A NULL List has an empty Span.
	Children []*Vector
	data     unsafe.Pointer
}

// A Span is the part of a List's child that one row holds.
type Span struct{ Offset, Len int32 }

// A Dictionary is the strings that a Dict vector picks from. They may repeat, some may be unused,
// and there may be far more of them than rows.
type Dictionary struct {
	// ID is the same only for the same contents, so that work on them can be kept across batches.
	ID     uint64
	Values *Vector // of kind String, without NULLs, never empty
	// Lasting is set, before the dictionary is handed on, if its memory lasts until the plan has been run.
	// It is then never copied, and its entries are hashed only once.
	Lasting bool
	// Sorted is set if the entries rise strictly, so that codes compare as their strings do. It is then Lasting too.
	Sorted bool

	rowsHashed atomic.Int64
	hashed     atomic.Pointer[[]int64]
}

var lastDictionaryID atomic.Uint64

// NewDictionary gives values an identity.
func NewDictionary(values *Vector) *Dictionary {
	return &Dictionary{ID: lastDictionaryID.Add(1), Values: values}
}

// NewSortedDictionary copies strings that rise strictly to kept, which must outlast the plans that use them.
func NewSortedDictionary(kept, scratch *Arena, values *Vector) *Dictionary {
	d := NewDictionary(Clone(kept, values))
	words := Copy(kept, Values[int64](hashable(scratch, d.Values)))
	d.Lasting, d.Sorted = true, true
	d.hashed.Store(&words)
	return d
}

// Search returns the first entry of a Sorted dictionary that is not below s, and whether it equals s.
func (d *Dictionary) Search(s *Str) (code int, found bool) {
	return slices.BinarySearchFunc(Values[Str](d.Values), s, func(entry Str, s *Str) int { return entry.Compare(s) })
}

// SortedDictionary returns v's dictionary if it has one that is Sorted, and else nil.
func (v *Vector) SortedDictionary() *Dictionary {
	if v.Kind == Dict && v.Dictionary.Sorted {
		return v.Dictionary
	}
	return nil
}

// Ordinals returns the codes of a Dict with its NULLs.
func Ordinals(a *Arena, v *Vector) *Vector { return WithNulls(a, v.Codes, v.Nulls) }

// A Batch is Len rows. It may have no columns.
type Batch struct {
	Len     int
	Columns []*Vector
}

// An Element is what a vector's slots can be viewed as.
type Element interface {
	bool | int8 | int16 | int32 | int64 | uint64 | int128.Int | float64 | Str | Span
}

// Values returns the slots of v. T must be as wide as v's kind.
func Values[T Element](v *Vector) []T { return unsafe.Slice((*T)(v.data), v.Len) }

// Bytes returns the memory of v's slots.
func (v *Vector) Bytes() []byte { return unsafe.Slice((*byte)(v.data), v.Len*v.Kind.Width()) }

// New returns n arbitrary slots of a kind other than Dict, with the kind's whole range as bounds.
func New(a *Arena, kind Kind, n int) *Vector {
	v := a.Vector(Vector{Kind: kind, Len: n, data: a.alloc(n*kind.Width(), slotAlignment)})
	if kind.IsNarrow() {
		v.Min, v.Max = kind.Bounds()
	}
	return v
}

// NewBounded returns n arbitrary slots of the narrowest kind that holds lo and hi.
func NewBounded(a *Arena, lo, hi int64, n int) *Vector {
	v := New(a, KindFor(lo, hi), n)
	v.Min, v.Max = lo, hi
	return v
}

// Of wraps values without copying them.
func Of[T Element](a *Arena, values []T) *Vector {
	v := a.Vector(Vector{Len: len(values), data: unsafe.Pointer(unsafe.SliceData(values))})
	switch any((*T)(nil)).(type) {
	case *bool:
		v.Max = 1
		return v
	case *int16:
		v.Kind = Int16
	case *int32:
		v.Kind = Int32
	case *int64, *uint64:
		v.Kind = Int64
	case *int128.Int:
		v.Kind = Int128
	case *float64:
		v.Kind = Float64
	case *Str:
		v.Kind = String
	case *Span:
		v.Kind = List
	}
	if v.Kind.IsNarrow() {
		v.Min, v.Max = v.Kind.Bounds()
	}
	return v
}

// NewDict returns the strings that codes pick from dictionary. The NULLs of codes become its own.
func NewDict(a *Arena, codes *Vector, dictionary *Dictionary) *Vector {
	return a.Vector(Vector{Kind: Dict, Len: codes.Len, Nulls: codes.Nulls, Codes: WithNulls(a, codes, nil), Dictionary: dictionary})
}

// NewStruct returns n structs, none of them NULL, made of fields.
func NewStruct(a *Arena, n int, fields ...*Vector) *Vector {
	return a.Vector(Vector{Kind: Struct, Len: n, Children: append(a.Vectors(len(fields))[:0], fields...)})
}

// NewList returns lists, none of them NULL, of elements.
func NewList(a *Arena, spans []Span, elements *Vector) *Vector {
	v := Of(a, spans)
	v.Children = append(a.Vectors(1)[:0], elements)
	return v
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return v.Nulls != nil && v.Nulls[row] }

// Int returns one slot of a narrow integer vector.
func (v *Vector) Int(row int) int64 {
	switch v.Kind {
	case Int8:
		return int64(Values[int8](v)[row])
	case Int16:
		return int64(Values[int16](v)[row])
	case Int32:
		return int64(Values[int32](v)[row])
	}
	return Values[int64](v)[row]
}

// Wide returns one slot of any integer vector.
func (v *Vector) Wide(row int) int128.Int {
	if v.Kind == Int128 {
		return Values[int128.Int](v)[row]
	}
	return int128.From(v.Int(row))
}

// Str returns one slot of a String or Dict vector.
func (v *Vector) Str(row int) *Str {
	if v.Kind == Dict {
		return &Values[Str](v.Dictionary.Values)[v.Codes.Int(row)]
	}
	return &Values[Str](v)[row]
}

// Value copies one row to the Go heap. It is for constants and statistics, not for loops over data.
func (v *Vector) Value(row int) types.Value {
	if v.IsNull(row) {
		return types.NullValue
	}
	var value types.Value
	switch v.Kind {
	case Float64:
		value.Float = Values[float64](v)[row]
	case String, Dict:
		value.Str = string(v.Str(row).Bytes())
	case List:
		span := Values[Span](v)[row]
		for i := range span.Len {
			value.Items = append(value.Items, v.Children[0].Value(int(span.Offset+i)))
		}
	case Struct:
		for _, field := range v.Children {
			value.Items = append(value.Items, field.Value(row))
		}
	default:
		value.Int = v.Wide(row)
	}
	return value
}
