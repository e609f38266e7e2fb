package unwind

import (
	"bytes"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/object"
)

// An arch is all that differs between processors.
type arch struct {
	cpu.Arch
	cpu.Layout
	instructionSet
	wordMask    uint64
	goPushSize  int32 // stack that Go's signal handler takes to save the link register
	trampolines []trampoline
}

// An instructionSet recognises the few pieces of machine code that the unwinder has to know.
type instructionSet interface {
	// startsCoroutine knows the code that glibc's makecontext makes a coroutine return to.
	startsCoroutine(code []byte) bool
	// stubDepth returns the bytes that a stub, through which a call goes to another
	// module, has pushed by the time it reaches address.
	stubDepth(stub object.Stub, address uint64) int32
	// inspect describes code that no table describes, from the function's
	// instructions before the address (nil if its start is unknown) and those from it on.
	inspect(a *arch, before, after []byte) description
	// endsInCall is given longestCall bytes.
	endsInCall(code []byte) bool
}

func archOf(a cpu.Arch) *arch {
	switch a {
	case cpu.AMD64:
		return amd64
	case cpu.ARM64:
		return arm64
	case cpu.ARM:
		return arm
	case cpu.X86:
		return x86
	}
	return nil
}

// hasLinkRegister reports whether a call leaves its return address in a register, and not on the stack.
func (a *arch) hasLinkRegister() bool { return a.LR != cpu.NoRegister }

// code returns the instructions at a code address, which on Arm may carry the Thumb bit.
func (a *arch) code(file object.File, address uint64) []byte {
	if a.Arch == cpu.ARM {
		address &^= thumbBit
	}
	return file.BytesAt(address)
}

// A trampoline is the code that a signal handler returns to. The kernel's frame
// is fixed, so it is known by its bytes; some C libraries describe it wrongly or not at all.
type trampoline struct {
	code   []byte
	starts []uint64 // offsets of its instructions
	row    *cfi.Row
}

// signalContext describes registers saved one after another from sp + offset.
func signalContext(layout cpu.Layout, offset int32, columns ...uint8) *cfi.Row {
	row := &cfi.Row{ReturnColumn: layout.PC, Signal: true}
	row.CFA = cfi.Rule{Kind: cfi.Register, Register: layout.SP}
	for i, column := range columns {
		if column != cpu.NoRegister {
			row.Registers[column] = cfi.Rule{Kind: cfi.Offset, Offset: offset + int32(i*layout.WordSize)}
		}
	}
	return row
}

// firstColumns returns the register numbers below n.
func firstColumns(n uint8) (columns []uint8) {
	for column := range n {
		columns = append(columns, column)
	}
	return columns
}

// signalRow returns the row of the trampoline that code starts with, or nil.
func (a *arch) signalRow(code []byte) *cfi.Row {
	for _, t := range a.trampolines {
		if bytes.HasPrefix(code, t.code) {
			return t.row
		}
	}
	return nil
}

// isPlanted reports whether code is returned to without having made a call.
func (a *arch) isPlanted(code []byte) bool {
	return a.signalRow(code) != nil || a.startsCoroutine(code)
}

// signalRowAround is signalRow for an address at any instruction of the trampoline,
// or just after it, which is the pc while the kernel runs its system call.
func (a *arch) signalRowAround(im *image, address uint64) *cfi.Row {
	for _, t := range a.trampolines {
		for _, start := range t.starts {
			if !bytes.HasPrefix(a.code(im.File, address-start), t.code) {
				continue
			}
			end := address - start + uint64(len(t.code))
			next, named := im.Symbols().Find(address)
			isNextFunction := start >= uint64(len(t.code)) && named && next.Address >= end
			if !isNextFunction {
				return t.row
			}
		}
	}
	return nil
}

// leafRow describes code that has only pushed some bytes since it was called.
func (a *arch) leafRow(pushed int32) cfi.Row {
	row := cfi.Row{CFA: cfi.Rule{Kind: cfi.Register, Register: a.SP, Offset: pushed}, ReturnColumn: a.LR}
	if !a.hasLinkRegister() {
		row.CFA.Offset += int32(a.WordSize)
		row.ReturnColumn = a.PC
		row.Registers[a.PC] = cfi.Rule{Kind: cfi.Offset, Offset: -int32(a.WordSize)}
	}
	return row
}
