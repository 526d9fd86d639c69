package plan

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/sorting"
)

// A Route says where an Exchange sends each row.
type Route uint8

// The routes.
const (
	Gather    Route = iota // to the coordinator
	Broadcast              // to every executor
	Shuffle                // to the executor that the hash of Keys picks, or without keys, to any
)

func (r Route) String() string { return [...]string{"GATHER", "BROADCAST", "SHUFFLE"}[r] }

// An Exchange moves rows between nodes, and so cuts the plan into fragments. The fragment above a
// Gather, like the top of the plan, runs on the coordinator; those above the others run on every executor.
type Exchange struct {
	Notes
	Input Node
	Route Route
	Keys  []*expr.Expr
	// Striping, unless 0, makes a Shuffle go by the ranges of its one key, as in Scan.
	Striping int
	// Order, unless nil, makes a Gather merge inputs that are sorted by Keys, in these directions.
	Order []sorting.Order
	// FromCoordinator is set if Input runs on the coordinator rather than on every executor.
	FromCoordinator bool
}

func (n *Exchange) Columns() []expr.Column { return n.Input.Columns() }
func (n *Exchange) Inputs() []*Node        { return []*Node{&n.Input} }
func (n *Exchange) Exprs() []**expr.Expr   { return places{}.list(n.Keys) }

// IsDistributed reports whether the query has exchanges.
func (q *Query) IsDistributed() bool {
	return slices.ContainsFunc(q.Nodes(), func(n Node) bool {
		_, ok := n.(*Exchange)
		return ok
	})
}

// Nodes returns all nodes of the query, in an order that is the same in every copy of it.
func (q *Query) Nodes() []Node {
	var nodes []Node
	for _, root := range q.Roots() {
		Walk(*root, func(n Node) { nodes = append(nodes, n) })
	}
	return nodes
}
