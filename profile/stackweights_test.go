package profile_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

// tangledProfile has recursion, cut stacks, inlined calls, and several frames for each function.
func tangledProfile(t *testing.T, random *rand.Rand) *profile.Profile {
	var lines []string
	for range 30 {
		var frames []string
		if random.IntN(4) == 0 {
			frames = append(frames, profile.IncompleteName)
		}
		for range 1 + random.IntN(6) {
			frames = append(frames, fmt.Sprintf("f%d@a.c:%d", random.IntN(5), 1+random.IntN(2)))
		}
		lines = append(lines, fmt.Sprint(strings.Join(frames, ";"), " ", 1+random.IntN(9)))
	}
	p := profiletest.Folded(t, lines...)
	p.Frames[0].Lines = append(p.Frames[0].Lines, p.Frames[1].Lines...)
	return p
}

func describeCostsAndCalls(costs []*profile.Cost) (lines []string) {
	for _, cost := range costs {
		lines = append(lines, fmt.Sprint(cost.Place, cost.Self, cost.Total))
		for _, call := range cost.Callers {
			lines = append(lines, fmt.Sprint("from", call.Other.Place, call.Weight))
		}
		for _, call := range cost.Callees {
			lines = append(lines, fmt.Sprint("to", call.Other.Place, call.Weight))
		}
	}
	return lines
}

func TestStackWeightsHaveTheCostsOfTheCallTree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		p := tangledProfile(t, random)
		want := p.Costs(p.CallTree(profile.ByFunction), profile.Measure{})
		got := p.WeighStacks(profile.Measure{}).Costs(p.FramePlaces(profile.ByFunction), func(int) bool { return true })
		if diff := cmp.Diff(describeCostsAndCalls(want), describeCostsAndCalls(got)); diff != "" {
			t.Fatalf("(-tree +stacks):\n%s", diff)
		}
	}
}

func TestHottestPath(t *testing.T) {
	for want, stacks := range map[string][]string{
		"main 10, a 6, b 4":   {"main@m.c:1;a;b 2", "main@m.c:2;a;b 2", "main;a;c 2", "main;z 4"},
		"main 10, a 9":        {"main;a 5", "main;a;b 4", "main 1"},
		"[incomplete] 3, x 2": {"main 2", "[incomplete];x 2", "[incomplete];y 1"},
	} {
		p := profiletest.Folded(t, stacks...)
		var steps []string
		weights := p.WeighStacks(profile.Measure{Count: true})
		for _, step := range weights.HottestPath(p.FramePlaces(profile.ByFunction)) {
			steps = append(steps, fmt.Sprint(step.Name, " ", step.Weight))
		}
		if got := strings.Join(steps, ", "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
