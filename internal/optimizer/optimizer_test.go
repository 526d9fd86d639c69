package optimizer

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/sql/analyzer/analyzertest"
	"github.com/oribi-sql/oribi/internal/stats"
	"github.com/oribi-sql/oribi/internal/table"
)

func optimize(t testing.TB, opts options.Options, sql string) *plan.Query {
	t.Helper()
	q, functions, err := analyzertest.Analyze(&opts, sql)
	if err == nil {
		samples := stats.NewCache()
		defer samples.Close()
		err = Optimize(context.Background(), &Env{Tables: &table.Env{Options: &opts}, Functions: functions, Statistics: samples}, q)
	}
	if err != nil {
		t.Fatalf("%.200s: %v", sql, err)
	}
	return q
}

// shape spells a tree on one line, with its predicates and without its projections.
func shape(node plan.Node) string {
	name := strings.TrimPrefix(fmt.Sprintf("%T", node), "*plan.")
	var predicates []*expr.Expr
	switch n := node.(type) {
	case *plan.Project:
		return shape(n.Input)
	case *plan.Scan:
		name, predicates = n.Table.Name(), n.Filters
	case *plan.Filter:
		predicates = n.Conjuncts
	case *plan.Join:
		name, predicates = n.Kind.String()+strings.Repeat("#", len(n.Keys)), n.Conditions
	case *plan.Sort:
		name += fmt.Sprintf("<%d,%d>", n.Offset, n.Count)
	case *plan.Window:
		name += fmt.Sprintf("<%d>", n.RankLimit)
	}
	for _, p := range predicates {
		name += "[" + p.String() + "]"
	}
	var inputs []string
	for _, input := range node.Inputs() {
		inputs = append(inputs, shape(*input))
	}
	if inputs == nil {
		return name
	}
	return name + "(" + strings.Join(inputs, ", ") + ")"
}

// In the shapes, each # is a join key. The answers of such queries are checked by the SQL test files.
func TestPlans(t *testing.T) {
	opts := options.Default()
	opts.DebugAction, opts.DisabledRules = "check_plan", "order_joins"
	for _, c := range [][2]string{
		{"select a from t where 1 + 1 < b and not (a >= 5 or s is null)",
			"t[b > 2][a < 5][s IS NOT NULL]"},
		{"select a from t where not (f < 1)",
			"t[NOT (f < 1)]"},
		{"select a from t where a < 2.0 and a < 2.5",
			"t[a < 2][CAST(a AS DECIMAL(11,1)) < 2.5]"},
		{"select a from t where a = 1 or a = 2 or a in (3, 4)",
			"t[a IN (1, 2, 3, 4)]"},
		{"select 1 from t, u where (t.a = u.a and b = 1 and c = 2) or (t.a = u.a and b = 3 and c = 4)",
			"INNER#[b = 1 AND c = 2 OR b = 3 AND c = 4](t[b IN (1, 3)], u[c IN (2, 4)])"},
		{"select 1 from t join u on t.a = u.a join v on u.a = v.a where v.a < 5",
			"INNER#(INNER#(t[a < 5], u[a < 5]), v[a < 5])"},
		{"select 1 from t left join u on t.a = u.a and b = 1 and c = 2 where t.a = 7",
			"LEFT OUTER#[b = 1](t[a = 7], u[c = 2][a = 7])"},
		{"select 1 from t left join u on t.a = u.a where c > 1",
			"INNER#(t, u[c > 1])"},
		{"select 1 from t left join u on t.a = u.a where coalesce(c, 2) > 1",
			"Filter[coalesce(c, 2) > 1](LEFT OUTER#(t, u))"},
		{"select 1 from t full join u on t.a = u.a join v on v.a = c",
			"INNER#(LEFT OUTER#(u, t), v)"},
		{"select 1 from t join u on t.a = u.a where cast(s as int) > 1",
			"Filter[CAST(s AS INT) > 1](INNER#(t[TRY_CAST(s AS INT) > 1 OR TRY_CAST(s AS INT) IS NULL AND s IS NOT NULL], u))"},
		{"select * from (select a, count(*) n from t group by a) x where a = 1 and n = 2",
			"Filter[n = 2](Aggregate(t[a = 1]))"},
		{"select * from (select count(*) n from t) x where false",
			"Values"},
		{"select * from (select a from t limit 5) x where a = 1",
			"Filter[a = 1](Limit(t))"},
		{"select * from (select a, rand() r from t) x where r < 0.5 and a = 1",
			"Filter[r < 0.5](t[a = 1])"},
		{"select * from (select 'x' k, a from t union all select 'y', a from u) x where k = 'y' and a = 1",
			"u[a = 1]"},
		{"select a from t qualify rank() over (partition by a order by b) <= 3 and a = 1",
			"Filter[rank <= 3](Window<3>(t[a = 1]))"},
		{"select a, count(*) over w from t window w as (order by b) qualify rank() over w <= 3",
			"Filter[rank <= 3](Window<0>(t))"},
		{"select a + 1 from (select a from t order by b limit 10 offset 2) x limit 20 offset 3",
			"Sort<5,7>(t)"},
		{"select count(*) from (select a from t order by b) x",
			"Aggregate(t)"},
		{"select a from t where exists (select * from u where u.a = t.a and c <> b)",
			"LEFT SEMI#[c != b](t, u)"},
		{"select a from t where a not in (select c from u)",
			"Filter[NOT in](MARK(t, u))"},
		{"select a from t where a not in (select c from u where u.a = b)",
			"LEFT ANTI#[coalesce(a = c, TRUE)](t, u)"},
		{"select a from t where b = (select max(c) from u where u.a = t.a)",
			"INNER##(t, Aggregate(u))"},
		{"select a from t where 0 = (select count(*) from u where u.a = t.a)",
			"Filter[coalesce(count, 0) = 0](LEFT OUTER#(t, Aggregate(u)))"},
		{"select (select c from u where u.a = t.a order by d limit 1) from t",
			"SINGLE#(t, Filter[row_number <= 1](Window<1>(u)))"},
		{"select (select max(c) from u where u.a < t.a) from t",
			"INNER#(SharedScan, LEFT OUTER#(Aggregate(SharedScan), Aggregate(INNER[a < a](u, Aggregate(SharedScan)))))"},
		{"select id, n from nested x, (select count(*) n from x.tags where item > 'a') v where id = 1",
			"Fold(nested[id = 1])"},
		{"select distinct a from t intersect select a from u",
			"LEFT SEMI#(Aggregate(t), u)"},
		{"select a from t where b = (select max(c) from u where u.a = t.a group by u.a)",
			"INNER##(t, Aggregate(u))"},
		{"select (select max(c) from u where u.a = t.a group by d) from t",
			"SINGLE#(t, Aggregate(u))"},
		{"select 1 from nested n left join n.tags",
			"Unnest(nested)"},
		{"select count(distinct a), sum(b) from t",
			"Aggregate(Aggregate(t))"},
		{"select count(distinct a), count(distinct b) from t",
			"Aggregate(Union(Aggregate(Aggregate(t)), Aggregate(Aggregate(t))))"},
		{"select count(distinct a), count(distinct b) from t where rand() < 0.5",
			"Aggregate(Aggregate(Expand(t[rand() < 0.5])))"},
		{"select a, b, avg(f) from t group by rollup(a, b)",
			"Union(SharedScan, SharedScan, SharedScan)"},
		{"select a, median(f) from t group by rollup(a)",
			"Aggregate(Union(Expand(t), Values))"},
		{"select 1 from t join (select a from u limit 0) x using (a)",
			"Values"},
	} {
		if got := shape(optimize(t, opts, c[0]).Root); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestPruneColumns(t *testing.T) {
	q := optimize(t, options.Default(), "select n from (select a, s, count(*) n, max(f) from t where b > 1 group by a, s) x")
	plan.Walk(q.Root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok && fmt.Sprint(scan.Positions) != "[0 1 2]" {
			t.Errorf("the scan reads columns %v", scan.Positions)
		}
	})
}

func BenchmarkLargeQueries(b *testing.B) {
	list := func(n int, format, separator string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = fmt.Sprintf(format, i+1, i)
		}
		return strings.Join(items, separator)
	}
	for name, sql := range map[string]string{
		"in_10000":     "select a from t where a in (" + list(10000, "%[1]d", ", ") + ")",
		"or_10000":     "select a from t where " + list(10000, "a = %d and b = %d", " or "),
		"select_1000":  "select " + list(1000, "a + %d + b * %d", ", ") + " from t",
		"sums_3000":    "select " + list(3000, "sum(a + %d + b * %d)", ", ") + " from t",
		"join_50":      "select 1 from t t0 " + list(49, "join t t%d on t%[1]d.a = t%d.a", " ") + " where t0.a < 5",
		"join_300":     "select 1 from t t0 " + list(299, "join t t%d on t%[1]d.a = t%d.a", " ") + " where t0.a < 5",
		"union_5000":   list(5000, "select a + %d, %d from t", " union all "),
		"subquery_200": "select " + list(200, "(select max(c + %d + %d) from u where u.a = t.a)", ", ") + " from t",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				optimize(b, options.Default(), sql)
			}
		})
	}
}
