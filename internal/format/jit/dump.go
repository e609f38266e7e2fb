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
	const (
		magic            = 0x4a695444
		flagsAt          = 32
		flagCycleCounter = 1
		recordHeaderSize = 16
	)
	header := cursor.New(data)
	if header.U32() != magic {
		return nil, errors.New("not a little-endian jitdump file")
	}
	header.Skip(4) // version
	headerSize := uint64(header.U32())
	flags := cursor.At(data, flagsAt)
	r := dumpReader{
		list:    &List{Timed: flags.U64()&flagCycleCounter == 0},
		byIndex: map[uint64]int{},
		lines:   map[uint64][]byte{},
	}
	for c := cursor.At(data, headerSize); c.More(); {
		kind := c.U32()
		size := c.U32()
		time := int64(c.U64())
		record := c.Sub(uint64(size) - recordHeaderSize)
		switch kind {
		case debugInfo: // comes before the code that it describes
			address := record.U64()
			r.lines[address] = record.Rest()
		case codeLoad:
			r.load(&record, time)
		case codeMove:
			r.move(&record, time)
		}
	}
	r.list.unshiftLines()
	return r.list.indexed(), nil
}

// A dumpReader holds what later records of a jitdump file refer to.
type dumpReader struct {
	list    *List
	byIndex map[uint64]int    // positions in the list, by the number that the runtime gave the code
	lines   map[uint64][]byte // debug records that wait for their code, by its address
}

func (r *dumpReader) load(record *cursor.Cursor, time int64) {
	record.Skip(16) // pid, tid, address of the mapping
	start := record.U64()
	size := record.U64()
	index := record.U64()
	name := record.CString()
	f := Function{Start: start, Size: size, Name: name, Loaded: time, lines: r.lines[start], linkedAt: start}
	delete(r.lines, start)
	if record.Failed() || len(name) > maxName {
		return
	}
	r.byIndex[index] = len(r.list.Functions)
	r.list.Functions = append(r.list.Functions, f)
}

func (r *dumpReader) move(record *cursor.Cursor, time int64) {
	record.Skip(24) // pid, tid, address of the mapping, old address
	start := record.U64()
	size := record.U64()
	old, known := r.byIndex[record.U64()]
	if !known || record.Failed() {
		return
	}
	f := r.list.Functions[old]
	f.Start, f.Size = start, size
	f.Loaded = time
	r.list.Functions = append(r.list.Functions, f)
}

// unshiftLines undoes what V8 does for perf inject, which puts each function after an
// ELF header: it adds that header's size to the address of every line. Nothing in the
// file says so, but some function always has a line at its first byte.
func (l *List) unshiftLines() {
	const elfHeaderSize = 0x40
	earliest := uint64(math.MaxUint64)
	for i := range l.Functions {
		c := cursor.New(l.Functions[i].lines)
		count := c.U64()
		address := c.U64()
		if count > 0 && !c.Failed() {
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
		at := c.U64() - f.linkedAt
		number := c.U32()
		c.Skip(4) // discriminator
		name := c.CString()
		if c.Failed() || at > f.Size {
			return nil, 0
		}
		if string(name) != "\xff" { // which repeats the last name
			current = name
		}
		if nearest <= at && at <= offset {
			file, line = current, number
			nearest = at
		}
	}
	if len(bytes.Trim(c.Rest(), "\x00")) > 0 {
		return nil, 0
	}
	return file, line
}
