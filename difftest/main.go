// Command difftest runs random queries on random tables, and compares Oribi's answers with
// DuckDB's and with its own under other settings.
//
//	go run -C difftest . -n 100000          # from seed 0
//	go run -C difftest . -seed 4711 -n 1 -v # one query again
//
// A seed fixes the tables, the query and the settings. A failure is printed with its seed and the
// smallest query found that still fails, and makes the exit status 1.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oribi-sql/oribi/internal/engine"
)

var (
	firstSeed   = flag.Int("seed", 0, "the first seed")
	queryCount  = flag.Int("n", 10000, "the number of queries")
	timeLimit   = flag.Duration("time", 0, "stop after this long, if not 0")
	workerCount = flag.Int("workers", runtime.GOMAXPROCS(0), "queries that run at once")
	largeShare  = flag.Int("large", 15, "how many of every 1,000 queries read large tables")
	nodeCount   = flag.Int("nodes", 1, "the size of the cluster that answers")
	maxFailures = flag.Int("failures", 5, "stop after this many failures")
	verbose     = flag.Bool("v", false, "print every query and what became of it")
)

// A round is a run of seeds that share one set of tables.
type round struct {
	id, from, to int
	large        bool
}

// rounds cuts the seeds into rounds, whose edges do not depend on the first seed.
func rounds() <-chan round {
	const block, tinyRound = 1000, 250
	all := make(chan round, *queryCount/tinyRound*2+8)
	defer close(all)
	for seed, end := *firstSeed, *firstSeed+*queryCount; seed < end; {
		base := seed / block * block
		firstLarge := base + block - *largeShare
		r := round{id: firstLarge, from: seed, to: min(base+block, end), large: true}
		if seed < firstLarge {
			id := seed / tinyRound * tinyRound
			r = round{id: id, from: seed, to: min(id+tinyRound, firstLarge, end)}
		}
		all <- r
		seed = r.to
	}
	return all
}

type campaign struct {
	engine   *engine.Engine
	dir      string
	started  time.Time
	verdicts [verdictCount]atomic.Int64
	large    atomic.Int64
}

func (c *campaign) isOver() bool {
	return c.verdicts[failed].Load() >= int64(*maxFailures) || *timeLimit > 0 && time.Since(c.started) > *timeLimit
}

func (c *campaign) play(ctx context.Context, r round) (err error) {
	w, err := newWorld(ctx, c.engine, c.dir, r)
	if err != nil {
		return fmt.Errorf("making the tables of seed %d: %w", r.from, err)
	}
	defer func() { err = errors.Join(err, w.close(ctx)) }()
	for seed := r.from; seed < r.to && !c.isOver(); seed++ {
		choices := newTape(uint64(seed))
		q, started := generate(w, choices), time.Now()
		found := w.judge(ctx, q)
		if *verbose {
			fmt.Printf("seed %d: %s in %d ms %s\n  %s\n", seed, verdictNames[found.verdict], time.Since(started).Milliseconds(), found.detail, q.oribi)
		}
		if c.verdicts[found.verdict].Add(1); r.large {
			c.large.Add(1)
		}
		if found.verdict == failed {
			shrink(choices, func(smaller *tape) bool {
				candidate := generate(w, smaller)
				if len(candidate.oribi) >= len(q.oribi) {
					return false
				}
				again := w.judge(ctx, candidate)
				if again.verdict != failed || again.cause != found.cause {
					return false
				}
				q, found = candidate, again
				return true
			})
			fmt.Printf("FAILED -seed %d -n 1 -large %d: %s\n%s;\n%s\n%s\n", seed, *largeShare, found.cause, q.oribi, found.detail, w.describe(q))
		}
	}
	return nil
}

func run(ctx context.Context) (err error) {
	dir, err := os.MkdirTemp("", "difftest")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	return onEngine(ctx, dir, *nodeCount, func(e *engine.Engine) error { return runOn(ctx, e, dir) })
}

func runOn(ctx context.Context, e *engine.Engine, dir string) error {
	c := &campaign{engine: e, dir: dir, started: time.Now()}
	pending, failures := rounds(), make([]error, *workerCount)
	var workers sync.WaitGroup
	for i := range failures {
		workers.Go(func() {
			for r := range pending {
				if failures[i] != nil || c.isOver() {
					return
				}
				failures[i] = c.play(ctx, r)
			}
		})
	}
	workers.Wait()

	var total int64
	for v, name := range verdictNames {
		total += c.verdicts[v].Load()
		fmt.Printf("%8d %s\n", c.verdicts[v].Load(), name)
	}
	fmt.Printf("%8d queries, %d of them on large tables, in %.0f s\n", total, c.large.Load(), time.Since(c.started).Seconds())
	if c.verdicts[failed].Load() > 0 {
		failures = append(failures, errors.New("some answers were wrong"))
	}
	if held := e.QueryMemory(); held != 0 {
		failures = append(failures, fmt.Errorf("closed queries still hold %d bytes", held))
	}
	return errors.Join(failures...)
}

func main() {
	flag.Parse()
	debug.SetGCPercent(800) // The heap is small, and planning makes much garbage.
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "difftest:", err)
		os.Exit(1)
	}
}
