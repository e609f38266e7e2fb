package ehabi

import (
	"encoding/binary"
	"math/bits"
)

// An effect is all that matters of an instruction for following the stack frame.
type effect struct {
	kind        effectKind
	conditional bool
	size        uint8
	to, from    uint8  // for copy: to = from + amount
	amount      int32  // for push and pop, how far sp moves; for jump, the distance from the instruction
	registers   uint16 // for push and pop
	guarded     uint8  // how many of the next instructions are conditional
}

type effectKind uint8

const (
	nothing effectKind = iota
	copyRegister
	clobber // to becomes unknown
	push
	pop
	jump
	jumpIndirect // to the register from, or to a loaded address if from is pc
	call
	deadEnd // a jump table, or not an instruction
)

func add(to, from uint32, amount int32) effect {
	if to == pc {
		return effect{kind: deadEnd}
	}
	return effect{kind: copyRegister, to: uint8(to), from: uint8(from), amount: amount}
}

func move(to, from uint32) effect {
	if to == pc {
		return effect{kind: jumpIndirect, from: uint8(from)}
	}
	return add(to, from, 0)
}

func transfer(kind effectKind, registers uint32) effect {
	return effect{kind: kind, registers: uint16(registers), amount: 4 * int32(bits.OnesCount16(uint16(registers)))}
}

func signed(v uint32, width int) int32 { return int32(v) << (32 - width) >> (32 - width) }

// vectorTransfer decodes vpush and vpop, which both instruction sets encode alike.
func vectorTransfer(w uint32) (effect, bool) {
	switch w & 0x0fbf0e00 {
	case 0x0d2d0a00:
		return add(sp, sp, -4*int32(w&0xff)), true
	case 0x0cbd0a00:
		return add(sp, sp, 4*int32(w&0xff)), true
	}
	return effect{}, false
}

func decodeARM(code []byte) (e effect) {
	if len(code) < 4 {
		return effect{kind: deadEnd}
	}
	w := binary.LittleEndian.Uint32(code)
	rn, rd, immediate := w>>16&15, w>>12&15, int32(bits.RotateLeft32(w&0xff, -2*int(w>>8&15)))
	vector, isVector := vectorTransfer(w)
	switch {
	case w>>25 == 0x7d, w>>28 != 15 && (w&0x0f000000 == 0x0b000000 || w&0x0ffffff0 == 0x012fff30): // blx, bl
		e.kind = call
	case w>>28 == 15:
	case w&0x0ff000f0 == 0x07f000f0, w == 0: // udf; padding
		e.kind = deadEnd
	case w&0x0f000000 == 0x0a000000:
		e = effect{kind: jump, amount: 8 + signed(w, 24)<<2}
	case w&0x0ffffff0 == 0x012fff10: // bx
		e = move(pc, w&15)
	case w&0x0fff0000 == 0x092d0000:
		e = transfer(push, w)
	case w&0x0fff0000 == 0x08bd0000:
		e = transfer(pop, w)
	case w&0x0fff0000 == 0x052d0000: // str rd, [sp, #-n]!
		e = effect{kind: push, registers: 1 << rd, amount: int32(w & 0xfff)}
	case w&0x0fff0000 == 0x049d0000: // ldr rd, [sp], #n
		e = effect{kind: pop, registers: 1 << rd, amount: int32(w & 0xfff)}
	case isVector:
		e = vector
	case w&0x0fe00000 == 0x02800000:
		e = add(rd, rn, immediate)
	case w&0x0fe00000 == 0x02400000:
		e = add(rd, rn, -immediate)
	case w&0x0fef0ff0 == 0x01a00000:
		e = move(rd, w&15)
	case w&0x0e50f000 == 0x0410f000: // ldr pc, [rn, #n]
		e = move(pc, pc)
	case w&0x0e50f000 == 0x0610f000, w&0x0fe0f010 == 0x0080f000: // ldr pc, [rn, rm]; add pc, rn, rm
		e.kind = deadEnd
	case w&0x0c00f000 == 0x0000d000 && w&0x01900000 != 0x01000000 && w&0x02000090 != 0x90: // other arithmetic into sp
		e = effect{kind: clobber, to: sp}
	}
	e.size, e.conditional = 4, w>>28 < 14
	return e
}

func decodeThumb(code []byte) (e effect) {
	if len(code) < 4 {
		code = append(code[:len(code):len(code)], 0xff, 0xde, 0xff, 0xde) // udf
	}
	h := uint32(binary.LittleEndian.Uint16(code))
	if h >= 0xe800 {
		e = decodeWideThumb(h<<16 | uint32(binary.LittleEndian.Uint16(code[2:])))
		e.size = 4
		return e
	}
	high := h>>4&8 | h&7
	switch {
	case h&0xfe00 == 0xb400:
		e = transfer(push, h&0xff|h>>8&1<<lr)
	case h&0xfe00 == 0xbc00:
		e = transfer(pop, h&0xff|h>>8&1<<pc)
	case h&0xff80 == 0xb000:
		e = add(sp, sp, 4*int32(h&0x7f))
	case h&0xff80 == 0xb080:
		e = add(sp, sp, -4*int32(h&0x7f))
	case h&0xf800 == 0xa800:
		e = add(h>>8&7, sp, 4*int32(h&0xff))
	case h&0xf000 == 0x3000: // adds and subs of eight bits
		e = add(h>>8&7, h>>8&7, int32(h&0xff)*(1-int32(h>>10&2)))
	case h&0xfc00 == 0x1c00: // and of three
		e = add(h&7, h>>3&7, int32(h>>6&7)*(1-int32(h>>8&2)))
	case h&0xff00 == 0x4600:
		e = move(high, h>>3&15)
	case h&0xff00 == 0x4400 && high == pc, h&0xff00 == 0xde00, h == 0: // add pc, rm; udf; padding
		e.kind = deadEnd
	case h&0xff00 == 0x4400:
		e = effect{kind: clobber, to: uint8(high)}
	case h&0xff80 == 0x4700: // bx
		e = move(pc, h>>3&15)
	case h&0xff80 == 0x4780: // blx
		e.kind = call
	case h&0xf500 == 0xb100: // cbz, cbnz
		e = effect{kind: jump, conditional: true, amount: 4 + int32(h>>3&0x40|h>>2&0x3e)}
	case h&0xf000 == 0xd000 && h < 0xde00:
		e = effect{kind: jump, conditional: true, amount: 4 + signed(h, 8)<<1}
	case h&0xf800 == 0xe000:
		e = effect{kind: jump, amount: 4 + signed(h, 11)<<1}
	case h&0xff00 == 0xbf00 && h&0xf != 0: // it
		e.guarded = uint8(4 - bits.TrailingZeros32(h))
	}
	e.size = 2
	return e
}

func decodeWideThumb(w uint32) effect {
	rn, rt, rd := w>>16&15, w>>12&15, w>>8&15
	plain := w>>15&0x800 | w>>4&0x700 | w&0xff
	s, j1, j2 := w>>26&1, w>>13&1, w>>11&1
	vector, isVector := vectorTransfer(w)
	switch {
	case w&0xf800c000 == 0xf000c000: // bl, blx
		return effect{kind: call}
	case w&0xf800d000 == 0xf0009000:
		return effect{kind: jump, amount: 4 + signed(s<<23|(j1^s^1)<<22|(j2^s^1)<<21|w>>16&0x3ff<<11|w&0x7ff, 24)<<1}
	case w&0xf800d000 == 0xf0008000 && w>>23&7 != 7:
		return effect{kind: jump, conditional: true, amount: 4 + signed(s<<19|j2<<18|j1<<17|w>>16&0x3f<<11|w&0x7ff, 20)<<1}
	case w>>16 == 0xe92d:
		return transfer(push, w)
	case w>>16 == 0xe8bd:
		return transfer(pop, w)
	case w&0xffff0f00 == 0xf84d0d00: // str rt, [sp, #-n]!
		return effect{kind: push, registers: 1 << rt, amount: int32(w & 0xff)}
	case w&0xffff0f00 == 0xf85d0b00: // ldr rt, [sp], #n
		return effect{kind: pop, registers: 1 << rt, amount: int32(w & 0xff)}
	case w>>16 == 0xe96d: // strd rt, rd, [sp, #-n]!
		return effect{kind: push, registers: 1<<rt | 1<<rd, amount: 4 * int32(w&0xff)}
	case w>>16 == 0xe8fd: // ldrd rt, rd, [sp], #n
		return effect{kind: pop, registers: 1<<rt | 1<<rd, amount: 4 * int32(w&0xff)}
	case isVector && w>>28 == 14:
		return vector
	case w&0xfff0ffe0 == 0xe8d0f000, w&0xff70f000 == 0xf850f000: // tbb, tbh; ldr pc
		return effect{kind: deadEnd}
	case rd == pc: // comparisons, and what has no destination in this place
		return effect{}
	case w&0xfbe08000 == 0xf1000000:
		return add(rd, rn, expandImmediate(plain))
	case w&0xfbe08000 == 0xf1a00000:
		return add(rd, rn, -expandImmediate(plain))
	case w&0xfbf08000 == 0xf2000000:
		return add(rd, rn, int32(plain))
	case w&0xfbf08000 == 0xf2a00000:
		return add(rd, rn, -int32(plain))
	case w&0xffeff0f0 == 0xea4f0000:
		return move(rd, w&15)
	case w&0xfe000000 == 0xea000000, w&0xf8008000 == 0xf0000000: // other arithmetic
		return effect{kind: clobber, to: uint8(rd)}
	}
	return effect{}
}

func expandImmediate(v uint32) int32 {
	if v>>10 != 0 {
		return int32(bits.RotateLeft32(0x80|v&0x7f, -int(v>>7)))
	}
	return int32(v & 0xff * [...]uint32{1, 0x00010001, 0x01000100, 0x01010101}[v>>8])
}
