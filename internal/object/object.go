// Package object is the one interface over the formats of executables, libraries and their debug files.
//
// An address is always the file's own: the one that it was linked for, as its symbols and its DWARF give it.
// A file is read in place, and each of its indexes is built once, when it is first needed.
// Goroutines may share all that is here.
package object

import (
	"bytes"
	"errors"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/format/gopclntab"
)

// formats lists what can be read, by the bytes that a file starts with.
var formats = []struct {
	magic string
	parse func(data []byte) (File, error)
}{
	{magic: "\x7fELF", parse: parseELF},
	{magic: "MZ", parse: parsePE},
}

// ErrUnknownFormat reports data that is no object file of any format that can be read.
var ErrUnknownFormat = errors.New("not an ELF file or a Windows binary")

// Parse reads the headers of a file. The result borrows data.
func Parse(data []byte) (File, error) {
	for _, format := range formats {
		if bytes.HasPrefix(data, []byte(format.magic)) {
			return format.parse(data)
		}
	}
	return nil, ErrUnknownFormat
}

// HasMagic reports whether data starts as a file of one of the formats does.
func HasMagic(data []byte) bool {
	for _, format := range formats {
		if bytes.HasPrefix(data, []byte(format.magic)) {
			return true
		}
	}
	return false
}

// A File is an executable, a library, an object file, or the separate debug file of one.
type File interface {
	// Header returns what identifies the file. It must not be changed.
	Header() *Header
	// Bytes returns the whole file.
	Bytes() []byte
	// IsLibrary reports whether the file cannot run by itself.
	IsLibrary() bool
	// OwnName returns a library's name for itself, or "".
	OwnName() string

	Layout
	DebugInfo

	// Sections returns the section table.
	Sections() []Section
	// Symbols returns the fullest symbol table that the file has.
	Symbols() Symbols
	// StubAt returns the stub that holds address.
	StubAt(address uint64) (Stub, bool)
	// StubTarget returns what a stub jumps to.
	StubTarget(stub Stub) (Import, bool)
	// UnwindTables returns the tables that describe the frames of the file's functions.
	UnwindTables() *UnwindTables
	// GoTable returns the table by which Go's runtime names and unwinds its functions, or nil.
	GoTable() *gopclntab.Table
}

// A Header is the facts about a file as a whole.
type Header struct {
	Arch     cpu.Arch // zero if it is none of those that can be unwound
	WordSize int

	ID        []byte // the build id, or the identity of the PDB; nil without one
	Timestamp uint32 // by which symbol stores file a Windows binary

	Base  uint64 // the address of the first page that is loaded
	Size  uint64 // in memory, where the header states it
	Entry uint64 // where a program starts; 0 if that is not known

	// Windows is set for a binary of that system. It is loaded as a whole, so the
	// offsets of its mapping count from Base. Its debug information may be in a PDB.
	Windows bool
	// Relocatable is set for a file that is not linked yet, such as a kernel module.
	Relocatable bool
}

// Layout says where the bytes of a file are loaded.
type Layout interface {
	// Address returns where the byte at a file offset is loaded.
	Address(offset uint64) (uint64, bool)
	// BytesAt returns the bytes from an address to the end of its segment, or nil.
	BytesAt(address uint64) []byte
	// HasCode reports whether the file holds its instructions, as a separate debug file does not.
	HasCode() bool
	// LowestCodeAddress returns the address below which debug information describes discarded code.
	LowestCodeAddress() uint64
	// Fits reports whether a loader could have made an executable mapping of size bytes at offset from the file.
	Fits(offset, size uint64) bool
	// Covers is a weaker Fits, for mappings that were split or merged after loading.
	Covers(offset, size uint64) bool
	// CodeBias returns what to add to the file offsets of an executable mapping to get addresses.
	// It serves for a debug file, whose segments have kept their addresses and sizes but not their offsets.
	CodeBias(offset, size uint64) (uint64, bool)
}

// DebugInfo gives a file's DWARF. Sections go by the names of the standard, such as ".debug_info".
// One that the file lacks is empty.
type DebugInfo interface {
	// HasDWARF reports whether there is a .debug_info.
	HasDWARF() bool
	// StoredDWARF returns a section's bytes as they are in the file.
	StoredDWARF(name string) []byte
	// PackedDWARF returns a section for the caller to decompress. That will not do for a relocatable file.
	PackedDWARF(name string) (Packed, error)
	// DWARF returns a section decompressed and relocated.
	DWARF(name string) ([]byte, error)
	// Links returns what leads to debug information elsewhere.
	Links() Links
}

// Packed is the contents of a section, which may be compressed.
type Packed = elf.Packed

// Links ties a file to others that hold its debug information. Those that it lacks are empty.
type Links struct {
	DebugFile string // the name of the separate debug file
	DebugCRC  uint32 // of that file
	PDB       string // its path when the file was linked

	// MiniDebugInfo is a small debug file, compressed with xz, that a stripped binary may carry.
	MiniDebugInfo []byte

	// A supplement is a file to which dwz has moved what several debug files share.
	Supplement     string
	SupplementID   []byte
	IDAsSupplement []byte // by which other files know this one
}

// A Section is a part of a file. Those of a relocatable file are given addresses from 0 on, code first.
type Section struct {
	Name          string
	Address, Size uint64
	Loaded, Code  bool
}

// SameID compares the ID of a file with a recorded one, which a recorder may have cut or padded.
func SameID(actual, recorded []byte) bool { return elf.SameBuildID(actual, recorded) }

// A Provider has the files of a module parsed already. Those who take them from it share their indexes.
type Provider interface {
	// Object returns the binary that was mapped, or nil, and where it starts if it is stored inside an archive.
	Object() (file File, at uint64)
	// DebugObject returns its separate debug file, or nil.
	DebugObject() File
}
