package hashtable

import (
	"math"
	"sync"

	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/sorting"
	"github.com/oribi-sql/oribi/internal/types"
	"github.com/oribi-sql/oribi/internal/vector"
)

const (
	// A dictionary pays if it has this many rows for each entry.
	minRowsPerEntry = 2
	// sampledStrings is how many hashes the number of distinct strings is estimated from, at most.
	sampledStrings = 16 << 10
	// encodingBytesPerString is the working memory for each string that a lane keeps, beside its text.
	encodingBytesPerString = 112 + sorting.BytesPerRow
)

// Encode returns parts, which are strings, as codes of one sorted dictionary in kept. It returns nil if
// too many are distinct, or scratch is too small.
//
// Each of some lanes numbers the strings of its share of the parts. The lanes are merged in pairs,
// and sorting what the last has then turns the numbers into codes.
func Encode(parts []*vector.Vector, kept *vector.Arena, scratch *memory.Tracker, lanes int, parallel Parallel) ([]*vector.Vector, error) {
	strs, rows, total := make([]*vector.Vector, len(parts)), 0, 0
	a := vector.NewArena(scratch)
	for i, part := range parts {
		if strs[i] = vector.WithNulls(a, part, nil); part.Kind == vector.Dict {
			strs[i] = part.Dictionary.Values
		}
		rows, total = rows+part.Len, total+strs[i].Len
	}
	distinct, meanLength, err := estimateDistinct(strs, total, parallel)
	if err != nil || rows == 0 || distinct*minRowsPerEntry > rows || distinct > math.MaxInt32/2 {
		return nil, err
	}
	lanes = min(lanes, len(parts))
	if !scratch.Fits(int64(min(total, lanes*distinct)*(encodingBytesPerString+meanLength) + 4*(total+rows))) {
		return nil, nil
	}

	// Tasks are single parts, so that the work can be cancelled.
	found, idle := make([]*Groups, lanes), make(chan int, lanes)
	for lane := range found {
		found[lane] = NewGroups(scratch, []types.Type{types.String}, 0)
		found[lane].Expect(min(distinct, total/lanes))
		idle <- lane
	}
	numbers, laneOf := make([][]int32, len(parts)), make([]int, len(parts))
	for i := range numbers {
		numbers[i] = vector.Make[int32](a, strs[i].Len)
	}
	err = parallel(len(parts), func(a *vector.Arena, i int) {
		laneOf[i] = <-idle
		defer func() { idle <- laneOf[i] }()
		number(a, found[laneOf[i]], numbers[i], strs[i])
	})
	if err != nil {
		return nil, err
	}
	dictionary, codes, err := mergeLanes(a, kept, found, parallel)
	if err != nil {
		return nil, err
	}

	coded := make([]*vector.Vector, len(parts))
	for i, part := range parts {
		coded[i] = vector.NewDict(kept, vector.NewBounded(kept, 0, int64(dictionary.Values.Len-1), part.Len), dictionary)
		coded[i].Nulls = vector.Copy(kept, part.Nulls)
	}
	err = parallel(len(parts), func(a *vector.Arena, i int) {
		own := vector.Gather(a, vector.Of(a, codes[laneOf[i]]), numbers[i])
		if parts[i].Kind == vector.Dict {
			own = vector.Lookup(a, own, parts[i].Codes)
		}
		vector.CopySlots(coded[i].Codes, 0, own)
	})
	if err != nil {
		return nil, err
	}
	return coded, nil
}

// number sets dst to the groups of strs.
func number(a *vector.Arena, groups *Groups, dst []int32, strs *vector.Vector) {
	inSteps(a, strs, func(from int, step *vector.Vector) {
		copy(dst[from:], groups.Assign(a, vector.Batch{Len: step.Len, Columns: []*vector.Vector{step}}))
	})
}

// mergeLanes returns the strings of all lanes as a dictionary in kept, and in a the code of each lane's numbers.
func mergeLanes(a, kept *vector.Arena, lanes []*Groups, parallel Parallel) (*vector.Dictionary, [][]int32, error) {
	stringsOf := func(a *vector.Arena, lane *Groups) *vector.Vector { return lane.Keys(a, 0, lane.Len()).Columns[0] }
	// At first these are the numbers in the lane that each was merged into: its own without the lowest bit.
	codes := make([][]int32, len(lanes))
	for stride := 1; stride < len(lanes); stride *= 2 {
		var merged []int
		for lane := stride; lane < len(lanes); lane += 2 * stride {
			merged, codes[lane] = append(merged, lane), vector.Make[int32](a, lanes[lane].Len())
		}
		err := parallel(len(merged), func(a *vector.Arena, task int) {
			lane := merged[task]
			number(a, lanes[lane-stride], codes[lane], stringsOf(a, lanes[lane]))
			lanes[lane].Close()
		})
		if err != nil {
			return nil, nil, err
		}
	}
	strs := stringsOf(a, lanes[0])
	order, err := sorting.Sort(a, []*vector.Vector{strs}, []sorting.Order{{}}, 0, strs.Len, sorting.Parallel(parallel))
	if err != nil {
		return nil, nil, err
	}
	codes[0] = vector.Make[int32](a, strs.Len)
	for code, row := range order {
		codes[0][row] = int32(code)
	}
	for lane := 1; lane < len(lanes); lane++ {
		codes[lane] = pickFrom(a, codes[lane&(lane-1)], codes[lane])
	}
	return vector.NewSortedDictionary(kept, a, vector.Gather(a, strs, order)), codes, nil
}

// estimateDistinct counts the strings whose hashes lie in a small part of their range.
func estimateDistinct(strs []*vector.Vector, total int, parallel Parallel) (distinct, meanLength int, err error) {
	var mu sync.Mutex
	sampled := map[uint64]int{} // to the string's length
	oneIn := total/sampledStrings + 1
	err = parallel(len(strs), func(a *vector.Arena, i int) {
		inSteps(a, strs[i], func(_ int, step *vector.Vector) {
			hashes := vector.Hash(a, step)
			rows := vector.Positions(a, vector.Between(a, vector.Of(a, hashes), math.MinInt64, math.MinInt64+int64(math.MaxUint64/uint64(oneIn))))
			mu.Lock()
			defer mu.Unlock()
			for _, row := range rows {
				sampled[hashes[row]] = step.Str(int(row)).Len()
			}
		})
	})
	for _, length := range sampled {
		meanLength += length
	}
	return len(sampled) * oneIn, meanLength / max(len(sampled), 1), err
}

// inSteps passes on v in slices that stay in the CPU's cache, and takes back a after each.
func inSteps(a *vector.Arena, v *vector.Vector, use func(from int, step *vector.Vector)) {
	for from := 0; from < v.Len; from += buildStep {
		mark := a.Mark()
		use(from, vector.Slice(a, v, from, min(from+buildStep, v.Len)))
		a.Release(mark)
	}
}
