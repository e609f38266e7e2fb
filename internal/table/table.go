package table

import (
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/text"
)

const (
	gap          = "  "
	defaultLeast = 12
)

// A Column says how its cells are laid out. One whose cells are all empty is left out.
type Column struct {
	Heading string
	Right   bool // aligned to the right, as numbers are
	Cut     Cut
	Least   int  // the width below which it is cut only as a last resort; 0 is a dozen
	Spare   bool // it is left out rather than that any column is cut below its Least
}

// A Cell is a text and its look. The text may hold anything: it is made printable.
type Cell struct {
	Text  string
	Style Style
	// Fit, if set, is asked for a shorter text when Text has too little room. What is still too long is cut.
	Fit func(width int) string
}

// A Table is rows of cells. It has a row of headings if any column has one.
type Table struct {
	Indent  string // starts each line
	columns []Column
	rows    []row
}

// A row has cells, or else is a note, which runs across the columns from one of them on.
type row struct {
	cells      []Cell
	note       Cell
	noteColumn int
}

// New returns a table without rows.
func New(columns ...Column) *Table { return &Table{columns: columns} }

// Add adds a row. Cells that are missing at its end are empty.
func (t *Table) Add(cells ...Cell) {
	printable := make([]Cell, len(t.columns))
	for i, cell := range cells {
		cell.Text = text.Printable(cell.Text)
		printable[i] = cell
	}
	t.rows = append(t.rows, row{cells: printable})
}

// AddNote adds a line that starts where a column does and has no bearing on the widths. Its end is cut to fit.
func (t *Table) AddNote(column int, note Cell) {
	note.Text = text.Printable(note.Text)
	t.rows = append(t.rows, row{note: note, noteColumn: column})
}

// Render returns the lines of the table. None is wider than the screen: the widest columns are cut first.
func (t *Table) Render(screen Screen) string {
	widths := t.fit(screen.Width)
	var out strings.Builder
	if slices.ContainsFunc(t.columns, func(c Column) bool { return c.Heading != "" }) {
		headings := make([]Cell, len(t.columns))
		for i, column := range t.columns {
			headings[i] = Cell{Text: text.Printable(column.Heading), Style: Faint}
		}
		out.WriteString(screen.join(t.pieces(headings, widths)))
	}
	for _, r := range t.rows {
		if r.cells != nil {
			out.WriteString(screen.join(t.pieces(r.cells, widths)))
			continue
		}
		margin := t.Indent + strings.Repeat(" ", spanOf(widths[:r.noteColumn]))
		out.WriteString(screen.join([]Cell{{Text: margin}, r.note}))
	}
	return out.String()
}

// pieces returns the cells of a row, cut to their widths, and the spaces between them.
func (t *Table) pieces(cells []Cell, widths []int) []Cell {
	var pieces []Cell
	spaces := t.Indent
	for i, cell := range cells {
		if widths[i] == 0 {
			continue
		}
		if cell.Fit != nil && Width(cell.Text) > widths[i] {
			cell.Text = text.Printable(cell.Fit(widths[i]))
		}
		cell.Text = t.columns[i].Cut.apply(cell.Text, widths[i])
		padding := strings.Repeat(" ", max(widths[i]-Width(cell.Text), 0))
		if t.columns[i].Right {
			spaces += padding
			padding = ""
		}
		if cell.Text != "" {
			pieces = append(pieces, Cell{Text: spaces}, cell)
			spaces = ""
		}
		spaces += padding + gap
	}
	return pieces
}

// join returns printable pieces as a line, which ends where the screen does.
func (s Screen) join(pieces []Cell) string {
	var line strings.Builder
	room := s.Width
	for _, piece := range pieces {
		if s.Width > 0 {
			if room <= 0 {
				break
			}
			piece.Text = CutEnd.apply(piece.Text, room)
			room -= Width(piece.Text)
		}
		line.WriteString(s.paint(piece.Text, piece.Style))
	}
	return strings.TrimRight(line.String(), " ") + "\n"
}
