package compare

import (
	"fmt"
	"slices"
)

// A Growth is a cost that --fail-above watches: the total, or that of a function.
type Growth struct {
	Function string // empty for the total
	Pair

	hasLibraries bool // the cost is the function's Own, not its Self
}

// Worst returns what grew most among the costs with one of the verdicts. Its Change is 0 if none of them grew.
func (d *Diff) Worst(verdicts ...Verdict) Growth {
	var worst Growth
	consider := func(g Growth) {
		if g.Change > worst.Change && slices.Contains(verdicts, g.Verdict) {
			worst = g
		}
	}
	consider(Growth{Pair: d.Total})
	for _, f := range d.Functions {
		consider(Growth{Function: f.Name, Pair: f.Self})
		// In a single pair, more calls of a library may show only in the caller. Calls that merely
		// moved to it from another function leave the total as it was.
		if d.origins != nil && f.Own != nil && d.Total.Change > f.Own.Change/2 {
			consider(Growth{Function: f.Name, Pair: *f.Own, hasLibraries: true})
		}
	}
	return worst
}

// A Gate is the outcome of --fail-above. The zero Gate passes and has nothing to say.
type Gate struct {
	Fails bool
	// Message is the reason for failing, or else a warning, if there is one.
	Message string
}

// Gate judges the growth against a limit, which is a percentage of the total before.
func (d *Diff) Gate(limit float64, layout Layout) Gate {
	describe := func(g Growth) string {
		return fmt.Sprintf("%s grew by %s, or %.2f%% of the total before, which is above %g%%",
			d.subject(g, layout), d.amount(g.After-g.Before), g.Change, limit)
	}
	if worst := d.Worst(Real); worst.Change > limit {
		return Gate{Fails: true, Message: describe(worst)}
	}
	if worst := d.Worst(Unsure, Noise); worst.Change > limit {
		const doubt = " but may be noise, so --fail-above passes: more runs, or longer ones, would tell"
		return Gate{Message: describe(worst) + doubt}
	}
	return Gate{}
}

func (d *Diff) subject(g Growth, layout Layout) string {
	if g.Function == "" {
		return "the total"
	}
	name := d.Namer(layout)(g.Function)
	switch {
	case g.hasLibraries:
		return name + ", with the library and kernel code that it calls,"
	case kernelNames(d.matched[1])[g.Function]:
		return "the kernel function " + name
	}
	return name
}
