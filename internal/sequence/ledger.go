// Package sequence does the part of an analysis that depends on the order of the records:
// it follows threads, events, losses and sleeps, and gives each sample the memory of its moment.
package sequence

import (
	"slices"

	"github.com/stackloom/stackloom/internal/process"
	"github.com/stackloom/stackloom/profile"
)

// A Ledger is what the sequencers of all recordings write to. It owns the inputs, threads, events,
// losses, lifetimes, spans and warnings of a profile, and leaves its samples and stacks to others.
type Ledger struct {
	// Skipped has the names of the events that the filter left out.
	Skipped []string

	profile    *profile.Profile
	filter     profile.Filter
	samples    int // so far
	sleeps     []sleep
	eventRanks []int // by event of the profile
	spanNames  map[string]profile.SpanNameID
	processes  []*process.Table // of the recordings that have ended
}

// NewLedger returns a ledger that adds to p what the filter admits. It keeps the samples before the
// filter's times with which a sleep may reach into them, so the finished profile has to be cut to those times.
func NewLedger(p *profile.Profile, filter profile.Filter) *Ledger {
	return &Ledger{profile: p, filter: filter, spanNames: map[string]profile.SpanNameID{}}
}

// Complete sorts the events of the profile, or of a copy, and adds the sleeps. The stacks must be final.
func (l *Ledger) Complete(p *profile.Profile) {
	l.sortEvents(p)
	addSleeps(p, l.sleeps)
}

// sortEvents puts the events in the order in which they were asked for, so that the first is the main one.
func (l *Ledger) sortEvents(p *profile.Profile) {
	if slices.IsSorted(l.eventRanks) {
		return
	}
	order := make([]int, len(l.eventRanks))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return l.eventRanks[a] - l.eventRanks[b] })
	sorted := make([]profile.Event, len(order))
	newIDs := make([]profile.EventID, len(order))
	for id, old := range order {
		sorted[id] = p.Events[old]
		newIDs[old] = profile.EventID(id)
	}
	p.Events = sorted
	for i := range p.Samples {
		p.Samples[i].Event = newIDs[p.Samples[i].Event]
	}
}
