package model

import (
	"cmp"
	"context"
	"os"
	"path"
	"slices"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/symbol"
)

// A Binary is the model of one file. Every list in it is sorted and has no duplicates.
type Binary struct {
	Path     string
	Sections []symbol.Section // those that are loaded, by address
	Symbols  []Symbol
	// Problem is what limited the debug information, or nil.
	Problem error
}

// Options adjusts Read.
type Options struct {
	symbol.Options
	// Filters keeps binaries from being parsed. Symbols are all kept, as the views filter their parts separately.
	Filters     Filters
	ZeroSize    bool // keep symbols without a size
	LoadAddress uint64
}

// Read returns the models of the binaries that pass the filters. Paths that name one file are read once.
func Read(ctx context.Context, options Options, paths ...string) (binaries []*Binary, err error) {
	var seen []os.FileInfo
	for _, name := range paths {
		info, err := os.Stat(name)
		if !options.Filters.AdmitBinary(name) || err == nil && slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		b, err := read(ctx, options, name)
		if err != nil {
			return nil, err
		}
		seen, binaries = append(seen, info), append(binaries, b)
	}
	return binaries, nil
}

func read(ctx context.Context, options Options, name string) (*Binary, error) {
	options.Cache = "" // an index holds no rows
	object, err := symbol.Open(ctx, name, symbol.ObjectOptions{Options: options.Options, DebugNames: true})
	if err != nil {
		return nil, err
	}
	defer object.Close()
	functions, err := object.Functions()
	if err != nil {
		return nil, err
	}
	b, sections := &Binary{Path: name}, object.Sections()
	for _, f := range functions {
		s := Symbol{Name: f.Name, Binding: f.Binding, Visibility: f.Visibility, Shared: f.Shared, LoadAddress: options.LoadAddress, File: name}
		if s.Address = (Range{f.Address, f.Address + f.Size}); f.Section < len(sections) {
			s.Address = clip(s.Address, Range{sections[f.Section].Address, sections[f.Section].Address + sections[f.Section].Size})
		}
		if s.Address.Valid() && (f.Size > 0 || options.ZeroSize) {
			b.Symbols = append(b.Symbols, s)
		}
	}
	slices.SortFunc(b.Symbols, func(a, b Symbol) int { return a.Compare(&b) })
	b.Symbols = slices.CompactFunc(b.Symbols, func(a, b Symbol) bool { return a.Equal(&b) })
	b.Sections = slices.DeleteFunc(sections, func(s symbol.Section) bool { return !s.Loaded || s.Size == 0 })
	slices.SortStableFunc(b.Sections, func(a, b symbol.Section) int { return cmp.Compare(a.Address, b.Address) })

	err = workers.Ranges(len(b.Symbols), 128, func(from, to int) error {
		d := describer{object: object, names: map[string]string{}, paths: map[string]string{}}
		for i := from; i < to; i++ {
			d.describe(&b.Symbols[i])
		}
		return ctx.Err()
	})
	b.Problem = object.Problem()
	return b, err
}

// clip cuts a symbol off at the end of its section, if it starts inside.
func clip(r, section Range) Range {
	if section.Contains(r.Low) {
		r.High = min(r.High, section.High)
	}
	return r
}

// A describer fills in symbols from the debug information.
type describer struct {
	object       *symbol.Object
	names, paths map[string]string
	rows         []symbol.Row
	chain        []symbol.Location
	inlines      []Inline
	changes      []uint64 // where the inline chain may change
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
	d.rows, d.inlines = d.object.Rows(d.rows[:0], s.Address.Low, max(s.Address.High, s.Address.Low+1)), d.inlines[:0]
	for i := range d.rows {
		d.rows[i].File = d.clean(d.rows[i].File)
	}
	s.setRows(d.rows)
	d.chain, _ = d.object.Lookup(d.chain[:0], s.Address.Low)
	if s.Function = s.Name; len(d.chain) > 0 {
		own := d.chain[len(d.chain)-1]
		if s.Function, s.Line = cmp.Or(d.name(own.Name), s.Name), own.Line; own.Line != 0 {
			s.File = d.clean(own.File)
		}
	}
	// gcc and Go also start inlined code in the middle of a row.
	d.changes = d.object.InlineBounds(d.changes[:0], s.Address.Low)
	for i := range s.Lines {
		d.changes = append(d.changes, s.Lines[i].Address.Low)
	}
	slices.Sort(d.changes)
	for _, address := range slices.Compact(d.changes) {
		if !s.Address.Contains(address) {
			continue
		}
		d.chain, _ = d.object.Lookup(d.chain[:0], address)
		for _, l := range d.chain[:max(len(d.chain)-1, 0)] {
			if len(l.Name) > 0 && l.File != "" && l.Line != 0 {
				inline := Inline{d.name(l.Name), d.clean(l.File), l.Line}
				if !slices.Contains(d.inlines[max(len(d.inlines)-8, 0):], inline) { // neighbours share most of their chains
					d.inlines = append(d.inlines, inline)
				}
			}
		}
	}
	slices.SortFunc(d.inlines, Inline.compare)
	s.Inlines = append(s.Inlines, slices.Compact(d.inlines)...)
}

// setRows gives the symbol its lines and breakpoints from the rows inside it, which are in the table's order.
func (s *Symbol) setRows(rows []symbol.Row) {
	lines, end, second := make([]Line, 0, len(rows)), s.Address.High, uint64(0)
	for i, row := range slices.Backward(rows) {
		superseded := i+1 < len(rows) && rows[i+1].Address == row.Address && !rows[i+1].EndSequence
		if i+1 < len(rows) && rows[i+1].Address > row.Address {
			end = rows[i+1].Address
		}
		if row.EndSequence {
			continue
		}
		lines = append(lines, Line{row.File, row.Line, row.Column, Range{row.Address, end}, row.Discriminator, row.ISA,
			row.Statement, row.BasicBlock, row.PrologueEnd, row.EpilogueBegin, superseded})
		if row.PrologueEnd {
			s.Breakpoints = append(s.Breakpoints, row.Address)
		}
	}
	if second = s.Address.Low; len(lines) > 1 {
		second = lines[len(lines)-2].Address.Low
	}
	if s.Breakpoints = sortedSet(s.Breakpoints, cmp.Compare); len(s.Breakpoints) == 0 {
		s.Breakpoints = []uint64{second}
	}
	// Going backwards has put the row in force before its duplicates, so that it is the one kept.
	radix.Sort(lines, func(l *Line) uint64 { return l.Address.Low })
	s.Lines = sortedSet(lines, Line.compare)
}

// Lines returns the rows of all symbols.
func (b *Binary) Lines() (lines []Line) {
	for i := range b.Symbols {
		lines = append(lines, b.Symbols[i].Lines...)
	}
	return sortedSet(lines, Line.compare)
}

// Ranges returns the code ranges of all symbols.
func (b *Binary) Ranges() (ranges []Range) {
	for i := range b.Symbols {
		ranges = append(ranges, b.Symbols[i].Address)
	}
	return slices.Compact(ranges)
}

// Breakpoints returns the breakpoints of all symbols.
func (b *Binary) Breakpoints() (breakpoints []uint64) {
	for i := range b.Symbols {
		breakpoints = append(breakpoints, b.Symbols[i].Breakpoints...)
	}
	return sortedSet(breakpoints, cmp.Compare)
}
