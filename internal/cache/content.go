package cache

import (
	"math"
	"slices"

	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

const (
	// zoneRows is the number of rows that share bounds.
	zoneRows = 4096
	// segmentRows is the number of rows that share a vector, and so a width or a dictionary.
	segmentRows = 32 * zoneRows
)

// A content is the rows of a chunk. It does not change once published.
type content struct {
	arena    *vector.Arena
	segments []segment
	zones    []zone
	whole    zone
}

// A segment is up to segmentRows rows.
type segment struct {
	*vector.Vector
	// marked is set if the vector has no Nulls, and its Min stands for NULL instead. Picking a few of its
	// rows then misses the CPU's cache once for each and not twice.
	marked bool
}

// A zone describes some rows. Only narrow integers are bounded.
type zone struct {
	min, max    int64
	bounded     bool
	rows, nulls int
}

func (z *zone) stats() scan.Stats {
	return scan.Stats{Bounded: z.bounded && z.nulls < z.rows, Min: types.IntValue(z.min), Max: types.IntValue(z.max),
		NoNulls: z.nulls == 0, AllNulls: z.nulls == z.rows}
}

func (z *zone) include(other zone) {
	switch {
	case z.nulls == z.rows:
		z.min, z.max, z.bounded = other.min, other.max, other.bounded
	case other.nulls < other.rows:
		z.min, z.max, z.bounded = min(z.min, other.min), max(z.max, other.max), z.bounded && other.bounded
	}
	z.rows, z.nulls = z.rows+other.rows, z.nulls+other.nulls
}

// free returns the content's memory, and how much that was.
func (c *content) free() int64 {
	size := c.arena.Size()
	c.arena.Close()
	return size
}

// read returns some of n rows of one segment, or all of them if rows is nil, with the bounds of their zones.
func (c *content) read(a *vector.Arena, start int64, n int, rows []int32) *vector.Vector {
	from, s := int(start%segmentRows), c.segments[start/segmentRows]
	v := a.Vector(*vector.Slice(a, s.Vector, from, from+n))
	lo, hi, nulls := int64(math.MaxInt64), int64(math.MinInt64), 0
	for _, z := range c.zones[start/zoneRows : (start+int64(n)-1)/zoneRows+1] {
		lo, hi, nulls = min(lo, z.min), max(hi, z.max), nulls+z.nulls
	}
	if nulls == 0 {
		v.Nulls = nil
	} else if s.marked {
		lo = s.Min
	}
	if v.Kind.IsNarrow() {
		v.Min, v.Max = lo, hi
	}
	if rows != nil && len(rows) < n {
		v = vector.Gather(a, v, rows)
	}
	if nulls > 0 && s.marked {
		v.Nulls = vector.Between(a, v, lo, lo)
	}
	return v
}

// add appends a copy of v as the next segment.
func (c *content) add(scratch *vector.Arena, v *vector.Vector) error {
	if v.Kind == vector.String {
		v = encodeIfRepetitive(scratch, v)
	}
	if v.Kind == vector.Int128 {
		v = vector.Narrow(scratch, v)
	}
	if v.Kind.IsNarrow() && v.Nulls != nil {
		v = vector.Clone(scratch, v) // its slots are about to be written
	}
	var whole zone
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	for from := 0; from < v.Len; from += zoneRows {
		z := measure(scratch, vector.Slice(scratch, v, from, min(from+zoneRows, v.Len)))
		c.zones, lo, hi = append(c.zones, z), min(lo, z.min), max(hi, z.max)
		whole.include(z)
	}
	c.whole.include(whole)
	// The mark is a valid value of the column's type, whichever that is, unless all its values are 0 or 1.
	s := segment{marked: whole.bounded && whole.nulls > 0 && whole.nulls < whole.rows && lo >= 0 && hi > 1}
	if v.Kind.IsNarrow() {
		if v = scratch.Vector(*v); s.marked {
			lo--
			fillNulls(scratch, v, lo)
			v.Nulls = nil
		}
		v.Min, v.Max = lo, hi
	}
	size := footprint(v)
	if err := c.arena.Tracker().Check(int64(size)); err != nil {
		return err
	}
	c.arena.Reserve(size)
	s.Vector = vector.Clone(c.arena, v)
	c.segments = append(c.segments, s)
	return nil
}

// measure describes v. It overwrites the NULL slots of integers with a value, so that they do not widen the bounds.
func measure(a *vector.Arena, v *vector.Vector) zone {
	z := zone{rows: v.Len, nulls: simd.Count(v.Nulls), bounded: v.Kind.IsNarrow()}
	if z.bounded {
		if z.nulls > 0 && z.nulls < z.rows {
			fillNulls(a, v, v.Int(slices.Index(v.Nulls, false)))
		}
		z.min, z.max = vector.Measure(v)
	}
	return z
}

// footprint returns the bytes that a copy of v takes, or less if it has lists.
func footprint(v *vector.Vector) int {
	const padding = 128
	size := v.Len*v.Kind.Width() + len(v.Nulls) + padding
	switch v.Kind {
	case vector.Int16, vector.Int32, vector.Int64:
		size -= v.Len * (v.Kind.Width() - vector.KindFor(v.Min, v.Max).Width())
	case vector.Dict:
		if values := v.Dictionary.Values; values.Len <= 2*v.Len {
			size += footprint(values)
		}
		size += footprint(v.Codes)
	case vector.String:
		strs := vector.Values[vector.Str](v)
		for i := range strs {
			if n := strs[i].Len(); n > vector.MaxInline {
				size += n
			}
		}
	case vector.Struct:
		for _, field := range v.Children {
			size += footprint(field)
		}
	}
	return size
}

// fillNulls overwrites the NULL slots of integers.
func fillNulls(a *vector.Arena, v *vector.Vector, value int64) {
	switch v.Kind {
	case vector.Int8:
		blend(a, v, int8(value))
	case vector.Int16:
		blend(a, v, int16(value))
	case vector.Int32:
		blend(a, v, int32(value))
	default:
		blend(a, v, value)
	}
}

func blend[T simd.Int](a *vector.Arena, v *vector.Vector, value T) {
	defer a.Release(a.Mark())
	slots, fillers := vector.Values[T](v), vector.Make[T](a, min(v.Len, zoneRows))
	simd.Fill(fillers, value)
	for from := 0; from < v.Len; from += zoneRows {
		part := slots[from:min(from+zoneRows, v.Len)]
		simd.Blend(part, v.Nulls[from:][:len(part)], fillers[:len(part)], part)
	}
}

// encodeIfRepetitive returns strings as a Dict if few enough are distinct.
func encodeIfRepetitive(a *vector.Arena, v *vector.Vector) *vector.Vector {
	values, codes, ok := vector.Distinct(a, v, v.Len/3)
	if !ok {
		return v
	}
	return vector.NewDict(a, vector.WithNulls(a, vector.Narrow(a, vector.Of(a, codes)), v.Nulls), vector.NewDictionary(values))
}
