package exec

import (
	"errors"
	"math"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/exec/hashtable"
	"github.com/oribi-sql/oribi/internal/function/aggregate"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// An aggregation groups in two phases. First each worker aggregates its own rows in a table that
// fits the CPU's cache, and empties it into partitions when it fills. If that hardly reduces the
// rows, it steps aside for a while and partitions them as they are. Then each partition is
// aggregated to the end on its own. With few groups, the workers' tables are simply merged.
//
// Partitions spill when memory is short, and one whose groups do not fit is split again.
type aggregation struct {
	*operator
	program  *aggregate.Program
	keyTypes []types.Type
	output   []int // among the keys and the calls
	out      consumer

	early            perWorker[earlyAggregation]
	runs             perWorker[runAggregation]
	mayRun           bool // the key is one that runs can be found in
	raw, partial     perWorker[spill.Partitioner]
	groupsPerKiloRow atomic.Int64
}

const (
	earlyGroups    = 48 << 10
	maxEarlyGroups = 1 << 20
	// A full table grows if it has this many rows for each group, and steps aside with fewer than that.
	growAtReduction = 4
	keepAtReduction = 1.5
	minBypassRows   = 512 << 10
	// Tables with up to this many groups in all are merged on one worker.
	mergedGroups = 64 << 10
)

type earlyAggregation struct {
	table              *groupTable
	capacity           int
	rows               int   // in table
	bypassLeft, bypass int64 // rows to partition as they are: still, and next time
}

// A groupTable is groups and their states. Without keys it has exactly one group.
type groupTable struct {
	mem     *memory.Tracker
	program *aggregate.Program
	keys    int
	groups  *hashtable.Groups
	states  *aggregate.Set
}

func (g *aggregation) newTable(expectedRows int64) *groupTable {
	t := &groupTable{mem: g.mem.Child("groups", 0), program: g.program, keys: len(g.keyTypes)}
	if t.states = g.program.NewSet(t.mem); t.keys > 0 {
		t.groups = hashtable.NewGroups(t.mem, g.keyTypes, expectedRows)
	}
	return t
}

func (t *groupTable) len() int {
	if t.keys == 0 {
		return 1
	}
	return t.groups.Len()
}

func (t *groupTable) assign(a *vector.Arena, rows vector.Batch) []int32 {
	if t.keys == 0 {
		return nil
	}
	return t.groups.Assign(a, leading(rows, t.keys))
}

// update adds rows of keys and the program's inputs.
func (t *groupTable) update(a *vector.Arena, rows vector.Batch) error {
	groups := t.assign(a, rows)
	return t.states.Update(a, groups, t.len(), trailing(rows, t.keys))
}

// merge adds rows of keys and partial results.
func (t *groupTable) merge(a *vector.Arena, rows vector.Batch) error {
	groups := t.assign(a, rows)
	return t.states.Merge(a, groups, t.len(), trailing(rows, t.keys))
}

// export returns the keys and partial results of some groups.
func (t *groupTable) export(a *vector.Arena, from, to int) vector.Batch {
	keys := vector.Batch{Len: 1}
	if t.keys > 0 {
		keys = t.groups.Keys(a, from, to)
		for i, key := range keys.Columns {
			keys.Columns[i] = vector.Narrow(a, key)
		}
	}
	return beside(a, keys, t.states.Export(a, from, to)...)
}

func (t *groupTable) reset() {
	t.groups.Reset()
	t.states.Close()
	t.states = t.program.NewSet(t.mem)
}

func (op *operator) aggregate(n *plan.Aggregate, d demand) error {
	columns, keys := n.Columns(), exprsOf(n.GroupBy)
	g := &aggregation{operator: op, program: aggregate.Compile(op.Functions, n.Calls), keyTypes: typesOf(columns[:len(keys)]),
		output: positionsIn(columns, d.columns), out: d.consume}
	g.program.Generated = &op.stats.generated
	g.raw, g.partial = op.newPartitioners(op.mem, len(keys)), op.newPartitioners(op.mem, len(keys))
	raw, partial := spill.Partitions(g.raw.states), spill.Partitions(g.partial.states)
	defer raw.Close()
	defer partial.Close()
	g.early = newPerWorker(op, func() *earlyAggregation {
		e := &earlyAggregation{table: g.newTable(int64(min(n.Input.Info().EstimatedRows, 1e12)) / 8), capacity: earlyGroups, bypass: minBypassRows}
		if len(keys) > 0 {
			if e.table.groups.MayRepeat = true; g.program.Holistic() {
				e.bypassLeft = math.MaxInt64
			}
		}
		return e
	})
	g.runs = newPerWorker(op, g.newRunAggregation)
	g.mayRun = len(keys) == 1 && g.keyTypes[0].StoredAsInteger() && !g.program.Holistic()
	consume := g.consume
	if len(keys) == 0 {
		consume = g.consumeUngrouped
	}
	filters := renameFilters(d.filters, columns[:len(keys)], keys)
	if err := op.pullExprs(n.Input, append(keys, g.program.Inputs...), filters, consume); err != nil {
		return err
	}
	if err := g.finishAllRuns(); err != nil {
		return err
	}
	early, groups := g.early.all(), 0
	for _, e := range early {
		groups += e.table.len()
	}
	if len(g.raw.all())+len(g.partial.all()) == 0 && groups <= mergedGroups {
		return op.alone(func(w *worker) error { return g.mergeTables(w, early) })
	}
	err := op.parallel(len(op.workers), func(w *worker, i int) error {
		e := g.early.states[i]
		if e == nil {
			return nil
		}
		defer e.table.mem.Close()
		return g.flush(w, e)
	})
	if err != nil {
		return err
	}
	return op.eachRange(func(w *worker, r spill.Range) error { return g.finishRange(w, raw, partial, r, 0) }, raw, partial)
}

func (g *aggregation) consumeUngrouped(w *worker, rows vector.Batch) error {
	return g.early.of(w).table.update(w.arena, rows)
}

func (g *aggregation) consume(w *worker, rows vector.Batch) error {
	e := g.early.of(w)
	t := e.table
	if g.mayRun {
		if taken, err := g.takeRuns(w, rows, t.len() >= e.capacity); taken {
			return err
		}
	}
	if t.len() >= e.capacity && !t.groups.Indexed(leading(rows, t.keys)) {
		if err := g.makeRoom(w, e); err != nil {
			return err
		}
	}
	if e.bypassLeft > 0 {
		e.bypassLeft -= int64(rows.Len)
		return g.raw.of(w).Append(w.arena, rows)
	}
	e.rows += rows.Len
	if err := t.update(w.arena, rows); err != nil || !g.Scratch.Wanted(t.mem) {
		return err
	}
	return g.giveWay(w, e)
}

func (g *aggregation) makeRoom(w *worker, e *earlyAggregation) error {
	if e.rows >= growAtReduction*e.table.len() && e.capacity < maxEarlyGroups && !e.table.groups.HasRepeats() {
		e.capacity *= 2
		return nil
	}
	return g.giveWay(w, e)
}

// giveWay flushes a table, and has it step aside if it hardly reduced the rows, which may be far smaller than their states.
func (g *aggregation) giveWay(w *worker, e *earlyAggregation) error {
	if float64(e.rows) < keepAtReduction*float64(e.table.len()) && !g.Scratch.Forced() {
		e.bypassLeft, e.bypass = e.bypass, 2*e.bypass
	} else {
		e.bypass = minBypassRows
	}
	return g.flush(w, e)
}

// flush empties a worker's table into w's partitions.
func (g *aggregation) flush(w *worker, e *earlyAggregation) error {
	step := spill.RowsPerBlock(64<<10, e.table.mem.Used()/int64(e.table.len()+1))
	for from := 0; from < e.table.len(); from += step {
		mark := w.arena.Mark()
		err := g.partial.of(w).Append(w.arena, e.table.export(w.arena, from, min(from+step, e.table.len())))
		if w.arena.Release(mark); err != nil {
			return err
		}
	}
	e.table.reset()
	e.rows = 0
	return nil
}

func (g *aggregation) mergeTables(w *worker, early []*earlyAggregation) error {
	var merged *groupTable
	if len(early) > 0 && (early[0].table.keys == 0 || !early[0].table.groups.HasRepeats()) {
		if merged, early = early[0].table, early[1:]; merged.keys > 0 {
			merged.groups.MayRepeat = false
		}
	} else {
		merged = g.newTable(0)
	}
	if len(g.early.all()) == 0 && merged.keys == 0 {
		none := vector.Batch{}
		for _, input := range g.program.Inputs {
			none.Columns = append(none.Columns, vector.FromValues(w.arena, input.Type))
		}
		if err := merged.update(w.arena, none); err != nil {
			return err
		}
	}
	for _, e := range early {
		err := g.inSteps(w, e.table.len(), func(from, to int) error { return merged.merge(w.arena, e.table.export(w.arena, from, to)) })
		if e.table.mem.Close(); err != nil {
			return err
		}
	}
	return g.emit(w, merged)
}

var errTableFull = errors.New("the groups of a partition do not fit")

func (g *aggregation) finishRange(w *worker, raw, partial spill.Partitions, r spill.Range, level int) error {
	t, rows := g.newTable(0), raw.Rows(r.From, r.To)+partial.Rows(r.From, r.To)
	defer t.mem.Close()
	// Partitions are alike, so the last one tells how large a table this one needs.
	t.groups.Expect(int(min(rows*g.groupsPerKiloRow.Load()>>10, maxEarlyGroups)))
	adding := func(add func(*vector.Arena, vector.Batch) error) func(vector.Batch) error {
		return func(rows vector.Batch) error {
			if err := add(w.arena, rows); err != nil {
				return err
			}
			if g.maySplit(level) && t.len() > 1 && g.Scratch.Wanted(t.mem) {
				return errTableFull
			}
			return g.checkpoint()
		}
	}
	err := partial.Read(w.arena, r.From, r.To, adding(t.merge))
	if err == nil {
		err = raw.Read(w.arena, r.From, r.To, adding(t.update))
	}
	if errors.Is(err, errTableFull) {
		t.mem.Close()
		return g.splitRange(w, r, t.keys, level+1, func(r spill.Range, parts []spill.Partitions) error {
			return g.finishRange(w, parts[0], parts[1], r, level+1)
		}, raw, partial)
	}
	if err != nil {
		return err
	}
	g.groupsPerKiloRow.Store(int64(t.len()) << 10 / rows)
	return g.emit(w, t)
}

func (g *aggregation) emit(w *worker, t *groupTable) error {
	return g.inSteps(w, t.len(), func(from, to int) error { return g.yield(w, t.export(w.arena, from, to)) })
}

// yield hands on the results of complete groups, given their keys and partial results.
func (g *aggregation) yield(w *worker, rows vector.Batch) error {
	a, keys := w.arena, len(g.keyTypes)
	results, err := g.program.Finish(a, rows.Columns[keys:])
	if err != nil {
		return err
	}
	return g.out(w, pick(a, beside(a, leading(rows, keys), results...), g.output))
}
