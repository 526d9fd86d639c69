// Package catalogs finds the current metadata of Iceberg tables, and swaps it atomically.
//
// Every table has a definition in Oribi's catalog. Its properties say who really keeps the table:
// that catalog itself, a folder in Hadoop's layout, or a REST catalog.
package catalogs

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

// The properties of a definition that say where its table is kept. They are not Iceberg's own.
const (
	CatalogProperty    = "iceberg.catalog"
	LocationProperty   = "iceberg.catalog_location"
	IdentifierProperty = "iceberg.table_identifier"
	MetadataProperty   = "metadata_location"
	PurgeProperty      = "external.table.purge"
)

// The values of CatalogProperty, other than the name of a REST catalog.
const (
	BuiltIn       = "hive.catalog"
	HadoopTables  = "hadoop.tables"
	HadoopCatalog = "hadoop.catalog"
)

var (
	// ErrConflict means that a commit certainly did not happen, because another came first.
	ErrConflict = errors.New("another commit came first")
	// ErrUnknown means that a commit may or may not have happened.
	ErrUnknown = errors.New("the outcome of the commit is unknown")
	// ErrNoTable is matched by the error for a table that its keeper does not have.
	ErrNoTable = errors.New("there is no Iceberg table")
)

// A Keeper holds the current state of one table.
type Keeper interface {
	// Load sees every commit that has finished, by any engine.
	Load(ctx context.Context) (*spec.Metadata, error)
	// Commit replaces base by next, or with a nil base creates the table. id is unique, for the
	// names of files. After any error but ErrUnknown, nothing has changed.
	Commit(ctx context.Context, base, next *spec.Metadata, id string) error
}

// Catalogs opens keepers, and holds what they share between statements.
type Catalogs struct {
	own        *catalog.Catalog
	configFile string

	mu      sync.Mutex
	clients map[restConfig]*restClient
}

// New returns the catalogs of one engine. configFile, which need not exist, names the REST catalogs.
func New(own *catalog.Catalog, configFile string) *Catalogs {
	return &Catalogs{own: own, configFile: configFile, clients: map[restConfig]*restClient{}}
}

// Kind returns the value of a definition's CatalogProperty.
func Kind(def *catalog.Table) string {
	return strings.ToLower(cmp.Or(def.Properties[CatalogProperty], BuiltIn))
}

// IsREST reports whether a REST catalog keeps a table.
func IsREST(def *catalog.Table) bool {
	kind := Kind(def)
	return kind != BuiltIn && kind != HadoopTables && kind != HadoopCatalog
}

// Resolve replaces, in a new definition, the name of a catalog of type hadoop or hive by the properties that it stands for.
func (c *Catalogs) Resolve(def *catalog.Table) error {
	if !IsREST(def) {
		return nil
	}
	config, err := c.config(def.Properties[CatalogProperty])
	switch config.Type {
	case "", "rest":
	case "hive":
		if def.Properties[CatalogProperty] = BuiltIn; config.URI != "" {
			return errs.Query("%s: a catalog of type hive is the engine's own metastore, and takes no uri", c.configFile)
		}
		delete(def.Properties, IdentifierProperty)
	case "hadoop":
		def.Properties[CatalogProperty], def.Properties[LocationProperty] = HadoopCatalog, config.Warehouse
	default:
		return errs.Query("%s: the type of a catalog is rest, hadoop or hive, not %.60q", c.configFile, config.Type)
	}
	return err
}

// Identifier returns the namespaces and the name that a table has in another catalog.
func Identifier(def *catalog.Table) []string {
	return strings.Split(cmp.Or(def.Properties[IdentifierProperty], def.FullName()), ".")
}

// HadoopLocation returns the folder of a table in a Hadoop catalog.
func HadoopLocation(def *catalog.Table) (string, error) {
	root := def.Properties[LocationProperty]
	if root == "" {
		return "", errs.Query("a table in a Hadoop catalog needs the property '%s'", LocationProperty)
	}
	return storage.Join(root, Identifier(def)...), nil
}

// Keeper returns the keeper of a table.
func (c *Catalogs) Keeper(ctx context.Context, def *catalog.Table) (Keeper, error) {
	switch Kind(def) {
	case BuiltIn:
		return &builtIn{catalog: c.own, def: def}, nil
	case HadoopTables, HadoopCatalog:
		return Folder{c.own.Store, def.Location}, nil
	}
	return c.REST(ctx, def)
}

// MetadataFolder returns where a table's metadata files and manifests go.
func MetadataFolder(m *spec.Metadata) string {
	return cmp.Or(m.Properties[spec.MetadataPath], storage.Join(m.Location, "metadata"))
}

func writeMetadata(ctx context.Context, store *storage.Store, path string, m *spec.Metadata) error {
	text, err := m.Encode()
	if err != nil {
		return err
	}
	return store.WriteFile(ctx, path, text)
}
