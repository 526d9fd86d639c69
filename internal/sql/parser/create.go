package parser

import (
	"strings"

	"github.com/oribi-sql/oribi/internal/sql/ast"
)

func (p *parser) create() ast.Statement {
	switch {
	case p.accept("database", "schema"):
		return p.createDatabase()
	case p.acceptPhrase("external", "table"):
		return p.createTable(true)
	case p.accept("table"):
		return p.createTable(false)
	case p.accept("view"):
		return p.createView(false)
	case p.acceptPhrase("or", "replace"):
		if p.atFunction() {
			return p.createFunction(true)
		}
		p.expect("view")
		return p.createView(true)
	case p.atFunction():
		return p.createFunction(false)
	}
	p.expectedKeyword()
	return nil
}

func (p *parser) drop() ast.Statement {
	switch {
	case p.accept("database", "schema"):
		s := &ast.DropDatabase{IfExists: p.ifExists(), Name: p.name(), Cascade: p.accept("cascade")}
		if !s.Cascade {
			p.accept("restrict")
		}
		return s
	case p.accept("table"):
		return &ast.DropTable{IfExists: p.ifExists(), Table: p.tableName(), Purge: p.accept("purge")}
	case p.accept("view"):
		return &ast.DropView{IfExists: p.ifExists(), View: p.tableName()}
	case p.atFunction():
		return p.dropFunction()
	case p.accept("stats"):
		return &ast.DropStats{Table: p.tableName()}
	case p.acceptPhrase("incremental", "stats"):
		s := &ast.DropStats{Incremental: true, Table: p.tableName(), Partition: p.partitionFilter()}
		if s.Partition == nil {
			p.expected("PARTITION")
		}
		return s
	}
	p.expectedKeyword()
	return nil
}

// clauses parses optional clauses in any order, each at most once. parse tries one and returns its
// name, or "" if none is there.
func (p *parser) clauses(parse func() string) {
	seen := make(map[string]bool)
	for {
		pos, name := p.pos(), parse()
		if name == "" {
			return
		}
		if seen[name] {
			p.failAt(pos, "%s is given twice", name)
		}
		seen[name] = true
	}
}

func (p *parser) createDatabase() ast.Statement {
	s := &ast.CreateDatabase{IfNotExists: p.ifNotExists(), Name: p.name()}
	p.clauses(func() string {
		switch {
		case p.accept("comment"):
			s.Comment = p.stringValue()
			return "COMMENT"
		case p.accept("location"):
			s.Location = p.stringValue()
			return "LOCATION"
		case p.accept("managedlocation"):
			s.ManagedLocation = p.stringValue()
			return "MANAGEDLOCATION"
		case p.acceptPhrase("with", "dbproperties"):
			s.Properties = p.properties()
			return "DBPROPERTIES"
		}
		return ""
	})
	return s
}

func (p *parser) createView(orReplace bool) ast.Statement {
	s := &ast.CreateView{OrReplace: orReplace, IfNotExists: p.ifNotExists(), View: p.tableName(),
		Columns: p.viewColumns(), Comment: p.stringAfter("comment")}
	if p.accept("tblproperties") {
		s.Properties = p.properties()
	}
	s.Query, s.QueryText = p.viewQuery()
	return s
}

func (p *parser) viewColumns() []ast.ViewColumn {
	if !p.at("(") {
		return nil
	}
	return parenList(p, func() ast.ViewColumn {
		return ast.ViewColumn{Pos: p.pos(), Name: p.name(), Comment: p.stringAfter("comment")}
	})
}

func (p *parser) viewQuery() (*ast.Query, string) {
	p.expect("as")
	start := p.tok.start
	return p.query(), p.textSince(start)
}

func (p *parser) createTable(external bool) ast.Statement {
	s := &ast.CreateTable{External: external, IfNotExists: p.ifNotExists(), Table: p.tableName()}
	switch {
	case p.at("("):
		p.tableElements(s)
	case p.accept("like"):
		if p.peek().kind == stringToken {
			s.LikeFile = &ast.LikeFile{Format: p.fileFormat(), Path: p.stringValue()}
		} else {
			s.LikeTable = new(p.tableName())
		}
	}
	p.clauses(func() string { return p.tableClause(s) })
	switch pos := p.pos(); {
	case !p.accept("as"):
		if s.PartitionNames != nil {
			p.failAt(s.PartitionNames[0].Pos, "the partition column %s needs a type", s.PartitionNames[0].Name)
		}
	case s.Columns != nil || s.LikeTable != nil || s.LikeFile != nil:
		p.failAt(pos, "CREATE TABLE ... AS takes its columns from the query, so it cannot have a column list or LIKE")
	case s.PartitionColumns != nil:
		p.failAt(s.PartitionColumns[0].Pos, "in CREATE TABLE ... AS, partition columns take their types from the query")
	default:
		s.Query = p.query()
	}
	return s
}

func (p *parser) tableElements(s *ast.CreateTable) {
	parenList(p, func() struct{} {
		switch pos := p.pos(); {
		case p.acceptPair("primary", "key"):
			p.setPrimaryKey(s, pos, parenList(p, p.ident))
		case p.acceptPair("foreign", "key"):
			key := ast.ForeignKey{Columns: parenList(p, p.ident)}
			p.expect("references")
			key.Parent, key.ParentColumns = p.tableName(), parenList(p, p.ident)
			p.constraintOptions()
			s.ForeignKeys = append(s.ForeignKeys, key)
		default:
			column := p.columnDef()
			if p.acceptPhrase("primary", "key") {
				p.setPrimaryKey(s, pos, []ast.Ident{{Pos: pos, Name: column.Name}})
				p.columnOptions(&column)
			}
			s.Columns = append(s.Columns, column)
		}
		return struct{}{}
	})
}

func (p *parser) setPrimaryKey(s *ast.CreateTable, pos ast.Pos, columns []ast.Ident) {
	if s.PrimaryKey != nil {
		p.failAt(pos, "the table has two primary keys; for a key of several columns write PRIMARY KEY (a, b)")
	}
	s.PrimaryKey = columns
	p.constraintOptions()
}

// constraintOptions skips the ways of saying that a constraint is not enforced, which none is.
func (p *parser) constraintOptions() {
	for p.acceptPair("not", "enforced") || p.accept("disable", "novalidate", "rely", "norely") {
		continue
	}
	if p.tok.isSyntax("enable") || p.tok.isSyntax("validate") || p.tok.isSyntax("enforced") {
		p.failAt(p.pos(), "constraints cannot be enforced")
	}
}

func (p *parser) columnDef() ast.ColumnDef {
	column := ast.ColumnDef{Pos: p.pos(), Name: p.name()}
	column.Type, column.IcebergType = p.columnType()
	p.columnOptions(&column)
	return column
}

func (p *parser) columnOptions(column *ast.ColumnDef) {
	p.clauses(func() string {
		switch {
		case p.accept("comment"):
			column.Comment = new(p.stringValue())
			return "COMMENT"
		case p.accept("default"):
			column.Default = p.exprAbove(compareLevel)
			return "DEFAULT"
		case p.acceptPhrase("not", "null"):
			column.NotNull = true
			return "NULL"
		case p.accept("null"):
			column.Null = true
			return "NULL"
		}
		return ""
	})
}

func (p *parser) tableClause(s *ast.CreateTable) string {
	switch pos := p.pos(); {
	case p.acceptPhrase("primary", "key"):
		p.setPrimaryKey(s, pos, parenList(p, p.ident))
		return "PRIMARY KEY"
	case p.acceptPhrase("partitioned", "by"):
		p.partitionedBy(s)
		return "PARTITIONED BY"
	case p.acceptPhrase("sort", "by"):
		s.SortBy = new(p.sortBy())
		return "SORT BY"
	case p.acceptPhrase("clustered", "by"):
		s.Buckets = &ast.Buckets{Columns: parenList(p, p.ident)}
		if p.acceptPhrase("sort", "by") {
			s.SortBy = new(p.sortBy())
		}
		p.expect("into")
		s.Buckets.Count = p.integerIn("the number of buckets", 1, 1<<31-1)
		p.expect("buckets")
		return "CLUSTERED BY"
	case p.accept("comment"):
		s.Comment = new(p.stringValue())
		return "COMMENT"
	case p.acceptPhrase("row", "format"):
		s.RowFormat = new(p.rowFormat())
		return "ROW FORMAT"
	case p.acceptPhrase("with", "serdeproperties"):
		s.SerDeProperties = p.properties()
		return "SERDEPROPERTIES"
	case p.accept("stored"):
		if !p.accept("as", "by") {
			p.expectedKeyword()
		}
		s.Format = p.fileFormat()
		return "STORED AS"
	case p.accept("location"):
		s.Location = p.stringValue()
		return "LOCATION"
	case p.at("cached"), p.at("uncached"):
		s.Caching = p.caching()
		return "CACHED IN"
	case p.accept("tblproperties"):
		s.Properties = p.properties()
		return "TBLPROPERTIES"
	}
	return ""
}

func (p *parser) partitionedBy(s *ast.CreateTable) {
	if p.accept("spec") {
		s.PartitionSpec = parenList(p, p.partitionField)
	} else if afterName := scan(p.src, p.peek()); afterName.kind == wordToken {
		s.PartitionColumns = parenList(p, p.columnDef)
	} else {
		s.PartitionNames = parenList(p, p.ident)
	}
}

func (p *parser) sortBy() ast.SortBy {
	return ast.SortBy{ZOrder: !p.accept("lexical") && p.accept("zorder"), Columns: parenListOrEmpty(p, p.ident)}
}

func (p *parser) rowFormat() ast.RowFormat {
	if serDe := p.stringAfter("serde"); serDe != nil {
		return ast.RowFormat{SerDe: serDe}
	}
	p.expect("delimited")
	return ast.RowFormat{
		FieldTerminator:      p.stringAfter("fields", "terminated", "by"),
		Escape:               p.stringAfter("escaped", "by"),
		CollectionTerminator: p.stringAfter("collection", "items", "terminated", "by"),
		MapKeyTerminator:     p.stringAfter("map", "keys", "terminated", "by"),
		LineTerminator:       p.stringAfter("lines", "terminated", "by"),
		NullText:             p.stringAfter("null", "defined", "as"),
	}
}

func (p *parser) fileFormat() ast.FileFormat {
	format := ast.FileFormat(strings.ToUpper(p.tok.text))
	switch {
	case p.accept("textfile", "parquet", "orc", "avro", "jsonfile", "sequencefile", "rcfile", "iceberg", "hudiparquet", "hbase"):
	case p.tok.kind == stringToken:
		return p.storageHandler()
	case p.tok.isSyntax("parquetfile"):
		p.advance()
		return ast.FormatParquet
	case p.tok.isSyntax("kudu"), p.tok.isSyntax("jdbc"), p.tok.isSyntax("paimon"):
		p.unsupported()
	default:
		p.expectedKeyword()
	}
	return format
}

// storageHandler reads the class by which Hive's STORED BY names a format.
func (p *parser) storageHandler() ast.FileFormat {
	format := map[string]ast.FileFormat{"org.apache.hadoop.hive.hbase.HBaseStorageHandler": ast.FormatHBase,
		"org.apache.iceberg.mr.hive.HiveIcebergStorageHandler": ast.FormatIceberg}[strings.Trim(p.src[p.tok.start:p.tok.end], `'"`)]
	if format == "" {
		p.unsupported()
	} else {
		p.advance()
	}
	return format
}

func (p *parser) caching() *ast.Caching {
	if p.accept("uncached") {
		return &ast.Caching{}
	}
	if !p.acceptPhrase("cached", "in") {
		return nil
	}
	caching := &ast.Caching{Cached: true, Pool: p.stringValue()}
	if p.acceptPair("with", "replication") {
		p.expect("=")
		caching.Replication = p.integerIn("REPLICATION", 1, 1<<15-1)
	}
	return caching
}

func (p *parser) properties() ast.Properties {
	return parenList(p, func() ast.Property {
		key := p.stringValue()
		p.expect("=")
		return ast.Property{Key: key, Value: p.stringValue()}
	})
}
