package exec

import (
	"context"
	"slices"

	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/scan"
)

// scan reads a table, one split to a task. Splits whose statistics rule out every row are not opened.
func (op *operator) scan(n *plan.Scan, d demand) error {
	predicates := make([]*expr.Expr, len(n.Filters))
	for i, filter := range n.Filters {
		var err error
		if predicates[i], err = op.bind(filter); err != nil {
			return err
		}
	}
	splits, err := op.splitsOf(n, predicates)
	if err != nil {
		return err
	}
	constraints, err := constraintsOf(n, predicates, d.filters)
	if err != nil {
		return err
	}
	own := constraints
	if len(d.filters) > 0 {
		if own, err = constraintsOf(n, predicates, nil); err != nil {
			return err
		}
	}
	effort := ScanEffort{Splits: int64(len(splits)), RuntimeFilters: len(d.filters)}
	var rows int64
	splits = slices.DeleteFunc(slices.Clone(splits), func(split scan.Split) bool {
		count, _ := split.Rows()
		if !excluded(n, constraints, split) {
			rows += count
			return false
		}
		if effort.Pruned, effort.PrunedRows = effort.Pruned+1, effort.PrunedRows+count; len(d.filters) > 0 && !excluded(n, own, split) {
			effort.FilteredSplits++
		}
		return true
	})
	op.Progress.add(n, ScanProgress{Splits: effort.Splits, SplitsDone: effort.Pruned})
	selection, err := op.newSelection(n.Read, predicates, d, rows)
	if err != nil {
		return err
	}
	share := op.shareOf(n)
	if share != nil {
		selection.restrictTo(share, n.StripedBy)
	}
	request := &scan.Request{Counters: &scan.Counters{}}
	for _, at := range selection.reads {
		request.Columns, request.Constraints = append(request.Columns, n.Positions[at]), append(request.Constraints, constraints[at])
	}
	if request.Codings, err = op.codingsFor(n, splits, d.columns, rows); err != nil {
		return err
	}
	effort.Codings = len(request.Codings)
	efforts := make([]ScanEffort, len(op.workers))
	defer func() {
		c := request.Counters
		effort.BytesRead, effort.PagesSkipped, effort.FilteredRows = c.BytesRead.Load(), c.PagesSkipped.Load(), selection.filtered()
		effort.CacheHits, effort.CacheMisses = c.CacheHits.Load(), c.CacheMisses.Load()
		for _, part := range append(efforts, effort) {
			op.stats.effort.Scan.add(part)
		}
	}()
	ctx := op.Tables.Reading(op.ctx)
	ahead := op.readAhead(ctx, n, splits, request.Columns)
	defer ahead.Close()
	if ahead != nil {
		ctx = LendingCores(ctx)
	}
	return op.parallelFor(rows, len(splits), func(w *worker, task int) error {
		ahead.Reach(task)
		for _, f := range d.filters {
			if bound, ok := f.test.(*topBound); ok && bound.excludes(splits[task].Stats(n.Positions[indexOf(n.Read, f.column)])) {
				count, _ := splits[task].Rows()
				efforts[w.index].add(ScanEffort{Pruned: 1, PrunedRows: count, FilteredSplits: 1})
				op.Progress.add(n, ScanProgress{SplitsDone: 1})
				return nil
			}
		}
		request := request
		if share != nil {
			request, selection.states.of(w).mixed = share.within(splits[task], request)
		}
		read, err := op.scanSplit(ctx, w, splits[task], request, selection)
		efforts[w.index].RowsRead += read
		op.Progress.add(n, ScanProgress{SplitsDone: 1, RowsRead: read})
		return err
	})
}

func excluded(n *plan.Scan, constraints []*scan.Constraint, split scan.Split) bool {
	for at, constraint := range constraints {
		if constraint != nil && constraint.Excludes(split.Stats(n.Positions[at])) {
			return true
		}
	}
	return false
}

func (op *operator) splitsOf(n *plan.Scan, predicates []*expr.Expr) ([]scan.Split, error) {
	tables := *op.Tables
	tables.OnPrune = func(unit string, kept, all int) { op.stats.effort.Listing = Listing{unit, kept, all} }
	if op.Participant == nil {
		return n.Table.Splits(op.ctx, &tables, n.TableFilters(predicates))
	}
	splits, err := n.Table.Splits(op.ctx, &tables, n.TableFilters(n.Filters)) // as the coordinator listed them
	if err != nil {
		return nil, err
	}
	return op.Participant.assigned(n, splits)
}

func (op *operator) scanSplit(ctx context.Context, w *worker, split scan.Split, request *scan.Request, selection *selection) (rows int64, err error) {
	reader, err := split.Open(ctx, request, op.mem)
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	for {
		if err := op.checkpoint(); err != nil {
			return rows, err
		}
		n, err := reader.Next(selection.runLength(w))
		if err != nil || n == 0 {
			return rows, err
		}
		rows += int64(n)
		if err := selection.run(w, reader, n); err != nil {
			return rows, err
		}
		w.arena.Reset()
	}
}

// constraintsOf returns what predicates and filters imply for each column of n.Read, or nil for none.
func constraintsOf(n *plan.Scan, predicates []*expr.Expr, filters []runtimeFilter) ([]*scan.Constraint, error) {
	constraints := make([]*scan.Constraint, len(n.Read))
	on := func(column expr.ColumnID) *scan.Constraint {
		at := indexOf(n.Read, column)
		if constraints[at] == nil {
			constraints[at] = &scan.Constraint{}
		}
		return constraints[at]
	}
	for _, p := range predicates {
		scan.Constrain(p, on)
	}
	for _, f := range filters {
		if keys, ok := f.test.(*keyFilter); ok {
			partition := n.Table.Columns()[n.Positions[indexOf(n.Read, f.column)]].Partition
			if err := keys.constrain(on(f.column), partition); err != nil {
				return nil, err
			}
		}
	}
	return constraints, nil
}
