package export_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/profile"
)

func TestFoldedEqualsSortedStrings(t *testing.T) {
	names := []string{"a", "a b", "a::c", "a<d>", "ab", "a!", "b"} // they differ around the separators
	p, random, weights := &profile.Profile{}, rand.New(rand.NewPCG(1, 2)), map[string]uint64{}
	for i, name := range names {
		p.Threads = append(p.Threads, profile.Thread{Name: name})
		p.Functions = append(p.Functions, profile.Function{Name: name})
		p.Frames = append(p.Frames, profile.Frame{Module: profile.NoModule, Lines: []profile.Line{{Function: profile.FunctionID(i)}}})
	}
	for range 3000 {
		s := profile.Sample{Thread: profile.ThreadID(random.IntN(len(names))), Weight: 1 + random.Uint64N(9)}
		line := names[s.Thread]
		for range 1 + random.IntN(4) {
			frame := random.IntN(len(names))
			s.Stack, line = p.Stacks.Push(s.Stack, profile.FrameID(frame)), line+";"+names[frame]
		}
		p.Samples = append(p.Samples, s)
		weights[line] += s.Weight
	}
	var want []string
	for line, weight := range weights {
		want = append(want, fmt.Sprintf("%s %d\n", line, weight))
	}
	slices.Sort(want)
	var got strings.Builder
	if err := export.Folded(&got, p, profile.Measure{}); err != nil || !slices.Equal(slices.Collect(strings.Lines(got.String())), want) {
		t.Errorf("the lines are not those of a plain sort (%v)", err)
	}
}
