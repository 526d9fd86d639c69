package types

// The parsers below ignore white space around a value, and report whether the rest was one.

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/int128"
)

// ParseText reads a value of a type that is not nested. A CHAR is padded; text too long for a CHAR
// or VARCHAR is an error.
func ParseText(t Type, s string) (Value, error) {
	var v Value
	var ok bool
	switch text := []byte(s); {
	case t.StoredAsBytes():
		room := int(t.Length) - utf8.RuneCountInString(s)
		if v.Str, ok = s, t.Length == 0 || room >= 0; t.ID == CharID && ok {
			v.Str += strings.Repeat(" ", room)
		}
	case t.IsFloating():
		v.Float, ok = ParseFloat(text, t.floatBits())
	case t.ID == BooleanID:
		var b bool
		b, ok = ParseBool(text)
		v = BoolValue(b)
	case t.IsInteger():
		n, parsed := ParseInt(text)
		lo, hi := t.IntegerRange()
		v, ok = IntValue(n), parsed && n >= lo && n <= hi
	case t.ID == DecimalID:
		v.Int, ok = ParseDecimal(text, int(t.Precision), int(t.Scale))
	case t.ID == DateID:
		var days int
		days, ok = ParseDate(text)
		v = IntValue(int64(days))
	case t.ID == TimestampID:
		v.Int, ok = parseLooseTimestamp(text)
	}
	if !ok {
		return Value{}, errs.Data("%.100q is not a valid %s", s, t)
	}
	return v, nil
}

// IntegerRange returns the least and greatest value of one of TINYINT to BIGINT.
func (t Type) IntegerRange() (lo, hi int64) {
	hi = math.MaxInt64 >> (64 - 8<<(t.ID-TinyIntID))
	return -hi - 1, hi
}

func isSpace(c byte) bool { return c == ' ' || c-'\t' < 5 }

func isDigit(c byte) bool { return c-'0' < 10 }

func trimSpace(b []byte) []byte {
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	for len(b) > 0 && isSpace(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	return b
}

func cutSign(b []byte) (rest []byte, negative bool) {
	if len(b) > 0 && (b[0] == '-' || b[0] == '+') {
		return b[1:], b[0] == '-'
	}
	return b, false
}

// ParseBool reads true or false, in any letter case.
func ParseBool(b []byte) (v, ok bool) {
	b = trimSpace(b)
	v = bytes.EqualFold(b, []byte("true"))
	return v, v || bytes.EqualFold(b, []byte("false"))
}

// ParseInt reads a whole number of up to 64 bits.
func ParseInt(b []byte) (int64, bool) {
	b, negative := cutSign(trimSpace(b))
	var n uint64
	for _, c := range b {
		if !isDigit(c) || n > math.MaxInt64/10 {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	if negative {
		return -int64(n), len(b) > 0 && n <= 1<<63
	}
	return int64(n), len(b) > 0 && n <= math.MaxInt64
}

// ParseFloat reads a FLOAT (32 bits) or DOUBLE (64), which may be inf, infinity or nan. A number
// too large for the type is refused.
func ParseFloat(b []byte, bits int) (float64, bool) {
	b = trimSpace(b)
	unsigned, negative := cutSign(b)
	if f, ok := shortDecimal(unsigned); ok && bits == 64 {
		if negative {
			f = -f
		}
		return f, true
	}
	switch {
	case len(unsigned) == 0 || len(unsigned) > 1 && unsigned[1]|0x20 == 'x' || bytes.IndexByte(b, '_') >= 0:
		return 0, false // forms of Go's own
	case unsigned[0]|0x20 == 'n':
		b = unsigned
	}
	f, err := strconv.ParseFloat(asString(b), bits)
	return f, err == nil
}

// shortDecimal reads up to 15 digits with or without a point. They and their power of ten are exact
// as float64, so one division rounds correctly.
func shortDecimal(b []byte) (float64, bool) {
	const mostDigits = 15
	if len(b) > mostDigits {
		return 0, false
	}
	digits, point := int64(0), -1
	for i, c := range b {
		switch {
		case isDigit(c):
			digits = digits*10 + int64(c-'0')
		case c == '.' && point < 0:
			point = i
		default:
			return 0, false
		}
	}
	if point < 0 {
		return float64(digits), len(b) > 0
	}
	return float64(digits) / math.Pow10(len(b)-1-point), len(b) > 1
}

// ParseDecimal reads a number, which may have an exponent, and returns it unscaled. Digits beyond
// scale are rounded, halves away from zero.
func ParseDecimal(b []byte, precision, scale int) (int128.Int, bool) {
	b, negative := cutSign(trimSpace(b))
	digits, beforePoint, end := 0, -1, 0
	for ; end < len(b); end++ {
		if isDigit(b[end]) {
			digits++
		} else if b[end] == '.' && beforePoint < 0 {
			beforePoint = digits
		} else {
			break
		}
	}
	if beforePoint < 0 {
		beforePoint = digits
	}
	wanted := beforePoint + scale // how many of the digits lie before the rounding position
	if end < len(b) {
		exponent, ok := ParseInt(b[end+1:])
		if !ok || b[end]|0x20 != 'e' || isSpace(b[end+1]) {
			return int128.Int{}, false
		}
		wanted += int(min(max(exponent, math.MinInt32), math.MaxInt32))
	}
	var v int128.Int
	for _, c := range b[:end] {
		if c == '.' {
			continue
		}
		if wanted <= 0 {
			if wanted == 0 && c >= '5' {
				v = v.Add(int128.From(1))
			}
			wanted = 0
			break
		}
		if wanted--; v.Hi == 0 && v.Lo < 1e18 {
			v.Lo = v.Lo*10 + uint64(c-'0')
		} else if v.FitsDigits(MaxPrecision - 1) {
			v = v.Mul(int128.From(10)).Add(int128.From(int64(c - '0')))
		} else {
			return int128.Int{}, false
		}
	}
	if !v.IsZero() {
		if wanted > precision || !v.FitsDigits(precision-wanted) {
			return int128.Int{}, false
		}
		v = v.Mul(int128.Pow10(wanted))
	}
	if negative {
		v = v.Neg()
	}
	return v, digits > 0
}

// cutField reads a separator, unless that is 0, and then fewest to most digits. It returns -1 if they are not there.
func cutField(b []byte, separator byte, fewest, most int) (value int, rest []byte) {
	if separator != 0 {
		if len(b) == 0 || b[0] != separator {
			return -1, nil
		}
		b = b[1:]
	}
	n := 0
	for ; n < len(b) && n < most && isDigit(b[n]); n++ {
		value = value*10 + int(b[n]-'0')
	}
	if n < fewest {
		return -1, nil
	}
	return value, b[n:]
}

// cutTime reads H:M:S with an optional fraction, of which nine digits count. If loose, H:M will do.
func cutTime(b []byte, fewest int, loose bool) (nanos int64, rest []byte, ok bool) {
	hour, b := cutField(b, 0, fewest, 2)
	minute, b := cutField(b, ':', fewest, 2)
	if loose && (len(b) == 0 || b[0] != ':') {
		return int64(hour*3600+minute*60) * NanosPerSecond, b, uint(hour) < 24 && uint(minute) < 60
	}
	second, b := cutField(b, ':', fewest, 2)
	nanos = int64(hour*3600+minute*60+second) * NanosPerSecond
	if len(b) > 1 && b[0] == '.' && isDigit(b[1]) {
		b = b[1:]
		for unit := int64(NanosPerSecond / 10); len(b) > 0 && isDigit(b[0]); b, unit = b[1:], unit/10 {
			nanos += unit * int64(b[0]-'0')
		}
	}
	return nanos, b, uint(hour) < 24 && uint(minute) < 60 && uint(second) < 60
}

// ParseTime reads HH:MM:SS with an optional fraction, and returns the nanoseconds since midnight.
func ParseTime(b []byte) (int64, bool) {
	nanos, rest, ok := cutTime(trimSpace(b), 2, false)
	return nanos, ok && len(rest) == 0
}

// parseOffset reads nothing, Z, or an offset such as +01, +0130 or -01:30.
func parseOffset(b []byte) (seconds int, ok bool) {
	digits, negative := cutSign(b)
	if len(digits) == len(b) {
		return 0, len(b) == 0 || string(b) == "Z"
	}
	hours, rest := cutField(digits, 0, 2, 2)
	minutes := 0
	if len(rest) > 0 {
		minutes, rest = cutField(bytes.TrimPrefix(rest, []byte(":")), 0, 2, 2)
	}
	if seconds = hours*3600 + minutes*60; negative {
		seconds = -seconds
	}
	return seconds, uint(hours) < 24 && uint(minutes) < 60 && len(rest) == 0
}

func parseDateTime(b []byte, loose bool) (days int, nanos int64, offset int, ok bool) {
	year, b := cutField(trimSpace(b), 0, 4, 4)
	month, b := cutField(b, '-', 1, 2)
	day, b := cutField(b, '-', 1, 2)
	if days, ok = ValidDate(year, month, day); !ok || len(b) == 0 {
		return days, 0, 0, ok
	}
	clock := bytes.TrimLeft(b, " ")
	if b[0] == 'T' {
		clock = b[1:]
	}
	nanos, zone, validTime := cutTime(clock, 1, loose)
	if loose && len(zone) > 0 {
		zone = bytes.TrimPrefix(trimSpace(zone), []byte("UTC"))
	}
	offset, ok = parseOffset(zone)
	return days, nanos, offset, ok && validTime && len(clock) < len(b)
}

// ParseDate reads YYYY-M-D and returns days since 1970. A time of day may follow, and is dropped.
func ParseDate(b []byte) (int, bool) {
	days, _, _, ok := parseDateTime(b, false)
	return days, ok
}

// ParseTimestamp reads YYYY-M-D, and optionally a space or T and H:M:S.fraction. A time that is
// followed by an offset is converted to UTC.
func ParseTimestamp(b []byte) (int128.Int, bool) { return parseInstant(b, false) }

// parseLooseTimestamp is ParseTimestamp that also takes a time without seconds, a space before the offset, and UTC.
func parseLooseTimestamp(b []byte) (int128.Int, bool) { return parseInstant(b, true) }

func parseInstant(b []byte, loose bool) (int128.Int, bool) {
	days, nanos, offset, ok := parseDateTime(b, loose)
	t := TimestampOf(days, nanos-int64(offset)*NanosPerSecond)
	return t, ok && ValidTimestamp(t)
}

// parseClockTime is ParseTimestamp as Impala has it: an offset is dropped.
func parseClockTime(b []byte) (int128.Int, bool) {
	days, nanos, _, ok := parseDateTime(b, false)
	return TimestampOf(days, nanos), ok && days >= MinTimestampDay
}

// TimestampParser returns the parser of CAST. Unless strict, it takes only what Impala does, and drops offsets.
func TimestampParser(strict bool) func([]byte) (int128.Int, bool) {
	if strict {
		return parseLooseTimestamp
	}
	return parseClockTime
}
