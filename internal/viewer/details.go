package viewer

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

const maxCalls = 300

// A call is a caller or a callee, with the weight that passes between it and the chosen function.
type call struct {
	placeInfo
	Total uint64 `json:"total"`
}

func (v *shownProfile) describeCalls(calls []profile.Call) []call {
	rows := []call{}
	for _, c := range calls[:min(len(calls), maxCalls)] {
		rows = append(rows, call{v.describePlace(c.Other.Place), c.Weight})
	}
	return rows
}

// A chosenFunction is the function that the side panel is about.
type chosenFunction struct {
	placeInfo
	Self  uint64 `json:"self"`
	Total uint64 `json:"total"`
}

// function answers with the callers, callees and source lines of one function, or with nil if the profile lacks it.
// One that only the selection lacks has no costs.
func (v *shownProfile) function(q *query) any {
	if q.function == noPlace {
		return nil
	}
	s := v.selection(q)
	go s.lineCosts() // for the listings, while the calls are worked out
	cost := &profile.Cost{Place: v.tree.Places[q.function]}
	costs := s.Costs(func(place int) bool { return place == q.function })
	if at := slices.IndexFunc(costs, func(c *profile.Cost) bool { return c.Index == q.function }); at >= 0 {
		cost = costs[at]
	}
	return object{
		"function": chosenFunction{v.describePlace(cost.Place), cost.Self, cost.Total},
		"callers":  v.describeCalls(cost.Callers),
		"callees":  v.describeCalls(cost.Callees),
		"files":    v.listings(cost.Place, s.lineCosts()),
		"change":   v.changes(q.event).describe(cost.Place),
		"total":    s.Totals[0],
	}
}
