package analyzer

import (
	"slices"
	"strconv"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
)

// A block is one SELECT while it is analyzed.
//
// All its clauses are first bound over the columns of FROM. An aggregate, an analytic call, a
// subquery or an UNNEST binds to a reference to a new column, and is noted here. The plan is then
// built from the bottom up, and each of those columns is defined below its first use.
type block struct {
	*analyzer
	scope *scope
	input expr.ColumnSet // the columns that exist before grouping
	items []column
	// itemPositions tells where each item was written, for errors found after binding.
	itemPositions []ast.Node

	subqueries subqueries
	// bySpelling holds the items with subqueries, which GROUP BY and ORDER BY may repeat. Bound again, they would be other columns.
	bySpelling map[string]*expr.Expr
	unnests    []plan.Collection
	grouping
	windows      []*plan.Window
	windowCalls  map[windowCallKey][]int // positions in the window's Calls
	numberings   []*plan.Window          // of equal values or ties, for the DISTINCT calls and GROUPS frames of windows
	namedWindows []ast.NamedWindow
	// aggregated and windowed hold the columns that stand for aggregates and for analytic calls.
	aggregated, windowed expr.ColumnSet
}

func (a *analyzer) newBlock(from source, outer *scope) *block {
	return &block{analyzer: a, scope: &scope{parent: outer, tables: from.tables}, input: expr.SetOf(from.node.Columns())}
}

// binder returns a binder for a clause that allows subqueries and nothing else special.
func (b *block) binder(clause string) *binder {
	return &binder{analyzer: b.analyzer, scope: b.scope, clause: clause, block: b, subqueries: &b.subqueries}
}

// lateBinder returns a binder for a clause that is evaluated after grouping.
func (b *block) lateBinder(clause string, allowWindows bool) *binder {
	binder := b.binder(clause)
	binder.allowAggregates, binder.allowWindows, binder.allowAliases = true, allowWindows, true
	return binder
}

// clauses are the bound predicates and sort keys of a block.
type clauses struct {
	where, having, qualify *expr.Expr
	order                  []plan.SortKey
}

func (a *analyzer) selectBlock(s *ast.Select, orderBy []ast.OrderItem, outer *scope) (result, error) {
	builder := &fromBuilder{analyzer: a, straight: s.StraightJoin}
	from := source{node: oneRow()}
	var err error
	if s.From != nil {
		if from, err = builder.tableRef(s.From, outer); err != nil {
			return result{}, err
		}
	}
	b := a.newBlock(from, outer)
	b.namedWindows = s.Windows
	c, err := b.bindClauses(s, orderBy)
	if err != nil {
		return result{}, err
	}
	builder.finishPivots()
	b.windows = append(b.numberings, b.windows...)

	node := from.node
	if b.unnests != nil {
		for _, collection := range b.unnests {
			node = b.subqueries.attach(node, collection.Expr)
		}
		node = &plan.Unnest{Input: node, Collections: b.unnests}
	}
	node = b.filter(node, c.where)
	if s.GroupBy != nil || b.calls != nil || b.groupings != nil {
		if node, err = b.aggregate(node, s, &c); err != nil {
			return result{}, err
		}
	}
	node = b.filter(node, c.having)
	for _, w := range b.windows {
		w.Input = b.subqueries.attachFor(node, w)
		node = w
	}
	return b.finish(b.filter(node, c.qualify), c.order, s.Distinct, s)
}

// filter applies first the conjuncts that need no subquery, which spares the subqueries those rows.
func (b *block) filter(input plan.Node, predicate *expr.Expr) plan.Node {
	plain, dependent := b.subqueries.partition(expr.Conjuncts(predicate))
	input = filter(input, expr.AllOf(plain...))
	for _, conjunct := range dependent {
		input = filter(b.subqueries.attach(input, conjunct), conjunct)
	}
	return input
}

func (b *block) bindClauses(s *ast.Select, orderBy []ast.OrderItem) (c clauses, err error) {
	if err = b.bindItems(s.Items); err != nil {
		return c, err
	}
	if c.where, err = b.binder("WHERE").predicate(s.Where); err != nil {
		return c, err
	}
	if s.GroupBy != nil {
		if err = b.bindGroups(s.GroupBy); err != nil {
			return c, err
		}
	}
	if c.having, err = b.latePredicate(b.lateBinder("HAVING", false), s.Having); err != nil {
		return c, err
	}
	if c.qualify, err = b.latePredicate(b.lateBinder("QUALIFY", true), s.Qualify); err != nil {
		return c, err
	}
	c.order, err = b.orderKeys(b.lateBinder("ORDER BY", true), orderBy)
	return c, err
}

func (b *block) latePredicate(binder *binder, e ast.Expr) (*expr.Expr, error) {
	aliased, err := binder.alias(e)
	if err != nil {
		return nil, err
	}
	if aliased == nil {
		return binder.predicate(e)
	}
	return binder.asPredicate(e, aliased)
}

func (b *block) bindItems(items []ast.SelectItem) error {
	binder := b.lateBinder("the select list", true)
	binder.allowAliases, binder.allowUnnest = false, true
	b.bySpelling = map[string]*expr.Expr{}
	for i, item := range items {
		if item.Star != nil {
			columns, err := b.expandStar(b.scope, item)
			if err != nil {
				return err
			}
			b.items = append(b.items, columns...)
		} else {
			before := len(b.subqueries.pending)
			c, err := binder.item(item, i)
			if err != nil {
				return err
			}
			if len(b.subqueries.pending) > before && !expr.Used(c.value).Intersects(b.aggregated.Union(b.windowed)) {
				b.bySpelling[ast.Spelling(item.Expr)] = c.value
			}
			b.items = append(b.items, c)
		}
		for len(b.itemPositions) < len(b.items) {
			b.itemPositions = append(b.itemPositions, item.Pos)
		}
	}
	return nil
}

// item binds the expression at a position of a select list or of VALUES, and names it.
func (b *binder) item(item ast.SelectItem, position int) (c column, err error) {
	ref, isRef := ast.Unparen(item.Expr).(*ast.ColumnRef)
	if isRef {
		c, err = b.column(ref)
	} else {
		c.value, err = b.bind(item.Expr)
	}
	switch call, _ := item.Expr.(*ast.Call); {
	case err != nil:
		return column{}, err
	case item.Alias != "":
		c.label = item.Alias
	case isRef:
		return c, nil
	case call != nil && call.Name == "unnest":
		c.label = "item"
	case b.hiveLabels:
		c.label = "_c" + strconv.Itoa(position)
	default:
		c.label = ast.Label(item.Expr)
	}
	c.name = c.label
	return c, nil
}

// itemOrExpr binds a term of GROUP BY or ORDER BY, where a position or an alias names a select item.
func (b *block) itemOrExpr(binder *binder, e ast.Expr) (*expr.Expr, error) {
	if number, ok := ast.Unparen(e).(*ast.Literal); ok && number.Kind == ast.NumberLiteral {
		if position, err := strconv.Atoi(number.Text); err == nil {
			if position < 1 || position > len(b.items) {
				return nil, b.errorf(e, "%s position %d is not in the select list, which has %s", binder.clause, position,
					plural(len(b.items), "item"))
			}
			return b.items[position-1].value, binder.checkAllowed(e, b.items[position-1].value)
		}
	}
	if len(b.bySpelling) > 0 {
		if item := b.bySpelling[ast.Spelling(e)]; item != nil {
			return item, binder.checkAllowed(e, item)
		}
	}
	aliased, err := binder.alias(e)
	if aliased != nil && err == nil {
		return aliased, nil
	}
	// An alias of an aggregate cannot be meant in GROUP BY, but a column of the same name can.
	if bound, bindErr := binder.bind(e); err == nil || aliased != nil && bindErr == nil {
		return bound, bindErr
	}
	return nil, err
}

func (b *block) orderKeys(binder *binder, items []ast.OrderItem) ([]plan.SortKey, error) {
	return mapErr(items, func(item ast.OrderItem) (plan.SortKey, error) {
		e, err := b.itemOrExpr(binder, item.Expr)
		return sortKey(e, item), err
	})
}

func sortKey(e *expr.Expr, item ast.OrderItem) plan.SortKey {
	nullsFirst := item.Nulls == ast.NullsFirst || item.Nulls == ast.NullsDefault && item.Descending
	return plan.SortKey{Expr: e, Descending: item.Descending, NullsFirst: nullsFirst}
}

// finish computes the select list, and applies DISTINCT and ORDER BY.
func (b *block) finish(node plan.Node, order []plan.SortKey, distinct bool, at ast.Node) (result, error) {
	for _, item := range b.items {
		node = b.subqueries.attach(node, item.value)
	}
	for _, key := range order {
		node = b.subqueries.attach(node, key.Expr)
	}
	p := b.newProjection(node.Columns())
	r := result{outputs: make([]output, len(b.items))}
	for i, item := range b.items {
		// Equal items stay apart, since a grouping set above can make just one of them NULL.
		p.addNew(item.name, item.value)
		r.outputs[i] = output{p.assignments[i].Column, item.label}
		r.outputs[i].Name = item.name
	}
	order = slices.DeleteFunc(order, func(key plan.SortKey) bool { return key.Expr.Op == expr.Literal })
	for i, key := range order {
		if !distinct && p.index(key.Expr) < 0 {
			order[i].Expr = p.column("sort_key", key.Expr).Ref()
			continue
		}
		order[i].Expr = p.replace(key.Expr)
		if expr.Used(order[i].Expr).Minus(expr.SetOf(r.columns())).Intersects(p.input) {
			return result{}, b.errorf(at, "with SELECT DISTINCT, ORDER BY can use only the select list, which lacks %s", key.Expr)
		}
	}
	r.node = &plan.Project{Input: node, Assignments: p.assignments}
	if distinct {
		r = b.distinct(r)
	}
	if len(order) > 0 {
		r.node = &plan.Sort{Input: r.node, Keys: order, Count: plan.NoLimit}
	}
	return r, nil
}
