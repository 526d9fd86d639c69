package engine

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/exec"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/statement"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// maxAttempts bounds how often a statement starts over because a write replaced the files it was reading.
const maxAttempts = 16

// ErrCancelled is the error of a query that its client cancelled or closed.
var ErrCancelled = errs.New(errs.Cancelled, "the query was cancelled")

// A QueryID names a query.
type QueryID [16]byte

func newID() (id QueryID) {
	_, _ = rand.Read(id[:]) // It never fails.
	return id
}

// String spells the id as Impala's clients do.
func (id QueryID) String() string {
	return fmt.Sprintf("%016x:%016x", binary.LittleEndian.Uint64(id[:8]), binary.LittleEndian.Uint64(id[8:]))
}

// A Query is a statement that has been started. It runs ahead of its client into a spool, so a slow
// client holds no operator's memory. Its methods are safe for concurrent use.
type Query struct {
	ID  QueryID
	SQL string // redacted
	statement.Caller
	Options options.Options
	Started time.Time
	// Columns is nil for a statement without a result set.
	Columns []types.Field

	engine        *Engine
	prepare       func(*statement.Env) (*statement.Work, error)
	ctx           context.Context
	cancel        context.CancelCauseFunc
	memory        *memory.Tracker
	scratch       *spill.Scratch
	spool         *spool
	writes        bool
	resumed       bool // another node has forwarded it
	changes       bool // it is no plain query, so its result tells of a change and outlasts a cancel
	planned       time.Time
	freed, closed sync.Once
	queued        atomic.Pointer[string]
	progress      atomic.Pointer[exec.Progress]

	// done is closed when the statement has stopped working. The fields below are final from then on.
	done   chan struct{}
	ended  time.Time
	report statement.Report

	profileMu sync.Mutex // reading a profile fills in the operators that never ran
}

func (s *Session) start(ctx context.Context, sql string, overlay map[string]string,
	prepare func(*statement.Env) (*statement.Work, error)) (*Query, error) {
	database, opts := s.State()
	opts, err := withSettings(opts, overlay)
	if err = cmp.Or(err, s.engine.logs.ready()); err != nil {
		return nil, err
	}
	s.activity.note()
	e := s.engine
	q := &Query{ID: newID(), SQL: e.Redact(sql), Caller: statement.Caller{Session: s.id, User: s.User, Database: database},
		Options: opts, Started: time.Now(), engine: e, prepare: prepare, resumed: s.resumed, done: make(chan struct{})}
	q.ctx, q.cancel = context.WithCancelCause(context.Background())
	q.memory, q.scratch = e.newResources(&opts, q.cancel)
	q.spool = newSpool(q.scratch, q.memory, opts.ScratchLimit != 0)
	if limit := opts.ExecTimeLimit; limit > 0 {
		timer := time.AfterFunc(limit, func() {
			q.cancel(errs.Resources("the query ran longer than EXEC_TIME_LIMIT_S, which is %v", limit))
		})
		context.AfterFunc(q.ctx, func() { timer.Stop() })
	}

	detach := context.AfterFunc(ctx, func() { q.cancel(ErrCancelled) })
	env, work, err := q.plan()
	for attempt := 1; isTransient(err) && attempt < maxAttempts; attempt++ {
		env, work, err = q.plan()
	}
	detach()
	if q.planned = time.Now(); err != nil {
		err = q.finish(env, err)
		q.Close()
		return nil, err
	}
	q.Columns, q.writes, q.changes = work.Columns, work.Writes, work.Plan == nil || work.Target != ""
	e.mu.Lock()
	e.queries[q.ID] = q
	e.mu.Unlock()
	if work.Run == nil {
		_ = q.finish(env, q.attempt(env, work)) // The client learns of it from Wait or Fetch.
	} else {
		go q.run(env, work)
	}
	return q, nil
}

func (q *Query) plan() (env *statement.Env, work *statement.Work, err error) {
	defer errs.Recover(&err)
	env = statement.NewEnv(q.ctx, &q.engine.services, q.Caller, new(q.Options), q.memory, q.scratch)
	q.progress.Store(&env.Progress)
	env.Pace = func() func() { return q.spool.pace(q.ctx) }
	if err := q.engine.authorize(env); err != nil {
		return env, nil, err
	}
	if work, err = q.prepare(env); err == nil && work.Target != "" {
		env.Report.Target = work.Target
	}
	return env, work, err
}

func (q *Query) run(env *statement.Env, work *statement.Work) {
	err := q.attempt(env, work)
	for attempt := 1; attempt < maxAttempts && (isTransient(err) || errors.Is(err, fs.ErrNotExist)) && q.spool.restart(); attempt++ {
		if env, work, err = q.plan(); err != nil {
			continue
		}
		if !slices.EqualFunc(work.Columns, q.Columns, func(a, b types.Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) }) {
			err = errs.Query("a table's columns changed while the query was running; run it again")
			break
		}
		err = q.attempt(env, work)
	}
	_ = q.finish(env, err) // The client learns of it from Wait or Fetch.
}

func (q *Query) attempt(env *statement.Env, work *statement.Work) (err error) {
	defer errs.Recover(&err)
	release, err := q.admit(env, work)
	if err != nil {
		return err
	}
	defer release()
	return env.Execute(work, func(_ int, _ *vector.Arena, rows vector.Batch) error { return q.spool.add(rows) })
}

// finish records the outcome and returns it.
func (q *Query) finish(env *statement.Env, err error) error {
	if errs.ClassOf(err) == errs.Bug {
		slog.Error("a query hit a bug", "query", q.ID.String(), "error", err)
	} else if err != nil && q.ctx.Err() != nil {
		err = context.Cause(q.ctx)
	}
	if q.ended = time.Now(); env != nil {
		q.report = env.Report
	}
	q.audit(env, err)
	if q.spool.end(err, q.done); q.Err() != nil {
		q.free()
	}
	return err
}

// free gives back the memory and files of a query that has ended. One that has failed needs no client for that.
func (q *Query) free() {
	q.freed.Do(func() {
		q.spool.close()
		closeResources(q.memory, q.scratch)
	})
}

// Wait returns once rows can be fetched or the statement has ended, with its error so far.
// If ctx ends first, ready is false.
func (q *Query) Wait(ctx context.Context) (ready bool, err error) { return q.spool.wait(ctx) }

// Fetch hands visit the next rows, at most limit in all. It waits for at least one row unless the
// result has ended. The rows are valid only during the call of visit.
func (q *Query) Fetch(ctx context.Context, limit int, visit func(vector.Batch)) (more bool, err error) {
	defer errs.Recover(&err)
	return q.spool.fetch(ctx, limit, visit)
}

// RowsModified returns the rows written by a statement that has ended, and whether it is one that writes.
func (q *Query) RowsModified() (rows int64, writes bool) {
	if q.hasEnded() {
		rows = q.report.RowsModified
	}
	return rows, q.writes
}

// IsActive reports whether the query is running, or has rows that its client has yet to fetch.
func (q *Query) IsActive() bool { return !q.hasEnded() || q.spool.hasRows() }

func (q *Query) hasEnded() bool {
	select {
	case <-q.done:
		return true
	default:
		return false
	}
}

// Cancel stops the work and drops the rows not yet fetched. A write that has committed stays, and reports success.
func (q *Query) Cancel() { q.CancelBecause(ErrCancelled) }

// CancelBecause is Cancel with another error for the client.
func (q *Query) CancelBecause(cause error) {
	if q.cancel(cause); !q.changes {
		q.spool.abandon(context.Cause(q.ctx))
	}
	if q.hasEnded() && q.Err() != nil {
		go q.free() // which waits for a fetch that is under way
	}
}

// Close cancels the query, waits for it to stop, and frees everything but its profile.
func (q *Query) Close() {
	q.closed.Do(func() {
		q.Cancel()
		<-q.done
		q.free()
		if err := q.announceClose(); err != nil {
			slog.Error("cannot record a query", "query", q.ID.String(), "error", err)
		}
		q.engine.mu.Lock()
		delete(q.engine.queries, q.ID)
		q.engine.mu.Unlock()
	})
}

// Err returns the query's error so far.
func (q *Query) Err() error {
	_, err := q.spool.outcome()
	return err
}
