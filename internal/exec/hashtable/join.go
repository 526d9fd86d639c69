package hashtable

import (
	"math"
	"math/bits"
	"runtime"
	"slices"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// NoRow ends a chain of candidates.
const NoRow = simd.Absent

const (
	buildStep = 4096
	// buildTask is the rows that one worker hashes at a time.
	buildTask = 16 * buildStep
	// An index is filled in shards, each of which looks at every key to find its own.
	shardRows, maxShards = 32 << 10, 8
	// bucketLoad is the entries that a bucket holds on average.
	bucketLoad = 4
	// An array with an entry for each integer in the keys' range may have this many for each row.
	arraySpread = 4
	// A bitmap of the range, with a count for each word, may have this many bits for each row.
	bitmapSpread = 128
	// Ranges up to this size are indexed directly however few the rows are.
	smallRange = 128 << 10
)

// A JoinIndex finds the rows of a join's build side that may match a key. Rows with one key form a
// chain. Depending on the keys it is an array, a bitmap whose members are counted, or a hash table.
type JoinIndex struct {
	// Next gives the row after each in its chain. It is nil if no chain has a second row.
	Next []int32
	// Exact is set if candidates are known to match, so that their keys need no comparing.
	Exact bool

	lo      int64
	heads   []int32 // by key or by rank in members, with NoRow at the end for keys that are absent
	members *Bitmap
	ranks   []int32 // the members before each word
	table   simd.Buckets
	first   int32 // without keys, the start of the one chain
}

// A Parallel runs tasks, maybe on several cores, each with scratch memory.
type Parallel func(tasks int, run func(a *vector.Arena, task int)) error

// JoinIndexBytesPerRow bounds the memory of an index that is not small.
const JoinIndexBytesPerRow = 32

// NewJoinIndex indexes keys. Rows that skip marks are left out: those with a NULL that matches nothing.
func NewJoinIndex(mem *memory.Tracker, a *vector.Arena, keys vector.Batch, skip []bool, nullsMatch bool, parallel Parallel) (*JoinIndex, error) {
	x := &JoinIndex{Next: memory.Slice[int32](mem, keys.Len), Exact: true, first: NoRow}
	if len(keys.Columns) == 0 || keys.Len == 0 {
		if simd.Iota(x.Next, 1); keys.Len > 0 {
			x.first, x.Next[keys.Len-1] = 0, NoRow
		}
		if keys.Len <= 1 {
			x.Next = nil
		}
		return x, nil
	}
	var err error
	chained := false
	if key := keys.Columns[0]; len(keys.Columns) == 1 && key.Kind.IsNarrow() && !nullsMatch {
		chained, err = x.indexDirectly(mem, a, key, parallel)
	}
	if x.heads == nil && err == nil {
		chained, err = x.hash(mem, a, keys, skip, parallel)
	}
	if !chained {
		memory.Release(mem, x.Next)
		x.Next = nil
	}
	return x, err
}

func shardsFor(rows int) int {
	return 1 << (bits.Len(uint(min(rows/shardRows, maxShards, runtime.GOMAXPROCS(0))|1)) - 1)
}

// indexDirectly leaves heads nil if the keys are too far apart.
func (x *JoinIndex) indexDirectly(mem *memory.Tracker, a *vector.Arena, key *vector.Vector, parallel Parallel) (chained bool, err error) {
	lo, hi := KeyRange(a, key)
	span, rows := uint64(hi-lo), uint64(key.Len)
	if lo > hi || span > max(bitmapSpread*rows, 16*smallRange) {
		return false, nil
	}
	x.lo = lo
	entries := int(span) + 1
	if span > max(arraySpread*rows, smallRange) {
		x.members = NewBitmap(mem, lo, hi)
		if err := x.members.AddInParallel(key, parallel); err != nil {
			return false, err
		}
		x.ranks, entries = memory.Slice[int32](mem, len(x.members.words)), 0
		for i, word := range x.members.words {
			x.ranks[i] = int32(entries)
			entries += bits.OnesCount64(word)
		}
	}
	x.heads = memory.Slice[int32](mem, entries+1)
	simd.Fill(x.heads, NoRow)
	simd.Fill(x.Next, NoRow)
	var anyChain atomic.Bool
	err = inShards(key, lo, hi, parallel, func(a *vector.Arena, rows []int32, keys *vector.Vector) {
		next, heads := vector.Make[int32](a, len(rows)), x.heads
		for i, entry := range x.entries(a, keys) {
			next[i], heads[entry] = heads[entry], rows[i]
		}
		if x.link(rows, next) && !anyChain.Load() {
			anyChain.Store(true)
		}
	})
	return anyChain.Load(), err
}

// link notes the row that follows each of rows, and reports whether any has one.
func (x *JoinIndex) link(rows, next []int32) bool {
	if _, highest := simd.MinMax(next); len(next) == 0 || highest == NoRow {
		return false
	}
	for i, row := range rows {
		x.Next[row] = next[i]
	}
	return true
}

// inShards passes on the keys that are not NULL, with their rows. Each task takes its own part of the
// range from lo to hi, in whole words of a bitmap, so that tasks write to different places.
func inShards(key *vector.Vector, lo, hi int64, parallel Parallel, use func(a *vector.Arena, rows []int32, keys *vector.Vector)) error {
	shards := shardsFor(key.Len)
	width := ((hi-lo)/int64(shards)/64 + 1) * 64
	return parallel(shards, func(a *vector.Arena, shard int) {
		offset := int64(shard) * width
		for from := 0; from < key.Len && offset <= hi-lo; from += buildStep {
			a.Signal().Check()
			mark := a.Mark()
			step := vector.Slice(a, key, from, min(from+buildStep, key.Len))
			mine := vector.Between(a, step, lo+offset, lo+min(offset+width-1, hi-lo))
			if step.Nulls != nil {
				simd.AndNot(mine, mine, step.Nulls)
			}
			rows := vector.Positions(a, mine)
			simd.MulAdd(rows, rows, 1, int32(from))
			use(a, rows, vector.Compress(a, vector.WithNulls(a, step, nil), mine, len(rows)))
			a.Release(mark)
		}
	})
}

// entries returns each key's place in heads.
func (x *JoinIndex) entries(a *vector.Arena, key *vector.Vector) []int32 {
	key = narrowKeys(a, key)
	entries, absent := vector.Make[int32](a, key.Len), int32(len(x.heads)-1)
	var present []bool
	if x.members != nil {
		present = x.members.Contains(a, key)
		words, last := x.members.words, uint64(x.members.hi-x.lo)
		for i, k := range vector.Int64s(a, key) {
			offset := min(uint64(k-x.lo), last)
			entries[i] = x.ranks[offset/64] + int32(bits.OnesCount64(words[offset/64]&(1<<(offset%64)-1)))
		}
	} else {
		simd.MulAdd(entries, vector.Int32s(a, key), 1, -int32(x.lo))
		hi := x.lo + int64(absent) - 1
		if key.Nulls == nil && key.Min >= x.lo && key.Max <= hi {
			return entries
		}
		if present = vector.Between(a, key, x.lo, hi); key.Nulls != nil {
			simd.AndNot(present, present, key.Nulls)
		}
	}
	none := vector.Make[int32](a, key.Len)
	simd.Fill(none, absent)
	simd.Blend(entries, present, entries, none)
	return entries
}

func (x *JoinIndex) hash(mem *memory.Tracker, a *vector.Arena, keys vector.Batch, skip []bool, parallel Parallel) (bool, error) {
	hashes := memory.Slice[uint64](mem, keys.Len)
	defer memory.Release(mem, hashes)
	err := parallel((keys.Len+buildTask-1)/buildTask, func(a *vector.Arena, task int) {
		for from := task * buildTask; from < min((task+1)*buildTask, keys.Len); from += buildStep {
			mark := a.Mark()
			copy(hashes[from:], vector.Hash(a, keys.Slice(a, from, min(from+buildStep, keys.Len)).Columns...))
			a.Release(mark)
		}
	})
	if err != nil {
		return false, err
	}
	shards := shardsFor(keys.Len)
	x.Exact, x.table = false, memory.Slice[simd.Bucket](mem, (keys.Len/bucketLoad/shards+1)*shards)
	simd.Fill(x.Next, NoRow)
	left := make([][]int32, shards)
	if err := parallel(shards, func(a *vector.Arena, shard int) { left[shard] = x.fillShard(a, hashes, skip, shard, shards) }); err != nil {
		return false, err
	}
	x.insert(a, hashes, slices.Concat(left...), 0)
	_, highest := simd.MinMax(x.Next)
	return highest != NoRow, nil
}

// fillShard inserts the rows whose search starts in one part of the table. It returns those that ran over its end.
func (x *JoinIndex) fillShard(a *vector.Arena, hashes []uint64, skip []bool, shard, shards int) (left []int32) {
	size, width := len(x.table)/shards, math.MaxUint64/uint64(shards)
	for part := range interrupt.Chunks(a.Signal(), x.table[shard*size:][:size]) {
		clear(part)
	}
	lo := uint64(shard) * (width + 1)
	for from := 0; from < len(hashes); from += buildStep {
		a.Signal().Check()
		mark := a.Mark()
		step := vector.Of(a, hashes[from:min(from+buildStep, len(hashes))])
		mine := vector.Between(a, step, math.MinInt64, math.MaxInt64)
		if shards > 1 { // the shard's hashes then have one sign
			mine = vector.Between(a, step, int64(lo), int64(lo+width))
		}
		if skip != nil {
			simd.AndNot(mine, mine, skip[from:][:step.Len])
		}
		rows := vector.Positions(a, mine)
		simd.MulAdd(rows, rows, 1, int32(from))
		left = append(left, x.insert(a, hashes, rows, (shard+1)*size)...)
		a.Release(mark)
	}
	return left
}

// insert puts rows at the heads of their chains, as far as Buckets.Exchange can before end.
func (x *JoinIndex) insert(a *vector.Arena, hashes []uint64, rows []int32, end int) (left []int32) {
	theirs, next := vector.Make[uint64](a, len(rows)), vector.Copy(a, rows)
	simd.Gather(theirs, hashes, rows)
	for _, i := range x.table.Exchange(next, theirs, end) {
		left, next[i] = append(left, rows[i]), NoRow
	}
	x.link(rows, next)
	return left
}

// Lookup returns the first candidate for each row of keys, or NoRow.
func (x *JoinIndex) Lookup(a *vector.Arena, keys vector.Batch) []int32 {
	rows := vector.Make[int32](a, keys.Len)
	switch {
	case x.heads != nil:
		simd.Gather(rows, x.heads, x.entries(a, keys.Columns[0]))
	case x.table != nil:
		x.table.Find(rows, vector.Hash(a, keys.Columns...))
	default:
		simd.Fill(rows, x.first)
	}
	return rows
}

// Members returns the set of keys, if the index happens to have one.
func (x *JoinIndex) Members() *Bitmap { return x.members }
