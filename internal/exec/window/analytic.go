package window

import (
	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

func (s *sorted) analytic(c *call) *vector.Vector {
	a, n := s.arena, s.rows.Len
	switch c.Function {
	case "row_number":
		return s.counted(vector.Sequence(a, 0, n))
	case "rank":
		return s.counted(s.peerGroups().start(a))
	case "dense_rank":
		numbers, ranks := s.peerGroups().numbers(a), vector.Make[int32](a, n)
		for row, first := range interrupt.All(s.arena.Signal(), s.partitions.start(a)) {
			ranks[row] = numbers[row] - numbers[first] + 1 + s.earlierPeerGroups
		}
		return vector.Narrow(a, vector.Of(a, ranks))
	case "percent_rank":
		return s.share(s.peerGroups().start(a), 1)
	case "cume_dist":
		return s.share(s.peerGroups().end(a), 0)
	case "ntile":
		return s.tiles(c.Args[0].Value.Int.Int64())
	case "lag", "lead":
		return s.shifted(c, c.inputs(a, s.rows))
	}
	starts, ends := s.frames(c)
	return c.fromFrames(a, s.rows.Columns[c.args[0]], starts, ends)
}

// counted returns rows as positions in their partitions, from 1.
func (s *sorted) counted(rows []int32) *vector.Vector {
	positions := vector.Make[int32](s.arena, len(rows))
	starts := s.extents.start(s.arena)
	for from, to := range s.arena.Signal().Steps(len(rows)) {
		simd.Sub(positions[from:to], rows[from:to], starts[from:to])
		simd.MulAdd(positions[from:to], positions[from:to], 1, 1)
	}
	return vector.Narrow(s.arena, vector.Of(s.arena, positions))
}

// share returns how far rows are into their partitions, whose size is taken as less by fewer.
func (s *sorted) share(rows []int32, fewer int32) *vector.Vector {
	shares, end := vector.Make[float64](s.arena, len(rows)), s.extents.end(s.arena)
	for i, first := range interrupt.All(s.arena.Signal(), s.extents.start(s.arena)) {
		shares[i] = float64(rows[i]-first) / float64(max(end[i]-first-fewer, 1))
	}
	return vector.Of(s.arena, shares)
}

// tiles numbers the parts as Impala does, with the larger ones spread out rather than all first.
func (s *sorted) tiles(parts int64) *vector.Vector {
	tiles, end := vector.Make[int64](s.arena, s.rows.Len), s.extents.end(s.arena)
	for row, first := range interrupt.All(s.arena.Signal(), s.extents.start(s.arena)) {
		size := int64(end[row] - first)
		tiles[row] = min(parts, size)*int64(int32(row)-first)/size + 1
	}
	return vector.Narrow(s.arena, vector.Of(s.arena, tiles))
}

// candidates are the rows that a function may take its value from: all, or those where it is not NULL.
type candidates struct {
	rows   []int32 // nil for all
	before []int32 // how many come before each row, and in all
}

func (c *call) candidates(a *vector.Arena, nulls []bool) candidates {
	if !c.IgnoreNulls || nulls == nil {
		return candidates{}
	}
	present := vector.Inverted(a, nulls)
	before := vector.Zeroed[int32](a, len(nulls)+1)
	for row, counts := range interrupt.All(a.Signal(), simd.Bytes(present)) {
		before[row+1] = before[row] + int32(counts)
	}
	return candidates{vector.Positions(a, present), before}
}

func (c candidates) countBefore(row int32) int {
	if c.before == nil {
		return int(row)
	}
	return int(c.before[row])
}

// within returns candidate number k, unless it lies outside the rows from start up to end.
func (c candidates) within(k int, start, end int32) (row int32, missing bool) {
	if k < c.countBefore(start) || k >= c.countBefore(end) {
		return 0, true
	}
	if c.before == nil {
		return int32(k), false
	}
	return c.rows[k], false
}

func (s *sorted) shifted(c *call, args vector.Batch) *vector.Vector {
	a, n, values := s.arena, args.Len, args.Columns[0]
	from := c.candidates(a, values.Nulls)
	distance := int(min(c.Args[1].Value.Int.Int64(), int64(n)))
	if distance == 0 {
		return values
	}
	rows, missing := vector.Make[int32](a, n), vector.Make[bool](a, n)
	end, backward := s.partitions.end(a), c.Function == "lag"
	for row, first := range interrupt.All(s.arena.Signal(), s.partitions.start(a)) {
		k := from.countBefore(int32(row)+1) + distance - 1
		if backward {
			k = from.countBefore(int32(row)) - distance
		}
		rows[row], missing[row] = from.within(k, first, end[row])
	}
	if c.Args[2].Value.Null {
		return vector.AddNulls(a, vector.Gather(a, values, rows), missing)
	}
	simd.Blend(rows, missing, vector.Sequence(a, n, n), rows)
	return vector.Gather(a, vector.Concat(a, []*vector.Vector{values, args.Columns[2]}), rows)
}

// fromFrames computes first_value, last_value and nth_value.
func (c *call) fromFrames(a *vector.Arena, values *vector.Vector, starts, ends []int32) *vector.Vector {
	from, skip, last := c.candidates(a, values.Nulls), c.reach()-1, c.Function == "last_value"
	rows, missing := vector.Make[int32](a, len(starts)), vector.Make[bool](a, len(starts))
	for i, start := range interrupt.All(a.Signal(), starts) {
		k := from.countBefore(start) + skip
		if last {
			k = from.countBefore(ends[i]) - 1
		}
		rows[i], missing[i] = from.within(k, start, ends[i])
	}
	return vector.AddNulls(a, vector.Gather(a, values, rows), missing)
}
