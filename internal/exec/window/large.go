package window

import (
	"math"
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/function/aggregate"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/vector"
)

// PieceBatches is how many batches of a large partition are computed at a time.
const PieceBatches = 16

// A LargePartition is computed without ever being in memory as a whole.
//
// Its batches go to a buffer that can spill, and each leaves a summary for the calls that reach far:
// a partial aggregate, or its first and last few values. Then a piece at a time is read back with a
// margin on both sides, and the summaries stand in for all that lies beyond. A frame that ends at the
// edge of the margin may really go further, so then both piece and margin are doubled.
type LargePartition struct {
	program   *Program
	mem       *memory.Tracker
	arena     *vector.Arena
	batches   *spill.Buffer
	starts    []int // of each batch, and the end
	summaries []summary
	// Of the last row that has been computed:
	firstPeer, denseRank int32
}

type summary struct {
	partials *aggregate.Set // a group for each batch, or one for a call over the whole partition
	total    *vector.Vector // the result of such a call
	values   []vector.Batch // the call's arguments, in the rows that it could pick from afar
	starts   []int          // of each batch's share of values, and the end
}

// NewLargePartition returns an empty partition.
func (p *Program) NewLargePartition(scratch *spill.Scratch, parent *memory.Tracker) *LargePartition {
	mem := parent.Child("large partition", 0)
	l := &LargePartition{program: p, mem: mem, arena: vector.NewArena(mem), batches: spill.NewBuffer(scratch, mem.Child("its rows", 0)),
		starts: []int{0}, summaries: make([]summary, len(p.calls))}
	for i, c := range p.calls {
		if l.summaries[i].starts = []int{0}; c.aggregate != nil && (c.Frame.Start.Kind == plan.Unbounded || c.Frame.End.Kind == plan.Unbounded) {
			l.summaries[i].partials = c.aggregate.NewSet(mem)
		}
	}
	return l
}

// Close frees the partition's memory and disk space.
func (l *LargePartition) Close() {
	l.batches.Close()
	l.mem.Close()
}

// Add appends rows, which come in order. a is scratch memory.
func (l *LargePartition) Add(a *vector.Arena, rows vector.Batch) error {
	defer a.Release(a.Mark())
	batch, total := l.batches.Len(), int(l.batches.Rows())+rows.Len
	if l.starts = append(l.starts, total); total > math.MaxInt32 {
		return errs.Resources("a window's partition cannot have more than %d rows", math.MaxInt32)
	}
	for i := range l.summaries {
		var err error
		switch c, s := &l.program.calls[i], &l.summaries[i]; {
		case c.overWholePartition():
			err = s.partials.Update(a, nil, 1, c.inputs(a, rows))
		case s.partials != nil:
			err = s.partials.Update(a, filled(a, rows.Len, batch), batch+1, c.inputs(a, rows))
		case c.reach() > 0:
			candidates := c.inputs(a, rows)
			if nulls := candidates.Columns[0].Nulls; c.IgnoreNulls && nulls != nil {
				candidates = candidates.Compress(a, vector.Inverted(a, nulls))
			}
			kept := outermost(a, candidates, c.reach()).Clone(l.arena)
			s.values, s.starts = append(s.values, kept), append(s.starts, s.starts[batch]+kept.Len)
		}
		if err != nil {
			return err
		}
	}
	return l.batches.Append(rows)
}

func filled(a *vector.Arena, n, value int) []int32 {
	values := vector.Make[int32](a, n)
	simd.Fill(values, int32(value))
	return values
}

// reach returns how many candidates a call counts off to find its value, or 0 if it picks no value.
func (c *call) reach() int {
	switch c.Function {
	case "first_value", "last_value":
		return 1
	case "lag", "lead", "nth_value":
		return int(min(max(c.Args[1].Value.Int.Int64(), 1), math.MaxInt32))
	}
	return 0
}

// outermost returns the first and the last n rows.
func outermost(a *vector.Arena, rows vector.Batch, n int) vector.Batch {
	if rows.Len <= 2*n {
		return rows
	}
	return vector.ConcatBatches(a, []vector.Batch{rows.Slice(a, 0, n), rows.Slice(a, rows.Len-n, rows.Len)})
}

// Run passes on all rows in order, a piece at a time, with the result of each call.
func (l *LargePartition) Run(a *vector.Arena, yield func(rows vector.Batch, results []*vector.Vector) error) error {
	for i := range l.summaries {
		if c, s := &l.program.calls[i], &l.summaries[i]; c.overWholePartition() {
			results, err := c.aggregate.Finish(l.arena, s.partials.Export(l.arena, 0, 1))
			if err != nil {
				return err
			}
			s.total = results[0]
		} else if s.values != nil {
			s.values = []vector.Batch{vector.ConcatBatches(l.arena, s.values)}
		}
	}
	for first, size, margin := 0, PieceBatches, 1; first < l.batches.Len(); {
		mark, end := a.Mark(), min(first+size, l.batches.Len())
		p, err := l.read(a, first, end, margin)
		if err != nil {
			return err
		}
		if !p.findFrames() {
			size, margin = 2*size, 2*margin
		} else if first, err = end, p.compute(yield); err != nil {
			return err
		}
		a.Release(mark)
	}
	return nil
}

// A piece is the batches from lo up to hi of a large partition, of whose rows those from up to to are wanted.
type piece struct {
	sorted
	whole        *LargePartition
	lo, hi       int
	from, to     int
	starts, ends [][]int32 // of the wanted rows' frames, for each call that has some
}

func (l *LargePartition) read(a *vector.Arena, first, end, margin int) (*piece, error) {
	p := &piece{whole: l, lo: max(first-margin, 0), hi: min(end+margin, l.batches.Len())}
	batches := make([]vector.Batch, p.hi-p.lo)
	for i := range batches {
		var err error
		if batches[i], err = l.batches.Read(a, p.lo+i); err != nil {
			return nil, err
		}
	}
	offset, rows := l.starts[p.lo], vector.ConcatBatches(a, batches)
	p.from, p.to, p.sorted = l.starts[first]-offset, l.starts[end]-offset, *l.program.newSorted(a, rows, nil)
	p.extents = &runs{starts: filled(a, rows.Len, -offset), stops: filled(a, rows.Len, int(l.batches.Rows())-offset)}
	return p, nil
}

// findFrames reports false if a wanted row's frame may go beyond the margin.
func (p *piece) findFrames() bool {
	inside := func(bounds []int32) bool {
		lowest, highest := simd.MinMax(bounds[p.from:p.to])
		return (lowest > 0 || p.lo == 0) && (int(highest) < p.rows.Len || p.hi == p.whole.batches.Len())
	}
	p.starts, p.ends = make([][]int32, len(p.program.calls)), make([][]int32, len(p.program.calls))
	for i := range p.program.calls {
		c := &p.program.calls[i]
		if c.Function == "cume_dist" && !inside(p.peerGroups().end(p.arena)) {
			return false
		}
		if c.overWholePartition() || c.aggregate == nil && !slices.Contains([]string{"first_value", "last_value", "nth_value"}, c.Function) {
			continue
		}
		starts, ends := p.frames(c)
		if c.Frame.Start.Kind != plan.Unbounded && !inside(starts) || c.Frame.End.Kind != plan.Unbounded && !inside(ends) {
			return false
		}
		p.starts[i], p.ends[i] = starts[p.from:p.to], ends[p.from:p.to]
	}
	return true
}

// shiftedFrames returns the frames of call i, as positions among n things of which the rows come after the first few.
func (p *piece) shiftedFrames(i, few, n int) (starts, ends []int32) {
	shift := func(bounds []int32, bound plan.Bound, unbounded int) []int32 {
		shifted := filled(p.arena, len(bounds), unbounded)
		if bound.Kind != plan.Unbounded {
			simd.MulAdd(shifted, bounds, 1, int32(few))
		}
		return shifted
	}
	frame := p.program.calls[i].Frame
	return shift(p.starts[i], frame.Start, 0), shift(p.ends[i], frame.End, n)
}

func (p *piece) compute(yield func(vector.Batch, []*vector.Vector) error) (err error) {
	a, results := p.arena, p.arena.Vectors(len(p.program.calls))
	p.continuePeers()
	for i := range results {
		switch c, s := &p.program.calls[i], &p.whole.summaries[i]; {
		case s.total != nil:
			results[i] = vector.Repeat(a, s.total, 0, p.to-p.from)
		case c.aggregate != nil:
			if results[i], err = p.aggregate(i); err != nil {
				return err
			}
		case c.reach() > 0:
			results[i] = p.pick(i)
		default:
			results[i] = vector.Slice(a, p.analytic(c), p.from, p.to)
		}
	}
	return yield(p.rows.Slice(a, p.from, p.to), results)
}

// continuePeers makes the ranks go on from those of the last piece, whose last row lies in the margin.
func (p *piece) continuePeers() {
	if !slices.ContainsFunc(p.program.calls, func(c call) bool { return slices.Contains([]string{"rank", "dense_rank", "percent_rank"}, c.Function) }) {
		return
	}
	l, offset := p.whole, int32(p.whole.starts[p.lo])
	starts, numbers := p.peerGroups().start(p.arena), p.peerGroups().numbers(p.arena)
	if p.lo > 0 {
		for row := 0; row < len(starts) && starts[row] == 0; row++ {
			starts[row] = l.firstPeer - offset
		}
		p.earlierPeerGroups = l.denseRank - numbers[p.from-1]
	}
	l.firstPeer, l.denseRank = starts[p.to-1]+offset, numbers[p.to-1]+p.earlierPeerGroups
}

func (p *piece) aggregate(i int) (*vector.Vector, error) {
	a, c, batches := p.arena, &p.program.calls[i], p.whole.batches.Len()
	var beyond aggregate.Beyond
	few, n := 0, p.rows.Len
	if partials := p.whole.summaries[i].partials; partials != nil {
		beyond = aggregate.Beyond{Before: partials.Export(a, 0, p.lo), After: partials.Export(a, p.hi, batches)}
		few, n = p.lo, p.lo+n+batches-p.hi
	}
	starts, ends := p.shiftedFrames(i, few, n)
	return c.overFrames(a, p.rows, beyond, starts, ends)
}

func (p *piece) pick(i int) *vector.Vector {
	a, c, s := p.arena, &p.program.calls[i], &p.whole.summaries[i]
	all := s.values[0]
	before, after := outermost(a, all.Slice(a, 0, s.starts[p.lo]), c.reach()), outermost(a, all.Slice(a, s.starts[p.hi], all.Len), c.reach())
	args := vector.ConcatBatches(a, []vector.Batch{before, c.inputs(a, p.rows), after})
	if p.starts[i] == nil {
		return vector.Slice(a, p.program.newSorted(a, args, nil).shifted(c, args), before.Len+p.from, before.Len+p.to)
	}
	starts, ends := p.shiftedFrames(i, before.Len, args.Len)
	return c.fromFrames(a, args.Columns[0], starts, ends)
}
