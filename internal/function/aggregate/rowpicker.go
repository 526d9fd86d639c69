package aggregate

import (
	"math"
	"math/bits"

	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

// A rowStore is copies of rows of a state's arguments, as structs.
type rowStore struct {
	arena   *vector.Arena
	rowType types.Type
	fields  []*vector.Appender
}

func newRowStore(mem *memory.Tracker, p *Program, spec *stateSpec) *rowStore {
	t := types.Struct()
	for _, arg := range spec.args {
		t.Fields = append(t.Fields, types.Field{Type: p.Inputs[arg].Type})
	}
	return emptyRowStore(mem, t)
}

func emptyRowStore(mem *memory.Tracker, t types.Type) *rowStore {
	s := &rowStore{arena: vector.NewArena(mem), rowType: t}
	for _, field := range t.Fields {
		s.fields = append(s.fields, vector.NewAppender(s.arena, field.Type))
	}
	return s
}

func (s *rowStore) len() int { return s.fields[0].Len() }

func (s *rowStore) append(a *vector.Arena, columns []*vector.Vector) {
	for i, field := range s.fields {
		field.Append(a, columns[i])
	}
}

func (s *rowStore) all(a *vector.Arena) *vector.Vector {
	fields := a.Vectors(len(s.fields))
	for i, field := range s.fields {
		fields[i] = field.Peek(a)
	}
	return vector.NewStruct(a, s.len(), fields...)
}

// A rowPicker keeps, for each group, the arguments of the row whose first argument it prefers.
type rowPicker struct {
	mem    *memory.Tracker
	prefer int
	store  *rowStore
	// chosen is each group's row in store, or noChoice. During an update it may be a row of the batch,
	// counted on from the end of store.
	chosen []int32
	ranks  []int64 // of each group's chosen row, which spare most rows a look at it
	// coded is the Sorted dictionary of all keys so far, if they have one. Its codes are then the ranks.
	coded *vector.Dictionary
}

const noChoice = -1

func (s *rowPicker) merge(a *vector.Arena, in rows) error {
	in.Columns = in.Columns[0].Children
	return s.update(a, in)
}

// ranksOf returns numbers that are smaller only for keys that are preferred.
func (s *rowPicker) ranksOf(a *vector.Arena, keys *vector.Vector) []int64 {
	ranks := vector.Zeroed[int64](a, keys.Len)
	switch {
	case s.prefer == first:
	case s.coded != nil:
		ranks = vector.Ranks(a, keys.Codes)
	case keys.Kind.IsNumber():
		ranks = vector.Ranks(a, keys)
	case keys.Kind == vector.String:
		for i, key := range vector.Values[vector.Str](keys) {
			ranks[i] = int64(bits.ReverseBytes32(uint32(key.Head >> 32))) // its first four bytes
		}
	}
	if s.prefer == largest {
		simd.MulAdd(ranks, ranks, -1, -1)
	}
	return ranks
}

func (s *rowPicker) update(a *vector.Arena, in rows) error {
	s.chosen, s.ranks = grown(s.mem, s.chosen, in.total, noChoice), grown(s.mem, s.ranks, in.total, math.MaxInt64)
	groups, keys := in.groupOfEach(a), in.Columns[0]
	if s.follow(a, keys.SortedDictionary()); s.coded == nil {
		keys = vector.Flatten(a, keys)
	}
	ranks, held, contending := s.ranksOf(a, keys), vector.Make[int64](a, in.Len), vector.Make[bool](a, in.Len)
	simd.Gather(held, s.ranks, groups)
	simd.LessEqual(contending, ranks, held)
	stored := s.store.fields[0].Peek(a)
	end, changed := int32(stored.Len), vector.Make[int32](a, in.Len)[:0]
	for _, row := range vector.Positions(a, contending) {
		group := groups[row]
		chosen := s.chosen[group]
		if chosen != noChoice && ranks[row] >= s.ranks[group] {
			rival, rivalRow := stored, int(chosen)
			if chosen >= end {
				rival, rivalRow = keys, int(chosen-end)
			}
			if ranks[row] > s.ranks[group] || s.coded != nil || !s.prefers(keys, int(row), rival, rivalRow) {
				continue
			}
		}
		if s.chosen[group], s.ranks[group] = end+row, ranks[row]; chosen < end {
			changed = append(changed, group)
		}
	}
	winners := vector.Make[int32](a, len(changed))
	for i, group := range changed {
		winners[i], s.chosen[group] = s.chosen[group]-end, end+int32(i)
	}
	if s.store.append(a, in.Gather(a, winners).Columns); s.store.len() > 2*len(s.chosen)+4096 {
		s.dropLosers(a)
	}
	return nil
}

// follow ranks by the codes of d if the first keys have it, and anew by value once others come.
func (s *rowPicker) follow(a *vector.Arena, d *vector.Dictionary) {
	if s.store.len() == 0 {
		s.coded = d
	}
	if s.coded == nil || s.coded == d {
		return
	}
	s.coded = nil
	ranks := s.ranksOf(a, vector.Flatten(a, s.store.fields[0].Peek(a)))
	for group, row := range s.chosen {
		if row != noChoice {
			s.ranks[group] = ranks[row]
		}
	}
}

func (s *rowPicker) prefers(v *vector.Vector, i int, w *vector.Vector, j int) bool {
	switch {
	case s.prefer == first:
		return false
	case v.Kind == vector.String:
		return vector.Values[vector.Str](v)[i].Compare(w.Str(j)) == s.prefer
	}
	return vector.Compare(v, i, w, j) == s.prefer
}

func (s *rowPicker) dropLosers(a *vector.Arena) {
	kept := vector.Make[int32](a, len(s.chosen))[:0]
	for group, row := range s.chosen {
		if row != noChoice {
			s.chosen[group], kept = int32(len(kept)), append(kept, row)
		}
	}
	old := s.store
	s.store = emptyRowStore(s.mem, old.rowType)
	s.store.append(a, vector.Gather(a, old.all(a), kept).Children)
	old.arena.Close()
}

func (s *rowPicker) export(a *vector.Arena, from, to int) *vector.Vector {
	if s.store.len() == 0 {
		return vector.Constant(a, s.store.rowType, types.NullValue, to-from)
	}
	chosen := vector.Of(a, s.chosen[from:to])
	nulls, rows := vector.Between(a, chosen, noChoice, noChoice), vector.Zeroed[int32](a, to-from)
	if simd.Blend(rows, nulls, rows, s.chosen[from:to]); simd.Count(nulls) == 0 {
		nulls = nil
	}
	return vector.AddNulls(a, vector.Gather(a, s.store.all(a), rows), nulls)
}
