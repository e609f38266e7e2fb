// Package report presents the hottest code and the quality of a profile, as text and as JSON.
package report

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// Options adjusts a report.
type Options struct {
	Count bool // weigh samples as 1, not by their period
	Lines bool // rows are source lines, not functions
	Top   int  // rows of text for each event; 0 is all
	Width int  // of the terminal, to which long names are cut; 0 cuts nothing
}

func (o Options) tree(p *profile.Profile) *profile.CallTree {
	if o.Lines {
		return p.CallTree(profile.ByLine)
	}
	return p.CallTree(profile.ByFunction)
}

func (o Options) measure(event int) profile.Measure {
	return profile.Measure{Event: profile.EventID(event), Count: o.Count}
}

// total returns the weight of which an event's costs are shares.
func (o Options) total(event profile.Event) uint64 {
	if o.Count {
		return uint64(event.Samples)
	}
	return event.Weight
}

// costs returns the rows of an event. The stand-in for the missing root of cut stacks is no code, so it has none.
func (o Options) costs(p *profile.Profile, tree *profile.CallTree, event int) []*profile.Cost {
	return slices.DeleteFunc(p.Costs(tree, o.measure(event)), func(cost *profile.Cost) bool {
		return cost.Place == profile.Place{Name: profile.IncompleteName}
	})
}

// sharedFunctions returns the functions that have the same code as others, and so the cost of those too.
func sharedFunctions(p *profile.Profile) map[profile.Place]bool {
	shared := map[profile.Place]bool{}
	titles := p.Titles()
	for id, f := range p.Functions {
		if f.Shared {
			shared[profile.Place{Name: titles[id], Module: p.ModuleName(f.Module)}] = true
		}
	}
	return shared
}

// firstRows returns as many rows as are wanted; 0 is all.
func firstRows[Row any](rows []Row, wanted int) []Row {
	if wanted > 0 && wanted < len(rows) {
		return rows[:wanted]
	}
	return rows
}
