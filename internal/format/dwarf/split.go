package dwarf

import (
	"fmt"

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

// findSplitUnit returns u itself if it is whole, and also, with an error, if its other half is missing.
func (u *unit) findSplitUnit() (*unit, error) {
	if !u.root.has(slotSplitName) {
		return u, nil
	}
	name := u.rootPath(slotSplitName)
	if u.data.OpenSplit != nil {
		for file := range u.data.OpenSplit(u.rootPath(slotCompDir), name) {
			if split := u.splitUnitIn(file.partFor(u.splitID)); split != nil {
				return split, nil
			}
		}
	}
	return u, &MissingError{name}
}

func (u *unit) splitUnitIn(file SplitFile) *unit {
	sections := u.data.Sections // addresses and old range lists stay in the main file
	sections.Info, sections.Abbrev, sections.Str, sections.StrOffsets, sections.Rnglists = file.Info, file.Abbrev, file.Str, file.StrOffsets, file.Rnglists
	sections.AwaitInfo, sections.Aranges = nil, nil
	d := New(sections)
	for _, offset := range d.unitStarts(uint64(len(d.Info))) {
		split, err := d.unitAt(offset)
		if err != nil || split.splitID != u.splitID {
			continue
		}
		split.base, split.addrBase, split.rangesBase, split.lines = u.base, u.addrBase, u.root.number(slotSplitRangesBase), u.lines
		return split
	}
	return nil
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
