package simd

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func testUnpack[T Int](t *testing.T) {
	for bitWidth := range 8*width[T]() + 1 {
		compare(t, "Unpack", func(r *rand.Rand, n int) []any {
			order, skip := BitOrder(r.IntN(2)), r.IntN(20)
			packed, want := make([]byte, ((skip+n)*bitWidth+7)/8+r.IntN(2)*80), make([]T, skip+n)
			for i := range want {
				value := r.Uint64() & (1<<bitWidth - 1)
				want[i] = T(value)
				for b := range bitWidth {
					if at := i*bitWidth + b; order == LowBitsFirst {
						packed[at/8] |= byte(value>>b&1) << (at % 8)
					} else {
						packed[at/8] |= byte(value>>(bitWidth-1-b)&1) << (7 - at%8)
					}
				}
			}
			return []any{guarded(n, func(dst []T) {
				if Unpack(dst, packed, skip, bitWidth, order); !slices.Equal(dst, want[skip:]) {
					t.Fatalf("%s, %d bits, order %d: got %v, want %v", Level(), bitWidth, order, dst, want[skip:])
				}
			})}
		})
	}
	compare(t, "Expand", func(r *rand.Rand, n int) []any {
		mask := bools(r, n)
		src := values[T](r, Count(mask))
		return []any{guarded(n, func(dst []T) {
			Expand(dst, src, mask, 9)
			if back := make([]T, n); !slices.Equal(back[:Compress(back, dst, mask)], src) {
				t.Fatalf("%s: Compress does not undo Expand", Level())
			}
		})}
	})
}

func TestUnpackAndExpand(t *testing.T) {
	testUnpack[int8](t)
	testUnpack[int16](t)
	testUnpack[int32](t)
	testUnpack[int64](t)
}

func BenchmarkUnpack(b *testing.B) {
	defer func(best int) { level = best }(level)
	dst, src := make([]int16, 4096), make([]byte, 8192)
	for level = detectLevel(); level >= portable; level-- {
		b.Run(Level(), func(b *testing.B) {
			for b.Loop() {
				Unpack(dst, src, 0, 12, LowBitsFirst)
			}
		})
	}
}

func TestVarints(t *testing.T) {
	testVarints[int16](t, 14)
	testVarints[int32](t, 28)
	testVarints[int64](t, 64)
	compare(t, "Unzigzag", func(r *rand.Rand, n int) []any {
		return []any{guarded(n, func(dst []int64) { Unzigzag(dst, values[int64](r, n)) })}
	})
}

// testVarints decodes values of up to some bits, and checks that a longer one ends that.
func testVarints[T int16 | int32 | int64](t *testing.T, bits int) {
	compare(t, "Varints", func(r *rand.Rand, n int) []any {
		want, longest := make([]T, 3*n), r.IntN(bits)
		var src []byte
		for i := range want {
			want[i] = T(int64(r.Uint64()) >> (63 - r.IntN(longest+1)))
			src = binary.AppendVarint(src, int64(want[i]))
		}
		size := len(src)
		src = append(append(src, slices.Repeat([]byte{0x81}, (bits+6)/7)...), make([]byte, r.IntN(200))...)
		room := len(want) + r.IntN(2)*200
		return []any{guarded(room, func(dst []T) {
			if count, used := Varints(dst, src); count != len(want) || used != size || !slices.Equal(dst[:count], want) {
				t.Fatalf("%s: %d values from %d bytes: %v, want %v", Level(), count, used, dst, want)
			}
			clear(dst[len(want):])
		})}
	})
}
