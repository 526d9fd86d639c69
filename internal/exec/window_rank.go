package exec

import (
	"math"

	"github.com/oribi-sql/oribi/internal/exec/hashtable"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/sorting"
	"github.com/oribi-sql/oribi/internal/vector"
)

// maxRankEntries bounds the keys that a rankFilter holds, and so keeps them in the CPU's cache.
const maxRankEntries = 128 << 10

// A rankFilter drops the rows of a window whose rank is sure to exceed its RankLimit, because that
// many rows of their partition have had a better first key. With too many partitions it gives up.
type rankFilter struct {
	*windowing
	mem    *memory.Tracker
	groups *hashtable.Groups // nil once it has given up
	best   []int64           // for each group, a heap of RankLimit keys with the worst on top
}

func (v *windowing) newRankFilter() *rankFilter {
	f := &rankFilter{windowing: v, mem: v.mem.Child("rank filter", 0)}
	if v.node.RankLimit > 0 && v.node.RankLimit < maxRankEntries && len(v.node.OrderBy) > 0 {
		f.groups = v.newGroups(f.mem, 0)
	}
	return f
}

func (f *rankFilter) apply(a *vector.Arena, rows vector.Batch) vector.Batch {
	if f.groups == nil {
		return rows
	}
	partitionKeys, limit := len(f.node.PartitionBy), int(f.node.RankLimit)
	keys := orderedKeys(a, rows.Columns[partitionKeys], f.program.Orders[partitionKeys])
	if keys == nil {
		return rows
	}
	groups, held := f.groups.Assign(a, leading(rows, partitionKeys)), len(f.best)
	if f.groups.Len()*limit > maxRankEntries {
		f.groups = nil
		f.mem.Close()
		return rows
	}
	f.best = memory.Grow(f.mem, f.best, f.groups.Len()*limit)
	simd.Fill(f.best[held:], math.MaxInt64)
	for row, group := range groups {
		if heap := f.best[int(group)*limit:][:limit]; keys[row] < heap[0] {
			replaceWorst(heap, keys[row])
		}
	}
	keep := vector.Make[bool](a, rows.Len)
	for row, group := range groups {
		keep[row] = keys[row] <= f.best[int(group)*limit]
	}
	return rows.Compress(a, keep)
}

func replaceWorst(heap []int64, key int64) {
	at := 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] <= key {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = key
}

// orderedKeys maps numbers to integers that are smaller only where the numbers come earlier.
// It returns nil for other values.
func orderedKeys(a *vector.Arena, v *vector.Vector, order sorting.Order) []int64 {
	if !v.Kind.IsNumber() {
		return nil
	}
	keys := vector.Ranks(a, v)
	if order.Descending {
		simd.MulAdd(keys, keys, -1, -1)
	}
	if v.Nulls != nil {
		ends := vector.Make[int64](a, v.Len)
		if simd.Fill(ends, math.MaxInt64); order.NullsFirst {
			simd.Fill(ends, math.MinInt64)
		}
		simd.Blend(keys, v.Nulls, ends, keys)
	}
	return keys
}
