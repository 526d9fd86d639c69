package simd

import (
	"encoding/binary"
	"unsafe"
)

var bytePositions = func() (positions [64]byte) {
	for i := range positions {
		positions[i] = byte(i)
	}
	return positions
}()

// Unzigzag sets dst[i] to the number that src[i] stands for, where 0, 1, 2, 3 stand for 0, -1, 1, -2.
func Unzigzag(dst, src []int64) {
	n := len(src)
	for i := unzigzagKernel(8, n, data(dst, n), data(src, n)); i < n; i++ {
		dst[i] = int64(uint64(src[i])>>1) ^ -(src[i] & 1)
	}
}

// Varints decodes zigzag varints until dst is full, or the next is cut short, needs more than 64
// bits, or has more bytes than a narrower T. It returns their number and the bytes they took. The
// rest of dst may be overwritten.
func Varints[T int16 | int32 | int64](dst []T, src []byte) (count, used int) {
	for count < len(dst) {
		done, taken := varintsKernel(width[T](), len(dst)-count, data(dst[count:], 0), data(src[used:], 0), unsafe.Pointer(&bytePositions), uint64(len(src)-used))
		count, used = count+done, used+taken
		// The kernel stops at long varints and near the ends.
		for stop := min(count+len(bytePositions), len(dst)); count < stop; count++ {
			value, size := binary.Varint(src[used:])
			if size <= 0 || width[T]() < 8 && size > width[T]() {
				return count, used
			}
			dst[count], used = T(value), used+size
		}
	}
	return count, used
}
