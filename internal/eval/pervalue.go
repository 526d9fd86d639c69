package eval

// An expression of one column has as many different results as the column has values. When those
// are few and known, as the entries of a dictionary or the integers between two bounds are, it is
// computed once for each and then looked up. The table is built only after enough rows have gone
// by to pay for it, so a huge dictionary of which few entries are used costs little.

import (
	"math"
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// widestRange is the most integers that a table covers: more would not stay in the CPU's cache.
const widestRange = 1 << 15

// largestDictionary bounds the time and memory of building a table, which each worker does in one go.
const largestDictionary = 1 << 18

// A dependence says what an expression's value depends on.
type dependence struct {
	column  *expr.Expr // the only one, or nil
	several bool       // more than one column, chance, or code that must see only the values of real rows
	reads   bool       // it looks at the column's value, not only at whether that is NULL
	costly  bool       // it does more for a row than a lookup would
}

func (c *compiler) dependenceOf(e *expr.Expr) dependence {
	switch e.Op {
	case expr.Literal:
		return dependence{}
	case expr.ColumnRef:
		return dependence{column: e}
	}
	d, ok := c.dependences[e]
	if ok {
		return d
	}
	d.several = e.Volatile || e.IsUserCall()
	for _, arg := range e.Args {
		of := c.dependenceOf(arg)
		d.several = d.several || of.several || d.column != nil && of.column != nil && d.column.ID != of.column.ID
		if of.column != nil {
			d.column = of.column
			d.reads = d.reads || of.reads || e.Op != expr.IsNull && e.Op != expr.Not && e.Uncast() == e
			d.costly = d.costly || of.costly || e.Op == expr.Call || e.Type.StoredAsBytes()
		}
	}
	c.dependences[e] = d
	return d
}

// perValueColumn returns the column for each of whose values e is worth computing once, or nil.
func (c *compiler) perValueColumn(e *expr.Expr) *expr.Expr {
	if c.dependences == nil || e.Type.IsNested() || e.Uncast() != e {
		return nil
	}
	d := c.dependenceOf(e)
	if d.column == nil || d.several || !d.reads {
		return nil
	}
	if t := d.column.Type; t.StoredAsBytes() || d.costly && t.StoredAsInteger() && t.ID != types.TimestampID {
		return d.column
	}
	return nil
}

// spelledOperand returns the integer or date of which e makes text, or nil. However that is
// computed, its bounds may show that it has few values, as the day of a timestamp has.
func (c *compiler) spelledOperand(e *expr.Expr) *expr.Expr {
	if c.dependences == nil || e.Op != expr.Call && e.Op != expr.Cast || e.Volatile || e.IsUserCall() || !e.Type.StoredAsBytes() || len(e.Args) == 0 {
		return nil
	}
	first := e.Args[0]
	if first.Op == expr.Literal || !first.Type.IsInteger() && first.Type.ID != types.DateID ||
		slices.ContainsFunc(e.Args[1:], func(arg *expr.Expr) bool { return arg.Op != expr.Literal }) {
		return nil
	}
	return first
}

// lowerPerValue computes e as body, a function of column, whose values are those of operand.
func (c *compiler) lowerPerValue(e, body *expr.Expr, column expr.Column, operand *expr.Expr, guard int) int {
	const recent = 64 // bounds the search in a very wide statement
	for _, index := range c.perValue[max(0, len(c.perValue)-recent):] {
		if c.usable(index) && c.steps[index].node.Equal(e) {
			return index
		}
	}
	inner, err := compile(c.ctx, []expr.Column{column}, []*expr.Expr{body}, nil)
	if err != nil {
		return c.fail(err)
	}
	s := step{kind: perValueStep, node: e, args: []int{c.lower(operand, guard)}, guard: unguarded, inner: inner, input: column.Type}
	if operand.Op != expr.ColumnRef || slices.ContainsFunc(inner.steps, func(s step) bool { return s.kind == kernelStep && !s.site.Total }) {
		s.guard = guard
	}
	c.perValue = append(c.perValue, c.add(s))
	return len(c.steps) - 1
}

// A domain is the values that a table covers: a dictionary's entries, or a range of integers.
type domain struct {
	dictionary uint64
	lo, hi     int64 // the least and greatest code or integer
}

func (d domain) size() int { return int(d.hi-d.lo) + 1 }

func (d domain) covers(e domain) bool {
	return d.dictionary == e.dictionary && d.lo <= e.lo && d.hi >= e.hi
}

// domainOf returns the values that v may hold, if they can be listed.
func domainOf(a *vector.Arena, v *vector.Vector) (domain, bool) {
	if v.Kind == vector.Dict {
		return domain{v.Dictionary.ID, 0, int64(v.Dictionary.Values.Len - 1)}, v.Dictionary.Values.Len <= largestDictionary
	}
	if !v.Kind.IsNarrow() {
		return domain{}, false
	}
	if uint64(v.Max-v.Min) >= widestRange {
		v = kernel.Tighten(a, v)
	}
	return domain{lo: v.Min, hi: v.Max}, uint64(v.Max-v.Min) < widestRange && v.Max < math.MaxInt64 // one more stands for NULL
}

// A valueTable is one worker's state for a perValueStep.
type valueTable struct {
	runner *Runner
	input  types.Type

	wanted domain // of the rows that the table has not covered
	rows   int    // how many those were

	arena   *vector.Arena
	built   bool
	covered domain
	// results has a row for each value and, unless NULL gives NULL, one more for that. It is nil
	// if some value fails, which matters only if a row holds it.
	results    *vector.Vector
	dictionary *vector.Dictionary // results, if they are strings
	isTrue     *kernel.IntegerSet // the positions of TRUE, for a predicate
	isNull     *kernel.IntegerSet // the positions of NULL, if there are any
}

func (t *valueTable) apply(a *vector.Arena, v *vector.Vector, guard *kernel.Guard) (*vector.Vector, error) {
	if d, ok := domainOf(a, v); ok {
		if !t.built || !t.covered.covers(d) {
			t.consider(d, v)
		}
		if t.results != nil && t.covered.covers(d) {
			return t.lookUp(a, v), nil
		}
	}
	return t.compute(a, v, guard)
}

func (t *valueTable) compute(a *vector.Arena, v *vector.Vector, guard *kernel.Guard) (*vector.Vector, error) {
	r := t.runner
	err := r.runSteps(a, vector.Batch{Len: v.Len, Columns: append(a.Vectors(1)[:0], v)}, guard)
	return r.states[r.program.outputs[0]].result, err
}

// consider counts the rows of v, and builds a table once they justify it.
func (t *valueTable) consider(d domain, v *vector.Vector) {
	both := domain{d.dictionary, min(d.lo, t.wanted.lo), max(d.hi, t.wanted.hi)}
	if d.dictionary != t.wanted.dictionary || d.dictionary == 0 && uint64(both.hi-both.lo) >= widestRange || t.wanted == (domain{}) && !t.built {
		both, t.rows = d, 0
	}
	t.wanted, t.rows = both, t.rows+v.Len
	// A dictionary's entries are as a rule all used, and spare later operators work too. A range may have gaps.
	if d.dictionary != 0 && 2*t.rows >= both.size() || t.rows >= 2*both.size() {
		t.build(v)
	}
}

func (t *valueTable) build(v *vector.Vector) {
	if t.arena == nil {
		t.arena = vector.NewArena(t.runner.lasting.Tracker())
	}
	t.arena.Reset()
	t.built, t.covered, t.rows, t.results, t.isTrue, t.isNull = true, t.wanted, 0, nil, nil, nil
	scratch := vector.NewArena(t.arena.Tracker())
	defer scratch.Close()

	n := t.covered.size()
	var values *vector.Vector
	if v.Kind == vector.Dict {
		values = v.Dictionary.Values
	} else {
		values = kernel.Add.Exact(scratch, vector.Narrow(scratch, vector.Of(scratch, vector.Sequence(scratch, 0, n))), kernel.Int(scratch, t.covered.lo))
	}
	results, err := t.compute(scratch, vector.Concat(scratch, []*vector.Vector{values, kernel.Null(scratch, t.input)}), nil)
	if err != nil {
		return
	}
	if results = kernel.Expand(scratch, results, n+1); results.IsNull(n) {
		results = vector.Slice(scratch, results, 0, n)
	}
	if results.Nulls != nil && simd.Count(results.Nulls) > 0 {
		t.isNull = kernel.NewMaskSet(results.Nulls, t.covered.lo)
	}
	if t.runner.program.types[0].ID == types.BooleanID {
		t.isTrue = kernel.NewMaskSet(vector.Values[bool](results), t.covered.lo)
	}
	t.results = vector.WithNulls(t.arena, vector.Clone(t.arena, vector.Narrow(scratch, results)), nil)
	if t.results.Kind == vector.String {
		t.dictionary = vector.NewDictionary(t.results)
	}
}

func (t *valueTable) lookUp(a *vector.Arena, v *vector.Vector) *vector.Vector {
	n, nulls := v.Len, v.Nulls
	if v.Kind == vector.Dict {
		v = v.Codes
	}
	if v = vector.WithNulls(a, v, nil); nulls != nil && t.results.Len > t.covered.size() {
		v, nulls = kernel.Choose(a, vector.Of(a, nulls), kernel.Int(a, t.covered.hi+1), v), nil
	}
	if t.isNull != nil {
		nulls = vector.EitherNull(a, nulls, vector.Values[bool](kernel.Expand(a, t.isNull.Test(a, v), n)))
	}
	var out *vector.Vector
	if t.isTrue != nil {
		out = t.isTrue.Test(a, v)
	} else {
		if t.covered.lo != 0 {
			v = kernel.Subtract.Exact(a, v, kernel.Int(a, t.covered.lo))
		}
		switch t.results.Kind {
		case vector.String:
			out = vector.NewDict(a, v, t.dictionary)
		case vector.Dict:
			out = vector.NewDict(a, kernel.Lookup(a, t.results.Codes, v), t.results.Dictionary)
		default:
			out = kernel.Lookup(a, t.results, v)
		}
	}
	if nulls == nil {
		return out
	}
	return vector.WithNulls(a, kernel.Expand(a, out, n), nulls)
}
