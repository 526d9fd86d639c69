package iceberg

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A liveSplit is a stored split without its deleted rows. It has one more column: each row's position in the file.
type liveSplit struct {
	scan.Split
	file     *dataFile
	rows     int64      // that no position delete hits
	deleted  *positions // nil if none is in this split
	equality []*equalitySet
}

func (s *liveSplit) Key() string {
	key := s.Split.Key()
	if s.deleted != nil {
		key += "|" + s.deleted.key
	}
	for _, set := range s.equality {
		key += "|" + set.key
	}
	return key
}

func (s *liveSplit) Rows() (int64, bool) {
	_, exact := s.Split.Rows()
	return s.rows, exact && s.equality == nil
}

func (s *liveSplit) Stats(column int) scan.Stats {
	if column == s.file.positionColumn() {
		return scan.Stats{NoNulls: true}
	}
	return s.Split.Stats(column)
}

// Unwrap implements scan.Wrapper.
func (s *liveSplit) Unwrap() scan.Split { return s.Split }

// Footprint implements scan.Remote.
func (s *liveSplit) Footprint(ctx context.Context, columns []int) *scan.Footprint {
	return scan.FootprintOf(ctx, s.Split, columns)
}

func (s *liveSplit) Open(ctx context.Context, request *scan.Request, mem *memory.Tracker) (scan.Reader, error) {
	if s.deleted == nil && s.equality == nil && !slices.Contains(request.Columns, s.file.positionColumn()) {
		return s.Split.Open(ctx, request, mem)
	}
	r := &liveReader{split: s, places: make([]int, len(request.Columns)), keyPlaces: map[int]int{}}
	inner := &scan.Request{Counters: request.Counters, Codings: request.Codings}
	for i, column := range request.Columns {
		if r.places[i] = -1; column == s.file.positionColumn() {
			continue
		}
		r.places[i], inner.Columns, inner.Constraints = len(inner.Columns), append(inner.Columns, column), append(inner.Constraints, nil)
		if request.Constraints != nil {
			inner.Constraints[r.places[i]] = request.Constraints[i]
		}
	}
	for _, set := range s.equality {
		if err := set.load(ctx, s.file.opener, mem); err != nil {
			return nil, err
		}
		for _, path := range set.paths {
			if r.keyPlaces[path[0]] = slices.Index(inner.Columns, path[0]); r.keyPlaces[path[0]] < 0 {
				r.keyPlaces[path[0]], inner.Columns, inner.Constraints = len(inner.Columns), append(inner.Columns, path[0]), append(inner.Constraints, nil)
			}
		}
	}
	var err error
	if r.Reader, err = s.Split.Open(ctx, inner, mem); err != nil {
		return nil, err
	}
	if r.arena, r.fetched = vector.NewArena(mem), make([]*vector.Vector, len(inner.Columns)); s.deleted != nil {
		r.deleted = s.deleted.Iterator()
	}
	return r, nil
}

type liveReader struct {
	scan.Reader
	split     *liveSplit
	places    []int       // in the inner request; -1 for the position
	keyPlaces map[int]int // likewise, by the columns that equality deletes compare
	deleted   roaring64.IntPeekable64

	// The rest is about the stored run.
	arena        *vector.Arena
	length, left int
	live         []bool
	liveRows     []int32          // made from live when needed
	fetched      []*vector.Vector // the columns that were read whole to compare them
}

func (r *liveReader) Next(limit int) (_ int, err error) {
	for r.left = 0; r.left == 0; r.left = simd.Count(r.live) {
		r.arena.Reset()
		clear(r.fetched)
		if r.length, err = r.Reader.Next(limit); r.length == 0 || err != nil {
			return 0, err
		}
		r.live, r.liveRows = vector.Inverted(r.arena, vector.Zeroed[bool](r.arena, r.length)), nil
		if start := uint64(r.Position()); r.deleted != nil {
			for r.deleted.AdvanceIfNeeded(start); r.deleted.HasNext() && r.deleted.PeekNext() < start+uint64(r.length); {
				r.live[r.deleted.Next()-start] = false
			}
		}
		for _, set := range r.split.equality {
			keys, err := set.keys(r.whole)
			if err != nil {
				return 0, err
			}
			set.strike(r.live, keys, r.split.file.Sequence)
		}
	}
	return r.left, nil
}

// whole returns a column for all of the stored run.
func (r *liveReader) whole(column int) (_ *vector.Vector, err error) {
	if v, ok := r.split.file.constants[column]; ok {
		return vector.Constant(r.arena, r.split.file.layout.Columns[column].Type, v, r.length), nil
	}
	place := r.keyPlaces[column]
	if r.fetched[place] == nil {
		r.fetched[place], err = r.Reader.Column(r.arena, place, nil)
	}
	return r.fetched[place], err
}

func (r *liveReader) Column(a *vector.Arena, i int, rows []int32) (v *vector.Vector, err error) {
	place, thinned := r.places[i], r.left < r.length
	if thinned && rows != nil {
		if r.liveRows == nil {
			r.liveRows = vector.Positions(r.arena, r.live)
		}
		stored := vector.Make[int32](a, len(rows))
		simd.Gather(stored, r.liveRows, rows)
		rows = stored
	}
	switch {
	case place < 0:
		v = positionsFrom(a, r.Position(), r.length, rows)
	case r.fetched[place] == nil:
		v, err = r.Reader.Column(a, place, rows)
	case rows != nil:
		v = vector.Gather(a, r.fetched[place], rows)
	default:
		v = r.fetched[place]
	}
	if err == nil && thinned && rows == nil {
		v = vector.Compress(a, v, r.live, r.left)
	}
	return v, err
}

func positionsFrom(a *vector.Arena, start int64, n int, rows []int32) *vector.Vector {
	if rows == nil {
		rows = vector.Sequence(a, 0, n)
	}
	positions := vector.Make[int64](a, len(rows))
	for i, row := range rows {
		positions[i] = start + int64(row)
	}
	return vector.Narrow(a, vector.Of(a, positions))
}

func (r *liveReader) Close() {
	r.Reader.Close()
	r.arena.Close()
}
