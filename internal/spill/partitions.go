package spill

import (
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// Fanout is the number of partitions that rows are split into.
const Fanout = 256

// Rows are staged until there are enough that each partition's share is worth a loop, but few enough
// that they are still in the CPU's cache.
const (
	stagedRows  = 64 << 10
	stagedBytes = 1 << 20
	readRows    = 4096
)

// RowsPerBlock returns how many rows of some size to write or read at a time, up to most. An operator
// holds dozens of blocks at once, so those of long rows must be short.
func RowsPerBlock(most int, rowBytes int64) int {
	const blockBytesPerRow = 128
	return int(max(min(int64(most), int64(most)*blockBytesPerRow/max(rowBytes, 1)), 1))
}

// A Partitioner splits one worker's rows by the hash of their first columns, so that each part can
// be worked on alone: within the CPU's cache, on its own core, or within the memory limit.
//
// It keeps chunks, each a batch sorted by partition. To spill, it writes each partition's share of
// all chunks as one block.
type Partitioner struct {
	scratch *Scratch
	keys    int
	seed    uint64
	staging *vector.Arena
	staged  []vector.Batch
	pending int
	arena   *vector.Arena
	chunks  []chunk
	spilled [][]block // by partition; nil until the first spill
	rows    [Fanout]int64
	bytes   int64
}

type chunk struct {
	vector.Batch
	starts [Fanout + 1]int32
}

// Partitions is the partitioners of all workers, read together once they are flushed.
// Nil entries are skipped.
type Partitions []*Partitioner

// NewPartitioner splits by the first keys columns. Each level splits independently of the others,
// so a partition that is too large can be split again at the next.
func NewPartitioner(scratch *Scratch, mem *memory.Tracker, keys, level int) *Partitioner {
	return &Partitioner{scratch: scratch, keys: keys, seed: simd.Mix(uint64(level)+1) | 1,
		staging: vector.NewArena(mem), arena: vector.NewArena(mem)}
}

// Append adds a copy of rows. a is scratch memory.
func (p *Partitioner) Append(a *vector.Arena, rows vector.Batch) error {
	if rows.Len >= stagedRows/2 {
		return p.scatter(a, rows)
	}
	p.staged, p.pending = append(p.staged, rows.Clone(p.staging)), p.pending+rows.Len
	if p.pending >= stagedRows || p.staging.Handed() >= stagedBytes || p.scratch.force {
		return p.scatterStaged(a)
	}
	return nil
}

// Flush must follow the last Append.
func (p *Partitioner) Flush(a *vector.Arena) error {
	defer p.staging.Close()
	if err := p.scatterStaged(a); err != nil || p.spilled == nil {
		return err
	}
	return p.spill(a) // the memory is better spent on working through the partitions
}

func (p *Partitioner) scatterStaged(a *vector.Arena) error {
	if p.pending == 0 {
		return nil
	}
	defer p.staging.Reset()
	defer a.Release(a.Mark())
	rows := vector.ConcatBatches(a, p.staged)
	p.staged, p.pending = p.staged[:0], 0
	return p.scatter(a, rows)
}

func (p *Partitioner) scatter(a *vector.Arena, rows vector.Batch) error {
	defer a.Release(a.Mark())
	var c chunk
	partition := vector.Zeroed[uint8](a, rows.Len)
	for from := 0; from < rows.Len && p.keys > 0; from += readRows {
		mark := a.Mark()
		keys := vector.Batch{Len: rows.Len, Columns: rows.Columns[:p.keys]}.Slice(a, from, min(from+readRows, rows.Len))
		hashes := vector.Hash(a, keys.Columns...)
		for i, part := 0, partition[from:][:len(hashes)]; i < len(hashes); i++ {
			part[i] = uint8(hashes[i] * p.seed >> 56)
		}
		a.Release(mark)
	}
	var next [Fanout]int32
	for _, part := range partition {
		next[part]++
	}
	for part, count := range next {
		next[part], c.starts[part+1] = c.starts[part], c.starts[part]+count
		p.rows[part] += int64(count)
	}
	order := vector.Make[int32](a, rows.Len)
	for row, part := range partition {
		order[next[part]] = int32(row)
		next[part]++
	}
	before := p.arena.Handed()
	c.Batch = rows.CloneRows(p.arena, order)
	p.bytes += int64(p.arena.Handed() - before)
	if p.chunks = append(p.chunks, c); p.scratch.Wanted(p.arena.Tracker()) {
		return p.spill(a)
	}
	return nil
}

func (p *Partitioner) spill(a *vector.Arena) error {
	if p.spilled == nil {
		p.spilled = make([][]block, Fanout)
	}
	for part := range Fanout {
		err := p.readHeld(a, part, part+1, 4*readRows, func(rows vector.Batch) error {
			written, err := p.scratch.write(a, rows)
			if err == nil {
				p.arena.Tracker().NoteSpill(int64(written.size))
				p.spilled[part] = append(p.spilled[part], written)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	p.chunks = p.chunks[:0]
	p.arena.Close()
	return nil
}

// readHeld passes on the chunks' shares of some partitions, joined into batches of about size rows.
func (p *Partitioner) readHeld(a *vector.Arena, from, to, size int, use func(vector.Batch) error) error {
	size = RowsPerBlock(size, Partitions{p}.RowBytes())
	mark := a.Mark()
	var shares []vector.Batch
	rows := 0
	flush := func() error {
		defer a.Release(mark)
		if rows == 0 {
			return nil
		}
		joined := vector.ConcatBatches(a, shares)
		shares, rows = shares[:0], 0
		return use(joined)
	}
	for i := range p.chunks {
		c := &p.chunks[i]
		for start, end := int(c.starts[from]), int(c.starts[to]); start < end; start += size {
			share := c.Slice(a, start, min(start+size, end))
			if shares, rows = append(shares, share), rows+share.Len; rows >= size {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	return flush()
}

// Rows returns the number of rows in partitions from up to to.
func (ps Partitions) Rows(from, to int) (rows int64) {
	for _, p := range ps {
		for part := from; p != nil && part < to; part++ {
			rows += p.rows[part]
		}
	}
	return rows
}

// RowBytes returns the memory that a row takes on average.
func (ps Partitions) RowBytes() int64 {
	var bytes int64
	for _, p := range ps {
		if p != nil {
			bytes += p.bytes
		}
	}
	return bytes/max(ps.Rows(0, Fanout), 1) + 1
}

// Flush flushes each partitioner.
func (ps Partitions) Flush(a *vector.Arena) error {
	for _, p := range ps {
		if p != nil {
			if err := p.Flush(a); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read passes on the rows of partitions from up to to, in the same batches each time. A batch, and
// what use puts in a, last only for that call.
func (ps Partitions) Read(a *vector.Arena, from, to int, use func(vector.Batch) error) error {
	for _, p := range ps {
		if p == nil {
			continue
		}
		for part := from; p.spilled != nil && part < to; part++ {
			for _, spilled := range p.spilled[part] {
				mark := a.Mark()
				rows, err := p.scratch.read(a, spilled)
				if err == nil {
					err = use(rows)
				}
				if a.Release(mark); err != nil {
					return err
				}
			}
		}
		if err := p.readHeld(a, from, to, readRows, use); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the memory and disk space of all partitions.
func (ps Partitions) Close() {
	for _, p := range ps {
		if p == nil {
			continue
		}
		for _, blocks := range p.spilled {
			for _, spilled := range blocks {
				p.scratch.free(spilled)
			}
		}
		p.staging.Close()
		p.arena.Close()
		p.chunks, p.spilled = nil, nil
	}
}

// A Range is the partitions From up to To.
type Range struct{ From, To int }

// Ranges groups neighbouring partitions into tasks of at least minRows rows of all sets together, or
// fewer if they are long. Ranges without rows are left out.
func Ranges(minRows int64, sets ...Partitions) []Range {
	var longest int64
	for _, set := range sets {
		longest = max(longest, set.RowBytes())
	}
	minRows = int64(RowsPerBlock(int(minRows), longest))
	var ranges []Range
	var rows int64
	from := 0
	for part := range Fanout {
		for _, set := range sets {
			rows += set.Rows(part, part+1)
		}
		if rows >= minRows || rows > 0 && part == Fanout-1 {
			ranges, from, rows = append(ranges, Range{from, part + 1}), part+1, 0
		}
	}
	return ranges
}
