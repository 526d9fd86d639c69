package vector

import (
	"slices"
	"unsafe"

	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/memory"
)

const (
	slotAlignment  = 64
	firstBlockSize = 16 << 10
	maxBlockSize   = 1 << 20
	// keptBytes bounds what an arena holds on to across a Reset, after an unusually large batch.
	keptBytes = 4 << 20
)

// An Arena hands out vectors and scratch memory, and takes it all back at once. A worker resets its
// arena after each batch, so the same few cache lines are reused and nothing is allocated. An arena
// that is never reset serves as long-lived storage. It is for one goroutine at a time.
type Arena struct {
	tracker *memory.Tracker
	blocks  [][]byte
	current []byte // blocks[used-1]
	used    int
	offset  int // in current
	size    int64

	headers  slab[Vector]
	pointers slab[*Vector]
	// dictionaries are those that Clone has copied here, by ID.
	dictionaries map[uint64]*Dictionary
	trace        *Trace
}

// NewArena returns an empty arena. Its memory is freed by Close, or when tracker is closed.
func NewArena(tracker *memory.Tracker) *Arena { return &Arena{tracker: tracker} }

// Tracker returns the tracker that the arena draws on.
func (a *Arena) Tracker() *memory.Tracker { return a.tracker }

// Signal returns the signal that long loops over the arena's memory check.
func (a *Arena) Signal() *interrupt.Signal { return a.tracker.Signal() }

// Size returns the bytes that the arena holds.
func (a *Arena) Size() int64 { return a.size }

// Handed returns the bytes that are handed out, which after a Reset may be fewer than Size.
func (a *Arena) Handed() int {
	handed := a.offset - len(a.current)
	for _, block := range a.blocks[:a.used] {
		handed += len(block)
	}
	return handed
}

func (a *Arena) alloc(n, alignment int) unsafe.Pointer {
	start := (a.offset + alignment - 1) &^ (alignment - 1)
	if start+n >= len(a.current) {
		a.nextBlock(n+1, min(max(firstBlockSize, int(a.size)), maxBlockSize))
		start = 0
	}
	a.offset = start + n
	return unsafe.Pointer(&a.current[start])
}

func (a *Arena) nextBlock(needed, preferred int) {
	a.Signal().Check() // whatever fills memory passes here, at least once for each large vector
	spare := a.blocks[a.used:]
	i := slices.IndexFunc(spare, func(block []byte) bool { return len(block) >= needed })
	if i < 0 {
		block := a.tracker.Alloc(max(needed, preferred))
		i, a.blocks, a.size = len(spare), append(a.blocks, block), a.size+int64(len(block))
		spare = a.blocks[a.used:]
	}
	spare[0], spare[i] = spare[i], spare[0]
	a.current, a.offset = spare[0], 0
	a.used++
}

// Reserve makes the next n bytes come from one block no larger than they need.
func (a *Arena) Reserve(n int) {
	if a.offset+n+slotAlignment >= len(a.current) {
		a.nextBlock(n+1, 0)
	}
}

// Make returns n pointer-free elements with arbitrary contents.
func Make[T any](a *Arena, n int) []T {
	var element T
	return unsafe.Slice((*T)(a.alloc(n*int(unsafe.Sizeof(element)), slotAlignment)), n)
}

// Zeroed is Make with zero contents.
func Zeroed[T any](a *Arena, n int) []T {
	s := Make[T](a, n)
	for part := range interrupt.Chunks(a.Signal(), s) {
		clear(part)
	}
	return s
}

// Copy returns a copy of pointer-free elements. A nil slice stays nil.
func Copy[T any](a *Arena, s []T) []T {
	if s == nil {
		return nil
	}
	copied := Make[T](a, len(s))
	for from, to := range a.Signal().Steps(len(s)) {
		copy(copied[from:], s[from:to])
	}
	return copied
}

// Bytes returns n arbitrary bytes, unaligned, to build a string in.
func (a *Arena) Bytes(n int) []byte { return unsafe.Slice((*byte)(a.alloc(n, 1)), n) }

// Str returns a view of a copy of b.
func (a *Arena) Str(b []byte) Str {
	if len(b) <= MaxInline {
		return inline(unsafe.Pointer(unsafe.SliceData(b)), len(b))
	}
	kept := a.Bytes(len(b))
	copy(kept, b)
	return View(kept)
}

// Text is Str for a Go string.
func (a *Arena) Text(s string) Str { return a.Str(unsafe.Slice(unsafe.StringData(s), len(s))) }

// Keep returns s with its bytes copied into the arena.
func (a *Arena) Keep(s *Str) Str {
	if s.Len() <= MaxInline {
		return *s
	}
	return a.Str(s.Bytes())
}

// Vector returns a copy of a header, which the caller may change before handing it on.
func (a *Arena) Vector(header Vector) *Vector {
	v := &a.headers.take(1)[0]
	*v = header
	return v
}

// Vectors returns n nil pointers.
func (a *Arena) Vectors(n int) []*Vector {
	s := a.pointers.take(n)
	clear(s)
	return s
}

// A Mark is a point in an arena's history.
type Mark struct {
	used, offset      int
	headers, pointers slabPosition
}

// Mark returns the present point, for Release.
func (a *Arena) Mark() Mark { return Mark{a.used, a.offset, a.headers.next, a.pointers.next} }

// Release takes back everything handed out since m.
func (a *Arena) Release(m Mark) {
	a.rewind(m)
	a.dictionaries = nil
}

// rewind is Release for when nothing has been cloned since m.
func (a *Arena) rewind(m Mark) {
	a.used, a.offset, a.headers.next, a.pointers.next, a.current = m.used, m.offset, m.headers, m.pointers, nil
	if a.used > 0 {
		a.current = a.blocks[a.used-1]
	}
}

// Reset takes back everything, and keeps some memory for reuse.
func (a *Arena) Reset() { a.shrink(keptBytes) }

// Close frees the arena's memory. The arena can be used again.
func (a *Arena) Close() { a.shrink(0) }

func (a *Arena) shrink(size int64) {
	a.Release(Mark{})
	for a.size > size {
		last := a.blocks[len(a.blocks)-1]
		a.blocks, a.size = a.blocks[:len(a.blocks)-1], a.size-int64(len(last))
		a.tracker.Free(last)
	}
}

// A slab is the arena's counterpart on the Go heap, for things that hold pointers.
type slab[T any] struct {
	chunks [][]T
	next   slabPosition
}

type slabPosition struct{ chunk, offset int }

func (s *slab[T]) take(n int) []T {
	for ; ; s.next = (slabPosition{chunk: s.next.chunk + 1}) {
		if s.next.chunk == len(s.chunks) {
			s.chunks = append(s.chunks, make([]T, max(n, 2<<min(len(s.chunks), 7))))
		}
		if rest := s.chunks[s.next.chunk][s.next.offset:]; len(rest) >= n {
			s.next.offset += n
			return rest[:n:n]
		}
	}
}
