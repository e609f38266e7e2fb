package unwind

import (
	"errors"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/profile"
)

// This file holds the steps that need all of a thread's registers.

// catchUp brings regs up to the last of the frames, by loading what the simple steps passed over.
func (t *thread) catchUp(frames []Frame, table *siteTable) {
	// The latest frame to save a register has its value. The frame pointer and the pc are up to date.
	done := registerSet(0).with(t.arch.FP).with(t.arch.PC)
	for i := len(frames) - 2; i >= t.regsAt; i-- {
		p := table.plan(frames[i].Site, t.arch)
		if p.cfa.stored && len(t.realignedFPs) > 0 {
			last := len(t.realignedFPs) - 1
			t.regs.Put(t.arch.FP, t.realignedFPs[last])
			t.realignedFPs = t.realignedFPs[:last]
		}
		if p.restores&^done == 0 {
			continue
		}
		for k := range p.saved {
			if saved := &p.saved[k]; !done.has(saved.column) {
				t.restore(&t.regs, p, saved, frames[i+1].SP, frames[i].SP)
			}
		}
		done |= p.restores
	}
	t.regs.Put(t.arch.PC, t.pc.value)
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
	caller.Put(r.column, value)
	if stop != proceed {
		caller.Known &^= 1 << r.column
	}
	return stop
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

// stepGeneral steps by a plan. The registers have to be up to date.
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
		stop := t.restore(&caller, p, saved, cfa, t.sp)
		if stop != proceed && (saved.column == p.returnColumn || saved.column == t.arch.SP) {
			return stop
		}
	}

	word, known := caller.Get(p.returnColumn)
	if !known {
		return profile.NoUnwindInfo
	}
	pc := returningTo(t.returnAddress(word))
	if p.signal {
		pc = interruptedAt(pc.next())
	}
	sp := caller.Values[t.arch.SP] & t.arch.wordMask
	if pc.value == t.pc.value && sp == t.sp {
		return profile.RepeatedFrame
	}
	if t.pc.origin == Caller && !p.restores.has(p.returnColumn) { // its call has overwritten the link register
		return profile.NoUnwindInfo
	}
	t.regs = caller
	t.pc = pc
	t.sp = sp
	t.fp = t.framePointer()
	t.failedAt = 0
	return proceed
}
