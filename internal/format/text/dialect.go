// Package text reads rows of fields between one-byte delimiters. They are either Hive's delimited
// text, which it also writes, with an optional escape character, \N for NULL and no quoting, or CSV,
// whose fields may be in quotes.
package text

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/oribi-sql/oribi/internal/errs"
)

// The properties that the format reads, under Hive's names.
const (
	FieldDelimiter = "field.delim"
	LineDelimiter  = "line.delim"
	Escape         = "escape.delim"
	NullText       = "serialization.null.format"
	HeaderLines    = "skip.header.line.count"
	characterSet   = "serialization.encoding"
	footerLines    = "skip.footer.line.count"
)

type dialect struct {
	field, line, escape byte
	hasEscape           bool
	// With hasQuote, the escape character counts only inside quotes.
	quote    byte
	hasQuote bool
	// skipsSpace is set if spaces after a delimiter are not part of the field.
	skipsSpace bool
	// endsAtCR is set when lines end in \n: then \r\n and a lone \r end them too.
	endsAtCR bool
	null     string
	hasNull  bool
	// quotesNull is set if the writer quotes every field, and so has no other way to spell NULL.
	quotesNull  bool
	headerLines int
	charset     string // of a table's files; empty for UTF-8
}

// Validate checks the properties that the format reads.
func Validate(properties map[string]string) error {
	_, err := newDialect(properties)
	return err
}

func newDialect(properties map[string]string) (dialect, error) {
	d := dialect{field: 1, line: '\n', null: `\N`, hasNull: true, hasEscape: properties[Escape] != ""}
	for _, delimiter := range []struct {
		name string
		to   *byte
	}{{FieldDelimiter, &d.field}, {LineDelimiter, &d.line}, {Escape, &d.escape}} {
		if err := setByte(delimiter.to, properties, delimiter.name); err != nil {
			return d, err
		}
	}
	if d.field == d.line {
		return d, errs.Query("fields and lines cannot both end in %q", d.field)
	}
	// As in Impala, an escape character that is also a delimiter is ignored.
	d.hasEscape = d.hasEscape && d.escape != d.field && d.escape != d.line
	d.endsAtCR = d.line == '\n' && d.field != '\r'
	if null, ok := properties[NullText]; ok {
		d.null = null
	}
	if text, ok := properties[HeaderLines]; ok {
		var err error
		if d.headerLines, err = strconv.Atoi(text); err != nil || d.headerLines < 0 || d.headerLines > maxHeaderLines {
			return d, errs.Query("%s is %q, but must be a whole number from 0 to %d", HeaderLines, text, maxHeaderLines)
		}
	}
	if text := properties[footerLines]; text != "" && text != "0" {
		return d, errs.Query("%s is not supported; remove the footer from the files", footerLines)
	}
	return d, d.setCharset(properties[characterSet])
}

func (d *dialect) setCharset(name string) error {
	if name == "" {
		return nil
	}
	encoding, err := htmlindex.Get(name)
	if err == nil {
		d.charset, err = htmlindex.Name(encoding)
	}
	switch {
	case d.charset == "utf-8":
		d.charset = ""
	case err != nil || strings.HasPrefix(d.charset, "utf-16") || d.charset == "replacement":
		return errs.Query("%s is %.60q, but must be an encoding that extends ASCII, such as GBK or windows-1252", characterSet, name)
	case max(d.field, d.line, d.escape) >= utf8.RuneSelf:
		return errs.Query("with %s, the delimiters must be ASCII", characterSet)
	}
	return nil
}

const maxHeaderLines = 1_000_000

func (d *dialect) endsLine(c byte) bool { return c == d.line || c == '\r' && d.endsAtCR }

// setByte reads a property that names a byte, if it is there.
func setByte(to *byte, properties map[string]string, name string) error {
	text := properties[name]
	code, err := strconv.ParseInt(text, 10, 8)
	switch {
	case len(text) == 1:
		*to = text[0]
	case text == `\t`:
		*to = '\t'
	case err == nil:
		*to = byte(code)
	case text != "":
		return errs.Query("%s is %q, but must be one byte, or its code from -128 to 127", name, text)
	}
	return nil
}
