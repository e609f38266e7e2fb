package dwarf

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/interval"
)

const longestInitialLength = 12

// Unit types, DW_UT_*.
const (
	unitType      = 2
	unitSkeleton  = 4
	unitSplit     = 5
	unitSplitType = 6
)

var errBadReference = errors.New(".debug_info: reference to no entry")

// An entry is the attributes of one DIE. Only the slots that its abbrev has are set.
type entry struct {
	*abbrev
	values [slotCount]value
}

// number returns a constant or offset, or 0 if the entry lacks it.
func (e *entry) number(s slot) uint64 {
	if !e.has(s) {
		return 0
	}
	return e.values[s].n
}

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
	splitID  uint64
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
	u.lines, u.body = sync.OnceValues(u.readLines), sync.OnceValues(u.findSplitUnit)
	return u
}

func (u *unit) readHeader() (err error) {
	u.data.await(u.offset + longestInitialLength)
	section := cursor.At(u.data.Info, u.offset)
	length, offsetSize := section.InitialLength()
	c := section.Sub(length)
	u.data.await(uint64(section.Pos()))
	u.info, u.offsetSize, u.version = u.data.Info[:section.Pos()], offsetSize, c.U16()

	var abbrevOffset, splitID uint64
	var kind uint8
	if u.version < 5 {
		abbrevOffset, u.addressSize = c.Uint(offsetSize), int(c.U8())
	} else {
		kind = c.U8()
		u.addressSize, abbrevOffset = int(c.U8()), c.Uint(offsetSize)
		switch kind {
		case unitSkeleton, unitSplit:
			splitID = c.U64()
		case unitType, unitSplitType:
			c.Skip(8 + uint64(offsetSize))
		}
	}
	if err := c.Err(".debug_info"); err != nil {
		return err
	}
	if u.version < 2 || u.version > 5 || u.addressSize != 4 && u.addressSize != 8 {
		return fmt.Errorf(".debug_info+%#x: unsupported version %d or address size %d", u.offset, u.version, u.addressSize)
	}
	if u.abbrevs, err = u.data.abbrevTable(abbrevKey{abbrevOffset, u.encoding}); err != nil {
		return err
	}
	if c, err = u.entryAt(uint64(c.Pos()), &u.root); err != nil {
		return err
	}
	u.children, u.splitID = uint64(c.Pos()), splitID|u.root.number(slotSplitID)
	u.addrBase, u.strOffsetsBase, u.rnglistsBase = u.root.number(slotAddrBase), u.root.number(slotStrOffsetsBase), u.root.number(slotRnglistsBase)
	if kind == unitSplit { // its tables come first in their sections, after a header
		u.strOffsetsBase = uint64(2 * offsetSize)
		u.rnglistsBase = u.strOffsetsBase + 4
	}
	if u.base = 0; u.root.has(slotLowPC) {
		u.base = u.address(u.root.values[slotLowPC])
	}
	return nil
}

// next reads an entry's code. It returns nil at the end of a list of children, and fails c on an unknown code.
func (u *unit) next(c *cursor.Cursor) *abbrev {
	code := c.ULEB()
	if code == 0 {
		return nil
	}
	a := u.abbrevs.find(code)
	if a == nil {
		c.Fail()
	}
	return a
}

func (u *unit) readEntry(c *cursor.Cursor, a *abbrev, e *entry) {
	e.abbrev = a
	for _, f := range u.abbrevs.fields[a.first:a.end] {
		c.Skip(uint64(f.skip))
		v := value{form: f.form}
		switch f.size {
		case 4:
			v.n = uint64(c.U32())
		case 1:
			v.n = uint64(c.U8())
		case 8:
			v.n = c.U64()
		case 2:
			v.n = uint64(c.U16())
		case 0:
			v.n = uint64(f.implicit)
		default:
			v = u.read(c, f.form)
		}
		e.values[f.slot%slotCount] = v
	}
	c.Skip(uint64(a.tail))
}

// entryAt reads the entry at an offset of .debug_info and returns a cursor just past it.
func (u *unit) entryAt(offset uint64, e *entry) (cursor.Cursor, error) {
	c := cursor.At(u.info, offset)
	a := u.next(&c)
	if a == nil {
		return c, fmt.Errorf("%w at %#x", errBadReference, offset)
	}
	u.readEntry(&c, a, e)
	return c, c.Err(".debug_info")
}

func (u *unit) address(v value) uint64 {
	if !v.form.isAddressIndex() {
		return v.n
	}
	return u.indexedAddress(v.n)
}

func (u *unit) indexedAddress(index uint64) uint64 {
	c := cursor.At(u.data.Addr, u.addrBase+index*uint64(u.addressSize))
	return c.Uint(u.addressSize)
}

// locate returns the section and the offset of a string attribute that was read from the section inline.
func (u *unit) locate(v value, inline []byte) (section []byte, offset uint64) {
	switch {
	case v.form == formStrp:
		return u.data.Str, v.n
	case v.form == formString:
		return inline, v.n
	case v.form == formLineStrp:
		return u.data.LineStr, v.n
	case (v.form == formGNUStrpAlt || v.form == formStrpSup) && u.data.Supplement != nil:
		return u.data.Supplement.Str, v.n
	case v.form.isStringIndex():
		c := cursor.At(u.data.StrOffsets, u.strOffsetsBase+v.n*uint64(u.offsetSize))
		if offset := c.Uint(u.offsetSize); !c.Failed() {
			return u.data.Str, offset
		}
	}
	return nil, 0
}

// textOf returns a string attribute of an entry, or nil.
func (u *unit) textOf(e *entry, s slot) []byte {
	if !e.has(s) {
		return nil
	}
	return cursor.StringAt(u.locate(e.values[s], u.info))
}

// rootPath returns the name of a file or directory in the unit's own entry, or "".
func (u *unit) rootPath(s slot) string {
	if !u.root.has(s) {
		return ""
	}
	return cursor.PathAt(u.locate(u.root.values[s], u.info))
}

// follow returns the unit and the .debug_info offset that a reference names; nil if they are not at hand.
func (u *unit) follow(reference value) (*unit, uint64) {
	switch reference.form {
	case formRef1, formRef2, formRef4, formRef8, formRefUdata:
		return u, u.offset + reference.n
	case formRefAddr:
		if reference.n >= u.offset && reference.n < uint64(len(u.info)) {
			return u, reference.n
		}
		if other, err := u.data.unitAround(reference.n); err == nil {
			return other, reference.n
		}
	case formGNURefAlt, formRefSup4, formRefSup8:
		if u.data.Supplement == nil {
			break
		}
		if other, err := u.data.Supplement.unitAround(reference.n); err == nil {
			return other, reference.n
		}
	}
	return nil, 0
}

// describeEntry names the function or variable whose entry is at offset. A linkage name
// anywhere along its origins and specifications beats a plain one.
func (u *unit) describeEntry(offset uint64, frame *debuginfo.Frame) {
	options := &u.data.Sections
	hasLinkageName := false
	mayBeLocal := options.Origins
	var e entry
	r := entryRef{u, offset}
	for hops := 0; hops < maxHops && r.read(&e); hops++ {
		if !hasLinkageName && !options.ShortNames {
			if name := r.unit.textOf(&e, slotLinkageName); len(name) > 0 {
				frame.Name = name
				hasLinkageName = true
			}
		}
		if frame.Name == nil {
			frame.Name = r.unit.textOf(&e, slotName)
		}
		if options.Declarations {
			r.unit.noteDeclaration(&e, frame)
		}
		mayBeLocal = mayBeLocal && !e.has(slotExternal)
		if hasLinkageName && !options.Declarations && !mayBeLocal {
			break
		}
		r = r.follow(&e, slotOrigin)
	}
	if mayBeLocal || options.Origins && hasRustHash(frame.Name) {
		frame.Origin = entryRef{u, offset}.origin()
	}
}

func (u *unit) noteDeclaration(e *entry, frame *debuginfo.Frame) {
	frame.DeclLine = cmp.Or(frame.DeclLine, uint32(e.number(slotDeclLine)))
	if frame.DeclFile == "" && e.has(slotDeclFile) {
		if lines, err := u.lines(); err == nil {
			frame.DeclFile = lines.path(uint32(e.number(slotDeclFile)))
		}
	}
}
