package pdb

import (
	"encoding/binary"
	"sort"
)

// publics is the linker's symbols, which even a PDB without private information has.
type publics struct {
	file      *File
	records   stream
	byAddress []byte // offsets of records
}

func (f *File) readPublics(index, records stream) publics {
	const headerSize = 28
	c := index.at(0, headerSize)
	return publics{f, records, index.read(headerSize+uint64(c.U32()), uint64(c.U32()))}
}

func (p *publics) count() int { return len(p.byAddress) / 4 }

// at returns the nth by address. Those in no section come last.
func (p *publics) at(n int) (address uint64, name []byte) {
	_, body := p.records.record(uint64(binary.LittleEndian.Uint32(p.byAddress[4*n:])))
	_, offset, section := body.U32(), body.U32(), body.U16()
	if address = p.file.address(section, offset); address == 0 && section != 0 {
		address = 1 << 32
	}
	return address, body.Rest()
}

// before returns how many start before address.
func (p *publics) before(address uint64) int {
	return sort.Search(p.count(), func(n int) bool { start, _ := p.at(n); return start >= address })
}
