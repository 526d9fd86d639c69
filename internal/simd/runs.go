package simd

import (
	"sync"
	"unsafe"
)

const (
	runStepValues = 16
	maxRunSteps   = 8
)

// A runPlan tells the kernel how to decode the runs that start with one byte. A step takes up to
// sixteen values out of the eight bytes that come next.
type runPlan struct {
	shifts                [runStepValues]uint64
	byteShifts            [runStepValues]uint8
	keep                  uint64
	headerBytes           int64
	stepValues, stepBytes int64
	mustBeZero            uint64 // bits of its first eight bytes
	_                     [9]int64
}

type runTable struct {
	plans [256]runPlan
	// sizes is indexed by a run's first two bytes, so that one load finds the next run. It has
	// zeros for the runs that the kernel leaves alone.
	sizes [1 << 16]struct{ bytes, values uint8 }
}

var (
	byteRuns = sync.OnceValue(func() *runTable { return newRunTable(8) })
	wideRuns = sync.OnceValue(func() *runTable { return newRunTable(64) })
)

func newRunTable(maxWidth int64) *runTable {
	t := new(runTable)
	for first := range int64(len(t.plans)) {
		p, width := &t.plans[first], first>>1&31+1
		// A run has count plus the bits of countMask in its second byte as its number of values. Its
		// length is valueBits for each value and otherBits more, in whole bytes.
		var count, countMask, valueBits, otherBits int64 = 1, 0xff, 0, 0
		switch {
		case first < 0x40: // one value, repeated
			width = 8 * (first>>3 + 1)
			*p, count, countMask, otherBits = runPlan{headerBytes: 1, stepValues: runStepValues}, first&7+3, 0, 8+width
		case first < 0x80 && first&1 == 0 && (width <= 24 || width == 28): // packed values; the code 28 stands for 32 bits
			if width == 28 {
				width = 32
			}
			values := min(64/width, runStepValues)
			for values*width%8 != 0 {
				values--
			}
			*p, valueBits, otherBits = runPlan{headerBytes: 2, stepValues: values, stepBytes: values * width / 8}, width, 16+7
		case first == 0xc0: // equal steps, taken only if they are zero and the first value has one byte
			*p, width, otherBits = runPlan{headerBytes: 2, stepValues: runStepValues, mustBeZero: 0xff80 << 16}, 8, 32
		}
		p.keep = 1<<width - 1
		for i := range p.shifts {
			p.shifts[i] = uint64(64 - width - int64(i)*valueBits)
			p.byteShifts[i] = uint8(p.shifts[i])
		}
		for second := range int64(256) {
			if values := count + second&countMask; values <= maxRunSteps*p.stepValues && width <= maxWidth {
				size := &t.sizes[second<<8|first]
				size.bytes, size.values = uint8((values*valueBits+otherBits)/8), uint8(values)
			}
		}
	}
	return t
}

// ShortRuns decodes, as unsigned, the repeats and short direct runs that some integers in version 2
// of ORC's run-length encoding start with. It stops before any other run, any that is wider than T,
// and well before the end of dst or src, so it may decode none. The rest of dst may be overwritten.
func ShortRuns[T int8 | int64](dst []T, src []byte) (count, used int) {
	room, size := len(dst)-maxRunSteps*runStepValues, len(src)-2-8*maxRunSteps
	if room < 0 || size < 0 || src[0] >= 0x80 && src[0] != 0xc0 {
		return 0, 0
	}
	table := wideRuns
	if width[T]() == 1 {
		table = byteRuns
	}
	return shortRunsKernel(width[T](), room, data(dst, 0), data(src, 0), unsafe.Pointer(table()), uint64(size))
}
