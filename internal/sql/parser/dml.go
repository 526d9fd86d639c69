package parser

import (
	"strings"

	"github.com/oribi-sql/oribi/internal/sql/ast"
)

func (p *parser) insert() *ast.Insert {
	s := &ast.Insert{Upsert: p.tok.text == "upsert"}
	p.advance()
	s.Hints = p.hints()
	if s.Overwrite = !s.Upsert && p.accept("overwrite"); !s.Overwrite {
		p.expect("into")
	}
	p.accept("table")
	s.Table = p.tableName()
	s.Columns = p.insertColumns()
	if p.accept("partition") {
		s.Partition = parenList(p, p.partitionValue)
	}
	if s.Columns == nil { // Hive puts the list here
		s.Columns = p.insertColumns()
	}
	s.Hints = append(s.Hints, p.hints()...)
	if s.Columns == nil || len(s.Columns) > 0 || !p.atEnd() {
		s.Query = p.query()
	}
	return s
}

func (p *parser) insertColumns() []ast.Ident {
	if !p.at("(") || startsQuery(p.peek()) || p.peek().isSyntax("(") {
		return nil
	}
	return parenListOrEmpty(p, p.ident)
}

func (p *parser) partitionValue() ast.PartitionValue {
	return ast.PartitionValue{Pos: p.pos(), Column: p.name(), Value: p.exprAfter("=")}
}

// staticPartition parses PARTITION (name=value, ...), where every column has its value.
func (p *parser) staticPartition() []ast.PartitionValue {
	p.expect("partition")
	return parenList(p, func() ast.PartitionValue {
		value := p.partitionValue()
		if value.Value == nil {
			p.expected("= and a value")
		}
		return value
	})
}

func (p *parser) partitionFilter() ast.PartitionFilter {
	if !p.accept("partition") {
		return nil
	}
	return parenList(p, func() ast.Expr {
		e := p.expr()
		if equality, ok := e.(*ast.Binary); ok && equality.Op == ast.OpEq {
			if value, ok := equality.Right.(*ast.Literal); ok && value.Kind == ast.NullLiteral {
				return &ast.Is{Pos: equality.Pos, Operand: equality.Left, Test: ast.IsNull}
			}
		}
		return e
	})
}

func (p *parser) loadData() ast.Statement {
	s := &ast.LoadData{Path: p.stringValue(), Overwrite: p.accept("overwrite")}
	p.expect("into", "table")
	s.Table = p.tableName()
	if p.at("partition") {
		s.Partition = p.staticPartition()
	}
	return s
}

func (p *parser) copy() ast.Statement {
	s := &ast.Copy{}
	if p.at("(") {
		s.Query = p.parenQuery()
	} else {
		s.Query = p.selectAll(&ast.NamedTable{Pos: p.pos(), Path: p.path()})
	}
	p.expect("to")
	s.Path = p.stringValue()
	if p.accept("with") || p.at("(") {
		s.Options = p.fileOptions()
	}
	return s
}

// fileOptions parses (name [=] [value], ...).
func (p *parser) fileOptions() ast.Properties {
	return parenList(p, func() ast.Property {
		option := ast.Property{Key: p.anyName(), Value: "true"}
		if p.accept("=") || !p.at(",") && !p.at(")") {
			if option.Value = p.tok.text; p.tok.kind == symbolToken || p.tok.kind == endToken {
				p.expected("a value")
			}
			p.advance()
		}
		return option
	})
}

// target parses the table that UPDATE or DELETE changes, and returns it also as a FROM clause.
func (p *parser) target() (ast.TableName, ast.TableRef) {
	name := p.tableName()
	table := &ast.NamedTable{Pos: name.Pos, Path: ast.Path{name.Name}, Alias: ast.Alias{Name: p.alias()}}
	if name.Database != "" {
		table.Path = ast.Path{name.Database, name.Name}
	}
	if table.Alias.Name != "" {
		name = ast.TableName{Pos: name.Pos, Name: table.Alias.Name}
	}
	return name, table
}

func (p *parser) delete() ast.Statement {
	s := &ast.Delete{}
	short := p.accept("from")
	s.Target, s.From = p.target()
	if !short && p.accept("from") {
		s.From = p.from()
	}
	s.Where = p.exprAfter("where")
	return s
}

func (p *parser) update() ast.Statement {
	s := &ast.Update{}
	s.Target, s.From = p.target()
	p.expect("set")
	s.Set = commaList(p, p.assignment)
	if p.accept("from") {
		s.From = p.from()
	}
	s.Where = p.exprAfter("where")
	return s
}

func (p *parser) assignment() ast.Assignment {
	column := p.columnRef()
	p.expect("=")
	return ast.Assignment{Column: column, Value: p.expr()}
}

func (p *parser) merge() *ast.Merge {
	p.hints()
	p.expect("into")
	s := &ast.Merge{Target: p.namedTable()}
	p.expect("using")
	s.Using = p.tableRef()
	p.expect("on")
	s.On = p.expr()
	for len(s.Cases) == 0 || p.at("when") {
		p.checkWidth(len(s.Cases) + 1)
		s.Cases = append(s.Cases, p.mergeCase())
	}
	return s
}

func (p *parser) mergeCase() ast.MergeCase {
	c := ast.MergeCase{Pos: p.pos()}
	p.expect("when")
	if p.accept("not") {
		c.Match = ast.NotMatchedByTarget
	}
	p.expect("matched")
	if c.Match != ast.Matched && p.accept("by") {
		if p.accept("source") {
			c.Match = ast.NotMatchedBySource
		} else {
			p.expect("target")
		}
	}
	c.Condition = p.exprAfter("and")
	p.expect("then")
	switch {
	case c.Match == ast.NotMatchedByTarget:
		p.expect("insert")
		c.Action = ast.MergeInsert
		if c.Star = p.accept("*"); c.Star {
			break
		}
		if p.at("(") {
			c.Columns = parenList(p, p.ident)
		}
		p.expect("values")
		c.Values = parenList(p, p.expr)
	case p.accept("delete"):
		c.Action = ast.MergeDelete
	case p.acceptPhrase("update", "set"):
		if c.Star = c.Match == ast.Matched && p.accept("*"); !c.Star {
			c.Set = commaList(p, p.assignment)
		}
	default:
		p.expectedKeyword()
	}
	return c
}

func (p *parser) optimize() ast.Statement {
	s := &ast.Optimize{Table: p.tableName()}
	if parenthesized := p.accept("("); parenthesized || p.at("file_size_threshold_mb") {
		p.expect("file_size_threshold_mb", "=")
		if s.FileSizeThresholdMB = new(p.integer()); parenthesized {
			p.expect(")")
		}
	}
	return s
}

// partitionField parses a column, or a transform of one such as BUCKET(16, id).
func (p *parser) partitionField() ast.PartitionField {
	field := ast.PartitionField{Pos: p.pos(), Transform: "identity"}
	if !p.peek().isSyntax("(") {
		field.Column = p.path()
		return field
	}
	field.Transform = strings.TrimSuffix(p.tok.text, "s")
	switch {
	case p.accept("bucket", "truncate"):
		p.expect("(")
		field.Width = p.integerIn("the width of "+strings.ToUpper(field.Transform), 1, 1<<31-1)
		p.expect(",")
	case p.accept("identity", "void", "year", "month", "day", "hour", "years", "months", "days", "hours"):
		p.expect("(")
	default:
		p.expectedKeyword()
	}
	field.Column = p.path()
	p.expect(")")
	return field
}

// fileTable parses 'path' and its options.
func (p *parser) fileTable() *ast.FileTable {
	t := &ast.FileTable{Pos: p.pos(), Path: p.stringValue()}
	if p.at("(") {
		t.Options = p.fileOptions()
	}
	return t
}
