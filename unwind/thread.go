package unwind

import (
	"encoding/binary"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/profile"
)

const (
	assumedStackSize = 8 << 20   // when the stack's mapping is unknown
	belowSPWindow    = 128 << 10 // how far under the stack pointer still counts as the stack
)

// A thread is the state of one unwind.
type thread struct {
	arch   *arch
	pc     framePC
	sp, fp uint64
	// maySkipCaller is set once a step has followed a frame pointer that may have been the caller's.
	maySkipCaller bool
	wantsBytecode bool

	stack      []byte
	stackStart uint64
	memory     []Region
	codeMask   uint64 // the bits of a saved return address that belong to the address
	space      AddressSpace
	failedAt   uint64 // the address that the last failure was about, or 0

	// Simple steps leave regs behind: it is as it was in the frame with the index regsAt.
	regs   cpu.Regs
	regsAt int
	// The frame pointer of each realigned frame since then, to which its saved registers are relative.
	realignedFPs []uint64
}

// start puts the thread at the sampled frame, which will have the index firstFrame.
func (t *thread) start(s *Snapshot, firstFrame int) profile.Stop {
	t.arch = archOf(s.Regs.Arch)
	if t.arch == nil {
		return profile.Unsupported
	}
	pc, hasPC := s.Regs.Get(t.arch.PC)
	sp, hasSP := s.Regs.Get(t.arch.SP)
	if !hasPC || !hasSP {
		return profile.NoRegisters
	}

	t.codeMask = t.arch.wordMask
	if t.arch == arm64 {
		t.codeMask = arm64CodeMask(s, sp)
		pc = withoutSignature(pc, t.codeMask, &s.Space)
	}
	t.stack = s.Stack
	t.stackStart = sp
	t.memory = s.Memory
	t.space = s.Space
	t.wantsBytecode = s.Bytecode

	t.regs = s.Regs
	t.regsAt = firstFrame
	t.realignedFPs = t.realignedFPs[:0]
	t.pc = sampledAt(cpu.InstructionAddress(pc))
	t.sp = sp
	t.fp = t.framePointer()
	t.failedAt = 0
	t.maySkipCaller = false
	return proceed
}

func (t *thread) framePointer() uint64 {
	if fp, known := t.regs.Get(t.arch.FP); known {
		return fp
	}
	return 0
}

// loadFromStack reads eight bytes from the copy of the stack. It is small enough to be inlined.
func (t *thread) loadFromStack(address uint64) (uint64, bool) {
	at := address - t.stackStart
	if size := uint64(len(t.stack)); at >= size || size-at < 8 {
		return 0, false
	}
	return binary.LittleEndian.Uint64(t.stack[at : at+8]), true
}

// load reads a word.
func (t *thread) load(address uint64) (uint64, bool) {
	if value, ok := t.loadFromStack(address); ok {
		return value & t.arch.wordMask, true
	}
	return t.Load(address, t.arch.WordSize)
}

// returnAddress makes a return address of a word from the stack or from a register.
func (t *thread) returnAddress(word uint64) cpu.ReturnAddress {
	return cpu.ReturnAddress(word & t.codeMask)
}

func (t *thread) loadReturnAddress(slot uint64) (cpu.ReturnAddress, bool) {
	word, ok := t.load(slot)
	return t.returnAddress(word), ok
}

// fetch is load with the reason for a failure.
func (t *thread) fetch(address uint64) (uint64, profile.Stop) {
	if value, ok := t.load(address); ok {
		return value, proceed
	}
	return 0, t.unreadable(address)
}

// Load implements cfi.Frame.
func (t *thread) Load(address uint64, size int) (uint64, bool) {
	stack := Region{Start: t.stackStart, Data: t.stack}
	if value, ok := stack.load(address, size); ok {
		return value, true
	}
	for _, region := range t.memory {
		if value, ok := region.load(address, size); ok {
			return value, true
		}
	}
	t.failedAt = address
	return 0, false
}

func (r Region) load(address uint64, size int) (uint64, bool) {
	c := cursor.At(r.Data, address-r.Start)
	value := c.Uint(size)
	return value, !c.Failed()
}

// Register implements cfi.Frame.
func (t *thread) Register(column uint64) (uint64, bool) {
	return t.regs.Get(uint8(min(column, cpu.NoRegister)))
}

// unreadable says what a failed read means.
func (t *thread) unreadable(address uint64) profile.Stop {
	t.failedAt = address
	if address < t.stackStart {
		if t.stackStart-address <= belowSPWindow {
			return profile.StackBelowSP
		}
		return profile.MemoryUnreadable
	}
	size := uint64(assumedStackSize)
	if stack, known := t.space.Find(t.stackStart); known {
		size = stack.End - t.stackStart
	}
	if address-t.stackStart < size {
		return profile.StackTruncated
	}
	return profile.MemoryUnreadable
}
