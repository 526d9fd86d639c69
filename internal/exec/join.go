package exec

import (
	"slices"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/exec/hashtable"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A hashJoin runs every kind of join. It collects its right input, the build side, into a table and
// streams its left input, the probe side, past it. Without keys or bounds, every build row is a candidate.
//
// If the build side outgrows its share of memory, both sides are partitioned instead, and the
// partitions are joined one by one.
type hashJoin struct {
	*operator
	node *plan.Join
	kind plan.JoinKind
	out  demand
	keys []plan.JoinKey
	// bounds narrow the candidates of a join without keys. Rows start with their values then.
	bounds []joinBound
	// nullAware is set for `x IN (subquery)` run on a key, which is NULL rather than FALSE when NULLs
	// on either side leave the answer open.
	nullAware bool

	// Rows of both sides start with their keys.
	probeLayout, buildLayout rowLayout
	output                   []joinColumn
	condition, test          *pairPredicate // nil if there is none

	builders     perWorker[joinBuilder]
	dictionaries perWorker[dictionaryMatch]
	buildRows    atomic.Int64
	buildHasNull atomic.Bool
	partitioned  atomic.Bool
}

type joinSide uint8

const (
	probeSide joinSide = iota
	buildSide
	markSide
)

// A joinColumn says where a column of a pair of rows comes from.
type joinColumn struct {
	side joinSide
	at   int
}

type pairPredicate struct {
	*evaluator
	columns []joinColumn
}

// A joinBuilder is the build rows that one worker has collected.
type joinBuilder struct {
	arena       *vector.Arena
	batches     []vector.Batch
	partitioner *spill.Partitioner
}

func (op *operator) join(n *plan.Join, d demand) error {
	j, err := op.newHashJoin(n, d)
	if err != nil {
		return err
	}
	probeFilters, buildFilters := j.passFilters(d.filters)
	if err := op.pullExprs(n.Right, j.buildLayout, buildFilters, j.collect); err != nil {
		return err
	}
	if j.buildRows.Load() == 0 && !j.keepsUnmatchedProbeRows() {
		return nil
	}
	if j.partitioned.Load() {
		return j.joinByPartitions(probeFilters)
	}
	t, err := j.newTableInParallel()
	if err != nil {
		return err
	}
	j.lendStrings(t)
	probeFilters = append(probeFilters, j.keyFilters(t.eachKey, t)...)
	err = op.pullExprs(n.Left, j.probeLayout, probeFilters, func(w *worker, rows vector.Batch) error {
		found := j.newFindings(w.arena, rows.Len)
		if err := j.match(w, t, rows, found); err != nil {
			return err
		}
		return j.settle(w, rows, found)
	})
	if err != nil || t.matched == nil {
		return err
	}
	return op.parallel((t.Len+taskRows-1)/taskRows, func(w *worker, task int) error {
		return j.settleBuildRows(w, t, task*taskRows, min((task+1)*taskRows, t.Len))
	})
}

func (op *operator) newHashJoin(n *plan.Join, d demand) (*hashJoin, error) {
	j := &hashJoin{operator: op, node: n, kind: n.Kind, out: d, keys: n.Keys}
	left, test := expr.SetOf(n.Left.Columns()), n.Test
	if key, ok := keyOfTest(n, left); ok {
		j.keys, j.nullAware, test = []plan.JoinKey{key}, true, nil
	}
	for _, key := range j.keys {
		j.probeLayout, j.buildLayout = append(j.probeLayout, key.Left), append(j.buildLayout, key.Right)
	}
	if len(j.keys) == 0 {
		j.bounds = boundsOf(n.Conditions, left)
	}
	for _, b := range j.bounds {
		j.probeLayout, j.buildLayout = append(j.probeLayout, b.probe), append(j.buildLayout, b.build)
	}
	j.output = j.locate(d.columns, left)
	var err error
	if len(n.Conditions) > 0 {
		j.condition, err = j.newPairPredicate(expr.AllOf(n.Conditions...), left)
	}
	if test != nil && err == nil {
		j.test, err = j.newPairPredicate(test, left)
	}
	j.dictionaries = newPerWorker(op, func() *dictionaryMatch { return &dictionaryMatch{} })
	j.builders = newPerWorker(op, func() *joinBuilder { return &joinBuilder{arena: vector.NewArena(op.mem)} })
	return j, err
}

// keyOfTest returns the Test of a Mark join as a key, if it is an equality and the only condition.
func keyOfTest(n *plan.Join, left expr.ColumnSet) (plan.JoinKey, bool) {
	if n.Test == nil || n.Test.Op != expr.Eq || len(n.Keys)+len(n.Conditions) > 0 || n.Test.IsVolatile() {
		return plan.JoinKey{}, false
	}
	key := plan.JoinKey{Left: n.Test.Args[0], Right: n.Test.Args[1]}
	if expr.Used(key.Right).Intersects(left) {
		key.Left, key.Right = key.Right, key.Left
	}
	return key, expr.Used(key.Left).SubsetOf(left) && !expr.Used(key.Right).Intersects(left) && key.Left.Type.Equal(key.Right.Type)
}

func (j *hashJoin) newPairPredicate(predicate *expr.Expr, left expr.ColumnSet) (*pairPredicate, error) {
	e, err := j.compile(predicate)
	if err != nil {
		return nil, err
	}
	return &pairPredicate{e, j.locate(e.input, left)}, nil
}

func (j *hashJoin) locate(columns []expr.Column, left expr.ColumnSet) []joinColumn {
	located := make([]joinColumn, len(columns))
	var wanted [markSide + 1][]expr.Column
	for i, c := range columns {
		switch {
		case j.kind == plan.Mark && c.ID == j.node.Mark.ID:
			located[i].side = markSide
		case !left.Has(c.ID):
			located[i].side = buildSide
		}
		located[i].at, wanted[located[i].side] = len(wanted[located[i].side]), append(wanted[located[i].side], c)
	}
	positions := [...][]int{j.probeLayout.place(wanted[probeSide]), j.buildLayout.place(wanted[buildSide])}
	for i := range located {
		c := &located[i]
		if c.side != markSide {
			c.at = positions[c.side][c.at]
		}
		// An integer key is the same on both sides of an inner join, and the probe side has it at hand.
		if j.kind == plan.Inner && c.side == buildSide && c.at < len(j.keys) && columns[i].Type.StoredAsInteger() {
			c.side = probeSide
		}
	}
	return located
}

func (j *hashJoin) keepsUnmatchedProbeRows() bool {
	return j.kind == plan.LeftOuter || j.kind == plan.FullOuter || j.kind == plan.LeftAnti || j.kind == plan.Single || j.kind == plan.Mark
}

func (j *hashJoin) tracksBuildRows() bool {
	return j.kind == plan.RightOuter || j.kind == plan.FullOuter || !j.kind.YieldsLeft()
}

// passFilters sends each filter from above to the side that has its column, and across a key to the
// other side too. Dropping a row there may leave its partner unmatched and padded with NULLs, which
// is harmless only because a key filter's own join rejects NULL. So a top-N's bound, which may admit
// NULL, goes through inner and semi joins alone.
func (j *hashJoin) passFilters(filters []runtimeFilter) (probe, build []runtimeFilter) {
	filters = slices.DeleteFunc(slices.Clone(filters), func(f runtimeFilter) bool {
		_, bound := f.test.(*topBound)
		return bound && j.kind != plan.Inner && j.kind.YieldsLeft() && j.kind.YieldsRight()
	})
	if len(filters) == 0 {
		return nil, nil
	}
	probe, build = keepFilters(filters, j.node.Left.Columns()), keepFilters(filters, j.node.Right.Columns())
	for _, key := range j.node.Keys {
		left, right := key.Left.Uncast(), key.Right.Uncast()
		for _, f := range filters {
			switch {
			case left.Op != expr.ColumnRef || right.Op != expr.ColumnRef:
			case f.column == left.ID:
				build = append(build, runtimeFilter{right.ID, f.test})
			case f.column == right.ID:
				probe = append(probe, runtimeFilter{left.ID, f.test})
			}
		}
	}
	return probe, build
}

// keyFilters returns the filters that this join sends down its probe side. t is nil if it is partitioned.
func (j *hashJoin) keyFilters(each func(a *vector.Arena, key int, use func(*vector.Vector)) error, t *joinTable) []runtimeFilter {
	if j.keepsUnmatchedProbeRows() || j.Functions.Options.RuntimeFilterMode == options.FiltersOff {
		return nil
	}
	var filters []runtimeFilter
	var position int
	if j.Participant != nil {
		position = j.Participant.numbers[j.node]
	}
	for i, key := range j.keys {
		if column := key.Left.Uncast(); column.Op == expr.ColumnRef && !key.NullsMatch {
			f := &keyFilter{op: j.operator, join: position, key: i, keyType: column.Type, rows: j.buildRows.Load(),
				each: func(a *vector.Arena, use func(*vector.Vector)) error { return each(a, i, use) }}
			if t != nil {
				f.whole, f.bitmap = t.Columns[i], t.index.Members()
			}
			filters = append(filters, runtimeFilter{column.ID, f})
		}
	}
	return filters
}

// unmatchable marks the rows with a NULL in a key that NULL does not match, or returns nil.
func (j *hashJoin) unmatchable(a *vector.Arena, rows vector.Batch) []bool {
	var nulls []bool
	for i, key := range j.keys {
		if !key.NullsMatch {
			nulls = vector.EitherNull(a, nulls, rows.Columns[i].Nulls)
		}
	}
	return nulls
}

func (j *hashJoin) collect(w *worker, rows vector.Batch) error {
	total := j.buildRows.Add(int64(rows.Len))
	if nulls := j.unmatchable(w.arena, rows); nulls != nil && simd.Count(nulls) > 0 {
		if j.buildHasNull.Store(true); !j.tracksBuildRows() {
			rows = rows.Compress(w.arena, vector.Inverted(w.arena, nulls))
		}
	}
	b := j.builders.of(w)
	if j.partitioned.Load() {
		return j.partition(w, b, rows)
	}
	b.batches = append(b.batches, rows.Clone(b.arena))
	// The table is a second copy of the rows, and an index.
	if total > maxTableRows || j.Scratch.WantedFor(j.mem, j.mem.Used()+total*hashtable.JoinIndexBytesPerRow) {
		j.partitioned.Store(true)
	}
	return nil
}

// maxTableRows keeps row numbers and slots within 32 bits.
const maxTableRows = 1 << 29

// A joinTable is build rows, indexed by their keys.
type joinTable struct {
	vector.Batch
	mem     *memory.Tracker
	lasting lastingMatches
	index   *hashtable.JoinIndex
	ranges  *rangeIndex // nil unless it is searched instead
	// dictionaries holds each column of plain strings, which is handed on as row numbers.
	dictionaries []*vector.Dictionary
	// matched is nil unless the join tracks build rows. Workers only ever set its entries.
	matched []bool
}

func (j *hashJoin) newTableInParallel() (*joinTable, error) {
	var batches []vector.Batch
	for _, b := range j.builders.all() {
		batches = append(batches, b.batches...)
	}
	if len(batches) == 0 {
		return j.newTable(j.mem, j.driver.arena, j.noBuildRows(vector.NewArena(j.mem)), nil)
	}
	rows := vector.Batch{Columns: make([]*vector.Vector, len(j.buildLayout))}
	for _, batch := range batches {
		rows.Len += batch.Len
	}
	err := j.parallelFor(int64(rows.Len), len(rows.Columns), func(w *worker, column int) error {
		parts := w.arena.Vectors(len(batches))
		for i, batch := range batches {
			parts[i] = batch.Columns[column]
		}
		rows.Columns[column] = vector.Concat(vector.NewArena(j.mem), parts)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(batches) > 1 && !slices.ContainsFunc(j.buildLayout, func(e *expr.Expr) bool { return e.Type.StoredAsBytes() || e.Type.IsNested() }) {
		for _, b := range j.builders.all() {
			b.arena.Close() // nothing in the table points into it
		}
	}
	return j.newTable(j.mem, j.driver.arena, rows, j.lendWorkers)
}

// lendStrings keeps a small table until the query ends, so that the operators above can hold on to
// its strings as codes instead of copying them.
func (j *hashJoin) lendStrings(t *joinTable) {
	const maxLentBytes = 64 << 20
	if j.mem.Used() > min(maxLentBytes, j.mem.Room()/32) || j.recursing {
		return
	}
	for _, c := range j.output {
		if c.side != buildSide {
			continue
		}
		if column := t.Columns[c.at]; column.Kind == vector.Dict && !column.Dictionary.Lasting {
			column.Dictionary = vector.DictionaryOf(column.Dictionary.Values)
			column.Dictionary.Lasting, j.lasting = true, true
		} else if t.dictionaries[c.at] != nil {
			t.dictionaries[c.at].Lasting, j.lasting = true, true
		}
	}
}

func (j *hashJoin) noBuildRows(a *vector.Arena) vector.Batch {
	var rows vector.Batch
	for _, e := range j.buildLayout {
		rows.Columns = append(rows.Columns, vector.FromValues(a, e.Type))
	}
	return rows
}

// newTable indexes rows, on the caller's core if parallel is nil. a is scratch memory.
func (j *hashJoin) newTable(mem *memory.Tracker, a *vector.Arena, rows vector.Batch, parallel hashtable.Parallel) (*joinTable, error) {
	defer a.Release(a.Mark())
	if parallel == nil {
		parallel = func(tasks int, run func(*vector.Arena, int)) error {
			for task := range tasks {
				run(a, task)
			}
			return nil
		}
	}
	t := &joinTable{Batch: rows, mem: mem, dictionaries: make([]*vector.Dictionary, len(rows.Columns))}
	for i, column := range rows.Columns {
		if column.Kind == vector.String && rows.Len > 0 {
			t.dictionaries[i] = vector.DictionaryOf(column)
		}
	}
	if j.tracksBuildRows() {
		t.matched = memory.Zeroed[bool](mem, rows.Len)
	}
	nullsMatch := slices.ContainsFunc(j.keys, func(key plan.JoinKey) bool { return key.NullsMatch })
	var err error
	t.index, err = hashtable.NewJoinIndex(mem, a, leading(rows, len(j.keys)), j.unmatchable(a, rows), nullsMatch, parallel)
	if err == nil && len(j.bounds) > 0 && rows.Len >= leastRangeRows {
		t.ranges, err = j.newRangeIndex(mem, a, rows)
	}
	return t, err
}

func (t *joinTable) eachKey(a *vector.Arena, key int, use func(*vector.Vector)) error {
	for from := 0; from < t.Len; from += options.DefaultBatchSize {
		mark := a.Mark()
		use(vector.Slice(a, t.Columns[key], from, min(from+options.DefaultBatchSize, t.Len)))
		a.Release(mark)
	}
	return nil
}
