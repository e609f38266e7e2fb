package unwind

import (
	"path"
	"strings"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// A recording does not hold generated code, so nothing shows whether a function in it has set up its frame.
// If it has not, the frame pointer is still its caller's, and following it skips that caller. If it has, the word at
// the stack pointer may be a return address left over from an earlier call. This file weighs the evidence.

// A Runtime is a generator of code whose habits are known.
type Runtime uint8

// The runtimes.
const (
	UnknownRuntime Runtime = iota
	HotSpot                // its compiled frames keep the stack pointer aligned to 16 bytes
	V8                     // it calls through registers, and leaves old words in its frames
)

// RuntimeOf returns the runtime that a binary is, by its path.
func RuntimeOf(file string) Runtime {
	name := path.Base(file)
	switch name {
	case "libjvm.so":
		return HotSpot
	case "node", "nodejs", "deno", "d8", "electron", "chrome", "chromium":
		return V8
	}
	if strings.HasPrefix(name, "libnode.so") {
		return V8
	}
	return UnknownRuntime
}

// stepUnseen steps from a function that may or may not have a frame, and reports whether it took it to have none.
func (u *Unwinder) stepUnseen(frames []Frame) (stop profile.Stop, guessed bool) {
	t := &u.thread
	if t.exact {
		t.catchUp(frames, &u.table)
	}
	caller, mayBeFrameless := u.framelessCaller()
	lender, borrowed := u.framePointerLender()
	if mayBeFrameless && (u.seemsFrameless(caller) || borrowed && u.fitsFrameOf(lender, caller.pc)) {
		t.enter(caller, len(frames))
		return proceed, true
	}
	runtime := t.space.runtime
	// In V8 the calls show in the registers, so what remains is nearly always a word left over.
	inDoubt := mayBeFrameless && runtime != V8 && t.arch.LR == cpu.NoRegister && !t.cannotHaveCalled(caller)
	inDoubt = inDoubt || u.mayBeInLeafPrologue()
	stop = u.followFramePointer(frames)
	switch {
	case stop == proceed:
		t.maySkipCaller = t.maySkipCaller || borrowed || inDoubt
	case stop == profile.NoUnwindInfo && t.exact && u.guess(frames):
		return proceed, true
	case mayBeFrameless && runtime == UnknownRuntime && u.isDescribed(caller.pc):
		// Compiled code that keeps no frame pointer may have left any number in the register.
		t.enter(caller, len(frames))
		return proceed, true
	}
	return stop, false
}

// A position is where a frame is in its code and on the stack.
type position struct{ pc, sp uint64 }

// enter moves to a caller whose registers are all unchanged. Its frame will have the given index.
func (t *thread) enter(caller position, index int) {
	t.pc, t.sp = caller.pc, caller.sp
	t.exact = false
	t.failedAt = 0
	t.regsAt = index
}

// framelessCaller returns the caller that an interrupted function has if it has not set up a frame.
func (u *Unwinder) framelessCaller() (position, bool) {
	t := &u.thread
	if !t.exact {
		return position{}, false
	}
	word := uint64(t.arch.WordSize)
	pc, ok := t.justCalledFrom()
	caller := position{pc, t.sp}
	if t.arch.LR != cpu.NoRegister {
		saved, _ := t.load(t.fp + word)
		ok = ok && pc != saved&t.codeMask
	} else if caller.sp += word; ok && pc == t.fp { // it has only just pushed the frame pointer
		caller.pc, ok = t.load(caller.sp)
		caller.sp += word
	}
	return caller, ok && u.isReturnAddress(caller.pc, false)
}

// seemsFrameless reports whether something besides the return address itself speaks for a frameless caller.
func (u *Unwinder) seemsFrameless(caller position) bool {
	t := &u.thread
	switch {
	case t.wasJustEntered():
		return true
	case t.arch.LR != cpu.NoRegister: // any call of its own would have left an address in generated code
		return u.isGenerated(t.pc) && !u.isGenerated(caller.pc)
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
		if t.pc-value < shortestPrologue && value%alignment == 0 {
			return true
		}
	}
	return false
}

// framePointerLender returns the start of the compiled function whose frame the frame pointer is in, if it is not
// that of the generated code. That shows when compiled code made the frame by a direct call.
func (u *Unwinder) framePointerLender() (uint64, bool) {
	t := &u.thread
	pc, ok := t.load(t.fp + uint64(t.arch.WordSize))
	if !ok || !u.isGenerated(t.pc) || !u.isDescribed(pc&t.codeMask) {
		return 0, false
	}
	call, ok := u.directCallBefore(pc & t.codeMask)
	return call.target, ok && call.savesFramePointer
}

// fitsFrameOf reports whether a return address can be live while the frame pointer is in the frame
// of the function at start. One in another function that keeps a frame pointer is left over.
func (u *Unwinder) fitsFrameOf(start, returnAddress uint64) bool {
	a := u.thread.arch
	address := returnAddress - a.CallBack
	code := u.recent.find(address)
	if code == nil || u.table.resolve(code.module, address+code.toOffset, a).kind != ruleFromFP {
		return true
	}
	offset := address + code.toOffset
	d := code.module.describe(offset, a, &u.table.row)
	_, linked, _ := code.module.locate(offset)
	return d.row != nil && linked-d.row.Start == address-start
}

func (u *Unwinder) isGenerated(address uint64) bool {
	code := u.recent.find(address)
	return code != nil && code.module.generated
}

// isDescribed reports whether a return address leads to compiled code that a table describes.
func (u *Unwinder) isDescribed(returnAddress uint64) bool {
	address := returnAddress - u.thread.arch.CallBack
	code := u.recent.find(address)
	if code == nil || code.module.generated {
		return false
	}
	site := u.table.resolve(code.module, address+code.toOffset, u.thread.arch)
	return site.kind <= ruleGeneral || site.kind == ruleStop && site.stop == profile.Complete
}

// A directCall is a call instruction that holds its target.
type directCall struct {
	target            uint64
	savesFramePointer bool // the target begins by doing so
}

// directCallBefore decodes the call that a return address follows. Only those of x86 are known.
func (u *Unwinder) directCallBefore(returnAddress uint64) (call directCall, ok bool) {
	code := u.recent.find(returnAddress - 1)
	if code == nil || u.thread.arch.LR != cpu.NoRegister {
		return call, false
	}
	_ = workers.Guard(func() error { // code that cannot be read proves nothing
		im, last, stop := code.module.locate(returnAddress - 1 + code.toOffset)
		if stop != proceed {
			return nil
		}
		var distance uint64
		if distance, ok = x86CallDistance(im.BytesAt(last + 1 - x86CallSize)); ok {
			call.target = returnAddress + distance
			call.savesFramePointer = pushesX86FramePointer(im.BytesAt(last + 1 + distance))
		}
		return nil
	})
	return call, ok
}
