package dwarf

import (
	"debug/dwarf"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

type entryRef struct {
	unit   *unit
	offset uint64
}

// Declaration says where the variable that starts at address is declared, or returns "".
// The first call reads every unit, as nothing says which one has an address of data.
func (d *Data) Declaration(address uint64) (file string, line uint32) {
	var frame debuginfo.Frame
	if found, ok := d.statics()[address]; ok {
		found.unit.describeEntry(found.offset, &frame)
	}
	return frame.DeclFile, frame.DeclLine
}

// forVariables returns a second reader of the same sections.
func (d *Data) forVariables() *Data {
	sections := d.Sections
	if sections.variables, sections.Declarations = true, true; d.Supplement != nil {
		sections.Supplement = d.Supplement.forVariables()
	}
	return New(sections)
}

// listVariables leaves out what is damaged: those variables just have no place.
func (d *Data) listVariables() map[uint64]entryRef {
	found, reader := map[uint64]entryRef{}, d.forVariables()
	var e entry
	for _, start := range reader.unitStarts(uint64(len(d.Info))) {
		u, err := reader.unitAt(start)
		if err != nil {
			continue
		}
		u, _ = u.body()
		for c := cursor.At(u.info, u.children); c.More(); {
			offset := uint64(c.Pos())
			switch a := u.next(&c); {
			case a == nil:
			case a.tag == dwarf.TagVariable && a.has(slotLocation):
				u.readEntry(&c, a, &e)
				if address := u.fixedAddress(e.values[slotLocation]); address != 0 && found[address].unit == nil {
					found[address] = entryRef{u, offset}
				}
			default:
				u.skipEntry(&c, a, &e, false)
			}
		}
	}
	return found
}

// fixedAddress returns 0 unless a location is just an address, perhaps with an offset, as for merged variables.
func (u *unit) fixedAddress(location value) (address uint64) {
	const opAddr, opPlusConstant, opAddrx, opGNUAddrIndex = 0x03, 0x23, 0xa1, 0xfb // DW_OP_*
	if location.form != formExprloc && location.form != formBlock1 {
		return 0
	}
	c := cursor.At(u.info, location.n)
	for c = c.Sub(c.ULEB()); c.More(); {
		switch c.U8() {
		case opAddr:
			address = c.Uint(u.addressSize)
		case opAddrx, opGNUAddrIndex:
			address = u.indexedAddress(c.ULEB())
		case opPlusConstant:
			address += c.ULEB()
		default:
			return 0
		}
	}
	return address
}
