package iceberg

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/zeebo/xxh3"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

const runRows = 8192

// positions is some rows of one data file. Nil is none.
type positions struct {
	*roaring64.Bitmap
	key string // identifies them, in the keys of splits
}

func (p *positions) union(q *positions) *positions {
	if p == nil {
		return q
	} else if q == nil {
		return p
	}
	return &positions{roaring64.Or(p.Bitmap, q.Bitmap), p.key + "+" + q.key}
}

func (p *positions) countIn(from, to int64) int64 {
	below := func(end int64) int64 {
		if p == nil || end == 0 {
			return 0
		}
		return int64(p.Rank(uint64(end - 1)))
	}
	return below(to) - below(from)
}

var positionFields = []spec.Field{
	{ID: spec.DeletedPathID, Name: "file_path", Type: spec.TypeOf(types.String), Required: true},
	{ID: spec.DeletedPositionID, Name: "pos", Type: spec.TypeOf(types.BigInt), Required: true},
}

// A deleteFile is a file of position deletes, decoded. The vectors of a Puffin file enter one by one.
type deleteFile struct {
	info   storage.FileInfo
	mu     sync.Mutex
	byPath map[string]*positions
}

var deleteFiles columnar.FooterCache[*deleteFile]

// deletedPositions returns the rows of a data file that some delete files take out.
func deletedPositions(ctx context.Context, store *storage.Store, data *spec.File, files []*spec.File) (all *positions, err error) {
	for _, f := range files {
		decoded, err := readDeleteFile(ctx, store, f)
		if err != nil {
			return nil, err
		}
		found, err := decoded.of(ctx, store, f, data.Path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		all = all.union(found)
	}
	return all, nil
}

func (d *deleteFile) newPositions(bitmap *roaring64.Bitmap, offset int64) *positions {
	sum := xxh3.HashString128(fmt.Sprint(d.info, offset)).Bytes()
	return &positions{bitmap, string(sum[:])}
}

func readDeleteFile(ctx context.Context, store *storage.Store, f *spec.File) (*deleteFile, error) {
	return spec.Cached(ctx, store, &deleteFiles, f.Path, func(in storage.File) (*deleteFile, int, error) {
		d := &deleteFile{info: in.Info(), byPath: map[string]*positions{}}
		size := 1024 + 2*int(d.info.Size)
		if f.Format == spec.Puffin {
			return d, size, nil
		}
		mem := memory.NewTracker("position deletes", 0)
		defer mem.Close()
		layout := &format.Layout{Columns: spec.SQLFields(positionFields), Options: new(options.Default())}
		return d, size, eachRun(ctx, store, f, layout, mem, func(a *vector.Arena, rows vector.Batch) error {
			var path string
			var into *positions
			for row, position := range vector.Int64s(a, rows.Columns[1]) {
				if rows.Columns[0].IsNull(row) || rows.Columns[1].IsNull(row) || position < 0 {
					return errs.Data("a position delete lacks its file or its position")
				}
				if next := rows.Columns[0].Str(row); into == nil || next.Text() != path {
					if path = string(next.Bytes()); d.byPath[path] == nil {
						d.byPath[path] = d.newPositions(roaring64.New(), 0)
					}
					into = d.byPath[path]
				}
				into.Add(uint64(position))
			}
			return nil
		})
	})
}

// of returns the positions that entry f of the file deletes in a data file.
func (d *deleteFile) of(ctx context.Context, store *storage.Store, f *spec.File, dataPath string) (*positions, error) {
	if f.Format != spec.Puffin {
		return d.byPath[dataPath], nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	key := strconv.FormatInt(f.Offset, 10)
	if d.byPath[key] == nil {
		in, err := store.OpenListed(ctx, d.info)
		if err != nil {
			return nil, err
		}
		defer func() { _ = in.Close() }() // It was only read.
		bitmap, err := spec.ReadVector(in, f)
		if err != nil {
			return nil, err
		}
		d.byPath[key] = d.newPositions(bitmap, f.Offset)
	}
	return d.byPath[key], nil
}

// eachRun reads all of a delete file.
func eachRun(ctx context.Context, store *storage.Store, f *spec.File, layout *format.Layout, mem *memory.Tracker, visit func(*vector.Arena, vector.Batch) error) error {
	splits, _, err := storedSplits(ctx, store, f, layout)
	if err != nil || len(splits) == 0 {
		return err
	}
	request := &scan.Request{Counters: &scan.Counters{}}
	for column := range layout.Columns {
		request.Columns = append(request.Columns, column)
	}
	r, err := (&chain{parts: splits}).Open(ctx, request, mem)
	if err != nil {
		return err
	}
	defer r.Close()
	a := vector.NewArena(mem)
	defer a.Close()
	for ; ctx.Err() == nil; a.Reset() {
		n, err := r.Next(runRows)
		if n == 0 || err != nil {
			return err
		}
		rows := vector.Batch{Len: n, Columns: a.Vectors(len(layout.Columns))}
		for i := range rows.Columns {
			if rows.Columns[i], err = r.Column(a, i, nil); err != nil {
				return err
			}
		}
		if err := visit(a, rows); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// An equalitySet merges the equality deletes of one partition that compare the same fields, so that
// a row is looked up once however many files they are in.
type equalitySet struct {
	key   string
	files []*spec.File
	paths [][]int // of the compared fields in opener.fields, by rising id

	mu     sync.Mutex
	latest map[string]int64 // the sequence number of the last delete of each key
}

func (o *opener) equalityKey(f *spec.File) string {
	return fmt.Sprint(deleteScope(f, o.table.Meta), slices.Sorted(slices.Values(f.EqualityIDs)))
}

func (o *opener) addEqualityDeletes(f *spec.File) error {
	key := o.equalityKey(f)
	if o.equality[key] == nil {
		o.equality[key] = &equalitySet{}
		for _, id := range slices.Sorted(slices.Values(f.EqualityIDs)) {
			// A dropped column still decides which rows are gone.
			if old := o.table.Meta.SchemaHaving(id); old != nil && spec.Path(o.fields, id) == nil && spec.Path(old.Fields, id) != nil {
				o.fields = append(o.fields, old.Fields[spec.Path(old.Fields, id)[0]])
			}
			path := spec.Path(o.fields, id)
			if path == nil || spec.Find(o.fields, id).Type.Nested != 0 {
				return errs.Data("%s deletes by field %d, which is not a scalar field of the table", f.Path, id)
			}
			o.equality[key].paths = append(o.equality[key].paths, path)
		}
	}
	set := o.equality[key]
	if len(set.paths) == 0 {
		return errs.Data("%s does not say which fields it deletes by", f.Path)
	}
	set.files, set.key = append(set.files, f), strconv.FormatUint(xxh3.HashString(set.key+f.Path), 36)
	return nil
}

func (s *equalitySet) load(ctx context.Context, o *opener, mem *memory.Tracker) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest != nil {
		return nil
	}
	layout, places := &format.Layout{Options: o.layout.Options}, map[int]int{}
	for _, path := range s.paths {
		if _, seen := places[path[0]]; !seen {
			places[path[0]], layout.Columns = len(layout.Columns), append(layout.Columns, storedFields(o.fields[path[0]:][:1], lowerName)...)
		}
	}
	// The keys are charged to the scan, for as long as that runs.
	const bytesPerKey = 80
	latest, key, charged := map[string]int64{}, []byte{}, int64(0)
	for _, f := range s.files {
		if err := eachRun(ctx, o.env.Store, f, layout, mem, func(_ *vector.Arena, rows vector.Batch) error {
			keys, _ := s.keys(func(column int) (*vector.Vector, error) { return rows.Columns[places[column]], nil })
			var grown int64
			for row := range rows.Len {
				key = appendKey(key[:0], keys, row)
				known := len(latest)
				latest[string(key)] = max(latest[string(key)], f.Sequence)
				grown += int64((len(latest) - known) * (bytesPerKey + len(key)))
			}
			if !mem.Fits(grown) {
				return errs.Resources("the equality deletes of %s do not fit in memory; raise MEM_LIMIT, and OPTIMIZE the table", o.table.Title)
			}
			mem.Charge(grown)
			charged += grown
			return nil
		}); err != nil {
			mem.Charge(-charged)
			return err
		}
	}
	s.latest = latest
	return nil
}

// keys returns the compared fields, given a way to the columns of opener.fields.
func (s *equalitySet) keys(column func(int) (*vector.Vector, error)) (keys []*vector.Vector, err error) {
	for _, path := range s.paths {
		v, err := column(path[0])
		if err != nil {
			return nil, err
		}
		keys = append(keys, descend(v, path[1:]))
	}
	return keys, nil
}

func descend(v *vector.Vector, path []int) *vector.Vector {
	for _, field := range path {
		v = v.Children[field]
	}
	return v
}

// strike clears live for the rows that were deleted after a sequence number.
func (s *equalitySet) strike(live []bool, keys []*vector.Vector, sequence int64) {
	var key []byte
	for row := range live {
		key = appendKey(key[:0], keys, row)
		live[row] = live[row] && s.latest[string(key)] <= sequence
	}
}

// appendKey spells a row so that equal rows, NULLs included, are equal bytes.
func appendKey(dst []byte, keys []*vector.Vector, row int) []byte {
	for _, v := range keys {
		switch {
		case v.IsNull(row):
			dst = append(dst, 0)
		case v.Kind == vector.String || v.Kind == vector.Dict:
			dst = append(binary.AppendUvarint(append(dst, 1), uint64(v.Str(row).Len())), v.Str(row).Bytes()...)
		case v.Kind == vector.Float64:
			dst = binary.AppendVarint(append(dst, 1), simd.FloatKey(vector.Values[float64](v)[row]))
		default:
			n := v.Wide(row)
			dst = binary.AppendVarint(binary.AppendVarint(append(dst, 1), int64(n.Lo)), n.Hi)
		}
	}
	return dst
}
