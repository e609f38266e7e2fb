package naming

import (
	"debug/elf"
	"slices"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/object"
)

// pdbContents is the Contents of a PDB, with or without its image.
type pdbContents struct{ *pdbSource }

func (c pdbContents) Prepare([]uint64) error { return nil }

func (c pdbContents) Rows(dst []debuginfo.Row, low, high uint64) ([]debuginfo.Row, error) {
	rows, err := c.pdb.Rows(dst, low-c.zero, high-c.zero)
	for i := len(dst); i < len(rows); i++ {
		rows[i].Address += c.zero
	}
	return rows, err
}

// InlineBounds adds none, as the rows of a PDB have them all.
func (c pdbContents) InlineBounds(dst []uint64, _ uint64) []uint64 { return dst }

func (c pdbContents) Checksum(address uint64, path string) debuginfo.Checksum {
	return c.pdb.Checksum(address-c.zero, path)
}

func (c pdbContents) Functions() (symbols []Symbol, _ error) {
	sections := c.Sections()
	functions, err := c.pdb.Functions()
	for _, f := range functions {
		symbol := Symbol{Name: string(f.Name), Address: c.zero + f.Address, Size: f.Size, Shared: f.Shared}
		if f.Global {
			symbol.Binding = elf.STB_GLOBAL
		}
		holdsIt := func(s object.Section) bool { return symbol.Address-s.Address < s.Size }
		symbol.Section = slices.IndexFunc(sections, holdsIt)
		if symbol.Section >= 0 {
			symbols = append(symbols, symbol)
		}
	}
	return symbols, err
}

// Variable answers only at a variable's first byte, as public symbols have no size.
func (c pdbContents) Variable(address uint64) (Symbol, bool) {
	name, start := c.pdb.Variable(address - c.zero)
	return Symbol{Name: string(name), Address: address}, name != nil && c.zero+start == address
}

func (c pdbContents) Declaration(uint64) (file string, line uint32) { return "", 0 }

func (c pdbContents) Sections() []object.Section {
	if c.image != nil && !c.forProfile { // the addresses of a profile count from the base
		return c.image.Sections()
	}
	return object.PESections(c.pdb.Sections, c.zero)
}

func (c pdbContents) WordSize() int {
	if c.image != nil {
		return c.image.Header().WordSize
	}
	return c.pdb.WordSize
}

func (c pdbContents) Base() uint64 { return c.zero }
