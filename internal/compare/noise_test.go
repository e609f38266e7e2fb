package compare

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

func TestQuantilesAgreeWithPublishedTables(t *testing.T) {
	if got := normalQuantile(0.001); math.Abs(got-3.2905) > 0.0001 {
		t.Errorf("the normal quantile is %v", got)
	}
	for _, c := range []struct{ chance, degrees, want float64 }{
		{0.05, 4, 2.776}, {0.001, 4, 8.610}, {0.01, 8, 3.355}, {0.001, 8, 5.041}, {0.001, 30, 3.646},
	} {
		if got := studentQuantile(normalQuantile(c.chance), c.degrees); got < 0.995*c.want || got > 1.05*c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	// Clopper and Pearson's lower 95% limits for so many successes and failures.
	for _, c := range []struct{ successes, failures, want float64 }{{5, 5, 0.1871}, {10, 0, 0.6915}, {50, 50, 0.3983}} {
		odds := lowestCountRatio(c.successes, c.failures, normalQuantile(0.05))
		if got := odds / (1 + odds); math.Abs(got-c.want) > 0.005 {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// A simulation makes up the runs of a program whose function n costs 1/(n+1) of what function 0 does.
type simulation struct {
	runs                    Runs
	runNoise, functionNoise float64 // standard deviations, as shares
	noisierAfter            float64 // what the noise after is greater by, as a share
}

const (
	simulatedFunctions = 40
	hottestSamples     = 1000 // in a run
	hotFunction        = 1    // it has an eighth of the cost
)

func poisson(random *rand.Rand, mean float64) int {
	if mean > 100 {
		return int(math.Round(mean + math.Sqrt(mean)*random.NormFloat64()))
	}
	count := 0
	for time := random.ExpFloat64(); time < mean; time += random.ExpFloat64() {
		count++
	}
	return count
}

// side returns runs in which the hot function costs so many times as much. program has one sample for each function.
func (s simulation) side(random *rand.Rand, program *profile.Profile, runs int, noise, hot float64) *profile.Profile {
	p := *program
	p.Samples = nil
	p.Threads = nil
	for run := range runs {
		p.Threads = append(p.Threads, profile.Thread{Run: run})
		machine := math.Exp(noise * s.runNoise * random.NormFloat64())
		for function, sample := range program.Samples {
			luck := math.Exp(noise * s.functionNoise * random.NormFloat64())
			mean := hottestSamples / float64(function+1) * machine * luck
			switch {
			case function == hotFunction:
				mean *= hot
			case function >= simulatedFunctions/2: // so rare that a side often lacks it
				mean /= 50
			}
			if count := poisson(random, mean); count > 0 {
				sample.Thread = profile.ThreadID(run)
				sample.Repeats = uint32(count - 1)
				sample.Weight = uint64(count) * profiletest.Period
				p.Samples = append(p.Samples, sample)
			}
		}
	}
	return &p
}

// rate returns the share of comparisons in which something is seen.
func (s simulation) rate(t *testing.T, trials int, hot float64, isSeen func(*Diff) bool) float64 {
	var stacks []string
	for function := range simulatedFunctions {
		stacks = append(stacks, fmt.Sprintf("main;f%d 1", function))
	}
	program := profiletest.Folded(t, stacks...)
	random := rand.New(rand.NewPCG(13, 5))
	seen := 0
	for range trials {
		before := s.side(random, program, s.runs.Before, 1, 1)
		after := s.side(random, program, s.runs.After, 1+s.noisierAfter, hot)
		if isSeen(diffOf(t, before, after, Options{})) {
			seen++
		}
	}
	return float64(seen) / float64(trials)
}

func TestFalseAlarmsAreRareAndADoublingIsCaught(t *testing.T) {
	anyAlarm := func(d *Diff) bool {
		return d.Total.Verdict == Real || slices.ContainsFunc(d.Functions, (*Change).isReal)
	}
	caught := func(d *Diff) bool {
		isHot := func(f *Change) bool { return f.Name == fmt.Sprint("f", hotFunction) && f.Self.Verdict == Real }
		return slices.ContainsFunc(d.Functions, isHot) && d.Worst(Real).Change > 5
	}
	five := Runs{Before: 5, After: 5}
	for name, s := range map[string]simulation{
		"whole runs vary":  {runs: five, runNoise: 0.08},
		"functions vary":   {runs: five, functionNoise: 0.08},
		"both vary":        {runs: five, runNoise: 0.08, functionNoise: 0.08},
		"one side is calm": {runs: Runs{Before: 8, After: 5}, runNoise: 0.02, functionNoise: 0.02, noisierAfter: 2},
		"two runs a side":  {runs: Runs{Before: 2, After: 2}, runNoise: 0.06, functionNoise: 0.04},
		"five against one": {runs: Runs{Before: 5, After: 1}, runNoise: 0.06, functionNoise: 0.04},
		"one run a side":   {runs: Runs{Before: 1, After: 1}, runNoise: 0.08, functionNoise: 0.03},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			trials, leastPower := 1000, 0.95
			if s.runs != five {
				trials, leastPower = 400, 0.9
			}
			falseAlarms := s.rate(t, trials, 1, anyAlarm)
			power := s.rate(t, trials/2, 2, caught)
			t.Logf("%s: %.1f%% false alarms, %.1f%% caught", name, 100*falseAlarms, 100*power)
			if falseAlarms > 0.01 || power < leastPower {
				t.Fail()
			}
		})
	}
}

func TestEqualRunsAreNoSurerThanTheirSamples(t *testing.T) {
	runs := func(weight float64) series { return series{runs: slices.Repeat([]float64{weight}, 5), period: 1} }
	for after, want := range map[float64]Verdict{110: Noise, 200: Real, 0: Real} {
		if _, got := (judge{}).decide(contrast{before: runs(100), after: runs(after)}, 0.01); got != want {
			t.Errorf("from 100 samples to %v is %s", after, got)
		}
	}
}

func TestACostThatAllButVanishedInEveryRunIsReal(t *testing.T) {
	costly := series{runs: []float64{195, 210, 188, 221, 206}, period: 1}
	for _, c := range []struct {
		left []float64
		want Verdict
	}{
		{[]float64{0, 0, 3, 0, 0}, Real},
		{[]float64{0, 5, 0, 0, 1}, Real},
		{[]float64{0, 0, 200, 0, 0}, Noise}, // one run kept it all
	} {
		left := series{runs: c.left, period: 1}
		for _, change := range []contrast{{before: costly, after: left}, {before: left, after: costly}} {
			interval, got := (judge{}).decide(change, 0.00002)
			if ratio := change.logRatio(); got != c.want || ratio < interval.low || ratio > interval.high {
				t.Errorf("from %v to %v is %s, within %v", change.before.runs, change.after.runs, got, interval)
			}
		}
	}
}

func TestWhatFailsTheGateInASinglePair(t *testing.T) {
	before := []string{"main;a 4000", "main;b 4000", "main;c 2000"}
	for _, c := range []struct {
		name  string
		after []string
		total Verdict
		fails bool
	}{
		{"a slower machine", []string{"main;a 5200", "main;b 5200", "main;c 2600"}, Unsure, false},
		{"all doubled", []string{"main;a 8000", "main;b 8000", "main;c 4000"}, Real, true},
		{"one doubled", []string{"main;a 4000", "main;b 4000", "main;c 4000"}, Real, true},
		{"one grew by a third", []string{"main;a 5400", "main;b 4000", "main;c 2000"}, Real, true},
		{"one doubled on a slower machine", []string{"main;a 5000", "main;b 5000", "main;c 5000"}, Unsure, true},
		{"one is new", []string{"main;a 4000", "main;b 4000", "main;c 2000", "main;d 900"}, Real, true},
		{"one is gone on a slower machine", []string{"main;b 5200", "main;c 2600"}, Real, false},
		{"a real change under the limit", []string{"main;a 4000", "main;b 4000", "main;c 2000", "d 99"}, Noise, false},
	} {
		d := diffOf(t, profiletest.Folded(t, before...), profiletest.Folded(t, c.after...), Options{})
		if worst := d.Worst(Real); (worst.Change > 5) != c.fails || d.Total.Verdict != c.total {
			t.Errorf("%s: the total is %s, and the worst is %+v", c.name, d.Total.Verdict, worst)
		}
	}
}

func TestCountsOfInstructionsDoNotDependOnTheMachinesSpeed(t *testing.T) {
	instructions := func(stack string) *profile.Profile {
		p := profiletest.Folded(t, stack)
		p.Events[0].Name = "instructions"
		p.Events[0].Unit = "count"
		return p
	}
	if d := diffOf(t, instructions("f 10000"), instructions("f 11000"), Options{}); d.Total.Verdict != Real {
		t.Errorf("10%% more is %s", d.Total.Verdict)
	}
}
