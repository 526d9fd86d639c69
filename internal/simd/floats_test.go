package simd

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestFloatKeysRiseWithTheirNumbers(t *testing.T) {
	rising := []float64{math.NaN(), math.Inf(-1), -2.5, -math.SmallestNonzeroFloat64, 0, math.SmallestNonzeroFloat64, 1, math.Inf(1)}
	for i := 1; i < len(rising); i++ {
		if FloatKey(rising[i-1]) >= FloatKey(rising[i]) {
			t.Errorf("%v does not come before %v", rising[i-1], rising[i])
		}
	}
	special := append(rising, math.Copysign(0, -1), math.Copysign(math.NaN(), -1))
	compare(t, "float keys", func(r *rand.Rand, n int) []any {
		floats := make([]float64, n)
		for i := range floats {
			if floats[i] = math.Float64frombits(r.Uint64()); r.IntN(2) == 0 {
				floats[i] = special[r.IntN(len(special))]
			}
		}
		return []any{guarded(n, func(d []int64) { FloatKeys(d, floats) })}
	})
}
