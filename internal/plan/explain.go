package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/expr"
)

// Title names a node in a few words.
func Title(node Node) string {
	switch n := node.(type) {
	case *Scan:
		return "SCAN " + n.Table.Name()
	case *Values:
		return "VALUES"
	case *SharedScan:
		return fmt.Sprintf("READ SUBPLAN %d", n.Source)
	case *Union:
		return "UNION"
	case *Recursive:
		return fmt.Sprintf("RECURSIVE SUBPLAN %d", n.ID)
	case *Filter:
		return "FILTER"
	case *Project:
		return "PROJECT"
	case *Expand:
		return "EXPAND"
	case *Unnest:
		return "UNNEST"
	case *Fold:
		return "FOLD"
	case *Limit:
		return "LIMIT"
	case *Sort:
		if n.Count != NoLimit {
			return "TOP-N"
		}
		return "SORT"
	case *Join:
		return n.Kind.String() + " JOIN"
	case *Aggregate:
		return "AGGREGATE"
	case *Write:
		return "WRITE FILES"
	case *Barrier:
		return "RESTRICTED READ"
	case *Exchange:
		if n.Order != nil {
			return "EXCHANGE MERGE"
		}
		return "EXCHANGE " + n.Route.String()
	}
	return "ANALYTIC"
}

// The values of EXPLAIN_LEVEL. Each shows all that the one before does.
const (
	Minimal  = iota // operators and their estimated rows
	Standard        // what each does
	Extended        // the rows that a scan reads, and the share that each step keeps
	Verbose         // the columns that each gives, with their types
)

// Explain returns the plan as a tree in which rows flow upwards. A lone input stands straight below
// its reader, so that only joins and unions indent. The second input of a join is built into a table.
func Explain(q *Query, level int) string {
	var lines []string
	concealed := q.Concealed()
	if concealed != nil {
		level = min(level, Standard)
	}
	var add func(n Node, branch, indent string)
	add = func(n Node, branch, indent string) {
		if lines = append(lines, branch+Title(n)); concealed == nil {
			lines[len(lines)-1] += fmt.Sprintf(" rows=%.0f", n.Info().EstimatedRows)
		}
		inputs, stem := slices.DeleteFunc(n.Inputs(), func(input *Node) bool { return concealed[*input] }), "│  "
		if len(inputs) == 0 {
			stem = "   "
		}
		for _, detail := range detailsAt(n, level) {
			lines = append(lines, indent+stem+detail)
		}
		for i, input := range inputs {
			switch {
			case len(inputs) == 1:
				add(*input, indent, indent)
			case i < len(inputs)-1:
				add(*input, indent+"├─ ", indent+"│  ")
			default:
				add(*input, indent+"└─ ", indent+"   ")
			}
		}
	}
	if add(q.Root, "", ""); concealed != nil {
		return strings.Join(lines, "\n")
	}
	for _, s := range q.Scalars {
		lines = append(lines, "SCALAR SUBQUERY "+listOf(s.Params, func(id expr.ColumnID) string { return (&expr.Expr{Op: expr.Param, ID: id}).String() }))
		add(s.Root, "└─ ", "   ")
	}
	for _, s := range q.Shared {
		lines = append(lines, fmt.Sprintf("SUBPLAN %d", s.ID))
		add(s.Root, "└─ ", "   ")
	}
	return strings.Join(lines, "\n")
}

func detailsAt(node Node, level int) (lines []string) {
	if level >= Standard {
		lines = Details(node)
	}
	if level >= Extended {
		var read float64
		if n, ok := node.(*Scan); ok {
			read = n.TableRows
		} else if inputs := node.Inputs(); len(inputs) == 1 {
			read = (*inputs[0]).Info().EstimatedRows
		}
		if kept := node.Info().EstimatedRows; kept < read {
			lines = append(lines, fmt.Sprintf("estimate: keeps %.3g%% of %.0f rows", 100*kept/read, read))
		}
	}
	if columns := node.Columns(); level >= Verbose && len(columns) > 0 {
		lines = append(lines, "gives: "+listOf(columns, func(c expr.Column) string { return fmt.Sprintf("%s#%d %s", c.Name, c.ID, c.Type) }))
	}
	return lines
}

// Details returns what a node does, as lines of the form "label: text".
func Details(node Node) []string {
	var lines []string
	add := func(label, text string) {
		if text != "" {
			lines = append(lines, label+": "+text)
		}
	}
	switch n := node.(type) {
	case *Scan:
		add("columns", listOf(n.Read, func(c expr.Column) string { return c.Name }))
		add("predicates", listOf(n.Filters, (*expr.Expr).String))
		if n.Striping != 0 {
			add("divided by ranges of", n.Read[n.StripedBy].Name)
		}
	case *Filter:
		add("predicates", listOf(n.Conjuncts, (*expr.Expr).String))
	case *Project:
		add("output", listOf(n.Assignments, Assignment.String))
	case *Exchange:
		switch keys := listOf(n.Keys, (*expr.Expr).String); {
		case n.Order != nil:
			terms := make([]SortKey, len(n.Keys))
			for i, key := range n.Keys {
				terms[i] = SortKey{key, n.Order[i].Descending, n.Order[i].NullsFirst}
			}
			add("order by", listOf(terms, SortKey.String))
		case n.Striping != 0:
			add("by ranges of", keys)
		default:
			add("keys", keys)
		}
	case *Expand:
		add("copies", fmt.Sprint(len(n.Rows)))
	case *Unnest:
		add("collections", listOf(n.Collections, func(c Collection) string { return c.Expr.String() }))
	case *Fold:
		add("collection", n.Collection.Expr.String())
		add("predicates", listOf(n.Conjuncts, (*expr.Expr).String))
		add("calls", listOf(n.Calls, Call.String))
	case *Limit:
		add("rows", limitText(n.Offset, n.Count))
	case *Sort:
		add("order by", listOf(n.Keys, SortKey.String))
		add("rows", limitText(n.Offset, n.Count))
	case *Join:
		add("keys", listOf(n.Keys, JoinKey.String))
		add("conditions", listOf(n.Conditions, (*expr.Expr).String))
		if n.Test != nil {
			add("test", n.Test.String())
		}
	case *Aggregate:
		add("group by", listOf(n.GroupBy, Assignment.String))
		add("calls", listOf(n.Calls, Call.String))
	case *Window:
		add("partition by", listOf(n.PartitionBy, (*expr.Expr).String))
		add("order by", listOf(n.OrderBy, SortKey.String))
		add("calls", listOf(n.Calls, WindowCall.String))
	}
	return lines
}

func listOf[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}

func limitText(offset, count int64) string {
	var text string
	if count != NoLimit {
		text = fmt.Sprintf("limit %d", count)
	}
	if offset > 0 {
		text += fmt.Sprintf(" offset %d", offset)
	}
	return strings.TrimSpace(text)
}

func (a Assignment) String() string { return a.Expr.String() }

func (k SortKey) String() string {
	text := k.Expr.String()
	if k.Descending {
		text += " DESC"
	}
	switch {
	case k.NullsFirst == k.Descending:
		return text
	case k.NullsFirst:
		return text + " NULLS FIRST"
	}
	return text + " NULLS LAST"
}

func (k JoinKey) String() string {
	if k.NullsMatch {
		return k.Left.String() + " <=> " + k.Right.String()
	}
	return k.Left.String() + " = " + k.Right.String()
}

func (c Call) String() string {
	text := c.Function + "(" + listOf(c.Args, (*expr.Expr).String) + ")"
	if c.Filter != nil {
		text += " FILTER (WHERE " + c.Filter.String() + ")"
	}
	return text
}
