package aggregate

import (
	"math"
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sorting"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

var collectingFunctions = []Function{
	{
		Name: "group_concat", Aliases: []string{"string_agg", "listagg"}, Usage: "group_concat(s [, separator])",
		Doc: "The strings, joined by the separator or by a comma and a space.", Example: Example{"group_concat(s, '-' ORDER BY s DESC)", "c-b-a"},
		minArgs: 1, maxArgs: 2,
		resolve: func(ctx *function.Context, args []*expr.Expr) ([]*expr.Expr, types.Type, error) {
			return coerceAll(ctx, args, types.String, types.String)
		},
		compile: func(p *Program, call plan.Call) finisher {
			if len(call.Args) == 1 {
				call.Args = []*expr.Expr{call.Args[0], expr.NewLiteral(types.String, types.Value{Str: defaultSeparator})}
			}
			if len(call.OrderBy) > 0 {
				return p.collect(call, 1, joinStrings)
			}
			state := p.state(stateSpec{kind: concatenation, strict: 1}, call.Filter, call.Args...)
			return func(a *vector.Arena, partials []*vector.Vector) (*vector.Vector, error) {
				return joinStrings(a, listsOf(a, partials[state]))
			}
		},
	},
	{
		Name: "array_agg", Usage: "array_agg(x)", Doc: "An ARRAY of the values, NULLs included. It is NULL over no rows.",
		Example: Example{"array_agg(x ORDER BY x)", "[1,3,5,null]"},
		minArgs: 1, maxArgs: 1, resolve: arrayOf,
		compile: func(p *Program, call plan.Call) finisher {
			return p.collect(call, 0, func(a *vector.Arena, lists lists) (*vector.Vector, error) {
				return vector.WithNulls(a, vector.NewList(a, lists.spans, lists.fields[0]), lists.empty(a)), nil
			})
		},
	},
	{
		Name: "collect_list", Usage: "collect_list(x)", Doc: "An ARRAY of the values that are not NULL.",
		Example: Example{"collect_list(x ORDER BY x)", "[1,3,5]"},
		minArgs: 1, maxArgs: 1, resolve: arrayOf,
		compile: func(p *Program, call plan.Call) finisher {
			return p.collect(call, 1, func(a *vector.Arena, lists lists) (*vector.Vector, error) {
				return vector.NewList(a, lists.spans, lists.fields[0]), nil
			})
		},
	},
	{
		Name: "collect_set", Usage: "collect_set(x)", Doc: "An ARRAY of the distinct values that are not NULL, in rising order.",
		Example: Example{"collect_set(x % 4)", "[1,3]"},
		minArgs: 1, maxArgs: 1, resolve: arrayOf,
		compile: func(p *Program, call plan.Call) finisher { return p.collect(byValue(call), 1, distinctValues) },
	},
	{
		Name: "appx_median", Usage: "appx_median(x)", Doc: "The middle value, or the higher of the two in the middle. It is exact.",
		Example: Example{"appx_median(s)", "b"},
		minArgs: 1, maxArgs: 1, resolve: comparableType,
		compile: func(p *Program, call plan.Call) finisher {
			return p.pick(byValue(call), func(n int32) int32 { return n / 2 })
		},
	},
	{
		Name: "histogram", Usage: "histogram(x)", Doc: "The upper ends of up to 100 buckets with equally many values, as text.",
		Example: Example{"histogram(x)", "1, 3, 5"},
		minArgs: 1, maxArgs: 1,
		resolve: func(ctx *function.Context, args []*expr.Expr) ([]*expr.Expr, types.Type, error) {
			_, err := function.Cast(ctx, args[0], types.String)
			return args, types.String, err
		},
		compile: func(p *Program, call plan.Call) finisher {
			return p.collect(byValue(call), 1, func(a *vector.Arena, l lists) (*vector.Vector, error) {
				return bucketEnds(a, l, call.Args[0].Type), nil
			})
		},
	},
	{
		Name: "percentile_disc", Usage: "percentile_disc(x, fraction)", Doc: "The first value that at least that fraction of all do not come after.",
		Example: Example{"percentile_disc(x, 0.25)", "1"},
		minArgs: 2, maxArgs: 2, resolve: withFraction(comparableType),
		compile: func(p *Program, call plan.Call) finisher {
			fraction := call.Args[1].Value.Float
			return p.pick(byValue(call), func(n int32) int32 {
				// 0.07 * 100 is a little over 7 in binary, and must not round up to 8.
				return max(int32(math.Ceil(fraction*float64(n)*(1-1e-15))), 1) - 1
			})
		},
	},
	{
		Name: "percentile_cont", Aliases: []string{"percentile"}, Usage: "percentile_cont(x, fraction)",
		Doc: "The value that fraction of the way through, interpolated, as a DOUBLE.", Example: Example{"percentile_cont(x, 0.25)", "2"},
		minArgs: 2, maxArgs: 2, resolve: withFraction(asDoubles),
		compile: func(p *Program, call plan.Call) finisher {
			return p.interpolate(call, call.Args[1].Value.Float)
		},
	},
	{
		Name: "median", Usage: "median(x)", Doc: "percentile_cont(x, 0.5).", Example: Example{"median(x)", "3"},
		minArgs: 1, maxArgs: 1, resolve: asDoubles,
		compile: func(p *Program, call plan.Call) finisher { return p.interpolate(call, 0.5) },
	},
}

func arrayOf(_ *function.Context, args []*expr.Expr) ([]*expr.Expr, types.Type, error) {
	return args, types.Array(args[0].Type), nil
}

func withFraction(ofValue resolver) resolver {
	return func(ctx *function.Context, args []*expr.Expr) ([]*expr.Expr, types.Type, error) {
		fraction, err := function.Cast(ctx, args[1], types.Double)
		if err != nil || fraction.Op != expr.Literal || fraction.Value.Null || !(fraction.Value.Float >= 0 && fraction.Value.Float <= 1) {
			return nil, types.Null, errs.Query("the fraction must be a literal from 0 to 1")
		}
		value, result, err := ofValue(ctx, args[:1])
		return append(slices.Clip(value), fraction), result, err
	}
}

// byValue returns call on its first argument alone, ordered by it. A descending WITHIN GROUP is kept.
func byValue(call plan.Call) plan.Call {
	descending := len(call.OrderBy) > 0 && call.OrderBy[0].Descending
	call.Args, call.OrderBy = call.Args[:1], []plan.SortKey{{Expr: call.Args[0], Descending: descending}}
	return call
}

type listFinisher func(a *vector.Arena, lists lists) (*vector.Vector, error)

// collect compiles a call that needs all of a group's rows, in the call's order.
func (p *Program) collect(call plan.Call, strict int, finish listFinisher) finisher {
	return p.collectAround(call, strict, nil, finish)
}

// A ranking gives a position in a list of some length.
type ranking func(n int32) int32

// collectAround is collect, but unless wanted is nil only the row at that position of each list,
// and the one after it, may be read.
func (p *Program) collectAround(call plan.Call, strict int, wanted ranking, finish listFinisher) finisher {
	args, orders := slices.Clone(call.Args), []sorting.Order{{}}
	var keyFields []int
	for _, key := range call.OrderBy {
		field := slices.IndexFunc(args, key.Expr.Equal)
		if field < 0 {
			field, args = len(args), append(args, key.Expr)
		}
		keyFields, orders = append(keyFields, field), append(orders, key.Order())
	}
	state := p.state(stateSpec{kind: collection, strict: strict}, call.Filter, args...)
	return func(a *vector.Arena, partials []*vector.Vector) (*vector.Vector, error) {
		l := listsOf(a, partials[state])
		if len(keyFields) == 0 {
			return finish(a, l)
		}
		rows, keys := l.rows(), vector.Batch{Len: l.rows().Len}
		for _, field := range keyFields {
			keys.Columns = append(keys.Columns, l.fields[field])
		}
		var order []int32
		if wanted != nil {
			l.spans, order = pairsAt(a, l.spans, keys, orders, wanted)
		} else {
			order = sortLists(a, l.spans, keys, orders)
		}
		l.fields = rows.Gather(a, order).Columns
		return finish(a, l)
	}
}

// sortLists orders the rows of each list. orders starts with one for the lists themselves.
func sortLists(a *vector.Arena, spans []vector.Span, keys vector.Batch, orders []sorting.Order) []int32 {
	columns := append([]*vector.Vector{vector.Of(a, groupOfElements(a, spans, nil))}, keys.Columns...)
	order, _ := sorting.Sort(a, columns, orders, 0, keys.Len, nil) // only a parallel sort can fail
	return order
}

// pairsAt finds in each list the row that comes at the wanted position, and the one after it. The
// spans that it returns keep their lengths, and start so that those two positions lie in rows.
func pairsAt(a *vector.Arena, spans []vector.Span, keys vector.Batch, orders []sorting.Order, wanted ranking) (_ []vector.Span, rows []int32) {
	const longList = 1024
	if keys.Len < longList*len(spans) {
		return spans, sortLists(a, spans, keys, orders)
	}
	rows = vector.Make[int32](a, 2*len(spans))[:0]
	for i, span := range spans {
		if span.Len == 0 {
			continue
		}
		mark, from := a.Mark(), wanted(span.Len)
		list := keys.Slice(a, int(span.Offset), int(span.Offset+span.Len))
		pair, _ := sorting.Sort(a, list.Columns, orders[1:], int(from), int(min(from+2, span.Len)), nil)
		spans[i].Offset = int32(len(rows)) - from
		for _, row := range pair {
			rows = append(rows, span.Offset+row)
		}
		a.Release(mark)
	}
	return spans, rows
}

const defaultSeparator = ", "

// joinStrings joins the first field. Each string but the first comes after its own separator, the second field.
func joinStrings(a *vector.Arena, lists lists) (*vector.Vector, error) {
	strs, separators := vector.Strs(a, lists.fields[0]), vector.Strs(a, lists.fields[1])
	if nulls := lists.fields[1].Nulls; nulls != nil {
		separators = vector.Copy(a, separators)
		for _, row := range vector.Positions(a, nulls) {
			separators[row] = a.Text(defaultSeparator)
		}
	}
	joined := vector.Zeroed[vector.Str](a, len(lists.spans))
	for i, span := range lists.spans {
		if span.Len == 0 {
			continue
		}
		strs, separators := strs[span.Offset:][:span.Len], separators[span.Offset:][:span.Len]
		size := -separators[0].Len()
		for row := range interrupt.All(a.Signal(), strs) {
			size += separators[row].Len() + strs[row].Len()
		}
		if size > vector.MaxStringBytes {
			return nil, errs.Resources("group_concat() makes a string of %d bytes; the limit is %d", size, vector.MaxStringBytes)
		}
		text := append(a.Bytes(size)[:0], strs[0].Bytes()...)
		for row := 1; row < len(strs); row++ {
			a.Signal().Check()
			text = append(append(text, separators[row].Bytes()...), strs[row].Bytes()...)
		}
		joined[i] = vector.View(text)
	}
	return vector.WithNulls(a, vector.Of(a, joined), lists.empty(a)), nil
}

func bucketEnds(a *vector.Arena, lists lists, t types.Type) *vector.Vector {
	const mostBuckets = 100
	if t.ID == types.BooleanID {
		t = types.TinyInt // as a cast to STRING spells it
	}
	var text []byte
	ends := vector.Zeroed[vector.Str](a, len(lists.spans))
	for i, span := range lists.spans {
		buckets := min(int(span.Len), mostBuckets)
		text = text[:0]
		for bucket := range buckets {
			if bucket > 0 {
				text = append(text, defaultSeparator...)
			}
			text = vector.AppendText(text, t, lists.fields[0], int(span.Offset)+(bucket+1)*int(span.Len)/buckets-1)
		}
		ends[i] = a.Str(text)
	}
	return vector.WithNulls(a, vector.Of(a, ends), lists.empty(a))
}

func distinctValues(a *vector.Arena, lists lists) (*vector.Vector, error) {
	values := lists.fields[0]
	kept := vector.Make[int32](a, values.Len)[:0]
	for i, span := range lists.spans {
		start := len(kept)
		for row := span.Offset; row < span.Offset+span.Len; row++ {
			a.Signal().Check()
			if row == span.Offset || vector.Compare(values, int(row), values, int(row-1)) != 0 {
				kept = append(kept, row)
			}
		}
		lists.spans[i] = vector.Span{Offset: int32(start), Len: int32(len(kept) - start)}
	}
	return vector.NewList(a, lists.spans, vector.Gather(a, values, kept)), nil
}

// pick returns the finisher that takes the value at a position that depends on how many there are.
func (p *Program) pick(call plan.Call, position ranking) finisher {
	return p.collectAround(call, 1, position, func(a *vector.Arena, lists lists) (*vector.Vector, error) {
		if lists.fields[0].Len == 0 {
			return vector.Constant(a, call.Column.Type, types.NullValue, len(lists.spans)), nil
		}
		rows := vector.Zeroed[int32](a, len(lists.spans))
		for i, span := range lists.spans {
			if span.Len > 0 {
				rows[i] = span.Offset + position(span.Len)
			}
		}
		return vector.AddNulls(a, vector.Gather(a, lists.fields[0], rows), lists.empty(a)), nil
	})
}

func (p *Program) interpolate(call plan.Call, fraction float64) finisher {
	lower := func(n int32) int32 { return int32(fraction * float64(n-1)) }
	return p.collectAround(byValue(call), 1, lower, func(a *vector.Arena, lists lists) (*vector.Vector, error) {
		results := vector.Zeroed[float64](a, len(lists.spans))
		for i, span := range lists.spans {
			if span.Len == 0 {
				continue
			}
			below, between := math.Modf(fraction * float64(span.Len-1))
			pair := vector.Values[float64](lists.fields[0])[span.Offset+int32(below):]
			if results[i] = pair[0]; between > 0 && pair[1] != pair[0] {
				results[i] = pair[0]*(1-between) + pair[1]*between
			}
		}
		return vector.WithNulls(a, vector.Of(a, results), lists.empty(a)), nil
	})
}
