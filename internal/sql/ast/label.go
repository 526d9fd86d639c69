package ast

import (
	"strconv"
	"strings"
)

// Label spells an expression as Impala does when it names a result column after it.
func Label(e Expr) string {
	var w labelWriter
	if call, ok := e.(*Call); ok && call.Over != nil {
		w.call(call)
		return strings.ToLower(w.String()) + " OVER(...)"
	}
	w.expr(e)
	return strings.ToLower(w.String())
}

// Spelling is the same for two expressions that are written alike, apart from the clauses of aggregate and analytic calls.
func Spelling(e Expr) string {
	w := labelWriter{exact: true}
	w.expr(Unparen(e))
	return w.String()
}

type labelWriter struct {
	strings.Builder
	exact bool // the white space of subqueries is kept, since it may be inside a string
}

func (w *labelWriter) text(parts ...string) {
	for _, part := range parts {
		w.WriteString(part)
	}
}

// between writes e with text on either side.
func (w *labelWriter) between(before string, e Expr, after string) {
	w.text(before)
	w.expr(e)
	w.text(after)
}

func (w *labelWriter) list(exprs []Expr, separator string) {
	for i, e := range exprs {
		if i > 0 {
			w.text(separator)
		}
		w.expr(e)
	}
}

func (w *labelWriter) query(q *Query) {
	if w.exact {
		w.text("(", q.Text, ")")
	} else {
		w.text("(", strings.Join(strings.Fields(q.Text), " "), ")")
	}
}

func negation(not bool) string {
	if not {
		return " not "
	}
	return " "
}

var labelEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`, "\t", `\t`, "\r", `\r`)

func (w *labelWriter) expr(e Expr) {
	switch e := e.(type) {
	case *Literal:
		w.literal(e)
	case *ColumnRef:
		w.text(e.Path.String())
	case *Paren:
		w.between("(", e.Inner, ")")
	case *Either:
		w.expr(e.Impala)
	case *Unary:
		w.unary(e)
	case *Binary:
		w.expr(e.Left)
		w.between(" "+string(e.Op)+" ", e.Right, "")
	case *Logical:
		w.list(e.Operands, " "+string(e.Op)+" ")
	case *Like:
		w.expr(e.Operand)
		w.between(negation(e.Not)+string(e.Op)+" ", e.Pattern, "")
		if e.Escape != nil {
			w.between(" escape ", e.Escape, "")
		}
	case *Is:
		w.between("", e.Operand, " is"+negation(e.Not)+string(e.Test))
	case *Between:
		w.expr(e.Operand)
		w.between(negation(e.Not)+"between ", e.Low, " and ")
		w.expr(e.High)
	case *InList:
		w.between("", e.Operand, negation(e.Not)+"in (")
		w.list(e.List, ", ")
		w.text(")")
	case *InQuery:
		w.between("", e.Operand, negation(e.Not)+"in ")
		w.query(e.Query)
	case *Quantified:
		quantifier := " any "
		if e.All {
			quantifier = " all "
		}
		w.between("", e.Operand, " "+string(e.Op)+quantifier)
		w.query(e.Query)
	case *Exists:
		w.text("exists ")
		w.query(e.Query)
	case *Subquery:
		w.query(e.Query)
	case *Row:
		w.text("(")
		w.list(e.Items, ", ")
		w.text(")")
	case *Case:
		w.caseExpr(e)
	case *Cast:
		if e.Try {
			w.text("try_")
		}
		w.between("cast(", e.Operand, " as "+e.Type.String())
		if e.Format != nil {
			w.text(" format ", strconv.Quote(*e.Format))
		}
		w.text(")")
	case *Interval:
		w.between("interval ", e.Amount, " "+e.Unit)
		if e.Plural {
			w.text("s")
		}
	case *Extract:
		w.between("extract("+e.Field+" from ", e.Operand, ")")
	case *Subscript:
		w.expr(e.Operand)
		w.between("[", e.Index, "]")
	case *Field:
		w.between("", e.Operand, "."+e.Name)
	case *Call:
		w.call(e)
		if e.Over != nil {
			w.text(" over (...)")
		}
	}
}

func (w *labelWriter) literal(e *Literal) {
	switch e.Kind {
	case NullLiteral:
		w.text("null")
	case StringLiteral:
		w.text("'", labelEscapes.Replace(e.Text), "'")
	case DateLiteral:
		w.text("date '", e.Text, "'")
	case TimestampLiteral:
		w.text("timestamp '", e.Text, "'")
	default:
		w.text(e.Text)
	}
}

func (w *labelWriter) unary(e *Unary) {
	switch e.Op {
	case OpNot:
		w.between("not ", e.Operand, "")
	case OpSub:
		w.between("-1 * ", e.Operand, "")
	case OpAdd:
		w.expr(e.Operand)
	case OpFactorial:
		w.between("", e.Operand, "!")
	default:
		w.between(string(e.Op), e.Operand, "")
	}
}

func (w *labelWriter) caseExpr(e *Case) {
	w.text("case")
	if e.Operand != nil {
		w.between(" ", e.Operand, "")
	}
	for _, when := range e.Whens {
		w.between(" when ", when.Condition, " then ")
		w.expr(when.Result)
	}
	if e.Else != nil {
		w.between(" else ", e.Else, "")
	}
	w.text(" end")
}

func (w *labelWriter) call(e *Call) {
	w.text(TableName{Database: e.Database, Name: e.Name}.String(), "(")
	if e.Distinct {
		w.text("distinct ")
	}
	if e.Star {
		w.text("*")
	}
	w.list(e.Args, ", ")
	if e.IgnoreNulls {
		w.text(" ignore nulls")
	}
	w.text(")")
	if e.Filter != nil {
		w.between(" filter (where ", e.Filter, ")")
	}
}
