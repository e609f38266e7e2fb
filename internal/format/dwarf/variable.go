package dwarf

import (
	"debug/dwarf"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

// Declaration says where the variable that starts at address is declared, or returns "".
// The first call reads every unit, as nothing says which one has an address of data.
func (d *Data) Declaration(address uint64) (file string, line uint32) {
	var frame debuginfo.Frame
	if found, ok := d.statics()[address]; ok {
		found.unit.describeEntry(found.offset, &frame)
	}
	return frame.DeclFile, frame.DeclLine
}

// forVariables returns a second reader of the same sections, which decodes the attributes of variables too.
func (d *Data) forVariables() *Data {
	sections := d.Sections
	sections.variables = true
	sections.Declarations = true
	if d.Supplement != nil {
		sections.Supplement = d.Supplement.forVariables()
	}
	return New(sections)
}

// listVariables leaves out what is damaged: those variables just have no place.
func (d *Data) listVariables() map[uint64]entryRef {
	found := map[uint64]entryRef{}
	reader := d.forVariables()
	for _, start := range reader.unitStarts(uint64(len(d.Info))) {
		if u, err := reader.unitAt(start); err == nil {
			body, _ := u.body()
			body.addVariables(found)
		}
	}
	return found
}

// addVariables keeps the first entry for each address.
func (u *unit) addVariables(found map[uint64]entryRef) {
	var e entry
	c := cursor.At(u.info, u.children)
	for c.More() {
		offset := uint64(c.Pos())
		a := u.next(&c)
		switch {
		case a == nil:
		case a.tag == dwarf.TagVariable && a.has(slotLocation):
			u.readEntry(&c, a, &e)
			address := u.fixedAddress(e.values[slotLocation])
			if address != 0 && found[address].unit == nil {
				found[address] = entryRef{u, offset}
			}
		default:
			u.skipEntry(&c, a, &e, false)
		}
	}
}

// fixedAddress returns 0 unless a location is just an address, perhaps with an offset, as for merged variables.
func (u *unit) fixedAddress(location value) (address uint64) {
	const opAddr, opPlusConstant, opAddrx, opGNUAddrIndex = 0x03, 0x23, 0xa1, 0xfb // DW_OP_*
	if location.form != formExprloc && location.form != formBlock1 {
		return 0
	}
	c := cursor.At(u.info, location.n)
	c = c.Sub(c.ULEB())
	for c.More() {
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
