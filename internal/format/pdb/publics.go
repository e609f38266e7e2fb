package pdb

import (
	"encoding/binary"
	"sort"

	"github.com/stackloom/stackloom/internal/format/cursor"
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
	hashesSize := uint64(c.U32())
	listSize := uint64(c.U32())
	return publics{file: f, records: records, byAddress: index.read(headerSize+hashesSize, listSize)}
}

func (p *publics) count() int { return len(p.byAddress) / 4 }

// at returns the nth by address. Those in no section come last. The name runs on past its NUL.
func (p *publics) at(n int) (address uint64, name []byte) {
	_, body := p.records.record(uint64(binary.LittleEndian.Uint32(p.byAddress[4*n:])))
	body.Skip(4) // flags
	offset := body.U32()
	section := body.U16()
	address = p.file.address(section, offset)
	if address == 0 && section != 0 {
		address = 1 << 32
	}
	return address, body.Rest()
}

// before returns how many start before address.
func (p *publics) before(address uint64) int {
	return sort.Search(p.count(), func(n int) bool {
		start, _ := p.at(n)
		return start >= address
	})
}

// startingAt returns the name of the last that starts at address, and whether others do too.
func (p *publics) startingAt(address uint64) (name []byte, several bool) {
	after := p.before(address + 1)
	for n := max(after-2, 0); n < after; n++ {
		if start, text := p.at(n); start == address {
			several = name != nil
			name = cursor.UntilNUL(text)
		}
	}
	return name, several
}
