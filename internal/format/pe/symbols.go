package pe

import (
	"bytes"
	"debug/pe"
	"encoding/binary"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// Names indexes the functions of the symbol table, which MinGW writes, or else the exported ones.
func (f *File) Names() interval.Index[[]byte] {
	entries := f.listed()
	if entries == nil {
		// Most functions are not exported, so a name must not reach beyond the end of its own.
		entries = f.exported()
		for i := range entries {
			if function, ok := f.Function(uint32(entries[i].Start)); ok {
				entries[i].End = uint64(function.End)
			}
		}
	}
	return interval.NewIndex(entries)
}

// HasSymbolTable reports whether Names goes beyond the exports.
func (f *File) HasSymbolTable() bool { return len(f.symbols) > 0 }

func (f *File) listed() (entries []interval.Entry[[]byte]) {
	for c := cursor.New(f.symbols); c.More(); {
		name, value, section, kind, class := c.Bytes(8), c.U32(), int(c.U16()), c.U16(), c.U8()
		c.Skip(symbolSize * uint64(c.U8()))
		if c.Failed() || section < 1 || section > len(f.Sections) || !f.Sections[section-1].Code {
			continue
		}
		if binary.LittleEndian.Uint32(name) == 0 {
			name = cursor.StringAt(f.strings, uint64(binary.LittleEndian.Uint32(name[4:])))
		}
		const function, external = 0x20, 2
		s := &f.Sections[section-1]
		if name = cursor.UntilNUL(name); kind != function && class != external && !f.labelsRoutine(name, s.Address+value) {
			continue
		}
		if f.Machine == pe.IMAGE_FILE_MACHINE_I386 { // which DWARF, exports and demanglers all go without
			name = bytes.TrimPrefix(name, []byte("_"))
		}
		entries = append(entries, interval.Entry[[]byte]{Start: uint64(s.Address + value), End: uint64(s.Address + s.Size), Value: name})
	}
	// Each reaches to the next.
	sorted := interval.NewIndex(entries)
	entries = sorted.Entries()
	for i := len(entries) - 2; i >= 0; i-- {
		if next := entries[i+1]; next.Start == entries[i].Start {
			entries[i].End = next.End
		} else {
			entries[i].End = min(entries[i].End, next.Start)
		}
	}
	return entries
}

// labelsRoutine reports whether a local symbol without a type starts a routine in assembly, and is no section or place inside one.
func (f *File) labelsRoutine(name []byte, address uint32) bool {
	around, ok := f.Function(address)
	return len(name) > 0 && name[0] != '.' && name[0] != '$' && (!ok || around.Start == address)
}

func (f *File) exported() (entries []interval.Entry[[]byte]) {
	directory := f.directory(pe.IMAGE_DIRECTORY_ENTRY_EXPORT)
	c := cursor.At(directory, 24)
	count, addresses, names, ordinals := c.U32(), f.BytesAt(c.U32()), cursor.New(f.BytesAt(c.U32())), cursor.New(f.BytesAt(c.U32()))
	const maxExports = 1 << 16 // as many as there are ordinals
	for count = min(count, maxExports); count > 0 && names.More(); count-- {
		slot := cursor.At(addresses, 4*uint64(ordinals.U16()))
		address, name := slot.U32(), f.BytesAt(names.U32())
		if s := SectionAt(f.Sections, address); s != nil && s.Code {
			entries = append(entries, interval.Entry[[]byte]{Start: uint64(address), End: uint64(address) + 1, Value: cursor.UntilNUL(name)})
		}
	}
	return entries
}
