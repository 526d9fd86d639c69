package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// estimated finds a join in a summary, with its real and its estimated rows.
var estimated = regexp.MustCompile(`JOIN +\S+ +\S+ +(\d+) +(\d+) `)

// plans times the planning of each query, and compares the planner's row counts with the real ones.
func plans(o options) error {
	w, err := openWorkload(o)
	if err != nil {
		return err
	}
	oribi, err := w.attachOribi(o)
	if err != nil {
		return err
	}
	// Runtime filters drop rows below the join that the estimates expect to drop them.
	if _, err := oribi.query("SET RUNTIME_FILTER_MODE=OFF"); err != nil {
		return err
	}
	var planning, factors []float64
	for _, q := range w.queries {
		summary, err := oribi.query("EXPLAIN ANALYZE " + forImpala(q.sql))
		if err != nil {
			return fmt.Errorf("%s: %w", q.name, err)
		}
		for _, line := range summary {
			if counts := estimatedRows(line[0]); counts != nil {
				factors = append(factors, slices.Max(counts)/slices.Min(counts))
			}
		}
		var times []float64
		for range o.runs {
			_, ms, err := timed(oribi, "EXPLAIN "+forImpala(q.sql))
			if err != nil {
				return fmt.Errorf("%s: %w", q.name, err)
			}
			times = append(times, ms)
		}
		planning = append(planning, median(times))
	}
	fmt.Printf("%s: EXPLAIN takes %.1f ms at the median and %.1f at most; the estimates of %d joins are off by a factor of %.2f at the median and %.1f at the 90th percentile\n",
		w.name, median(planning), percentile(planning, 100), len(factors), median(factors), percentile(factors, 90))
	return nil
}

func estimatedRows(line string) (counts []float64) {
	match := estimated.FindStringSubmatch(line)
	for i := 1; i < len(match); i++ {
		count, _ := strconv.ParseFloat(match[i], 64) // it is all digits
		counts = append(counts, max(count, 1))
	}
	return counts
}
