// Package gopclntab reads the table by which a Go program, stripped or not, names
// and unwinds its own frames. It knows the layouts of Go 1.18 and later.
//
// A function has pcdata, tables of values that change from one instruction to another,
// and funcdata, which holds for all of it. The names are those of the runtime.
package gopclntab

import (
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/elf"
)

const (
	magic118 = 0xfffffff0
	magic120 = 0xfffffff1
)

// A Table is the function table of one program. Goroutines may share it.
type Table struct {
	before120 bool
	quantum   uint32 // size of the shortest instruction
	text      uint64 // address that entry offsets count from

	names, units, files, values []byte
	functions                   []byte // pairs of entry and record offset, then the records
	count                       int
	funcData                    []byte // what the offsets of inline trees count from

	decoded       []atomic.Pointer[positions]
	longFunctions sync.Map // index to the runs of the frame size
	keptRuns      atomic.Uint64
	paths         pathCache
}

// Open returns the table of a Go program, or nil if the file has none that we can read.
func Open(file *elf.File) *Table {
	if file.Section(".go.buildinfo") == nil && file.Section(".gopclntab") == nil {
		return nil
	}
	// The table does not always have a section, and lacks two addresses. The runtime's module data has all three.
	for _, name := range []string{".go.module", ".noptrdata"} {
		section := file.Section(name)
		if t := findModule(file, file.Raw(section)); t != nil {
			return t
		}
		if t := findModule(file, file.WithPointers(section)); t != nil {
			return t
		}
	}
	return nil
}

// findModule looks for a pointer to the table's header, followed by one to the names just after it.
func findModule(file *elf.File, data []byte) *Table {
	const longestHeader = 256
	for ; len(data) >= 2*file.WordSize; data = data[file.WordSize:] {
		word := func(i int) uint64 {
			c := cursor.At(data, uint64(i*file.WordSize))
			return c.Uint(file.WordSize)
		}
		if header := word(0); header != 0 && word(1)-header-1 < longestHeader {
			if t := parseHeader(file.BytesAt(header), file.WordSize); t != nil {
				t.readModule(file, word)
				return t
			}
		}
	}
	return nil
}

func parseHeader(data []byte, wordSize int) *Table {
	c := cursor.New(data)
	magic := c.U32()
	padding := c.U16()
	quantum := c.U8()
	pointerSize := c.U8()
	if magic != magic118 && magic != magic120 || padding != 0 || quantum == 0 || int(pointerSize) != wordSize {
		return nil
	}
	t := &Table{before120: magic == magic118, quantum: uint32(quantum)}
	count := c.Uint(wordSize)
	c.Skip(2 * uint64(wordSize)) // number of files, start of text
	for _, part := range []*[]byte{&t.names, &t.units, &t.files, &t.values, &t.functions} {
		from := cursor.At(data, c.Uint(wordSize))
		*part = from.Rest()
	}
	if count >= uint64(len(t.functions)/8) {
		return nil
	}
	t.count = int(count)
	t.decoded = make([]atomic.Pointer[positions], count)
	return t
}

// readModule takes fields of runtime.moduledata by their position.
func (t *Table) readModule(file *elf.File, word func(int) uint64) {
	const (
		textField        = 22
		funcDataField118 = 38
		funcDataField120 = 40
		lastToTry        = 50
	)
	field := funcDataField120
	if t.before120 {
		field = funcDataField118
	}
	// From Go 1.26 on the field moves, but the end of the table comes right after it.
	if section := file.Section(".gopclntab"); section != nil {
		for next := funcDataField120 + 1; next <= lastToTry; next++ {
			if word(next) == section.Address+section.Size && section.Contains(word(next-1)) {
				field = next - 1
				break
			}
		}
	}
	t.text = word(textField)
	t.funcData = file.BytesAt(word(field))
}
