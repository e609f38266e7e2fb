package viewer

import (
	"slices"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

const maxCalls = 300

func (v *shownProfile) describeCaller(c *profile.Cost, total uint64) object {
	return object{
		"id":     v.idOf(c.Index),
		"name":   text.Printable(c.Name),
		"module": text.Printable(c.Module),
		"self":   c.Self,
		"total":  total,
	}
}

func (v *shownProfile) describeCalls(calls []profile.Call) []object {
	rows := []object{}
	for _, call := range calls[:min(len(calls), maxCalls)] {
		rows = append(rows, v.describeCaller(call.Other, call.Weight))
	}
	return rows
}

// function answers with the callers, callees and source lines of one function, or with nil if the selection lacks it.
func (v *shownProfile) function(q *query) any {
	s := v.selection(q)
	go s.lineCosts() // for the listings, while the calls are worked out
	costs := s.Costs(func(place int) bool { return place == q.function })
	at := slices.IndexFunc(costs, func(c *profile.Cost) bool { return c.Index == q.function })
	if at < 0 {
		return nil
	}
	cost := costs[at]
	return object{
		"function": v.describeCaller(cost, cost.Total),
		"callers":  v.describeCalls(cost.Callers),
		"callees":  v.describeCalls(cost.Callees),
		"files":    v.listings(cost.Place, s.lineCosts()),
		"total":    s.Totals[0],
	}
}
