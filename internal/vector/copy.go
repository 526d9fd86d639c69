package vector

import (
	"slices"
	"unsafe"

	"github.com/oribi-sql/oribi/internal/simd"
)

// A dictionary is worth copying when it is tiny or no larger than this many times the rows at hand.
const (
	tinyDictionary       = 256
	dictionaryRowsFactor = 2
)

// Clone copies v and all that it refers to into a, so that the result outlives v's memory.
// A dictionary is copied once for each arena, unless it is Lasting.
func Clone(a *Arena, v *Vector) *Vector {
	var out *Vector
	switch v.Kind {
	case Dict:
		if dictionary := a.keepDictionary(v.Dictionary, v.Len); dictionary != nil {
			out = NewDict(a, Clone(a, v.Codes), dictionary)
		} else {
			out = cloneStrings(a, v)
		}
	case String:
		out = cloneStrings(a, v)
	case List:
		spans, rows := PackSpans(a, Values[Span](v))
		out = NewList(a, spans, CloneRows(a, v.Children[0], rows))
	case Struct:
		out = a.Vector(*v)
		out.Children = mapVectors(a, v.Children, func(field *Vector) *Vector { return Clone(a, field) })
	default:
		if v.Kind.IsNarrow() {
			out = NewBounded(a, v.Min, v.Max, v.Len)
		} else {
			out = New(a, v.Kind, v.Len)
		}
		copyInSteps(a, out, 0, v)
	}
	if out.Nulls = nil; v.Nulls != nil && simd.Count(v.Nulls) > 0 {
		out.Nulls = Copy(a, v.Nulls)
	}
	return out
}

// CloneRows is Clone of Gather.
func CloneRows(a *Arena, v *Vector, rows []int32) *Vector {
	switch v.Kind {
	case Dict, List, Struct:
		scratch := NewArena(a.tracker)
		defer scratch.Close()
		return Clone(a, Gather(scratch, v, rows))
	case String:
		out := Gather(a, v, rows)
		a.keepAll(Values[Str](out), out.Nulls)
		return out
	}
	return Gather(a, v, rows)
}

func cloneStrings(a *Arena, v *Vector) *Vector {
	var strs []Str
	if v.Kind == Dict {
		strs = Strs(a, v)
	} else {
		strs = Copy(a, Values[Str](v))
	}
	a.keepAll(strs, v.Nulls)
	return Of(a, strs)
}

// keepAll points strs at copies of their bytes, and empties those that are NULL.
func (a *Arena) keepAll(strs []Str, nulls []bool) {
	for i, null := range nulls {
		if null {
			strs[i] = Str{}
		}
	}
	for step := range slices.Chunk(strs, prefetchedStrings) {
		total := 0
		for i := range step {
			total += step[i].outsideLen()
		}
		if total == 0 {
			continue
		}
		simd.PrefetchViews(step)
		to := a.alloc(total, 1)
		for i := range step {
			if n := step[i].Len(); n > MaxInline {
				step[i].moveTo(to)
				to = unsafe.Add(to, n)
			}
		}
	}
}

// keepDictionary returns a's copy of d, or nil if rows are better copied one by one.
func (a *Arena) keepDictionary(d *Dictionary, rows int) *Dictionary {
	if d.Lasting {
		return d
	}
	kept := a.dictionaries[d.ID]
	if kept == nil && d.Values.Len <= max(tinyDictionary, dictionaryRowsFactor*rows) {
		if a.dictionaries == nil {
			a.dictionaries = map[uint64]*Dictionary{}
		}
		kept = &Dictionary{ID: d.ID, Values: cloneStrings(a, d.Values)}
		a.dictionaries[d.ID] = kept
	}
	return kept
}

// PackSpans returns the child rows that spans cover, in order, and the spans over just those rows.
func PackSpans(a *Arena, spans []Span) (packed []Span, rows []int32) {
	packed = Make[Span](a, len(spans))
	total := 0
	for i, span := range spans {
		packed[i] = Span{int32(total), span.Len}
		total += int(span.Len)
	}
	rows = Make[int32](a, total)[:0]
	for _, span := range spans {
		a.Signal().Check()
		for i := range span.Len {
			rows = append(rows, span.Offset+i)
		}
	}
	return packed, rows
}

// Clone copies b and all that it refers to into a.
func (b Batch) Clone(a *Arena) Batch {
	return Batch{b.Len, mapVectors(a, b.Columns, func(v *Vector) *Vector { return Clone(a, v) })}
}

// CloneRows is Clone of Gather.
func (b Batch) CloneRows(a *Arena, rows []int32) Batch {
	return Batch{len(rows), mapVectors(a, b.Columns, func(v *Vector) *Vector { return CloneRows(a, v, rows) })}
}

// Concat joins one or more vectors of one SQL type end to end. Long strings stay where they are.
func Concat(a *Arena, parts []*Vector) *Vector {
	if len(parts) == 1 {
		return parts[0]
	}
	n, anyNulls := 0, false
	for _, part := range parts {
		n, anyNulls = n+part.Len, anyNulls || part.Nulls != nil
	}
	var out *Vector
	switch parts[0].Kind {
	case String, Dict:
		out = concatStrings(a, parts, n)
	case List:
		out = concatLists(a, parts, n)
	case Struct:
		out = a.Vector(Vector{Kind: Struct, Len: n, Children: a.Vectors(len(parts[0].Children))})
		for i := range out.Children {
			out.Children[i] = Concat(a, mapVectors(a, parts, func(part *Vector) *Vector { return part.Children[i] }))
		}
	default:
		out = concatNumbers(a, parts, n)
	}
	if anyNulls {
		out.Nulls = Zeroed[bool](a, n)
		at := 0
		for _, part := range parts {
			copy(out.Nulls[at:], part.Nulls)
			at += part.Len
		}
	}
	return out
}

func concatNumbers(a *Arena, parts []*Vector, n int) *Vector {
	kind, lo, hi := parts[0].Kind, parts[0].Min, parts[0].Max
	for _, part := range parts {
		kind, lo, hi = max(kind, part.Kind), min(lo, part.Min), max(hi, part.Max)
	}
	var out *Vector
	if kind.IsNarrow() {
		out = NewBounded(a, lo, hi, n)
	} else {
		out = New(a, kind, n)
	}
	at := 0
	for _, part := range parts {
		copyInSteps(a, out, at, part)
		at += part.Len
	}
	return out
}

func concatLists(a *Arena, parts []*Vector, n int) *Vector {
	spans, elements := Make[Span](a, n)[:0], a.Vectors(len(parts))
	var offset int32
	for i, part := range parts {
		a.Signal().Check()
		for _, span := range Values[Span](part) {
			spans = append(spans, Span{offset + span.Offset, span.Len})
		}
		elements[i] = part.Children[0]
		offset += int32(elements[i].Len)
	}
	return NewList(a, spans, Concat(a, elements))
}

func concatStrings(a *Arena, parts []*Vector, n int) *Vector {
	if out := concatDicts(a, parts, n); out != nil {
		return out
	}
	out := New(a, String, n)
	at := 0
	for _, part := range parts {
		mark := a.Mark()
		copyInSteps(a, out, at, Flatten(a, part))
		a.rewind(mark)
		at += part.Len
	}
	return out
}

// concatDicts keeps the parts encoded, under one dictionary without repeats. It returns nil unless
// they all are Dict vectors, and their dictionaries are small beside the rows.
func concatDicts(a *Arena, parts []*Vector, n int) *Vector {
	shared, entries := true, 0
	recoding := map[uint64][]int32{}
	for _, part := range parts {
		if part.Kind != Dict {
			return nil
		}
		shared = shared && part.Dictionary.ID == parts[0].Dictionary.ID
		if _, seen := recoding[part.Dictionary.ID]; !seen {
			recoding[part.Dictionary.ID] = nil
			entries += part.Dictionary.Values.Len
		}
	}
	if shared {
		return NewDict(a, concatNumbers(a, mapVectors(a, parts, func(part *Vector) *Vector { return part.Codes }), n), parts[0].Dictionary)
	}
	if entries > n/4 {
		return nil
	}
	values, codeOf := Make[Str](a, entries)[:0], map[string]int32{}
	for _, part := range parts {
		if recoding[part.Dictionary.ID] != nil {
			continue
		}
		strs := Values[Str](part.Dictionary.Values)
		codes := Make[int32](a, len(strs))
		for i := range strs {
			code, seen := codeOf[strs[i].Text()]
			if !seen {
				code, values = int32(len(values)), append(values, strs[i])
				codeOf[strs[i].Text()] = code
			}
			codes[i] = code
		}
		recoding[part.Dictionary.ID] = codes
	}
	codes, at := NewBounded(a, 0, int64(len(values)-1), n), 0
	for _, part := range parts {
		mark := a.Mark()
		CopySlots(codes, at, Gather(a, Of(a, recoding[part.Dictionary.ID]), Int32s(a, part.Codes)))
		a.rewind(mark)
		at += part.Len
	}
	return NewDict(a, codes, NewDictionary(Of(a, values)))
}

// ConcatBatches joins one or more batches end to end, as Concat does.
func ConcatBatches(a *Arena, parts []Batch) Batch {
	out := Batch{Columns: a.Vectors(len(parts[0].Columns))}
	for _, part := range parts {
		out.Len += part.Len
	}
	column := a.Vectors(len(parts))
	for c := range out.Columns {
		for i, part := range parts {
			column[i] = part.Columns[c]
		}
		out.Columns[c] = Concat(a, column)
	}
	return out
}
