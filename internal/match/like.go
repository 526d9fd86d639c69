// Package match finds patterns in text: SQL's LIKE, and regular expressions in
// RE2's syntax. A compiled pattern serves one goroutine, and allocates nothing
// once it has seen typical input.
package match

import (
	"bytes"
	"regexp/syntax"
	"unicode/utf8"

	"github.com/oribi-sql/oribi/internal/interrupt"
)

// A Like is a compiled LIKE pattern.
type Like struct {
	// parts are the literal texts between % signs; the first and last may be empty.
	parts [][]byte
	// general decides patterns that hold _ or ignore case, for the texts that have their ending.
	general *Regexp
	ending  string
}

// NewLike compiles a pattern in which % is any text, _ is any character, and a
// backslash makes the next character literal.
func NewLike(pattern []byte, ignoreCase bool) *Like {
	like := &Like{parts: [][]byte{nil}}
	tree := &syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{{Op: syntax.OpBeginText}}}
	anyChar, plain := &syntax.Regexp{Op: syntax.OpAnyChar}, !ignoreCase
	var flags syntax.Flags
	if ignoreCase {
		flags = syntax.FoldCase
	}
	for len(pattern) > 0 {
		last := len(like.parts) - 1
		switch c := pattern[0]; {
		case c == '%':
			if last == 0 || len(like.parts[last]) > 0 {
				like.parts = append(like.parts, nil)
			}
			tree.Sub, pattern = append(tree.Sub, &syntax.Regexp{Op: syntax.OpStar, Sub: []*syntax.Regexp{anyChar}}), pattern[1:]
			continue
		case c == '_':
			tree.Sub, pattern, plain = append(tree.Sub, anyChar), pattern[1:], false
			continue
		case c == '\\' && len(pattern) > 1:
			pattern = pattern[1:]
		}
		r, size := utf8.DecodeRune(pattern)
		like.parts[last], pattern = append(like.parts[last], pattern[:size]...), pattern[size:]
		if previous := tree.Sub[len(tree.Sub)-1]; previous.Op == syntax.OpLiteral {
			previous.Rune = append(previous.Rune, r)
		} else {
			tree.Sub = append(tree.Sub, &syntax.Regexp{Op: syntax.OpLiteral, Flags: flags, Rune: []rune{r}})
		}
	}
	if plain {
		return like
	}
	// A trailing % needs no scan to the end.
	last := len(tree.Sub) - 1
	ending := bytes.Join(requiredLiterals(nil, tree.Sub[last]), nil)
	if tree.Sub[last].Op == syntax.OpStar {
		tree.Sub = tree.Sub[:last]
	} else {
		tree.Sub = append(tree.Sub, &syntax.Regexp{Op: syntax.OpEndText})
	}
	return &Like{general: fromTree(tree), ending: string(ending)}
}

// StopOn makes searches that may be slow check a signal.
func (l *Like) StopOn(signal *interrupt.Signal) {
	if l.general != nil {
		l.general.StopOn(signal)
	}
}

// Match reports whether all of text fits the pattern.
func (l *Like) Match(text []byte) bool {
	if l.general != nil {
		return startsWith(text[max(len(text)-len(l.ending), 0):], l.ending) && l.general.Match(text)
	}
	if len(l.parts) == 1 {
		return bytes.Equal(text, l.parts[0])
	}
	text, ok := bytes.CutPrefix(text, l.parts[0])
	if ok {
		text, ok = bytes.CutSuffix(text, l.parts[len(l.parts)-1])
	}
	for _, part := range l.parts[1 : len(l.parts)-1] {
		if !ok {
			break
		}
		_, text, ok = bytes.Cut(text, part)
	}
	return ok
}

// Hints are facts about every text that a pattern matches. They let a caller
// discard most texts in bulk.
type Hints struct {
	Prefix   []byte   // the text starts with this
	Contains [][]byte // the text holds each of these
	Complete bool     // whatever satisfies the hints matches
}

// Hints describes the texts that the pattern matches.
func (l *Like) Hints() Hints {
	if l.general != nil {
		return l.general.Hints()
	}
	last := len(l.parts) - 1
	hints := Hints{Prefix: l.parts[0]}
	if last > 0 {
		hints.Contains = l.parts[1:last]
		hints.Complete = len(l.parts[last]) == 0 && (last == 1 || last == 2 && len(hints.Prefix) == 0)
	}
	return hints
}
