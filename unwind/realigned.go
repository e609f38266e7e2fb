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
	atFP := func(r recovery) bool { return r.stored && r.Kind == cfi.Register && r.Register == layout.FP }
	for _, r := range p.saved {
		switch {
		case r.column == p.returnColumn && r.Offset == int32(int16(r.Offset)):
		case !atFP(r), r.column == layout.SP, r.column == layout.FP && r.Offset != 0:
			return false
		}
	}
	return atFP(p.cfa) && p.restores>>layout.FP&1 != 0
}

func (t *thread) stepRealigned(r rule) profile.Stop {
	cfa, stop := t.fetch(t.fp + uint64(r.cfaOffset))
	if stop != proceed {
		return stop
	}
	pc, stop := t.fetch(cfa + uint64(r.returnOffset))
	if pc &= t.codeMask; stop != proceed {
		return stop
	} else if pc == t.pc && cfa == t.sp {
		return profile.RepeatedFrame
	}
	t.realignedFPs = append(t.realignedFPs, t.fp)
	t.fp, _ = t.load(t.fp)
	t.pc, t.sp, t.exact = pc, cfa, false
	return proceed
}
