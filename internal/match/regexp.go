package match

import (
	"bytes"
	"errors"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/interrupt"
)

// Flags change what a regular expression means.
type Flags struct {
	IgnoreCase bool
	MultiLine  bool // ^ and $ also match at line breaks
	DotNewline bool // . also matches a line break
}

// A Regexp is a compiled regular expression. Of the matches that start
// leftmost it finds the longest, as Impala has RE2 do. It takes time linear in
// the text.
type Regexp struct {
	dfa      *automaton
	shortcut *shortcut // may be nil
	hints    Hints
	groups   []int
}

// NewRegexp compiles a pattern.
func NewRegexp(pattern []byte, flags Flags) (*Regexp, error) {
	mode := syntax.Perl
	if flags.IgnoreCase {
		mode |= syntax.FoldCase
	}
	if flags.MultiLine {
		mode &^= syntax.OneLine
	}
	if flags.DotNewline {
		mode |= syntax.DotNL
	}
	tree, err := syntax.Parse(string(pattern), mode)
	if err != nil {
		if cause, ok := errors.AsType[*syntax.Error](err); ok {
			err = errors.New(cause.Code.String())
		}
		return nil, errs.Query("%.200q is not a regular expression: %v", pattern, err)
	}
	return fromTree(tree), nil
}

func fromTree(tree *syntax.Regexp) *Regexp {
	re := &Regexp{groups: make([]int, 2*tree.MaxCap()+2)}
	program, _ := syntax.Compile(tree.Simplify()) // it has no way to fail
	re.dfa = newAutomaton(program)
	re.shortcut = newShortcut(tree, re.dfa.prefix)
	re.hints.Contains = requiredLiterals(nil, tree)
	re.hints.Complete = tree.Op == syntax.OpLiteral && len(re.hints.Contains) == 1
	// The longest literals are the likeliest to be missing.
	slices.SortStableFunc(re.hints.Contains, func(a, b []byte) int { return len(b) - len(a) })
	re.hints.Contains = re.hints.Contains[:min(2, len(re.hints.Contains))]
	return re
}

// requiredLiterals appends the texts that every match holds.
func requiredLiterals(found [][]byte, tree *syntax.Regexp) [][]byte {
	switch tree.Op {
	case syntax.OpLiteral:
		// The replacement character also matches any byte that is not UTF-8.
		if tree.Flags&syntax.FoldCase == 0 && !slices.Contains(tree.Rune, utf8.RuneError) {
			found = append(found, []byte(string(tree.Rune)))
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			found = requiredLiterals(found, sub)
		}
	}
	return found
}

// StopOn makes searches check a signal.
func (re *Regexp) StopOn(signal *interrupt.Signal) { re.dfa.signal = signal }

// Hints describes the texts in which the expression finds a match.
func (re *Regexp) Hints() Hints { return re.hints }

// Groups returns the number of parenthesized groups.
func (re *Regexp) Groups() int { return len(re.groups)/2 - 1 }

// Match reports whether the expression matches anywhere in text.
func (re *Regexp) Match(text []byte) bool {
	if re.hints.Complete {
		return bytes.Contains(text, re.hints.Contains[0])
	}
	return re.dfa.search(text, 0, nil)
}

// Find looks for a match that starts at from or later. It returns the start
// and end of the match and then of each group, with -1 for a group that took
// no part, or nil if there is no match. The next call overwrites the result.
func (re *Regexp) Find(text []byte, from int) []int {
	re.dfa.signal.Check()
	if re.shortcut != nil && re.shortcut.find(text, from, re.groups) || re.dfa.search(text, from, re.groups) {
		return re.groups
	}
	return nil
}

// Count returns the number of matches that start at from or later.
func (re *Regexp) Count(text []byte, from int) int {
	count := 0
	for ; from <= len(text) && re.Find(text, from) != nil; count++ {
		if from = re.groups[1]; re.groups[0] == from {
			from += characterSize(text[from:])
		}
	}
	return count
}

// Split yields the parts of text between matches. An empty match at the start of a part or at the
// end of the text does not count.
func (re *Regexp) Split(text []byte, yield func(part []byte)) {
	partStart := 0
	if re.hints.Complete && len(re.hints.Contains[0]) == 1 { // parts are mostly too short to pay for a search each
		separator := re.hints.Contains[0][0]
		for i, c := range text {
			if c == separator {
				yield(text[partStart:i])
				partStart = i + 1
			}
		}
		yield(text[partStart:])
		return
	}
	for from := 0; from < len(text) && re.Find(text, from) != nil && re.groups[0] < len(text); {
		start, end := re.groups[0], re.groups[1]
		if end > partStart {
			yield(text[partStart:start])
			partStart = end
		}
		if from = end; start == end {
			from += characterSize(text[end:])
		}
	}
	yield(text[partStart:])
}

// characterSize is at least 1, so that a search always moves on.
func characterSize(text []byte) int {
	_, size := utf8.DecodeRune(text)
	return max(size, 1)
}

// Replace appends text to dst with every match replaced. In the replacement,
// \0 is the match, \1 to \9 are its groups, and \\ is a backslash. It gives up
// once dst is longer than limit.
func (re *Regexp) Replace(dst, text, replacement []byte, limit int) []byte {
	copied, previousEnd := 0, -1
	for from := 0; from <= len(text) && len(dst) <= limit && re.Find(text, from) != nil; {
		start, end := re.groups[0], re.groups[1]
		// An empty match right after another match does not count.
		if end > previousEnd {
			dst = re.expand(append(dst, text[copied:start]...), text, replacement)
			copied = end
		}
		if from, previousEnd = end, end; start == end {
			from += characterSize(text[end:])
		}
	}
	return append(dst, text[copied:]...)
}

func (re *Regexp) expand(dst, text, replacement []byte) []byte {
	for i := 0; i < len(replacement); i++ {
		c := replacement[i]
		if c == '\\' && i+1 < len(replacement) {
			i++
			if c = replacement[i]; c >= '0' && c <= '9' {
				if at := 2 * int(c-'0'); at < len(re.groups) && re.groups[at] >= 0 {
					dst = append(dst, text[re.groups[at]:re.groups[at+1]]...)
				}
				continue
			}
		}
		dst = append(dst, c)
	}
	return dst
}
