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
		start := u.address(e.values[slotLowPC])
		high := e.values[slotHighPC] // an address, or else a length
		if high.form == formAddr || high.form.isAddressIndex() {
			live(start, u.address(high))
		} else {
			live(start, start+high.n)
		}
	}
	return nil
}

// eachListed is for an entry whose code lies in several ranges, which another section lists.
func (u *unit) eachListed(list value, visit func(start, end uint64)) error {
	d := u.data
	if d.rangeReads.exceeds(len(d.Ranges) + len(d.Rnglists) + len(d.Info)) {
		return errSharedRanges
	}
	if u.version < 5 {
		c := cursor.At(d.Ranges, u.rangesBase+list.n)
		start := c.Pos()
		u.eachOldRange(&c, visit)
		d.rangeReads.spend(c.Pos() - start)
		return c.Err(".debug_ranges")
	}
	c := u.rnglist(list)
	start := c.Pos()
	u.eachRnglist(&c, visit)
	d.rangeReads.spend(c.Pos() - start)
	return c.Err(".debug_rnglists")
}

// isDeadBase reports whether offsets from a base address describe discarded code.
// A unit's own base may be 0 too, but then its ranges are plain addresses.
func (u *unit) isDeadBase(base uint64) bool {
	return base != 0 && base < u.data.LowestCode || base >= u.largestAddress()-1
}

func (e encoding) largestAddress() uint64 { return ^uint64(0) >> (64 - 8*e.addressSize) }

// eachOldRange reads a list of DWARF 2 to 4.
func (u *unit) eachOldRange(c *cursor.Cursor, visit func(start, end uint64)) {
	base := u.base
	for {
		start := c.Uint(u.addressSize)
		end := c.Uint(u.addressSize)
		switch {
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
	offset := c.Uint(u.offsetSize)
	if c.Failed() {
		return c
	}
	return cursor.At(u.data.Rnglists, u.rnglistsBase+offset)
}

// The kinds of entry in a list of DWARF 5, DW_RLE_*. An x stands for an index into .debug_addr.
const (
	rangeEndOfList = iota
	rangeBaseAddressx
	rangeStartxEndx
	rangeStartxLength
	rangeOffsetPair
	rangeBaseAddress
	rangeStartEnd
	rangeStartLength
)

// eachRnglist reads a list of DWARF 5.
func (u *unit) eachRnglist(c *cursor.Cursor, visit func(start, end uint64)) {
	base := u.base
	dead := u.isDeadBase(base)
	for {
		switch c.U8() {
		case rangeEndOfList: // a failed read gives this too
			return
		case rangeBaseAddressx:
			base = u.indexedAddress(c.ULEB())
			dead = base < u.data.LowestCode || u.isDeadBase(base)
		case rangeStartxEndx:
			visit(u.indexedAddress(c.ULEB()), u.indexedAddress(c.ULEB()))
		case rangeStartxLength:
			start := u.indexedAddress(c.ULEB())
			visit(start, start+c.ULEB())
		case rangeOffsetPair:
			start := base + c.ULEB()
			end := base + c.ULEB()
			if !dead {
				visit(start, end)
			}
		case rangeBaseAddress:
			base = c.Uint(u.addressSize)
			dead = base < u.data.LowestCode || u.isDeadBase(base)
		case rangeStartEnd:
			visit(c.Uint(u.addressSize), c.Uint(u.addressSize))
		case rangeStartLength:
			start := c.Uint(u.addressSize)
			visit(start, start+c.ULEB())
		default:
			c.Fail()
		}
	}
}
