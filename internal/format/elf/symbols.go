package elf

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"iter"
	"math"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// A Symbol is an entry of a symbol table. Its name is borrowed from the file.
type Symbol struct {
	Name          []byte
	Address, Size uint64
	Section       uint32 // 0 if it is undefined, and beyond all sections if it is in none
	Info, Other   uint8
	Thumb         bool // on Arm, it is a function in that instruction set

	nameAt, entry uint32
}

// Index returns the symbol's place in its table.
func (s Symbol) Index() int { return int(s.entry) }

// A SymbolTable is .symtab or .dynsym.
type SymbolTable struct {
	file             *File
	entries, strings []byte
	isFull           bool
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
	return SymbolTable{
		file:    f,
		entries: f.Raw(s),
		strings: f.Raw(f.sectionAt(s.Link)),
		isFull:  s.Type == elf.SHT_SYMTAB,
	}
}

// Len returns the number of entries.
func (t SymbolTable) Len() int { return len(t.entries) / (8 + 2*t.file.WordSize) }

// At returns entry i.
func (t SymbolTable) At(i int) Symbol {
	var s Symbol
	t.readUnnamed(i, &s)
	s.entry = uint32(i)
	s.Name = cursor.StringAt(t.strings, uint64(s.nameAt))
	return s
}

// readUnnamed leaves the string table untouched: it is large, and few names are ever needed.
func (t *SymbolTable) readUnnamed(i int, s *Symbol) {
	t.readStored(i, s)
	if s.Section >= uint32(elf.SHN_LORESERVE) {
		s.Section = t.reservedSection(i, s.Section)
	}
	if t.file.IsRelocatable() {
		if section := t.file.sectionAt(s.Section); section != nil {
			s.Address += section.Address
		}
	}
}

// reservedSection resolves a number that does not mean the section of that number, even if the file has so many.
func (t *SymbolTable) reservedSection(i int, number uint32) uint32 {
	if number != uint32(elf.SHN_XINDEX) || !t.isFull {
		return math.MaxInt32
	}
	c := cursor.At(t.file.wideIndexes, 4*uint64(i))
	return min(c.U32(), math.MaxInt32)
}

func (t *SymbolTable) readStored(i int, s *Symbol) {
	le := binary.LittleEndian
	if t.file.WordSize == 8 {
		e := (*[elf.Sym64Size]byte)(t.entries[i*elf.Sym64Size:])
		s.nameAt = le.Uint32(e[:])
		s.Info = e[4]
		s.Other = e[5]
		s.Section = uint32(le.Uint16(e[6:]))
		s.Address = le.Uint64(e[8:])
		s.Size = le.Uint64(e[16:])
		return
	}
	e := (*[elf.Sym32Size]byte)(t.entries[i*elf.Sym32Size:])
	s.nameAt = le.Uint32(e[:])
	s.Address = uint64(le.Uint32(e[4:]))
	s.Size = uint64(le.Uint32(e[8:]))
	s.Info = e[12]
	s.Other = e[13]
	s.Section = uint32(le.Uint16(e[14:]))
	s.Thumb = t.file.Machine == elf.EM_ARM && elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Address&1 != 0
	if s.Thumb {
		s.Address--
	}
}

// A symbolKind is what a symbol names.
type symbolKind uint8

const (
	codeSymbols symbolKind = iota
	dataSymbols
)

// isOfKind reports whether s is the name of something of that kind in the loaded file.
func (t *SymbolTable) isOfKind(s *Symbol, kind symbolKind) bool {
	code := kind == codeSymbols
	section := t.file.sectionAt(s.Section)
	if !section.Contains(s.Address) || section.IsCode() != code || section.Flags&elf.SHF_ALLOC == 0 {
		return false
	}
	if s.nameAt == 0 || uint64(s.nameAt) >= uint64(len(t.strings)) {
		return false
	}
	switch elf.ST_TYPE(s.Info) {
	case elf.STT_FUNC, elf.STT_GNU_IFUNC:
		return true
	case elf.STT_NOTYPE, elf.STT_OBJECT:
		// Assembly often leaves the type out. $a, $t, $x and $d only mark what kind of bytes follow.
		// .L is the assembler's own, which some object files keep.
		name := t.strings[s.nameAt:]
		return name[0] != '$' && (!code || !bytes.HasPrefix(name, []byte(".L")))
	}
	return false
}

// Code yields the symbols that name instructions, in the table's order.
func (t SymbolTable) Code() iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for i := range t.Len() {
			if s := t.At(i); elf.ST_TYPE(s.Info) != elf.STT_OBJECT && t.isOfKind(&s, codeSymbols) && !yield(s) {
				return
			}
		}
	}
}

// IsOldVersion reports whether a symbol is kept only for programs that were linked with an earlier library.
func (t SymbolTable) IsOldVersion(s Symbol) bool {
	if t.isFull {
		return bytes.Count(s.Name, []byte("@")) == 1 // the current version comes after "@@"
	}
	const hidden = 0x8000
	c := cursor.At(t.file.Raw(t.file.Section(".gnu.version")), 2*uint64(s.entry))
	return c.U16()&hidden != 0
}

// Address returns the value of the symbol with a name.
func (t SymbolTable) Address(name string) (uint64, bool) {
	for i := range t.Len() {
		if s := t.At(i); string(s.Name) == name && s.Section != 0 {
			return s.Address, true
		}
	}
	return 0, false
}
