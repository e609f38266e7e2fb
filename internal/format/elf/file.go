// Package elf reads little-endian ELF files of 32 and 64 bits in place.
package elf

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"slices"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// ErrNotELF reports data that does not start with the ELF magic.
var ErrNotELF = errors.New("not an ELF file")

// A File is the headers of an ELF file. It is immutable and borrows its bytes.
type File struct {
	Data     []byte
	WordSize int
	Type     elf.Type
	Machine  elf.Machine
	Entry    uint64
	Segments []Segment
	Sections []Section
	stubs    []*Section // those of the procedure linkage table; see Stub
	// The section numbers of .symtab that do not fit in its entries.
	wideIndexes []byte
}

// A Segment is a program header.
type Segment struct {
	Type                               elf.ProgType
	Flags                              elf.ProgFlag
	Offset, Address, FileSize, MemSize uint64
}

// A Section is a section header.
type Section struct {
	Name                  string
	Type                  elf.SectionType
	Flags                 elf.SectionFlag
	Address, Offset, Size uint64
	Link, Info            uint32
	Align, EntrySize      uint64
}

// IsCode reports whether the segment is loaded and executable.
func (s *Segment) IsCode() bool { return s.Type == elf.PT_LOAD && s.Flags&elf.PF_X != 0 }

// IsCode reports whether the section holds instructions.
func (s *Section) IsCode() bool { return s.Flags&elf.SHF_EXECINSTR != 0 }

// Contains reports whether address lies in the section. It is false on nil.
func (s *Section) Contains(address uint64) bool { return s != nil && address-s.Address < s.Size }

// Parse reads the headers. A missing or damaged section table is not an error:
// programs run without one, and the segments are enough to unwind them.
func Parse(data []byte) (*File, error) {
	if len(data) < elf.EI_NIDENT || !bytes.HasPrefix(data, []byte(elf.ELFMAG)) {
		return nil, ErrNotELF
	}
	if elf.Data(data[elf.EI_DATA]) != elf.ELFDATA2LSB {
		return nil, errors.New("big-endian ELF files are not supported")
	}
	f := &File{Data: data, WordSize: 4 * int(data[elf.EI_CLASS])}
	if f.WordSize != 4 && f.WordSize != 8 {
		return nil, fmt.Errorf("unknown ELF class %d", data[elf.EI_CLASS])
	}
	c := cursor.At(data, elf.EI_NIDENT)
	f.Type = elf.Type(c.U16())
	f.Machine = elf.Machine(c.U16())
	c.Skip(4) // version
	f.Entry = c.Uint(f.WordSize)
	var segments, sections headerTable
	segments.offset = c.Uint(f.WordSize)
	sections.offset = c.Uint(f.WordSize)
	c.Skip(6) // flags, header size
	segments.entrySize = uint64(c.U16())
	segments.count = uint64(c.U16())
	sections.entrySize = uint64(c.U16())
	sections.count = uint64(c.U16())
	namesIndex := uint32(c.U16())
	if err := c.Err("ELF header"); err != nil {
		return nil, err
	}
	if err := f.readSegments(segments); err != nil {
		return nil, err
	}
	if sections.offset != 0 {
		f.Sections = f.readSections(sections, namesIndex)
	}
	if f.IsRelocatable() {
		f.layOut()
	}
	f.noteSpecialSections()
	return f, nil
}

// A headerTable is where the headers of the segments, or of the sections, are.
type headerTable struct{ offset, entrySize, count uint64 }

func (f *File) noteSpecialSections() {
	for i := range f.Sections {
		s := &f.Sections[i]
		switch {
		case s.IsCode() && slices.Contains(pltSections, s.Name):
			f.stubs = append(f.stubs, s)
		case s.Type == elf.SHT_SYMTAB_SHNDX:
			if table := f.sectionAt(s.Link); table != nil && table.Type == elf.SHT_SYMTAB {
				f.wideIndexes = f.Raw(s)
			}
		}
	}
}

func (f *File) readSegments(table headerTable) error {
	c := cursor.At(f.Data, table.offset)
	for range table.count {
		header := c.Sub(table.entrySize)
		f.Segments = append(f.Segments, f.readSegment(&header))
		if err := header.Err("program headers"); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) readSegment(c *cursor.Cursor) (s Segment) {
	s.Type = elf.ProgType(c.U32())
	if f.WordSize == 8 {
		s.Flags = elf.ProgFlag(c.U32())
	}
	s.Offset = c.Uint(f.WordSize)
	s.Address = c.Uint(f.WordSize)
	c.Skip(uint64(f.WordSize)) // physical address
	s.FileSize = c.Uint(f.WordSize)
	s.MemSize = c.Uint(f.WordSize)
	if f.WordSize == 4 {
		s.Flags = elf.ProgFlag(c.U32())
	}
	return s
}

// readSections returns nil if the table is damaged.
func (f *File) readSections(table headerTable, namesIndex uint32) []Section {
	var sections []Section
	var nameOffsets []uint32
	var scanned uint64 // bytes of the kinds of which every section is read
	c := cursor.At(f.Data, table.offset)
	for uint64(len(sections)) < max(table.count, 1) {
		header := c.Sub(table.entrySize)
		nameOffsets = append(nameOffsets, header.U32())
		s := f.readUnnamedSection(&header)
		if s.Type == elf.SHT_NOTE || s.isRelocations() {
			scanned += uint64(len(f.Raw(&s)))
		}
		if header.Failed() || scanned > uint64(len(f.Data)) { // more than the file has means that they overlap
			return nil
		}
		// Values too large for the file header are kept in section 0.
		if sections == nil && table.count == 0 {
			table.count = s.Size
		}
		if sections == nil && namesIndex == uint32(elf.SHN_XINDEX) {
			namesIndex = s.Link
		}
		sections = append(sections, s)
	}
	if uint64(namesIndex) < uint64(len(sections)) {
		names := f.Raw(&sections[namesIndex])
		for i, at := range nameOffsets {
			sections[i].Name = sectionName(names, uint64(at))
		}
	}
	return sections
}

func (f *File) readUnnamedSection(c *cursor.Cursor) Section {
	return Section{
		Type:      elf.SectionType(c.U32()),
		Flags:     elf.SectionFlag(c.Uint(f.WordSize)),
		Address:   c.Uint(f.WordSize),
		Offset:    c.Uint(f.WordSize),
		Size:      c.Uint(f.WordSize),
		Link:      c.U32(),
		Info:      c.U32(),
		Align:     c.Uint(f.WordSize),
		EntrySize: c.Uint(f.WordSize),
	}
}

func sectionName(names []byte, at uint64) string {
	const longestUsefulName = 256
	end := min(at+longestUsefulName, uint64(len(names)))
	return string(cursor.StringAt(names[:end], at))
}

// Section returns the first section of that name that has contents, or nil.
func (f *File) Section(name string) *Section {
	for i := range f.Sections {
		if s := &f.Sections[i]; s.Name == name && s.Type != elf.SHT_NOBITS {
			return s
		}
	}
	return nil
}

func (f *File) sectionAt(index uint32) *Section {
	if index == 0 || uint64(index) >= uint64(len(f.Sections)) {
		return nil
	}
	return &f.Sections[index]
}

// Raw returns the section's bytes as stored; nil if s is nil or not inside the file.
func (f *File) Raw(s *Section) []byte {
	if s == nil || s.Type == elf.SHT_NOBITS {
		return nil
	}
	data, _ := cursor.Slice(f.Data, s.Offset, s.Size)
	return data
}

// Segment returns the first segment of a type, or nil.
func (f *File) Segment(kind elf.ProgType) *Segment {
	for i := range f.Segments {
		if f.Segments[i].Type == kind {
			return &f.Segments[i]
		}
	}
	return nil
}

// HasCode reports whether the file holds its instructions, as a separate debug file does not.
func (f *File) HasCode() bool {
	for i := range f.Sections {
		if f.Sections[i].IsCode() {
			return f.Sections[i].Type != elf.SHT_NOBITS
		}
	}
	return true
}

// LowestCodeAddress returns the address below which debug information describes discarded code.
func (f *File) LowestCodeAddress() uint64 {
	var lowest uint64
	found := false
	for i := range f.Sections {
		if s := &f.Sections[i]; s.IsCode() && (!found || s.Address < lowest) {
			lowest = s.Address
			found = true
		}
	}
	return lowest
}

// BytesAt returns the file's bytes from a virtual address to the end of its segment.
func (f *File) BytesAt(address uint64) []byte {
	for i := range f.Segments {
		if s := &f.Segments[i]; s.Type == elf.PT_LOAD && address-s.Address < s.FileSize {
			c := cursor.At(f.Data, s.Offset+address-s.Address)
			return c.Bytes(min(s.FileSize-(address-s.Address), uint64(c.Len())))
		}
	}
	return nil
}

// BaseAddress returns the address of the first page that is loaded.
func (f *File) BaseAddress() uint64 {
	const pageMask = 0xfff
	if first := f.Segment(elf.PT_LOAD); first != nil {
		return first.Address &^ pageMask
	}
	return 0
}
