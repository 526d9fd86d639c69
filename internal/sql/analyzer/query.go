package analyzer

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/types"
)

// A result is the plan of a query. The node may have more columns than the outputs.
type result struct {
	node    plan.Node
	outputs []output
}

// An output is a column of a result. Its Name is what an enclosing query calls it.
type output struct {
	expr.Column
	label string
}

func (r result) columns() []expr.Column {
	columns := make([]expr.Column, len(r.outputs))
	for i, out := range r.outputs {
		columns[i] = out.Column
	}
	return columns
}

// relation presents the result as a table without a name.
func (r result) relation() *relation {
	table := &relation{columns: make([]column, len(r.outputs))}
	for i, out := range r.outputs {
		table.columns[i] = column{name: out.Name, label: out.label, value: out.Ref()}
	}
	return table
}

// withColumns returns a result with r's names and labels, and other columns.
func (r result) withColumns(node plan.Node, columns []expr.Column) result {
	outputs := slices.Clone(r.outputs)
	for i, c := range columns {
		outputs[i].ID, outputs[i].Type = c.ID, c.Type
	}
	return result{node, outputs}
}

// oneRow returns the input of a SELECT without FROM.
func oneRow() plan.Node { return &plan.Values{Rows: [][]*expr.Expr{{}}} }

// query analyzes a query that may refer to the columns of outer.
func (a *analyzer) query(q *ast.Query, outer *scope) (result, error) {
	a.depth++
	defer func(enclosing *commonTable) { a.depth, a.commonTables = a.depth-1, enclosing }(a.commonTables)
	if err := a.checkSize(q); err != nil {
		return result{}, err
	}
	defined, err := a.defineCommonTables(q.With, outer)
	if err != nil {
		return result{}, err
	}
	r, err := a.orderedBody(q, outer)
	if err != nil {
		return result{}, err
	}
	if r.node, err = a.limit(q, r.node); err != nil {
		return result{}, err
	}
	return r, a.checkUnused(defined)
}

func (a *analyzer) checkSize(at ast.Node) error {
	a.blocks++
	switch {
	case a.depth > maxQueryDepth:
		return a.errorf(at, "queries and views are nested too deeply; the limit is %d levels", maxQueryDepth)
	case a.blocks > maxBlocks || a.plan.LastID > maxColumns:
		return a.errorf(at, "the query is too large with its views and common tables written out; "+
			"the limits are %d subqueries and %d columns", maxBlocks, maxColumns)
	}
	return a.ctx.Err()
}

func (a *analyzer) orderedBody(q *ast.Query, outer *scope) (result, error) {
	if s, ok := q.Body.(*ast.Select); ok {
		return a.selectBlock(s, q.OrderBy, outer)
	}
	r, err := a.body(q.Body, outer)
	if err != nil || q.OrderBy == nil {
		return r, err
	}
	sorted, err := a.sortResult(q, r, outer)
	// To Impala this ORDER BY belongs to the last operand, where without a LIMIT it has no effect.
	if operation, ok := q.Body.(*ast.SetOperation); ok && err != nil && q.Limit == nil && q.Offset == nil {
		if last, ok := operation.Operands[len(operation.Operands)-1].(*ast.Select); ok {
			if _, operandErr := a.selectBlock(last, q.OrderBy, outer); operandErr == nil {
				return r, nil
			}
		}
	}
	return sorted, err
}

func (a *analyzer) body(body ast.QueryBody, outer *scope) (result, error) {
	switch body := body.(type) {
	case *ast.Select:
		return a.selectBlock(body, nil, outer)
	case *ast.Values:
		return a.values(body, outer)
	case *ast.SetOperation:
		return a.setOperation(body, outer)
	}
	return a.query(body.(*ast.Query), outer)
}

// sortResult orders a result by expressions over its outputs.
func (a *analyzer) sortResult(q *ast.Query, r result, outer *scope) (result, error) {
	table := r.relation()
	b := a.newBlock(source{r.node, []*relation{table}}, outer)
	b.items = table.columns
	binder := b.binder("ORDER BY")
	keys, err := b.orderKeys(binder, q.OrderBy)
	if err != nil {
		return result{}, err
	}
	return b.finish(r.node, keys, false, q)
}

func (a *analyzer) limit(q *ast.Query, input plan.Node) (plan.Node, error) {
	if q.Limit == nil && q.Offset == nil {
		return input, nil
	}
	limit := &plan.Limit{Input: input, Count: plan.NoLimit}
	var err error
	if q.Limit != nil {
		if limit.Count, err = a.count(q.Limit, "LIMIT"); err != nil {
			return nil, err
		}
	}
	if q.Offset != nil {
		limit.Offset, err = a.count(q.Offset, "OFFSET")
	}
	if q.WithTies && limit.Count > 0 {
		a.keepTies(limit)
	}
	return limit, err
}

// keepTies replaces the count of a limit with a test of each row's rank, below the sort.
func (a *analyzer) keepTies(limit *plan.Limit) {
	// Without a Sort every key was constant, so all rows tie.
	if sorted, ok := limit.Input.(*plan.Sort); ok && limit.Offset+limit.Count > 0 {
		rank := plan.Call{Column: a.plan.NewColumn("rank", types.BigInt), Function: "rank"}
		ranked := &plan.Window{Input: sorted.Input, OrderBy: slices.Clone(sorted.Keys), Calls: []plan.WindowCall{{Call: rank}}}
		last := expr.NewLiteral(types.BigInt, types.IntValue(limit.Offset+limit.Count))
		sorted.Input = filter(ranked, expr.Predicate(expr.Le, rank.Column.Ref(), last))
	}
	limit.Count = plan.NoLimit
}

// A projection collects the assignments of a Project or the groups of an Aggregate, each once.
type projection struct {
	*analyzer
	input       expr.ColumnSet // the columns that can be passed through
	assignments []plan.Assignment
	byHash      map[uint64][]int // positions in assignments
}

func (a *analyzer) newProjection(input []expr.Column) *projection {
	return &projection{analyzer: a, input: expr.SetOf(input), byHash: make(map[uint64][]int)}
}

// index returns the position of the assignment of e, or -1. Of several calls of rand(), it prefers
// the very one that an alias names.
func (p *projection) index(e *expr.Expr) int {
	equal := -1
	for _, i := range p.byHash[e.Hash()] {
		if known := p.assignments[i].Expr; known == e {
			return i
		} else if equal < 0 && known.Equal(e) {
			equal = i
		}
	}
	return equal
}

// add returns the position of the assignment of e, which it makes if there is none.
func (p *projection) add(name string, e *expr.Expr) int {
	if i := p.index(e); i >= 0 && (p.assignments[i].Expr == e || !e.IsVolatile()) {
		return i
	}
	return p.addNew(name, e)
}

// addNew makes an assignment of e with a column of its own.
func (p *projection) addNew(name string, e *expr.Expr) int {
	i, c, hash := len(p.assignments), e.Column(), e.Hash()
	if e.Op != expr.ColumnRef || !p.input.Has(e.ID) || p.index(e) >= 0 {
		c = p.derive(name, e.Type, e)
	}
	p.byHash[hash] = append(p.byHash[hash], i)
	p.assignments = append(p.assignments, plan.Assignment{Column: c, Expr: e})
	return i
}

// column is add that returns the column.
func (p *projection) column(name string, e *expr.Expr) expr.Column {
	i := p.add(name, e)
	return p.assignments[i].Column
}

// replace rewrites e over the projection's columns, as far as they cover it.
func (p *projection) replace(e *expr.Expr) *expr.Expr {
	if i := p.index(e); i >= 0 {
		return p.assignments[i].Column.Ref()
	}
	return p.replaceArgs(e)
}

// replaceArgs leaves literals alone: the 1 in x + 1 has nothing to do with a constant in GROUP BY.
func (p *projection) replaceArgs(e *expr.Expr) *expr.Expr {
	return e.MapArgs(func(arg *expr.Expr) *expr.Expr {
		if arg.Op == expr.Literal {
			return arg
		}
		return p.replace(arg)
	})
}

// distinct removes duplicate rows.
func (a *analyzer) distinct(r result) result {
	groups := a.newProjection(r.columns())
	for _, out := range r.outputs {
		groups.add(out.Name, out.Ref())
	}
	return result{&plan.Aggregate{Input: r.node, GroupBy: groups.assignments}, r.outputs}
}

func filter(input plan.Node, predicate *expr.Expr) plan.Node {
	conjuncts := expr.Conjuncts(predicate)
	if len(conjuncts) == 0 {
		return input
	}
	return &plan.Filter{Input: input, Conjuncts: conjuncts}
}
