package model

import (
	"cmp"
	"context"
	"os"
	"slices"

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
		if !options.Filters.AdmitBinary(name) {
			continue
		}
		info, err := os.Stat(name)
		isSameFile := func(other os.FileInfo) bool { return os.SameFile(info, other) }
		if err == nil && slices.ContainsFunc(seen, isSameFile) {
			continue
		}
		b, err := read(ctx, options, name)
		if err != nil {
			return nil, err
		}
		seen = append(seen, info)
		binaries = append(binaries, b)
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
	sections := object.Sections()
	b := &Binary{Path: name}
	b.Symbols = listSymbols(name, functions, sections, options)
	b.Sections = keepLoaded(sections)

	const symbolsPerTask = 128
	err = workers.Ranges(len(b.Symbols), symbolsPerTask, func(from, to int) error {
		d := describer{object: object, names: map[string]string{}, paths: map[string]string{}}
		for i := from; i < to; i++ {
			d.describe(&b.Symbols[i])
		}
		return ctx.Err()
	})
	b.Problem = object.Problem()
	return b, err
}

// listSymbols returns what the symbol table says of a binary's functions.
func listSymbols(path string, functions []symbol.Symbol, sections []symbol.Section, options Options) []Symbol {
	var symbols []Symbol
	for _, f := range functions {
		code := Range{f.Address, f.Address + f.Size}
		if f.Section < len(sections) {
			section := sections[f.Section]
			code = clip(code, Range{section.Address, section.Address + section.Size})
		}
		if !code.Valid() || f.Size == 0 && !options.ZeroSize {
			continue
		}
		symbols = append(symbols, Symbol{
			Name:        f.Name,
			Binding:     f.Binding,
			Visibility:  f.Visibility,
			Address:     code,
			LoadAddress: options.LoadAddress,
			File:        path,
			Shared:      f.Shared,
		})
	}
	slices.SortFunc(symbols, func(a, b Symbol) int { return a.Compare(&b) })
	return slices.CompactFunc(symbols, func(a, b Symbol) bool { return a.Equal(&b) })
}

// keepLoaded filters and sorts the sections in place.
func keepLoaded(sections []symbol.Section) []symbol.Section {
	sections = slices.DeleteFunc(sections, func(s symbol.Section) bool { return !s.Loaded || s.Size == 0 })
	slices.SortStableFunc(sections, func(a, b symbol.Section) int { return cmp.Compare(a.Address, b.Address) })
	return sections
}

// clip cuts a symbol off at the end of its section, if it starts inside.
func clip(r, section Range) Range {
	if section.Contains(r.Low) {
		r.High = min(r.High, section.High)
	}
	return r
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
