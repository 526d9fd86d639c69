package simd

import "math"

// FloatKey maps a float to an integer that orders as it does, with NaN first and the two zeros equal.
func FloatKey(f float64) int64 {
	if f != f {
		return math.MinInt64
	}
	bits := int64(math.Float64bits(f + 0)) // adding zero turns -0 into 0
	return bits ^ int64(uint64(bits>>63)>>1)
}

// FloatKeys sets dst[i] to the [FloatKey] of src[i].
func FloatKeys(dst []int64, src []float64) {
	n := len(src)
	for i := floatKeysKernel(8, n, data(dst, n), data(src, n)); i < n; i++ {
		dst[i] = FloatKey(src[i])
	}
}
