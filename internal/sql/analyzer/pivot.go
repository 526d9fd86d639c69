package analyzer

import (
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/types"
)

// otherColumns returns the columns of a block's input, apart from some. As in Impala, partition
// columns come first.
func (b *block) otherColumns(except ...*expr.Expr) []column {
	columns, _ := b.scope.visibleColumns(nil)
	var partition, plain []column
	for _, c := range columns {
		switch {
		case slices.ContainsFunc(except, c.value.Equal):
		case c.partition:
			partition = append(partition, c)
		default:
			plain = append(plain, c)
		}
	}
	return append(partition, plain...)
}

// pivot makes one filtered aggregate for each value and function. Impala groups by those of the other
// columns that the query names, which finishPivots settles once that is known.
func (f *fromBuilder) pivot(p *ast.Pivot, outer *scope) (source, error) {
	input, err := f.tableRef(p.Input, outer)
	if err != nil {
		return source{}, err
	}
	b := f.newBlock(input, outer)
	binder := f.binder(b.scope, "PIVOT")
	header, err := binder.bind(p.Column)
	if err != nil {
		return source{}, err
	}
	calls, err := mapErr(p.Aggregates, func(item ast.SelectItem) (plan.Call, error) {
		call, ok := ast.Unparen(item.Expr).(*ast.Call)
		switch {
		case !ok || call.Over != nil || !isAggregate(call.Name) || isUserCall(call):
			return plan.Call{}, f.errorf(item, "PIVOT needs a call of an aggregate function here, and a built-in one")
		case item.Alias == "" && len(p.Aggregates) > 1:
			return plan.Call{}, f.errorf(item, "when PIVOT has several aggregates, each needs an alias")
		}
		bound, err := binder.planCall(call)
		return bound, f.locate(item, err)
	})
	if err != nil {
		return source{}, err
	}

	groups, table := f.newProjection(nil), &relation{}
	for _, c := range b.otherColumns(header) {
		table.columns = append(table.columns, column{name: c.name, label: c.label, value: groups.column(c.name, c.value).Ref()})
	}
	node := &plan.Aggregate{Input: input.node, GroupBy: groups.assignments}
	for _, item := range p.Values {
		value, err := f.constant(item.Expr, "PIVOT")
		if err != nil {
			return source{}, err
		}
		matches, err := function.Operator(f.functions, expr.Same, header, value)
		if err != nil {
			return source{}, f.locate(item, err)
		}
		for i, call := range calls {
			name := item.Alias
			if name == "" {
				name = strings.ToLower(string(types.AppendText(nil, value.Type, value.Value)))
			}
			if len(calls) > 1 {
				name += "_" + p.Aggregates[i].Alias
			}
			call.Column = f.plan.NewColumn(name, call.Column.Type)
			node.Calls = append(node.Calls, filteredCall(call, expr.AllOf(append(expr.Conjuncts(call.Filter), matches)...)))
			table.columns = append(table.columns, column{name: name, label: name, value: call.Column.Ref()})
		}
	}
	f.pivots = append(f.pivots, node)
	return single(node, table), nil
}

func (f *fromBuilder) finishPivots() {
	for _, node := range slices.Backward(f.pivots) {
		node.GroupBy = slices.DeleteFunc(node.GroupBy, func(g plan.Assignment) bool { return !f.referenced.Has(g.Column.ID) })
		for _, g := range node.GroupBy {
			f.referenced.AddUsed(g.Expr)
		}
	}
}

// unpivot yields each input row once for each of the listed columns.
func (f *fromBuilder) unpivot(u *ast.Unpivot, outer *scope) (source, error) {
	input, err := f.tableRef(u.Input, outer)
	if err != nil {
		return source{}, err
	}
	b := f.newBlock(input, outer)
	var listed []*expr.Expr
	rows, err := mapErr(u.Columns, func(item ast.UnpivotColumn) ([]*expr.Expr, error) {
		c, err := f.binder(b.scope, "UNPIVOT").column(item.Column)
		label := expr.NewLiteral(types.String, types.Value{Str: c.label})
		if err == nil && item.Label != nil {
			label, err = f.constant(item.Label, "UNPIVOT")
		}
		listed = append(listed, c.value)
		return []*expr.Expr{c.value, label}, err
	})
	if err != nil {
		return source{}, err
	}
	common, err := f.unifyRows(rows, nil)
	if err != nil {
		return source{}, err
	}
	node, table := &plan.Expand{Input: input.node, Rows: rows}, &relation{}
	add := func(name, label string, c expr.Column) {
		node.Output = append(node.Output, c)
		table.columns = append(table.columns, column{name: name, label: label, value: c.Ref()})
	}
	var kept []*expr.Expr
	for _, c := range b.otherColumns(listed...) {
		kept = append(kept, c.value)
		add(c.name, c.label, f.derive(c.name, c.value.Type, c.value))
	}
	f.referenced.AddUsed(kept...)
	value := f.plan.NewColumn(u.ValueColumn, common[0])
	add(u.ValueColumn, u.ValueColumn, value)
	add(u.NameColumn, u.NameColumn, f.plan.NewColumn(u.NameColumn, common[1]))
	for i, row := range rows {
		rows[i] = slices.Concat(kept, row)
	}
	if u.ExcludeNulls {
		return single(filter(node, expr.Predicate(expr.Not, expr.Predicate(expr.IsNull, value.Ref()))), table), nil
	}
	return single(node, table), nil
}
