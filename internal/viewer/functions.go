package viewer

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

func (v *shownProfile) describeCost(c *profile.Cost, total uint64) object {
	return object{
		"id":     v.idOf(c.Index),
		"name":   text.Printable(c.Name),
		"module": text.Printable(c.Module),
		"self":   c.Self,
		"total":  total,
	}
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
			rows = append(rows, v.describeCost(c, c.Total))
		}
	}
	return object{"rows": rows, "total": s.Totals[0]}
}
