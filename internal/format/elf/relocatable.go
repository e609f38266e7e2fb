package elf

import (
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
	for pass := range 3 {
		for i := range f.Sections {
			s, group := &f.Sections[i], 2
			if s.IsCode() {
				if group = 0; strings.HasPrefix(s.Name, ".init") {
					group = 1
				}
			}
			if s.Flags&elf.SHF_ALLOC != 0 && group == pass {
				s.Address = roundUp(next, max(s.Align, 1))
				next = s.Address + s.Size
			}
		}
	}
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
	widths, copied := absoluteWidths[f.Machine], false
	for i := range f.Sections {
		s := &f.Sections[i]
		if !s.isRelocations() && s.Type != compactRelocations || f.sectionAt(s.Info) != target {
			continue
		}
		if widths == nil || s.Type == compactRelocations { // left as they are, all names would be the first string
			return nil, fmt.Errorf("%s: these relocations are not supported", s.Name)
		}
		if !copied {
			contents, copied = append([]byte(nil), contents...), true
		}
		symbols := f.table(f.sectionAt(s.Link))
		for r := range f.relocations(s) {
			field, ok := cursor.Slice(contents, r.offset, uint64(widths[r.kind]))
			if !ok || uint64(r.symbol) >= uint64(symbols.Len()) {
				continue
			}
			if c := cursor.New(field); s.Type == elf.SHT_REL {
				r.addend = c.Uint(len(field))
			}
			var target Symbol
			symbols.readUnnamed(int(r.symbol), &target)
			copy(field, binary.LittleEndian.AppendUint64(make([]byte, 0, 8), target.Address+r.addend))
		}
	}
	return contents, nil
}

// IsRelocatable reports whether the file is an object file or a kernel module.
func (f *File) IsRelocatable() bool { return f.Type == elf.ET_REL }
