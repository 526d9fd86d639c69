package exec

import (
	"math"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sorting"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/vector"
)

// An orderer collects rows and yields them in the order of their first columns, on worker 0.
//
// When only the first rows are wanted, a worker now and then drops all others, and from then on
// takes only rows that beat its last. When memory is short, it sorts what it has and writes it out
// as a run; the runs are merged at the end.
type orderer struct {
	*operator
	orders      []sorting.Order
	offset, end int64
	bound       *topBound // nil unless scans can use it
	serialRows  int       // as in plan.Sort
	piles       perWorker[pile]
	rowBytes    atomic.Int64 // on average, in the run with the longest
}

// A pile is the rows that one worker has collected.
type pile struct {
	arena   *vector.Arena
	batches []vector.Batch
	rows    int64
	last    []*vector.Vector // keys that a row must beat, or nil
	runs    []sortedRun
}

func (op *operator) newOrderer(orders []sorting.Order, offset, end int64) *orderer {
	return &orderer{operator: op, orders: orders, offset: offset, end: end,
		piles: newPerWorker(op, func() *pile { return &pile{arena: vector.NewArena(op.mem)} })}
}

func (op *operator) sort(n *plan.Sort, d demand) error {
	if n.Count == 0 {
		return nil
	}
	var layout rowLayout
	var orders []sorting.Order
	for _, key := range n.Keys {
		layout, orders = append(layout, key.Expr), append(orders, key.Order())
	}
	output, o := layout.place(d.columns), op.newOrderer(orders, n.Offset, endOf(n.Offset, n.Count))
	o.serialRows = n.SerialRows
	var filters []runtimeFilter
	if first := layout[0].Uncast(); n.Count != plan.NoLimit && first.Op == expr.ColumnRef {
		o.bound = &topBound{order: orders[0], keyType: first.Type}
		filters = []runtimeFilter{{first.ID, o.bound}}
	} else if n.Count == plan.NoLimit && n.Offset == 0 {
		filters = d.filters
	}
	if err := op.pullExprs(n.Input, layout, filters, o.add); err != nil {
		return err
	}
	return o.drain(func(w *worker, rows vector.Batch) error { return d.consume(w, pick(w.arena, rows, output)) })
}

func (o *orderer) add(w *worker, rows vector.Batch) error {
	p := o.piles.of(w)
	if p.last != nil {
		mask := sorting.NotAfter(w.arena, o.orders, rows.Columns, p.last, false)
		if rows = rows.Gather(w.arena, vector.Positions(w.arena, mask)); rows.Len == 0 {
			return nil
		}
	}
	p.batches, p.rows = append(p.batches, rows.Clone(p.arena)), p.rows+int64(rows.Len)
	const spareRows = 256
	if (p.rows-spareRows)/2 >= o.end {
		o.dropLosers(w, p)
	}
	// Sorting takes a second copy of the rows, and working memory.
	if p.rows > math.MaxInt32/int64(2*len(o.workers)) || o.Scratch.WantedFor(o.mem, o.mem.Used()+p.rows*int64(len(o.workers))*sorting.BytesPerRow) {
		return o.writeRun(w, p)
	}
	return nil
}

// sorted joins batches, and returns their rows from position from up to to.
func (o *orderer) sorted(a *vector.Arena, batches []vector.Batch, from, to int64, parallel sorting.Parallel) (vector.Batch, []int32, error) {
	rows := vector.ConcatBatches(a, batches)
	to = min(to, int64(rows.Len))
	order, err := sorting.Sort(a, rows.Columns[:len(o.orders)], o.orders, int(min(from, to)), int(to), parallel)
	return rows, order, err
}

func (o *orderer) dropLosers(w *worker, p *pile) {
	defer w.arena.Release(w.arena.Mark())
	rows := vector.ConcatBatches(w.arena, p.batches)
	winners := sorting.Select(w.arena, rows.Columns[:len(o.orders)], o.orders, int(o.end))
	old := p.arena
	p.arena = vector.NewArena(o.mem)
	kept := rows.CloneRows(p.arena, winners)
	old.Close()
	p.batches, p.rows = append(p.batches[:0], kept), o.end
	p.last = leading(kept, len(o.orders)).Slice(p.arena, kept.Len-1, kept.Len).Columns
	if o.bound != nil {
		o.bound.tighten(p.last[0].Value(0))
	}
}

func (o *orderer) writeRun(w *worker, p *pile) error {
	if p.rows == 0 {
		return nil
	}
	defer w.arena.Release(w.arena.Mark())
	rows, order, err := o.sorted(w.arena, p.batches, 0, o.end, nil)
	if err != nil {
		return err
	}
	run := spill.NewBuffer(o.Scratch, o.mem)
	o.rowBytes.Store(max(o.rowBytes.Load(), int64(p.arena.Handed())/p.rows))
	err = o.inBlocks(w, rows, order, func(_ *worker, rows vector.Batch) error { return o.extend(run, rows) })
	p.arena.Close()
	p.batches, p.rows, p.last, p.runs = nil, 0, nil, append(p.runs, &spilledRun{Buffer: run})
	return err
}

// inBlocks passes on rows in an order, few enough at a time to be a block of a run.
func (o *orderer) inBlocks(w *worker, rows vector.Batch, order []int32, consume consumer) error {
	return inStepsOf(w, len(order), spill.RowsPerBlock(o.batchSize, o.rowBytes.Load()), func(from, to int) error {
		return consume(w, rows.Gather(w.arena, order[from:to]))
	})
}

func (o *orderer) extend(run *spill.Buffer, rows vector.Batch) error {
	if err := run.Append(rows); err != nil {
		return err
	}
	if err := run.Spill(); err != nil {
		return err
	}
	return o.checkpoint()
}

// drain yields the wanted rows.
func (o *orderer) drain(consume consumer) error {
	piles := o.piles.all()
	var batches []vector.Batch
	for _, p := range piles {
		if batches = append(batches, p.batches...); p.runs != nil {
			return o.drainRuns(piles, consume)
		}
	}
	if len(batches) == 0 {
		return nil
	}
	rows, order, err := o.sorted(vector.NewArena(o.mem), batches, o.offset, o.end, o.lendWorkers)
	if err != nil {
		return err
	}
	yield := func(w *worker, order []int32) error { return o.inBlocks(w, rows, order, consume) }
	serial, stretches := order, 0
	if o.serialRows > 0 && len(order) >= 3*o.serialRows {
		serial, stretches = order[:o.serialRows], min(len(o.workers), len(order)/o.serialRows-1)
	}
	err = o.runTasks(1, (len(serial)+taskRows-1)/taskRows, func(w *worker, task int) error {
		return yield(w, serial[task*taskRows:min((task+1)*taskRows, len(serial))])
	})
	if err != nil || stretches == 0 {
		return err
	}
	rest := order[len(serial):]
	return o.runTasks(stretches, stretches, func(w *worker, task int) error {
		return yield(w, rest[task*len(rest)/stretches:(task+1)*len(rest)/stretches])
	})
}
