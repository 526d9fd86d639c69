// Package kernel holds the vector operations that expressions are made of, and the loop that
// they share: NULLs, constants, failures and rows that need no result are handled here once.
//
// A vector of one row stands for that value in every row. Literals arrive that way, and a result
// that bounds alone decide leaves that way.
package kernel

import (
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A Func computes f.Len rows, or one that stands for them all. It keeps its state in the Frame, so
// workers can share it.
type Func func(f *Frame, args []*vector.Vector) *vector.Vector

// A Kernel is a Func with what must be known to call it.
type Kernel struct {
	Run Func
	// SeesNulls leaves NULL arguments to Run. Otherwise a row with one is NULL, whatever Run says.
	SeesNulls bool
	// Volatile runs for every row even if the arguments are constant.
	Volatile bool
	// NullOnError turns each failure into a NULL.
	NullOnError bool
	// Total promises that Run never fails and costs little, so that it may run on rows that are not wanted.
	Total bool
	// Fuses promises that Run learns about its arguments' values only through operations that
	// vector.Trace knows of, so that it can become part of a generated loop.
	Fuses bool
}

// A Site is the place in a statement at which a kernel is used.
type Site struct {
	Kernel
	Options *options.Options
	// ThisYear is the year in which the statement started.
	ThisYear int
	Result   types.Type
	Types    []types.Type // of the arguments
}

// A Frame is one worker's state for one Site.
type Frame struct {
	*Site
	Arena   *vector.Arena // for this batch
	Lasting *vector.Arena // for State
	Len     int
	// State is the Func's own, and lasts from batch to batch.
	State any

	guard     *Guard
	skipped   []bool
	hasSkips  bool // skipped is computed
	nulls     []bool
	ownsNulls bool
	err       error

	row       int
	args      []argument
	prepared  any // by Prepare, for this batch
	buffer    []byte
	longest   int // of the results that have been built
	unchecked int // bytes of results since the last look at the memory limit
}

// Apply runs the kernel on n rows, at least one. Rows that guard skips get arbitrary values and
// never fail. It may replace elements of args.
func (f *Frame) Apply(a *vector.Arena, n int, guard *Guard, args []*vector.Vector) (*vector.Vector, error) {
	f.Arena, f.Len, f.guard, f.hasSkips, f.nulls, f.ownsNulls, f.err = a, 1, guard, false, nil, false, nil
	if f.Volatile {
		f.Len = n
	}
	for i, arg := range args {
		f.Len = max(f.Len, arg.Len)
		if arg.Kind == vector.Int128 {
			args[i] = narrowed(a, arg, f.Types[i])
		}
		switch {
		case f.SeesNulls || arg.Nulls == nil:
		case arg.Len > 1:
			f.nulls = vector.EitherNull(a, f.nulls, arg.Nulls)
		case arg.Nulls[0]:
			return Null(a, f.Result), nil
		}
	}
	out := f.Run(f, args)
	switch {
	case f.err != nil:
		return nil, f.err
	case f.nulls != nil:
		out = Expand(a, out, f.Len)
	}
	if f.SeesNulls || f.Result.IsNested() {
		return vector.AddNulls(a, out, f.nulls), nil
	}
	return vector.WithNulls(a, out, f.nulls), nil
}

// ApplyToPart runs a kernel without State on the elements or a field of a nested argument.
func (f *Frame) ApplyToPart(k Kernel, from, to types.Type, part *vector.Vector) *vector.Vector {
	if part.Len == 0 {
		return vector.FromValues(f.Arena, to)
	}
	k.NullOnError = f.NullOnError
	inner := Frame{Site: &Site{Kernel: k, Options: f.Options, Result: to, Types: []types.Type{from}}}
	out, err := inner.Apply(f.Arena, part.Len, nil, append(f.Arena.Vectors(1)[:0], part))
	if err != nil {
		f.Abort(err)
		return part
	}
	return Expand(f.Arena, out, part.Len)
}

// narrowed spares kernels 128 bits where the values do not need them.
func narrowed(a *vector.Arena, v *vector.Vector, t types.Type) *vector.Vector {
	if t.ID == types.DecimalID || t.ID == types.TimestampID {
		return vector.Narrow(a, v)
	}
	return vector.Convert(a, v, vector.Int64)
}

// Skipped marks the rows that need no result: those with a NULL argument, and those that the guard
// skips. It is nil if there are none.
func (f *Frame) Skipped() []bool {
	if !f.hasSkips {
		f.Arena.Trace(f.Len).Abandon() // whoever asks goes row by row
		guarded := f.guard.Skipped(f.Arena)
		if len(guarded) > f.Len { // a constant is needed if any row needs it
			all := simd.Count(guarded) == len(guarded)
			guarded = append(vector.Make[bool](f.Arena, 1)[:0], all)
		}
		f.skipped, f.hasSkips = vector.EitherNull(f.Arena, f.nulls, guarded), true
	}
	return f.skipped
}

// Seek makes a row the one that Null, Fail and Invalid speak of, and reports whether it needs a result.
func (f *Frame) Seek(row int) bool {
	f.Arena.Signal().Check()
	f.row = row
	skipped := f.Skipped()
	return f.err == nil && (skipped == nil || !skipped[row])
}

// Null makes the current row NULL.
func (f *Frame) Null() {
	if !f.ownsNulls {
		own := vector.Zeroed[bool](f.Arena, f.Len)
		copy(own, f.nulls)
		f.nulls, f.ownsNulls = own, true
	}
	f.nulls[f.row] = true
}

// NullWhere makes the rows NULL that a BOOLEAN vector marks. Called first, it also has them skipped.
func (f *Frame) NullWhere(marks *vector.Vector) {
	if simd.Count(vector.Values[bool](marks)) > 0 {
		f.nulls, f.ownsNulls = vector.EitherNull(f.Arena, f.nulls, vector.Values[bool](Expand(f.Arena, marks, f.Len))), false
	}
}

// Abort fails the statement because of the current row.
func (f *Frame) Abort(err error) {
	if f.NullOnError {
		f.Null()
	} else if f.err == nil {
		f.err = err
	}
}

// Fail is Abort for a value that the operation cannot take.
func (f *Frame) Fail(format string, args ...any) {
	if f.NullOnError {
		f.Null()
	} else {
		f.Abort(errs.Data(format, args...))
	}
}

// Strict reports whether values that Impala would wrap or turn into NULL are failures.
func (f *Frame) Strict() bool { return f.Options.StrictMode || f.NullOnError }

// Invalid is Fail in strict mode, and Null otherwise.
func (f *Frame) Invalid(format string, args ...any) {
	if f.Strict() {
		f.Fail(format, args...)
	} else {
		f.Null()
	}
}

// Null returns the constant NULL of a type.
func Null(a *vector.Arena, t types.Type) *vector.Vector {
	return vector.FromValues(a, t, types.NullValue)
}

// Expand spells out a constant as n rows.
func Expand(a *vector.Arena, v *vector.Vector, n int) *vector.Vector {
	if v.Len == n {
		return v
	}
	out := vector.Repeat(a, v, 0, n)
	if t := a.Trace(n); t != nil {
		if t.Note(out, t.Of(v)); out.Nulls != nil {
			t.NoteMask(out.Nulls, t.OfMask(v.Nulls))
		}
	}
	return out
}

// indexMask turns a row into a position in v when the two are ANDed: a constant has only position 0.
func indexMask(v *vector.Vector) int {
	if v.Len == 1 {
		return 0
	}
	return -1
}
