package viewer

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

const maxCalls = 300

func describeCost(c *profile.Cost, total uint64) object {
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
		rows = append(rows, describeCost(call.Other, call.Weight))
	}
	return rows
}

// functions answers with the table of a selection's functions.
func (v *shownProfile) functions(q *query) any {
	s := v.selection(q)
	costs := s.costs()
	if q.byTotal {
		costs = slices.Clone(costs) // other requests share them
		slices.SortStableFunc(costs, func(a, b *profile.Cost) int { return cmp.Compare(b.Total, a.Total) })
	}
	rows := []object{}
	for _, c := range costs {
		if len(rows) == q.bottom {
			break
		}
		if q.search == "" || q.matches(c.Place) {
			rows = append(rows, describeCost(c, c.Total))
		}
	}
	return object{"rows": rows, "total": s.Totals[0]}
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
		"function": describeCost(cost, cost.Total),
		"callers":  describeCalls(cost.Callers),
		"callees":  describeCalls(cost.Callees),
		"files":    v.listings(cost.Place, s.lineCosts()),
		"total":    s.Totals[0],
	}
}
