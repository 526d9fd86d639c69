package parser

import "github.com/oribi-sql/oribi/internal/sql/ast"

func (p *parser) from() ast.TableRef {
	p.descend()
	defer p.ascend()
	left := p.tableRef()
	for depth := p.depth; ; depth++ {
		p.checkDepth(depth)
		if p.atPair("lateral", "view") {
			left = p.lateralView(left)
			continue
		}
		join := &ast.Join{Pos: p.pos(), Kind: ast.InnerJoin, Left: left}
		if p.accept(",") {
			join.Right = p.tableRef()
		} else if !p.join(join) {
			if join = p.enclosingJoin(left); join == nil {
				return left
			}
		}
		left = join
	}
}

// enclosingJoin parses a second ON, as in a JOIN b JOIN c ON x ON y. It belongs to the last join without
// a condition, whose right side then is all that came after it. The result is nil if there is none.
func (p *parser) enclosingJoin(chain ast.TableRef) *ast.Join {
	above, _ := chain.(*ast.Join)
	for above != nil && p.tok.isSyntax("on") {
		j, _ := above.Left.(*ast.Join)
		if j != nil && j.On == nil && j.Using == nil && !j.Natural && j.Kind != ast.CrossJoin {
			above.Left, j.Right, j.On = j.Right, chain, p.exprAfter("on")
			return j
		}
		above = j
	}
	return nil
}

var sidedJoins = map[string]struct{ outer, semi, anti ast.JoinKind }{
	"left":  {ast.LeftJoin, ast.LeftSemiJoin, ast.LeftAntiJoin},
	"right": {ast.RightJoin, ast.RightSemiJoin, ast.RightAntiJoin},
}

// join parses a JOIN and its right side, if one follows.
func (p *parser) join(j *ast.Join) bool {
	j.Natural = p.accept("natural")
	switch side := p.tok.text; {
	case p.accept("inner"), p.at("join"):
	case p.accept("cross"):
		j.Kind = ast.CrossJoin
	case p.accept("full"):
		p.accept("outer")
		j.Kind = ast.FullJoin
	case p.accept("semi"):
		j.Kind = ast.LeftSemiJoin
	case p.accept("anti"):
		j.Kind = ast.LeftAntiJoin
	case p.accept("left", "right"):
		switch kinds := sidedJoins[side]; {
		case p.accept("semi"):
			j.Kind = kinds.semi
		case p.accept("anti"):
			j.Kind = kinds.anti
		default:
			p.accept("outer")
			j.Kind = kinds.outer
		}
	case !j.Natural:
		return false
	}
	p.expect("join")
	j.Hints = p.hints()
	j.Right = p.tableRef()
	if !j.Natural {
		if j.On = p.exprAfter("on"); j.On == nil && p.accept("using") {
			j.Using = parenList(p, p.ident)
		}
	}
	return true
}

func (p *parser) lateralView(input ast.TableRef) ast.TableRef {
	view := &ast.LateralView{Pos: p.pos(), Input: input}
	p.expect("lateral", "view")
	view.Outer = p.accept("outer")
	view.Generator = p.call(&ast.Call{Pos: p.pos(), Name: p.name()})
	if !p.at("as") {
		view.Alias.Name = p.alias()
	}
	if p.accept("as") {
		view.Alias.Columns = commaList(p, p.name)
	}
	return view
}

func (p *parser) tableRef() ast.TableRef {
	ref := p.tablePrimary()
	for depth := p.depth; ; depth++ {
		p.checkDepth(depth)
		switch {
		case p.at("pivot"):
			ref = p.pivot(ref)
		case p.at("unpivot"):
			ref = p.unpivot(ref)
		default:
			p.hints()
			return ref
		}
	}
}

func (p *parser) tablePrimary() ast.TableRef {
	lateral := (p.atPair("lateral", "(") || p.atPair("lateral", "unnest")) && p.accept("lateral")
	switch {
	case p.tok.kind == stringToken:
		files := p.fileTable()
		files.Alias = p.tableAlias()
		return files
	case p.atPair("unnest", "("):
		return p.unnest()
	case p.at("("):
		return p.parenTable(lateral)
	case !p.tok.isName():
		p.expected("a table")
	}
	return p.namedTable()
}

func (p *parser) namedTable() *ast.NamedTable {
	table := &ast.NamedTable{Pos: p.pos(), Path: p.path(), AsOf: p.asOf(), Alias: p.tableAlias()}
	if table.AsOf == nil {
		table.AsOf = p.asOf()
	}
	table.Sample = p.sample()
	p.bare.note(table)
	return table
}

// parenTable parses a query or a join in parentheses.
func (p *parser) parenTable(lateral bool) ast.TableRef {
	derived := &ast.DerivedTable{Pos: p.pos(), Lateral: lateral}
	if startsQuery(p.peek()) {
		derived.Query = p.parenQuery()
	} else {
		p.expect("(")
		ref := p.from()
		inner, ok := ref.(*ast.DerivedTable)
		if !ok || inner.Alias.Name != "" {
			p.expect(")")
			return ref
		}
		derived.Query = p.queryAfter(inner.Pos, inner.Query)
		p.expect(")")
	}
	derived.Alias = p.tableAlias()
	return derived
}

func (p *parser) tableAlias() ast.Alias {
	alias := ast.Alias{Name: p.alias()}
	if alias.Name != "" && p.tok.isSyntax("(") {
		alias.Columns = parenList(p, p.name)
	}
	return alias
}

func (p *parser) asOf() *ast.AsOf {
	if !p.accept("for") {
		return nil
	}
	byVersion := p.accept("system_version", "version")
	if !byVersion && !p.accept("system_time", "timestamp") {
		p.expectedKeyword()
	}
	p.expect("as", "of")
	return &ast.AsOf{ByVersion: byVersion, Value: p.exprAbove(compareLevel)}
}

func (p *parser) sample() *ast.Sample {
	if !p.acceptPhrase("tablesample", "system", "(") {
		return nil
	}
	sample := &ast.Sample{Percent: p.integerIn("the percentage of TABLESAMPLE", 0, 100)}
	p.expect(")")
	if p.acceptPair("repeatable", "(") {
		sample.Seed = new(p.integer())
		p.expect(")")
	}
	return sample
}

func (p *parser) unnest() ast.TableRef {
	u := &ast.Unnest{Pos: p.pos()}
	p.expect("unnest")
	u.Args = parenList(p, p.expr)
	u.WithOrdinality = p.acceptPair("with", "ordinality")
	if p.atPair("as", "(") && p.accept("as") || p.at("(") {
		u.ArgAliases = parenList(p, p.name)
	} else {
		u.Alias = p.tableAlias()
	}
	return u
}

func (p *parser) columnRef() *ast.ColumnRef { return &ast.ColumnRef{Pos: p.pos(), Path: p.path()} }

func (p *parser) pivot(input ast.TableRef) ast.TableRef {
	pivot := &ast.Pivot{Pos: p.pos(), Input: input}
	p.expect("pivot", "(")
	pivot.Aggregates = commaList(p, p.aliasedExpr)
	p.expect("for")
	pivot.Column = p.columnRef()
	p.expect("in")
	pivot.Values = parenList(p, p.aliasedExpr)
	p.expect(")")
	pivot.Alias = p.tableAlias()
	return pivot
}

func (p *parser) unpivot(input ast.TableRef) ast.TableRef {
	unpivot := &ast.Unpivot{Pos: p.pos(), Input: input}
	p.expect("unpivot")
	if unpivot.ExcludeNulls = p.acceptPhrase("exclude", "nulls"); !unpivot.ExcludeNulls {
		p.acceptPhrase("include", "nulls")
	}
	p.expect("(")
	unpivot.ValueColumn = p.name()
	p.expect("for")
	unpivot.NameColumn = p.name()
	p.expect("in")
	unpivot.Columns = parenList(p, func() ast.UnpivotColumn {
		column := ast.UnpivotColumn{Column: p.columnRef()}
		if p.accept("as") || !p.at(",") && !p.at(")") {
			if p.tok.isName() && p.peek().kind != stringToken {
				column.Label = p.literal(ast.StringLiteral)
			} else {
				column.Label = p.expr()
			}
		}
		return column
	})
	p.expect(")")
	unpivot.Alias = p.tableAlias()
	return unpivot
}
