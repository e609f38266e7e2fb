package dwarf

import "github.com/stackloom/stackloom/internal/format/cursor"

// eachRange calls visit for each range of live code that an entry covers.
func (u *unit) eachRange(e *entry, visit func(start, end uint64)) {
	live := func(start, end uint64) {
		if u.data.isLive(start, end) {
			visit(start, end)
		}
	}
	switch {
	case e.has(slotRanges) && u.version >= 5:
		u.eachRnglist(e.values[slotRanges], live)
	case e.has(slotRanges):
		u.eachOldRange(u.rangesBase+e.values[slotRanges].n, live)
	case e.has(slotLowPC) && e.has(slotHighPC):
		start, high := u.address(e.values[slotLowPC]), e.values[slotHighPC]
		if high.form == formAddr || high.form.isAddressIndex() {
			live(start, u.address(high))
		} else {
			live(start, start+high.n)
		}
	}
}

// isDeadBase reports whether offsets from a base address describe discarded code.
// A unit's own base may be 0 too, but then its ranges are plain addresses.
func (u *unit) isDeadBase(base uint64) bool {
	return base != 0 && base < u.data.LowestCode || base >= u.largestAddress()-1
}

func (e encoding) largestAddress() uint64 { return ^uint64(0) >> (64 - 8*e.addressSize) }

func (u *unit) eachOldRange(offset uint64, visit func(start, end uint64)) {
	base := u.base
	for c := cursor.At(u.data.Ranges, offset); c.More(); {
		switch start, end := c.Uint(u.addressSize), c.Uint(u.addressSize); {
		case start == 0 && end == 0:
			return
		case start == u.largestAddress():
			base = end
		case !u.isDeadBase(base):
			visit(base+start, base+end)
		}
	}
}

func (u *unit) eachRnglist(list value, visit func(start, end uint64)) {
	offset := list.n
	if list.form == formRnglistx {
		table := u.rnglistsBase
		c := cursor.At(u.data.Rnglists, table+list.n*uint64(u.offsetSize))
		offset = table + c.Uint(u.offsetSize)
	}
	base, dead := u.base, u.isDeadBase(u.base)
	for c := cursor.At(u.data.Rnglists, offset); c.More(); {
		switch c.U8() { // DW_RLE_*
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
			return
		}
	}
}
