package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

const (
	indent     = "  "
	sharedMark = " [shared code]"
)

// The columns that several tables have.
var (
	shareColumn    = table.Column{Heading: "share", Right: true}
	functionColumn = table.Column{Heading: "function", Cut: table.CutMiddle, Least: 24}
	lineColumn     = table.Column{Heading: "line", Cut: table.CutStart, Least: 18}
)

func newTable(columns ...table.Column) *table.Table {
	t := table.New(columns...)
	t.Indent = indent
	return t
}

// section returns a table under a title.
func (s *subject) section(title string, t *table.Table) string {
	return s.options.Screen.Wrap("", title, table.Bold) + t.Render(s.tableScreen())
}

func (s *subject) tableScreen() table.Screen {
	screen := s.options.Screen
	if s.options.FullNames {
		screen.Width = 0
	}
	return screen
}

func (s *subject) remark(sentence string) string {
	return s.options.Screen.Wrap(indent, sentence, table.Plain)
}

func (s *subject) name(title string) string {
	if s.options.FullNames {
		return title
	}
	return s.namer.Of(title)
}

// nameCell returns a function's name after a prefix. Only the name gives way to a narrow column.
func (s *subject) nameCell(prefix string, place profile.Place) table.Cell {
	var suffix string
	if s.shared()[profile.ByFunction(place)] {
		suffix = sharedMark
	}
	fit := func(width int) string {
		const least = 8
		return prefix + s.namer.Fit(place.Name, max(width-table.Width(prefix+suffix), least)) + suffix
	}
	return table.Cell{Text: prefix + s.name(place.Name) + suffix, Fit: fit}
}

// placeCell returns "folder/file:line". A narrow column loses the folder first.
func (s *subject) placeCell(place profile.Place) table.Cell {
	if place.File == "" {
		return table.Cell{}
	}
	where := place.File
	if place.Line != 0 {
		where = fmt.Sprintf("%s:%d", where, place.Line)
	}
	const separators = `/\`
	nameStart := strings.LastIndexAny(where, separators) + 1
	folderStart := strings.LastIndexAny(where[:max(nameStart-1, 0)], separators) + 1
	if s.options.FullNames {
		folderStart = 0
	}
	return table.Cell{Text: where[folderStart:], Style: table.Cyan, Fit: func(int) string { return where[nameStart:] }}
}

func (v *view) shareCell(weight uint64) table.Cell {
	return table.Cell{Text: table.Percent(weight, v.total()), Style: table.Heat(weight, v.total())}
}

func (v *view) plainShareCell(weight uint64) table.Cell {
	return table.Cell{Text: table.Percent(weight, v.total())}
}

func (v *view) unit() string {
	if v.measure.Count {
		return "samples"
	}
	return v.event.Unit
}

func (v *view) amountColumn() table.Column {
	heading := cmp.Or(v.unit(), "count")
	if heading == profile.Nanoseconds {
		heading = "time"
	}
	return table.Column{Heading: heading, Right: true}
}

func (v *view) amountCell(weight uint64) table.Cell {
	return table.Cell{Text: table.Amount(weight, v.unit())}
}

// moreRows says how many rows were left out, or returns "".
func (s *subject) moreRows(omitted int) string {
	if omitted == 0 {
		return ""
	}
	return s.options.Screen.Wrap(indent, "and "+text.Count(omitted)+" more; --top 0 shows all", table.Faint)
}
