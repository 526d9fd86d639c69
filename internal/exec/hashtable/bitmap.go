package hashtable

import (
	"math"

	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A Bitmap is an exact set of integers from a range.
type Bitmap struct {
	lo, hi int64
	words  []uint64
}

// NewBitmap returns an empty set with room for lo to hi.
func NewBitmap(mem *memory.Tracker, lo, hi int64) *Bitmap {
	return &Bitmap{lo, hi, memory.Zeroed[uint64](mem, int((hi-lo)/64+1))}
}

// Add adds the values of a narrow integer vector that are not NULL.
func (b *Bitmap) Add(a *vector.Arena, keys *vector.Vector) {
	for _, key := range vector.Int64s(a, withoutNulls(a, keys)) {
		offset := uint64(key - b.lo)
		b.words[offset/64] |= 1 << (offset % 64)
	}
}

// AddInParallel is Add for many keys.
func (b *Bitmap) AddInParallel(keys *vector.Vector, parallel Parallel) error {
	return inShards(keys, b.lo, b.hi, parallel, func(a *vector.Arena, _ []int32, part *vector.Vector) { b.Add(a, part) })
}

func withoutNulls(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if v.Nulls == nil {
		return v
	}
	present := vector.Inverted(a, v.Nulls)
	return vector.Compress(a, vector.WithNulls(a, v, nil), present, simd.Count(present))
}

// Contains returns the mask of the rows of an integer vector that are members. NULL is none.
func (b *Bitmap) Contains(a *vector.Arena, keys *vector.Vector) []bool {
	keys = narrowKeys(a, keys)
	mask := vector.InBitmap(a, keys, b.lo, b.words)
	if keys.Nulls != nil {
		simd.AndNot(mask, mask, keys.Nulls)
	}
	return mask
}

// narrowKeys turns the integers that need more than 64 bits into NULL, as they match no narrow key.
func narrowKeys(a *vector.Arena, keys *vector.Vector) *vector.Vector {
	if keys.Kind != vector.Int128 {
		return keys
	}
	wide := vector.Make[bool](a, keys.Len)
	for i, key := range vector.Int128s(a, keys) {
		wide[i] = !key.IsInt64()
	}
	return vector.AddNulls(a, vector.Convert(a, keys, vector.Int64), wide)
}

// KeyRange returns the bounds of the values of a narrow integer vector that are not NULL.
// If there are none, lo is above hi.
func KeyRange(a *vector.Arena, keys *vector.Vector) (lo, hi int64) {
	defer a.Release(a.Mark())
	if keys = withoutNulls(a, keys); keys.Len == 0 {
		return math.MaxInt64, math.MinInt64
	}
	return vector.Measure(keys)
}
