package cpu_test

import (
	"slices"
	"testing"

	"github.com/stackloom/stackloom/cpu"
)

func TestOnlyTheFirstOfAListIsSampled(t *testing.T) {
	c := cpu.NewChain(1, 2, 3)
	sampled := []cpu.InstructionAddress{1}
	if !slices.Equal(c.Instructions, sampled) || !slices.Equal(c.Returns, []cpu.ReturnAddress{2, 3}) {
		t.Errorf("got %+v", c)
	}
}

func TestTruncateKeepsTheInnermost(t *testing.T) {
	all := []uint64{1, 2, 3, 4}
	for n := range len(all) + 2 {
		c := cpu.Chain{Instructions: []cpu.InstructionAddress{1, 2}, Returns: []cpu.ReturnAddress{3, 4}}
		c.Truncate(n)
		want := all[:min(n, len(all))]
		if got := c.AppendNumbers(nil); !slices.Equal(got, want) || c.Len() != len(want) {
			t.Errorf("%d: got %v, want %v", n, got, want)
		}
	}
}
