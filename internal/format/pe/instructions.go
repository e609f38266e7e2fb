package pe

import (
	"encoding/binary"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// This file reads x64 instructions, where the tables leave that to the unwinder.

// Prefixes. REX has four bits of its own.
const (
	rex      = 0x40
	rexWide  = 8 // the operand has 64 bits
	rexHigh  = 1 // the register is one of r8 to r15
	repeat   = 0xf3
	boundary = 0xf2
)

// readOpcode returns the first byte of an instruction after its prefix, which is 0 if it has none.
func readOpcode(c *cursor.Cursor) (prefix, opcode uint8) {
	first := c.U8()
	if first&0xf0 == rex || first == repeat || first == boundary {
		return first, c.U8()
	}
	return 0, first
}

// epilogue recognises the end of a function: pops that lead to a return or to a tail call, which is a jump in
// place of a call and a return. Until the first pop, the prologue's description holds.
func (f *File) epilogue(address uint32) (fr frame, ok bool) {
	const pop = 0x58 // and the register in the low three bits
	for c := cursor.New(f.BytesAt(address)); c.More() && fr.depth <= 8*16; {
		prefix, opcode := readOpcode(&c)
		if opcode&^7 != pop || prefix == repeat || prefix == boundary {
			return fr, f.leavesFunction(address, prefix, opcode, &c)
		}
		fr.push(opcode&7 | prefix&rexHigh<<3)
	}
	return fr, false
}

// leavesFunction reports whether an instruction is a return or a tail call.
// The cursor began at the address start, and is now past the opcode.
func (f *File) leavesFunction(start uint32, prefix, opcode uint8, c *cursor.Cursor) bool {
	var distance int32
	switch opcode {
	case 0xc3, 0xc2: // ret
		return true
	case 0xff: // without the prefix, a jump through a register is a switch
		operand := c.U8()
		return operand == 0x25 || operand&0x38 == 0x20 && prefix&^7 == rex|rexWide
	case 0xe9: // jmp
		distance = int32(c.U32())
	case 0xeb: // a short jmp
		distance = int32(int8(c.U8()))
	default:
		return false
	}
	// A jump is a tail call if it leads to where no frame has been set up.
	target := start + uint32(c.Pos()) + uint32(distance)
	function, described := f.Function(target)
	if !described {
		return true
	}
	there, err := f.prologue(function, target)
	return err == nil && there.depth == 0
}

// EndsInCall reports whether the x64 code just before address is a call.
func (f *File) EndsInCall(address uint32) bool {
	for length := uint32(2); length <= 7; length++ {
		code := f.BytesAt(address - length)
		if uint32(len(code)) < length {
			continue
		}
		switch {
		case length == 5 && code[0] == 0xe8 && address+binary.LittleEndian.Uint32(code[1:]) < f.Size:
			return true
		case code[0] == 0xff && code[1]&0x38 == 0x10 && operandSize(code[1:length]) == length-1:
			return true
		}
	}
	return false
}

// operandSize returns the length of a ModRM byte, which says how an operand is addressed,
// with what follows from it.
func operandSize(code []byte) uint32 {
	mode, base := code[0]>>6, code[0]&7
	size := [...]uint32{1, 2, 5, 1}[mode]
	if base == 4 && mode != 3 { // a further byte names the base
		size++
		base = code[min(len(code)-1, 1)] & 7
	}
	if mode == 0 && base == 5 {
		size += 4
	}
	return size
}
