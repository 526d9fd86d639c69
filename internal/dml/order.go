package dml

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/fanout"
	"github.com/oribi-sql/oribi/internal/types"
)

// cluster sorts the rows for a table by the keys that its writer wants together, then by its SORT BY.
func cluster(env *statement.Env, q *plan.Query, together []*expr.Expr, def *catalog.Table) error {
	var within []*expr.Expr
	for _, name := range def.SortColumns {
		within = append(within, q.Output[catalog.ColumnIndex(def.Columns, name)].Ref())
	}
	if def.ZOrder && len(within) > 1 {
		place, err := function.ZOrder(env.Functions, rank(q, together, within))
		if err != nil {
			return err
		}
		within = []*expr.Expr{place}
	}
	if order := slices.Concat(together, within); len(order) > 0 {
		sort := &plan.Sort{Input: q.Root, Count: plan.NoLimit, SerialRows: fanout.ParallelRows}
		for _, key := range order {
			sort.Keys = append(sort.Keys, plan.SortKey{Expr: key})
		}
		q.Root = sort
	}
	return nil
}

// rank adds to q the percent_rank of each column in its partition. Unlike the bits of the values,
// ranks give every column the same weight in a Z-order, whatever its type, range or skew.
func rank(q *plan.Query, partition, columns []*expr.Expr) (ranks []*expr.Expr) {
	for _, column := range columns {
		call := plan.Call{Column: q.NewColumn(plan.InternalPrefix+"rank", types.Double), Function: "percent_rank"}
		q.Root = &plan.Window{Input: q.Root, PartitionBy: slices.Clone(partition), OrderBy: []plan.SortKey{{Expr: column}},
			Calls: []plan.WindowCall{{Call: call, Frame: plan.Frame{End: plan.Bound{Kind: plan.CurrentRow}}}}}
		ranks = append(ranks, call.Column.Ref())
	}
	return ranks
}
