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

// A commonTable is an entry of a WITH clause, in a list of all those that are visible.
type commonTable struct {
	*ast.CommonTable
	previous  *commonTable
	recursive bool
	outer     *scope
	used      bool
	// self is set on the entry by which a recursive table refers to itself.
	self *recursion
}

// A recursion is what a recursive table's name means inside its own definition.
type recursion struct {
	id        expr.ColumnID
	lastRound *result // names and types only; nil until the anchor is analyzed
}

func (c *commonTable) find(name string) *commonTable {
	for c != nil && c.Name != name {
		c = c.previous
	}
	return c
}

func (a *analyzer) defineCommonTables(with *ast.With, outer *scope) (defined []*commonTable, err error) {
	if with == nil {
		return nil, nil
	}
	names := make(map[string]bool, len(with.Tables))
	for _, table := range with.Tables {
		if names[table.Name] {
			return nil, a.errorf(table, "WITH defines %s twice", table.Name)
		}
		names[table.Name] = true
		a.commonTables = &commonTable{CommonTable: table, previous: a.commonTables, recursive: with.Recursive, outer: outer}
		defined = append(defined, a.commonTables)
	}
	return defined, nil
}

// checkUnused reports the mistakes in common tables that nothing used.
func (a *analyzer) checkUnused(defined []*commonTable) error {
	for _, table := range slices.Backward(defined) {
		if !table.used {
			if _, err := a.expand(table); err != nil {
				return err
			}
		}
	}
	return nil
}

// expand analyzes one use of a common table.
func (a *analyzer) expand(table *commonTable) (source, error) {
	defer func(visible *commonTable) { a.commonTables = visible }(a.commonTables)
	table.used, a.commonTables = true, table.previous
	var r result
	var err error
	switch {
	case table.self != nil:
		r, err = a.lastRound(table)
	case table.recursive:
		r, err = a.recursiveTable(table)
	default:
		r, err = a.query(table.Query, table.outer)
	}
	if err != nil {
		return source{}, err
	}
	relation := r.relation()
	return single(r.node, relation), a.locate(table, relation.rename(ast.Alias{Name: table.Name, Columns: table.Columns}))
}

func (a *analyzer) lastRound(table *commonTable) (result, error) {
	shape := table.self.lastRound
	if shape == nil {
		return result{}, errs.Query("%s can refer to itself only in an operand of a UNION without ORDER BY or LIMIT", table.Name)
	}
	scan := &plan.SharedScan{Source: table.self.id, Output: a.copyColumns(*shape)}
	for i := range scan.Output {
		scan.Positions = append(scan.Positions, i)
	}
	return shape.withColumns(scan, scan.Output), nil
}

// recursiveTable analyzes a table of WITH RECURSIVE, which need not in fact refer to itself.
func (a *analyzer) recursiveTable(table *commonTable) (result, error) {
	self := &commonTable{CommonTable: table.CommonTable, previous: table.previous, self: &recursion{id: a.plan.NewID()}}
	a.commonTables = self
	q := table.Query
	for inner, ok := q.Body.(*ast.Query); ok && q.With == nil && !q.HasClauses(); inner, ok = q.Body.(*ast.Query) {
		q = inner // it was in parentheses
	}
	union, ok := q.Body.(*ast.SetOperation)
	if !ok || union.Op != ast.Union || q.HasClauses() {
		return a.query(q, table.outer)
	}
	if _, err := a.defineCommonTables(q.With, table.outer); err != nil {
		return result{}, err
	}
	var anchors []result
	var anchorBodies, stepBodies []ast.QueryBody
	for _, body := range union.Operands {
		self.used = false
		switch r, err := a.body(body, table.outer); {
		case self.used:
			stepBodies = append(stepBodies, body)
		case err != nil:
			return result{}, err
		default:
			anchors, anchorBodies = append(anchors, r), append(anchorBodies, body)
		}
	}
	if anchors == nil {
		return result{}, a.errorf(table, "%s needs an operand to start from, which does not refer to it", table.Name)
	}
	anchor, err := a.unionOf(union, anchorBodies, anchors)
	if err != nil {
		return result{}, err
	}
	if stepBodies == nil {
		if !union.All {
			anchor = a.distinct(anchor)
		}
		return anchor, nil
	}
	// Literals have the smallest type, so SELECT 1 UNION ALL SELECT n + 1 widens n round by round.
	const maxWidenings = 10
	for range maxWidenings {
		self.self.lastRound = &anchor
		steps, err := a.bodies(stepBodies, table.outer)
		if err != nil {
			return result{}, err
		}
		step, err := a.unionOf(union, stepBodies, steps)
		if err == nil {
			err = a.checkWidth(union, stepBodies[0], step, anchor)
		}
		if err != nil {
			return result{}, err
		}
		rows := [][]*expr.Expr{expr.Refs(anchor.columns()), expr.Refs(step.columns())}
		common, err := a.unifyRows(rows, recursiveType)
		if err != nil {
			return result{}, a.locate(union, err)
		}
		if slices.EqualFunc(anchor.outputs, common, func(out output, t types.Type) bool { return out.Type.Equal(t) }) {
			node := &plan.Recursive{ID: self.self.id, Output: a.copyColumns(anchor), Anchor: anchor.branch(),
				Step: a.project(step, rows[1]).branch(), Distinct: !union.All}
			return anchor.withColumns(node, node.Output), nil
		}
		anchor = a.project(anchor, rows[0])
	}
	return result{}, a.errorf(table, "the column types of %s keep growing; cast them in its recursive part", table.Name)
}

// recursiveType is commonType, except that a DECIMAL that grows at all gets every digit at once.
func recursiveType(rows [][]*expr.Expr, i int) (types.Type, error) {
	common, err := function.CommonType(rows[0][i].Type, rows[1][i].Type)
	if common.ID == types.DecimalID && !common.Equal(rows[0][i].Type) {
		common.Precision = types.MaxPrecision
	}
	return common, err
}
