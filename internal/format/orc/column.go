package orc

import (
	"math"
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// The encodings of a column.
const (
	encodingDirect = iota
	encodingDictionary
	encodingDirectV2
	encodingDictionaryV2
)

// A valueDecoder steps through the values of a column, which do not include its NULLs.
type valueDecoder interface {
	// read passes n values and returns those at the rising positions picks, or all if that is nil,
	// as the table's type.
	read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error)
	skip(a *vector.Arena, n int) error
	seek(p *positions) error
}

// A column reads a field at any depth. It has an entry for each value of its parent that is not
// NULL, or for each element of those.
type column struct {
	*binding
	presence *bitDecoder // nil without NULLs
	values   valueDecoder
	parts    []*column
}

// newRoot returns the file's root struct with one field.
func (r *stripeReader) newRoot(field *binding) (*column, error) {
	if err := r.readFooter(); err != nil {
		return nil, err
	}
	return r.newColumn(&binding{sqlType: types.Struct(types.Field{Type: field.sqlType}), node: r.file.root, children: []*binding{field}})
}

func (r *stripeReader) newColumn(b *binding) (_ *column, err error) {
	c, n := &column{binding: b}, b.node
	if n == nil {
		return c, nil
	}
	if n.column >= len(r.encodings) || r.encodings[n.column].count(encodingKind) > encodingDictionaryV2 {
		return nil, errs.Data("the stripe's footer gives the column no known encoding")
	}
	if r.sections[streamID{int64(n.column), streamPresent}].length > 0 {
		c.presence = &bitDecoder{bytes: newByteDecoder(r.stream(n, streamPresent))}
	}
	for _, child := range b.children {
		part := &column{binding: child}
		if child.node == nil || child.node.column != n.column { // the tags of a union have no column of their own
			if part, err = r.newColumn(child); err != nil {
				return nil, err
			}
		}
		c.parts = append(c.parts, part)
	}
	switch n.kind {
	case kindStruct:
		c.values = structDecoder(c.parts)
	case kindUnion:
		c.values = &unionDecoder{n, newByteDecoder(r.stream(n, streamData)), c.parts}
	case kindList, kindMap:
		c.values = &listDecoder{r.integers(n, streamLengths, false), c.parts}
	default:
		c.values, err = r.newLeaf(b)
	}
	return c, err
}

func (r *stripeReader) integers(n *node, kind int64, signed bool) *runDecoder[int64] {
	return newIntegerDecoder(r.stream(n, kind), signed, r.encodings[n.column].count(encodingKind) >= encodingDirectV2)
}

// readPresence returns which of n entries are not NULL, and how many. The mask is nil if all are.
func (c *column) readPresence(a *vector.Arena, n int) (present []bool, count int, err error) {
	if c.presence == nil {
		return nil, n, nil
	}
	if present, err = c.presence.read(a, n); err != nil {
		return nil, 0, err
	}
	if count = simd.Count(present); count == n {
		present = nil
	}
	return present, count, nil
}

func (c *column) read(a *vector.Arena, n int, rows []int32) (*vector.Vector, error) {
	wanted := columnar.Wanted(n, rows)
	if c.node == nil || wanted == 0 {
		return columnar.Nulls(a, c.sqlType, wanted), c.skip(a, int64(n))
	}
	present, count, err := c.readPresence(a, n)
	if err != nil {
		return nil, err
	}
	if present == nil {
		return c.values.read(a, n, rows)
	}
	present, picks := columnar.PickPresent(a, present, rows)
	if count == 0 || picks != nil && len(picks) == 0 {
		return columnar.Nulls(a, c.sqlType, wanted), c.values.skip(a, count)
	}
	values, err := c.values.read(a, count, picks)
	if err != nil {
		return nil, err
	}
	return vector.Expand(a, values, present), nil
}

func (c *column) skip(a *vector.Arena, n int64) error {
	for ; n > 0 && c.node != nil; n -= columnar.SkipStep {
		mark := a.Mark()
		_, count, err := c.readPresence(a, int(min(n, columnar.SkipStep)))
		if err == nil {
			err = c.values.skip(a, count)
		}
		if a.Release(mark); err != nil {
			return err
		}
	}
	return nil
}

// seek moves to the start of a row group.
func (c *column) seek(r *stripeReader, group int) error {
	if c.values == nil {
		return nil
	}
	if c.presence != nil || c.node.kind != kindStruct {
		entries, err := r.index(c.node.column, streamRowIndex)
		if err != nil {
			return err
		}
		var p positions
		if entries != nil {
			p, err = entries[group].numbers(entryPositions)
		}
		if err == nil && c.presence != nil {
			err = c.presence.seek(&p)
		}
		if err == nil {
			err = c.values.seek(&p)
		}
		if err != nil {
			return err
		}
	}
	for _, part := range c.parts {
		if err := part.seek(r, group); err != nil {
			return err
		}
	}
	return nil
}

// A bitDecoder reads booleans, eight to a byte.
type bitDecoder struct {
	bytes   *runDecoder[int8]
	current [1]int8
	left    int // unread bits of current
}

func (d *bitDecoder) read(a *vector.Arena, n int) ([]bool, error) {
	const spare = 64 // lets the unpacking kernel run to the end
	size := 1 + (n-d.left+7)/8
	packed := vector.Make[int8](a, size+spare)
	packed[0] = d.current[0]
	if err := d.bytes.read(packed[1:size]); err != nil {
		return nil, err
	}
	values := vector.Make[bool](a, n)
	simd.Unpack(simd.Bytes(values), memory.Cast[byte](packed), 8-d.left, 1, simd.HighBitsFirst)
	d.current[0], d.left = packed[size-1], (d.left-n)&7
	return values, nil
}

func (d *bitDecoder) seek(p *positions) error {
	if err := d.bytes.seek(p); err != nil {
		return err
	}
	used, err := p.take(8)
	if d.left = 0; err != nil || used == 0 {
		return err
	}
	d.left = 8 - int(used)
	return d.bytes.read(d.current[:])
}

func readParts(a *vector.Arena, parts []*column, n int, picks []int32) (_ *vector.Vector, err error) {
	fields := a.Vectors(len(parts))
	for i, part := range parts {
		if fields[i], err = part.read(a, n, picks); err != nil {
			return nil, err
		}
	}
	if picks != nil {
		n = len(picks)
	}
	return vector.NewStruct(a, n, fields...), nil
}

func skipParts(a *vector.Arena, parts []*column, n int) error {
	for _, part := range parts {
		if err := part.skip(a, int64(n)); err != nil {
			return err
		}
	}
	return nil
}

type structDecoder []*column

func (d structDecoder) read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error) {
	return readParts(a, d, n, picks)
}

func (d structDecoder) skip(a *vector.Arena, n int) error { return skipParts(a, d, n) }

func (d structDecoder) seek(*positions) error { return nil }

// A listDecoder reads an array, which has one part, or a map, which has two.
type listDecoder struct {
	lengths *runDecoder[int64]
	parts   []*column
}

// readLengths returns n lengths and their sum, which fits 32 bits.
func readLengths(a *vector.Arena, d *runDecoder[int64], n int) (lengths []int64, total int, err error) {
	lengths = vector.Make[int64](a, n)
	if err := d.read(lengths); err != nil {
		return nil, 0, err
	}
	shortest, longest := simd.MinMax(lengths)
	if shortest < 0 || longest > vector.MaxStringBytes {
		return nil, 0, errs.Data("the file is damaged: a string or list has an impossible length")
	}
	if total = int(simd.Sum(lengths)); total > math.MaxInt32 {
		return nil, 0, errs.Resources("a batch of rows has more than %d bytes or elements in one column; lower BATCH_SIZE", math.MaxInt32)
	}
	return lengths, total, nil
}

func (d *listDecoder) read(a *vector.Arena, n int, picks []int32) (*vector.Vector, error) {
	lengths, total, err := readLengths(a, d.lengths, n)
	if err != nil {
		return nil, err
	}
	const bytesPerElement = 32 // a generous share of the vectors that it will be part of
	if err := a.Tracker().Check(bytesPerElement * int64(total)); err != nil {
		return nil, err
	}
	spans := vector.Make[vector.Span](a, n)
	var offset int32
	for i, length := range lengths {
		spans[i] = vector.Span{Offset: offset, Len: int32(length)}
		offset += int32(length)
	}
	elements, err := readParts(a, d.parts, total, nil)
	if err != nil {
		return nil, err
	}
	if len(d.parts) == 1 {
		elements = elements.Children[0]
	}
	return vector.NewList(a, columnar.Pick(a, spans, picks), elements), nil
}

func (d *listDecoder) skip(a *vector.Arena, n int) error {
	_, total, err := readLengths(a, d.lengths, n)
	if err != nil {
		return err
	}
	return skipParts(a, d.parts, total)
}

func (d *listDecoder) seek(p *positions) error { return d.lengths.seek(p) }

// A unionDecoder reads a union as a struct of its tag and a field for each alternative.
type unionDecoder struct {
	node  *node
	tags  *runDecoder[int8]
	parts []*column
}

func (d *unionDecoder) read(a *vector.Arena, n int, picks []int32) (_ *vector.Vector, err error) {
	tags, fields := vector.Make[int8](a, n), a.Vectors(len(d.parts))
	if err := d.tags.read(tags); err != nil {
		return nil, err
	}
	for i, part := range d.parts {
		switch tag := slices.Index(d.node.children, part.node); {
		case part.node == nil:
			fields[i] = columnar.Nulls(a, part.sqlType, n)
		case tag < 0:
			fields[i], err = part.converter.Apply(a, vector.Of(a, tags))
		default:
			chosen := vector.Make[bool](a, n)
			simd.Between(chosen, tags, int8(tag), int8(tag))
			if fields[i], err = part.read(a, simd.Count(chosen), nil); err == nil {
				fields[i] = vector.Expand(a, fields[i], chosen)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if picks == nil {
		return vector.NewStruct(a, n, fields...), nil
	}
	return vector.Gather(a, vector.NewStruct(a, n, fields...), picks), nil
}

func (d *unionDecoder) skip(a *vector.Arena, n int) error {
	_, err := d.read(a, n, nil)
	return err
}

func (d *unionDecoder) seek(p *positions) error { return d.tags.seek(p) }
