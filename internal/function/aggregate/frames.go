package aggregate

import (
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// Beyond is partial results, as Set.Export gives them, that count as rows before and after some others.
type Beyond struct{ Before, After []*vector.Vector }

// OverFrames computes the program's calls once for each frame: the rows of inputs, with those
// beyond them, from starts[i] up to ends[i]. No frame ends before it starts.
func (p *Program) OverFrames(a *vector.Arena, inputs vector.Batch, beyond Beyond, starts, ends []int32) ([]*vector.Vector, error) {
	mem := a.Tracker().Child("window frames", 0)
	defer mem.Close()
	partials := a.Vectors(len(p.states))
	for i := range p.states {
		spec := &p.states[i]
		newState := func() state { return spec.kind.create(mem, p, spec) }
		each := newState()
		err := each.update(a, spec.rows(a, rows{inputs, vector.Sequence(a, 0, inputs.Len), inputs.Len, false}))
		if err != nil {
			return nil, err
		}
		perRow := each.export(a, 0, inputs.Len)
		if beyond.Before != nil {
			perRow = vector.Concat(a, []*vector.Vector{beyond.Before[i], perRow, beyond.After[i]})
		}
		switch {
		case spec.kind.additive && perRow.Kind.IsNarrow():
			if partials[i] = differences(a, perRow, starts, ends); spec.kind == integerSum {
				partials[i] = vector.WithNulls(a, partials[i], emptyFrames(a, perRow, starts, ends))
			}
		case spec.kind == floatingSum && onlyGrow(starts, ends):
			partials[i] = vector.WithNulls(a, runningSums(a, perRow, starts, ends), emptyFrames(a, perRow, starts, ends))
		case spec.kind.holistic:
			partials[i] = adjoin(a, perRow, starts, ends)
		default:
			if partials[i], err = mergeByTree(a, newState, perRow, starts, ends); err != nil {
				return nil, err
			}
		}
	}
	results, err := p.Finish(a, partials)
	if err != nil {
		return nil, err
	}
	return vector.Batch{Columns: results}.Clone(a).Columns, nil
}

// differences sums each frame as the difference of two running totals.
func differences(a *vector.Arena, perRow *vector.Vector, starts, ends []int32) *vector.Vector {
	var sums *vector.Vector
	if values := vector.Int64s(a, perRow); sumBound(perRow) < 1<<63 {
		sums = vector.Of(a, frameTotals(a, values, starts, ends))
	} else {
		running, wide := vector.Zeroed[int128.Int](a, len(values)+1), vector.Make[int128.Int](a, len(starts))
		for i, v := range interrupt.All(a.Signal(), values) {
			running[i+1] = running[i].Add(int128.From(v))
		}
		for i := range interrupt.All(a.Signal(), wide) {
			wide[i] = running[ends[i]].Sub(running[starts[i]])
		}
		sums = vector.Of(a, wide)
	}
	return vector.Narrow(a, sums)
}

func frameTotals[T simd.Int](a *vector.Arena, values []T, starts, ends []int32) []int64 {
	running, totals := vector.Make[int64](a, len(values)+1), vector.Make[int64](a, len(starts))
	running[0] = 0
	for i, v := range interrupt.All(a.Signal(), values) {
		running[i+1] = running[i] + int64(v)
	}
	for i := range interrupt.All(a.Signal(), totals) {
		totals[i] = running[ends[i]] - running[starts[i]]
	}
	return totals
}

// onlyGrow reports whether each frame extends the one before it, or starts after that ends.
func onlyGrow(starts, ends []int32) bool {
	for i := 1; i < len(starts); i++ {
		if ends[i] < ends[i-1] || starts[i] != starts[i-1] && starts[i] < ends[i-1] {
			return false
		}
	}
	return true
}

// runningSums adds floating-point numbers over frames that only grow. Differences of totals would lose digits.
func runningSums(a *vector.Arena, perRow *vector.Vector, starts, ends []int32) *vector.Vector {
	values, sums := vector.Values[float64](perRow), vector.Make[float64](a, len(starts))
	start, end, sum := int32(0), int32(0), 0.0
	for i := range interrupt.All(a.Signal(), sums) {
		if starts[i] != start {
			start, end, sum = starts[i], starts[i], 0
		}
		for ; end < ends[i]; end++ {
			if !perRow.IsNull(int(end)) {
				sum += values[end]
			}
		}
		sums[i] = sum
	}
	return vector.Of(a, sums)
}

// emptyFrames marks the frames in which every row is NULL.
func emptyFrames(a *vector.Arena, perRow *vector.Vector, starts, ends []int32) []bool {
	empty := vector.Make[bool](a, len(starts))
	if perRow.Nulls == nil {
		simd.Equal(empty, starts, ends)
		return empty
	}
	present := frameTotals(a, simd.Bytes(vector.Inverted(a, perRow.Nulls)), starts, ends)
	simd.Between(empty, present, 0, 0)
	return empty
}

// adjoin joins lists that lie end to end already, which takes only a longer span.
func adjoin(a *vector.Arena, perRow *vector.Vector, starts, ends []int32) *vector.Vector {
	own, spans := vector.Values[vector.Span](perRow), vector.Zeroed[vector.Span](a, len(starts))
	for i := range interrupt.All(a.Signal(), spans) {
		if starts[i] < ends[i] {
			from, last := own[starts[i]].Offset, own[ends[i]-1]
			spans[i] = vector.Span{Offset: from, Len: last.Offset + last.Len - from}
		}
	}
	return vector.NewList(a, spans, perRow.Children[0])
}

// mergeByTree covers each frame with at most two nodes from each level of a binary tree over the rows.
func mergeByTree(a *vector.Arena, newState func() state, level *vector.Vector, starts, ends []int32) (*vector.Vector, error) {
	n, result := len(starts), newState()
	starts, ends = vector.Copy(a, starts), vector.Copy(a, ends)
	frames, nodes := vector.Make[int32](a, 2*n+1), vector.Make[int32](a, 2*n+1)
	for {
		count, open := 0, false
		for i, start := range interrupt.All(a.Signal(), starts) {
			if end := ends[i]; start < end {
				frames[count], nodes[count] = int32(i), start
				count += int(start & 1)
				frames[count], nodes[count] = int32(i), end-1
				count += int(end & 1)
				starts[i], ends[i] = (start+1)/2, end/2
				open = open || starts[i] < ends[i]
			}
		}
		mark := a.Mark()
		err := mergeInto(a, result, rows{groups: frames[:count], total: n, sparse: true}, vector.Gather(a, level, nodes[:count]))
		if a.Release(mark); err != nil || !open {
			return result.export(a, 0, n), err
		}
		parents, above := vector.Make[int32](a, level.Len), newState()
		for i := range interrupt.All(a.Signal(), parents) {
			parents[i] = int32(i / 2)
		}
		if err := mergeInto(a, above, rows{groups: parents, total: (level.Len + 1) / 2}, level); err != nil {
			return nil, err
		}
		level = above.export(a, 0, (level.Len+1)/2)
	}
}
