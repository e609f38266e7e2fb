package elf

import (
	"debug/elf"
	"encoding/binary"
	"sort"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/radix"
)

// A Symbol is an entry of a symbol table. Its name is borrowed from the file.
type Symbol struct {
	Name          []byte
	Address, Size uint64
	Info, Other   uint8
	Section       uint16
	Thumb         bool // on Arm, it is a function in that instruction set

	nameAt uint32
}

// A SymbolTable is .symtab or .dynsym.
type SymbolTable struct {
	file           *File
	entries, names []byte
}

// Symtab returns the full symbol table, which is empty in a stripped file.
func (f *File) Symtab() SymbolTable { return f.tableOfType(elf.SHT_SYMTAB) }

// Dynsym returns the table of exported and imported symbols.
func (f *File) Dynsym() SymbolTable { return f.tableOfType(elf.SHT_DYNSYM) }

// BestSymbols returns .symtab if there is one, else .dynsym.
func (f *File) BestSymbols() SymbolTable {
	if table := f.Symtab(); table.Len() > 1 {
		return table
	}
	return f.Dynsym()
}

func (f *File) tableOfType(kind elf.SectionType) SymbolTable {
	for i := range f.Sections {
		if f.Sections[i].Type == kind {
			return f.table(&f.Sections[i])
		}
	}
	return f.table(nil)
}

func (f *File) table(s *Section) SymbolTable {
	if s == nil {
		return SymbolTable{file: f}
	}
	return SymbolTable{f, f.Raw(s), f.Raw(f.sectionAt(s.Link))}
}

// Len returns the number of entries.
func (t SymbolTable) Len() int { return len(t.entries) / (8 + 2*t.file.WordSize) }

// At returns entry i.
func (t SymbolTable) At(i int) Symbol {
	s := t.unnamed(i)
	s.Name = cursor.StringAt(t.names, uint64(s.nameAt))
	return s
}

// unnamed leaves the string table untouched: it is large, and few names are ever needed.
func (t SymbolTable) unnamed(i int) (s Symbol) {
	le := binary.LittleEndian
	if t.file.WordSize == 8 {
		e := (*[elf.Sym64Size]byte)(t.entries[i*elf.Sym64Size:])
		return Symbol{nameAt: le.Uint32(e[:]), Info: e[4], Other: e[5], Section: le.Uint16(e[6:]), Address: le.Uint64(e[8:]), Size: le.Uint64(e[16:])}
	}
	e := (*[elf.Sym32Size]byte)(t.entries[i*elf.Sym32Size:])
	s = Symbol{nameAt: le.Uint32(e[:]), Address: uint64(le.Uint32(e[4:])), Size: uint64(le.Uint32(e[8:])), Info: e[12], Other: e[13], Section: le.Uint16(e[14:])}
	if t.file.Machine == elf.EM_ARM && elf.ST_TYPE(s.Info) == elf.STT_FUNC {
		s.Address, s.Thumb = s.Address&^1, s.Address&1 != 0
	}
	return s
}

// isCode reports whether s names instructions.
func (t SymbolTable) isCode(s *Symbol) bool {
	section := t.file.sectionAt(uint32(s.Section))
	if section == nil || !section.IsCode() || !section.Contains(s.Address) || uint64(s.nameAt) >= uint64(len(t.names)) {
		return false
	}
	switch elf.ST_TYPE(s.Info) {
	case elf.STT_FUNC, elf.STT_GNU_IFUNC:
		return s.nameAt != 0
	case elf.STT_NOTYPE, elf.STT_OBJECT:
		// Assembly often leaves the type out. $a, $t, $x and $d only mark what kind of bytes follow.
		return s.nameAt != 0 && t.names[s.nameAt] != '$'
	}
	return false
}

// A SymbolIndex finds the code symbol at an address.
type SymbolIndex struct {
	table  SymbolTable
	sorted []indexed // one for each address
}

type indexed struct {
	address uint64
	size    uint32
	entry   uint32
}

// Index sorts the table's code symbols. Among aliases the largest wins, then the
// last listed, as in llvm-symbolizer, so that names agree across tools.
func (t SymbolTable) Index() *SymbolIndex {
	all := make([]indexed, 0, t.Len())
	for i := range t.Len() {
		if s := t.unnamed(i); t.isCode(&s) {
			all = append(all, indexed{s.Address, uint32(min(s.Size, 1<<32-1)), uint32(i)})
		}
	}
	radix.Sort(all, func(s *indexed) uint64 { return s.address })
	sorted := all[:0]
	for _, s := range all {
		last := len(sorted) - 1
		switch {
		case last >= 0 && s.address == sorted[last].address:
			if s.size >= sorted[last].size {
				sorted[last] = s
			}
		case last >= 0 && s.size == 0 && s.address-sorted[last].address < uint64(sorted[last].size):
			// A label inside a function.
		default:
			sorted = append(sorted, s)
		}
	}
	return &SymbolIndex{t, sorted}
}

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
			return s, x.table.file.sectionAt(uint32(s.Section)).Contains(address)
		}
	}
	return Symbol{}, false
}
