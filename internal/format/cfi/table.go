// Package cfi reads DWARF call frame information, from .eh_frame or .debug_frame, in place.
package cfi

import (
	"encoding/binary"
	"errors"
	"sort"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// Errors that callers tell apart.
var (
	ErrNoEntry     = errors.New("no frame description covers the address")
	ErrUnsupported = errors.New("unsupported call frame information")
)

// A Section is bytes together with the address they are loaded at.
type Section struct {
	Data    []byte
	Address uint64
}

// A Table is one section of frame descriptions. Goroutines may share it.
type Table struct {
	Section
	name     string
	isEH     bool
	wordSize int
	search   Section // the sorted pairs of .eh_frame_hdr, with the address they are relative to
	lowest   uint64  // descriptions below this belong to discarded code

	scanOnce sync.Once
	scanned  interval.Index[int] // offsets of descriptions, for tables without search pairs
}

// NewDebugFrame returns the table of a .debug_frame section.
func NewDebugFrame(data []byte, wordSize int, lowestCode uint64) *Table {
	return &Table{Section: Section{Data: data}, name: ".debug_frame", wordSize: wordSize, lowest: lowestCode}
}

// NewEHFrame returns the table of an .eh_frame section. The header may be empty.
func NewEHFrame(frame, header Section, wordSize int) *Table {
	t := &Table{Section: frame, name: ".eh_frame", isEH: true, wordSize: wordSize}
	_, pairs := parseHeader(header, wordSize)
	t.search = Section{Data: pairs, Address: header.Address}
	return t
}

// FrameAddress returns where an .eh_frame_hdr says that .eh_frame is.
func FrameAddress(header Section, wordSize int) uint64 {
	address, _ := parseHeader(header, wordSize)
	return address
}

func parseHeader(header Section, wordSize int) (frame uint64, pairs []byte) {
	c := cursor.New(header.Data)
	version := c.U8()
	frameEncoding := c.U8()
	countEncoding := c.U8()
	pairEncoding := c.U8()
	frame = readPointer(&c, frameEncoding, header.Address, wordSize)
	count := readPointer(&c, countEncoding, header.Address, wordSize)
	if version != 1 || pairEncoding != peDataRelative|peSigned4 {
		return frame, nil
	}
	return frame, c.Array(count, 8)
}

// find reads the description that covers pc.
func (t *Table) find(pc uint64, d *description) error {
	if len(t.search.Data) > 0 {
		offset, ok := t.lastListed(pc)
		if !ok {
			return ErrNoEntry
		}
		if err := t.parse(offset, d); err != nil || d.covers(pc) {
			return err
		}
		if !d.isEmpty() {
			return ErrNoEntry
		}
		if t.findAfterEmpty(pc, d) {
			return nil
		}
	}
	t.scanOnce.Do(t.scan)
	if entry := t.scanned.Last(pc); entry != nil {
		return t.parse(uint64(entry.Value), d)
	}
	return ErrNoEntry
}

// findAfterEmpty reads on from the description of a function without instructions. That shares its address with
// the next function, and lld lists only one of the two. The other mostly follows it, which spares a scan.
func (t *Table) findAfterEmpty(pc uint64, d *description) bool {
	const maxEmpty = 64
	for n := 0; n < maxEmpty && d.isEmpty(); n++ {
		next := uint64(d.program.Pos() + d.program.Len())
		if t.parse(next, d) != nil {
			return false
		}
		if d.covers(pc) {
			return true
		}
	}
	return false
}

// lastListed returns the offset of the last description that starts no later than pc, by the search pairs.
func (t *Table) lastListed(pc uint64) (offset uint64, ok bool) {
	pairs := t.search.Data
	field := func(at int) uint64 {
		return t.wrap(t.search.Address + uint64(int32(binary.LittleEndian.Uint32(pairs[at:]))))
	}
	after := sort.Search(len(pairs)/8, func(i int) bool { return field(8*i) > pc })
	if after == 0 {
		return 0, false
	}
	return field(8*after-4) - t.Address, true
}

// LastEntry returns the code of the description that covers pc, or else of the last one before it.
func (t *Table) LastEntry(pc uint64) (start, end uint64, ok bool) {
	var d description
	if t.find(pc, &d) == nil {
		return d.start, d.end, true
	}
	if offset, listed := t.lastListed(pc); listed {
		err := t.parse(offset, &d)
		return d.start, d.end, err == nil
	}
	if len(t.search.Data) > 0 {
		return 0, 0, false
	}
	entries := t.scanned.Entries() // find has scanned
	after := sort.Search(len(entries), func(i int) bool { return entries[i].Start > pc })
	if after == 0 {
		return 0, 0, false
	}
	return entries[after-1].Start, entries[after-1].End, true
}

func (t *Table) wrap(address uint64) uint64 {
	if t.wordSize == 4 {
		return uint64(uint32(address))
	}
	return address
}

func (t *Table) scan() {
	entries := make([]interval.Entry[int], 0, len(t.search.Data)/8)
	var d description // carries the last CIE along, as neighbours share theirs
	for c := cursor.New(t.Data); c.More(); {
		offset := c.Pos()
		length, _ := c.InitialLength()
		c.Skip(length)
		if length > 0 && t.parse(uint64(offset), &d) == nil && d.start >= t.lowest && d.start < d.end {
			entries = append(entries, interval.Entry[int]{Start: d.start, End: d.end, Value: offset})
		}
	}
	t.scanned = interval.NewIndex(entries)
}
