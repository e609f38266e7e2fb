package unwind_test

import (
	"slices"
	"testing"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

func TestPlaceMovesOnlyReturnAddresses(t *testing.T) {
	space := unwind.AddressSpace{}.With(unwind.Mapping{Start: 0x100, End: 0x200, Module: unwind.NewModule(files{})})
	calls := cpu.Chain{Instructions: []cpu.InstructionAddress{0x110, 0x120, 0, 0x130}}
	for name, c := range map[string]struct {
		addresses cpu.Chain
		want      []uint64
		stop      profile.Stop
	}{
		"return addresses":        {cpu.NewChain(0x110, 0x120, 0, 0x130), []uint64{0x110, 0x11c}, profile.Complete},
		"calls":                   {calls, []uint64{0x110, 0x120}, profile.Complete},
		"a call that ends a file": {cpu.NewChain(0, 0x200), []uint64{0, 0x1fc}, profile.Complete},
		"a call before the file":  {cpu.NewChain(0x100, 0x100), []uint64{0x100}, profile.MapMissing},
	} {
		frames, stop := unwind.New().Place(nil, &unwind.Chain{Addresses: c.addresses, Space: space, Arch: cpu.ARM64})
		if got := pcsOf(frames); !slices.Equal(got, c.want) || stop != c.stop {
			t.Errorf("%s: got %#x, %v; want %#x, %v", name, got, stop, c.want, c.stop)
		}
	}
}
