package dwarf

import (
	"errors"
	"fmt"
	"slices"
	"sync"
)

// A split unit has two halves. Its skeleton, in the linked file, has the addresses and the line table.
// Its entries lie in a .dwo file beside the object file, or in a .dwp package of many such files.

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
