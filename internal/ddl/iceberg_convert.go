package ddl

import (
	"encoding/json"
	"slices"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/hive"
	"github.com/oribi-sql/oribi/internal/table/iceberg"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

// convert makes an Iceberg table of a Hive table's files, where they lie.
func convert(env *statement.Env, stmt *ast.AlterTable, action *ast.ConvertToIceberg) (*statement.Work, error) {
	old, partitions, err := listPartitions(env, stmt, stmt.Table, nil)
	if err != nil {
		return nil, err
	}
	def := old.Clone()
	def.PrimaryKey, def.Layout = nil, catalog.Layout{Format: catalog.Iceberg} // A Hive table's key may have NULLs.
	if err := setTableProperties(def, action.Properties); err != nil {
		return nil, err
	}
	if catalogs.Kind(def) != catalogs.BuiltIn || def.Properties["transactional"] == "true" || old.Layout.Format == catalog.Hudi {
		return nil, errs.Query("CONVERT TO ICEBERG takes a table without Hive's transactions or Hudi's timeline, and keeps it in the built-in catalog")
	}
	seen := map[string]bool{}
	for _, p := range partitions {
		for _, file := range p.files {
			if seen[file.Path] { // Deletes go by path, and would hit both.
				return nil, errs.Query("%s is in two partitions of %s, and an Iceberg table lists a file once; use CREATE TABLE ... AS SELECT", file.Path, def.FullName())
			}
			seen[file.Path] = true
		}
	}
	m, err := blueprintOf(old).metadata(def)
	if err != nil {
		return nil, err
	}
	mapping := spec.MapNames(m.Schema().Fields)
	for i, column := range old.Columns {
		mapping[i].Names = append(mapping[i].Names, column.FormerNames...)
	}
	text, err := json.Marshal(mapping)
	if err != nil {
		return nil, err
	}
	m.Location, m.Properties[spec.NameMapping] = locationURI(def.Location), string(text)
	keeper := env.Iceberg.Converter(old, def)
	return statement.Summary("Table has been migrated."), env.Change(iceberg.Open(def.FullName(), keeper, m), func(tx *iceberg.Tx) error {
		for _, p := range partitions {
			if err := adoptPartition(env, tx, old, p, mapping); err != nil {
				return err
			}
		}
		tx.Creates = true
		_, err := tx.Commit(false)
		return err
	})
}

func adoptPartition(env *statement.Env, tx *iceberg.Tx, def *catalog.Table, p listedPartition, mapping []spec.MappedName) error {
	if !slices.Contains([]ast.FileFormat{ast.FormatParquet, ast.FormatORC, ast.FormatAvro}, ast.FileFormat(p.Layout.Format)) {
		return errs.Query("Iceberg tables hold Parquet, ORC and Avro files, and %s has %s; use CREATE TABLE ... AS SELECT", def.FullName(), p.Layout.Format)
	}
	for _, info := range p.files {
		if info.Size == 0 {
			continue
		} else if hive.Within(storage.Join(def.Location, "metadata"), info.Path) {
			return errs.Query("the folder of %s already has %s, where Iceberg's metadata would go", def.FullName(), info.Path)
		}
		f := &spec.File{Status: spec.Added, Path: locationURI(info.Path), Format: p.Layout.Format, Partition: p.values, Bytes: info.Size}
		if err := tx.Adopt(env.Tables, f, info, mapping); err != nil {
			return err
		}
	}
	return nil
}
