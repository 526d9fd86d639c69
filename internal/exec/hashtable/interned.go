package hashtable

import (
	"math/bits"
	"slices"

	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

const (
	// A dictionary larger than this is too rarely hit twice in one entry.
	maxInternedDictionary = 512 << 10
	// Integers are interned if their range is at least this wide, and this many times their number.
	minInternedRange, maxInternedRange = 64, 64 << 10
	internedSparseness                 = 8
)

// interned groups by several columns after replacing some with the numbers of their values. Strings
// are then hashed once for each dictionary entry and compared as integers, and the numbers, which
// are dense and outlive the dictionaries, may all fit a direct index.
type interned struct {
	columns []*internedColumn // nil for those that stay as they are
	groups  *Groups
}

type internedColumn struct {
	*Groups
	dictionary *vector.Dictionary // of the values, as of the last call of keys
}

// newInterned judges by the first keys of g, and returns nil if no column is worth it.
func newInterned(a *vector.Arena, g *Groups, keys vector.Batch) *interned {
	if len(keys.Columns) < 2 {
		return nil
	}
	n, keyTypes := &interned{columns: make([]*internedColumn, len(keys.Columns))}, slices.Clone(g.keyTypes)
	worthwhile := false
	for i, v := range keys.Columns {
		span := uint64(v.Max - v.Min)
		sparse := v.Kind.IsNarrow() && span >= minInternedRange && span < maxInternedRange && keys.Len >= minInternedRange*internedSparseness
		if !sparse && (v.Kind != vector.Dict || v.Dictionary.Values.Len > maxInternedDictionary || v.Dictionary.Sorted && v.Dictionary.Values.Len > maxInternedRange) {
			continue
		}
		values := NewGroups(g.mem, g.keyTypes[i:i+1], max(g.direct.credit, maxInternedRange))
		if sparse {
			values.Assign(a, vector.Batch{Len: keys.Len, Columns: keys.Columns[i : i+1]})
			if values.Len()*internedSparseness > min(int(span), keys.Len) {
				values.Close()
				continue
			}
		}
		n.columns[i], keyTypes[i], worthwhile = &internedColumn{Groups: values}, types.Int, true
	}
	if !worthwhile {
		return nil
	}
	n.groups = NewGroups(g.mem, keyTypes, g.direct.credit)
	n.groups.inner, n.groups.expected = true, g.expected
	return n
}

func (n *interned) assign(a *vector.Arena, keys vector.Batch) []int32 {
	numbered := vector.Batch{Len: keys.Len, Columns: append(a.Vectors(len(keys.Columns))[:0], keys.Columns...)}
	for i, c := range n.columns {
		if c != nil {
			numbers := vector.Of(a, c.Assign(a, vector.Batch{Len: keys.Len, Columns: keys.Columns[i : i+1]}))
			// Bounds that grow in steps let the direct index stand for a while.
			numbers.Min, numbers.Max = 0, 1<<bits.Len(uint(c.Len()-1))-1
			numbered.Columns[i] = numbers
		}
	}
	return n.groups.Assign(a, numbered)
}

func (n *interned) keys(a *vector.Arena, from, to int) vector.Batch {
	keys := n.groups.Keys(a, from, to)
	for i, c := range n.columns {
		if c == nil {
			continue
		}
		values, numbers := c.Keys(a, 0, c.Len()).Columns[0], vector.Int32s(a, keys.Columns[i])
		if values.Kind != vector.String || values.Len == 0 {
			keys.Columns[i] = vector.Gather(a, values, numbers)
			continue
		}
		if c.dictionary == nil || c.dictionary.Values.Len != values.Len {
			c.dictionary = vector.DictionaryOf(values)
		}
		codes := vector.Of(a, numbers)
		codes.Min, codes.Max = 0, int64(values.Len-1)
		keys.Columns[i] = vector.Pick(a, codes, c.dictionary, values.Nulls)
	}
	return keys
}

func (n *interned) close() {
	if n == nil {
		return
	}
	n.groups.Close()
	for _, c := range n.columns {
		if c != nil {
			c.Close()
		}
	}
}
