package model

import (
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func equal[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRanges(t *testing.T) {
	r, single := Range{0x10, 0x20}, Range{0x10, 0x10}
	equal(t, []uint64{0x10, 0}, []uint64{r.Size(), single.Size()})
	equal(t, []bool{true, false}, []bool{r.Contains(0x1f), r.Contains(0x20)})
	equal(t, []bool{true, false}, []bool{single.Contains(0x10), single.Contains(0x11)})
	equal(t, true, single.Valid())
	for _, invalid := range []Range{{}, {0, 5}, {6, 5}} {
		equal(t, false, invalid.Valid())
	}
	equal(t, Range{0x1f0, 0x200}, clip(Range{0x1f0, 0x230}, Range{0x100, 0x200}))
	equal(t, Range{0x1010, 0x1020}, (&Symbol{Address: r, LoadAddress: 0x1000}).Loaded())
}

func TestValidityEqualityAndOrder(t *testing.T) {
	r := Range{1, 2}
	equal(t, false, (&Symbol{Address: r}).Valid())
	equal(t, true, (&Symbol{Address: r, Line: 1}).Valid())
	equal(t, false, (&Symbol{Function: "f"}).Valid())
	sorted := []Symbol{
		{Address: r, Name: "y"},
		{Address: r, Name: "z"},
		{Address: r, Visibility: elf.STV_HIDDEN},
		{Address: r, Binding: elf.STB_GLOBAL},
		{Address: Range{1, 3}},
	}
	for i := range sorted[1:] {
		equal(t, []int{-1, 1}, []int{sorted[i].Compare(&sorted[i+1]), sorted[i+1].Compare(&sorted[i])})
	}
	equal(t, []bool{false, true}, []bool{sorted[0].Equal(&sorted[1]), sorted[2].Equal(&sorted[3])})
}

func TestMerging(t *testing.T) {
	part := func(low, high uint64) Symbol {
		return Symbol{
			Function:    "f",
			Address:     Range{low, high},
			Inlines:     []Inline{{"g", "a.c", uint32(low)}},
			Lines:       []Line{{Address: Range{low, high}}},
			Breakpoints: []uint64{low},
		}
	}
	first, second := part(0x10, 0x20), part(0x20, 0x28)
	want := Symbol{
		Function:    "f",
		Address:     Range{0x10, 0x28},
		Inlines:     slices.Concat(first.Inlines, second.Inlines),
		Lines:       slices.Concat(first.Lines, second.Lines),
		Breakpoints: []uint64{0x10, 0x20},
	}
	equal(t, fmt.Sprint([]Symbol{want}), fmt.Sprint(MergeAll([]Symbol{first, second})))
	equal(t, fmt.Sprint([]Symbol{want}), fmt.Sprint(MergeAll([]Symbol{second, first})))
	for _, change := range []func(*Symbol){
		func(s *Symbol) { s.Address.Low = 0x21 },
		func(s *Symbol) { s.Function = "g" },
		func(s *Symbol) { s.File = "b.c" },
		func(s *Symbol) { s.Line = 2 },
		func(s *Symbol) { s.LoadAddress = 1 },
	} {
		other := second
		change(&other)
		equal(t, true, errors.Is(first.Merge(&other), ErrNotMergeable))
		equal(t, fmt.Sprint(part(0x10, 0x20)), fmt.Sprint(first))
	}
}
