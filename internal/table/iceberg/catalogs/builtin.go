package catalogs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

// builtIn keeps the path of the metadata in the table's definition, as Hive's metastore does.
type builtIn struct {
	catalog *catalog.Catalog
	def     *catalog.Table
	// converts, if not nil, is the Hive table that creating this one replaces.
	converts *catalog.Table
}

// Converter returns a keeper whose first commit puts def in the place of a Hive table, unless that has changed.
func (c *Catalogs) Converter(hive, def *catalog.Table) Keeper {
	return &builtIn{catalog: c.own, def: def, converts: hive}
}

func (b *builtIn) current(ctx context.Context) (*catalog.Table, error) {
	def, err := b.catalog.Find(ctx, b.def.Database, b.def.Name)
	if err == nil && (def == nil || !def.Created.Equal(b.def.Created)) {
		return nil, errs.New(errs.Retryable, "table %s was dropped or renamed by another statement", b.def.FullName())
	}
	return def, err
}

func (b *builtIn) Load(ctx context.Context) (*spec.Metadata, error) {
	def, err := b.current(ctx)
	if err != nil {
		return nil, err
	}
	return spec.Read(ctx, b.catalog.Store, def.Properties[MetadataProperty])
}

func (b *builtIn) Commit(ctx context.Context, base, next *spec.Metadata, id string) error {
	var version int64
	if base != nil {
		version = fileVersion(storage.Base(base.File)) + 1
	}
	next.File = storage.Join(MetadataFolder(next), fmt.Sprintf("%05d-%s.metadata.json", version, id))
	err := writeMetadata(ctx, b.catalog.Store, next.File, next)
	if err == nil {
		err = b.catalog.Update(ctx, func(tx *catalog.Tx) error { return b.swap(ctx, tx, base, next) })
	}
	if err != nil && !errors.Is(err, ErrUnknown) {
		_ = b.catalog.Store.Remove(context.WithoutCancel(ctx), next.File) // If it stays, it is an orphan.
	}
	return err
}

func (b *builtIn) swap(ctx context.Context, tx *catalog.Tx, base, next *spec.Metadata) (err error) {
	change := catalog.Change{New: b.def}
	if b.converts != nil {
		if change.Old, err = b.current(ctx); err == nil && change.Old.Version != b.converts.Version {
			return errs.New(errs.Retryable, "table %s changed while it was converted; run the statement again", b.def.FullName())
		}
		for _, p := range b.converts.Partitions {
			change.Drop = append(change.Drop, p.Name)
		}
	} else if base == nil {
		err = CheckFree(ctx, b.catalog, b.def)
	} else if change.Old, err = b.current(ctx); err == nil {
		if change.New = change.Old; change.Old.Properties[MetadataProperty] != base.File {
			return ErrConflict
		}
	}
	if err != nil {
		return err
	}
	change.New = Describe(change.New, next)
	change.New.Properties[MetadataProperty] = next.File
	if err := tx.Commit(change); errors.Is(err, catalog.ErrChanged) && base != nil {
		return ErrConflict
	} else if errors.Is(err, catalog.ErrChanged) || errs.ClassOf(err) == errs.BadQuery {
		return err
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrUnknown, err)
	}
	return nil
}

// CheckFree refuses to add a definition whose name has been taken, or whose database has gone.
func CheckFree(ctx context.Context, c *catalog.Catalog, def *catalog.Table) error {
	if _, err := c.Database(ctx, def.Database); err != nil {
		return err
	}
	other, err := c.Find(ctx, def.Database, def.Name)
	if other != nil {
		return errs.New(errs.Retryable, "table %s was created by another statement", def.FullName())
	}
	return err
}

// Describe returns a copy of a definition with the columns, primary key and order that metadata gives.
func Describe(def *catalog.Table, m *spec.Metadata) *catalog.Table {
	described, schema := def.Clone(), m.Schema()
	described.Columns, described.PartitionColumns, described.Partitions, described.PrimaryKey, described.SortColumns = nil, nil, nil, nil, nil
	described.Layout = catalog.Layout{Format: catalog.Iceberg}.Clone()
	for _, f := range schema.Fields {
		column := catalog.Column{Field: f.SQL()}
		if at := slices.IndexFunc(def.Columns, func(c catalog.Column) bool { return c.ID == column.ID || c.ID == 0 && c.Name == column.Name }); at >= 0 {
			column.Stats = def.Columns[at].Stats
		}
		described.Columns = append(described.Columns, column)
	}
	for _, id := range schema.Identifiers {
		if path := spec.Path(schema.Fields, id); len(path) == 1 {
			described.PrimaryKey = append(described.PrimaryKey, described.Columns[path[0]].Name)
		} else {
			described.PrimaryKey = nil // A part of it would be a wrong key.
			break
		}
	}
	if order := m.SortOrder(); order != nil {
		for _, f := range order.Fields {
			if path := spec.Path(schema.Fields, f.SourceID); len(path) == 1 && f.Transform.Name == primitive.Identity {
				described.SortColumns = append(described.SortColumns, strings.ToLower(schema.Fields[path[0]].Name))
			}
		}
	}
	described.ZOrder = def.ZOrder && len(described.SortColumns) > 1
	return described
}
