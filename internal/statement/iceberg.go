package statement

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/exec"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/sql/analyzer"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table"
	"github.com/oribi-sql/oribi/internal/table/fanout"
	"github.com/oribi-sql/oribi/internal/table/iceberg"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

// IsIceberg reports whether a definition is that of an Iceberg table.
func IsIceberg(def *catalog.Table) bool { return def.Layout.Format == catalog.Iceberg }

// IcebergTable returns an Iceberg table as every part of this statement sees it.
func (env *Env) IcebergTable(def *catalog.Table) (*iceberg.Table, error) {
	if known, ok := env.relations[def.FullName()].Table.(*iceberg.Table); ok {
		return known, nil
	}
	keeper, err := env.Iceberg.Keeper(env.Ctx, def)
	if err != nil {
		return nil, err
	}
	m, err := keeper.Load(env.Ctx)
	if err != nil {
		return nil, err
	}
	t := iceberg.Open(def.FullName(), keeper, m)
	if err := t.CheckOut(cmp.Or(env.Options.IcebergBranch, spec.MainBranch)); err != nil {
		return nil, err
	}
	if err := env.confine(def, t); err != nil {
		return nil, err
	}
	env.relations[def.FullName()], env.definitions[def.FullName()] = analyzer.Relation{Table: t}, def
	return t, nil
}

// Current returns a definition with the columns that the table has now, which another engine may have changed.
func (env *Env) Current(def *catalog.Table) (*catalog.Table, error) {
	if !IsIceberg(def) {
		return def, nil
	}
	t, err := env.IcebergTable(def)
	if err != nil {
		return nil, err
	}
	return catalogs.Describe(def, t.Meta), nil
}

// Begin starts a change to an Iceberg table. The caller must close it.
func (env *Env) Begin(t *iceberg.Table) (*iceberg.Tx, error) {
	return t.Begin(exec.LendingCores(env.Ctx), iceberg.Env{Catalog: env.Catalog, Options: env.Options, Memory: env.Memory, Workers: exec.Workers(env.Options)})
}

// Change runs change in a Tx of its own.
func (env *Env) Change(t *iceberg.Table, change func(*iceberg.Tx) error) error {
	tx, err := env.Begin(t)
	if err != nil {
		return err
	}
	defer tx.Close()
	return change(tx)
}

// Register enters the definition of an Iceberg table that exists.
func (env *Env) Register(def *catalog.Table, m *spec.Metadata) error {
	ctx := context.WithoutCancel(env.Ctx)
	return env.Catalog.Update(ctx, func(tx *catalog.Tx) error {
		if err := catalogs.CheckFree(ctx, env.Catalog, def); err != nil {
			return err
		}
		return tx.Commit(catalog.Change{New: catalogs.Describe(def, m)})
	})
}

// icebergAt returns the Iceberg table whose folder or metadata file a path names, or nil.
func (env *Env) icebergAt(path string) (*iceberg.Table, error) {
	location, err := Location(path)
	if err != nil {
		return nil, nil // The listing of files reports it.
	}
	if name := strings.TrimSuffix(location, ".gz"); strings.HasSuffix(name, ".metadata.json") && !storage.IsPattern(name) {
		m, err := spec.Read(env.Ctx, env.Tables.Store, location)
		if err != nil {
			return nil, err
		}
		return iceberg.Open(path, nil, m), nil
	}
	if info, err := env.Tables.Store.Stat(env.Ctx, storage.Join(location, "metadata")); err != nil || !info.IsDir {
		return nil, nil
	}
	// The catalog knows better than the folder, which may hold a commit that failed.
	names, err := env.Catalog.LocatedIn(env.Ctx, location)
	if err != nil {
		return nil, err
	}
	if len(names) == 1 {
		database, name, _ := strings.Cut(names[0], ".")
		if def, _ := env.Catalog.Find(env.Ctx, database, name); def != nil && IsIceberg(def) && def.Location == location {
			return env.IcebergTable(def)
		}
	}
	m, err := catalogs.Folder{Store: env.Tables.Store, Location: location}.Load(env.Ctx)
	if errors.Is(err, catalogs.ErrNoTable) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return iceberg.Open(path, nil, m), nil
}

type icebergFormat struct{}

func (icebergFormat) WritesFiles() bool { return true }

func (icebergFormat) Open(env *Env, def *catalog.Table, asOf *analyzer.AsOf) (table.Table, error) {
	t, err := env.IcebergTable(def)
	var snapshot *spec.Snapshot
	switch {
	case err != nil:
		return nil, err
	case asOf == nil:
		return t, nil
	case !asOf.ByVersion:
		snapshot, err = iceberg.SnapshotAt(t.Meta, iceberg.Millis(asOf.Value.Value, env.Options))
	case asOf.Value.Type.IsText():
		return t.AtRef(asOf.Value.Value.Str)
	default:
		snapshot, err = iceberg.SnapshotWithID(t.Meta, asOf.Value.Value.Int.Int64())
	}
	if err != nil {
		return nil, errs.Query("%s: %w", def.FullName(), err)
	}
	return t.At(snapshot), nil
}

func (icebergFormat) PlanWrite(env *Env, write *Write, row []expr.Column) ([]*expr.Expr, error) {
	if write.Creates {
		return iceberg.Open(write.Def.FullName(), nil, write.Metadata).ClusterBy(env.Functions, row)
	}
	t, err := env.IcebergTable(write.Def)
	if err != nil {
		return nil, err
	}
	return t.ClusterBy(env.Functions, row)
}

type icebergWriter struct {
	*fanout.Writer
	env   *Env
	write *Write
	tx    *iceberg.Tx
	// provisional is a table that was made in a REST catalog for this write, and goes if it fails.
	provisional *catalogs.RESTTable
}

func (icebergFormat) NewWriter(env *Env, write *Write) (TableWriter, error) {
	w := &icebergWriter{env: env, write: write}
	t, err := w.open()
	if err == nil {
		w.tx, err = env.Begin(t)
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	w.tx.Creates, w.Writer = write.Creates && w.provisional == nil, w.tx.NewSink(false)
	return w, nil
}

func (w *icebergWriter) Files() *fanout.Writer { return w.Writer }

func (w *icebergWriter) open() (*iceberg.Table, error) {
	env, def, m := w.env, w.write.Def, w.write.Metadata
	if !w.write.Creates {
		return env.IcebergTable(def)
	}
	keeper, err := env.Iceberg.Keeper(env.Ctx, def)
	if err != nil {
		return nil, err
	}
	if remote, ok := keeper.(*catalogs.RESTTable); ok {
		if m, err = remote.Create(env.Ctx, m); err != nil {
			return nil, err
		}
		w.provisional, def.Location = remote, m.Location
	}
	return iceberg.Open(def.FullName(), keeper, m), nil
}

func (w *icebergWriter) Commit() (int64, error) {
	rows, err := w.Finish()
	if err == nil && w.write.Overwrite {
		err = w.tx.Overwrite()
	}
	if err != nil {
		return 0, err
	}
	m, err := w.tx.Commit(false)
	if err == nil && w.write.Creates && catalogs.Kind(w.write.Def) != catalogs.BuiltIn {
		err = w.env.Register(w.write.Def, m)
	}
	if err == nil {
		w.provisional = nil
	}
	return rows, err
}

func (w *icebergWriter) Close() {
	if w.tx != nil {
		w.tx.Close()
	}
	if w.provisional != nil {
		_ = w.provisional.Drop(context.WithoutCancel(w.env.Ctx)) // The statement's own error matters more.
	}
}
