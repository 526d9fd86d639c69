package main

import (
	"math/bits"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	kernels = append(kernels,
		kernel{name: "unzigzag", pointers: "dst, src", loops: both([]int{8}, []int{8}, func(e *emitter, width int) {
			zero := e.constant(0, 8)
			e.each(width, func() { e.store(unzigzag(e, e.load("src", width), zero, width), width) })
		})},
		kernel{name: "varints", pointers: "dst, src, positions", scalars: "size", results: "used", loops: []loops{{avx512, []int{2, 4, 8}, varints}}},
	)
}

func unzigzag(e *emitter, v, zero reg.VecVirtual, width int) reg.VecVirtual {
	sign := e.vec()
	op(sized("VPSLL#", width), U8(8*width-1), v, sign)
	op(sized("VPSRL#", width), U8(8*width-1), sign, sign)
	op(sized("VPSUB#", width), sign, zero, sign)
	op(sized("VPSRL#", width), U8(1), v, v)
	op(map[int]string{avx2: "VPXOR", avx512: "VPXORQ"}[e.level], sign, v, v)
	return v
}

// varints decodes those of at most width bytes, while there is room for 64. Each window of 64 bytes
// gives the ones that start in its first 64-width, so where the next lies does not depend on the data.
func varints(e *emitter, width int) {
	window, group, end := e.prefix+"_window", e.prefix+"_group", e.prefix+"_end"
	stride, lanes := 64-width, 64/width
	positions, laneNumbers, inLane := ZMM(), ZMM(), ZMM()
	VMOVDQU64(Mem{Base: e.args["positions"]}, positions)
	VPSRLW(U8(bits.TrailingZeros(uint(width))), positions, laneNumbers)
	VPANDQ(e.constant(uint64(lanes-1), 1), laneNumbers, laneNumbers)
	VPANDQ(e.constant(uint64(width-1), 1), positions, inLane)
	nextLanes, digitBits, ones := e.constant(uint64(lanes), 1), e.constant(0x7f, 1), e.constant(1, width)
	byteWeights, wordWeights, lowHalves, zero := e.constant(1|1<<7<<8, 2), e.constant(1|1<<14<<16, 4), e.constant(1<<32-1, 8), e.constant(0, 8)
	at, startsFirst := GP64(), GP64()
	XORQ(at, at)
	MOVQ(U32(1), startsFirst)
	SUBQ(U8(64), e.n)
	SUBQ(U8(64), e.args["size"])

	Label(window)
	CMPQ(e.i, e.n)
	JGT(LabelRef(end))
	CMPQ(at, e.args["size"])
	JGT(LabelRef(end))
	digits, k, starts, run, shifted := ZMM(), K(), GP64(), GP64(), GP64()
	VMOVDQU64(Mem{Base: e.args["src"], Index: at, Scale: 1}, digits)
	VPMOVB2M(digits, k)
	KMOVQ(k, starts)
	MOVQ(starts, run)
	for shift := 1; shift < width; shift *= 2 { // width bytes in a row that go on are too many
		MOVQ(run, shifted)
		SHRQ(U8(shift), shifted)
		ANDQ(shifted, run)
	}
	JNZ(LabelRef(end))
	NOTQ(starts)
	LEAQ(Mem{Base: startsFirst, Index: starts, Scale: 2}, starts)
	MOVQ(starts, startsFirst)
	SHRQ(U8(stride), startsFirst)
	ADDQ(U8(stride), at)
	TZCNTQ(startsFirst, e.args["used"])
	ADDQ(at, e.args["used"])
	ANDQ(U8(1), startsFirst)
	firstBytes, chosen := ZMM(), ZMM()
	KMOVQ(starts, k)
	VPCOMPRESSB_Z(positions, k, firstBytes)
	SHLQ(U8(width), starts)
	POPCNTQ(starts, starts)
	ADDQ(e.i, starts)
	VMOVDQA64(laneNumbers, chosen)

	Label(group)
	v, other := ZMM(), ZMM()
	VPERMB(firstBytes, chosen, v)
	VPADDB(inLane, v, v)
	VPERMB(digits, v, v)
	// Subtracting one from the marks of last bytes sets the digit bits up to the first of them.
	VMOVDQA64(v, other)
	VPTERNLOGQ(U8(0x03), digitBits, digitBits, other) // neither a digit bit nor set
	op(sized("VPSUB#", width), ones, other, other)
	VPTERNLOGQ(U8(0x80), digitBits, other, v) // all three
	VPMADDUBSW(v, byteWeights, v)
	if width > 2 {
		VPMADDWD(wordWeights, v, v)
	}
	if width > 4 {
		VPSRLQ(U8(32), v, other)
		VPSLLQ(U8(28), other, other)
		VPANDQ(lowHalves, v, v)
		VPORQ(other, v, v)
	}
	VMOVDQU64(unzigzag(e, v, zero, width), e.at("dst", width))
	VPADDB(nextLanes, chosen, chosen)
	ADDQ(U8(lanes), e.i)
	CMPQ(e.i, starts)
	JLT(LabelRef(group))
	MOVQ(starts, e.i)
	JMP(LabelRef(window))
	Label(end)
}
