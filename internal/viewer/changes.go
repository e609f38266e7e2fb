package viewer

import (
	"fmt"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/compare"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// changes is what the diff command finds for one event: costs per run in the whole recordings, with verdicts.
type changes struct {
	*compare.Diff
	byName    map[string]*compare.Change
	namesakes func() map[string]namesakes // by name
}

// A comparer keeps what is needed to work out the changes between two profiles.
type comparer struct {
	before, after *profile.Profile // as they were read, since diff judges them before it matches their names
	options       compare.Options
	found         *recent[*changes]
}

func newComparer(before, after *profile.Profile, options Options) *comparer {
	const kept = 4
	return &comparer{
		before:  before,
		after:   after,
		options: compare.Options{Count: options.Count, OwnCode: options.Given.OwnCode},
		found:   newRecent[*changes](kept),
	}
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
	before, after := v.other, v
	eventBefore, eventAfter := otherEvent, event
	if v.isBefore {
		before, after = after, before
		eventBefore, eventAfter = eventAfter, eventBefore
	}
	key := fmt.Sprint(eventAfter, v.trail)
	return v.comparer.found.get(key, func() *changes {
		found := v.comparer.findChanges(before.toCompare(eventBefore), after.toCompare(eventAfter))
		if found == nil {
			return nil
		}
		found.namesakes = sync.OnceValue(func() map[string]namesakes {
			byName := map[string]namesakes{}
			before.addNamesakes(byName, eventBefore)
			after.addNamesakes(byName, eventAfter)
			return byName
		})
		return found
	})
}

// toCompare returns this side as diff would read it: transformed, and with the event first. It may be nil.
func (v *shownProfile) toCompare(event profile.EventID) *profile.Profile {
	p := v.comparer.after
	if v.isBefore {
		p = v.comparer.before
	}
	if len(v.trail) > 0 { // its steps go by the matched names
		p = v.Profile
	}
	p = withEventFirst(p, v.Events[event].Name)
	if p == nil || v.transformed == nil {
		return p
	}
	return p.Transform(v.transformOf(v.trail))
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
