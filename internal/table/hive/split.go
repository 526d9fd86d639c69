package hive

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A dataFile is one file of one partition.
type dataFile struct {
	*binding
	index *index
	part  int
	info  storage.FileInfo
}

func (f *dataFile) splits(ctx context.Context, env *table.Env) ([]scan.Split, error) {
	stored, err := f.format.Reader.Splits(ctx, env.Store, f.info, f.layout)
	wrapped, splits := make([]split, len(stored)), make([]scan.Split, len(stored))
	for i, inner := range stored {
		_, exact := inner.Rows()
		if env.Cache != nil {
			inner = env.Cache.Wrap(inner, f.index.parts[f.part].CachePool != "")
		}
		wrapped[i] = split{Split: inner, file: f, knowsPosition: exact || i == 0}
		splits[i] = &wrapped[i]
	}
	return splits, err
}

// constant returns the value of a column that is the same throughout the file.
func (f *dataFile) constant(column int) (t types.Type, value types.Value, ok bool) {
	switch key := column - len(f.layout.Columns); {
	case key < 0 || key > len(f.index.values):
		return t, value, false
	case key == len(f.index.values):
		return types.String, types.Value{Str: f.info.Path}, true
	default:
		return f.index.def.PartitionColumns[key].Type, f.index.values[key][f.part], true
	}
}

// A split adds the partition and virtual columns to those that a file stores.
type split struct {
	scan.Split
	file          *dataFile
	knowsPosition bool
}

func (s *split) Key() string {
	if name := s.file.index.parts[s.file.part].Name; name != "" {
		return s.Split.Key() + "|" + name + "|" + strconv.FormatInt(s.file.index.def.Created.UnixNano(), 36)
	}
	return s.Split.Key()
}

func (s *split) Stats(column int) scan.Stats {
	if column < len(s.file.layout.Columns) {
		return s.Split.Stats(column)
	}
	switch _, value, ok := s.file.constant(column); {
	case !ok || math.IsNaN(value.Float):
		return scan.Stats{NoNulls: true}
	case value.Null:
		return scan.Stats{AllNulls: true}
	default:
		return scan.Stats{Bounded: true, Min: value, Max: value, NoNulls: true, Distinct: 1}
	}
}

// Unwrap implements scan.Wrapper.
func (s *split) Unwrap() scan.Split { return s.Split }

// Footprint implements scan.Remote.
func (s *split) Footprint(ctx context.Context, columns []int) *scan.Footprint {
	return scan.FootprintOf(ctx, s.Split, scan.ColumnsBelow(columns, len(s.file.layout.Columns)))
}

func (s *split) Open(ctx context.Context, request *scan.Request, mem *memory.Tracker) (scan.Reader, error) {
	storedColumns := len(s.file.layout.Columns)
	if !slices.ContainsFunc(request.Columns, func(column int) bool { return column >= storedColumns }) {
		return s.Split.Open(ctx, request, mem)
	}
	r := &reader{file: s.file, columns: request.Columns, stored: make([]int, len(request.Columns))}
	inner := *request
	inner.Columns, inner.Constraints = nil, nil
	for i, column := range request.Columns {
		if column < storedColumns {
			r.stored[i], inner.Columns = len(inner.Columns), append(inner.Columns, column)
			if request.Constraints != nil {
				inner.Constraints = append(inner.Constraints, request.Constraints[i])
			}
		} else if _, _, constant := s.file.constant(column); !constant && !s.knowsPosition {
			return nil, errs.Query("FILE__POSITION is not known in %s, which is read in several parts", s.file.info.Path)
		}
	}
	var err error
	if r.Reader, err = s.Split.Open(ctx, &inner, mem); err != nil {
		return nil, err
	}
	return r, nil
}

type reader struct {
	scan.Reader
	file    *dataFile
	columns []int
	stored  []int // for each of columns that the file stores, its place in the inner request
	length  int
}

func (r *reader) Next(limit int) (n int, err error) {
	r.length, err = r.Reader.Next(limit)
	return r.length, err
}

func (r *reader) Column(a *vector.Arena, i int, rows []int32) (*vector.Vector, error) {
	if r.columns[i] < len(r.file.layout.Columns) {
		return r.Reader.Column(a, r.stored[i], rows)
	}
	n := len(rows)
	if rows == nil {
		n = r.length
	}
	if t, value, ok := r.file.constant(r.columns[i]); ok {
		return vector.Constant(a, t, value, n), nil
	}
	if rows == nil {
		rows = vector.Sequence(a, 0, n)
	}
	positions, start := vector.Make[int64](a, n), r.Position()
	for at, row := range rows {
		positions[at] = start + int64(row)
	}
	return vector.Narrow(a, vector.Of(a, positions)), nil
}
