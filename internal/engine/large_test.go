package engine_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/oribi-sql/oribi/internal/engine"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/sql/parser"
	"github.com/oribi-sql/oribi/internal/sqltest"
)

// repeated spells format for each number from 1 to n, with a separator between them.
func repeated(n int, format, separator string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i+1))
	}
	return strings.Join(parts, separator)
}

func TestStatementsRunUpToTheLimitsAndNoFurther(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE t STORED AS PARQUET AS SELECT d FROM digits")
	const depth, width, slack = parser.MaxDepth, parser.MaxWidth, 5
	for name, shape := range map[string]struct {
		size  int
		build func(n int) string
		want  string
	}{
		"nested calls": {depth - slack, func(n int) string {
			return "SELECT max(" + strings.Repeat("abs(", n) + "d" + strings.Repeat(")", n) + ") FROM t"
		}, "9"},
		"long sum": {depth - slack, func(n int) string { return "SELECT max(d" + strings.Repeat(" + d", n) + ") FROM t" }, fmt.Sprint(9 * (depth - slack + 1))},
		"IN list":  {width, func(n int) string { return "SELECT count(*) FROM t WHERE d IN (" + repeated(n, "#", ",") + ")" }, "9"},
		"OR chain": {width, func(n int) string { return "SELECT count(*) FROM t WHERE " + repeated(n, "d = #", " OR ") }, "9"},
		"columns": {width, func(n int) string {
			return "SELECT max(c7) FROM (SELECT " + repeated(n, "d + # c#", ",") + " FROM t) v"
		}, "16"},
		"operands": {width, func(n int) string { return "SELECT count(*) FROM (" + repeated(n, "SELECT #", " UNION ALL ") + ") v" }, fmt.Sprint(width)},
		"bytes":    {parser.MaxStatementBytes, func(n int) string { return "SELECT 1" + strings.Repeat(" ", n-len("SELECT 1")) }, "1"},
	} {
		if rows, err := sqltest.Rows(t.Context(), f.Session, shape.build(shape.size)); err != nil || rows[0] != shape.want {
			t.Errorf("%s at the limit: got %v and %.200v, want %s", name, rows, err, shape.want)
		}
		_, err := sqltest.Rows(t.Context(), f.Session, shape.build(shape.size+2*slack))
		if err == nil || errs.ClassOf(err) != errs.BadQuery || !strings.Contains(err.Error(), "the limit is") {
			t.Errorf("%s past the limit: got %.200v", name, err)
		}
	}
	f.expect("SELECT count(*) FROM t "+repeated(50, "JOIN t t# ON t#.d = t.d", " "), "10")
}

func TestJoinsAreOrderedWithoutComputeStats(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE sales STORED AS PARQUET AS SELECT n % 10 shop, n % 1000 item FROM ("+numbers(5)+") v",
		"CREATE TABLE items STORED AS PARQUET AS SELECT n item, n % 250 brand FROM ("+numbers(3)+") v",
		"CREATE TABLE shops STORED AS PARQUET AS SELECT d shop FROM digits")
	// As written, this starts with a cross join and builds its table from the largest input.
	plan := f.run("EXPLAIN SELECT count(*) FROM shops, items, sales WHERE shops.shop = sales.shop AND items.item = sales.item AND brand = 7")
	at := func(table string) int { return strings.Index(plan, "SCAN default."+table) }
	if strings.Count(plan, "keys:") != 2 || at("sales") < 0 || at("sales") > at("items") || at("sales") > at("shops") {
		t.Errorf("sales should stream past two joins on keys:\n%s", plan)
	}
}

func TestLargeSortedWriteKeepsEachFileInOrder(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE t PARTITIONED BY (p) SORT BY (k) STORED AS PARQUET AS SELECT n * 7919 % 1000000 k, n % 3 p FROM (" + numbers(6) + ") v")
	f.expect(`SELECT count(*), count(DISTINCT k), count(*) FILTER (WHERE previous > k) FROM
		(SELECT k, lag(k) OVER (PARTITION BY input__file__name ORDER BY file__position) previous FROM t) v`, "1000000 | 1000000 | 0")
	f.expect(`WITH files AS (SELECT p, min(k) low, max(k) high FROM t GROUP BY p, input__file__name)
		SELECT count(*) FROM files a JOIN files b ON a.p = b.p AND a.low < b.low AND b.low < a.high`, "0")
}

func TestLargeCopyLosesNoRowAndKeepsAnOrder(t *testing.T) {
	f, dir := open(t, t.TempDir()), t.TempDir()
	f.run("CREATE TABLE t STORED AS PARQUET AS SELECT n * 7919 % 1000000 k, concat('row ', CAST(n % 9 AS STRING)) s FROM (" + numbers(6) + ") v")
	const summary = "SELECT count(*), count(DISTINCT k), sum(k * CAST(substr(s, 5) AS INT)) FROM "
	for _, name := range []string{"t.parquet", "t.csv.gz", "t.jsonl.zst"} {
		path := fmt.Sprintf("'%s/%s'", dir, name)
		f.run("COPY (SELECT * FROM t WHERE k < 400000) TO " + path)
		f.expect(summary+path, f.run(summary+"t WHERE k < 400000"))
		f.expect("SELECT count(*) FROM "+path+" WHERE k BETWEEN 500 AND 599", "100")
	}
	f.run("COPY (SELECT k FROM t WHERE k < 200000 ORDER BY k) TO '" + dir + "/ordered.csv' (HEADER false)")
	written, err := os.ReadFile(dir + "/ordered.csv")
	if err != nil || string(written) != "0\n"+repeated(199999, "#\n", "") {
		t.Errorf("the rows are out of order, or %v", err)
	}
}

func TestKeysThatArriveInOrderAreGroupedOnce(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE t SORT BY (k) STORED AS PARQUET AS SELECT n DIV 3 k, NULLIF(n % 5, 0) v, CAST(n AS STRING) s FROM (" + numbers(6) + ") v")
	const summary = "SELECT count(*), sum(c * k), sum(total * k), count(total), sum(CAST(top AS INT)), round(sum(spread)) FROM " +
		"(SELECT min(k) k, count(*) c, sum(v) FILTER (WHERE v > 2) total, max(s) top, variance(v) spread FROM t GROUP BY %s) g"
	for _, stray := range []string{"(NULL, 1, '1')", "(200000, 3, '7'), (200001, 4, '7')", "(7, 3, '7'), (300000, 4, '7')"} {
		f.run("INSERT INTO t VALUES " + stray)
		want := f.run(fmt.Sprintf(summary, "CAST(k AS DOUBLE)"))
		for _, limit := range []string{"8m", "0"} {
			f.run("SET MEM_LIMIT=" + limit)
			f.expect(fmt.Sprintf(summary, "k"), want)
		}
	}
}

// Encryption rules out mapped pages, so here every operator has to split its work.
func TestEncryptedSpillingKeepsToTheLimit(t *testing.T) {
	f := openWith(t, engine.Config{Dir: t.TempDir(), EncryptScratch: true})
	f.run("CREATE TABLE t STORED AS PARQUET AS "+numbers(6), "SET MT_DOP=2", "SET MEM_LIMIT=32m")
	f.expect(`SELECT sum(r), max(total), min(share) FROM (SELECT rank() OVER w r, sum(n) OVER w total, cume_dist() OVER w share
		FROM t WINDOW w AS (ORDER BY n DIV 2)) v`, "500000000000 | 499999500000 | 2e-06")
	f.expect(`WITH RECURSIVE r (k) AS (SELECT fnv_hash(n) FROM t UNION SELECT abs(k) FROM r) SELECT count(*) FROM r`,
		f.run("SELECT count(*) FROM (SELECT fnv_hash(n) FROM t UNION SELECT abs(fnv_hash(n)) FROM t) v"))
}

func TestTotalsOfWholePartitionsAgreeWithSortedOnes(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE t STORED AS PARQUET AS SELECT n, NULLIF(n % 50, 7) v FROM (" + numbers(6) + ") v WHERE n < 300000")
	const summary = "SELECT count(*), sum(total % 1000 * n), sum(CAST(top AS INT) % 1000 * n) FROM (SELECT n, sum(v) OVER w total, " +
		"max(CAST(n AS STRING)) OVER w top FROM t WINDOW w AS (PARTITION BY "
	for _, key := range []string{"v", "n DIV 3000", "n DIV 3", "IF(n < 250000, v, n)"} {
		f.expect(summary+key+")) x", f.run(summary+key+" ORDER BY n ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) x"))
	}
}

func TestExtremesOfFewGroupsComeFromAnyRow(t *testing.T) {
	f := open(t, t.TempDir())
	f.run(`CREATE TABLE t STORED AS PARQUET AS SELECT n % 3 g, nullif((n * 7919 + 5) % 100003, 7) + n % 3 i,
		CASE n WHEN 90001 THEN CAST('NaN' AS DOUBLE) WHEN 80000 THEN -1e0 ELSE CAST(n * 7919 % 100003 AS DOUBLE) END d FROM (` + numbers(5) + ") v")
	const first = "SELECT DISTINCT g, first_value(i) OVER (PARTITION BY g ORDER BY i), first_value(i) OVER (PARTITION BY g ORDER BY i DESC NULLS LAST) FROM t ORDER BY g"
	f.expect("SELECT g, min(i), max(i) FROM t GROUP BY g ORDER BY g", f.run(first))
	f.expect("SELECT g, is_nan(min(d)), is_nan(max(d)), min(d) = -1, max(d) > 99990 FROM t GROUP BY g ORDER BY g",
		"0 | false | false | false | true\n1 | true | true | false | false\n2 | false | false | true | true")
}

func TestSetOperationsJoinDistinctRows(t *testing.T) {
	f := open(t, t.TempDir())
	f.run("CREATE TABLE t STORED AS PARQUET AS SELECT nullif(n % 100, 0) a, n % 7 b FROM (" + numbers(5) + ") v")
	for operator, want := range map[string]string{"EXCEPT": "301", "INTERSECT": "399"} {
		sql := "SELECT count(*) FROM (SELECT a, b FROM t " + operator + " SELECT a, b FROM t WHERE b < 4 AND (b > 0 OR a IS NOT NULL)) v"
		f.expect(sql, want)
		if plan := f.run("EXPLAIN " + sql); strings.Index(plan, "JOIN") > strings.LastIndex(plan, "AGGREGATE") {
			t.Errorf("DISTINCT should come first:\n%s", plan)
		}
	}
}
