package exec

import (
	"math"
	"slices"
	"sync"

	"github.com/oribi-sql/oribi/internal/exec/hashtable"
	"github.com/oribi-sql/oribi/internal/exec/window"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sorting"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A windowing splits rows by the hash of their PARTITION BY keys, and sorts and computes each part
// on its own; aggregates of whole partitions need no sort. A part that does not fit memory is sorted
// on disk instead, and computed as it comes back.
type windowing struct {
	*operator
	node    *plan.Window
	program *window.Program
	output  []int // among the program's inputs and then the calls
	out     consumer
}

const (
	// windowBytesPerRow is about the working memory of computing the calls.
	windowBytesPerRow = 64
	// Up to this many batches of sorted rows are computed at once, which spares a copy.
	maxBatchesAtOnce = 256
)

func (op *operator) window(n *plan.Window, d demand) error {
	v := &windowing{operator: op, node: n, program: window.Compile(op.Functions, n), out: d.consume}
	columns := n.Columns()
	v.output = positionsIn(columns[len(columns)-len(n.Calls):], d.columns)
	var kept []expr.Column
	for i, call := range v.output {
		if call < 0 {
			kept = append(kept, d.columns[i])
		}
	}
	layout := rowLayout(v.program.Inputs)
	passed := layout.place(kept)
	for i, call := range v.output {
		if v.output[i] = len(layout) + call; call < 0 {
			v.output[i], passed = passed[0], passed[1:]
		}
	}
	if len(n.PartitionBy) == 0 {
		return v.sortAndStream(func(add consumer) error { return op.pullExprs(n.Input, layout, nil, add) })
	}
	// A filter on a partition key drops whole partitions, which leaves the others as they were.
	filters := slices.DeleteFunc(slices.Clone(d.filters), func(f runtimeFilter) bool {
		return !slices.ContainsFunc(n.PartitionBy, func(e *expr.Expr) bool { return e.Op == expr.ColumnRef && e.ID == f.column })
	})
	partitioners := op.newPartitioners(op.mem, len(n.PartitionBy))
	parts := spill.Partitions(partitioners.states)
	defer parts.Close()
	ranks, tallies := newPerWorker(op, v.newRankFilter), newPerWorker(op, v.newTally)
	err := op.pullExprs(n.Input, layout, filters, func(w *worker, rows vector.Batch) error {
		if t := tallies.of(w); t.table != nil {
			return v.addToTally(w, t, rows, partitioners)
		}
		if rows = ranks.of(w).apply(w.arena, rows); rows.Len == 0 {
			return nil
		}
		return partitioners.of(w).Append(w.arena, rows)
	})
	if err == nil {
		err = v.finishTallies(tallies.all(), partitioners)
	}
	if err != nil {
		return err
	}
	return v.computePartitions(parts)
}

func (v *windowing) computePartitions(parts spill.Partitions) error {
	var mu sync.Mutex
	var oversized []spill.Range
	err := v.eachRange(func(w *worker, r spill.Range) error {
		needed := parts.Rows(r.From, r.To) * (3*parts.RowBytes() + sorting.BytesPerRow + windowBytesPerRow)
		if v.Scratch.Forced() || !v.mem.Fits(needed*int64(len(v.workers))) {
			mu.Lock()
			defer mu.Unlock()
			oversized = append(oversized, r)
			return nil
		}
		return v.computeRange(w, parts, r)
	}, parts)
	for i := 0; i < len(oversized) && err == nil; i++ {
		err = v.sortAndStream(func(add consumer) error {
			return v.alone(func(w *worker) error {
				return parts.Read(w.arena, oversized[i].From, oversized[i].To, func(rows vector.Batch) error { return add(w, rows) })
			})
		})
	}
	return err
}

func (v *windowing) computeRange(w *worker, parts spill.Partitions, r spill.Range) error {
	held := vector.NewArena(v.mem)
	defer held.Close()
	var batches []vector.Batch
	err := parts.Read(w.arena, r.From, r.To, func(rows vector.Batch) error {
		batches = append(batches, rows.Clone(held))
		return nil
	})
	if err != nil {
		return err
	}
	if v.program.Totals != nil {
		return v.computeTotals(w, batches, parts.Rows(r.From, r.To))
	}
	ranks := v.newRankFilter()
	defer ranks.mem.Close()
	rows := ranks.apply(w.arena, vector.ConcatBatches(w.arena, batches))
	order, err := sorting.Sort(w.arena, rows.Columns[:len(v.program.Orders)], v.program.Orders, 0, rows.Len, nil)
	if err != nil {
		return err
	}
	if rows.Len <= maxBatchesAtOnce*v.batchSize {
		return v.compute(w, rows.Gather(w.arena, order))
	}
	stream := v.newStream()
	defer stream.close()
	if err := v.inSteps(w, rows.Len, func(from, to int) error { return stream.add(w, rows.Gather(w.arena, order[from:to])) }); err != nil {
		return err
	}
	return stream.finish(w)
}

func (v *windowing) newGroups(mem *memory.Tracker, expectedRows int64) *hashtable.Groups {
	var keyTypes []types.Type
	for _, key := range v.node.PartitionBy {
		keyTypes = append(keyTypes, key.Type)
	}
	return hashtable.NewGroups(mem, keyTypes, expectedRows)
}

// compute yields whole partitions that are in order.
func (v *windowing) compute(w *worker, rows vector.Batch) error {
	results, err := v.program.Run(w.arena, rows)
	if err != nil {
		return err
	}
	return v.yield(w, rows, results)
}

func (v *windowing) yield(w *worker, rows vector.Batch, results []*vector.Vector) error {
	return v.inBatches(w, pick(w.arena, beside(w.arena, rows, results...), v.output), v.out)
}

// sortAndStream orders the rows that feed gives, and computes them as their partitions are complete.
func (v *windowing) sortAndStream(feed func(add consumer) error) error {
	stream := v.newStream()
	defer stream.close()
	if err := v.inOrder(feed, stream.add); err != nil {
		return err
	}
	return v.alone(stream.finish)
}

// inOrder passes the rows that feed gives to consume, sorted and a batch at a time.
func (v *windowing) inOrder(feed func(add consumer) error, consume consumer) error {
	if len(v.program.Orders) == 0 {
		var mu sync.Mutex
		return feed(func(w *worker, rows vector.Batch) error {
			mu.Lock()
			defer mu.Unlock()
			return consume(w, rows)
		})
	}
	sorter := &operator{execution: v.execution, mem: v.mem.Child("window sort", 0), stats: v.stats, depth: v.depth}
	defer sorter.mem.Close()
	o := sorter.newOrderer(v.program.Orders, 0, math.MaxInt64)
	if err := feed(o.add); err != nil {
		return err
	}
	return o.drain(consume)
}
