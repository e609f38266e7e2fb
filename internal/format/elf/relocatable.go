package elf

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// layOut gives the sections of an object file or kernel module addresses from 0 on.
// Code comes first and in order, as the kernel loads it, without the part that it frees after start-up.
func (f *File) layOut() {
	next := uint64(0)
	for _, group := range []loadGroup{lastingCode, startUpCode, loadedData} {
		for i := range f.Sections {
			if s := &f.Sections[i]; s.loadGroup() == group {
				s.Address = roundUp(next, max(s.Align, 1))
				next = s.Address + s.Size
			}
		}
	}
}

// A loadGroup is sections that are laid out together.
type loadGroup uint8

const (
	notLoaded loadGroup = iota
	lastingCode
	startUpCode
	loadedData
)

func (s *Section) loadGroup() loadGroup {
	switch {
	case s.Flags&elf.SHF_ALLOC == 0:
		return notLoaded
	case !s.IsCode():
		return loadedData
	case strings.HasPrefix(s.Name, ".init"):
		return startUpCode
	}
	return lastingCode
}

// absoluteWidths has the size of the relocations that debug sections use.
var absoluteWidths = map[elf.Machine]map[uint32]int{
	elf.EM_X86_64:  {uint32(elf.R_X86_64_64): 8, uint32(elf.R_X86_64_32): 4},
	elf.EM_AARCH64: {uint32(elf.R_AARCH64_ABS64): 8, uint32(elf.R_AARCH64_ABS32): 4},
	elf.EM_386:     {uint32(elf.R_386_32): 4},
	elf.EM_ARM:     {uint32(elf.R_ARM_ABS32): 4},
}

// relocate returns the contents of a section of an object file as a linker would leave them.
func (f *File) relocate(target *Section, contents []byte) ([]byte, error) {
	const compactRelocations = 0x40000014 // SHT_CREL
	widths := absoluteWidths[f.Machine]
	copied := false
	for i := range f.Sections {
		s := &f.Sections[i]
		if !s.isRelocations() && s.Type != compactRelocations || f.sectionAt(s.Info) != target {
			continue
		}
		if widths == nil || s.Type == compactRelocations { // left as they are, all names would be the first string
			return nil, fmt.Errorf("%s: these relocations are not supported", s.Name)
		}
		if !copied {
			contents = bytes.Clone(contents)
			copied = true
		}
		f.applyRelocations(s, widths, contents)
	}
	return contents, nil
}

func (f *File) applyRelocations(s *Section, widths map[uint32]int, contents []byte) {
	symbols := f.table(f.sectionAt(s.Link))
	for r := range f.relocations(s) {
		field, ok := cursor.Slice(contents, r.offset, uint64(widths[r.kind]))
		if !ok || uint64(r.symbol) >= uint64(symbols.Len()) {
			continue
		}
		if s.Type == elf.SHT_REL { // the field itself holds the addend
			c := cursor.New(field)
			r.addend = c.Uint(len(field))
		}
		var target Symbol
		symbols.readUnnamed(int(r.symbol), &target)
		var value [8]byte
		binary.LittleEndian.PutUint64(value[:], target.Address+r.addend)
		copy(field, value[:])
	}
}

// IsRelocatable reports whether the file is an object file or a kernel module.
func (f *File) IsRelocatable() bool { return f.Type == elf.ET_REL }
