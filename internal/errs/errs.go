// Package errs gives errors a class, so that callers can tell a user's mistake from a fault of ours.
package errs

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
)

// A Class says whose problem an error is.
type Class uint8

// The classes. An error that carries none, such as one from the operating system, is Unclassified.
const (
	Unclassified Class = iota
	BadQuery
	BadData
	OutOfResources
	Retryable
	Cancelled
	Bug
	Unavailable // a store or a service failed, or refused
)

type classified struct {
	class Class
	error
}

func (e classified) Unwrap() error { return e.error }

// New formats an error of the given class, as fmt.Errorf does.
func New(class Class, format string, args ...any) error {
	return classified{class, fmt.Errorf(format, args...)}
}

// Query reports a statement that cannot be run as written.
func Query(format string, args ...any) error { return New(BadQuery, format, args...) }

// Data reports a file or a value that is not what it should be.
func Data(format string, args ...any) error { return New(BadData, format, args...) }

// Resources reports a limit of memory, disk or time.
func Resources(format string, args ...any) error { return New(OutOfResources, format, args...) }

// Internal reports a fault of ours.
func Internal(format string, args ...any) error {
	return New(Bug, "internal error: "+format, args...)
}

// ClassOf returns the class of the outermost classified error in err's chain.
func ClassOf(err error) Class {
	if c, ok := errors.AsType[classified](err); ok {
		return c.class
	}
	if errors.Is(err, context.Canceled) {
		return Cancelled
	}
	return Unclassified
}

type aborted struct{ error }

func (a aborted) Unwrap() error { return a.error }

// Abort unwinds to the nearest Recover, which gives err. It is for code that is too hot to have an error path.
func Abort(err error) { panic(aborted{err}) }

// Recover, when deferred, turns a panic into an error in *err. Every goroutine that works for a
// query defers it, so that a bug fails that query alone.
func Recover(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	if e, ok := cause.(aborted); ok {
		*err = e.error
		return
	}
	*err = Internal("%v\n%s", cause, debug.Stack())
}
