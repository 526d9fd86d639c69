// Package columnar holds what the readers of Parquet and ORC share: a cache of footers, buffered
// access to parts of a file, and the ranges of rows that are left after pruning.
package columnar

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/storage"
)

// metadata is what all FooterCaches of the process hold, so that they share one budget.
var metadata = struct {
	sync.Mutex
	queue         list.List // of *resident, newest first
	bytes, budget int64
}{budget: 16 << 20}

type resident struct {
	bytes  int64
	used   atomic.Bool // since it last came to the end of the queue
	forget func()
}

// AllowMetadata raises the budget of the FooterCaches to at least that many bytes.
func AllowMetadata(bytes int64) {
	metadata.Lock()
	defer metadata.Unlock()
	metadata.budget = max(metadata.budget, bytes)
}

// A FooterCache maps versions of files to their metadata, and drops those that have lain unused
// for longest, roughly, so that a hit takes no lock. Its zero value is empty.
type FooterCache[T any] struct {
	entries sync.Map // key to *entry[T]; changed only under metadata's lock
}

type key struct {
	store *storage.Store
	file  storage.FileInfo
}

type entry[T any] struct {
	resident
	value T
}

// Get returns the metadata of a file. On a miss it calls parse, which also estimates the memory
// that its result takes.
func (c *FooterCache[T]) Get(ctx context.Context, store *storage.Store, info storage.FileInfo, parse func(storage.File) (T, int, error)) (value T, err error) {
	k := key{store, info}
	if found, ok := c.entries.Load(k); ok {
		known := found.(*entry[T])
		if !known.used.Load() { // a needless write would take the cache line from the other cores
			known.used.Store(true)
		}
		return known.value, nil
	}
	file, err := store.OpenListed(ctx, info)
	if err != nil {
		return value, err
	}
	value, bytes, err := parse(file)
	if err = errors.Join(err, file.Close()); err != nil {
		return value, fmt.Errorf("%s: %w", info.Path, err)
	}
	c.add(k, value, bytes)
	return value, nil
}

func (c *FooterCache[T]) add(k key, value T, bytes int) {
	const overhead = 2 << 10 // of the key, and of what is derived from the value
	metadata.Lock()
	defer metadata.Unlock()
	added := &entry[T]{resident{bytes: int64(bytes + overhead), forget: func() { c.entries.Delete(k) }}, value}
	if _, known := c.entries.LoadOrStore(k, added); known {
		return
	}
	metadata.queue.PushFront(&added.resident)
	metadata.bytes += added.bytes
	for reprieves := metadata.queue.Len(); metadata.bytes > metadata.budget; reprieves-- {
		last := metadata.queue.Back()
		if oldest := last.Value.(*resident); oldest.used.Swap(false) && reprieves > 0 {
			metadata.queue.MoveToFront(last)
		} else {
			metadata.queue.Remove(last)
			oldest.forget()
			metadata.bytes -= oldest.bytes
		}
	}
}

// A Memo remembers what was derived from one file for the few ways in which it was last read.
// Its zero value is empty.
type Memo[T any] struct {
	mu     sync.Mutex
	recent [4]struct {
		key   string
		value T
	}
	next int
}

// Get returns the value for a key that is not empty, calling derive if it is not remembered.
func (m *Memo[T]) Get(key string, derive func() (T, error)) (T, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i := range m.recent {
		if m.recent[i].key == key {
			return m.recent[i].value, nil
		}
	}
	value, err := derive()
	if err == nil {
		slot := &m.recent[m.next%len(m.recent)]
		slot.key, slot.value = key, value
		m.next++
	}
	return value, err
}
