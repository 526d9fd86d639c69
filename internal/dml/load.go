package dml

import (
	"cmp"
	"errors"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/hive"
)

// load moves files into a table, as Impala does: they are gone from where they were.
func load(env *statement.Env, stmt *ast.LoadData) (*statement.Work, error) {
	def, err := env.PlainTable(stmt.Table)
	if err != nil {
		return nil, err
	}
	name, err := env.PartitionName(stmt, def, stmt.Partition)
	if err != nil {
		return nil, err
	}
	partition := cmp.Or(def.Partition(name), def.NewPartition(name))
	source, err := statement.Location(stmt.Path)
	if err != nil {
		return nil, err
	}
	target := def.Directory(partition)
	if hive.Within(target, source) || hive.Within(source, target) {
		return nil, errs.Query("cannot load from %s, which overlaps the table's folder %s", source, target)
	}
	files, err := hive.ListFiles(env.Ctx, env.Tables.Store, source)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, errs.Query("there are no files to load at %s", source)
	}
	if err := hive.CheckReadable(env.Ctx, env.Tables, def, partition, files); err != nil {
		return nil, err
	}
	additions := make([]hive.Addition, len(files))
	for i, file := range files {
		additions[i] = hive.Addition{Partition: partition, Path: file.Path}
	}
	if err := env.Hive.Load(env.Ctx, def, additions, stmt.Overwrite); err != nil {
		return nil, err
	}
	all, err := hive.PartitionFiles(env.Ctx, env.Tables.Store, def, partition)
	return statement.Summary("Loaded %d file(s). Total files in destination location: %d", len(files), len(all)), err
}

func truncate(env *statement.Env, stmt *ast.Truncate) (*statement.Work, error) {
	err := env.Catalog.Update(env.Ctx, func(tx *catalog.Tx) error {
		def, err := env.PlainTable(stmt.Table)
		if err != nil {
			return err
		}
		if statement.IsIceberg(def) {
			return errs.New(errs.Retryable, "table %s was converted by another statement; run this one again", def.FullName())
		}
		change := catalog.Change{Old: def, New: def.Clone(), Written: catalog.PartitionNames(def.Parts())}
		if err := hive.RemoveFiles(env.Ctx, env.Catalog, tx, def, def.Parts()...); err != nil {
			return err
		}
		change.DropStats(def.Partitions, true)
		return tx.Commit(change)
	})
	if stmt.IfExists && errors.Is(err, catalog.ErrNotFound) {
		return statement.Summary("Table does not exist."), nil
	}
	return statement.Summary("Table has been truncated."), err
}
