package exec

import (
	"math"
	"slices"
	"sort"

	"github.com/oribi-sql/oribi/internal/sorting"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/vector"
)

// mergeWidth is how many runs are merged at once, each with one batch in memory.
const mergeWidth = 24

func (o *orderer) drainRuns(piles []*pile, consume consumer) error {
	o.stats.notes = []string{"sorted on disk"}
	if err := o.parallel(len(piles), func(w *worker, i int) error { return o.writeRun(w, piles[i]) }); err != nil {
		return err
	}
	var runs []sortedRun
	for _, p := range piles {
		runs = append(runs, p.runs...)
	}
	for len(runs) > mergeWidth {
		merged := make([]sortedRun, (len(runs)+mergeWidth-1)/mergeWidth)
		err := o.parallel(len(merged), func(w *worker, i int) (err error) {
			run := spill.NewBuffer(o.Scratch, o.mem)
			merged[i] = &spilledRun{Buffer: run}
			for m := o.newMerge(runs[i*mergeWidth:min((i+1)*mergeWidth, len(runs))], 0); len(m.fronts) > 0 && err == nil; {
				err = m.step(w, func(_ *worker, rows vector.Batch) error { return o.extend(run, rows) })
			}
			return err
		})
		if runs = merged; err != nil {
			return err
		}
	}
	return o.mergeAll(runs, consume)
}

func (o *orderer) mergeAll(runs []sortedRun, consume consumer) (err error) {
	m := o.newMerge(runs, o.offset)
	for len(m.fronts) > 0 && err == nil {
		err = o.alone(func(w *worker) error { return m.step(w, consume) })
	}
	for _, unfinished := range m.fronts { // as when a LIMIT above has its rows
		unfinished.run.close()
	}
	return err
}

// A sortedRun gives rows in order.
type sortedRun interface {
	// next returns a batch in a, which is empty at the end.
	next(w *worker, a *vector.Arena) (vector.Batch, error)
	close()
}

type spilledRun struct {
	*spill.Buffer
	read int
}

func (r *spilledRun) next(_ *worker, a *vector.Arena) (vector.Batch, error) {
	if r.read == r.Len() {
		return vector.Batch{}, nil
	}
	r.read++
	return r.Read(a, r.read-1)
}

func (r *spilledRun) close() { r.Close() }

// A merge yields the rows of sorted runs in order. Of the batches at the front of the runs, one ends
// first; no row further back can come before that end, so all rows up to it are sorted together.
type merge struct {
	*orderer
	fronts     []*runFront
	skip, left int64
}

type runFront struct {
	run   sortedRun
	arena *vector.Arena
	rows  vector.Batch
	taken int // of rows
}

func (o *orderer) newMerge(runs []sortedRun, skip int64) *merge {
	m := &merge{orderer: o, skip: skip, left: o.end}
	for _, run := range runs {
		m.fronts = append(m.fronts, &runFront{run: run, arena: vector.NewArena(o.mem)})
	}
	return m
}

// advance fetches a batch for each run that has none left, and drops the runs that are used up.
func (m *merge) advance(w *worker) (err error) {
	m.fronts = slices.DeleteFunc(m.fronts, func(f *runFront) bool {
		if f.taken == f.rows.Len && m.left > 0 && err == nil {
			f.arena.Reset()
			f.rows, err = f.run.next(w, f.arena)
			f.taken = 0
		}
		if m.left > 0 && f.taken < f.rows.Len {
			return false
		}
		f.run.close()
		f.arena.Close()
		return true
	})
	return err
}

func (m *merge) step(w *worker, consume consumer) error {
	a := w.arena
	defer a.Release(a.Mark())
	if err := m.advance(w); err != nil || len(m.fronts) == 0 {
		return err
	}
	end := slices.MinFunc(m.fronts, func(x, y *runFront) int {
		return sorting.CompareRows(m.orders, x.rows.Columns, x.rows.Len-1, y.rows.Columns, y.rows.Len-1)
	}).rows
	var ready []vector.Batch
	for _, f := range m.fronts {
		n := sort.Search(f.rows.Len-f.taken, func(i int) bool {
			return sorting.CompareRows(m.orders, f.rows.Columns, f.taken+i, end.Columns, end.Len-1) > 0
		})
		if n > 0 {
			ready, f.taken = append(ready, f.rows.Slice(a, f.taken, f.taken+n)), f.taken+n
		}
	}
	rows, order, err := m.sorted(a, ready, m.skip, min(m.left, math.MaxInt32), nil)
	if m.skip, m.left = max(m.skip-int64(rows.Len), 0), m.left-int64(rows.Len); err != nil {
		return err
	}
	return m.inBlocks(w, rows, order, consume)
}
