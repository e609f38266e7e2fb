package pdb

import (
	"encoding/binary"
	"slices"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// Kinds of type and id records, which Microsoft calls leaves.
const (
	leafClass      = 0x1504
	leafStructure  = 0x1505
	leafUnion      = 0x1506
	leafInterface  = 0x1519
	leafFunction   = 0x1601
	leafMethod     = 0x1602
	leafList       = 0x1604
	leafString     = 0x1605
	leafClass2     = 0x1608
	leafStructure2 = 0x1609
	leafUnion2     = 0x160a
	leafInterface2 = 0x160b
)

const (
	maxUnmarked = 1 << 16 // records walked from a mark; 8 KB hold 2,048 at most
	maxParts    = 64      // of a string, each of up to 64 KB
)

// A typeTable is numbered records. It is read only for the names of inlined functions.
type typeTable struct {
	stream
	first, end uint32    // the numbers of its records
	start      uint64    // of the first record
	marks      pairTable // the number and the offset of a record, about every 8 KB
}

func (f *File) typeTable(number uint32) typeTable {
	t := typeTable{stream: f.stream(number)}
	c := t.at(4, 44)
	t.start = uint64(c.U32())
	t.first = c.U32()
	t.end = c.U32()
	c.Skip(4) // the size of all records
	hashes := f.stream(uint32(c.U16()))
	c.Skip(18) // about the hash table
	marksAt := uint64(c.U32())
	t.marks = hashes.read(marksAt, uint64(c.U32()))
	return t
}

// find returns the kind 0 if there is no such record.
func (t *typeTable) find(number uint32) (kind uint16, body cursor.Cursor) {
	current, at := t.first, t.start
	if marked, offset, ok := t.marks.floor(uint64(number)); ok {
		current = marked
		at += uint64(offset)
	}
	if number-current > maxUnmarked || number >= t.end || at >= t.size {
		return 0, cursor.Cursor{}
	}
	for current < number { // a page at a time, as only the lengths matter
		start := at
		restOfPage := max(t.pageSize-at%t.pageSize, 2) // a length may span two pages
		restOfStream := t.size - min(at, t.size)
		page := t.read(at, min(restOfPage, restOfStream))
		if len(page) < 2 {
			return 0, cursor.Cursor{}
		}
		for ; current < number && at-start+2 <= uint64(len(page)); current++ {
			at += 2 + uint64(binary.LittleEndian.Uint16(page[at-start:]))
		}
	}
	return t.record(at)
}

// functionName returns the name of an inlined function with its scope, or nil.
func (f *File) functionName(id uint32) []byte {
	known, ok := f.functionNames.Load(id)
	if !ok {
		known, _ = f.functionNames.LoadOrStore(id, f.readFunctionName(id))
	}
	name, _ := known.([]byte)
	return name
}

func (f *File) readFunctionName(id uint32) []byte {
	var scope []byte
	kind, body := f.ids.find(id)
	switch kind {
	case leafFunction:
		scope = f.stringOf(body.U32(), true)
	case leafMethod:
		scope = f.className(body.U32())
	default:
		return nil
	}
	body.Skip(4) // its type
	name := body.CString()
	if len(scope) == 0 {
		return name
	}
	return slices.Concat(scope, []byte("::"), name)
}

// stringOf returns a string of the id stream. A long one starts with a list of parts.
func (f *File) stringOf(id uint32, mayHaveParts bool) (text []byte) {
	kind, body := f.ids.find(id)
	if kind != leafString {
		return nil
	}
	if kind, parts := f.ids.find(body.U32()); kind == leafList && mayHaveParts {
		count := parts.U32()
		if count > maxParts {
			return nil
		}
		for ; count > 0; count-- {
			text = append(text, f.stringOf(parts.U32(), false)...)
		}
	}
	return append(text, body.CString()...)
}

func (f *File) className(number uint32) []byte {
	kind, body := f.types.find(number)
	switch kind {
	case leafClass, leafStructure, leafInterface:
		body.Skip(16)
	case leafUnion:
		body.Skip(8)
	case leafClass2, leafStructure2, leafInterface2:
		body.Skip(16)
		skipNumber(&body)
	case leafUnion2:
		body.Skip(8)
		skipNumber(&body)
	default:
		return nil
	}
	skipNumber(&body) // its size
	return body.CString()
}

// skipNumber skips two bytes that are either a small number, or the type of a larger one that follows.
func skipNumber(c *cursor.Cursor) {
	switch c.U16() {
	case 0x8000:
		c.Skip(1)
	case 0x8001, 0x8002:
		c.Skip(2)
	case 0x8003, 0x8004:
		c.Skip(4)
	case 0x8009, 0x800a:
		c.Skip(8)
	}
}
