package viewer

import (
	"slices"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

const maxCalls = 300

func describeCaller(c *profile.Cost, total uint64) object {
	return object{
		"id":     c.Index,
		"name":   text.Printable(c.Name),
		"module": text.Printable(c.Module),
		"self":   c.Self,
		"total":  total,
	}
}

func describeCalls(calls []profile.Call) []object {
	rows := []object{}
	for _, call := range calls[:min(len(calls), maxCalls)] {
		rows = append(rows, describeCaller(call.Other, call.Weight))
	}
	return rows
}

// function answers with the callers, callees and source lines of one function, or with nil if the selection lacks it.
func (v *shownProfile) function(q *query) any {
	s := v.selection(q)
	go s.lineCosts() // for the listings, while the calls are worked out
	costs := s.Costs(func(place int) bool { return place == q.item })
	at := slices.IndexFunc(costs, func(c *profile.Cost) bool { return c.Index == q.item })
	if at < 0 {
		return nil
	}
	cost := costs[at]
	return object{
		"function": describeCaller(cost, cost.Total),
		"callers":  describeCalls(cost.Callers),
		"callees":  describeCalls(cost.Callees),
		"files":    v.listings(cost.Place, s.lineCosts()),
		"total":    s.Totals[0],
	}
}
