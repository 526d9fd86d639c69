package analyzer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/sql/analyzer/analyzertest"
)

func TestLabelsAndTypes(t *testing.T) {
	for sql, want := range map[string]string{
		"select T.A, (a+1)*2, -b, COUNT(*) over (), 'It''s' from t": "a INT, (a + 1) * 2 BIGINT, -1 * b BIGINT, count(*) OVER(...) BIGINT, 'it\\'s' STRING",
		"select * from totals":                                                            "a INT, _c1 BIGINT",
		"select * from (select a, max(s) from t group by 1)":                              "a INT, max(s) STRING",
		"select * except (s, f) from t x(p)":                                              "p INT, b BIGINT",
		"select * from u join v using (a)":                                                "a INT, c INT, d DATE, a INT, e DECIMAL(9,2)",
		"select * from u natural full join v":                                             "a INT, c INT, d DATE, e DECIMAL(9,2)",
		"select * from u right semi join v using (a)":                                     "a INT, e DECIMAL(9,2)",
		"select db.u.c from db.u":                                                         "c INT",
		"select a from t union select e from v":                                           "a DECIMAL(12,2)",
		"values (1 as n, 'x'), (300, null)":                                               "n SMALLINT, 'x' STRING",
		"select * from nested":                                                            "id INT",
		"select * except (items) from 'nested'":                                           "id INT, tags ARRAY<STRING>, point STRUCT<x:INT,y:INT>",
		"select * from (select id, [id] l from nested)":                                   "id INT, l ARRAY<INT>",
		"select n.point.x, point.* from nested n":                                         "point.x INT, point.x INT, point.y INT",
		"select *, value.qty from nested.items":                                           "key STRING, qty INT, value.qty INT",
		"select pos, item from nested n, n.items.parts":                                   "pos BIGINT, item INT",
		"select * from u pivot (min(c) lo, max(c) hi for a in (1 as one))":                "c INT, d DATE, one_lo INT, one_hi INT",
		"with recursive r(n) as (select 1 union all select n + 1 from r) select * from r": "n BIGINT",
	} {
		q, _, err := analyzertest.Analyze(new(options.Default()), sql)
		if err != nil {
			t.Errorf("%s: %v", sql, err)
			continue
		}
		var columns []string
		for _, c := range q.Output {
			columns = append(columns, c.Name+" "+c.Type.String())
		}
		if got := strings.Join(columns, ", "); got != want {
			t.Errorf("%s:\n got %s\nwant %s", sql, got, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	doubling := "with w0 as (select 1 x)"
	for i := range 40 {
		doubling += fmt.Sprintf(", w%d as (select a.x from w%d a, w%[2]d b)", i+1, i)
	}
	for sql, want := range map[string]string{
		"select id,\n  tagz from nested":                              "line 2, column 3: unknown column tagz; did you mean tags?",
		"select a from t, u":                                          "the name a is ambiguous",
		"select x.z from t x":                                         "x has no column z",
		"select t.a from t x":                                         "no table here is called t",
		"select 1 from t, t":                                          "two tables in FROM are called t",
		"select c from t left semi join u on t.a = c":                 "unknown column c",
		"select 1 from t, (select b) x":                               "only if it is marked LATERAL",
		"select 1 from t left join u":                                 "needs an ON or USING",
		"select b, count(*) from t group by a":                        "b must be in GROUP BY",
		"select (select b) from t group by a":                         "b must be in GROUP BY",
		"select a from t where sum(b) > 1":                            "sum is not allowed in WHERE",
		"select sum(count(*)) from t":                                 "not allowed in the argument of an aggregate",
		"select count(*) n from t group by n":                         "names an aggregate",
		"select rank() over (order by a) r from t having r > 1":       "names an analytic function",
		"select cuont(a) from t":                                      "did you mean count?",
		"select rank() from t":                                        "needs an OVER clause",
		"select a from t order by 2":                                  "position 2 is not in the select list",
		"select distinct a from t order by b":                         "ORDER BY can use only the select list",
		"select a from t where b":                                     "WHERE needs a BOOLEAN",
		"select a from t limit a":                                     "unknown column a",
		"select a from t limit -1":                                    "0 or more",
		"select (select a, b from t)":                                 "must have one column",
		"select 1 union select 1, 2":                                  "has 2 columns, but the first has 1",
		"select s from t union select a from t":                       "no type that suits",
		"select grouping(b) from t group by rollup(a)":                "not in GROUP BY",
		"select sum(a) over (rows 1 following) from t":                "starts after it ends",
		"select sum(a) over w from t":                                 "unknown window w",
		"with w as (select nothing) select 1":                         "unknown column nothing",
		"with w(x, y) as (select 1) select * from w":                  "1 column, but 2 names",
		"with recursive r as (select * from r) select 1":              "only in an operand",
		"select 1 from nested n, n.point":                             "only an ARRAY or a MAP",
		"select tags.item from nested":                                "once it is listed in FROM",
		"select * from loop":                                          "defined in terms of itself",
		"select * from stale":                                         "in the view db.stale: line 1, column 8: unknown column gone",
		"select date '2023-02-30'":                                    "not a valid DATE",
		"select true" + strings.Repeat(" between false and true", 60): "too large",
		doubling + " select * from w40":                               "too large",
	} {
		_, _, err := analyzertest.Analyze(new(options.Default()), sql)
		if err == nil || !strings.Contains(err.Error(), want) || errs.ClassOf(err) != errs.BadQuery {
			t.Errorf("%.100s:\n got %v\nwant %s", sql, err, want)
		}
	}
}
