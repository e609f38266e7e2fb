package dwarf

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

var errBadReference = errors.New(".debug_info: reference to no entry")

// An entry is the attributes of one node of the tree, which the standard calls a DIE.
// Only the slots that its abbrev has are set.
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

// An entryRef says where an entry lies. Its unit is nil if it refers to none.
type entryRef struct {
	unit   *unit
	offset uint64 // in .debug_info
}

// read reports whether there is a sound entry.
func (r entryRef) read(e *entry) bool {
	if r.unit == nil {
		return false
	}
	_, err := r.unit.entryAt(r.offset, e)
	return err == nil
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

// readEntry reads the attributes that follow the code of a.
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

// skipEntry moves past the attributes of an entry. With overChildren it also
// jumps over the children if the entry says where they end, and reports whether it did.
func (u *unit) skipEntry(c *cursor.Cursor, a *abbrev, scratch *entry, overChildren bool) bool {
	overChildren = overChildren && a.has(slotSibling)
	switch {
	case a.size == variableSize, overChildren && a.siblingAt < 0:
		u.readEntry(c, a, scratch)
		return overChildren && u.skipToSibling(c, scratch.values[slotSibling])
	case overChildren:
		if attributes := c.Bytes(uint64(a.size)); attributes != nil {
			sibling := binary.LittleEndian.Uint32(attributes[a.siblingAt:])
			return u.skipToSibling(c, value{formRef4, uint64(sibling)})
		}
	default:
		c.Skip(uint64(a.size))
	}
	return false
}

// skipToSibling jumps to the next child of the same parent, and reports whether the reference to it was of use.
func (u *unit) skipToSibling(c *cursor.Cursor, sibling value) bool {
	target := u.offset + sibling.n
	if sibling.form == formRefAddr || target <= uint64(c.Pos()) || target > uint64(len(u.info)) {
		return false
	}
	c.Skip(target - uint64(c.Pos()))
	return true
}
