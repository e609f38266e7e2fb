package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/profile"
)

const (
	pathEnd   = 0.02 // the share below which the path is not followed
	pathBreak = 0.8  // a row ends where less than this part of its weight goes on
	arrow     = " → "
)

// pathSection has the hottest path. Functions that hand on most of their weight share a row.
func (v *view) pathSection() string {
	places := v.functionPlaces() // first, as the section before is by now computing the weights
	path := v.weights().HottestPath(places)
	path = slices.DeleteFunc(path, func(step profile.Step) bool {
		return float64(step.Weight) < pathEnd*float64(v.total())
	})
	// A function that calls itself is one step, with the weight of its outermost call.
	path = slices.CompactFunc(path, func(a, b profile.Step) bool { return a.Place == b.Place })
	if len(path) < 2 {
		return ""
	}
	t := newTable(table.Column{Right: true}, table.Column{Cut: table.CutMiddle})
	lead := ""
	for len(path) > 0 {
		length := 1
		for length < len(path) && float64(path[length].Weight) >= pathBreak*float64(path[0].Weight) {
			length++
		}
		t.Add(v.shareCell(path[length-1].Weight), v.chainCell(lead, path[:length]))
		path = path[length:]
		lead = "→ "
	}
	return v.section("Hottest path", t)
}

// chainCell lists calls. To fit, it leaves out those after the first, since the innermost say the most.
func (v *view) chainCell(lead string, steps []profile.Step) table.Cell {
	names := make([]string, len(steps))
	for i, step := range steps {
		names[i] = v.name(step.Name)
	}
	whole := lead + strings.Join(names, arrow)
	fit := func(width int) string {
		chain := whole
		for skipped := 1; table.Width(chain) > width && skipped < len(names)-1; skipped++ {
			kept := slices.Concat(names[:1], []string{fmt.Sprintf("(%d more)", skipped)}, names[1+skipped:])
			chain = lead + strings.Join(kept, arrow)
		}
		return chain
	}
	return table.Cell{Text: whole, Fit: fit}
}
