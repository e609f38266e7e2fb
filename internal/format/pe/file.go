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

	directories, symbols, strings []byte
	functions                     []byte // the exception table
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
	c := cursor.At(data, 0x3c)
	if c = cursor.At(data, uint64(c.U32())); !bytes.HasPrefix(data, []byte("MZ")) || string(c.Bytes(4)) != "PE\x00\x00" {
		return nil, ErrNotPE
	}
	f := &File{Data: data, Machine: c.U16(), WordSize: 4}
	sectionCount := c.U16()
	f.Timestamp = c.U32()
	if at, count := c.U32(), c.U32(); at != 0 {
		table := cursor.At(data, uint64(at))
		f.symbols, f.strings = table.Array(uint64(count), symbolSize), table.Rest()
	}
	optionalSize := c.U16()
	c.Skip(2)
	optional := c.Sub(uint64(optionalSize))
	if optional.U16() == 0x20b {
		f.WordSize = 8
	}
	optional.Skip(30 - uint64(f.WordSize))
	f.Base = optional.Uint(f.WordSize)
	optional.Skip(24)
	f.Size = optional.U32()
	optional.Skip(16 + 4*uint64(f.WordSize))
	directoryCount := uint64(optional.U32())
	if sectionCount > maxSections {
		return nil, fmt.Errorf("a Windows binary with %d sections", sectionCount)
	}
	f.directories, f.Sections = optional.Bytes(min(8*directoryCount, uint64(optional.Len()))), Sections(c.Array(uint64(sectionCount), sectionSize))
	for i, s := range f.Sections {
		if at, err := strconv.ParseUint(s.Name[min(len(s.Name), 1):], 10, 32); err == nil && s.Name[0] == '/' {
			f.Sections[i].Name = cursor.PathAt(f.strings, at)
		}
	}
	f.functions = f.directory(pe.IMAGE_DIRECTORY_ENTRY_EXCEPTION)
	return f, cmp.Or(c.Err("PE headers"), optional.Err("PE headers"))
}

// Sections decodes a table of section headers, which PDBs hold too.
func Sections(table []byte) (sections []Section) {
	for c := cursor.New(table); c.Len() >= sectionSize; {
		s := Section{Name: string(cursor.UntilNUL(c.Bytes(8))), Size: c.U32(), Address: c.U32(), FileSize: c.U32(), Offset: c.U32()}
		c.Skip(12)
		s.Size = cmp.Or(s.Size, s.FileSize)
		s.FileSize, s.Code = min(s.FileSize, s.Size), c.U32()&pe.IMAGE_SCN_MEM_EXECUTE != 0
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
	data, _ := cursor.Slice(f.BytesAt(c.U32()), 0, uint64(c.U32()))
	return data
}

// CodeView returns the identity and the path of the image's PDB, or nil.
func (f *File) CodeView() (id []byte, path string) {
	entries := f.directory(pe.IMAGE_DIRECTORY_ENTRY_DEBUG)
	for c := cursor.New(entries); c.More(); {
		const kindCodeView = 2
		c.Skip(12)
		kind, _, _, offset := c.U32(), c.U32(), c.U32(), c.U32()
		if record := cursor.At(f.Data, uint64(offset)); kind == kindCodeView && string(record.Bytes(4)) == "RSDS" {
			return bytes.Clone(record.Bytes(20)), string(record.CString())
		}
	}
	return nil, ""
}
