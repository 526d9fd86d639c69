package sorting

import (
	"math"

	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// Compare orders row i of v and row j of w.
func (o Order) Compare(v *vector.Vector, i int, w *vector.Vector, j int) int {
	order, reversed := vector.Compare(v, i, w, j), o.Descending
	if v.IsNull(i) || w.IsNull(j) {
		reversed = o.NullsFirst
	}
	if reversed {
		return -order
	}
	return order
}

// CompareRows orders row i of x and row j of y by their first columns.
func CompareRows(orders []Order, x []*vector.Vector, i int, y []*vector.Vector, j int) int {
	for k, o := range orders {
		if order := o.Compare(x[k], i, y[k], j); order != 0 {
			return order
		}
	}
	return 0
}

// NotAfter returns the mask of the rows of keys that come before the one row of bound, and if
// withTies is set, those that tie with it.
func NotAfter(a *vector.Arena, orders []Order, keys, bound []*vector.Vector, withTies bool) []bool {
	before, tied := orders[0].split(a, keys[0], bound[0])
	for k := 1; k < len(orders) && simd.Count(tied) > 0; k++ {
		nowBefore, stillTied := orders[k].split(a, keys[k], bound[k])
		simd.And(nowBefore, nowBefore, tied)
		simd.Or(before, before, nowBefore)
		simd.And(tied, tied, stillTied)
	}
	if withTies {
		simd.Or(before, before, tied)
	}
	return before
}

// split returns the masks of the rows of v that come before the one row of bound, and that tie with it.
func (o Order) split(a *vector.Arena, v, bound *vector.Vector) (before, tied []bool) {
	switch {
	case bound.IsNull(0):
		before, tied = vector.Zeroed[bool](a, v.Len), vector.Zeroed[bool](a, v.Len)
		if copy(tied, v.Nulls); !o.NullsFirst {
			simd.Not(before, tied)
		}
		return before, tied
	case v.Kind.IsNarrow() && bound.Kind.IsNarrow():
		limit := bound.Int(0)
		before, tied = vector.Between(a, v, math.MinInt64, limit), vector.Between(a, v, limit, limit)
	case v.Kind == vector.Int128:
		before, tied = vector.Make[bool](a, v.Len), vector.Make[bool](a, v.Len)
		limit := bound.Wide(0)
		for i, value := range vector.Int128s(a, v) {
			before[i], tied[i] = value.Less(limit), value == limit
		}
	case v.Kind == vector.Float64 && !math.IsNaN(vector.Values[float64](bound)[0]):
		limit, values := vector.Values[float64](bound)[0], vector.Values[float64](v)
		before, tied = vector.Make[bool](a, v.Len), vector.Make[bool](a, v.Len)
		simd.Between(before, values, limit, math.Inf(1))
		simd.Not(before, before) // which puts NaN first
		simd.Between(tied, values, limit, limit)
	case v.SortedDictionary() != nil:
		code, found := v.Dictionary.Search(bound.Str(0))
		before, tied = vector.Between(a, v.Codes, 0, int64(code)-1), vector.Zeroed[bool](a, v.Len)
		if found {
			tied = vector.Between(a, v.Codes, int64(code), int64(code))
		}
	case v.Kind == vector.String || v.Kind == vector.Dict:
		before, tied = vector.Make[bool](a, v.Len), vector.Make[bool](a, v.Len)
		strs, limit := vector.Strs(a, v), bound.Str(0)
		for i := range strs {
			order := strs[i].Compare(limit)
			before[i], tied[i] = order < 0, order == 0
		}
	default:
		before, tied = vector.Make[bool](a, v.Len), vector.Make[bool](a, v.Len)
		for i := range before {
			order := vector.Compare(v, i, bound, 0)
			before[i], tied[i] = order < 0, order == 0
		}
	}
	if o.Descending {
		simd.Not(before, before)
	}
	simd.AndNot(before, before, tied)
	if v.Nulls != nil {
		if simd.AndNot(tied, tied, v.Nulls); o.NullsFirst {
			simd.Or(before, before, v.Nulls)
		} else {
			simd.AndNot(before, before, v.Nulls)
		}
	}
	return before, tied
}
