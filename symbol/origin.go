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

// nameForProfile lets the symbol table name the outermost of the frames at address, as it tells
// the parts and copies of a function apart. It returns the symbol's address if there is one.
func (s *elfSource) nameForProfile(outermost *debuginfo.Frame, address uint64) (start uint64, ok bool) {
	table, symbol, ok := s.symbolAt(address, len(outermost.Name) == 0)
	if !ok || symbol.Size == 0 && s.entryBetween(symbol.Address, address) {
		return 0, false
	}
	shared := isShared(table, symbol)
	symbol = bestAlias(table, symbol)
	name := withoutVersion(symbol.Name)
	if shared {
		outermost.Origin = debuginfo.Origin{} // it may be that of another of the functions
	} else if len(outermost.Name) == 0 {
		outermost.Origin = debuginfo.Origin{File: fileOfStatic(table, symbol)}
	}
	rename(outermost, name)
	outermost.Shared = shared
	return symbol.Address, true
}

// rename gives a function the name of a symbol, and keeps in its origin what its inlined copies are called.
func rename(function *debuginfo.Frame, name []byte) {
	origin := &function.Origin
	common := withoutCopySuffixes(name)
	knowsAsMuch := len(origin.Name) > 0 || isMangled(function.Name) == isMangled(name)
	if origin.File != "" && len(function.Name) > 0 && knowsAsMuch {
		inlinedName := function.Name
		if len(origin.Name) > 0 {
			inlinedName = origin.Name
		}
		common = append(slices.Clip(inlinedName), partSuffix(name)...)
	}
	function.Name, origin.Name = name, common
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
		if alias.Size == symbol.Size && compareAliases(alias, best) < 0 {
			best = alias
		}
	}
	return best
}

func compareAliases(a, b elf.Symbol) int {
	if isMangled(a.Name) && isMangled(b.Name) { // neither is the better known
		return 0
	}
	return cmp.Or(
		cmp.Compare(obscurity(a), obscurity(b)),
		cmp.Compare(len(withoutVersion(a.Name)), len(withoutVersion(b.Name))),
	)
}

// obscurity ranks a symbol by the signs that programs do not call it, the surest sign first.
func obscurity(symbol elf.Symbol) (rank int) {
	binding := stdelf.ST_BIND(symbol.Info)
	signs := [...]bool{
		bytes.HasPrefix(symbol.Name, []byte("__")),
		bytes.HasPrefix(symbol.Name, []byte("_")) && !isMangled(symbol.Name),
		binding == stdelf.STB_LOCAL,
		bytes.Count(symbol.Name, []byte("@")) == 1, // a version that is kept for old programs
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
