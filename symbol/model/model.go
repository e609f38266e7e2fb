// Package model describes the functions of a binary: their ranges, inlines, lines and breakpoints.
//
// Its values are plain data that borrow nothing from the binary: they need no closing, and
// goroutines may share one as long as none changes it.
package model

import (
	"cmp"
	"debug/elf"
	"errors"
	"slices"
	"sort"
	"strings"
)

// A Range is the addresses from Low up to High. If the two are equal, it is that one address.
type Range struct {
	Low  uint64 `json:"low"`
	High uint64 `json:"high"`
}

// Valid reports whether the range is set. No code lies at address 0.
func (r Range) Valid() bool { return r.Low != 0 && r.Low <= r.High }

// Size returns High - Low.
func (r Range) Size() uint64 { return r.High - r.Low }

// Contains reports whether address is in the range.
func (r Range) Contains(address uint64) bool {
	return address == r.Low || address > r.Low && address < r.High
}

// Contiguous reports whether one range ends where the other begins.
func (r Range) Contiguous(other Range) bool { return r.High == other.Low || other.High == r.Low }

// Compare orders ranges by their start, then by their end.
func (r Range) Compare(other Range) int {
	return cmp.Or(cmp.Compare(r.Low, other.Low), cmp.Compare(r.High, other.High))
}

// An Inline is a position in a function that was inlined.
type Inline struct {
	Function string `json:"func"`
	File     string `json:"file"`
	Line     uint32 `json:"line"`
}

func (i Inline) compare(other Inline) int {
	return cmp.Or(
		strings.Compare(i.Function, other.Function),
		strings.Compare(i.File, other.File),
		cmp.Compare(i.Line, other.Line),
	)
}

// A Line is a row of the line table, with the addresses that it covers.
type Line struct {
	File          string `json:"file"`
	Line          uint32 `json:"line"`
	Column        uint32 `json:"col"`
	Address       Range  `json:"address"`
	Discriminator uint32 `json:"discriminator"`
	ISA           uint8  `json:"isa,omitempty"`
	Statement     bool   `json:"is_stmt,omitempty"`
	BasicBlock    bool   `json:"basic_block,omitempty"`
	PrologueEnd   bool   `json:"prologue_end,omitempty"`
	EpilogueBegin bool   `json:"epilogue_begin,omitempty"`
	// Superseded marks a row that a later one at the same address overrides.
	Superseded bool `json:"superseded,omitempty"`
}

func (l Line) compare(other Line) int {
	if l.Address != other.Address {
		return l.Address.Compare(other.Address)
	}
	return cmp.Or(
		strings.Compare(l.File, other.File),
		cmp.Compare(l.Line, other.Line),
		cmp.Compare(l.Column, other.Column),
		cmp.Compare(l.Discriminator, other.Discriminator),
	)
}

// A Symbol is a function of a binary.
type Symbol struct {
	Name        string // in the symbol table
	Binding     elf.SymBind
	Visibility  elf.SymVis
	Address     Range
	LoadAddress uint64
	// What the debug information says of the first address. Function is mangled; File falls back to the binary's path.
	Function, File string
	Line           uint32
	Shared         bool // other functions have the same code

	Inlines     []Inline // from all of its body, sorted
	Lines       []Line   // sorted
	Breakpoints []uint64 // ascending
}

// Valid reports whether the symbol has a range, and a function, a file or a line.
func (s *Symbol) Valid() bool {
	return s.Address.Valid() && (s.Function != "" || s.File != "" || s.Line != 0)
}

// Equal reports whether the two have the same range and table name.
func (s *Symbol) Equal(other *Symbol) bool { return s.Address == other.Address && s.Name == other.Name }

// Compare orders symbols by range, binding, visibility and name.
func (s *Symbol) Compare(other *Symbol) int {
	return cmp.Or(
		s.Address.Compare(other.Address),
		cmp.Compare(s.Binding, other.Binding),
		cmp.Compare(s.Visibility, other.Visibility),
		strings.Compare(s.Name, other.Name),
	)
}

// Loaded returns the symbol's range in a running process.
func (s *Symbol) Loaded() Range {
	return Range{s.Address.Low + s.LoadAddress, s.Address.High + s.LoadAddress}
}

// LineAt returns the row in force at address.
func (s *Symbol) LineAt(address uint64) (Line, bool) {
	after := sort.Search(len(s.Lines), func(i int) bool { return s.Lines[i].Address.Low > address })
	for i := after - 1; i >= 0 && s.Lines[i].Address.Contains(address); i-- {
		if !s.Lines[i].Superseded {
			return s.Lines[i], true
		}
	}
	return Line{}, false
}

// ErrNotMergeable reports symbols that are not contiguous parts of one function.
var ErrNotMergeable = errors.New("the symbols are not contiguous, or differ in function, file, line or load address")

// Merge extends s by other. On failure it changes nothing.
func (s *Symbol) Merge(other *Symbol) error {
	sameSource := s.Function == other.Function && s.File == other.File && s.Line == other.Line
	if !sameSource || s.LoadAddress != other.LoadAddress || !s.Address.Contiguous(other.Address) {
		return ErrNotMergeable
	}
	s.Address = Range{min(s.Address.Low, other.Address.Low), max(s.Address.High, other.Address.High)}
	s.Inlines = sortedSet(slices.Concat(s.Inlines, other.Inlines), Inline.compare)
	s.Lines = sortedSet(slices.Concat(s.Lines, other.Lines), Line.compare)
	s.Breakpoints = sortedSet(slices.Concat(s.Breakpoints, other.Breakpoints), cmp.Compare)
	return nil
}

// MergeAll merges each of the sorted symbols into the one before it, where that is possible.
func MergeAll(symbols []Symbol) (merged []Symbol) {
	for i := range symbols {
		if len(merged) == 0 || merged[len(merged)-1].Merge(&symbols[i]) != nil {
			merged = append(merged, symbols[i])
		}
	}
	return merged
}

// sortedSet keeps the first of equal items.
func sortedSet[T any](items []T, compare func(a, b T) int) []T {
	slices.SortStableFunc(items, compare)
	return slices.CompactFunc(items, func(a, b T) bool { return compare(a, b) == 0 })
}
