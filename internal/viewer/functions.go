package viewer

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A rowPage is the wanted rows of a table.
type rowPage[Row any] struct {
	Rows    []Row  `json:"rows"`
	Top     int    `json:"top"`   // the index of the first of them
	Count   int    `json:"count"` // of all rows
	Total   uint64 `json:"total"` // the weight of the selection
	Matched uint64 `json:"matched"`
	Note    string `json:"note,omitempty"` // why there are no rows
}

func newRowPage[Row any](q *query, total uint64) rowPage[Row] {
	return rowPage[Row]{Rows: []Row{}, Top: q.top, Total: total}
}

func (q *query) wantsRow(index int) bool { return q.top <= index && index < q.bottom }

// A functionRow is a function with its costs.
type functionRow struct {
	placeInfo
	Self  uint64 `json:"self"`
	Total uint64 `json:"total"`
}

// functions answers with some rows of the table of a selection's functions.
func (v *shownProfile) functions(q *query) any {
	s := v.selection(q)
	costs := s.costs()
	if q.sort == "total" {
		costs = slices.Clone(costs) // other requests share them
		slices.SortStableFunc(costs, func(a, b *profile.Cost) int { return cmp.Compare(b.Total, a.Total) })
	}
	table := newRowPage[functionRow](q, s.Totals[0])
	for _, c := range costs {
		if q.search != "" && !q.matches(c.Place) {
			continue
		}
		if q.wantsRow(table.Count) {
			table.Rows = append(table.Rows, functionRow{v.describePlace(c.Place), c.Self, c.Total})
		}
		table.Count++
	}
	return table
}
