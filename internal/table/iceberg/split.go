package iceberg

import (
	"context"
	"slices"

	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/table"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A split gives the table's columns: constants, the columns of a liveSplit, and the row lineage made of both.
type split struct {
	scan.Split
	file *dataFile
}

// source returns the column of a liveSplit that a column is read from, if it is not constant.
func (f *dataFile) source(column int) int {
	own := len(f.table.Schema.Fields)
	switch Virtual(column - own) {
	case Position:
		return f.positionColumn()
	case RowID, storedRowID:
		return own
	case LastUpdated, storedLastUpdated:
		return own + 1
	}
	return column
}

func (o *opener) positionColumn() int { return len(o.fields) }

// isPlain reports whether a column is one of the table's own that queries see as it is stored.
func (o *opener) isPlain(column int) bool { return column < len(o.converted) && !o.converted[column] }

func (s *split) Stats(column int) scan.Stats {
	if v, ok := s.file.constant(column); ok {
		return constantStats(v)
	}
	if s.file.isPlain(column) {
		return s.Split.Stats(column)
	}
	return scan.Stats{}
}

// Unwrap implements scan.Wrapper.
func (s *split) Unwrap() scan.Split { return s.Split }

// Footprint implements scan.Remote.
func (s *split) Footprint(ctx context.Context, columns []int) *scan.Footprint {
	return scan.FootprintOf(ctx, s.Split, slices.DeleteFunc(scan.ColumnsBelow(columns, len(s.file.table.Schema.Fields)), func(column int) bool {
		_, constant := s.file.constant(column)
		return constant
	}))
}

func (s *split) Open(ctx context.Context, request *scan.Request, mem *memory.Tracker) (scan.Reader, error) {
	f := s.file
	if f.inOtherBucket(request) {
		return table.RowsSplit("", nil, nil).Open(ctx, request, mem)
	}
	if f.constants == nil && !slices.ContainsFunc(request.Columns, func(column int) bool { return !f.isPlain(column) }) {
		return s.Split.Open(ctx, request, mem)
	}
	r := &reader{file: f, columns: request.Columns, places: make([]int, len(request.Columns))}
	inner := &scan.Request{Counters: request.Counters, Codings: request.Codings}
	for i, column := range request.Columns {
		if _, constant := f.constant(column); constant {
			continue
		}
		var constraint *scan.Constraint
		if f.isPlain(column) && request.Constraints != nil {
			constraint = request.Constraints[i]
		}
		r.places[i], inner.Columns, inner.Constraints = len(inner.Columns), append(inner.Columns, f.source(column)), append(inner.Constraints, constraint)
		if column == f.table.Column(RowID) {
			inner.Columns, inner.Constraints = append(inner.Columns, f.positionColumn()), append(inner.Constraints, nil)
		}
	}
	var err error
	if r.Reader, err = s.Split.Open(ctx, inner, mem); err != nil {
		return nil, err
	}
	return r, nil
}

type reader struct {
	scan.Reader
	file    *dataFile
	columns []int
	places  []int // in the inner request
	length  int
}

func (r *reader) Next(limit int) (n int, err error) {
	r.length, err = r.Reader.Next(limit)
	return r.length, err
}

func (r *reader) Column(a *vector.Arena, i int, rows []int32) (*vector.Vector, error) {
	f, column, n := r.file, r.columns[i], len(rows)
	if rows == nil {
		n = r.length
	}
	if v, ok := f.constant(column); ok {
		return vector.Constant(a, f.columns[column].Type, v, n), nil
	}
	stored, err := r.Reader.Column(a, r.places[i], rows)
	switch {
	case err != nil || f.isPlain(column):
	case column < len(f.converted):
		return show(a, f.fields[column].Type, stored, f.zone)
	case stored.Nulls == nil:
	case column == f.table.Column(LastUpdated):
		return inherit(a, stored, f.Sequence, vector.Constant(a, types.BigInt, types.Value{}, n)), nil
	case column == f.table.Column(RowID):
		positions, err := r.Reader.Column(a, r.places[i]+1, rows)
		if err != nil {
			return nil, err
		}
		return inherit(a, stored, *f.FirstRowID, positions), nil
	}
	return stored, err
}

// inherit replaces each NULL of stored by base plus the row's offset.
func inherit(a *vector.Arena, stored *vector.Vector, base int64, offsets *vector.Vector) *vector.Vector {
	values := vector.Copy(a, vector.Int64s(a, stored))
	for row, offset := range vector.Int64s(a, offsets) {
		if stored.Nulls[row] {
			values[row] = base + offset
		}
	}
	return vector.Narrow(a, vector.Of(a, values))
}

// A chain reads a whole file as one split, for a format whose splits do not know where in the file they start.
type chain struct {
	parts []scan.Split
	rows  int64
}

func (c *chain) Key() string          { return c.parts[0].Key() + "|whole" }
func (c *chain) Rows() (int64, bool)  { return c.rows, false }
func (c *chain) Stats(int) scan.Stats { return scan.Stats{} }

func (c *chain) Open(ctx context.Context, request *scan.Request, mem *memory.Tracker) (scan.Reader, error) {
	everyRow := &scan.Request{Columns: request.Columns, Counters: request.Counters}
	r := &chainReader{rest: c.parts[1:], open: func(s scan.Split) (scan.Reader, error) { return s.Open(ctx, everyRow, mem) }}
	var err error
	if r.Reader, err = r.open(c.parts[0]); err != nil {
		return nil, err
	}
	return r, nil
}

type chainReader struct {
	scan.Reader
	rest       []scan.Split
	open       func(scan.Split) (scan.Reader, error)
	start, end int64
}

func (r *chainReader) Position() int64 { return r.start }

func (r *chainReader) Next(limit int) (int, error) {
	for {
		n, err := r.Reader.Next(limit)
		if r.start, r.end = r.end, r.end+int64(n); n > 0 || err != nil || len(r.rest) == 0 {
			return n, err
		}
		next, err := r.open(r.rest[0])
		if err != nil {
			return 0, err
		}
		r.Close()
		r.Reader, r.rest = next, r.rest[1:]
	}
}
