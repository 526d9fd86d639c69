package sqltest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/oribi-sql/oribi/internal/engine"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/identity"
)

// The table t has 120,000 rows in several files. Half of them have the key hot = 0.
var pressureSetup = []string{
	`CREATE TABLE digits AS SELECT * FROM (VALUES (0), (1), (2), (3), (4), (5), (6), (7), (8), (9)) v(d)`,
	`CREATE TABLE t PARTITIONED BY (part) STORED AS PARQUET AS
	 SELECT id, fnv_hash(id DIV 2) AS sparse, IF(id % 2 = 0, 0, id) AS hot, NULLIF(id % 1000, 7) AS small,
	        concat('a string of some length ', CAST(id * 7919 % 50021 AS STRING)) AS s, CAST(id % 3 AS INT) AS part
	 FROM (SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d + 100000 * g.d AS id
	       FROM digits a, digits b, digits c, digits e, digits f, digits g WHERE g.d < 2) n WHERE id < 120000`,
	`CREATE TABLE copied (id BIGINT, s STRING) PARTITIONED BY (part INT) STORED AS PARQUET`,
}

// pressureQueries between them use every operator that holds rows.
var pressureQueries = []string{
	`SELECT count(*), sum(a.id), max(b.s) FROM t a JOIN t b ON a.sparse = b.sparse`,
	`SELECT count(*), count(a.id), count(b.id), min(b.s) FROM t a FULL JOIN t b ON a.s = b.s AND a.small < b.small`,
	`SELECT STRAIGHT_JOIN count(*), sum(b.id), max(b.s) FROM digits a LEFT JOIN t b ON a.d = b.hot AND b.id > a.d`,
	`SELECT STRAIGHT_JOIN count(*), max(b.s) FROM digits a RIGHT ANTI JOIN t b ON a.d = b.hot`,
	`SELECT count(*), count(found), sum(CAST(found AS INT)) FROM (SELECT s IN (SELECT NULLIF(s, 'a string of some length 5') FROM t WHERE small > 300) AS found FROM t) x`,
	`SELECT STRAIGHT_JOIN count(*), max(b.s) FROM digits a JOIN t b ON a.d > b.small`,
	`SELECT count(*), sum(c * length(s)), max(m) FROM (SELECT s, sparse, count(*) AS c, min(id) AS m FROM t GROUP BY s, sparse) x`,
	`SELECT part, count(DISTINCT s), count(DISTINCT sparse), avg(small) FROM t GROUP BY ROLLUP (part)`,
	`SELECT count(*), sum(fnv_hash(g) % 1000) FROM (SELECT group_concat(s ORDER BY id) AS g FROM t GROUP BY hot) x`,
	`SELECT appx_median(s), median(sparse) FROM t`,
	`SELECT id, s FROM t ORDER BY s DESC, id LIMIT 3 OFFSET 100000`,
	`SELECT sum(r * id), sum(w), max(l) FROM (SELECT id, rank() OVER (PARTITION BY hot ORDER BY s) AS r, lag(s) OVER (ORDER BY id) AS l,
	   max(small) OVER (ORDER BY id ROWS BETWEEN 20 PRECEDING AND 3 FOLLOWING) AS w FROM t) x`,
	`SELECT sum(c * id), sum(m), max(top) FROM (SELECT id, count(small) OVER (PARTITION BY small) AS c, median(id) OVER (PARTITION BY hot) AS m,
	   max(s) OVER (PARTITION BY part) AS top FROM t) x`,
	`WITH g AS (SELECT s, sum(id) AS total FROM t GROUP BY s) SELECT count(*) FROM g a JOIN g b ON a.total = b.total + 1 WHERE a.total > (SELECT avg(total) FROM g)`,
	`WITH RECURSIVE r (k, depth) AS (SELECT sparse, small FROM t UNION SELECT k DIV 2, depth + 1000 FROM r WHERE depth < 1000) SELECT count(*) FROM r`,
	`SELECT count(*), max(item) FROM (SELECT array_agg(s) AS a FROM t GROUP BY small) x, x.a`,
	`SELECT count(*) FROM (SELECT s, small FROM t EXCEPT SELECT s, hot FROM t) x`,
	`INSERT OVERWRITE copied SELECT id, s, part FROM t WHERE id < 30000`,
}

type pressureRig struct {
	*testing.T
	engine  *engine.Engine
	session *engine.Session
}

func newPressureRig(t *testing.T) pressureRig {
	e, err := engine.Open(t.Context(), engine.Config{Dir: t.TempDir(), MemLimit: 1 << 30})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	session, err := e.NewSession(identity.User{Name: "tester"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	r := pressureRig{t, e, session}
	for _, sql := range pressureSetup {
		r.mustRun(sql)
	}
	return r
}

func (r pressureRig) mustRun(sql string) []string {
	r.Helper()
	rows, err := Rows(r.Context(), r.session, sql)
	if err != nil {
		r.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func (r pressureRig) runWith(settings, sql string) ([]string, error) {
	for setting := range strings.SplitSeq(settings, ";") {
		r.mustRun("SET " + setting)
	}
	defer r.mustRun("UNSET ALL")
	return Rows(r.Context(), r.session, sql)
}

func TestAnswersHoldUnderAMemoryLimit(t *testing.T) {
	r := newPressureRig(t)
	for _, sql := range pressureQueries {
		want := r.mustRun(sql)
		if got, err := r.runWith("MEM_LIMIT=8m", sql); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s\ngot %q, %v\nwant %q", sql, got, err, want)
		}
	}
	if _, err := r.runWith("MEM_LIMIT=8m;SCRATCH_LIMIT=0;DISABLE_DATA_CACHE=true", pressureQueries[0]); errs.ClassOf(err) != errs.OutOfResources {
		t.Errorf("with nowhere to spill: %v", err)
	}
}

func openFiles() int {
	entries, _ := os.ReadDir("/dev/fd") // none are counted where it is missing
	return len(entries)
}

func TestAFaultAnywhereLeavesNothingBehind(t *testing.T) {
	r, random := newPressureRig(t), rand.New(rand.NewPCG(5, 5))
	failures := map[string]int{}
	for _, sql := range pressureQueries {
		want := r.mustRun(sql)
		goroutines, files := runtime.NumGoroutine(), openFiles()
		for round := range 9 {
			settings := fmt.Sprintf("MEM_LIMIT=8m;DISABLE_DATA_CACHE=%v;DEBUG_ACTION='%s:%d'", random.IntN(3) > 0,
				[]string{"fail", "fail", "cancel"}[round%3], 1+random.IntN(16<<random.IntN(8)))
			switch got, err := r.runWith(settings, sql); {
			case err != nil && strings.Contains(err.Error(), "DEBUG_ACTION made") && errs.ClassOf(err) != errs.Bug:
				failures[err.Error()[strings.Index(err.Error(), "DEBUG_ACTION"):]]++
			case err != nil || !slices.Equal(got, want):
				t.Errorf("%s\nwith %s: got %q, %v", sql, settings, got, err)
			}
		}
		for wait := 0; wait < 200 && runtime.NumGoroutine() > goroutines; wait++ {
			time.Sleep(10 * time.Millisecond)
		}
		if held := r.engine.QueryMemory(); held != 0 || runtime.NumGoroutine() > goroutines || openFiles() > files {
			t.Fatalf("%s\nleft %d bytes, %d goroutines and %d files", sql, held, runtime.NumGoroutine()-goroutines, openFiles()-files)
		}
	}
	if len(failures) < 5 {
		t.Errorf("too few kinds of fault were hit: %v", failures)
	}
}
