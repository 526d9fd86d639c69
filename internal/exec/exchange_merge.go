package exec

import (
	"slices"

	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A receivedRun is the sorted rows of one producer.
type receivedRun struct {
	from  *inbox
	lane  int
	frame []byte // what is left of the last
}

func (r *receivedRun) next(w *worker, a *vector.Arena) (vector.Batch, error) {
	if len(r.frame) == 0 {
		var err error
		if r.frame, err = r.from.take(w, r.lane); len(r.frame) == 0 {
			return vector.Batch{}, err
		}
	}
	rows, rest, err := firstBatch(a, r.frame)
	r.frame = rest
	return rows, err
}

func (r *receivedRun) close() {}

// mergeReceived yields the producers' rows in order. Each has its keys before the demanded columns.
func (op *operator) mergeReceived(n *plan.Exchange, in *inbox, d demand) error {
	runs := make([]sortedRun, len(in.lanes))
	for i := range runs {
		runs[i] = &receivedRun{from: in, lane: i}
	}
	layout := rowLayout(slices.Clone(n.Keys))
	output := layout.place(d.columns)
	return op.newOrderer(n.Order, 0, endOf(0, plan.NoLimit)).mergeAll(runs, func(w *worker, rows vector.Batch) error {
		return d.consume(w, pick(w.arena, rows, output))
	})
}
