package memory

import (
	"math"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/fault"
	"github.com/oribi-sql/oribi/internal/interrupt"
)

// maxIdleBytes bounds the freed memory that is kept for reuse.
const maxIdleBytes = 2 << 30

// A Tracker owns blocks and counts them against its own limit and those of its ancestors.
// It is safe for concurrent use.
//
// Alloc is not refused for a limit, so that code working on one batch needs no error path. Whoever is
// about to hold memory in proportion to the data, or to a size read from a file, asks Fits or Check
// first. If the system itself has nothing to give, Alloc calls errs.Abort.
type Tracker struct {
	name           string
	parent         *Tracker
	limit          int64
	used, peak     atomic.Int64
	spilled, paged atomic.Int64
	reclaim        atomic.Pointer[func(bytes int64)]
	wholeProcess   bool
	pager          Pager
	faults         *fault.Injector
	signal         *interrupt.Signal

	mu       sync.Mutex
	blocks   map[uintptr]ownedBlock
	charged  int64
	children map[*Tracker]struct{}
}

type ownedBlock struct {
	memory []byte
	paged  bool
}

// A Pager provides memory that is backed by a file, and so counts against no limit.
type Pager interface {
	Map(size int) ([]byte, error)
	Unmap(memory []byte)
}

// minPagedBlock keeps the small blocks that every batch needs in real memory.
const minPagedBlock = 1 << 20

// OverflowTo makes t and its future descendants take large blocks from pager when they would pass a limit.
func (t *Tracker) OverflowTo(pager Pager) { t.pager = pager }

// InjectFaults makes the allocations of t and its future descendants points at which a test can fail them.
func (t *Tracker) InjectFaults(faults *fault.Injector) { t.faults = faults }

// Faults returns what InjectFaults was given, or nil.
func (t *Tracker) Faults() *fault.Injector { return t.faults }

// StopOn gives t and its future descendants the signal that ends the work on their memory.
func (t *Tracker) StopOn(signal *interrupt.Signal) { t.signal = signal }

// Signal returns what StopOn was given, or nil.
func (t *Tracker) Signal() *interrupt.Signal { return t.signal }

// NewTracker returns the root of a tree. A limit of 0 means none.
func NewTracker(name string, limit int64) *Tracker {
	if limit <= 0 {
		limit = math.MaxInt64
	}
	return &Tracker{name: name, limit: limit}
}

// Child returns a tracker whose memory also counts against t. A limit of 0 means none of its own.
func (t *Tracker) Child(name string, limit int64) *Tracker {
	child := NewTracker(name, limit)
	child.parent, child.pager, child.faults, child.signal = t, t.pager, t.faults, t.signal
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.children == nil {
		t.children = map[*Tracker]struct{}{}
	}
	t.children[child] = struct{}{}
	return child
}

// SetLimit changes the limit of a tracker that no other goroutine is allocating from.
func (t *Tracker) SetLimit(limit int64) { t.limit = limit }

// OnPressure names the function that is asked to free some bytes when t would pass its limit. It is
// how a cache gives way. It runs inside Alloc, Charge, Fits and Check, so it must not wait for a
// lock that is held during those calls.
func (t *Tracker) OnPressure(reclaim func(bytes int64)) { t.reclaim.Store(&reclaim) }

// Used returns the bytes held by t and its descendants.
func (t *Tracker) Used() int64 { return t.used.Load() }

// Paged returns the bytes that t and its descendants have from the pager, which Used leaves out.
func (t *Tracker) Paged() int64 { return t.paged.Load() }

func (t *Tracker) countPaged(bytes int) {
	for ; t != nil; t = t.parent {
		t.paged.Add(int64(bytes))
	}
}

// Peak returns the most that Used has been.
func (t *Tracker) Peak() int64 { return t.peak.Load() }

// NoteSpill records that bytes of t's owner went to disk.
func (t *Tracker) NoteSpill(bytes int64) {
	for ; t != nil; t = t.parent {
		t.spilled.Add(bytes)
	}
}

// Spilled returns the bytes that t and its descendants have sent to disk.
func (t *Tracker) Spilled() int64 { return t.spilled.Load() }

// Limit returns the smallest limit of t and its ancestors.
func (t *Tracker) Limit() int64 {
	if t.parent == nil {
		return t.limit
	}
	return min(t.limit, t.parent.Limit())
}

// Room returns how many more bytes stay within every limit without any cache giving way.
func (t *Tracker) Room() int64 {
	if t.parent == nil {
		return t.limit - t.held()
	}
	return min(t.limit-t.held(), t.parent.Room())
}

// Fits reports whether that many more bytes stay within every limit, once caches have given way.
func (t *Tracker) Fits(bytes int64) bool { return t.exceeded(bytes) == nil }

// Check is Fits with an error that names the limit. With a pager, only a request that is larger than
// the whole limit is refused.
func (t *Tracker) Check(bytes int64) error {
	over := t.exceeded(bytes)
	if over == nil || t.pager != nil && bytes <= t.Limit() {
		return nil
	}
	return errs.Resources("memory limit exceeded: %s needs %d more bytes, and %s holds %d of the %d it may; raise MEM_LIMIT or --mem-limit",
		t.name, bytes, over.name, over.Used(), over.limit)
}

func (t *Tracker) exceeded(bytes int64) *Tracker {
	for ; t != nil; t = t.parent {
		if bytes <= t.limit-t.held() {
			continue
		}
		if reclaim := t.reclaim.Load(); reclaim != nil && bytes <= t.limit {
			(*reclaim)(bytes - (t.limit - t.held()))
		}
		if bytes > t.limit-t.held() {
			return t
		}
	}
	return nil
}

// Alloc returns a block of at least n bytes with arbitrary contents, aligned to 64 bytes.
func (t *Tracker) Alloc(n int) []byte {
	size := blockSize(n)
	block := ownedBlock{paged: t.exceeded(int64(size)) != nil && t.pager != nil && size >= minPagedBlock}
	err := t.faults.At("an allocation")
	switch {
	case err != nil:
	case block.paged:
		block.memory, err = t.pager.Map(size)
		t.NoteSpill(int64(size))
		t.countPaged(len(block.memory))
	default:
		block.memory = shared.get(size)
		root := t.count(int64(size))
		shared.trim(min(maxIdleBytes, root.limit-root.held()))
	}
	if err != nil {
		errs.Abort(err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.blocks == nil {
		t.blocks = map[uintptr]ownedBlock{}
	}
	t.blocks[address(block.memory)] = block
	return block.memory
}

// Free returns a block, given any slice that starts where it does. A nil slice is ignored.
func (t *Tracker) Free(start []byte) {
	if start == nil {
		return
	}
	t.mu.Lock()
	block, owned := t.blocks[address(start)]
	delete(t.blocks, address(start))
	t.mu.Unlock()
	if !owned {
		panic(errs.Internal("%s frees a block that it does not own", t.name))
	}
	t.count(-t.release(block))
}

// release gives a block back, and returns the bytes that it counted for.
func (t *Tracker) release(block ownedBlock) int64 {
	if block.paged {
		t.pager.Unmap(block.memory)
		t.countPaged(-len(block.memory))
		return 0
	}
	shared.put(block.memory)
	return int64(len(block.memory))
}

// Charge accounts for memory held on the Go heap. A negative amount gives it back, as does Close.
func (t *Tracker) Charge(bytes int64) {
	t.exceeded(max(bytes, 0))
	t.count(bytes)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.charged += bytes
}

func (t *Tracker) count(bytes int64) (root *Tracker) {
	for ; t != nil; t = t.parent {
		used := t.used.Add(bytes)
		for peak := t.peak.Load(); used > peak && !t.peak.CompareAndSwap(peak, used); {
			peak = t.peak.Load()
		}
		root = t
	}
	return root
}

// Close frees everything that t and its descendants still hold. It may be called more than once.
func (t *Tracker) Close() {
	t.mu.Lock()
	blocks, children, bytes := t.blocks, t.children, t.charged
	t.blocks, t.children, t.charged = nil, nil, 0
	t.mu.Unlock()
	for child := range children {
		child.Close()
	}
	for _, block := range blocks {
		bytes += t.release(block)
	}
	t.count(-bytes)
	if t.parent != nil {
		t.parent.mu.Lock()
		delete(t.parent.children, t)
		t.parent.mu.Unlock()
	}
}

// Cast views a slice as elements of another pointer-free type.
func Cast[To, From any](s []From) []To {
	var from From
	var to To
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(from))/int(unsafe.Sizeof(to)))
}

// Slice allocates n pointer-free elements with arbitrary contents. Its capacity is the whole block.
func Slice[T any](t *Tracker, n int) []T {
	var element T
	return Cast[T](t.Alloc(n * int(unsafe.Sizeof(element))))[:n]
}

// Zeroed is Slice with zero contents.
func Zeroed[T any](t *Tracker, n int) []T {
	s := Slice[T](t, n)
	for part := range interrupt.Chunks(t.signal, s) {
		clear(part)
	}
	return s
}

// Release frees a slice that Slice, Zeroed or Grow returned.
func Release[T any](t *Tracker, s []T) { t.Free(Cast[byte](s)) }

// Grow returns s, which is nil or came from t, lengthened to n elements. New ones are arbitrary.
func Grow[T any](t *Tracker, s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	grown := Slice[T](t, max(n, 2*cap(s)))
	for from, to := range t.signal.Steps(len(s)) {
		copy(grown[from:], s[from:to])
	}
	Release(t, s)
	return grown[:n]
}
