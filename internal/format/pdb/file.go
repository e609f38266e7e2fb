// Package pdb reads Microsoft's program databases in place, one object file's part at a time.
// Addresses count from the base of the image, which is the executable or DLL that the PDB describes.
//
// A PDB is a small file system whose files, the streams, have numbers. The DBI (debug information) stream lists the
// modules, one for each object file, and the contributions, which are the ranges of the image that each supplied.
// A module's own stream has its procedures, inlined calls and lines.
package pdb

import (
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

// A File is an opened PDB. Goroutines may share it once it is loaded.
type File struct {
	WordSize int
	Sections []pe.Section
	// Origins makes Lookup give the file in which each function begins. That tells static functions
	// of one name apart. All functions get it, as a PDB does not say whether an inlined one is static.
	Origins bool

	streams      []stream
	guid         []byte
	age, infoAge uint32 // how often the PDB was written, by the DBI stream and by the information stream

	// An image that was rearranged after linking has maps to and from the source addresses,
	// which are those that the symbols use.
	sourceSections       []pe.Section
	toSource, fromSource pairTable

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
func Open(data []byte) (*File, error) {
	streams, err := readStreams(data)
	if err != nil {
		return nil, err
	}
	f := &File{streams: streams}
	info := f.stream(streamInfo).at(8, 4+guidSize)
	f.infoAge = info.U32()
	f.guid = info.Bytes(guidSize)
	dbi := f.stream(streamDBI).at(8, 4)
	f.age = dbi.U32()
	return f, info.Err("the PDB's information stream")
}

// namedStream finds a stream that has no fixed number, in the information stream's hash table.
func (f *File) namedStream(name string) stream {
	c := cursor.At(f.stream(streamInfo).all(), 12+guidSize)
	names := c.Bytes(uint64(c.U32()))
	count := c.U32()
	c.Skip(4)                   // the table's capacity
	c.Array(uint64(c.U32()), 4) // its used slots
	c.Array(uint64(c.U32()), 4) // its deleted slots
	for ; count > 0 && c.More(); count-- {
		nameAt := c.U32()
		number := c.U32()
		if string(cursor.StringAt(names, uint64(nameAt))) == name {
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
