package ddl

import (
	"fmt"
	"slices"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
	"github.com/oribi-sql/oribi/internal/types"
)

// alterColumns returns the fields after an action on columns, or on fields within them.
func (t *icebergTable) alterColumns(stmt *ast.AlterTable, fields []spec.Field) (_ []spec.Field, err error) {
	edit := func(path ast.Path, change func(*spec.Field) error) ([]spec.Field, error) {
		return t.editField(fields, path, change)
	}
	// Only the fields of a struct can come, go and be renamed. The table's columns are those of one.
	editSiblings := func(path ast.Path, change func(siblings []spec.Field, at int) []spec.Field) ([]spec.Field, error) {
		return t.editStruct(fields, path[:len(path)-1], func(siblings []spec.Field) ([]spec.Field, error) {
			at := spec.IndexOf(siblings, path[len(path)-1])
			if at < 0 {
				return nil, t.noSuchField(path)
			}
			return change(siblings, at), nil
		})
	}
	rename := func(path ast.Path, to string) ([]spec.Field, error) {
		return editSiblings(path, func(siblings []spec.Field, at int) []spec.Field { siblings[at].Name = to; return siblings })
	}
	switch action := stmt.Action.(type) {
	case *ast.AddColumns:
		for i := 0; i < len(action.Columns) && err == nil; i++ {
			fields, err = t.addColumn(stmt, fields, action.Columns[i], action.IfNotExists)
		}
		return fields, err
	case *ast.DropColumn:
		return editSiblings(action.Name, func(siblings []spec.Field, at int) []spec.Field { return slices.Delete(siblings, at, at+1) })
	case *ast.RenameColumn:
		return rename(action.Name, action.To)
	case *ast.SetColumnComment:
		return edit(action.Name, func(f *spec.Field) error { f.Doc = action.Comment; return nil })
	case *ast.DropNotNull:
		return edit(action.Name, func(f *spec.Field) error { f.Required = false; return nil })
	case *ast.SetColumnDefault:
		if len(action.Name) > 1 {
			return nil, errNestedDefault
		}
		return edit(action.Name, func(f *spec.Field) (err error) {
			f.WriteDefault, err = defaultOf(t.env, stmt, *f, action.Default)
			return err
		})
	case *ast.ChangeColumn:
		if len(action.Name) > 1 && action.Column.Default != nil {
			return nil, errNestedDefault
		}
		fields, err = edit(action.Name, func(f *spec.Field) error { return t.changeColumn(stmt, f, action.Column) })
		if err != nil || action.Column.Name == action.Name[len(action.Name)-1] {
			return fields, err
		}
		return rename(action.Name, action.Column.Name)
	}
	return nil, errNotForIceberg
}

var errNestedDefault = errs.Query("a field within a column cannot have a DEFAULT")

func (t *icebergTable) noSuchField(path ast.Path) error {
	if len(path) == 1 {
		return statement.NoSuchColumn(t.def, "column", path[0], t.def.Columns)
	}
	return errs.Query("%s has no field %s; the parts of an ARRAY and a MAP are called item, key and value", t.Name(), path)
}

// editField returns a copy of fields in which change has been applied to the one at a path.
func (t *icebergTable) editField(fields []spec.Field, path ast.Path, change func(*spec.Field) error) ([]spec.Field, error) {
	root := spec.Field{Type: spec.Type{Nested: types.StructID, Fields: fields}}
	f := &root
	for _, name := range path {
		at := spec.IndexOf(f.Type.Fields, name)
		switch {
		case f.Type.Nested == types.ArrayID && name == "item":
			at = 0
		case at < 0:
			return nil, t.noSuchField(path)
		case f.Type.Nested == types.MapID && at == 0:
			return nil, errs.Query("%s: the keys of a MAP cannot be changed", path)
		}
		f.Type.Fields = slices.Clone(f.Type.Fields)
		f = &f.Type.Fields[at]
	}
	err := change(f)
	return root.Type.Fields, err
}

// editStruct is editField for the list of a struct's fields. The empty path stands for the table.
func (t *icebergTable) editStruct(fields []spec.Field, path ast.Path, change func([]spec.Field) ([]spec.Field, error)) ([]spec.Field, error) {
	return t.editField(fields, path, func(f *spec.Field) (err error) {
		if f.Type.Nested != types.StructID {
			return errs.Query("%s is %s, and only the fields of a STRUCT can be added, dropped or renamed; those in an ARRAY are under item, and in a MAP under value", path, f.Type.SQL())
		}
		if f.Type.Fields, err = change(slices.Clone(f.Type.Fields)); err == nil && len(f.Type.Fields) == 0 && len(path) > 0 {
			return errs.Query("%s would have no fields left; drop it as a whole", path)
		}
		return err
	})
}

func (t *icebergTable) addColumn(stmt *ast.AlterTable, fields []spec.Field, column ast.ColumnDef, ifNotExists bool) ([]spec.Field, error) {
	return t.editStruct(fields, column.Parent, func(siblings []spec.Field) ([]spec.Field, error) {
		// A field without an id is one that this statement has added.
		if at := spec.IndexOf(siblings, column.Name); ifNotExists && at >= 0 && siblings[at].ID != 0 {
			return siblings, nil
		} else if column.Parent != nil && column.Default != nil {
			return nil, errNestedDefault
		}
		f, err := icebergField(t.env, stmt, column, true)
		if err == nil && f.Required && f.InitialDefault == nil {
			err = errs.Query("the new column %s cannot be NOT NULL without a DEFAULT for the rows that exist", f.Name)
		}
		return append(siblings, f), err
	})
}

func (t *icebergTable) changeColumn(stmt *ast.AlterTable, f *spec.Field, column ast.ColumnDef) error {
	wanted, err := icebergField(t.env, stmt, column, false)
	if err != nil {
		return err
	} else if wanted.Required && !f.Required {
		return errs.Query("column %s cannot become NOT NULL, as it may hold NULLs", f.Name)
	}
	if column.IcebergType != "" || !wanted.Type.SQL().Equal(f.Type.SQL()) {
		if f.Type, err = spec.Evolve(f.Type, wanted.Type); err != nil {
			return fmt.Errorf("column %s: %w", f.Name, err)
		}
	}
	f.Required = f.Required && !column.Null
	if f.Doc = valueOr(column.Comment, f.Doc); column.Default != nil {
		f.WriteDefault = wanted.WriteDefault
	}
	return nil
}
