package viewer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

// trailsOn returns a trail for each action and one with all of them. Those that need a function take a given one.
func trailsOn(id functionID) map[string]string {
	return map[string]string{
		"focus":     fmt.Sprint("focus_", id),
		"ignore":    fmt.Sprint("ignore_", id),
		"collapse":  fmt.Sprint("collapse_", id),
		"recursion": "collapse-recursion",
		"own":       "own",
		"three":     fmt.Sprint("collapse-recursion.own.collapse_", id),
	}
}

func selfAndTotal(costs []*profile.Cost) map[profile.Place][2]uint64 {
	byPlace := map[profile.Place][2]uint64{}
	for _, c := range costs {
		byPlace[c.Place] = [2]uint64{c.Self, c.Total}
	}
	return byPlace
}

func TestATransformedSelectionIsThatOfTheTransformedSamples(t *testing.T) {
	p := profiletest.Random(1, profiletest.Size{Functions: 30, Samples: 3000, Depth: 12})
	v := newShownProfile(p, "", Options{})
	q := v.parse(nil)
	q.event = 0
	q.period = period{v.start + (v.end-v.start)/4, v.end}
	selected := *v.Profile
	selected.Samples = nil
	for _, s := range v.Samples {
		if s.Time >= q.period.from && s.Time < q.period.to {
			selected.Samples = append(selected.Samples, s)
		}
	}
	for name, trail := range trailsOn(v.idOf(v.selection(q).costs()[1].Index)) {
		want := selected.Transform(v.transformOf(v.parseTrail(trail)))
		got := v.under(trail).selection(q)
		byFunction := selfAndTotal(want.Costs(want.CallTree(profile.ByFunction), v.measure(0)))
		if len(byFunction) == 0 || !maps.Equal(selfAndTotal(got.costs()), byFunction) {
			t.Errorf("%s: got %v, want %v", name, selfAndTotal(got.costs()), byFunction)
		}
		byLine := selfAndTotal(want.Costs(want.CallTree(profile.ByLine), v.measure(0)))
		if !maps.Equal(selfAndTotal(got.lineCosts()), byLine) {
			t.Errorf("%s: the costs by line differ", name)
		}
	}
}

// BenchmarkTransformsOfTenMillionSamples asks for new transforms of a selection, without those that are prepared.
func BenchmarkTransformsOfTenMillionSamples(b *testing.B) {
	v := newShownProfile(varied(10_000_000), "", Options{})
	v.warmUp()
	answerTo(v, "flame", "from=1&to=6e11")
	byTotal := func(a, b *profile.Cost) int { return cmp.Compare(a.Total, b.Total) }
	commonest := slices.MaxFunc(v.byEvent[0].weights().Costs(noCalls), byTotal).Index // a focus on it keeps the most
	rare := v.idOf(len(v.tree.Places) - 1)
	trails := trailsOn(rare)
	trails["focus"] = trailsOn(v.idOf(commonest))["focus"]
	round := 0 // goes into each question, so that no answer is a remembered one
	for name, trail := range trails {
		b.Run(name, func(b *testing.B) {
			var slowest time.Duration
			for b.Loop() {
				round++
				start := time.Now()
				parameters := fmt.Sprintf("transforms=%s.%d&from=1&to=6e11&width=1400&bottom=56", trail, round)
				_ = json.NewEncoder(io.Discard).Encode(answerTo(v, "flame", parameters))
				slowest = max(slowest, time.Since(start))
			}
			b.ReportMetric(slowest.Seconds()*1000, "slowest-ms")
		})
	}
}

func TestChartsFollowTheTransforms(t *testing.T) {
	p := profiletest.Folded(t, "main;a;libc!? 1", "main;b 1", "main;a;c 1")
	for i := range p.Samples {
		p.Samples[i].Time = int64(i) * int64(profiletest.Period)
	}
	v := newShownProfile(p, "", Options{})
	chart, _ := answerTo(v, "chart", fmt.Sprint("to=4e6&transforms=focus_", hashToID("a"))).(*chart)
	var drawn []string
	for _, box := range chart.Boxes {
		function := v.tree.Places[v.placeOf(chart.IDs[box[3]])]
		drawn = append(drawn, fmt.Sprint(box[2], " ", function.Name))
	}
	slices.Sort(drawn)
	if want := []string{"0 a", "0 a", "1 [libc]", "1 c"}; !slices.Equal(drawn, want) {
		t.Errorf("depths and functions: %q, want %q", drawn, want)
	}
}
