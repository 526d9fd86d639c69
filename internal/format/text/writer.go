package text

import (
	"bytes"
	"encoding/base64"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/rowfile"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

const flushBytes = 256 << 10

type writer struct {
	dialect
	out     io.Writer
	columns []types.Field
	strict  bool
	special [256]bool // the bytes that a field cannot hold as they are
	// plainScalars is set if no number, date or BOOLEAN can be spelled with such a byte, or as NULL is.
	plainScalars bool
	encoder      *encoding.Encoder // nil for UTF-8
	buffer       []byte
	raw          []byte
	written      int64
}

// NewWriter implements format.Writable.
func (Format) NewWriter(out io.Writer, layout *format.Layout, _ *memory.Tracker) (format.Writer, error) {
	d, err := newDialect(layout.Properties)
	if err != nil {
		return nil, err
	}
	for _, column := range layout.Columns {
		if column.Type.IsNested() {
			return nil, errs.Query("column %s is %s, which text files cannot hold; use STORED AS PARQUET", column.Name, column.Type.ID)
		}
	}
	w := &writer{dialect: d, out: out, columns: layout.Columns, strict: layout.Options.StrictMode,
		buffer: bytes.Repeat([]byte{d.line}, d.headerLines)}
	if charset, err := htmlindex.Get(d.charset); err == nil {
		w.encoder = charset.NewEncoder()
	}
	for c := range w.special {
		w.special[c] = byte(c) == d.field || d.endsLine(byte(c)) || d.hasEscape && byte(c) == d.escape
	}
	spellsScalars := func(c rune) bool {
		return unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("+-.: ", c)
	}
	w.plainScalars = !spellsScalars(rune(d.field)) && !spellsScalars(rune(d.line)) && !spellsScalars(rune(d.escape)) &&
		(d.null == "" || !spellsScalars(rune(d.null[0])))
	return w, nil
}

func (w *writer) Write(_ *vector.Arena, rows vector.Batch) error {
	spellers := make([]vector.Speller, len(rows.Columns))
	for i, v := range rows.Columns {
		spellers[i] = vector.SpellerOf(w.columns[i].Type, v)
	}
	for row := range rows.Len {
		for i, v := range rows.Columns {
			if v.IsNull(row) {
				w.buffer = append(w.buffer, w.null...)
			} else if w.plainScalars && v.Kind != vector.String && v.Kind != vector.Dict {
				w.buffer = spellers[i](w.buffer, row)
			} else if err := w.appendValue(i, v, spellers[i], row); err != nil {
				return err
			}
			w.buffer = append(w.buffer, w.field)
		}
		if w.buffer[len(w.buffer)-1] = w.line; len(w.buffer) >= flushBytes {
			if err := w.Finish(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) appendValue(i int, v *vector.Vector, spell vector.Speller, row int) error {
	start, column := len(w.buffer), &w.columns[i]
	if column.Type.ID == types.BinaryID {
		w.buffer = base64.StdEncoding.AppendEncode(w.buffer, v.Str(row).Bytes())
	} else {
		w.buffer = spell(w.buffer, row)
	}
	text := w.buffer[start:]
	// The reader would take these for NULL, or for a mark of the file's encoding or format.
	misread := string(text) == w.null || w.written == 0 && start == 0 && startsWithMark(text)
	special := false
	for _, c := range text {
		special = special || w.special[c]
	}
	switch {
	case !special && !misread:
	case w.hasEscape && len(text) > 0:
		w.raw, w.buffer = append(w.raw[:0], text...), w.buffer[:start]
		for at, c := range w.raw {
			if w.special[c] || misread && at == 0 {
				w.buffer = append(w.buffer, w.escape)
			}
			w.buffer = append(w.buffer, c)
		}
	case special:
		return errs.Data(`column %s: %.100q holds a delimiter of this text table; declare the table ESCAPED BY '\\' or STORED AS PARQUET`, column.Name, text)
	case w.strict:
		return errs.Data(`column %s: %.100q would not read back from this text table as written; declare the table ESCAPED BY '\\' or STORED AS PARQUET`, column.Name, text)
	}
	return nil
}

func startsWithMark(text []byte) bool {
	return bytes.HasPrefix(text, []byte(rowfile.UTF8Mark)) || rowfile.UTF16(text) != "" || bytes.HasPrefix(text, parquetStart)
}

func (w *writer) Size() int64 { return w.written + int64(len(w.buffer)) }

func (w *writer) Finish() error {
	text := w.buffer
	if w.encoder != nil {
		encoded, used, err := transform.Bytes(w.encoder, text)
		if err != nil {
			c, _ := utf8.DecodeRune(text[used:])
			return errs.Data("a value has %q, which the table's encoding %s lacks", c, w.charset)
		}
		text = encoded
	}
	_, err := w.out.Write(text)
	w.written, w.buffer = w.Size(), w.buffer[:0]
	return err
}
