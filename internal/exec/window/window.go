// Package window computes analytic functions over rows that are already in order.
package window

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/function/aggregate"
	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/sorting"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A Program computes the calls of one plan.Window.
type Program struct {
	// Inputs are the expressions whose values Run wants. The PARTITION BY and ORDER BY keys come
	// first, and Orders gives their directions.
	Inputs []*expr.Expr
	Orders []sorting.Order
	// Totals, unless nil, computes all calls without Run or any order, since each aggregates its whole
	// partition. TotalInputs are the positions of its Inputs.
	Totals      *aggregate.Program
	TotalInputs []int

	partitionKeys int
	calls         []call
}

type call struct {
	plan.WindowCall
	args       []int // in Inputs
	start, end int   // the Value of each bound, in Inputs
	aggregate  *aggregate.Program
}

// Compile returns the program for n.
func Compile(ctx *function.Context, n *plan.Window) *Program {
	p, inputs := &Program{Orders: make([]sorting.Order, len(n.PartitionBy)), partitionKeys: len(n.PartitionBy)}, expr.Index{}
	for _, key := range n.PartitionBy {
		inputs.Add(&p.Inputs, key)
	}
	for _, key := range n.OrderBy {
		inputs.Add(&p.Inputs, key.Expr)
		p.Orders = append(p.Orders, key.Order())
	}
	for _, windowCall := range n.Calls {
		c, args := call{WindowCall: windowCall}, windowCall.Args
		if !aggregate.IsAnalytic(c.Function) {
			c.aggregate = aggregate.Compile(ctx, []plan.Call{c.Call})
			args = c.aggregate.Inputs
		}
		for _, arg := range args {
			c.args = append(c.args, inputs.Place(&p.Inputs, arg))
		}
		if value := c.Frame.Start.Value; value != nil {
			c.start = inputs.Place(&p.Inputs, value)
		}
		if value := c.Frame.End.Value; value != nil {
			c.end = inputs.Place(&p.Inputs, value)
		}
		p.calls = append(p.calls, c)
	}
	if len(n.OrderBy) == 0 && !slices.ContainsFunc(p.calls, func(c call) bool { return !c.overWholePartition() }) {
		var calls []plan.Call
		for _, c := range n.Calls {
			calls = append(calls, c.Call)
		}
		p.Totals = aggregate.Compile(ctx, calls)
		for _, arg := range p.Totals.Inputs {
			p.TotalInputs = append(p.TotalInputs, inputs.Place(&p.Inputs, arg))
		}
	}
	return p
}

// Run returns the result of each call, given one or more whole partitions in order.
func (p *Program) Run(a *vector.Arena, rows vector.Batch) ([]*vector.Vector, error) {
	s := p.newSorted(a, rows, rows.Columns[:p.partitionKeys])
	results := a.Vectors(len(p.calls))
	for i := range p.calls {
		var err error
		if c := &p.calls[i]; c.aggregate == nil {
			results[i] = s.analytic(c)
		} else if results[i], err = s.aggregate(c); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Changes marks the first of n rows, and each that differs in keys from the one before.
func Changes(a *vector.Arena, n int, keys []*vector.Vector) []bool {
	changes := vector.Zeroed[bool](a, n)
	changes[0] = true
	for _, key := range keys {
		mark := a.Mark()
		same := vector.Same(a, vector.Slice(a, key, 1, n), vector.Slice(a, key, 0, n-1))
		simd.Or(changes[1:], changes[1:], vector.Inverted(a, same))
		a.Release(mark)
	}
	return changes
}

// sorted is the rows of one Run, and what has been worked out about them so far.
type sorted struct {
	arena             *vector.Arena
	program           *Program
	rows              vector.Batch
	partitions, peers runs
	// For a piece of a partition, extents gives the ends of the whole, which lie outside the rows.
	extents           *runs
	earlierPeerGroups int32
}

func (p *Program) newSorted(a *vector.Arena, rows vector.Batch, partitionKeys []*vector.Vector) *sorted {
	s := &sorted{arena: a, program: p, rows: rows, partitions: runs{opens: Changes(a, rows.Len, partitionKeys)}}
	s.extents = &s.partitions
	return s
}

// runs divides the rows into stretches.
type runs struct {
	opens         []bool
	starts, stops []int32 // of each row's stretch; nil until asked for
}

func (r *runs) start(a *vector.Arena) []int32 {
	if r.starts == nil {
		r.starts = vector.Make[int32](a, len(r.opens))
		start := int32(0)
		for row, opens := range interrupt.All(a.Signal(), simd.Bytes(r.opens)) {
			start = max(start, int32(row)&-int32(opens))
			r.starts[row] = start
		}
	}
	return r.starts
}

func (r *runs) end(a *vector.Arena) []int32 {
	if r.stops == nil {
		r.stops = vector.Make[int32](a, len(r.opens))
		n, end := len(r.opens), int32(len(r.opens))
		for from, to := range a.Signal().Steps(n) {
			for i, opens := range slices.Backward(simd.Bytes(r.opens[n-to : n-from])) {
				row := n - to + i
				r.stops[row] = end
				end += (int32(row) - end) & -int32(opens)
			}
		}
	}
	return r.stops
}

// numbers returns which stretch each row is in, from 0.
func (r *runs) numbers(a *vector.Arena) []int32 {
	numbers, number := vector.Make[int32](a, len(r.opens)), int32(-1)
	for row, opens := range interrupt.All(a.Signal(), simd.Bytes(r.opens)) {
		number += int32(opens)
		numbers[row] = number
	}
	return numbers
}

// peerGroups returns the stretches of rows that tie in the ORDER BY.
func (s *sorted) peerGroups() *runs {
	if s.peers.opens == nil {
		s.peers.opens = Changes(s.arena, s.rows.Len, s.rows.Columns[s.program.partitionKeys:len(s.program.Orders)])
		simd.Or(s.peers.opens, s.peers.opens, s.partitions.opens)
	}
	return &s.peers
}

func (s *sorted) aggregate(c *call) (*vector.Vector, error) {
	if c.overWholePartition() {
		if s.program.partitionKeys == 0 {
			return c.byPartition(s.arena, s.rows, nil, 1)
		}
		partition := s.partitions.numbers(s.arena)
		return c.byPartition(s.arena, s.rows, partition, int(partition[len(partition)-1])+1)
	}
	starts, ends := s.frames(c)
	return c.overFrames(s.arena, s.rows, aggregate.Beyond{}, starts, ends)
}

func (c *call) overFrames(a *vector.Arena, rows vector.Batch, beyond aggregate.Beyond, starts, ends []int32) (*vector.Vector, error) {
	results, err := c.aggregate.OverFrames(a, c.inputs(a, rows), beyond, starts, ends)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}

func (c *call) overWholePartition() bool {
	return c.aggregate != nil && c.Frame.Start.Kind == plan.Unbounded && c.Frame.End.Kind == plan.Unbounded
}

func (c *call) inputs(a *vector.Arena, rows vector.Batch) vector.Batch {
	inputs := vector.Batch{Len: rows.Len, Columns: a.Vectors(len(c.args))}
	for i, arg := range c.args {
		inputs.Columns[i] = rows.Columns[arg]
	}
	return inputs
}

// byPartition gives each row the aggregate of its whole partition. partition may be nil if there is one.
func (c *call) byPartition(a *vector.Arena, rows vector.Batch, partition []int32, count int) (*vector.Vector, error) {
	set := c.aggregate.NewSet(a.Tracker())
	defer set.Close()
	if err := set.Update(a, partition, count, c.inputs(a, rows)); err != nil {
		return nil, err
	}
	results, err := c.aggregate.Finish(a, set.Export(a, 0, count))
	if err != nil {
		return nil, err
	}
	result := vector.Clone(a, results[0])
	if count == 1 {
		return vector.Repeat(a, result, 0, rows.Len), nil
	}
	return vector.Gather(a, result, partition), nil
}
