// Package statement is what every kind of statement works with: the session's state, the way to
// its tables, and the planning and running of the queries inside it.
package statement

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/oribi-sql/oribi/internal/authorize"
	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/exec"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/identity"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/sql/analyzer"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/stats"
	"github.com/oribi-sql/oribi/internal/storage"
	"github.com/oribi-sql/oribi/internal/table"
	"github.com/oribi-sql/oribi/internal/table/hive"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/udf/host"
	"github.com/oribi-sql/oribi/internal/version"
)

// Services are shared by all statements of a process.
type Services struct {
	Catalog    *catalog.Catalog
	Hive       *hive.Tables
	Iceberg    *catalogs.Catalogs
	Cache      scan.Cache
	Statistics *stats.Cache
	UDFs       *host.Runtime
	Authorizer *authorize.Authorizer
	Defaults   *options.Options // of every session
	System     System
	Cluster    Cluster // nil on a node that is alone
}

// A Cluster runs plans on many nodes.
type Cluster interface {
	// Executors returns how many nodes a plan would be spread over, or 0 if there is no other.
	Executors() int
	// Memory returns that of the executors, or else of this node alone, by address.
	Memory(ofExecutors bool) map[string]int64
	Run(ctx context.Context, job *exec.Job, out exec.Output) (*exec.Profile, error)
	// Shutdown asks a node, or with "" this one, to drain and stop. A negative deadline means its own.
	Shutdown(ctx context.Context, node string, deadline time.Duration) (address string, err error)
}

// TableEnv returns the way to table data under some options.
func (s *Services) TableEnv(opts *options.Options) *table.Env {
	env := &table.Env{Store: s.Catalog.Store, Options: opts}
	if !opts.DisableDataCache {
		env.Cache = s.Cache
	}
	return env
}

// A Caller is who runs a statement, and where.
type Caller struct {
	Session, Database string
	User              identity.User
}

// An Env lasts for one attempt at one statement. It implements analyzer.Catalog.
type Env struct {
	*Services
	Caller
	Ctx       context.Context
	Options   *options.Options
	Memory    *memory.Tracker
	Scratch   *spill.Scratch
	Tables    *table.Env
	Functions *function.Context
	Report    Report
	Progress  exec.Progress
	Pace      func() (wait func()) // as in exec.Job

	Rights        *authorize.Rights // nil without authentication and audit
	TracesLineage bool

	relations   map[string]analyzer.Relation // by full name, or by pattern
	definitions map[string]*catalog.Table    // of the tables and views among relations
}

// NewEnv starts an attempt at a statement.
func NewEnv(ctx context.Context, services *Services, caller Caller, opts *options.Options, mem *memory.Tracker, scratch *spill.Scratch) *Env {
	now := time.Now().Truncate(time.Microsecond) // as in Impala, and so that an Iceberg TIMESTAMP can hold it
	return &Env{Services: services, Caller: caller, Ctx: ctx, Options: opts, Memory: mem, Scratch: scratch,
		Tables:    services.TableEnv(opts),
		relations: map[string]analyzer.Relation{}, definitions: map[string]*catalog.Table{},
		Functions: function.Context{Options: opts, Now: now, User: caller.User.Name, Database: caller.Database,
			Session: caller.Session, Coordinator: "localhost", Version: version.Text}.Until(ctx, nil)}
}

// Lookup implements analyzer.Catalog.
func (env *Env) Lookup(ctx context.Context, database, name string, asOf *analyzer.AsOf) (analyzer.Relation, error) {
	if known, ok := env.relations[database+"."+name]; ok && asOf == nil {
		return known, nil
	}
	if asOf == nil && env.IsSystemTable(database, name) {
		t, err := env.System.Table(ctx, env.User, name)
		if err != nil {
			return analyzer.Relation{}, err
		}
		env.relations[t.Name()] = analyzer.Relation{Table: t}
		return analyzer.Relation{Table: t}, nil
	}
	def, err := env.Catalog.Table(ctx, database, name)
	if err == nil {
		err = def.CheckReadable()
	}
	if err != nil {
		return analyzer.Relation{}, err
	}
	var relation analyzer.Relation
	env.definitions[def.FullName()] = def
	if def.Kind != catalog.View {
		relation.Table, err = FormatOf(def).Open(env, def, asOf)
	} else if asOf != nil {
		err = errs.Query("%s is a view, which has no earlier states", def.FullName())
	} else if relation.View = (&analyzer.View{Text: def.ViewText, Database: def.ViewDatabase}); def.ViewRenames {
		relation.View.Columns = catalog.ColumnNames(def.Columns)
	}
	if err == nil && asOf == nil {
		env.relations[def.FullName()] = relation
	}
	return relation, err
}

// Files implements analyzer.Catalog.
func (env *Env) Files(ctx context.Context, pattern string, options map[string]string) (table.Table, error) {
	key := fmt.Sprintf("%x", fmt.Sprintf("%q%q", pattern, options)) // without a dot, so that it is no table's name
	if known, ok := env.relations[key]; ok {
		return known.Table, nil
	}
	if t, err := env.icebergAt(pattern); err != nil {
		return nil, err
	} else if t != nil {
		env.relations[key] = analyzer.Relation{Table: t}
		return t, nil
	}
	t, err := hive.Files(ctx, env.Tables, pattern, nil, options)
	if err != nil {
		return nil, err
	}
	env.relations[key] = analyzer.Relation{Table: t}
	return t, nil
}

// Uses reports whether the queries analyzed so far have named a table or a view, at any depth.
func (env *Env) Uses(fullName string) bool {
	_, ok := env.relations[fullName]
	return ok
}

// DatabaseOf returns the database that a name is in.
func (env *Env) DatabaseOf(name ast.TableName) string { return cmp.Or(name.Database, env.Database) }

// Object returns the definition of a table or a view.
func (env *Env) Object(name ast.TableName) (*catalog.Table, error) {
	return env.Catalog.Table(env.Ctx, env.DatabaseOf(name), name.Name)
}

// Table returns the definition of a table, and refuses a view.
func (env *Env) Table(name ast.TableName) (*catalog.Table, error) {
	def, err := env.Object(name)
	if err == nil && def.Kind == catalog.View {
		return nil, errs.Query("%s is a view, and this statement works on tables", def.FullName())
	} else if err != nil {
		return nil, err
	}
	return def, def.CheckReadable()
}

// PlainTable is Table for a statement that adds or removes files by itself.
func (env *Env) PlainTable(name ast.TableName) (*catalog.Table, error) {
	def, err := env.Table(name)
	if err == nil && (def.Layout.Format == catalog.Hudi || def.Layout.Format == catalog.HBase) {
		return nil, errs.Query("this statement does not work on %s, which is STORED AS %s", def.FullName(), def.Layout.Format)
	}
	return def, err
}

// Location returns a path or URL as it is kept in the catalog: a local one as a plain, absolute path.
func Location(path string) (string, error) {
	if strings.TrimSpace(path) == "" {
		return "", errs.Query("the path is empty")
	}
	if storage.Scheme(path) != "file" {
		return storage.Join(path), storage.RefuseSecrets(path)
	}
	return filepath.Abs(storage.LocalPath(path))
}
