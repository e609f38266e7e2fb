package pe

import (
	"encoding/binary"
	"errors"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/cursor"
)

// columns gives DWARF's number for each of x64's own.
var columns = [16]uint8{0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15}

const columnSP, columnReturn = 7, 16

// maxFrameSize keeps the sums of offsets within 32 bits.
const maxFrameSize = 1 << 30

// The operations of a prologue.
const (
	opPush = iota
	opAllocateLarge
	opAllocateSmall
	opSetFrame
	opSave
	opSaveFar
	opEpilogue
	opSpare
	opSaveVector
	opSaveVectorFar
	opMachineFrame
)

// A frame is built by undoing a prologue. Its offsets count from the stack pointer after that prologue.
type frame struct {
	depth             int32
	saved             [16]cfi.Rule
	fromBase          [16]bool // the offset counts from base instead
	base, pointerAt   int32
	pointer           uint8 // the frame register, once it is set
	interruptedCaller bool
}

func (fr *frame) push(register uint8) {
	fr.saved[register], fr.fromBase[register] = cfi.Rule{Kind: cfi.Offset, Offset: fr.depth}, false
	fr.depth += 8
}

// Row describes the x64 frame at address, which is a sampled instruction or the last byte of a call.
func (f *File) Row(address uint32, row *cfi.Row) error {
	function, ok := f.Function(address)
	if !ok {
		return cfi.ErrNoEntry
	}
	fr, inEpilogue := f.epilogue(address)
	if !inEpilogue || f.EndsInCall(address+1) {
		var err error
		if fr, err = f.prologue(function, address); err != nil {
			return err
		}
	}
	cfa := fr.depth + 8
	*row = cfi.Row{CFA: cfi.Rule{Kind: cfi.Register, Register: columnSP, Offset: cfa}, ReturnColumn: columnReturn, Start: uint64(function.Start), End: uint64(function.End)}
	if fr.pointer != 0 {
		row.CFA.Register, row.CFA.Offset = columns[fr.pointer], cfa-fr.pointerAt
	}
	for register, rule := range fr.saved {
		if fr.fromBase[register] {
			rule.Offset += fr.base
		}
		if rule.Kind == cfi.Offset {
			row.Registers[columns[register]] = cfi.Rule{Kind: cfi.Offset, Offset: rule.Offset - cfa}
		}
	}
	if row.Registers[columnReturn] = (cfi.Rule{Kind: cfi.Offset, Offset: -8}); fr.interruptedCaller {
		row.Signal, row.Registers[columnSP] = true, cfi.Rule{Kind: cfi.Offset, Offset: 16}
	}
	return nil
}

func (f *File) prologue(function Function, address uint32) (fr frame, err error) {
	done := address - function.Start
	for range maxChain {
		info, err := f.unwindInfo(function)
		if err != nil {
			return fr, err
		}
		if err := fr.undo(&info, done); err != nil || !info.chained {
			return fr, err
		}
		function, done = info.parent, 1<<8
	}
	return fr, errors.New("unwind information is chained in a loop")
}

// undo reverses the operations that end within the first done bytes.
func (fr *frame) undo(info *unwindInfo, done uint32) error {
	c := cursor.New(info.codes)
	for c.More() {
		end, code := c.U8(), c.U8()
		op, argument, amount := code&15, code>>4, int32(0)
		switch {
		case op > opMachineFrame, op == opEpilogue && info.version == 1, op == opSetFrame && info.frameRegister == 0,
			argument > 1 && (op == opAllocateLarge || op == opMachineFrame):
			return cfi.ErrUnsupported
		case op == opSaveVector:
			c.Skip(2)
		case op == opSaveVectorFar, op == opSpare:
			c.Skip(4)
		case op == opSave, op == opAllocateLarge && argument == 0:
			amount = 8 * int32(c.U16())
		case op == opSaveFar, op == opAllocateLarge:
			amount = int32(c.U32())
		case op == opAllocateSmall:
			amount = 8*int32(argument) + 8
		}
		if uint32(amount) > maxFrameSize || fr.depth > maxFrameSize-amount {
			return cfi.ErrUnsupported
		}
		if uint32(end) > done && done < uint32(info.prologueSize) {
			continue
		}
		switch op {
		case opPush:
			fr.push(argument)
		case opAllocateLarge, opAllocateSmall:
			fr.depth += amount
		case opSetFrame:
			fr.pointer, fr.base, fr.pointerAt = info.frameRegister, fr.depth, fr.depth+info.frameOffset
		case opSave, opSaveFar:
			fr.saved[argument], fr.fromBase[argument] = cfi.Rule{Kind: cfi.Offset, Offset: amount}, true
		case opMachineFrame:
			fr.depth, fr.interruptedCaller = fr.depth+8*int32(argument), true
		}
	}
	return c.Err("unwind codes")
}

// epilogue recognises pops that lead to a return or a tail call. Until the first pop, the prologue's description holds.
func (f *File) epilogue(address uint32) (fr frame, ok bool) {
	const rex, rexWide, rexHigh, pop = 0x40, 8, 1, 0x58
	for c := cursor.New(f.BytesAt(address)); c.More() && fr.depth <= 8*16; {
		op, prefix := c.U8(), uint8(0)
		if op&0xf0 == rex || op == 0xf3 || op == 0xf2 {
			prefix, op = op, c.U8()
		}
		var distance int32
		switch {
		case op&^7 == pop && prefix < 0xf0:
			fr.push(op&7 | prefix&rexHigh<<3)
			continue
		case op == 0xc3, op == 0xc2:
			return fr, true
		case op == 0xff: // without the prefix, a jump through a register is a switch
			operand := c.U8()
			return fr, operand == 0x25 || operand&0x38 == 0x20 && prefix&^7 == rex|rexWide
		case op == 0xe9:
			distance = int32(c.U32())
		case op == 0xeb:
			distance = int32(int8(c.U8()))
		default:
			return fr, false
		}
		// A jump is a tail call if it leads to where no frame has been set up.
		target := address + uint32(c.Pos()) + uint32(distance)
		function, described := f.Function(target)
		if !described {
			return fr, true
		}
		there, err := f.prologue(function, target)
		return fr, err == nil && there.depth == 0
	}
	return fr, false
}

// EndsInCall reports whether the x64 code just before address is a call.
func (f *File) EndsInCall(address uint32) bool {
	for length := uint32(2); length <= 7; length++ {
		code := f.BytesAt(address - length)
		switch {
		case uint32(len(code)) < length:
		case length == 5 && code[0] == 0xe8 && address+binary.LittleEndian.Uint32(code[1:]) < f.Size:
			return true
		case code[0] == 0xff && code[1]&0x38 == 0x10 && operandSize(code[1:length]) == length-1:
			return true
		}
	}
	return false
}

// operandSize returns the length of a ModRM byte with what follows from it.
func operandSize(code []byte) uint32 {
	mode, base := code[0]>>6, code[0]&7
	size := [...]uint32{1, 2, 5, 1}[mode]
	if base == 4 && mode != 3 {
		size, base = size+1, code[min(len(code)-1, 1)]&7
	}
	if mode == 0 && base == 5 {
		size += 4
	}
	return size
}
