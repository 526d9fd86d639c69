// Package spill keeps rows for operators: in memory while they fit, and on disk beyond that.
package spill

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/s2"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/fault"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/vector"
)

// minSpillBytes is what an operator may hold however tight memory is: writing less frees nothing
// worth the small blocks it would make.
const minSpillBytes = 2 << 20

var checksumTable = crc32.MakeTable(crc32.Castagnoli)

// A Scratch is one query's share of a Space. It is safe for concurrent use.
//
// It has one file in each directory, readable only by its owner and unlinked as soon as it is made,
// so that the system removes it even after a crash.
type Scratch struct {
	// Faults may be set before the first use.
	Faults *fault.Injector

	space   *Space
	sealer  *sealer // nil unless blocks are encrypted
	limit   int64
	force   bool
	written atomic.Int64

	mu       sync.Mutex
	files    []*scratchFile // parallel to the directories
	overflow *overflow      // made when first needed
	turn     int
	live     int64
	mapped   map[*byte]mapping
}

type scratchFile struct {
	*os.File  // made when first needed
	dir       *directory
	end, live int64
	refusal   error // of a disk that is full or broken, which this query then leaves alone
}

// A medium is a *scratchFile or a *segment.
type medium interface {
	io.ReaderAt
	Name() string
}

// A block is one encoded batch on disk.
type block struct {
	file           medium
	offset         int64
	size, unpacked int
	checksum       uint32
	serial         uint64 // if it is sealed
}

// NewScratch returns scratch space for at most limit bytes at a time, or any amount if limit is
// negative. With force, operators spill whatever they can, which is for testing them.
func (s *Space) NewScratch(limit int64, force bool) *Scratch {
	scratch := &Scratch{space: s, limit: limit, force: force}
	if s.encrypt {
		scratch.sealer = newSealer()
	}
	return scratch
}

// Forced reports whether operators are to spill whatever they can.
func (s *Scratch) Forced() bool { return s.force }

// Written returns the bytes written so far.
func (s *Scratch) Written() int64 { return s.written.Load() }

// Wanted reports whether the operator that owns mem should spill. An operator may take half of the
// memory that the others have left, so that there is always some for those that come after it.
func (s *Scratch) Wanted(mem *memory.Tracker) bool { return s.WantedFor(mem, 0) }

// WantedFor is Wanted for an operator that is going to need more bytes than it holds.
func (s *Scratch) WantedFor(mem *memory.Tracker, more int64) bool {
	needed := mem.Used() + more
	if s.limit == 0 { // with nowhere to spill, all of the memory may be used
		return s.force || !mem.Fits(more)
	}
	return s.force || mem.Paged() > 0 || needed > minSpillBytes && !mem.Fits(more+needed)
}

// errNoRoom means that no local directory can take a block.
var errNoRoom = errors.New("the scratch directories are at their limits")

func (s *Scratch) admit(size int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.limit >= 0 && s.live+int64(size) > s.limit {
		return errs.Resources("the query does not fit its memory limit, and spilling would pass SCRATCH_LIMIT of %d bytes", s.limit)
	}
	s.live += int64(size)
	return s.Faults.At("a scratch write")
}

// place finds room in the next local directory that has some.
func (s *Scratch) place(size, alignment int) (*scratchFile, int64, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, dir := range s.space.dirs[len(s.files):] {
		s.files = append(s.files, &scratchFile{dir: dir})
	}
	cause := errNoRoom
	for range s.files {
		file := s.files[s.turn]
		s.turn = (s.turn + 1) % len(s.files)
		if file.File == nil && file.refusal == nil {
			if file.File, file.refusal = os.CreateTemp(file.dir.path, "spill-"); file.refusal == nil {
				file.refusal = os.Remove(file.Name())
			}
		}
		if file.refusal != nil {
			cause = file.refusal
		} else if file.dir.reserve(int64(size)) {
			offset := (file.end + int64(alignment) - 1) &^ int64(alignment-1)
			file.end, file.live = offset+int64(size), file.live+int64(size)
			return file, offset, nil
		}
	}
	return nil, 0, cause
}

// store puts bytes on a local disk, or if none takes them, in the remote store.
func (s *Scratch) store(packed []byte) (medium, int64, error) {
	for {
		file, offset, err := s.place(len(packed), 1)
		if err != nil && s.space.remote != "" {
			return s.storeRemotely(packed)
		} else if err != nil {
			return nil, 0, err
		}
		if _, err = file.WriteAt(packed, offset); err == nil {
			return file, offset, nil
		}
		s.mu.Lock()
		file.refusal = err
		s.mu.Unlock()
	}
}

func (s *Scratch) storeRemotely(packed []byte) (_ medium, _ int64, err error) {
	s.mu.Lock()
	if s.overflow == nil {
		s.overflow, err = newOverflow(s.space.ctx, s.space.store, s.space.remote)
	}
	overflow := s.overflow
	if s.mu.Unlock(); err != nil {
		return nil, 0, err
	}
	return overflow.write(packed)
}

// write stores rows. a is scratch memory.
func (s *Scratch) write(a *vector.Arena, rows vector.Batch) (b block, err error) {
	defer a.Release(a.Mark())
	encoded := rows.Encode(a)
	//nolint:staticcheck // S2 has a successor, but it comes with the library that Snappy needs anyway.
	packed := s2.Encode(vector.Make[byte](a, s2.MaxEncodedLen(len(encoded))+sealBytes), encoded)
	if s.sealer != nil {
		packed, b.serial = s.sealer.seal(packed)
	}
	if err := s.admit(len(packed)); err != nil {
		return block{}, err
	}
	if b.file, b.offset, err = s.store(packed); err != nil {
		return block{}, errs.Resources("cannot spill: %v", err)
	}
	s.written.Add(int64(len(packed)))
	b.size, b.unpacked, b.checksum = len(packed), len(encoded), crc32.Checksum(packed, checksumTable)
	return b, nil
}

func (s *Scratch) read(a *vector.Arena, b block) (vector.Batch, error) {
	if err := s.Faults.At("a scratch read"); err != nil {
		return vector.Batch{}, err
	}
	encoded := vector.Make[byte](a, b.unpacked)
	mark := a.Mark()
	packed := vector.Make[byte](a, b.size)
	if _, err := b.file.ReadAt(packed, b.offset); err != nil {
		return vector.Batch{}, fmt.Errorf("reading spilled rows: %w", err)
	}
	intact := crc32.Checksum(packed, checksumTable) == b.checksum
	if intact && s.sealer != nil {
		opened, err := s.sealer.open(packed, b.serial)
		packed, intact = opened, err == nil
	}
	if !intact {
		return vector.Batch{}, errs.New(errs.Retryable, "spilled rows in %s are damaged; check that disk", b.file.Name())
	}
	if _, err := s2.Decode(encoded, packed); err != nil {
		return vector.Batch{}, errs.Internal("unpacking spilled rows: %w", err)
	}
	a.Release(mark)
	return vector.Decode(a, encoded)
}

// free gives a block's room back. A remote one stays until the query ends.
func (s *Scratch) free(b block) {
	file, local := b.file.(*scratchFile)
	if local {
		punchHole(file.File, b.offset, int64(b.size))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live -= int64(b.size); local && file.live > 0 {
		file.live -= int64(b.size)
		file.dir.used.Add(-int64(b.size))
	}
}

// Close removes everything that was spilled.
func (s *Scratch) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, file := range s.files {
		if file.File != nil {
			err = errors.Join(err, file.Close())
		}
		file.dir.used.Add(-file.live)
		file.live = 0
	}
	if s.overflow != nil {
		err = errors.Join(err, s.overflow.close())
	}
	s.files, s.turn, s.overflow = nil, 0, nil
	return err
}
