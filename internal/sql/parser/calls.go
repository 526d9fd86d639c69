package parser

import (
	"cmp"
	"strconv"

	"github.com/oribi-sql/oribi/internal/sql/ast"
)

// call parses the arguments of a function and the clauses that may follow them.
func (p *parser) call(c *ast.Call) *ast.Call {
	p.expect("(")
	c.Distinct = p.accept("distinct")
	if !c.Distinct {
		p.accept("all")
	}
	if c.Star = p.accept("*"); !c.Star && (c.Distinct || !p.at(")")) {
		c.Args = commaList(p, p.expr)
	}
	p.nullTreatment(c)
	c.OrderBy = p.orderBy()
	p.expect(")")

	if p.acceptPair("within", "group") {
		p.expect("(", "order", "by")
		c.WithinGroup = commaList(p, p.orderItem)
		p.expect(")")
	}
	if p.acceptPair("filter", "(") {
		p.expect("where")
		c.Filter = p.expr()
		p.expect(")")
	}
	// Without OVER, IGNORE NULLS belongs to an enclosing call, as in last_value(abs(x) IGNORE NULLS).
	if second := p.peek(); second.isSyntax("nulls") && new(scan(p.src, second)).isSyntax("over") {
		p.nullTreatment(c)
	}
	if p.at("over") {
		if next := p.peek(); next.isSyntax("(") {
			p.advance()
			c.Over = p.window()
		} else if next.isName() {
			p.advance()
			c.Over = &ast.Window{Pos: p.pos(), Base: p.name()}
		}
	}
	return c
}

func (p *parser) nullTreatment(c *ast.Call) {
	if p.acceptPair("ignore", "nulls") {
		c.IgnoreNulls = true
	} else {
		p.acceptPair("respect", "nulls")
	}
}

// specialCall parses the functions that have keywords among their arguments, or for their name.
func (p *parser) specialCall(pos ast.Pos, name string) ast.Expr {
	c := &ast.Call{Pos: pos, Name: name}
	var result ast.Expr = c
	p.expect("(")
	switch name {
	case "cast", "try_cast":
		cast := &ast.Cast{Pos: pos, Operand: p.expr(), Try: name == "try_cast"}
		p.expect("as")
		cast.Type = p.dataType()
		if p.accept("format") {
			// A backslash before a quote is part of the pattern's own syntax, so the text is kept as written.
			literal := p.tok
			if p.stringValue(); literal.kind == stringToken {
				cast.Format = new(p.src[literal.start+1 : literal.end-1])
			}
		}
		result = cast
	case "extract":
		if p.peek().isSyntax("from") {
			field := p.name()
			p.expect("from")
			result = &ast.Extract{Pos: pos, Field: field, Operand: p.expr()}
		} else {
			c.Args = commaList(p, p.expr)
		}
	case "substring", "substr":
		p.substringArgs(c)
	case "trim", "utf8_trim":
		p.trimArgs(c)
	case "position":
		needle := p.exprAbove(testLevel)
		p.expect("in")
		c.Name, c.Args = "instr", []ast.Expr{p.expr(), needle}
	case "struct":
		p.structArgs(c)
	default:
		c.Args = commaList(p, p.expr)
	}
	p.expect(")")
	return result
}

func (p *parser) substringArgs(c *ast.Call) {
	if c.Args = commaList(p, p.expr); len(c.Args) > 1 {
		return
	}
	if p.accept("from") {
		c.Args = append(c.Args, p.expr())
	} else if p.at("for") {
		c.Args = append(c.Args, &ast.Literal{Pos: p.pos(), Kind: ast.NumberLiteral, Text: "1"})
	}
	if p.accept("for") {
		c.Args = append(c.Args, p.expr())
	}
}

var trimFunctions = map[string]string{"leading": "ltrim", "trailing": "rtrim", "both": "btrim"}

// trimArgs parses TRIM([LEADING | TRAILING | BOTH] [characters] FROM s), or a plain list.
func (p *parser) trimArgs(c *ast.Call) {
	function, hasSide := trimFunctions[p.tok.text]
	if next := p.peek(); hasSide && p.tok.kind == wordToken && !next.isSyntax(")") && !next.isSyntax(",") {
		p.advance()
	} else {
		function, hasSide = "btrim", false
	}
	var characters []ast.Expr
	if !p.at("from") {
		characters = commaList(p, p.expr)
	}
	if !hasSide && !p.at("from") {
		c.Args = characters
		return
	}
	p.expect("from")
	if c.Name == "utf8_trim" {
		function = "utf8_" + function
	}
	c.Name, c.Args = function, append([]ast.Expr{p.expr()}, characters...)
}

// structArgs turns STRUCT(1 AS a, b) into named_struct('a', 1, 'col2', b). Hive too numbers the fields.
func (p *parser) structArgs(c *ast.Call) {
	c.Name = "named_struct"
	for i, item := range commaList(p, p.aliasedExpr) {
		name := cmp.Or(item.Alias, "col"+strconv.Itoa(i+1))
		c.Args = append(c.Args, &ast.Literal{Pos: item.Pos, Kind: ast.StringLiteral, Text: name}, item.Expr)
	}
}

func (p *parser) window() *ast.Window {
	w := &ast.Window{Pos: p.pos()}
	p.expect("(")
	if p.tok.isName() && !p.at("partition") && !p.at("rows") && !p.at("range") && !p.peek().isSyntax("by") {
		w.Base = p.name()
	}
	if p.acceptPhrase("partition", "by") {
		w.PartitionBy = commaList(p, p.expr)
	}
	w.OrderBy = p.orderBy()
	if p.at("rows") || p.at("range") || p.at("groups") {
		w.Frame = &ast.Frame{Pos: p.pos(), Rows: p.tok.text == "rows", Groups: p.tok.text == "groups", End: ast.FrameBound{Kind: ast.CurrentRow}}
		p.advance()
		between := p.accept("between")
		w.Frame.Start = p.frameBound()
		if between {
			p.expect("and")
			w.Frame.End = p.frameBound()
		}
	}
	p.expect(")")
	return w
}

func (p *parser) frameBound() ast.FrameBound {
	if p.acceptPair("current", "row") {
		return ast.FrameBound{Kind: ast.CurrentRow}
	}
	var offset ast.Expr
	preceding, following := ast.UnboundedPreceding, ast.UnboundedFollowing
	if !p.accept("unbounded") {
		offset, preceding, following = p.exprAbove(compareLevel), ast.Preceding, ast.Following
	}
	if p.accept("preceding") {
		return ast.FrameBound{Kind: preceding, Offset: offset}
	}
	if !p.accept("following") {
		p.expected("PRECEDING or FOLLOWING")
	}
	return ast.FrameBound{Kind: following, Offset: offset}
}
