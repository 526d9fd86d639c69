package exec

import (
	"github.com/oribi-sql/oribi/internal/exec/hashtable"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/vector"
)

// codingsFor asks the cache for a dictionary of each column of strings that the plan uses as a key.
// They are held until the execution ends.
func (op *operator) codingsFor(n *plan.Scan, splits []scan.Split, wanted []expr.Column, rows int64) (codings []scan.Coding, err error) {
	if op.Tables.Cache == nil || len(splits) == 0 || rows < int64(op.batchSize) {
		return nil, nil
	}
	for _, c := range wanted {
		if !c.Type.StoredAsBytes() || !op.keyColumns()[c.ID] {
			continue
		}
		coding, err := op.Tables.Cache.Coding(scan.CodingRequest{Splits: splits, Column: n.Positions[indexOf(n.Read, c.ID)],
			Rows: int64(min(n.EstimatedRows, float64(rows))),
			Encode: func(parts []*vector.Vector, kept *vector.Arena, scratch *memory.Tracker) ([]*vector.Vector, error) {
				scratch.StopOn(op.mem.Signal())
				return hashtable.Encode(parts, kept, scratch, len(op.workers), op.lendWorkers)
			}})
		if err != nil {
			return nil, err
		}
		if coding != nil {
			codings, op.codings = append(codings, coding), append(op.codings, coding)
		}
	}
	return codings, nil
}

// keyColumns returns the columns by which, as they are, the plan groups, joins or sorts.
func (x *execution) keyColumns() map[expr.ColumnID]bool {
	if x.keys != nil {
		return x.keys
	}
	x.keys = map[expr.ColumnID]bool{}
	add := func(exprs ...*expr.Expr) {
		for _, e := range exprs {
			if e = e.Uncast(); e.Op == expr.ColumnRef {
				x.keys[e.ID] = true
			}
		}
	}
	addSortKeys := func(keys []plan.SortKey) {
		for _, key := range keys {
			add(key.Expr)
		}
	}
	addSources := func(outputs []expr.Column, sources []*expr.Expr) {
		for i, c := range outputs {
			if x.keys[c.ID] {
				add(sources[i])
			}
		}
	}
	for _, root := range x.Plan.Roots() {
		plan.Walk(*root, func(node plan.Node) {
			switch n := node.(type) {
			case *plan.Aggregate:
				add(exprsOf(n.GroupBy)...)
				for _, call := range n.Calls {
					if call.Function == "min" || call.Function == "max" {
						add(call.Args...)
					}
				}
			case *plan.Join:
				for _, key := range n.Keys {
					add(key.Left, key.Right)
				}
			case *plan.Window:
				add(n.PartitionBy...)
				addSortKeys(n.OrderBy)
			case *plan.Sort:
				if n.Count == plan.NoLimit || n.Offset+n.Count > taskRows {
					addSortKeys(n.Keys)
				}
			case *plan.Project:
				addSources(n.Columns(), exprsOf(n.Assignments))
			case *plan.Union:
				for _, branch := range n.Branches {
					addSources(n.Output, exprsOf(plan.Pass(branch.Columns...)))
				}
			case *plan.Expand:
				for _, row := range n.Rows {
					addSources(n.Output, row)
				}
			}
		})
	}
	return x.keys
}
