package ehabi

import (
	"fmt"
	"math/bits"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/cursor"
)

// A virtualStack is the stack pointer that unwind instructions move, as a register plus an offset.
type virtualStack struct {
	base   uint8
	offset int32
	popped uint32    // a bit for each register
	slots  [16]int32 // the offsets at which they were popped
}

// translate runs the instructions of section 10.3 of the EHABI, and writes their outcome to row.
func translate(code []byte, row *cfi.Row) error {
	const finish = 0xb0
	stack := virtualStack{base: sp}
	c := cursor.New(code)
	for c.More() {
		op := uint32(c.U8())
		if op == finish {
			break
		}
		if err := stack.run(op, &c); err != nil {
			return err
		}
	}
	row.CFA = cfi.Rule{Kind: cfi.Register, Register: stack.base, Offset: stack.offset}
	for register, slot := range stack.slots {
		if stack.hasPopped(register) {
			row.Registers[register] = cfi.Rule{Kind: cfi.Offset, Offset: slot - stack.offset}
		}
	}
	row.ReturnColumn = lr
	if stack.hasPopped(pc) {
		row.ReturnColumn = pc
	}
	return c.Err(".ARM.exidx")
}

func (s *virtualStack) hasPopped(register int) bool { return s.popped>>register&1 != 0 }

func (s *virtualStack) pop(registers uint32) {
	for register := range s.slots {
		if registers>>register&1 != 0 {
			s.slots[register] = s.offset
			s.offset += 4
		}
	}
	s.popped |= registers
}

func (s *virtualStack) run(op uint32, c *cursor.Cursor) error {
	switch {
	case s.hasPopped(sp): // the rest would count from a loaded address, which a row cannot say
		return unsupported(op)
	case op < 0x40: // move up
		s.offset += int32(op<<2 + 4)
	case op < 0x80: // move down
		s.offset -= int32(op&0x3f<<2 + 4)
	case op < 0x90: // pop any of r4 to r15
		registers := (op&0xf<<8 | uint32(c.U8())) << 4
		if registers == 0 { // refuses to unwind
			return cfi.ErrNoEntry
		}
		s.pop(registers)
	case op < 0xa0: // copy a register
		register := uint8(op & 0xf)
		if s.popped != 0 || register == sp || register == pc {
			return unsupported(op)
		}
		s.base, s.offset = register, 0
	case op < 0xb0: // pop a run from r4 on, and perhaps lr
		run := uint32(1)<<(op&7+1) - 1
		s.pop(run<<4 | op>>3&1<<lr)
	case op == 0xb1: // pop any of r0 to r3
		mask := c.U8()
		if mask == 0 || mask > 0xf {
			return unsupported(op)
		}
		s.pop(uint32(mask))
	case op == 0xb2: // move far up
		s.offset += int32(0x204 + c.ULEB()<<2)
	default:
		size, ok := coprocessorPopSize(op, c)
		if !ok {
			return unsupported(op)
		}
		s.offset += size
	}
	return nil
}

// coprocessorPopSize decodes a pop of floating-point or Wireless MMX registers, of which only the size matters.
func coprocessorPopSize(op uint32, c *cursor.Cursor) (size int32, ok bool) {
	switch {
	case op == 0xb3:
		return 8*int32(c.U8()&0xf+1) + 4, true
	case op >= 0xb8 && op < 0xc0:
		return 8*int32(op&7+1) + 4, true
	case op == 0xc6, op == 0xc8, op == 0xc9:
		return 8 * int32(c.U8()&0xf+1), true
	case op == 0xc7:
		mask := c.U8()
		return 4 * int32(bits.OnesCount8(mask)), mask != 0 && mask <= 0xf
	case op >= 0xc0 && op < 0xc6, op >= 0xd0 && op < 0xd8:
		return 8 * int32(op&7+1), true
	}
	return 0, false
}

func unsupported(op uint32) error {
	return fmt.Errorf(".ARM.exidx: instruction %#x: %w", op, cfi.ErrUnsupported)
}
