package function

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

const stringFunctions = "Strings"

// A counting says in which units a function measures strings.
type counting func(f *kernel.Frame) units

func alwaysBytes(*kernel.Frame) units { return inBytes }

func alwaysCharacters(*kernel.Frame) units { return inCharacters }

// withUTF8Twin returns a function that follows UTF8_MODE, and one named utf8_... that always counts characters.
func withUTF8Twin(f Scalar, overloads func(counting) []Overload) []*Scalar {
	twin := Scalar{Name: "utf8_" + f.Name, Doc: "`" + f.Name + "` by characters, whatever UTF8_MODE says.",
		Examples: []Example{{"utf8_" + f.Examples[0].SQL, f.Examples[0].Want}}, Overloads: overloads(alwaysCharacters)}
	for _, alias := range f.Aliases {
		twin.Aliases = append(twin.Aliases, "utf8_"+alias)
	}
	f.Overloads = overloads(unitsOf)
	return []*Scalar{&f, &twin}
}

func length(count counting) kernel.Func {
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		strs, lengths := vector.Strs(f.Arena, args[0]), vector.Make[int32](f.Arena, args[0].Len)
		if count(f) == inCharacters {
			simd.CountCharacters(lengths, memory.Cast[[2]uint64](strs))
		} else {
			for i := range strs {
				lengths[i] = int32(strs[i].Len())
			}
		}
		return vector.Narrow(f.Arena, vector.Of(f.Arena, lengths))
	}
}

func substring(u units, s []byte, position, length int64) []byte {
	if position < 0 {
		position += int64(u.count(s)) + 1
	}
	if position <= 0 {
		return nil
	}
	s = s[u.skip(s, position-1):]
	return s[:u.skip(s, length)]
}

// substrings has a loop of its own for the usual case: a constant position from the start, a
// constant length, and text whose characters are single bytes.
func substrings(count counting) kernel.Func {
	byRow := kernel.Slices(func(f *kernel.Frame) []byte {
		return substring(count(f), f.Text(0), f.Int(1), f.IntOr(2, math.MaxInt64))
	})
	return func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		position, length := args[1].Int(0), int64(vector.MaxStringBytes)
		if len(args) > 2 {
			length = min(max(args[2].Int(0), 0), length)
		}
		if args[1].Len > 1 || args[len(args)-1].Len > 1 || position < 1 || position > vector.MaxStringBytes {
			return byRow(f, args)
		}
		u, strs, out := count(f), vector.Strs(f.Arena, args[0]), vector.Make[vector.Str](f.Arena, f.Len)
		from, to := int(position-1), int(position-1+length)
		for i := range strs {
			s := strs[i].Bytes()
			if u.areBytes(s[:min(to+1, len(s))]) {
				out[i] = vector.View(s[min(from, len(s)):min(to, len(s))])
			} else {
				out[i] = vector.View(substring(u, s, position, length))
			}
		}
		return vector.Of(f.Arena, out)
	}
}

// holdsUnit is bytes.Contains for a short set and one unit, which is mostly one byte.
func holdsUnit(set, unit []byte) bool {
	if len(unit) == 1 {
		return slices.Contains(set, unit[0])
	}
	return bytes.Contains(set, unit)
}

// trimming makes a function that strips the units of a set, by default the space, from either end or both.
func trimming(left, right bool) func(counting) []Overload {
	space := []byte(" ")
	return func(count counting) []Overload {
		return []Overload{takes(text).maybe(text).seeingNulls().gives(text, kernel.Slices(func(f *kernel.Frame) []byte {
			if !f.Has(0) {
				f.Null()
				return nil
			}
			u, s, set := count(f), f.Text(0), space
			if f.Count() > 1 {
				set = f.TextOr(1, nil)
			}
			for n := u.first(s); left && n > 0 && holdsUnit(set, s[:n]); n = u.first(s) {
				s = s[n:]
			}
			for n := u.last(s); right && n > 0 && holdsUnit(set, s[len(s)-n:]); n = u.last(s) {
				s = s[:len(s)-n]
			}
			return s
		}))}
	}
}

func concatenate(f *kernel.Frame, dst []byte) []byte {
	for i := range f.Count() {
		part := f.Text(i)
		if !f.Allows(int64(len(dst) + len(part))) {
			break
		}
		dst = append(dst, part...)
	}
	return dst
}

func join(f *kernel.Frame, dst []byte) []byte {
	if !f.Has(0) {
		f.Null()
		return dst
	}
	var separator []byte
	for i := 1; i < f.Count() && f.Allows(int64(len(dst))); i++ {
		if f.Has(i) {
			dst, separator = append(append(dst, separator...), f.Text(i)...), f.Text(0)
		}
	}
	return dst
}

func concatOrOr(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
	x, y := args[0].Type, args[1].Type
	switch {
	case x.StoredAsBytes() && y.StoredAsBytes(), x.ID == types.ArrayID && y.ID == types.ArrayID:
		return Call(ctx, "concat", args...)
	case x.ID <= types.BooleanID && y.ID <= types.BooleanID:
		return Operator(ctx, expr.Or, args...)
	}
	return nil, errs.Query("|| takes two strings, two arrays or two BOOLEANs, not (%s)", typeList(args))
}

// appendRepeated appends copies of s, if the result is allowed.
func appendRepeated(f *kernel.Frame, dst, s []byte, copies int64) []byte {
	size := min(copies, math.MaxInt32) * int64(len(s))
	if copies <= 0 || size == 0 || !f.Allows(size) {
		return dst
	}
	start := len(dst)
	dst = slices.Grow(dst, int(size))[:start+int(size)]
	for filled := copy(dst[start:], s); filled < int(size); filled *= 2 {
		copy(dst[start+filled:], dst[start:start+filled])
	}
	return dst
}

func padding(left bool) []Overload {
	return []Overload{takes(text, bigint).maybe(text).gives(text, kernel.Builds(func(f *kernel.Frame, dst []byte) []byte {
		u, s, width, pad := unitsOf(f), f.Text(0), f.Int(1), f.TextOr(2, []byte(" "))
		missing, padWidth := width-int64(u.count(s)), int64(u.count(pad))
		switch {
		case width < 0:
			f.Null()
			return dst
		case missing <= 0 || padWidth == 0:
			return append(dst, s[:u.skip(s, width)]...)
		case !left:
			dst, s = append(dst, s...), nil
		}
		dst = append(appendRepeated(f, dst, pad, missing/padWidth), pad[:u.skip(pad, missing%padWidth)]...)
		return append(dst, s...)
	}))}
}

func reverse(count counting) []Overload {
	return []Overload{takes(text).gives(text, kernel.Builds(func(f *kernel.Frame, dst []byte) []byte {
		u, s := count(f), f.Text(0)
		if len(s) >= 8 && u.areBytes(s) {
			for rest := s; len(rest) > 8; rest = rest[:len(rest)-8] {
				dst = binary.BigEndian.AppendUint64(dst, binary.LittleEndian.Uint64(rest[len(rest)-8:]))
			}
			return binary.BigEndian.AppendUint64(dst[:len(s)-8], binary.LittleEndian.Uint64(s))
		}
		for len(s) > 0 {
			rest := len(s) - u.last(s)
			dst, s = append(dst, s[rest:]...), s[:rest]
		}
		return dst
	}))}
}

func firstCode(f *kernel.Frame) int64 {
	s := f.Text(0)
	if len(s) == 0 {
		return 0
	}
	if r, size := utf8.DecodeRune(s); size > 1 && unitsOf(f) == inCharacters {
		return int64(r)
	}
	return int64(s[0])
}

func ofCode(f *kernel.Frame, dst []byte) []byte {
	switch code := f.Int(0); {
	case unitsOf(f) == inBytes && code == int64(byte(code)):
		return append(dst, byte(code))
	case unitsOf(f) == inCharacters && code == int64(rune(code)) && utf8.ValidRune(rune(code)):
		return utf8.AppendRune(dst, rune(code))
	}
	return dst
}

func init() {
	register("", &Scalar{Name: "||", Overloads: []Overload{takes(anything, anything).means(anything, concatOrOr)}})
	register(stringFunctions, slices.Concat(
		withUTF8Twin(Scalar{Name: "length", Doc: "The length of a string; of a CHAR, without its padding; of a BINARY, in bytes.", Examples: []Example{{"length('naïve')", "5"}}},
			func(count counting) []Overload {
				return []Overload{takes(text).gives(integer, length(count)), takes(binaryText).gives(integer, length(alwaysBytes)),
					takes(anyChar).gives(integer, kernel.Ints(func(f *kernel.Frame) int64 { return int64(count(f).count(bytes.TrimRight(f.Text(0), " "))) }))}
			}),
		withUTF8Twin(Scalar{Name: "substr", Aliases: []string{"substring"}, Doc: "The part from a position, counted from 1 or back from -1, and at most of a given length.",
			Examples: []Example{{"substr('naïve', 3, 2)", "ïv"}, {"substr('naïve', -2)", "ve"}}},
			func(count counting) []Overload {
				return []Overload{takes(text, bigint).maybe(bigint).gives(text, substrings(count)), takes(binaryText, bigint).maybe(bigint).gives(binaryText, substrings(alwaysBytes))}
			}),
		withUTF8Twin(Scalar{Name: "reverse", Doc: "The string backward.", Examples: []Example{{"reverse('naïve')", "evïan"}}}, reverse),
		withUTF8Twin(Scalar{Name: "btrim", Aliases: []string{"trim"}, Doc: "Strips spaces, or any of the given characters, from both ends. Also written `trim(BOTH 'xy' FROM s)`.",
			Examples: []Example{{"btrim('xyhiyx', 'xy')", "hi"}}}, trimming(true, true)),
		withUTF8Twin(Scalar{Name: "ltrim", Doc: "`btrim` for the start only.", Examples: []Example{{"ltrim('00700', '0')", "700"}}}, trimming(true, false)),
		withUTF8Twin(Scalar{Name: "rtrim", Doc: "`btrim` for the end only.", Examples: []Example{{"rtrim('00700', '0')", "007"}}}, trimming(false, true)),
	)...)
	register(stringFunctions,
		&Scalar{Name: "char_length", Aliases: []string{"character_length"}, Doc: "The length of a string, with the padding of a CHAR.",
			Examples: []Example{{"char_length(cast('a' AS CHAR(3)))", "3"}}, Overloads: []Overload{takes(text).gives(integer, length(unitsOf))}},
		&Scalar{Name: "bytes", Aliases: []string{"octet_length"}, Doc: "The length in bytes.", Examples: []Example{{"bytes('naïve')", "6"}},
			Overloads: []Overload{takes(text).gives(integer, length(alwaysBytes)), takes(binaryText).gives(integer, length(alwaysBytes))}},
		&Scalar{Name: "left", Aliases: []string{"strleft"}, Doc: "The first n characters.", Examples: []Example{{"left('oribi', 2)", "or"}},
			Overloads: []Overload{takes(text, bigint).gives(text, kernel.Slices(func(f *kernel.Frame) []byte { return substring(unitsOf(f), f.Text(0), 1, f.Int(1)) }))}},
		&Scalar{Name: "right", Aliases: []string{"strright"}, Doc: "The last n characters.", Examples: []Example{{"right('oribi', 2)", "bi"}},
			Overloads: []Overload{takes(text, bigint).gives(text, kernel.Slices(func(f *kernel.Frame) []byte {
				u, s := unitsOf(f), f.Text(0)
				return s[u.skip(s, int64(u.count(s))-max(f.Int(1), 0)):]
			}))}},
		&Scalar{Name: "is_valid_utf8", Doc: "Whether the bytes of a string are UTF-8.", Examples: []Example{{"is_valid_utf8(unhex('C328'))", "false"}},
			Overloads: []Overload{takes(text).gives(boolean, kernel.Bools(func(f *kernel.Frame) bool { return utf8.Valid(f.Text(0)) }))}},
		&Scalar{Name: "concat", Doc: "The strings or arrays end to end, or NULL if any is NULL.",
			Examples: []Example{{"concat('or', 'i', 'bi')", "oribi"}, {"concat(array(1), array(2, 300))", "[1,2,300]"}},
			Overloads: append(forEach(byteTypes, func(t types.Type) Overload { return takes(t).many().gives(t, kernel.Builds(concatenate)) }),
				takes(anyArray).many().means(anyArray, ofCommonType("$concat")))},
		&Scalar{Name: "concat_ws", Doc: "The strings that are not NULL, with the first argument between them.", Examples: []Example{{"concat_ws('-', 'a', NULL, 'b')", "a-b"}},
			Overloads: []Overload{takes(text, text).many().seeingNulls().gives(text, kernel.Builds(join))}},
		&Scalar{Name: "repeat", Doc: "Joins n copies of a string.", Examples: []Example{{"repeat('ab', 3)", "ababab"}},
			Overloads: []Overload{takes(text, bigint).gives(text, kernel.Builds(func(f *kernel.Frame, dst []byte) []byte { return appendRepeated(f, dst, f.Text(0), f.Int(1)) }))}},
		&Scalar{Name: "space", Doc: "n spaces.", Examples: []Example{{"length(space(3))", "3"}},
			Overloads: []Overload{takes(bigint).means(text, func(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
				return Call(ctx, "repeat", textLiteral(" "), args[0])
			})}},
		&Scalar{Name: "lpad", Doc: "Brings a string to a length, by cutting its end or by repeating a pad before it.", Examples: []Example{{"lpad('7', 3, '0')", "007"}}, Overloads: padding(true)},
		&Scalar{Name: "rpad", Doc: "`lpad` with the pad after the string.", Examples: []Example{{"rpad('a', 4, 'xy')", "axyx"}}, Overloads: padding(false)},
		&Scalar{Name: "ascii", Doc: "The code of the first character, or 0.", Examples: []Example{{"ascii('A')", "65"}},
			Overloads: []Overload{takes(text).gives(integer, kernel.Ints(firstCode))}},
		&Scalar{Name: "chr", Doc: "The character with a code, or the empty string if there is none.", Examples: []Example{{"chr(65)", "A"}},
			Overloads: []Overload{takes(bigint).gives(text, kernel.Builds(ofCode))}},
	)
}
