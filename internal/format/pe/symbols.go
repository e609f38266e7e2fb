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

// A storedSymbol is an entry of the symbol table.
type storedSymbol struct {
	name    []byte // padded with zeros, or else four zeros and an offset into the strings
	value   uint32 // the offset in its section
	section int    // counted from 1
	kind    uint16
	class   uint8
}

func readSymbol(c *cursor.Cursor) storedSymbol {
	s := storedSymbol{name: c.Bytes(8), value: c.U32(), section: int(c.U16()), kind: c.U16(), class: c.U8()}
	auxiliaryEntries := c.U8()
	c.Skip(symbolSize * uint64(auxiliaryEntries))
	return s
}

func (f *File) nameOf(s *storedSymbol) []byte {
	if binary.LittleEndian.Uint32(s.name) == 0 {
		return cursor.StringAt(f.strings, uint64(binary.LittleEndian.Uint32(s.name[4:])))
	}
	return cursor.UntilNUL(s.name)
}

func (f *File) listed() (entries []interval.Entry[[]byte]) {
	const kindFunction, classExternal = 0x20, 2
	for c := cursor.New(f.symbols); c.More(); {
		s := readSymbol(&c)
		if c.Failed() || s.section < 1 || s.section > len(f.Sections) || !f.Sections[s.section-1].Code {
			continue
		}
		section := &f.Sections[s.section-1]
		name := f.nameOf(&s)
		start := section.Address + s.value
		if s.kind != kindFunction && s.class != classExternal && !f.labelsRoutine(name, start) {
			continue
		}
		if f.Machine == pe.IMAGE_FILE_MACHINE_I386 { // which DWARF, exports and demanglers all go without
			name = bytes.TrimPrefix(name, []byte("_"))
		}
		end := section.Address + section.Size
		entries = append(entries, interval.Entry[[]byte]{Start: uint64(start), End: uint64(end), Value: name})
	}
	return endAtNext(entries)
}

// endAtNext sorts entries, and lets none reach beyond the start of the next.
func endAtNext(entries []interval.Entry[[]byte]) []interval.Entry[[]byte] {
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

// labelsRoutine reports whether a local symbol without a type starts a routine in assembly,
// and is no section or place inside one.
func (f *File) labelsRoutine(name []byte, address uint32) bool {
	around, ok := f.Function(address)
	return len(name) > 0 && name[0] != '.' && name[0] != '$' && (!ok || around.Start == address)
}

func (f *File) exported() (entries []interval.Entry[[]byte]) {
	directory := f.directory(pe.IMAGE_DIRECTORY_ENTRY_EXPORT)
	c := cursor.At(directory, 24)
	const maxExports = 1 << 16 // as many as there are ordinals, the indexes into addresses
	count := min(c.U32(), maxExports)
	addresses := f.BytesAt(c.U32())
	names := cursor.New(f.BytesAt(c.U32()))
	ordinals := cursor.New(f.BytesAt(c.U32()))
	for ; count > 0 && names.More(); count-- {
		slot := cursor.At(addresses, 4*uint64(ordinals.U16()))
		address := slot.U32()
		name := f.BytesAt(names.U32())
		if s := SectionAt(f.Sections, address); s != nil && s.Code {
			start := uint64(address)
			entry := interval.Entry[[]byte]{Start: start, End: start + 1, Value: cursor.UntilNUL(name)}
			entries = append(entries, entry)
		}
	}
	return entries
}
