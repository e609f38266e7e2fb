package report

import (
	"strings"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

func TestSummariesFoldTriflesAndRepeatNothing(t *testing.T) {
	p := &profile.Profile{
		Events:   []profile.Event{{Name: "cycles"}, {Name: "faults"}, {Name: "misses"}},
		Threads:  []profile.Thread{{}},
		Warnings: []string{"cut short"},
		Samples: []profile.Sample{
			{Weight: 900},
			{Weight: 95, Stop: profile.MaxFrames},
			{Weight: 4, Stop: profile.NoRegisters},
			{Weight: 1, Stop: profile.NoCallGraph},
			{Event: 1, Weight: 1, Stop: profile.MaxFrames},
			{Event: 2, Weight: 1, Stop: profile.NoRegisters},
		},
	}
	const want = `Quality: 90% of 4 stacks are complete by weight (cycles).
  - cut short
  - 9.5% of stacks are deeper than the limit
  - 2 trifles, each in less than 1% of stacks: stackloom report --json lists them
Quality: 0% of 1 stack are complete (misses).
  - 100% of stacks lack the registers to start from
`
	if got := (Options{}).summaries(p); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}

	var document strings.Builder
	if err := JSON(&document, p, Options{}); err != nil {
		t.Fatal(err)
	}
	if got := document.String(); strings.Count(got, `"trifle":true`) != 2 || !strings.HasPrefix(got, `{"samples":6,`) {
		t.Errorf("want both trifles, and the samples of all events: %s", got)
	}
}
