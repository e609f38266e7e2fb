package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/profile"
)

// A description can be wrong: hand-written code has hand-written tables, and tools that rewrite
// a binary leave some stale. When a step leads to nonsense, this file looks for another way to take it.

// blamesDescription reports whether a wrong description of the last frame would explain the stop.
func blamesDescription(s profile.Stop) bool {
	switch s {
	case profile.FalseRoot, profile.MapMissing, profile.MemoryUnreadable, profile.StackBelowSP,
		profile.RepeatedFrame, profile.BadELF, profile.Unsupported:
		return true
	}
	return false
}

// retry goes on from the last of the frames for as long as there is another way. The stack begins at frames[first].
func (u *Unwinder) retry(frames []Frame, first int, s *Snapshot, result Result) ([]Frame, Result) {
	t := &u.thread
	t.start(s, first)
	from := first // the frame that t is at
	for blamesDescription(result.Stop) && len(frames) > from {
		last := len(frames) - 1
		other := u.otherPlan(frames[last].Site)
		mayBeLeaf := last == first || frames[last].Origin == Interrupted
		if other == nil && !mayBeLeaf {
			break
		}
		// The failed step has spoiled the registers. Walking again is rare, and saving them at each step would not be.
		u.walk(frames[:from], last)
		if !u.stepOtherwise(frames, other) {
			break
		}
		from = len(frames)
		resume := *t
		frames, result = u.walk(frames, first+MaxDepth)
		if blamesDescription(result.Stop) {
			*t = resume
		}
	}
	return frames, result
}

// stepOtherwise steps from the last of the frames by another table, or else as from
// a helper that was just called. It reports whether that led to a return address.
func (u *Unwinder) stepOtherwise(frames []Frame, other *plan) bool {
	t := &u.thread
	t.catchUp(frames, &u.table)
	t.regsAt = len(frames)
	t.realignedFPs = t.realignedFPs[:0]
	if other != nil {
		before := *t
		if t.stepGeneral(other) == proceed && u.isReturnAddress(cpu.ReturnAddress(t.pc.value), mustShowCall) {
			return true
		}
		*t = before
	}
	return t.pc.isInstruction() && u.isInCalledHelper() && u.guessLeaf(frames)
}

// isInCalledHelper reports whether the word at the stack pointer returns from a direct call
// to just before the pc. Interpreters in assembly have one description for themselves and their helpers.
func (u *Unwinder) isInCalledHelper() bool {
	const longestHelper = 256
	t := &u.thread
	caller, ok := t.leafCaller()
	if !ok {
		return false
	}
	call, ok := u.directCallBefore(caller.pc)
	return ok && t.pc.next()-call.target < longestHelper
}

// otherPlan returns the plan of a table that disagrees with the description in use, or nil.
func (u *Unwinder) otherPlan(id SiteID) *plan {
	other, known := u.otherPlans[id]
	if known {
		return other
	}
	if site := u.table.site(id); site.Module != nil {
		tryReading(func() { other = site.Module.otherPlan(site.Offset, u.thread.arch) })
	}
	u.otherPlans[id] = other
	return other
}

func (m *Module) otherPlan(offset cpu.FileOffset, a *arch) *plan {
	im, address, stop := m.locate(offset)
	if stop != proceed || im.arch != a.Arch {
		return nil
	}
	if _, isGo := im.goFunction(address); isGo { // its table is the one that the program itself relies on
		return nil
	}
	var used cfi.Row
	if d := m.describe(offset, a, &used); d.row != nil && d.row.Signal {
		return nil
	}
	if p := im.planOtherThan(&used, address); p != nil {
		return p
	}
	for _, debug := range m.debugFiles() {
		if p := debug.planOtherThan(&used, address); p != nil {
			return p
		}
	}
	return nil
}

// planOtherThan returns the plan of the image's first table that has another row for an address, or nil.
func (im *image) planOtherThan(used *cfi.Row, address uint64) *plan {
	var row cfi.Row
	for _, table := range im.cfiTables() {
		d := fromTable(table, address, &row)
		if d.row != nil && (row.CFA != used.CFA || row.Registers != used.Registers) {
			return d.plan()
		}
	}
	return nil
}
