package vector

import (
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
)

// A Builder makes a vector one row at a time, for sources that are row-shaped by nature.
// Call the Append method that suits its type.
type Builder struct {
	arena    *Arena
	slots    *Vector // its Len is the capacity
	nulls    []bool  // nil until the first NULL
	len      int
	children []*Builder
	listEnd  int32
}

// NewBuilder returns a builder in a, with room for capacity rows before it must grow.
func NewBuilder(a *Arena, t types.Type, capacity int) *Builder {
	b := &Builder{arena: a}
	kind := Int64
	switch {
	case t.IsFloating():
		kind = Float64
	case t.StoredAsBytes():
		kind = String
	case t.IsCollection():
		kind, b.children = List, []*Builder{NewBuilder(a, t.Element(), capacity)}
	case t.ID == types.StructID:
		kind = Struct
		for _, field := range t.Fields {
			b.children = append(b.children, NewBuilder(a, field.Type, capacity))
		}
	}
	b.slots = New(a, kind, capacity)
	return b
}

// Len returns the rows appended so far.
func (b *Builder) Len() int { return b.len }

// Child returns the builder of a struct's field, or with 0 that of a collection's elements.
func (b *Builder) Child(i int) *Builder { return b.children[i] }

func (b *Builder) nextRow() int {
	if b.len == b.slots.Len {
		b.move(b.slots.Kind, max(16, 2*b.len))
	}
	b.len++
	return b.len - 1
}

func (b *Builder) move(kind Kind, capacity int) {
	old := Vector{Kind: b.slots.Kind, Len: b.len, data: b.slots.data}
	b.slots = New(b.arena, kind, capacity)
	CopySlots(b.slots, 0, &old)
	if b.nulls != nil {
		b.nulls = append(Zeroed[bool](b.arena, capacity)[:0], b.nulls...)[:capacity]
	}
}

// AppendNull appends NULL, to the fields of a struct as well.
func (b *Builder) AppendNull() {
	row := b.nextRow()
	if b.nulls == nil {
		b.nulls = Zeroed[bool](b.arena, b.slots.Len)
	}
	b.nulls[row] = true
	clear(b.slots.Bytes()[row*b.slots.Kind.Width():][:b.slots.Kind.Width()])
	if b.slots.Kind == Struct {
		for _, field := range b.children {
			field.AppendNull()
		}
	}
}

// AppendInt appends a value of a type that is stored as an integer.
func (b *Builder) AppendInt(v int64) {
	if row := b.nextRow(); b.slots.Kind == Int64 {
		Values[int64](b.slots)[row] = v
	} else {
		Values[int128.Int](b.slots)[row] = int128.From(v)
	}
}

// AppendWide is AppendInt for values that may need more than 64 bits.
func (b *Builder) AppendWide(v int128.Int) {
	if v.IsInt64() {
		b.AppendInt(v.Int64())
		return
	}
	if b.slots.Kind != Int128 {
		b.move(Int128, b.slots.Len)
	}
	row := b.nextRow()
	Values[int128.Int](b.slots)[row] = v
}

// AppendFloat appends a FLOAT or DOUBLE.
func (b *Builder) AppendFloat(v float64) {
	row := b.nextRow()
	Values[float64](b.slots)[row] = v
}

// AppendStr appends a view, whose bytes must live as long as the vector.
func (b *Builder) AppendStr(v Str) {
	row := b.nextRow()
	Values[Str](b.slots)[row] = v
}

// AppendBytes appends a copy of a byte string.
func (b *Builder) AppendBytes(v []byte) { b.AppendStr(b.arena.Str(v)) }

// EndNested appends the struct or collection whose parts have just been appended to the children.
func (b *Builder) EndNested() {
	if row := b.nextRow(); b.slots.Kind == List {
		end := int32(b.children[0].len)
		Values[Span](b.slots)[row], b.listEnd = Span{b.listEnd, end - b.listEnd}, end
	}
}

// AppendValue appends a constant.
func (b *Builder) AppendValue(v types.Value) {
	switch kind := b.slots.Kind; {
	case v.Null:
		b.AppendNull()
	case kind == Float64:
		b.AppendFloat(v.Float)
	case kind == String:
		b.AppendStr(b.arena.Text(v.Str))
	case kind == List || kind == Struct:
		for i, item := range v.Items {
			b.children[min(i, len(b.children)-1)].AppendValue(item)
		}
		b.EndNested()
	default:
		b.AppendWide(v.Int)
	}
}

// AppendRow appends a copy of one row of a vector of the same type.
func (b *Builder) AppendRow(v *Vector, row int) {
	switch kind := b.slots.Kind; {
	case v.IsNull(row):
		b.AppendNull()
	case kind == Float64:
		b.AppendFloat(Values[float64](v)[row])
	case kind == String:
		b.AppendStr(b.arena.Keep(v.Str(row)))
	case kind == List:
		span := Values[Span](v)[row]
		for i := range span.Len {
			b.children[0].AppendRow(v.Children[0], int(span.Offset+i))
		}
		b.EndNested()
	case kind == Struct:
		for i, field := range b.children {
			field.AppendRow(v.Children[i], row)
		}
		b.EndNested()
	default:
		b.AppendWide(v.Wide(row))
	}
}

// AppendVector appends a copy of all rows of a vector of the same type. scratch is another arena.
func (b *Builder) AppendVector(scratch *Arena, v *Vector) {
	if b.children != nil {
		for row := range v.Len {
			b.AppendRow(v, row)
		}
		return
	}
	start, end, kind := b.len, b.len+v.Len, b.slots.Kind
	if v.Kind == Int128 {
		kind = Int128
	} else if v.Kind.IsNarrow() {
		kind = max(kind, KindFor(v.Min, v.Max))
	}
	if end > b.slots.Len {
		b.move(kind, max(end, 2*start))
	} else if kind != b.slots.Kind {
		b.move(kind, b.slots.Len)
	}
	b.len = end
	CopySlots(b.slots, start, Flatten(scratch, v))
	if kind == String {
		b.arena.keepAll(Values[Str](b.slots)[start:end], v.Nulls)
	}
	if v.Nulls != nil {
		if b.nulls == nil {
			b.nulls = Zeroed[bool](b.arena, b.slots.Len)
		}
		copy(b.nulls[start:], v.Nulls)
	}
}

// Peek returns the rows appended so far without copying them. Only the header is put in a.
func (b *Builder) Peek(a *Arena) *Vector { return b.result(a, (*Builder).Peek) }

// Finish returns the rows appended so far, with integers narrowed.
func (b *Builder) Finish() *Vector {
	return Narrow(b.arena, b.result(b.arena, func(child *Builder, _ *Arena) *Vector { return child.Finish() }))
}

func (b *Builder) result(a *Arena, ofChild func(*Builder, *Arena) *Vector) *Vector {
	out := a.Vector(*b.slots)
	out.Len, out.Children = b.len, a.Vectors(len(b.children))
	if b.nulls != nil {
		out.Nulls = b.nulls[:b.len]
	}
	for i, child := range b.children {
		out.Children[i] = ofChild(child, a)
	}
	return out
}

// FromValues returns a vector of constants.
func FromValues(a *Arena, t types.Type, values ...types.Value) *Vector {
	b := NewBuilder(a, t, len(values))
	for _, v := range values {
		b.AppendValue(v)
	}
	return b.Finish()
}

// Constant returns one value n times. A string comes as a Dict of one entry.
func Constant(a *Arena, t types.Type, value types.Value, n int) *Vector {
	one := FromValues(a, t, value)
	if one.Kind == String {
		codes := WithNulls(a, Of(a, Zeroed[int8](a, 1)), one.Nulls)
		codes.Min, codes.Max = 0, 0
		one = NewDict(a, codes, NewDictionary(WithNulls(a, one, nil)))
	}
	return Repeat(a, one, 0, n)
}

// Repeat returns one row of v n times.
func Repeat(a *Arena, v *Vector, row, n int) *Vector {
	out := resized(a, v, n)
	if v.IsNull(row) {
		out.Nulls = Make[bool](a, n)
		simd.Fill(out.Nulls, true)
	}
	switch v.Kind {
	case Dict:
		out.Codes = Repeat(a, v.Codes, row, n)
	case Struct:
		out.Children = mapVectors(a, v.Children, func(field *Vector) *Vector { return Repeat(a, field, row, n) })
	default:
		if v.Kind.IsNarrow() {
			out.Min, out.Max = v.Int(row), v.Int(row)
		}
		slots, width := out.Bytes(), v.Kind.Width()
		for filled := copy(slots, v.Bytes()[row*width:][:width]); filled < len(slots); filled *= 2 {
			copy(slots[filled:], slots[:filled])
		}
	}
	return out
}
