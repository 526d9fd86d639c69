package simd

import (
	"math"
	"slices"

	"github.com/oribi-sql/oribi/internal/interrupt"
)

// BucketEntries is how many entries a Bucket has.
const BucketEntries = 8

// Absent is the number of a hash that a table lacks.
const Absent = -1

// A Bucket is one cache line of a hash table: the low halves of some hashes, each with a number.
// Its zero value is empty. Entries fill from the front, so one comparison finds a tag or its place.
type Bucket struct {
	tags    [BucketEntries]uint32 // odd, or 0 if empty
	numbers [BucketEntries]int32  // plus one
}

// Buckets is a hash table that maps hashes to numbers. The high half of a hash picks the bucket where
// its search starts. Different hashes may be taken for one. The caller must keep it from filling up.
type Buckets []Bucket

// What a probe does with the entry that it finds. The generator uses the same numbers.
const (
	find = iota
	findOrAdd
	exchange
)

// Home returns the bucket where the search for a hash starts.
func (t Buckets) Home(hash uint64) int { return int(hash >> 32 * uint64(len(t)) >> 32) }

// search returns the first entry of hash whose number is accepted, or else the empty one where it
// belongs. If that would mean looking at bucket end, it returns nil; the last bucket leads to the first.
func (t Buckets) search(hash uint64, end int, accept func(number int32) bool) (*Bucket, int) {
	for at, tag := t.Home(hash), uint32(hash)|1; ; {
		b := &t[at]
		for i, other := range b.tags {
			if other == 0 || other == tag && (accept == nil || accept(b.numbers[i]-1)) {
				return b, i
			}
		}
		if at++; at == end {
			return nil, 0
		} else if at == len(t) {
			at = 0
		}
	}
}

const noEnd = -1

func (t Buckets) kernel(action int, dst []int32, added []bool, hashes []uint64, end int, last int32) int {
	n := len(hashes)
	return probeKernel(action, n, data(dst, n), data(added, len(added)), data(hashes, n), data(t, end), uint64(len(t)), uint64(end), uint64(last))
}

// Find sets dst[i] to the number of hashes[i], or Absent.
func (t Buckets) Find(dst []int32, hashes []uint64) {
	for i := 0; ; i++ {
		if i += t.kernel(find, dst[i:], nil, hashes[i:], len(t), 0); i == len(hashes) {
			return
		}
		b, entry := t.search(hashes[i], noEnd, nil)
		dst[i] = b.numbers[entry] - 1
	}
}

// FindOrAdd is Find, but gives each hash that is absent the next number from next on, and marks in
// added where it did. It returns the number that is next then.
func (t Buckets) FindOrAdd(dst []int32, added []bool, hashes []uint64, next int32) int32 {
	for i := 0; ; i++ {
		if done := t.kernel(findOrAdd, dst[i:], added[i:len(hashes)], hashes[i:], len(t), next); done > 0 {
			i, next = i+done, next+int32(Count(added[i:i+done]))
		}
		if i == len(hashes) {
			return next
		}
		dst[i] = t.FindOrAddOne(hashes[i], next, nil)
		added[i] = dst[i] == next
		next += int32(bit(added[i]))
	}
}

// FindOrAddOne returns the first number of hash that accept takes, or else adds it with next.
// A nil accept takes any.
func (t Buckets) FindOrAddOne(hash uint64, next int32, accept func(number int32) bool) int32 {
	b, entry := t.search(hash, noEnd, accept)
	if b.tags[entry] == 0 {
		b.tags[entry], b.numbers[entry] = uint32(hash)|1, next+1
	}
	return b.numbers[entry] - 1
}

// Exchange gives each hash the number in numbers, and leaves there the one that it had, or Absent.
// With end above 0 it touches no bucket from that one on, so that several goroutines can fill their
// own parts of a table. It then returns the positions of the hashes that it had to leave out.
func (t Buckets) Exchange(numbers []int32, hashes []uint64, end int) (left []int) {
	kernelEnd := end
	if end == 0 {
		kernelEnd, end = len(t), noEnd
	}
	for i := 0; ; i++ {
		if i += t.kernel(exchange, numbers[i:], nil, hashes[i:], kernelEnd, 0); i == len(hashes) {
			return left
		}
		if b, entry := t.search(hashes[i], end, nil); b == nil {
			left = append(left, i)
		} else {
			b.tags[entry], b.numbers[entry], numbers[i] = uint32(hashes[i])|1, numbers[i]+1, b.numbers[entry]-1
		}
	}
}

// MoveTo adds all entries to an empty table, given the hash of each number.
func (t Buckets) MoveTo(other Buckets, hashOf []uint64, signal *interrupt.Signal) {
	const step = 128
	var numbers [step * BucketEntries]int32
	var hashes [step * BucketEntries]uint64
	var used [step * BucketEntries]bool
	filled := make([]uint8, len(other))
	for part := range slices.Chunk(t, step) {
		signal.Check()
		all := numbers[:len(part)*BucketEntries]
		for i := range part {
			*(*[BucketEntries]int32)(all[i*BucketEntries:]) = part[i].numbers
		}
		Between(used[:], all, 1, math.MaxInt32)
		all = all[:Compress(all, all, used[:len(all)])]
		MulAdd(all, all, 1, -1)
		Gather(hashes[:], hashOf, all)
		for i, number := range all {
			at := other.Home(hashes[i])
			for filled[at] == BucketEntries {
				at = (at + 1) % len(other)
			}
			other[at].tags[filled[at]], other[at].numbers[filled[at]] = uint32(hashes[i])|1, number+1
			filled[at]++
		}
	}
}
