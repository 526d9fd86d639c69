package parquet

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync/atomic"

	spec "github.com/parquet-go/parquet-go/format"

	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/adapt"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/vector"
)

// splitRows is the size to which a much larger row group is cut, so that all cores can read it.
const splitRows = 1 << 19

// A split is a row group, or some of its rows.
type split struct {
	file     *file
	columns  columnar.Bindings[binding]
	group    *rowGroup
	firstRow int64 // of the group, in the file
	rows     columnar.Range
	key      string
	strict   bool                         // ABORT_ON_ERROR
	stats    []atomic.Pointer[scan.Stats] // worked out when first asked for
}

func (f *file) Divide(layout *format.Layout, prefix string) ([]scan.Split, error) {
	opts := layout.Options
	// Some writers leave the file's row count at 0, so its row groups decide. Impala skips such a file.
	if f.meta.Rows == 0 && !opts.AbortOnError {
		return nil, nil
	}
	positions, err := adapt.MatchColumns(layout, f.root.sqlType.Fields, opts.ParquetSchemaResolution, "PARQUET_FALLBACK_SCHEMA_RESOLUTION")
	if err != nil {
		return nil, err
	}
	columns := columnar.Bind(layout.Columns, positions, f.root.children, opts, f.bind)
	var splits []scan.Split
	var firstRow int64
	for g := range f.meta.RowGroups {
		group := &f.meta.RowGroups[g]
		stats := make([]atomic.Pointer[scan.Stats], len(columns))
		for from, step := int64(0), f.rowsPerSplit(group); from < group.Rows; from += step {
			splits = append(splits, &split{file: f, columns: columns, group: group, firstRow: firstRow, stats: stats, strict: opts.AbortOnError,
				rows: columnar.Range{From: from, To: min(from+step, group.Rows)}, key: prefix + strconv.FormatInt(firstRow+from, 10)})
		}
		firstRow += group.Rows
	}
	return splits, nil
}

// rowsPerSplit cuts a row group only if a reader can start in the middle cheaply: its pages are
// small, and it can be told which page holds a row.
func (f *file) rowsPerSplit(group *rowGroup) int64 {
	pieces := min(group.Rows/splitRows, 1024, f.info.Size>>12)
	if pieces < 2 {
		return group.Rows
	}
	manyPages := false
	for c := range group.Columns {
		chunk := &group.Columns[c]
		if chunk.OffsetIndexLength == 0 && f.leaves[c].repetition > 0 {
			return group.Rows
		}
		const bytesPerLocation = 8
		pages := int64(chunk.OffsetIndexLength / bytesPerLocation)
		for _, counted := range chunk.Meta.EncodingStats {
			if counted.PageType != spec.DictionaryPage {
				pages = max(pages, int64(counted.Count))
			}
		}
		manyPages = manyPages || pages >= 2*pieces
	}
	if !manyPages {
		return group.Rows
	}
	return (group.Rows + pieces - 1) / pieces
}

func (s *split) Key() string { return s.key }

func (s *split) Rows() (int64, bool) { return s.rows.To - s.rows.From, true }

func (s *split) Stats(column int) scan.Stats {
	stats := s.stats[column].Load()
	if stats == nil {
		stats = new(s.chunkStats(s.columns[column]))
		stats.NoNulls = stats.NoNulls && s.strict // A damaged page would read as NULL.
		s.stats[column].Store(stats)
	}
	return *stats
}

func (s *split) Open(ctx context.Context, request *scan.Request, mem *memory.Tracker) (scan.Reader, error) {
	r := &reader{split: s, unread: columnar.Ranges{s.rows}, columns: make([]columnReader, len(request.Columns)), request: request,
		source: source{Source: columnar.NewSource(ctx, s.file.store, s.file.info, mem, request.Counters), file: s.file}}
	if i, err := s.columns.Prepare(request, r.prune); err != nil {
		r.Close()
		return nil, r.locate(i, err)
	}
	return r, nil
}

// A source is what the columns of one reader share.
type source struct {
	columnar.Source
	file   *file
	thrift thriftReader
}

// A columnReader reads one column of a table, front to back.
type columnReader interface {
	// read returns the given rows, or all if that is nil, of the n rows from start in the row group.
	read(a *vector.Arena, start int64, n int, rows []int32) (*vector.Vector, error)
	close()
}

type reader struct {
	source
	split   *split
	request *scan.Request
	columns []columnReader // made when first asked for
	unread  columnar.Ranges
	start   int64
	length  int
}

func (r *reader) Next(limit int) (int, error) {
	r.start, r.length = r.unread.Take(min(limit, math.MaxInt32))
	return r.length, nil
}

func (r *reader) Position() int64 { return r.split.firstRow + r.start }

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
	if r.columns[i] == nil {
		if b.sqlType.IsNested() {
			r.columns[i] = newNestedColumn(&r.source, r.split.group, b)
		} else {
			r.columns[i] = &flatColumn{pages: newPages(&r.source, r.split.group, b), strict: r.split.strict}
		}
	}
	v, err := r.columns[i].read(a, r.start, r.length, rows)
	if columnar.Passes(r.split.strict, err) && !errors.Is(err, errElsewhere) {
		r.columns[i].close()
		r.columns[i] = lostColumn{b}
		return r.columns[i].read(a, r.start, r.length, rows)
	} else if err != nil {
		return nil, r.locate(i, err)
	}
	return v, nil
}

// A lostColumn is what is left of one after damage that hides where its next rows are.
type lostColumn struct{ *binding }

func (c lostColumn) read(a *vector.Arena, _ int64, n int, rows []int32) (*vector.Vector, error) {
	return columnar.Nulls(a, c.sqlType, columnar.Wanted(n, rows)), nil
}

func (lostColumn) close() {}

func (r *reader) locate(i int, err error) error {
	return fmt.Errorf("%s, column %s: %w", r.file.info.Path, r.split.columns[r.request.Columns[i]].Name, err)
}

func (r *reader) Close() {
	for _, column := range r.columns {
		if column != nil {
			column.close()
		}
	}
	r.columns = nil
	r.Source.Close()
}
