// Package sorting orders rows that are in memory.
//
// The key columns are packed into 64-bit words that compare as the rows do. Rows are radix-sorted
// by their first word, and only those that tie get a second. A part of the order that lies outside
// the wanted rows is left unsorted, which makes LIMIT and OFFSET a selection rather than a sort.
package sorting

import (
	"math"
	"math/bits"

	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// BytesPerRow is the working memory that Sort needs.
const BytesPerRow = 48

const (
	insertionSortRows = 24
	maxRadixBits      = 11
	// taskRows is the size of the parts that are left to one worker each.
	taskRows = 64 << 10
)

// An Order is the direction of one key.
type Order struct{ Descending, NullsFirst bool }

// A Parallel runs tasks, maybe on several cores.
type Parallel func(tasks int, run func(a *vector.Arena, task int)) error

type entry struct {
	word uint64
	row  int32
}

// A part is entries that are known to belong between from and to, and to tie before this digit.
type part struct {
	from, to     int
	digit, depth int
	filled       bool
}

type sorter struct {
	digits         []digit
	entries, spare []entry
	first, last    int // the wanted rows
	parallel       Parallel
	signal         *interrupt.Signal
	err            error
}

// Sort returns the rows that come from position from up to to in the order of keys. Ties keep the
// order they had. parallel may be nil.
func Sort(a *vector.Arena, keys []*vector.Vector, orders []Order, from, to int, parallel Parallel) ([]int32, error) {
	if len(keys) == 0 {
		return vector.Sequence(a, from, to-from), nil
	}
	if near, before := rowsNear(a, keys, orders, from, to); near != nil {
		s := sorter{first: from - before, last: to - before, parallel: parallel}
		rows := s.run(a, vector.Batch{Columns: keys}.Gather(a, near).Columns, orders, s.first)
		return vector.Values[int32](vector.Gather(a, vector.Of(a, near), rows)), s.err
	}
	s := sorter{first: from, last: to, parallel: parallel}
	rows := s.run(a, keys, orders, from)
	return rows, s.err
}

// rowsNear narrows a search for a few positions among many rows: it returns the rows between two from
// a sample, and how many come before them. It returns nil if that would not pay, or the sample misled.
func rowsNear(a *vector.Arena, keys []*vector.Vector, orders []Order, from, to int) (near []int32, before int) {
	const leastRows, leastShare = 4096, 16
	all := vector.Batch{Len: keys[0].Len, Columns: keys}
	if all.Len < leastRows || (to-from)*leastShare > all.Len || len(keys) > 1 || !keys[0].Kind.IsNarrow() && keys[0].Kind != vector.Float64 {
		return nil, 0
	}
	size := 4 * int(math.Sqrt(float64(all.Len)))
	picks, margin := vector.Make[int32](a, size), 3*int(math.Sqrt(float64(size)))/2 // three standard deviations
	for i := range picks {
		picks[i] = int32(simd.Mix(uint64(i)+1) % uint64(all.Len))
	}
	sample, sampler := all.Gather(a, picks), sorter{last: size}
	order := sampler.run(a, sample.Columns, orders, 0)
	upTo := func(rows vector.Batch, position int, withTies bool) []bool {
		if position < 0 || position >= size {
			mask := vector.Make[bool](a, rows.Len)
			simd.Fill(mask, position > 0)
			return mask
		}
		return NotAfter(a, orders, rows.Columns, sample.Gather(a, order[position:][:1]).Columns, withTies)
	}
	near = vector.Make[int32](a, all.Len)[:0]
	for start, end := range a.Signal().Steps(all.Len) {
		mark, rows := a.Mark(), all.Slice(a, start, end)
		early, wanted := upTo(rows, from*size/all.Len-margin, false), upTo(rows, to*size/all.Len+margin, true)
		simd.AndNot(wanted, wanted, early)
		found := vector.Positions(a, wanted)
		simd.MulAdd(found, found, 1, int32(start))
		near, before = append(near, found...), before+simd.Count(early)
		a.Release(mark)
	}
	if before > from || before+len(near) < to {
		return nil, 0
	}
	return near, before
}

// Select returns the first n rows in the order of keys. Only the last of them is in its place.
func Select(a *vector.Arena, keys []*vector.Vector, orders []Order, n int) []int32 {
	s := sorter{first: n - 1, last: n}
	return s.run(a, keys, orders, 0)
}

// run returns the rows from position from up to last.
func (s *sorter) run(a *vector.Arena, keys []*vector.Vector, orders []Order, from int) []int32 {
	rows := vector.Make[int32](a, s.last-from)
	if len(rows) == 0 {
		return rows
	}
	defer a.Release(a.Mark())
	n, d := keys[0].Len, digits{arena: a}
	for i, key := range keys {
		d.addKey(key, orders[i])
	}
	s.digits, s.entries, s.spare = d.list, vector.Make[entry](a, n), vector.Make[entry](a, n)
	s.signal = a.Signal()
	for start, end := range s.signal.Steps(n) {
		for i := start; i < end; i++ {
			s.entries[i].row = int32(i)
		}
		s.spare[start].row = 0 // or else one step of the first pass would fault in all huge pages of spare
	}
	if whole := (part{to: n}); s.parallel == nil || n <= taskRows {
		s.finish(whole)
	} else {
		s.finishInParallel(whole)
	}
	for start, end := range s.signal.Steps(len(rows)) {
		for i := start; i < end; i++ {
			rows[i] = s.entries[from+i].row
		}
	}
	return rows
}

func (s *sorter) unfinished(p part) bool {
	return p.to-p.from > 1 && p.digit < len(s.digits) && p.to > s.first && p.from < s.last
}

func (s *sorter) finish(p part) {
	for s.unfinished(p) {
		p = s.refine(p, s.finish)
	}
}

// finishInParallel splits large parts itself, and then shares out the small ones.
func (s *sorter) finishInParallel(whole part) {
	var small []part
	var split func(part)
	split = func(p part) {
		for s.unfinished(p) && s.err == nil {
			if p.to-p.from <= taskRows {
				small = append(small, p)
				return
			}
			if !p.filled {
				s.err = s.parallel((p.to-p.from+taskRows-1)/taskRows, func(_ *vector.Arena, task int) {
					from := p.from + task*taskRows
					s.digits[p.digit].fill(s.entries[from:min(from+taskRows, p.to)], p.depth)
				})
				p.filled = true
			}
			p = s.refine(p, split)
		}
	}
	if split(whole); s.err != nil {
		return
	}
	tasks := min(len(small), whole.to*4/taskRows)
	s.err = s.parallel(tasks, func(_ *vector.Arena, task int) {
		for _, p := range small[task*len(small)/tasks : (task+1)*len(small)/tasks] {
			s.finish(p)
		}
	})
}

// refine takes one step in ordering p. It hands the pieces to next, or returns p at its next word if
// all of it ties, so that long equal strings do not deepen the stack.
func (s *sorter) refine(p part, next func(part)) part {
	entries := s.entries[p.from:p.to]
	lo, hi := uint64(math.MaxUint64), uint64(0)
	for chunk := range interrupt.Chunks(s.signal, entries) {
		if !p.filled {
			s.digits[p.digit].fill(chunk, p.depth)
		}
		lo, hi = widened(lo, hi, chunk)
	}
	switch {
	case lo == hi:
		return s.tied(p, lo)
	case len(entries) <= insertionSortRows:
		insertionSort(entries)
		s.passTies(p, next)
	case len(entries) <= 256:
		var counts [256 + 1]int32
		s.distribute(p, lo, hi, counts[:], next)
	default:
		s.distributeWidely(p, lo, hi, next)
	}
	return part{}
}

func widened(lo, hi uint64, entries []entry) (uint64, uint64) {
	for i := range entries {
		lo, hi = min(lo, entries[i].word), max(hi, entries[i].word)
	}
	return lo, hi
}

func (s *sorter) tied(p part, word uint64) part {
	if s.digits[p.digit].continues(word) {
		return part{from: p.from, to: p.to, digit: p.digit, depth: p.depth + stringStep}
	}
	return part{from: p.from, to: p.to, digit: p.digit + 1}
}

// passTies hands on the runs of equal words in a sorted part.
func (s *sorter) passTies(p part, next func(part)) {
	if p.digit == len(s.digits)-1 && s.digits[p.digit].strs == nil {
		return
	}
	for from, end := p.from, p.to; from < end; from = p.to {
		word := s.entries[from].word
		for p.from, p.to = from, from+1; p.to < end && s.entries[p.to].word == word; {
			p.to++
		}
		if p.to-p.from > 1 {
			next(s.tied(p, word))
		}
	}
}

// distributeWidely keeps its large array out of the frames of small parts.
//
//go:noinline
func (s *sorter) distributeWidely(p part, lo, hi uint64, next func(part)) {
	var counts [1<<maxRadixBits + 1]int32
	s.distribute(p, lo, hi, counts[:], next)
}

// distribute is one counting-sort pass on the highest bits in which the words differ.
func (s *sorter) distribute(p part, lo, hi uint64, counts []int32, next func(part)) {
	entries, spare := s.entries[p.from:p.to], s.spare[p.from:p.to]
	shift := uint(max(bits.Len64(hi-lo)-min(bits.Len(uint(len(entries)-1)), maxRadixBits), 0)) & 63
	counts = counts[:(hi-lo)>>shift+2]
	for chunk := range interrupt.Chunks(s.signal, entries) {
		for i := range chunk {
			counts[(chunk[i].word-lo)>>shift+1]++
		}
	}
	for i := 1; i < len(counts); i++ {
		counts[i] += counts[i-1]
	}
	for chunk := range interrupt.Chunks(s.signal, entries) {
		for _, e := range chunk {
			at := &counts[(e.word-lo)>>shift]
			spare[*at] = e
			*at++
		}
	}
	for from, to := range s.signal.Steps(len(spare)) {
		copy(entries[from:], spare[from:to])
	}
	// Stretches of small buckets are finished in one go, as each is nearly in place already.
	p.filled = true
	offset, stretch, from := p.from, p.from, p.from
	finishStretch := func() {
		if p.from, p.to = stretch, from; s.unfinished(p) {
			insertionSort(s.entries[p.from:p.to])
			s.passTies(p, next)
		}
	}
	for _, end := range counts[:len(counts)-1] {
		to := offset + int(end)
		if to-from > insertionSortRows {
			finishStretch()
			p.from, p.to, stretch = from, to, to
			next(p)
		}
		from = to
	}
	finishStretch()
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].word > e.word; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
