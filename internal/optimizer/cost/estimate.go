// Package cost holds the optimizer's passes that choose between plans by estimated row counts.
package cost

import (
	"context"
	"math"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/stats"
	"github.com/oribi-sql/oribi/internal/table"
)

// An Estimator notes row counts on the nodes of one query, and remembers what it knows of each column.
type Estimator struct {
	ctx       context.Context
	query     *plan.Query
	tables    *table.Env
	functions *function.Context
	samples   *stats.Cache // nil if footers will do
	keys      expr.ColumnSet
	columns   map[expr.ColumnID]column
	scans     map[*plan.Scan]float64
	err       error
}

// A column is what is known of a column's values where it is defined.
type column struct {
	stats.Column
	// origin is the node that defines it. Of its tableRows, rows pass its filters.
	origin          plan.Node
	rows, tableRows float64
}

// Guesses for the share of rows that a predicate keeps, where no sample can tell.
const (
	equalShare = 0.05
	rangeShare = 0.25
	otherShare = 0.5
	// typicalElements is the guess for the size of a collection.
	typicalElements = 8
)

// NewEstimator returns an estimator for q.
func NewEstimator(ctx context.Context, q *plan.Query, tables *table.Env, functions *function.Context, samples *stats.Cache) *Estimator {
	return &Estimator{ctx: ctx, query: q, tables: tables, functions: functions, samples: samples,
		columns: map[expr.ColumnID]column{}, scans: map[*plan.Scan]float64{}}
}

// FindKeys must precede the first estimate. It decides which columns to sample: none, unless there
// are joins to order.
func (e *Estimator) FindKeys() {
	joins := false
	for _, root := range e.query.Roots() {
		plan.Walk(*root, func(node plan.Node) {
			_, isJoin := node.(*plan.Join)
			joins = joins || isJoin
			e.noteKeys(node)
		})
	}
	if !joins {
		e.samples = nil
	}
}

// noteKeys collects the columns whose distinct values matter: those that are joined or grouped on.
func (e *Estimator) noteKeys(node plan.Node) {
	switch n := node.(type) {
	case *plan.Join:
		e.keys.AddUsed(n.Conditions...)
	case *plan.Aggregate:
		for _, key := range n.GroupBy {
			e.keys.AddUsed(key.Expr)
		}
	case *plan.Project:
		for _, a := range n.Assignments {
			if e.keys.Has(a.Column.ID) {
				e.keys.AddUsed(a.Expr)
			}
		}
	case *plan.Union:
		for _, branch := range n.Branches {
			for i, c := range n.Output {
				if e.keys.Has(c.ID) {
					e.keys.Add(branch.Columns[i].ID)
				}
			}
		}
	case *plan.SharedScan:
		for i, c := range n.Output {
			if source := e.query.SharedPlan(n.Source); source != nil && e.keys.Has(c.ID) {
				e.keys.Add(source.Columns[n.Positions[i]].ID)
			}
		}
	}
}

// Annotate sets EstimatedRows throughout the query.
func (e *Estimator) Annotate() error {
	return e.eachTree(func(root *plan.Node) { e.annotate(*root) })
}

// eachTree visits the query's trees, each shared subplan before those that read it.
func (e *Estimator) eachTree(visit func(root *plan.Node)) error {
	done := map[*plan.Node]bool{}
	var enter func(root *plan.Node)
	enter = func(root *plan.Node) {
		if done[root] {
			return
		}
		done[root] = true
		plan.Walk(*root, func(node plan.Node) {
			if n, ok := node.(*plan.SharedScan); ok && e.query.SharedPlan(n.Source) != nil {
				enter(&e.query.SharedPlan(n.Source).Root)
			}
		})
		visit(root)
	}
	for _, root := range e.query.Roots() {
		enter(root)
	}
	return e.err
}

func (e *Estimator) annotate(n plan.Node) {
	for _, input := range n.Inputs() {
		e.annotate(*input)
	}
	e.note(n)
}

func rowsOf(n plan.Node) float64 { return n.Info().EstimatedRows }

// note estimates a node whose inputs have been estimated.
func (e *Estimator) note(n plan.Node) { n.Info().EstimatedRows = min(max(e.estimate(n), 1), 1e30) }

func (e *Estimator) estimate(node plan.Node) float64 {
	switch n := node.(type) {
	case *plan.Scan:
		return e.scan(n)
	case *plan.Values:
		return float64(len(n.Rows))
	case *plan.SharedScan:
		source := e.query.SharedPlan(n.Source)
		if source == nil {
			return typicalElements
		}
		for i, c := range n.Output {
			e.derive(c, source.Columns[n.Positions[i]].Ref())
		}
		return rowsOf(source.Root)
	case *plan.Union:
		return e.union(n)
	case *plan.Recursive:
		return rowsOf(n.Anchor.Input) * typicalElements
	case *plan.Filter:
		return rowsOf(n.Input) * e.share(n.Conjuncts...)
	case *plan.Project:
		for _, a := range n.Assignments {
			e.derive(a.Column, a.Expr)
		}
		return rowsOf(n.Input)
	case *plan.Expand:
		return rowsOf(n.Input) * float64(len(n.Rows))
	case *plan.Unnest:
		return rowsOf(n.Input) * typicalElements
	case *plan.Limit:
		return limited(rowsOf(n.Input), n.Count)
	case *plan.Sort:
		return limited(rowsOf(n.Input), n.Count)
	case *plan.Join:
		return e.join(n)
	case *plan.Aggregate:
		keys := make([]*expr.Expr, len(n.GroupBy))
		for i, key := range n.GroupBy {
			keys[i] = key.Expr
			e.derive(key.Column, key.Expr)
		}
		return e.groups(keys, rowsOf(n.Input))
	}
	return rowsOf(*node.Inputs()[0])
}

func limited(rows float64, count int64) float64 {
	if count == plan.NoLimit {
		return rows
	}
	return min(rows, float64(count))
}

func (e *Estimator) scan(n *plan.Scan) float64 {
	if rows, known := e.scans[n]; known || e.err != nil {
		return rows
	}
	var s stats.Scan
	if e.samples != nil {
		s, e.err = e.samples.Estimate(e.ctx, e.tables, e.functions, n, e.keys)
	} else {
		s, _, e.err = stats.Count(e.ctx, e.tables, n)
	}
	rows := max(s.Rows*e.share(s.Unjudged...), 1)
	for id, c := range s.Columns {
		e.columns[id] = column{c, n, rows, max(s.TableRows, 1)}
	}
	e.scans[n], n.TableRows, n.TableSplits = rows, s.TableRows, s.Splits
	return rows
}

// derive gives a new column what is known of the one column that it is computed from.
func (e *Estimator) derive(c expr.Column, from *expr.Expr) {
	if source, known := e.describe(from); known {
		e.columns[c.ID] = source
	}
}

func (e *Estimator) describe(x *expr.Expr) (column, bool) {
	if x = x.Uncast(); x.Op == expr.ColumnRef {
		c, known := e.columns[x.ID]
		return c, known
	}
	used := expr.Used(x)
	if used.Len() == 0 && !x.IsVolatile() {
		return column{Column: stats.Column{Distinct: 1}, rows: 1, tableRows: 1}, true
	}
	for id := range used.All() {
		c, known := e.columns[id]
		c.Ranged = false
		return c, known && used.Len() == 1
	}
	return column{}, false
}

// describeAmong is describe, with a value that is unknown taken to be a key of the rows at hand.
func (e *Estimator) describeAmong(x *expr.Expr, rows float64) column {
	if c, known := e.describe(x); known {
		return c
	}
	return column{Column: stats.Column{Distinct: rows}, rows: rows, tableRows: rows}
}

func (e *Estimator) union(n *plan.Union) (rows float64) {
	for _, branch := range n.Branches {
		rows += rowsOf(branch.Input)
	}
	for i, c := range n.Output {
		merged := column{origin: n, rows: rows}
		merged.Ranged, merged.Lo, merged.Hi = true, math.Inf(1), math.Inf(-1)
		for _, branch := range n.Branches {
			b := e.describeAmong(branch.Columns[i].Ref(), rowsOf(branch.Input))
			merged.Ranged, merged.Lo, merged.Hi = merged.Ranged && b.Ranged, min(merged.Lo, b.Lo), max(merged.Hi, b.Hi)
			merged.Distinct, merged.tableRows = max(merged.Distinct, b.Distinct), merged.tableRows+b.tableRows
		}
		e.columns[c.ID] = merged
	}
	return rows
}

// groups estimates the distinct values of keys among rows. Keys from one table cannot have more
// combinations than that table has rows.
func (e *Estimator) groups(keys []*expr.Expr, rows float64) float64 {
	var origins []plan.Node
	combinations := map[plan.Node]float64{}
	for _, key := range keys {
		c := e.describeAmong(key, rows)
		if _, seen := combinations[c.origin]; !seen {
			origins, combinations[c.origin] = append(origins, c.origin), 1
		}
		combinations[c.origin] = max(combinations[c.origin], min(combinations[c.origin]*c.Distinct, c.rows))
	}
	groups := 1.0
	for _, origin := range origins {
		groups *= combinations[origin]
	}
	return min(groups, rows)
}

// KnowsGroups reports whether the estimate of an aggregate rests on samples of its keys.
func (e *Estimator) KnowsGroups(n *plan.Aggregate) bool {
	for _, key := range n.GroupBy {
		if _, known := e.describe(key.Expr); !known {
			return false
		}
	}
	return len(n.GroupBy) > 0
}

// share guesses the part of the rows that satisfy all predicates.
func (e *Estimator) share(predicates ...*expr.Expr) float64 {
	share := 1.0
	for _, p := range predicates {
		switch p.Op {
		case expr.And:
			share *= e.share(p.Args...)
		case expr.Or:
			rest := 1.0
			for _, arg := range p.Args {
				rest *= 1 - e.share(arg)
			}
			share *= 1 - rest
		case expr.Not:
			share *= max(1-e.share(p.Args[0]), equalShare)
		case expr.Eq, expr.Same:
			share *= max(min(e.shareOfValue(p.Args[0]), e.shareOfValue(p.Args[1])), 1e-12)
		case expr.Ne:
			share *= 1 - equalShare
		case expr.In:
			share *= min(e.shareOfValue(p.Args[0])*float64(len(p.Args)-1), otherShare)
		case expr.IsNull:
			share *= equalShare
		case expr.Lt, expr.Le, expr.Gt, expr.Ge:
			share *= rangeShare
		default:
			share *= otherShare
		}
	}
	return share
}

func (e *Estimator) shareOfValue(x *expr.Expr) float64 {
	if c, known := e.describe(x); known {
		return 1 / max(min(c.Distinct, c.rows), 1)
	}
	return equalShare
}
