// Package interrupt stops a cancelled query inside loops that have no error path: a sort, a gather of
// millions of rows, a search in a long text.
package interrupt

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/errs"
)

// Step is how many elements a loop may cover between two checks, even if each costs a page fault.
const Step = 16 << 10

// A Signal is raised when work is no longer wanted. A nil Signal never is.
type Signal struct{ cause atomic.Pointer[error] }

// When returns a signal that is raised as ctx ends.
func When(ctx context.Context) *Signal {
	s := &Signal{}
	context.AfterFunc(ctx, func() { s.Raise(context.Cause(ctx)) })
	return s
}

// Raise makes every later Check abort with cause.
func (s *Signal) Raise(cause error) { s.cause.Store(&cause) }

// Check unwinds to the nearest errs.Recover if the signal has been raised. It costs one load.
func (s *Signal) Check() {
	if s != nil && s.cause.Load() != nil {
		s.abort()
	}
}

//go:noinline
func (s *Signal) abort() { errs.Abort(*s.cause.Load()) }

// Steps cuts the numbers below n into ranges, and checks the signal before each.
func (s *Signal) Steps(n int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for from := 0; from < n; from += Step {
			if s.Check(); !yield(from, min(from+Step, n)) {
				return
			}
		}
	}
}

// Chunks is Steps over a slice.
func Chunks[T any](s *Signal, all []T) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for from := 0; from < len(all); from += Step {
			if s.Check(); !yield(all[from:min(from+Step, len(all))]) {
				return
			}
		}
	}
}

// All is slices.All with a check before each step.
func All[T any](s *Signal, all []T) iter.Seq2[int, T] {
	return func(yield func(int, T) bool) {
		for from := 0; from < len(all); from += Step {
			s.Check()
			for i, element := range all[from:min(from+Step, len(all))] {
				if !yield(from+i, element) {
					return
				}
			}
		}
	}
}
