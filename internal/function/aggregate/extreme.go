package aggregate

import (
	"math"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/int128"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// What a state that picks one value prefers. It is kept in stateSpec.size.
const (
	smallest = -1
	first    = 0
	largest  = 1
)

var fnMin = Function{
	Name: "min", Usage: "min(x)", Doc: "The smallest value. It is NaN if any is.", Example: Example{"min(x)", "1"},
	minArgs: 1, maxArgs: 1, resolve: comparableType, compile: compileExtreme(smallest),
}

var fnMax = Function{
	Name: "max", Usage: "max(x)", Doc: "The largest value. It is NaN if any is.", Example: Example{"max(s)", "c"},
	minArgs: 1, maxArgs: 1, resolve: comparableType, compile: compileExtreme(largest),
}

var fnAnyValue = Function{
	Name: "any_value", Usage: "any_value(x)", Doc: "One of the values that are not NULL: with ORDER BY, the first.",
	Example: Example{"any_value(x ORDER BY s DESC)", "5"},
	minArgs: 1, maxArgs: 1, resolve: sameType, compile: compileExtreme(first),
}

// fnFirst is any_value with an ORDER BY, which unlike any_value cannot be computed in parts.
var fnFirst = Function{
	Name: "$first", minArgs: 1, maxArgs: 1, resolve: sameType,
	compile: func(p *Program, call plan.Call) finisher { return p.pick(call, func(int32) int32 { return 0 }) },
}

var fnMinBy = Function{
	Name: "min_by", Aliases: []string{"arg_min"}, Usage: "min_by(x, key)", Doc: "x from a row with the smallest key.",
	Example: Example{"min_by(s, x)", "a"},
	minArgs: 2, maxArgs: 2, resolve: sameType, compile: compileExtremeBy(smallest),
}

var fnMaxBy = Function{
	Name: "max_by", Aliases: []string{"arg_max"}, Usage: "max_by(x, key)", Doc: "x from a row with the largest key.",
	Example: Example{"max_by(s, x)", "c"},
	minArgs: 2, maxArgs: 2, resolve: sameType, compile: compileExtremeBy(largest),
}

var fnBoolAnd = Function{
	Name: "bool_and", Aliases: []string{"every"}, Usage: "bool_and(b)", Doc: "Whether every value is TRUE.",
	Example: Example{"bool_and(x > 1)", "false"},
	minArgs: 1, maxArgs: 1, resolve: booleans, compile: compileExtreme(smallest),
}

var fnBoolOr = Function{
	Name: "bool_or", Usage: "bool_or(b)", Doc: "Whether some value is TRUE.", Example: Example{"bool_or(x > 1)", "true"},
	minArgs: 1, maxArgs: 1, resolve: booleans, compile: compileExtreme(largest),
}

func booleans(ctx *function.Context, args []*expr.Expr) ([]*expr.Expr, types.Type, error) {
	return coerceAll(ctx, args, types.Boolean, types.Boolean)
}

var (
	extremeNumber = &stateKind{create: func(mem *memory.Tracker, p *Program, spec *stateSpec) state {
		s := &numberPicker{mem: mem, floating: p.Inputs[spec.args[0]].Type.IsFloating()}
		if spec.size == largest {
			s.flip = -1
		}
		return s
	}}
	extremeRow = &stateKind{create: func(mem *memory.Tracker, p *Program, spec *stateSpec) state {
		return &rowPicker{mem: mem, prefer: spec.size, store: newRowStore(mem, p, spec)}
	}}
)

func compileExtreme(prefer int) func(*Program, plan.Call) finisher {
	return func(p *Program, call plan.Call) finisher {
		spec := stateSpec{kind: extremeNumber, strict: 1, size: prefer}
		if t := call.Args[0].Type; t.StoredAsInteger() || t.IsFloating() {
			return partialOf(p.state(spec, call.Filter, call.Args[0]))
		}
		spec.kind = extremeRow
		return fieldOf(p.state(spec, call.Filter, call.Args[0]), 0)
	}
}

func compileExtremeBy(prefer int) func(*Program, plan.Call) finisher {
	return func(p *Program, call plan.Call) finisher {
		return fieldOf(p.state(stateSpec{kind: extremeRow, strict: 1, size: prefer}, call.Filter, call.Args[1], call.Args[0]), 1)
	}
}

func fieldOf(state, field int) finisher {
	return func(_ *vector.Arena, partials []*vector.Vector) (*vector.Vector, error) {
		return partials[state].Children[field], nil
	}
}

// A numberPicker keeps each group's smallest number. For the largest, it flips all bits first.
type numberPicker struct {
	mem      *memory.Tracker
	flip     int64
	floating bool
	narrow   []int64
	wide     []int128.Int // takes over from narrow once a value needs it
	presence
}

const (
	fewGroups        = 256
	rowsPerFewGroups = 8
)

// contenders leaves out, if they are most, the rows that improve on no group. Soon that is nearly all.
func (s *numberPicker) contenders(a *vector.Arena, in rows) rows {
	v := in.Columns[0]
	if in.groups == nil && !s.floating || in.Len == 0 {
		return in
	}
	_, worst := simd.MinMax(s.narrow)
	var hopeless []bool
	switch bound := worst ^ s.flip; {
	case s.floating && s.flip == 0:
		hopeless = vector.Make[bool](a, v.Len)
		simd.Between(hopeless, vector.Values[float64](v), vector.KeyFloat(bound), math.Inf(1))
	case s.floating:
		hopeless = vector.Make[bool](a, v.Len)
		simd.Between(hopeless, vector.Values[float64](v), math.Inf(-1), vector.KeyFloat(bound))
	case s.flip == 0:
		hopeless = vector.Between(a, v, bound, math.MaxInt64)
	default:
		hopeless = vector.Between(a, v, math.MinInt64, bound)
	}
	if 2*simd.Count(hopeless) < v.Len {
		return in
	}
	return in.only(a, vector.Inverted(a, hopeless))
}

func (s *numberPicker) merge(a *vector.Arena, in rows) error { return s.update(a, in) }

func (s *numberPicker) update(a *vector.Arena, in rows) error {
	v := in.Columns[0]
	if s.wide != nil || v.Kind == vector.Int128 {
		s.updateWide(a, in)
		return nil
	}
	s.note(s.mem, in)
	s.narrow = grown(s.mem, s.narrow, in.total, math.MaxInt64)
	if in.total*rowsPerFewGroups <= in.Len {
		in = s.contenders(a, in)
		v = in.Columns[0]
	}
	if s.floating {
		keys := vector.Ranks(a, v)
		if lowest, _ := simd.MinMax(keys); lowest == math.MinInt64 && s.flip != 0 { // NaN wins here too
			highest := vector.Make[int64](a, v.Len)
			simd.Fill(highest, math.MaxInt64)
			simd.Blend(keys, vector.Between(a, vector.Of(a, keys), lowest, lowest), highest, keys)
		}
		v = vector.Of(a, keys)
	}
	switch {
	case v.Len == 0:
	case in.groups == nil:
		lo, hi := vector.Measure(v)
		s.narrow[0] = min(s.narrow[0], lo^s.flip, hi^s.flip)
	case in.total > fewGroups: // most see too few rows for a branch to be predictable
		best, flip := s.narrow, s.flip
		for i, x := range vector.Int64s(a, v) {
			group := &best[in.groups[i]]
			*group = min(*group, x^flip)
		}
	default:
		best, flip := s.narrow, s.flip
		for i, x := range vector.Int64s(a, v) {
			if x ^= flip; x < best[in.groups[i]] {
				best[in.groups[i]] = x
			}
		}
	}
	return nil
}

func (s *numberPicker) flipped(x int128.Int) int128.Int {
	return int128.Int{Lo: x.Lo ^ uint64(s.flip), Hi: x.Hi ^ s.flip}
}

func (s *numberPicker) updateWide(a *vector.Arena, in rows) {
	s.wide = grown(s.mem, s.wide, in.total, int128.Int{Lo: math.MaxUint64, Hi: math.MaxInt64})
	for group, x := range s.narrow {
		if s.missing == nil || !s.missing[group] {
			s.wide[group] = int128.From(x)
		}
	}
	s.narrow = nil
	s.note(s.mem, in)
	values := vector.Int128s(a, in.Columns[0])
	if in.groups == nil && len(values) > 0 {
		best := s.wide[0]
		for _, x := range values {
			if x = s.flipped(x); x.Less(best) {
				best = x
			}
		}
		s.wide[0] = best
		return
	}
	for i, group := range in.groups {
		if x := s.flipped(values[i]); x.Less(s.wide[group]) {
			s.wide[group] = x
		}
	}
}

func (s *numberPicker) export(a *vector.Arena, from, to int) *vector.Vector {
	nulls := s.nulls(from, to)
	if s.wide != nil {
		values := vector.Zeroed[int128.Int](a, to-from)
		for i, x := range s.wide[from:to] {
			if nulls == nil || !nulls[i] {
				values[i] = s.flipped(x)
			}
		}
		return vector.WithNulls(a, vector.Of(a, values), nulls)
	}
	values := vector.Zeroed[int64](a, to-from)
	for i, x := range s.narrow[from:to] {
		if nulls == nil || !nulls[i] {
			values[i] = x ^ s.flip
		}
	}
	if !s.floating {
		return vector.Narrow(a, vector.WithNulls(a, vector.Of(a, values), nulls))
	}
	floats := vector.Make[float64](a, len(values))
	for i, key := range values {
		floats[i] = vector.KeyFloat(key) // the keys at both ends are NaN
	}
	return vector.WithNulls(a, vector.Of(a, floats), nulls)
}
