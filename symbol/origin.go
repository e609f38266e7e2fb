package symbol

import (
	"bytes"
	"cmp"
	stdelf "debug/elf"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/elf"
)

// This file names functions for profiles, where a function should have one row under the name that people know.

// nameForProfile lets the symbol table name the outermost of the frames at address, as it tells the parts and
// copies of a function apart. It returns the symbol's address if there is one. start is the function's by the DWARF.
func (s *elfSource) nameForProfile(outermost *debuginfo.Frame, address, start uint64) (uint64, bool) {
	table, symbol, ok := s.symbolAt(address, len(outermost.Name) == 0)
	if !ok || symbol.Size == 0 && s.entryBetween(symbol.Address, address) {
		return 0, false
	}
	outermost.Shared = isShared(table, symbol)
	symbol = bestAlias(table, symbol)
	name := withoutVersion(symbol.Name)
	switch {
	case outermost.Shared: // the DWARF may speak of another of the functions
		outermost.Origin = debuginfo.Origin{}
	case len(outermost.Name) == 0:
		outermost.Origin = debuginfo.Origin{File: fileOfStatic(table, symbol)}
	case len(outermost.Origin.Name) > 0 && isMangled(outermost.Name) && isRust(string(outermost.Name)):
		outermost.Name = name // the origin has the instance's type arguments
		return symbol.Address, true
	case outermost.Origin.File != "" || symbol.Address == start && isPlain(name):
		rename(outermost, name)
		return symbol.Address, true
	}
	outermost.Name = name
	outermost.Origin.Name = withoutCopySuffixes(name)
	return symbol.Address, true
}

// isPlain reports whether a name is that of a whole function of C. Only such a one is an alias of an inlined name.
func isPlain(name []byte) bool { return !isMangled(name) && bytes.IndexByte(name, '.') < 0 }

// rename gives a function of the DWARF the name of its symbol, and keeps
// in its origin what its inlined copies are called, unless that says less.
func rename(function *debuginfo.Frame, name []byte) {
	origin := &function.Origin
	switch {
	case len(origin.Name) > 0:
		origin.Name = append(slices.Clip(origin.Name), partSuffix(name)...)
	case isMangled(function.Name) == isMangled(name):
		origin.Name = append(slices.Clip(function.Name), partSuffix(name)...)
	default:
		origin.Name = withoutCopySuffixes(name)
	}
	function.Name = name
}

// copySuffixes are what compilers append, with a number, to name a specialised copy of a whole function.
var copySuffixes = []string{"constprop", "isra", "specialized", "localalias"}

// withoutCopySuffixes makes "f.cold" of "f.constprop.0.cold".
func withoutCopySuffixes(name []byte) []byte {
	if bytes.IndexByte(name, '.') < 0 {
		return name
	}
	var kept []string
	inCopySuffix := false
	for i, word := range strings.Split(string(name), ".") {
		isNumber := strings.Trim(word, "0123456789") == ""
		inCopySuffix = i > 0 && slices.Contains(copySuffixes, word) || inCopySuffix && isNumber
		if !inCopySuffix {
			kept = append(kept, word)
		}
	}
	return []byte(strings.Join(kept, "."))
}

// partSuffix says which piece of a function a symbol is: one that was split off, one that seldom runs, or neither.
func partSuffix(name []byte) (suffix string) {
	if bytes.Contains(name, []byte(".part.")) {
		suffix = ".part"
	}
	if bytes.HasSuffix(name, []byte(".cold")) || bytes.Contains(name, []byte(".cold.")) {
		suffix += ".cold"
	}
	return suffix
}

// fileOfStatic returns the file that a symbol is local to. Linkers also make
// hidden symbols local, but list those under a file that means nothing.
func fileOfStatic(table *elf.SymbolIndex, symbol elf.Symbol) string {
	if stdelf.ST_VISIBILITY(symbol.Other) != stdelf.STV_DEFAULT || len(symbol.Name) > 1 && isRust(string(symbol.Name)) {
		return ""
	}
	return string(table.SourceFile(symbol))
}

func withoutVersion(name []byte) []byte {
	if at := bytes.IndexByte(name, '@'); at > 0 {
		return name[:at]
	}
	return name
}

// bestAlias returns the name by which programs call a symbol's code: free, not cfree or __libc_free.
func bestAlias(table *elf.SymbolIndex, symbol elf.Symbol) elf.Symbol {
	best := symbol
	for alias := range table.Aliases(symbol) {
		if alias.Size == symbol.Size && compareAliases(table.Table(), alias, best) < 0 {
			best = alias
		}
	}
	return best
}

func compareAliases(table elf.SymbolTable, a, b elf.Symbol) int {
	if isMangled(a.Name) && isMangled(b.Name) { // neither is the better known
		return 0
	}
	return cmp.Or(
		cmp.Compare(obscurity(table, a), obscurity(table, b)),
		cmp.Compare(len(withoutVersion(a.Name)), len(withoutVersion(b.Name))),
	)
}

// obscurity ranks a symbol by the signs that programs do not call it, the surest sign first.
func obscurity(table elf.SymbolTable, symbol elf.Symbol) (rank int) {
	if bytes.HasPrefix(symbol.Name, []byte("__vdso_")) { // libc calls this one, and has the plain name itself
		return -1
	}
	binding := stdelf.ST_BIND(symbol.Info)
	signs := [...]bool{
		table.IsOldVersion(symbol),
		bytes.HasPrefix(symbol.Name, []byte("__")),
		bytes.HasPrefix(symbol.Name, []byte("_")) && !isMangled(symbol.Name),
		binding == stdelf.STB_LOCAL,
		binding == stdelf.STB_WEAK,
	}
	for _, sign := range signs {
		rank *= 2
		if sign {
			rank++
		}
	}
	return rank
}
