package hashtable

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

func TestEncodeKeepsValuesOnAnyNumberOfLanes(t *testing.T) {
	mem, random := memory.NewTracker("test", 0), rand.New(rand.NewPCG(5, 6))
	defer mem.Close()
	a, scratch := vector.NewArena(mem), vector.NewArena(mem)
	inTurn := func(tasks int, run func(*vector.Arena, int)) error {
		for task := range tasks {
			run(scratch, task)
		}
		return nil
	}
	partsOf := func(distinct int) (parts []*vector.Vector) {
		for range 11 {
			values := make([]types.Value, 500)
			for i := range values {
				values[i] = types.Value{Str: fmt.Sprintf("%0*d", 1+i%2*20, random.IntN(distinct)), Null: random.IntN(9) == 0}
			}
			parts = append(parts, vector.FromValues(a, types.String, values...))
		}
		return parts
	}
	for lanes := 1; lanes <= 12; lanes++ {
		parts := partsOf(800)
		coded, err := Encode(parts, a, mem, lanes, inTurn)
		if err != nil || coded == nil {
			t.Fatalf("%d lanes: got %v, %v", lanes, coded, err)
		}
		for i, part := range parts {
			for row := range part.Len {
				if vector.Compare(part, row, coded[i], row) != 0 {
					t.Fatalf("%d lanes: %v became %v", lanes, part.Value(row), coded[i].Value(row))
				}
			}
		}
		entries := vector.Values[vector.Str](coded[0].SortedDictionary().Values)
		for i := 1; i < len(entries); i++ {
			if entries[i-1].Compare(&entries[i]) >= 0 {
				t.Fatalf("%d lanes: %q stands before %q", lanes, entries[i-1].Text(), entries[i].Text())
			}
		}
	}
	if coded, err := Encode(partsOf(1<<30), a, mem, 2, inTurn); coded != nil || err != nil {
		t.Errorf("strings that hardly repeat gave a dictionary, or %v", err)
	}
}
