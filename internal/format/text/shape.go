package text

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/oribi-sql/oribi/internal/codec"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/cells"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/format/rowfile"
	"github.com/oribi-sql/oribi/internal/storage"
)

const (
	// delimiters are those that are looked for, the likeliest first.
	delimiters = ",\t;|\x01"
	// headBytes is how much of a file's start tells its shape.
	headBytes  = 256 << 10
	maxColumns = 1 << 14
)

// A shape is how one CSV file is laid out.
type shape struct {
	dialect
	encoding  string
	names     []string // none if the file is empty
	hasHeader bool
	// quotesText is set if not every field is quoted, so that quotes around a number make it text.
	quotesText bool
	// dropsBareRows is set if a row of nothing but delimiters is padding. Among strings it is a row of NULLs.
	dropsBareRows bool
	totalsAt      int64 // the offset of a row of totals that is left out, or 0
}

var shapes columnar.FooterCache[*columnar.Memo[*shape]]

func shapeOf(ctx context.Context, store *storage.Store, file storage.FileInfo, properties rowfile.Options) (*shape, error) {
	const memoBytes = 4 << 10
	memo, err := shapes.Get(ctx, store, file, func(storage.File) (*columnar.Memo[*shape], int, error) {
		return new(columnar.Memo[*shape]), memoBytes, nil
	})
	if err != nil {
		return nil, err
	}
	given := maps.Clone(properties)
	delete(given, spellingsProperty)
	delete(given, rowfile.Guessed)
	return memo.Get(fmt.Sprintf("%q", given), func() (*shape, error) {
		p, err := rowfile.Open(ctx, store, file)
		if err != nil {
			return nil, err
		}
		defer p.Close()
		s := &sniffer{options: given, part: p}
		return &s.shape, rowfile.InFile(file.Path, s.sniff(file))
	})
}

// A cell is one field, decoded.
type cell struct {
	text   []byte
	quoted bool
}

func (c cell) blank() bool { return len(bytes.TrimSpace(c.text)) == 0 }

func (t *tokenizer) cell(r row, index int) cell {
	span, quoted := t.unquoted(t.Block, t.span(r, int32(index)))
	text := t.Block[span.Offset : span.Offset+span.Len]
	if (!quoted || t.quotesNull) && string(text) == t.null {
		text = nil
	} else if quoted && t.hasEscapes {
		text = t.appendUnescaped(nil, text)
	}
	return cell{text, quoted}
}

func (s *shape) weigh(e *cells.Evidence, c cell) {
	if c.quoted && s.quotesText && !c.blank() && bytes.IndexByte(c.text, s.field) < 0 {
		e.AddText()
	} else {
		e.Add(c.text)
	}
}

// checkRow refuses a row with a value beyond the last column, and passes over padding.
func (s *shape) checkRow(t *tokenizer, r row, strict bool) (isData bool, err error) {
	for i := len(s.names); i < r.fieldCount() && strict; i++ {
		if !t.cell(r, i).blank() {
			return false, t.tooManyFields(r, len(s.names), "; if the lines above are a title, add (SKIP n) after the path")
		}
	}
	if s.totalsAt > 0 && t.Offset()+int64(r.start) == s.totalsAt {
		return false, nil
	}
	for _, c := range t.text(r) {
		if c != ' ' && c != s.field {
			return true, nil
		}
	}
	return !s.dropsBareRows && (r.fieldCount() > 1 || len(s.names) == 1), nil
}

// A sniffer works out a shape from the start of a file, as far as options leave it open.
type sniffer struct {
	shape
	options rowfile.Options
	part    *rowfile.Part
	tokens  *tokenizer
	lines   []line // those that are not blank
}

// A line is a row of the start of the file.
type line struct {
	number  int // among all rows, from 0
	start   int
	cells   []cell // up to the last that is not blank
	filled  int    // the cells that are not blank
	hasBare bool   // some field, even an empty one, has no quotes
}

func (s *sniffer) sniff(file storage.FileInfo) error {
	s.dialect = dialect{field: ',', line: '\n', endsAtCR: true, quote: '"', hasNull: true, null: s.options[optionNull]}
	quote, hasQuote := s.options[optionQuote]
	s.hasQuote = !hasQuote || quote != ""
	err := errors.Join(setByte(&s.field, s.options, optionDelimiter), setByte(&s.quote, s.options, optionQuote))
	s.escape = s.quote
	if err := errors.Join(err, setByte(&s.escape, s.options, optionEscape), s.settleQuotes()); err != nil {
		return err
	}
	skip, err := strconv.Atoi(cmp.Or(s.options[optionSkip], "0"))
	if err != nil || skip < 0 {
		return errs.Query("the option SKIP is a number of lines, not %q", s.options[optionSkip])
	}
	in, err := s.readHead(file)
	if err != nil {
		return err
	}
	if declared := excelDelimiter.FindSubmatch(in.Block); declared != nil && s.options[optionDelimiter] == "" {
		s.field, skip = declared[1][0], max(skip, 1)
	} else if s.options[optionDelimiter] == "" {
		s.chooseDelimiter(in, file.Path, skip)
	}
	if err := s.settleQuotes(); err != nil {
		return err
	}
	s.chooseSpacing(in, skip)
	if err := s.readLines(in, skip); err != nil || len(s.lines) == 0 {
		return err
	}
	err = s.findHeader()
	s.quotesNull = s.hasHeader && !slices.ContainsFunc(s.lines, func(l line) bool { return l.hasBare })
	return err
}

var excelDelimiter = regexp.MustCompile(`^(?i:sep)=([^\r\n"])[\r\n]`)

func (s *sniffer) readHead(file storage.FileInfo) (*rowfile.Input, error) {
	for s.encoding = s.options.Charset(); ; {
		text := &rowfile.TextFile{Info: file, Encoding: s.encoding, LineEnd: '\n'}
		in, err := text.Read(s.part, 0, file.Size, headBytes)
		if err == nil {
			err = in.Advance(0)
		}
		if err != nil || s.options[rowfile.Encoding] != "" || s.encoding != "" {
			return in, err
		}
		if s.encoding = rowfile.UTF16(in.Block); s.encoding != "" {
			continue
		}
		for at := 0; at < len(in.Block) && (in.EOF || utf8.FullRune(in.Block[at:])); {
			c, size := utf8.DecodeRune(in.Block[at:])
			if c == utf8.RuneError && size == 1 {
				return nil, in.Errorf(at, "", "the file is not UTF-8 text; add its encoding after the path, as in (ENCODING 'windows-1252')")
			}
			at += size
		}
		return in, nil
	}
}

// split tokenizes the start of the file in the present dialect, and returns its rows that are not blank.
func (s *sniffer) split(in *rowfile.Input, skip int) []row {
	s.tokens = newTokenizer(&s.dialect, in, s.part.Mem)
	s.tokens.tokenize()
	rows := slices.Clone(s.tokens.rows[min(skip, len(s.tokens.rows)):])
	return slices.DeleteFunc(rows, func(r row) bool { return len(bytes.TrimSpace(s.tokens.text(r))) == 0 })
}

// chooseDelimiter takes the one that cuts most rows into the same number of fields.
func (s *sniffer) chooseDelimiter(in *rowfile.Input, name string, skip int) {
	candidates := delimiters
	if _, stem := codec.ByExtension(name); strings.EqualFold(path.Ext(stem), ".tsv") {
		candidates = "\t" + candidates
	}
	best, bestScore, bestIsTyped := candidates[0], 0.0, false
	for _, s.field = range []byte(candidates) {
		rows, votes, usual := s.split(in, skip), map[int]int{}, 0
		for _, r := range rows {
			if votes[r.fieldCount()]++; r.fieldCount() > 1 && (usual == 0 || votes[r.fieldCount()] > votes[usual]) {
				usual = r.fieldCount()
			}
		}
		if usual == 0 {
			continue
		}
		// Under a header of one name, a|b is a value, unless there are more bars than a list would keep to.
		if s.field != candidates[0] && rows[0].fieldCount() == 1 && (usual == 2 || 2*votes[usual] <= len(rows) || len(votes) > 2) &&
			!s.hasHeaderOf(rows, usual) {
			continue
		}
		score := float64(votes[usual]) / float64(len(rows))
		if s.tokens.strayText != nowhere {
			score /= 2
		}
		// In 1,5;2,5 the comma is a decimal mark, and in a TSV file it is text.
		isTyped := slices.ContainsFunc(rows, s.hasTypedField)
		if score > bestScore || score == bestScore && best == ',' && (s.field == '\t' || s.field == ';' && (isTyped || !bestIsTyped)) {
			best, bestScore, bestIsTyped = s.field, score, isTyped
		}
	}
	s.field = best
}

// hasHeaderOf reports whether the first row of some width has only names, and a later one a number or date.
func (s *sniffer) hasHeaderOf(rows []row, width int) bool {
	first := slices.IndexFunc(rows, func(r row) bool { return r.fieldCount() == width })
	return !s.hasTypedField(rows[first]) && slices.ContainsFunc(rows[first+1:], s.hasTypedField)
}

func (s *sniffer) hasTypedField(r row) bool {
	for i := range r.fieldCount() {
		if cells.IsTyped(s.tokens.cell(r, i).text) {
			return true
		}
	}
	return false
}

// chooseSpacing skips spaces after delimiters if there is one after each, and takes \" for a quote if only that reads.
func (s *sniffer) chooseSpacing(in *rowfile.Input, skip int) {
	s.skipsSpace = s.field != ' '
	spaced := false
	for _, r := range s.split(in, skip) {
		for i := 1; i < r.fieldCount(); i++ {
			if span := s.tokens.span(r, int32(i)); span.Len > 0 && in.Block[span.Offset] != s.quote {
				spaced, s.skipsSpace = true, s.skipsSpace && in.Block[span.Offset] == ' '
			}
		}
	}
	s.skipsSpace = s.skipsSpace && spaced
	if s.split(in, skip); s.tokens.strayText != nowhere && s.options[optionEscape] == "" && s.field != '\\' {
		s.escape, s.hasEscape = '\\', true
		if s.split(in, skip); s.tokens.strayText != nowhere || s.tokens.unclosed != nowhere {
			s.escape, s.hasEscape = s.quote, false
		}
	}
}

func (s *sniffer) readLines(in *rowfile.Input, skip int) error {
	for s.split(in, skip); len(s.tokens.rows) < skip+2 && !in.EOF; s.split(in, skip) {
		if err := in.Advance(0); err != nil {
			return err
		}
	}
	t := s.tokens
	if bytes.HasPrefix(in.Block, []byte("```")) && skip == 0 {
		return t.Errorf(0, "", "the file starts with the fence of a Markdown code block; remove both fences")
	}
	for number := skip; number < len(t.rows); number++ {
		r := t.rows[number]
		if r.fieldCount() > maxColumns {
			return t.Errorf(int(r.start), "", "it has %d fields, and the limit is %d", r.fieldCount(), maxColumns)
		}
		l, extent := line{number: number, start: int(r.start)}, 0
		for i := range r.fieldCount() {
			c := t.cell(r, i)
			if l.cells, l.hasBare = append(l.cells, c), l.hasBare || !c.quoted; !c.blank() {
				l.filled, extent, s.quotesText = l.filled+1, i+1, s.quotesText || !c.quoted
			}
		}
		if l.cells = l.cells[:extent]; extent > 0 {
			s.lines = append(s.lines, l)
		}
	}
	return t.checkQuotes(false)
}
