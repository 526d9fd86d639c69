package aggregate

import (
	"math"
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/vector"
)

var (
	collection = &stateKind{holistic: true, create: func(mem *memory.Tracker, p *Program, spec *stateSpec) state {
		return newCollector(mem, p, spec)
	}}
	concatenation = &stateKind{holistic: true, create: func(mem *memory.Tracker, p *Program, spec *stateSpec) state {
		return concatenator{newCollector(mem, p, spec)}
	}}
)

// lists is the rows of each group: spans that lie end to end over fields, which start with the call's arguments.
type lists struct {
	spans  []vector.Span
	fields []*vector.Vector
}

// listsOf takes a collector's partial results apart.
func listsOf(a *vector.Arena, partial *vector.Vector) lists {
	spans, end := vector.Values[vector.Span](partial), int32(0)
	for _, span := range spans {
		if span.Offset != end {
			packed, rows := vector.PackSpans(a, spans)
			return lists{packed, vector.Gather(a, partial.Children[0], rows).Children}
		}
		end += span.Len
	}
	return lists{vector.Copy(a, spans), vector.Slice(a, partial.Children[0], 0, int(end)).Children}
}

func (l lists) rows() vector.Batch { return vector.Batch{Len: l.fields[0].Len, Columns: l.fields} }

func (l lists) empty(a *vector.Arena) []bool {
	empty := vector.Make[bool](a, len(l.spans))
	for i, span := range l.spans {
		empty[i] = span.Len == 0
	}
	return empty
}

// groupOfElements repeats each list's group, or its number if groups is nil, once for each element.
func groupOfElements(a *vector.Arena, packed []vector.Span, groups []int32) []int32 {
	if len(packed) == 0 {
		return []int32{}
	}
	if groups == nil {
		groups = vector.Sequence(a, 0, len(packed))
	}
	last := packed[len(packed)-1]
	repeated := vector.Make[int32](a, int(last.Offset+last.Len))[:0]
	for i, span := range packed {
		for from, to := range a.Signal().Steps(int(span.Len)) {
			for range to - from {
				repeated = append(repeated, groups[i])
			}
		}
	}
	return repeated
}

// A collector keeps every row, in batches as narrow as they came. It brings each group's rows together when they are asked for.
type collector struct {
	mem         *memory.Tracker
	arena       *vector.Arena
	batches     []vector.Batch // the first has no rows, and stands for the types if no other comes
	rows, total int
	groups      []int32 // by row; nil while there is one group

	all    vector.Batch
	starts []int32 // of each group in order, and one more; nil until all and order are made
	order  []int32 // nil if all is in order
}

func newCollector(mem *memory.Tracker, p *Program, spec *stateSpec) *collector {
	c := &collector{mem: mem, arena: vector.NewArena(mem), batches: make([]vector.Batch, 1)}
	for _, arg := range spec.args {
		c.batches[0].Columns = append(c.batches[0].Columns, vector.FromValues(c.arena, p.Inputs[arg].Type))
	}
	return c
}

func (c *collector) update(_ *vector.Arena, in rows) error {
	if c.total, c.starts = in.total, nil; in.Len == 0 {
		return nil
	}
	if c.rows+in.Len > math.MaxInt32 {
		return errs.Resources("an aggregate function cannot collect more than %d rows", math.MaxInt32)
	}
	if in.total > 1 {
		c.groups = grown(c.mem, c.groups, c.rows+in.Len, 0)
		copy(c.groups[c.rows:], in.groups)
	}
	c.batches, c.rows = append(c.batches, in.Clone(c.arena)), c.rows+in.Len
	return nil
}

func (c *collector) merge(a *vector.Arena, in rows) error {
	l := listsOf(a, in.Columns[0])
	if in.total > 1 {
		in.groups = groupOfElements(a, l.spans, in.groupOfEach(a))
	}
	in.Batch = l.rows()
	return c.update(a, in)
}

// arrange is a counting sort by group.
func (c *collector) arrange() {
	c.all, c.order = vector.ConcatBatches(c.arena, c.batches[min(1, len(c.batches)-1):]), nil
	next := vector.Zeroed[int32](c.arena, c.total+2)
	if c.starts = next[:c.total+1]; c.groups == nil {
		for group := range c.total {
			c.starts[group+1] = int32(c.rows)
		}
		return
	}
	for _, group := range interrupt.All(c.mem.Signal(), c.groups) {
		next[group+2]++
	}
	for i := 2; i < len(next); i++ {
		next[i] += next[i-1]
	}
	if slices.IsSorted(c.groups) {
		c.starts = next[1:]
		return
	}
	c.order = vector.Make[int32](c.arena, c.rows)
	for row, group := range interrupt.All(c.mem.Signal(), c.groups) {
		c.order[next[group+1]] = int32(row)
		next[group+1]++
	}
}

func (c *collector) export(a *vector.Arena, from, to int) *vector.Vector {
	if c.starts == nil {
		c.arrange()
	}
	spans, first, end := vector.Make[vector.Span](a, to-from), c.starts[from], c.starts[to]
	for i := range interrupt.All(a.Signal(), spans) {
		spans[i] = vector.Span{Offset: c.starts[from+i] - first, Len: c.starts[from+i+1] - c.starts[from+i]}
	}
	rows := c.all.Slice(a, int(first), int(end))
	if c.order != nil {
		rows = c.all.Gather(a, c.order[first:end])
	}
	return vector.NewList(a, spans, vector.NewStruct(a, rows.Len, rows.Columns...))
}

// A concatenator collects strings and their separators. Without groups, it joins each batch at once, on the core that has it.
type concatenator struct{ *collector }

func (c concatenator) update(a *vector.Arena, in rows) error {
	if in.groups == nil && in.Len > 1 {
		joined, err := joinStrings(a, lists{[]vector.Span{{Len: int32(in.Len)}}, in.Columns})
		if err != nil {
			return err
		}
		in.Batch = vector.Batch{Len: 1, Columns: []*vector.Vector{joined, vector.Slice(a, in.Columns[1], 0, 1)}}
	}
	return c.collector.update(a, in)
}
