// Package rowfile holds what the formats share that have no index and must be read front to back:
// splits by byte range, reading in blocks, and finding where a split's first row starts.
package rowfile

import (
	"context"
	"fmt"
	"strconv"

	"github.com/zeebo/xxh3"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/adapt"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/vector"
)

const (
	// SplitBytes is the usual size of a split.
	SplitBytes = 8 << 20
	// BlockBytes is about how much is decoded at a time: what fits the second-level cache.
	BlockBytes = 256 << 10
	// MaxRowBytes bounds a row, or a block of rows that is compressed as one.
	MaxRowBytes = 256 << 20
	// Guesses, for the number of rows in a file that has not been read.
	bytesPerField    = 8
	compressionRatio = 4
)

// Blocks steps through the rows of a split.
type Blocks interface {
	// Next moves to the next block and returns its number of rows, which is 0 only at the end.
	Next() (int, error)
	// Column returns entry i of Request.Columns for some rows of the block, which rise.
	Column(a *vector.Arena, i int, rows []int32) (*vector.Vector, error)
}

// A Part is an open split: the rows that start from byte From up to byte To.
type Part struct {
	Ctx      context.Context
	File     storage.File
	From, To int64
	Columns  []int // of the layout
	Mem      *memory.Tracker
	closers  []func()
}

// OnClose has something done when the part has been read.
func (p *Part) OnClose(f func()) { p.closers = append(p.closers, f) }

// Close frees the part's file and memory.
func (p *Part) Close() {
	for _, f := range p.closers {
		f()
	}
	_ = p.File.Close() // Nothing was written.
	p.Mem.Close()
}

// Open returns a whole file as a Part, for reading it outside a scan.
func Open(ctx context.Context, store *storage.Store, info storage.FileInfo) (*Part, error) {
	file, err := store.OpenListed(ctx, info)
	if err != nil {
		return nil, err
	}
	return &Part{Ctx: ctx, File: file, To: info.Size, Mem: memory.NewTracker("a sample of a file", 0)}, nil
}

// A File is one file as one table reads it.
type File struct {
	Store  *storage.Store
	Info   storage.FileInfo
	Layout *format.Layout
	// Settings spells the format's name, and whatever bears on the values apart from the layout's columns and options.
	Settings   string
	SplitBytes int64
	Compressed bool
	Open       func(*Part) (Blocks, error)
}

// Splits divides the file.
func (f *File) Splits() []scan.Split {
	settings := xxh3.HashString128(f.Settings + adapt.Fingerprint(f.Layout))
	key := fmt.Sprintf("rows %s %d %s %x%x ", f.Info.Path, f.Info.Size, f.Info.Version, settings.Hi, settings.Lo)
	var splits []scan.Split
	for from := int64(0); from < f.Info.Size; from += f.SplitBytes {
		to := min(from+f.SplitBytes, f.Info.Size)
		splits = append(splits, &split{f, from, to, key + strconv.FormatInt(to, 36)})
	}
	return splits
}

type split struct {
	file     *File
	from, to int64
	key      string
}

func (s *split) Key() string { return s.key }

func (s *split) Rows() (n int64, exact bool) {
	if n = s.to - s.from; s.file.Compressed {
		n *= compressionRatio
	}
	return 1 + n/int64(bytesPerField*max(len(s.file.Layout.Columns), 1)), false
}

func (s *split) Stats(int) scan.Stats { return scan.Stats{} }

// Footprint implements scan.Remote. A file that is one long split is read ahead by the file itself.
func (s *split) Footprint(context.Context, []int) *scan.Footprint {
	if storage.IsLocal(s.file.Info.Path) {
		return nil
	}
	const beyondEdges = 16 << 10 // to find where rows start
	from := max(s.from-beyondEdges, 0)
	return &scan.Footprint{File: s.file.Info, Middle: (s.from + s.to) / 2, Parts: []storage.Range{{Offset: from, Length: min(s.to-from, SplitBytes) + 2*beyondEdges}}}
}

func (s *split) Open(ctx context.Context, request *scan.Request, mem *memory.Tracker) (opened scan.Reader, err error) {
	file, err := s.file.Store.OpenListed(ctx, s.file.Info)
	if err != nil {
		return nil, err
	}
	r := &reader{path: s.file.Info.Path,
		Part: &Part{Ctx: ctx, File: file, From: s.from, To: s.to, Columns: request.Columns, Mem: mem.Child("file reader", 0)}}
	defer func() {
		if opened == nil { // also after errs.Abort
			r.Close()
		}
	}()
	if r.blocks, err = s.file.Open(r.Part); err != nil {
		return nil, InFile(r.path, err)
	}
	if request.Counters != nil {
		request.Counters.BytesRead.Add(s.to - s.from)
	}
	return r, nil
}

type reader struct {
	*Part
	path                 string
	blocks               Blocks
	first, length, count int // the run, among the rows of the block
	position             int64
}

func (r *reader) Position() int64 { return r.position }

func (r *reader) Next(limit int) (_ int, err error) {
	r.first, r.position, r.length = r.first+r.length, r.position+int64(r.length), 0
	if r.first == r.count {
		if err := r.Ctx.Err(); err != nil {
			return 0, err
		}
		if r.count, err = r.blocks.Next(); err != nil {
			return 0, InFile(r.path, err)
		}
		r.first = 0
	}
	r.length = min(limit, r.count-r.first)
	return r.length, nil
}

func (r *reader) Column(a *vector.Arena, i int, rows []int32) (*vector.Vector, error) {
	if rows == nil {
		rows = vector.Sequence(a, r.first, r.length)
	} else if r.first > 0 {
		rows = vector.Copy(a, rows)
		for at := range rows {
			rows[at] += int32(r.first)
		}
	}
	v, err := r.blocks.Column(a, i, rows)
	return v, InFile(r.path, err)
}

// A LineError is a fault at some line of a text file.
type LineError struct {
	Line    int64
	Column  string // may be empty
	Message string
}

func (e *LineError) Error() string {
	if e.Column != "" {
		return fmt.Sprintf("line %d, column %s: %s", e.Line, e.Column, e.Message)
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// InFile names the file in an error, which may be nil. One without a class, as from a codec, blames the data.
func InFile(path string, err error) error {
	if _, atLine := err.(*LineError); atLine {
		return errs.Data("%s %w", path, err)
	} else if err == nil {
		return nil
	} else if errs.ClassOf(err) == errs.Unclassified {
		return errs.Data("%s: %w", path, err)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// RoomFor returns s with capacity for n more elements, so that append stays in tracked memory.
func RoomFor[T any](mem *memory.Tracker, s []T, n int) []T {
	if cap(s)-len(s) >= n {
		return s
	}
	return memory.Grow(mem, s, 2*len(s)+n)[:len(s)]
}
