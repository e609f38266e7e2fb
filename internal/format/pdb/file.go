// Package pdb reads Microsoft's program databases in place, one object file's part at a time.
// Addresses count from the image's base.
package pdb

import (
	"cmp"
	debugpe "debug/pe"
	"encoding/binary"
	"errors"
	"sort"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/interval"
)

// The streams that have fixed numbers.
const (
	streamInfo = iota + 1
	streamTypes
	streamDBI
	streamIDs
)

// Places in the DBI stream's list of optional streams.
const (
	optionalToSource, optionalFromSource     = 3, 4
	optionalSections, optionalSourceSections = 5, 10
)

const dbiHeaderSize = 64

// A File is an opened PDB. Goroutines may share it once it is loaded.
type File struct {
	WordSize int
	Sections []pe.Section
	// Origins makes Lookup give the file in which each function begins. That tells static functions
	// of one name apart. All functions get it, as a PDB does not say whether an inlined one is static.
	Origins bool

	streams      []stream
	guid         []byte
	age, infoAge uint32

	// An image that was rearranged after linking has maps to and from the addresses that the symbols use.
	sourceSections       []pe.Section
	toSource, fromSource []byte

	modules       []func() (*module, error)
	contributions interval.Index[uint16] // of modules, to the code
	names         stream
	types, ids    typeTable
	publics       publics
	functionNames sync.Map // by id
}

func (f *File) stream(number uint32) stream {
	if uint64(number) >= uint64(len(f.streams)) {
		return stream{}
	}
	return f.streams[number]
}

// Open reads no more than the identity.
func Open(data []byte) (f *File, err error) {
	f = &File{}
	if f.streams, err = readStreams(data); err != nil {
		return nil, err
	}
	info, dbi := f.stream(streamInfo).at(8, 4+guidSize), f.stream(streamDBI).at(8, 4)
	f.infoAge, f.guid, f.age = info.U32(), info.Bytes(guidSize), dbi.U32()
	return f, info.Err("the PDB's information stream")
}

var errDamaged = errors.New("the PDB's DBI stream is damaged")

// Load reads the list of object files and what each contributes. It must come before any look-up.
func (f *File) Load() error {
	dbi := f.stream(streamDBI)
	header, at := dbi.at(16, dbiHeaderSize-16), uint64(dbiHeaderSize)
	publics, _, records, _ := header.U16(), header.U16(), header.U16(), header.U16()
	next := func(size uint32) (start, length uint64) {
		at += uint64(size)
		return at - uint64(size), uint64(size)
	}
	modules, contributions := dbi.at(next(header.U32())), dbi.at(next(header.U32()))
	next(header.U32() + header.U32() + header.U32()) // the maps of sections, source files and type servers
	_, optionalSize := header.U32(), header.U32()
	next(header.U32())
	optionalList := dbi.read(next(optionalSize))
	if header.Skip(2); header.Failed() || at > dbi.size {
		return errDamaged
	}
	if f.WordSize = 8; header.U16() == debugpe.IMAGE_FILE_MACHINE_I386 {
		f.WordSize = 4
	}
	optional := func(place uint64) []byte {
		c := cursor.At(optionalList, 2*place)
		if number := c.U16(); !c.Failed() {
			return f.stream(uint32(number)).all()
		}
		return nil
	}
	f.Sections, f.toSource, f.fromSource = pe.Sections(optional(optionalSections)), optional(optionalToSource), optional(optionalFromSource)
	if f.sourceSections = f.Sections; f.toSource != nil {
		f.sourceSections = pe.Sections(optional(optionalSourceSections))
	}
	if !f.readModules(modules, uint64(len(dbi.file))) || !f.readContributions(contributions) || len(f.sourceSections) == 0 {
		return errDamaged
	}
	f.names, f.types, f.ids = f.namedStream("/names"), f.typeTable(streamTypes), f.typeTable(streamIDs)
	f.publics = f.readPublics(f.stream(uint32(publics)), f.stream(uint32(records)))
	return nil
}

func (f *File) readModules(c cursor.Cursor, fileSize uint64) bool {
	var total uint64 // beyond the file's size, modules share pages, which each would copy
	for c.More() {
		c.Skip(34)
		data, symbolsSize, oldLinesSize, linesSize := f.stream(uint32(c.U16())), uint64(c.U32()), uint64(c.U32()), uint64(c.U32())
		c.Skip(16)
		c.CString()
		c.CString()
		c.Skip(-uint64(c.Pos()) % 4)
		if total += data.size; symbolsSize+oldLinesSize+linesSize > data.size || total > fileSize {
			return false
		}
		f.modules = append(f.modules, sync.OnceValues(func() (*module, error) {
			return f.readModule(data.read(0, symbolsSize), data.read(symbolsSize+oldLinesSize, linesSize))
		}))
	}
	return !c.Failed()
}

func (f *File) readContributions(c cursor.Cursor) bool {
	if !c.More() {
		return true
	}
	const versionBase = 0xeffe0000
	size := map[uint32]uint64{versionBase + 19970605: 28, versionBase + 20140516: 32}[c.U32()]
	var entries []interval.Entry[uint16]
	for size > 0 && c.More() {
		entry := c.Sub(size)
		section, _, offset, length, flags, module := entry.U16(), entry.U16(), entry.U32(), entry.U32(), entry.U32(), entry.U16()
		if start := f.address(section, offset); flags&(debugpe.IMAGE_SCN_CNT_CODE|debugpe.IMAGE_SCN_MEM_EXECUTE) != 0 && start != 0 {
			if int(module) >= len(f.modules) {
				return false
			}
			entries = append(entries, interval.Entry[uint16]{Start: start, End: start + uint64(length), Value: module})
		}
	}
	f.contributions = interval.NewIndex(entries)
	return size > 0 && !c.Failed()
}

func (f *File) namedStream(name string) stream {
	c := cursor.At(f.stream(streamInfo).all(), 12+guidSize)
	names, count, _ := c.Bytes(uint64(c.U32())), c.U32(), c.U32()
	c.Array(uint64(c.U32()), 4) // the hash table's used and deleted slots
	c.Array(uint64(c.U32()), 4)
	for ; count > 0 && c.More(); count-- {
		if at, number := c.U32(), c.U32(); string(cursor.StringAt(names, uint64(at))) == name {
			return f.stream(number)
		}
	}
	return stream{}
}

// path returns a string of the table of names.
func (f *File) path(offset uint32) string {
	const headerSize = 12
	at := min(uint64(offset)+headerSize, f.names.size)
	const usual = 256 // reading more would often mean joining two pages
	data := f.names.read(at, min(usual, f.names.size-at))
	if len(cursor.UntilNUL(data)) == usual {
		data = f.names.read(at, min(cursor.MaxPath+1, f.names.size-at))
	}
	return cursor.PathAt(data, 0)
}

// address returns 0 for what the linker discarded.
func (f *File) address(section uint16, offset uint32) uint64 {
	if section == 0 || int(section) > len(f.sourceSections) {
		return 0
	}
	return uint64(f.sourceSections[section-1].Address) + uint64(offset)
}

// translate applies a map of pairs of addresses, if there is one. It gives 0 for code that has no counterpart.
func translate(pairs []byte, address uint64) uint64 {
	word := func(i int) uint64 { return uint64(binary.LittleEndian.Uint32(pairs[4*i:])) }
	after := sort.Search(len(pairs)/8, func(i int) bool { return word(2*i) > address })
	switch {
	case pairs == nil:
		return address
	case after == 0 || word(2*after-1) == 0:
		return 0
	}
	return word(2*after-1) + address - word(2*after-2)
}

// moduleAt returns the object file that the code at a source address came from, and where that piece starts.
func (f *File) moduleAt(address uint64) (m *module, start uint64, err error) {
	if c := f.contributions.Last(address); c != nil {
		m, err = f.modules[c.Value]()
		start = c.Start
	}
	return cmp.Or(m, noModule), start, err
}
