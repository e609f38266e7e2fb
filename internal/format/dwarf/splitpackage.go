package dwarf

import (
	"github.com/stackloom/stackloom/internal/format/cursor"
)

// The kinds of section in a package's index, DW_SECT_*.
const (
	sectionInfo       = 1
	sectionAbbrev     = 3
	sectionStrOffsets = 6
	sectionRnglists   = 8 // in version 5 only
)

// A packageIndex says which part of each section of a .dwp file belongs to a unit; see DWARF 5, section 7.3.5.
// A hash table leads from the unit's id to a row of two tables, which have a column for each section.
type packageIndex struct {
	version          uint16
	columns, buckets uint64
	ids, rows        []byte // by bucket
	kinds            []byte // by column
	offsets, sizes   []byte // by row and column
}

func readPackageIndex(data []byte) (x packageIndex, ok bool) {
	c := cursor.New(data)
	x.version = uint16(c.U32())
	x.columns = uint64(c.U32())
	units := uint64(c.U32())
	x.buckets = uint64(c.U32())
	x.ids = c.Array(x.buckets, 8)
	x.rows = c.Array(x.buckets, 4)
	x.kinds = c.Array(x.columns, 4)
	x.offsets = c.Array(units*x.columns, 4)
	x.sizes = c.Array(units*x.columns, 4)
	return x, !c.Failed()
}

// element returns a number of a table, or 0 beyond its end.
func element(table []byte, index uint64, size int) uint64 {
	c := cursor.At(table, index*uint64(size))
	return c.Uint(size)
}

// rowOf returns the row of a unit, counting from 1, or 0 if there is none.
func (x *packageIndex) rowOf(id uint64) uint64 {
	stride := id>>32 | 1
	for try := range x.buckets {
		bucket := (id + try*stride) & (x.buckets - 1)
		row := element(x.rows, bucket, 4)
		if row == 0 || element(x.ids, bucket, 8) == id {
			return row
		}
	}
	return 0
}

// cut returns the part of a section that one cell of the tables describes.
func (x *packageIndex) cut(section []byte, cell uint64) []byte {
	part, _ := cursor.Slice(section, element(x.offsets, cell, 4), element(x.sizes, cell, 4))
	return part
}

// partFor returns what a file has for one unit. A .dwo file is returned whole.
func (f *SplitFile) partFor(id uint64) SplitFile {
	if f.Index == nil {
		return *f
	}
	part := SplitFile{Str: f.Str}
	x, ok := readPackageIndex(f.Index)
	if !ok {
		return part
	}
	row := x.rowOf(id)
	if row == 0 {
		return part
	}
	for column := range x.columns {
		cell := (row-1)*x.columns + column
		switch element(x.kinds, column, 4) {
		case sectionInfo:
			part.Info = x.cut(f.Info, cell)
		case sectionAbbrev:
			part.Abbrev = x.cut(f.Abbrev, cell)
		case sectionStrOffsets:
			part.StrOffsets = x.cut(f.StrOffsets, cell)
		case sectionRnglists:
			if x.version == 5 {
				part.Rnglists = x.cut(f.Rnglists, cell)
			}
		}
	}
	return part
}
