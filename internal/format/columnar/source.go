package columnar

import (
	"cmp"
	"context"
	"io"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/vector"
)

const (
	// readAhead is how much a Window reads at a time, unless it is asked for more.
	readAhead = 1 << 20
	// wholeSectionBytes is the size up to which a Window reads all of its section at once.
	wholeSectionBytes = 4 << 20
	// MaxMetadataBytes bounds a footer or an index.
	MaxMetadataBytes = 128 << 20
)

// ReadFull fills dst from offset, which the caller has checked against the file's size.
func ReadFull(file storage.File, dst []byte, offset int64) error {
	n, err := file.ReadAt(dst, offset)
	if n == len(dst) {
		return nil
	}
	if err == io.EOF {
		return storage.ErrChanged
	}
	return err
}

// A Source is the file behind one reader. It is opened for the first read.
type Source struct {
	Mem      *memory.Tracker
	Counters *scan.Counters
	ctx      context.Context
	store    *storage.Store
	info     storage.FileInfo
	file     storage.File
}

// NewSource returns a source that reports to counters, which may be nil.
func NewSource(ctx context.Context, store *storage.Store, info storage.FileInfo, mem *memory.Tracker, counters *scan.Counters) Source {
	if counters == nil {
		counters = new(scan.Counters)
	}
	return Source{Mem: mem, Counters: counters, ctx: ctx, store: store, info: info}
}

func (s *Source) readAt(dst []byte, offset int64) (err error) {
	if err := cmp.Or(s.ctx.Err(), s.Mem.Faults().At("a file read")); err != nil {
		return err
	}
	if s.file == nil {
		if s.file, err = s.store.OpenListed(s.ctx, s.info); err != nil {
			return err
		}
	}
	s.Counters.BytesRead.Add(int64(len(dst)))
	return ReadFull(s.file, dst, offset)
}

// ReadMetadata returns, on the Go heap, a part of the file that its footer points to.
func (s *Source) ReadMetadata(offset, length int64) ([]byte, error) {
	if offset < 0 || length < 0 || length > MaxMetadataBytes || offset > s.info.Size-length {
		return nil, errs.Data("the file is damaged: it points to %d bytes at offset %d, and has %d", length, offset, s.info.Size)
	}
	data := make([]byte, length)
	return data, s.readAt(data, offset)
}

// Close closes the file. It may be called more than once.
func (s *Source) Close() {
	if s.file != nil {
		_ = s.file.Close() // nothing was written, so nothing can be lost
		s.file = nil
	}
}

// A Window is a buffer that slides over one section of a file.
type Window struct {
	source     *Source
	data       []byte
	start, end int64 // of data, and of the section
	fixed      bool
	share      int64 // about how much more of the section will be read; 0 for all
}

// Window returns a window on the section that ends at an offset, or where the file does.
func (s *Source) Window(end int64) Window { return Window{source: s, end: min(end, s.info.Size)} }

// Expect says that only about n bytes of the section will be read.
func (w *Window) Expect(n int64) { w.share = max(n, 1) }

// End returns the offset at which the section ends.
func (w *Window) End() int64 { return w.end }

// Fixed reports whether the window holds all of the section from the first offset fetched, so that
// what Fetch returns from there on stays valid until Close.
func (w *Window) Fixed() bool { return w.fixed }

// Fetch returns the bytes of the file from offset on: at least n of them. They are valid until the
// next call.
func (w *Window) Fetch(offset int64, n int) ([]byte, error) {
	if offset < 0 || n < 0 || offset > w.end-int64(n) {
		return nil, errs.Data("the file is damaged: the data runs past the end of its column")
	}
	var kept []byte
	if skip := offset - w.start; skip >= 0 && skip <= int64(len(w.data)) {
		if kept = w.data[skip:]; len(kept) >= n {
			return kept, nil
		}
	}
	size := int(w.end - offset)
	if w.fixed = w.data == nil && w.share == 0 && size <= wholeSectionBytes; !w.fixed {
		const nextHeader = 1 << 10
		size = min(size, max(n+nextHeader, len(kept)+int(min(cmp.Or(w.share, readAhead), readAhead))))
		if w.share > 0 {
			const beyondShare = 32 << 10
			w.share = max(w.share-int64(size-len(kept)), beyondShare)
		}
	}
	data, mem := w.data, w.source.Mem
	if size > cap(data) {
		if err := mem.Check(int64(size)); err != nil {
			return nil, err
		}
		data = mem.Alloc(size)
		defer mem.Free(w.data)
	}
	w.data, w.start = data[:size], offset
	copy(w.data, kept)
	return w.data, w.source.readAt(w.data[len(kept):], offset+int64(len(kept)))
}

// Close frees the buffer.
func (w *Window) Close() {
	w.source.Mem.Free(w.data)
	w.data = nil
}

// Allocate is vector.Make for a count that comes from a file.
func Allocate[T vector.Element | byte](a *vector.Arena, n int) ([]T, error) {
	var one [1]T
	if err := a.Tracker().Check(int64(n) * int64(len(memory.Cast[byte](one[:])))); err != nil {
		return nil, err
	}
	return vector.Make[T](a, n), nil
}
