package unwind

// This file holds what the conventions of HotSpot on x86-64 say about a sampled function's frame.

// callAlignment is what the stack pointer is a multiple of when compiled code makes a call on x86-64.
const callAlignment = 16

// cannotHaveCalled reports whether the runtime's calling conventions rule out a frameless caller,
// which proves its return address to be left over.
func (t *thread) cannotHaveCalled(caller position) bool {
	if t.arch != amd64 || t.space.runtime != HotSpot {
		return false
	}
	return caller.sp%callAlignment != 0 && !t.mayBeBetweenInterpretedFrames()
}

// mayBeBetweenInterpretedFrames reports whether HotSpot may be entering or leaving a method by the convention of its
// interpreter. That ignores alignment, but keeps the caller's stack pointer in a register: r13 on the way in, and
// rbx on the way out. While the frame pointer is the caller's, this register points between it and the stack pointer.
func (t *thread) mayBeBetweenInterpretedFrames() bool {
	const rbx, r13 = 3, 13
	for _, number := range [...]uint8{rbx, r13} {
		value, known := t.regs.Get(number)
		if !known || t.sp < value && value <= t.fp {
			return true
		}
	}
	return false
}

// mayBeInLeafPrologue reports whether HotSpot may be in a method that has made room for its frame, and has yet to point
// the frame pointer at it. Methods that call nothing begin with sub $N, %rsp; mov %rbp, N-8(%rsp); mov %rsp, %rbp.
// The signs are a pc after one of the first two, and a copy of the frame pointer with a return address above it.
func (u *Unwinder) mayBeInLeafPrologue() bool {
	const (
		entryAlignment = 32
		afterSub       = 7
		afterSave      = 12
		largestFrame   = 128 // for which the instructions have these lengths
	)
	t := &u.thread
	pc := t.pc.next()
	if !t.pc.isInstruction() || t.arch != amd64 || t.space.runtime != HotSpot || !u.isGenerated(pc) {
		return false
	}
	if offset := pc % entryAlignment; offset != afterSub && offset != afterSave {
		return false
	}
	for size := uint64(callAlignment); size < largestFrame && t.sp+size < t.fp; size += callAlignment {
		saved, _ := t.load(t.sp + size)
		caller, _ := t.loadReturnAddress(t.sp + size + 8)
		if saved == t.fp && u.isGenerated(resumesAt(caller)) {
			return true
		}
	}
	return false
}
