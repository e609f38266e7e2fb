package dwarf

import (
	"github.com/stackloom/stackloom/internal/format/cursor"
)

// This file resolves the attributes that point elsewhere: to an address, a string or another entry.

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

// locate returns the section and the offset of a string attribute. holder is the section that it was read from.
func (u *unit) locate(v value, holder []byte) (section []byte, offset uint64) {
	switch {
	case v.form == formStrp:
		return u.data.Str, v.n
	case v.form == formString:
		return holder, v.n
	case v.form == formLineStrp:
		return u.data.LineStr, v.n
	case (v.form == formGNUStrpAlt || v.form == formStrpSup) && u.data.Supplement != nil:
		return u.data.Supplement.Str, v.n
	case v.form.isStringIndex():
		c := cursor.At(u.data.StrOffsets, u.strOffsetsBase+v.n*uint64(u.offsetSize))
		offset := c.Uint(u.offsetSize)
		if !c.Failed() {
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

// follow returns the entry that an attribute of r's entry e refers to. Its unit is nil if there is none.
func (r entryRef) follow(e *entry, s slot) entryRef {
	if !e.has(s) {
		return entryRef{}
	}
	u, offset := r.unit.follow(e.values[s])
	return entryRef{u, offset}
}
