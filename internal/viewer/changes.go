package viewer

import (
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/compare"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// changes is what the diff command finds for one event: costs per run in the whole recordings, with verdicts.
type changes struct {
	*compare.Diff
	byName map[string]*compare.Change
}

// A comparer works out the changes between two profiles, for each event when it is first asked about.
type comparer struct {
	before, after *profile.Profile // as they were read, since diff judges them before it matches their names
	options       compare.Options

	mu      sync.Mutex
	byEvent map[string]*changes // by the event's name after
}

func newComparer(before, after *profile.Profile, options Options) *comparer {
	return &comparer{
		before:  before,
		after:   after,
		options: compare.Options{Count: options.Count},
		byEvent: map[string]*changes{},
	}
}

// of returns nil if the event cannot be compared.
func (c *comparer) of(nameBefore, nameAfter string) *changes {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, isKnown := c.byEvent[nameAfter]; !isKnown {
		c.byEvent[nameAfter] = c.findChanges(withEventFirst(c.before, nameBefore), withEventFirst(c.after, nameAfter))
	}
	return c.byEvent[nameAfter]
}

func (c *comparer) findChanges(before, after *profile.Profile) *changes {
	if before == nil || after == nil {
		return nil
	}
	diff, err := compare.Compare(before, after, c.options)
	if err != nil {
		return nil
	}
	found := &changes{Diff: diff, byName: map[string]*compare.Change{}}
	for _, function := range diff.Functions {
		found.byName[function.Name] = function
	}
	return found
}

// withEventFirst is needed as only first events are compared. It returns nil if the profile lacks the event.
func withEventFirst(p *profile.Profile, name string) *profile.Profile {
	switch at := slices.IndexFunc(p.Events, func(e profile.Event) bool { return e.Name == name }); {
	case at == 0:
		return p
	case at > 0:
		return p.OnlyEvent(profile.EventID(at))
	}
	withWallClock, wallClock, err := p.WithWallClock()
	if err != nil || withWallClock.Events[wallClock].Name != name {
		return nil
	}
	return withWallClock.OnlyEvent(wallClock)
}

// changes returns nil if there is nothing to compare an event with.
func (v *shownProfile) changes(event profile.EventID) *changes {
	otherEvent, ok := v.counterpart(event)
	if !ok {
		return nil
	}
	own := v.Events[event].Name
	other := v.other.Events[otherEvent].Name
	if v.isBefore {
		return v.comparer.of(own, other)
	}
	return v.comparer.of(other, own)
}

// of returns the change of a function, or nil. There need not be any changes.
// Its Self and Total can go to the page as they are, where change.js puts them into words.
func (c *changes) of(function profile.Place) *compare.Change {
	if c == nil {
		return nil
	}
	return c.byName[function.Name]
}

// beyondNoise returns, by name, the changes in total cost that sampling error does not explain.
func (c *changes) beyondNoise() map[string]compare.Pair {
	totals := map[string]compare.Pair{}
	for _, function := range c.Functions {
		if function.Total.Verdict != compare.Noise {
			totals[text.Printable(function.Name)] = function.Total
		}
	}
	return totals
}

// isOnOneSide reports whether a function is new or gone. One that is merely too cheap to be sampled is neither.
func (c *changes) isOnOneSide(function profile.Place) bool {
	change := c.of(function)
	if change == nil || change.Total.Verdict != compare.Real {
		return false
	}
	return change.Total.Before == 0 || change.Total.After == 0
}
