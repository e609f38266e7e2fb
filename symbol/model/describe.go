package model

import (
	"cmp"
	"path"
	"slices"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/symbol"
)

// A describer fills in symbols from the debug information.
type describer struct {
	object *symbol.Object
	names  map[string]string // copies, shared by all that have the name
	paths  map[string]string // cleaned

	// Buffers that each symbol reuses.
	rows    []symbol.Row
	chain   []symbol.Location
	inlines []Inline
	changes []uint64 // where the inline chain may change
}

func (d *describer) name(borrowed []byte) string {
	name, ok := d.names[string(borrowed)]
	if !ok {
		name = string(borrowed)
		d.names[name] = name
	}
	return name
}

// clean works on the text alone: the paths belong to the machine that compiled the code.
func (d *describer) clean(file string) string {
	cleaned, ok := d.paths[file]
	if !ok && file != "" {
		cleaned = path.Clean(file)
		d.paths[file] = cleaned
	}
	return cleaned
}

func (d *describer) describe(s *Symbol) {
	end := max(s.Address.High, s.Address.Low+1) // a symbol without a size has its one address
	d.rows = d.object.Rows(d.rows[:0], s.Address.Low, end)
	for i := range d.rows {
		d.rows[i].File = d.clean(d.rows[i].File)
	}
	s.setRows(d.rows)
	d.setSource(s)
	d.setInlines(s)
}

// setSource gives the symbol the function, file and line of its first address.
func (d *describer) setSource(s *Symbol) {
	d.chain, _ = d.object.Lookup(d.chain[:0], s.Address.Low)
	if len(d.chain) == 0 {
		s.Function = s.Name
		return
	}
	outermost := d.chain[len(d.chain)-1]
	s.Function = cmp.Or(d.name(outermost.Name), s.Name)
	s.Line = outermost.Line
	if outermost.Line != 0 {
		s.File = d.clean(outermost.File)
	}
}

// setInlines needs the symbol's lines.
func (d *describer) setInlines(s *Symbol) {
	// gcc and Go also start inlined code in the middle of a row.
	d.changes = d.object.InlineBounds(d.changes[:0], s.Address.Low)
	for i := range s.Lines {
		d.changes = append(d.changes, s.Lines[i].Address.Low)
	}
	slices.Sort(d.changes)
	d.inlines = d.inlines[:0]
	for _, address := range slices.Compact(d.changes) {
		if s.Address.Contains(address) {
			d.addInlinesAt(address)
		}
	}
	slices.SortFunc(d.inlines, Inline.compare)
	s.Inlines = append(s.Inlines, slices.Compact(d.inlines)...)
}

func (d *describer) addInlinesAt(address uint64) {
	d.chain, _ = d.object.Lookup(d.chain[:0], address)
	inlined := d.chain[:max(len(d.chain)-1, 0)]
	for _, l := range inlined {
		if len(l.Name) == 0 || l.File == "" || l.Line == 0 {
			continue
		}
		// Neighbours share most of their chains, so a short look back keeps most duplicates out of the sort.
		const lookBack = 8
		recent := d.inlines[max(len(d.inlines)-lookBack, 0):]
		inline := Inline{Function: d.name(l.Name), File: d.clean(l.File), Line: l.Line}
		if !slices.Contains(recent, inline) {
			d.inlines = append(d.inlines, inline)
		}
	}
}

// setRows gives the symbol its lines and breakpoints from the rows inside it, which are in the table's order.
func (s *Symbol) setRows(rows []symbol.Row) {
	lines := linesBackwards(rows, s.Address.High)
	s.Breakpoints = breakpointsOf(lines, s.Address.Low)
	// Going backwards has put the row in force before its duplicates, so that it is the one kept.
	radix.Sort(lines, func(l *Line) uint64 { return l.Address.Low })
	s.Lines = sortedSet(lines, Line.compare)
}

// linesBackwards starts at the last row, which reaches to end, since each other row ends where a later one starts.
func linesBackwards(rows []symbol.Row, end uint64) []Line {
	lines := make([]Line, 0, len(rows))
	for i, row := range slices.Backward(rows) {
		superseded := false
		if i+1 < len(rows) {
			next := &rows[i+1]
			superseded = next.Address == row.Address && !next.EndSequence
			if next.Address > row.Address {
				end = next.Address
			}
		}
		if row.EndSequence {
			continue
		}
		lines = append(lines, Line{
			File:          row.File,
			Line:          row.Line,
			Column:        row.Column,
			Address:       Range{row.Address, end},
			Discriminator: row.Discriminator,
			ISA:           row.ISA,
			Statement:     row.Statement,
			BasicBlock:    row.BasicBlock,
			PrologueEnd:   row.PrologueEnd,
			EpilogueBegin: row.EpilogueBegin,
			Superseded:    superseded,
		})
	}
	return lines
}

// breakpointsOf returns the marked ends of prologues, or else the function's second row, or else its start.
func breakpointsOf(backwards []Line, start uint64) []uint64 {
	var marked []uint64
	for i := range backwards {
		if backwards[i].PrologueEnd {
			marked = append(marked, backwards[i].Address.Low)
		}
	}
	switch {
	case len(marked) > 0:
		return sortedSet(marked, cmp.Compare)
	case len(backwards) > 1:
		second := backwards[len(backwards)-2]
		return []uint64{second.Address.Low}
	}
	return []uint64{start}
}
