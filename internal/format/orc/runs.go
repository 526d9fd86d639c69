package orc

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/oribi-sql/oribi/internal/errs"
	"github.com/oribi-sql/oribi/internal/simd"
)

const maxRun = 512

var errRunDamaged = errs.Data("the file is damaged: a run of integers is not valid")

// A runDecoder reads a stream that is a sequence of runs.
type runDecoder[T int8 | int64] struct {
	in *stream
	// decodeRun decodes one or more runs that data starts with into dst, which has room for maxRun values.
	decodeRun func(dst []T, data []byte) (count, used int, err error)
	buffer    [maxRun]T
	unread    []T // in buffer
}

func (d *runDecoder[T]) next(dst []T) (int, error) {
	data, err := d.in.peek(maxPeek)
	if err != nil {
		return 0, err
	}
	if len(data) < 2 {
		return 0, errStreamShort
	}
	count, used, err := d.decodeRun(dst, data)
	d.in.unread = data[used:]
	return count, err
}

func (d *runDecoder[T]) read(dst []T) error {
	for {
		n := copy(dst, d.unread)
		if d.unread, dst = d.unread[n:], dst[n:]; len(dst) == 0 {
			return nil
		}
		for len(dst) > maxRun {
			count, err := d.next(dst)
			if err != nil {
				return err
			}
			dst = dst[count:]
		}
		count, err := d.next(d.buffer[:])
		if err != nil {
			return err
		}
		d.unread = d.buffer[:count]
	}
}

func (d *runDecoder[T]) skip(n int) error {
	for n > len(d.unread) {
		n -= len(d.unread)
		count, err := d.next(d.buffer[:])
		if err != nil {
			return err
		}
		d.unread = d.buffer[:count]
	}
	d.unread = d.unread[n:]
	return nil
}

func (d *runDecoder[T]) seek(p *positions) error {
	if err := d.in.seek(p); err != nil {
		return err
	}
	inRun, err := p.take(maxPeek)
	if d.unread = nil; err != nil {
		return err
	}
	return d.skip(int(inRun))
}

func newByteDecoder(in *stream) *runDecoder[int8] {
	return &runDecoder[int8]{in: in, decodeRun: func(dst []int8, data []byte) (count, used int, err error) {
		if control := int(int8(data[0])); control >= 0 {
			simd.Fill(dst[:control+3], int8(data[1]))
			return control + 3, 2, nil
		}
		if count = -int(int8(data[0])); count >= len(data) {
			return 0, 0, errStreamShort
		}
		for i, b := range data[1 : 1+count] {
			dst[i] = int8(b)
		}
		return count, 1 + count, nil
	}}
}

// integerRuns decodes both versions of the run-length encoding of integers.
type integerRuns struct {
	signed bool
}

func newIntegerDecoder(in *stream, signed, version2 bool) *runDecoder[int64] {
	runs := &integerRuns{signed: signed}
	if version2 {
		return &runDecoder[int64]{in: in, decodeRun: runs.decodeV2}
	}
	return &runDecoder[int64]{in: in, decodeRun: runs.decodeV1}
}

func (r *integerRuns) value(stored uint64) int64 {
	if r.signed {
		return protowire.DecodeZigZag(stored)
	}
	return int64(stored)
}

func progression(dst []int64, first, step int64) {
	if step == 0 {
		simd.Fill(dst, first)
		return
	}
	for i := range dst {
		dst[i] = first
		first += step
	}
}

func (r *integerRuns) decodeV1(dst []int64, data []byte) (count, used int, err error) {
	control := int(int8(data[0]))
	if control >= 0 {
		first, size := binary.Uvarint(data[2:])
		if size <= 0 {
			return 0, 0, errRunDamaged
		}
		progression(dst[:control+3], r.value(first), int64(int8(data[1])))
		return control + 3, 2 + size, nil
	}
	used = 1
	for i := range -control {
		stored, size := binary.Uvarint(data[used:])
		if size <= 0 {
			return 0, 0, errRunDamaged
		}
		dst[i], used = r.value(stored), used+size
	}
	return -control, used, nil
}

// bitWidths decodes the five bits in which version 2 gives a width.
var bitWidths = [32]int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64}

// The forms of a version 2 run, which its first two bits give.
const (
	shortRepeat = iota
	direct
	patchedBase
	delta
)

func bigEndian(digits []byte) (value uint64) {
	for _, digit := range digits {
		value = value<<8 | uint64(digit)
	}
	return value
}

// unpack fills dst from data[at:], and returns the position after the values.
func unpack(dst []int64, data []byte, at, width int) (int, error) {
	end := at + (len(dst)*width+7)/8
	if end > len(data) {
		return 0, errStreamShort
	}
	simd.Unpack(dst, data[at:], 0, width, simd.HighBitsFirst)
	return end, nil
}

// decodeV2 takes many short runs at once. Columns of few distinct values are made of them.
func (r *integerRuns) decodeV2(dst []int64, data []byte) (count, used int, err error) {
	if count, used = simd.ShortRuns(dst, data); count == 0 {
		return r.decodeOneV2(dst, data)
	}
	if r.signed {
		simd.Unzigzag(dst[:count], dst[:count])
	}
	return count, used, nil
}

// newCodeDecoder reads, as bytes, version 2 of the codes into a dictionary of at most 128 entries.
func newCodeDecoder(in *stream) *runDecoder[int8] {
	var runs integerRuns
	var wide [maxRun]int64
	return &runDecoder[int8]{in: in, decodeRun: func(dst []int8, data []byte) (count, used int, err error) {
		if count, used = simd.ShortRuns(dst, data); count > 0 {
			return count, used, nil
		}
		if count, used, err = runs.decodeV2(wide[:], data); err != nil {
			return 0, 0, err
		}
		if least, most := simd.MinMax(wide[:count]); least < 0 || most > math.MaxInt8 {
			return 0, 0, errRunDamaged
		}
		simd.Convert(dst, wide[:count])
		return count, used, nil
	}}
}

func (r *integerRuns) decodeOneV2(dst []int64, data []byte) (count, used int, err error) {
	first := int(data[0])
	if first>>6 == shortRepeat {
		if used = first>>3 + 2; used > len(data) {
			return 0, 0, errStreamShort
		}
		value := r.value(bigEndian(data[1:used]))
		*(*[10]int64)(dst) = [10]int64{value, value, value, value, value, value, value, value, value, value}
		return first&7 + 3, used, nil
	}
	width, dst := bitWidths[first>>1&31], dst[:first&1<<8+int(data[1])+1]
	switch first >> 6 {
	case direct:
		if used, err = unpack(dst, data, 2, width); r.signed {
			simd.Unzigzag(dst, dst)
		}
	case patchedBase:
		used, err = decodePatched(dst, data, width)
	case delta:
		used, err = r.decodeDelta(dst, data, width)
	}
	return len(dst), used, err
}

// decodeDelta reads a first value, a first step, and then the sizes of further steps in the same
// direction. The smallest width stands for none: all steps are alike.
func (r *integerRuns) decodeDelta(dst []int64, data []byte, width int) (used int, err error) {
	base, baseSize := binary.Uvarint(data[2:])
	if baseSize <= 0 {
		return 0, errRunDamaged
	}
	step, stepSize := binary.Varint(data[2+baseSize:])
	if used = 2 + baseSize + stepSize; stepSize <= 0 || width > 1 && len(dst) < 2 {
		return 0, errRunDamaged
	}
	if width == 1 {
		progression(dst, r.value(base), step)
		return used, nil
	}
	progression(dst[:2], r.value(base), step)
	used, err = unpack(dst[2:], data, used, width)
	value, direction := dst[1], step>>63|1
	for i, size := range dst[2:] {
		value += direction * size
		dst[2+i] = value
	}
	return used, err
}

// decodePatched reads offsets from a base, and then the high bits of the few that are too wide,
// each with its distance from the one before.
func decodePatched(dst []int64, data []byte, width int) (used int, err error) {
	if len(data) < 4 || len(data) < 5+int(data[2]>>5) {
		return 0, errStreamShort
	}
	baseBytes, patchBits, gapBits := int(data[2]>>5)+1, bitWidths[data[2]&31], int(data[3]>>5)+1
	if patchBits+gapBits > 64 {
		return 0, errRunDamaged
	}
	magnitude, sign := bigEndian(data[4:4+baseBytes]), uint64(1)<<(8*baseBytes-1)
	base := int64(magnitude &^ sign)
	if magnitude&sign != 0 {
		base = -base
	}
	if used, err = unpack(dst, data, 4+baseBytes, width); err != nil {
		return 0, err
	}
	entryWidth := 0
	for bitWidths[entryWidth] < patchBits+gapBits {
		entryWidth++
	}
	var room [31]int64
	patches := room[:data[3]&31]
	if used, err = unpack(patches, data, used, bitWidths[entryWidth]); err != nil {
		return 0, err
	}
	var at uint64
	for _, entry := range patches {
		if at += uint64(entry) >> patchBits; at >= uint64(len(dst)) {
			return 0, errRunDamaged
		}
		dst[at] |= entry & (1<<patchBits - 1) << width
	}
	simd.MulAdd(dst, dst, 1, base)
	return used, nil
}
