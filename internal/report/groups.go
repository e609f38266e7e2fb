package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackloom/stackloom/internal/hotspots"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/profile"
)

const (
	processRows = 8 // among the usual sections
	groupRows   = 20
)

func (v *view) processesSection() string {
	threads := v.profile.Threads
	if !slices.ContainsFunc(threads, func(t profile.Thread) bool { return t.PID != threads[0].PID }) {
		return ""
	}
	groups := hotspots.Groups(v.profile, v.measure, hotspots.ByProcess)
	if len(groups) < 2 {
		return ""
	}
	programs := hotspots.Programs(groups)
	t := newTable(shareColumn, v.amountColumn(),
		table.Column{Heading: "name", Cut: table.CutEnd}, table.Column{Heading: "pid", Cut: table.CutEnd})
	shown := firstRows(programs, v.options.rows(processRows))
	for _, program := range shown {
		which := fmt.Sprint(program.PIDs[0])
		if len(program.PIDs) > 1 {
			which = fmt.Sprintf("%d processes", len(program.PIDs))
		}
		t.Add(v.shareCell(program.Weight), v.amountCell(program.Weight),
			table.Cell{Text: program.Name}, table.Cell{Text: which})
	}
	return v.section("By process", t) + v.moreRows(len(programs)-len(shown))
}

func (v *view) groupsSection() string {
	by := v.options.By
	groups := hotspots.Groups(v.profile, v.measure, by)
	shown := firstRows(groups, v.options.rows(groupRows))
	var t *table.Table
	if by == hotspots.ByProcess || by == hotspots.ByThread {
		t = v.taskTable(shown)
	} else {
		t = v.codeTable(shown)
	}
	return v.section("By "+string(by), t) + v.moreRows(len(groups)-len(shown))
}

func (v *view) taskTable(groups []hotspots.Group) *table.Table {
	t := newTable(shareColumn, v.amountColumn(), table.Column{Heading: "pid", Right: true},
		table.Column{Heading: "tid", Right: true}, table.Column{Heading: "name", Cut: table.CutEnd})
	for _, g := range groups {
		var tid table.Cell
		if v.options.By == hotspots.ByThread {
			tid.Text = fmt.Sprint(g.TID)
		}
		t.Add(v.shareCell(g.Self), v.amountCell(g.Self), table.Cell{Text: fmt.Sprint(g.PID)}, tid,
			table.Cell{Text: g.Name})
	}
	return t
}

func (v *view) codeTable(groups []hotspots.Group) *table.Table {
	t := newTable(table.Column{Heading: "self", Right: true}, v.amountColumn(),
		table.Column{Heading: "total", Right: true}, table.Column{Heading: string(v.options.By), Cut: table.CutStart})
	for _, g := range groups {
		name := table.Cell{Text: cmp.Or(g.Name, profile.UnknownName)}
		t.Add(v.shareCell(g.Self), v.amountCell(g.Self), v.plainShareCell(g.Total), name)
	}
	return t
}
