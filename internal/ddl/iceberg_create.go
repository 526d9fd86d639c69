package ddl

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
)

const defaultFormatVersion = "2"

// definitionProperties stay in Oribi's catalog. All others go into the table's metadata.
var definitionProperties = []string{catalogs.CatalogProperty, catalogs.LocationProperty, catalogs.IdentifierProperty, catalogs.MetadataProperty, catalogs.PurgeProperty}

// createsIceberg reports whether a CREATE TABLE makes an Iceberg table.
func createsIceberg(env *statement.Env, stmt *ast.CreateTable) bool {
	if stmt.LikeTable != nil && stmt.Format == "" {
		model, err := env.Object(*stmt.LikeTable)
		return err == nil && statement.IsIceberg(model)
	}
	return cmp.Or(string(stmt.Format), env.Options.DefaultFileFormat) == catalog.Iceberg
}

// A blueprint is what a new table's metadata is made from, besides its definition.
type blueprint struct {
	fields     []spec.Field
	partitions []spec.PartitionField // as SetSpec takes them
}

func createIceberg(env *statement.Env, db *catalog.Database, stmt *ast.CreateTable) (*statement.Work, error) {
	if stmt.Buckets != nil || stmt.RowFormat != nil || stmt.SerDeProperties != nil || stmt.PartitionSpec != nil && (stmt.PartitionColumns != nil || stmt.PartitionNames != nil) {
		return nil, errs.Query("an Iceberg table takes one PARTITIONED BY, and no CLUSTERED BY, ROW FORMAT or SERDEPROPERTIES")
	}
	def := newObject(env, stmt.Table, catalog.Managed)
	q, err := defineColumns(env, def, stmt)
	if err != nil {
		return nil, err
	}
	if q != nil { // Unlike Hive's, the partition columns stay where the query has them.
		def.Columns = plainColumns(statement.OutputFields(q))
	}
	b, err := newBlueprint(env, def, stmt)
	if err != nil {
		return nil, err
	}
	if err := defineIceberg(env, def, stmt); err != nil {
		return nil, err
	}
	if def.Location != "" { // A property may have chosen it.
		if err := env.Rights.RequireURI(env.Ctx, def.Location); err != nil {
			return nil, err
		}
	}
	if attaches(stmt) && q == nil {
		if work, err := attach(env, def, b); !errors.Is(err, catalogs.ErrNoTable) || b.fields == nil {
			return work, err
		}
	}
	m, err := b.metadata(def)
	if err != nil {
		return nil, err
	}
	def = catalogs.Describe(def, m)
	if err := checkColumns(def); err != nil {
		return nil, err
	}
	var note string
	if !catalogs.IsREST(def) {
		if note, err = place(env, db, def, q != nil || def.Location == ""); err != nil {
			return nil, err
		}
	}
	m.Location = locationURI(def.Location)
	write := &statement.Write{Def: def, Creates: true, Metadata: m}
	if q != nil {
		return storeQuery(env, q, write)
	}
	writer, err := statement.FormatOf(def).NewWriter(env, write)
	if err != nil {
		return nil, err
	}
	defer writer.Close()
	_, err = writer.Commit()
	return statement.Summary("Table has been created.%s", note), err
}

// attaches reports whether a statement may be about a table that exists.
func attaches(stmt *ast.CreateTable) bool {
	return stmt.External || stmt.Properties.Map()[catalogs.MetadataProperty] != ""
}

// locationURI names the file system, since other engines may take a bare path to be on HDFS.
func locationURI(location string) string {
	if strings.HasPrefix(location, "/") {
		return "file://" + location
	}
	return location
}

// defineIceberg applies the clauses that follow the columns.
func defineIceberg(env *statement.Env, def *catalog.Table, stmt *ast.CreateTable) (err error) {
	if attaches(stmt) {
		def.Kind = catalog.External
	}
	if def.Comment, def.Layout = valueOr(stmt.Comment, def.Comment), (catalog.Layout{Format: catalog.Iceberg}); stmt.PrimaryKey != nil {
		def.PrimaryKey = names(stmt.PrimaryKey)
	}
	if stmt.SortBy != nil {
		def.SortColumns, def.ZOrder = names(stmt.SortBy.Columns), stmt.SortBy.ZOrder
	}
	if stmt.Caching != nil {
		def.CachePool = stmt.Caching.Pool
	}
	if err := errors.Join(setTableProperties(def, stmt.Properties), setLocation(&def.Location, stmt.Location), env.Iceberg.Resolve(def)); err != nil {
		return err
	}
	if applyPurge(def); catalogs.Kind(def) != catalogs.BuiltIn && catalogs.Kind(def) != catalogs.HadoopTables {
		def.Properties[catalogs.IdentifierProperty] = strings.Join(catalogs.Identifier(def), ".") // so that a rename does not lose the table
	}
	if catalogs.Kind(def) != catalogs.HadoopCatalog {
		return nil
	}
	location, err := catalogs.HadoopLocation(def)
	if given := def.Location; err == nil {
		if err = setLocation(&def.Location, location); err == nil && given != "" && given != def.Location {
			return errs.Query("a table in a Hadoop catalog is located by its name; leave out LOCATION")
		}
	}
	return err
}

// applyPurge makes a table own its files, or not, as Impala's property says.
func applyPurge(def *catalog.Table) {
	if purge, ok := def.Properties[catalogs.PurgeProperty]; ok && strings.EqualFold(purge, "true") {
		def.Kind = catalog.Managed
	} else if ok {
		def.Kind = catalog.External
	}
}

func newBlueprint(env *statement.Env, def *catalog.Table, stmt *ast.CreateTable) (b blueprint, err error) {
	b = blueprintOf(def)
	if stmt.Query != nil {
		b.fields = b.fields[:len(def.Columns)]
		for i, f := range b.fields { // A query has no way to say NOT NULL.
			b.fields[i].Required = slices.Contains(names(stmt.PrimaryKey), f.Name)
		}
	}
	for i, column := range slices.Concat(stmt.Columns, stmt.PartitionColumns) {
		if b.fields[len(def.Columns)-len(stmt.Columns)+i], err = icebergField(env, stmt, column, false); err != nil {
			return b, err
		}
	}
	if stmt.LikeTable != nil {
		if err := b.copyModel(env, def, *stmt.LikeTable); err != nil {
			return b, err
		}
	}
	if stmt.PartitionSpec != nil {
		b.partitions = partitionFields(stmt.PartitionSpec)
	}
	return b, nil
}

// blueprintOf takes the columns of a Hive table, and partitions by the values of its partition columns.
func blueprintOf(def *catalog.Table) (b blueprint) {
	for _, column := range def.AllColumns() {
		b.fields = append(b.fields, spec.Field{Name: column.Name, Type: spec.TypeOf(column.Type), Doc: column.Comment})
	}
	for _, column := range def.PartitionColumns {
		b.partitions = append(b.partitions, spec.PartitionField{Name: column.Name, Transform: primitive.Transform{Name: primitive.Identity}})
	}
	return b
}

func (b *blueprint) copyModel(env *statement.Env, def *catalog.Table, name ast.TableName) error {
	model, err := env.Object(name)
	if err != nil || !statement.IsIceberg(model) {
		return err
	}
	t, err := env.IcebergTable(model)
	if err != nil {
		return err
	}
	model = catalogs.Describe(model, t.Meta)
	b.fields, b.partitions, def.PrimaryKey, def.SortColumns = spec.Unnumbered(t.Schema.Fields), partitionFields(declaredPartitions(t.Meta)), model.PrimaryKey, model.SortColumns
	def.Properties = maps.Clone(t.Meta.Properties)
	def.Properties[spec.FormatVersion] = strconv.Itoa(t.Meta.Version)
	for _, ofThatTable := range slices.Concat(definitionProperties, []string{spec.NameMapping, spec.DataPath, spec.MetadataPath}) {
		delete(def.Properties, ofThatTable)
	}
	return nil
}

// declaredPartitions returns the current spec as a statement gives it.
func declaredPartitions(m *spec.Metadata) (fields []ast.PartitionField) {
	for _, f := range m.Spec(m.SpecID).Fields {
		if source := spec.Names(m.Schema().Fields, f.SourceID); source != nil && f.Transform.Name != primitive.Void {
			fields = append(fields, ast.PartitionField{Column: source, Transform: f.Transform.Name, Width: f.Transform.Width})
		}
	}
	return fields
}

func partitionFields(declared []ast.PartitionField) (fields []spec.PartitionField) {
	for _, f := range declared {
		fields = append(fields, spec.PartitionField{Name: f.Column.String(), Transform: primitive.Transform{Name: f.Transform, Width: f.Width}})
	}
	return fields
}

// icebergField returns the field that a column declares. If the table has rows, they get its default too.
func icebergField(env *statement.Env, stmt ast.Statement, column ast.ColumnDef, hasRows bool) (f spec.Field, err error) {
	f = spec.Field{Name: column.Name, Type: spec.TypeOf(column.Type), Required: column.NotNull, Doc: valueOr(column.Comment, "")}
	if column.IcebergType != "" {
		if f.Type.Type, err = primitive.Parse(column.IcebergType); err != nil {
			return f, err
		}
	}
	if f.WriteDefault, err = defaultOf(env, stmt, f, column.Default); hasRows {
		f.InitialDefault = f.WriteDefault
	}
	return f, err
}

func defaultOf(env *statement.Env, stmt ast.Statement, f spec.Field, e ast.Expr) (json.RawMessage, error) {
	if e == nil {
		return nil, nil
	}
	v, err := env.KeyValue(stmt, e, catalog.Column{Field: f.SQL()})
	if err != nil || v.Null {
		return nil, err
	} else if f.Type.Nested != 0 {
		return nil, errs.Query("the nested column %s cannot have a DEFAULT", f.Name)
	}
	if v, err = f.Type.Store(v, function.SessionZone(env.Options)); err != nil {
		return nil, err
	}
	return f.Type.JSON(v)
}

// metadata returns the first state of a table. It moves Iceberg's own properties out of def.
func (b blueprint) metadata(def *catalog.Table) (*spec.Metadata, error) {
	m := spec.New()
	def.Properties[spec.FormatVersion] = cmp.Or(def.Properties[spec.FormatVersion], defaultFormatVersion)
	for key, value := range def.Properties {
		if slices.Contains(definitionProperties, key) {
			continue
		}
		if err := m.SetProperty(key, value); err != nil {
			return nil, err
		}
		delete(def.Properties, key)
	}
	if def.Comment != "" {
		m.Properties["comment"] = def.Comment
	}
	if err := m.SetSchema(b.fields, def.PrimaryKey); err != nil {
		return nil, err
	}
	return m, errors.Join(m.SetSpec(b.partitions), m.SetSortColumns(def.SortColumns))
}

// attach defines a table that exists already. If there is none, the error matches catalogs.ErrNoTable.
func attach(env *statement.Env, def *catalog.Table, declared blueprint) (_ *statement.Work, err error) {
	def = def.Clone()
	var m *spec.Metadata
	if file := def.Properties[catalogs.MetadataProperty]; file != "" && catalogs.Kind(def) == catalogs.BuiltIn {
		if err := setLocation(&file, file); err != nil {
			return nil, err
		}
		def.Properties[catalogs.MetadataProperty] = file
		m, err = spec.Read(env.Ctx, env.Tables.Store, file)
	} else {
		m, err = findExisting(env, def, declared)
	}
	if err != nil {
		return nil, err
	}
	if declared.fields != nil && !slices.EqualFunc(declared.fields, m.Schema().Fields, func(a, b spec.Field) bool { return strings.EqualFold(a.Name, b.Name) }) {
		return nil, errs.Query("the table exists with other columns; leave out the list of columns to take those")
	}
	if def.Location == "" {
		if err := cmp.Or(setLocation(&def.Location, m.Location), env.Rights.RequireURI(env.Ctx, m.Location)); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(def.Properties, func(key, _ string) bool { return !slices.Contains(definitionProperties, key) })
	return statement.Summary("Table has been created."), env.Register(def, m)
}

func findExisting(env *statement.Env, def *catalog.Table, declared blueprint) (*spec.Metadata, error) {
	if catalogs.Kind(def) == catalogs.BuiltIn && declared.fields == nil {
		def.Properties[catalogs.CatalogProperty] = catalogs.HadoopTables
	}
	if catalogs.Kind(def) == catalogs.BuiltIn || def.Location == "" && !catalogs.IsREST(def) {
		return nil, errs.Query("%w to take the columns from; give its LOCATION", catalogs.ErrNoTable)
	}
	keeper, err := env.Iceberg.Keeper(env.Ctx, def)
	if err != nil {
		return nil, err
	}
	return keeper.Load(env.Ctx)
}
