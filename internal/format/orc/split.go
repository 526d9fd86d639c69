package orc

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/adapt"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/vector"
)

// splitRows is about the size to which a much larger stripe is cut, so that all cores can read it.
const splitRows = 1 << 18

// A split is a stripe, or some of its row groups.
type split struct {
	file    *file
	columns columnar.Bindings[binding]
	stripe  *stripe
	rows    columnar.Range
	key     string
	strict  bool                         // ABORT_ON_ERROR
	stats   []atomic.Pointer[scan.Stats] // worked out when first asked for
}

func (f *file) Divide(layout *format.Layout, prefix string) ([]scan.Split, error) {
	if len(f.stripes) == 0 {
		return nil, nil
	}
	positions, err := adapt.MatchColumns(layout, f.root.sqlType.Fields, layout.Options.ORCSchemaResolution, "ORC_SCHEMA_RESOLUTION")
	if err != nil {
		return nil, err
	}
	columns := columnar.Bind(layout.Columns, positions, f.root.children, layout.Options, f.bind)
	var splits []scan.Split
	for i := range f.stripes {
		s := &f.stripes[i]
		step := s.rows
		if pieces := min(s.rows/splitRows, s.indexLength>>6, 1024); pieces > 1 && f.stride > 0 {
			step = (s.rows/pieces/f.stride + 1) * f.stride
		}
		stats := make([]atomic.Pointer[scan.Stats], len(columns))
		for from := int64(0); from < s.rows; from += step {
			splits = append(splits, &split{file: f, columns: columns, stripe: s, stats: stats, strict: layout.Options.AbortOnError,
				rows: columnar.Range{From: from, To: min(from+step, s.rows)}, key: prefix + strconv.FormatInt(s.firstRow+from, 10)})
		}
	}
	return splits, nil
}

func (s *split) Key() string { return s.key }

func (s *split) Rows() (int64, bool) { return s.rows.To - s.rows.From, true }

// statsMemory is for the moment that it takes to convert two bounds.
var statsMemory = memory.NewTracker("ORC statistics", 0)

func (s *split) Stats(column int) scan.Stats {
	stats := s.stats[column].Load()
	if stats != nil {
		return *stats
	}
	switch stats = new(scan.Stats); {
	case s.columns[column].Err != nil:
	case s.columns[column].Binding.node == nil:
		stats.AllNulls = true
	case s.columns[column].Binding.node.column < len(s.stripe.statistics):
		a, b := vector.NewArena(statsMemory), s.columns[column].Binding
		defer a.Close()
		*stats = s.file.statsOf(a, b, s.stripe.statistics[b.node.column], s.stripe.rows)
	}
	stats.NoNulls = stats.NoNulls && s.strict // A damaged stream would read as NULL.
	s.stats[column].Store(stats)
	return *stats
}

func (s *split) Open(ctx context.Context, request *scan.Request, mem *memory.Tracker) (scan.Reader, error) {
	r := &reader{split: s, request: request, unread: columnar.Ranges{s.rows}, cursors: make([]cursor, len(request.Columns)),
		stripeReader: stripeReader{Source: columnar.NewSource(ctx, s.file.store, s.file.info, mem, request.Counters), file: s.file, stripe: s.stripe,
			rows: s.rows.To - s.rows.From}}
	if i, err := s.columns.Prepare(request, r.prune); err != nil {
		r.Close()
		return nil, r.locate(i, err)
	}
	return r, nil
}

type reader struct {
	stripeReader
	split   *split
	request *scan.Request
	cursors []cursor
	unread  columnar.Ranges
	start   int64
	length  int
}

// A cursor is a requested column, as the only field of the file's root struct.
type cursor struct {
	root *column // made when first asked for
	row  int64
	lost bool // damage hides the rest of the split
}

// prune drops the row groups that a column's index or Bloom filters show to break a constraint.
func (r *reader) prune(b *binding, constraint *scan.Constraint) error {
	if b.node == nil || len(r.unread) == 0 || r.file.stride == 0 {
		return nil
	}
	var hashes []uint64
	if r.file.soundBlooms {
		hashes = b.bloomHashes(constraint)
	}
	if hashes == nil && r.stripe.rows <= r.file.stride {
		return nil
	}
	entries, err := r.index(b.node.column, streamRowIndex)
	if err != nil || entries == nil {
		return err
	}
	a := vector.NewArena(r.Mem)
	defer a.Close()
	var kept columnar.Ranges
	for from := r.split.rows.From; from < r.split.rows.To; from += r.file.stride {
		to, group := min(from+r.file.stride, r.stripe.rows), from/r.file.stride
		a.Reset()
		excluded := constraint.Excludes(r.file.statsOf(a, b, entries[group].part(entryStatistics), to-from))
		if !excluded && hashes != nil {
			filters, err := r.index(b.node.column, streamBloom)
			if err != nil {
				return err
			}
			excluded = filters != nil && !bloomHasAny(filters[group], hashes)
		}
		if excluded {
			r.Counters.PagesSkipped.Add(1)
		} else {
			kept.Add(from, to)
		}
	}
	r.unread = r.unread.Intersect(kept)
	return nil
}

func (r *reader) Next(limit int) (int, error) {
	r.start, r.length = r.unread.Take(min(limit, math.MaxInt32))
	return r.length, nil
}

func (r *reader) Position() int64 { return r.stripe.firstRow + r.start }

func (r *reader) Column(a *vector.Arena, i int, rows []int32) (*vector.Vector, error) {
	b := r.split.columns[r.request.Columns[i]].Binding
	switch {
	case rows != nil && (len(rows) == 0 || b.node == nil):
		return columnar.Nulls(a, b.sqlType, len(rows)), nil
	case b.node == nil:
		return columnar.Nulls(a, b.sqlType, r.length), nil
	case len(rows) == r.length:
		rows = nil
	}
	c := &r.cursors[i]
	if !c.lost {
		var record *vector.Vector
		err := r.catchUp(a, c, b)
		if c.row += int64(r.length); err == nil {
			record, err = c.root.read(a, r.length, rows)
		}
		if err == nil {
			return record.Children[0], nil
		} else if c.lost = columnar.Passes(r.split.strict, err); !c.lost {
			return nil, r.locate(i, err)
		}
	}
	return columnar.Nulls(a, b.sqlType, columnar.Wanted(r.length, rows)), nil
}

// catchUp brings a cursor to the start of the run.
func (r *reader) catchUp(a *vector.Arena, c *cursor, b *binding) (err error) {
	if c.root == nil {
		if c.root, err = r.newRoot(b); err != nil {
			return err
		}
	}
	if stride := r.file.stride; stride > 0 && r.start/stride > c.row/stride {
		entries, err := r.index(b.node.column, streamRowIndex)
		if err == nil && entries != nil {
			c.row = r.start / stride * stride
			err = c.root.seek(&r.stripeReader, int(c.row/stride))
		}
		if err != nil {
			return err
		}
	}
	err = c.root.skip(a, r.start-c.row)
	c.row = r.start
	return err
}

func (r *reader) locate(i int, err error) error {
	return fmt.Errorf("%s, stripe at offset %d, column %s: %w", r.file.info.Path, r.stripe.offset, r.split.columns[r.request.Columns[i]].Name, err)
}

func (r *reader) Close() { r.close() }
