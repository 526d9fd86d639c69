package engine_test

import (
	"fmt"
	"strings"
	"testing"
)

// codedQueries use strings as keys: of one table, of two with different dictionaries, and mixed with computed ones.
var codedQueries = []string{
	"SELECT count(*), sum(c * c), min(s), max(s), sum(length(s) * top) FROM (SELECT s, count(*) c, max(n) top FROM a GROUP BY s) v",
	"SELECT count(*), sum(c * length(s)), count(tag) FROM (SELECT s, tag, n % 3, count(*) c FROM a GROUP BY 1, 2, 3) v",
	"SELECT tag, min(s), max(s), min_by(n, s) % 5003, count(DISTINCT s), count(DISTINCT n % 7) FROM a GROUP BY tag ORDER BY tag",
	"SELECT count(*), sum(a.n - b.n), count(b.s) FROM a LEFT JOIN b ON a.s = b.s",
	"SELECT count(*), sum(a.n * m), max(v.s) FROM a JOIN (SELECT s, min(n) m FROM b GROUP BY s) v ON a.s = v.s",
	"SELECT count(*), sum(x.n - y.n) FROM b x JOIN b y ON x.s = y.s AND x.n < y.n",
	"SELECT count(*), sum(n) FROM a WHERE s NOT IN (SELECT s FROM b WHERE s IS NOT NULL) AND s LIKE '%1%'",
	"SELECT count(*), sum(c * c) FROM (SELECT s, count(*) c FROM (SELECT s FROM a UNION ALL SELECT s FROM b UNION ALL SELECT upper(s) FROM b) u GROUP BY s) v",
	"SELECT k, min(s), max(s) FROM (SELECT n % 4 k, s FROM a UNION ALL SELECT n % 4, s FROM b) u GROUP BY k ORDER BY k",
	"SELECT sum(r * n), sum(d) FROM (SELECT n, row_number() OVER (PARTITION BY s ORDER BY n) r, dense_rank() OVER (PARTITION BY tag ORDER BY s DESC) d FROM a) v",
	"SELECT s, n FROM a ORDER BY s DESC NULLS LAST, n LIMIT 3 OFFSET 50000",
	"SELECT s, count(*) FROM a WHERE p = 1 GROUP BY s ORDER BY s LIMIT 5",
}

func TestDictionariesOfTheCacheChangeNoAnswer(t *testing.T) {
	for format, partitioning := range map[string]string{"PARQUET": "(p)", "TEXTFILE": "(p)", "ICEBERG": "SPEC (p)"} {
		t.Run(format, func(t *testing.T) {
			f := open(t, t.TempDir())
			rows := func(power, values int) string {
				return fmt.Sprintf(`SELECT n, CASE WHEN n %% %[1]d > 2 THEN concat(repeat('long ', CAST(n %% %[1]d %% 5 AS INT)), CAST(n %% %[1]d AS STRING))
					WHEN n %% %[1]d = 1 THEN '' END s, nullif(CAST(n %% 11 AS STRING), '4') tag, n %% 3 p FROM (%s) v`, values, numbers(power))
			}
			f.run("CREATE TABLE a PARTITIONED BY "+partitioning+" STORED AS "+format+" AS "+rows(5, 5003), "CREATE TABLE b STORED AS "+format+" AS "+rows(4, 2999))
			check := func(settings ...string) {
				t.Helper()
				for _, sql := range codedQueries {
					want := f.run("SET DISABLE_DATA_CACHE=true", sql)
					for _, setting := range append([]string{"UNSET ALL", "UNSET ALL"}, settings...) {
						f.run(setting)
						f.expect(sql, want)
					}
					f.run("UNSET ALL")
				}
				if summary := f.run("EXPLAIN ANALYZE " + codedQueries[1]); !strings.Contains(summary, "dictionaries=2") {
					t.Errorf("both keys should come as codes:\n%s", summary)
				}
			}
			check("SET MEM_LIMIT=8m")
			if f.run("INSERT INTO a (n, s, tag, p) VALUES (-1, 'a new value', 'x', 1)"); format == "ICEBERG" {
				f.run("DELETE FROM a WHERE n % 17 = 0")
			}
			check()
		})
	}
}

func TestKeysThatAreNotStoredAsTheyAreShown(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE t (clock TIME, id UUID, code CHAR(4), raw BINARY) STORED AS ICEBERG",
		`INSERT INTO t SELECT concat('10:00:0', d), concat('00000000-0000-0000-0000-00000000000', d), d, CAST(d AS BINARY)
		 FROM (SELECT CAST(n % 5 AS STRING) d FROM (`+numbers(4)+") v) v")
	for _, key := range []string{"clock", "id", "code", "raw", "input__file__name"} {
		sql := "SELECT " + key + ", count(*) FROM t GROUP BY 1 ORDER BY 1"
		want := f.run(sql)
		f.expect(sql, want)
		f.expect(sql, want)
	}
}
