package sorting

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A field is a narrow integer column without NULLs, and how it turns into bits that sort upward.
type field struct {
	values     *vector.Vector
	width      uint
	descending bool
}

// A digit is a part of the sort key that fills one 64-bit word: several fields, or a string column,
// which yields one word after another.
type digit struct {
	fields     []field
	width      uint
	strs       []vector.Str
	descending bool
}

// A string's word is its next stringStep bytes and then how many are left, up to stringStep+1.
const stringStep = 7

type digits struct {
	arena *vector.Arena
	list  []digit
}

func (d *digits) addKey(v *vector.Vector, order Order) {
	a := d.arena
	if v.Nulls != nil {
		d.addField(vector.Of(a, v.Nulls), order.NullsFirst)
	}
	if v.SortedDictionary() != nil {
		v = vector.Ordinals(a, v)
	}
	switch v.Kind {
	case vector.Int128:
		high, low := vector.Make[int64](a, v.Len), vector.Make[int64](a, v.Len)
		for i, x := range interrupt.All(a.Signal(), vector.Int128s(a, v)) {
			high[i], low[i] = x.Hi, int64(x.Lo)+math.MinInt64
		}
		d.addField(vector.WithNulls(a, vector.Of(a, high), v.Nulls), order.Descending)
		v = vector.WithNulls(a, vector.Of(a, low), v.Nulls)
	case vector.Float64:
		v = vector.WithNulls(a, vector.Of(a, vector.Ranks(a, v)), v.Nulls)
	case vector.List, vector.Struct:
		rows := vector.Sequence(a, 0, v.Len)
		slices.SortFunc(rows, func(i, j int32) int {
			a.Signal().Check()
			return vector.Compare(v, int(i), v, int(j))
		})
		v = ranks(a, v, rows)
	case vector.Dict, vector.String:
		if v.Kind == vector.String || v.Dictionary.Values.Len > v.Len/2 {
			d.addStrings(v, order.Descending)
			return
		}
		entries := v.Dictionary.Values
		rows, _ := Sort(a, []*vector.Vector{entries}, []Order{{}}, 0, entries.Len, nil) // only parallel can fail
		v = vector.WithNulls(a, vector.Gather(a, ranks(a, entries, rows), vector.Int32s(a, v.Codes)), v.Nulls)
	}
	d.addField(v, order.Descending)
}

// ranks numbers the distinct values of v, given its rows in order.
func ranks(a *vector.Arena, v *vector.Vector, rows []int32) *vector.Vector {
	numbers, rank := vector.Make[int32](a, v.Len), int32(0)
	for i, row := range interrupt.All(a.Signal(), rows) {
		if i > 0 && vector.Compare(v, int(row), v, int(rows[i-1])) != 0 {
			rank++
		}
		numbers[row] = rank
	}
	return vector.Of(a, numbers)
}

func (d *digits) addStrings(v *vector.Vector, descending bool) {
	strs := vector.Strs(d.arena, v)
	if v.Nulls != nil {
		blanked := vector.Zeroed[vector.Str](d.arena, v.Len)
		for from, to := range d.arena.Signal().Steps(v.Len) {
			simd.Blend(blanked[from:to], v.Nulls[from:to], blanked[from:to], strs[from:to])
		}
		strs = blanked
	}
	d.list = append(d.list, digit{strs: strs, descending: descending})
}

func (d *digits) addField(v *vector.Vector, descending bool) {
	a := d.arena
	if v.Nulls != nil { // all NULLs must tie
		values, level := vector.Int64s(a, v), vector.Make[int64](a, v.Len)
		for from, to := range a.Signal().Steps(v.Len) {
			simd.Fill(level[from:to], values[0])
			simd.Blend(level[from:to], v.Nulls[from:to], level[from:to], values[from:to])
		}
		v = vector.Of(a, level)
	}
	v = a.Vector(*v)
	v.Min, v.Max = vector.Measure(v)
	f := field{v, uint(bits.Len64(uint64(v.Max - v.Min))), descending}
	if f.width == 0 {
		return
	}
	if n := len(d.list); n == 0 || d.list[n-1].strs != nil || d.list[n-1].width+f.width > 64 {
		d.list = append(d.list, digit{})
	}
	last := &d.list[len(d.list)-1]
	last.fields, last.width = append(last.fields, f), last.width+f.width
}

// fill sets the entries' words. For a string, depth bytes are already known to be equal.
func (d *digit) fill(entries []entry, depth int) {
	if d.strs != nil {
		d.fillStrings(entries, depth)
		return
	}
	for i, f := range d.fields {
		keep := uint64(0)
		if i > 0 {
			keep = math.MaxUint64
		}
		switch f.values.Kind {
		case vector.Int8:
			shiftIn(entries, vector.Values[int8](f.values), f, keep)
		case vector.Int16:
			shiftIn(entries, vector.Values[int16](f.values), f, keep)
		case vector.Int32:
			shiftIn(entries, vector.Values[int32](f.values), f, keep)
		default:
			shiftIn(entries, vector.Values[int64](f.values), f, keep)
		}
	}
}

func shiftIn[T simd.Int](entries []entry, values []T, f field, keep uint64) {
	base, flip := f.values.Min, int64(0)
	if f.descending {
		base, flip = ^f.values.Max, -1
	}
	for i := range entries {
		e := &entries[i]
		e.word = e.word&keep<<(f.width&63) | uint64(int64(values[e.row])^flip-base)
	}
}

func (d *digit) fillStrings(entries []entry, depth int) {
	flip := uint64(0)
	if d.descending {
		flip = math.MaxUint64
	}
	var views [64]vector.Str
	for i := range entries {
		if i%len(views) == 0 { // the strings lie all over memory, so they are asked for together
			ahead := views[:min(len(views), len(entries)-i)]
			for k := range ahead {
				ahead[k] = d.strs[entries[i+k].row]
			}
			simd.PrefetchViews(ahead)
		}
		e := &entries[i]
		if rest := d.strs[e.row].Bytes()[depth:]; len(rest) > stringStep {
			e.word = (binary.BigEndian.Uint64(rest)&^0xff | (stringStep + 1)) ^ flip
		} else {
			var padded [8]byte
			copy(padded[:], rest)
			e.word = (binary.BigEndian.Uint64(padded[:]) | uint64(len(rest))) ^ flip
		}
	}
}

// continues reports whether the strings that gave this word have more bytes.
func (d *digit) continues(word uint64) bool {
	if d.descending {
		word = ^word
	}
	return d.strs != nil && word&0xff > stringStep
}
