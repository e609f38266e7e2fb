package testenv

import (
	"bytes"
	"debug/elf"
	"testing"
)

// A Program is an ELF file as the standard library reads it.
type Program struct {
	Path    string
	Data    []byte
	ID      []byte
	Symbols map[string]elf.Symbol
	// Its executable mapping, as the loader would make it at the linked address.
	Start, Size, Offset uint64
}

// Load reads a program.
func Load(t testing.TB, path string) *Program {
	t.Helper()
	p := &Program{Path: path, Data: Read(t, path), Symbols: map[string]elf.Symbol{}}
	file, err := elf.NewFile(bytes.NewReader(p.Data))
	if err != nil {
		t.Fatal(err)
	}
	symbols, _ := file.Symbols()
	for _, symbol := range symbols {
		p.Symbols[symbol.Name] = symbol
	}
	if note := file.Section(".note.gnu.build-id"); note != nil {
		const headerSize = 16 // three words and "GNU"
		p.ID = p.Data[note.Offset+headerSize : note.Offset+note.Size]
	}
	const pageMask = 0xfff
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_LOAD && segment.Flags&elf.PF_X != 0 {
			end := (segment.Vaddr + segment.Memsz + pageMask) &^ pageMask
			p.Start = segment.Vaddr &^ pageMask
			p.Size = end - p.Start
			p.Offset = segment.Off &^ pageMask
		}
	}
	return p
}

// At returns the address of a symbol, which must exist.
func (p *Program) At(name string) uint64 {
	symbol, ok := p.Symbols[name]
	if !ok {
		panic(p.Path + " has no symbol " + name)
	}
	return symbol.Value
}

// NameAt returns the function that starts last at or before an address.
func (p *Program) NameAt(address uint64) string {
	const thumbBit = 1
	var best elf.Symbol
	for _, s := range p.Symbols {
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Value&^thumbBit <= address && s.Value > best.Value {
			best = s
		}
	}
	return best.Name
}
