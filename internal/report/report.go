// Package report presents the hottest code and the quality of a profile, as text and as JSON.
package report

import (
	"regexp"
	"slices"

	"github.com/stackloom/stackloom/internal/hotspots"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/profile"
)

// Options adjusts a report.
type Options struct {
	Count   bool             // weigh samples as 1, not by their period
	Lines   bool             // rows are source lines, not functions
	OwnCode []*regexp.Regexp // as for Profile.OwnCode

	// In text these replace the usual sections, and in JSON they add a key each.
	Tree bool
	By   hotspots.Grouping

	// The rest is for text only.
	Top       int // rows of each table, or AllRows; 0 leaves it to the table
	FullNames bool
	Screen    table.Screen
	Source    func(*hotspots.Line) SourceLine // may be nil
}

// A SourceLine is what is known of the text of a line.
type SourceLine struct {
	Text   string
	Caveat string // a sentence on why there is no text or it may be wrong, with the remedy
}

// AllRows is the Top that leaves nothing out.
const AllRows = -1

// rows returns how many rows a table has that usually has so many; 0 is all.
func (o Options) rows(usual int) int {
	if o.Top == 0 {
		return usual
	}
	return max(o.Top, 0)
}

func (o Options) reduction() func(profile.Place) profile.Place {
	if o.Lines {
		return profile.ByLine
	}
	return profile.ByFunction
}

func (o Options) measure(event int) profile.Measure {
	return profile.Measure{Event: profile.EventID(event), Count: o.Count}
}

// codeOnly leaves out the stand-in for the missing root of cut stacks.
func codeOnly(costs []*profile.Cost) []*profile.Cost {
	return slices.DeleteFunc(costs, func(cost *profile.Cost) bool {
		return cost.Place == profile.Place{Name: profile.IncompleteName}
	})
}

// sharedFunctions returns the functions that have the same code as others, and so the cost of those too.
func sharedFunctions(p *profile.Profile) map[profile.Place]bool {
	if !slices.ContainsFunc(p.Functions, func(f profile.Function) bool { return f.Shared }) {
		return nil
	}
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
