package optimizer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
)

// distribute puts exchanges into a plan that is to run on several nodes.
func (o *optimizer) distribute() error {
	options := o.functions.Options
	if o.executors == 0 || options.NumNodes == 1 || o.scannedRows(o.query.Nodes()) < float64(options.SingleNodeRows) {
		return nil
	}
	for _, root := range o.query.Roots() {
		if root == &o.query.Root && o.query.Storing != nil && o.query.Root.Info().EstimatedRows >= spreadWriteRows {
			gather(root, o.placeWrite(o.query))
		} else if !o.readsLastRound(*root) { // an exchange runs only once
			gather(root, o.place(root))
		}
	}
	return nil
}

// spreadWriteRows is the size from which executors make a write's files. A smaller one makes fewer on one node.
const spreadWriteRows = 100_000

// placeWrite sends the rows of each partition to one executor, which sorts them and makes their files.
func (o *optimizer) placeWrite(q *plan.Query) spread {
	var from spread
	if n, ok := q.Root.(*plan.Sort); ok && n.SerialRows > 0 {
		var keys []*expr.Expr
		for _, key := range n.Keys[:min(q.Storing.PartitionKeys, len(n.Keys))] {
			keys = append(keys, key.Expr)
		}
		if from = o.place(&n.Input); len(keys) > 0 {
			from = together(&n.Input, from, keys)
		}
	} else {
		from = o.place(&q.Root)
	}
	if from.divided {
		write := &plan.Write{Notes: *q.Root.Info(), Input: q.Root, Stored: expr.Refs(q.Output[:q.Storing.Columns])}
		if q.Root, q.Output = write, q.Output[q.Storing.Columns:]; q.Storing.Conditional {
			write.When = q.Output[0].Ref()
		}
	}
	return from
}

func (o *optimizer) scannedRows(nodes []plan.Node) (rows float64) {
	for _, node := range nodes {
		if n, ok := node.(*plan.Scan); ok {
			rows += n.TableRows
		}
	}
	return rows
}

// place adds the exchanges at and below a node, and returns where its rows are.
func (o *optimizer) place(place *plan.Node) spread {
	switch n := (*place).(type) {
	case *plan.Scan:
		n.Divided = true
		return spread{divided: true, source: n}
	case *plan.Filter, *plan.Project, *plan.Unnest, *plan.Fold, *plan.Expand, *plan.Barrier:
		return o.place(n.Inputs()[0])
	case *plan.Limit:
		from := o.place(&n.Input)
		if from.divided && n.Count != plan.NoLimit && n.Offset+n.Count >= 0 {
			n.Input = &plan.Limit{Notes: n.Notes, Input: n.Input, Count: n.Offset + n.Count}
		}
		return gather(&n.Input, from)
	case *plan.Sort:
		return o.placeSort(place, n)
	case *plan.Window:
		return together(&n.Input, o.inPlace(o.place(&n.Input), n.PartitionBy, n.Input.Info().EstimatedRows), n.PartitionBy)
	case *plan.Union:
		return o.placeUnion(n)
	case *plan.Aggregate:
		return o.placeAggregate(place, n)
	case *plan.Join:
		return o.placeJoin(n)
	}
	return spread{} // literal rows, shared subplans and all of a recursion are on the coordinator
}

// placeSort sorts on each executor, and merges on the coordinator.
func (o *optimizer) placeSort(place *plan.Node, n *plan.Sort) spread {
	from := o.place(&n.Input)
	if !from.divided || n.SerialRows > 0 || slices.ContainsFunc(n.Keys, func(key plan.SortKey) bool { return key.Expr.IsVolatile() }) {
		return gather(&n.Input, from)
	}
	merge := exchange(place, from, plan.Gather)
	for _, key := range n.Keys {
		merge.Keys, merge.Order = append(merge.Keys, key.Expr), append(merge.Order, key.Order())
	}
	if n.Offset > 0 || n.Count != plan.NoLimit {
		*place = &plan.Limit{Notes: n.Notes, Input: merge, Offset: n.Offset, Count: n.Count}
	}
	if n.Count != plan.NoLimit && n.Offset+n.Count >= 0 {
		n.Count += n.Offset
	} else {
		n.Count = plan.NoLimit
	}
	n.Offset = 0
	return spread{}
}

func (o *optimizer) placeUnion(n *plan.Union) spread {
	var spreads []spread
	for _, input := range n.Inputs() {
		spreads = append(spreads, o.place(input))
	}
	divided := slices.ContainsFunc(spreads, func(s spread) bool { return s.divided })
	for i, input := range n.Inputs() {
		if divided && !spreads[i].divided {
			shuffle(input, spreads[i], nil, 0)
		}
	}
	return spread{divided: divided}
}

// placeAggregate aggregates each executor's own rows first, if that leaves clearly fewer to send.
func (o *optimizer) placeAggregate(place *plan.Node, n *plan.Aggregate) spread {
	from, keys := o.place(&n.Input), assignedExprs(n.GroupBy)
	from = o.inPlace(from, keys, n.EstimatedRows)
	if from.divided && from.keysAmong(keys) == nil && (n.EstimatedRows < 0.8*n.Input.Info().EstimatedRows || !o.estimator.KnowsGroups(n)) {
		if parts, finals, ok := o.splitCalls(n.Calls); ok {
			local := &plan.Aggregate{Notes: n.Notes, Input: n.Input, GroupBy: n.GroupBy}
			n.Input, n.GroupBy = local, plan.Pass(local.Columns()...)
			local.Calls, n.Calls = o.inParts(parts)
			*place, keys = extended(n, finals...), assignedExprs(n.GroupBy)
			*(*place).Info() = n.Notes
		}
	}
	return together(&n.Input, from, keys)
}

func assignedExprs(assignments []plan.Assignment) []*expr.Expr {
	exprs := make([]*expr.Expr, len(assignments))
	for i, a := range assignments {
		exprs[i] = a.Expr
	}
	return exprs
}
