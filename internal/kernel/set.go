package kernel

import (
	"math/bits"
	"slices"

	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// Limits of the ways to test membership.
const (
	fewRuns     = 3       // runs of consecutive integers that are each compared
	bitmapRange = 1 << 20 // integers that a bitmap covers
	fewStrings  = 8       // short strings that are each compared
)

// An IntegerSet tests narrow integers for membership, by ranges or by a bitmap.
type IntegerSet struct {
	runs   [][2]int64 // the first and last member of each, if they are few
	base   int64
	bitmap []uint64
}

// NewMaskSet returns the set of the positions at which mask is true, counted from base.
func NewMaskSet(mask []bool, base int64) *IntegerSet {
	s := &IntegerSet{base: base, bitmap: make([]uint64, len(mask)/64+1)}
	for i, member := range mask {
		if member {
			s.add(base + int64(i))
		}
	}
	return s
}

// add takes members in rising order.
func (s *IntegerSet) add(v int64) {
	if s.bitmap != nil {
		s.bitmap[(v-s.base)/64] |= 1 << ((v - s.base) % 64)
	}
	if last := len(s.runs) - 1; last >= 0 && s.runs[last][1] == v-1 {
		s.runs[last][1] = v
	} else if last < fewRuns {
		s.runs = append(s.runs, [2]int64{v, v})
	}
}

// newIntegerSet returns nil if the sorted values suit neither ranges nor a bitmap.
func newIntegerSet(values []types.Value) *IntegerSet {
	first, last := values[0].Int, values[len(values)-1].Int
	if !first.IsInt64() || !last.IsInt64() {
		return nil
	}
	s := &IntegerSet{base: first.Int64()}
	if span := uint64(last.Int64() - s.base); span < bitmapRange {
		s.bitmap = make([]uint64, span/64+1)
	}
	for _, v := range values {
		s.add(v.Int.Int64())
	}
	if s.bitmap == nil && len(s.runs) > fewRuns {
		return nil
	}
	return s
}

// Test marks the slots of v that are members. The result may be a constant.
func (s *IntegerSet) Test(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if len(s.runs) <= fewRuns {
		var tests [fewRuns]*vector.Vector
		for i, run := range s.runs {
			tests[i] = Within(a, v, int128.From(run[0]), int128.From(run[1]))
		}
		return Or(a, tests[:len(s.runs)]...)
	}
	return vector.Of(a, vector.InBitmap(a, v, s.base, s.bitmap))
}

// A set is the constants of an IN list, sorted and without repeats, NULL or NaN.
type set struct {
	values   []types.Value
	hasNull  bool
	integers *IntegerSet
}

// In returns the kernel for x IN (values), whose one argument is x.
func In(t types.Type, values []types.Value) Kernel {
	s := &set{hasNull: slices.ContainsFunc(values, func(v types.Value) bool { return v.Null })}
	s.values = slices.DeleteFunc(values, func(v types.Value) bool { return v.Null || v.Float != v.Float })
	slices.SortFunc(s.values, types.Value.Compare)
	s.values = slices.CompactFunc(s.values, func(v, w types.Value) bool { return v.Compare(w) == 0 })
	if t.StoredAsInteger() && len(s.values) > 0 {
		s.integers = newIntegerSet(s.values)
	}
	run := func(f *Frame, args []*vector.Vector) *vector.Vector {
		found := s.test(f, args[0])
		if s.hasNull {
			found = Expand(f.Arena, found, f.Len)
			f.nulls = vector.EitherNull(f.Arena, f.nulls, vector.Inverted(f.Arena, vector.Values[bool](found)))
		}
		return found
	}
	return Kernel{Run: run, Total: true, Fuses: s.integers != nil && len(s.integers.runs) <= fewRuns}
}

func (s *set) test(f *Frame, v *vector.Vector) *vector.Vector {
	switch {
	case len(s.values) == 0:
		return Bool(f.Arena, false)
	case s.integers != nil && v.Kind.IsNarrow():
		return s.integers.Test(f.Arena, v)
	}
	table, ok := f.State.(*hashedSet)
	if !ok {
		table = newHashedSet(f.Lasting, f.Types[0], s.values)
		f.State = table
	}
	return vector.Of(f.Arena, table.test(f.Arena, vector.Flatten(f.Arena, v)))
}

// A hashedSet is a table with open addressing, at most a quarter full.
type hashedSet struct {
	members    *vector.Vector
	hashes     []uint64
	slots      []int32 // a member's position plus one
	fewAndTiny bool
}

func newHashedSet(a *vector.Arena, t types.Type, values []types.Value) *hashedSet {
	s := &hashedSet{members: vector.FromValues(a, t, values...), slots: vector.Zeroed[int32](a, 4<<bits.Len(uint(len(values))))}
	s.hashes = vector.Hash(a, s.members)
	for i, slot := range s.hashes {
		for s.slots[slot%uint64(len(s.slots))] != 0 {
			slot++
		}
		s.slots[slot%uint64(len(s.slots))] = int32(i + 1)
	}
	s.fewAndTiny = t.StoredAsBytes() && len(values) <= fewStrings &&
		!slices.ContainsFunc(values, func(v types.Value) bool { return len(v.Str) > vector.MaxInline })
	return s
}

func (s *hashedSet) test(a *vector.Arena, v *vector.Vector) []bool {
	found := vector.Zeroed[bool](a, v.Len)
	if s.fewAndTiny {
		equal := vector.Make[bool](a, v.Len)
		for _, member := range vector.Values[vector.Str](s.members) {
			equalViews(equal, vector.Values[vector.Str](v), member)
			simd.Or(found, found, equal)
		}
		return found
	}
	last := uint64(len(s.slots) - 1)
	for row, hash := range vector.Hash(a, v) {
		for slot := hash; s.slots[slot&last] != 0 && !found[row]; slot++ {
			member := int(s.slots[slot&last] - 1)
			found[row] = s.hashes[member] == hash && vector.Compare(v, row, s.members, member) == 0
		}
	}
	return found
}
