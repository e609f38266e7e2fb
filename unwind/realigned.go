package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/profile"
)

// gcc describes a function that realigns its stack by expressions, which all start from the frame pointer.
// Every main on 32-bit x86 is one, so they get a simple step of their own.

// realigns reports whether a plan has that form.
func (p *plan) realigns(layout cpu.Layout) bool {
	for _, r := range p.saved {
		if r.column == p.returnColumn && fitsRule(r.Offset) {
			continue
		}
		movesFP := r.column == layout.FP && r.Offset != 0
		if !r.isStoredFrom(layout.FP) || r.column == layout.SP || movesFP {
			return false
		}
	}
	return p.cfa.isStoredFrom(layout.FP) && p.restores.has(layout.FP)
}

// isStoredFrom reports whether the value lies at a fixed distance from where a register points.
func (r *recovery) isStoredFrom(register uint8) bool {
	return r.stored && r.Kind == cfi.Register && r.Register == register
}

func (t *thread) stepRealigned(r *rule) profile.Stop {
	cfa, stop := t.fetch(t.fp + uint64(r.cfaOffset))
	if stop != proceed {
		return stop
	}
	word, stop := t.fetch(cfa + uint64(r.returnOffset))
	if stop != proceed {
		return stop
	}
	caller := returningTo(t.returnAddress(word))
	if caller.value == t.pc.value && cfa == t.sp {
		return profile.RepeatedFrame
	}
	t.realignedFPs = append(t.realignedFPs, t.fp)
	t.fp, _ = t.load(t.fp)
	t.pc = caller
	t.sp = cfa
	return proceed
}
