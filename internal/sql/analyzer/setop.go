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

// commonType returns the type that column i of all rows can take.
func commonType(rows [][]*expr.Expr, i int) (common types.Type, err error) {
	for _, row := range rows {
		if common, err = function.CommonType(common, row[i].Type); err != nil {
			return common, errs.Query("column %d has no type that suits all its rows: %w", i+1, err)
		}
	}
	return common, nil
}

// unifyRows casts the rows in place so that each column has one type, and returns the types.
// choose, unless it is nil, picks the type in place of commonType.
func (a *analyzer) unifyRows(rows [][]*expr.Expr, choose func([][]*expr.Expr, int) (types.Type, error)) ([]types.Type, error) {
	if choose == nil {
		choose = commonType
	}
	common := make([]types.Type, len(rows[0]))
	for i := range common {
		var err error
		if common[i], err = choose(rows, i); err != nil {
			return nil, err
		}
		for _, row := range rows {
			if !row[i].Type.Equal(common[i]) {
				if row[i], err = function.Cast(a.functions, row[i], common[i]); err != nil {
					return nil, err
				}
			}
		}
	}
	return common, nil
}

// project returns r with other values for its outputs.
func (a *analyzer) project(r result, values []*expr.Expr) result {
	if !slices.ContainsFunc(values, func(e *expr.Expr) bool { return e.Op != expr.ColumnRef }) {
		return r
	}
	p := a.newProjection(r.columns())
	columns := make([]expr.Column, len(values))
	for i, value := range values {
		columns[i] = p.column(r.outputs[i].Name, value)
	}
	return r.withColumns(&plan.Project{Input: r.node, Assignments: p.assignments}, columns)
}

func (a *analyzer) bodies(bodies []ast.QueryBody, outer *scope) ([]result, error) {
	return mapErr(bodies, func(body ast.QueryBody) (result, error) { return a.body(body, outer) })
}

// unifyOperands gives the columns of some operands of a set operation the same types, in place.
func (a *analyzer) unifyOperands(op *ast.SetOperation, bodies []ast.QueryBody, operands []result) error {
	rows := make([][]*expr.Expr, len(operands))
	for i, r := range operands {
		if err := a.checkWidth(op, bodies[i], r, operands[0]); err != nil {
			return err
		}
		rows[i] = expr.Refs(r.columns())
	}
	if _, err := a.unifyRows(rows, func(rows [][]*expr.Expr, i int) (types.Type, error) {
		common, err := commonType(rows, i)
		// Under ALLOW_UNSAFE_CASTS, constant numbers and text meet as text, which loses nothing.
		if err != nil && !slices.ContainsFunc(operands, func(r result) bool {
			column := r.outputs[i]
			return !plan.FromLiterals(r.node, column.ID) || !column.Type.IsText() && !function.AllowsUnsafeCast(a.functions, column.Type, types.String)
		}) {
			return types.String, nil
		}
		return common, err
	}); err != nil {
		return a.locate(op, err)
	}
	for i, r := range operands {
		operands[i] = a.project(r, rows[i])
	}
	return nil
}

// unionOf is the UNION ALL of some operands.
func (a *analyzer) unionOf(op *ast.SetOperation, bodies []ast.QueryBody, operands []result) (result, error) {
	if err := a.unifyOperands(op, bodies, operands); err != nil {
		return result{}, err
	}
	return a.union(operands), nil
}

func (a *analyzer) checkWidth(op *ast.SetOperation, at ast.Node, operand, first result) error {
	if len(operand.outputs) != len(first.outputs) {
		return a.errorf(at, "this operand of %s has %s, but the first has %d", op.Op,
			plural(len(operand.outputs), "column"), len(first.outputs))
	}
	return a.checkSize(at)
}

func (a *analyzer) setOperation(op *ast.SetOperation, outer *scope) (result, error) {
	operands, err := a.bodies(op.Operands, outer)
	if err == nil {
		err = a.unifyOperands(op, op.Operands, operands)
	}
	if err != nil {
		return result{}, err
	}
	r := operands[0]
	switch op.Op {
	case ast.Union:
		r = a.union(operands)
	case ast.Except:
		// Taking away each in turn takes away their union, which needs one join instead of a tower of them.
		r = a.matchRows(op, r, a.union(operands[1:]))
	default:
		r = a.intersection(op, operands)
	}
	if !op.All {
		r = a.distinct(r)
	}
	return r, nil
}

// intersection pairs up halves, so that the plan stays shallow however many operands there are.
func (a *analyzer) intersection(op *ast.SetOperation, operands []result) result {
	if len(operands) == 1 {
		return operands[0]
	}
	half := (len(operands) + 1) / 2
	return a.matchRows(op, a.intersection(op, operands[:half]), a.intersection(op, operands[half:]))
}

func (a *analyzer) union(operands []result) result {
	if len(operands) == 1 {
		return operands[0]
	}
	node := &plan.Union{Output: a.copyColumns(operands[0])}
	for _, r := range operands {
		node.Branches = append(node.Branches, r.branch())
	}
	return operands[0].withColumns(node, node.Output)
}

func (r result) branch() plan.Branch { return plan.Branch{Input: r.node, Columns: r.columns()} }

// copyColumns returns new columns like the outputs of r.
func (a *analyzer) copyColumns(r result) []expr.Column {
	columns := make([]expr.Column, len(r.outputs))
	for i, out := range r.outputs {
		columns[i] = a.derive(out.Name, out.Type, out.Ref())
	}
	return columns
}

// matchRows keeps the rows of left that right has, or for EXCEPT, lacks. With ALL, the nth copy of a
// row matches only an nth copy.
func (a *analyzer) matchRows(op *ast.SetOperation, left, right result) result {
	join := &plan.Join{Kind: plan.LeftSemi, Left: left.node, Right: right.node}
	if op.Op == ast.Except {
		join.Kind = plan.LeftAnti
	}
	leftKeys, rightKeys := expr.Refs(left.columns()), expr.Refs(right.columns())
	if op.All {
		join.Left, leftKeys = a.numberCopies(left.node, leftKeys)
		join.Right, rightKeys = a.numberCopies(right.node, rightKeys)
	}
	for i, key := range leftKeys {
		join.Conditions = append(join.Conditions, expr.Predicate(expr.Same, key, rightKeys[i]))
	}
	return result{join, left.outputs}
}

func (a *analyzer) numberCopies(input plan.Node, keys []*expr.Expr) (plan.Node, []*expr.Expr) {
	number := plan.Call{Column: a.plan.NewColumn("copy", types.BigInt), Function: "row_number"}
	return &plan.Window{Input: input, PartitionBy: slices.Clone(keys), Calls: []plan.WindowCall{{Call: number}}},
		append(keys, number.Column.Ref())
}
