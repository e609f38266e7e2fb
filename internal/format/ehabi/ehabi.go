// Package ehabi reads the unwind tables of 32-bit Arm, .ARM.exidx and .ARM.extab,
// and translates them into rows of call frame information.
package ehabi

import (
	"encoding/binary"
	"fmt"
	"sort"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/cursor"
)

// Register numbers.
const (
	ip = 12 // a scratch register
	sp = 13
	lr = 14
	pc = 15
)

// A Table is the index of one file. Goroutines may share it.
type Table struct {
	Index cfi.Section
	// BytesAt returns the file's bytes from an address on.
	BytesAt func(address uint64) []byte
}

// target follows a 31-bit offset from the address of its own word.
func target(at uint64, word uint32) uint64 { return uint64(uint32(at) + uint32(int32(word<<1)>>1)) }

// Row fills row with what the table says of the function at address. That holds
// at its calls, but not in its prologue or epilogue: see ExactRow.
func (t *Table) Row(address uint64, row *cfi.Row) error {
	count := len(t.Index.Data) / 8 // an entry is two words: the function's start, and its instructions
	after := sort.Search(count, func(i int) bool { return target(t.word(2*i))&^1 > address })
	if after == 0 {
		return cfi.ErrNoEntry
	}
	*row = cfi.Row{Start: address, End: address + 1} // the linker merges neighbours, so an entry is not a function
	var buffer [32]byte
	code, err := t.instructions(buffer[:0], after-1)
	if err != nil {
		return err
	}
	return translate(code, row)
}

// word returns the address and the value of a word of the index.
func (t *Table) word(i int) (at uint64, value uint32) {
	return t.Index.Address + uint64(4*i), binary.LittleEndian.Uint32(t.Index.Data[4*i:])
}

// instructions returns the unwind instructions of an entry, which are in the index itself or in .ARM.extab.
func (t *Table) instructions(buffer []byte, entry int) ([]byte, error) {
	const (
		cannotUnwind = 1
		compact      = 1 << 31 // the word holds instructions, rather than an offset
	)
	at, first := t.word(2*entry + 1)
	var rest cursor.Cursor
	switch {
	case first == cannotUnwind: // which is also what the linker says of code that came without a table
		return nil, cfi.ErrNoEntry
	case first&compact == 0:
		rest = cursor.New(t.BytesAt(target(at, first)))
		first = rest.U32()
	}
	// Instructions fill words from the high byte down, after a header that depends on the personality routine.
	headerSize := 1
	furtherWords := uint32(0)
	personality := first >> 24 & 0x7f
	switch {
	case first&compact == 0:
		first = rest.U32()
		furtherWords = first >> 24
	case personality == 1 || personality == 2:
		headerSize = 2
		furtherWords = first >> 16 & 0xff
	case personality != 0:
		return nil, fmt.Errorf(".ARM.exidx: personality routine %d: %w", personality, cfi.ErrUnsupported)
	}
	code := binary.BigEndian.AppendUint32(buffer, first)[headerSize:]
	for range furtherWords {
		code = binary.BigEndian.AppendUint32(code, rest.U32())
	}
	return code, rest.Err(".ARM.extab")
}
