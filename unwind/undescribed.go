package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
)

// stepUndescribed steps from the last of the frames without a table, and reports whether it had to guess.
func (u *Unwinder) stepUndescribed(frames []Frame, r rule) (stop profile.Stop, guessed bool) {
	t := &u.thread
	switch r.kind {
	case ruleStop:
		return r.stop, false
	case ruleUnseen:
		return u.stepUnseen(frames)
	case ruleLeafOrFramePointer:
		if t.exact && u.guess(frames) {
			return proceed, true
		}
		fallthrough
	case ruleFramePointer:
		if stop = u.followFramePointer(frames); stop != profile.NoUnwindInfo {
			return stop, false
		}
	}
	if t.exact && u.guess(frames) {
		return proceed, true
	}
	return profile.NoUnwindInfo, false
}

// isReturnAddress is the check on what no table vouches for.
func (u *Unwinder) isReturnAddress(address uint64, lenient bool) bool {
	code := u.recent.find(address - 1)
	return code != nil && code.module.followsCall(address+code.toOffset, u.thread.arch, lenient)
}

// justCalledFrom returns the return address of a function that has only just been called.
func (t *thread) justCalledFrom() (uint64, bool) {
	pc, ok := t.regs.Get(t.arch.LR)
	if t.arch.LR == cpu.NoRegister {
		pc, ok = t.load(t.sp)
	}
	return pc & t.codeMask, ok
}

// guess steps as if the function had only just been called.
func (u *Unwinder) guess(frames []Frame) bool {
	t := &u.thread
	pc, ok := t.justCalledFrom()
	if !ok || !u.isReturnAddress(pc, true) {
		return false
	}
	caller := position{pc, t.sp}
	if t.arch.LR == cpu.NoRegister {
		caller.sp += uint64(t.arch.WordSize)
	}
	t.enter(caller, len(frames))
	return true
}

// followFramePointer returns NoUnwindInfo if the register does not lead to a plausible caller.
func (u *Unwinder) followFramePointer(frames []Frame) profile.Stop {
	t := &u.thread
	word := uint64(t.arch.WordSize)
	if t.fp < t.sp || t.fp%word != 0 || t.arch == arm {
		return profile.NoUnwindInfo
	}
	fp, _ := t.load(t.fp)
	pc, ok := t.load(t.fp + word)
	if !ok {
		if t.unreadable(t.fp+word) == profile.StackTruncated {
			return profile.StackTruncated
		}
		t.failedAt = 0
		return profile.NoUnwindInfo
	}
	if pc &= t.codeMask; !u.isReturnAddress(pc, false) {
		return profile.NoUnwindInfo
	}
	t.regs.Known, t.regsAt = 0, len(frames) // the frame may have changed any register
	t.pc, t.sp, t.fp, t.exact = pc, t.fp+2*word, fp, false
	if t.arch == arm64 {
		u.alignWithFramePointer()
	}
	return proceed
}
