package exec

import (
	"slices"
	"sync"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/exec/hashtable"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// maxRecursion bounds the rounds of a recursive query, which would otherwise never end on a cycle.
const maxRecursion = 100_000

// recursive passes on each round's rows as they come, so that a LIMIT above can end it.
func (op *operator) recursive(n *plan.Recursive, d demand) error {
	op.recursing = true
	seen, wanted := op.newSeenRows(typesOf(n.Output)), positionsIn(n.Output, d.columns)
	defer seen.close()
	for round, branch := 0, n.Anchor; round <= maxRecursion; round, branch = round+1, n.Step {
		next := op.newSharedRows()
		yield := func(w *worker, rows vector.Batch) error {
			if err := next.add(w, rows); err != nil {
				return err
			}
			return d.consume(w, pick(w.arena, rows, wanted))
		}
		consume := yield
		if n.Distinct {
			consume = func(w *worker, rows vector.Batch) error { return seen.filter(w, rows, yield) }
		}
		err := op.pull(branch.Input, demand{columns: branch.Columns, consume: consume})
		if err == nil && seen.table == nil {
			err = seen.finishRound(next, yield)
		}
		op.forgetRound(n.ID)
		op.shared.Store(n.ID, next)
		if err != nil || next.count() == 0 {
			return err
		}
	}
	return errs.Resources("a recursive query still finds rows after %d rounds; give it a condition that ends it", maxRecursion)
}

// forgetRound frees the last round of a recursion, and the subplans that were computed from it.
func (op *operator) forgetRound(recursion expr.ColumnID) {
	forget := func(id expr.ColumnID) {
		if rows, ok := op.shared.LoadAndDelete(id); ok {
			rows.(*sharedRows).close()
		}
	}
	forget(recursion)
	for _, s := range op.Plan.Shared {
		if slices.Contains(s.Rounds, recursion) {
			forget(s.ID)
		}
	}
}

// seenRows lets each row of a recursive UNION through once. When its table outgrows memory, it keeps
// the rows in partitions instead. A round's rows then wait, partitioned too, for the end of the round.
type seenRows struct {
	*operator
	types          []types.Type
	mu             sync.Mutex
	tableMem       *memory.Tracker
	table          *hashtable.Groups // nil once the rows are partitioned
	known, waiting perWorker[spill.Partitioner]
}

func (op *operator) newSeenRows(columns []types.Type) *seenRows {
	mem := op.mem.Child("seen rows", 0)
	return &seenRows{operator: op, types: columns, tableMem: mem, table: hashtable.NewGroups(mem, columns, 0),
		known: op.newPartitioners(op.mem, len(columns)), waiting: op.newPartitioners(op.mem, len(columns))}
}

// added puts rows in a table, and returns those that were not there.
func added(a *vector.Arena, table *hashtable.Groups, rows vector.Batch) vector.Batch {
	before := table.Len()
	table.Assign(a, rows)
	return table.Keys(a, before, table.Len())
}

func (s *seenRows) filter(w *worker, rows vector.Batch, yield consumer) error {
	fresh, err := s.take(w, rows)
	if err != nil || fresh.Len == 0 {
		return err
	}
	return yield(w, fresh)
}

// take returns the rows that can be told to be new right now.
func (s *seenRows) take(w *worker, rows vector.Batch) (fresh vector.Batch, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.table == nil {
		return fresh, s.waiting.of(w).Append(w.arena, rows)
	}
	table := s.table
	if fresh = added(w.arena, table, rows).Clone(w.arena); !s.Scratch.Wanted(s.tableMem) {
		return fresh, nil
	}
	defer s.tableMem.Close()
	s.table, s.stats.notes = nil, []string{"partitioned to fit memory"}
	return fresh, s.inSteps(w, table.Len(), func(from, to int) error { return s.known.of(w).Append(w.arena, table.Keys(w.arena, from, to)) })
}

// finishRound yields the waiting rows that are new. They join the rest of the round's rows in round.
func (s *seenRows) finishRound(round *sharedRows, yield consumer) error {
	known, waiting := spill.Partitions(s.known.states), spill.Partitions(s.waiting.states)
	defer clear(waiting)
	defer waiting.Close()
	if err := s.flushAll(known, waiting); err != nil {
		return err
	}
	var touched []int
	for part := range spill.Fanout {
		if waiting.Rows(part, part+1) > 0 {
			touched = append(touched, part)
		}
	}
	err := s.parallel(len(touched), func(w *worker, task int) error {
		mem, part := s.mem.Child("seen partition", 0), touched[task]
		defer mem.Close()
		table := hashtable.NewGroups(mem, s.types, 0)
		err := known.Read(w.arena, part, part+1, func(rows vector.Batch) error {
			table.Assign(w.arena, rows)
			return s.checkpoint()
		})
		if err != nil {
			return err
		}
		return waiting.Read(w.arena, part, part+1, func(rows vector.Batch) error {
			if rows = added(w.arena, table, rows); rows.Len == 0 {
				return s.checkpoint()
			}
			return s.inBatches(w, rows, yield)
		})
	})
	if err != nil {
		return err
	}
	buffers := round.buffers.all()
	return s.parallel(len(buffers), func(w *worker, i int) error {
		return inStepsOf(w, buffers[i].Len(), 1, func(batch, _ int) error {
			rows, err := buffers[i].Read(w.arena, batch)
			if err != nil {
				return err
			}
			return s.known.of(w).Append(w.arena, rows)
		})
	})
}

func (s *seenRows) close() { spill.Partitions(slices.Concat(s.known.states, s.waiting.states)).Close() }
