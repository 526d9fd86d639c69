package exec

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/expr"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A worker collects about this many bytes in all before it sends them, and at least minFrameBytes for each consumer.
const (
	pendingBytes  = 512 << 10
	minFrameBytes = 16 << 10
)

func frameBytesFor(consumers int) int { return max(pendingBytes/consumers, minFrameBytes) }

// A production is one node's run of the fragment below an exchange.
type production struct {
	exchange *plan.Exchange
	outlets  []*outlet // by consumer; nil until it has asked
	open     atomic.Int32
	done     chan struct{}
	err      error
}

// An outlet leads to one consumer.
type outlet struct {
	request *Request
	frames  chan []byte
	gone    chan struct{} // closed when it takes no more
}

func (o *outlet) isGone() bool {
	select {
	case <-o.gone:
		return true
	default:
		return false
	}
}

// Serve sends one consumer its rows of an exchange. A frame belongs to send.
func (p *Participant) Serve(ctx context.Context, request *Request, send func(frame []byte) error) error {
	o := &outlet{request: request, frames: make(chan []byte, 2), gone: make(chan struct{})}
	if request.Decline {
		close(o.gone)
	}
	production, err := p.attach(o)
	if err != nil || request.Decline {
		return err
	}
	defer func() {
		production.open.Add(-1)
		close(o.gone)
	}()
	for {
		select {
		case frame := <-o.frames:
			if err := send(frame); err != nil {
				return err
			}
		case <-production.done:
			if len(o.frames) == 0 || production.err != nil {
				return production.err
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-p.ctx.Done():
			return context.Cause(p.ctx)
		}
	}
}

// attach adds a consumer to its production, and starts that with the last.
func (p *Participant) attach(o *outlet) (*production, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		if o.request.Decline {
			return nil, nil
		}
		return nil, errQueryEnded
	}
	n := p.nodes[o.request.Exchange].(*plan.Exchange)
	consumers, run := p.consumersOf(n), p.productions[o.request.Exchange]
	if run == nil {
		run = &production{exchange: n, outlets: make([]*outlet, len(consumers)), done: make(chan struct{})}
		p.productions[o.request.Exchange] = run
	}
	if run.outlets[slices.Index(consumers, o.request.Consumer)] = o; !o.request.Decline {
		run.open.Add(1)
	}
	asking := slices.IndexFunc(run.outlets, func(o *outlet) bool { return o != nil && !o.request.Decline })
	if !slices.Contains(run.outlets, nil) && asking >= 0 {
		p.running.Go(func() {
			defer close(run.done)
			run.err = p.produce(run, run.outlets[asking].request)
		})
	}
	return run, nil
}

func (p *Participant) produce(run *production, request *Request) (err error) {
	job := *p.job
	job.Participant = p
	x := newExecution(p.ctx, &job)
	defer func() {
		x.close()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.profiles = append(p.profiles, x.profile)
	}()
	defer errs.Recover(&err)
	x.params = parameters(request.Params).clone()
	op := &operator{execution: x, mem: x.mem.Child("exchange", 0), stats: x.profile.statsOf(run.exchange)}
	if err = op.send(run, request.Columns); err != nil && job.Plan.Concealed()[run.exchange] {
		return Conceal(err)
	}
	return err
}

// A sender routes the rows of a production. Its workers each fill a frame for every consumer.
type sender struct {
	*operator
	*production
	frameBytes    int
	stripes       *stripeIndex // nil unless the rows go by ranges
	pending       perWorker[[][]byte]
	turn          atomic.Uint32
	bytes, waited atomic.Int64
}

func (op *operator) send(run *production, columns []expr.Column) error {
	n := run.exchange
	s := &sender{operator: op, production: run, frameBytes: frameBytesFor(len(run.outlets))}
	if n.Striping != 0 {
		s.stripes = newStripeIndex(op.Participant.placement.Stripings[n.Striping])
	}
	s.pending = newPerWorker(op, func() *[][]byte { return new(make([][]byte, len(run.outlets))) })
	op.mem.Charge(int64(len(op.workers) * len(run.outlets) * s.frameBytes))
	layout, unwanted := rowLayout(slices.Clone(n.Keys)), &limitReached{}
	output := layout.place(columns)
	err := op.pullExprs(n.Input, layout, s.mergedFilters(), func(w *worker, rows vector.Batch) error {
		if run.open.Load() == 0 {
			return unwanted
		}
		if n.Order != nil {
			s.add(w, 0, rows)
		} else {
			s.route(w, leading(rows, len(n.Keys)), pick(w.arena, rows, output))
		}
		return nil
	})
	if err == nil {
		err = op.alone(func(w *worker) error {
			for _, frames := range s.pending.all() {
				for consumer, frame := range *frames {
					s.deliver(w, consumer, frame)
				}
			}
			return op.checkpoint()
		})
	}
	op.stats.notes = []string{fmt.Sprintf("sent=%s held-back=%s", byteCount(s.bytes.Load()), milliseconds(time.Duration(s.waited.Load())))}
	if err == error(unwanted) {
		return nil
	}
	return err
}

// mergedFilters returns the runtime filters that every consumer has sent, each with the keys of all.
func (s *sender) mergedFilters() []runtimeFilter {
	asking, parts := 0, map[FilterID][]ShippedFilter{}
	for _, o := range s.outlets {
		if !o.request.Decline {
			asking++
		}
		seen := map[FilterID]bool{}
		for _, f := range o.request.Filters {
			if !seen[f.ID] {
				seen[f.ID], parts[f.ID] = true, append(parts[f.ID], f)
			}
		}
	}
	var filters []runtimeFilter
	for id, shipped := range parts {
		if len(shipped) < asking {
			continue
		}
		merged := &keyFilter{op: s.operator, join: id.Join, key: id.Key, keyType: shipped[0].KeyType}
		var frames [][]byte
		for _, f := range shipped {
			if !slices.ContainsFunc(frames, func(frame []byte) bool { return slices.Equal(frame, f.Keys) }) {
				merged.rows, frames = merged.rows+f.Rows, append(frames, f.Keys)
			}
		}
		merged.each = func(a *vector.Arena, use func(*vector.Vector)) error {
			for _, frame := range frames {
				if err := ReadFrame(a, frame, func(keys vector.Batch) error { use(keys.Columns[0]); return nil }); err != nil {
					return err
				}
			}
			return nil
		}
		filters = append(filters, runtimeFilter{id.Column, merged})
	}
	return filters
}

func (s *sender) route(w *worker, keys, rows vector.Batch) {
	a, consumers := w.arena, len(s.outlets)
	switch {
	case s.production.exchange.Route == plan.Broadcast:
		frames := *s.pending.of(w)
		if frames[0] = AppendFrame(frames[0], a, rows); len(frames[0]) >= s.frameBytes {
			s.deliver(w, 0, frames[0])
			frames[0] = nil
		}
	case len(keys.Columns) == 0 || consumers == 1:
		s.add(w, int(s.turn.Add(1))%consumers, rows)
	default:
		targets := vector.Of(a, s.targetsOf(a, keys))
		for consumer := range consumers {
			mark := a.Mark()
			s.add(w, consumer, rows.Compress(a, vector.Between(a, targets, int64(consumer), int64(consumer))))
			a.Release(mark)
		}
	}
}

func (s *sender) targetsOf(a *vector.Arena, keys vector.Batch) []int32 {
	if s.stripes != nil {
		return s.stripes.ownersOf(a, keys.Columns[0])
	}
	// Mixing once more keeps this choice apart from those of partitions and hash tables.
	hashes, targets, consumers := vector.Hash(a, keys.Columns...), vector.Make[int32](a, keys.Len), uint64(len(s.outlets))
	simd.Hash(hashes, vector.Values[int64](vector.Of(a, hashes)))
	for i, hash := range hashes {
		targets[i] = int32(hash >> 32 * consumers >> 32)
	}
	return targets
}

func (s *sender) add(w *worker, consumer int, rows vector.Batch) {
	if rows.Len == 0 || s.outlets[consumer].isGone() {
		return
	}
	frames := *s.pending.of(w)
	if frames[consumer] = AppendFrame(frames[consumer], w.arena, rows); len(frames[consumer]) >= s.frameBytes {
		s.deliver(w, consumer, frames[consumer])
		frames[consumer] = NewFrame(s.frameBytes + s.frameBytes/4)
	}
}

// deliver hands a frame to a consumer, or that of a broadcast to all.
func (s *sender) deliver(w *worker, consumer int, frame []byte) {
	if len(frame) == 0 {
		return
	}
	outlets := s.outlets[consumer : consumer+1]
	if s.production.exchange.Route == plan.Broadcast {
		outlets = s.outlets
	}
	s.bytes.Add(int64(len(frame) * len(outlets)))
	s.waited.Add(int64(s.wait(w, func() {
		for i, o := range outlets {
			own := frame
			if i < len(outlets)-1 {
				own = append(NewFrame(len(frame)), frame...)
			}
			select {
			case o.frames <- own:
			case <-o.gone:
			case <-s.ctx.Done():
			}
		}
	})))
}
