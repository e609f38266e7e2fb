package viewer

import (
	"cmp"
	"math"
	"slices"

	"github.com/stackloom/stackloom/internal/compare"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// A changeRow is a function with its self or total cost per run, before and after.
type changeRow struct {
	placeInfo
	Cost compare.Pair `json:"cost"`
}

// A changedFunction is a function of either side of a comparison.
type changedFunction struct {
	side  *shownProfile
	place profile.Place
	cost  *compare.Pair
}

// changeTable answers with some rows of the table that compares the functions of the whole recordings.
func (v *shownProfile) changeTable(q *query) any {
	functions := v.changedFunctions(q)
	slices.SortStableFunc(functions, func(a, b changedFunction) int { return orderOfChanges(a.cost, b.cost, q.sort) })
	table := newRowPage[changeRow](q, 0)
	table.Count = len(functions)
	if found := v.changes(q.event); found != nil && found.Withheld != "" {
		table.Note = text.Printable("Only the totals are compared: " + found.Withheld + ".")
	}
	for index, f := range functions {
		if q.wantsRow(index) {
			table.Rows = append(table.Rows, changeRow{f.side.describePlace(f.place), *f.cost})
		}
	}
	return table
}

// changedFunctions returns those that the search finds and that have the wanted kind of cost on either side.
func (v *shownProfile) changedFunctions(q *query) (functions []changedFunction) {
	found := v.changes(q.event)
	if found == nil {
		return nil
	}
	byCost := bySelf
	if q.comparesTotals {
		byCost = byTotal
	}
	for _, change := range found.Functions {
		f := changedFunction{side: v, place: profile.Place{Name: change.Name}}
		if all := found.namesakes()[change.Name]; len(all) > 0 {
			costliest := all.costliest(v, byCost)
			f = changedFunction{side: costliest.side, place: costliest.place}
		}
		f.cost = &change.Self
		if q.comparesTotals {
			f.cost = &change.Total
		}
		hasCost := f.cost.Before > 0 || f.cost.After > 0
		if hasCost && (q.search == "" || f.side.catalogue().finds(q.search, f.place)) {
			functions = append(functions, f)
		}
	}
	return functions
}

// orderOfChanges sorts by a column, greatest first. By change or ratio, what is within the noise comes last.
func orderOfChanges(a, b *compare.Pair, column string) int {
	switch column {
	case "before":
		return cmp.Compare(b.Before, a.Before)
	case "after":
		return cmp.Compare(b.After, a.After)
	case "ratio":
		return cmp.Or(noiseLast(a, b), cmp.Compare(b.Ratio, a.Ratio))
	}
	return cmp.Or(noiseLast(a, b), cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)))
}

func noiseLast(a, b *compare.Pair) int {
	order := []compare.Verdict{compare.Real, compare.Unsure, compare.Noise}
	return slices.Index(order, a.Verdict) - slices.Index(order, b.Verdict)
}
