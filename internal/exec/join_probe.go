package exec

import (
	"math"

	"github.com/oribi-sql/oribi/internal/exec/hashtable"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// findings is what matching has found out about each row of one probe batch. An inner join needs none.
type findings struct {
	matched []bool
	unknown []bool // Mark: the Test was NULL for some match
}

func (j *hashJoin) newFindings(a *vector.Arena, n int) findings {
	var f findings
	if j.kind != plan.Inner && j.kind != plan.RightOuter {
		f.matched = vector.Zeroed[bool](a, n)
	}
	if j.test != nil {
		f.unknown = vector.Zeroed[bool](a, n)
	}
	return f
}

// pairs is probe rows and build rows, side by side.
type pairs struct {
	probe, build []int32
	whole        bool // probe is every row of the batch, in order
	exact        bool // their keys are known to match
}

func (p pairs) only(a *vector.Arena, keep []bool) pairs {
	n := simd.Count(keep)
	if n == len(keep) {
		return p
	}
	kept := pairs{probe: vector.Make[int32](a, len(keep))[:n], build: vector.Make[int32](a, len(keep))[:n], exact: p.exact}
	simd.Compress(kept.probe[:len(keep)], p.probe, keep)
	simd.Compress(kept.build[:len(keep)], p.build, keep)
	return kept
}

// keep replaces the build rows, and drops in place the pairs that are not in mask.
func (p *pairs) keep(build []int32, mask []bool) {
	p.probe = p.probe[:simd.Compress(p.probe, p.probe, mask)]
	p.build = p.build[:simd.Compress(p.build, build[:len(mask)], mask)]
}

func isRow(a *vector.Arena, rows []int32) []bool {
	return vector.Between(a, vector.Of(a, rows), hashtable.NoRow+1, math.MaxInt32)
}

// match finds the partners of probe rows in t. It yields the pairs, if the join yields pairs.
func (j *hashJoin) match(w *worker, t *joinTable, rows vector.Batch, found findings) error {
	if t.ranges != nil {
		return j.matchRanges(w, t, rows, found)
	}
	a := w.arena
	first, exact := j.lookUpByDictionary(w, t, rows)
	exact = exact || t.index.Exact
	keysDecide := !j.kind.YieldsRight() && exact && j.condition == nil && j.test == nil
	if members := t.index.Members(); keysDecide && members != nil {
		simd.Or(found.matched, found.matched, members.Contains(a, rows.Columns[0]))
		return nil
	}
	if first == nil {
		first = t.index.Lookup(a, leading(rows, len(j.keys)))
	}
	hasCandidate := isRow(a, first)
	if nulls := j.unmatchable(a, rows); nulls != nil {
		simd.AndNot(hasCandidate, hasCandidate, nulls)
	}
	if keysDecide {
		simd.Or(found.matched, found.matched, hasCandidate)
		return nil
	}
	candidates := pairs{probe: vector.Sequence(a, 0, rows.Len), build: first, whole: true, exact: exact}.only(a, hasCandidate)
	if t.index.Next == nil {
		return j.examine(w, t, rows, candidates, found)
	}
	return j.followChains(w, t, rows, candidates, found)
}

// followChains takes all probe rows one step along their chains at a time, so that the cache misses
// overlap. Steps with few rows left are examined together.
func (j *hashJoin) followChains(w *worker, t *joinTable, rows vector.Batch, active pairs, found findings) error {
	a, next := w.arena, t.index.Next
	room := max(j.batchSize, len(active.probe))
	pending := pairs{probe: vector.Make[int32](a, room)[:0], build: vector.Make[int32](a, room)[:0], exact: active.exact}
	following := vector.Make[int32](a, len(active.build))
	// One match settles a probe row, unless pairs are yielded or each build row must be put to a condition.
	oneIsEnough := !j.kind.YieldsRight() || !j.kind.YieldsLeft() && j.condition == nil
	for len(active.probe) > 0 {
		pending.probe, pending.build = append(pending.probe, active.probe...), append(pending.build, active.build...)
		mark := a.Mark()
		simd.Gather(following, next, active.build)
		active.keep(following, isRow(a, following[:len(active.build)]))
		a.Release(mark)
		still := len(active.probe)
		if still > 0 && len(pending.probe)+still <= room && (!oneIsEnough || len(pending.probe) < 256) {
			continue
		}
		if err := j.examine(w, t, rows, pending, found); err != nil {
			return err
		}
		if err := j.checkpoint(); err != nil {
			return err
		}
		if pending.probe, pending.build = pending.probe[:0], pending.build[:0]; oneIsEnough {
			settled := vector.Make[bool](a, still)
			simd.Gather(settled, found.matched, active.probe)
			active.keep(active.build, vector.Inverted(a, settled))
			a.Release(mark)
		}
	}
	return nil
}

// examine puts candidates to the keys and conditions, and acts on those that hold.
func (j *hashJoin) examine(w *worker, t *joinTable, rows vector.Batch, p pairs, found findings) error {
	a := w.arena
	defer a.Release(a.Mark())
	for i := 0; i < len(j.keys) && !p.exact && len(p.probe) > 0; i++ {
		key := rows.Columns[i]
		if !p.whole {
			key = vector.Gather(a, key, p.probe)
		}
		same := vector.Same(a, key, vector.Gather(a, t.Columns[i], p.build))
		if key.Kind == vector.Float64 && !j.keys[i].NullsMatch {
			for row, f := range vector.Values[float64](key) {
				same[row] = same[row] && !math.IsNaN(f)
			}
		}
		p = p.only(a, same)
	}
	if j.condition != nil && len(p.probe) > 0 {
		verdict, err := j.condition.run(w, t.columns(a, rows, p, j.condition.columns))
		if err != nil {
			return err
		}
		p = p.only(a, vector.IsTrue(a, verdict.Columns[0]))
	}
	if j.test != nil && len(p.probe) > 0 {
		verdict, err := j.test.run(w, t.columns(a, rows, p, j.test.columns))
		if err != nil {
			return err
		}
		for i, null := range verdict.Columns[0].Nulls {
			found.unknown[p.probe[i]] = found.unknown[p.probe[i]] || null
		}
		p = p.only(a, vector.IsTrue(a, verdict.Columns[0]))
	}
	if err := j.record(t, p, found); err != nil || !j.kind.YieldsLeft() || !j.kind.YieldsRight() {
		return err
	}
	return j.out.consume(w, t.columns(a, rows, p, j.output))
}

func (j *hashJoin) record(t *joinTable, p pairs, found findings) error {
	switch {
	case !j.kind.YieldsLeft() && j.condition == nil:
		// A probe row can stop at a build row that is marked: whoever marked it has the same key, and
		// goes on along the chain.
		for i, row := range p.probe {
			if !found.matched[row] {
				found.matched[row] = t.matched[p.build[i]]
				t.mark(p.build[i])
			}
		}
		return nil
	case j.kind == plan.Single:
		for _, row := range p.probe {
			if found.matched[row] {
				return function.ErrSecondRow
			}
			found.matched[row] = true
		}
	case found.matched != nil:
		for _, row := range p.probe {
			found.matched[row] = true
		}
	}
	if t.matched != nil {
		for _, row := range p.build {
			t.mark(row)
		}
	}
	return nil
}

func (t *joinTable) mark(row int32) {
	if !t.matched[row] { // a needless write would take the cache line from the other cores
		t.matched[row] = true
	}
}

func (t *joinTable) columns(a *vector.Arena, rows vector.Batch, p pairs, wanted []joinColumn) vector.Batch {
	fromProbe := vector.Make[int](a, len(wanted))[:0]
	for _, c := range wanted {
		if c.side == probeSide {
			fromProbe = append(fromProbe, c.at)
		}
	}
	probe := pick(a, rows, fromProbe)
	if !p.whole {
		probe = probe.Gather(a, p.probe)
	}
	out, codes := vector.Batch{Len: len(p.build), Columns: a.Vectors(len(wanted))}, t.codes(a, p.build)
	for i, c := range wanted {
		if c.side == probeSide {
			out.Columns[i], probe.Columns = probe.Columns[0], probe.Columns[1:]
		} else {
			out.Columns[i] = t.buildColumn(a, c.at, codes)
		}
	}
	return out
}

func (t *joinTable) codes(a *vector.Arena, rows []int32) *vector.Vector {
	codes := vector.Of(a, rows)
	codes.Min, codes.Max = 0, int64(t.Len-1)
	return codes
}

func (t *joinTable) buildColumn(a *vector.Arena, at int, codes *vector.Vector) *vector.Vector {
	if t.dictionaries[at] == nil {
		return vector.Gather(a, t.Columns[at], vector.Values[int32](codes))
	}
	return vector.Pick(a, codes, t.dictionaries[at], t.Columns[at].Nulls)
}

// settle yields the probe rows whose fate depended on all their matches.
func (j *hashJoin) settle(w *worker, rows vector.Batch, found findings) error {
	a, keep := w.arena, found.matched
	switch {
	case j.kind == plan.Mark:
		keep = nil
	case j.keepsUnmatchedProbeRows():
		keep = vector.Inverted(a, found.matched)
	case j.kind != plan.LeftSemi:
		return nil
	}
	count := rows.Len
	if keep != nil {
		if count = simd.Count(keep); count == 0 {
			return nil
		}
	}
	out := vector.Batch{Len: count, Columns: a.Vectors(len(j.output))}
	for i, c := range j.output {
		switch c.side {
		case probeSide:
			out.Columns[i] = vector.Compress(a, rows.Columns[c.at], keep, count)
		case buildSide:
			out.Columns[i] = vector.Constant(a, j.out.columns[i].Type, types.NullValue, count)
		case markSide:
			out.Columns[i] = j.marks(a, rows, found)
		}
	}
	return j.out.consume(w, out)
}

func (j *hashJoin) marks(a *vector.Arena, rows vector.Batch, found findings) *vector.Vector {
	marks, unknown := vector.Of(a, found.matched), found.unknown
	switch {
	case j.nullAware && j.buildHasNull.Load():
		unknown = vector.Inverted(a, found.matched)
	case j.nullAware && j.buildRows.Load() > 0:
		unknown = rows.Columns[0].Nulls
	}
	if unknown != nil {
		marks.Nulls = vector.Make[bool](a, rows.Len)
		simd.AndNot(marks.Nulls, unknown, found.matched)
	}
	return marks
}

// settleBuildRows yields those of some build rows that the join keeps, once every probe row has passed.
func (j *hashJoin) settleBuildRows(w *worker, t *joinTable, first, end int) error {
	a := w.arena
	return j.inSteps(w, end-first, func(from, to int) error {
		keep := t.matched[first+from : first+to]
		if j.kind != plan.RightSemi {
			keep = vector.Inverted(a, keep)
		}
		rows := vector.Positions(a, keep)
		simd.MulAdd(rows, rows, 1, int32(first+from))
		out, codes := vector.Batch{Len: len(rows), Columns: a.Vectors(len(j.output))}, t.codes(a, rows)
		for i, c := range j.output {
			if c.side == buildSide {
				out.Columns[i] = t.buildColumn(a, c.at, codes)
			} else {
				out.Columns[i] = vector.Constant(a, j.out.columns[i].Type, types.NullValue, len(rows))
			}
		}
		return j.out.consume(w, out)
	})
}
