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

func readFunction(c *cursor.Cursor) Function { return Function{c.U32(), c.U32(), c.U32()} }

// Function returns the entry that covers address. Leaf functions, and all of x86, have none.
func (f *File) Function(address uint32) (Function, bool) {
	size := 12
	if f.Machine == pe.IMAGE_FILE_MACHINE_ARM64 {
		size = 8
	} else if f.Machine != pe.IMAGE_FILE_MACHINE_AMD64 {
		return Function{}, false
	}
	after := sort.Search(len(f.functions)/size, func(i int) bool { return binary.LittleEndian.Uint32(f.functions[i*size:]) > address })
	if after == 0 {
		return Function{}, false
	}
	c := cursor.At(f.functions, uint64((after-1)*size))
	function := readFunction(&c)
	if packed := function.End; size == 8 && packed&3 != 0 {
		function.End = function.Start + packed&0x1ffc
	} else if size == 8 {
		header := cursor.New(f.BytesAt(packed))
		function.End = function.Start + 4*(header.U32()&0x3ffff)
	}
	return function, address < function.End
}

const (
	flagChained = 4
	maxChain    = 32 // a damaged file may loop
)

// An unwindInfo is x64's description of one prologue.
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
	if info.chained = function.info&1 != 0; !info.chained { // an odd address is that of another entry
		first, prologueSize, count, frame := c.U8(), c.U8(), uint64(c.U8()), c.U8()
		version, flags := first&7, first>>3
		if version != 1 && version != 2 {
			return info, fmt.Errorf("unwind information of version %d: %w", version, cfi.ErrUnsupported)
		}
		info = unwindInfo{version: version, prologueSize: prologueSize, frameRegister: frame & 15, frameOffset: 16 * int32(frame>>4), codes: c.Bytes(2 * count), chained: flags&flagChained != 0}
		if info.chained {
			c.Skip(2 * (count & 1))
		}
	}
	if info.chained {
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
