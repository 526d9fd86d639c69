package spill

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/oribi-sql/oribi/internal/errs"
)

// pageOutEvery is how often mapped scratch space is taken out of the process's resident memory.
const pageOutEvery = 5 * time.Millisecond

// CanPage reports whether Map may be used. The system writes its pages as they are, so encryption rules it out.
func (s *Scratch) CanPage() bool { return s.limit != 0 && s.sealer == nil }

// Map implements memory.Pager with a part of a scratch file. It serves what cannot be split to fit,
// such as one huge window partition or the values of one median. Unlike blocks, these pages go to
// disk as they are.
func (s *Scratch) Map(size int) ([]byte, error) {
	page := os.Getpagesize()
	size = (size + page - 1) &^ (page - 1)
	if err := s.admit(size); err != nil {
		return nil, err
	}
	file, offset, err := s.place(size, page)
	if err != nil {
		return nil, errs.Resources("cannot spill what must stay on a local disk: %w", err)
	}
	// Claiming the space now turns a full disk into an error rather than a fault on first touch.
	if err := claim(file.File, offset, int64(size)); err != nil {
		return nil, errs.Resources("cannot spill: %w", err)
	}
	memory, err := unix.Mmap(int(file.Fd()), offset, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, errs.Resources("cannot spill: %w", err)
	}
	// Reading ahead makes pages of megabytes, and each first write to one then costs as much as to all of it.
	_ = unix.Madvise(memory, unix.MADV_RANDOM) // only advice
	s.written.Add(int64(size))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.mapped == nil {
		s.mapped = map[*byte]mapping{}
		time.AfterFunc(pageOutEvery, s.pageOut)
	}
	s.mapped[&memory[0]] = mapping{memory, block{file: file, offset: offset, size: size}}
	return memory, nil
}

type mapping struct {
	memory []byte
	block
}

// Unmap implements memory.Pager.
func (s *Scratch) Unmap(memory []byte) {
	s.mu.Lock()
	m := s.mapped[&memory[0]]
	delete(s.mapped, &memory[0])
	s.mu.Unlock()
	_ = unix.Munmap(m.memory) // it fails only for what was never mapped
	s.free(m.block)
}

// pageOut hands the mapped pages to the system's file cache, which writes them out when it needs the room.
func (s *Scratch) pageOut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.mapped) == 0 {
		s.mapped = nil
		return
	}
	for _, m := range s.mapped {
		_ = unix.Madvise(m.memory, unix.MADV_DONTNEED) // only advice
	}
	time.AfterFunc(pageOutEvery, s.pageOut)
}
