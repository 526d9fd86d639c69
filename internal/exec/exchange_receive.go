package exec

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// maxShippedKeys bounds the keys of a runtime filter that one node sends across an exchange.
const maxShippedKeys = 2 << 20

// A Request asks a producer for one consumer's rows of an exchange. It is plain data.
type Request struct {
	Exchange int // its position in Plan.Nodes
	Consumer int
	Decline  bool // the consumer wants none
	Columns  []expr.Column
	Params   map[expr.ColumnID]*expr.Expr
	Filters  []ShippedFilter
}

// A ShippedFilter is the keys of one node's runtime filter. A producer admits the keys of any consumer.
type ShippedFilter struct {
	ID      FilterID
	KeyType types.Type
	Rows    int64
	Keys    []byte // a frame
}

// A FilterID is the same for the filters that one key of a join gives on different nodes.
type FilterID struct {
	Join, Key int
	Column    expr.ColumnID
}

// An inbox holds the frames that have come from the producers of an exchange: in one lane, or for a
// merge, in one for each. Only a few wait at a time, so a slow consumer holds its producers back.
type inbox struct {
	*operator
	lanes         []chan []byte
	pulling       context.Context // its cause is why a producer failed, or errUnwanted
	stop          context.CancelCauseFunc
	bytes, waited atomic.Int64
}

func (op *operator) openInbox(n *plan.Exchange, request Request) *inbox {
	in, p := &inbox{operator: op}, op.Participant
	in.pulling, in.stop = context.WithCancelCause(op.ctx)
	producers := p.producersOf(n)
	perLane, consumers := len(producers), len(p.placement.Executors)
	if n.Route == plan.Gather {
		consumers = 1
	}
	if n.Order != nil {
		perLane = 1
	}
	for producers := range slices.Chunk(producers, perLane) {
		lane := make(chan []byte, max(2*len(op.workers)*perLane/len(p.producersOf(n)), 1))
		in.lanes = append(in.lanes, lane)
		op.mem.Charge(int64((cap(lane) + len(producers)) * frameBytesFor(consumers))) // each producer holds one more
		var pulls sync.WaitGroup
		for _, producer := range producers {
			pulls.Go(func() {
				// A request is seen through to its arrival even if the rows are no longer wanted by then:
				// the other consumers wait for it.
				err := p.request(op.ctx, producer, request, func(frame []byte) error {
					select {
					case lane <- frame:
						return nil
					case <-in.pulling.Done():
						return errUnwanted
					}
				})
				if err != nil {
					in.stop(err)
				}
			})
		}
		go func() {
			pulls.Wait()
			close(lane)
		}()
	}
	return in
}

// take returns the next frame of a lane, or nil at its end.
func (in *inbox) take(w *worker, lane int) (frame []byte, err error) {
	select {
	case frame = <-in.lanes[lane]:
	default:
		in.waited.Add(int64(in.wait(w, func() {
			select {
			case frame = <-in.lanes[lane]:
			case <-in.pulling.Done():
			}
		})))
	}
	if in.bytes.Add(int64(len(frame))); frame == nil {
		err = context.Cause(in.pulling)
	}
	return frame, err
}

// exchange takes in this node's rows from all producers.
func (op *operator) exchange(n *plan.Exchange, d demand) error {
	if op.Participant == nil {
		return errs.Internal("a distributed plan is run without a cluster")
	}
	request, err := op.newRequest(n, d)
	if err != nil {
		return err
	}
	op.pulled[n] = true
	in := op.openInbox(n, request)
	defer func() {
		in.stop(nil)
		op.stats.notes = append(op.stats.notes, fmt.Sprintf("received=%s waited=%s", byteCount(in.bytes.Load()), milliseconds(time.Duration(in.waited.Load()))))
	}()
	if n.Order != nil {
		return op.mergeReceived(n, in, d)
	}
	err = op.parallel(len(op.workers), func(w *worker, _ int) error {
		for {
			frame, _ := in.take(w, 0) // the cause is reported once, below
			if frame == nil {
				return nil
			}
			if err := ReadFrame(w.arena, frame, func(rows vector.Batch) error { return d.consume(w, rows) }); err != nil {
				in.stop(errUnwanted)
				return err
			}
			FreeFrame(frame)
		}
	})
	if err != nil {
		return err
	}
	return context.Cause(in.pulling)
}

var errUnwanted = errors.New("no more rows are wanted")

func (op *operator) newRequest(n *plan.Exchange, d demand) (Request, error) {
	// The fragments below cannot run subplans themselves, so those that they need run now.
	var err error
	var prepare func(node plan.Node)
	prepare = func(node plan.Node) {
		for _, e := range node.Exprs() {
			if err == nil {
				_, err = op.bind(*e)
			}
		}
		if scan, ok := node.(*plan.SharedScan); ok && err == nil && op.top {
			if shared := op.Plan.SharedPlan(scan.Source); shared != nil && len(shared.Rounds) > 0 {
				plan.Walk(shared.Root, prepare) // its recursion runs it, and it has no exchange
			} else {
				_, err = op.sharedRowsOf(scan.Source)
			}
		}
	}
	plan.Walk(n, prepare)
	request := Request{Exchange: op.Participant.numbers[n], Columns: d.columns, Params: op.params.clone()}
	for _, f := range d.filters {
		keys, ok := f.test.(*keyFilter)
		if !ok || err != nil || keys.rows > maxShippedKeys || float64(keys.rows) > n.EstimatedRows/2 {
			continue
		}
		shipped, a := ShippedFilter{ID: FilterID{keys.join, keys.key, f.column}, KeyType: keys.keyType, Rows: keys.rows}, op.driver.arena
		err = keys.each(a, func(v *vector.Vector) {
			shipped.Keys = AppendFrame(shipped.Keys, a, vector.Batch{Len: v.Len, Columns: []*vector.Vector{v}})
		})
		request.Filters = append(request.Filters, shipped)
	}
	return request, err
}
