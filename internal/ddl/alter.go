package ddl

import (
	"errors"
	"maps"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/hbase"
	"github.com/oribi-sql/oribi/internal/table/hive"
)

// An alteration is one ALTER TABLE under way. Its methods change New, which is a copy.
type alteration struct {
	*catalog.Change
	env     *statement.Env
	tx      *catalog.Tx
	stmt    *ast.AlterTable
	summary string
}

func alterTable(env *statement.Env, stmt *ast.AlterTable) (*statement.Work, error) {
	if action, ok := stmt.Action.(*ast.ConvertToIceberg); ok {
		return convert(env, stmt, action)
	}
	a := &alteration{env: env, stmt: stmt, summary: "Updated table."}
	err := edit(env, stmt.Table, func(tx *catalog.Tx, change *catalog.Change) error {
		if err := checkKind(change.Old, stmt.IsView); err != nil {
			return err
		}
		a.tx, a.Change = tx, change
		if err := a.apply(); err != nil {
			return err
		}
		for _, p := range a.Put {
			if err := checkLayout(a.New, p); err != nil {
				return err
			}
		}
		return checkTable(a.New)
	})
	return statement.Summary("%s", a.summary), err
}

func (a *alteration) apply() error {
	if a.stmt.Partition != nil {
		return a.alterPartitions()
	}
	switch action := a.stmt.Action.(type) {
	case *ast.Rename:
		return a.rename(action.To)
	case *ast.SetOwner:
		a.New.Owner = catalog.Owner{Name: action.Name, IsRole: action.IsRole}
	case *ast.SetSortBy:
		a.New.SortColumns, a.New.ZOrder = names(action.SortBy.Columns), action.SortBy.ZOrder
	case *ast.SetLocation:
		return a.relocate(action.Location)
	case *ast.SetCaching:
		a.New.CachePool = action.Caching.Pool
		for _, p := range a.Old.Partitions {
			p = p.Clone()
			p.CachePool, a.Put = action.Caching.Pool, append(a.Put, p)
		}
	case *ast.AddColumns:
		return a.addColumns(action)
	case *ast.ReplaceColumns:
		return a.replaceColumns(action.Columns)
	case *ast.DropColumn:
		return a.dropColumn(action.Name.String())
	case *ast.ChangeColumn:
		return a.changeColumn(action)
	case *ast.RenameColumn:
		return a.renameColumn(action.Name.String(), action.To)
	case *ast.SetColumnComment:
		return setColumnComment(a.New, action.Name.String(), action.Comment)
	case *ast.SetColumnStats:
		return setColumnStats(a.New, action)
	case *ast.AddPartitions:
		return a.addPartitions(action)
	case *ast.DropPartitions:
		return a.dropPartitions(action)
	case *ast.RecoverPartitions:
		return a.recoverPartitions()
	default:
		if set, ok := action.(*ast.SetProperties); ok && !set.SerDe {
			return errors.Join(setTableProperties(a.New, set.Properties), a.followAvroSchema())
		}
		return errors.Join(alterLayout(action, &a.New.Layout, a.New.Properties), a.followAvroSchema())
	}
	return nil
}

// alterLayout does the actions that tables and partitions share. Existing partitions keep their own layout.
func alterLayout(parsed ast.AlterAction, layout *catalog.Layout, properties map[string]string) error {
	choose := func(serde bool) map[string]string {
		if serde {
			return layout.Properties
		}
		return properties
	}
	switch action := parsed.(type) {
	case *ast.SetFileFormat:
		if action.Format == ast.FormatIceberg {
			return errNeedsIceberg
		}
		if action.Format == ast.FormatHBase || layout.Format == catalog.HBase {
			return errs.Query("a table cannot be changed to or from HBase")
		}
		layout.Format, layout.SerDe = string(action.Format), ""
	case *ast.SetRowFormat:
		setRowFormat(layout, &action.RowFormat)
	case *ast.SetProperties:
		maps.Copy(choose(action.SerDe), action.Properties.Map())
		return checkProperties(action.Properties)
	case *ast.UnsetProperties:
		for _, key := range action.Keys {
			if _, ok := choose(action.SerDe)[key]; !ok && !action.IfExists {
				return errs.Query("there is no property %q to unset; add IF EXISTS to ignore that", key)
			}
			delete(choose(action.SerDe), key)
		}
	default:
		return errNeedsIceberg
	}
	return nil
}

// rename also moves the folder of a managed table that is in its usual place, so that the old name is free.
func (a *alteration) rename(to ast.TableName) error {
	db, existing, err := checkNew(a.env, to)
	if err != nil {
		return err
	} else if existing != nil {
		_, err := alreadyExists(existing, false)
		return err
	}
	if err := a.env.Authorizer.CopyRules(a.env.Ctx, a.tx, a.env.Securable(a.stmt.Table), a.env.Securable(to)); err != nil {
		return err
	}
	a.New.Database, a.New.Name, a.summary = db.Name, to.Name, "Renaming was successful."
	a.env.Hive.Forget(a.Old)
	if a.Old.Layout.Format == catalog.HBase {
		a.New.Properties[hbase.NameProperty] = hbase.NameOf(a.Old)
	}
	if statement.IsIceberg(a.Old) || a.env.Catalog.RenamesFolders() {
		return nil // Iceberg's metadata holds the full paths of its files.
	}
	if owns, err := ownsFolder(a.env, a.Old); !owns || !hive.Within(a.env.Catalog.Warehouse(), a.Old.Location) || a.env.Tables.Store.Drafter(a.Old.Location) != nil {
		return err
	}
	location, err := defaultLocation(a.env, db, a.New, true)
	if err != nil || !hive.Within(a.env.Catalog.Warehouse(), location) {
		return err
	}
	for _, p := range a.Old.Partitions {
		if p.Location != "" && hive.Within(a.Old.Location, p.Location) {
			p = p.Clone()
			p.Location, a.Put = storage.Join(location, p.Location[len(a.Old.Location):]), append(a.Put, p)
		}
	}
	a.New.Location = location
	err = a.tx.Remove(location, storage.Dir(location)) // an empty folder, if anything
	a.tx.Move(a.Old.Location, location)
	return err
}

// relocate moves no files. As in Hive, existing partitions stay where they are.
func (a *alteration) relocate(path string) (err error) {
	if a.New.Location, err = statement.Location(path); err != nil || a.New.Location == a.Old.Location {
		return err
	}
	for _, p := range a.Old.Partitions {
		if p.Location == "" {
			p = p.Clone()
			p.Location, a.Put = a.Old.Directory(p), append(a.Put, p)
		}
	}
	note, err := place(a.env, nil, a.New, false)
	if a.summary = "New location has been set." + note; err != nil || a.New.Kind != catalog.Managed {
		return err
	}
	return a.env.Tables.Store.MkdirAll(a.env.Ctx, a.New.Location)
}

func commentOn(env *statement.Env, stmt *ast.CommentOn) (*statement.Work, error) {
	comment := valueOr(stmt.Comment, "")
	if stmt.Kind == ast.DatabaseObject {
		return editDatabase(env, stmt.Table.Database, func(db *catalog.Database) error { db.Comment = comment; return nil })
	}
	return statement.Summary("Comment has been updated."), edit(env, stmt.Table, func(_ *catalog.Tx, c *catalog.Change) error {
		if stmt.Kind == ast.ColumnObject {
			return setColumnComment(c.New, stmt.Column, comment)
		}
		c.New.Comment = comment
		return checkKind(c.Old, stmt.Kind == ast.ViewObject)
	})
}
