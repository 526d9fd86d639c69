package analyzer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/types"
)

// subqueries holds the subqueries of some expressions, each as a join that still lacks its left
// input. The expression refers to the join's result; attach puts the join below the expression.
type subqueries struct {
	pending []*plan.Join
	results []expr.ColumnID // parallel to pending
}

func (s *subqueries) add(join *plan.Join, result expr.Column) *expr.Expr {
	s.pending, s.results = append(s.pending, join), append(s.results, result.ID)
	return result.Ref()
}

func (s *subqueries) definesAny(columns expr.ColumnSet) bool {
	return slices.ContainsFunc(s.results, columns.Has)
}

// partition splits conjuncts into those that need no pending subquery and those that do.
func (s *subqueries) partition(conjuncts []*expr.Expr) (plain, dependent []*expr.Expr) {
	for _, c := range conjuncts {
		if len(s.pending) > 0 && s.definesAny(expr.Used(c)) {
			dependent = append(dependent, c)
		} else {
			plain = append(plain, c)
		}
	}
	return plain, dependent
}

// used returns the columns that e refers to, also inside its subqueries.
func (s *subqueries) used(e *expr.Expr) expr.ColumnSet {
	used := expr.Used(e)
	// A subquery can use only the results of earlier ones, as in (SELECT ...) IN (SELECT ...).
	for i, join := range slices.Backward(s.pending) {
		if used.Has(s.results[i]) {
			used.AddUsed(join.Test)
			used = used.Union(plan.OuterColumns(join.Right))
		}
	}
	return used
}

// attach joins to input the pending subqueries that e needs.
func (s *subqueries) attach(input plan.Node, e *expr.Expr) plan.Node {
	if len(s.pending) == 0 {
		return input
	}
	used := s.used(e)
	for i := 0; i < len(s.pending); {
		if !used.Has(s.results[i]) {
			i++
			continue
		}
		join := s.pending[i]
		join.Left, input = input, join
		s.pending, s.results = slices.Delete(s.pending, i, i+1), slices.Delete(s.results, i, i+1)
	}
	return input
}

// attachFor is attach for all the expressions of a node.
func (s *subqueries) attachFor(input, user plan.Node) plan.Node {
	for _, place := range user.Exprs() {
		input = s.attach(input, *place)
	}
	return input
}

func (b *binder) subquery(q *ast.Query) (result, error) {
	if b.subqueries == nil {
		return result{}, errs.Query("a subquery is not allowed in %s", b.clause)
	}
	outer := *b.scope
	outer.binder = b
	return b.query(q, &outer)
}

func (b *binder) scalarSubquery(q *ast.Query) (*expr.Expr, error) {
	r, err := b.subquery(q)
	if err != nil {
		return nil, err
	}
	if len(r.outputs) != 1 {
		return nil, errs.Query("a subquery used as a value must have one column, not %d", len(r.outputs))
	}
	return b.onlyValue(r.node, r.outputs[0].Column)
}

// rowSubquery binds a subquery that is compared with a row. Several columns travel as one struct.
func (b *binder) rowSubquery(q *ast.Query) ([]*expr.Expr, error) {
	r, err := b.subquery(q)
	if err != nil {
		return nil, err
	}
	if len(r.outputs) == 1 {
		value, err := b.onlyValue(r.node, r.outputs[0].Column)
		return []*expr.Expr{value}, err
	}
	packed, err := function.Call(b.functions, "struct", expr.Refs(r.columns())...)
	if err != nil {
		return nil, err
	}
	column := b.plan.NewColumn("row", packed.Type)
	row, err := b.onlyValue(&plan.Project{Input: r.node, Assignments: []plan.Assignment{{Column: column, Expr: packed}}}, column)
	if err != nil {
		return nil, err
	}
	values := make([]*expr.Expr, len(r.outputs))
	for i := range values {
		values[i] = fieldAt(row, i)
	}
	return values, nil
}

// onlyValue stands for a column of a subquery that may have one row at most.
func (b *binder) onlyValue(rows plan.Node, value expr.Column) (*expr.Expr, error) {
	if b.inBranch && !plan.YieldsAtMostOneRow(rows) {
		return b.checkedWhenUsed(rows, value)
	}
	return b.subqueries.add(&plan.Join{Kind: plan.Single, Right: rows}, value), nil
}

// checkedWhenUsed binds a scalar subquery so that a second row is an error only where its value is
// asked for. The join would complain for every row, also those that take another branch.
func (b *binder) checkedWhenUsed(rows plan.Node, value expr.Column) (*expr.Expr, error) {
	some, count := b.plan.NewColumn(value.Name, value.Type), b.plan.NewColumn("count", types.BigInt)
	counted := &plan.Aggregate{Input: rows, Calls: []plan.Call{
		{Column: some, Function: "any_value", Args: []*expr.Expr{value.Ref()}}, {Column: count, Function: "count"}}}
	isSingle, err := function.Call(b.functions, "$at_most_one", count.Ref())
	if err != nil {
		return nil, err
	}
	b.subqueries.add(&plan.Join{Kind: plan.Single, Right: counted}, some)
	return expr.New(expr.Case, value.Type, isSingle, some.Ref(), expr.NewNull(value.Type)), nil
}

func (b *binder) mark(name string, right plan.Node, test *expr.Expr) *expr.Expr {
	join := &plan.Join{Kind: plan.Mark, Right: right, Mark: b.plan.NewColumn(name, types.Boolean), Test: test}
	return b.subqueries.add(join, join.Mark)
}

func (b *binder) exists(q *ast.Query) (*expr.Expr, error) {
	r, err := b.subquery(q)
	if err != nil {
		return nil, err
	}
	return b.mark("exists", r.node, nil), nil
}

// quantified binds operand op ANY (q), or with all set, op ALL, which is NOT ANY of the opposite.
func (b *binder) quantified(operand ast.Expr, op ast.Op, all bool, q *ast.Query) (*expr.Expr, error) {
	left, err := b.row(operand)
	if err != nil {
		return nil, err
	}
	r, err := b.subquery(q)
	if err != nil {
		return nil, err
	}
	if len(r.outputs) != len(left) {
		return nil, errs.Query("the subquery has %s, but is compared with %s", plural(len(r.outputs), "column"),
			plural(len(left), "value"))
	}
	opposite := all
	if all && op == ast.OpNe {
		op, opposite = ast.OpEq, false
	}
	test, err := negated(opposite)(b.compare(op, left, expr.Refs(r.columns())))
	if err != nil {
		return nil, err
	}
	return negated(all)(b.mark("in", r.node, test), nil)
}
