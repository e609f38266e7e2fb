package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/profile"
)

const (
	functionRows = 20
	detailedRows = 3 // whose callers and callees are shown
	callsShown   = 3
)

// functionsSection has the functions or lines in which the most samples end.
func (v *view) functionsSection() string {
	costs := v.hottest()
	if len(costs) == 0 {
		return ""
	}
	title := "Hottest functions"
	if v.options.Lines {
		title = "Hottest lines"
	}
	moduleColumn := table.Column{Heading: "module", Cut: table.CutEnd, Least: 10}
	t := newTable(
		table.Column{Heading: "self", Right: true}, table.Column{Heading: "total", Right: true},
		moduleColumn, functionColumn, lineColumn)
	for _, cost := range costs {
		module := table.Cell{Text: cost.Module, Style: table.Faint}
		t.Add(v.shareCell(cost.Self), v.plainShareCell(cost.Total), module,
			v.nameCell("", cost.Place), v.placeCell(cost.Place))
	}
	return v.section(title, t) + v.callsSection(firstRows(costs, detailedRows))
}

// hottest returns the rows, of which only the detailed ones are sure to have their calls.
func (v *view) hottest() []*profile.Cost {
	weights := v.weights()
	places := v.rowPlaces()
	self := weights.SelfCosts(places)
	ascending := slices.Sorted(slices.Values(self))
	// One more than is shown, as the stand-in for the root of cut stacks may be among them.
	least := ascending[max(len(ascending)-detailedRows-1, 0)]
	costs := weights.Costs(places, func(place int) bool { return self[place] >= least })
	return firstRows(codeOnly(costs), v.options.rows(functionRows))
}

func (v *view) callsSection(costs []*profile.Cost) string {
	var out strings.Builder
	for _, cost := range costs {
		if len(cost.Callers)+len(cost.Callees) == 0 {
			continue
		}
		title := newTable(table.Column{Cut: table.CutMiddle}, table.Column{Cut: table.CutStart})
		title.Add(v.nameCell("", cost.Place), v.placeCell(cost.Place))
		calls := table.New(
			table.Column{}, table.Column{Right: true}, table.Column{Cut: table.CutMiddle, Least: 24},
			table.Column{Cut: table.CutStart})
		calls.Indent = indent + indent
		v.addCalls(calls, "called by", cost.Callers)
		v.addCalls(calls, "calls    ", cost.Callees)
		out.WriteString(title.Render(v.tableScreen()) + calls.Render(v.tableScreen()))
	}
	if out.Len() == 0 {
		return ""
	}
	return "\n" + v.options.Screen.Wrap("", "Their callers and callees", table.Bold) + out.String()
}

func (v *view) addCalls(t *table.Table, heading string, calls []profile.Call) {
	const nameColumn = 2
	for _, call := range firstRows(calls, callsShown) {
		share := table.Cell{Text: fmt.Sprintf("%7s", table.Percent(call.Weight, v.total()))} // alike in all tables
		other := call.Other.Place
		t.Add(table.Cell{Text: heading, Style: table.Faint}, share, v.nameCell("", other), v.placeCell(other))
		heading = "" // only the first row has it
	}
	if rest := len(calls) - callsShown; rest > 0 {
		t.AddNote(nameColumn, table.Cell{Text: fmt.Sprintf("and %d more", rest), Style: table.Faint})
	}
}
