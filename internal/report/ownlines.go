package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/hotspots"
	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

const (
	// These numbers of rows keep the section, with source text and remarks, within a screen of 24 lines.
	ownRows       = 7
	narrowOwnRows = 5
	// On a screen of fewer columns, what a line spends its time in gets a line of its own.
	wideScreen = 110

	worthNaming = 0.15 // the part of a line's weight from which a function that it calls is named
	nearlyAll   = 0.9
	namesShown  = 2

	ownFunctionColumn = 2
)

func (s *subject) isNarrow() bool {
	width := s.tableScreen().Width
	return width > 0 && width < wideScreen
}

func (v *view) ownSection() string {
	if v.total() == 0 {
		return ""
	}
	rows := v.options.rows(ownRows)
	if v.isNarrow() {
		rows = v.options.rows(narrowOwnRows)
	}
	found := v.ownLines(rows)
	if len(found.Lines) == 0 {
		none := "No code here seems to be yours: --own-code REGEX says which is, by its path."
		if len(v.options.OwnCode) > 0 {
			none = "No code here seems to be yours: --own-code replaces the usual rule, and matches no sampled code."
		}
		return v.options.Screen.Wrap("", none, table.Plain)
	}
	const title = "Your costliest lines, with the libraries that they call"
	out := v.section(title, v.ownTable(firstRows(found.Lines, rows)))
	if found.Unowned > 0 {
		out += v.remark(text.Share(found.Unowned, v.total()) + " has none of your code in its stack.")
	}
	out += v.caveatOnSource(firstRows(found.Lines, rows))
	return out + v.adviceOnLines(found.Lines)
}

func (v *view) ownTable(lines []*hotspots.Line) *table.Table {
	spentInColumn := table.Column{Heading: "spent in", Cut: table.CutEnd, Least: 40}
	t := newTable(shareColumn, v.amountColumn(), functionColumn, lineColumn, spentInColumn)
	for _, line := range lines {
		cells := []table.Cell{
			v.shareCell(line.Weight), v.amountCell(line.Weight), v.nameCell("", line.Place), v.placeCell(line.Place),
		}
		cells[ownFunctionColumn].Style = table.Bold
		spentIn := v.spentInCell(line)
		if !v.isNarrow() {
			cells = append(cells, spentIn)
		}
		t.Add(cells...)
		if source := strings.TrimSpace(v.sourceOf(line).Text); source != "" {
			t.AddNote(ownFunctionColumn, table.Cell{Text: "│ " + source, Style: table.Faint})
		}
		if v.isNarrow() && len(line.Calls) > 0 && spentIn.Text != itself {
			room := v.tableScreen().Width - len("  100.00%  1.00 ms  in ")
			t.AddNote(ownFunctionColumn, table.Cell{Text: "in " + spentIn.Fit(room)})
		}
	}
	return t
}

func (v *view) sourceOf(line *hotspots.Line) SourceLine {
	if v.options.Source == nil || line.File == "" {
		return SourceLine{}
	}
	return v.options.Source(line)
}

// caveatOnSource gives only that of the costliest line that has one, as files mostly share the cause and the remedy.
func (v *view) caveatOnSource(lines []*hotspots.Line) string {
	for _, line := range lines {
		source := v.sourceOf(line)
		if source.Caveat == "" {
			continue
		}
		lead := "No text of "
		if source.Text != "" {
			lead = "Unchecked text of "
		}
		return v.remark(lead + v.placeCell(profile.Place{File: line.File}).Text + ". " + source.Caveat)
	}
	return ""
}

const itself = "itself"

// spentInCell says what a line spends its time in, as in "std::sort 70% → memcmp; itself 25%".
func (v *view) spentInCell(line *hotspots.Line) table.Cell {
	fit := func(width int) string {
		const shortestName = 16
		described := spentIn(line, v.name)
		for room := width; table.Width(described) > width && room >= shortestName; room -= 2 {
			described = spentIn(line, func(title string) string { return v.namer.Fit(title, room) })
		}
		return described
	}
	return table.Cell{Text: spentIn(line, v.name), Fit: fit}
}

func spentIn(line *hotspots.Line, name func(title string) string) string {
	own := hotspots.Call{Share: hotspots.Share{Weight: line.Self}}
	ownRank := 0
	for ownRank < len(line.Calls) && line.Calls[ownRank].Weight > line.Self {
		ownRank++
	}
	calls := slices.Insert(slices.Clone(firstRows(line.Calls, namesShown)), min(ownRank, namesShown), own)
	var parts []string
	for rank, call := range firstRows(calls, namesShown) {
		share := float64(call.Weight) / float64(line.Weight)
		if rank > 0 && share < worthNaming {
			break
		}
		part := itself
		if rank != ownRank {
			part = name(call.Name)
		}
		if share < nearlyAll {
			part += fmt.Sprintf(" %.0f%%", 100*share)
		}
		parts = append(parts, part+endsOf(call, line.Weight, name))
	}
	return strings.Join(parts, "; ")
}

func endsOf(call hotspots.Call, lineWeight uint64, name func(title string) string) string {
	var names []string
	for _, end := range firstRows(call.Ends, namesShown) {
		if float64(end.Weight) >= worthNaming*float64(lineWeight) {
			names = append(names, name(end.Name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return " → " + strings.Join(names, ", ")
}

// adviceOnLines says how to get lines for the binary that most lacks them, if that matters.
func (v *view) adviceOnLines(lines []*hotspots.Line) string {
	const matters = 0.1 // of the user's own weight
	p := v.profile
	var all uint64
	lacking := make([]uint64, len(p.Modules))
	for _, line := range lines {
		all += line.Weight
		if module := p.Frames[line.Frame].Module; line.File == "" && module != profile.NoModule {
			lacking[module] += line.Weight
		}
	}
	if len(lacking) == 0 || float64(slices.Max(lacking)) < matters*float64(all) {
		return ""
	}
	module := profile.ModuleID(slices.Index(lacking, slices.Max(lacking)))
	advice := remedy.Lines(p, module)
	if advice == "" {
		return ""
	}
	return v.remark(p.Modules[module].Name + " has no source lines: " + advice + ".")
}
