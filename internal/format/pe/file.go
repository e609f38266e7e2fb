// Package pe reads Windows executables and libraries in place. Addresses count from the image's base.
package pe

import (
	"bytes"
	"cmp"
	"debug/pe"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// ErrNotPE reports a file of another kind.
var ErrNotPE = errors.New("not a Windows binary")

// A File is a parsed image. Goroutines may share it.
type File struct {
	Data            []byte
	Machine         uint16
	WordSize        int
	Base            uint64 // that it was linked for
	Size, Timestamp uint32
	Sections        []Section

	directories      []byte // the address and size of each table that the loader knows
	symbols, strings []byte
	functions        []byte // the exception table
}

// A Section is a section header.
type Section struct {
	Name                            string
	Address, Size, Offset, FileSize uint32
	Code                            bool
}

// Contains reports whether address is in the section.
func (s *Section) Contains(address uint32) bool { return address-s.Address < s.Size }

const sectionSize, symbolSize = 40, 18

// maxSections keeps the search for an address short. Linkers make a few dozen.
const maxSections = 1024

// Parse reads the headers.
func Parse(data []byte) (*File, error) {
	const headerPointerAt = 0x3c
	pointer := cursor.At(data, headerPointerAt)
	c := cursor.At(data, uint64(pointer.U32()))
	if !bytes.HasPrefix(data, []byte("MZ")) || string(c.Bytes(4)) != "PE\x00\x00" {
		return nil, ErrNotPE
	}
	f := &File{Data: data, Machine: c.U16()}
	sectionCount := c.U16()
	if sectionCount > maxSections {
		return nil, fmt.Errorf("a Windows binary with %d sections", sectionCount)
	}
	f.Timestamp = c.U32()
	symbolsAt := c.U32()
	symbolCount := c.U32()
	if symbolsAt != 0 {
		table := cursor.At(data, uint64(symbolsAt))
		f.symbols = table.Array(uint64(symbolCount), symbolSize)
		f.strings = table.Rest()
	}
	optionalSize := c.U16()
	c.Skip(2) // flags
	optional := c.Sub(uint64(optionalSize))
	f.readOptionalHeader(&optional)
	f.Sections = Sections(c.Array(uint64(sectionCount), sectionSize))
	for i := range f.Sections {
		f.Sections[i].Name = f.fullName(f.Sections[i].Name)
	}
	f.functions = f.directory(pe.IMAGE_DIRECTORY_ENTRY_EXCEPTION)
	return f, cmp.Or(c.Err("PE headers"), optional.Err("PE headers"))
}

// readOptionalHeader reads the header of that name, which every executable and library has.
func (f *File) readOptionalHeader(c *cursor.Cursor) {
	const magic64 = 0x20b
	f.WordSize = 4
	if c.U16() == magic64 {
		f.WordSize = 8
	}
	c.Skip(30 - uint64(f.WordSize))
	f.Base = c.Uint(f.WordSize)
	c.Skip(24)
	f.Size = c.U32()
	c.Skip(16 + 4*uint64(f.WordSize))
	directoryCount := uint64(c.U32())
	f.directories = c.Bytes(min(8*directoryCount, uint64(c.Len())))
}

// fullName resolves a section's name of the form "/123", which stands for a longer one among the strings.
func (f *File) fullName(name string) string {
	digits, isReference := strings.CutPrefix(name, "/")
	if at, err := strconv.ParseUint(digits, 10, 32); isReference && err == nil {
		return cursor.PathAt(f.strings, at)
	}
	return name
}

// Sections decodes a table of section headers, which PDBs hold too.
func Sections(table []byte) (sections []Section) {
	for c := cursor.New(table); c.Len() >= sectionSize; {
		s := Section{
			Name:     string(cursor.UntilNUL(c.Bytes(8))),
			Size:     c.U32(),
			Address:  c.U32(),
			FileSize: c.U32(),
			Offset:   c.U32(),
		}
		c.Skip(12) // relocations and line numbers
		s.Code = c.U32()&pe.IMAGE_SCN_MEM_EXECUTE != 0
		s.Size = cmp.Or(s.Size, s.FileSize)
		s.FileSize = min(s.FileSize, s.Size)
		sections = append(sections, s)
	}
	return sections
}

// SectionAt returns the section that holds address, or nil.
func SectionAt(sections []Section, address uint32) *Section {
	if i := slices.IndexFunc(sections, func(s Section) bool { return s.Contains(address) }); i >= 0 {
		return &sections[i]
	}
	return nil
}

// BytesAt returns the contents from address to the end of its section.
func (f *File) BytesAt(address uint32) []byte {
	s := SectionAt(f.Sections, address)
	if s == nil {
		return nil
	}
	data, _ := cursor.Slice(f.Data, uint64(s.Offset), uint64(s.FileSize))
	return data[min(uint64(address-s.Address), uint64(len(data))):]
}

// Address returns where a file offset is loaded.
func (f *File) Address(offset uint64) (uint32, bool) {
	for _, s := range f.Sections {
		if into := offset - uint64(s.Offset); into < uint64(s.FileSize) {
			return s.Address + uint32(into), true
		}
	}
	return 0, offset == 0
}

func (f *File) directory(index uint64) []byte {
	c := cursor.At(f.directories, 8*index)
	address := c.U32()
	size := c.U32()
	data, _ := cursor.Slice(f.BytesAt(address), 0, uint64(size))
	return data
}

// CodeView returns the identity and the path of the image's PDB, the file with its debug information, or nil.
func (f *File) CodeView() (id []byte, path string) {
	entries := f.directory(pe.IMAGE_DIRECTORY_ENTRY_DEBUG)
	for c := cursor.New(entries); c.More(); {
		const kindCodeView = 2
		c.Skip(12)
		kind := c.U32()
		c.Skip(8) // size and address
		record := cursor.At(f.Data, uint64(c.U32()))
		if kind == kindCodeView && string(record.Bytes(4)) == "RSDS" {
			id = bytes.Clone(record.Bytes(20))
			return id, string(record.CString())
		}
	}
	return nil, ""
}
