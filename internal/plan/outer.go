package plan

import "github.com/oribi-sql/oribi/internal/expr"

// OuterColumns returns the columns that the tree under n refers to but does not define. For the
// right input of a join, they are what makes it a correlated subquery.
func OuterColumns(n Node) expr.ColumnSet {
	var used, defined expr.ColumnSet
	Walk(n, func(n Node) {
		for _, place := range n.Exprs() {
			used.AddUsed(*place)
		}
		for _, c := range Defined(n) {
			defined.Add(c.ID)
		}
	})
	return used.Minus(defined)
}

// Defined returns the columns that n makes, as opposed to those that it passes on from its inputs.
func Defined(n Node) (columns []expr.Column) {
	computed := func(assignments []Assignment) {
		for _, a := range assignments {
			if !a.IsPass() {
				columns = append(columns, a.Column)
			}
		}
	}
	switch n := n.(type) {
	case *Filter, *Limit, *Sort, *Barrier, *Exchange:
	case *Project:
		computed(n.Assignments)
	case *Aggregate:
		computed(n.GroupBy)
		columns = append(columns, n.Columns()[len(n.GroupBy):]...)
	case *Window:
		for _, c := range n.Calls {
			columns = append(columns, c.Column)
		}
	case *Unnest:
		for _, c := range n.Collections {
			columns = append(columns, c.Element, c.Position)
		}
	case *Fold:
		return append(n.Results(), n.Collection.Element, n.Collection.Position)
	case *Join:
		if n.Kind == Mark {
			columns = append(columns, n.Mark)
		}
	default:
		return n.Columns()
	}
	return columns
}

// YieldsAtMostOneRow reports whether the shape of a tree rules out a second row.
func YieldsAtMostOneRow(node Node) bool {
	switch n := node.(type) {
	case *Project, *Filter:
		return YieldsAtMostOneRow(*n.Inputs()[0])
	case *Aggregate:
		return len(n.GroupBy) == 0 && n.Sets == nil
	case *Limit:
		return n.Count == 0 || n.Count == 1 || YieldsAtMostOneRow(n.Input)
	case *Sort:
		return n.Count == 0 || n.Count == 1 || YieldsAtMostOneRow(n.Input)
	case *Values:
		return len(n.Rows) <= 1
	}
	return false
}
