// Package cache keeps decoded columns in memory between queries.
//
// The unit is a chunk: one column of one split, in the narrowest form that holds it. Queries get
// slices of a chunk, not copies. Splits are known by their keys, which name a version of a file, so
// nothing is ever stale: the chunks of a replaced file just stop being used.
//
// While there is room, a chunk enters when it is first read. After that it enters only if it was
// last asked for more recently than the chunk that it would push out. One pass over a large table
// therefore displaces nothing, and repeated passes keep the same part of it instead of cycling
// through all of it.
package cache

import (
	"container/list"
	"sync"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/scan"
)

const (
	// maxCapacity applies when the process has no memory limit worth the name.
	maxCapacity = 1 << 40
	// For this many bytes of capacity, one split is remembered without any chunk in memory.
	bytesPerIdleEntry = 64 << 10
)

// A Cache implements scan.Cache. It is safe for concurrent use.
type Cache struct {
	mem      *memory.Tracker
	capacity int64

	// mu guards the fields below, and those of entries and chunks that say so. It is never held
	// while memory is allocated, since that may call evict.
	mu      sync.Mutex
	entries map[string]*entry
	clock   uint64
	// resident lists the loaded chunks, most recently used first: ordinary ones, then pinned ones.
	resident [2]list.List
	sweepAt  int
}

// An entry is what is known of one split.
type entry struct {
	chunks  map[int]*chunk // by column; guarded by Cache.mu
	readers int            // guarded by Cache.mu
	loading sync.Mutex     // held to measure a split, and to load the columns that come with that
	extent  atomic.Pointer[extent]
}

// An extent is where a split lies in its file.
type extent struct{ firstRow, rows int64 }

// A chunk is the place of one column of a split, whether it is loaded or not.
type chunk struct {
	loading sync.Mutex
	content atomic.Pointer[content]
	bytes   atomic.Int64 // what the last attempt to load it found, or suspects, that it takes

	// Guarded by Cache.mu.
	lastUsed uint64
	readers  int
	pinned   bool
	element  *list.Element // in Cache.resident, while loaded
	coding   *coding       // the last that covered it
	demand   codingDemand  // of the scans that start with it
}

// New returns a cache that may use three quarters of the process's memory, and gives it back
// whenever queries need it.
func New(process *memory.Tracker) *Cache {
	capacity := min(process.Limit(), maxCapacity) / 4 * 3
	c := &Cache{mem: process.Child("the column cache", capacity), capacity: capacity, entries: map[string]*entry{}}
	process.OnPressure(c.evict)
	c.mem.OnPressure(c.evict)
	return c
}

// Wrap implements scan.Cache.
func (c *Cache) Wrap(inner scan.Split, pinned bool) scan.Split {
	return &split{cache: c, inner: inner, pinned: pinned}
}

// Size returns the bytes that the cache holds.
func (c *Cache) Size() int64 { return c.mem.Used() }

// acquire keeps the chunks of some columns from eviction until release, and reports for each
// whether it is in memory or may be loaded. A chunk is expected to take the given bytes.
func (c *Cache) acquire(s *split, request *scan.Request, slots []slot, bytes int64) *entry {
	key := s.inner.Key()
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entryOf(key)
	e.readers++
	c.clock++
	for i, column := range request.Columns {
		k := e.chunkOf(column)
		coded := codedContent(k, request.Codings)
		slots[i] = slot{chunk: k, content: coded, admitted: coded != nil || k.element != nil || c.admits(k, s.pinned, bytes)}
		if k.readers++; coded == nil {
			k.lastUsed = c.clock
			c.touch(k, s.pinned)
		}
	}
	return e
}

func (c *Cache) entryOf(key string) *entry {
	e := c.entries[key]
	if e == nil {
		c.sweep()
		e = &entry{chunks: map[int]*chunk{}}
		c.entries[key] = e
	}
	return e
}

func (e *entry) chunkOf(column int) *chunk {
	if e.chunks[column] == nil {
		e.chunks[column] = new(chunk)
	}
	return e.chunks[column]
}

// maxLoadBytes bounds one chunk, and the scratch memory for loading it.
func (c *Cache) maxLoadBytes() int64 { return c.capacity / 4 }

func (c *Cache) admits(k *chunk, pinned bool, bytes int64) bool {
	if bytes = max(bytes, k.bytes.Load()); bytes > c.maxLoadBytes() {
		return false
	}
	if c.mem.Room() >= bytes {
		return true
	}
	victim := c.resident[0].Back()
	return victim != nil && (pinned || k.lastUsed > victim.Value.(*chunk).lastUsed)
}

func (c *Cache) listOf(k *chunk) *list.List {
	if k.pinned {
		return &c.resident[1]
	}
	return &c.resident[0]
}

func (c *Cache) touch(k *chunk, pinned bool) {
	switch {
	case k.element == nil:
		k.pinned = pinned
	case k.pinned == pinned:
		c.listOf(k).MoveToFront(k.element)
	default:
		c.listOf(k).Remove(k.element)
		k.pinned = pinned
		k.element = c.listOf(k).PushFront(k)
	}
}

func (c *Cache) release(e *entry, slots []slot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.readers--
	for i := range slots {
		slots[i].chunk.readers--
	}
}

// publish gives an acquired chunk its content, unless it has one by now, and returns what it has.
func (c *Cache) publish(k *chunk, loaded *content) *content {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !k.content.CompareAndSwap(nil, loaded) {
		loaded.free()
		return k.content.Load()
	}
	k.element = c.listOf(k).PushFront(k)
	return loaded
}

// evict frees at least the given bytes, or else all chunks that no query is reading.
func (c *Cache) evict(bytes int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range c.resident {
		for element := c.resident[i].Back(); element != nil && bytes > 0; {
			k := element.Value.(*chunk)
			if element = element.Prev(); k.readers == 0 {
				c.resident[i].Remove(k.element)
				k.element = nil
				bytes -= k.content.Swap(nil).free()
			}
		}
	}
}

// sweep forgets the splits that have nothing in memory, once there are many.
func (c *Cache) sweep() {
	if len(c.entries) < c.sweepAt {
		return
	}
	for key, e := range c.entries {
		idle := e.readers == 0
		for _, k := range e.chunks {
			idle = idle && k.element == nil && (k.coding == nil || k.coding.element == nil)
		}
		if idle {
			delete(c.entries, key)
		}
	}
	c.sweepAt = len(c.entries) + int(min(max(c.capacity/bytesPerIdleEntry, 1<<10), 1<<17))
}

// peek returns what is known of a split and of one of its columns. Either may be nil, and of the
// content only the statistics may be used.
func (c *Cache) peek(key string, column int) (*extent, *content) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		return nil, nil
	}
	if k := e.chunks[column]; k != nil {
		return e.extent.Load(), k.content.Load()
	}
	return e.extent.Load(), nil
}
