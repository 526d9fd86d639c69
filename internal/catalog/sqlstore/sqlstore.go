// Package sqlstore is the built-in metastore, in the SQL that SQLite and PostgreSQL have in common.
//
// Definitions are stored as JSON. A table is decoded once and kept in memory; each later read costs
// one indexed look-up of its version, and after a change only the changed partitions are read.
package sqlstore

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/catalog"
)

// migrations lead from each format to the next, starting at an empty database. Their count is the
// present format. A Dialect spells the words in braces.
var migrations = []string{tableSchema, recordSchema, setAside("serialization.encoding") + setAside("json.binary.format")}

// setAside renames a property that had no effect in the format before, so that the files that were
// written without heeding it are read as they were written.
func setAside(property string) (statements string) {
	for _, table := range []string{"tables", "partitions"} {
		statements += fmt.Sprintf(`UPDATE %s SET body = replace(body, '"%[2]s":', '"ignored.%[2]s":') WHERE body LIKE '%%"%[2]s":%%';`, table, property)
	}
	return statements
}

const tableSchema = `
CREATE TABLE clock (version BIGINT NOT NULL);
INSERT INTO clock VALUES (0);
CREATE TABLE databases (name {bytewise} PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE tables (
	id {serial key},
	db {bytewise} NOT NULL REFERENCES databases,
	name {bytewise} NOT NULL,
	kind TEXT NOT NULL,
	location {bytewise} NOT NULL,
	version BIGINT NOT NULL,
	last_drop BIGINT NOT NULL, -- the version that last dropped a partition
	body TEXT NOT NULL,
	UNIQUE (db, name));
CREATE TABLE partitions (
	table_id BIGINT NOT NULL REFERENCES tables ON DELETE CASCADE,
	name {bytewise} NOT NULL,
	version BIGINT NOT NULL,
	location {bytewise} NOT NULL,
	row_count BIGINT NOT NULL,
	body TEXT NOT NULL,
	PRIMARY KEY (table_id, name)) {clustered};
CREATE INDEX tables_by_location ON tables (location);
CREATE INDEX partitions_by_location ON partitions (location) WHERE location != '';`

// A Dialect is what differs between databases.
type Dialect struct {
	// Title names the database in errors.
	Title string
	// Bytewise is a type of text that sorts as Go's strings do. SerialKey is a primary key that never
	// repeats. Clustered follows a table that is best kept in the order of its key.
	Bytewise, SerialKey, Clustered string
	// Begin runs before the format is read, and keeps other processes from migrating meanwhile.
	Begin string
	// GetFormat returns 0 in an empty database. SetFormat has a %d.
	GetFormat, SetFormat string
	// Networked makes a read give up when its statement is cancelled, which costs a goroutine.
	Networked bool
	// Default, unless nil, is the database that a new metastore starts with.
	Default *catalog.Database
}

// Metastore implements catalog.Metastore.
type Metastore struct {
	db      *sql.DB
	dialect Dialect

	preparing      sync.Mutex
	prepared       atomic.Bool
	tableVersion   *sql.Stmt
	recordsVersion *sql.Stmt
	cache          sync.Map // tableKey to cachedTable
	records        sync.Map // kind to *catalog.Records
}

// New returns a metastore that first uses db when it is first used itself. It closes db.
func New(db *sql.DB, dialect Dialect) *Metastore {
	db.SetMaxOpenConns(8)
	db.SetMaxIdleConns(8)
	return &Metastore{db: db, dialect: dialect}
}

// Prepare creates or migrates the tables, unless that has been done.
func (m *Metastore) Prepare(ctx context.Context) error {
	if m.prepared.Load() {
		return nil
	}
	m.preparing.Lock()
	defer m.preparing.Unlock()
	if m.prepared.Load() {
		return nil
	}
	err := m.inTransaction(ctx, nil, m.migrate)
	if err == nil {
		m.recordsVersion, err = m.db.PrepareContext(ctx, selectRecordsVersion)
	}
	if err == nil {
		m.tableVersion, err = m.db.PrepareContext(ctx, "SELECT version FROM tables WHERE db = $1 AND name = $2")
	}
	if err != nil {
		return fmt.Errorf("cannot open the catalog %s: %w", m.dialect.Title, err)
	}
	m.prepared.Store(true)
	return nil
}

func (m *Metastore) migrate(tx *sql.Tx) error {
	d := m.dialect
	if d.Begin != "" {
		if _, err := tx.Exec(d.Begin); err != nil {
			return err
		}
	}
	var found int
	if err := tx.QueryRow(d.GetFormat).Scan(&found); err != nil || found == len(migrations) {
		return err
	}
	if found < 0 || found > len(migrations) {
		return fmt.Errorf("it has format %d and this Oribi reads format %d; use a newer Oribi", found, len(migrations))
	}
	spelling := strings.NewReplacer("{bytewise}", d.Bytewise, "{serial key}", d.SerialKey, "{clustered}", d.Clustered)
	if _, err := tx.Exec(spelling.Replace(strings.Join(migrations[found:], "")) + fmt.Sprintf(d.SetFormat, len(migrations))); err != nil || found > 0 || d.Default == nil {
		return err
	}
	body, err := json.Marshal(d.Default)
	if err == nil {
		_, err = tx.Exec("INSERT INTO databases VALUES ($1, $2)", d.Default.Name, string(body))
	}
	return err
}

// Close implements catalog.Metastore.
func (m *Metastore) Close() error { return m.db.Close() }

// reading returns the context for a read.
func (m *Metastore) reading(ctx context.Context) context.Context {
	if m.dialect.Networked {
		return ctx
	}
	return context.Background()
}

func (m *Metastore) query(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if err := m.Prepare(ctx); err != nil {
		return nil, err
	}
	return m.db.QueryContext(m.reading(ctx), query, args...)
}

func (m *Metastore) exec(ctx context.Context, query string, args ...any) error {
	return m.transact(ctx, nil, func(tx *sql.Tx) error {
		_, err := tx.Exec(query, args...)
		return err
	})
}

// snapshot makes the queries of a transaction see one state.
var snapshot = &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}

func (m *Metastore) transact(ctx context.Context, opts *sql.TxOptions, work func(*sql.Tx) error) error {
	if err := m.Prepare(ctx); err != nil {
		return err
	}
	return m.inTransaction(ctx, opts, work)
}

func (m *Metastore) inTransaction(ctx context.Context, opts *sql.TxOptions, work func(*sql.Tx) error) error {
	tx, err := m.db.BeginTx(context.WithoutCancel(ctx), opts)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // The database may have rolled back already; err is the cause either way.
		return err
	}
	return tx.Commit()
}

// Databases implements catalog.Metastore.
func (m *Metastore) Databases(ctx context.Context) ([]*catalog.Database, error) {
	return m.databases(ctx, "SELECT body FROM databases ORDER BY name")
}

// Database implements catalog.Metastore.
func (m *Metastore) Database(ctx context.Context, name string) (*catalog.Database, error) {
	found, err := m.databases(ctx, "SELECT body FROM databases WHERE name = $1", name)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], err
}

func (m *Metastore) databases(ctx context.Context, query string, args ...any) ([]*catalog.Database, error) {
	rows, err := m.query(ctx, query, args...)
	return collect(rows, err, func() (db *catalog.Database, err error) {
		var body []byte
		if err = rows.Scan(&body); err == nil {
			err = json.Unmarshal(body, &db)
		}
		return db, err
	})
}

// PutDatabase implements catalog.Metastore.
func (m *Metastore) PutDatabase(ctx context.Context, db *catalog.Database) error {
	body, err := json.Marshal(db)
	if err != nil {
		return err
	}
	return m.exec(ctx, "INSERT INTO databases VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET body = excluded.body", db.Name, string(body))
}

// DropDatabase implements catalog.Metastore.
func (m *Metastore) DropDatabase(ctx context.Context, name string) error {
	return m.exec(ctx, "DELETE FROM databases WHERE name = $1", name)
}

// collect gathers what scan makes of each row of a query's result.
func collect[T any](rows *sql.Rows, err error, scan func() (T, error)) ([]T, error) {
	if err != nil {
		return nil, err
	}
	var items []T
	for rows.Next() {
		item, err := scan()
		if err != nil {
			return nil, errors.Join(err, rows.Close())
		}
		items = append(items, item)
	}
	return items, rows.Err()
}
