package unwind

import (
	"encoding/binary"
	"math/bits"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/object"
)

var arm64 = &arch{
	Arch:           cpu.ARM64,
	Layout:         cpu.ARM64.Layout(),
	instructionSet: arm64Instructions{},
	wordMask:       1<<64 - 1,
	goPushSize:     16,
	trampolines: []trampoline{{ // mov x8, #SYS_rt_sigreturn; svc #0
		[]byte{0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4}, []uint64{0, 4, 8},
		// A siginfo_t, the head of a ucontext_t and the fault address come before x0.
		signalContext(cpu.ARM64.Layout(), 128+176+8, firstColumns(33)...),
	}},
}

// arm64Instructions is the instructionSet of arm64.
type arm64Instructions struct{}

func (arm64Instructions) startsCoroutine(code []byte) bool {
	c := cursor.New(code)
	first := c.U32()
	if first&^0xfe0 == 0xd503201f { // nop or bti
		first = c.U32()
	}
	second := c.U32()
	_, thenBranches := arm64BranchDistance(c.U32())
	return first == 0xaa1303e0 && // mov x0, x19
		second&0xff00001f == 0xb5000000 && // cbnz x0, setcontext
		thenBranches // b exit
}

// arm64BranchDistance returns how far an unconditional branch leads.
func arm64BranchDistance(word uint32) (int32, bool) {
	const branch = 5 // in the top six bits; the others count instructions
	return int32(word<<6) >> 4, word>>26 == branch
}

func (arm64Instructions) stubDepth(stub object.Stub, address uint64) int32 {
	const pushPair = 0xa9bf7bf0 // stp x16, x30, [sp, #-16]!, in the entry that calls the loader
	if containsWord(stub.Code[:address-stub.Start], func(w uint32) bool { return w == pushPair }) {
		return 16
	}
	return 0
}

func (arm64Instructions) endsInCall(code []byte) bool {
	last := binary.LittleEndian.Uint32(code[len(code)-4:])
	return last>>26 == 0x25 || last&0xfefff000 == 0xd63f0000 // bl; blr, with or without authentication
}

func (arm64Instructions) inspect(_ *arch, before, after []byte) description {
	setsFramePointer := func(w uint32) bool { return w&0xffc003ff == 0x910003fd }           // add x29, sp, #n
	returns := func(w uint32) bool { return w&0xfffff000 == 0xd65f0000 || w == 0xd50323bf } // ret; autiasp
	isLeaving := containsWord(after[:min(len(after), 4)], returns)
	hasNoFrame := before != nil && !containsWord(before, setsFramePointer)
	if isLeaving || hasNoFrame {
		return withoutRow(ruleLeafGuess)
	}
	return withoutRow(ruleFramePointer)
}

func containsWord(code []byte, matches func(uint32) bool) bool {
	for c := cursor.New(code); c.Len() >= 4; {
		if matches(c.U32()) {
			return true
		}
	}
	return false
}

// arm64CodeMask keeps the bits of a return address that are not a signature, which pointer authentication
// puts in the upper ones. Where it starts depends on the kernel, but it is above every address that is mapped.
func arm64CodeMask(s *Snapshot, sp uint64) uint64 {
	const fewestAddressBits, tagBits = 39, 0xff << 56
	if s.PointerAuthMask != 0 {
		return ^s.PointerAuthMask
	}
	return 1<<max(bits.Len64(s.Space.highest|sp&^tagBits), fewestAddressBits) - 1
}

// withoutSignature cleans a sampled pc, in which a crash can leave a signature.
func withoutSignature(pc, codeMask uint64, space *AddressSpace) uint64 {
	cleaned := pc & codeMask
	if cleaned == pc {
		return pc
	}
	if _, mapped := space.Find(cleaned); mapped {
		return cleaned
	}
	return pc
}

// alignWithFramePointer corrects sp after a step by frame pointer. An arm64 frame record, the saved frame pointer
// and return address, may lie anywhere in its frame, but the caller's own record says where the caller's frame is.
func (u *Unwinder) alignWithFramePointer() {
	t := &u.thread
	call := t.pc.instruction(t.arch)
	code := u.recent.find(call)
	if code == nil {
		return
	}
	site := u.table.resolve(code, call, t.arch)
	if site.kind == ruleFromSP && site.fpOffset != 0 {
		cfa := t.fp - uint64(site.fpOffset)
		t.sp = max(t.sp, cfa-uint64(site.cfaOffset))
	}
}
