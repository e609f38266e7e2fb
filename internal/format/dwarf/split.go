package dwarf

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// A SplitFile is the sections of a .dwo file or, with an Index, of a .dwp package.
type SplitFile struct {
	Info, Abbrev, Str, StrOffsets, Rnglists, Index []byte
}

// A MissingError reports a split unit that no file at hand holds.
type MissingError struct{ Name string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s is missing or of another build", e.Name)
}

var errSharedSplitUnit = errors.New("too many skeleton units have the same id")

// findSplitUnit returns u itself if it is whole, and also, with an error, if its other half is missing.
func (u *unit) findSplitUnit() (*unit, error) {
	if !u.root.has(slotSplitName) {
		return u, nil
	}
	name := u.rootPath(slotSplitName)
	if u.data.OpenSplit == nil {
		return u, &MissingError{name}
	}
	for file := range u.data.OpenSplit(u.rootPath(slotCompDir), name) {
		reader := u.data.splitReaderOf(file.partFor(u.splitID))
		if offset, ok := reader.offsets()[u.splitID]; ok {
			return reader.otherHalfOf(u, offset)
		}
	}
	return u, &MissingError{name}
}

// A splitReader reads a .dwo file, or one part of a package, for all the skeleton units that refer to it.
type splitReader struct {
	data      *Data
	offsets   func() map[uint64]uint64 // of its units, by id
	unitReads budget
}

// A splitKey says where the sections of a SplitFile lie in memory.
type splitKey [5]struct {
	start  *byte
	length int
}

func (f *SplitFile) key() (key splitKey) {
	for i, section := range [...][]byte{f.Info, f.Abbrev, f.Str, f.StrOffsets, f.Rnglists} {
		if len(section) > 0 {
			key[i].start = &section[0]
			key[i].length = len(section)
		}
	}
	return key
}

func (d *Data) splitReaderOf(file SplitFile) *splitReader {
	stored, ok := d.splitReaders.Load(file.key())
	if !ok {
		stored, _ = d.splitReaders.LoadOrStore(file.key(), newSplitReader(d.Sections, file))
	}
	reader, _ := stored.(*splitReader)
	return reader
}

// newSplitReader takes addresses and old range lists from the sections of the main file.
func newSplitReader(sections Sections, file SplitFile) *splitReader {
	sections.Info = file.Info
	sections.Abbrev = file.Abbrev
	sections.Str = file.Str
	sections.StrOffsets = file.StrOffsets
	sections.Rnglists = file.Rnglists
	sections.AwaitInfo = nil
	sections.Aranges = nil
	r := &splitReader{data: New(sections)}
	r.offsets = sync.OnceValue(r.listUnits)
	return r
}

func (r *splitReader) listUnits() map[uint64]uint64 {
	offsets := map[uint64]uint64{}
	u := &unit{data: r.data} // one for all, so that only units that are asked about take memory
	for _, offset := range slices.Backward(r.data.unitStarts(uint64(len(r.data.Info)))) {
		u.offset = offset
		if u.readHeader() == nil {
			offsets[u.splitID] = offset // the first of an id is the last to be stored
		}
	}
	return offsets
}

// otherHalfOf makes a unit for this skeleton alone: an object that is linked twice has one id at two addresses.
func (r *splitReader) otherHalfOf(skeleton *unit, offset uint64) (*unit, error) {
	if r.unitReads.exceeds(len(r.data.Info)) {
		return skeleton, errSharedSplitUnit
	}
	split := newUnit(r.data, offset)
	if err := split.open(); err != nil {
		return skeleton, err
	}
	r.unitReads.spend(len(split.info) - int(offset))
	split.base = skeleton.base
	split.addrBase = skeleton.addrBase
	split.rangesBase = skeleton.root.number(slotSplitRangesBase)
	split.lines = skeleton.lines
	return split, nil
}

// partFor cuts one unit's parts out of a package, by the hash table of DWARF 5, section 7.3.5.
func (f *SplitFile) partFor(id uint64) SplitFile {
	if f.Index == nil {
		return *f
	}
	c := cursor.New(f.Index)
	version, columns, units, slots := uint16(c.U32()), uint64(c.U32()), uint64(c.U32()), uint64(c.U32())
	ids, rows, kinds := c.Array(slots, 8), c.Array(slots, 4), cursor.New(c.Array(columns, 4))
	offsets, sizes := c.Array(units*columns, 4), c.Array(units*columns, 4)
	word := func(table []byte, i uint64, size int) uint64 {
		c := cursor.At(table, i*uint64(size))
		return c.Uint(size)
	}
	part := SplitFile{Str: f.Str}
	for slot, tries := id, slots; tries > 0 && !c.Failed(); slot, tries = slot+(id>>32|1), tries-1 {
		row := word(rows, slot&(slots-1), 4)
		if row == 0 {
			break
		}
		if word(ids, slot&(slots-1), 8) != id {
			continue
		}
		for cell := (row - 1) * columns; kinds.More(); cell++ {
			cut := func(section []byte) []byte {
				data, _ := cursor.Slice(section, word(offsets, cell, 4), word(sizes, cell, 4))
				return data
			}
			switch kind := kinds.U32(); { // DW_SECT_*
			case kind == 1:
				part.Info = cut(f.Info)
			case kind == 3:
				part.Abbrev = cut(f.Abbrev)
			case kind == 6:
				part.StrOffsets = cut(f.StrOffsets)
			case kind == 8 && version == 5:
				part.Rnglists = cut(f.Rnglists)
			}
		}
		break
	}
	return part
}
