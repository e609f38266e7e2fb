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
	Arch:   cpu.AMD64,
	Layout: cpu.AMD64.Layout(),
	instructionSet: x86Instructions{
		wordSize: 8,
		// mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi
		coroutineStart: []byte("\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"),
		frameSetUps:    [2][]byte{{0x48, 0x89, 0xe5}, {0x48, 0x8b, 0xec}},
	},
	wordMask: 1<<64 - 1,
	trampolines: []trampoline{ // mov $SYS_rt_sigreturn, %rax; syscall
		{[]byte{0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05}, []uint64{0, 7, 9}, amd64Context},
		{[]byte{0xb8, 0x0f, 0, 0, 0, 0x0f, 0x05}, []uint64{0, 5, 7}, amd64Context},
	},
}

// x86Context is struct sigcontext from edi on: edi, esi, ebp, esp, ebx, edx, ecx, eax, trap, error, eip.
func x86Context(offset int32) *cfi.Row {
	const segmentRegisters = 16
	columns := []uint8{7, 6, 5, 4, 3, 2, 1, 0, cpu.NoRegister, cpu.NoRegister, 8}
	return signalContext(cpu.X86.Layout(), offset+segmentRegisters, columns...)
}

var x86 = &arch{
	Arch:   cpu.X86,
	Layout: cpu.X86.Layout(),
	instructionSet: x86Instructions{
		wordSize:       4,
		coroutineStart: []byte("\x8d\x24\x9c\x83\x3c\x24\x00"), // lea (%esp,%ebx,4), %esp; cmpl $0, (%esp)
		frameSetUps:    [2][]byte{{0x89, 0xe5}, {0x8b, 0xec}},
	},
	wordMask: 1<<32 - 1,
	trampolines: []trampoline{
		// pop %eax; mov $SYS_sigreturn, %eax; int $0x80. The first instruction drops the signal's number.
		{[]byte{0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80}, []uint64{0}, x86Context(4)},
		{[]byte{0x58, 0xb8, 0x77, 0, 0, 0, 0xcd, 0x80}, []uint64{1, 6, 8}, x86Context(0)},
		// mov $SYS_rt_sigreturn, %eax; int $0x80.
		// Three arguments, a siginfo_t and the head of a ucontext_t come first.
		{[]byte{0xb8, 0xad, 0, 0, 0, 0xcd, 0x80}, []uint64{0, 5, 7}, x86Context(12 + 128 + 20)},
	},
}

// x86Instructions is the instructionSet of x86 and of x86-64.
type x86Instructions struct {
	wordSize       int32
	coroutineStart []byte
	frameSetUps    [2][]byte // mov %rsp, %rbp, in both encodings
}

// First bytes of instructions.
const (
	x86PushBP     = 0x55
	x86Return     = 0xc3
	x86DirectCall = 0xe8
	x86Indirect   = 0xff // three bits of the next byte choose what is done with the operand

	x86OperationBits = 0x38
	x86CallOperand   = 0x10
	x86PushOperand   = 0x30
)

// x86CallSize is the length of a direct call.
const x86CallSize = 5

// endbr64 may come first in a function, and does nothing that matters here.
var endbr64 = []byte{0xf3, 0x0f, 0x1e, 0xfa}

func (x x86Instructions) startsCoroutine(code []byte) bool {
	if x.wordSize == 8 {
		code = bytes.TrimPrefix(code, endbr64)
	}
	return bytes.HasPrefix(code, x.coroutineStart)
}

// stubDepth counts what is pushed for the loader, which looks up a stub's target when it is first called.
func (x x86Instructions) stubDepth(stub object.Stub, address uint64) int32 {
	pushes := int32(0)
	code := stub.Code
	for end := stub.Start; len(code) >= 2; {
		if pushesFromTable(code) {
			pushes = 1 // only the first stub does so, and the one that jumped there has pushed its index
		}
		length, isPush := decodeStubInstruction(code)
		end += uint64(length)
		if end > address {
			break
		}
		if isPush {
			pushes++
		}
		code = code[min(length, len(code)):]
	}
	return x.wordSize * pushes
}

func pushesFromTable(code []byte) bool {
	return code[0] == x86Indirect && code[1]&x86OperationBits == x86PushOperand
}

// decodeStubInstruction knows the few instructions that stubs use.
func decodeStubInstruction(code []byte) (length int, isPush bool) {
	switch {
	case code[0] == 0xf3: // endbr
		return 4, false
	case code[0] == 0x68: // push $index
		return 5, true
	case code[0] == 0x41 && code[1] == 0x53: // mold: push %r11
		return 2, true
	case code[0] == x86Indirect:
		return 6, pushesFromTable(code)
	case code[0] == 0x41: // mold: mov $index, %r11d
		return 6, false
	case code[0] == 0xe9, code[0] == 0xb9: // jmp; mov $index, %ecx
		return 5, false
	}
	return 1, false
}

func (x x86Instructions) inspect(a *arch, before, after []byte) description {
	startIsKnown := before != nil
	switch {
	case startIsKnown && len(before) == 0, x.entersOrLeaves(after):
		// The byte may also be the last of a call, so only a sampled pc takes this for a leaf.
		return withoutRow(ruleLeafOrFramePointer)
	case x.setsUpFrame(after):
		return description{row: new(a.leafRow(x.wordSize))}
	case !startIsKnown:
		return withoutRow(ruleUnseen)
	case !bytes.Contains(before, x.frameSetUps[0]) && !bytes.Contains(before, x.frameSetUps[1]):
		// The register still points at an outer frame: following it would skip callers.
		return withoutRow(ruleLeafGuess)
	}
	return withoutRow(ruleFramePointer)
}

// entersOrLeaves reports whether code starts with the first or the last instruction of a function.
func (x x86Instructions) entersOrLeaves(code []byte) bool {
	if len(code) == 0 {
		return false
	}
	return code[0] == x86Return || code[0] == x86PushBP && x.setsUpFrame(code[1:])
}

func (x x86Instructions) setsUpFrame(code []byte) bool {
	return bytes.HasPrefix(code, x.frameSetUps[0]) || bytes.HasPrefix(code, x.frameSetUps[1])
}

func (x86Instructions) endsInCall(code []byte) bool {
	if code[len(code)-x86CallSize] == x86DirectCall {
		return true
	}
	for length := 2; length <= 7; length++ { // an indirect call, with any form of operand
		last := code[len(code)-length:]
		if last[0] == x86Indirect && last[1]&x86OperationBits == x86CallOperand {
			return true
		}
	}
	return false
}

// x86CallDistance returns how far the direct call that code starts with leads, from its end.
func x86CallDistance(code []byte) (uint64, bool) {
	if len(code) < x86CallSize || code[0] != x86DirectCall {
		return 0, false
	}
	return uint64(int32(binary.LittleEndian.Uint32(code[1:]))), true
}

// pushesX86FramePointer reports whether code starts with push %rbp, perhaps after endbr64.
func pushesX86FramePointer(code []byte) bool {
	return bytes.HasPrefix(bytes.TrimPrefix(code, endbr64), []byte{x86PushBP})
}
