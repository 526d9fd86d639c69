// Package hashtable finds rows by key, a batch at a time: groups for aggregation, matches for joins,
// and members for runtime filters.
package hashtable

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

const (
	minBuckets = 16
	// maxLoad is the entries of a bucket that may be used on average; with more, searches spill over.
	maxLoad = 5
)

// Groups numbers distinct keys from 0. NULL is a key like any other.
//
// A lookup trusts the bits of the hash that the table keeps, and the keys are compared afterwards a
// column at a time. The rare row that this shows to be wrong is looked up again with care. In front
// of the table stands a direct index, used when the keys are small integers or dictionary codes.
type Groups struct {
	mem         *memory.Tracker
	keyTypes    []types.Type
	arena       *vector.Arena
	keys        []*vector.Appender
	table       simd.Buckets
	hashes      []uint64 // of the groups that are in table
	hashed      int      // how many those are
	expected    int
	mostlyKnown bool // were the last hashes
	direct      directIndex
	// interned, unless nil, takes the place of keys and table.
	interned *interned
	inner    bool // it serves an interned, and so has none itself

	// MayRepeat allows one key to get several numbers, which saves hashing when they are merged later anyway.
	MayRepeat bool
}

// NewGroups returns an empty table for keys of one or more columns. It expects about that many rows.
func NewGroups(mem *memory.Tracker, keyTypes []types.Type, expectedRows int64) *Groups {
	g := &Groups{mem: mem, keyTypes: keyTypes, arena: vector.NewArena(mem)}
	g.direct = directIndex{mem: mem, credit: expectedRows}
	g.Reset()
	return g
}

// Reset forgets all groups.
func (g *Groups) Reset() {
	g.arena.Reset()
	g.keys, g.hashed = g.keys[:0], 0
	for _, t := range g.keyTypes {
		g.keys = append(g.keys, vector.NewAppender(g.arena, t))
	}
	clear(g.table)
	g.direct.reset()
	g.interned.close()
	g.interned = nil
}

// Len returns the number of groups.
func (g *Groups) Len() int {
	if g.interned != nil {
		return g.interned.groups.Len()
	}
	return g.keys[0].Len()
}

// Keys returns the keys of the groups from up to to. They are valid until the next Assign or Reset.
func (g *Groups) Keys(a *vector.Arena, from, to int) vector.Batch {
	if g.interned != nil {
		return g.interned.keys(a, from, to)
	}
	keys := vector.Batch{Len: to - from, Columns: a.Vectors(len(g.keys))}
	for i, key := range g.keys {
		keys.Columns[i] = vector.Slice(a, key.Peek(a), from, to)
	}
	return keys
}

// Indexed reports whether keys like these would be found in the direct index as it stands. While
// they are, the table is cheap however large it is.
func (g *Groups) Indexed(keys vector.Batch) bool {
	return g.direct.covers(keys.Columns) || g.interned != nil && g.interned.groups.direct.served
}

// HasRepeats reports whether MayRepeat was made use of.
func (g *Groups) HasRepeats() bool { return g.interned == nil && g.hashed < g.Len() }

// Assign returns each row's group, adding those that are new.
func (g *Groups) Assign(a *vector.Arena, keys vector.Batch) []int32 {
	if g.Len() == 0 && g.interned == nil && !g.inner {
		g.interned = newInterned(a, g, keys)
	}
	if !g.direct.prepare(keys) {
		return g.assignByValue(a, keys)
	}
	positions := g.direct.positions(a, keys)
	groups, missing := g.direct.lookup(a, positions)
	if len(missing) == 0 {
		return groups
	}
	newKeys := keys.Gather(a, missing)
	var numbers []int32
	if g.MayRepeat && g.interned == nil && !slices.ContainsFunc(keys.Columns, func(v *vector.Vector) bool { return v.Kind == vector.Dict && !v.Dictionary.Sorted }) {
		numbers = vector.Sequence(a, g.Len(), len(missing))
		g.appendKeys(a, newKeys)
	} else {
		numbers = g.assignByValue(a, newKeys)
	}
	g.direct.learn(groups, positions, missing, numbers)
	return groups
}

func (g *Groups) appendKeys(a *vector.Arena, keys vector.Batch) {
	for i, key := range g.keys {
		key.Append(a, keys.Columns[i])
	}
}

func (g *Groups) assignByValue(a *vector.Arena, keys vector.Batch) []int32 {
	if g.interned != nil {
		return g.interned.assign(a, keys)
	}
	hashes, first := vector.Hash(a, keys.Columns...), g.Len()
	groups, added := g.findOrAdd(a, hashes)
	g.hashed, g.hashes = g.hashed+len(added), memory.Grow(g.mem, g.hashes, first+len(added))
	simd.Gather(g.hashes[first:], hashes, added)
	if len(added) == keys.Len {
		g.appendKeys(a, keys)
		return groups
	}
	if len(added) > 0 {
		g.appendKeys(a, keys.Gather(a, added))
	}
	for i, key := range g.keys {
		same := vector.Same(a, keys.Columns[i], vector.Gather(a, key.Peek(a), groups))
		if simd.Count(same) == keys.Len {
			continue
		}
		for _, row := range vector.Positions(a, vector.Inverted(a, same)) {
			groups[row] = g.assignCarefully(a, keys, int(row), hashes[row])
		}
	}
	return groups
}

// findOrAdd returns the group of each hash, and the rows that got new ones. Adding costs more than
// finding, most of all in a bucket that has just been used, so it is spared where it can be.
func (g *Groups) findOrAdd(a *vector.Arena, hashes []uint64) (groups, added []int32) {
	n := len(hashes)
	groups = vector.Make[int32](a, n)
	if n == 0 {
		return groups, groups
	}
	opens := vector.Make[bool](a, n)
	simd.Equal(opens[1:], memory.Cast[int64](hashes[1:]), memory.Cast[int64](hashes))
	opens[0] = false
	simd.Not(opens, opens)
	if runs := simd.Count(opens); runs <= n/2 {
		heads := vector.Positions(a, opens)
		ofRun, newRuns := g.findOrAdd(a, pickFrom(a, hashes, heads))
		run := -1
		for row, opened := range simd.Bytes(opens) {
			run += int(opened)
			groups[row] = ofRun[run]
		}
		return groups, pickFrom(a, heads, newRuns)
	}
	if !g.mostlyKnown {
		added = g.add(a, groups, hashes)
	} else {
		g.table.Find(groups, hashes)
		missing := vector.Positions(a, vector.Between(a, vector.Of(a, groups), simd.Absent, simd.Absent))
		numbers := vector.Make[int32](a, len(missing))
		added = pickFrom(a, missing, g.add(a, numbers, pickFrom(a, hashes, missing)))
		for i, row := range missing {
			groups[row] = numbers[i]
		}
	}
	g.mostlyKnown = len(added) < n/4
	return groups, added
}

func (g *Groups) add(a *vector.Arena, groups []int32, hashes []uint64) (added []int32) {
	g.reserve(max(g.hashed+len(hashes), g.expected+g.expected/8))
	isNew := vector.Make[bool](a, len(hashes))
	g.table.FindOrAdd(groups, isNew, hashes, int32(g.Len()))
	return vector.Positions(a, isNew)
}

func pickFrom[T int32 | uint64](a *vector.Arena, values []T, rows []int32) []T {
	picked := vector.Make[T](a, len(rows))
	simd.Gather(picked, values, rows)
	return picked
}

// assignCarefully finds or adds one row, comparing keys as it goes.
func (g *Groups) assignCarefully(a *vector.Arena, keys vector.Batch, row int, hash uint64) int32 {
	defer a.Release(a.Mark())
	stored := g.Keys(a, 0, g.Len())
	g.reserve(g.hashed + 1)
	group := g.table.FindOrAddOne(hash, int32(stored.Len), func(group int32) bool {
		for i, key := range keys.Columns {
			if vector.Compare(key, row, stored.Columns[i], int(group)) != 0 {
				return false
			}
		}
		return true
	})
	if int(group) == stored.Len {
		g.hashed, g.hashes = g.hashed+1, memory.Grow(g.mem, g.hashes, stored.Len+1)
		g.hashes[group] = hash
		g.appendKeys(a, keys.Slice(a, row, row+1))
	}
	return group
}

// Expect says how many groups there will be, so that the table need not grow step by step.
func (g *Groups) Expect(groups int) { g.expected = groups }

func (g *Groups) reserve(groups int) {
	if groups < maxLoad*len(g.table) {
		return
	}
	table := memory.Zeroed[simd.Bucket](g.mem, max(groups/(maxLoad-1), 3*len(g.table), minBuckets))
	g.table.MoveTo(table, g.hashes, g.mem.Signal())
	memory.Release(g.mem, g.table)
	g.table = table
}

// Close frees the table's memory.
func (g *Groups) Close() {
	g.interned.close()
	g.arena.Close()
	memory.Release(g.mem, g.table)
	memory.Release(g.mem, g.hashes)
	memory.Release(g.mem, g.direct.groups)
	g.table, g.hashes, g.direct.groups, g.interned, g.mostlyKnown = nil, nil, nil, nil, false
}
