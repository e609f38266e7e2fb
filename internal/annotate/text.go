package annotate

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
)

// TextOptions adjusts Text.
type TextOptions struct {
	Screen table.Screen
	All    bool       // fold nothing
	Others []Function // that the user may have meant instead
}

// A printer builds the text of one annotation.
type printer struct {
	*Annotation
	TextOptions
	out       strings.Builder
	hasFolded bool
}

// Text writes an annotation for people. Its shares are of the function's total.
func Text(w io.Writer, a *Annotation, options TextOptions) error {
	p := &printer{Annotation: a, TextOptions: options}
	p.printSummary()
	p.printSources()
	p.printParts()
	if p.hasFolded {
		p.out.WriteString("\n")
		p.paragraph("Cooler parts are folded: --all shows everything.", table.Faint)
	}
	p.printOthers()
	_, err := io.WriteString(w, p.out.String())
	return err
}

func (p *printer) paragraph(words string, style table.Style) {
	p.out.WriteString(p.Screen.Wrap("", words, style))
}

func (p *printer) heading(words string) {
	p.out.WriteString("\n")
	p.paragraph(words, table.Bold)
}

func (p *printer) name(title string) string { return p.catalogue.ShortName(title, nameWidth) }

func (p *printer) printSummary() {
	title := p.catalogue.names.Of(p.Function.Title)
	if p.Function.Module != "" {
		title += " in " + p.Function.Module
	}
	p.paragraph(title, table.Bold)
	p.paragraph(fmt.Sprintf("Total %s, which is %s of all %s; self %s. The shares below are of this total.",
		table.Amount(p.Cost.Total, p.Unit), table.Percent(p.Cost.Total, p.Whole), p.Event,
		table.Amount(p.Cost.Self, p.Unit)), table.Plain)
	if path, line := p.hottestLine(); line != nil {
		summary := fmt.Sprintf("Hottest line: %s:%d with %s", pathname.Base(path), line.Number,
			table.Percent(line.Cost.Total, p.Cost.Total))
		if callee := mainCallee(line); callee != "" {
			summary += ", spent in " + p.name(callee)
		}
		p.paragraph(summary, table.Plain)
	}
	for _, note := range p.Notes {
		p.paragraph(note, table.Yellow)
	}
}

func (p *printer) hottestLine() (path string, hottest *Line) {
	for _, source := range p.Sources {
		for i := range source.Lines {
			line := &source.Lines[i]
			if line.Number != 0 && line.Cost.Total > 0 && (hottest == nil || line.Cost.Total > hottest.Cost.Total) {
				path = source.File.Path
				hottest = line
			}
		}
	}
	return path, hottest
}

// mainCallee is "" for a line that does most of its work itself, as its callee may then be a mere interrupt.
func mainCallee(line *Line) string {
	if line.Cost.Self >= line.Cost.Total-line.Cost.Self {
		return ""
	}
	return line.Callee
}

// share is empty for no cost, so that the rows with one stand out.
func (p *printer) share(weight uint64) table.Cell {
	if weight == 0 {
		return table.Cell{}
	}
	return table.Cell{Text: table.Percent(weight, p.Cost.Total), Style: table.Heat(weight, p.Cost.Total)}
}

// hotMark points at the costliest line, and at the costliest instruction of each part.
var hotMark = table.Cell{Text: "▶", Style: table.Red}

// A listing is rows with costs, of which the cool ones may be folded.
type listing struct {
	table      *table.Table
	costs      []Cost
	folding    folding
	noun       string
	noteColumn int
	addRow     func(i int, followsFold bool)
}

func (p *printer) printListing(l listing) {
	if p.All {
		l.folding.whole = len(l.costs)
	}
	shown := l.folding.shown(l.costs, p.Cost.Total)
	for i := 0; i < len(shown); {
		if shown[i] {
			l.addRow(i, i == 0 || !shown[i-1])
			i++
			continue
		}
		count := slices.Index(shown[i:], true)
		if count < 0 {
			count = len(shown) - i
		}
		l.table.AddNote(l.noteColumn, table.Cell{Text: p.describeFold(l.costs[i:i+count], l.noun), Style: table.Faint})
		i += count
	}
	p.out.WriteString(l.table.Render(p.Screen))
}

func (p *printer) describeFold(costs []Cost, noun string) string {
	p.hasFolded = true
	var self uint64
	for _, cost := range costs {
		self += cost.Self
	}
	fold := "⋯ " + text.Count(len(costs)) + " " + noun
	if self > 0 {
		fold += ", self " + table.Percent(self, p.Cost.Total)
	}
	return fold
}

// isSlight reports whether a file or a part is worth no more than a mention.
func (p *printer) isSlight(weight uint64) bool { return weight <= p.Cost.Total/100 }

func (p *printer) printSources() {
	for i := range p.Sources {
		source := &p.Sources[i]
		if i == 0 || p.All || !p.isSlight(source.Total) {
			p.printSource(source)
			continue
		}
		p.hasFolded = true
		share := table.Percent(source.Total, p.Cost.Total)
		p.paragraph("⋯ Lines in "+pathname.Base(source.File.Path)+": "+share, table.Faint)
	}
}

func (p *printer) printSource(source *Source) {
	p.heading(cmp.Or(source.File.Found, source.File.Path))
	if caveat := source.File.Caveat(); caveat != "" {
		p.paragraph(caveat, table.Yellow)
	}
	const lineColumn = 3
	l := listing{folding: lineFolding, noun: "lines", noteColumn: lineColumn}
	if len(source.File.Lines) == 0 {
		l.folding = bareFolding
	}
	l.table = table.New(
		table.Column{Heading: "Self", Right: true},
		table.Column{Heading: "Total", Right: true},
		table.Column{},
		table.Column{Heading: "Line", Right: true},
		table.Column{Heading: "Source", Cut: table.CutEnd, Least: 70},
		table.Column{Heading: "Spent in", Cut: table.CutMiddle, Least: 20, Spare: true},
	)
	for _, line := range source.Lines {
		l.costs = append(l.costs, line.Cost)
	}
	_, hottest := p.hottestLine()
	indent := commonIndent(source.Lines)
	l.addRow = func(i int, _ bool) {
		line := &source.Lines[i]
		var mark, callee table.Cell
		number := table.Cell{Text: fmt.Sprint(line.Number), Style: table.Faint}
		code := table.Cell{Text: line.Text[min(indent, len(line.Text)):]}
		if line == hottest {
			mark = hotMark
			code.Style = table.Bold
		}
		if line.Number == 0 {
			number.Text = "-"
			code = table.Cell{Text: "(code to which the compiler gave no line)", Style: table.Faint}
		}
		if title := mainCallee(line); title != "" {
			callee = table.Cell{Text: p.name(title), Style: table.Cyan}
		}
		l.table.Add(p.share(line.Cost.Self), p.share(line.Cost.Total), mark, number, code, callee)
	}
	p.printListing(l)
}

func commonIndent(lines []Line) int {
	indent := math.MaxInt
	for _, line := range lines {
		if line.Text != "" {
			indent = min(indent, indentOf(line.Text))
		}
	}
	return indent
}

func (p *printer) printOthers() {
	const most = 8
	if len(p.Others) == 0 {
		return
	}
	p.heading("Other functions match too, with these shares of all " + p.Event + ":")
	others := table.New(table.Column{Right: true}, table.Column{Cut: table.CutMiddle}, table.Column{Cut: table.CutEnd})
	for i, f := range p.Others {
		if i == most && !p.All {
			others.AddNote(1, table.Cell{Text: fmt.Sprintf("⋯ %s more; --all lists them", text.Count(len(p.Others)-i))})
			break
		}
		name := p.catalogue.names.Of(f.Title)
		if f.Title == p.Function.Title { // only the module can choose it
			name = f.Module + "!" + name
		}
		module := table.Cell{Text: f.Module, Style: table.Faint}
		others.Add(table.Cell{Text: table.Percent(f.Total, p.Whole)}, table.Cell{Text: name}, module)
	}
	p.out.WriteString(others.Render(p.Screen))
}
