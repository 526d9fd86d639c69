package exec

import (
	"github.com/oribi-sql/oribi/internal/exec/hashtable"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/vector"
)

// partition sends rows, and all that b has collected before, to b's partitions.
func (j *hashJoin) partition(w *worker, b *joinBuilder, rows ...vector.Batch) error {
	if b.partitioner == nil {
		b.partitioner = spill.NewPartitioner(j.Scratch, j.mem.Child("build partitions", 0), len(j.keys), 0)
	}
	defer b.arena.Close()
	rows, b.batches = append(b.batches, rows...), nil
	for _, batch := range rows {
		if err := b.partitioner.Append(w.arena, batch); err != nil {
			return err
		}
	}
	return nil
}

func (j *hashJoin) joinByPartitions(probeFilters []runtimeFilter) error {
	j.stats.notes = []string{"partitioned to fit memory"}
	builders := j.builders.all()
	build := make(spill.Partitions, len(builders))
	defer build.Close()
	err := j.parallel(len(builders), func(w *worker, i int) error {
		if err := j.partition(w, builders[i]); err != nil {
			return err
		}
		build[i] = builders[i].partitioner
		return build[i].Flush(w.arena)
	})
	if err != nil {
		return err
	}
	probeFilters = append(probeFilters, j.keyFilters(func(a *vector.Arena, key int, use func(*vector.Vector)) error {
		return build.Read(a, 0, spill.Fanout, func(rows vector.Batch) error {
			use(rows.Columns[key])
			return j.checkpoint()
		})
	}, nil)...)
	partitioners := j.newPartitioners(j.mem.Child("probe partitions", 0), len(j.keys))
	probe := spill.Partitions(partitioners.states)
	defer probe.Close()
	err = j.pullExprs(j.node.Left, j.probeLayout, probeFilters, func(w *worker, rows vector.Batch) error {
		return partitioners.of(w).Append(w.arena, rows)
	})
	if err != nil {
		return err
	}
	return j.eachRange(func(w *worker, r spill.Range) error { return j.joinRange(w, build, probe, r, 0) }, build, probe)
}

// tableRows returns how many build rows of that size one worker may put in a table.
func (j *hashJoin) tableRows(rows, rowBytes int64) int64 {
	if j.Scratch.Forced() {
		return max(rows/3, 1)
	}
	leastRows := int64(spill.RowsPerBlock(4096, rowBytes))
	rows = min(rows, maxTableRows)
	for rows > leastRows && !j.mem.Fits(2*int64(len(j.workers))*rows*(2*rowBytes+hashtable.JoinIndexBytesPerRow)) {
		rows = (rows + 1) / 2
	}
	return rows
}

// joinRange joins some partitions. If their build rows do not fit, it splits them further. Where
// that cannot help, as when one key has most rows, it joins a piece of the build rows at a time.
func (j *hashJoin) joinRange(w *worker, build, probe spill.Partitions, r spill.Range, level int) error {
	total := build.Rows(r.From, r.To)
	pieceRows := j.tableRows(total, build.RowBytes())
	if pieceRows < total && len(j.keys) > 0 && j.maySplit(level) {
		return j.splitRange(w, r, len(j.keys), level+1, func(r spill.Range, parts []spill.Partitions) error {
			return j.joinRange(w, parts[0], parts[1], r, level+1)
		}, build, probe)
	}
	mem := j.mem.Child("join partition", 0)
	defer mem.Close()
	pass := joinPass{hashJoin: j, probe: probe, Range: r, lasting: vector.NewArena(mem), single: pieceRows >= total}
	if total == 0 {
		return pass.run(w, mem, j.noBuildRows(pass.lasting), true)
	}
	piece := vector.NewArena(mem)
	var batches []vector.Batch
	var held int64
	return build.Read(w.arena, r.From, r.To, func(rows vector.Batch) error {
		batches, held, total = append(batches, rows.Clone(piece)), held+int64(rows.Len), total-int64(rows.Len)
		if held < pieceRows && total > 0 {
			return nil
		}
		defer piece.Close()
		whole := vector.ConcatBatches(piece, batches)
		batches, held = batches[:0], 0
		return pass.run(w, mem, whole, total == 0)
	})
}

// A joinPass takes the probe rows of some partitions past one piece of their build rows after another.
type joinPass struct {
	*hashJoin
	spill.Range
	probe   spill.Partitions
	single  bool
	lasting *vector.Arena
	found   []findings // for each probe batch, unless there is a single piece
}

func (p *joinPass) run(w *worker, parent *memory.Tracker, build vector.Batch, last bool) error {
	mem := parent.Child("join table", 0)
	defer mem.Close()
	t, err := p.newTable(mem, w.arena, build, nil)
	if err != nil {
		return err
	}
	batch := 0
	err = p.probe.Read(w.arena, p.From, p.To, func(rows vector.Batch) error {
		return p.inBatches(w, rows, func(w *worker, rows vector.Batch) error {
			found := p.findingsFor(w.arena, batch, rows.Len)
			batch++
			if err := p.match(w, t, rows, found); err != nil {
				return err
			}
			if !last {
				return p.checkpoint()
			}
			return p.settle(w, rows, found)
		})
	})
	if err != nil || t.matched == nil {
		return err
	}
	return p.settleBuildRows(w, t, 0, t.Len)
}

func (p *joinPass) findingsFor(a *vector.Arena, batch, rows int) findings {
	if p.single || !p.kind.YieldsLeft() {
		return p.newFindings(a, rows)
	}
	if batch == len(p.found) {
		p.found = append(p.found, p.newFindings(p.lasting, rows))
	}
	return p.found[batch]
}
