package elf

import (
	"debug/elf"
	"iter"
	"math"
	"sort"
	"sync"

	"github.com/stackloom/stackloom/internal/radix"
)

// A SymbolIndex finds the code symbol at an address.
type SymbolIndex struct {
	table   SymbolTable
	sorted  []indexed    // one for each address
	aliases []indexed    // the others, by address
	labels  []indexed    // symbols without a size, inside others
	files   func() []int // entries of the source files
}

type indexed struct {
	address uint64
	size    uint32
	entry   uint32
}

// Index sorts the table's code symbols. Among aliases the largest wins, then the
// last listed, as in llvm-symbolizer, so that names agree across tools.
func (t SymbolTable) Index() *SymbolIndex { return t.index(codeSymbols) }

// DataIndex is Index for variables.
func (t SymbolTable) DataIndex() *SymbolIndex { return t.index(dataSymbols) }

func (t SymbolTable) index(kind symbolKind) *SymbolIndex {
	all := t.sortedSymbols(kind)
	sorted := all[:0]
	var aliases, labels []indexed
	for _, s := range all {
		last := len(sorted) - 1
		switch {
		case last >= 0 && s.address == sorted[last].address:
			if s.size >= sorted[last].size {
				s, sorted[last] = sorted[last], s
			}
			aliases = append(aliases, s)
		case last >= 0 && s.size == 0 && s.address-sorted[last].address < uint64(sorted[last].size):
			labels = append(labels, s)
		default:
			sorted = append(sorted, s)
		}
	}
	files := sync.OnceValue(t.fileEntries)
	return &SymbolIndex{table: t, sorted: sorted, aliases: aliases, labels: labels, files: files}
}

func (t SymbolTable) sortedSymbols(kind symbolKind) []indexed {
	all := make([]indexed, 0, t.Len())
	var s Symbol
	for i := range t.Len() {
		t.readUnnamed(i, &s)
		if t.isOfKind(&s, kind) {
			all = append(all, indexed{address: s.Address, size: uint32(min(s.Size, math.MaxUint32)), entry: uint32(i)})
		}
	}
	radix.Sort(all, func(s *indexed) uint64 { return s.address })
	return all
}

// fileEntries returns the entries that name a source file. The local symbols of each follow it.
func (t SymbolTable) fileEntries() (files []int) {
	var s Symbol
	for i := range t.Len() {
		t.readStored(i, &s)
		if elf.ST_TYPE(s.Info) == elf.STT_FILE {
			files = append(files, i)
		}
	}
	return files
}

// Table returns the table that is indexed.
func (x *SymbolIndex) Table() SymbolTable { return x.table }

// Len returns the number of distinct addresses that have a symbol.
func (x *SymbolIndex) Len() int { return len(x.sorted) }

// Find returns the symbol that covers address. One without a size reaches to the
// next symbol, but never beyond its section.
func (x *SymbolIndex) Find(address uint64) (Symbol, bool) {
	after := sort.Search(len(x.sorted), func(i int) bool { return x.sorted[i].address > address })
	// An entry point inside a function may end before the function does.
	const maxNesting = 4
	for i := after - 1; i >= max(after-maxNesting, 0); i-- {
		found := x.sorted[i]
		if address-found.address < uint64(found.size) || found.size == 0 && i == after-1 {
			s := x.table.At(int(found.entry))
			return s, x.table.file.sectionAt(s.Section).Contains(address)
		}
	}
	return Symbol{}, false
}

// Label returns the last label up to address inside a symbol that Find returned, or else that symbol.
func (x *SymbolIndex) Label(s Symbol, address uint64) Symbol {
	after := sort.Search(len(x.labels), func(i int) bool { return x.labels[i].address > address })
	if after > 0 && x.labels[after-1].address > s.Address {
		return x.table.At(int(x.labels[after-1].entry))
	}
	return s
}

// Aliases yields the other symbols that start at the address of one that Find returned.
func (x *SymbolIndex) Aliases(s Symbol) iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		first := sort.Search(len(x.aliases), func(i int) bool { return x.aliases[i].address >= s.Address })
		for _, alias := range x.aliases[first:] {
			if alias.address != s.Address || !yield(x.table.At(int(alias.entry))) {
				return
			}
		}
	}
}

// SourceFile returns the file that the table lists a local symbol under, or nil.
func (x *SymbolIndex) SourceFile(s Symbol) []byte {
	if elf.ST_BIND(s.Info) != elf.STB_LOCAL {
		return nil
	}
	if after := sort.SearchInts(x.files(), int(s.entry)); after > 0 {
		return x.table.At(x.files()[after-1]).Name
	}
	return nil
}
