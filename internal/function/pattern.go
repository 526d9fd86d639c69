package function

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/match"
	"github.com/oribi-sql/oribi/internal/vector"
)

func like(ignoreCase bool) []Overload {
	backslash := []byte(`\`)
	run := kernel.Matches(func(f *kernel.Frame) *kernel.Pattern {
		escape := f.TextOr(2, backslash)
		escapeCode, size := utf8.DecodeRune(escape)
		if size < len(escape) || size == 1 && escapeCode == utf8.RuneError {
			f.Fail("ESCAPE takes one character, not %.100q", escape)
			return nil
		}
		return kernel.Compiled(f, f.Text(1), int(escapeCode)<<3|size, func() (*kernel.Pattern, error) {
			pattern := match.NewLike(withBackslashes(f.Text(1), escape), ignoreCase)
			pattern.StopOn(f.Arena.Signal())
			return &kernel.Pattern{Match: pattern.Match, Hints: pattern.Hints()}, nil
		})
	})
	return []Overload{takes(text, text).maybe(text).gives(boolean, run), takes(binaryText, binaryText).gives(boolean, run)}
}

// withBackslashes rewrites a LIKE pattern that has another escape character, or none.
func withBackslashes(pattern, escape []byte) (out []byte) {
	for len(pattern) > 0 {
		rest, escaped := bytes.CutPrefix(pattern, escape)
		if escaped = escaped && len(escape) > 0 && len(rest) > 0; escaped {
			pattern = rest
		}
		if escaped || pattern[0] == '\\' {
			out = append(out, '\\')
		}
		out, pattern = append(out, pattern[0]), pattern[1:]
	}
	return out
}

// regexpFlags reads an optional argument of letters. variant is different for each outcome.
func regexpFlags(f *kernel.Frame, i int, flags match.Flags) (_ match.Flags, variant int) {
	for _, letter := range f.TextOr(i, nil) {
		switch letter {
		case 'i', 'c':
			flags.IgnoreCase = letter == 'i'
		case 'm':
			flags.MultiLine = true
		case 'n':
			flags.DotNewline = true
		default:
			f.Fail("%q is not a flag of a regular expression; use c, i, m or n", letter)
		}
	}
	for bit, set := range [...]bool{flags.IgnoreCase, flags.MultiLine, flags.DotNewline} {
		if set {
			variant |= 1 << bit
		}
	}
	return flags, variant
}

func newRegexp(f *kernel.Frame, pattern []byte, flags match.Flags) (*match.Regexp, error) {
	re, err := match.NewRegexp(pattern, flags)
	if err == nil {
		re.StopOn(f.Arena.Signal())
	}
	return re, err
}

func regexpTest(defaults match.Flags) kernel.Func {
	return kernel.Matches(func(f *kernel.Frame) *kernel.Pattern {
		flags, variant := regexpFlags(f, 2, defaults)
		return kernel.Compiled(f, f.Text(1), variant, func() (*kernel.Pattern, error) {
			re, err := newRegexp(f, f.Text(1), flags)
			if err != nil {
				return nil, err
			}
			return &kernel.Pattern{Match: re.Match, Hints: re.Hints()}, nil
		})
	})
}

// regexpOf compiles the second argument, with the flags in the fourth. It returns nil if the row fails.
func regexpOf(f *kernel.Frame) *match.Regexp {
	flags, variant := regexpFlags(f, 3, match.Flags{})
	return kernel.Compiled(f, f.Text(1), variant, func() (*match.Regexp, error) { return newRegexp(f, f.Text(1), flags) })
}

func regexpExtract(f *kernel.Frame, re *match.Regexp) []byte {
	group := f.Int(2)
	if group < 0 || group > int64(re.Groups()) {
		return nil
	}
	s := f.Text(0)
	if at := re.Find(s, 0); at != nil && at[2*group] >= 0 {
		return s[at[2*group]:at[2*group+1]]
	}
	return nil
}

func regexpReplace(f *kernel.Frame, dst []byte) []byte {
	if re := regexpOf(f); re != nil {
		return re.Replace(dst, f.Text(0), f.Text(2), vector.MaxStringBytes)
	}
	return dst
}

func regexpCount(f *kernel.Frame) int64 {
	start := f.IntOr(2, 1)
	if !f.Has(0) || !f.Has(1) {
		f.Null()
	} else if start <= 0 {
		f.Fail("regexp_match_count counts positions from 1, not %d", start)
	} else if re, u, s := regexpOf(f), unitsOf(f), f.Text(0); re != nil && (start == 1 || start-1 <= int64(u.count(s))) {
		return int64(re.Count(s, u.skip(s, start-1)))
	}
	return 0
}

func regexpEscape(f *kernel.Frame, dst []byte) []byte {
	for _, c := range f.Text(0) {
		if strings.IndexByte(`.\+*?[^]$(){}=!<>|:-`, c) >= 0 {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return dst
}

func init() {
	register("Patterns",
		&Scalar{Name: "like", Doc: "Written `s LIKE p [ESCAPE c]`. `%` is any text and `_` any character; a backslash makes them literal.",
			Examples: []Example{{"'oribi' LIKE 'o_i%'", "true"}, {"'5%' LIKE '5!%' ESCAPE '!'", "true"}}, Overloads: like(false)},
		&Scalar{Name: "ilike", Doc: "`LIKE` in any letter case.", Examples: []Example{{"'Oribi' ILIKE 'or%'", "true"}}, Overloads: like(true)},
		&Scalar{Name: "regexp_like", Aliases: []string{"rlike", "regexp"},
			Doc:       "Whether a regular expression in RE2's syntax matches anywhere; also written `s RLIKE p` or `s REGEXP p`. Flags: `i` ignores case, `c` heeds it, `m` lets `^` and `$` match at line breaks, `n` lets `.` match one.",
			Examples:  []Example{{"regexp_like('Oribi', '^o.+i$', 'i')", "true"}},
			Overloads: []Overload{takes(text, text).maybe(text).gives(boolean, regexpTest(match.Flags{}))}},
		&Scalar{Name: "iregexp", Doc: "`REGEXP` in any letter case.", Examples: []Example{{"'Oribi' IREGEXP 'RIB'", "true"}},
			Overloads: []Overload{takes(text, text).gives(boolean, regexpTest(match.Flags{IgnoreCase: true}))}},
		&Scalar{Name: "regexp_extract", Doc: "A group of the leftmost, longest match, where 0 is all of it; the empty string if there is none.",
			Examples:  []Example{{"regexp_extract('order 66 of 99', '([0-9]+) of', 1)", "66"}},
			Overloads: []Overload{takes(text, text, bigint).maybe(text).gives(text, kernel.Slices(kernel.Prepared(regexpOf, regexpExtract)))}},
		&Scalar{Name: "regexp_replace", Doc: "Replaces every match. In the replacement, `\\\\1` is the first group.",
			Examples:  []Example{{`regexp_replace('2024-05', '(\\d+)-(\\d+)', '\\2/\\1')`, "05/2024"}},
			Overloads: []Overload{takes(text, text, text).maybe(text).gives(text, kernel.Builds(regexpReplace))}},
		&Scalar{Name: "regexp_match_count", Aliases: []string{"regexp_count"}, Doc: "The number of matches, optionally from a position and with flags.",
			Examples:  []Example{{"regexp_match_count('a1b22', '[0-9]+')", "2"}},
			Overloads: []Overload{takes(text, text).maybe(bigint, text).seeingNulls().gives(integer, kernel.Ints(regexpCount))}},
		&Scalar{Name: "regexp_escape", Doc: "The regular expression that matches just this text.", Examples: []Example{{"regexp_escape('1+1')", `1\+1`}},
			Overloads: []Overload{takes(text).gives(text, kernel.Builds(regexpEscape))}},
	)
}
