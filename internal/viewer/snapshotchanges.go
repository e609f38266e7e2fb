package viewer

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// storedChanges has the verdicts of a comparison, which are about the whole recordings whatever is selected.
type storedChanges struct {
	ByPlace []*functionChange            `json:"byPlace"`
	Tables  map[string]storedChangeTable `json:"tables"` // of self and of total costs
}

type storedChangeTable struct {
	Rows   []changeRow      `json:"rows"`
	Orders map[string][]int `json:"orders"` // by the column that is sorted by: indexes into the rows
}

// storeChanges returns nil if there is nothing to compare an event with.
func (v *shownProfile) storeChanges(event profile.EventID) *storedChanges {
	found := v.changes(event)
	if found == nil {
		return nil
	}
	stored := &storedChanges{Tables: map[string]storedChangeTable{
		"self":  storeChangeTable(v.changedFunctions(&query{event: event})),
		"total": storeChangeTable(v.changedFunctions(&query{event: event, comparesTotals: true})),
	}}
	for _, place := range v.tree.Places {
		stored.ByPlace = append(stored.ByPlace, found.describe(place))
	}
	return stored
}

func storeChangeTable(functions []changedFunction) storedChangeTable {
	table := storedChangeTable{Orders: map[string][]int{}}
	var unsorted []int
	for i, f := range functions {
		table.Rows = append(table.Rows, changeRow{f.side.describePlace(f.place), *f.cost})
		unsorted = append(unsorted, i)
	}
	for _, column := range []string{"before", "after", "ratio", "change"} {
		byColumn := func(a, b int) int { return orderOfChanges(functions[a].cost, functions[b].cost, column) }
		table.Orders[column] = slices.SortedStableFunc(slices.Values(unsorted), byColumn)
	}
	return table
}
