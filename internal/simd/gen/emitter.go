package main

import (
	"fmt"
	"log"
	"math/bits"
	"reflect"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An emitter holds the registers of the kernel being written, and hides the
// differences between AVX2 and AVX-512 from loops that are alike in both.
type emitter struct {
	level  int
	prefix string // makes labels unique
	args   map[string]reg.GPVirtual
	n, i   reg.GPVirtual
	ahead  int               // in an unrolled loop, the elements of this step before the present part
	live   reg.OpmaskVirtual // AVX-512: the lanes of this step that exist
}

// op emits an instruction by name, so that the name can carry a width. A name
// ending in ".Z" zeroes the lanes that its mask leaves out.
func op(name string, operands ...Op) {
	method := reflect.ValueOf(scratch).MethodByName(strings.ReplaceAll(name, ".", "_"))
	if !method.IsValid() {
		log.Fatalf("no instruction is called %s", name)
	}
	var args []reflect.Value
	for _, operand := range operands {
		args = append(args, reflect.ValueOf(operand))
	}
	method.Call(args)
	file, err := scratch.Result()
	if err != nil {
		log.Fatalf("%s: %v", name, err)
	}
	built := file.Functions()[0].Instructions()
	Instruction(built[len(built)-1])
}

// scratch builds instructions for op: avo offers them by name only as methods.
var scratch = func() *Context {
	c := NewContext()
	c.Function("scratch")
	return c
}()

// suffix returns the letter by which instructions name an integer width.
func suffix(width int) string { return map[int]string{1: "B", 2: "W", 4: "D", 8: "Q"}[width] }

// sized puts the suffix of a width in place of the # in an instruction name.
func sized(name string, width int) string { return strings.Replace(name, "#", suffix(width), 1) }

func widthOf(variant int) int { return variant % floatVariant }

func pair(first, second int) int { return first<<8 | second }

// registerBytes is the size of a full vector register.
func (e *emitter) registerBytes() int { return 16 << e.level }

// vec returns a new full vector register.
func (e *emitter) vec() reg.VecVirtual {
	if e.level == avx512 {
		return ZMM()
	}
	return YMM()
}

// part returns the smallest view of v that holds the given number of bytes.
func part(v reg.VecVirtual, bytes int) reg.Register {
	switch {
	case bytes <= 16:
		return v.AsX()
	case bytes == 32:
		return v.AsY()
	}
	return v.AsZ()
}

// at addresses element i of an argument.
func (e *emitter) at(arg string, width int) Mem {
	return Mem{Base: e.args[arg], Index: e.i, Scale: uint8(width), Disp: e.ahead * width}
}

// lowBits returns a mask of the lowest count lanes; count is at most 64.
func lowBits(count reg.Register) reg.OpmaskVirtual {
	set, k := GP64(), K()
	MOVQ(I32(-1), set)
	BZHIQ(count, set, set)
	KMOVQ(set, k)
	return k
}

// loop runs body once for every step of the given number of lanes.
func (e *emitter) loop(lanes int, body func()) {
	step, test, end := e.prefix+"_step", e.prefix+"_test", e.prefix+"_end"
	left := GP64()
	if e.level == avx512 {
		MOVQ(U32(lanes), left)
		e.live = lowBits(left)
	}
	MOVQ(e.n, left)
	JMP(LabelRef(test))
	Label(step)
	body()
	ADDQ(U8(lanes), e.i)
	Label(test)
	SUBQ(U8(lanes), left)
	JGE(LabelRef(step))
	if e.level == avx512 {
		ADDQ(U8(lanes), left)
		JLE(LabelRef(end))
		KMOVQ(lowBits(left), e.live)
		XORQ(left, left)
		JMP(LabelRef(step))
		Label(end)
		MOVQ(e.n, e.i)
	}
}

// each runs body over elements of a width, a full register at a time.
func (e *emitter) each(width int, body func()) { e.loop(e.registerBytes()/width, body) }

// unroll runs body for consecutive parts of a step.
func (e *emitter) unroll(parts, lanes int, body func()) {
	prefix := e.prefix
	for part := range parts {
		e.prefix, e.ahead = fmt.Sprint(prefix, "_", part), part*lanes
		body()
	}
	e.prefix, e.ahead = prefix, 0
}

func move(width int) string {
	return "VMOVDQU" + map[int]string{1: "8", 2: "16", 4: "32", 8: "64"}[width]
}

// load reads one step of an argument; missing lanes are zero.
func (e *emitter) load(arg string, width int) reg.VecVirtual { return e.loadAs(arg, width, width) }

// prefetchBytes is how far ahead of a load its input is asked for. Asking never faults, and
// more than doubles the speed at which a kernel streams from main memory.
const prefetchBytes = 2048

// loadAs reads one step of an argument, sign-extending it to wider lanes.
func (e *emitter) loadAs(arg string, width, lane int) reg.VecVirtual {
	v, name := e.vec(), move(width)
	if lane > width {
		name = "VPMOVSX" + suffix(width) + suffix(lane)
	} else if e.level == avx2 {
		name = "VMOVDQU"
	}
	if e.ahead*width%64 == 0 {
		PREFETCHT0(e.at(arg, width).Offset(prefetchBytes))
	}
	if e.level == avx512 {
		op(name+".Z", e.at(arg, width), e.live, v)
	} else {
		op(name, e.at(arg, width), v)
	}
	return v
}

// store writes one step of dst.
func (e *emitter) store(v reg.VecVirtual, width int) {
	if e.level == avx512 {
		op(move(width), v, e.live, e.at("dst", width))
	} else {
		VMOVDQU(v, e.at("dst", width))
	}
}

// broadcast copies the low bytes of a general register to every lane.
func (e *emitter) broadcast(r reg.GPVirtual, width int) reg.VecVirtual {
	v := e.vec()
	VMOVQ(r, v.AsX())
	op(sized("VPBROADCAST#", width), v.AsX(), v)
	return v
}

func (e *emitter) constant(value uint64, width int) reg.VecVirtual {
	r := GP64()
	MOVQ(U64(value), r)
	return e.broadcast(r, width)
}

// loadMask reads one step of a []bool into an AVX-512 mask.
func (e *emitter) loadMask(arg string, lanes int) reg.OpmaskVirtual {
	v, k := part(ZMM(), lanes), K()
	PREFETCHT0(e.at(arg, 1).Offset(prefetchBytes))
	VMOVDQU8_Z(e.at(arg, 1), e.live, v)
	VPTESTMB(v, v, k)
	return k
}

// storeMask writes an AVX-512 mask to dst as bools; ones holds the byte 1.
func (e *emitter) storeMask(k reg.OpmaskVirtual, ones reg.VecVirtual, lanes int) {
	v := part(ZMM(), lanes)
	VMOVDQU8_Z(part(ones, lanes), k, v)
	VMOVDQU8(v, e.live, e.at("dst", 1))
}

// eachVerdict writes to dst as bools what an AVX2 test, or its negation, finds in lanes of a width.
// The verdicts of several registers are packed into one, which spares most shuffles and stores.
func (e *emitter) eachVerdict(width int, negate bool, test func() reg.VecVirtual) {
	// The constants lie on the stack, as a test may need all other registers.
	ones, order, v := AllocLocal(32), AllocLocal(32), YMM()
	VMOVDQU(e.constant(1, 1), ones)
	VPMOVZXBD(e.constant(0x0703060205010400, 8).AsX(), v)
	VMOVDQU(v, order)
	e.loop(32, func() {
		var waiting [4]reg.VecVirtual // as the digits of a binary counter, by how many registers each holds
		e.unroll(width, 32/width, func() {
			v, level := test(), 0
			for ; waiting[level] != nil; level++ {
				if width == 8 && level == 0 {
					VSHUFPS(U8(0x88), v, waiting[level], v)
					VPERMQ(U8(0xd8), v, v)
				} else {
					VPACKSSWB(v, waiting[level], v)
				}
				waiting[level] = nil
			}
			waiting[level] = v
		})
		// Packing works within each half of a register, which leaves the halves interleaved.
		all := waiting[bits.TrailingZeros(uint(width))]
		if width == 2 {
			VPERMQ(U8(0xd8), all, all)
		} else if width > 2 {
			VMOVDQU(order, v)
			VPERMD(all, v, all)
		}
		if negate {
			VPANDN(ones, all, all)
		} else {
			VPAND(ones, all, all)
		}
		e.store(all, 1)
	})
}

// reduce folds the lanes of v with an instruction and leaves the outcome in
// the low bytes of a result.
func (e *emitter) reduce(name string, v reg.VecVirtual, width int, result string) {
	other := e.vec()
	if e.level == avx512 {
		VEXTRACTI64X4(U8(1), v, other.AsY())
		op(name, other.AsY(), v.AsY(), v.AsY())
		VEXTRACTI32X4(U8(1), v.AsY(), other.AsX())
	} else {
		VEXTRACTI128(U8(1), v, other.AsX())
	}
	op(name, other.AsX(), v.AsX(), v.AsX())
	for shift := 8; shift >= width; shift /= 2 {
		VPSRLDQ(U8(shift), v.AsX(), other.AsX())
		op(name, other.AsX(), v.AsX(), v.AsX())
	}
	VMOVQ(v.AsX(), e.args[result])
}

// both gives the same loops to both instruction sets.
func both(wide, narrow []int, emit func(e *emitter, variant int)) []loops {
	return []loops{{avx512, wide, emit}, {avx2, narrow, emit}}
}
