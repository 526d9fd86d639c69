package parquet

import (
	"encoding/binary"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/format/columnar"
	"github.com/oribi-sql/oribi/internal/memory"
	"github.com/oribi-sql/oribi/internal/simd"
	"github.com/oribi-sql/oribi/internal/vector"
)

var errDeltaDamaged = errs.Data("the page is damaged: its delta encoding is not valid")

// varints reads a row of varints. A failure sticks.
type varints struct {
	data   []byte
	failed bool
}

func (r *varints) unsigned() uint64 {
	value, size := binary.Uvarint(r.data)
	r.data, r.failed = r.data[max(size, 0):], r.failed || size <= 0
	return value
}

func (r *varints) signed() int64 {
	zigzag := r.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// decodeDelta reads at most limit DELTA_BINARY_PACKED integers, and returns the data after them.
//
//	header = values per block, miniblocks per block, count, first value
//	block  = least delta, a bit width for each miniblock, the miniblocks
func decodeDelta[T int32 | int64](a *vector.Arena, data []byte, limit int) (values []T, rest []byte, err error) {
	in := varints{data: data}
	perBlock, miniblocks, count, previous := in.unsigned(), in.unsigned(), in.unsigned(), T(in.signed())
	if in.failed || miniblocks == 0 || miniblocks > perBlock || perBlock > 1<<30 || perBlock%(8*miniblocks) != 0 || count > uint64(limit) {
		return nil, nil, errDeltaDamaged
	}
	if values, err = columnar.Allocate[T](a, int(count)); err != nil || count == 0 {
		return nil, in.data, err
	}
	values[0] = previous
	perMiniblock, maxBits := int(perBlock/miniblocks), 8*len(memory.Cast[byte](values[:1]))
	for unfilled := values[1:]; len(unfilled) > 0; {
		leastDelta := T(in.signed())
		if in.failed || uint64(len(in.data)) < miniblocks {
			return nil, nil, errPageShort
		}
		widths := in.data[:miniblocks]
		in.data = in.data[miniblocks:]
		for ; len(widths) > 0 && len(unfilled) > 0; widths = widths[1:] {
			width, deltas := int(widths[0]), unfilled[:min(perMiniblock, len(unfilled))]
			if width > maxBits || len(deltas)*width > 8*len(in.data) {
				return nil, nil, errDeltaDamaged
			}
			simd.Unpack(deltas, in.data, 0, width, simd.LowBitsFirst)
			for i, delta := range deltas {
				previous += delta + leastDelta
				deltas[i] = previous
			}
			unfilled, in.data = unfilled[len(deltas):], in.data[min(perMiniblock*width/8, len(in.data)):]
		}
	}
	return values, in.data, nil
}

// decodeDeltaToPlain decodes 32-bit values in 64 bits too, since some writers give their deltas 33.
func decodeDeltaToPlain(a *vector.Arena, data []byte, limit, width int) ([]byte, error) {
	values, _, err := decodeDelta[int64](a, data, limit)
	if width == 8 {
		return memory.Cast[byte](values), err
	}
	narrow := vector.Make[int32](a, len(values))
	simd.Convert(narrow, values)
	return memory.Cast[byte](narrow), err
}

// decodeDeltaLengths reads DELTA_LENGTH_BYTE_ARRAY: all lengths, then all bytes.
func decodeDeltaLengths(a *vector.Arena, data []byte, limit int) ([]vector.Str, error) {
	lengths, data, err := decodeDelta[int32](a, data, limit)
	if err != nil {
		return nil, err
	}
	strs, err := columnar.Allocate[vector.Str](a, len(lengths))
	if err != nil {
		return nil, err
	}
	if !vector.ViewAdjacent(strs, data, lengths) {
		return nil, errPageShort
	}
	return strs, nil
}

// decodeDeltaStrings reads DELTA_BYTE_ARRAY: how much of each string repeats the start of the one
// before, then the remainders. It returns the strings both end to end and as views.
func decodeDeltaStrings(a *vector.Arena, data []byte, limit int) (joined []byte, strs []vector.Str, err error) {
	shared, data, err := decodeDelta[int32](a, data, limit)
	if err != nil {
		return nil, nil, err
	}
	if strs, err = decodeDeltaLengths(a, data, limit); err != nil {
		return nil, nil, err
	}
	if len(strs) != len(shared) {
		return nil, nil, errDeltaDamaged
	}
	total, previousLength := 0, 0
	for i, prefix := range shared {
		if prefix < 0 || int(prefix) > previousLength {
			return nil, nil, errDeltaDamaged
		}
		previousLength = int(prefix) + strs[i].Len()
		total += previousLength
	}
	if joined, err = columnar.Allocate[byte](a, total); err != nil {
		return nil, nil, err
	}
	var previous []byte
	joined = joined[:0]
	for i, prefix := range shared {
		start := len(joined)
		joined = append(append(joined, previous[:prefix]...), strs[i].Bytes()...)
		previous = joined[start:]
		strs[i] = vector.View(previous)
	}
	return joined, strs, nil
}
