package parser

import (
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/sql/ast"
)

func startsQuery(t *token) bool {
	return t.isSyntax("select") || t.isSyntax("with") || t.isSyntax("values")
}

func (p *parser) newQuery(pos ast.Pos, body ast.QueryBody) *ast.Query {
	q := &ast.Query{Pos: pos, Body: body}
	q.SetSQL(p.src)
	return q
}

func (p *parser) query() *ast.Query {
	p.descend()
	defer p.ascend()
	defer p.bare.leave(p.bare.scope())
	pos := p.pos()
	return p.attachWith(pos, p.with(), p.queryAfter(p.pos(), nil))
}

func (p *parser) attachWith(pos ast.Pos, with *ast.With, q *ast.Query) *ast.Query {
	if with == nil {
		return q
	}
	if q.With != nil {
		q = p.newQuery(pos, q)
	}
	q.Pos, q.With = pos, with
	return q
}

func (p *parser) parenQuery() *ast.Query {
	p.expect("(")
	start := p.tok.start
	q := p.query()
	q.Text = p.textSince(start)
	p.expect(")")
	return q
}

func (p *parser) with() *ast.With {
	if !p.accept("with") {
		return nil
	}
	with := &ast.With{Recursive: p.at("recursive") && p.peek().isName() && p.accept("recursive")}
	with.Tables = commaList(p, func() *ast.CommonTable {
		table := &ast.CommonTable{Pos: p.pos(), Name: p.aliasName()}
		if p.at("(") {
			table.Columns = parenList(p, p.name)
		}
		p.expect("as")
		if !p.acceptPhrase("not", "materialized") {
			p.accept("materialized")
		}
		if with.Recursive {
			p.bare.declare(table.Name)
		}
		table.Query = p.parenQuery()
		p.bare.declare(table.Name)
		return table
	})
	return with
}

// queryAfter parses set operations and the clauses after them. The first operand, if it is not
// nil, was in parentheses and is already parsed.
//
// Two rules are Impala's rather than the standard's. All set operators have one precedence. And
// ORDER BY with LIMIT belongs to the last operand, unless that is in parentheses.
func (p *parser) queryAfter(pos ast.Pos, first *ast.Query) *ast.Query {
	var body ast.QueryBody = first
	if first == nil {
		body = p.operand()
	}
	q := p.newQuery(pos, body)
	if p.orderAndLimit(q); q.HasClauses() {
		body = q
	}
	var chain *ast.SetOperation
	for depth := p.depth; ; {
		next := p.setOperator()
		if next == nil {
			return q
		}
		if chain == nil || chain.Op != next.Op || chain.All != next.All {
			depth++
			p.checkDepth(depth)
			chain, next.Operands = next, []ast.QueryBody{body}
		}
		p.checkWidth(len(chain.Operands) + 1)
		operand := p.operand()
		q = p.newQuery(pos, chain)
		_, inParens := operand.(*ast.Query)
		hasLimit := p.orderAndLimit(q)
		if !q.HasClauses() {
			body = chain
		} else if inParens || !hasLimit && !p.atSetOperator() {
			body = q
		} else {
			q.Pos, q.Body = operand.Position(), operand
			operand, body, q = q, chain, p.newQuery(pos, chain)
		}
		chain.Operands = append(chain.Operands, operand)
		if body != ast.QueryBody(chain) {
			chain = nil
		}
	}
}

func (p *parser) atSetOperator() bool {
	return p.at("union") || p.at("intersect") || p.at("except") || p.at("minus")
}

func (p *parser) setOperator() *ast.SetOperation {
	if !p.atSetOperator() {
		return nil
	}
	operation := &ast.SetOperation{Pos: p.pos(), Op: ast.SetOp(strings.ToUpper(p.tok.text))}
	if p.tok.text == "minus" {
		operation.Op = ast.Except
	}
	p.advance()
	if operation.All = p.accept("all"); !operation.All {
		p.accept("distinct")
	}
	return operation
}

func (p *parser) operand() ast.QueryBody {
	switch {
	case p.at("("):
		return p.parenQuery()
	case p.at("values"):
		return p.values()
	case !p.at("select"):
		p.expected("a query")
	}
	return p.selectBlock()
}

// orderAndLimit parses the clauses that end a query, and reports whether LIMIT was among them.
func (p *parser) orderAndLimit(q *ast.Query) (hasLimit bool) {
	q.OrderBy = p.orderBy()
	for {
		switch {
		case q.Limit == nil && p.accept("limit"):
			if hasLimit = !p.accept("all"); hasLimit {
				q.Limit = p.expr()
			}
		case q.Offset == nil && p.accept("offset"):
			q.Offset = p.expr()
			p.accept("rows", "row")
		case q.Limit == nil && p.accept("fetch"):
			if !p.accept("first", "next") {
				p.expectedKeyword()
			}
			q.Limit = &ast.Literal{Pos: p.pos(), Kind: ast.NumberLiteral, Text: "1"}
			if !p.at("row") && !p.at("rows") {
				q.Limit = p.expr()
			}
			p.accept("rows", "row")
			if q.WithTies = q.OrderBy != nil && p.acceptPhrase("with", "ties"); !q.WithTies {
				p.expect("only")
			}
		default:
			return hasLimit
		}
	}
}

func (p *parser) orderBy() []ast.OrderItem {
	if !p.acceptPhrase("order", "by") {
		return nil
	}
	return commaList(p, p.orderItem)
}

func (p *parser) orderItem() ast.OrderItem {
	item := ast.OrderItem{Expr: p.expr()}
	if item.Descending = p.accept("desc"); !item.Descending {
		p.accept("asc")
	}
	if p.accept("nulls") {
		switch {
		case p.accept("first"):
			item.Nulls = ast.NullsFirst
		case p.accept("last"):
			item.Nulls = ast.NullsLast
		default:
			p.expectedKeyword()
		}
	}
	return item
}

// values parses VALUES (1), (2), and Impala's VALUES ((1), (2) ORDER BY 1).
func (p *parser) values() ast.QueryBody {
	values := &ast.Values{Pos: p.pos()}
	p.expect("values")
	wrapped := p.atWrappedRows() && p.accept("(")
	for more := true; more; more = p.accept(",") {
		values.Rows = append(values.Rows, parenList(p, p.aliasedExpr))
	}
	if !wrapped {
		return values
	}
	q := p.newQuery(values.Pos, values)
	p.orderAndLimit(q)
	p.expect(")")
	if !q.HasClauses() {
		return values
	}
	return q
}

// atWrappedRows looks ahead to tell ((1), (2)), which is two rows, from ((1) + 1, 2), which is one.
func (p *parser) atWrappedRows() bool {
	if !p.tok.isSyntax("(") {
		return false
	}
	for t := p.tok; ; {
		if t = scan(p.src, &t); !t.isSyntax("(") {
			return false
		}
		if t = scan(p.src, &t); startsQuery(&t) {
			return false
		}
		for open := 1; open > 0; t = scan(p.src, &t) {
			switch {
			case t.kind == endToken || open > MaxDepth:
				return false
			case t.isSyntax("("):
				open++
			case t.isSyntax(")"):
				open--
			}
		}
		if t.isSyntax(")") {
			t = scan(p.src, &t)
			return !t.isSyntax(",")
		}
		if !t.isSyntax(",") {
			return t.isSyntax("order") || t.isSyntax("limit")
		}
	}
}

func (p *parser) selectBlock() *ast.Select {
	s := &ast.Select{Pos: p.pos()}
	p.expect("select")
	s.StraightJoin = p.straightJoin()
	if s.Distinct = p.accept("distinct"); s.Distinct || p.accept("all") {
		s.StraightJoin = p.straightJoin() || s.StraightJoin
	}
	s.Items = commaList(p, p.selectItem)
	if p.accept("from") {
		s.From = p.from()
	}
	s.Where = p.exprAfter("where")
	if p.at("group") {
		s.GroupBy = p.groupBy()
	}
	s.Having = p.exprAfter("having")
	s.Qualify = p.exprAfter("qualify")
	if p.accept("window") {
		s.Windows = commaList(p, func() ast.NamedWindow {
			name := p.name()
			p.expect("as")
			return ast.NamedWindow{Name: name, Window: p.window()}
		})
	}
	if s.Qualify == nil {
		s.Qualify = p.exprAfter("qualify")
	}
	return s
}

func (p *parser) straightJoin() bool {
	if p.tok.isSyntax("[") && !p.peek().isSyntax("straight_join") {
		return false // an array, not a hint
	}
	return slices.Contains(p.hints(), "straight_join") || p.accept("straight_join")
}

func (p *parser) exprAfter(keyword string) ast.Expr {
	if !p.accept(keyword) {
		return nil
	}
	return p.expr()
}

func (p *parser) selectItem() ast.SelectItem {
	if !p.atStar() {
		return p.aliasedExpr()
	}
	item := ast.SelectItem{Pos: p.pos(), Star: &ast.Star{}}
	if !p.at("*") {
		item.Star.Qualifier = p.path()
		p.expect(".")
	}
	p.expect("*")
	if p.atPair("except", "(") || p.atPair("exclude", "(") {
		if inside := scan(p.src, p.peek()); inside.isName() {
			p.advance()
			item.Star.Except = parenList(p, p.ident)
		}
	}
	return item
}

// atStar looks ahead for * or a.b.*.
func (p *parser) atStar() bool {
	t := p.tok
	for t.kind == wordToken || t.kind == quotedToken {
		if t = scan(p.src, &t); !t.isSyntax(".") {
			return false
		}
		t = scan(p.src, &t)
	}
	return t.isSyntax("*")
}

func (p *parser) aliasedExpr() ast.SelectItem {
	return ast.SelectItem{Pos: p.pos(), Expr: p.expr(), Alias: p.alias()}
}

// alias parses [AS] name, or returns "".
func (p *parser) alias() string {
	if p.accept("as") || p.tok.kind == stringToken {
		return p.aliasName()
	}
	if !p.tok.isName() || p.tok.kind == wordToken && followers[p.tok.text] {
		return ""
	}
	// Should this turn out to be a misspelt keyword, these are the ones it could have been.
	p.tried = append(p.tried, "from", "where", "group", "having", "order", "limit", "join", "left", "inner", "union")
	return p.name()
}

// aliasName parses a name that, as in Impala, may also be a string.
func (p *parser) aliasName() string {
	if p.tok.kind == stringToken && p.tok.text != "" {
		return strings.ToLower(p.stringValue())
	}
	return p.name()
}

func (p *parser) groupBy() *ast.GroupBy {
	g := &ast.GroupBy{Pos: p.pos()}
	p.expect("group", "by")
	if g.All = p.accept("all"); g.All {
		return g
	}
	g.Elements = commaList(p, p.groupingElement)
	switch {
	case p.acceptPair("with", "rollup"):
		g.Elements = p.suffixGrouping(g, ast.GroupRollup)
	case p.acceptPair("with", "cube"):
		g.Elements = p.suffixGrouping(g, ast.GroupCube)
	case p.atPair("grouping", "sets"): // Hive lists the columns, then the sets that count
		g.Elements = []ast.GroupingElement{p.groupingElement()}
	}
	return g
}

// suffixGrouping rewrites a, b WITH ROLLUP as ROLLUP(a, b).
func (p *parser) suffixGrouping(g *ast.GroupBy, kind ast.GroupingKind) []ast.GroupingElement {
	merged := ast.GroupingElement{Kind: kind}
	for _, element := range g.Elements {
		if element.Kind != ast.GroupPlain {
			p.failAt(g.Pos, "WITH ROLLUP and WITH CUBE apply only to a plain list of expressions")
		}
		merged.Lists = append(merged.Lists, element.Lists...)
	}
	return []ast.GroupingElement{merged}
}

func (p *parser) groupingElement() ast.GroupingElement {
	p.descend()
	defer p.ascend()
	switch {
	case p.atPair("rollup", "(") && p.accept("rollup"):
		return ast.GroupingElement{Kind: ast.GroupRollup, Lists: parenList(p, p.groupingList)}
	case p.atPair("cube", "(") && p.accept("cube"):
		return ast.GroupingElement{Kind: ast.GroupCube, Lists: parenList(p, p.groupingList)}
	case p.acceptPair("grouping", "sets"):
		return ast.GroupingElement{Kind: ast.GroupSets, Sets: parenList(p, p.groupingElement)}
	}
	return ast.GroupingElement{Lists: [][]ast.Expr{p.groupingList()}}
}

func (p *parser) groupingList() []ast.Expr {
	if p.acceptPair("(", ")") {
		return nil
	}
	e := p.expr()
	if row, ok := e.(*ast.Row); ok {
		return row.Items
	}
	return []ast.Expr{e}
}
