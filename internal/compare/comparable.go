package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// Comparable returns why the first events of two profiles cannot be compared, or nil.
func Comparable(before, after *profile.Profile, options Options) error {
	if len(before.Samples) == 0 || len(after.Samples) == 0 {
		return errors.New("a profile has no samples, so there is nothing to compare")
	}
	a, b := before.Events[0], after.Events[0]
	nameA, scopeA := splitEventName(a.Name)
	nameB, scopeB := splitEventName(b.Name)
	areClocks := a.Unit == profile.Nanoseconds && b.Unit == profile.Nanoseconds
	const remedy = "choose an event with --event, or compare counts with --weight samples"
	switch {
	case scopeA != scopeB:
		return fmt.Errorf("one profile is of %s (%s) and the other of %s (%s): "+
			"record both with the same event and the same privileges", scopeA, a.Name, scopeB, b.Name)
	case options.Count && areClocks && !haveOneRate(a, b):
		return errors.New("the profiles were sampled at different rates, so their counts say nothing: " +
			"leave out --weight samples")
	case options.Count: // counts of any two events can be compared
	case nameA == nameB && a.Unit != b.Unit:
		return fmt.Errorf("one profile has %s in %s and the other in %s: %s", a.Name, a.Unit, b.Unit, remedy)
	case nameA != nameB && !areClocks:
		return fmt.Errorf("one profile is of %s and the other of %s: %s", a.Name, b.Name, remedy)
	}
	return cmp.Or(checkRuns(before), checkRuns(after))
}

// checkRuns refuses a side whose files are of different events, as some of its runs would seem to cost nothing.
func checkRuns(p *profile.Profile) error {
	if len(p.Events) == 1 {
		return nil
	}
	hasFirst := make([]bool, p.RunCount())
	other := make([]profile.EventID, len(hasFirst))
	for i := range p.Samples {
		s := &p.Samples[i]
		run := p.Threads[s.Thread].Run
		hasFirst[run] = hasFirst[run] || s.Event == 0
		other[run] = max(other[run], s.Event)
	}
	for run := range hasFirst {
		if !hasFirst[run] && other[run] != 0 {
			return fmt.Errorf("one run of a side is of %s and another of %s: record all with the same event",
				p.Events[0].Name, p.Events[other[run]].Name)
		}
	}
	return nil
}

// A scope is the code in which an event was counted.
type scope string

const (
	allCode    scope = "all code"
	userCode   scope = "user code only"
	kernelCode scope = "kernel code only"
)

// splitEventName takes perf's modifiers off a name, as in "cycles:uP". Only u and k change what is measured.
func splitEventName(name string) (string, scope) {
	colon := strings.LastIndexByte(name, ':')
	modifiers := name[colon+1:]
	if colon < 0 || strings.Trim(modifiers, "ukhIGHpPSDWeb") != "" {
		return name, allCode
	}
	user, kernel := strings.Contains(modifiers, "u"), strings.Contains(modifiers, "k")
	switch {
	case user && !kernel:
		return name[:colon], userCode
	case kernel && !user:
		return name[:colon], kernelCode
	}
	return name[:colon], allCode
}

func haveOneRate(a, b profile.Event) bool {
	const tolerance = 0.05
	period := func(e profile.Event) float64 { return float64(e.Weight) / float64(max(e.Samples, 1)) }
	return math.Abs(period(a)-period(b)) <= tolerance*period(a)
}
