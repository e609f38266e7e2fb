package compare

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
)

// A Layout adjusts the forms of a Diff that are for people.
type Layout struct {
	Top       int // rows in each table; 0 is all, those within the noise too
	FullNames bool
	Screen    table.Screen // for Text
	Gate      Gate         // for Markdown, whose readers do not see the exit status
}

// A section is one table, as text and Markdown both show it.
type section struct {
	title string
	noun  string // for a row
	rows  []row
	// isStanding keeps it even if all its rows are within the noise.
	isStanding bool
	// folded sums up the rows that are not shown.
	folded string
}

type row struct {
	Pair
	name     string
	position string // of a line
	isNews   bool   // it is shown, rather than folded away
}

// Namer returns the function that gives the names of the Diff as people are to see them.
func (d *Diff) Namer(layout Layout) func(string) string {
	if layout.FullNames || d.Withheld != "" {
		return func(name string) string { return name }
	}
	return shortname.New(d.matched[:]...).Of
}

// sections returns the tables that have something to tell.
func (d *Diff) sections(layout Layout) []section {
	own, self, totals := d.functionSections()
	var sections []section
	for _, s := range []section{d.lineSection(), own, self, totals} {
		isWanted := s.isStanding || layout.Top == 0
		hasNews := slices.ContainsFunc(s.rows, func(r row) bool { return r.isNews })
		if len(s.rows) > 0 && (isWanted || hasNews) {
			sections = append(sections, s.fold(layout.Top))
		}
	}
	nameOf := d.Namer(layout)
	for _, s := range sections {
		for i := range s.rows {
			s.rows[i].name = nameOf(s.rows[i].name)
		}
	}
	return sections
}

func (d *Diff) functionSections() (own, self, totals section) {
	own = section{title: "Your functions, with the library and kernel code that they call", noun: "function"}
	self = section{title: "All functions, by self cost", noun: "function", isStanding: true}
	totals = section{title: "Callers, with all that they call", noun: "caller"}
	hasOwn := slices.ContainsFunc(d.Functions, func(f *Change) bool { return f.Own != nil })
	ownAddsNothing := true
	for _, f := range d.Functions {
		self.addFunction(f.Name, f.Self)
		listed := f.Self
		if f.Own != nil {
			own.addFunction(f.Name, *f.Own)
			listed = *f.Own
			ownAddsNothing = ownAddsNothing && f.Own.isCloseTo(f.Self)
		}
		// Layers of library code would all show the same change as the own code that calls them.
		if (f.Own != nil || !hasOwn) && !f.Total.isCloseTo(listed) {
			totals.addFunction(f.Name, f.Total)
		}
	}
	if ownAddsNothing {
		own.rows = nil
	}
	return own, self, totals
}

// isCloseTo reports whether a cost says no more than a part of it does.
func (p Pair) isCloseTo(part Pair) bool {
	const nearlyAll = 0.98
	return float64(part.Before+part.After) >= nearlyAll*float64(p.Before+p.After)
}

func (s *section) addFunction(name string, cost Pair) {
	if cost.Before > 0 || cost.After > 0 {
		s.rows = append(s.rows, row{Pair: cost, name: name, isNews: cost.Verdict == Real})
	}
}

func (d *Diff) lineSection() section {
	s := section{title: "Lines, by self cost", noun: "line", isStanding: true}
	changed := map[string]bool{}
	for _, f := range d.Functions {
		changed[f.Name] = f.Self.Verdict == Real
		if f.Own != nil {
			s.title = "Your lines, with the library and kernel code that they call"
			changed[f.Name] = f.Own.Verdict == Real
		}
	}
	for _, line := range d.Lines {
		// An unmatched line has no verdict, but may show where the change of its function lies.
		isNews := line.Cost.Verdict == Real || line.Cost.Verdict == Unmatched && changed[line.Name]
		s.rows = append(s.rows, row{Pair: line.Cost, name: line.Name, position: line.position(), isNews: isNews})
	}
	return s
}

func (l *LineChange) position() string {
	switch {
	case l.LineAfter == 0:
		return fmt.Sprintf("%s:%d before", l.File, l.LineBefore)
	case l.LineBefore == 0:
		return fmt.Sprintf("%s:%d after", l.File, l.LineAfter)
	case l.LineBefore != l.LineAfter:
		return fmt.Sprintf("%s:%d→%d", l.File, l.LineBefore, l.LineAfter)
	}
	return fmt.Sprintf("%s:%d", l.File, l.LineAfter)
}

// fold keeps the greatest real changes, and sums up the other rows in one line.
func (s section) fold(top int) section {
	slices.SortStableFunc(s.rows, func(a, b row) int { return greaterFirst(a.Pair, b.Pair) })
	if top == 0 {
		return s
	}
	var shown []row
	var more, quiet, unmatched int
	for _, r := range s.rows {
		switch {
		case r.isNews && len(shown) < top:
			shown = append(shown, r)
		case r.isNews:
			more++
		case r.Verdict == Unmatched:
			unmatched++
		default:
			quiet++
		}
	}
	s.rows = shown
	var parts []string
	if more > 0 {
		parts = append(parts, text.Count(more)+" more that changed")
	}
	if quiet > 0 {
		parts = append(parts, text.Plural(quiet, s.noun)+" within the noise")
	}
	if unmatched > 0 {
		parts = append(parts, text.Count(unmatched)+" without a match in the other build")
	}
	if len(parts) > 0 {
		s.folded = "Not shown: " + strings.Join(parts, ", ") + "."
	}
	return s
}

// figures returns the cells of a row that come before its position and name.
func (d *Diff) figures(r row) []string {
	before := d.amount(r.Before)
	after := d.amount(r.After)
	change := d.difference(r.Pair)
	remark := string(r.Verdict)
	switch {
	case r.Verdict == Real:
		remark = ""
	case r.Verdict == Unmatched && r.Change > 0:
		before, change = "", ""
	case r.Verdict == Unmatched:
		after, change = "", ""
	}
	return []string{before, after, change, r.ratioText(), r.intervalText(), remark}
}

var figureHeadings = []string{"before", "after", "change", "ratio", "interval", "verdict"}
