package plan

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
)

// An Aggregate yields one row for each group. Without GroupBy that is exactly one row.
type Aggregate struct {
	Notes
	Input   Node
	GroupBy []Assignment
	Calls   []Call
	// Sets, unless nil, lists the grouping sets as positions in GroupBy, whose columns must then be
	// new ones: they are NULL in the sets that lack them. SetIndex, an INT, tells each row's set.
	// The optimizer replaces them, and DISTINCT calls, with plain aggregates.
	Sets     [][]int
	SetIndex expr.Column
}

// A Call applies an aggregate or analytic function.
type Call struct {
	Column   expr.Column
	Function string
	Args     []*expr.Expr // none for count(*)
	Distinct bool
	Filter   *expr.Expr // nil, or the rows to include
	OrderBy  []SortKey  // the order in which the function sees its rows
}

func (p places) call(c *Call) places { return p.list(c.Args).one(&c.Filter).sortKeys(c.OrderBy) }

func (n *Aggregate) Inputs() []*Node { return []*Node{&n.Input} }
func (n *Aggregate) Columns() []expr.Column {
	columns := assigned(n.GroupBy)
	for _, c := range n.Calls {
		columns = append(columns, c.Column)
	}
	if n.Sets != nil {
		columns = append(columns, n.SetIndex)
	}
	return columns
}
func (n *Aggregate) Exprs() []**expr.Expr {
	p := places{}.assignments(n.GroupBy)
	for i := range n.Calls {
		p = p.call(&n.Calls[i])
	}
	return p
}

// A Window adds a column for each call to the rows of its input.
type Window struct {
	Notes
	Input       Node
	PartitionBy []*expr.Expr
	OrderBy     []SortKey
	Calls       []WindowCall
	// RankLimit, if above 0, says that rows whose rank() exceeds it are dropped by a filter above
	// and affect no call on the others, so they may be dropped early.
	RankLimit int64
}

// A WindowCall is a Call over a frame of rows.
type WindowCall struct {
	Call
	IgnoreNulls bool
	Frame       Frame
}

// A Frame is always spelled out: the default one with ORDER BY is RANGE from Unbounded to
// CurrentRow, and without it, from Unbounded to Unbounded.
type Frame struct {
	Rows       bool // ROWS rather than RANGE
	Start, End Bound
}

// A BoundKind says how one end of a frame is found.
type BoundKind uint8

// The kinds of bound.
const (
	Unbounded BoundKind = iota
	CurrentRow
	Offset
)

// A Bound is one end of a frame.
type Bound struct {
	Kind BoundKind
	// Rows is the Offset of a ROWS frame, negative for PRECEDING.
	Rows int64
	// Value is the Offset of a RANGE frame: the only ORDER BY key with the distance already added
	// or subtracted, in a type that stores values as the key's does.
	Value *expr.Expr
}

func (n *Window) Inputs() []*Node { return []*Node{&n.Input} }
func (n *Window) Columns() []expr.Column {
	columns := n.Input.Columns()
	if _, fresh := n.Input.(*Window); !fresh {
		columns = slices.Clone(columns)
	}
	for _, c := range n.Calls {
		columns = append(columns, c.Column)
	}
	return columns
}
func (n *Window) Exprs() []**expr.Expr {
	p := places{}.list(n.PartitionBy).sortKeys(n.OrderBy)
	for i := range n.Calls {
		c := &n.Calls[i]
		p = p.call(&c.Call).one(&c.Frame.Start.Value).one(&c.Frame.End.Value)
	}
	return p
}
