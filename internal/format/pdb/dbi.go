package pdb

import (
	debugpe "debug/pe"
	"errors"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/interval"
)

const dbiHeaderSize = 64

// Places in the DBI stream's list of optional streams.
const (
	optionalToSource       = 3
	optionalFromSource     = 4
	optionalSections       = 5
	optionalSourceSections = 10
)

var errDamaged = errors.New("the PDB's DBI stream is damaged")

// A dbiHeader has the numbers of two streams, and the sizes of the parts that follow it.
type dbiHeader struct {
	publicsStream, recordsStream uint16
	machine                      uint16

	modulesSize, contributionsSize, unusedSize, optionalSize uint64
}

func readDBIHeader(dbi stream) (h dbiHeader, ok bool) {
	const start = 16
	c := dbi.at(start, dbiHeaderSize-start)
	h.publicsStream = c.U16()
	c.Skip(2) // the linker's version
	h.recordsStream = c.U16()
	c.Skip(2) // more of that version
	h.modulesSize = uint64(c.U32())
	h.contributionsSize = uint64(c.U32())
	h.unusedSize = uint64(c.U32() + c.U32() + c.U32()) // the maps of sections, source files and type servers
	c.Skip(4)                                          // the index of a type server
	h.optionalSize = uint64(c.U32())
	h.unusedSize += uint64(c.U32()) // the data for edit-and-continue
	c.Skip(2)                       // flags
	h.machine = c.U16()
	return h, !c.Failed()
}

// Load reads the list of object files and what each contributes. It must come before any look-up.
func (f *File) Load() error {
	dbi := f.stream(streamDBI)
	h, ok := readDBIHeader(dbi)
	contributionsAt := dbiHeaderSize + h.modulesSize
	optionalAt := contributionsAt + h.contributionsSize + h.unusedSize
	if !ok || optionalAt+h.optionalSize > dbi.size {
		return errDamaged
	}
	f.WordSize = 8
	if h.machine == debugpe.IMAGE_FILE_MACHINE_I386 {
		f.WordSize = 4
	}
	f.readOptionalStreams(dbi.read(optionalAt, h.optionalSize))
	if !f.readModules(dbi.at(dbiHeaderSize, h.modulesSize), uint64(len(dbi.file))) {
		return errDamaged
	}
	if !f.readContributions(dbi.at(contributionsAt, h.contributionsSize)) || len(f.sourceSections) == 0 {
		return errDamaged
	}
	f.names = f.namedStream("/names")
	f.types = f.typeTable(streamTypes)
	f.ids = f.typeTable(streamIDs)
	f.publics = f.readPublics(f.stream(uint32(h.publicsStream)), f.stream(uint32(h.recordsStream)))
	return nil
}

func (f *File) readOptionalStreams(list []byte) {
	contents := func(place uint64) []byte {
		c := cursor.At(list, 2*place)
		number := c.U16()
		if c.Failed() {
			return nil
		}
		return f.stream(uint32(number)).all()
	}
	f.Sections = pe.Sections(contents(optionalSections))
	f.toSource = contents(optionalToSource)
	f.fromSource = contents(optionalFromSource)
	f.sourceSections = f.Sections
	if f.toSource != nil {
		f.sourceSections = pe.Sections(contents(optionalSourceSections))
	}
}

// readModules reports whether the list is sound. It reads nothing of the modules themselves.
func (f *File) readModules(c cursor.Cursor, fileSize uint64) bool {
	var total uint64 // beyond the file's size, modules share pages, which each would copy
	for c.More() {
		c.Skip(34) // its first contribution, and flags
		data := f.stream(uint32(c.U16()))
		symbolsSize := uint64(c.U32())
		oldLinesSize := uint64(c.U32())
		linesSize := uint64(c.U32())
		c.Skip(16)  // about its source files
		c.CString() // its name
		c.CString() // its library's name
		c.Skip(padding(&c))
		total += data.size
		if symbolsSize+oldLinesSize+linesSize > data.size || total > fileSize {
			return false
		}
		f.modules = append(f.modules, sync.OnceValues(func() (*module, error) {
			return f.readModule(data.read(0, symbolsSize), data.read(symbolsSize+oldLinesSize, linesSize))
		}))
	}
	return !c.Failed()
}

// contributionSizes has the size of an entry for each version of the list.
var contributionSizes = map[uint32]uint64{0xeffe0000 + 19970605: 28, 0xeffe0000 + 20140516: 32}

// readContributions keeps those that are code, and reports whether the list is sound.
func (f *File) readContributions(c cursor.Cursor) bool {
	const codeFlags = debugpe.IMAGE_SCN_CNT_CODE | debugpe.IMAGE_SCN_MEM_EXECUTE
	if !c.More() {
		return true
	}
	size, ok := contributionSizes[c.U32()]
	if !ok {
		return false
	}
	var entries []interval.Entry[uint16]
	for c.More() {
		entry := c.Sub(size)
		section := entry.U16()
		entry.Skip(2) // padding
		start := f.address(section, entry.U32())
		end := start + uint64(entry.U32())
		flags := entry.U32()
		module := entry.U16()
		if flags&codeFlags == 0 || start == 0 {
			continue
		}
		if int(module) >= len(f.modules) {
			return false
		}
		entries = append(entries, interval.Entry[uint16]{Start: start, End: end, Value: module})
	}
	f.contributions = interval.NewIndex(entries)
	return !c.Failed()
}
