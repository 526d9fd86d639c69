package vector

import "github.com/oribi-sql/oribi/internal/types"

// An Appender collects copies of whole vectors. Integers stay as narrow as their bounds allow, and
// strings stay codes for as long as all come from one Sorted dictionary.
type Appender struct {
	valueType  types.Type
	builder    *Builder
	dictionary *Dictionary // if builder holds its codes
}

// NewAppender returns an empty appender in a.
func NewAppender(a *Arena, t types.Type) *Appender {
	if t.StoredAsInteger() {
		return &Appender{valueType: t, builder: newNarrowBuilder(a)}
	}
	return &Appender{valueType: t, builder: NewBuilder(a, t, 0)}
}

// newNarrowBuilder returns a builder of integers that is only for AppendVector.
func newNarrowBuilder(a *Arena) *Builder { return &Builder{arena: a, slots: New(a, Int8, 0)} }

// Len returns the rows appended so far.
func (p *Appender) Len() int { return p.builder.Len() }

// Append appends a copy of v. scratch is another arena.
func (p *Appender) Append(scratch *Arena, v *Vector) {
	switch d := v.SortedDictionary(); {
	case d == p.dictionary:
	case p.dictionary != nil:
		held := p.Peek(scratch)
		p.builder, p.dictionary = NewBuilder(p.builder.arena, p.valueType, held.Len), nil
		p.builder.AppendVector(scratch, held)
	case p.Len() == 0:
		p.builder, p.dictionary = newNarrowBuilder(p.builder.arena), d
	}
	if p.dictionary != nil {
		v = Ordinals(scratch, v)
	}
	p.builder.AppendVector(scratch, v)
}

// Peek returns the rows appended so far without copying them. Only the header is put in a.
func (p *Appender) Peek(a *Arena) *Vector {
	v := p.builder.Peek(a)
	if p.dictionary == nil {
		return v
	}
	v.Min, v.Max = 0, int64(p.dictionary.Values.Len-1)
	return NewDict(a, v, p.dictionary)
}
