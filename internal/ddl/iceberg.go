package ddl

import (
	"cmp"
	"maps"
	"strconv"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/iceberg"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

var errNeedsIceberg = errs.Query("this works only on Iceberg tables; ALTER TABLE ... CONVERT TO ICEBERG makes one of a Hive table")

// An icebergTable is the subject of a statement.
type icebergTable struct {
	*iceberg.Table
	env *statement.Env
	def *catalog.Table // with the table's present columns
}

// icebergHandler returns the table of a statement that is carried out differently if that is an
// Iceberg table, and the way to carry it out then. For any other statement, prepare is nil.
func icebergHandler(env *statement.Env, parsed ast.Statement) (name ast.TableName, prepare func(*icebergTable) (*statement.Work, error)) {
	switch stmt := parsed.(type) {
	case *ast.AlterTable:
		switch stmt.Action.(type) {
		case *ast.Rename, *ast.SetOwner, *ast.SetColumnStats, *ast.SetCaching: // These concern only the definition.
		default:
			return stmt.Table, bound((*icebergTable).alter, stmt)
		}
	case *ast.CommentOn:
		if stmt.Kind == ast.ColumnObject {
			return stmt.Table, bound((*icebergTable).alter, &ast.AlterTable{Action: &ast.SetColumnComment{Name: ast.Path{stmt.Column}, Comment: valueOr(stmt.Comment, "")}})
		}
	case *ast.Describe:
		if def, _, err := resolvePath(env, stmt.Path); err == nil {
			return ast.TableName{Database: def.Database, Name: def.Name}, bound((*icebergTable).describe, stmt)
		}
	case *ast.DescribeHistory:
		return stmt.Table, bound((*icebergTable).history, stmt)
	case *ast.ShowMetadataTables:
		return stmt.Table, bound((*icebergTable).showMetadataTables, stmt)
	case *ast.ShowCreate:
		return stmt.Table, bound((*icebergTable).showCreate, stmt)
	case *ast.ShowFiles:
		return stmt.Table, bound((*icebergTable).showFiles, stmt)
	case *ast.ShowPartitions:
		return stmt.Table, bound((*icebergTable).showPartitions, stmt)
	case *ast.ShowTableStats:
		return stmt.Table, bound((*icebergTable).showTableStats, stmt)
	case *ast.ShowColumnStats:
		return stmt.Table, bound((*icebergTable).showColumnStats, stmt)
	case *ast.ComputeStats:
		return stmt.Table, bound((*icebergTable).computeStats, stmt)
	}
	return name, nil
}

func bound[S ast.Statement](method func(*icebergTable, S) (*statement.Work, error), stmt S) func(*icebergTable) (*statement.Work, error) {
	return func(t *icebergTable) (*statement.Work, error) { return method(t, stmt) }
}

// prepareIceberg is Prepare for a statement about an Iceberg table. It does not handle any other.
func prepareIceberg(env *statement.Env, parsed ast.Statement) (work *statement.Work, handled bool, err error) {
	name, prepare := icebergHandler(env, parsed)
	if prepare == nil {
		return nil, false, nil
	}
	def, err := env.Object(name)
	if err != nil || !statement.IsIceberg(def) {
		return nil, err != nil, err
	}
	t, err := env.IcebergTable(def)
	if err == nil {
		work, err = prepare(&icebergTable{t, env, catalogs.Describe(def, t.Meta)})
	}
	return work, true, err
}

// commit changes the metadata, and then the definition if another catalog keeps the table.
func (t *icebergTable) commit(change func(next *spec.Metadata) error) error {
	return t.env.Change(t.Table, func(tx *iceberg.Tx) error {
		m, err := tx.Alter(func(_, next *spec.Metadata) error { return change(next) })
		if err == nil {
			_ = t.mirror(m) // The change has been made, and statements never rely on the copy.
		}
		return err
	})
}

// mirror copies the columns into the definition, for clients that list them.
func (t *icebergTable) mirror(m *spec.Metadata) error {
	if catalogs.Kind(t.def) == catalogs.BuiltIn {
		return nil
	}
	return edit(t.env, ast.TableName{Database: t.def.Database, Name: t.def.Name}, func(_ *catalog.Tx, c *catalog.Change) error {
		if c.Old.Created.Equal(t.def.Created) {
			c.New = catalogs.Describe(c.Old, m)
		}
		return nil
	})
}

// shown returns the definition with all the properties that a user gave or may ask for.
func (t *icebergTable) shown() *catalog.Table {
	def := t.def.Clone()
	maps.Copy(def.Properties, t.Meta.Properties)
	def.Properties[spec.FormatVersion], def.Comment = strconv.Itoa(t.Meta.Version), cmp.Or(def.Comment, def.Properties["comment"])
	delete(def.Properties, "comment")
	return def
}

// dropElsewhere drops a managed table from the REST catalog that keeps it.
func dropElsewhere(env *statement.Env, def *catalog.Table) error {
	if !statement.IsIceberg(def) || !catalogs.IsREST(def) || def.Kind != catalog.Managed {
		return nil
	}
	remote, err := env.Iceberg.REST(env.Ctx, def)
	if err != nil {
		return err
	}
	return remote.Drop(env.Ctx)
}
