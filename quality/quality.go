// Package quality says how far a profile can be trusted, and what to do about what is amiss.
//
// A report depends on nothing but the profile. It reads Inputs, Warnings, Lost and Throttled; each event's StackCopy;
// each thread's Recorder and Runtime; each sample's Stack, Stop, Flags, Weight and count; each frame's Module and
// Lines; the names of functions; and each module's Kind, Name, Path, ID, Status, Reason, Remedy,
// Degraded, Unverified, and whether it has Files.
package quality

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A Report is the quality of one event of a profile. It is a plain value.
type Report struct {
	// Samples and Stops count the event's samples, in all and by why their stacks end.
	Samples int
	Stops   [profile.StopCount]int
	// Weight and StopWeights weigh them.
	Weight      uint64
	StopWeights [profile.StopCount]uint64
	// Findings has one entry for each cause: first the damage to the recording, and then the rest, heaviest first.
	Findings []Finding
}

// A Finding is something amiss. Its text may hold names from the input.
type Finding struct {
	Cause  string
	Remedy string // that fits the recorder and the runtime; empty if there is none
	// The samples that are affected, if they can be counted. Each counts once, however many ways it is affected.
	Samples int
	Weight  uint64
	// Modules lists those that the cause is about, heaviest first. Cause names only the first few.
	Modules []profile.ModuleID
	// Trifle is set if less than 1% of the weight is affected. Damage to the recording is never a trifle.
	Trifle bool
}

func (f Finding) String() string {
	if f.Remedy == "" {
		return f.Cause
	}
	return f.Cause + ": " + f.Remedy
}

// Of examines the samples of an event, and weighs them by their periods.
func Of(p *profile.Profile, event profile.EventID) Report {
	return By(p, profile.Measure{Event: event})
}

// By is like Of, for any measure.
func By(p *profile.Profile, measure profile.Measure) Report {
	// The steps, each in a file: survey what every stack passes through; take a census of the samples, in classes
	// that are alike in all that matters here; gather each class as evidence for its causes; and word each cause.
	p = p.Untransformed() // frames that are hidden have still decided where a stack ends
	c := takeCensus(p, measure)
	if c.report.Weight == 0 && c.report.Samples > 0 { // no share of nothing can be given
		measure.Count = true
		c = takeCensus(p, measure)
	}
	report := c.report
	report.Findings = c.findings()
	slices.SortFunc(report.Findings, heavierFirst)
	report.Findings = append(damage(p), report.Findings...)
	return report
}

func heavierFirst(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(b.Weight, a.Weight),
		cmp.Compare(a.Cause, b.Cause),
		cmp.Compare(a.Remedy, b.Remedy),
		cmp.Compare(b.Samples, a.Samples),
		slices.Compare(a.Modules, b.Modules),
	)
}
