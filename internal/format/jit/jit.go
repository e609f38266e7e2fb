// Package jit reads the lists of generated code that runtimes write for perf: map files and jitdump.
package jit

import (
	"bytes"
	"errors"
	"sort"
	"strconv"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// A Function is one piece of generated code. Its name is borrowed from the file.
type Function struct {
	Start, Size uint64
	Name        []byte
	Loaded      int64 // when it was put there; 0 in a map file

	lines    []byte // the entries of its debug record
	linkedAt uint64 // the address that those refer to, which differs from Start once it has moved
}

// A List is the functions of one process, in the order of the file.
type List struct {
	Functions []Function
	Skipped   int // malformed lines

	index interval.Index[int]
}

func (l *List) indexed() *List {
	entries := make([]interval.Entry[int], len(l.Functions))
	for i, f := range l.Functions {
		entries[i] = interval.Entry[int]{Start: f.Start, End: f.Start + f.Size, Value: i}
	}
	l.index = interval.NewIndex(entries)
	return l
}

// At appends the indices of all functions that ever held address, in the order of the file.
func (l *List) At(dst []int, address uint64) []int {
	start := len(dst)
	for entry := range l.index.All(address) {
		dst = append(dst, entry.Value)
	}
	sort.Ints(dst[start:])
	return dst
}

// ParseMap reads lines of "start size name", with the numbers in hex.
func ParseMap(text []byte) *List {
	l := &List{Functions: make([]Function, 0, bytes.Count(text, []byte("\n"))+1)}
	number := func(line []byte) (uint64, []byte, bool) {
		end := max(bytes.IndexAny(line, " \t"), 0)
		digits := bytes.TrimPrefix(bytes.TrimPrefix(line[:end], []byte("0x")), []byte("0X"))
		n, err := strconv.ParseUint(string(digits), 16, 64)
		return n, bytes.TrimSpace(line[end:]), err == nil
	}
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\ufeff"))) {
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		start, line, startOK := number(line)
		size, name, sizeOK := number(line)
		if startOK && sizeOK {
			l.Functions = append(l.Functions, Function{Start: start, Size: size, Name: name})
		} else {
			l.Skipped++
		}
	}
	return l.indexed()
}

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
	l := &List{}
	byIndex, lines := map[uint64]int{}, map[uint64][]byte{}
	for c := cursor.At(data, uint64(header.U32())); c.More(); {
		kind, size, time := c.U32(), c.U32(), int64(c.U64())
		record := c.Sub(uint64(size) - recordHeaderSize)
		switch kind {
		case debugInfo: // comes before the code that it describes
			address := record.U64()
			record.Skip(8) // count
			lines[address] = record.Rest()
		case codeLoad:
			record.Skip(16) // pid, tid, address of the mapping
			f := Function{Start: record.U64(), Size: record.U64(), Loaded: time}
			index := record.U64()
			if f.Name, f.lines, f.linkedAt = record.CString(), lines[f.Start], f.Start; !record.Failed() {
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
	return l.indexed(), nil
}

// Position returns the source position of the code at an offset from the function's start, if it was listed.
func (f *Function) Position(offset uint64) (file []byte, line uint32) {
	for c := cursor.New(f.lines); c.More(); {
		address, number, _, name := c.U64(), c.U32(), c.U32(), c.CString()
		if c.Failed() || address < f.linkedAt || address-f.linkedAt > offset {
			break
		}
		if line = number; string(name) != "\xff" { // which repeats the last name
			file = name
		}
	}
	return file, line
}
