package vector

import (
	"cmp"
	"math"
	"slices"

	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/simd"
)

// Compare orders row i of v and row j of w, of one SQL type, as types.Value.Compare does.
func Compare(v *Vector, i int, w *Vector, j int) int {
	switch left, right := v.IsNull(i), w.IsNull(j); {
	case left && right:
		return 0
	case left:
		return 1
	case right:
		return -1
	}
	switch v.Kind {
	case Float64:
		return cmp.Compare(Values[float64](v)[i], Values[float64](w)[j])
	case String, Dict:
		return v.Str(i).Compare(w.Str(j))
	case List:
		x, y := Values[Span](v)[i], Values[Span](w)[j]
		for k := range min(x.Len, y.Len) {
			if order := Compare(v.Children[0], int(x.Offset+k), w.Children[0], int(y.Offset+k)); order != 0 {
				return order
			}
		}
		return cmp.Compare(x.Len, y.Len)
	case Struct:
		for f, field := range v.Children {
			if order := Compare(field, i, w.Children[f], j); order != 0 {
				return order
			}
		}
		return 0
	}
	return v.Wide(i).Cmp(w.Wide(j))
}

// Same returns the mask of the rows in which Compare finds v and w equal.
func Same(a *Arena, v, w *Vector) []bool {
	if d := v.SortedDictionary(); d != nil && d == w.SortedDictionary() {
		v, w = Ordinals(a, v), Ordinals(a, w)
	}
	same := Make[bool](a, v.Len)
	switch kind := max(v.Kind, w.Kind); kind {
	case Int8:
		simd.Equal(same, Values[int8](v), Values[int8](w))
	case Int16:
		simd.Equal(same, Values[int16](Convert(a, v, kind)), Values[int16](Convert(a, w, kind)))
	case Int32:
		simd.Equal(same, Int32s(a, v), Int32s(a, w))
	case Int64:
		simd.Equal(same, Int64s(a, v), Int64s(a, w))
	case Float64:
		y := Values[float64](w)
		for i, x := range Values[float64](v) {
			same[i] = x == y[i] || x != x && y[i] != y[i]
		}
	case String, Dict:
		x, y := Strs(a, v), Strs(a, w)
		for i := range x {
			if i%prefetchedStrings == 0 && x[i].Len() > MaxInline {
				a.Signal().Check()
				simd.PrefetchViews(x[i:min(i+prefetchedStrings, len(x))])
				simd.PrefetchViews(y[i:min(i+prefetchedStrings, len(x))])
			}
			same[i] = x[i] == y[i] || x[i].Equal(&y[i])
		}
	default:
		for i := range same {
			a.Signal().Check()
			same[i] = Compare(v, i, w, i) == 0
		}
	}
	if either := EitherNull(a, v.Nulls, w.Nulls); either != nil {
		simd.AndNot(same, same, either)
	}
	if v.Nulls != nil && w.Nulls != nil {
		both := Make[bool](a, v.Len)
		simd.And(both, v.Nulls, w.Nulls)
		simd.Or(same, same, both)
	}
	return same
}

// Ranks maps the slots of a vector of numbers to integers that never fall where those rise. Only
// numbers beyond 64 bits share one without being equal.
func Ranks(a *Arena, v *Vector) []int64 {
	ranks := Make[int64](a, v.Len)
	switch v.Kind {
	case Float64:
		for from, to := range a.Signal().Steps(v.Len) {
			simd.FloatKeys(ranks[from:to], Values[float64](v)[from:to])
		}
	case Int128:
		for i, n := range Values[int128.Int](v) {
			if ranks[i] = n.Int64(); !n.IsInt64() {
				ranks[i] = math.MaxInt64 ^ n.Hi>>63
			}
		}
	default:
		CopySlots(Of(a, ranks), 0, v)
	}
	return ranks
}

// KeyFloat undoes simd.FloatKey.
func KeyFloat(key int64) float64 {
	return math.Float64frombits(uint64(key ^ int64(uint64(key>>63)>>1)))
}

// nullWord stands for NULL in hashes.
const nullWord = 0x5bd1e9955bd1e995

// Hash returns a hash of each row of one or more columns. Rows that Compare finds equal get the
// same hash, whatever their kinds.
func Hash(a *Arena, columns ...*Vector) []uint64 {
	hashes := Make[uint64](a, columns[0].Len)
	for i, v := range columns {
		switch v = hashable(a, v); v.Kind {
		case Int8:
			mix(hashes, Values[int8](v), i == 0)
		case Int16:
			mix(hashes, Values[int16](v), i == 0)
		case Int32:
			mix(hashes, Values[int32](v), i == 0)
		default:
			mix(hashes, Values[int64](v), i == 0)
		}
	}
	return hashes
}

func mix[T simd.Int](hashes []uint64, values []T, first bool) {
	if first {
		simd.Hash(hashes, values)
	} else {
		simd.HashMore(hashes, values)
	}
}

// words returns what hashable makes of d's entries, or nil if it is cheaper to hash that many rows.
func (d *Dictionary) words(a *Arena, rows int) []int64 {
	if known := d.hashed.Load(); known != nil {
		return *known
	}
	if d.Lasting && d.rowsHashed.Add(int64(rows)) > int64(d.Values.Len) {
		known := slices.Clone(Values[int64](hashable(a, d.Values)))
		d.hashed.Store(&known)
		return known
	}
	if d.Values.Len < rows {
		return Values[int64](hashable(a, d.Values))
	}
	return nil
}

// hashable reduces v to narrow integers that are equal where its rows are.
func hashable(a *Arena, v *Vector) *Vector {
	if v.Kind.IsNarrow() && v.Nulls == nil {
		return v
	}
	words := Make[int64](a, v.Len)
	switch v.Kind {
	case Int128:
		for i, x := range Values[int128.Int](v) {
			words[i] = x.Int64() + (x.Hi-x.Int64()>>63)*nullWord // 64-bit values keep their word
		}
	case Float64:
		simd.FloatKeys(words, Values[float64](v))
	case Dict:
		if entries := v.Dictionary.words(a, v.Len); entries != nil {
			simd.Gather(words, entries, Int32s(a, v.Codes))
			break
		}
		fallthrough
	case String:
		strs := Strs(a, v)
		for i := range strs {
			if i%prefetchedStrings == 0 && strs[i].Len() > MaxInline {
				a.Signal().Check()
				simd.PrefetchViews(strs[i:min(i+prefetchedStrings, len(strs))])
			}
			words[i] = int64(strs[i].Hash())
		}
	case List:
		spans, rows := PackSpans(a, Values[Span](v))
		elements := Hash(a, Gather(a, v.Children[0], rows))
		for i, span := range spans {
			hash := uint64(span.Len)
			for _, element := range elements[span.Offset:][:span.Len] {
				hash = simd.MixMore(hash, element)
			}
			words[i] = int64(hash)
		}
	case Struct:
		CopySlots(Of(a, words), 0, Of(a, Hash(a, v.Children...)))
	default:
		CopySlots(Of(a, words), 0, v)
	}
	for i, null := range v.Nulls {
		word := words[i]
		if null {
			word = nullWord
		}
		words[i] = word
	}
	return Of(a, words)
}
