package kernel

// This file turns the body of a function, written for one row, into a Func. The body reads its
// arguments from the Frame, unboxed, and runs only for rows that need a result.

import (
	"bytes"
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/vector"
)

// largeText is how many bytes of results may pile up between two looks at the memory limit.
const largeText = 1 << 20

// An argument is one vector, made ready for reading by row. One of the fields after nulls is set.
type argument struct {
	mask   int
	nulls  []bool
	ints   []int64
	wides  []int128.Int
	floats []float64
	strs   []vector.Str
	list   *vector.Vector
}

func (f *Frame) load(args []*vector.Vector) {
	f.args, f.prepared = f.args[:0], nil
	for _, v := range args {
		arg := argument{mask: indexMask(v), nulls: v.Nulls}
		switch {
		case v.Kind.IsNarrow():
			arg.ints = vector.Int64s(f.Arena, v)
		case v.Kind == vector.Int128:
			arg.wides = vector.Values[int128.Int](v)
		case v.Kind == vector.Float64:
			arg.floats = vector.Values[float64](v)
		case v.Kind == vector.String || v.Kind == vector.Dict:
			arg.strs = vector.Strs(f.Arena, v)
		case v.Kind == vector.List:
			arg.list = v
		}
		f.args = append(f.args, arg)
	}
}

// Count returns the number of arguments.
func (f *Frame) Count() int { return len(f.args) }

// Has reports whether argument i was given and is not NULL in the current row.
func (f *Frame) Has(i int) bool {
	return i < len(f.args) && (f.args[i].nulls == nil || !f.args[i].nulls[f.row&f.args[i].mask])
}

// Int returns an argument that is stored as an integer of at most 64 bits.
func (f *Frame) Int(i int) int64 { return f.args[i].ints[f.row&f.args[i].mask] }

// IntOr is Int for an optional argument.
func (f *Frame) IntOr(i int, absent int64) int64 {
	if f.Has(i) {
		return f.Int(i)
	}
	return absent
}

// Wide returns an argument that is stored as an integer.
func (f *Frame) Wide(i int) int128.Int {
	if arg := &f.args[i]; arg.wides != nil {
		return arg.wides[f.row&arg.mask]
	}
	return int128.From(f.Int(i))
}

// Float returns a FLOAT or DOUBLE argument.
func (f *Frame) Float(i int) float64 { return f.args[i].floats[f.row&f.args[i].mask] }

// Text returns a string argument, which must not be changed.
func (f *Frame) Text(i int) []byte { return f.args[i].strs[f.row&f.args[i].mask].Bytes() }

// TextOr is Text for an optional argument.
func (f *Frame) TextOr(i int, absent []byte) []byte {
	if f.Has(i) {
		return f.Text(i)
	}
	return absent
}

// Elements returns an ARRAY or MAP argument: the rows of elements that span covers.
func (f *Frame) Elements(i int) (elements *vector.Vector, span vector.Span) {
	arg := &f.args[i]
	return arg.list.Children[0], vector.Values[vector.Span](arg.list)[f.row&arg.mask]
}

func eachRow[T vector.Element](f *Frame, args []*vector.Vector, body func(*Frame) T) *vector.Vector {
	f.load(args)
	out, skipped := vector.Make[T](f.Arena, f.Len), f.Skipped()
	if skipped != nil {
		clear(out)
	}
	for i, signal := 0, f.Arena.Signal(); i < len(out) && f.err == nil; i++ {
		if skipped == nil || !skipped[i] {
			signal.Check()
			f.row = i
			out[i] = body(f)
		}
	}
	return vector.Of(f.Arena, out)
}

// Bools makes a Func with a BOOLEAN result.
func Bools(body func(f *Frame) bool) Func {
	return func(f *Frame, args []*vector.Vector) *vector.Vector { return eachRow(f, args, body) }
}

// Ints makes a Func with an integer or DATE result.
func Ints(body func(f *Frame) int64) Func {
	return func(f *Frame, args []*vector.Vector) *vector.Vector {
		return vector.Narrow(f.Arena, eachRow(f, args, body))
	}
}

// Wides makes a Func with a DECIMAL or TIMESTAMP result.
func Wides(body func(f *Frame) int128.Int) Func {
	return func(f *Frame, args []*vector.Vector) *vector.Vector {
		return vector.Narrow(f.Arena, eachRow(f, args, body))
	}
}

// Floats makes a Func with a FLOAT or DOUBLE result.
func Floats(body func(f *Frame) float64) Func {
	return func(f *Frame, args []*vector.Vector) *vector.Vector { return eachRow(f, args, body) }
}

// Prepare returns something that is made of the arguments after the first, such as a compiled
// pattern. Where those are constant, prepare runs once for a batch. It returns nil if it fails the row.
func Prepare[P any](f *Frame, prepare func(f *Frame) *P) *P {
	prepared, ok := f.prepared.(*P)
	if !ok {
		if prepared = prepare(f); prepared != nil && !slices.ContainsFunc(f.args[1:], func(arg argument) bool { return arg.mask != 0 }) {
			f.prepared = prepared
		}
	}
	return prepared
}

// Prepared makes a body that needs what Prepare returns.
func Prepared[P, T any](prepare func(f *Frame) *P, body func(f *Frame, prepared *P) T) func(f *Frame) T {
	return func(f *Frame) (zero T) {
		if prepared := Prepare(f, prepare); prepared != nil {
			return body(f, prepared)
		}
		return zero
	}
}

// Settled reports whether the arguments after the first are constant and some row needs a result.
// If so, they can be read, and a mistake in them fails that row.
func (f *Frame) Settled(args []*vector.Vector) bool {
	row := 0
	if skipped := f.Skipped(); skipped != nil {
		row = slices.Index(skipped, false)
	}
	if row < 0 || slices.ContainsFunc(args[1:], func(arg *vector.Vector) bool { return arg.Len > 1 }) {
		return false
	}
	f.load(args)
	f.row = row
	return true
}

// Slices makes a Func whose result is a part of one of its arguments, and is not copied.
func Slices(body func(f *Frame) []byte) Func {
	view := func(f *Frame) vector.Str { return vector.View(body(f)) }
	return func(f *Frame, args []*vector.Vector) *vector.Vector { return eachRow(f, args, view) }
}

// Builds makes a Func whose body appends its result to an empty buffer.
//
// That buffer is as a rule the rest of a block of the arena, so the result need not be copied. Its
// view is made when the block is done: reading bytes just after they were written stalls the processor.
func Builds(body func(f *Frame, dst []byte) []byte) Func {
	const blockSize, longestInBlock = 32 << 10, 2 << 10
	return func(f *Frame, args []*vector.Vector) *vector.Vector {
		f.load(args)
		out, ends, skipped := vector.Zeroed[vector.Str](f.Arena, f.Len), vector.Make[int32](f.Arena, f.Len), f.Skipped()
		var block []byte
		first := 0 // the first row in block
		finishBlock := func(next int) {
			for start := int32(0); first < next; start, first = ends[first], first+1 {
				if ends[first] > start {
					out[first] = vector.View(block[start:ends[first]])
				}
			}
		}
		row, signal := 0, f.Arena.Signal()
		for ; row < f.Len && f.err == nil; row++ {
			if f.row, ends[row] = row, int32(len(block)); skipped != nil && skipped[row] {
				continue
			}
			room, dst := 2*f.longest+64, f.buffer[:0]
			inBlock := f.longest <= longestInBlock
			if inBlock {
				if cap(block)-len(block) < room {
					finishBlock(row)
					block, ends[row] = f.Arena.Bytes(min(room*(f.Len-row), blockSize))[:0], 0
				}
				dst = block[len(block):]
			}
			signal.Check()
			text := body(f, dst)
			if rest := block[len(block):cap(block)]; len(text) > 0 && len(rest) > 0 && &text[0] == &rest[0] {
				block = block[:len(block)+len(text)]
				ends[row] = int32(len(block))
			} else if len(text) > 0 {
				out[row] = f.keep(text)
			}
			if f.longest = max(f.longest, len(text)); !inBlock && cap(text) > cap(f.buffer) {
				f.buffer = text
			}
		}
		if finishBlock(row); cap(f.buffer) > largeText {
			f.buffer = nil
		}
		return vector.Of(f.Arena, out)
	}
}

// keep copies a result that was built on the heap.
func (f *Frame) keep(text []byte) vector.Str {
	if f.unchecked += len(text); f.unchecked > largeText {
		if f.unchecked = 0; !f.Allows(int64(max(len(text), largeText))) {
			return vector.Str{}
		}
	}
	return f.Arena.Str(text)
}

// Allows reports whether a result may take so many bytes, and fails the row if not. A body asks
// before it builds a result that can be much longer than its arguments.
func (f *Frame) Allows(size int64) bool { return size < largeText || f.allowsLarge(size) }

func (f *Frame) allowsLarge(size int64) bool {
	var err error
	if size > vector.MaxStringBytes {
		err = errs.Resources("a result would be longer than the limit of 1 GB for a string")
	} else {
		err = f.Arena.Tracker().Check(size)
	}
	if err != nil {
		f.Abort(err)
	}
	return err == nil
}

// mostCompiled bounds how many patterns a Frame remembers.
const mostCompiled = 64

type compiledKey struct {
	text    string
	variant int
}

type compiledCache[T any] struct {
	lastText    []byte
	lastVariant int
	last        *T
	all         map[compiledKey]*T
}

// Compiled returns what compile makes of a pattern, a format or a name, and remembers it in the
// Frame's State. variant tells apart several meanings of one text. If compile fails, so does the
// row, and the result is nil.
func Compiled[T any](f *Frame, text []byte, variant int, compile func() (*T, error)) *T {
	cache, ok := f.State.(*compiledCache[T])
	if !ok {
		cache = &compiledCache[T]{all: map[compiledKey]*T{}}
		f.State = cache
	}
	if cache.last != nil && variant == cache.lastVariant && bytes.Equal(text, cache.lastText) {
		return cache.last
	}
	result := cache.all[compiledKey{string(text), variant}]
	if result == nil {
		var err error
		if result, err = compile(); err != nil {
			f.Abort(err)
			return nil
		}
		if len(cache.all) == mostCompiled {
			clear(cache.all)
		}
		cache.all[compiledKey{string(text), variant}] = result
	}
	cache.lastText, cache.lastVariant, cache.last = append(cache.lastText[:0], text...), variant, result
	return result
}
