package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
)

// stepUndescribed steps from the last of the frames without a table, and reports whether it had to guess.
func (u *Unwinder) stepUndescribed(frames []Frame, kind ruleKind) (stop profile.Stop, guessed bool) {
	if kind == ruleUnseen {
		return u.stepUnseen(frames)
	}
	if kind == ruleLeafOrFramePointer && u.guessLeaf(frames) {
		return proceed, true
	}
	if kind != ruleLeafGuess {
		if stop := u.followFramePointer(frames); stop != profile.NoUnwindInfo {
			return stop, false
		}
	}
	if u.guessLeaf(frames) {
		return proceed, true
	}
	return profile.NoUnwindInfo, false
}

// A position is where a caller is in its code and on the stack.
type position struct {
	pc cpu.ReturnAddress
	sp uint64
}

// enter moves to a caller whose registers are all unchanged. Its frame will have the given index.
func (t *thread) enter(caller position, index int) {
	t.pc = returningTo(caller.pc)
	t.sp = caller.sp
	t.failedAt = 0
	t.regsAt = index
}

// leafCaller returns the caller of a function that has only just been called.
func (t *thread) leafCaller() (position, bool) {
	if t.arch.hasLinkRegister() {
		link, known := t.regs.Get(t.arch.LR)
		return position{pc: t.returnAddress(link), sp: t.sp}, known
	}
	pushed, ok := t.loadReturnAddress(t.sp)
	return position{pc: pushed, sp: t.sp + uint64(t.arch.WordSize)}, ok
}

// guessLeaf steps as if the function had only just been called, which one that is making a call has not.
func (u *Unwinder) guessLeaf(frames []Frame) bool {
	t := &u.thread
	if !t.pc.isInstruction() {
		return false
	}
	caller, ok := t.leafCaller()
	if !ok || !u.isReturnAddress(caller.pc, mayBeBlanked) {
		return false
	}
	t.enter(caller, len(frames))
	return true
}

// followFramePointer returns NoUnwindInfo if the register does not lead to a plausible caller.
// It points at the caller's frame pointer, above which lies the return address.
func (u *Unwinder) followFramePointer(frames []Frame) profile.Stop {
	t := &u.thread
	word := uint64(t.arch.WordSize)
	if t.fp < t.sp || t.fp%word != 0 || t.arch == arm {
		return profile.NoUnwindInfo
	}
	callerFP, _ := t.load(t.fp)
	returnSlot := t.fp + word
	returnTo, ok := t.loadReturnAddress(returnSlot)
	if !ok {
		if t.unreadable(returnSlot) == profile.StackTruncated {
			return profile.StackTruncated
		}
		t.failedAt = 0
		return profile.NoUnwindInfo
	}
	if !u.isReturnAddress(returnTo, mustShowCall) {
		return profile.NoUnwindInfo
	}
	t.regs.Known = 0 // the frame may have changed any register
	t.regsAt = len(frames)
	t.pc = returningTo(returnTo)
	t.sp = returnSlot + word
	t.fp = callerFP
	if t.arch == arm64 {
		u.alignWithFramePointer()
	}
	return proceed
}
