package compare

import (
	"io"
	"strings"

	"github.com/stackloom/stackloom/internal/table"
)

// Text writes the verdict, and tables of the changes that are no noise.
func (d *Diff) Text(w io.Writer, layout Layout) error {
	screen := layout.Screen
	var out strings.Builder
	out.WriteString(screen.Wrap("", d.Headline(), d.Total.style(table.Bold)))
	for _, note := range d.notes() {
		out.WriteString(screen.Wrap("", note, table.Plain))
	}
	tableScreen := screen
	if layout.FullNames {
		tableScreen.Width = 0
	}
	for _, s := range d.sections(layout) {
		out.WriteString("\n" + screen.Line(s.title, table.Bold))
		if len(s.rows) > 0 {
			out.WriteString(d.table(s).Render(tableScreen))
		}
		if s.folded != "" {
			out.WriteString(screen.Wrap("  ", s.folded, table.Faint))
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func (p Pair) style(ofNoise table.Style) table.Style {
	switch {
	case p.Verdict != Real:
		return ofNoise
	case p.Change > 0:
		return table.Red
	}
	return table.Green
}

func (d *Diff) table(s section) *table.Table {
	var columns []table.Column
	for _, heading := range figureHeadings {
		columns = append(columns, table.Column{Heading: heading, Right: true, Spare: heading == "change"})
	}
	columns = append(columns,
		table.Column{Heading: "line", Cut: table.CutStart},
		table.Column{Heading: "function", Cut: table.CutMiddle})
	t := table.New(columns...)
	t.Indent = "  "
	for _, r := range s.rows {
		var cells []table.Cell
		for i, figure := range d.figures(r) {
			cell := table.Cell{Text: figure}
			if heading := figureHeadings[i]; heading == "change" || heading == "ratio" {
				cell.Style = r.style(table.Faint)
			}
			cells = append(cells, cell)
		}
		cells = append(cells, table.Cell{Text: r.position, Style: table.Cyan}, table.Cell{Text: r.name})
		t.Add(cells...)
	}
	return t
}
