package dml

import (
	"context"
	"fmt"
	"slices"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/exec"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/fanout"
	"github.com/oribi-sql/oribi/internal/table/hive"
	"github.com/oribi-sql/oribi/internal/table/iceberg"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

// A target is the Iceberg table that a statement changes.
type target struct {
	*iceberg.Table
	env *statement.Env
	def *catalog.Table
}

func openTarget(env *statement.Env, name ast.TableName) (*target, error) {
	def, err := env.Table(name)
	if err != nil {
		return nil, err
	}
	if !statement.IsIceberg(def) {
		return nil, errs.Query("UPDATE, DELETE, MERGE, UPSERT and OPTIMIZE work on Iceberg tables, and %s is not one; use INSERT OVERWRITE, or ALTER TABLE ... CONVERT TO ICEBERG", def.FullName())
	}
	t, err := env.IcebergTable(def)
	if err != nil {
		return nil, err
	}
	return &target{t, env, catalogs.Describe(def, t.Meta)}, nil
}

func isIceberg(env *statement.Env, name ast.TableName) bool {
	def, err := env.Table(name)
	return err == nil && statement.IsIceberg(def)
}

// fillDefaults gives the columns that have no value their default, if they have one.
func fillDefaults(env *statement.Env, def *catalog.Table, values []*expr.Expr) error {
	if !statement.IsIceberg(def) {
		return nil
	}
	t, err := env.IcebergTable(def)
	if err != nil {
		return err
	}
	for i, f := range t.Schema.Fields {
		if values[i] != nil || f.WriteDefault == nil {
			continue
		}
		v, err := f.Type.FromJSON(f.WriteDefault)
		if err != nil || f.Type.Nested != 0 {
			return errs.Query("the default of column %s cannot be used; give the column a value", f.Name)
		}
		values[i] = expr.NewLiteral(f.Type.SQL(), f.Type.Show(v, function.SessionZone(env.Options)))
	}
	return nil
}

// prepareOutput sorts a query whose output starts with the table's columns for the writer, and optimizes it.
func (t *target) prepareOutput(q *plan.Query, storing plan.Storing) error {
	keys, err := t.ClusterBy(t.env.Functions, q.Output)
	if err != nil {
		return err
	}
	storing.PartitionKeys, q.Storing = len(keys), &storing
	if err := cluster(t.env, q, keys, t.def); err != nil {
		return err
	}
	return t.env.Optimize(q)
}

// copyRows writes again the rows that are left in some files, and in those that rows were deleted from.
func (t *target) copyRows(tx *iceberg.Tx, files []*spec.File, sink *fanout.Writer) error {
	left, err := tx.Rewrite(files)
	if err != nil || len(left.Only) == 0 {
		return err
	}
	t.env.Options.Timezone = "UTC" // In other zones, not every instant survives the way to a TIMESTAMP and back.
	q, scan := &plan.Query{}, &plan.Scan{Table: left}
	for i, c := range left.Columns() {
		if !c.Hidden || i == left.Column(iceberg.RowID) || i == left.Column(iceberg.LastUpdated) {
			scan.Read, scan.Positions = append(scan.Read, q.NewColumn(c.Name, c.Type)), append(scan.Positions, i)
		}
	}
	q.Root, q.Output = scan, slices.Clone(scan.Read)
	if err := t.prepareOutput(q, plan.Storing{Columns: len(q.Output)}); err != nil {
		return err
	}
	return t.env.RunInto(q, sink, sink.Add)
}

func optimize(env *statement.Env, stmt *ast.Optimize) (*statement.Work, error) {
	t, err := openTarget(env, stmt.Table)
	if err != nil {
		return nil, err
	}
	below := int64(-1)
	if stmt.FileSizeThresholdMB != nil {
		below = min(*stmt.FileSizeThresholdMB, 1<<40) << 20
	}
	return &statement.Work{Target: t.Name(), Writes: true, Run: func(exec.Output) error {
		return env.Change(t.Table, func(tx *iceberg.Tx) error {
			files, err := tx.WorthRewriting(below)
			if err != nil {
				return err
			}
			sink := tx.NewSink(t.HasLineage())
			if err := t.copyRows(tx, files, sink); err != nil {
				return err
			}
			if env.Report.RowsModified, err = sink.Finish(); err == nil {
				_, err = tx.Commit(true)
			}
			return err
		})
	}}, nil
}

func truncateIceberg(env *statement.Env, stmt *ast.Truncate) (*statement.Work, error) {
	t, err := openTarget(env, stmt.Table)
	if err != nil {
		return nil, err
	}
	return statement.Summary("Table has been truncated."), env.Change(t.Table, func(tx *iceberg.Tx) error {
		_, err := tx.Drop(func(*spec.File) bool { return true })
		if err == nil {
			_, err = tx.Commit(false)
		}
		return err
	})
}

// loadIceberg inserts the rows of the files, which so get field ids, metrics and their partitions, and then removes the files.
func loadIceberg(env *statement.Env, stmt *ast.LoadData) (*statement.Work, error) {
	t, err := openTarget(env, stmt.Table)
	if err != nil {
		return nil, err
	}
	path, err := statement.Location(stmt.Path)
	if err != nil {
		return nil, err
	}
	source, err := env.Files(env.Ctx, path, nil)
	if err != nil {
		return nil, err
	}
	plain, ok := source.(*hive.Table)
	if !ok || stmt.Partition != nil || hive.Within(t.def.Location, path) || hive.Within(path, t.def.Location) {
		return nil, errs.Query("LOAD DATA into an Iceberg table takes plain files from outside its folder, and no PARTITION clause")
	}
	selection := &ast.Select{From: &ast.FileTable{Path: path}}
	into := &ast.Insert{Source: stmt.Source, Table: stmt.Table, Overwrite: stmt.Overwrite, Query: &ast.Query{Source: stmt.Source, Body: selection}}
	for i, c := range plain.Def.AllColumns() {
		if i < len(plain.Def.Columns) || t.def.Column(c.Name) != nil {
			into.Columns, selection.Items = append(into.Columns, ast.Ident{Name: c.Name}), append(selection.Items, ast.SelectItem{Expr: ref(nil, c.Name)})
		}
	}
	env.Options.AbortOnError = true // The files are about to be removed.
	work, err := insert(env, into)
	if err != nil {
		return nil, err
	}
	write, files := work.Run, slices.Concat(plain.Fixed...)
	work.Columns, work.Writes = statement.TextTable("summary").Columns, false
	work.Run = func(out exec.Output) error {
		if err := write(out); err != nil {
			return err
		}
		for _, file := range files {
			if err := env.Tables.Store.Remove(context.WithoutCancel(env.Ctx), file.Path); err != nil {
				return errs.Data("the files were loaded, but their originals remain: %s", err.Error()) // unwrapped, or it could be retried
			}
		}
		work.AddText(fmt.Sprintf("Loaded %d file(s).", len(files)))
		return nil
	}
	return work, nil
}
