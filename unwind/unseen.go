package unwind

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
)

// A recording does not hold generated code, so nothing shows whether a function in it has set up its frame.
// If it has not, the frame pointer is still its caller's, and following it skips that caller. If it has, the word at
// the stack pointer may be a return address left over from an earlier call. This file weighs the evidence.

// stepUnseen steps from a function that may or may not have a frame, and reports whether it took it to have none.
func (u *Unwinder) stepUnseen(frames []Frame) (stop profile.Stop, guessed bool) {
	t := &u.thread
	if t.pc.isInstruction() {
		t.catchUp(frames, &u.table)
	}
	caller, mayBeFrameless := u.framelessCaller()
	owner, hasOtherOwner := u.framePointerOwner()
	if mayBeFrameless && (u.seemsFrameless(caller) || hasOtherOwner && u.fitsFrameOf(owner, caller.pc)) {
		t.enter(caller, len(frames))
		return proceed, true
	}
	inDoubt := mayBeFrameless && !t.isLeftOver(caller) || u.mayBeInLeafPrologue()
	stop = u.followFramePointer(frames)
	switch {
	case stop == proceed:
		t.maySkipCaller = t.maySkipCaller || hasOtherOwner || inDoubt
	case stop == profile.NoUnwindInfo && u.guessLeaf(frames):
		return proceed, true
	case mayBeFrameless && t.space.runtime == UnknownRuntime && u.isDescribed(caller.pc):
		// Compiled code that keeps no frame pointer may have left any number in the register.
		t.enter(caller, len(frames))
		return proceed, true
	}
	return stop, false
}

// isLeftOver reports whether the return address of a frameless caller that nothing speaks for can be dismissed.
// In V8 the calls show in the registers, so what remains is nearly always a word left over.
func (t *thread) isLeftOver(caller position) bool {
	return t.space.runtime == V8 || t.arch.hasLinkRegister() || t.cannotHaveCalled(caller)
}

// framelessCaller returns the caller that an interrupted function has if it has not set up a frame.
func (u *Unwinder) framelessCaller() (position, bool) {
	t := &u.thread
	if !t.pc.isInstruction() {
		return position{}, false
	}
	word := uint64(t.arch.WordSize)
	caller, ok := t.leafCaller()
	switch {
	case !ok:
		return position{}, false
	case t.arch.hasLinkRegister():
		saved, _ := t.loadReturnAddress(t.fp + word)
		ok = caller.pc != saved
	case uint64(caller.pc) == t.fp: // it has only just pushed the frame pointer
		caller.pc, ok = t.loadReturnAddress(caller.sp)
		caller.sp += word
	}
	return caller, ok && u.isReturnAddress(caller.pc, mustShowCall)
}

// seemsFrameless reports whether something besides the return address itself speaks for a frameless caller.
func (u *Unwinder) seemsFrameless(caller position) bool {
	t := &u.thread
	switch {
	case t.wasJustEntered():
		return true
	case t.arch.hasLinkRegister(): // any call of its own would have left an address in generated code
		return u.isGenerated(t.pc.next()) && !u.isGenerated(resumesAt(caller.pc))
	}
	return t.arch == amd64 && t.space.runtime == HotSpot && t.sp%callAlignment != 0
}

// wasJustEntered reports whether a register points just before the pc, as the target of an indirect call does.
// So may a return address that was popped, but only the start of a function is aligned.
func (t *thread) wasJustEntered() bool {
	shortestPrologue := uint64(8) // the bytes that it takes to set up a frame with room for variables
	alignment := uint64(16)
	if t.space.runtime == V8 {
		shortestPrologue = 20
		alignment = 32
	}
	for number := range uint8(len(t.regs.Values)) {
		value, known := t.regs.Get(number)
		if !known || number == t.arch.PC || number == t.arch.LR {
			continue
		}
		if t.pc.value-value < shortestPrologue && value%alignment == 0 {
			return true
		}
	}
	return false
}

// framePointerOwner returns the start of the compiled function whose frame the frame pointer is in, if it is not
// that of the generated code. That shows when compiled code made the frame by a direct call.
func (u *Unwinder) framePointerOwner() (cpu.InstructionAddress, bool) {
	t := &u.thread
	returnTo, ok := t.loadReturnAddress(t.fp + uint64(t.arch.WordSize))
	if !ok || !u.isGenerated(t.pc.next()) || !u.isDescribed(returnTo) {
		return 0, false
	}
	call, ok := u.directCallBefore(returnTo)
	return call.target, ok && call.savesFramePointer
}

// fitsFrameOf reports whether a return address can be live while the frame pointer is in the frame
// of the function at start. One in another function that keeps a frame pointer is left over.
func (u *Unwinder) fitsFrameOf(start cpu.InstructionAddress, returnTo cpu.ReturnAddress) bool {
	a := u.thread.arch
	call := a.CallAt(returnTo)
	code := u.recent.find(call)
	if code == nil || u.table.resolve(code, call, a).kind != ruleFromFP {
		return true
	}
	offset := code.offsetOf(call)
	d := code.module.describe(offset, a, &u.table.row)
	_, inImage, _ := code.module.locate(offset)
	return d.row != nil && inImage-d.row.Start == uint64(call-start)
}

func (u *Unwinder) isGenerated(address cpu.InstructionAddress) bool {
	code := u.recent.find(address)
	return code != nil && code.module.generated
}

// isDescribed reports whether a return address leads to compiled code that a table describes.
func (u *Unwinder) isDescribed(returnTo cpu.ReturnAddress) bool {
	call := u.thread.arch.CallAt(returnTo)
	code := u.recent.find(call)
	if code == nil || code.module.generated {
		return false
	}
	site := u.table.resolve(code, call, u.thread.arch)
	return site.kind.isFromTable() || site.isRoot()
}
