package ddl

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/formats"
	"github.com/oribi-sql/oribi/internal/format/text"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/hbase"
	"github.com/oribi-sql/oribi/internal/table/hive"
)

// rowFormatClauses ties the clauses of ROW FORMAT DELIMITED, in their order, to SerDe properties.
var rowFormatClauses = []struct {
	words, property string
	of              func(*ast.RowFormat) *string
}{
	{"FIELDS TERMINATED BY", text.FieldDelimiter, func(r *ast.RowFormat) *string { return r.FieldTerminator }},
	{"ESCAPED BY", text.Escape, func(r *ast.RowFormat) *string { return r.Escape }},
	{"COLLECTION ITEMS TERMINATED BY", "collection.delim", func(r *ast.RowFormat) *string { return r.CollectionTerminator }},
	{"MAP KEYS TERMINATED BY", "mapkey.delim", func(r *ast.RowFormat) *string { return r.MapKeyTerminator }},
	{"LINES TERMINATED BY", text.LineDelimiter, func(r *ast.RowFormat) *string { return r.LineTerminator }},
	{"NULL DEFINED AS", text.NullText, func(r *ast.RowFormat) *string { return r.NullText }},
}

// setRowFormat changes what the clause gives, and keeps the rest.
func setRowFormat(layout *catalog.Layout, clause *ast.RowFormat) {
	layout.SerDe = valueOr(clause.SerDe, "")
	for _, c := range rowFormatClauses {
		if value := c.of(clause); value != nil {
			layout.Properties[c.property] = *value
		}
	}
}

// setTableProperties applies TBLPROPERTIES. Some are Hive's spelling of what has a field here.
func setTableProperties(def *catalog.Table, properties ast.Properties) error {
	for _, p := range properties {
		switch {
		case strings.EqualFold(p.Key, "EXTERNAL") && def.Kind != catalog.View:
			if def.Kind = catalog.Managed; strings.EqualFold(p.Value, "true") {
				def.Kind = catalog.External
			} else if !strings.EqualFold(p.Value, "false") {
				return errs.Query("the property EXTERNAL is TRUE or FALSE, not %q", p.Value)
			}
		case p.Key == "comment":
			def.Comment = p.Value
		case p.Key == "sort.columns":
			def.SortColumns = strings.FieldsFunc(strings.ToLower(p.Value), func(r rune) bool { return r == ',' || r == ' ' })
		case p.Key == "sort.order":
			def.ZOrder = strings.EqualFold(p.Value, "ZORDER")
		case p.Key == rowsProperty:
			if err := parseCount(&def.Rows, p); err != nil {
				return err
			}
		default:
			def.Properties[p.Key] = p.Value
		}
	}
	return checkProperties(properties)
}

const rowsProperty = "numRows"

func parseCount(to *int64, p ast.Property) (err error) {
	if *to, err = strconv.ParseInt(p.Value, 10, 64); err != nil || *to < -1 {
		return errs.Query("%s must be a whole number, or -1 for unknown, not %q", p.Key, p.Value)
	}
	return nil
}

var errZOrderOfOne = errs.Query("SORT BY ZORDER needs at least two columns; for one, use SORT BY")

func checkColumnOptions(columns []ast.ColumnDef) error {
	for _, column := range columns {
		if column.Parent != nil {
			return errNestedNeedsIceberg
		}
		if column.IcebergType != "" {
			return errs.Query("column %s: only a table STORED AS ICEBERG can have the type %s", column.Name, strings.ToUpper(column.IcebergType))
		}
		if column.NotNull || column.Default != nil {
			return errs.Query("column %s: a Hive table cannot enforce NOT NULL or DEFAULT; leave it out", column.Name)
		}
	}
	return nil
}

func checkColumns(def *catalog.Table) error {
	if len(def.Columns) == 0 {
		return errs.Query("%s needs at least one column that is not a partition column", def.FullName())
	}
	seen := map[string]bool{}
	for i, column := range def.AllColumns() {
		switch {
		case column.Name == "" || len(column.Name) > maxColumnNameLength:
			return errs.Query("invalid column name %.100q: it must have 1 to %d bytes", column.Name, maxColumnNameLength)
		case seen[column.Name]:
			return errs.Query("%s would have two columns named %s", def.FullName(), column.Name)
		case i >= len(def.Columns) && column.Type.IsNested():
			return errs.Query("partition column %s cannot be of type %s", column.Name, column.Type.ID)
		}
		seen[column.Name] = true
	}
	return nil
}

// checkTable refuses a definition that could not be read or written. CREATE and ALTER both end in it.
func checkTable(def *catalog.Table) error {
	if err := checkColumns(def); err != nil || def.Kind == catalog.View {
		return err
	}
	if def.Layout.Format == catalog.HBase {
		return hbase.Check(def)
	}
	if def.ZOrder && len(def.SortColumns) == 1 {
		return errZOrderOfOne
	}
	keyColumns := slices.Clone(def.PrimaryKey)
	for _, key := range def.ForeignKeys {
		keyColumns = append(keyColumns, key.Columns...)
	}
	for _, name := range keyColumns {
		if def.Column(name) == nil {
			return statement.NoSuchColumn(def, "column", name, def.AllColumns())
		}
	}
	return errors.Join(checkOrderColumns(def, "SORT BY", def.SortColumns), checkOrderColumns(def, "CLUSTERED BY", def.BucketColumns),
		checkLayout(def, def.NewPartition("")))
}

func checkOrderColumns(def *catalog.Table, clause string, names []string) error {
	for at, name := range names {
		i := catalog.ColumnIndex(def.Columns, name)
		switch {
		case i < 0 && def.Column(name) != nil:
			return errs.Query("%s cannot name the partition column %s", clause, name)
		case i < 0:
			return statement.NoSuchColumn(def, "column", name, def.Columns)
		case def.Columns[i].Type.IsNested() || slices.Index(names, name) < at:
			return errs.Query("%s cannot name %s: it is nested, or named twice", clause, name)
		}
	}
	return nil
}

func checkLayout(def *catalog.Table, p *catalog.Partition) error {
	if p.Layout.SerDe != "" {
		_, err := formats.ForTable(p.Layout.Format, p.Layout.SerDe)
		return err
	}
	if p.Layout.Format != formats.Text {
		return nil
	}
	return text.Validate(hive.Properties(def, p))
}
