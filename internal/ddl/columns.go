package ddl

import (
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/formats"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/hive"
)

// Changing columns rewrites no file. Text files are read by position and Parquet files by name, so
// a change after which either would show one column's values in another is refused.

var errNestedNeedsIceberg = errs.Query("only in an Iceberg table can a field be changed by its path; give the whole column its new type with CHANGE COLUMN")

// stored returns the position of a column that may be altered.
func (a *alteration) stored(name string) (int, error) {
	i := catalog.ColumnIndex(a.New.Columns, name)
	if i < 0 && a.New.Column(name) != nil {
		return 0, errs.Query("%s is a partition column, which cannot be changed or dropped", name)
	} else if i < 0 && strings.Contains(name, ".") {
		return 0, errNestedNeedsIceberg
	} else if i < 0 {
		return 0, statement.NoSuchColumn(a.New, "column", name, a.New.Columns)
	}
	return i, nil
}

// hasFiles reports whether the table has files that are read by name, or else ones read by position.
func (a *alteration) hasFiles(byName bool) (bool, error) {
	if a.Old.Layout.Format == catalog.HBase {
		return false, nil
	}
	for _, p := range a.Old.Parts() {
		entry, _ := formats.ForTable(p.Layout.Format, p.Layout.SerDe) // One that cannot be read counts as by position.
		if named := entry != nil && entry.ByName && a.env.Options.ParquetSchemaResolution != options.ResolveByPosition; named != byName {
			continue
		}
		if files, err := hive.PartitionFiles(a.env.Ctx, a.env.Tables.Store, a.Old, p); len(files) > 0 || err != nil {
			return true, err
		}
	}
	return false, nil
}

func (a *alteration) addColumns(action *ast.AddColumns) error {
	for _, column := range columnsOf(action.Columns) {
		if !action.IfNotExists || a.Old.Column(column.Name) == nil {
			a.New.Columns = append(a.New.Columns, column)
		}
	}
	a.summary = "New column(s) have been added to the table."
	return checkColumnOptions(action.Columns)
}

func (a *alteration) dropColumn(name string) error {
	i, err := a.stored(name)
	if err != nil {
		return err
	}
	if a.env.Options.StrictMode && i < len(a.New.Columns)-1 {
		if shifts, err := a.hasFiles(false); err != nil {
			return err
		} else if shifts {
			return errs.Query("the files of %s are read by position, so column %s would show the values of %s; copy the other columns to a new table, or use REPLACE COLUMNS if the files never had it",
				a.New.FullName(), a.New.Columns[i+1].Name, name)
		}
	}
	a.forget(a.New.Columns[i])
	a.New.Columns, a.summary = slices.Delete(a.New.Columns, i, i+1), "Column has been dropped."
	return nil
}

// forget takes a column that is going away out of the rest of the definition.
func (a *alteration) forget(column catalog.Column) {
	t := a.New
	t.DroppedColumns = slices.Concat(t.DroppedColumns, column.FormerNames, []string{column.Name})
	t.SortColumns = slices.DeleteFunc(t.SortColumns, func(name string) bool { return name == column.Name })
	t.ZOrder = t.ZOrder && len(t.SortColumns) > 1
	if slices.Contains(t.PrimaryKey, column.Name) {
		t.PrimaryKey = nil
	}
	t.ForeignKeys = slices.DeleteFunc(slices.Clone(t.ForeignKeys), func(key catalog.ForeignKey) bool { return slices.Contains(key.Columns, column.Name) })
}

func (a *alteration) renameColumn(name, to string) error {
	i, err := a.stored(name)
	if a.summary = "Column has been altered."; err != nil || name == to {
		return err
	}
	t, column := a.New, &a.New.Columns[i]
	if slices.Contains(t.DroppedColumns, to) || slices.ContainsFunc(t.Columns, func(c catalog.Column) bool { return c.Name != name && slices.Contains(c.FormerNames, to) }) {
		if clashes, err := a.hasFiles(true); err != nil {
			return err
		} else if clashes {
			return errs.Query("older files of %s hold another column under the name %s; choose a different name", t.FullName(), to)
		}
	}
	column.Name, column.FormerNames = to, slices.DeleteFunc(append([]string{name}, column.FormerNames...), func(former string) bool { return former == to })
	renamed := func(list []string) []string {
		if at := slices.Index(list, name); at >= 0 {
			return slices.Replace(slices.Clone(list), at, at+1, to)
		}
		return list
	}
	t.SortColumns, t.BucketColumns, t.PrimaryKey, t.ForeignKeys = renamed(t.SortColumns), renamed(t.BucketColumns), renamed(t.PrimaryKey), slices.Clone(t.ForeignKeys)
	for k := range t.ForeignKeys {
		t.ForeignKeys[k].Columns = renamed(t.ForeignKeys[k].Columns)
	}
	return nil
}

func (a *alteration) changeColumn(action *ast.ChangeColumn) error {
	i, err := a.stored(action.Name.String())
	if err != nil {
		return err
	}
	column := &a.New.Columns[i]
	if !column.Type.Equal(action.Column.Type) {
		column.Type, column.Stats = action.Column.Type, nil
	}
	column.Comment = valueOr(action.Column.Comment, column.Comment)
	if err := checkColumnOptions([]ast.ColumnDef{action.Column}); err != nil {
		return err
	}
	return a.renameColumn(column.Name, action.Column.Name)
}

// replaceColumns keeps the data of a column whose name stays. A new name of the same type in the
// place of one that goes is a rename.
func (a *alteration) replaceColumns(definitions []ast.ColumnDef) error {
	columns := columnsOf(definitions)
	for i, old := range a.Old.Columns {
		if catalog.ColumnIndex(columns, old.Name) >= 0 {
			continue
		}
		if i >= len(columns) || a.Old.Column(columns[i].Name) != nil || !columns[i].Type.Equal(old.Type) {
			a.forget(old)
		} else if err := a.renameColumn(old.Name, columns[i].Name); err != nil {
			return err
		}
	}
	for i := range columns {
		if kept := a.New.Column(columns[i].Name); kept != nil {
			columns[i].FormerNames = kept.FormerNames
		}
	}
	a.New.Columns, a.summary = columns, "Table columns have been replaced."
	return checkColumnOptions(definitions)
}

func setColumnComment(def *catalog.Table, name, comment string) error {
	column := def.Column(name)
	if column == nil {
		return statement.NoSuchColumn(def, "column", name, def.AllColumns())
	}
	column.Comment = comment
	return nil
}
