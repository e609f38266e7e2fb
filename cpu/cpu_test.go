package cpu_test

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/cpu"
)

func TestUnpackFollowsPerfsNumbering(t *testing.T) {
	for _, c := range []struct {
		arch  cpu.Arch
		mask  uint64
		names string // in the order of the mask's bits
	}{
		{cpu.AMD64, 0xff0fff, "rax rbx rcx rdx rsi rdi rbp rsp rip - - - r8 r9 r10 r11 r12 r13 r14 r15"},
		{cpu.AMD64.Narrow(), 0xff0fff, "eax ebx ecx edx esi edi ebp esp eip - - - - - - - - - - -"},
		{cpu.ARM, 0xe880, "r7 r11 sp lr pc"},
		{cpu.ARM64.Narrow(), 0x1_8000_e000, "sp lr - - pc"},
		{cpu.ARM64, 0x1_e000_0001, "x0 x29 lr sp pc"},
	} {
		var packed []byte
		want := cpu.Regs{Arch: c.arch}
		for i, name := range strings.Fields(c.names) {
			value := 0xabcd<<32 | uint64(i+1)
			packed = binary.LittleEndian.AppendUint64(packed, value)
			want.Set(name, value&(1<<(8*c.arch.Layout().WordSize)-1))
		}
		var got cpu.Regs
		got.Unpack(c.arch, c.mask, packed)
		if got != want || len(packed) != 8*bits.OnesCount64(c.mask) {
			t.Errorf("%v: got %x, want %x", c.arch, got, want)
		}
	}
}
