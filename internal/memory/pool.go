// Package memory hands out blocks from outside the Go heap, and accounts for them in a tree of
// trackers: process, query, operator.
//
// The garbage collector does not see into blocks, so they must never hold Go pointers.
package memory

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/oribi-sql/oribi/internal/errs"
)

const (
	minBlock = 4 << 10
	hugePage = 2 << 20
	// Smaller blocks are cut from huge pages, which are cheaper to fault in and to translate.
	maxCutBlock = hugePage / 2
)

// pool keeps freed blocks for reuse, since fresh pages cost the kernel far more than most operators
// spend on them. Small blocks are cut from slabs of one size class each; an empty slab becomes a
// plain huge-page block again, so that memory moves between size classes.
type pool struct {
	mu        sync.Mutex
	idle      map[int][][]byte // whole mappings, by size
	idleBytes int64
	open      map[int][]*slab // slabs with room, by block size
	slabs     map[uintptr]*slab
	slack     atomic.Int64 // the bytes of slabs that are not handed out
}

type slab struct {
	memory   []byte
	free     [][]byte
	capacity int
	position int // in pool.open
}

var shared = pool{idle: map[int][][]byte{}, open: map[int][]*slab{}, slabs: map[uintptr]*slab{}}

// blockSize rounds n up to a size class. There are four to each doubling.
func blockSize(n int) int {
	if n <= minBlock {
		return minBlock
	}
	step := 1 << (bits.Len(uint(n-1)) - 3)
	if n > maxCutBlock {
		step = max(step, hugePage)
	}
	return (n + step - 1) &^ (step - 1)
}

func address(block []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(block))) }

// get returns a block of a size that blockSize gave. Its contents are arbitrary.
func (p *pool) get(size int) []byte {
	p.mu.Lock()
	defer p.mu.Unlock()
	if size > maxCutBlock {
		return p.mapping(size)
	}
	if len(p.open[size]) == 0 {
		s := &slab{memory: p.mapping(hugePage), capacity: hugePage / size}
		for i := s.capacity - 1; i >= 0; i-- {
			s.free = append(s.free, s.memory[i*size:][:size:size])
		}
		p.slack.Add(hugePage)
		p.slabs[address(s.memory)], p.open[size] = s, append(p.open[size], s)
	}
	p.slack.Add(-int64(size))
	s := p.open[size][len(p.open[size])-1]
	block := s.free[len(s.free)-1]
	if s.free = s.free[:len(s.free)-1]; len(s.free) == 0 {
		p.close(s, size)
	}
	return block
}

func (p *pool) put(block []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	size := len(block)
	if size <= maxCutBlock {
		p.slack.Add(int64(size))
		s := p.slabs[address(block)&^(hugePage-1)]
		if s.free = append(s.free, block); len(s.free) == 1 {
			s.position, p.open[size] = len(p.open[size]), append(p.open[size], s)
		}
		if len(s.free) < s.capacity {
			return
		}
		p.close(s, size)
		p.slack.Add(-hugePage)
		delete(p.slabs, address(s.memory))
		block = s.memory
	}
	p.idle[len(block)] = append(p.idle[len(block)], block)
	p.idleBytes += int64(len(block))
}

func (p *pool) close(s *slab, size int) {
	open := p.open[size]
	last := open[len(open)-1]
	open[s.position], last.position = last, s.position
	p.open[size] = open[:len(open)-1]
}

// mapping returns size bytes that start on a huge page.
func (p *pool) mapping(size int) []byte {
	if idle := p.idle[size]; len(idle) > 0 {
		p.idle[size] = idle[:len(idle)-1]
		p.idleBytes -= int64(size)
		return idle[len(idle)-1]
	}
	start, err := unix.MmapPtr(-1, 0, nil, uintptr(size+hugePage), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		errs.Abort(errs.Resources("the system refused %d bytes of memory: %w", size, err))
	}
	whole := unsafe.Slice((*byte)(start), size+hugePage)
	skip := int(-address(whole) & (hugePage - 1))
	unmap(whole[:skip])
	unmap(whole[skip+size:])
	block := whole[skip:][:size:size]
	adviseHugePages(block)
	return block
}

func unmap(block []byte) {
	if len(block) == 0 {
		return
	}
	if err := unix.MunmapPtr(unsafe.Pointer(&block[0]), uintptr(len(block))); err != nil {
		panic(errs.Internal("munmap: %w", err))
	}
}

// trim gives idle blocks back to the system, largest first, until at most keep bytes are idle.
func (p *pool) trim(keep int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.idleBytes > max(keep, 0) {
		largest := 0
		for size, idle := range p.idle {
			if len(idle) > 0 {
				largest = max(largest, size)
			}
		}
		unmap(p.mapping(largest))
	}
}
