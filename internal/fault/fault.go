// Package fault makes a query fail at a chosen point, to test that it fails cleanly wherever it does.
package fault

import (
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/oribi-sql/oribi/internal/errs"
)

// An Injector fails one of the points that a query passes. A nil Injector fails none.
type Injector struct {
	pointsLeft atomic.Int64
	cancel     func(cause error) // unless nil, the point calls it and succeeds
}

// Parse returns the injector that a DEBUG_ACTION asks for: "fail:N" fails the Nth point, and
// "cancel:N" calls cancel there.
func Parse(debugAction string, cancel func(cause error)) *Injector {
	action, number, _ := strings.Cut(debugAction, ":")
	n, err := strconv.ParseInt(number, 10, 64)
	i := &Injector{}
	switch {
	case err == nil && strings.HasSuffix(action, "cancel"):
		i.cancel = cancel
	case err != nil || !strings.HasSuffix(action, "fail"):
		return nil
	}
	i.pointsLeft.Store(n)
	return i
}

// At passes a point at which something could go wrong, and returns an error if it is the chosen one.
func (i *Injector) At(point string) error {
	if i == nil || i.pointsLeft.Add(-1) != 0 {
		return nil
	}
	if i.cancel != nil {
		i.cancel(errs.New(errs.Cancelled, "DEBUG_ACTION made a cancel come at %s", point))
		return nil
	}
	return errs.Resources("DEBUG_ACTION made %s fail", point)
}
