// Package plan is the tree of relational operators that the analyzer builds, the optimizer rewrites
// and the executor runs. It is plain data that encoding/gob can carry to another process.
//
// Columns are known by ID, never by position, and each ID is defined by one node. An expression may
// refer to the columns of its node's inputs. Until subqueries are decorrelated, one in the right
// input of a join may also refer to the left input of that join, at any depth.
//
// Nodes form a tree, with no node in two places, and rules change them in place.
package plan

import (
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/sorting"
	"github.com/oribi-sql/oribi/internal/types"
)

// A Query is the plan of one statement.
type Query struct {
	Root Node
	// Output lists the result's columns, named by their labels. Root defines them; one may repeat.
	Output []expr.Column
	// Scalars and Shared are subplans that refer to no outer column. Each runs when it is first needed,
	// and as a rule only then. Only the optimizer makes them.
	Scalars []*Scalar
	Shared  []*Shared
	// Storing is set for a write. If the optimizer adds a Write, it takes the stored columns out of Output.
	Storing *Storing
	// LastID is the highest ID in use.
	LastID expr.ColumnID
}

// NewID returns an ID that no column, parameter, subplan or filter of the query has.
func (q *Query) NewID() expr.ColumnID {
	q.LastID++
	return q.LastID
}

// NewColumn returns a column with a new ID.
func (q *Query) NewColumn(name string, t types.Type) expr.Column {
	return expr.Column{ID: q.NewID(), Name: name, Type: t}
}

// Roots returns the top of each of the query's trees.
func (q *Query) Roots() []*Node {
	roots := []*Node{&q.Root}
	for _, s := range q.Scalars {
		roots = append(roots, &s.Root)
	}
	for _, s := range q.Shared {
		roots = append(roots, &s.Root)
	}
	return roots
}

// SharedPlan returns the subplan that a SharedScan reads, or nil if it reads the last round of a recursion.
func (q *Query) SharedPlan(source expr.ColumnID) *Shared {
	for _, s := range q.Shared {
		if s.ID == source {
			return s
		}
	}
	return nil
}

// A Scalar is a subquery of at most one row. Params[i] is the ID of the expr.Param that stands for
// Columns[i]. They are NULL if there is no row, and a second row is an error.
type Scalar struct {
	Root    Node
	Columns []expr.Column
	Params  []expr.ColumnID
}

// A Shared is a subplan whose rows several SharedScans read.
type Shared struct {
	// Rounds lists the recursions whose last round it reads. It runs anew in each of their rounds.
	Rounds  []expr.ColumnID
	ID      expr.ColumnID
	Root    Node
	Columns []expr.Column
}

// A Node is an operator.
type Node interface {
	// Columns returns the node's output. The caller must not change it.
	Columns() []expr.Column
	// Inputs returns the places of its inputs, so that a rule can replace them.
	Inputs() []*Node
	// Exprs returns the places of its expressions, likewise. None holds nil.
	Exprs() []**expr.Expr
	// Info returns what the optimizer has noted on it.
	Info() *Notes
}

// Notes is embedded in every node.
type Notes struct {
	EstimatedRows float64
}

// Info implements Node.
func (n *Notes) Info() *Notes { return n }

// Walk visits n and all below it, parents first.
func Walk(n Node, visit func(Node)) {
	visit(n)
	for _, input := range n.Inputs() {
		Walk(*input, visit)
	}
}

// A SortKey is one term of an ordering.
type SortKey struct {
	Expr       *expr.Expr
	Descending bool
	NullsFirst bool
}

// Order returns the key's direction.
func (k SortKey) Order() sorting.Order {
	return sorting.Order{Descending: k.Descending, NullsFirst: k.NullsFirst}
}

// An Assignment defines a column by an expression. One that passes a column through defines nothing:
// its Column is the column that Expr refers to.
type Assignment struct {
	Column expr.Column
	Expr   *expr.Expr
}

// Pass returns the assignments that pass columns through.
func Pass(columns ...expr.Column) []Assignment {
	assignments := make([]Assignment, len(columns))
	for i, c := range columns {
		assignments[i] = Assignment{c, c.Ref()}
	}
	return assignments
}

// IsPass reports whether a passes a column through.
func (a Assignment) IsPass() bool { return a.Expr.Op == expr.ColumnRef && a.Expr.ID == a.Column.ID }

// places collects the addresses of a node's expressions.
type places []**expr.Expr

func (p places) one(e **expr.Expr) places {
	if *e == nil {
		return p
	}
	return append(p, e)
}

func (p places) list(exprs []*expr.Expr) places {
	for i := range exprs {
		p = append(p, &exprs[i])
	}
	return p
}

func (p places) assignments(assignments []Assignment) places {
	for i := range assignments {
		p = append(p, &assignments[i].Expr)
	}
	return p
}

func (p places) sortKeys(keys []SortKey) places {
	for i := range keys {
		p = append(p, &keys[i].Expr)
	}
	return p
}

func assigned(assignments []Assignment) []expr.Column {
	columns := make([]expr.Column, len(assignments))
	for i, a := range assignments {
		columns[i] = a.Column
	}
	return columns
}
