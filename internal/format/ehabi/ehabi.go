// Package ehabi reads the unwind tables of 32-bit Arm, .ARM.exidx and .ARM.extab,
// and translates them into rows of call frame information.
package ehabi

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"sort"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/cursor"
)

// Register numbers.
const (
	sp = 13
	lr = 14
	pc = 15
)

// A Table is the index of one file. Goroutines may share it.
type Table struct {
	Index cfi.Section
	// BytesAt returns the file's bytes from an address on.
	BytesAt func(address uint64) []byte
}

// target follows a 31-bit offset from the address of its own word.
func target(at uint64, word uint32) uint64 { return uint64(uint32(at) + uint32(int32(word<<1)>>1)) }

// Row fills row with what the table says of the function at address. That holds
// at its calls, but not in its prologue or epilogue: see ExactRow.
func (t *Table) Row(address uint64, row *cfi.Row) error {
	const cannotUnwind, compact = 1, 1 << 31
	word := func(i int) (at uint64, value uint32) {
		return t.Index.Address + uint64(4*i), binary.LittleEndian.Uint32(t.Index.Data[4*i:])
	}
	count := len(t.Index.Data) / 8
	after := sort.Search(count, func(i int) bool { return target(word(2*i))&^1 > address })
	if after == 0 {
		return cfi.ErrNoEntry
	}
	*row = cfi.Row{Start: address, End: address + 1} // the linker merges neighbours, so an entry is not a function
	at, first := word(2*after - 1)
	var rest cursor.Cursor
	switch {
	case first == cannotUnwind: // which is also what the linker says of code that came without a table
		return cfi.ErrNoEntry
	case first&compact == 0:
		rest = cursor.New(t.BytesAt(target(at, first)))
		first = rest.U32()
	}
	// Instructions fill words from the high byte down, after a header that depends on the personality routine.
	header, words := 1, uint32(0)
	switch personality := first >> 24 & 0x7f; {
	case first&compact == 0:
		first = rest.U32()
		words = first >> 24
	case personality == 1 || personality == 2:
		header, words = 2, first>>16&0xff
	case personality != 0:
		return fmt.Errorf(".ARM.exidx: personality routine %d: %w", personality, cfi.ErrUnsupported)
	}
	code := binary.BigEndian.AppendUint32(make([]byte, 0, 32), first)[header:]
	for range words {
		code = binary.BigEndian.AppendUint32(code, rest.U32())
	}
	if err := rest.Err(".ARM.extab"); err != nil {
		return err
	}
	return translate(code, row)
}

func unsupported(op uint32) error {
	return fmt.Errorf(".ARM.exidx: instruction %#x: %w", op, cfi.ErrUnsupported)
}

// translate runs the instructions of section 10.3 of the EHABI, with the virtual stack pointer as a register plus an offset.
func translate(code []byte, row *cfi.Row) error {
	base, offset, popped := uint8(sp), int32(0), uint32(0)
	pop := func(registers uint32) {
		for r := range 16 {
			if registers>>r&1 != 0 {
				row.Registers[r] = cfi.Rule{Kind: cfi.Offset, Offset: offset}
				offset += 4
			}
		}
		popped |= registers
	}
	c := cursor.New(code)
	for finished := false; c.More() && !finished; {
		switch op := uint32(c.U8()); {
		case op == 0xb0:
			finished = true
		case popped>>sp&1 != 0: // the rest would count from a loaded address, which a row cannot say
			return unsupported(op)
		case op < 0x40:
			offset += int32(op<<2 + 4)
		case op < 0x80:
			offset -= int32(op&0x3f<<2 + 4)
		case op < 0x90:
			registers := (op&0xf<<8 | uint32(c.U8())) << 4
			if registers == 0 { // refuses to unwind
				return cfi.ErrNoEntry
			}
			pop(registers)
		case op < 0xa0 && popped == 0 && op&0xf != sp && op&0xf != pc:
			base, offset = uint8(op&0xf), 0
		case op >= 0xa0 && op < 0xb0:
			pop((1<<(op&7+1)-1)<<4 | op>>3&1<<lr)
		case op == 0xb1, op == 0xc7: // r0 to r3, or the control registers of Wireless MMX
			switch mask := c.U8(); {
			case mask == 0 || mask > 0xf:
				return unsupported(op)
			case op == 0xb1:
				pop(uint32(mask))
			default:
				offset += 4 * int32(bits.OnesCount8(mask))
			}
		case op == 0xb2:
			offset += int32(0x204 + c.ULEB()<<2)
		case op == 0xb3: // the rest pop floating-point registers, of which only the size matters
			offset += 8*int32(c.U8()&0xf+1) + 4
		case op >= 0xb8 && op < 0xc0:
			offset += 8*int32(op&7+1) + 4
		case op == 0xc6, op == 0xc8, op == 0xc9:
			offset += 8 * int32(c.U8()&0xf+1)
		case op >= 0xc0 && op < 0xc6, op >= 0xd0 && op < 0xd8:
			offset += 8 * int32(op&7+1)
		default:
			return unsupported(op)
		}
	}
	row.CFA, row.ReturnColumn = cfi.Rule{Kind: cfi.Register, Register: base, Offset: offset}, lr
	for r := range 16 {
		if popped>>r&1 != 0 {
			row.Registers[r].Offset -= offset
		}
	}
	if popped>>pc&1 != 0 {
		row.ReturnColumn = pc
	}
	return c.Err(".ARM.exidx")
}
