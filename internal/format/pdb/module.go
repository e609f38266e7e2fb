package pdb

import (
	"bytes"
	"cmp"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// Kinds of symbol records.
const (
	symbolThunk         = 0x1102 // a few instructions that lead on to another function
	symbolLocal         = 0x110f // a static procedure
	symbolGlobal        = 0x1110
	symbolTrampoline    = 0x112c // a jump that the linker added
	symbolSeparated     = 0x1132 // a further chunk of a procedure
	symbolLocalID       = 0x1146
	symbolGlobalID      = 0x1147
	symbolInline        = 0x114d
	symbolInlineEnd     = 0x114e
	symbolInlineCounted = 0x115d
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
	public     []byte // the name of its public symbol
	shared     bool   // other functions have the same code
}

func (p *procedure) start() uint64 { return p.chunks[0].start }

// A chunk is a range of code. Its scope is the records that describe what is inside it.
type chunk struct {
	start, end uint64
	from, to   uint64 // of the scope, in module.symbols
}

func nextRecord(c *cursor.Cursor) (kind uint16, body cursor.Cursor) {
	body = c.Sub(uint64(c.U16()))
	kind = body.U16()
	return kind, body
}

func (f *File) readModule(symbols, lines []byte) (*module, error) {
	const signatureSize = 4
	c := cursor.At(symbols, min(signatureSize, uint64(len(symbols))))
	list := procedureList{byStart: map[uint64]*procedure{}}
	for c.More() {
		kind, body := nextRecord(&c)
		var p *procedure
		var code chunk
		switch kind {
		case symbolLocal, symbolLocalID, symbolGlobal, symbolGlobalID:
			p = f.readProcedure(&body, &code)
			p.global = kind == symbolGlobal || kind == symbolGlobalID
		case symbolThunk:
			p = f.readThunk(&body, &code)
		case symbolTrampoline:
			p = f.readTrampoline(&body, &code)
		case symbolSeparated:
			p = list.byStart[f.readSeparated(&body, &code)]
		default:
			continue
		}
		code.from = uint64(c.Pos())
		code.to = max(code.to, code.from)
		if p != nil && code.start != 0 {
			list.add(p, code)
		}
		c.Skip(code.to - code.from)
	}
	m := &module{file: f, symbols: symbols, procedures: interval.NewIndex(list.entries)}
	return m, cmp.Or(c.Err("the PDB's symbols"), m.readLines(lines))
}

// A procedureList gathers the chunks of a module's procedures.
type procedureList struct {
	entries []interval.Entry[*procedure]
	byStart map[uint64]*procedure
}

func (l *procedureList) add(p *procedure, code chunk) {
	// Of functions that were folded into one, the first names the code.
	if first := l.byStart[code.start]; first != nil {
		first.shared = first.shared || !bytes.Equal(first.name, p.name)
		return
	}
	l.byStart[code.start] = p
	p.chunks = append(p.chunks, code)
	l.entries = append(l.entries, interval.Entry[*procedure]{Start: code.start, End: code.end, Value: p})
}

// Each of the following reads one kind of record. It sets the range of the code, and the end of its scope.

func (f *File) readProcedure(body *cursor.Cursor, code *chunk) *procedure {
	body.Skip(4) // the enclosing scope
	code.to = uint64(body.U32())
	body.Skip(4) // the next scope
	size := body.U32()
	body.Skip(12) // the bounds of its prologue and epilogue, and its type
	code.start = f.readAddress(body)
	code.end = code.start + uint64(size)
	body.Skip(1) // flags
	return &procedure{name: body.CString()}
}

func (f *File) readThunk(body *cursor.Cursor, code *chunk) *procedure {
	body.Skip(4) // the enclosing scope
	code.to = uint64(body.U32())
	body.Skip(4) // the next scope
	code.start = f.readAddress(body)
	code.end = code.start + uint64(body.U16())
	body.Skip(1) // its kind
	return &procedure{name: body.CString()}
}

func (f *File) readTrampoline(body *cursor.Cursor, code *chunk) *procedure {
	body.Skip(2) // its kind
	size := body.U16()
	offset := body.U32()
	targetOffset := body.U32()
	code.start = f.address(body.U16(), offset)
	code.end = code.start + uint64(size)
	return &procedure{target: f.address(body.U16(), targetOffset)}
}

// readSeparated returns the start of the procedure that the code belongs to.
func (f *File) readSeparated(body *cursor.Cursor, code *chunk) uint64 {
	body.Skip(4) // the enclosing scope
	code.to = uint64(body.U32())
	size := body.U32()
	body.Skip(4) // flags
	offset := body.U32()
	parentOffset := body.U32()
	code.start = f.address(body.U16(), offset)
	code.end = code.start + uint64(size)
	return f.address(body.U16(), parentOffset)
}
