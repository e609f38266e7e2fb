package unwind

import (
	"encoding/binary"
	"math/bits"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/object"
)

var arm64 = &arch{
	Arch: cpu.ARM64, Layout: cpu.ARM64.Layout(), wordMask: 1<<64 - 1, goPushSize: 16,
	trampolines: []trampoline{{ // mov x8, #SYS_rt_sigreturn; svc #0
		[]byte{0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4}, []uint64{0, 4, 8},
		// A siginfo_t, the head of a ucontext_t and the fault address come before x0.
		signalContext(cpu.ARM64.Layout(), 128+176+8, firstColumns(33)...),
	}},
	startsCoroutine: func(code []byte) bool { // perhaps nop or bti; mov x0, x19; cbnz x0, setcontext; b exit
		c := cursor.New(code)
		first := c.U32()
		if first&^0xfe0 == 0xd503201f {
			first = c.U32()
		}
		return first == 0xaa1303e0 && c.U32()&0xff00001f == 0xb5000000 && c.U32()>>26 == 5
	},
	stubDepth: func(stub object.Stub, address uint64) int32 {
		const pushPair = 0xa9bf7bf0 // stp x16, x30, [sp, #-16]!, in the entry that calls the loader
		if containsWord(stub.Code[:address-stub.Start], func(w uint32) bool { return w == pushPair }) {
			return 16
		}
		return 0
	},
	inspect: inspectARM64,
	endsInCall: func(code []byte) bool {
		last := binary.LittleEndian.Uint32(code[len(code)-4:])
		return last>>26 == 0x25 || last&0xfefff000 == 0xd63f0000 // bl; blr, with or without authentication
	},
}

func containsWord(code []byte, matches func(uint32) bool) bool {
	for c := cursor.New(code); c.Len() >= 4; {
		if matches(c.U32()) {
			return true
		}
	}
	return false
}

func inspectARM64(_ *arch, before, after []byte) description {
	setsFramePointer := func(w uint32) bool { return w&0xffc003ff == 0x910003fd }           // add x29, sp, #n
	returns := func(w uint32) bool { return w&0xfffff000 == 0xd65f0000 || w == 0xd50323bf } // ret; autiasp
	if containsWord(after[:min(len(after), 4)], returns) || before != nil && !containsWord(before, setsFramePointer) {
		return description{rule: rule{kind: ruleLeafGuess}}
	}
	return description{rule: rule{kind: ruleFramePointer}}
}

// arm64CodeMask keeps the bits of a return address that are not a signature. Where the
// signature starts depends on the kernel, but it is above every address that is mapped.
func arm64CodeMask(s *Snapshot, sp uint64) uint64 {
	const fewestAddressBits, tagBits = 39, 0xff << 56
	if s.PointerAuthMask != 0 {
		return ^s.PointerAuthMask
	}
	return 1<<max(bits.Len64(s.Space.highest|sp&^tagBits), fewestAddressBits) - 1
}

// alignWithFramePointer corrects sp after a step by frame pointer. An arm64 frame record
// may lie anywhere in its frame, but the caller's own record says where the caller's frame is.
func (u *Unwinder) alignWithFramePointer() {
	t := &u.thread
	address := t.pc - t.arch.CallBack
	if code := u.recent.find(address); code != nil {
		site := u.table.resolve(code.module, address+code.toOffset, t.arch)
		if sp := t.fp - uint64(site.fpOffset) - uint64(site.cfaOffset); site.kind == ruleFromSP && site.fpOffset != 0 && sp >= t.sp {
			t.sp = sp
		}
	}
}
