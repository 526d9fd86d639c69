package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VPCMP; VCMPPD gives the first three the same numbers, and is false for NaN.
const (
	equal     = 0
	less      = 1
	lessEqual = 2
	notEqual  = 4
)

func init() {
	kernels = append(kernels,
		kernel{name: "between", pointers: "dst, src", scalars: "lo, hi", loops: []loops{{avx512, numbers, between512}, {avx2, numbers, between256}}},
		comparison("less", less), comparison("lessEqual", lessEqual), comparison("equal", equal),
		logic("and", "VPAND"), logic("or", "VPOR"), logic("andNot", "VPANDN"),
		kernel{name: "select", pointers: "dst, mask", results: "count", loops: []loops{{avx512, []int{4}, select512}, {avx2, []int{4}, select256}, {avx2, []int{pair(1, 4)}, selectSparse256}}},
		kernel{name: "compress", pointers: "dst, mask, src", results: "count", loops: []loops{{avx512, []int{1, 2, 4, 8, 16}, compress512}, {avx2, []int{1, 2, 4}, compress256}}},
		kernel{name: "blend", pointers: "dst, mask, a, b", loops: []loops{{avx512, ints, blend512}, {avx2, ints, blend256}}},
	)
}

func compareName(variant int) string {
	if variant == f64 {
		return "VCMPPD"
	}
	return sized("VPCMP#", variant)
}

func between512(e *emitter, variant int) {
	w := widthOf(variant)
	lo, hi, ones := e.broadcast(e.args["lo"], w), e.broadcast(e.args["hi"], w), e.constant(1, 1)
	e.each(w, func() {
		v, k := e.load("src", w), K()
		op(compareName(variant), U8(lessEqual), v, lo, k)
		op(compareName(variant), U8(lessEqual), hi, v, k, k)
		e.storeMask(k, ones, 64/w)
	})
}

func between256(e *emitter, variant int) {
	w := widthOf(variant)
	lo, hi := e.broadcast(e.args["lo"], w), e.broadcast(e.args["hi"], w)
	e.eachVerdict(w, variant != f64, func() reg.VecVirtual {
		v, low := e.load("src", w), YMM()
		if variant == f64 {
			VCMPPD(U8(lessEqual), v, lo, low)
			VCMPPD(U8(lessEqual), hi, v, v)
			VPAND(low, v, v)
		} else {
			op(sized("VPCMPGT#", w), v, lo, low)
			op(sized("VPCMPGT#", w), hi, v, v)
			VPOR(low, v, v)
		}
		return v
	})
}

func comparison(name string, predicate int) kernel {
	return kernel{name: name, pointers: "dst, a, b", loops: both(numbers, numbers, func(e *emitter, variant int) {
		w := widthOf(variant)
		if e.level == avx512 {
			ones := e.constant(1, 1)
			e.each(w, func() {
				a, b, k := e.load("a", w), e.load("b", w), K()
				op(compareName(variant), U8(predicate), b, a, k)
				e.storeMask(k, ones, 64/w)
			})
			return
		}
		e.eachVerdict(w, predicate == lessEqual && variant != f64, func() reg.VecVirtual {
			a, b := e.load("a", w), e.load("b", w)
			switch {
			case variant == f64:
				VCMPPD(U8(predicate), b, a, a)
			case predicate == equal:
				op(sized("VPCMPEQ#", w), b, a, a)
			case predicate == less:
				op(sized("VPCMPGT#", w), a, b, a)
			default:
				op(sized("VPCMPGT#", w), b, a, a)
			}
			return a
		})
	})}
}

func logic(name, instruction string) kernel {
	return kernel{name: name, pointers: "dst, a, b", loops: both([]int{1}, []int{1}, func(e *emitter, _ int) {
		e.each(1, func() {
			a, b := e.load("a", 1), e.load("b", 1)
			op(e.bitwise(instruction), a, b, a)
			e.store(a, 1)
		})
	})}
}

// bitwise spells a bitwise instruction for the instruction set.
func (e *emitter) bitwise(name string) string {
	if e.level == avx512 {
		return name + "Q"
	}
	return name
}

// keep appends the lanes of v chosen by k to dst, counting in lanes.
// Compressing in a register first avoids a form that is microcoded on Zen 4.
func (e *emitter) keep(v reg.VecVirtual, k reg.OpmaskVirtual, width int) {
	kept, count := ZMM(), GP64()
	op(sized("VPCOMPRESS#.Z", width), v, k, kept)
	KMOVQ(k, count)
	POPCNTQ(count, count)
	op(move(width), kept, lowBits(count), Mem{Base: e.args["dst"], Index: e.args["count"], Scale: uint8(width)})
	ADDQ(count, e.args["count"])
}

// laneNumbers returns a register whose 32-bit lanes count from zero.
func (e *emitter) laneNumbers() reg.VecVirtual {
	v, r := e.vec(), GP64()
	MOVQ(U64(0x0706050403020100), r)
	VMOVQ(r, v.AsX())
	MOVQ(U64(0x0f0e0d0c0b0a0908), r)
	VPINSRQ(U8(1), r, v.AsX(), v.AsX())
	VPMOVZXBD(v.AsX(), v)
	return v
}

func select512(e *emitter, _ int) {
	positions, step := e.laneNumbers(), e.constant(16, 4)
	e.each(4, func() {
		e.keep(positions, e.loadMask("mask", 16), 4)
		VPADDD(step, positions, positions)
	})
}

// chosen reads eight bools. It returns the positions of the true ones as
// bytes, in the low half of a register, and their number.
func (e *emitter) chosen(positions reg.GPVirtual) (reg.VecVirtual, reg.GPVirtual) {
	mask, count, v := GP64(), GP64(), YMM()
	MOVQ(e.at("mask", 1), mask)
	POPCNTQ(mask, count)
	IMUL3Q(U32(0xff), mask, mask)
	PEXTQ(mask, positions, mask)
	VMOVQ(mask, v.AsX())
	return v, count
}

func bytePositions() reg.GPVirtual {
	r := GP64()
	MOVQ(U64(0x0706050403020100), r)
	return r
}

func select256(e *emitter, _ int) {
	positions, base, step := bytePositions(), e.constant(0, 4), e.constant(8, 4)
	e.loop(8, func() {
		v, count := e.chosen(positions)
		VPMOVZXBD(v.AsX(), v)
		VPADDD(base, v, v)
		VMOVDQU(v, Mem{Base: e.args["dst"], Index: e.args["count"], Scale: 4})
		ADDQ(count, e.args["count"])
		VPADDD(step, base, base)
	})
}

func compress512(e *emitter, w int) {
	if w < 16 {
		e.each(w, func() { e.keep(e.load("src", w), e.loadMask("mask", 64/w), w) })
		return
	}
	// A 16-byte element is two lanes, so each bit of the mask is doubled.
	even := GP64()
	MOVQ(U32(0x55), even)
	e.loop(4, func() {
		k, bits, v := e.loadMask("mask", 4), GP64(), ZMM()
		KMOVQ(k, bits)
		PDEPQ(even, bits, bits)
		LEAQ(Mem{Base: bits, Index: bits, Scale: 2}, bits)
		KMOVQ(bits, k)
		VMOVDQU64_Z(Mem{Base: e.args["src"]}, k, v)
		ADDQ(U8(64), e.args["src"])
		e.keep(v, k, 8)
	})
	SHRQ(U8(1), e.args["count"])
}

func compress256(e *emitter, w int) {
	positions, double, second := bytePositions(), e.constant(0x0202, 2), e.constant(0x0100, 2)
	e.loop(8, func() {
		order, count := e.chosen(positions)
		v, out := YMM(), Mem{Base: e.args["dst"], Index: e.args["count"], Scale: uint8(w)}
		PREFETCHT0(e.at("src", w).Offset(prefetchBytes))
		switch w {
		case 1:
			VMOVQ(e.at("src", 1), v.AsX())
			VPSHUFB(order.AsX(), v.AsX(), v.AsX())
			VMOVQ(v.AsX(), out)
		case 2:
			VPMOVZXBW(order.AsX(), order.AsX())
			VPMULLW(double.AsX(), order.AsX(), order.AsX())
			VPADDW(second.AsX(), order.AsX(), order.AsX())
			VMOVDQU(e.at("src", 2), v.AsX())
			VPSHUFB(order.AsX(), v.AsX(), v.AsX())
			VMOVDQU(v.AsX(), out)
		default:
			VPMOVZXBD(order.AsX(), order)
			VPERMD(e.at("src", 4), order, v)
			VMOVDQU(v, out)
		}
		ADDQ(count, e.args["count"])
	})
}

func blend512(e *emitter, w int) {
	e.each(w, func() {
		a, b := e.load("a", w), e.load("b", w)
		op(sized("VPBLENDM#", w), a, b, e.loadMask("mask", 64/w), a)
		e.store(a, w)
	})
}

func blend256(e *emitter, w int) {
	zero := e.constant(0, 1)
	e.each(w, func() {
		mask, a, b := e.loadAs("mask", 1, w), e.load("a", w), e.load("b", w)
		op(sized("VPCMPEQ#", w), zero, mask, mask)
		VPBLENDVB(mask, b, a, a)
		e.store(a, w)
	})
}
