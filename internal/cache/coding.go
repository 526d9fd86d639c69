package cache

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

const (
	// Making a coding costs as much as a few groupings by its strings. So it waits for a sign of reuse:
	// until earlier scans of the same splits have yielded one in this many of their rows.
	codingPaybackShare = 4
	// After a coding could not be made, it is tried again only when so many times the rows have been yielded.
	codingRetryFactor = 256
)

// A coding holds chunks of one column a second time, as codes of one dictionary. It enters and
// leaves the cache whole, as a chunk whose content has no rows of its own.
type coding struct {
	chunk
	cache   *Cache
	parts   map[*chunk]*content
	entries int64
}

// A codingDemand is how many rows scans have yielded of one set of chunks, since that last changed.
type codingDemand struct {
	set  uint64
	rows int64
}

func (d *coding) Release() {
	d.cache.mu.Lock()
	defer d.cache.mu.Unlock()
	d.readers--
}

// Coding implements scan.Cache.
func (c *Cache) Coding(request scan.CodingRequest) (scan.Coding, error) {
	keys := make([]string, len(request.Splits))
	for i, outer := range request.Splits {
		s := cachedPart(outer)
		if s == nil {
			return nil, nil
		}
		keys[i] = s.Key()
	}
	found, due := c.findCoding(keys, request)
	if found != nil {
		return found, nil
	} else if due == nil {
		return nil, nil
	}
	refused := false
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, k := range due {
			k.readers--
		}
		if !refused { // so a query that was cancelled meanwhile does not hold up the next
			due[0].demand.rows = 0
		}
	}()
	made, err := c.makeCoding(due, request)
	if made != nil {
		return made, nil
	}
	if refused = err == nil || errs.ClassOf(err) == errs.OutOfResources; refused {
		return nil, nil // the scan can do without
	}
	return nil, err
}

func cachedPart(s scan.Split) *split {
	for {
		switch outer := s.(type) {
		case *split:
			return outer
		case scan.Wrapper:
			s = outer.Unwrap()
		default:
			return nil
		}
	}
}

// findCoding acquires a coding that covers a column of all splits. If there is none but one is due,
// it acquires their chunks instead.
func (c *Cache) findCoding(keys []string, request scan.CodingRequest) (found *coding, due []*chunk) {
	c.mu.Lock()
	defer c.mu.Unlock()
	first := c.entryOf(keys[0]).chunkOf(request.Column)
	chunks, rows, set := make([]*chunk, 0, len(keys)), int64(0), uint64(0)
	for _, key := range keys {
		if e := c.entries[key]; e != nil && e.chunks[request.Column] != nil && e.extent.Load() != nil {
			chunks, rows = append(chunks, e.chunks[request.Column]), rows+e.extent.Load().rows
		}
		set = simd.MixMore(set, xxh3.HashString(key))
	}
	known := len(chunks) == len(keys)
	if d := first.coding; known && d != nil && d.element != nil && !slices.ContainsFunc(chunks, func(k *chunk) bool { return d.parts[k] == nil }) {
		if 2*d.entries > rows { // a small part of the table is better off with its own strings
			return nil, nil
		}
		c.clock++
		d.readers, d.lastUsed = d.readers+1, c.clock
		c.touch(&d.chunk, false)
		return d, nil
	}
	if first.demand.set != set {
		first.demand = codingDemand{set: set}
	}
	earlier := first.demand.rows
	first.demand.rows += request.Rows
	if !known || earlier*codingPaybackShare < max(rows, 1) || slices.ContainsFunc(chunks, func(k *chunk) bool { return k.element == nil }) {
		return nil, nil
	}
	first.demand.rows = -codingRetryFactor * rows // which also keeps other queries from making the same
	for _, k := range chunks {
		k.readers++
	}
	return nil, chunks
}

// makeCoding returns an acquired coding of some acquired chunks, or nil.
func (c *Cache) makeCoding(chunks []*chunk, request scan.CodingRequest) (made *coding, err error) {
	// It takes only memory that is free, as pushing columns out would cost more than it gains.
	room := min(c.maxLoadBytes(), c.mem.Room())
	if room <= 0 {
		return nil, nil
	}
	scratch, kept := c.mem.Child("making a dictionary for the column cache", room), vector.NewArena(c.mem)
	defer func() {
		if scratch.Close(); made == nil {
			kept.Close()
		}
	}()
	var segments []*vector.Vector
	for _, k := range chunks {
		for _, s := range k.content.Load().segments {
			if s.Kind != vector.String && s.Kind != vector.Dict { // a wrapper makes strings of it
				return nil, nil
			}
			segments = append(segments, s.Vector)
		}
	}
	if segments, err = request.Encode(segments, kept, scratch); segments == nil {
		return nil, err
	}
	made = &coding{cache: c, parts: make(map[*chunk]*content, len(chunks)), entries: int64(segments[0].Dictionary.Values.Len)}
	for _, k := range chunks {
		plain := k.content.Load()
		part := &content{zones: plain.zones, whole: plain.whole}
		for _, v := range segments[:len(plain.segments)] {
			part.segments = append(part.segments, segment{Vector: v})
		}
		made.parts[k], segments = part, segments[len(plain.segments):]
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	made.content.Store(&content{arena: kept})
	made.readers, made.lastUsed, made.element = 1, c.clock, c.listOf(&made.chunk).PushFront(&made.chunk)
	for _, k := range chunks {
		k.coding = made
	}
	return made, nil
}

// codedContent returns a chunk's rows as the codes of one of codings, or nil.
func codedContent(k *chunk, codings []scan.Coding) *content {
	for _, given := range codings {
		if part := given.(*coding).parts[k]; part != nil {
			return part
		}
	}
	return nil
}
