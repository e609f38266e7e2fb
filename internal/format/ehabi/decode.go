package ehabi

import (
	"encoding/binary"
	"math/bits"
	"slices"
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

func decodeARM(code []byte) effect {
	if len(code) < 4 {
		return effect{kind: deadEnd}
	}
	w := binary.LittleEndian.Uint32(code)
	e, changesFlow := decodeARMFlow(w)
	if !changesFlow && w>>28 != noCondition {
		e = decodeARMData(w)
	}
	e.size = 4
	e.conditional = w>>28 < always
	return e
}

// The highest four bits of an Arm instruction are its condition, or one of these.
const (
	always      = 14
	noCondition = 15 // marks a further set of instructions
)

// decodeARMFlow decodes the instructions after which the next one is not simply run.
func decodeARMFlow(w uint32) (effect, bool) {
	switch {
	case w>>25 == 0x7d: // blx to an address
		return effect{kind: call}, true
	case w>>28 == noCondition:
		return effect{}, false
	case w&0x0f000000 == 0x0b000000, w&0x0ffffff0 == 0x012fff30: // bl; blx to a register
		return effect{kind: call}, true
	case w&0x0ff000f0 == 0x07f000f0, w == 0: // udf; padding
		return effect{kind: deadEnd}, true
	case w&0x0f000000 == 0x0a000000: // b
		return effect{kind: jump, amount: 8 + signed(w, 24)<<2}, true
	case w&0x0ffffff0 == 0x012fff10: // bx
		return move(pc, w&15), true
	}
	return effect{}, false
}

// decodeARMData decodes transfers and arithmetic. Any of them may have the pc as its destination.
func decodeARMData(w uint32) effect {
	rn := w >> 16 & 15
	rd := w >> 12 & 15
	immediate := int32(bits.RotateLeft32(w&0xff, -2*int(w>>8&15)))
	vector, isVector := vectorTransfer(w)
	switch {
	case w&0x0fff0000 == 0x092d0000:
		return transfer(push, w)
	case w&0x0fff0000 == 0x08bd0000:
		return transfer(pop, w)
	case w&0x0fff0000 == 0x052d0000: // str rd, [sp, #-n]!
		return effect{kind: push, registers: 1 << rd, amount: int32(w & 0xfff)}
	case w&0x0fff0000 == 0x049d0000: // ldr rd, [sp], #n
		return effect{kind: pop, registers: 1 << rd, amount: int32(w & 0xfff)}
	case isVector:
		return vector
	case w&0x0fe00000 == 0x02800000: // add
		return add(rd, rn, immediate)
	case w&0x0fe00000 == 0x02400000: // sub
		return add(rd, rn, -immediate)
	case w&0x0fef0ff0 == 0x01a00000: // mov
		return move(rd, w&15)
	case w&0x0e50f000 == 0x0410f000: // ldr pc, [rn, #n]
		return move(pc, pc)
	case w&0x0e50f000 == 0x0610f000, w&0x0fe0f010 == 0x0080f000: // ldr pc, [rn, rm]; add pc, rn, rm
		return effect{kind: deadEnd}
	case w&0x0c00f000 == 0x0000d000 && w&0x01900000 != 0x01000000 && w&0x02000090 != 0x90: // other arithmetic into sp
		return effect{kind: clobber, to: sp}
	}
	return effect{}
}

func decodeThumb(code []byte) effect {
	const firstWide = 0xe800 // a half-word from here on starts an instruction of two
	if len(code) < 4 {
		code = append(slices.Clip(code), 0xff, 0xde, 0xff, 0xde) // udf
	}
	h := uint32(binary.LittleEndian.Uint16(code))
	if h >= firstWide {
		e := decodeWideThumb(h<<16 | uint32(binary.LittleEndian.Uint16(code[2:])))
		e.size = 4
		return e
	}
	e, changesFlow := decodeThumbFlow(h)
	if !changesFlow {
		e = decodeThumbData(h)
	}
	e.size = 2
	return e
}

func decodeThumbFlow(h uint32) (effect, bool) {
	switch {
	case h&0xff87 == 0x4487, h&0xff00 == 0xde00, h == 0: // add pc, rm; udf; padding
		return effect{kind: deadEnd}, true
	case h&0xff80 == 0x4700: // bx
		return move(pc, h>>3&15), true
	case h&0xff80 == 0x4780: // blx
		return effect{kind: call}, true
	case h&0xf500 == 0xb100: // cbz, cbnz
		return effect{kind: jump, conditional: true, amount: 4 + int32(h>>3&0x40|h>>2&0x3e)}, true
	case h&0xf000 == 0xd000 && h < 0xde00: // b with a condition
		return effect{kind: jump, conditional: true, amount: 4 + signed(h, 8)<<1}, true
	case h&0xf800 == 0xe000: // b
		return effect{kind: jump, amount: 4 + signed(h, 11)<<1}, true
	case h&0xff00 == 0xbf00 && h&0xf != 0: // it
		return effect{guarded: uint8(4 - bits.TrailingZeros32(h))}, true
	}
	return effect{}, false
}

func decodeThumbData(h uint32) effect {
	rd := h>>4&8 | h&7 // of the instructions that reach all sixteen registers
	switch {
	case h&0xfe00 == 0xb400:
		return transfer(push, h&0xff|h>>8&1<<lr)
	case h&0xfe00 == 0xbc00:
		return transfer(pop, h&0xff|h>>8&1<<pc)
	case h&0xff80 == 0xb000:
		return add(sp, sp, 4*int32(h&0x7f))
	case h&0xff80 == 0xb080:
		return add(sp, sp, -4*int32(h&0x7f))
	case h&0xf800 == 0xa800:
		return add(h>>8&7, sp, 4*int32(h&0xff))
	case h&0xf800 == 0x3000: // adds of eight bits
		return add(h>>8&7, h>>8&7, int32(h&0xff))
	case h&0xf800 == 0x3800: // subs of eight bits
		return add(h>>8&7, h>>8&7, -int32(h&0xff))
	case h&0xfe00 == 0x1c00: // adds of three bits
		return add(h&7, h>>3&7, int32(h>>6&7))
	case h&0xfe00 == 0x1e00: // subs of three bits
		return add(h&7, h>>3&7, -int32(h>>6&7))
	case h&0xff00 == 0x4600: // mov
		return move(rd, h>>3&15)
	case h&0xff00 == 0x4400: // add of a register
		return effect{kind: clobber, to: uint8(rd)}
	}
	return effect{}
}

func decodeWideThumb(w uint32) effect {
	if e, changesFlow := decodeWideThumbFlow(w); changesFlow {
		return e
	}
	return decodeWideThumbData(w)
}

func decodeWideThumbFlow(w uint32) (effect, bool) {
	// The fields are named as in Arm's manual. The three single bits are the highest of a jump's distance.
	s := w >> 26 & 1
	j1 := w >> 13 & 1
	j2 := w >> 11 & 1
	switch {
	case w&0xf800c000 == 0xf000c000: // bl, blx
		return effect{kind: call}, true
	case w&0xf800d000 == 0xf0009000: // b
		halfWords := signed(s<<23|(j1^s^1)<<22|(j2^s^1)<<21|w>>16&0x3ff<<11|w&0x7ff, 24)
		return effect{kind: jump, amount: 4 + 2*halfWords}, true
	case w&0xf800d000 == 0xf0008000 && w>>23&7 != 7: // b with a condition
		halfWords := signed(s<<19|j2<<18|j1<<17|w>>16&0x3f<<11|w&0x7ff, 20)
		return effect{kind: jump, conditional: true, amount: 4 + 2*halfWords}, true
	}
	return effect{}, false
}

func decodeWideThumbData(w uint32) effect {
	rn := w >> 16 & 15
	rt := w >> 12 & 15
	rd := w >> 8 & 15
	plain := w>>15&0x800 | w>>4&0x700 | w&0xff
	vector, isVector := vectorTransfer(w)
	switch {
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
