package pdb

import (
	"encoding/binary"
	"sort"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// Kinds of subsection.
const subsectionLines, subsectionFiles, subsectionInlinees = 0xf2, 0xf4, 0xf6

type lineTable struct {
	fragments interval.Index[fragment]
	files     []byte
	paths     sync.Map                   // by offset in files
	inlinees  func() map[uint32]position // where each inlined function starts, by id
}

// A fragment is the lines of one range of code, in a block for each file.
type fragment struct {
	blocks     []byte
	hasColumns bool
}

type position struct{ file, line, column uint32 }

// nowhere is not the zero position, whose file is the first.
var nowhere = position{file: 1<<32 - 1}

func (m *module) readLines(data []byte) error {
	var entries []interval.Entry[fragment]
	var inlinees []cursor.Cursor
	c := cursor.New(data)
	for c.More() {
		kind, body := c.U32(), c.Sub(uint64(c.U32()))
		switch c.Skip(min(-uint64(c.Pos())%4, uint64(c.Len()))); kind {
		case subsectionLines:
			offset, section, flags, size := body.U32(), body.U16(), body.U16(), body.U32()
			if start := m.file.address(section, offset); start != 0 {
				entries = append(entries, interval.Entry[fragment]{Start: start, End: start + uint64(size), Value: fragment{body.Rest(), flags&1 != 0}})
			}
		case subsectionFiles:
			m.files = body.Rest()
		case subsectionInlinees:
			inlinees = append(inlinees, body)
		}
	}
	m.fragments, m.inlinees = interval.NewIndex(entries), sync.OnceValue(func() map[uint32]position { return readInlinees(inlinees) })
	return c.Err("the PDB's lines")
}

func readInlinees(subsections []cursor.Cursor) map[uint32]position {
	starts := map[uint32]position{}
	for _, c := range subsections {
		for listsFiles := c.U32() == 1; c.More(); {
			id := c.U32()
			if starts[id] = (position{file: c.U32(), line: c.U32()}); listsFiles {
				c.Array(uint64(c.U32()), 4)
			}
		}
	}
	return starts
}

func (m *module) path(file uint32) string {
	known, ok := m.paths.Load(file)
	if c := cursor.At(m.files, uint64(file)); !ok && c.More() {
		known, _ = m.paths.LoadOrStore(file, m.file.path(c.U32()))
	}
	path, _ := known.(string)
	return path
}

// A block is rows of one file, by ascending offset.
type block struct {
	file          uint32
	rows, columns []byte
}

func (f fragment) eachBlock(visit func(block)) {
	for c := cursor.New(f.blocks); c.More(); {
		file, count, _ := c.U32(), uint64(c.U32()), c.U32()
		b := block{file: file, rows: c.Array(count, 8)}
		if f.hasColumns {
			b.columns = c.Array(count, 4)
		}
		visit(b)
	}
}

func (b block) count() int { return len(b.rows) / 8 }

func (b block) offset(row int) uint64 { return uint64(binary.LittleEndian.Uint32(b.rows[8*row:])) }

func (b block) position(row int) position {
	const stepOver, stepInto = 0xfeefee, 0xf00f00 // marks for debuggers, not lines
	columns := cursor.At(b.columns, 4*uint64(row))
	p := position{b.file, binary.LittleEndian.Uint32(b.rows[8*row+4:]) & 0xffffff, uint32(columns.U16())}
	if p.line == stepOver || p.line == stepInto {
		p.line = 0
	}
	return p
}

// positionAt gives the place in the procedure itself, which for inlined code is that of the outermost call.
func (m *module) positionAt(address uint64) (p position, ok bool) {
	if e, best := m.fragments.First(address), uint64(0); e != nil {
		e.Value.eachBlock(func(b block) {
			if row := sort.Search(b.count(), func(i int) bool { return b.offset(i) > address-e.Start }) - 1; row >= 0 && b.offset(row) >= best {
				p, best, ok = b.position(row), b.offset(row), true
			}
		})
	}
	return p, ok
}
