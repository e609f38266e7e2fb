package pdb

import (
	"sort"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/internal/radix"
)

// The kinds of subsection, into which a module's line information is divided.
const (
	subsectionLines    = 0xf2
	subsectionFiles    = 0xf4
	subsectionInlinees = 0xf6 // an inlinee is a function that was inlined
)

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

type position struct {
	file         uint32 // an offset in lineTable.files
	line, column uint32
}

// nowhere is not the zero position, whose file is the first.
var nowhere = position{file: 1<<32 - 1}

func (m *module) readLines(data []byte) error {
	var entries []interval.Entry[*fragment]
	var inlinees []cursor.Cursor
	c := cursor.New(data)
	for c.More() {
		kind := c.U32()
		body := c.Sub(uint64(c.U32()))
		c.Skip(min(padding(&c), uint64(c.Len())))
		switch kind {
		case subsectionLines:
			if entry := m.readFragment(&body); entry.Value != nil {
				entries = append(entries, entry)
			}
		case subsectionFiles:
			m.files = body.Rest()
		case subsectionInlinees:
			inlinees = append(inlinees, body)
		}
	}
	m.fragments = interval.NewIndex(entries)
	m.inlinees = sync.OnceValue(func() map[uint32]position { return readInlinees(inlinees) })
	return c.Err("the PDB's lines")
}

// readFragment gives an entry without a value for code that the linker discarded.
func (m *module) readFragment(c *cursor.Cursor) interval.Entry[*fragment] {
	const flagColumns = 1
	start := m.file.readAddress(c)
	if start == 0 {
		return interval.Entry[*fragment]{}
	}
	flags := c.U16()
	end := start + uint64(c.U32())
	f := &fragment{blocks: c.Rest(), hasColumns: flags&flagColumns != 0}
	return interval.Entry[*fragment]{Start: start, End: end, Value: f}
}

func readInlinees(subsections []cursor.Cursor) map[uint32]position {
	starts := map[uint32]position{}
	for _, c := range subsections {
		listsFiles := c.U32() == 1
		for c.More() {
			id := c.U32()
			starts[id] = position{file: c.U32(), line: c.U32()}
			if listsFiles {
				c.Array(uint64(c.U32()), 4)
			}
		}
	}
	return starts
}

func (m *module) path(file uint32) string {
	known, ok := m.paths.Load(file)
	if !ok {
		c := cursor.At(m.files, uint64(file))
		if !c.More() {
			return ""
		}
		known, _ = m.paths.LoadOrStore(file, m.file.path(c.U32()))
	}
	path, _ := known.(string)
	return path
}

// rows merges the blocks, of which code that was inlined from headers makes hundreds.
func (f *fragment) rows() []row {
	f.once.Do(func() {
		f.merged = make([]row, 0, len(f.blocks)/8)
		c := cursor.New(f.blocks)
		for c.More() {
			f.readBlock(&c)
		}
		radix.Sort(f.merged, func(r *row) uint64 { return uint64(r.offset) })
	})
	return f.merged
}

func (f *fragment) readBlock(c *cursor.Cursor) {
	const stepOver, stepInto = 0xfeefee, 0xf00f00 // marks for debuggers, not lines
	file := c.U32()
	count := uint64(c.U32())
	c.Skip(4) // the block's size
	lines := cursor.New(c.Array(count, 8))
	var columns cursor.Cursor
	if f.hasColumns {
		columns = cursor.New(c.Array(count, 4))
	}
	for lines.More() {
		r := row{offset: lines.U32()}
		r.file = file
		r.line = lines.U32() & 0xffffff // the upper bits say where the statement ends
		if r.line == stepOver || r.line == stepInto {
			r.line = 0
		}
		if columns.More() {
			r.column = columns.U32() & 0xffff
		}
		f.merged = append(f.merged, r)
	}
}

// positionAt gives the place in the procedure itself, which for inlined code is that of the outermost call.
func (m *module) positionAt(address uint64) (position, bool) {
	e := m.fragments.First(address)
	if e == nil {
		return position{}, false
	}
	rows := e.Value.rows()
	after := sort.Search(len(rows), func(i int) bool { return uint64(rows[i].offset) > address-e.Start })
	if after == 0 {
		return position{}, false
	}
	return rows[after-1].position, true
}
