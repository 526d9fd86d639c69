package exec

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/vector"
)

const (
	// maxSplits bounds how often a partition is split again. What is too large then is mostly one key.
	maxSplits = 2
	// rangeRows is the least number of rows that a task takes from partitions.
	rangeRows = 16 << 10
)

func (op *operator) newPartitioners(mem *memory.Tracker, keys int) perWorker[spill.Partitioner] {
	return newPerWorker(op, func() *spill.Partitioner { return spill.NewPartitioner(op.Scratch, mem, keys, 0) })
}

// eachRange flushes sets of partitions, and works through them on all workers.
func (op *operator) eachRange(run func(w *worker, r spill.Range) error, sets ...spill.Partitions) error {
	if err := op.flushAll(sets...); err != nil {
		return err
	}
	ranges := spill.Ranges(rangeRows, sets...)
	return op.parallel(len(ranges), func(w *worker, task int) error { return run(w, ranges[task]) })
}

func (op *operator) flushAll(sets ...spill.Partitions) error {
	partitioners := slices.Concat(sets...)
	return op.parallel(len(partitioners), func(w *worker, i int) error { return partitioners[i : i+1].Flush(w.arena) })
}

func (op *operator) maySplit(level int) bool {
	return level < maxSplits && (level == 0 || !op.Scratch.Forced())
}

// splitRange partitions some partitions of sets again, and works through the parts on one worker.
func (op *operator) splitRange(w *worker, r spill.Range, keys, level int, run func(spill.Range, []spill.Partitions) error, sets ...spill.Partitions) error {
	mem := op.mem.Child("split partition", 0)
	defer mem.Close()
	parts := make([]spill.Partitions, len(sets))
	for i, set := range sets {
		partitioner := spill.NewPartitioner(op.Scratch, mem, keys, level)
		parts[i] = spill.Partitions{partitioner}
		defer parts[i].Close()
		err := set.Read(w.arena, r.From, r.To, func(rows vector.Batch) error {
			if err := op.checkpoint(); err != nil {
				return err
			}
			return partitioner.Append(w.arena, rows)
		})
		if err == nil {
			err = partitioner.Flush(w.arena)
		}
		if err != nil {
			return err
		}
	}
	for _, part := range spill.Ranges(rangeRows/4, parts...) {
		if err := run(part, parts); err != nil {
			return err
		}
	}
	return nil
}
