package exec

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A tally is one worker's share of a window whose calls all aggregate whole partitions. While those
// are few, rows stay where they are, and look their results up at the end. When partitions are many or
// memory is short, the tally gives up, and its rows are split by hash like any window's.
type tally struct {
	table   *groupTable // nil once it has given up
	arena   *vector.Arena
	batches []vector.Batch // with each row's group in table as one more column
}

const maxTalliedPartitions = 16 << 10

func (v *windowing) newTotals(expectedRows int64) *groupTable {
	mem := v.mem.Child("window totals", 0)
	return &groupTable{mem: mem, program: v.program.Totals, keys: len(v.node.PartitionBy),
		groups: v.newGroups(mem, expectedRows), states: v.program.Totals.NewSet(mem)}
}

func (v *windowing) newTally() *tally {
	if v.program.Totals == nil {
		return &tally{}
	}
	table := v.newTotals(maxTalliedPartitions)
	return &tally{table: table, arena: vector.NewArena(table.mem)}
}

// addToTotals returns rows with their groups as one more column, which alone is in kept.
func (v *windowing) addToTotals(a, kept *vector.Arena, t *groupTable, rows vector.Batch) (vector.Batch, error) {
	defer a.Release(a.Mark())
	groups := t.assign(a, rows)
	return beside(kept, rows, vector.Clone(kept, vector.Narrow(a, vector.Of(a, groups)))), t.states.Update(a, groups, t.len(), pick(a, rows, v.program.TotalInputs))
}

// yieldTotals yields batches that addToTotals has returned, given the results of their groups.
func (v *windowing) yieldTotals(w *worker, batches []vector.Batch, totals vector.Batch) error {
	return inStepsOf(w, len(batches), 1, func(i, _ int) error {
		rows, last := batches[i], len(batches[i].Columns)-1
		return v.yield(w, leading(rows, last), totals.Gather(w.arena, vector.Int32s(w.arena, rows.Columns[last])).Columns)
	})
}

func (v *windowing) addToTally(w *worker, t *tally, rows vector.Batch, to perWorker[spill.Partitioner]) error {
	grouped, err := v.addToTotals(w.arena, t.arena, t.table, rows.Clone(t.arena))
	if err != nil {
		return err
	}
	t.batches = append(t.batches, grouped)
	if t.table.len() > maxTalliedPartitions || v.Scratch.Wanted(t.table.mem) {
		return t.giveUp(w, to)
	}
	return nil
}

func (t *tally) giveUp(w *worker, to perWorker[spill.Partitioner]) error {
	if t.table == nil {
		return nil
	}
	defer t.table.mem.Close()
	batches := t.batches
	t.table, t.batches = nil, nil
	for _, rows := range batches {
		if err := to.of(w).Append(w.arena, leading(rows, len(rows.Columns)-1)); err != nil {
			return err
		}
	}
	return nil
}

// finishTallies yields the rows of all tallies, unless one has given up. Then they all do.
func (v *windowing) finishTallies(tallies []*tally, to perWorker[spill.Partitioner]) error {
	if len(tallies) == 0 || slices.ContainsFunc(tallies, func(t *tally) bool { return t.table == nil }) {
		return v.parallel(len(tallies), func(w *worker, i int) error { return tallies[i].giveUp(w, to) })
	}
	a, merged := vector.NewArena(v.mem), tallies[0].table
	numbers, totals := make([][]int32, len(tallies)), vector.Batch{}
	err := v.alone(func(*worker) (err error) {
		numbers[0] = vector.Sequence(a, 0, merged.len())
		for i, t := range tallies[1:] {
			partials := t.table.export(a, 0, t.table.len())
			numbers[i+1] = merged.assign(a, partials)
			if err := merged.states.Merge(a, numbers[i+1], merged.len(), trailing(partials, merged.keys)); err != nil {
				return err
			}
		}
		totals, err = merged.finish(a)
		return err
	})
	if err != nil {
		return err
	}
	return v.parallel(len(tallies), func(w *worker, i int) error {
		return v.yieldTotals(w, tallies[i].batches, totals.Gather(w.arena, numbers[i]))
	})
}

// finish returns the results of all groups, which last as long as t and a.
func (t *groupTable) finish(a *vector.Arena) (vector.Batch, error) {
	results, err := t.program.Finish(a, t.states.Export(a, 0, t.len()))
	return vector.Batch{Len: t.len(), Columns: results}, err
}

// computeTotals yields whole partitions whose rows are mixed.
func (v *windowing) computeTotals(w *worker, batches []vector.Batch, rows int64) error {
	t := v.newTotals(rows)
	defer t.mem.Close()
	kept := vector.NewArena(t.mem)
	for i := range batches {
		var err error
		if batches[i], err = v.addToTotals(w.arena, kept, t, batches[i]); err != nil {
			return err
		}
	}
	totals, err := t.finish(w.arena)
	if err != nil {
		return err
	}
	return v.yieldTotals(w, batches, totals)
}
