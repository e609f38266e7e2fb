package profile_test

import (
	"errors"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

// napper has a thread that runs from 100 to 180, except for a sleep from 130 to 170. It is sampled in f at 110.
func napper() *profile.Profile {
	p := withStacks("f")
	p.Samples[0].Time = 110
	p.Lifetimes = []profile.Lifetime{{Start: 100, End: 180}}
	p.Sleeps = []profile.Sample{{Time: 130, Weight: 40, Flags: profile.Asleep}}
	return p
}

func TestTheWallClockOfAThreadThatSleeps(t *testing.T) {
	p, wall := withWallClock(t, napper())
	type piece struct {
		Time   int64
		Weight uint64
		Stack  string
		Flags  profile.Flags
	}
	var got []piece
	for _, s := range p.OnlyEvent(wall).Samples {
		got = append(got, piece{s.Time, s.Weight, folded(p, s.Stack), s.Flags})
	}
	want := []piece{
		{100, 10, "f", profile.Between},
		{110, 20, "f", 0},
		{130, 40, profile.OffCPUName, profile.Asleep},
		{170, 10, "f", profile.Between},
	}
	expectEqual(t, "samples", want, got)
}

func TestTheWallClockCoversEachLifetimeOnce(t *testing.T) {
	for seed := range uint64(seeds) {
		recorded := randomProfile(seed)
		p, wall := withWallClock(t, recorded)
		expectTotalsOfSamples(t, p)
		covered := make([]int64, len(p.Threads)) // from 0, where the lifetimes start
		for _, s := range p.OnlyEvent(wall).Samples {
			if s.Time != covered[s.Thread] {
				t.Fatalf("seed %d: %+v follows time %d", seed, s, covered[s.Thread])
			}
			covered[s.Thread] += int64(s.Weight)
		}
		for _, lifetime := range recorded.Lifetimes {
			expectEqual(t, "the end", lifetime.End, covered[lifetime.Thread])
		}
	}
}

func TestTheWallClockNeedsSleeps(t *testing.T) {
	if _, _, err := withStacks("main").WithWallClock(); !errors.Is(err, profile.ErrNoSleeps) {
		t.Errorf("got %v", err)
	}
}
