package parser

import (
	"slices"
	"strconv"
	"strings"

	"github.com/oribi-sql/oribi/internal/sql/ast"
)

// primary parses an expression that has no operator at its top.
func (p *parser) primary() ast.Expr {
	switch p.tok.kind {
	case numberToken:
		return p.literal(ast.NumberLiteral)
	case stringToken:
		return p.literal(ast.StringLiteral)
	case wordToken:
		if e := p.keywordExpr(); e != nil {
			return e
		}
	case symbolToken:
		switch p.tok.text {
		case "(":
			return p.parenExpr()
		case "[":
			return p.arrayLiteral(p.pos())
		}
	}
	pos := p.pos()
	if !p.tok.isName() {
		p.expected("an expression")
		return &ast.Literal{}
	}
	path := p.path()
	switch {
	case !p.tok.isSyntax("(") || len(path) > 2:
		return &ast.ColumnRef{Pos: pos, Path: path}
	case len(path) == 2:
		return p.call(&ast.Call{Pos: pos, Database: path[0], Name: path[1]})
	}
	return p.call(&ast.Call{Pos: pos, Name: path[0]})
}

func (p *parser) literal(kind ast.LiteralKind) *ast.Literal {
	literal := &ast.Literal{Pos: p.pos(), Kind: kind, Text: p.tok.text}
	p.advance()
	return literal
}

// keywordExpr parses the forms that start with a keyword. It returns nil if the word is a plain name here.
func (p *parser) keywordExpr() ast.Expr {
	pos, word := p.pos(), p.tok.text
	switch word {
	case "null":
		return p.literal(ast.NullLiteral)
	case "true", "false":
		return p.literal(ast.BoolLiteral)
	case "case":
		return p.caseExpr()
	case "exists":
		p.advance()
		return &ast.Exists{Pos: pos, Query: p.parenQuery()}
	case "date", "timestamp":
		if p.peek().kind == stringToken {
			p.advance()
			literal := p.literal(ast.DateLiteral)
			if literal.Pos = pos; word == "timestamp" {
				literal.Kind = ast.TimestampLiteral
			}
			return literal
		}
	case "interval":
		if next := p.peek(); next.kind != endToken && startsAmount(next) {
			return p.interval()
		}
	case "array":
		if p.peek().isSyntax("[") {
			p.advance()
			return p.arrayLiteral(pos)
		}
	case "cast", "try_cast", "extract", "substring", "substr", "trim", "utf8_trim", "position", "struct", "left", "right":
		if p.peek().isSyntax("(") {
			p.advance()
			return p.specialCall(pos, word)
		}
	}
	return nil
}

// startsAmount tells INTERVAL the keyword from a column of that name, by the token after it.
func startsAmount(t *token) bool {
	switch t.kind {
	case symbolToken:
		return t.text == "(" || t.text == "-" || t.text == "+"
	case wordToken:
		return !reserved[t.text] && t.text != "desc" && t.text != "asc" || t.text == "cast" || t.text == "case" || t.text == "null"
	}
	return true
}

// parenExpr parses a subquery, a row or an expression in parentheses.
func (p *parser) parenExpr() ast.Expr {
	pos := p.pos()
	if startsQuery(p.peek()) {
		return &ast.Subquery{Pos: pos, Query: p.parenQuery()}
	}
	p.expect("(")
	items := commaList(p, p.expr)
	// Only now does ((SELECT 1) UNION (SELECT 2)) differ from ((SELECT 1) + 2).
	if sub, ok := items[0].(*ast.Subquery); ok && len(items) == 1 {
		if !p.at(")") {
			start := int(sub.Pos)
			sub = &ast.Subquery{Pos: pos, Query: p.queryAfter(sub.Pos, sub.Query)}
			sub.Query.Text = p.textSince(start)
		}
		p.expect(")")
		return sub
	}
	p.expect(")")
	if len(items) == 1 {
		return &ast.Paren{Pos: pos, Inner: items[0]}
	}
	return &ast.Row{Pos: pos, Items: items}
}

// textSince returns the source from an offset to the end of the last token consumed.
func (p *parser) textSince(start int) string { return p.src[start:max(start, p.previous.end)] }

func (p *parser) arrayLiteral(pos ast.Pos) ast.Expr {
	call := &ast.Call{Pos: pos, Name: "array"}
	p.expect("[")
	if !p.at("]") {
		call.Args = commaList(p, p.expr)
	}
	p.expect("]")
	return call
}

func (p *parser) caseExpr() ast.Expr {
	e := &ast.Case{Pos: p.pos()}
	p.expect("case")
	if !p.at("when") {
		e.Operand = p.expr()
	}
	for len(e.Whens) == 0 || p.at("when") {
		p.checkWidth(len(e.Whens) + 1)
		p.expect("when")
		condition := p.expr()
		p.expect("then")
		e.Whens = append(e.Whens, ast.When{Condition: condition, Result: p.expr()})
	}
	if p.accept("else") {
		e.Else = p.expr()
	}
	p.expect("end")
	return e
}

var intervalUnits = []string{"year", "quarter", "month", "week", "day", "hour", "minute", "second", "millisecond",
	"microsecond", "nanosecond"}

// intervalUnit returns the singular of a unit's name, and whether it is one.
func intervalUnit(word string) (string, bool) {
	unit := strings.TrimSuffix(strings.ToLower(word), "s")
	return unit, slices.Contains(intervalUnits, unit)
}

// interval parses INTERVAL n DAYS, and the standard INTERVAL '3' DAY and INTERVAL '3 days'.
func (p *parser) interval() ast.Expr {
	e := &ast.Interval{Pos: p.pos()}
	p.expect("interval")
	e.Amount = p.exprAbove(compareLevel)
	if text, ok := e.Amount.(*ast.Literal); ok && text.Kind == ast.StringLiteral {
		amount, rest, _ := strings.Cut(strings.TrimSpace(text.Text), " ")
		unit, isUnit := intervalUnit(strings.TrimSpace(rest))
		if _, err := strconv.ParseInt(amount, 10, 64); err != nil || rest != "" && !isUnit {
			p.failAt(text.Pos, "an interval is a whole number and one unit, as in INTERVAL 3 DAYS")
		}
		e.Amount = &ast.Literal{Pos: text.Pos, Kind: ast.NumberLiteral, Text: strings.TrimPrefix(amount, "+")}
		if isUnit {
			e.Unit = unit
			return e
		}
	}
	unit, isUnit := intervalUnit(p.tok.text)
	if !isUnit || p.tok.kind != wordToken {
		p.tried = append(p.tried, intervalUnits...)
		p.expected("a unit of time such as DAYS")
	}
	e.Unit, e.Plural = unit, unit != p.tok.text
	p.advance()
	return e
}
