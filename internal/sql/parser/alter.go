package parser

import "github.com/oribi-sql/oribi/internal/sql/ast"

func (p *parser) alter() ast.Statement {
	switch {
	case p.accept("table"):
		s := &ast.AlterTable{Table: p.tableName(), Partition: p.partitionFilter()}
		pos := p.pos()
		s.Action = p.alterAction()
		if s.Partition != nil && !appliesToPartitions(s.Action) {
			p.failAt(pos, "this change applies to a whole table, not to partitions")
		}
		return s
	case p.accept("view"):
		return p.alterView()
	case p.accept("database", "schema"):
		return p.alterDatabase()
	}
	p.expectedKeyword()
	return nil
}

func appliesToPartitions(action ast.AlterAction) bool {
	switch action.(type) {
	case *ast.SetFileFormat, *ast.SetRowFormat, *ast.SetLocation, *ast.SetCaching, *ast.SetProperties, *ast.UnsetProperties:
		return true
	}
	return false
}

func (p *parser) alterDatabase() ast.Statement {
	s := &ast.AlterDatabase{Name: p.name()}
	p.expect("set")
	switch {
	case p.accept("owner"):
		s.Owner = p.owner()
	case p.accept("dbproperties"):
		s.Properties = p.properties()
	case p.accept("location"):
		s.Location = p.stringValue()
	default:
		p.expectedKeyword()
	}
	return s
}

func (p *parser) owner() *ast.SetOwner {
	owner := &ast.SetOwner{IsRole: p.accept("role")}
	if !owner.IsRole {
		p.expect("user")
	}
	owner.Name = p.accountName()
	return owner
}

func (p *parser) alterView() ast.Statement {
	view := p.tableName()
	if p.at("as") || p.at("(") {
		s := &ast.AlterView{View: view, Columns: p.viewColumns()}
		s.Query, s.QueryText = p.viewQuery()
		return s
	}
	s := &ast.AlterTable{Table: view, IsView: true}
	switch {
	case p.acceptPhrase("rename", "to"):
		s.Action = &ast.Rename{To: p.tableName()}
	case p.acceptPair("set", "owner"):
		s.Action = p.owner()
	case p.acceptPhrase("set", "tblproperties"):
		s.Action = &ast.SetProperties{Properties: p.properties()}
	case p.acceptPhrase("unset", "tblproperties"):
		s.Action = p.unsetProperties(false)
	default:
		p.expectedKeyword()
	}
	return s
}

func (p *parser) unsetProperties(serDe bool) ast.AlterAction {
	return &ast.UnsetProperties{SerDe: serDe, IfExists: p.ifExists(), Keys: parenList(p, p.stringValue)}
}

func (p *parser) alterAction() ast.AlterAction {
	switch {
	case p.accept("add"):
		return p.alterAdd()
	case p.accept("drop"):
		return p.alterDrop()
	case p.accept("set"):
		return p.alterSet()
	case p.acceptPair("unset", "serdeproperties"):
		return p.unsetProperties(true)
	case p.acceptPhrase("unset", "tblproperties"):
		return p.unsetProperties(false)
	case p.acceptPair("rename", "column"):
		name := p.path()
		p.expect("to")
		return &ast.RenameColumn{Name: name, To: p.name()}
	case p.acceptPhrase("rename", "to"):
		return &ast.Rename{To: p.tableName()}
	case p.acceptPhrase("replace", "columns"):
		return &ast.ReplaceColumns{Columns: parenList(p, p.columnDef)}
	case p.accept("change"):
		p.accept("column")
		return &ast.ChangeColumn{Name: p.path(), Column: p.columnDef()}
	case p.accept("alter"):
		return p.alterColumn()
	case p.acceptPhrase("recover", "partitions"):
		return &ast.RecoverPartitions{}
	case p.acceptPhrase("sort", "by"):
		return &ast.SetSortBy{SortBy: p.sortBy()}
	case p.accept("execute"):
		return &ast.Execute{Procedure: p.name(), Args: parenListOrEmpty(p, p.expr)}
	case p.acceptPhrase("convert", "to", "iceberg"):
		if !p.accept("tblproperties") {
			return &ast.ConvertToIceberg{}
		}
		return &ast.ConvertToIceberg{Properties: p.properties()}
	case p.accept("create"):
		return p.createRef()
	}
	p.expectedKeyword()
	return nil
}

func (p *parser) alterAdd() ast.AlterAction {
	ifNotExists := p.ifNotExists()
	switch {
	case p.accept("columns"):
		return &ast.AddColumns{IfNotExists: ifNotExists || p.ifNotExists(), Columns: parenList(p, p.addedColumn)}
	case p.accept("column"):
		return &ast.AddColumns{IfNotExists: ifNotExists || p.ifNotExists(), Columns: []ast.ColumnDef{p.addedColumn()}}
	case !p.at("partition"):
		p.expectedKeyword()
	}
	add := &ast.AddPartitions{IfNotExists: ifNotExists}
	for p.at("partition") {
		p.checkWidth(len(add.Partitions) + 1)
		partition := ast.NewPartition{Values: p.staticPartition()}
		p.clauses(func() string {
			switch {
			case p.acceptPhrase("set", "fileformat"):
				partition.Format = p.fileFormat()
				return "SET FILEFORMAT"
			case p.accept("location"):
				partition.Location = p.stringValue()
				return "LOCATION"
			case p.at("cached"), p.at("uncached"):
				partition.Caching = p.caching()
				return "CACHED IN"
			}
			return ""
		})
		add.Partitions = append(add.Partitions, partition)
	}
	return add
}

// addedColumn parses a column, or with a dotted name, a field of a struct.
func (p *parser) addedColumn() ast.ColumnDef {
	var parent ast.Path
	for p.peek().isSyntax(".") {
		parent = append(parent, p.anyName())
		p.checkDepth(len(parent))
		p.advance()
	}
	column := p.columnDef()
	column.Parent = parent
	return column
}

func (p *parser) alterDrop() ast.AlterAction {
	if ifExists := p.ifExists(); ifExists || p.atPair("partition", "(") {
		drop := &ast.DropPartitions{IfExists: ifExists, Partition: p.partitionFilter(), Purge: p.accept("purge")}
		if drop.Partition == nil {
			p.expected("PARTITION")
		}
		return drop
	}
	if isTag := p.at("tag"); p.peek().isName() && p.accept("branch", "tag") {
		return &ast.DropRef{IsTag: isTag, IfExists: p.ifExists(), Name: p.name()}
	}
	p.accept("column")
	return &ast.DropColumn{Name: p.path()}
}

func (p *parser) alterSet() ast.AlterAction {
	switch {
	case p.accept("fileformat"):
		return &ast.SetFileFormat{Format: p.fileFormat()}
	case p.acceptPhrase("row", "format"):
		return &ast.SetRowFormat{RowFormat: p.rowFormat()}
	case p.accept("location"):
		return &ast.SetLocation{Location: p.stringValue()}
	case p.at("cached"), p.at("uncached"):
		return &ast.SetCaching{Caching: *p.caching()}
	case p.accept("tblproperties"):
		return &ast.SetProperties{Properties: p.properties()}
	case p.accept("serdeproperties"):
		return &ast.SetProperties{SerDe: true, Properties: p.properties()}
	case p.acceptPhrase("column", "stats"):
		return &ast.SetColumnStats{Name: p.name(), Stats: p.properties()}
	case p.accept("owner"):
		return p.owner()
	case p.acceptPhrase("partition", "spec"):
		return &ast.SetPartitionSpec{Spec: parenListOrEmpty(p, p.partitionField)}
	}
	p.expectedKeyword()
	return nil
}

func (p *parser) alterColumn() ast.AlterAction {
	p.accept("column")
	name := p.path()
	switch {
	case p.acceptPair("drop", "not"):
		p.expect("null")
		return &ast.DropNotNull{Name: name}
	case p.acceptPhrase("drop", "default"):
		return &ast.SetColumnDefault{Name: name}
	case p.acceptPair("set", "default"):
		return &ast.SetColumnDefault{Name: name, Default: p.expr()}
	}
	p.expect("set", "comment")
	return &ast.SetColumnComment{Name: name, Comment: p.stringValue()}
}

func (p *parser) createRef() ast.AlterAction {
	ref := &ast.CreateRef{OrReplace: p.acceptPhrase("or", "replace"), IsTag: p.accept("tag")}
	if !ref.IsTag {
		p.expect("branch")
	}
	ref.IfNotExists, ref.Name = p.ifNotExists(), p.name()
	if p.acceptPhrase("as", "of", "version") {
		ref.Snapshot = new(p.integer())
	}
	return ref
}
