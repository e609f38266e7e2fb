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
	stubs    []*Section // those of the PLT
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
	f.Type, f.Machine = elf.Type(c.U16()), elf.Machine(c.U16())
	c.Skip(4) // version
	f.Entry = c.Uint(f.WordSize)
	segmentsAt, sectionsAt := c.Uint(f.WordSize), c.Uint(f.WordSize)
	c.Skip(6) // flags, header size
	segmentSize, segmentCount := c.U16(), c.U16()
	sectionSize, sectionCount, namesIndex := c.U16(), c.U16(), c.U16()
	if err := c.Err("ELF header"); err != nil {
		return nil, err
	}
	c = cursor.At(data, segmentsAt)
	for range segmentCount {
		header := c.Sub(uint64(segmentSize))
		f.Segments = append(f.Segments, f.readSegment(&header))
		if err := header.Err("program headers"); err != nil {
			return nil, err
		}
	}
	if sectionsAt != 0 {
		f.Sections = f.readSections(cursor.At(data, sectionsAt), uint64(sectionSize), uint64(sectionCount), uint32(namesIndex))
	}
	if f.Type == elf.ET_REL {
		f.layOut()
	}
	for i := range f.Sections {
		if s := &f.Sections[i]; s.IsCode() && slices.Contains(pltSections, s.Name) {
			f.stubs = append(f.stubs, s)
		} else if s.Type == elf.SHT_SYMTAB_SHNDX {
			if table := f.sectionAt(s.Link); table != nil && table.Type == elf.SHT_SYMTAB {
				f.wideIndexes = f.Raw(s)
			}
		}
	}
	return f, nil
}

func (f *File) readSegment(c *cursor.Cursor) (s Segment) {
	s.Type = elf.ProgType(c.U32())
	if f.WordSize == 8 {
		s.Flags = elf.ProgFlag(c.U32())
	}
	s.Offset, s.Address = c.Uint(f.WordSize), c.Uint(f.WordSize)
	c.Skip(uint64(f.WordSize)) // physical address
	s.FileSize, s.MemSize = c.Uint(f.WordSize), c.Uint(f.WordSize)
	if f.WordSize == 4 {
		s.Flags = elf.ProgFlag(c.U32())
	}
	return s
}

func (f *File) readSections(table cursor.Cursor, entrySize, count uint64, namesIndex uint32) []Section {
	var sections []Section
	var nameOffsets []uint32
	var scanned uint64 // bytes of the kinds of which every section is read
	for uint64(len(sections)) < max(count, 1) {
		c := table.Sub(entrySize)
		nameOffsets = append(nameOffsets, c.U32())
		s := Section{
			Type: elf.SectionType(c.U32()), Flags: elf.SectionFlag(c.Uint(f.WordSize)),
			Address: c.Uint(f.WordSize), Offset: c.Uint(f.WordSize), Size: c.Uint(f.WordSize),
			Link: c.U32(), Info: c.U32(), Align: c.Uint(f.WordSize), EntrySize: c.Uint(f.WordSize),
		}
		if c.Failed() {
			return nil
		}
		// Values too large for the file header are kept in section 0.
		if sections == nil && count == 0 {
			count = s.Size
		}
		if sections == nil && namesIndex == uint32(elf.SHN_XINDEX) {
			namesIndex = s.Link
		}
		if s.Type == elf.SHT_NOTE || s.isRelocations() {
			if scanned += uint64(len(f.Raw(&s))); scanned > uint64(len(f.Data)) { // so they overlap
				return nil
			}
		}
		sections = append(sections, s)
	}
	if uint64(namesIndex) < uint64(len(sections)) {
		const longestUsefulName = 256
		names := f.Raw(&sections[namesIndex])
		for i, at := range nameOffsets {
			sections[i].Name = string(cursor.StringAt(names[:min(uint64(len(names)), uint64(at)+longestUsefulName)], uint64(at)))
		}
	}
	return sections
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
	lowest, found := uint64(0), false
	for i := range f.Sections {
		if s := &f.Sections[i]; s.IsCode() && (!found || s.Address < lowest) {
			lowest, found = s.Address, true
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
