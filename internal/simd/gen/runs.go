package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// The offsets in package simd's runPlan, after its sixteen shifts.
const (
	planByteShifts = 128
	planKeep       = 136 + 8*iota
	planHeaderBytes
	planStepValues
	planStepBytes
	planMustBeZero
)

// tableSizes is the offset of the sizes in its runTable.
const tableSizes = 256 * 256

func init() {
	kernels = append(kernels, kernel{name: "shortRuns", pointers: "dst, src, plans", scalars: "size", results: "used", loops: both([]int{1, 8}, []int{8}, shortRuns)})
}

// shortRuns treats all kinds of run alike, so that no branch depends on which comes next. It goes
// on while a run would start at most at element n and at byte size.
func shortRuns(e *emitter, width int) {
	e.mark("run")
	CMPQ(e.i, e.n)
	JGT(e.label("end"))
	CMPQ(e.args["used"], e.args["size"])
	JGT(e.label("end"))
	plan, length, count, bits, from := GP64(), GP64(), GP64(), GP64(), GP64()
	field := func(offset int) Mem { return Mem{Base: e.args["plans"], Index: plan, Scale: 1, Disp: offset} }
	LEAQ(Mem{Base: e.args["src"], Index: e.args["used"], Scale: 1}, from)
	MOVWQZX(Mem{Base: e.args["src"], Index: e.args["used"], Scale: 1}, plan)
	MOVBQZX(Mem{Base: e.args["plans"], Index: plan, Scale: 2, Disp: tableSizes}, length)
	MOVBQZX(Mem{Base: e.args["plans"], Index: plan, Scale: 2, Disp: tableSizes + 1}, count)
	TESTQ(count, count)
	JEQ(e.label("end"))
	MOVBQZX(plan.As8(), plan)
	SHLQ(U8(8), plan)
	MOVQ(Mem{Base: from}, bits)
	TESTQ(bits, field(planMustBeZero))
	JNE(e.label("end"))
	ADDQ(length, e.args["used"])
	ADDQ(field(planHeaderBytes), from)
	ADDQ(e.i, count)
	keep := e.vec()
	op(sized("VPBROADCAST#", width), field(planKeep), part(keep, min(16*width, e.registerBytes())))

	e.mark("step")
	MOVQ(Mem{Base: from}, bits)
	BSWAPQ(bits)
	if width == 1 {
		word, v := XMM(), XMM()
		VPBROADCASTQ(bits, word)
		VMOVDQU(field(planByteShifts), v)
		VPMULTISHIFTQB(word, v, v)
		VPANDQ(keep.AsX(), v, v)
		VMOVDQU8(v, e.at("dst", 1))
	} else {
		word := e.broadcast(bits, 8)
		for offset := 0; offset < planByteShifts; offset += e.registerBytes() {
			v := e.vec()
			VPSRLVQ(field(offset), word, v)
			op(map[int]string{avx2: "VPAND", avx512: "VPANDQ"}[e.level], keep, v, v)
			op(map[int]string{avx2: "VMOVDQU", avx512: "VMOVDQU64"}[e.level], v, e.at("dst", 8).Offset(offset))
		}
	}
	ADDQ(field(planStepBytes), from)
	ADDQ(field(planStepValues), e.i)
	CMPQ(e.i, count)
	JLT(e.label("step"))
	MOVQ(count, e.i)
	JMP(e.label("run"))
	e.mark("end")
}
