package function

// Constructors of arrays, maps and structs, and functions of them.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/kernel"
	"github.com/oribi-sql/oribi/internal/match"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// interleaved returns, row after row, the values of every step-th argument from the first on.
func interleaved(f *kernel.Frame, t types.Type, args []*vector.Vector, first, step int) *vector.Vector {
	a, count := f.Arena, len(args)/step
	if count == 0 {
		return vector.FromValues(a, t)
	}
	parts, rows := a.Vectors(count), vector.Make[int32](a, count*f.Len)
	for i := range parts {
		parts[i] = kernel.Expand(a, args[first+i*step], f.Len)
	}
	for i := range count {
		for row := range f.Len {
			rows[row*count+i] = int32(i*f.Len + row)
		}
	}
	return vector.Gather(a, vector.Concat(a, parts), rows)
}

// collect builds an ARRAY of its arguments, or a MAP of their pairs.
func collect(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	a, parts := f.Arena, f.Result.Fields
	elements := interleaved(f, parts[0].Type, args, 0, len(parts))
	if f.Result.ID == types.MapID {
		elements = vector.NewStruct(a, elements.Len, elements, interleaved(f, parts[1].Type, args, 1, len(parts)))
	}
	spans, count := vector.Make[vector.Span](a, f.Len), int32(len(args)/len(parts))
	for i := range spans {
		spans[i] = vector.Span{Offset: int32(i) * count, Len: count}
	}
	return vector.NewList(a, spans, elements)
}

// collection casts the arguments that become the same part of a collection to one type.
func collection(id types.ID, partNames ...string) expansion {
	return func(ctx *Context, args []*expr.Expr) (_ *expr.Expr, err error) {
		if len(args)%len(partNames) != 0 {
			return nil, errs.Query("map takes pairs of a key and a value, not %d arguments", len(args))
		}
		t := types.Type{ID: id}
		for _, name := range partNames {
			t.Fields = append(t.Fields, types.Field{Name: name})
		}
		for i := 0; i < len(args) && err == nil; i++ {
			part := &t.Fields[i%len(partNames)].Type
			*part, err = CommonType(*part, args[i].Type)
		}
		for i := 0; i < len(args) && err == nil; i++ {
			args[i], err = Cast(ctx, args[i], t.Fields[i%len(partNames)].Type)
		}
		return &expr.Expr{Op: expr.Call, Name: "$collect", Type: t, Args: args}, err
	}
}

// ofCommonType casts the arguments to one type, and calls another function.
func ofCommonType(name string) expansion {
	return func(ctx *Context, args []*expr.Expr) (*expr.Expr, error) {
		args, err := unify(ctx, args...)
		if err != nil {
			return nil, err
		}
		return Call(ctx, name, args...)
	}
}

func concatenateArrays(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	a, total := f.Arena, 0
	items, starts := a.Vectors(len(args)), make([]int32, len(args))
	for i, arg := range args {
		packed, rows := vector.PackSpans(a, vector.Values[vector.Span](kernel.Expand(a, arg, f.Len)))
		items[i], starts[i] = vector.Gather(a, arg.Children[0], rows), int32(total)
		args[i], total = vector.NewList(a, packed, items[i]), total+len(rows)
	}
	spans, rows := vector.Make[vector.Span](a, f.Len), vector.Make[int32](a, total)[:0]
	for row := range spans {
		first := len(rows)
		for i, arg := range args {
			span := vector.Values[vector.Span](arg)[row]
			for item := range span.Len {
				rows = append(rows, starts[i]+span.Offset+item)
			}
		}
		spans[row] = vector.Span{Offset: int32(first), Len: int32(len(rows) - first)}
	}
	return vector.NewList(a, spans, vector.Gather(a, vector.Concat(a, items), rows))
}

func structOf(names []string, values []*expr.Expr) *expr.Expr {
	fields := make([]types.Field, len(values))
	for i, value := range values {
		fields[i] = types.Field{Name: names[i], Type: value.Type}
	}
	return &expr.Expr{Op: expr.Call, Name: "$struct", Type: types.Struct(fields...), Args: values}
}

func namedStruct(_ *Context, args []*expr.Expr) (*expr.Expr, error) {
	var names []string
	var values []*expr.Expr
	for pair := range slices.Chunk(args, 2) {
		name := strings.ToLower(pair[0].Value.Str)
		if len(pair) < 2 || name == "" || slices.Contains(names, name) {
			return nil, errs.Query("named_struct takes pairs of a name in quotes, each used once, and a value")
		}
		names, values = append(names, name), append(values, pair[1])
	}
	return structOf(names, values), nil
}

func numberedStruct(_ *Context, args []*expr.Expr) (*expr.Expr, error) {
	names := make([]string, len(args))
	for i := range names {
		names[i] = fmt.Sprint("col", i+1)
	}
	return structOf(names, args), nil
}

func assemble(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	for i, arg := range args {
		args[i] = kernel.Expand(f.Arena, arg, f.Len)
	}
	return vector.NewStruct(f.Arena, f.Len, args...)
}

// searching casts a collection's items or keys and the value sought to one type, and calls another function.
func searching(name string) expansion {
	return func(ctx *Context, args []*expr.Expr) (_ *expr.Expr, err error) {
		t := args[0].Type
		if t.ID == types.NullID {
			return args[0], nil
		}
		t.Fields = slices.Clone(t.Fields)
		if t.Fields[0].Type, err = CommonType(t.Fields[0].Type, args[1].Type); err != nil {
			return nil, err
		}
		for i, to := range []types.Type{t, t.Fields[0].Type} {
			if args[i], err = Cast(ctx, args[i], to); err != nil {
				return nil, err
			}
		}
		return Call(ctx, name, args...)
	}
}

// partType is the rule for a result made from the type of a collection's items or keys (0) or of its items or values (1).
func partType(part int, result func(types.Type) types.Type) typeRule {
	return func(_ *Context, args []*expr.Expr) (types.Type, error) {
		parts := args[0].Type.Fields
		if len(parts) == 0 {
			return types.Null, errs.Query("a bare NULL is no collection; cast it")
		}
		return result(parts[min(part, len(parts)-1)].Type), nil
	}
}

var elementType = partType(1, func(t types.Type) types.Type { return t })

func mapPart(part int) []Overload {
	return []Overload{takes(anyMap).typedBy(partType(part, types.Array)).gives(anyArray, func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		spans, elements := spansOf(f, args[0], part)
		return vector.NewList(f.Arena, spans, elements)
	})}
}

// rearranging makes a function that reorders or drops the items of each array.
func rearranging(arrange func(rows []int32, order func(i, j int32) int) []int32) []Overload {
	return []Overload{takes(anyArray).typedBy(partType(0, types.Array)).gives(anyArray, func(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
		items := args[0].Children[0]
		spans, rows := vector.PackSpans(f.Arena, vector.Values[vector.Span](args[0]))
		order, kept := func(i, j int32) int { return vector.Compare(items, int(i), items, int(j)) }, rows[:0]
		for i, span := range spans {
			arranged := arrange(rows[span.Offset:][:span.Len], order)
			spans[i], kept = vector.Span{Offset: int32(len(kept)), Len: int32(len(arranged))}, append(kept, arranged...)
		}
		return vector.NewList(f.Arena, spans, vector.Gather(f.Arena, items, kept))
	})}
}

func sortItems(rows []int32, order func(i, j int32) int) []int32 {
	slices.SortStableFunc(rows, order)
	return rows
}

func distinctItems(rows []int32, order func(i, j int32) int) []int32 {
	rows = slices.CompactFunc(sortItems(rows, order), func(i, j int32) bool { return order(i, j) == 0 })
	slices.Sort(rows)
	return rows
}

func split(f *kernel.Frame, args []*vector.Vector) *vector.Vector {
	a := f.Arena
	spans, parts := vector.Zeroed[vector.Span](a, f.Len), vector.Make[vector.Str](a, 4*f.Len)[:0]
	texts, patterns := vector.Strs(a, kernel.Expand(a, args[0], f.Len)), vector.Strs(a, args[1])
	var re *match.Regexp
	for row := range spans {
		if !f.Seek(row) {
			continue
		}
		if re == nil || len(patterns) > 1 {
			pattern := patterns[row%len(patterns)].Bytes()
			if re = kernel.Compiled(f, pattern, 0, func() (*match.Regexp, error) { return newRegexp(f, pattern, match.Flags{}) }); re == nil {
				continue
			}
		}
		first := len(parts)
		re.Split(texts[row].Bytes(), func(part []byte) {
			if len(parts) == cap(parts) {
				parts = append(vector.Make[vector.Str](a, 2*len(parts))[:0], parts...)
			}
			parts = append(parts, vector.View(part))
		})
		spans[row] = vector.Span{Offset: int32(first), Len: int32(len(parts) - first)}
	}
	return vector.NewList(a, spans, vector.Of(a, parts))
}

func joinItems(f *kernel.Frame, dst []byte) []byte {
	var separator []byte
	items, span := f.Elements(0)
	t := &f.Types[0].Fields[0].Type
	for i := int(span.Offset); i < int(span.Offset+span.Len) && f.Allows(int64(len(dst))); i++ {
		if items.IsNull(i) {
			continue
		}
		if dst, separator = append(dst, separator...), f.Text(1); t.IsInteger() {
			dst = items.Wide(i).Append(dst)
		} else {
			dst = vector.AppendText(dst, *t, items, i)
		}
	}
	return dst
}

func init() {
	collections := []types.Type{anyArray, anyMap}
	byPosition := func(locate locator) []Overload {
		return []Overload{takes(anyArray, bigint).typedBy(elementType).seeingNulls().gives(anything, picking(locate)),
			takes(anyMap, anything).means(anything, searching("$value"))}
	}
	register("",
		&Scalar{Name: "$collect", Overloads: []Overload{takes().maybe(anything).many().seeingNulls().gives(anything, collect)}},
		&Scalar{Name: "$struct", Overloads: []Overload{takes(anything).many().seeingNulls().gives(anything, assemble)}},
		&Scalar{Name: "$concat", Overloads: []Overload{takes(anyArray).many().typedBy(likeFirst).gives(anyArray, concatenateArrays)}},
		&Scalar{Name: "$value", Overloads: []Overload{takes(anyMap, anything).typedBy(elementType).seeingNulls().gives(anything, picking(find))}},
		&Scalar{Name: "$position", Overloads: []Overload{takes(anything, anything).gives(integer, positionFromOne)}},
		&Scalar{Name: "$contains", Overloads: []Overload{takes(anything, anything).gives(boolean, contains)}},
	)
	register("Arrays, maps and structs",
		&Scalar{Name: "array", Doc: "An array of the arguments.", Examples: []Example{{"array(1, 2.5, NULL)", "[1.0,2.5,null]"}},
			Overloads: []Overload{takes().maybe(anything).many().means(anyArray, collection(types.ArrayID, "item"))}},
		&Scalar{Name: "map", Doc: "A map of pairs of a key and a value.", Examples: []Example{{"map('a', 1, 'b', 2)", `{"a":1,"b":2}`}},
			Overloads: []Overload{takes().maybe(anything).many().means(anyMap, collection(types.MapID, "key", "value"))}},
		&Scalar{Name: "named_struct", Doc: "A struct of pairs of a name and a value.", Examples: []Example{{"named_struct('x', 1, 'y', 'z')", `{"x":1,"y":"z"}`}},
			Overloads: []Overload{takes(text, anything).many().means(types.Struct(), namedStruct)}},
		&Scalar{Name: "struct", Doc: "A struct whose fields are called col1, col2 and so on, unless `AS` names them.", Examples: []Example{{"struct(1, 2 AS b)", `{"col1":1,"b":2}`}},
			Overloads: []Overload{takes(anything).many().means(types.Struct(), numberedStruct)}},
		&Scalar{Name: "subscript", Doc: "Written `a[i]`, the item at a position from 0, or `m[k]`, the value of a key. NULL if there is none.",
			Examples: []Example{{"array('a', 'b')[1]", "b"}, {"map('a', 1)['z']", "NULL"}}, Overloads: byPosition(fromZero)},
		&Scalar{Name: "element_at", Doc: "A subscript that counts from 1, or back from -1.", Examples: []Example{{"element_at(array('a', 'b'), -2)", "a"}}, Overloads: byPosition(fromOne)},
		&Scalar{Name: "size", Aliases: []string{"cardinality"}, Doc: "The number of items or entries.", Examples: []Example{{"size(array(7, NULL))", "2"}},
			Overloads: forEach(collections, func(t types.Type) Overload { return takes(t).gives(integer, sizes) })},
		&Scalar{Name: "array_contains", Doc: "Whether an item equals the value.", Examples: []Example{{"array_contains(array(1, 2), 2.0)", "true"}},
			Overloads: []Overload{takes(anyArray, anything).means(boolean, searching("$contains"))}},
		&Scalar{Name: "array_position", Doc: "The position from 1 of the first item that equals the value, or 0.", Examples: []Example{{"array_position(array('a', 'b'), 'b')", "2"}},
			Overloads: []Overload{takes(anyArray, anything).means(integer, searching("$position"))}},
		&Scalar{Name: "array_min", Doc: "The least item that is not NULL.", Examples: []Example{{"array_min(array(2, NULL, 1))", "1"}},
			Overloads: []Overload{takes(anyArray).typedBy(elementType).seeingNulls().gives(anything, picking(furthest(-1)))}},
		&Scalar{Name: "array_max", Doc: "The greatest item that is not NULL.", Examples: []Example{{"array_max(array(2, NULL, 1))", "2"}},
			Overloads: []Overload{takes(anyArray).typedBy(elementType).seeingNulls().gives(anything, picking(furthest(1)))}},
		&Scalar{Name: "sort_array", Aliases: []string{"array_sort"}, Doc: "The items in rising order, with NULL last.", Examples: []Example{{"sort_array(array(2, NULL, 1))", "[1,2,null]"}}, Overloads: rearranging(sortItems)},
		&Scalar{Name: "array_distinct", Doc: "The first of each set of equal items.", Examples: []Example{{"array_distinct(array(2, 1, 2))", "[2,1]"}}, Overloads: rearranging(distinctItems)},
		&Scalar{Name: "array_join", Doc: "The items that are not NULL as text, with a separator between them.", Examples: []Example{{"array_join(array(1, NULL, 3), '+')", "1+3"}},
			Overloads: []Overload{takes(anyArray, text).gives(text, kernel.Builds(joinItems))}},
		&Scalar{Name: "split", Doc: "The parts of a string between the matches of a regular expression.", Examples: []Example{{"split('a, b', ', *')", `["a","b"]`}},
			Overloads: []Overload{takes(text, text).gives(types.Array(text), split)}},
		&Scalar{Name: "map_keys", Doc: "The keys as an array.", Examples: []Example{{"map_keys(map('a', 1))", `["a"]`}}, Overloads: mapPart(0)},
		&Scalar{Name: "map_values", Doc: "The values as an array.", Examples: []Example{{"map_values(map('a', 1))", "[1]"}}, Overloads: mapPart(1)},
		&Scalar{Name: "map_contains_key", Doc: "Whether a map has a key.", Examples: []Example{{"map_contains_key(map('a', 1), 'b')", "false"}},
			Overloads: []Overload{takes(anyMap, anything).means(boolean, searching("$contains"))}},
	)
}
