package profile

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// napper has a thread that runs from 100 to 180, except for a sleep from 130 to 170.
func napper() *Profile {
	p := &Profile{
		Events:    []Event{{Name: "cycles", Unit: "count", Samples: 1, Weight: 7}},
		Threads:   []Thread{{PID: 1, TID: 1}},
		Modules:   make([]Module, 1),
		Functions: []Function{{Name: "f"}},
		Frames:    []Frame{{Lines: make([]Line, 1)}},
		Lifetimes: []Lifetime{{Start: 100, End: 180}},
		Sleeps:    []Sample{{Time: 130, Weight: 40, Flags: Asleep}},
	}
	labels := p.LabelSets.Add([]Label{{Key: "tenant", Text: "red"}})
	p.Samples = []Sample{{Time: 110, Weight: 7, Stack: p.Stacks.Push(0, 0), Labels: labels}}
	return p
}

func TestOperationsLeaveTheirInputAsItWas(t *testing.T) {
	p := napper()
	withWallClock, wall, err := p.WithWallClock()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Merge(p, withWallClock, p); err != nil {
		t.Fatal(err)
	}
	p.Select(Filter{From: 140, To: 150})
	withWallClock.OnlyEvent(wall)
	p.OnlyEvent(0)

	sameStacks := cmp.Comparer(func(a, b Stacks) bool { return a.Len() == b.Len() })
	if diff := cmp.Diff(napper(), p, sameStacks, cmp.AllowUnexported(LabelSets{})); diff != "" {
		t.Error(diff)
	}
}

func TestTheWallClockCoversALifetimeOnce(t *testing.T) {
	p := napper()
	p, wall, err := p.WithWallClock()
	if err != nil {
		t.Fatal(err)
	}
	p = p.OnlyEvent(wall)
	type piece struct {
		Time   int64
		Weight uint64
		Name   string
		Flags  Flags
	}
	var got []piece
	for _, s := range p.Samples {
		got = append(got, piece{s.Time, s.Weight, p.Names(s.Stack)[0], s.Flags})
	}
	want := []piece{{100, 10, "f", Between}, {110, 20, "f", 0}, {130, 40, OffCPUName, Asleep}, {170, 10, "f", Between}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEqualLabelSetsHaveOneID(t *testing.T) {
	var sets LabelSets
	tenant := Label{Key: "tenant", Text: "red"}
	size := Label{Key: "size", Number: 8, Unit: "bytes"}
	first := sets.Add([]Label{tenant, size})
	if again := sets.Add([]Label{size, tenant}); again != first {
		t.Errorf("the same labels in another order have the ids %d and %d", first, again)
	}
	size.Unit = "kilobytes"
	if other := sets.Add([]Label{tenant, size}); other == first || sets.Add(nil) != 0 {
		t.Errorf("another unit has the id %d, and no labels %d", other, sets.Add(nil))
	}
}
