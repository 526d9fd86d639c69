package cache

import (
	"cmp"
	"context"
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/vector"
)

// guessedRowBytes is what a row of a chunk is expected to take before it has been seen.
const guessedRowBytes = 16

// A split serves another through the cache.
//
// A split that knows its number of rows is taken to be columnar, and each column is loaded when a
// query first asks for it. Any other has to be parsed whole, so its columns are loaded together.
type split struct {
	cache  *Cache
	inner  scan.Split
	pinned bool
}

func (s *split) Key() string { return s.inner.Key() }

func (s *split) Rows() (int64, bool) {
	rows, exact := s.inner.Rows()
	if !exact {
		if known, _ := s.cache.peek(s.Key(), -1); known != nil {
			return known.rows, true
		}
	}
	return rows, exact
}

func (s *split) Stats(column int) scan.Stats {
	stats := s.inner.Stats(column)
	if !stats.Bounded && !stats.AllNulls {
		if _, loaded := s.cache.peek(s.Key(), column); loaded != nil {
			measured := loaded.whole.stats()
			measured.Distinct = stats.Distinct
			return measured
		}
	}
	return stats
}

// Footprint implements scan.Remote for the columns that are not in memory.
func (s *split) Footprint(ctx context.Context, columns []int) *scan.Footprint {
	f := scan.FootprintOf(ctx, s.inner, nil)
	if f == nil {
		return nil
	}
	known, _ := s.cache.peek(s.Key(), -1)
	missing := slices.DeleteFunc(slices.Clone(columns), func(column int) bool {
		_, loaded := s.cache.peek(s.Key(), column)
		return loaded != nil
	})
	if known != nil && len(missing) == 0 {
		return &scan.Footprint{File: f.File, Middle: f.Middle}
	}
	return scan.FootprintOf(ctx, s.inner, missing)
}

// A slot is one requested column of a reader.
type slot struct {
	chunk    *chunk
	admitted bool
	content  *content
	direct   *directColumn // if it cannot be cached
}

func (s *split) Open(ctx context.Context, request *scan.Request, mem *memory.Tracker) (scan.Reader, error) {
	rows, columnar := s.inner.Rows()
	r := &reader{split: s, ctx: ctx, request: request, mem: mem, slots: make([]slot, len(request.Columns))}
	r.entry = s.cache.acquire(s, request, r.slots, rows*guessedRowBytes)
	opened := false
	defer func() {
		if !opened {
			r.Close()
		}
	}()
	admitted := 0
	for i := range r.slots {
		if r.slots[i].admitted {
			admitted++
		}
	}
	if admitted < len(r.slots) && (admitted == 0 || !columnar) {
		return s.inner.Open(ctx, request, mem)
	}
	err := r.prepare(columnar, rows)
	if errs.ClassOf(err) == errs.OutOfResources {
		return s.inner.Open(ctx, request, mem)
	}
	if err != nil {
		return nil, err
	}
	opened = true
	return r, nil
}

type reader struct {
	*split
	ctx     context.Context
	request *scan.Request
	mem     *memory.Tracker
	entry   *entry
	slots   []slot
	extent  extent
	start   int64 // of the run, in the split
	length  int
}

// findLoaded picks up the chunks that are in memory, and returns the slots of the others.
func (r *reader) findLoaded() (missing []int) {
	for i := range r.slots {
		s := &r.slots[i]
		if s.content = cmp.Or(s.content, s.chunk.content.Load()); s.content == nil {
			missing = append(missing, i)
		}
	}
	return missing
}

// prepare learns the split's extent, and for one that is not columnar loads the missing columns.
func (r *reader) prepare(columnar bool, rows int64) error {
	missing := r.findLoaded()
	if r.request.Counters != nil {
		r.request.Counters.CacheHits.Add(int64(len(r.slots) - len(missing)))
	}
	if r.entry.extent.Load() == nil || !columnar && missing != nil {
		r.entry.loading.Lock()
		defer r.entry.loading.Unlock()
		var err error
		if missing = r.findLoaded(); columnar {
			err = r.measure(rows)
		} else if missing != nil || r.entry.extent.Load() == nil {
			err = r.load(missing, parsedRunRows)
		}
		if err != nil {
			return err
		}
	}
	r.extent = *r.entry.extent.Load()
	return nil
}

// openInner reads the columns of some slots in full, without constraints.
func (r *reader) openInner(slots []int, mem *memory.Tracker) (scan.Reader, error) {
	request := &scan.Request{Counters: r.request.Counters}
	for _, i := range slots {
		request.Columns = append(request.Columns, r.request.Columns[i])
	}
	return r.inner.Open(r.ctx, request, mem)
}

func (r *reader) measure(rows int64) error {
	in, err := r.openInner(nil, r.mem)
	if err != nil {
		return err
	}
	defer in.Close()
	if _, err = in.Next(1); err == nil {
		r.entry.extent.Store(&extent{in.Position(), rows})
	}
	return err
}

func (r *reader) Next(limit int) (int, error) {
	for r.start += int64(r.length); r.start < r.extent.rows; {
		zoneEnd := min(r.start/zoneRows*zoneRows+zoneRows, r.extent.rows)
		if r.request.Constraints == nil || !r.excludesZone() {
			segmentEnd := min(r.start/segmentRows*segmentRows+segmentRows, r.extent.rows)
			r.length = int(min(int64(limit), segmentEnd-r.start))
			return r.length, nil
		}
		r.start = zoneEnd
	}
	r.length = 0
	return 0, nil
}

func (r *reader) excludesZone() bool {
	for i, constraint := range r.request.Constraints {
		if loaded := r.slots[i].content; constraint != nil && loaded != nil && constraint.Excludes(loaded.zones[r.start/zoneRows].stats()) {
			return true
		}
	}
	return false
}

func (r *reader) Position() int64 { return r.extent.firstRow + r.start }

func (r *reader) Column(a *vector.Arena, i int, rows []int32) (*vector.Vector, error) {
	s := &r.slots[i]
	if s.content == nil && s.direct == nil {
		if err := r.fill(i); err != nil {
			return nil, err
		}
	}
	if s.direct != nil {
		return s.direct.read(a, r.start, r.length, rows)
	}
	return s.content.read(a, r.start, r.length, rows), nil
}

// fill loads one column, or arranges to read it past the cache.
func (r *reader) fill(i int) error {
	s := &r.slots[i]
	if s.admitted {
		s.chunk.loading.Lock()
		defer s.chunk.loading.Unlock()
		if s.content = s.chunk.content.Load(); s.content != nil {
			return nil
		}
		if err := r.load([]int{i}, segmentRows); errs.ClassOf(err) != errs.OutOfResources {
			return err
		}
	}
	in, err := r.openInner([]int{i}, r.mem)
	if err == nil {
		s.direct = &directColumn{in: in}
	}
	return err
}

func (r *reader) Close() {
	if r.entry == nil {
		return
	}
	for i := range r.slots {
		if direct := r.slots[i].direct; direct != nil {
			direct.in.Close()
		}
	}
	r.cache.release(r.entry, r.slots)
	r.entry = nil
}

// A directColumn follows a reader's runs with an inner reader of its own.
type directColumn struct {
	in   scan.Reader
	next int64
}

func (d *directColumn) step(limit int64) (int, error) {
	n, err := d.in.Next(int(min(limit, segmentRows)))
	if d.next += int64(n); n == 0 && err == nil {
		err = errShortSplit
	}
	return n, err
}

func (d *directColumn) read(a *vector.Arena, start int64, n int, rows []int32) (*vector.Vector, error) {
	for d.next < start {
		if _, err := d.step(start - d.next); err != nil {
			return nil, err
		}
	}
	var parts []*vector.Vector
	for end := start + int64(n); d.next < end; {
		length, err := d.step(end - d.next)
		if err != nil {
			return nil, err
		}
		if length == n {
			return d.in.Column(a, 0, rows)
		}
		part, err := d.in.Column(a, 0, nil)
		if err != nil {
			return nil, err
		}
		parts = append(parts, vector.Clone(a, part))
	}
	v := vector.Concat(a, parts)
	if rows != nil {
		v = vector.Gather(a, v, rows)
	}
	return v, nil
}
