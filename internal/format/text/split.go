package text

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/cells"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/format/rowfile"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/types"
)

// maxQuotedBytes is how long a quoted field may be if two splits meet in it.
const maxQuotedBytes = 1 << 20

// Format is Hive's delimited text. It implements format.Format and format.Writable.
type Format struct {
	splitSize int64 // for tests; 0 means the usual
}

// Splits implements format.Format.
func (f Format) Splits(_ context.Context, store *storage.Store, file storage.FileInfo, layout *format.Layout) ([]scan.Split, error) {
	d, err := newDialect(layout.Properties)
	if err != nil {
		return nil, err
	}
	return newSource(d, file, layout).splits(store, layout, cmp.Or(f.splitSize, rowfile.SplitBytes)), nil
}

// A source is one file as one table reads it.
type source struct {
	dialect
	file    rowfile.TextFile
	columns []sourceColumn
	strict  bool   // ABORT_ON_ERROR
	shape   *shape // nil unless the columns were inferred

	splitSize int64
	edges     rowfile.Edges
}

type sourceColumn struct {
	types.Field
	index int32 // among the fields of a row, or nowhere
	rules cells.Rules
}

func newSource(d dialect, file storage.FileInfo, layout *format.Layout) *source {
	s := &source{dialect: d, file: rowfile.TextFile{Info: file, Encoding: d.charset, LineEnd: d.line}, strict: layout.Options.AbortOnError}
	for i, column := range layout.Columns {
		s.columns = append(s.columns, sourceColumn{column, int32(i), cells.Rules{Strict: s.strict, UTF8: layout.Options.UTF8Mode}})
	}
	return s
}

func (s *source) splits(store *storage.Store, layout *format.Layout, size int64) []scan.Split {
	if s.splitSize = size; !s.file.Seekable() {
		s.splitSize = s.file.Info.Size
	}
	settings := fmt.Sprint("text ", s.dialect, s.splitSize)
	if s.shape != nil {
		settings += fmt.Sprintf("%q", layout.Properties)
	}
	file := &rowfile.File{Store: store, Info: s.file.Info, Layout: layout, Settings: settings,
		SplitBytes: s.splitSize, Compressed: s.file.Compressed(), Open: s.open}
	return file.Splits()
}

// rowStart returns the first offset from offset on at which a row starts, or the file's size.
func (s *source) rowStart(p *rowfile.Part, offset int64) (int64, error) {
	return s.edges.At(offset, s.file.Info.Size, func() (int64, error) {
		w := &rowfile.Window{File: p.File}
		start := s.lineStart(w, offset)
		if !s.hasQuote || w.Err != nil || start == s.file.Info.Size {
			return start, w.Err
		}
		quoted, err := s.isQuotedAt(p, w, offset, start)
		for quoted && err == nil && w.Err == nil && start < s.file.Info.Size {
			var line []byte
			next := s.lineStart(w, start+1)
			line, err = readRange(p, start, next)
			quoted, _ = s.followQuotes(line, true)
			start = next
		}
		return start, cmp.Or(err, w.Err)
	})
}

// lineStart is rowStart without regard to quotes.
func (s *source) lineStart(w *rowfile.Window, offset int64) int64 {
	size := s.file.Info.Size
	if offset <= 0 {
		return 0
	}
	for at := offset - 1; at < size && w.Err == nil; at++ {
		c := w.At(at)
		if !s.endsLine(c) {
			continue
		}
		before := at
		for s.hasEscape && !s.hasQuote && before > 0 && w.At(before-1) == s.escape && w.Err == nil {
			before--
		}
		isEscaped := (at-before)%2 == 1
		awaitsLF := c == '\r' && s.endsAtCR && at+1 < size && w.At(at+1) == '\n'
		if !isEscaped && !awaitsLF {
			return at + 1
		}
	}
	return size
}

// isQuotedAt reports whether the first line from offset on, which starts at start, starts inside
// quotes. It reads the lines before twice, as if they started inside quotes and outside. The two
// readings nearly always come to agree, or the first makes a field too long. If not, it reads on
// from the start of the split before.
func (s *source) isQuotedAt(p *rowfile.Part, w *rowfile.Window, offset, start int64) (bool, error) {
	for _, reach := range []int64{8 << 10, maxQuotedBytes + 64<<10} {
		from := s.lineStart(w, offset-reach)
		text, err := readRange(p, from, start)
		if err != nil {
			return false, err
		}
		fromOutside, _ := s.followQuotes(text, false)
		fromInside, closes := s.followQuotes(text, true)
		if from == 0 || fromOutside == fromInside || !closes && len(text) > maxQuotedBytes {
			return fromOutside, nil
		}
	}
	from, err := s.rowStart(p, offset-s.splitSize)
	if err != nil || from > start {
		return from > start, err
	}
	text, err := readRange(p, from, start)
	quoted, _ := s.followQuotes(text, false)
	return quoted, err
}

func readRange(p *rowfile.Part, from, to int64) ([]byte, error) {
	if to-from > rowfile.MaxRowBytes {
		return nil, fmt.Errorf("a line near offset %d is longer than %d MB", from, rowfile.MaxRowBytes>>20)
	}
	text := make([]byte, to-from)
	err := columnar.ReadFull(p.File, text, from)
	if from == 0 {
		text = bytes.TrimPrefix(text, []byte(rowfile.UTF8Mark))
	}
	return text, cmp.Or(err, p.Ctx.Err())
}

// followQuotes reports whether some whole lines end inside quotes, and whether a quote closes in them.
func (d *dialect) followQuotes(lines []byte, quoted bool) (endsQuoted, closes bool) {
	for at := 0; ; at++ {
		skipped := bytes.IndexByte(lines[at:], d.quote)
		if skipped < 0 {
			return quoted, closes
		}
		escapes := 0
		for at += skipped; d.hasEscape && escapes < skipped && lines[at-1-escapes] == d.escape; {
			escapes++
		}
		switch {
		case !quoted:
			quoted = d.startsField(lines[:at])
		case escapes%2 == 1:
		case at+1 < len(lines) && lines[at+1] == d.quote:
			at++
		default:
			quoted, closes = false, true
		}
	}
}
