package unwind

import (
	"bytes"

	"github.com/stackloom/stackloom/cpu"
)

// A word that no table has pointed to is believed to be a return address only if the code before it is a call.

// longestCall is enough bytes to hold a call on any processor.
const longestCall = 8

// A callCheck is how much evidence of a call is asked for.
type callCheck uint8

const (
	mustShowCall callCheck = iota
	// mayBeBlanked also accepts code that was wiped, as in binaries cut down for a snapshot.
	// It is for a frame that will have to prove itself by a further step.
	mayBeBlanked
)

// isReturnAddress reports whether an address lies in code and, if that code is at hand, comes after a call.
func (u *Unwinder) isReturnAddress(address cpu.ReturnAddress, check callCheck) bool {
	lastByte := lastByteOfCall(address)
	code := u.recent.find(lastByte)
	if code == nil {
		return false
	}
	if code.module.generated { // its image, if any, has no code
		return true
	}
	isCall := true
	tryReading(func() { isCall = code.module.mayEndCall(code.offsetOf(lastByte), u.thread.arch, check) })
	return isCall
}

// mayEndCall reports false if the code shows that no call has its last byte at a file offset.
func (m *Module) mayEndCall(lastByte cpu.FileOffset, a *arch, check callCheck) bool {
	if im := m.windows(); im != nil {
		isX86 := a == amd64 || a == x86
		return !isX86 || im.tables.Exceptions.EndsInCall(uint32(lastByte+1))
	}
	im, address, stop := m.locate(lastByte)
	if stop != proceed {
		return true
	}
	code := a.code(im.File, address+1-longestCall)
	if len(code) < longestCall {
		return true
	}
	before, after := code[:longestCall], code[longestCall:]
	isBlanked := len(bytes.Trim(before, "\x00\xff")) == 0
	return isBlanked && check == mayBeBlanked || a.endsInCall(before) || a.isPlanted(after)
}

// A directCall is a call instruction that holds its target.
type directCall struct {
	target            cpu.InstructionAddress
	savesFramePointer bool // the target begins by doing so
}

// directCallBefore decodes the call that a return address follows. Only those of x86 are known.
func (u *Unwinder) directCallBefore(returnTo cpu.ReturnAddress) (call directCall, ok bool) {
	lastByte := lastByteOfCall(returnTo)
	code := u.recent.find(lastByte)
	if code == nil || u.thread.arch.hasLinkRegister() {
		return call, false
	}
	tryReading(func() {
		im, last, stop := code.module.locate(code.offsetOf(lastByte))
		if stop != proceed {
			return
		}
		end := last + 1
		var distance uint64
		distance, ok = x86CallDistance(im.BytesAt(end - x86CallSize))
		if ok {
			call.target = resumesAt(returnTo) + cpu.InstructionAddress(distance)
			call.savesFramePointer = pushesX86FramePointer(im.BytesAt(end + distance))
		}
	})
	return call, ok
}
