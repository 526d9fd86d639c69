package text

import (
	"bytes"

	"github.com/oribi-sql/oribi/internal/format/cells"
	"github.com/oribi-sql/oribi/internal/format/rowfile"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// pieceBytes is how much of a block is searched at once, so that what is found stays in the first-level cache.
const pieceBytes = 4 << 10

const nowhere = -1

// A tokenizer finds the rows and fields of some text, a block at a time. Vector compares find the
// bytes that have a meaning, so the scalar loop runs once a field, not once a byte. A block always
// starts with a row: the unfinished one at its end is carried into the next.
type tokenizer struct {
	*dialect
	*rowfile.Input
	mem     *memory.Tracker
	special [5]byte
	found   []int32

	consumed int     // the bytes of the block that whole rows take
	ends     []int32 // where each field ends
	rows     []row
	// hasQuotes and hasEscapes say whether any field of the block is quoted, or must be rewritten.
	hasQuotes, hasEscapes bool
	// strayText is the first closing quote that does not end its field. unclosed is a quote that is
	// still open where the text ends. Either may be nowhere.
	strayText, unclosed int32
}

type row struct {
	start                int32 // in the block
	firstField, endField int32 // in ends
}

func (r row) fieldCount() int { return int(r.endField - r.firstField) }

func newTokenizer(d *dialect, in *rowfile.Input, mem *memory.Tracker) *tokenizer {
	t := &tokenizer{dialect: d, Input: in, mem: mem, found: memory.Slice[int32](mem, pieceBytes+simd.FindSlack),
		special: [5]byte{d.field, d.line, d.line, d.line, d.line}}
	if d.endsAtCR {
		t.special[2] = '\r'
	}
	if d.hasEscape {
		t.special[3] = d.escape
	}
	if d.hasQuote {
		t.special[4] = d.quote
	}
	return t
}

// text returns a row as it is in the file.
func (t *tokenizer) text(r row) []byte { return t.Block[r.start:t.ends[r.endField-1]] }

// span returns where a field that the row has lies in the block.
func (t *tokenizer) span(r row, index int32) vector.Span {
	start := r.start
	if index > 0 {
		start = t.ends[r.firstField+index-1] + 1
	}
	return vector.Span{Offset: start, Len: t.ends[r.firstField+index] - start}
}

// nextBlock moves on to the next rows. There are none only at the end.
func (t *tokenizer) nextBlock() error {
	for {
		if err := t.Advance(t.consumed); err != nil {
			return err
		}
		if t.tokenize(); len(t.rows) > 0 || t.EOF {
			return nil
		}
	}
}

// scanState is what tokenize carries from one piece to the next.
type scanState struct {
	current row
	resume  int32 // the bytes before it are dealt with
	opened  int32 // the quote that is open, or nowhere
}

func (t *tokenizer) tokenize() {
	t.ends, t.rows, t.hasQuotes, t.hasEscapes, t.strayText, t.unclosed = t.ends[:0], t.rows[:0], false, false, nowhere, nowhere
	block, delimiter, s := t.Block, t.field, scanState{opened: nowhere}
	for base := 0; base < len(block); base += pieceBytes {
		piece := block[base:min(base+pieceBytes, len(block))]
		found := simd.Find(t.found, piece, &t.special)
		t.ends, t.rows = rowfile.RoomFor(t.mem, t.ends, len(found)+1), rowfile.RoomFor(t.mem, t.rows, len(found)+1)
		for i := 0; i < len(found); i++ {
			if s.opened == nowhere && found[i]+int32(base) >= s.resume {
				run := copyDelimiters(t.ends[len(t.ends):cap(t.ends)], found[i:], piece, int32(base), delimiter)
				if t.ends, i = t.ends[:len(t.ends)+run], i+run; i == len(found) {
					break
				}
			}
			if at := found[i] + int32(base); at >= s.resume {
				t.step(&s, at)
			}
		}
	}
	if t.consumed = int(s.current.start); t.EOF && t.consumed < len(block) {
		t.consumed, t.ends, t.unclosed = len(block), append(t.ends, int32(len(block))), s.opened
		t.rows = append(t.rows, row{s.current.start, s.current.firstField, int32(len(t.ends))})
	}
}

// copyDelimiters notes the field delimiters that found starts with, and returns their number.
func copyDelimiters(ends, found []int32, piece []byte, base int32, delimiter byte) int {
	ends = ends[:len(found)]
	for i, at := range found {
		if piece[at] != delimiter {
			return i
		}
		ends[i] = at + base
	}
	return len(found)
}

// step deals with a byte that has a meaning, other than a delimiter between fields.
func (t *tokenizer) step(s *scanState, at int32) {
	c, rest := t.Block[at], t.Block[at+1:]
	switch quoted := s.opened != nowhere; {
	case !quoted && t.endsLine(c):
		next := at + 1
		if c == '\r' && t.endsAtCR {
			if len(rest) == 0 && !t.EOF {
				return // The next block tells whether \n follows.
			} else if len(rest) > 0 && rest[0] == '\n' {
				next++
			}
		}
		t.ends = append(t.ends, at)
		t.rows = append(t.rows, row{s.current.start, s.current.firstField, int32(len(t.ends))})
		s.current, s.resume = row{start: next, firstField: int32(len(t.ends))}, next
	case t.hasEscape && c == t.escape && quoted == t.hasQuote:
		s.resume, t.hasEscapes = at+2, true
	case !t.hasQuote || c != t.quote:
	case !quoted:
		if t.startsField(t.Block[s.current.start:at]) {
			s.opened, t.hasQuotes = at, true
		}
	case len(rest) > 0 && rest[0] == c:
		s.resume, t.hasEscapes = at+2, true
	default:
		for s.opened = nowhere; len(rest) > 0 && rest[0] == ' ' && t.field != ' '; {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0] != t.field && !t.endsLine(rest[0]) {
			t.hasEscapes = true // they go unseen in the rest of the field, which may yet end in a quote
			if t.strayText == nowhere {
				t.strayText = at
			}
		}
	}
}

// startsField reports whether a field starts after some text that ends outside quotes.
func (d *dialect) startsField(before []byte) bool {
	if d.skipsSpace {
		before = bytes.TrimRight(before, " ")
	}
	return len(before) == 0 || before[len(before)-1] == d.field || d.endsLine(before[len(before)-1])
}

// checkQuotes refuses a block whose quotes leave it unclear where its fields end.
func (t *tokenizer) checkQuotes(strict bool) error {
	switch {
	case strict && t.strayText != nowhere && int(t.strayText) < t.consumed:
		return t.Errorf(int(t.strayText), "", `text follows a closing quote; write a quote inside quotes twice, or after the path add `+
			`(ESCAPE '\\') if they are written \", or (QUOTE '') if quotes are ordinary text`)
	case t.unclosed != nowhere:
		return t.Errorf(int(t.unclosed), "", "a quote is not closed, or its field is longer than %d MB; after the path add "+
			"(QUOTE '') if quotes are ordinary text, or (PARALLEL false) for longer fields", maxQuotedBytes>>20)
	}
	return nil
}

// unquoted returns a field without its quotes, and whether it had any. Escapes stay.
func (d *dialect) unquoted(block []byte, span vector.Span) (_ vector.Span, quoted bool) {
	start, end := span.Offset, span.Offset+span.Len
	for d.skipsSpace && start < end && block[start] == ' ' {
		start++
	}
	if d.hasQuote && start < end && block[start] == d.quote {
		last := end - 1
		for last > start && block[last] == ' ' {
			last--
		}
		if last > start && block[last] == d.quote {
			return vector.Span{Offset: start + 1, Len: last - start - 1}, true
		}
	}
	return vector.Span{Offset: start, Len: end - start}, false
}

// appendUnescaped appends a field of Hive's text, or what was between the quotes of one of CSV.
func (d *dialect) appendUnescaped(dst, raw []byte) []byte {
	for i := 0; i < len(raw); i++ {
		if c := raw[i]; i+1 < len(raw) {
			next, escapes := raw[i+1], d.hasEscape && c == d.escape
			if escapes && (!d.hasQuote || next == d.quote || next == d.escape) || d.hasQuote && c == d.quote && next == c {
				i++
			}
		}
		dst = append(dst, raw[i])
	}
	return dst
}

// decode turns fields as they are in the file into their values.
func (d *dialect) decode(texts *cells.Texts, hasQuotes, hasEscapes bool) {
	var quoted []bool
	if hasQuotes || d.skipsSpace {
		quoted = vector.Zeroed[bool](texts.Arena, len(texts.Spans))
		block, quote, nullLength := texts.Block, d.quote, int32(len(d.null))
		for i, span := range texts.Spans {
			if span.Len > nullLength && block[span.Offset] != quote && block[span.Offset] != ' ' {
				continue
			}
			if texts.Spans[i], quoted[i] = d.unquoted(texts.Block, span); d.hasNull && (!quoted[i] || d.quotesNull) && string(texts.Text(i)) == d.null {
				texts.SetNull(i)
			}
		}
	} else if d.hasNull {
		texts.NullIf(d.null)
	}
	if hasEscapes {
		texts.Rewrite(func(dst []byte, i int) []byte {
			raw := texts.Text(i)
			if d.hasQuote && (!quoted[i] || !d.hasEscape && bytes.IndexByte(raw, d.quote) < 0) {
				return append(dst, raw...)
			}
			return d.appendUnescaped(dst, raw)
		})
	}
}
