package pdb

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

const magic = "Microsoft C/C++ MSF 7.00\r\n\x1aDS\x00\x00\x00"

// ErrNotPDB reports a file of another kind.
var ErrNotPDB = errors.New("not a PDB")

// A stream is a file within the PDB, scattered over its pages.
type stream struct {
	file           []byte
	pages          []byte // their numbers, 4 bytes each
	pageSize, size uint64
}

// fileOffset returns where a byte of the stream lies in the file.
func (s *stream) fileOffset(at uint64) uint64 {
	page := binary.LittleEndian.Uint32(s.pages[at/s.pageSize*4:])
	return uint64(page)*s.pageSize + at%s.pageSize
}

// read returns a part of the stream, or nil if there is no such part. It copies only what is scattered.
func (s stream) read(at, size uint64) []byte {
	if at > s.size || size > s.size-at {
		return nil
	}
	var joined []byte
	for end := at + size; at < end; {
		start := s.fileOffset(at)
		next := (at/s.pageSize + 1) * s.pageSize
		for next < end && s.fileOffset(next) == start+next-at {
			next += s.pageSize
		}
		run, ok := cursor.Slice(s.file, start, min(next, end)-at)
		if !ok || uint64(len(run)) == size {
			return run
		}
		if joined == nil {
			joined = make([]byte, 0, size)
		}
		joined = append(joined, run...)
		at = next
	}
	return joined
}

func (s stream) all() []byte { return s.read(0, s.size) }

func (s stream) at(at, size uint64) cursor.Cursor { return cursor.New(s.read(at, size)) }

// record returns the kind and the body of the symbol or type at an offset.
func (s stream) record(at uint64) (kind uint16, body cursor.Cursor) {
	body = s.at(at, 2)
	size := uint64(body.U16())
	body = s.at(at+2, size)
	kind = body.U16()
	return kind, body
}

// padding returns the distance to the next multiple of four, at which records start.
func padding(c *cursor.Cursor) uint64 { return -uint64(c.Pos()) % 4 }

// readStreams reads the directory, which lists the size and the pages of each stream.
func readStreams(file []byte) ([]stream, error) {
	if !bytes.HasPrefix(file, []byte(magic)) {
		return nil, ErrNotPDB
	}
	c := cursor.At(file, uint64(len(magic)))
	pageSize := uint64(c.U32())
	c.Skip(4) // the map of free pages
	pageCount := uint64(c.U32())
	directorySize := uint64(c.U32())
	c.Skip(4) // reserved
	if pageSize < 512 || pageSize > 1<<16 || pageSize&(pageSize-1) != 0 {
		return nil, fmt.Errorf("a PDB with pages of %d bytes", pageSize)
	}
	if pageCount*pageSize > uint64(len(file)) {
		return nil, fmt.Errorf("the PDB is cut off after %d of %d bytes", len(file), pageCount*pageSize)
	}
	listSize := func(size uint64) uint64 { return 4 * ((size + pageSize - 1) / pageSize) }
	listed := func(list *cursor.Cursor, size uint64) stream {
		pages := list.Bytes(listSize(size))
		if size > uint64(len(file)) || list.Failed() {
			list.Fail()
			return stream{}
		}
		return stream{file, pages, pageSize, size}
	}
	// The header lists the pages that list the pages of the directory.
	directoryPages := cursor.New(listed(&c, listSize(directorySize)).all())
	directory := cursor.New(listed(&directoryPages, directorySize).all())
	sizes := cursor.New(directory.Array(uint64(directory.U32()), 4))
	streams := make([]stream, sizes.Len()/4)
	for i := range streams {
		const deleted = 1<<32 - 1
		if size := sizes.U32(); size != deleted {
			streams[i] = listed(&directory, uint64(size))
		}
	}
	return streams, directory.Err("the PDB's directory")
}
