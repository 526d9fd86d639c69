// Race times Oribi against DuckDB on the same data in one run, and checks that their answers agree.
package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

type options struct {
	workload, scale, data, mode, addr, only, skip, set, short, trino, thinned string
	runs, clients                                                             int
	want, floor                                                               float64
	plans                                                                     bool
	timeout, soak                                                             time.Duration
}

// An engine runs one statement and returns every row, each value as text.
type engine interface {
	query(sql string) ([][]string, error)
}

func main() {
	var o options
	flag.StringVar(&o.workload, "w", "tpch", "workload: tpch, tpcds, events, parcels, arcade, sweep, or a folder with generate.sql and queries.sql")
	flag.StringVar(&o.scale, "sf", "1", "scale factor")
	flag.StringVar(&o.data, "data", filepath.Join(os.TempDir(), "race-data"), "where generated data is kept")
	flag.StringVar(&o.mode, "mode", "warm", "warm: Oribi's cache against DuckDB's own tables; files: both read the Parquet files")
	flag.StringVar(&o.addr, "addr", "127.0.0.1:21050", "Oribi's HiveServer2 address; empty times DuckDB alone")
	flag.StringVar(&o.only, "only", "", "comma-separated query names")
	flag.StringVar(&o.set, "set", "", "comma-separated query options for Oribi, such as MEM_LIMIT=256m")
	flag.IntVar(&o.runs, "runs", 3, "timed runs of each query, after one warm-up; the median counts")
	flag.Float64Var(&o.want, "want", 0, "fail unless the geometric mean and the total are this many times faster than DuckDB")
	flag.Float64Var(&o.floor, "floor", 0, "fail if any query's speed-up is below this")
	flag.DurationVar(&o.timeout, "timeout", 2*time.Minute, "limit for one of Oribi's replies")
	flag.StringVar(&o.skip, "skip", "", "comma-separated queries to leave out, each as workload:name")
	flag.DurationVar(&o.soak, "soak", 0, "instead of racing, have many clients query and cancel for this long; -w and -sf may then be lists")
	flag.StringVar(&o.short, "crowd", "", "instead of racing, time many clients at once, and the query of this name beside them")
	flag.IntVar(&o.clients, "clients", 16, "clients of -soak and -crowd")
	flag.StringVar(&o.trino, "trino", "", "instead of racing, time the Trino at this URL alone, on the Parquet files")
	flag.StringVar(&o.thinned, "iceberg", "", "instead of racing, time Iceberg tables against the Parquet files, also with 5% of the table of this name deleted")
	flag.BoolVar(&o.plans, "plans", false, "instead of racing, time the planner and check its estimates")
	flag.Parse()
	run := race
	if o.soak > 0 {
		run = soak
	} else if o.short != "" {
		run = crowd
	} else if o.thinned != "" {
		run = iceberg
	} else if o.plans {
		run = plans
	} else if o.workload == "sweep" {
		run = sweep
	}
	if err := run(o); err != nil {
		fmt.Println("race:", err)
		os.Exit(1)
	}
}

func race(o options) error {
	if o.mode != "warm" && o.mode != "files" {
		return fmt.Errorf("mode %q is neither warm nor files", o.mode)
	}
	w, err := openWorkload(o)
	if err != nil {
		return err
	}
	if o.trino != "" {
		rival, err := w.attachTrino(o.trino)
		if err != nil {
			return err
		}
		return baseline(o, w, "Trino", rival)
	}
	duck, err := w.attachDuckDB(o.mode)
	if err != nil {
		return err
	}
	if o.addr == "" {
		return baseline(o, w, "DuckDB", duck)
	}
	oribi, err := w.attachOribi(o)
	if err != nil {
		return err
	}

	var ratios, times []float64
	var duckTotal, oribiTotal float64
	failed := 0
	fmt.Printf("%-20s %11s %11s %9s %13s\n", "query", "duckdb ms", "oribi ms", "speed-up", "first run ms")
	for _, q := range w.queries {
		duckMS, oribiMS, firstMS, err := heat(duck, oribi, q.sql, o.runs)
		if err != nil {
			failed++
			fmt.Printf("%-20s FAILED %.300v\n", q.name, err)
			if oribi.broken {
				if oribi, err = w.attachOribi(o); err != nil {
					return err
				}
			}
			continue
		}
		duckTotal, oribiTotal = duckTotal+duckMS, oribiTotal+oribiMS
		ratios, times = append(ratios, duckMS/oribiMS), append(times, oribiMS)
		fmt.Printf("%-20s %11.1f %11.1f %8.2fx %13.1f\n", q.name, duckMS, oribiMS, duckMS/oribiMS, firstMS)
	}
	if len(ratios) == 0 {
		return fmt.Errorf("%s: 0 of %d queries right", w.name, len(w.queries))
	}
	mean, total, worst := geomean(ratios), duckTotal/oribiTotal, slices.Min(ratios)
	summary := fmt.Sprintf("%s %s: %d of %d right; speed-up over DuckDB: geomean %.2fx, total %.2fx, worst %.2fx; Oribi took %.0f ms, geomean %.1f",
		w.name, o.mode, len(ratios), len(w.queries), mean, total, worst, oribiTotal, geomean(times))
	if failed > 0 || min(mean, total) < o.want || worst < o.floor {
		return fmt.Errorf("%s", summary)
	}
	fmt.Println(summary)
	return nil
}

// heat alternates the two engines on one query and checks Oribi's answer on every run.
func heat(duck, oribi engine, sql string, runs int) (duckMS, oribiMS, firstMS float64, err error) {
	var duckTimes, oribiTimes []float64
	for range runs + 1 {
		want, d, err := timed(duck, sql)
		if err != nil {
			return 0, 0, 0, fmt.Errorf("duckdb: %w", err)
		}
		got, t, err := timed(oribi, forImpala(sql))
		if err == nil {
			err = compare(sql, want, got)
		}
		if err != nil {
			return 0, 0, 0, err
		}
		duckTimes, oribiTimes = append(duckTimes, d), append(oribiTimes, t)
	}
	return median(duckTimes[1:]), median(oribiTimes[1:]), oribiTimes[0], nil
}

// forImpala quotes identifiers with backticks.
func forImpala(sql string) string { return strings.ReplaceAll(sql, `"`, "`") }

func baseline(o options, w *workload, name string, rival engine) error {
	var medians []float64
	var total float64
	for _, q := range w.queries {
		var times []float64
		var count int
		for range o.runs + 1 {
			rows, ms, err := timed(rival, q.sql)
			if err != nil {
				return fmt.Errorf("%s: %w", q.name, err)
			}
			times, count = append(times, ms), len(rows)
		}
		ms := median(times[1:])
		medians, total = append(medians, ms), total+ms
		fmt.Printf("%-20s %9.1f ms %8d rows\n", q.name, ms, count)
	}
	fmt.Printf("%s %s: %s alone: geomean %.1f ms, total %.0f ms\n", w.name, o.mode, name, geomean(medians), total)
	return nil
}

func timed(e engine, sql string) ([][]string, float64, error) {
	start := time.Now()
	rows, err := e.query(sql)
	return rows, time.Since(start).Seconds() * 1000, err
}

func median(xs []float64) float64 { return percentile(xs, 50) }

func percentile(xs []float64, p int) float64 {
	if len(xs) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(xs))[min(len(xs)*p/100, len(xs)-1)]
}

func geomean(xs []float64) float64 {
	var sum float64
	for _, x := range xs {
		sum += math.Log(x)
	}
	return math.Exp(sum / float64(len(xs)))
}
