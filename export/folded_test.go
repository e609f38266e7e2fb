package export_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/profile"
)

func TestFoldedEqualsSortedStrings(t *testing.T) {
	names := []string{"a", "a b", "a::c", "a<d>", "ab", "a!", "b"} // they differ around the separators
	p := &profile.Profile{}
	for i, name := range names {
		p.Threads = append(p.Threads, profile.Thread{Name: name})
		p.Functions = append(p.Functions, profile.Function{Name: name})
		lines := []profile.Line{{Function: profile.FunctionID(i)}}
		p.Frames = append(p.Frames, profile.Frame{Module: profile.NoModule, Lines: lines})
	}
	random := rand.New(rand.NewPCG(1, 2))
	weights := map[string]uint64{}
	for range 3000 {
		s := profile.Sample{Thread: profile.ThreadID(random.IntN(len(names))), Weight: 1 + random.Uint64N(9)}
		line := names[s.Thread]
		for range 1 + random.IntN(4) {
			frame := random.IntN(len(names))
			s.Stack = p.Stacks.Push(s.Stack, profile.FrameID(frame))
			line += ";" + names[frame]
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
	if err := export.Folded(&got, p, profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, slices.Collect(strings.Lines(got.String()))); diff != "" {
		t.Errorf("lines (-want +got):\n%s", diff)
	}
}
