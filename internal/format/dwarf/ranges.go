package dwarf

import (
	"errors"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

var errSharedRanges = errors.New(".debug_info: too many entries share their range lists")

// eachRange calls visit for each range of live code that an entry covers.
func (u *unit) eachRange(e *entry, visit func(start, end uint64)) error {
	live := func(start, end uint64) {
		if u.data.isLive(start, end) {
			visit(start, end)
		}
	}
	switch {
	case e.has(slotRanges):
		return u.eachListed(e.values[slotRanges], live)
	case e.has(slotLowPC) && e.has(slotHighPC):
		start, high := u.address(e.values[slotLowPC]), e.values[slotHighPC]
		if high.form == formAddr || high.form.isAddressIndex() {
			live(start, u.address(high))
		} else {
			live(start, start+high.n)
		}
	}
	return nil
}

func (u *unit) eachListed(list value, visit func(start, end uint64)) error {
	if d := u.data; d.rangeReads.exceeds(len(d.Ranges) + len(d.Rnglists) + len(d.Info)) {
		return errSharedRanges
	}
	name, c := ".debug_ranges", cursor.At(u.data.Ranges, u.rangesBase+list.n)
	if u.version >= 5 {
		name, c = ".debug_rnglists", u.rnglist(list)
	}
	start := c.Pos()
	if u.version >= 5 {
		u.eachRnglist(&c, visit)
	} else {
		u.eachOldRange(&c, visit)
	}
	u.data.rangeReads.spend(c.Pos() - start)
	return c.Err(name)
}

// isDeadBase reports whether offsets from a base address describe discarded code.
// A unit's own base may be 0 too, but then its ranges are plain addresses.
func (u *unit) isDeadBase(base uint64) bool {
	return base != 0 && base < u.data.LowestCode || base >= u.largestAddress()-1
}

func (e encoding) largestAddress() uint64 { return ^uint64(0) >> (64 - 8*e.addressSize) }

func (u *unit) eachOldRange(c *cursor.Cursor, visit func(start, end uint64)) {
	for base := u.base; ; {
		switch start, end := c.Uint(u.addressSize), c.Uint(u.addressSize); {
		case start == 0 && end == 0, c.Failed():
			return
		case start == u.largestAddress():
			base = end
		case !u.isDeadBase(base):
			visit(base+start, base+end)
		}
	}
}

// rnglist returns a cursor at the list that an attribute names.
func (u *unit) rnglist(list value) cursor.Cursor {
	if list.form != formRnglistx {
		return cursor.At(u.data.Rnglists, list.n)
	}
	c := cursor.At(u.data.Rnglists, u.rnglistsBase+list.n*uint64(u.offsetSize))
	if offset := c.Uint(u.offsetSize); !c.Failed() {
		return cursor.At(u.data.Rnglists, u.rnglistsBase+offset)
	}
	return c
}

func (u *unit) eachRnglist(c *cursor.Cursor, visit func(start, end uint64)) {
	for base, dead := u.base, u.isDeadBase(u.base); ; {
		switch c.U8() { // DW_RLE_*
		case 0: // end_of_list, or a failure
			return
		case 1: // base_addressx
			base = u.indexedAddress(c.ULEB())
			dead = base < u.data.LowestCode || u.isDeadBase(base)
		case 2: // startx_endx
			visit(u.indexedAddress(c.ULEB()), u.indexedAddress(c.ULEB()))
		case 3: // startx_length
			start := u.indexedAddress(c.ULEB())
			visit(start, start+c.ULEB())
		case 4: // offset_pair
			if start, end := c.ULEB(), c.ULEB(); !dead {
				visit(base+start, base+end)
			}
		case 5: // base_address
			base = c.Uint(u.addressSize)
			dead = base < u.data.LowestCode || u.isDeadBase(base)
		case 6: // start_end
			visit(c.Uint(u.addressSize), c.Uint(u.addressSize))
		case 7: // start_length
			start := c.Uint(u.addressSize)
			visit(start, start+c.ULEB())
		default:
			c.Fail()
		}
	}
}
