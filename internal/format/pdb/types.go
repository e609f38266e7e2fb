package pdb

import (
	"encoding/binary"
	"slices"
	"sort"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// Kinds of type and id records.
const (
	leafClass, leafStructure, leafUnion, leafInterface     = 0x1504, 0x1505, 0x1506, 0x1519
	leafClass2, leafStructure2, leafUnion2, leafInterface2 = 0x1608, 0x1609, 0x160a, 0x160b
	leafFunction, leafMethod, leafList, leafString         = 0x1601, 0x1602, 0x1604, 0x1605
)

const (
	maxUnmarked = 1 << 16 // records walked from a mark; 8 KB hold 2,048 at most
	maxParts    = 64      // of a string, each of up to 64 KB
)

// A typeTable is numbered records. It is read only for the names of inlined functions.
type typeTable struct {
	stream
	first, end uint32
	start      uint64
	marks      []byte // pairs of a number and its offset, about every 8 KB
}

func (f *File) typeTable(number uint32) typeTable {
	t := typeTable{stream: f.stream(number)}
	c := t.at(4, 44)
	t.start, t.first, t.end = uint64(c.U32()), c.U32(), c.U32()
	c.Skip(4)
	hashes := f.stream(uint32(c.U16()))
	c.Skip(18)
	t.marks = hashes.read(uint64(c.U32()), uint64(c.U32()))
	return t
}

func (t *typeTable) find(number uint32) (kind uint16, body cursor.Cursor) {
	word := func(i int) uint32 { return binary.LittleEndian.Uint32(t.marks[4*i:]) }
	current, at := t.first, t.start
	if after := sort.Search(len(t.marks)/8, func(i int) bool { return word(2*i) > number }); after > 0 {
		current, at = word(2*after-2), t.start+uint64(word(2*after-1))
	}
	if number-current > maxUnmarked || number >= t.end || at >= t.size {
		return 0, cursor.Cursor{}
	}
	for current < number { // a page at a time, as only the lengths matter
		start := at
		page := t.read(at, min(max(t.pageSize-at%t.pageSize, 2), t.size-min(at, t.size)))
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
		var scope, name []byte
		switch kind, body := f.ids.find(id); kind {
		case leafFunction:
			scope, _, name = f.stringOf(body.U32(), true), body.U32(), body.CString()
		case leafMethod:
			scope, _, name = f.className(body.U32()), body.U32(), body.CString()
		}
		if len(scope) > 0 {
			name = slices.Concat(scope, []byte("::"), name)
		}
		known, _ = f.functionNames.LoadOrStore(id, name)
	}
	name, _ := known.([]byte)
	return name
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
	skipNumber(&body)
	return body.CString()
}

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
