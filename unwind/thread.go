package unwind

import (
	"encoding/binary"
	"errors"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/profile"
)

const (
	assumedStackSize = 8 << 20   // when the stack's mapping is unknown
	belowSPWindow    = 128 << 10 // how far under the stack pointer still counts as the stack
)

// A thread is the state of one unwind.
type thread struct {
	arch        *arch
	pc, sp, fp  uint64
	bytecode    bool
	interrupted bool // pc comes from a signal's context, if it is exact
	exact       bool // pc is not a return address
	// maySkipCaller is set once a step has followed a frame pointer that may have been the caller's.
	maySkipCaller bool

	stack      []byte
	stackStart uint64
	memory     []Region
	codeMask   uint64
	space      AddressSpace
	failedAt   uint64

	// Simple steps leave regs behind: it is as it was in the frame with the index regsAt.
	regs   cpu.Regs
	regsAt int
	// The frame pointer of each realigned frame since then, to which its saved registers are relative.
	realignedFPs []uint64
}

func (t *thread) start(s *Snapshot, firstFrame int) profile.Stop {
	if t.arch = archOf(s.Regs.Arch); t.arch == nil {
		return profile.Unsupported
	}
	pc, hasPC := s.Regs.Get(t.arch.PC)
	sp, hasSP := s.Regs.Get(t.arch.SP)
	if !hasPC || !hasSP {
		return profile.NoRegisters
	}
	t.regs, t.regsAt, t.failedAt, t.interrupted, t.realignedFPs = s.Regs, firstFrame, 0, false, t.realignedFPs[:0]
	t.maySkipCaller = false
	if t.codeMask = t.arch.wordMask; t.arch == arm64 {
		t.codeMask = arm64CodeMask(s, sp)
		if _, mapped := s.Space.Find(pc & t.codeMask); mapped {
			pc &= t.codeMask // a crash can leave a signature in the pc itself
		}
	}
	t.pc, t.sp, t.fp, t.exact = pc, sp, t.framePointer(), true
	t.stack, t.stackStart, t.space, t.memory, t.bytecode = s.Stack, sp, s.Space, s.Memory, s.Bytecode
	return proceed
}

func (t *thread) framePointer() uint64 {
	if fp, known := t.regs.Get(t.arch.FP); known {
		return fp
	}
	return 0
}

// load reads a word.
func (t *thread) load(address uint64) (uint64, bool) {
	if at := address - t.stackStart; at < uint64(len(t.stack)) && uint64(len(t.stack))-at >= 8 {
		return binary.LittleEndian.Uint64(t.stack[at:]) & t.arch.wordMask, true
	}
	return t.Load(address, t.arch.WordSize)
}

// Load implements cfi.Frame.
func (t *thread) Load(address uint64, size int) (uint64, bool) {
	for region, others := (Region{t.stackStart, t.stack}), t.memory; ; region, others = others[0], others[1:] {
		c := cursor.At(region.Data, address-region.Start)
		if value := c.Uint(size); !c.Failed() {
			return value, true
		}
		if len(others) == 0 {
			t.failedAt = address
			return 0, false
		}
	}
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

// catchUp brings regs up to the last of the frames, by loading what the simple steps passed over.
func (t *thread) catchUp(frames []Frame, table *siteTable) {
	// The latest frame to save a register has its value. The frame pointer and the pc are up to date.
	done := uint64(1)<<t.arch.FP | 1<<t.arch.PC
	for i := len(frames) - 2; i >= t.regsAt; i-- {
		p := table.plan(frames[i].Site, t.arch)
		if last := len(t.realignedFPs) - 1; p.cfa.stored && last >= 0 {
			t.regs.Put(t.arch.FP, t.realignedFPs[last])
			t.realignedFPs = t.realignedFPs[:last]
		}
		if p.restores&^done == 0 {
			continue
		}
		for k := range p.saved {
			if saved := &p.saved[k]; done>>saved.column&1 == 0 {
				t.restore(&t.regs, p, saved, frames[i+1].SP, frames[i].SP)
			}
		}
		done |= p.restores
	}
	t.regs.Put(t.arch.PC, t.pc)
	t.regs.Put(t.arch.SP, t.sp)
	t.regs.Put(t.arch.FP, t.fp)
}

// restore sets one register of the caller, or marks it unknown.
func (t *thread) restore(caller *cpu.Regs, p *plan, r *recovery, cfa, sp uint64) profile.Stop {
	value, stop := t.evaluate(r, cfa)
	if stop == proceed && r.stored {
		if value < sp && sp-value <= belowSPWindow && r.column != p.returnColumn {
			return proceed // popped already, as in a simple step
		}
		value, stop = t.fetch(value)
	}
	if caller.Put(r.column, value); stop != proceed {
		caller.Known &^= 1 << r.column
	}
	return stop
}

func (t *thread) fetch(address uint64) (uint64, profile.Stop) {
	if value, ok := t.load(address); ok {
		return value, proceed
	}
	return 0, t.unreadable(address)
}

// evaluate returns a value or, for a stored one, its address.
func (t *thread) evaluate(r *recovery, cfa uint64) (uint64, profile.Stop) {
	switch r.Kind {
	case cfi.ValOffset:
		return cfa + uint64(r.Offset), proceed
	case cfi.Register:
		if value, known := t.regs.Get(r.Register); known {
			return value + uint64(r.Offset), proceed
		}
	case cfi.ValExpression:
		t.failedAt = 0
		value, err := cfi.Evaluate(r.expression, cfa, t.arch.WordSize, t)
		switch {
		case err == nil:
			return value, proceed
		case !errors.Is(err, cfi.ErrUnknownValue):
			return 0, profile.Unsupported
		case t.failedAt != 0:
			return 0, t.unreadable(t.failedAt)
		}
	}
	return 0, profile.NoUnwindInfo
}

func (t *thread) stepGeneral(p *plan) profile.Stop {
	cfa, stop := t.evaluate(&p.cfa, 0)
	if stop == proceed && p.cfa.stored {
		cfa, stop = t.fetch(cfa)
	}
	if stop != proceed {
		return stop
	}
	caller := t.regs
	caller.Put(t.arch.SP, cfa)
	for i := range p.saved {
		saved := &p.saved[i]
		if stop := t.restore(&caller, p, saved, cfa, t.sp); stop != proceed && (saved.column == p.returnColumn || saved.column == t.arch.SP) {
			return stop
		}
	}
	pc, known := caller.Get(p.returnColumn)
	pc, sp := pc&t.codeMask, caller.Values[t.arch.SP]&t.arch.wordMask
	switch {
	case known && pc == t.pc && sp == t.sp:
		return profile.RepeatedFrame
	case !known, !t.exact && p.restores>>p.returnColumn&1 == 0: // a call has overwritten the link register
		return profile.NoUnwindInfo
	}
	t.regs, t.failedAt, t.interrupted = caller, 0, p.signal
	t.pc, t.sp, t.fp, t.exact = pc, sp, t.framePointer(), p.signal
	return proceed
}
