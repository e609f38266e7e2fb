package unwind

import (
	"bytes"
	"encoding/binary"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/object"
)

// amd64Context is the start of ucontext_t's registers: r8-r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip.
var amd64Context = signalContext(cpu.AMD64.Layout(), 40, 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16)

var amd64 = &arch{
	Arch: cpu.AMD64, Layout: cpu.AMD64.Layout(), wordMask: 1<<64 - 1,
	trampolines: []trampoline{ // mov $SYS_rt_sigreturn, %rax; syscall
		{[]byte{0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05}, []uint64{0, 7, 9}, amd64Context},
		{[]byte{0xb8, 0x0f, 0, 0, 0, 0x0f, 0x05}, []uint64{0, 5, 7}, amd64Context},
	},
	startsCoroutine: func(code []byte) bool { // perhaps endbr64; mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi
		return bytes.HasPrefix(bytes.TrimPrefix(code, []byte("\xf3\x0f\x1e\xfa")), []byte("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"))
	},
	stubDepth: func(stub object.Stub, address uint64) int32 { return 8 * x86StubPushes(stub, address) },
	inspect:   inspectX86, endsInCall: endsInX86Call,
}

// x86Context is struct sigcontext from edi on: edi, esi, ebp, esp, ebx, edx, ecx, eax, trap, error, eip.
func x86Context(offset int32) *cfi.Row {
	const segmentRegisters = 16
	return signalContext(cpu.X86.Layout(), offset+segmentRegisters, 7, 6, 5, 4, 3, 2, 1, 0, cpu.NoRegister, cpu.NoRegister, 8)
}

var x86 = &arch{
	Arch: cpu.X86, Layout: cpu.X86.Layout(), wordMask: 1<<32 - 1,
	trampolines: []trampoline{
		// pop %eax; mov $SYS_sigreturn, %eax; int $0x80. The first instruction drops the signal's number.
		{[]byte{0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80}, []uint64{0}, x86Context(4)},
		{[]byte{0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80}, []uint64{1, 6, 8}, x86Context(0)},
		// mov $SYS_rt_sigreturn, %eax; int $0x80. Three arguments, a siginfo_t and the head of a ucontext_t come first.
		{[]byte{0xb8, 0xad, 0, 0, 0, 0xcd, 0x80}, []uint64{0, 5, 7}, x86Context(12 + 128 + 20)},
	},
	startsCoroutine: func(code []byte) bool { // lea (%esp,%ebx,4), %esp; cmpl $0, (%esp)
		return bytes.HasPrefix(code, []byte("\x8d\x24\x9c\x83\x3c\x24\x00"))
	},
	stubDepth: func(stub object.Stub, address uint64) int32 { return 4 * x86StubPushes(stub, address) },
	inspect:   inspectX86, endsInCall: endsInX86Call,
}

// x86StubPushes counts the words that lazy binding has pushed, by decoding the few instructions that stubs use.
func x86StubPushes(stub object.Stub, address uint64) (pushes int32) {
	code := stub.Code
	for at := stub.Start; len(code) >= 2; {
		length, pushed := 1, int32(0)
		switch {
		case code[0] == 0xf3: // endbr
			length = 4
		case code[0] == 0x68: // push $index
			length, pushed = 5, 1
		case code[0] == 0x41 && code[1] == 0x53: // mold: push %r11
			length, pushed = 2, 1
		case code[0] == 0xff && code[1]&0x38 == 0x30: // push from the table, as the first entry does
			length, pushed = 6, 1
			pushes = 1 // the entry that jumped here pushed its index
		case code[0] == 0xff, code[0] == 0x41:
			length = 6
		case code[0] == 0xe9, code[0] == 0xb9:
			length = 5
		}
		if at += uint64(length); at > address {
			break
		}
		pushes, code = pushes+pushed, code[min(length, len(code)):]
	}
	return pushes
}

func inspectX86(a *arch, before, after []byte) description {
	const pushBP, ret = 0x55, 0xc3
	moves := [][]byte{{0x48, 0x89, 0xe5}, {0x48, 0x8b, 0xec}} // mov %rsp, %rbp, in both encodings
	if a.WordSize == 4 {
		moves = [][]byte{moves[0][1:], moves[1][1:]}
	}
	setsUpFrame := func(code []byte) bool { return bytes.HasPrefix(code, moves[0]) || bytes.HasPrefix(code, moves[1]) }
	switch {
	case before != nil && len(before) == 0, len(after) > 0 && (after[0] == ret || after[0] == pushBP && setsUpFrame(after[1:])):
		// The byte may also be the last of a call, so only a sampled pc takes this for a leaf.
		return description{rule: rule{kind: ruleLeafOrFramePointer}}
	case setsUpFrame(after):
		return description{row: new(a.leafRow(int32(a.WordSize)))}
	case before != nil && !bytes.Contains(before, moves[0]) && !bytes.Contains(before, moves[1]):
		// The register still points at an outer frame: following it would skip callers.
		return description{rule: rule{kind: ruleLeafGuess}}
	case before == nil:
		return description{rule: rule{kind: ruleUnseen}}
	}
	return description{rule: rule{kind: ruleFramePointer}}
}

// x86CallSize is the length of a direct call.
const x86CallSize = 5

// x86CallDistance returns how far the direct call that code starts with leads, from its end.
func x86CallDistance(code []byte) (uint64, bool) {
	if len(code) < x86CallSize || code[0] != 0xe8 {
		return 0, false
	}
	return uint64(int32(binary.LittleEndian.Uint32(code[1:]))), true
}

// pushesX86FramePointer reports whether code starts with push %rbp, perhaps after endbr64.
func pushesX86FramePointer(code []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(code, []byte("\xf3\x0f\x1e\xfa")), []byte{0x55})
}

func endsInX86Call(code []byte) bool {
	if code[len(code)-5] == 0xe8 {
		return true
	}
	for length := 2; length <= 7; length++ { // ff /2, with any addressing form
		if op := code[len(code)-length:]; op[0] == 0xff && op[1]&0x38 == 0x10 {
			return true
		}
	}
	return false
}
