package elf

import (
	"bytes"
	"debug/elf"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// BuildID returns a copy of the GNU build id, or nil.
func (f *File) BuildID() []byte {
	for i := range f.Sections {
		if s := &f.Sections[i]; s.Type == elf.SHT_NOTE {
			if id := BuildIDInNotes(f.Raw(s)); id != nil {
				return id
			}
		}
	}
	left := len(f.Data) // segments may overlap
	for _, s := range f.Segments {
		if notes, ok := cursor.Slice(f.Data, s.Offset, s.FileSize); ok && s.Type == elf.PT_NOTE && left > 0 {
			if id := BuildIDInNotes(notes); id != nil {
				return id
			}
			left -= len(notes)
		}
	}
	return nil
}

// BuildIDInNotes returns a copy of the GNU build id among a run of notes, or nil.
func BuildIDInNotes(notes []byte) []byte {
	const typeBuildID = 3
	for c := cursor.New(notes); c.More(); {
		nameSize := uint64(c.U32())
		size := uint64(c.U32())
		kind := c.U32()
		name := c.Bytes(roundUp(nameSize, 4))
		id := c.Bytes(size)
		if kind == typeBuildID && string(name) == "GNU\x00" && len(id) > 0 {
			return bytes.Clone(id)
		}
		c.Skip(-size % 4)
	}
	return nil
}

// SameBuildID compares a file's id with a recorded one. Recorders keep at most
// 20 bytes, and old ones pad shorter ids with zeros without noting the length.
func SameBuildID(actual, recorded []byte) bool {
	const kept = 20
	if len(recorded) <= kept {
		actual = actual[:min(len(actual), kept)]
	}
	return len(actual) > 0 && bytes.Equal(bytes.TrimRight(actual, "\x00"), bytes.TrimRight(recorded, "\x00"))
}

// DebugLink returns the name and CRC-32 of the separate debug file; "" without one.
func (f *File) DebugLink() (name string, crc uint32) {
	c := cursor.New(f.Raw(f.Section(".gnu_debuglink")))
	name = string(c.CString())
	c.Skip(-uint64(c.Pos()) % 4)
	crc = c.U32()
	if c.Failed() {
		return "", 0
	}
	return name, crc
}

// SharedObjectName returns the library's own name for itself, or "".
func (f *File) SharedObjectName() string {
	at, ok := f.dynamicValue(elf.DT_SONAME)
	if !ok {
		return ""
	}
	return cursor.PathAt(f.Raw(f.sectionAt(f.Section(".dynamic").Link)), at)
}

// IsLibrary reports whether the file cannot run by itself, as it needs other files and names no loader.
func (f *File) IsLibrary() bool {
	_, needsOthers := f.dynamicValue(elf.DT_NEEDED)
	return needsOthers && f.Segment(elf.PT_INTERP) == nil
}

// dynamicValue returns the first value with a tag in the dynamic section.
func (f *File) dynamicValue(wanted elf.DynTag) (uint64, bool) {
	for c := cursor.New(f.Raw(f.Section(".dynamic"))); c.More(); {
		tag := c.Uint(f.WordSize)
		value := c.Uint(f.WordSize)
		if tag == uint64(elf.DT_NULL) {
			break
		}
		if tag == uint64(wanted) {
			return value, true
		}
	}
	return 0, false
}

// Supplement returns the path and identity of the file to which the tool dwz has
// moved the debug information that several files share; "" without one.
func (f *File) Supplement() (path string, id []byte) {
	if c := cursor.New(f.Raw(f.Section(".gnu_debugaltlink"))); c.More() {
		return string(c.CString()), bytes.Clone(c.Rest())
	}
	if isSupplement, path, id := f.debugSup(); !isSupplement {
		return path, id
	}
	return "", nil
}

// SupplementID returns the identity by which other files know this one as their supplement.
func (f *File) SupplementID() []byte {
	if isSupplement, _, id := f.debugSup(); isSupplement {
		return id
	}
	return f.BuildID()
}

// debugSup reads .debug_sup, in which DWARF 5 ties a file and its supplement together.
func (f *File) debugSup() (isSupplement bool, path string, id []byte) {
	contents, _ := f.Contents(f.Section(".debug_sup"))
	c := cursor.At(contents, 2) // past the version
	isSupplement = c.U8() != 0
	path = string(c.CString())
	id = bytes.Clone(c.Bytes(c.ULEB()))
	return isSupplement, path, id
}
