package jit

import (
	"bytes"
	"errors"
	"math"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// Record types of jitdump.
const (
	codeLoad  = 0
	codeMove  = 1
	debugInfo = 2
)

// ParseDump reads a jitdump file. One that is cut short gives its whole records.
func ParseDump(data []byte) (*List, error) {
	const magic, recordHeaderSize = 0x4a695444, 16
	header := cursor.New(data)
	if header.U32() != magic {
		return nil, errors.New("not a little-endian jitdump file")
	}
	header.Skip(4) // version
	const flagsAt, flagCycleCounter = 32, 1
	flags := cursor.At(data, flagsAt)
	l := &List{Timed: flags.U64()&flagCycleCounter == 0}
	byIndex, lines := map[uint64]int{}, map[uint64][]byte{}
	for c := cursor.At(data, uint64(header.U32())); c.More(); {
		kind, size, time := c.U32(), c.U32(), int64(c.U64())
		record := c.Sub(uint64(size) - recordHeaderSize)
		switch kind {
		case debugInfo: // comes before the code that it describes
			address := record.U64()
			lines[address] = record.Rest()
		case codeLoad:
			record.Skip(16) // pid, tid, address of the mapping
			f := Function{Start: record.U64(), Size: record.U64(), Loaded: time}
			index := record.U64()
			if f.Name, f.lines, f.linkedAt = record.CString(), lines[f.Start], f.Start; !record.Failed() && len(f.Name) <= maxName {
				byIndex[index], l.Functions = len(l.Functions), append(l.Functions, f)
			}
			delete(lines, f.Start)
		case codeMove:
			record.Skip(24) // pid, tid, address of the mapping, old address
			start, size := record.U64(), record.U64()
			if old, known := byIndex[record.U64()]; known && !record.Failed() {
				f := l.Functions[old]
				f.Start, f.Size, f.Loaded = start, size, time
				l.Functions = append(l.Functions, f)
			}
		}
	}
	l.unshiftLines()
	return l.indexed(), nil
}

// unshiftLines undoes what V8 does for perf inject, which puts each function after an
// ELF header: it adds that header's size to the address of every line. Nothing in the
// file says so, but some function always has a line at its first byte.
func (l *List) unshiftLines() {
	const elfHeaderSize = 0x40
	earliest := uint64(math.MaxUint64)
	for i := range l.Functions {
		c := cursor.New(l.Functions[i].lines)
		if count, address := c.U64(), c.U64(); count > 0 && !c.Failed() {
			earliest = min(earliest, address-l.Functions[i].linkedAt)
		}
	}
	if earliest != elfHeaderSize {
		return
	}
	for i := range l.Functions {
		l.Functions[i].linkedAt += elfHeaderSize
	}
}

// Position returns the source position of the code at an offset from the function's start, if it was listed.
// A record that does not add up gives none: Node 20 writes stray memory in place of some file names.
func (f *Function) Position(offset uint64) (file []byte, line uint32) {
	var current []byte
	var nearest uint64
	c := cursor.New(f.lines)
	for count := c.U64(); count > 0; count-- {
		at, number, _, name := c.U64()-f.linkedAt, c.U32(), c.U32(), c.CString()
		if c.Failed() || at > f.Size {
			return nil, 0
		}
		if string(name) != "\xff" { // which repeats the last name
			current = name
		}
		if nearest <= at && at <= offset {
			file, line, nearest = current, number, at
		}
	}
	if len(bytes.Trim(c.Rest(), "\x00")) > 0 {
		return nil, 0
	}
	return file, line
}
