package iceberg_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/oribi-sql/oribi/internal/engine"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/identity"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/sqltest"
	"github.com/oribi-sql/oribi/internal/table/iceberg"
	"github.com/oribi-sql/oribi/internal/table/iceberg/catalogs"
	"github.com/oribi-sql/oribi/internal/table/iceberg/primitive"
	"github.com/oribi-sql/oribi/internal/table/iceberg/spec"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A fixture is an engine, with a way to hold a change to its table t open while statements run.
type fixture struct {
	testing.TB
	dir     string
	engine  *engine.Engine
	session *engine.Session
	arena   *vector.Arena
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(tb testing.TB, dir string) *fixture {
	f := &fixture{TB: tb, dir: dir, engine: must(engine.Open(tb.Context(), engine.Config{Dir: dir, MemLimit: 1 << 30})), arena: vector.NewArena(memory.NewTracker("test", 0))}
	f.session = must(f.engine.NewSession(identity.User{Name: "tester"}, nil))
	tb.Cleanup(func() {
		f.arena.Tracker().Close()
		f.check(f.engine.Close())
	})
	return f
}

func (f *fixture) check(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

// run returns the rows of the last of some statements.
func (f *fixture) run(script string) (result string) {
	f.Helper()
	for sql := range strings.SplitSeq(script, ";") {
		rows, err := sqltest.Rows(f.Context(), f.session, sql)
		f.check(err)
		result = strings.Join(rows, ", ")
	}
	return result
}

func (f *fixture) expect(script, want string) {
	f.Helper()
	if got := f.run(script); got != want {
		f.Fatalf("%s\ngot  %s\nwant %s", script, got, want)
	}
}

func (f *fixture) refuse(sql, cause string) {
	f.Helper()
	if _, err := sqltest.Rows(f.Context(), f.session, sql); err == nil || !strings.Contains(err.Error(), cause) {
		f.Fatalf("%s\ngot the error %v, want one with %q", sql, err, cause)
	}
}

func (f *fixture) begin() *iceberg.Tx {
	own := f.engine.Catalog()
	keeper := must(catalogs.New(own, "").Keeper(f.Context(), must(own.Table(f.Context(), "default", "t"))))
	table := iceberg.Open("t", keeper, must(keeper.Load(f.Context())))
	tx := must(table.Begin(f.Context(), iceberg.Env{Catalog: own, Options: new(options.Default()), Memory: f.arena.Tracker(), Workers: 1}))
	f.Cleanup(tx.Close)
	return tx
}

func (f *fixture) ints(values ...int64) *vector.Vector {
	return vector.Of(f.arena, vector.Copy(f.arena, values))
}

// deleting returns a change that deletes a row of the table's only file.
func (f *fixture) deleting(position int64) *iceberg.Tx {
	tx, rows := f.begin(), &iceberg.RowSet{}
	rows.Add(f.arena, f.ints(0), f.ints(position))
	f.check(tx.Delete(rows))
	return tx
}

func (f *fixture) inserting(value int64) *iceberg.Tx {
	tx := f.begin()
	sink := tx.NewSink(false)
	f.check(sink.Add(0, f.arena, vector.Batch{Len: 1, Columns: []*vector.Vector{f.ints(value)}}))
	must(sink.Finish())
	return tx
}

func TestOvertakenChanges(t *testing.T) {
	deleteFirst := func(f *fixture) *iceberg.Tx { return f.deleting(0) }
	compact := func(f *fixture) *iceberg.Tx {
		tx := f.begin()
		must(tx.Rewrite(must(tx.WorthRewriting(-1))))
		return tx
	}
	mergeNine := func(f *fixture) *iceberg.Tx {
		tx := f.inserting(9)
		tx.GuardKeys([]int{0})
		return tx
	}
	overwrite := func(f *fixture) *iceberg.Tx {
		tx := f.inserting(9)
		f.check(tx.Overwrite())
		return tx
	}
	for _, c := range []struct {
		name    string
		start   func(*fixture) *iceberg.Tx
		rival   string
		refused bool
		want    string
	}{
		{"delete after compaction", deleteFirst, "OPTIMIZE TABLE t", true, "1, 2, 3"},
		{"delete of an updated row", deleteFirst, "UPDATE t SET i = 4 WHERE i = 1", true, "2, 3, 4"},
		{"deletes in one file", deleteFirst, "DELETE FROM t WHERE i = 2", false, "3"},
		{"delete after expiry", deleteFirst, "INSERT INTO t VALUES (4); ALTER TABLE t EXECUTE expire_snapshots('2999-01-01')", false, "2, 3, 4"},
		{"compaction after delete", compact, "DELETE FROM t WHERE i = 2", true, "1, 3"},
		{"merge of the same key", mergeNine, "INSERT INTO t VALUES (9)", true, "1, 2, 3, 9"},
		{"merge of another key", mergeNine, "INSERT INTO t VALUES (8)", false, "1, 2, 3, 8, 9"},
		{"overwrite after insert", overwrite, "INSERT INTO t VALUES (4)", true, "1, 2, 3, 4"},
		{"insert during orphan removal", mergeNine, "ALTER TABLE t EXECUTE remove_orphan_files('2999-01-01')", false, "1, 2, 3, 9"},
		{"insert into a table made anew", mergeNine, "DROP TABLE t; $CREATE; INSERT INTO t VALUES (5)", true, "5"},
	} {
		for _, properties := range []string{"'format-version'='2'", "'format-version'='3', 'iceberg.catalog'='hadoop.tables'"} {
			t.Run(c.name, func(t *testing.T) {
				t.Parallel()
				f, create := open(t, t.TempDir()), "CREATE TABLE t (i BIGINT) STORED AS ICEBERG TBLPROPERTIES ("+properties+")"
				f.run(create + "; INSERT INTO t VALUES (1), (2), (3)")
				tx := c.start(f)
				f.run(strings.ReplaceAll(c.rival, "$CREATE", create))
				if _, err := tx.Commit(false); (err != nil) != c.refused || err != nil && errs.ClassOf(err) != errs.Retryable {
					t.Fatalf("commit: %v; want refused = %v", err, c.refused)
				}
				f.expect("SELECT i FROM t", c.want)
			})
		}
	}
}

func commitEqualityDeletes[Row any](f *fixture, file spec.File, rows []Row) {
	var out bytes.Buffer
	f.check(parquet.Write(&out, rows))
	file.Status, file.Content, file.Format, file.Rows, file.Bytes = spec.Added, spec.EqualityDeletes, spec.Parquet, int64(len(rows)), int64(out.Len())
	file.Path = filepath.Join(f.TempDir(), "deletes.parquet")
	f.check(os.WriteFile(file.Path, out.Bytes(), 0o600))
	tx := f.begin()
	tx.AddFile(&file)
	must(tx.Commit(false))
}

func TestEqualityDeletesOfAllPartitionsCountAgainstTheLimit(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE t (a BIGINT, p INT) PARTITIONED BY SPEC (p) STORED AS ICEBERG")
	keys := make([]struct {
		A int64 `parquet:"a,id(1)"`
	}, 100_000)
	for i := range keys {
		keys[i].A = int64(i)
	}
	for p := range int64(6) {
		f.run(fmt.Sprintf("INSERT INTO t VALUES (-1, %d), (1, %[1]d)", p))
		commitEqualityDeletes(f, spec.File{Partition: []types.Value{types.IntValue(p)}, EqualityIDs: []int{1}}, keys)
	}
	f.expect("SELECT sum(a) FROM t", "-6")
	f.expect("SET MEM_LIMIT=40m; SELECT sum(a) FROM t WHERE p = 1", "-1")
	f.refuse("SELECT sum(a) FROM t", "equality deletes of default.t do not fit")
}

func TestEqualityDeletes(t *testing.T) {
	f := open(t, t.TempDir())
	f.run(`CREATE TABLE t (a INT, b INT, s STRING, p INT) STORED AS ICEBERG; ALTER TABLE t SET PARTITION SPEC (p);
		INSERT INTO t VALUES (1, 2, 'gone', 1), (2, 1, 'kept', 1), (3, NULL, 'gone', 1), (3, 0, 'kept', 1), (1, 2, 'other partition', 2), (7, 7, 'everywhere', 2)`)
	type pair struct { // The fields are in another order than the table's.
		B *int32 `parquet:"b,id(2)"`
		A int32  `parquet:"a,id(1)"`
	}
	commit := func(file spec.File, rows ...pair) { commitEqualityDeletes(f, file, rows) }
	commit(spec.File{SpecID: 1, Partition: []types.Value{types.IntValue(1)}, EqualityIDs: []int{2, 1}}, pair{new(int32(2)), 1}, pair{nil, 3})
	commit(spec.File{EqualityIDs: []int{1}}, pair{nil, 7})
	const want = "kept, kept, later, other partition"
	f.expect("INSERT INTO t VALUES (1, 2, 'later', 1); SELECT s FROM t", want)
	f.expect("SELECT count(*) FROM t WHERE a = 1", "2")
	f.expect("ALTER TABLE t DROP COLUMN b; ALTER TABLE t CHANGE a a BIGINT; SELECT s FROM t", want)
	f.expect("DELETE FROM t WHERE a = 2; OPTIMIZE TABLE t; SELECT count(*), (SELECT count(*) FROM default.t.delete_files) FROM t", "3 | 0")
}

func TestMaintenanceRemovesOnlyGarbage(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE t (i INT) STORED AS ICEBERG TBLPROPERTIES ('commit.manifest.min-count-to-merge'='2')")
	folder, longAgo := filepath.Join(f.dir, "warehouse", "t"), time.Now().Add(-48*time.Hour)
	f.expect("INSERT INTO t VALUES (1); INSERT INTO t VALUES (2); INSERT INTO t VALUES (3); SELECT count(*) FROM default.t.manifests", "2")
	for _, name := range []string{"old.parquet", "being-written.parquet", "oribi-killed.parquet"} {
		f.check(os.WriteFile(filepath.Join(folder, "data", name), nil, 0o600))
	}
	f.check(os.Chtimes(filepath.Join(folder, "data", "old.parquet"), longAgo, longAgo))
	f.expect("ALTER TABLE t EXECUTE remove_orphan_files('2999-01-01')", "2 orphan file(s) have been removed.")
	f.expect("OPTIMIZE TABLE t; ALTER TABLE t EXECUTE expire_snapshots('2999-01-01'); SELECT sum(i) FROM t", "6")
	if left := must(fs.Glob(os.DirFS(folder), "data/*")); len(left) != 2 || left[0] != "data/being-written.parquet" {
		t.Fatalf("left %v; want another engine's new file and one data file", left)
	}
}

// BenchmarkSelectiveQuery plans and runs a query that needs one of 100,000 files. No other exists on disk.
func BenchmarkSelectiveQuery(b *testing.B) {
	const files, filesPerDay = 100_000, 100
	columnar.AllowMetadata(128 << 20) // as a memory limit of 3 GB does
	f := open(b, b.TempDir())
	f.run("CREATE TABLE t (id BIGINT, day INT) PARTITIONED BY SPEC (day) STORED AS ICEBERG; INSERT INTO t VALUES (-1, -1)")
	tx := f.begin()
	for i := range int64(files - 1) {
		id := map[int][]byte{1: primitive.Type{Kind: primitive.Long}.Append(nil, types.IntValue(i))}
		tx.AddFile(&spec.File{Status: spec.Added, Path: fmt.Sprint("/absent/", i), Format: spec.Parquet, Rows: 1, Bytes: 1,
			Partition: []types.Value{types.IntValue(i / filesPerDay)}, Lower: id, Upper: id})
	}
	must(tx.Commit(false))
	for _, column := range []string{"day", "id"} {
		b.Run("by "+column, func(b *testing.B) {
			query := "SELECT count(*) FROM t WHERE " + column + " = -1"
			for f.expect(query, "1"); b.Loop(); {
				f.expect(query, "1")
			}
		})
	}
}

func TestRepairForgetsOnlyMissingDataFiles(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE t (i INT, p INT) PARTITIONED BY SPEC (p) STORED AS ICEBERG; INSERT INTO t VALUES (1, 1), (2, 2), (3, 2); DELETE FROM t WHERE i = 2")
	remove := func(pattern string) {
		f.check(os.Remove(must(filepath.Glob(filepath.Join(f.dir, "warehouse", "t", "data", pattern)))[0]))
	}
	remove("p=1/*")
	f.refuse("SELECT i FROM t", "REPAIR_METADATA")
	f.expect("ALTER TABLE t EXECUTE repair_metadata()", "1 missing data file(s) have been removed from the table.")
	f.expect("SELECT i FROM t", "3")
	remove("p=2/*-deletes.parquet")
	f.refuse("ALTER TABLE t EXECUTE repair_metadata()", "deleted rows would come back")
}

func TestNamedCatalogsOfOtherTypes(t *testing.T) {
	f, warehouse := open(t, t.TempDir()), t.TempDir()
	f.check(os.WriteFile(filepath.Join(f.dir, "iceberg-catalogs.json"),
		fmt.Appendf(nil, `{"folders": {"type": "hadoop", "warehouse": %q}, "own": {"type": "hive"}, "odd": {"type": "glue"}}`, warehouse), 0o600))
	const create = "CREATE TABLE %s STORED AS ICEBERG TBLPROPERTIES ('iceberg.catalog'='%[1]s') AS SELECT 1 AS i"
	f.expect(fmt.Sprintf(create, "own")+"; SELECT * FROM own", "1")
	f.expect(fmt.Sprintf(create, "folders")+"; SELECT * FROM '"+warehouse+"/default/folders'", "1")
	f.refuse(fmt.Sprintf(create, "odd"), "rest, hadoop or hive")
}
