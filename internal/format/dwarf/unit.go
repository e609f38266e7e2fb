package dwarf

import (
	"fmt"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/interval"
)

// longestInitialLength is the most bytes that the length at the start of a unit takes.
const longestInitialLength = 12

// Unit types, DW_UT_*.
const (
	unitType      = 2
	unitSkeleton  = 4
	unitSplit     = 5
	unitSplitType = 6
)

// A unit is a compilation unit. Its fields are immutable once open has returned.
type unit struct {
	data   *Data
	offset uint64
	open   func() error

	encoding
	info     []byte // .debug_info up to the unit's end
	abbrevs  *abbrevTable
	root     entry
	children uint64 // offset of the root's first child
	base     uint64 // address that range lists start from
	splitID  uint64 // pairs the two halves of a split unit
	// Where its parts of the shared sections start.
	addrBase, strOffsetsBase, rnglistsBase, rangesBase uint64

	functions       func() (interval.Index[*function], error)
	nestedFunctions func() (interval.Index[*function], error)
	lines           func() (*lineTable, error)
	body            func() (*unit, error) // the unit that has the functions: this one, or its split half

	families, scopedNames sync.Map // by the offset of an entry; only local C++ functions need them
}

func newUnit(d *Data, offset uint64) *unit {
	u := &unit{data: d, offset: offset}
	u.open = sync.OnceValue(u.readHeader)
	u.functions = sync.OnceValues(func() (interval.Index[*function], error) { return u.listFunctions(true) })
	u.nestedFunctions = sync.OnceValues(func() (interval.Index[*function], error) { return u.listFunctions(false) })
	u.lines = sync.OnceValues(u.readLines)
	u.body = sync.OnceValues(u.findSplitUnit)
	return u
}

func isAddressSize(size int) bool { return size == 4 || size == 8 }

func (u *unit) readHeader() (err error) {
	u.data.await(u.offset + longestInitialLength)
	section := cursor.At(u.data.Info, u.offset)
	length, offsetSize := section.InitialLength()
	c := section.Sub(length)
	u.data.await(uint64(section.Pos()))
	u.info = u.data.Info[:section.Pos()]
	u.offsetSize = offsetSize

	kind, abbrevOffset := u.readHeaderFields(&c)
	if err := c.Err(".debug_info"); err != nil {
		return err
	}
	if u.version < 2 || u.version > 5 || !isAddressSize(u.addressSize) {
		return fmt.Errorf(".debug_info+%#x: unsupported version %d or address size %d",
			u.offset, u.version, u.addressSize)
	}
	if u.abbrevs, err = u.data.abbrevTable(abbrevKey{abbrevOffset, u.encoding}); err != nil {
		return err
	}
	if c, err = u.entryAt(uint64(c.Pos()), &u.root); err != nil {
		return err
	}
	u.children = uint64(c.Pos())
	u.splitID |= u.root.number(slotSplitID) // before DWARF 5 it is an attribute
	u.findBases(kind)
	return nil
}

// readHeaderFields reads what follows the unit's length. Before DWARF 5 the kind is 0.
func (u *unit) readHeaderFields(c *cursor.Cursor) (kind uint8, abbrevOffset uint64) {
	u.version = c.U16()
	u.splitID = 0
	if u.version < 5 {
		abbrevOffset = c.Uint(u.offsetSize)
		u.addressSize = int(c.U8())
		return 0, abbrevOffset
	}
	kind = c.U8()
	u.addressSize = int(c.U8())
	abbrevOffset = c.Uint(u.offsetSize)
	switch kind {
	case unitSkeleton, unitSplit:
		u.splitID = c.U64()
	case unitType, unitSplitType:
		c.Skip(8 + uint64(u.offsetSize)) // the type's signature and offset
	}
	return kind, abbrevOffset
}

// findBases notes what the unit's indices and ranges count from.
func (u *unit) findBases(kind uint8) {
	u.addrBase = u.root.number(slotAddrBase)
	u.strOffsetsBase = u.root.number(slotStrOffsetsBase)
	u.rnglistsBase = u.root.number(slotRnglistsBase)
	if kind == unitSplit { // its tables come first in their sections, after a header
		u.strOffsetsBase = uint64(2 * u.offsetSize)
		u.rnglistsBase = u.strOffsetsBase + 4
	}
	u.base = 0
	if u.root.has(slotLowPC) {
		u.base = u.address(u.root.values[slotLowPC])
	}
}
