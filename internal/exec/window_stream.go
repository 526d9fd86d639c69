package exec

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/exec/window"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A windowStream takes rows in order, and computes them whenever it has enough whole partitions.
// It does not hold a partition that goes on for many batches.
type windowStream struct {
	*windowing
	arena   *vector.Arena
	batches []vector.Batch
	rows    int

	large    *window.LargePartition // nil unless rows go there
	largeKey vector.Batch           // in arena
}

func (v *windowing) newStream() *windowStream {
	return &windowStream{windowing: v, arena: vector.NewArena(v.mem)}
}

func (s *windowStream) add(w *worker, rows vector.Batch) error {
	a, keys := w.arena, len(s.node.PartitionBy)
	if s.large != nil {
		both := vector.ConcatBatches(a, []vector.Batch{s.largeKey, leading(rows, keys)})
		end := slices.Index(window.Changes(a, both.Len, both.Columns)[1:], true)
		if end < 0 {
			return s.large.Add(a, rows)
		}
		if err := s.finishWith(w, rows.Slice(a, 0, end)); err != nil {
			return err
		}
		rows = rows.Slice(a, end, rows.Len)
	}
	if keys > 0 && s.rows >= s.batchSize {
		if cut := s.lastOpening(a, rows); cut > 0 {
			if err := s.finishWith(w, rows.Slice(a, 0, cut)); err != nil {
				return err
			}
			rows = rows.Slice(a, cut, rows.Len)
		}
	}
	s.batches, s.rows = append(s.batches, rows.Clone(s.arena)), s.rows+rows.Len
	if len(s.batches) > window.PieceBatches || s.Scratch.Forced() {
		return s.startLarge(w)
	}
	return nil
}

// lastOpening returns where the last partition in rows starts.
func (s *windowStream) lastOpening(a *vector.Arena, rows vector.Batch) int {
	opens := vector.Positions(a, window.Changes(a, rows.Len, rows.Columns[:len(s.node.PartitionBy)]))
	return int(opens[len(opens)-1])
}

// startLarge computes the whole partitions that are held, and makes the last a large one.
func (s *windowStream) startLarge(w *worker) error {
	a := w.arena
	rows := vector.ConcatBatches(a, s.batches)
	cut, step := s.lastOpening(a, rows), (rows.Len+len(s.batches)-1)/len(s.batches)
	if cut > 0 {
		if err := s.compute(w, rows.Slice(a, 0, cut)); err != nil {
			return err
		}
	}
	s.large = s.program.NewLargePartition(s.Scratch, s.mem)
	for from := cut; from < rows.Len; from += step {
		if err := s.large.Add(a, rows.Slice(a, from, min(from+step, rows.Len))); err != nil {
			return err
		}
	}
	key := leading(rows, len(s.node.PartitionBy)).Slice(a, cut, cut+1).Clone(a)
	s.arena.Reset()
	s.batches, s.rows, s.largeKey = nil, 0, key.Clone(s.arena)
	return nil
}

// finishWith is finish after some more rows.
func (s *windowStream) finishWith(w *worker, rows vector.Batch) error {
	if s.large == nil {
		s.batches = append(s.batches, rows)
	} else if rows.Len > 0 {
		if err := s.large.Add(w.arena, rows); err != nil {
			return err
		}
	}
	return s.finish(w)
}

// finish computes the rows that it has been given, which must end with a partition.
func (s *windowStream) finish(w *worker) error {
	defer s.arena.Reset()
	if large := s.large; large != nil {
		defer large.Close()
		s.large = nil
		return large.Run(w.arena, func(rows vector.Batch, results []*vector.Vector) error { return s.yield(w, rows, results) })
	}
	if len(s.batches) == 0 {
		return nil
	}
	rows := vector.ConcatBatches(w.arena, s.batches)
	s.batches, s.rows = nil, 0
	return s.compute(w, rows)
}

func (s *windowStream) close() {
	if s.arena.Close(); s.large != nil {
		s.large.Close()
	}
}
