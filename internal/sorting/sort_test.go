package sorting

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/interrupt"
	"github.com/oribi-sql/oribi/internal/vector"
	"github.com/oribi-sql/oribi/internal/vector/vectortest"
)

func TestSortMatchesAStableComparisonSort(t *testing.T) {
	r, a := rand.New(rand.NewPCG(1, 1)), vectortest.Arena(t)
	backward := func(tasks int, run func(*vector.Arena, int)) error {
		for task := range tasks {
			run(nil, tasks-1-task)
		}
		return nil
	}
	for round := range 300 {
		n := 1 + r.IntN(1<<r.IntN(12))
		if round%100 == 0 {
			n = taskRows + 1000
		}
		keys := vectortest.Batch(r, a, vectortest.Pick(r, 3), n, 1+r.IntN(1<<r.IntN(14))).Columns
		orders := make([]Order, len(keys))
		for i := range orders {
			orders[i] = Order{r.IntN(2) == 0, r.IntN(2) == 0}
		}
		want := vector.Sequence(a, 0, n)
		slices.SortStableFunc(want, func(i, j int32) int { return CompareRows(orders, keys, int(i), keys, int(j)) })
		from := r.IntN(n) * r.IntN(2)
		to := n - r.IntN(n-from)*r.IntN(2)
		if got, err := Sort(a, keys, orders, from, to, backward); err != nil || !slices.Equal(got, want[from:to]) {
			t.Fatalf("round %d: wrong order, %v", round, err)
		}
		if got := Select(a, keys, orders, to); got[to-1] != want[to-1] || slices.Max(got) != slices.Max(want[:to]) {
			t.Fatalf("round %d: wrong selection", round)
		}
		bound := vector.Batch{Columns: keys}.Gather(a, want[from:from+1]).Columns
		for row, got := range NotAfter(a, orders, keys, bound, true) {
			if got != (CompareRows(orders, keys, row, bound, 0) <= 0) {
				t.Fatalf("round %d: NotAfter is wrong in row %d", round, row)
			}
		}
		a.Reset()
	}
}

func TestAFewPositionsAmongManyRows(t *testing.T) {
	r, a := rand.New(rand.NewPCG(2, 2)), vectortest.Arena(t)
	for round := range 100 {
		n := 4096 + r.IntN(4096)
		if round%10 == 0 {
			n += 2 * interrupt.Step
		}
		keys := vectortest.Batch(r, a, vectortest.Pick(r, 1), n, 1+r.IntN(1<<r.IntN(14))).Columns
		orders := []Order{{r.IntN(2) == 0, r.IntN(2) == 0}}
		want, _ := Sort(a, keys, orders, 0, n, nil)
		for _, from := range []int{0, r.IntN(n - 2), n - 2} {
			if got, err := Sort(a, keys, orders, from, from+2, nil); err != nil || !slices.Equal(got, want[from:from+2]) {
				t.Fatalf("round %d: wrong rows at %d, %v", round, from, err)
			}
		}
		a.Reset()
	}
}

func TestASignalStopsASortHalfway(t *testing.T) {
	a, signal, cause := vectortest.Arena(t), &interrupt.Signal{}, errors.New("stop")
	a.Tracker().StopOn(signal)
	keys, rounds := []*vector.Vector{vector.Of(a, vector.Sequence(a, 0, 4*taskRows))}, 0
	err := func() (err error) {
		defer errs.Recover(&err)
		_, err = Sort(a, keys, []Order{{Descending: true}}, 0, keys[0].Len, func(tasks int, run func(*vector.Arena, int)) error {
			for task := range tasks {
				run(nil, task)
			}
			rounds++
			signal.Raise(cause)
			return nil
		})
		return err
	}()
	if !errors.Is(err, cause) || rounds != 1 {
		t.Errorf("got %v after %d rounds of tasks", err, rounds)
	}
}
