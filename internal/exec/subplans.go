package exec

import (
	"maps"
	"slices"
	"sync"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// parameters are the results of the scalar subqueries that have run, as literals.
type parameters map[expr.ColumnID]*expr.Expr

func (p parameters) clone() parameters {
	copied := parameters{}
	maps.Copy(copied, p)
	return copied
}

// bind replaces the parameters in e with the results of their subqueries.
func (op *operator) bind(e *expr.Expr) (bound *expr.Expr, err error) {
	if len(op.Plan.Scalars) == 0 {
		return e, nil
	}
	bound = e.Rewrite(func(n *expr.Expr) *expr.Expr {
		if n.Op != expr.Param || err != nil {
			return n
		}
		if op.params[n.ID] == nil {
			i := slices.IndexFunc(op.Plan.Scalars, func(s *plan.Scalar) bool { return slices.Contains(s.Params, n.ID) })
			if err = op.runScalar(op.Plan.Scalars[i]); err != nil {
				return n
			}
		}
		return op.params[n.ID]
	})
	return bound, err
}

func (op *operator) runScalar(s *plan.Scalar) error {
	var mu sync.Mutex
	values, found := slices.Repeat([]types.Value{types.NullValue}, len(s.Columns)), false
	err := op.pull(s.Root, demand{columns: s.Columns, consume: func(_ *worker, rows vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		if found || rows.Len > 1 {
			return function.ErrSecondRow
		}
		for i, column := range rows.Columns {
			values[i] = column.Value(0)
		}
		found = true
		return nil
	}})
	for i, c := range s.Columns {
		op.params[s.Params[i]] = expr.NewLiteral(c.Type, values[i])
	}
	return err
}

// sharedRows is the result of a subplan, kept for those who read it.
type sharedRows struct {
	mem     *memory.Tracker
	buffers perWorker[spill.Buffer]
}

func (op *operator) newSharedRows() *sharedRows {
	mem := op.execution.mem.Child("shared rows", 0)
	return &sharedRows{mem, newPerWorker(op, func() *spill.Buffer { return spill.NewBuffer(op.Scratch, mem) })}
}

func (s *sharedRows) add(w *worker, rows vector.Batch) error { return s.buffers.of(w).Append(rows) }

func (s *sharedRows) count() (rows int64) {
	for _, buffer := range s.buffers.all() {
		rows += buffer.Rows()
	}
	return rows
}

func (s *sharedRows) close() {
	for _, buffer := range s.buffers.all() {
		buffer.Close()
	}
	s.mem.Close()
}

// sharedRowsOf runs a shared subplan unless it has run. For the ID of a recursion, it returns the rows
// of the last round, or nil before the first.
func (op *operator) sharedRowsOf(id expr.ColumnID) (*sharedRows, error) {
	if known, ok := op.shared.Load(id); ok {
		return known.(*sharedRows), nil
	}
	shared := op.Plan.SharedPlan(id)
	if shared == nil {
		return nil, nil
	}
	rows := op.newSharedRows()
	err := op.pull(shared.Root, demand{columns: shared.Columns, consume: rows.add})
	op.shared.Store(id, rows)
	return rows, err
}

func (op *operator) sharedScan(n *plan.SharedScan, d demand) error {
	source, err := op.sharedRowsOf(n.Source)
	if err != nil {
		return err
	}
	selection, err := op.newSelection(n.Output, nil, d, source.count())
	if err != nil {
		return err
	}
	const batchesPerTask = 16
	type task struct {
		buffer *spill.Buffer
		from   int
	}
	var tasks []task
	for _, buffer := range source.buffers.all() {
		for from := 0; from < buffer.Len(); from += batchesPerTask {
			tasks = append(tasks, task{buffer, from})
		}
	}
	positions := make([]int, len(selection.reads))
	for i, at := range selection.reads {
		positions[i] = n.Positions[at]
	}
	return op.parallelFor(source.count(), len(tasks), func(w *worker, t int) error {
		for i := tasks[t].from; i < min(tasks[t].from+batchesPerTask, tasks[t].buffer.Len()); i++ {
			rows, err := tasks[t].buffer.Read(w.arena, i)
			if err == nil {
				err = selection.consume(w, pick(w.arena, rows, positions))
			}
			if w.arena.Reset(); err != nil {
				return err
			}
		}
		return nil
	})
}

func typesOf(columns []expr.Column) []types.Type {
	columnTypes := make([]types.Type, len(columns))
	for i, c := range columns {
		columnTypes[i] = c.Type
	}
	return columnTypes
}
