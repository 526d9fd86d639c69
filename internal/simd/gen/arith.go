package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	var widening, narrowing []int
	for _, wide := range ints {
		for _, narrow := range ints {
			if narrow <= wide {
				widening = append(widening, pair(wide, narrow))
			} else {
				narrowing = append(narrowing, pair(wide, narrow))
			}
		}
	}
	toFloat := []int{pair(f64, 1), pair(f64, 2), pair(f64, 4), pair(f64, 8)}
	kernels = append(kernels,
		arithmetic("add", "VPADD#", "VADDPD", numbers, numbers),
		arithmetic("sub", "VPSUB#", "VSUBPD", numbers, numbers),
		arithmetic("mul", "VPMULL#", "VMULPD", numbers, numbers),
		arithmetic("div", "", "VDIVPD", []int{f64}, []int{f64}),
		kernel{name: "mulAdd", pointers: "dst, a", scalars: "mul, add", loops: both(ints, ints, mulAdd)},
		kernel{name: "convert", pointers: "dst, src", loops: append(both(widening, widening, widen), loops{avx512, narrowing, narrow}, loops{avx512, toFloat, convertToFloat},
			loops{avx2, narrowing, narrow256}, loops{avx2, toFloat[:3], convertToFloat256})},
		kernel{name: "minMax", pointers: "src", scalars: "first", results: "lo, hi", loops: append(both(ints, []int{1, 2, 4}, minMax), loops{avx2, []int{8}, minMaxWide256})},
		kernel{name: "floorDivide", pointers: "dst, src", scalars: "base, shift, reciprocal, least", loops: both([]int{8}, []int{8}, floorDivide)},
		kernel{name: "floatKeys", pointers: "dst, src", loops: both([]int{8}, []int{8}, floatKeys)},
		kernel{name: "sum", pointers: "src", results: "sum", loops: both(ints, ints, sum)},
		kernel{name: "fill", pointers: "dst", scalars: "value", loops: both(ints, ints, fill)},
		kernel{name: "iota", pointers: "dst", scalars: "start", loops: both([]int{4}, []int{4}, countUp)},
	)
}

func arithmetic(name, integer, float string, wide, narrow []int) kernel {
	return kernel{name: name, pointers: "dst, a, b", loops: both(wide, narrow, func(e *emitter, variant int) {
		w := widthOf(variant)
		e.each(w, func() {
			a, b := e.load("a", w), e.load("b", w)
			switch {
			case variant == f64:
				op(float, b, a, a)
			case name == "mul":
				e.multiply(a, b, w)
			default:
				op(sized(integer, w), b, a, a)
			}
			e.store(a, w)
		})
	})}
}

func floatKeys(e *emitter, _ int) {
	zero, lowest := e.constant(0, 8), e.constant(1<<63, 8)
	e.each(8, func() {
		v, flip := e.load("src", 8), e.vec()
		VADDPD(zero, v, v)
		if e.level == avx512 {
			nan := K()
			VCMPPD(U8(unordered), v, v, nan)
			VPSRAQ(U8(63), v, flip)
			VPSRLQ(U8(1), flip, flip)
			VPXORQ(flip, v, v)
			VMOVDQA64(lowest, nan, v)
		} else {
			nan := e.vec()
			VCMPPD(U8(unordered), v, v, nan)
			VPCMPGTQ(v, zero, flip)
			VPSRLQ(U8(1), flip, flip)
			VPXOR(flip, v, v)
			VBLENDVPD(nan, lowest, v, v)
		}
		e.store(v, 8)
	})
}

// unordered is the comparison that holds if either number is NaN.
const unordered = 3

// multiply sets a to the low half of a*b, composing the widths that have no
// instruction from those that have.
func (e *emitter) multiply(a, b reg.VecVirtual, w int) {
	x, y := e.vec(), e.vec()
	switch {
	case w == 1:
		VPSRLW(U8(8), a, x)
		VPSRLW(U8(8), b, y)
		VPMULLW(x, y, x)
		VPSLLW(U8(8), x, x)
		VPMULLW(b, a, a)
		VPSLLW(U8(8), a, a)
		VPSRLW(U8(8), a, a)
		VPADDB(x, a, a)
	case w == 8 && e.level == avx2:
		VPSRLQ(U8(32), a, x)
		VPSRLQ(U8(32), b, y)
		VPMULUDQ(b, x, x)
		VPMULUDQ(a, y, y)
		VPADDQ(y, x, x)
		VPSLLQ(U8(32), x, x)
		VPMULUDQ(b, a, a)
		VPADDQ(x, a, a)
	default:
		op(sized("VPMULL#", w), b, a, a)
	}
}

func mulAdd(e *emitter, w int) {
	mul, add := e.broadcast(e.args["mul"], w), e.broadcast(e.args["add"], w)
	e.each(w, func() {
		v := e.load("a", w)
		e.multiply(v, mul, w)
		op(sized("VPADD#", w), add, v, v)
		e.store(v, w)
	})
}

func widen(e *emitter, variant int) {
	to, from := variant>>8, variant&0xff
	e.each(to, func() { e.store(e.loadAs("src", from, to), to) })
}

func narrow(e *emitter, variant int) {
	to, from := variant>>8, variant&0xff
	e.each(from, func() {
		v := e.load("src", from)
		cut := part(v, 64/from*to)
		op("VPMOV"+suffix(from)+suffix(to), v, cut)
		op(move(to), cut, e.live, e.at("dst", to))
	})
}

func convertToFloat(e *emitter, variant int) {
	e.each(8, func() {
		v := e.loadAs("src", variant&0xff, 8)
		VCVTQQ2PD(v, v)
		e.store(v, 8)
	})
}

// floorDivide converts to floating point and back by way of 2^52, whose last place is 1.
func floorDivide(e *emitter, _ int) {
	const roundDown = 9
	base, shift, least := e.broadcast(e.args["base"], 8), e.broadcast(e.args["shift"], 8), e.broadcast(e.args["least"], 8)
	reciprocal, large, halfLess := e.broadcast(e.args["reciprocal"], 8), e.constant(math.Float64bits(1<<52), 8), e.constant(math.Float64bits(1<<52-0.5), 8)
	VPSUBQ(large, least, least)
	e.each(8, func() {
		v := e.load("src", 8)
		VPSUBQ(base, v, v)
		VPSRLVQ(shift, v, v)
		VPADDQ(large, v, v)
		VSUBPD(halfLess, v, v)
		VMULPD(reciprocal, v, v)
		op(map[int]string{avx2: "VROUNDPD", avx512: "VRNDSCALEPD"}[e.level], U8(roundDown), v, v)
		VADDPD(large, v, v)
		VPADDQ(least, v, v)
		e.store(v, 8)
	})
}

func minMax(e *emitter, w int) {
	lo, hi := e.broadcast(e.args["first"], w), e.broadcast(e.args["first"], w)
	least, greatest := sized("VPMINS#", w), sized("VPMAXS#", w)
	e.each(w, func() {
		v := e.load("src", w)
		if e.level == avx512 {
			op(least, v, lo, e.live, lo)
			op(greatest, v, hi, e.live, hi)
		} else {
			op(least, v, lo, lo)
			op(greatest, v, hi, hi)
		}
	})
	e.reduce(least, lo, w, "lo")
	e.reduce(greatest, hi, w, "hi")
}

func sum(e *emitter, w int) {
	total := e.constant(0, 8)
	if w > 1 {
		e.each(8, func() { VPADDQ(e.loadAs("src", w, 8), total, total) })
	} else {
		// VPSADBW adds unsigned bytes, so each is raised by 128 and each group of eight lowered again.
		zero, raise, lower := e.constant(0, 1), e.constant(128, 1), e.constant(8*128, 8)
		e.each(1, func() {
			v := e.load("src", 1)
			VPADDB(raise, v, v)
			VPSADBW(zero, v, v)
			VPSUBQ(lower, v, v)
			VPADDQ(v, total, total)
		})
	}
	e.reduce("VPADDQ", total, 8, "sum")
}

func fill(e *emitter, w int) {
	v := e.broadcast(e.args["value"], w)
	e.each(w, func() { e.store(v, w) })
}

func countUp(e *emitter, _ int) {
	v, step := e.laneNumbers(), e.constant(uint64(e.registerBytes()/4), 4)
	VPADDD(e.broadcast(e.args["start"], 4), v, v)
	e.each(4, func() {
		e.store(v, 4)
		VPADDD(step, v, v)
	})
}
