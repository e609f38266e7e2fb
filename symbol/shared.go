package symbol

import (
	"bytes"

	"github.com/stackloom/stackloom/internal/format/elf"
)

// isShared reports whether several different functions have a symbol's code, as after identical
// code folding. Names of one function, such as free and __libc_free, all contain the shortest.
func isShared(index *elf.SymbolIndex, symbol elf.Symbol) bool {
	stem := func(s elf.Symbol) []byte {
		name, _, _ := bytes.Cut(s.Name, []byte("@"))
		return bytes.TrimLeft(name, "_")
	}
	shortest, count := stem(symbol), 0
	for alias := range index.Aliases(symbol) {
		if count++; alias.Size == symbol.Size && len(stem(alias)) < len(shortest) {
			shortest = stem(alias)
		}
	}
	differs := func(s elf.Symbol) bool {
		return s.Size == symbol.Size && !bytes.Contains(s.Name, shortest) && !isSameStructor(stem(s), shortest)
	}
	if count > 0 && differs(symbol) {
		return true
	}
	for alias := range index.Aliases(symbol) {
		if differs(alias) {
			return true
		}
	}
	return false
}

// isSameStructor reports whether two mangled names are variants of one C++ constructor or destructor, such as C1 and C2.
func isSameStructor(a, b []byte) bool {
	at := 0
	for at < min(len(a), len(b)) && a[at] == b[at] {
		at++
	}
	return at > 0 && at < min(len(a), len(b)) && (a[at-1] == 'C' || a[at-1] == 'D') && bytes.HasPrefix(a[at+1:], b[at+1:])
}
