package pdb

import (
	"sort"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/internal/radix"
)

// Kinds of subsection.
const subsectionLines, subsectionFiles, subsectionInlinees = 0xf2, 0xf4, 0xf6

type lineTable struct {
	fragments interval.Index[*fragment]
	files     []byte
	paths     sync.Map                   // by offset in files
	inlinees  func() map[uint32]position // where each inlined function starts, by id
}

// A fragment is the lines of one range of code, in a block for each file.
type fragment struct {
	blocks     []byte
	hasColumns bool

	once   sync.Once
	merged []row
}

type row struct {
	offset uint32
	position
}

type position struct{ file, line, column uint32 }

// nowhere is not the zero position, whose file is the first.
var nowhere = position{file: 1<<32 - 1}

func (m *module) readLines(data []byte) error {
	var entries []interval.Entry[*fragment]
	var inlinees []cursor.Cursor
	c := cursor.New(data)
	for c.More() {
		kind, body := c.U32(), c.Sub(uint64(c.U32()))
		switch c.Skip(min(-uint64(c.Pos())%4, uint64(c.Len()))); kind {
		case subsectionLines:
			offset, section, flags, size := body.U32(), body.U16(), body.U16(), body.U32()
			if start := m.file.address(section, offset); start != 0 {
				entries = append(entries, interval.Entry[*fragment]{Start: start, End: start + uint64(size), Value: &fragment{blocks: body.Rest(), hasColumns: flags&1 != 0}})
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

// rows merges the blocks, of which code that was inlined from headers makes hundreds.
func (f *fragment) rows() []row {
	const stepOver, stepInto = 0xfeefee, 0xf00f00 // marks for debuggers, not lines
	f.once.Do(func() {
		f.merged = make([]row, 0, len(f.blocks)/8)
		for c := cursor.New(f.blocks); c.More(); {
			file, count, _ := c.U32(), uint64(c.U32()), c.U32()
			lines, columns := cursor.New(c.Array(count, 8)), cursor.Cursor{}
			if f.hasColumns {
				columns = cursor.New(c.Array(count, 4))
			}
			for lines.More() {
				r := row{lines.U32(), position{file: file, line: lines.U32() & 0xffffff}}
				if columns.More() {
					r.column = columns.U32() & 0xffff
				}
				if r.line == stepOver || r.line == stepInto {
					r.line = 0
				}
				f.merged = append(f.merged, r)
			}
		}
		radix.Sort(f.merged, func(r *row) uint64 { return uint64(r.offset) })
	})
	return f.merged
}

// positionAt gives the place in the procedure itself, which for inlined code is that of the outermost call.
func (m *module) positionAt(address uint64) (position, bool) {
	if e := m.fragments.First(address); e != nil {
		rows := e.Value.rows()
		if after := sort.Search(len(rows), func(i int) bool { return uint64(rows[i].offset) > address-e.Start }); after > 0 {
			return rows[after-1].position, true
		}
	}
	return position{}, false
}
