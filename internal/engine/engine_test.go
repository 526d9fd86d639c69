package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/oribi-sql/oribi/internal/engine"
	"github.com/oribi-sql/oribi/internal/identity"
	"github.com/oribi-sql/oribi/internal/sqltest"
	"github.com/oribi-sql/oribi/internal/vector"
)

// digits is a view of 0 to 9. Joined with itself, it gives as many rows as a test wants.
const digits = "CREATE VIEW IF NOT EXISTS digits AS SELECT * FROM (VALUES (0 AS d), (1), (2), (3), (4), (5), (6), (7), (8), (9)) v"

// numbers returns a query for n from 0 up to a power of ten.
func numbers(power int) string {
	sum, from := "d0.d", "digits d0"
	for i := 1; i < power; i++ {
		sum, from = fmt.Sprintf("(%s) * 10 + d%d.d", sum, i), fmt.Sprintf("%s, digits d%d", from, i)
	}
	return fmt.Sprintf("SELECT CAST(%s AS BIGINT) AS n FROM %s", sum, from)
}

type fixture struct {
	testing.TB
	*engine.Session
	engine *engine.Engine
}

func open(t testing.TB, dir string) fixture {
	t.Helper()
	return openWith(t, engine.Config{Dir: dir})
}

func openWith(t testing.TB, config engine.Config) fixture {
	t.Helper()
	config.MemLimit = 1 << 30
	e, err := engine.Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	f := fixture{TB: t, engine: e}
	t.Cleanup(func() { f.check(e.Close()) })
	f.Session, err = e.NewSession(identity.User{Name: "tester"}, nil)
	f.check(err)
	f.run(digits)
	return f
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// run returns the rows of the last statement.
func (f fixture) run(statements ...string) string {
	f.Helper()
	var rows []string
	for _, sql := range statements {
		var err error
		rows, err = sqltest.Rows(context.Background(), f.Session, sql)
		f.check(err)
	}
	return strings.Join(rows, "\n")
}

func (f fixture) expect(sql, want string) {
	f.Helper()
	if got := f.run(sql); got != want {
		f.Errorf("%s: got %q, want %q", sql, got, want)
	}
}

func TestSlowClientGetsEveryRowInOrder(t *testing.T) {
	f := open(t, t.TempDir())
	q, err := f.Start(t.Context(), numbers(6)+" ORDER BY n", map[string]string{"MEM_LIMIT": "16m"})
	f.check(err)
	defer q.Close()
	next := int64(0)
	for more := true; more; {
		before := next
		more, err = q.Fetch(t.Context(), 777, func(batch vector.Batch) {
			for row := 0; row < batch.Len && batch.Columns[0].Int(row) == next; row++ {
				next++
			}
		})
		if f.check(err); next-before > 777 {
			t.Fatalf("a fetch of 777 rows gave %d", next-before)
		}
	}
	if next != 1e6 {
		t.Errorf("the rows were right up to %d", next)
	}
}

func TestStoppedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	f := open(t, dir)
	f.run("CREATE TABLE t STORED AS PARQUET AS SELECT CAST(7 AS BIGINT) AS n")
	for want, stop := range map[string]func(*engine.Query){
		"was cancelled":     (*engine.Query).Cancel,
		"KILL QUERY":        func(q *engine.Query) { f.run("KILL QUERY '" + q.ID.String() + "'") },
		"EXEC_TIME_LIMIT_S": nil,
	} {
		overlay := map[string]string{}
		if stop == nil {
			stop, overlay["EXEC_TIME_LIMIT_S"] = func(*engine.Query) {}, "0.2"
		}
		q, err := f.Start(t.Context(), "INSERT OVERWRITE t "+numbers(12), overlay)
		if err == nil {
			stop(q)
			_, err = q.Wait(t.Context())
			q.Close()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	f.expect("SELECT * FROM t", "7")
	if left, _ := os.ReadDir(filepath.Join(dir, "warehouse", "t")); len(left) != 1 || len(f.engine.Queries()) != 0 {
		t.Errorf("left behind: files %v and %d queries", left, len(f.engine.Queries()))
	}
}

// Two engines on one directory stand for two processes.
func TestReadersSeeWholeWrites(t *testing.T) {
	dir := t.TempDir()
	writer, reader := open(t, dir), open(t, dir)
	overwrite := func(round int) string { return fmt.Sprintf("INSERT OVERWRITE t SELECT %d, d FROM digits", round) }
	writer.run("CREATE TABLE t (round INT) PARTITIONED BY (p INT) STORED AS PARQUET", overwrite(0))
	writing, done := context.WithCancel(t.Context())
	var wg sync.WaitGroup
	wg.Go(func() {
		for writing.Err() == nil {
			rows, err := sqltest.Rows(t.Context(), reader.Session, "SELECT count(*), count(DISTINCT a.round), min(a.round - b.round) FROM t a JOIN t b USING (p)")
			if err != nil || rows[0] != "10 | 1 | 0" {
				t.Errorf("got %v and %v", rows, err)
				return
			}
		}
	})
	for round := range 10 {
		if _, err := sqltest.Rows(t.Context(), writer.Session, overwrite(round+1)); err != nil {
			t.Error(err)
		}
	}
	done()
	wg.Wait()
	reader.expect("SELECT max(round) FROM t", "10")
}

func TestShowCreateTableRoundTrips(t *testing.T) {
	f := open(t, t.TempDir())
	shown := f.run(`CREATE EXTERNAL TABLE t (`+"`a b`"+` INT COMMENT 'it\'s', m MAP<STRING,STRUCT<x:INT COMMENT 'y'>>, z INT, PRIMARY KEY (z))
		PARTITIONED BY (p STRING) CLUSTERED BY (z) SORT BY (z) INTO 4 BUCKETS COMMENT 'c'
		ROW FORMAT DELIMITED FIELDS TERMINATED BY '\001' ESCAPED BY '\\' NULL DEFINED AS '' WITH SERDEPROPERTIES ('s'='1')
		TBLPROPERTIES ('k'='v')`, "SHOW CREATE TABLE t")
	f.run("DROP TABLE t", strings.ReplaceAll(shown, `\n`, "\n"))
	f.expect("SHOW CREATE TABLE t", shown)
}

func TestManyPartitionsInLittleMemory(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("SET MEM_LIMIT=32m", "CREATE TABLE t PARTITIONED BY (p) STORED AS PARQUET AS SELECT n, n % 200 AS p FROM ("+numbers(6)+") v")
	f.expect("SELECT count(*), sum(n), count(DISTINCT input__file__name), sum(CAST(n % 200 != p AS INT)) FROM t", "1000000 | 499999500000 | 200 | 0")
}

func TestAFailedQueryHoldsNothingUntilItIsClosed(t *testing.T) {
	f := open(t, t.TempDir())
	q, err := f.Start(t.Context(), numbers(12), nil)
	f.check(err)
	defer q.Close()
	_, err = q.Wait(t.Context())
	f.check(err)
	for q.Cancel(); f.engine.QueryMemory() > 0; {
		runtime.Gosched()
	}
	if _, err := q.Fetch(t.Context(), 1, func(vector.Batch) { t.Error("got rows from freed memory") }); !errors.Is(err, engine.ErrCancelled) {
		t.Errorf("got %v", err)
	}
}

func TestClosedQueryRefusesFetch(t *testing.T) {
	f := open(t, t.TempDir())
	q, err := f.Start(t.Context(), "SELECT * FROM digits", nil)
	f.check(err)
	_, err = q.Wait(t.Context())
	f.check(err)
	q.Close()
	if _, err := q.Fetch(t.Context(), 1, func(vector.Batch) { t.Error("got rows from freed memory") }); !errors.Is(err, engine.ErrCancelled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkOneOf50000Partitions(b *testing.B) {
	dir := b.TempDir()
	f := open(b, dir)
	for i := range 50_000 {
		f.check(os.MkdirAll(filepath.Join(dir, "t", fmt.Sprintf("shop=s%d/day=%d", i/500, i%500)), 0o777))
	}
	f.run("CREATE EXTERNAL TABLE t (i INT) PARTITIONED BY (shop STRING, day INT) STORED AS PARQUET LOCATION '"+dir+"/t'",
		"ALTER TABLE t RECOVER PARTITIONS", "INSERT INTO t VALUES (1, 's42', 7)")
	const query = "SELECT sum(i) FROM t WHERE shop = 's42' AND day = 7"
	f.expect(query, "1")
	b.Run("loaded", func(b *testing.B) {
		for b.Loop() {
			f.run(query)
		}
	})
	b.Run("new process", func(b *testing.B) {
		for b.Loop() {
			open(b, dir).run(query)
		}
	})
}

func BenchmarkWrite(b *testing.B) {
	for name, clauses := range map[string]string{
		"parquet": "STORED AS PARQUET", "text": "", "2000 partitions": "PARTITIONED BY (p) STORED AS PARQUET",
	} {
		b.Run(name, func(b *testing.B) {
			f := open(b, b.TempDir())
			for b.Loop() {
				f.run("DROP TABLE IF EXISTS t", "CREATE TABLE t "+clauses+
					" AS SELECT n, CAST(n AS DECIMAL(15,2)) AS d, concat('a comment of some length ', CAST(n AS STRING)) AS s, n % 2000 AS p FROM ("+numbers(6)+") v")
			}
		})
	}
}

// Each of these would work for hours within one value or one batch.
func TestATimeLimitStopsWorkWithinABatch(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("SET EXEC_TIME_LIMIT_S=0.1")
	for _, sql := range []string{
		"SELECT regexp_count(repeat('a', 9000000), 'a*b|a')", // while it is planned
		"SELECT regexp_count(repeat('a', 9000000 + d), 'a*b|a') FROM digits",
		"SELECT sleep(CAST(100000000 + d AS INT)) FROM digits",
	} {
		if _, err := sqltest.Rows(t.Context(), f.Session, sql); err == nil || !strings.Contains(err.Error(), "EXEC_TIME_LIMIT_S") {
			t.Errorf("%s: got %v", sql, err)
		}
	}
	if held := f.engine.QueryMemory(); held != 0 {
		t.Errorf("%d bytes are left", held)
	}
}
