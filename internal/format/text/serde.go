package text

import (
	"bytes"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format"
	"github.com/oribi-sql/oribi/internal/format/cells"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A SerDe reads Hive's delimited text where a container file says where each row or field ends.
type SerDe struct {
	dialect
	rules cells.Rules
}

// NewSerDe returns the SerDe that a table's properties describe.
func NewSerDe(layout *format.Layout) (*SerDe, error) {
	d, err := newDialect(layout.Properties)
	if err == nil && d.charset != "" {
		err = errs.Query("only a table STORED AS TEXTFILE can have a %s other than UTF-8", characterSet)
	}
	return &SerDe{d, cells.Rules{Strict: layout.Options.AbortOnError, UTF8: layout.Options.UTF8Mode}}, err
}

// FieldLength returns the length of the field that the rest of a row starts with.
func (s *SerDe) FieldLength(rest []byte) int {
	if !s.hasEscape {
		if end := bytes.IndexByte(rest, s.field); end >= 0 {
			return end
		}
		return len(rest)
	}
	end := 0
	for ; end < len(rest) && rest[end] != s.field; end++ {
		if rest[end] == s.escape {
			end++
		}
	}
	return min(end, len(rest))
}

// Parse reads the fields of a column as they are in the file.
func (s *SerDe) Parse(texts *cells.Texts, column types.Field) (*vector.Vector, *cells.Problem, error) {
	if err := checkFlat(column); err != nil {
		return nil, nil, err
	}
	s.decode(texts, false, s.hasEscape)
	v, problem := cells.Parse(texts, column.Type, s.rules)
	return v, problem, nil
}
