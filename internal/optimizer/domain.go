package optimizer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
)

// A domain is the distinct values that the outer columns of a subquery take.
//
// The subquery is joined with it as low as it has to be, and every operator above then works on each
// value apart: aggregates group by it, windows partition by it (Neumann and Kemper, "Unnesting
// Arbitrary Queries", 2015). The left input is shared and not repeated, since a LIMIT or rand() in it
// could otherwise give the domain other rows than the join.
type domain struct {
	*optimizer
	source    *plan.Shared
	outer     []expr.Column
	positions []int // of outer in source
}

// joinOnDomain replaces a dependent join with one on the outer columns.
func (o *optimizer) joinOnDomain(n *plan.Join, outer expr.ColumnSet) plan.Node {
	d := &domain{optimizer: o}
	scan := &plan.SharedScan{Output: slices.Clone(n.Left.Columns())}
	for i, c := range scan.Output {
		if scan.Positions = append(scan.Positions, i); outer.Has(c.ID) {
			d.outer, d.positions = append(d.outer, c), append(d.positions, i)
		}
	}
	if len(d.outer) != outer.Len() {
		o.fail(errs.Internal("a subquery refers to a column that no enclosing query has"))
		return n
	}
	d.source = o.share(n.Left, o.renew(n.Left))
	scan.Source = d.source.ID
	right, values := d.spread(n.Right)
	n.Left, n.Right, n.Conditions = scan, right, slices.Concat(sameValues(d.outer, values), n.Conditions)
	return n
}

func (o *optimizer) share(root plan.Node, columns []expr.Column) *plan.Shared {
	shared := &plan.Shared{ID: o.query.NewID(), Root: root, Columns: columns, Rounds: o.roundsRead(root)}
	o.query.Shared = append(o.query.Shared, shared)
	return shared
}

func sameValues(left, right []expr.Column) []*expr.Expr {
	conditions := make([]*expr.Expr, len(left))
	for i := range left {
		conditions[i] = expr.Predicate(expr.Same, left[i].Ref(), right[i].Ref())
	}
	return conditions
}

// read returns a new node that yields the domain.
func (d *domain) read() (plan.Node, []expr.Column) {
	values := d.freshColumns(d.outer)
	scan := &plan.SharedScan{Source: d.source.ID, Output: slices.Clone(values), Positions: slices.Clone(d.positions)}
	return &plan.Aggregate{Input: scan, GroupBy: plan.Pass(values...)}, values
}

func (d *domain) isFree(n plan.Node) bool {
	return !plan.OuterColumns(n).Intersects(expr.SetOf(d.outer))
}

// binding maps the outer columns to those that hold the domain's values.
func (d *domain) binding(values []expr.Column) substitution {
	s := make(substitution, len(values))
	for i, c := range d.outer {
		s[c.ID] = values[i].Ref()
	}
	return s
}

// spread returns the rows of node for every value of the domain, and the columns that tell which.
func (d *domain) spread(node plan.Node) (plan.Node, []expr.Column) {
	if d.isFree(node) {
		all, values := d.read()
		if isOneRow(node) {
			return all, values
		}
		return &plan.Join{Left: node, Right: all}, values
	}
	switch n := node.(type) {
	case *plan.Join:
		return d.spreadJoin(n)
	case *plan.Limit:
		return d.spread(d.numberRows(n))
	case *plan.Sort:
		return d.spread(n.Input)
	case *plan.Aggregate:
		if n.Sets != nil {
			return d.spread(d.expandSets(n))
		}
	case *plan.Union:
		values := d.freshColumns(d.outer)
		for i, branch := range n.Branches {
			input, own := d.spread(branch.Input)
			n.Branches[i] = plan.Branch{Input: input, Columns: slices.Concat(branch.Columns, own)}
		}
		n.Output = slices.Concat(n.Output, values)
		return n, values
	case *plan.Recursive:
		return d.spreadRecursion(n)
	}

	input := node.Inputs()[0]
	var values []expr.Column
	*input, values = d.spread(*input)
	substituteIn(node, d.binding(values))
	switch n := node.(type) {
	case *plan.Project:
		n.Assignments = append(n.Assignments, plan.Pass(values...)...)
	case *plan.Window:
		n.PartitionBy = append(n.PartitionBy, expr.Refs(values)...)
	case *plan.Expand:
		for i, row := range n.Rows {
			n.Rows[i] = slices.Concat(row, expr.Refs(values))
		}
		values = d.freshColumns(values)
		n.Output = slices.Concat(n.Output, values)
	case *plan.Aggregate:
		hadGroups := len(n.GroupBy) > 0
		if n.GroupBy = append(n.GroupBy, plan.Pass(values...)...); !hadGroups {
			all, every := d.read()
			return d.joinGroups(all, n, sameValues(every, values)), every
		}
	}
	return node, values
}

func (d *domain) spreadJoin(n *plan.Join) (plan.Node, []expr.Column) {
	mirror(n)
	var values []expr.Column
	switch {
	case n.Kind == plan.FullOuter:
		return d.spreadFullJoin(n)
	case n.Kind == plan.Inner && d.isFree(n.Left) && !plan.OuterColumns(n.Right).Intersects(columnsOf(n.Left)):
		n.Right, values = d.spread(n.Right)
	default:
		// The right input now depends on the left one instead, and has its own turn later.
		n.Left, values = d.spread(n.Left)
		binding := d.binding(values)
		plan.Walk(n.Right, func(below plan.Node) { substituteIn(below, binding) })
	}
	substituteIn(n, d.binding(values))
	return n, values
}

func (d *domain) spreadFullJoin(n *plan.Join) (plan.Node, []expr.Column) {
	var left, right []expr.Column
	n.Left, left = d.spread(n.Left)
	n.Right, right = d.spread(n.Right)
	substituteIn(n, d.binding(left))
	n.Conditions = append(n.Conditions, sameValues(left, right)...)
	values := d.freshColumns(d.outer)
	either := make([]plan.Assignment, len(values))
	for i, c := range values {
		either[i] = plan.Assignment{Column: c, Expr: expr.New(expr.Coalesce, c.Type, left[i].Ref(), right[i].Ref())}
	}
	return extended(n, either...), values
}

// spreadRecursion runs the recursions of all values side by side. Each row carries its value from round to round.
func (d *domain) spreadRecursion(n *plan.Recursive) (plan.Node, []expr.Column) {
	// ownRows keeps those rows of the last round that belong to some value.
	ownRows := func(scan *plan.SharedScan, value []expr.Column) []*expr.Expr {
		carried := d.freshColumns(d.outer)
		for i, c := range carried {
			scan.Output, scan.Positions = append(scan.Output, c), append(scan.Positions, len(n.Output)+i)
		}
		return sameValues(value, carried)
	}
	var correlate func(place *plan.Node)
	correlate = func(place *plan.Node) {
		for _, input := range (*place).Inputs() {
			correlate(input)
		}
		if scan, ok := (*place).(*plan.SharedScan); ok && scan.Source == n.ID {
			*place = filtered(scan, ownRows(scan, d.outer))
		}
	}
	correlate(&n.Step.Input)
	anchor, first := d.spread(n.Anchor.Input)
	step, next := d.spread(n.Step.Input)
	// An aggregate would go on yielding rows for a value whose own recursion has ended.
	running := &plan.SharedScan{Source: n.ID}
	step = &plan.Join{Kind: plan.LeftSemi, Left: step, Right: running, Conditions: ownRows(running, next)}
	values := d.freshColumns(d.outer)
	n.Anchor = plan.Branch{Input: anchor, Columns: slices.Concat(n.Anchor.Columns, first)}
	n.Step = plan.Branch{Input: step, Columns: slices.Concat(n.Step.Columns, next)}
	n.Output = slices.Concat(n.Output, values)
	return n, values
}
