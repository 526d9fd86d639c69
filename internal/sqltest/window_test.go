package sqltest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// With tiny batches the partitions count as large, and are computed a piece at a time.
func TestLargePartitionsGiveWhatSmallOnesDo(t *testing.T) {
	r, random := newPressureRig(t), rand.New(rand.NewPCG(7, 7))
	r.mustRun(`CREATE TABLE w STORED AS PARQUET AS SELECT id, IF(id < 700, 0, id DIV 150) AS p, NULLIF(id * 7 % 311, 5) AS k, id % 3 AS few,
		IF(id % 400 < 250 OR id % 7 = 0, NULL, id * 31 % 97) AS v, NULLIF(s, 'a string of some length 0') AS s FROM t WHERE id < 1200`)
	one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	distance := func() string { return one("1", "2", "9", "70", "500") }
	frame := func(unit string) string {
		return unit + " BETWEEN " + one(
			"UNBOUNDED PRECEDING AND "+one("CURRENT ROW", distance()+" PRECEDING", distance()+" FOLLOWING", "UNBOUNDED FOLLOWING"),
			one("CURRENT ROW", distance()+" PRECEDING", distance()+" FOLLOWING")+" AND UNBOUNDED FOLLOWING",
			one("CURRENT ROW", distance()+" PRECEDING")+" AND "+one("CURRENT ROW", distance()+" FOLLOWING"),
			"40 PRECEDING AND 30 PRECEDING", "30 FOLLOWING AND 40 FOLLOWING")
	}
	for range 150 {
		partition, ties := one("", "PARTITION BY p "), random.IntN(2) == 0
		order, unit := "ORDER BY "+one("id", "id DESC", "k, id"), "ROWS"
		unframed := []string{"row_number()", "ntile(7)", "lag(s, " + distance() + ")", "lead(v, " + distance() + ", id)",
			"lag(v, " + distance() + " IGNORE NULLS)", "lead(v IGNORE NULLS)"}
		framed := []string{"sum(v)", "count(v)", "count(*)", "max(s)", "min(v)", "avg(CAST(v AS DECIMAL(30,2)))", "median(v)", "ndv(v)"}
		if ties {
			order, unit = "ORDER BY "+one("k", "k DESC", "few", "v"), "RANGE"
			unframed = []string{"rank()", "dense_rank()", "percent_rank()", "cume_dist()"}
		} else {
			framed = append(framed, "first_value(s)", "last_value(s)", "first_value(v IGNORE NULLS)", "last_value(v IGNORE NULLS)", "nth_value(s, "+distance()+")")
		}
		calls := []string{one(unframed...) + " OVER (" + partition + order + ")"}
		for range random.IntN(3) {
			calls = append(calls, one(framed...)+" OVER ("+partition+order+" "+frame(unit)+")")
		}
		sql := "SELECT id, " + strings.Join(calls, ", ") + " FROM w ORDER BY id"
		settings := fmt.Sprintf("BATCH_SIZE=%d;DEBUG_ACTION='%s'", 1+random.IntN(12), one("", "", "spill"))
		if got, err := r.runWith(settings, sql); err != nil || !slices.Equal(got, r.mustRun(sql)) {
			t.Fatalf("with %s the answer differs, or %v:\n%s", settings, err, sql)
		}
	}
}
