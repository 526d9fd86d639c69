package main

// The loops that AVX2 must compose from other instructions than AVX-512 does.

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// cutter returns what writes the low bytes of each lane of a register to dst.
func (e *emitter) cutter(lane, width int) func(v reg.VecVirtual) {
	if lane == width {
		return func(v reg.VecVirtual) { e.store(v, width) }
	}
	var positions uint64
	half := 16 / lane * width
	for i := range half {
		positions |= uint64(i/width*lane+i%width) << (8 * i)
	}
	order := e.constant(positions, 8)
	return func(v reg.VecVirtual) {
		high := XMM()
		VPSHUFB(order, v, v)
		VEXTRACTI128(U8(1), v, high)
		op(map[int]string{8: "VPUNPCKLQDQ", 4: "VPUNPCKLDQ", 2: "VPUNPCKLWD"}[half], high, v.AsX(), high)
		op(map[int]string{8: "VMOVDQU", 4: "VMOVQ", 2: "VMOVD"}[half], high, e.at("dst", width))
	}
}

func narrow256(e *emitter, variant int) {
	to, from := variant>>8, variant&0xff
	store := e.cutter(from, to)
	e.each(from, func() { store(e.load("src", from)) })
}

func convertToFloat256(e *emitter, variant int) {
	e.each(8, func() {
		v, from := YMM(), variant&0xff
		if from == 4 {
			VMOVDQU(e.at("src", 4), v.AsX())
		} else {
			op("VPMOVSX"+suffix(from)+"D", e.at("src", from), v.AsX())
		}
		VCVTDQ2PD(v.AsX(), v)
		e.store(v, 8)
	})
}

func minMaxWide256(e *emitter, _ int) {
	// Two pairs of registers take turns, as each step must wait for the last of its pair.
	var lo, hi [2]reg.VecVirtual
	for i := range lo {
		lo[i], hi[i] = e.broadcast(e.args["first"], 8), e.broadcast(e.args["first"], 8)
	}
	include := func(i int, low, high reg.VecVirtual) {
		beyond := YMM()
		VPCMPGTQ(low, lo[i], beyond)
		VBLENDVPD(beyond, low, lo[i], lo[i])
		VPCMPGTQ(hi[i], high, beyond)
		VBLENDVPD(beyond, high, hi[i], hi[i])
	}
	e.loop(8, func() {
		first, second := e.load("src", 8), YMM()
		VMOVDQU(e.at("src", 8).Offset(32), second)
		include(0, first, first)
		include(1, second, second)
	})
	include(0, lo[1], hi[1])
	for _, swap := range []uint8{0x4e, 0xb1} {
		VPERMQ(U8(swap), lo[0], lo[1])
		VPERMQ(U8(swap), hi[0], hi[1])
		include(0, lo[1], hi[1])
	}
	VMOVQ(lo[0].AsX(), e.args["lo"])
	VMOVQ(hi[0].AsX(), e.args["hi"])
}

// wordPicker holds a table, padded to 128 bytes, in registers. It returns what looks up its 32-bit
// words, and needs one instruction for that if lastByte lies in the first register.
func (e *emitter) wordPicker(table, lastByte reg.GPVirtual) func(index reg.VecVirtual) reg.VecVirtual {
	var parts [4]reg.VecVirtual
	for i := range parts {
		parts[i] = YMM()
		VMOVDQU(Mem{Base: table, Disp: 32 * i}, parts[i])
	}
	return func(index reg.VecVirtual) reg.VecVirtual {
		words, upper, other, choice := YMM(), YMM(), YMM(), YMM()
		VPERMD(parts[0], index, words)
		CMPQ(lastByte, U8(32))
		JLT(e.label("picked"))
		VPSLLD(U8(28), index, choice)
		VPERMD(parts[1], index, other)
		VBLENDVPS(choice, other, words, words)
		VPERMD(parts[2], index, upper)
		VPERMD(parts[3], index, other)
		VBLENDVPS(choice, other, upper, upper)
		VPSLLD(U8(27), index, choice)
		VBLENDVPS(choice, upper, words, words)
		e.mark("picked")
		return words
	}
}

func lookup256(e *emitter, variant int) {
	w, code := variant>>8, variant&0xff
	DECQ(e.args["size"])
	pick, store, inWord := e.wordPicker(e.args["table"], e.args["size"]), e.cutter(4, w), e.constant(31, 4)
	e.each(4, func() {
		codes := e.loadAs("codes", code, 4)
		if w == 4 {
			store(pick(codes))
			return
		}
		index := YMM()
		VPSLLD(U8(uint8(2+w)), codes, codes) // now in bits
		VPSRLD(U8(5), codes, index)
		words := pick(index)
		VPAND(inWord, codes, codes)
		VPSRLVD(codes, words, words)
		store(words)
	})
}

// testBits256 works in 32-bit lanes. A variant above 255 has a bitmap that fits the registers.
func testBits256(e *emitter, variant int) {
	base, last := e.broadcast(e.args["base"], 4), e.broadcast(e.args["last"], 4)
	lowFive := AllocLocal(32)
	VMOVDQU(e.constant(31, 4), lowFive)
	SHRQ(U8(3), e.args["last"])
	var fetch func(index, inside reg.VecVirtual) reg.VecVirtual
	if variant > 0xff {
		pick := e.wordPicker(e.args["bits"], e.args["last"])
		fetch = func(index, _ reg.VecVirtual) reg.VecVirtual { return pick(index) }
	} else {
		fetch = e.wordFetcher(e.args["bits"], e.args["last"])
	}
	e.eachVerdict(4, false, func() reg.VecVirtual {
		at, index, inside := e.loadAs("keys", variant&0xff, 4), YMM(), YMM()
		VPSUBD(base, at, at)
		VPMINUD(last, at, inside)
		VPCMPEQD(at, inside, inside)
		VPSRLD(U8(5), at, index)
		words := fetch(index, inside)
		VPANDN(lowFive, at, at)
		VPSLLVD(at, words, words)
		VPSRAD(U8(31), words, words)
		VPAND(inside, words, words)
		return words
	})
}

// wordFetcher is fetchWords for a window of eight words.
func (e *emitter) wordFetcher(bits, lastByte reg.GPVirtual) func(index, inside reg.VecVirtual) reg.VecVirtual {
	lastWindow, indexes, beyond := GP64(), AllocLocal(32), e.constant(^uint64(7), 4)
	MOVQ(lastByte, lastWindow)
	SHRQ(U8(2), lastWindow)
	SUBQ(U8(7), lastWindow)
	return func(index, inside reg.VecVirtual) reg.VecVirtual {
		window, offset, pending, words := GP64(), YMM(), YMM(), YMM()
		VMOVD(index.AsX(), window.As32())
		CMPQ(window, lastWindow)
		CMOVQGT(lastWindow, window)
		TESTQ(window, window) // negative if few of the bitmap's bits can be reached
		JS(e.label("scattered"))
		VMOVD(window.As32(), offset.AsX())
		VPBROADCASTD(offset.AsX(), offset)
		VPSUBD(offset, index, offset)
		VPAND(beyond, inside, pending)
		VPTEST(pending, offset)
		JNE(e.label("scattered"))
		VPERMD(Mem{Base: bits, Index: window, Scale: 4}, offset, words)
		JMP(e.label("fetched"))
		e.mark("scattered")
		// Plain loads are faster than a gather on most processors that lack AVX-512.
		VPAND(inside, index, pending)
		VMOVDQU(pending, indexes)
		for lane := range 8 {
			at, word := GP64(), YMM()
			MOVL(indexes.Offset(4*lane), at.As32())
			if lane == 0 {
				VPBROADCASTD(Mem{Base: bits, Index: at, Scale: 4}, words)
			} else {
				VPBROADCASTD(Mem{Base: bits, Index: at, Scale: 4}, word)
				VPBLENDD(U8(uint8(1)<<lane), word, words, words)
			}
		}
		e.mark("fetched")
		return words
	}
}

// selectSparse256 takes 64 bools at a time, and writes eight positions whether or not so many are true.
func selectSparse256(e *emitter, _ int) {
	e.loop(64, func() {
		halves, out, at := [2]reg.GPVirtual{GP64(), GP64()}, GP64(), GP64()
		for i, half := range halves {
			v := YMM()
			VMOVDQU(e.at("mask", 1).Offset(32*i), v)
			VPSLLW(U8(7), v, v)
			VPMOVMSKB(v, half.As32())
		}
		set := halves[1]
		SHLQ(U8(32), set)
		ORQ(halves[0], set)
		LEAQ(Mem{Base: e.args["dst"], Index: e.args["count"], Scale: 4}, out)
		POPCNTQ(set, at)
		ADDQ(at, e.args["count"])
		e.mark("eight")
		for i := range 8 {
			TZCNTQ(set, at)
			ADDQ(e.i, at)
			MOVL(at.As32(), Mem{Base: out, Disp: 4 * i})
			BLSRQ(set, set)
		}
		LEAQ(Mem{Base: out, Disp: 32}, out)
		JNE(e.label("eight"))
	})
}

// addNarrowByGroup256 is addByGroup in 32-bit lanes, for counts and for integers of up to 16 bits.
func addNarrowByGroup256(e *emitter, variant int) {
	count, w := variant>>8, variant&0xff
	numbers, sums := make([]reg.VecVirtual, count), make([]reg.VecVirtual, count)
	for g := range count {
		numbers[g], sums[g] = e.constant(uint64(g), 4), e.constant(0, 4)
	}
	e.each(4, func() {
		groups, mine := e.load("groups", 4), YMM()
		var values reg.VecVirtual
		if w != ones {
			values = e.loadAs("src", w, 4)
		}
		for g, sum := range sums {
			if VPCMPEQD(numbers[g], groups, mine); w == ones {
				VPSUBD(mine, sum, sum)
			} else {
				VPAND(values, mine, mine)
				VPADDD(mine, sum, sum)
			}
		}
	})
	for g, sum := range sums {
		for half := range 2 {
			wide := YMM()
			VEXTRACTI128(U8(uint8(half)), sum, wide.AsX())
			VPMOVSXDQ(wide.AsX(), wide)
			VMOVDQU(wide, Mem{Base: e.args["dst"], Disp: 64*g + 32*half})
		}
	}
}

func bloomTest256(e *emitter, _ int) {
	zero, lowSix := e.constant(0, 8), e.constant(63, 8)
	e.eachVerdict(8, false, func() reg.VecVirtual {
		h, words, high, all := e.load("hashes", 8), YMM(), XMM(), YMM()
		for i, half := range []reg.Register{words.AsX(), words.AsX(), high, high} {
			index := GP64()
			MOVL(e.at("hashes", 8).Offset(8*i+4), index.As32())
			ANDQ(e.args["last"], index)
			if word := (Mem{Base: e.args["words"], Index: index, Scale: 8}); i%2 == 0 {
				VMOVQ(word, half)
			} else {
				VPINSRQ(U8(1), word, half, half)
			}
		}
		VINSERTI128(U8(1), high, words, words)
		VPCMPEQQ(zero, zero, all)
		for range 4 {
			bit := YMM()
			VPANDN(lowSix, h, bit)
			VPSLLVQ(bit, words, bit)
			VPAND(bit, all, all)
			VPSRLQ(U8(6), h, h)
		}
		VPCMPGTQ(all, zero, all)
		return all
	})
}
