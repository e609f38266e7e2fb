package elf

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"iter"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// A relocation asks for a symbol's address, plus the addend, to be written at an offset.
type relocation struct {
	offset, addend uint64
	symbol, kind   uint32
}

func (s *Section) isRelocations() bool { return s.Type == elf.SHT_RELA || s.Type == elf.SHT_REL }

func (f *File) relocations(s *Section) iter.Seq[relocation] {
	return func(yield func(relocation) bool) {
		for c := cursor.New(f.Raw(s)); c.More(); {
			r := f.readRelocation(&c, s.Type)
			if c.Failed() || !yield(r) {
				return
			}
		}
	}
}

func (f *File) readRelocation(c *cursor.Cursor, format elf.SectionType) relocation {
	r := relocation{offset: c.Uint(f.WordSize)}
	info := c.Uint(f.WordSize)
	if f.WordSize == 8 {
		r.symbol = elf.R_SYM64(info)
		r.kind = elf.R_TYPE64(info)
	} else {
		r.symbol = elf.R_SYM32(uint32(info))
		r.kind = elf.R_TYPE32(uint32(info))
	}
	if format == elf.SHT_RELA {
		r.addend = c.Uint(f.WordSize)
	}
	return r
}

// WithPointers returns a copy of a data section with its pointers into the file
// itself filled in, as for load address 0. Some linkers leave them to the loader.
func (f *File) WithPointers(s *Section) []byte {
	data := bytes.Clone(f.Raw(s))
	for i := range f.Sections {
		if f.Sections[i].Type != elf.SHT_RELA || f.WordSize != 8 || data == nil {
			continue
		}
		for r := range f.relocations(&f.Sections[i]) {
			if word, ok := cursor.Slice(data, r.offset-s.Address, 8); ok && r.symbol == 0 {
				binary.LittleEndian.PutUint64(word, r.addend)
			}
		}
	}
	return data
}
