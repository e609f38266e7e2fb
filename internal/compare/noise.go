package compare

import (
	"math"
	"slices"
)

// Costs are compared as ratios, since noise grows with the cost. A margin is the logarithm of a ratio.

const (
	// machineDrift is how much slower a busy machine is taken to run a program than it did another time.
	// It stands in for the spread between runs where those are too few to show it.
	machineDrift = 1.5
	// functionDrift is the same for one function while the rest of the program holds steady.
	functionDrift = 1.2
	// enoughRuns is how many runs a side needs for their spread alone to be relied on.
	enoughRuns = 4
)

// A Verdict says whether a change is more than noise.
type Verdict string

// The verdicts.
const (
	Real  Verdict = "real"
	Noise Verdict = "noise"
	// Unsure is for one run a side: the change is beyond sampling error, but the machine may have caused it.
	Unsure Verdict = "unsure"
	// Unmatched is for a line that has no known counterpart in the other build.
	Unmatched Verdict = "unmatched"
)

// A series is one cost in each run of a side.
type series struct {
	runs   []float64
	period float64 // the weight of a sample
	// The parts of the cost by origin, which are known only for times in a single pair.
	library, kernel float64
}

func (s series) sum() (sum float64) {
	for _, weight := range s.runs {
		sum += weight
	}
	return sum
}

func (s series) mean() float64    { return s.sum() / float64(len(s.runs)) }
func (s series) samples() float64 { return s.sum() / s.period }

// perSample returns what one more sample would add to the mean.
func (s series) perSample() float64 { return s.period / float64(len(s.runs)) }

// without returns what is left of s when a part of it is taken away.
func (s series) without(part series) series {
	rest := series{runs: make([]float64, len(s.runs)), period: s.period}
	for run := range s.runs {
		rest.runs[run] = max(s.runs[run]-part.runs[run], 0)
	}
	return rest
}

// isTraceOf reports whether each of enough runs costs a small fraction of what any run of the other side does.
func (s series) isTraceOf(other series) bool {
	const fraction = 0.1
	if min(len(s.runs), len(other.runs)) < enoughRuns {
		return false
	}
	return slices.Max(s.runs) < fraction*slices.Min(other.runs)
}

// atItsCostliest returns s as if every run had cost what its costliest did.
func (s series) atItsCostliest() series {
	s.runs = slices.Repeat([]float64{slices.Max(s.runs)}, len(s.runs))
	return s
}

func (s series) showsSpread() bool { return len(s.runs) > 1 && s.sum() > 0 }

// excessVariance returns how much more the runs vary than sampling explains, relative to the square of the mean.
func (s series) excessVariance() float64 {
	mean := s.mean()
	var squares float64
	for _, weight := range s.runs {
		squares += (weight - mean) * (weight - mean)
	}
	observed := squares / float64(len(s.runs)-1)
	return max(observed-mean*s.period, 0) / (mean * mean)
}

// A contrast is one cost on both sides.
type contrast struct{ before, after series }

func (c contrast) isSinglePair() bool { return len(c.before.runs) == 1 && len(c.after.runs) == 1 }

// logRatio adds half a sample to each side, so that it is finite for a cost that one side never sampled.
func (c contrast) logRatio() float64 {
	before := c.before.mean() + c.before.perSample()/2
	after := c.after.mean() + c.after.perSample()/2
	return math.Log(after / before)
}

// spread returns what the differences between runs add to the standard error of logRatio,
// and the degrees of freedom with which that is known.
func (c contrast) spread() (deviation, degrees float64) {
	runsBefore := float64(len(c.before.runs))
	runsAfter := float64(len(c.after.runs))
	if !c.before.showsSpread() || !c.after.showsSpread() {
		// A side that shows no spread is taken to vary as the other does.
		for _, s := range []series{c.before, c.after} {
			if s.showsSpread() {
				return math.Sqrt(s.excessVariance() * (1/runsBefore + 1/runsAfter)), float64(len(s.runs) - 1)
			}
		}
		return 0, runsBefore + runsAfter - 2
	}
	excessBefore := c.before.excessVariance() / runsBefore
	excessAfter := c.after.excessVariance() / runsAfter
	// Welch's rule, as the sides need not vary alike.
	before := excessBefore + 1/c.before.samples()
	after := excessAfter + 1/c.after.samples()
	degrees = (before + after) * (before + after) / (before*before/(runsBefore-1) + after*after/(runsAfter-1))
	return math.Sqrt(excessBefore + excessAfter), degrees
}

// A span is the range in which the logarithm of a ratio lies. Either end may be infinite.
type span struct{ low, high float64 }

func (s span) excludesNoChange() bool { return s.low > 0 || s.high < 0 }

// span returns the range that sampling error leaves at a quantile, widened by an independent margin.
func (c contrast) span(quantile, margin float64) span {
	before := c.before.samples()
	after := c.after.samples()
	scale := c.after.perSample() / c.before.perSample()
	low := math.Log(scale * lowestCountRatio(after, before, quantile))
	high := math.Log(scale / lowestCountRatio(before, after, quantile))
	middle := c.logRatio()
	return span{low: middle - math.Hypot(middle-low, margin), high: middle + math.Hypot(high-middle, margin)}
}

// A judge tells changes from noise in the parts of one whole.
type judge struct {
	whole  contrast
	drifts bool // the event depends on the machine's speed, as time does and a count of instructions does not
	// typical is the spread of the typical function, or 0 if that is not known.
	typical float64
}

// decide returns the confidence interval of a change, which misses the truth with the given chance, and its verdict.
func (j judge) decide(c contrast, chance float64) (span, Verdict) {
	quantile := normalQuantile(chance)
	if c.isSinglePair() {
		return j.decideSinglePair(c, quantile)
	}
	interval := j.spanOfRuns(c, quantile)
	// The few samples left of a cost may bunch in one run. That spread is vast as a share of their mean, but
	// says little about the gap to the other side, so the limit towards it comes from their costliest run.
	if c.after.isTraceOf(c.before) {
		cautious := contrast{before: c.before, after: c.after.atItsCostliest()}
		interval.high = min(interval.high, j.spanOfRuns(cautious, quantile).high)
	}
	if c.before.isTraceOf(c.after) {
		cautious := contrast{before: c.before.atItsCostliest(), after: c.after}
		interval.low = max(interval.low, j.spanOfRuns(cautious, quantile).low)
	}
	if interval.excludesNoChange() {
		return interval, Real
	}
	return interval, Noise
}

// typicalDeviation returns the median spread of the costs that have samples enough to show it, if there are several.
func typicalDeviation(costs []contrast) float64 {
	const enoughSamples, enoughCosts = 200, 5
	var deviations []float64
	for _, c := range costs {
		if min(c.before.samples(), c.after.samples()) >= enoughSamples {
			deviation, _ := c.spread()
			deviations = append(deviations, deviation)
		}
	}
	if len(deviations) < enoughCosts {
		return 0
	}
	slices.Sort(deviations)
	return deviations[len(deviations)/2]
}

// moderate lets the other functions add to what a few runs say about the spread of one. A spread
// below the typical one may be luck, so it is raised. One that is near it is known the better for that.
func (j judge) moderate(deviation, degrees float64) (moderated, moreDegrees float64) {
	if j.typical == 0 {
		return deviation, degrees
	}
	own := deviation * deviation
	typical := j.typical * j.typical
	borrowed := degrees / 2 * min(typical/own, 1)
	pooled := (degrees*own + borrowed*typical) / (degrees + borrowed)
	return math.Sqrt(max(own, pooled)), degrees + borrowed
}

func (j judge) spanOfRuns(c contrast, quantile float64) span {
	deviation, degrees := j.moderate(c.spread())
	// Sampling error is known, and only the spread beyond it is estimated. But a spread that is about as
	// large may hide in it by chance, so it is widened too, as if it were known from twice the runs.
	interval := c.span(studentQuantile(quantile, 2*degrees), studentQuantile(quantile, degrees)*deviation)
	if min(len(c.before.runs), len(c.after.runs)) >= enoughRuns {
		return interval
	}
	// So few runs bound the noise so loosely that two a side would show less than one does.
	assumed := c.span(quantile, math.Hypot(quantile*deviation, math.Log(machineDrift)))
	return span{low: max(interval.low, assumed.low), high: min(interval.high, assumed.high)}
}

func (j judge) decideSinglePair(c contrast, quantile float64) (span, Verdict) {
	interval := c.span(quantile, 0)
	switch {
	case !interval.excludesNoChange():
		return interval, Noise
	case j.drifts && !c.steadied().span(quantile, j.drift(c)).excludesNoChange():
		return interval, Unsure
	}
	return interval, Real
}

// drift returns the margin by which the machine alone may have changed a cost. A slower machine
// slows all functions, so the steadier the rest of the program was, the less it can explain.
func (j judge) drift(c contrast) float64 {
	rest := contrast{before: j.whole.before.without(c.before), after: j.whole.after.without(c.after)}
	const oneDeviation = 1
	moved := rest.span(oneDeviation, 0)
	return min(math.Log(functionDrift)+max(-moved.low, moved.high), math.Log(machineDrift))
}
