package timeline_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

// withRandomCalls returns runs of samples of one stack, with pauses and sleeps, and the time at which they end.
func withRandomCalls(random *rand.Rand) (p *profile.Profile, end int64) {
	p = lettered()
	stacks := []string{"", "m", "ma", "mab", "mb", "x"}
	for range 40 {
		stack := stacks[random.IntN(len(stacks))]
		for range random.IntN(6) {
			s := profile.Sample{Time: end}
			if random.IntN(8) == 0 {
				s.Flags = profile.Asleep
				s.Weight = random.Uint64N(5 * millisecond)
			}
			addSample(p, s, stack)
			end += int64(s.Weight) + 1 + random.Int64N(2*millisecond)
		}
	}
	return p, end
}

func TestSlicesOfANodeAreThoseOfTheWholeTrack(t *testing.T) {
	found := 0
	for seed := range uint64(500) {
		random := rand.New(rand.NewPCG(seed, 1))
		p, end := withRandomCalls(random)
		tree := p.CallTree(profile.ByFunction)
		within := timeline.Slice{Start: random.Int64N(end), Node: profile.NodeID(1 + random.IntN(tree.Len()-1))}
		within.End = within.Start + 1 + random.Int64N(20*millisecond)

		want := slices.DeleteFunc(cut(p, tree, millisecond), func(s timeline.Slice) bool {
			return s.Node != within.Node || s.End <= within.Start || s.Start >= within.End
		})
		var got []timeline.Slice
		samples := timeline.Tracks(p, 0)[0].Samples
		timeline.SlicesOf(p, tree, samples, millisecond, within, func(s timeline.Slice) { got = append(got, s) })
		if !slices.Equal(got, want) {
			t.Errorf("seed %d, within %v: got %v, want %v", seed, within, got, want)
		}
		found += len(want)
	}
	if found == 0 {
		t.Error("no slice was compared")
	}
}
