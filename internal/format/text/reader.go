package text

import (
	"bytes"
	"fmt"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/cells"
	"github.com/oribi-sql/oribi/internal/format/rowfile"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// sampleBytes is how much of a file's start tells what its rows usually look like.
const sampleBytes = 16 << 10

var parquetStart = []byte("PAR1\x15")

// A reader implements rowfile.Blocks.
type reader struct {
	*source
	part        *rowfile.Part
	tokens      *tokenizer
	headerLeft  int
	usualFields int // 0 until it is needed
}

func (s *source) open(p *rowfile.Part) (rowfile.Blocks, error) {
	start, err := s.rowStart(p, p.From)
	if err != nil {
		return nil, err
	}
	end, err := s.rowStart(p, p.To)
	if err != nil {
		return nil, err
	}
	in, err := s.file.Read(p, start, max(start, end), rowfile.BlockBytes)
	r := &reader{source: s, part: p, tokens: newTokenizer(&s.dialect, in, p.Mem)}
	if p.From == 0 {
		r.headerLeft = s.headerLines
	}
	return r, err
}

func (r *reader) Next() (int, error) {
	for t := r.tokens; ; {
		if err := t.nextBlock(); err != nil {
			return 0, err
		}
		if len(t.rows) == 0 {
			if r.headerLeft > 0 && r.part.To < r.file.Info.Size {
				return 0, errs.Data("the header is longer than %d MB", r.splitSize>>20)
			}
			return 0, nil
		}
		if err := r.checkStart(); err != nil {
			return 0, err
		}
		if err := t.checkQuotes(r.strict); err != nil {
			return 0, err
		}
		if err := r.dropOtherRows(); err != nil || len(t.rows) > 0 {
			return len(t.rows), err
		}
	}
}

func (r *reader) checkStart() error {
	switch t := r.tokens; {
	case !r.strict || t.Offset() > 0:
	case rowfile.UTF16(t.Block) != "":
		return errs.Data("the file is in UTF-16; save it as UTF-8")
	case bytes.HasPrefix(t.Block, parquetStart):
		return errs.Data("it is a Parquet file, but its table is not STORED AS PARQUET")
	}
	return nil
}

// dropOtherRows keeps the rows of the block that are data.
func (r *reader) dropOtherRows() (err error) {
	t, skipped := r.tokens, min(r.headerLeft, len(r.tokens.rows))
	r.headerLeft -= skipped
	kept := t.rows[:0]
	for _, row := range t.rows[skipped:] {
		isData := true
		if r.shape != nil {
			isData, err = r.shape.checkRow(t, row, r.strict)
		} else if fields := row.fieldCount(); r.strict && (fields > len(r.columns) || fields == 1 && len(r.columns) > 1) {
			isData, err = r.checkOddRow(row)
		}
		if err != nil {
			return err
		} else if isData {
			kept = append(kept, row)
		}
	}
	t.rows = kept
	return nil
}

// checkOddRow refuses a row with more fields than its file usually has, and passes over a blank line.
// Files may have more or fewer fields than the table throughout: that is how columns are dropped and added.
func (r *reader) checkOddRow(row row) (isData bool, err error) {
	if r.usualFields == 0 {
		if err := r.sample(); err != nil {
			return false, err
		}
	}
	if fields := row.fieldCount(); fields > max(r.usualFields, len(r.columns)) {
		return false, r.tokens.tooManyFields(row, r.usualFields, "")
	}
	return r.usualFields == 1 || len(r.tokens.text(row)) > 0, nil
}

func (t *tokenizer) tooManyFields(r row, usual int, advice string) error {
	return t.Errorf(int(r.start), "", "it has %d fields where the rest of the file has %d; a value may hold the delimiter %q%s",
		r.fieldCount(), usual, t.field, advice)
}

// sample finds the usual number of fields from the start of the file.
func (r *reader) sample() error {
	in, err := r.file.Read(r.part, 0, r.file.Info.Size, sampleBytes)
	if err != nil {
		return err
	}
	t, votes := newTokenizer(&r.dialect, in, r.part.Mem), map[int]int{}
	var lines [][]byte
	r.usualFields = 1
	for skip := r.headerLines; len(lines) == 0; skip = max(skip-len(t.rows), 0) {
		if err := t.nextBlock(); err != nil || len(t.rows) == 0 {
			return err
		}
		for _, row := range t.rows[min(skip, len(t.rows)):] {
			if len(t.text(row)) == 0 {
				continue
			}
			lines = append(lines, t.text(row))
			fields := row.fieldCount()
			if votes[fields]++; votes[fields] > votes[r.usualFields] || votes[fields] == votes[r.usualFields] && fields == len(r.columns) {
				r.usualFields = fields
			}
		}
	}
	if r.usualFields > 1 || len(r.columns) == 1 {
		return nil
	}
	for _, other := range []byte(delimiters) {
		separates := other != r.field
		for _, line := range lines {
			separates = separates && bytes.Count(line, []byte{other}) >= len(r.columns)-1
		}
		if advice := "declare ROW FORMAT DELIMITED FIELDS TERMINATED BY"; separates {
			if r.hasQuote {
				advice = "set the SerDe property " + separatorChar + " to"
			}
			return errs.Data("its fields seem to end in %q, but the table expects %q; %s %[1]q", other, r.field, advice)
		}
	}
	return nil
}

func (r *reader) Column(a *vector.Arena, i int, rows []int32) (*vector.Vector, error) {
	t, column := r.tokens, &r.columns[r.part.Columns[i]]
	if err := checkFlat(column.Field); err != nil {
		return nil, err
	}
	texts := &cells.Texts{Arena: a, Block: t.Block, Spans: vector.Make[vector.Span](a, len(rows))}
	for at, row := range rows {
		if row := t.rows[row]; uint32(column.index) < uint32(row.fieldCount()) {
			texts.Spans[at] = t.span(row, column.index)
		} else {
			texts.SetNull(at)
		}
	}
	t.decode(texts, t.hasQuotes, t.hasEscapes)
	v, problem := cells.Parse(texts, column.Type, column.rules)
	if problem == nil {
		return v, nil
	}
	err := t.Errorf(int(t.rows[rows[problem.Index]].start), column.Name, "%s", problem.Message)
	switch {
	case r.shape != nil:
		err.Message += rowfile.GuessAdvice(column.Name)
	case err.Line == int64(r.headerLines)+1:
		err.Message += fmt.Sprintf("; if the line is a header, set TBLPROPERTIES ('%s'='%d')", HeaderLines, err.Line)
	default:
		err.Message += rowfile.FixAdvice
	}
	return nil, err
}

func checkFlat(column types.Field) error {
	if column.Type.IsNested() {
		return errs.Query("column %s is %s, which text files cannot hold; use Parquet or ORC", column.Name, column.Type.ID)
	}
	return nil
}
