package exec

import (
	"sync"

	"github.com/oribi-sql/oribi/internal/exec/hashtable"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

const (
	notLookedUp = hashtable.NoRow - 1
	// Clearing the matches of this many entries costs less than looking up one row does.
	entriesPerProbedRow = 8
)

// A dictionaryMatch is the first candidate for those entries of a dictionary that a worker has probed with.
type dictionaryMatch struct {
	table      *joinTable
	dictionary uint64
	rowsSeen   int
	rows       []int32 // empty until enough rows have come to pay for it
	own        []int32 // its memory, unless that is the table's
}

// lastingMatches is the rows of the dictionaryMatch that all workers share, for one Lasting dictionary.
// They write to it without a lock, since all find the same.
type lastingMatches struct {
	once       sync.Once
	dictionary uint64
	rows       []int32
}

// lookUpByDictionary returns each row's first candidate, if the key is a dictionary whose entries are
// worth remembering. Where no key has a second row, the candidates are known to match.
func (j *hashJoin) lookUpByDictionary(w *worker, t *joinTable, rows vector.Batch) (first []int32, exact bool) {
	if len(j.keys) != 1 || j.keys[0].NullsMatch || rows.Columns[0].Kind != vector.Dict || t.Len == 0 {
		return nil, false
	}
	a, key := w.arena, rows.Columns[0]
	known := j.matchesOf(w, t, key)
	if len(known) == 0 {
		return nil, false
	}
	codes := vector.Int32s(a, key.Codes)
	first, exact = vector.Make[int32](a, rows.Len), t.index.Next == nil
	simd.Gather(first, known, codes)
	missing := vector.Positions(a, vector.Between(a, vector.Of(a, first), notLookedUp, notLookedUp))
	if len(missing) == 0 {
		return first, exact
	}
	keys := vector.Gather(a, vector.WithNulls(a, key, nil), missing)
	found := t.index.Lookup(a, vector.Batch{Len: keys.Len, Columns: append(a.Vectors(1)[:0], keys)})
	if exact {
		present, safe, none := isRow(a, found), vector.Zeroed[int32](a, keys.Len), vector.Make[int32](a, keys.Len)
		simd.Blend(safe, present, found, safe)
		simd.And(present, present, vector.Same(a, keys, vector.Gather(a, t.Columns[0], safe)))
		simd.Fill(none, hashtable.NoRow)
		simd.Blend(found, present, found, none)
	}
	for i, row := range missing {
		first[row], known[codes[row]] = found[i], found[i]
	}
	return first, exact
}

// matchesOf returns the rows of a worker's dictionaryMatch for key.
func (j *hashJoin) matchesOf(w *worker, t *joinTable, key *vector.Vector) []int32 {
	m, entries := j.dictionaries.of(w), key.Dictionary.Values.Len
	if m.table != t || m.dictionary != key.Dictionary.ID {
		*m = dictionaryMatch{table: t, dictionary: key.Dictionary.ID, own: m.own[:0]}
	}
	if m.rowsSeen += key.Len; len(m.rows) > 0 || m.rowsSeen*entriesPerProbedRow < entries || !j.mem.Fits(16*int64(entries)) {
		return m.rows
	}
	if shared := &t.lasting; key.Dictionary.Lasting {
		shared.once.Do(func() {
			shared.dictionary, shared.rows = m.dictionary, memory.Slice[int32](t.mem, entries)
			simd.Fill(shared.rows, notLookedUp)
		})
		if shared.dictionary == m.dictionary {
			m.rows = shared.rows
			return m.rows
		}
	}
	m.own = memory.Grow(j.mem, m.own, entries)
	simd.Fill(m.own, notLookedUp)
	m.rows = m.own
	return m.rows
}
