package pdb

import (
	"cmp"
	"encoding/binary"
	"sort"

	"github.com/stackloom/stackloom/internal/format/cursor"
)

// address returns 0 for what the linker discarded.
func (f *File) address(section uint16, offset uint32) uint64 {
	if section == 0 || int(section) > len(f.sourceSections) {
		return 0
	}
	return uint64(f.sourceSections[section-1].Address) + uint64(offset)
}

// readAddress reads an offset and then its section.
func (f *File) readAddress(c *cursor.Cursor) uint64 {
	offset := c.U32()
	return f.address(c.U16(), offset)
}

// A pairTable is pairs of four-byte words, a key and a value, in the order of their keys.
type pairTable []byte

// floor returns the last pair whose key is not above limit.
func (t pairTable) floor(limit uint64) (key, value uint32, ok bool) {
	after := sort.Search(len(t)/8, func(i int) bool { return uint64(binary.LittleEndian.Uint32(t[8*i:])) > limit })
	if after == 0 {
		return 0, 0, false
	}
	pair := t[8*(after-1):]
	return binary.LittleEndian.Uint32(pair), binary.LittleEndian.Uint32(pair[4:]), true
}

// translate applies a map of addresses, if there is one. It gives 0 for code that has no counterpart.
func translate(moves pairTable, address uint64) uint64 {
	if moves == nil {
		return address
	}
	from, to, ok := moves.floor(address)
	if !ok || to == 0 {
		return 0
	}
	return uint64(to) + address - uint64(from)
}

// moduleAt returns the object file that the code at a source address came from, and
// where that contribution starts.
func (f *File) moduleAt(address uint64) (m *module, start uint64, err error) {
	if c := f.contributions.Last(address); c != nil {
		m, err = f.modules[c.Value]()
		start = c.Start
	}
	return cmp.Or(m, noModule), start, err
}
