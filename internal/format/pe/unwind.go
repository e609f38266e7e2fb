package pe

import (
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
	depth     int32 // of the return address, once all is undone
	saved     [16]savedRegister
	pointer   uint8 // the frame register, once it is set
	pointerAt int32 // where that points
	base      int32 // where the stack pointer was when it was set
	// interruptedCaller is set if the processor made the frame, for an interrupt or an exception.
	interruptedCaller bool
}

type savedRegister struct {
	how    saving
	offset int32
}

type saving uint8

const (
	notSaved saving = iota
	pushed
	stored // its offset counts from the frame's base
)

func (fr *frame) push(register uint8) {
	fr.saved[register] = savedRegister{how: pushed, offset: fr.depth}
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
		fr, err = f.prologue(function, address)
		if err != nil {
			return err
		}
	}
	*row = cfi.Row{ReturnColumn: columnReturn, Start: uint64(function.Start), End: uint64(function.End)}
	fr.describe(row)
	return nil
}

// describe fills in the rules of a row. They count from the CFA, the caller's stack pointer.
func (fr *frame) describe(row *cfi.Row) {
	cfa := fr.depth + 8
	row.CFA = cfi.Rule{Kind: cfi.Register, Register: columnSP, Offset: cfa}
	if fr.pointer != 0 {
		row.CFA = cfi.Rule{Kind: cfi.Register, Register: columns[fr.pointer], Offset: cfa - fr.pointerAt}
	}
	for register, saved := range fr.saved {
		if saved.how == stored {
			saved.offset += fr.base
		}
		if saved.how != notSaved {
			row.Registers[columns[register]] = cfi.Rule{Kind: cfi.Offset, Offset: saved.offset - cfa}
		}
	}
	row.Registers[columnReturn] = cfi.Rule{Kind: cfi.Offset, Offset: -8}
	if fr.interruptedCaller {
		row.Signal = true
		row.Registers[columnSP] = cfi.Rule{Kind: cfi.Offset, Offset: 16}
	}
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
		function = info.parent
		done = 1 << 8 // more than any prologue has
	}
	return fr, errors.New("unwind information is chained in a loop")
}

// An unwindCode describes one instruction of a prologue.
type unwindCode struct {
	end      uint8 // of the instruction, from the start of the function
	op       uint8
	argument uint8
	amount   int32 // the size or the offset that it states
}

func readUnwindCode(c *cursor.Cursor) unwindCode {
	code := unwindCode{end: c.U8()}
	opAndArgument := c.U8()
	code.op = opAndArgument & 15
	code.argument = opAndArgument >> 4
	switch {
	case code.op == opSaveVector:
		c.Skip(2)
	case code.op == opSaveVectorFar, code.op == opSpare:
		c.Skip(4)
	case code.op == opSave, code.op == opAllocateLarge && code.argument == 0:
		code.amount = 8 * int32(c.U16())
	case code.op == opSaveFar, code.op == opAllocateLarge:
		code.amount = int32(c.U32())
	case code.op == opAllocateSmall:
		code.amount = 8*int32(code.argument) + 8
	}
	return code
}

func (code unwindCode) isValidIn(info *unwindInfo) bool {
	switch code.op {
	case opEpilogue:
		return info.version != 1
	case opSetFrame:
		return info.frameRegister != 0
	case opAllocateLarge, opMachineFrame:
		return code.argument <= 1
	}
	return code.op < opMachineFrame
}

// undo reverses the operations that end within the first done bytes.
func (fr *frame) undo(info *unwindInfo, done uint32) error {
	c := cursor.New(info.codes)
	for c.More() {
		code := readUnwindCode(&c)
		isTooLarge := uint32(code.amount) > maxFrameSize || fr.depth > maxFrameSize-code.amount
		if isTooLarge || !code.isValidIn(info) {
			return cfi.ErrUnsupported
		}
		if uint32(code.end) > done && done < uint32(info.prologueSize) {
			continue
		}
		switch code.op {
		case opPush:
			fr.push(code.argument)
		case opAllocateLarge, opAllocateSmall:
			fr.depth += code.amount
		case opSetFrame:
			fr.pointer = info.frameRegister
			fr.pointerAt = fr.depth + info.frameOffset
			fr.base = fr.depth
		case opSave, opSaveFar:
			fr.saved[code.argument] = savedRegister{how: stored, offset: code.amount}
		case opMachineFrame:
			fr.depth += 8 * int32(code.argument) // an error code may have been pushed too
			fr.interruptedCaller = true
		}
	}
	return c.Err("unwind codes")
}
