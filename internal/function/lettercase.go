package function

import (
	"encoding/binary"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/oribi-sql/oribi/internal/kernel"
)

// flipLetters changes the case of the 26 ASCII letters from first on, eight bytes at a time.
func flipLetters(s []byte, first byte) {
	flip := func(word uint64) uint64 {
		low := word &^ highBits
		letters := (low + ones*uint64(0x80-first)) &^ (low + ones*uint64(0x80-first-26)) &^ word & highBits
		return word ^ letters>>2
	}
	if len(s) < 8 {
		for i, c := range s {
			s[i] = byte(flip(uint64(c)))
		}
		return
	}
	last := flip(binary.LittleEndian.Uint64(s[len(s)-8:]))
	for rest := s; len(rest) > 8; rest = rest[8:] {
		binary.LittleEndian.PutUint64(rest, flip(binary.LittleEndian.Uint64(rest)))
	}
	binary.LittleEndian.PutUint64(s[len(s)-8:], last)
}

// appendCased appends s in unicode.UpperCase or LowerCase. Counting in bytes changes only ASCII letters.
func appendCased(dst, s []byte, u units, to int) []byte {
	first := byte('a')
	if to == unicode.LowerCase {
		first = 'A'
	}
	for len(s) > 0 {
		plain := len(s)
		if u == inCharacters {
			plain = asciiPrefix(s)
		}
		dst = append(dst, s[:plain]...)
		flipLetters(dst[len(dst)-plain:], first)
		for s = s[plain:]; len(s) > 0 && s[0] >= utf8.RuneSelf; {
			r, size := utf8.DecodeRune(s)
			if r == utf8.RuneError {
				dst = append(dst, s[:size]...)
			} else {
				dst = utf8.AppendRune(dst, unicode.To(to, r))
			}
			s = s[size:]
		}
	}
	return dst
}

func changingCase(to int) func(counting) kernel.Func {
	return func(count counting) kernel.Func {
		return kernel.Builds(func(f *kernel.Frame, dst []byte) []byte { return appendCased(dst, f.Text(0), count(f), to) })
	}
}

// caseBits has the bit that tells the case for each small ASCII letter, and spaceBits for white space.
var caseBits, spaceBits = caseBitFor("abcdefghijklmnopqrstuvwxyz"), caseBitFor(" \t\n\v\f\r")

func caseBitFor(members string) (table [256]byte) {
	for _, c := range members {
		table[c] = 'a' ^ 'A'
	}
	return table
}

func capitalizing(count counting) kernel.Func {
	return kernel.Builds(func(f *kernel.Frame, dst []byte) []byte { return appendCapitalized(dst, f.Text(0), count(f)) })
}

func appendCapitalized(dst, s []byte, u units) []byte {
	to := unicode.UpperCase
	if asciiPrefix(s) == len(s) {
		dst = appendCased(dst, s, inBytes, unicode.LowerCase)
		previous := byte(' ')
		for i, c := range dst {
			dst[i], previous = c^caseBits[c]&spaceBits[previous], c
		}
		return dst
	}
	for len(s) > 0 {
		unit := s[:u.first(s)]
		dst, s, to = appendCased(dst, unit, u, to), s[len(unit):], unicode.LowerCase
		if r, _ := utf8.DecodeRune(unit); unicode.IsSpace(r) {
			to = unicode.UpperCase
		}
	}
	return dst
}

// withCaseTwins returns a function that follows UTF8_MODE, and two that do not. changed and changedASCII are what
// the examples give.
func withCaseTwins(name, doc string, change func(counting) kernel.Func, changed, changedASCII string, aliases ...string) []*Scalar {
	variant := func(suffix, doc, want string, count counting) *Scalar {
		f := &Scalar{Name: name + suffix, Doc: doc, Examples: []Example{{name + suffix + "('ÉCOLE école')", want}},
			Overloads: []Overload{takes(text).gives(text, change(count))}}
		for _, alias := range aliases {
			f.Aliases = append(f.Aliases, alias+suffix)
		}
		return f
	}
	return []*Scalar{variant("", doc, changed, unitsOf),
		variant("_ascii", "`"+name+"` for ASCII letters only, whatever UTF8_MODE says.", changedASCII, alwaysBytes),
		variant("_utf8", "`"+name+"` for all letters, whatever UTF8_MODE says.", changed, alwaysCharacters)}
}

func init() {
	register(stringFunctions, slices.Concat(
		withCaseTwins("lower", "In lower case.", changingCase(unicode.LowerCase), "école école", "École école", "lcase"),
		withCaseTwins("upper", "In upper case.", changingCase(unicode.UpperCase), "ÉCOLE ÉCOLE", "ÉCOLE éCOLE", "ucase"),
		withCaseTwins("initcap", "Each word with a capital, and the rest in lower case.", capitalizing, "École École", "École école"),
	)...)
}
