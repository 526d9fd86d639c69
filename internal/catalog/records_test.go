package catalog_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/oribi-sql/oribi/internal/catalog"
)

func changeRecords(t *testing.T, c *catalog.Catalog, change catalog.RecordChange) {
	t.Helper()
	check(t, c.Update(t.Context(), func(tx *catalog.Tx) error { return tx.ChangeRecords(change) }))
}

func TestRecordsAreDecodedOncePerChange(t *testing.T) {
	dir := t.TempDir()
	writer, _ := open(t, dir)
	reader, _ := open(t, dir)
	var cache catalog.RecordCache[string]
	builds := 0
	expect := func(want string, wantBuilds int) {
		t.Helper()
		got, err := cache.Get(t.Context(), reader, "role", func(all []catalog.Record) (string, error) {
			builds++
			return fmt.Sprintf("%s", all), nil
		})
		if got != want || builds != wantBuilds || err != nil {
			t.Errorf("got %s after %d builds (%v), want %s after %d", got, builds, err, want, wantBuilds)
		}
	}
	expect("[]", 1)
	changeRecords(t, writer, catalog.RecordChange{Kind: "role", Put: []catalog.Record{{Name: "b", Body: []byte("2")}, {Name: "a", Body: []byte("1")}}})
	expect("[{a 1} {b 2}]", 2)
	changeRecords(t, writer, catalog.RecordChange{Kind: "other", Put: []catalog.Record{{Name: "a", Body: []byte("3")}}})
	expect("[{a 1} {b 2}]", 2)
	changeRecords(t, writer, catalog.RecordChange{Kind: "role", Drop: []string{"a"}, Put: []catalog.Record{{Name: "b", Body: []byte("4")}}})
	expect("[{b 4}]", 3)
}

// formatOne is a catalog with one table, as the releases before records wrote it.
const formatOne = `
CREATE TABLE clock (version INTEGER NOT NULL);
CREATE TABLE databases (name TEXT PRIMARY KEY, body TEXT NOT NULL);
CREATE TABLE tables (id INTEGER PRIMARY KEY AUTOINCREMENT, db TEXT NOT NULL REFERENCES databases, name TEXT NOT NULL, kind TEXT NOT NULL,
	location TEXT NOT NULL, version INTEGER NOT NULL, last_drop INTEGER NOT NULL, body TEXT NOT NULL, UNIQUE (db, name));
CREATE TABLE partitions (table_id INTEGER NOT NULL REFERENCES tables ON DELETE CASCADE, name TEXT NOT NULL, version INTEGER NOT NULL,
	location TEXT NOT NULL, row_count INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (table_id, name)) WITHOUT ROWID;
INSERT INTO clock VALUES (1);
INSERT INTO databases VALUES ('default', '{"Name":"default"}');
INSERT INTO tables VALUES (1, 'default', 't', 'MANAGED_TABLE', '/t', 1, 0, '{"Kind":"MANAGED_TABLE","Comment":"kept"}');
INSERT INTO partitions VALUES (1, 'p=1', 1, '', 7, '{}');
PRAGMA user_version = 1`

func TestFormatOneIsMigrated(t *testing.T) {
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "catalog.db"))
	check(t, err)
	_, err = db.Exec(formatOne)
	check(t, errors.Join(err, db.Close()))
	c, _ := open(t, dir)
	changeRecords(t, c, catalog.RecordChange{Kind: "role", Put: []catalog.Record{{Name: "a", Body: []byte("1")}}})

	c, _ = open(t, dir)
	table, err := c.Table(t.Context(), "default", "t")
	check(t, err)
	records, err := c.Records(t.Context(), "role")
	check(t, err)
	if table.Comment != "kept" || table.Partition("p=1").Rows != 7 || len(records.All) != 1 {
		t.Errorf("got %+v and %+v", table, records)
	}
}

func TestPropertiesThatFormatTwoIgnoredAreSetAside(t *testing.T) {
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "catalog.db"))
	check(t, err)
	_, err = db.Exec(formatOne + `;
		CREATE TABLE record_kinds (kind TEXT PRIMARY KEY, version BIGINT NOT NULL) WITHOUT ROWID;
		CREATE TABLE records (kind TEXT NOT NULL, name TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (kind, name));
		UPDATE tables SET body = '{"Comment":"\"serialization.encoding\":","Properties":{"serialization.encoding":"GBK"}}';
		UPDATE partitions SET body = '{"Layout":{"Properties":{"json.binary.format":"rawstring"}}}';
		PRAGMA user_version = 2`)
	check(t, errors.Join(err, db.Close()))
	c, _ := open(t, dir)
	table, err := c.Table(t.Context(), "default", "t")
	check(t, err)
	got := fmt.Sprint(table.Comment, table.Properties, table.Partition("p=1").Layout.Properties)
	if want := `"serialization.encoding":map[ignored.serialization.encoding:GBK] map[ignored.json.binary.format:rawstring]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
