package parser

import (
	"strings"

	"github.com/oribi-sql/oribi/internal/sql/ast"
)

// A precedence says how tightly an operator binds. The order is Impala's, in which the bitwise
// operators bind more tightly than multiplication.
type precedence uint8

const (
	noOperator precedence = iota
	orLevel
	andLevel
	notLevel
	testLevel // BETWEEN, IN, IS
	likeLevel
	compareLevel
	concatLevel // || in standard SQL
	sumLevel
	productLevel
	bitLevel
	signLevel
	postfixLevel
)

// infixOperator returns the operator that a token starts. Those that take more than one right
// operand, or none, have a level but no Op.
func infixOperator(t *token) (ast.Op, precedence) {
	if t.kind != wordToken && t.kind != symbolToken {
		return "", noOperator
	}
	switch op := ast.Op(t.text); op {
	case ast.OpOr, ast.OpBars:
		return op, orLevel
	case ast.OpAnd, "&&":
		return ast.OpAnd, andLevel
	case "between", "in", "is":
		return "", testLevel
	case ast.OpLike, ast.OpILike, ast.OpRLike, ast.OpRegexp, ast.OpIRegexp:
		return op, likeLevel
	case ast.OpEq, ast.OpNe, ast.OpLt, ast.OpLe, ast.OpGt, ast.OpGe:
		return op, compareLevel
	case "==":
		return ast.OpEq, compareLevel
	case "<>":
		return ast.OpNe, compareLevel
	case "<=>":
		return ast.OpNotDistinct, compareLevel
	case ast.OpAdd, ast.OpSub:
		return op, sumLevel
	case ast.OpMul, ast.OpDiv, ast.OpMod, ast.OpIntDiv:
		return op, productLevel
	case ast.OpBitAnd, ast.OpBitOr, ast.OpBitXor:
		return op, bitLevel
	case "!", "[", ".", "::":
		return "", postfixLevel
	}
	return "", noOperator
}

func (p *parser) expr() ast.Expr {
	if p.tightBars {
		return p.exprAbove(noOperator)
	}
	first, previous, outerMixed := p.tok, p.previous, p.sawMixedBars
	p.sawMixedBars = false
	e := p.exprAbove(noOperator)
	if p.sawMixedBars && p.err == nil {
		again := parser{src: p.src, tok: first, previous: previous, depth: p.depth, tightBars: true}
		standard := again.expr()
		if again.err == nil && again.tok.start == p.tok.start {
			e = &ast.Either{Pos: e.Position(), Impala: e, Standard: standard}
		}
	}
	p.sawMixedBars = outerMixed
	return e
}

// exprAbove parses an expression whose operators all bind more tightly than floor.
func (p *parser) exprAbove(floor precedence) ast.Expr {
	p.descend()
	defer p.ascend()
	sibling := p.tallest
	p.tallest = 0
	left := p.prefixExpr()
	for {
		p.tallest++
		p.checkDepth(p.tallest)
		op, level := infixOperator(&p.tok)
		not := p.tok.isSyntax("not")
		if not {
			next := p.peek()
			if op, level = infixOperator(next); level != testLevel && level != likeLevel || next.text == "is" {
				level = noOperator
			}
		}
		if op == ast.OpBars && p.tightBars {
			level = concatLevel
		}
		if level <= floor {
			p.tallest = max(p.tallest, sibling)
			return left
		}
		if not {
			p.advance()
		}
		left = p.infixExpr(left, op, level, not)
	}
}

func (p *parser) infixExpr(left ast.Expr, op ast.Op, level precedence, not bool) ast.Expr {
	pos := p.pos()
	switch {
	case op == ast.OpAnd || op == ast.OpOr:
		chain := &ast.Logical{Pos: pos, Op: op, Operands: []ast.Expr{left}}
		for next := op; next == op; next, _ = infixOperator(&p.tok) {
			p.checkWidth(len(chain.Operands) + 1)
			p.advance()
			chain.Operands = append(chain.Operands, p.exprAbove(level))
		}
		return chain
	case level == testLevel:
		return p.testExpr(left, not)
	case level == postfixLevel:
		return p.postfixExpr(left)
	}
	p.advance()
	switch level {
	case likeLevel:
		like := &ast.Like{Pos: pos, Op: op, Not: not, Operand: left, Pattern: p.exprAbove(level)}
		if p.tok.isSyntax("escape") && p.peek().kind == stringToken {
			p.advance()
			like.Escape = p.primary()
		}
		return like
	case compareLevel:
		return p.comparison(pos, left, op)
	}
	right := p.exprAbove(level)
	if op == ast.OpBars && (isPredicate(left) || isPredicate(right)) {
		p.sawMixedBars = true
	}
	return &ast.Binary{Pos: pos, Op: op, Left: left, Right: right}
}

// isPredicate reports whether e's top operator binds more loosely than the standard ||.
func isPredicate(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.Logical, *ast.Like, *ast.Is, *ast.Between, *ast.InList, *ast.InQuery, *ast.Quantified:
		return true
	case *ast.Unary:
		return e.Op == ast.OpNot
	case *ast.Binary:
		_, level := infixOperator(&token{kind: symbolToken, text: string(e.Op)})
		return level == compareLevel || e.Op == ast.OpDistinct || e.Op == ast.OpNotDistinct
	}
	return false
}

func (p *parser) comparison(pos ast.Pos, left ast.Expr, op ast.Op) ast.Expr {
	// Impala lets a space split these operators.
	if (op == ast.OpLt || op == ast.OpGt) && p.accept("=") {
		if op += "="; op == ast.OpLe && p.accept(">") {
			op = ast.OpNotDistinct
		}
	} else if op == ast.OpLt && p.accept(">") {
		op = ast.OpNe
	}
	if p.atPair("any", "(") || p.atPair("some", "(") || p.atPair("all", "(") {
		all := p.tok.text == "all"
		p.advance()
		return &ast.Quantified{Pos: pos, Op: op, All: all, Operand: left, Query: p.parenQuery()}
	}
	return &ast.Binary{Pos: pos, Op: op, Left: left, Right: p.exprAbove(compareLevel)}
}

func (p *parser) testExpr(left ast.Expr, not bool) ast.Expr {
	pos := p.pos()
	switch {
	case p.accept("between"):
		low := p.exprAbove(testLevel)
		p.expect("and")
		return &ast.Between{Pos: pos, Not: not, Operand: left, Low: low, High: p.exprAbove(testLevel)}
	case p.accept("in"):
		if !p.at("(") {
			p.expected("(")
		}
		var list []ast.Expr
		switch right := p.parenExpr().(type) {
		case *ast.Subquery:
			return &ast.InQuery{Pos: pos, Not: not, Operand: left, Query: right.Query}
		case *ast.Row:
			list = right.Items
		case *ast.Paren:
			list = []ast.Expr{right.Inner}
		}
		return &ast.InList{Pos: pos, Not: not, Operand: left, List: list}
	}
	p.expect("is")
	not = p.accept("not")
	if p.acceptPhrase("distinct", "from") {
		op := ast.OpDistinct
		if not {
			op = ast.OpNotDistinct
		}
		return &ast.Binary{Pos: pos, Op: op, Left: left, Right: p.exprAbove(compareLevel)}
	}
	test := ast.IsTest(p.tok.text)
	if !p.accept("null", "true", "false", "unknown") {
		p.expectedKeyword()
	}
	return &ast.Is{Pos: pos, Operand: left, Not: not, Test: test}
}

func (p *parser) postfixExpr(left ast.Expr) ast.Expr {
	pos, symbol := p.pos(), p.tok.text
	p.advance()
	switch symbol {
	case "[":
		index := p.expr()
		p.expect("]")
		return &ast.Subscript{Pos: pos, Operand: left, Index: index}
	case ".":
		return &ast.Field{Pos: p.pos(), Operand: left, Name: p.anyName()}
	case "::":
		return &ast.Cast{Pos: pos, Operand: left, Type: p.dataType()}
	}
	return &ast.Unary{Pos: pos, Op: ast.OpFactorial, Operand: left}
}

func (p *parser) prefixExpr() ast.Expr {
	pos, op := p.pos(), ast.Op(p.tok.text)
	switch {
	case p.tok.isSyntax("not"), p.tok.isSyntax("!"):
		p.advance()
		return &ast.Unary{Pos: pos, Op: ast.OpNot, Operand: p.exprAbove(notLevel)}
	case p.tok.isSyntax("~"):
		p.advance()
		return &ast.Unary{Pos: pos, Op: op, Operand: p.exprAbove(bitLevel)}
	case p.tok.isSyntax("-"), p.tok.isSyntax("+"):
		p.advance()
		var operand ast.Expr
		if p.tok.kind == numberToken {
			operand = p.primary() // so that -1! is the factorial of -1
		} else {
			operand = p.exprAbove(signLevel)
		}
		number, ok := ast.Unparen(operand).(*ast.Literal)
		if !ok || number.Kind != ast.NumberLiteral {
			return &ast.Unary{Pos: pos, Op: op, Operand: operand}
		}
		// The sign belongs to the literal, so that -128 is a TINYINT.
		digits, negative := strings.CutPrefix(number.Text, "-")
		if negative != (op == ast.OpSub) {
			digits = "-" + digits
		}
		return &ast.Literal{Pos: pos, Kind: ast.NumberLiteral, Text: digits}
	}
	return p.primary()
}
