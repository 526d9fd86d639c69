package exec

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/sorting"
	"github.com/oribi-sql/oribi/internal/vector"
)

// leastRangeRows is the build side from which searching beats trying every row.
const leastRangeRows = 8

// A joinBound is a condition that compares a value of the build side with one of the probe side.
type joinBound struct {
	probe, build *expr.Expr
	below        bool // the build side's must not be the greater
}

// boundsOf returns up to two bounds of opposite directions, if it can on the same value, as BETWEEN gives.
func boundsOf(conditions []*expr.Expr, left expr.ColumnSet) []joinBound {
	var all []joinBound
	for _, c := range conditions {
		if c.Op < expr.Lt || c.Op > expr.Ge || c.IsVolatile() {
			continue
		}
		b := joinBound{c.Args[0], c.Args[1], c.Op == expr.Gt || c.Op == expr.Ge}
		if expr.Used(b.build).Intersects(left) {
			b = joinBound{b.build, b.probe, !b.below}
		}
		t, u := b.probe.Type, b.build.Type
		if expr.Used(b.probe).SubsetOf(left) && !expr.Used(b.build).Intersects(left) && !t.IsNested() && t.ID == u.ID && t.Scale == u.Scale {
			all = append(all, b)
		}
	}
	for _, related := range []bool{true, false} {
		for _, b := range all {
			if i := slices.IndexFunc(all, func(c joinBound) bool {
				return b.below != c.below && (!related || expr.Used(b.probe).Intersects(expr.Used(c.probe)) || expr.Used(b.build).Intersects(expr.Used(c.build)))
			}); i >= 0 {
				return []joinBound{b, all[i]}
			}
		}
	}
	return all[:min(len(all), 1)]
}

// ranks returns numbers that never fall where values rise, or if not rising, never rise. Values that
// differ may share one, since every candidate is put to the conditions anyway.
func ranks(a *vector.Arena, v *vector.Vector, rising bool) []int64 {
	var ranked []int64
	if v.Kind.IsNumber() {
		ranked = vector.Ranks(a, v)
	} else {
		ranked = vector.Make[int64](a, v.Len)
		for i, s := range vector.Strs(a, v) {
			var prefix [8]byte
			copy(prefix[:], s.Bytes())
			ranked[i] = int64(binary.BigEndian.Uint64(prefix[:]) ^ 1<<63)
		}
	}
	var flip int64
	if !rising {
		flip = -1
	}
	for i, rank := range ranked {
		ranked[i] = min(rank^flip, math.MaxInt64-1) // leaves room to add 1
	}
	return ranked
}

// A rangeIndex finds the candidates of a join that has bounds but no keys. The build rows are sorted by
// the first bound, which so gives where a probe row's candidates end. They start where the running
// maximum of the second bound's values first satisfies that.
type rangeIndex struct {
	rows          []int32
	sorted, reach []int64
}

func (j *hashJoin) newRangeIndex(mem *memory.Tracker, a *vector.Arena, rows vector.Batch) (*rangeIndex, error) {
	rising, nulls := j.bounds[0].below, rows.Columns[0].Nulls
	if len(j.bounds) > 1 {
		nulls = vector.EitherNull(a, nulls, rows.Columns[1].Nulls)
	}
	first := vector.Of(a, ranks(a, rows.Columns[0], rising))
	order, err := sorting.Sort(a, []*vector.Vector{first}, []sorting.Order{{}}, 0, rows.Len, nil)
	if err != nil {
		return nil, err
	}
	order = slices.DeleteFunc(order, func(row int32) bool { return nulls != nil && nulls[row] })
	x := &rangeIndex{rows: memory.Slice[int32](mem, len(order)), sorted: memory.Slice[int64](mem, len(order))}
	copy(x.rows, order)
	if simd.Gather(x.sorted, vector.Values[int64](first), order); len(j.bounds) > 1 {
		x.reach = memory.Slice[int64](mem, len(order))
		second, reach := ranks(a, rows.Columns[1], rising), int64(math.MinInt64)
		for i, row := range order {
			reach = max(reach, second[row])
			x.reach[i] = reach
		}
	}
	return x, nil
}

// countBelow returns for each of values how many of sorted are less than it plus margin. All searches
// take each step together, so that they overlap and need no branch.
func countBelow(a *vector.Arena, sorted, values []int64, margin int64) []int32 {
	counts := vector.Zeroed[int32](a, len(values))
	for n := int32(len(sorted)); n > 0; n /= 2 {
		step := (n + 1) / 2
		for i, v := range values {
			var below int32
			if sorted[counts[i]+step-1] < v+margin {
				below = 1
			}
			counts[i] += step & -below
		}
	}
	return counts
}

// matchRanges is match for a table with a rangeIndex.
func (j *hashJoin) matchRanges(w *worker, t *joinTable, rows vector.Batch, found findings) error {
	a, x, rising := w.arena, t.ranges, j.bounds[0].below
	from, to := vector.Zeroed[int32](a, rows.Len), countBelow(a, x.sorted, ranks(a, rows.Columns[0], rising), 1)
	if x.reach != nil {
		from = countBelow(a, x.reach, ranks(a, rows.Columns[1], rising), 0)
	}
	pending := pairs{probe: vector.Make[int32](a, j.batchSize)[:0], build: vector.Make[int32](a, j.batchSize)[:0]}
	flush := func() error {
		if len(pending.probe) == 0 {
			return nil
		}
		err := j.examine(w, t, rows, pending, found)
		if pending.probe, pending.build = pending.probe[:0], pending.build[:0]; err != nil {
			return err
		}
		return j.checkpoint()
	}
	// Where one match settles a probe row, it is first tried with few candidates.
	oneIsEnough, step := !j.kind.YieldsRight(), math.MaxInt32
	if oneIsEnough {
		step = 2
	}
	for active := vector.Sequence(a, 0, rows.Len); len(active) > 0; step *= 4 {
		active = slices.DeleteFunc(active, func(row int32) bool {
			return from[row] >= to[row] || oneIsEnough && found.matched[row] || rows.Columns[0].IsNull(int(row)) || rows.Columns[len(j.bounds)-1].IsNull(int(row))
		})
		for _, row := range active {
			for end := int(from[row]) + min(int(to[row]-from[row]), step); int(from[row]) < end; {
				at := len(pending.probe)
				n := min(end-int(from[row]), j.batchSize-at)
				pending.probe, pending.build = pending.probe[:at+n], append(pending.build, x.rows[from[row]:][:n]...)
				for i := range n {
					pending.probe[at+i] = row
				}
				if from[row] += int32(n); at+n == j.batchSize {
					if err := flush(); err != nil {
						return err
					}
				}
			}
		}
		if err := flush(); err != nil {
			return err
		}
	}
	return nil
}
