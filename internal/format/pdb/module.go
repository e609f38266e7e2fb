package pdb

import (
	"cmp"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// Kinds of symbol records.
const (
	symbolThunk                       = 0x1102
	symbolLocal, symbolGlobal         = 0x110f, 0x1110
	symbolLocalID, symbolGlobalID     = 0x1146, 0x1147
	symbolTrampoline, symbolSeparated = 0x112c, 0x1132
	symbolInline, symbolInlineCounted = 0x114d, 0x115d
	symbolInlineEnd                   = 0x114e
)

// A module is the part of a PDB that came from one object file.
type module struct {
	file       *File
	symbols    []byte
	procedures interval.Index[*procedure]
	lineTable
}

var noModule = &module{}

// A procedure is a function. An optimiser may have split it into chunks.
type procedure struct {
	name   []byte
	global bool
	target uint64 // where it jumps, if it is one of the linker's trampolines
	chunks []chunk

	once    sync.Once
	inlines inlines

	publicOnce sync.Once
	public     []byte
	shared     bool
}

// A chunk is a range of code, and the records in its scope.
type chunk struct{ start, end, from, to uint64 }

func nextRecord(c *cursor.Cursor) (kind uint16, body cursor.Cursor) {
	body = c.Sub(uint64(c.U16()))
	kind = body.U16()
	return kind, body
}

func (f *File) readModule(symbols, lines []byte) (*module, error) {
	const signatureSize = 4
	m, c := &module{file: f, symbols: symbols}, cursor.At(symbols, min(signatureSize, uint64(len(symbols))))
	var entries []interval.Entry[*procedure]
	byStart := map[uint64]*procedure{}
	for c.More() {
		var p *procedure
		var start, size, scopeEnd uint64
		address := func(offset uint32, section uint16) uint64 { return f.address(section, offset) }
		switch kind, body := nextRecord(&c); kind {
		case symbolLocal, symbolGlobal, symbolLocalID, symbolGlobalID:
			_, scopeEnd, _, size = body.U32(), uint64(body.U32()), body.U32(), uint64(body.U32())
			body.Skip(12)
			start, _ = address(body.U32(), body.U16()), body.U8()
			p = &procedure{name: body.CString(), global: kind == symbolGlobal || kind == symbolGlobalID}
		case symbolThunk:
			_, scopeEnd, _ = body.U32(), uint64(body.U32()), body.U32()
			start, size, _ = address(body.U32(), body.U16()), uint64(body.U16()), body.U8()
			p = &procedure{name: body.CString()}
		case symbolTrampoline:
			_, length, offset, targetOffset := body.U16(), body.U16(), body.U32(), body.U32()
			start, size = address(offset, body.U16()), uint64(length)
			p = &procedure{target: address(targetOffset, body.U16())}
		case symbolSeparated:
			_, scopeEnd, size, _ = body.U32(), uint64(body.U32()), uint64(body.U32()), body.U32()
			offset, parentOffset := body.U32(), body.U32()
			start, p = address(offset, body.U16()), byStart[address(parentOffset, body.U16())]
		}
		from := uint64(c.Pos())
		if p != nil && start != 0 {
			// Of functions that were folded into one, the first names the code.
			if first := byStart[start]; first != nil {
				first.shared = first.shared || string(first.name) != string(p.name)
			} else {
				byStart[start], p.chunks = p, append(p.chunks, chunk{start, start + size, from, max(scopeEnd, from)})
				entries = append(entries, interval.Entry[*procedure]{Start: start, End: start + size, Value: p})
			}
		}
		c.Skip(max(scopeEnd, from) - from)
	}
	m.procedures = interval.NewIndex(entries)
	return m, cmp.Or(c.Err("the PDB's symbols"), m.readLines(lines))
}
