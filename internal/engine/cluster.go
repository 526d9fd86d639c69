package engine

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/oribi-sql/oribi/internal/admission"
	"github.com/oribi-sql/oribi/internal/catalog"
	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/exec"
	"github.com/oribi-sql/oribi/internal/fault"
	"github.com/oribi-sql/oribi/internal/function"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/options"
	"github.com/oribi-sql/oribi/internal/plan"
	"github.com/oribi-sql/oribi/internal/spill"
	"github.com/oribi-sql/oribi/internal/sql/ast"
	"github.com/oribi-sql/oribi/internal/statement"
)

// A CatalogService is another node that keeps the catalog for this one, and admits its queries.
type CatalogService interface {
	catalog.Remote
	admission.Admitter
	// Forward has that node carry out a statement.
	Forward(env *statement.Env, sql string) (*statement.Work, error)
}

// staysLocal reports whether a statement needs no more of the catalog than to read it.
func staysLocal(parsed ast.Statement) bool {
	switch stmt := parsed.(type) {
	case *ast.Query, *ast.Use, *ast.Set, *ast.Unset, *ast.KillQuery, *ast.Shutdown:
		return true
	case *ast.Explain:
		return staysLocal(stmt.Statement)
	}
	return false
}

func shutdown(env *statement.Env, stmt *ast.Shutdown) (*statement.Work, error) {
	if env.Cluster == nil {
		return nil, errs.Query(":SHUTDOWN stops a server, and this engine runs inside its client")
	}
	address, err := env.Cluster.Shutdown(env.Ctx, stmt.Node, time.Duration(stmt.Seconds)*time.Second)
	return statement.Summary("The node at %s is shutting down.", address), err
}

// Admitter returns what admits this engine's queries.
func (e *Engine) Admitter() admission.Admitter { return e.admitter }

// ResumeSession returns a session in the state that one on another node is in.
func (e *Engine) ResumeSession(caller statement.Caller, opts options.Options) *Session {
	return &Session{User: caller.User, id: caller.Session, resumed: true, engine: e, database: caller.Database, options: opts, defaults: opts}
}

func (e *Engine) newResources(opts *options.Options, cancel func(cause error)) (*memory.Tracker, *spill.Scratch) {
	scratch := e.scratch.NewScratch(opts.ScratchLimit, strings.HasPrefix(opts.DebugAction, "spill"))
	scratch.Faults = fault.Parse(opts.DebugAction, cancel)
	return e.running.Child("query", opts.MemLimit), scratch
}

func closeResources(mem *memory.Tracker, scratch *spill.Scratch) {
	mem.Close()
	if err := scratch.Close(); err != nil {
		slog.Warn("cannot close a query's scratch files", "error", err)
	}
}

// NewJob gives another node's query its memory and scratch space on this one, until release is called.
func (e *Engine) NewJob(q *plan.Query, functions *function.Context) (job *exec.Job, release func()) {
	mem, scratch := e.newResources(functions.Options, nil)
	job = &exec.Job{Plan: q, Tables: e.services.TableEnv(functions.Options), Functions: functions, Memory: mem, Scratch: scratch,
		Progress: new(exec.Progress).Follow(q)}
	ctx, endFunctions := context.WithCancel(context.Background())
	if functions.UDFs != nil {
		e.services.UDFs.NewSession(ctx, functions.UDFs, functions.Options, mem)
	}
	return job, func() {
		endFunctions()
		closeResources(mem, scratch)
	}
}

// admit waits until the query's pool lets it run, and gives it the memory limit that the pool allows.
// A query that reads no stored table never waits, so a full pool can still be looked into.
func (q *Query) admit(env *statement.Env, work *statement.Work) (release func(), err error) {
	if work.Plan == nil || work.Run == nil || !slices.ContainsFunc(work.Plan.Nodes(), scansStoredTable) {
		return func() {}, nil
	}
	request := admission.Request{Pool: q.Options.RequestPool, MemLimit: q.Options.MemLimit, Nodes: map[string]int64{"this process": q.engine.memory.Limit()}}
	if env.Cluster != nil {
		request.Nodes = env.Cluster.Memory(work.Plan.IsDistributed())
	}
	defer q.queued.Store(nil)
	grant, err := q.engine.admits.Admit(q.ctx, request, func(reason string) { q.queued.Store(&reason) })
	if err != nil {
		return nil, err
	}
	q.queued.Store(new("this node runs as many queries as its memory allows"))
	select {
	case q.engine.turns <- struct{}{}:
	case <-q.ctx.Done():
		grant.Release()
		return nil, context.Cause(q.ctx)
	}
	if grant.MemLimit != q.Options.MemLimit {
		env.Options.MemLimit = grant.MemLimit
		q.memory.SetLimit(grant.MemLimit)
	}
	return func() {
		<-q.engine.turns
		grant.Release()
	}, nil
}

// Queued returns why the query is waiting to be admitted, or "" if it is not.
func (q *Query) Queued() string {
	if reason := q.queued.Load(); reason != nil {
		return *reason
	}
	return ""
}
