package naming

import (
	"bytes"
	"debug/elf"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/mangled"
	"github.com/stackloom/stackloom/internal/object"
)

// This file names functions for profiles, where a function should have one row under the name that people know.
// Its origin is what makes that row: the same for its inlined and specialised copies, and different for namesakes.

// nameForProfile gives the outermost frame at an address the name of its symbol, and an origin to go with it.
// debugStart is where the function starts by the DWARF.
func nameForProfile(outermost *debuginfo.Frame, table object.Symbols, symbol object.Symbol, debugStart uint64) {
	outermost.Shared = table.IsShared(symbol)
	symbol = table.BestAlias(symbol)
	switch {
	case outermost.Shared: // the DWARF may speak of another of the functions
		outermost.Origin = debuginfo.Origin{}
	case len(outermost.Name) == 0:
		outermost.Origin = debuginfo.Origin{File: fileOfStatic(table, symbol)}
	case isRustInstance(outermost): // its origin has the type arguments
		outermost.Name = symbol.Name
		return
	case outermost.Origin.File != "" || symbol.Address == debugStart && isPlain(symbol.Name):
		rename(outermost, symbol.Name)
		return
	}
	outermost.Name = symbol.Name
	outermost.Origin.Name = withoutCopySuffixes(symbol.Name)
}

func isRustInstance(function *debuginfo.Frame) bool {
	return len(function.Origin.Name) > 0 && mangled.IsItanium(function.Name) && mangled.IsRust(string(function.Name))
}

// isPlain reports whether a name is that of a whole function of C. Only such a one is an alias of an inlined name.
func isPlain(name []byte) bool { return !mangled.IsItanium(name) && bytes.IndexByte(name, '.') < 0 }

// rename gives a function of the DWARF the name of its symbol, and keeps
// in its origin what its inlined copies are called, unless that says less.
func rename(function *debuginfo.Frame, name []byte) {
	origin := &function.Origin
	switch {
	case len(origin.Name) > 0:
		origin.Name = append(slices.Clip(origin.Name), partSuffix(name)...)
	case mangled.IsItanium(function.Name) == mangled.IsItanium(name):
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
func fileOfStatic(table object.Symbols, symbol object.Symbol) string {
	if symbol.Visibility != elf.STV_DEFAULT || mangled.IsRust(string(symbol.Name)) {
		return ""
	}
	return string(table.SourceFile(symbol))
}
