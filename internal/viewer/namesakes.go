package viewer

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/compare"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// Diff adds up the functions that have one name in several modules, while the viewer tells them apart.

// A namesake is one of the functions of a name on one side, with its costs per run.
type namesake struct {
	side        *shownProfile
	place       profile.Place
	self, total float64
}

// namesakes are the functions of one name on both sides.
type namesakes []namesake

// addNamesakes adds the functions that have samples of an event.
func (v *shownProfile) addNamesakes(byName map[string]namesakes, event profile.EventID) {
	runs := float64(v.RunCount())
	for _, cost := range v.byEvent[event].weights().Costs(func(int) bool { return false }) {
		one := namesake{side: v, place: cost.Place, self: float64(cost.Self) / runs, total: float64(cost.Total) / runs}
		byName[cost.Name] = append(byName[cost.Name], one)
	}
}

func bySelf(a, b namesake) int  { return cmp.Or(cmp.Compare(a.self, b.self), byTotal(a, b)) }
func byTotal(a, b namesake) int { return cmp.Compare(a.total, b.total) }

// costliest returns the costliest of all, as the shown side has it if it does. There must be at least one.
func (all namesakes) costliest(shown *shownProfile, byCost func(a, b namesake) int) namesake {
	best := slices.MaxFunc(all, byCost)
	_, hasModule := shown.kinds[best.place.Module] // two builds may name their binaries differently
	var counterparts namesakes
	for _, one := range all {
		if one.side == shown && (one.place == best.place || !hasModule) {
			counterparts = append(counterparts, one)
		}
	}
	if len(counterparts) == 0 {
		return best
	}
	return slices.MaxFunc(counterparts, byCost)
}

// modules lists their modules, or nothing if they are one function, whose module may have been renamed.
func (all namesakes) modules() []string {
	var modules []string
	areSeveral := false
	for _, one := range all {
		modules = append(modules, text.Printable(one.place.Module))
		_, firstSideHasModule := all[0].side.kinds[one.place.Module]
		if one.place != all[0].place && firstSideHasModule {
			areSeveral = true
		}
	}
	if !areSeveral && len(all) <= 2 {
		return nil
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}

// A functionChange is what the side panel says about the change of a function.
type functionChange struct {
	*compare.Change
	Modules []string `json:"modules,omitempty"` // whose functions of this name are added up, if there are several
}

// describe returns nil if a function has no change. There need not be any changes.
func (c *changes) describe(function profile.Place) *functionChange {
	change := c.of(function)
	if change == nil {
		return nil
	}
	return &functionChange{Change: change, Modules: c.namesakes()[function.Name].modules()}
}
