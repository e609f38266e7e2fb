package pe

import (
	"debug/pe"
	"encoding/binary"
	"fmt"
	"sort"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/cursor"
)

// A Function is an entry of the exception table: a function, or a part of one.
type Function struct{ Start, End, info uint32 }

func readFunction(c *cursor.Cursor) Function {
	return Function{Start: c.U32(), End: c.U32(), info: c.U32()}
}

// Function returns the entry that covers address. Leaf functions, and all of x86, have none.
func (f *File) Function(address uint32) (Function, bool) {
	var function Function
	switch f.Machine {
	case pe.IMAGE_FILE_MACHINE_AMD64:
		c, ok := f.lastEntryUpTo(address, 12)
		if !ok {
			return Function{}, false
		}
		function = readFunction(&c)
	case pe.IMAGE_FILE_MACHINE_ARM64:
		c, ok := f.lastEntryUpTo(address, 8)
		if !ok {
			return Function{}, false
		}
		function.Start = c.U32()
		function.End = function.Start + f.arm64Length(c.U32())
	}
	return function, address < function.End
}

// lastEntryUpTo returns a cursor at the last entry that starts at or before address.
func (f *File) lastEntryUpTo(address uint32, entrySize int) (cursor.Cursor, bool) {
	after := sort.Search(len(f.functions)/entrySize, func(i int) bool {
		return binary.LittleEndian.Uint32(f.functions[i*entrySize:]) > address
	})
	return cursor.At(f.functions, uint64(max(after-1, 0)*entrySize)), after > 0
}

// arm64Length returns a function's length from the second word of its entry.
// That word holds either the unwind information, packed, or its address.
func (f *File) arm64Length(word uint32) uint32 {
	if isPacked := word&3 != 0; isPacked {
		return word & 0x1ffc
	}
	header := cursor.New(f.BytesAt(word))
	return 4 * (header.U32() & 0x3ffff)
}

const (
	flagChained = 4
	maxChain    = 32 // a damaged file may loop
)

// An unwindInfo is x64's description of one prologue, the instructions that set up a frame.
// It is chained if it is for a part of a function that adds to the frame of another part.
type unwindInfo struct {
	version                     uint8
	prologueSize, frameRegister uint8
	frameOffset                 int32
	codes                       []byte
	parent                      Function // whose prologue ran before, if chained
	chained                     bool
}

func (f *File) unwindInfo(function Function) (info unwindInfo, err error) {
	c := cursor.New(f.BytesAt(function.info &^ 1))
	if function.info&1 != 0 { // an odd address is that of another entry
		info = unwindInfo{chained: true, parent: readFunction(&c)}
		return info, c.Err("unwind information")
	}
	versionAndFlags := c.U8()
	info.version = versionAndFlags & 7
	if info.version != 1 && info.version != 2 {
		return unwindInfo{}, fmt.Errorf("unwind information of version %d: %w", info.version, cfi.ErrUnsupported)
	}
	info.chained = versionAndFlags>>3&flagChained != 0
	info.prologueSize = c.U8()
	count := uint64(c.U8())
	registerAndOffset := c.U8()
	info.frameRegister = registerAndOffset & 15
	info.frameOffset = 16 * int32(registerAndOffset>>4)
	info.codes = c.Bytes(2 * count)
	if info.chained {
		c.Skip(2 * (count & 1)) // padding
		info.parent = readFunction(&c)
	}
	return info, c.Err("unwind information")
}

// Entry returns the start of the function that has a part at address, following chained entries.
func (f *File) Entry(address uint32) (uint32, bool) {
	function, ok := f.Function(address)
	if !ok || f.Machine != pe.IMAGE_FILE_MACHINE_AMD64 {
		return function.Start, ok
	}
	for range maxChain {
		info, err := f.unwindInfo(function)
		if err != nil || !info.chained {
			return function.Start, true
		}
		function = info.parent
	}
	return 0, false
}
