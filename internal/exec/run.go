// Package exec runs plans.
//
// Rows are pushed. An operator is a function that is told what its parent demands, sets up a
// consumer of its own, and asks its input to produce into that. A source, such as a scan or a
// finished aggregation, cuts its work into tasks for the workers, and each batch then passes through
// all consumers above it on one core. So pipelines run one after another, each on all cores, and
// a join's table is complete before anything below its other side starts: it can filter those scans.
//
// Operators own no goroutines. Each has a memory tracker that is closed when it returns.
package exec

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/scan"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/table"
	"github.com/oribi-sql/oribi/internal/table/fanout"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A Job is an optimized plan and what it needs to run.
type Job struct {
	Plan      *plan.Query
	Tables    *table.Env
	Functions *function.Context
	Memory    *memory.Tracker // the query's
	Scratch   *spill.Scratch
	Progress  *Progress // may be nil
	// Pace, if set, is asked after each batch of the result. The worker lends out its core to run what it returns.
	Pace func() (wait func())
	// Writer, on the coordinator, takes the files of a plan.Write.
	Writer *fanout.Writer
	// Participant runs the exchanges of a distributed plan. Run closes it.
	Participant *Participant
}

// An Output takes the result, in the columns of Plan.Output. rows and a are valid only during the
// call. Workers call it concurrently, except that an ordered result comes on worker 0 alone.
// It holds up a core, so it must not wait for long.
type Output func(worker int, a *vector.Arena, rows vector.Batch) error

// A consumer takes batches, which are not empty and are valid only during the call. What it puts in
// the worker's arena is taken back afterwards.
type consumer func(w *worker, rows vector.Batch) error

// A demand is what an operator wants of its input.
type demand struct {
	columns []expr.Column // exactly these, in this order
	// filters mark rows that the operator has no use for. The input may drop them or not.
	filters []runtimeFilter
	consume consumer
}

// An execution is one run of a plan, or of one fragment of it on one node.
type execution struct {
	*Job
	Functions *function.Context // the job's, but they stop with ctx
	ctx       context.Context
	mem       *memory.Tracker
	batchSize int
	workers   []*worker
	driver    *worker // does the work between pipelines
	profile   *Profile
	params    parameters
	shared    *sync.Map // expr.ColumnID to *sharedRows
	top       bool      // it runs the top of the plan, rather than a fragment
	pulled    map[*plan.Exchange]bool
	claim     *claim
	recursing bool                   // operators may be run again and again
	keys      map[expr.ColumnID]bool // see keyColumns
	codings   []scan.Coding
}

// An operator is one run of a plan node.
type operator struct {
	*execution
	mem   *memory.Tracker
	stats *operatorStats
	depth int
	// lasting keeps mem until the query ends, for rows that have been handed on as lasting that long.
	lasting bool
}

func newExecution(ctx context.Context, job *Job) *execution {
	x := &execution{Job: job, Functions: job.Functions.Until(ctx, cores.standIn), ctx: ctx, mem: job.Memory.Child("execution", 0),
		batchSize: job.Functions.Options.BatchSize, params: parameters{}, shared: &sync.Map{}, claim: &claim{}}
	x.mem.StopOn(interrupt.When(ctx))
	if x.mem.InjectFaults(job.Scratch.Faults); job.Scratch.CanPage() {
		x.mem.OverflowTo(job.Scratch)
	}
	if job.Participant != nil {
		x.shared, x.claim, x.pulled = &job.Participant.shared, &job.Participant.claim, map[*plan.Exchange]bool{}
	}
	x.startWorkers()
	x.profile = newProfile(job.Plan, len(x.workers))
	return x
}

func (x *execution) close() {
	x.mem.Close()
	for _, coding := range x.codings {
		coding.Release()
	}
}

// Run executes a job. It returns the profile even if it fails.
func Run(ctx context.Context, job *Job, out Output) (profile *Profile, err error) {
	x := newExecution(ctx, job)
	x.top, profile = true, x.profile
	defer func() {
		if job.Participant == nil {
			profile.Spilled = job.Scratch.Written()
		} else { // its fragments may still be reading shared rows from this memory
			profile.Include("coordinator", job.Participant.Close())
		}
		x.close()
	}()
	defer errs.Recover(&err)
	root := &operator{execution: x, mem: x.mem, stats: profile.output}
	return profile, root.pull(job.Plan.Root, demand{columns: job.Plan.Output, consume: func(w *worker, rows vector.Batch) error {
		err := out(w.index, w.arena, expiring(w.arena, rows))
		if err == nil && job.Pace != nil {
			if wait := job.Pace(); wait != nil {
				x.wait(w, wait)
			}
		}
		return err
	}})
}

// expiring returns rows without Lasting dictionaries, which do not outlast Run.
func expiring(a *vector.Arena, rows vector.Batch) vector.Batch {
	rows = beside(a, rows)
	for i, v := range rows.Columns {
		switch {
		case v.Kind == vector.Dict && v.Dictionary.Lasting:
			rows.Columns[i] = vector.Flatten(a, v)
		case len(v.Children) > 0:
			rows.Columns[i] = a.Vector(*v)
			rows.Columns[i].Children = expiring(a, vector.Batch{Columns: v.Children}).Columns
		}
	}
	return rows
}

// pull runs an input of op to its end.
func (op *operator) pull(n plan.Node, d demand) error {
	input := &operator{execution: op.execution, mem: op.execution.mem.Child(plan.Title(n), 0), stats: op.profile.statsOf(n), depth: op.depth + 1}
	op.driver.charge(input.stats)
	from := op.driver.since
	defer func() {
		input.stats.peakMemory = max(input.stats.peakMemory, input.mem.Peak())
		if !input.lasting {
			input.mem.Close()
		}
		if op.driver.charge(op.stats); op.Participant != nil {
			op.declineUnpulled(n)
		}
		input.stats.effort.ran(from, op.driver.since, input.mem.Spilled())
	}()
	consume := d.consume
	d.consume = func(w *worker, rows vector.Batch) error {
		if rows.Len == 0 {
			return nil
		}
		if err := op.checkpoint(); err != nil {
			return err
		}
		input.stats.workers[w.index].rows += int64(rows.Len)
		mark := w.arena.Mark()
		w.charge(op.stats)
		err := consume(w, rows)
		w.charge(input.stats)
		if w.arena.Release(mark); w.since-w.offered > timeSlice {
			op.offerCore(w)
		}
		return err
	}
	input.mem.Signal().Check() // setting up a large plan takes a while before any batch comes
	return input.produce(n, d)
}

func (op *operator) produce(node plan.Node, d demand) error {
	switch n := node.(type) {
	case *plan.Scan:
		return op.scan(n, d)
	case *plan.Values:
		return op.values(n, d)
	case *plan.SharedScan:
		return op.sharedScan(n, d)
	case *plan.Union:
		return op.union(n, d)
	case *plan.Recursive:
		return op.recursive(n, d)
	case *plan.Filter:
		return op.filter(n, d)
	case *plan.Project:
		return op.project(n, d)
	case *plan.Expand:
		return op.expand(n, d)
	case *plan.Unnest:
		return op.unnest(n, d)
	case *plan.Fold:
		return op.fold(n, d)
	case *plan.Barrier:
		return op.barrier(n, d)
	case *plan.Limit:
		return op.limit(n, d)
	case *plan.Sort:
		return op.sort(n, d)
	case *plan.Join:
		return op.join(n, d)
	case *plan.Aggregate:
		return op.aggregate(n, d)
	case *plan.Exchange:
		return op.exchange(n, d)
	case *plan.Write:
		return op.write(n, d)
	case *plan.Window:
		return op.window(n, d)
	}
	return errs.Internal("no operator runs %T", node)
}

// checkpoint is passed after every batch of work. It returns why the query must stop, if it must.
func (x *execution) checkpoint() error {
	if x.ctx.Err() != nil {
		return context.Cause(x.ctx)
	}
	if !x.Scratch.CanPage() {
		if err := x.mem.Check(0); err != nil {
			return fmt.Errorf("%w. With SCRATCH_LIMIT=0 or --disk-spill-encryption, some of a query's memory cannot go to disk", err)
		}
	}
	return x.Scratch.Faults.At("an operator")
}

// inBatches passes rows on in slices of at most the batch size.
func (op *operator) inBatches(w *worker, rows vector.Batch, consume consumer) error {
	if rows.Len <= op.batchSize {
		return consume(w, rows)
	}
	return op.inSteps(w, rows.Len, func(from, to int) error { return consume(w, rows.Slice(w.arena, from, to)) })
}

// inSteps covers n rows a batch at a time, taking back the worker's arena after each.
func (op *operator) inSteps(w *worker, n int, step func(from, to int) error) error {
	return inStepsOf(w, n, op.batchSize, step)
}

func inStepsOf(w *worker, n, size int, step func(from, to int) error) error {
	for from := 0; from < n; from += size {
		w.arena.Signal().Check()
		mark := w.arena.Mark()
		err := step(from, min(from+size, n))
		if w.arena.Release(mark); err != nil {
			return err
		}
	}
	return nil
}

func indexOf(columns []expr.Column, id expr.ColumnID) int {
	return slices.IndexFunc(columns, func(c expr.Column) bool { return c.ID == id })
}

// positionsIn returns where each of wanted is in columns, or -1.
func positionsIn(columns, wanted []expr.Column) []int {
	at := make(map[expr.ColumnID]int, len(columns))
	for i, c := range columns {
		at[c.ID] = i + 1
	}
	positions := make([]int, len(wanted))
	for i, c := range wanted {
		positions[i] = at[c.ID] - 1
	}
	return positions
}

// pick returns the columns of rows that are at positions.
func pick(a *vector.Arena, rows vector.Batch, positions []int) vector.Batch {
	columns := a.Vectors(len(positions))
	for i, at := range positions {
		columns[i] = rows.Columns[at]
	}
	return vector.Batch{Len: rows.Len, Columns: columns}
}

// beside returns the columns of rows followed by more.
func beside(a *vector.Arena, rows vector.Batch, more ...*vector.Vector) vector.Batch {
	return vector.Batch{Len: rows.Len, Columns: append(append(a.Vectors(len(rows.Columns) + len(more))[:0], rows.Columns...), more...)}
}

// leading and trailing split the columns of rows at n.
func leading(rows vector.Batch, n int) vector.Batch {
	return vector.Batch{Len: rows.Len, Columns: rows.Columns[:n]}
}

func trailing(rows vector.Batch, n int) vector.Batch {
	return vector.Batch{Len: rows.Len, Columns: rows.Columns[n:]}
}
