// Package cpu describes the processors whose stacks can be unwound, and their registers.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package cpu

import (
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
	"strings"
)

// An Arch is an instruction set.
type Arch uint8

// The supported architectures.
const (
	Unknown Arch = iota
	X86
	AMD64
	ARM
	ARM64
)

// NoRegister stands for a register that an architecture does not have.
const NoRegister = 0xff

// A Layout gives the DWARF numbers of the registers that unwinding revolves around.
type Layout struct {
	WordSize int
	SP       uint8  // the stack pointer
	FP       uint8  // the frame pointer
	LR       uint8  // the link register, in which a call leaves its return address; x86 pushes that instead
	PC       uint8  // the program counter
	CallBack uint64 // how far to move a return address back to be inside its call
}

type description struct {
	name      string
	layout    Layout
	registers []string // by DWARF number
	fromPerf  []uint8  // DWARF numbers by perf's
}

var descriptions = [...]description{
	Unknown: {name: "unknown", layout: Layout{CallBack: 1}},
	X86: {
		name:      "x86",
		layout:    Layout{WordSize: 4, SP: 4, FP: 5, LR: NoRegister, PC: 8, CallBack: 1},
		registers: strings.Fields("eax ecx edx ebx esp ebp esi edi eip"),
		fromPerf:  []uint8{0, 3, 1, 2, 6, 7, 5, 4, 8},
	},
	AMD64: {
		name:      "x86-64",
		layout:    Layout{WordSize: 8, SP: 7, FP: 6, LR: NoRegister, PC: 16, CallBack: 1},
		registers: strings.Fields("rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip"),
		fromPerf:  slices.Concat([]uint8{0, 3, 2, 1, 4, 5, 6, 7, 16}, untracked(7), count(8, 16)),
	},
	ARM: {
		name: "arm",
		// Thumb code, which most is, keeps its frame in r7.
		layout:    Layout{WordSize: 4, SP: 13, FP: 7, LR: 14, PC: 15, CallBack: 2},
		registers: strings.Fields("r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 ip sp lr pc"),
		// An arm64 kernel reports the pc of a 32-bit process in its own slot, 32.
		fromPerf: slices.Concat(count(0, 16), untracked(16), []uint8{15}),
	},
	ARM64: {
		name:   "arm64",
		layout: Layout{WordSize: 8, SP: 31, FP: 29, LR: 30, PC: 32, CallBack: 4},
		registers: strings.Fields(`x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20
			x21 x22 x23 x24 x25 x26 x27 x28 x29 lr sp pc`),
		fromPerf: count(0, 33),
	},
}

var aliases = map[Arch]map[string]string{
	ARM:   {"fp": "r11", "r12": "ip", "r13": "sp", "r14": "lr", "r15": "pc"},
	ARM64: {"fp": "x29", "x30": "lr"},
}

func untracked(n int) []uint8 { return slices.Repeat([]uint8{NoRegister}, n) }

func count(from, to uint8) (numbers []uint8) {
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func (a Arch) describe() *description {
	if int(a) >= len(descriptions) {
		a = Unknown
	}
	return &descriptions[a]
}

// ParseArch returns the architecture for a machine name as uname gives it, or Unknown.
func ParseArch(machine string) Arch {
	switch {
	case machine == "x86_64", machine == "amd64":
		return AMD64
	case machine == "aarch64", machine == "arm64":
		return ARM64
	case machine == "armv8l": // a 32-bit recorder on a 64-bit kernel
		return ARM64
	case strings.HasPrefix(machine, "arm"):
		return ARM
	case machine == "x86", strings.HasPrefix(machine, "i") && strings.HasSuffix(machine, "86"):
		return X86
	}
	return Unknown
}

func (a Arch) String() string { return a.describe().name }

// Layout returns the architecture's word size and special registers. The word size of Unknown is 0.
func (a Arch) Layout() Layout { return a.describe().layout }

// Narrow returns the architecture of a 32-bit process on a machine of this one.
func (a Arch) Narrow() Arch {
	switch a {
	case AMD64:
		return X86
	case ARM64:
		return ARM
	}
	return a
}

// Regs is the registers of a thread, by DWARF number.
type Regs struct {
	Arch   Arch
	Known  uint64 // a bit for each register that has a value
	Values [33]uint64
}

// Get returns a register and whether it is known.
func (r *Regs) Get(number uint8) (uint64, bool) {
	if int(number) >= len(r.Values) {
		return 0, false
	}
	return r.Values[number], r.Known>>number&1 != 0
}

// Put sets a register. Numbers that are not tracked are ignored.
func (r *Regs) Put(number uint8, value uint64) {
	if int(number) < len(r.Values) {
		r.Values[number] = value
		r.Known |= 1 << number
	}
}

// Set sets a register by a name such as "rsp" or "x29", and reports whether the architecture has it.
func (r *Regs) Set(name string, value uint64) bool {
	name = strings.ToLower(name)
	number := slices.Index(r.Arch.describe().registers, cmp.Or(aliases[r.Arch][name], name))
	if number >= 0 {
		r.Put(uint8(number), value)
	}
	return number >= 0
}

// Unpack replaces the registers with those of a perf sample: one 64-bit word for each bit of mask.
func (r *Regs) Unpack(arch Arch, mask uint64, packed []byte) {
	d := arch.describe()
	wordMask := ^uint64(0) >> (64 - 8*d.layout.WordSize)
	known := uint64(0)
	for mask != 0 && len(packed) >= 8 {
		slot := bits.TrailingZeros64(mask)
		if slot < len(d.fromPerf) && int(d.fromPerf[slot]) < len(r.Values) {
			number := d.fromPerf[slot]
			r.Values[number] = binary.LittleEndian.Uint64(packed) & wordMask
			known |= 1 << (number & 63)
		}
		mask &= mask - 1
		packed = packed[8:]
	}
	r.Arch = arch
	r.Known = known
}
