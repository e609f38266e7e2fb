package object

import (
	debugelf "debug/elf"
	debugpe "debug/pe"
	"errors"
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/format/gopclntab"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/interval"
)

// A peFile is a File in the format of Windows. MinGW writes DWARF and a symbol table into it.
type peFile struct {
	file    *pe.File
	header  Header
	symbols *peSymbols
	tables  UnwindTables
	pdb     string
}

var peMachines = map[uint16]cpu.Arch{
	debugpe.IMAGE_FILE_MACHINE_I386:  cpu.X86,
	debugpe.IMAGE_FILE_MACHINE_AMD64: cpu.AMD64,
	debugpe.IMAGE_FILE_MACHINE_ARMNT: cpu.ARM,
	debugpe.IMAGE_FILE_MACHINE_ARM64: cpu.ARM64,
}

func parsePE(data []byte) (File, error) {
	file, err := pe.Parse(data)
	if errors.Is(err, pe.ErrNotPE) {
		return nil, ErrUnknownFormat
	}
	if err != nil {
		return nil, err
	}
	id, pdb := file.CodeView()
	empty := cfi.NewDebugFrame(nil, file.WordSize, 0)
	return &peFile{
		file: file,
		header: Header{
			Arch:      peMachines[file.Machine],
			WordSize:  file.WordSize,
			ID:        id,
			Timestamp: file.Timestamp,
			Base:      file.Base,
			Size:      uint64(file.Size),
			Windows:   true,
		},
		symbols: &peSymbols{
			file:  file,
			names: sync.OnceValue(func() *interval.Index[[]byte] { return new(file.Names()) }),
		},
		tables: UnwindTables{EHFrame: empty, DebugFrame: func() *cfi.Table { return empty }, Exceptions: file},
		pdb:    pdb,
	}, nil
}

func (f *peFile) Header() *Header                { return &f.header }
func (f *peFile) Bytes() []byte                  { return f.file.Data }
func (f *peFile) IsLibrary() bool                { return false }
func (f *peFile) OwnName() string                { return "" }
func (f *peFile) Symbols() Symbols               { return f.symbols }
func (f *peFile) UnwindTables() *UnwindTables    { return &f.tables }
func (f *peFile) GoTable() *gopclntab.Table      { return nil }
func (f *peFile) StubAt(uint64) (Stub, bool)     { return Stub{}, false }
func (f *peFile) StubTarget(Stub) (Import, bool) { return Import{}, false }
func (f *peFile) Links() Links                   { return Links{PDB: f.pdb} }
func (f *peFile) Sections() []Section            { return PESections(f.file.Sections, f.file.Base) }

// PESections describes the sections of a Windows binary that is linked for base. Its PDB lists them too.
func PESections(table []pe.Section, base uint64) (sections []Section) {
	for _, s := range table {
		sections = append(sections, Section{
			Name:    s.Name,
			Address: base + uint64(s.Address),
			Size:    uint64(s.Size),
			Loaded:  true,
			Code:    s.Code,
		})
	}
	return sections
}

func (f *peFile) Address(offset uint64) (uint64, bool) {
	fromBase, ok := f.file.Address(offset)
	return f.file.Base + uint64(fromBase), ok
}

func (f *peFile) BytesAt(address uint64) []byte {
	fromBase := address - f.file.Base
	if fromBase > math.MaxUint32 {
		return nil
	}
	return f.file.BytesAt(uint32(fromBase))
}

func (f *peFile) functionBounds(address uint64) (start, end uint64, ok bool) {
	fromBase := address - f.file.Base
	if fromBase > math.MaxUint32 {
		return 0, 0, false
	}
	function, ok := f.file.Function(uint32(fromBase))
	return f.file.Base + uint64(function.Start), f.file.Base + uint64(function.End), ok
}

func (f *peFile) HasCode() bool { return true }

func (f *peFile) LowestCodeAddress() uint64 {
	var starts []uint64
	for _, s := range f.Sections() {
		if s.Code {
			starts = append(starts, s.Address)
		}
	}
	if starts == nil {
		return 0
	}
	return slices.Min(starts)
}

// Fits knows only the one mapping that Windows makes, of the whole binary.
func (f *peFile) Fits(offset, size uint64) bool   { return offset == 0 && size == f.header.Size }
func (f *peFile) Covers(offset, size uint64) bool { return f.Fits(offset, size) }

func (f *peFile) CodeBias(offset, size uint64) (uint64, bool) {
	return f.file.Base, f.Fits(offset, size)
}

// dwarfSection also looks under the name that GNU tools give a section which they have compressed.
func (f *peFile) dwarfSection(name string) (pe.Section, bool) {
	compressed := ".z" + name[1:]
	for _, s := range slices.Backward(f.file.Sections) {
		if s.Name == name || s.Name == compressed {
			return s, true
		}
	}
	return pe.Section{}, false
}

func (f *peFile) HasDWARF() bool {
	_, ok := f.dwarfSection(".debug_info")
	return ok
}

func (f *peFile) StoredDWARF(name string) []byte {
	s, _ := f.dwarfSection(name)
	stored, _ := cursor.Slice(f.file.Data, uint64(s.Offset), uint64(s.Size))
	return stored
}

func (f *peFile) PackedDWARF(name string) (Packed, error) {
	s, _ := f.dwarfSection(name)
	return elf.PackedAt(f.file.Data, s.Name, uint64(s.Offset), uint64(s.Size))
}

func (f *peFile) DWARF(name string) ([]byte, error) {
	packed, err := f.PackedDWARF(name)
	if err != nil {
		return nil, err
	}
	return packed.Contents()
}

// peSymbols is MinGW's symbol table, or else the exports. They have no sizes, so most reach to the next.
type peSymbols struct {
	file  *pe.File
	names func() *interval.Index[[]byte] // by offset from the base
}

func (s *peSymbols) symbol(entry *interval.Entry[[]byte]) Symbol {
	holdsIt := func(section pe.Section) bool { return section.Contains(uint32(entry.Start)) }
	return Symbol{
		Name:    entry.Value,
		Address: s.file.Base + entry.Start,
		Size:    entry.End - entry.Start,
		Section: slices.IndexFunc(s.file.Sections, holdsIt),
		Binding: debugelf.STB_GLOBAL,
	}
}

func (s *peSymbols) IsEmpty() bool    { return len(s.names().Entries()) == 0 }
func (s *peSymbols) IsComplete() bool { return s.file.HasSymbolTable() }

func (s *peSymbols) Find(address uint64) (Symbol, bool) {
	entry := s.names().Last(address - s.file.Base)
	if entry == nil {
		return Symbol{}, false
	}
	return s.symbol(entry), true
}

func (s *peSymbols) AddressOf(name string) (uint64, bool) {
	for symbol := range s.Functions() {
		if string(symbol.Name) == name {
			return symbol.Address, true
		}
	}
	return 0, false
}

func (s *peSymbols) Functions() iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for _, entry := range s.names().Entries() {
			symbol := s.symbol(&entry)
			if symbol.Section >= 0 && !yield(symbol) {
				return
			}
		}
	}
}

// Regions relies on Windows running nothing but Thumb code on 32-bit Arm.
func (s *peSymbols) Regions() []Region {
	if s.file.Machine == debugpe.IMAGE_FILE_MACHINE_ARMNT {
		return []Region{{Address: s.file.Base, Content: ThumbInstructions}}
	}
	return nil
}

func (s *peSymbols) Variable(uint64) (Symbol, bool)       { return Symbol{}, false }
func (s *peSymbols) BestAlias(symbol Symbol) Symbol       { return symbol }
func (s *peSymbols) IsShared(Symbol) bool                 { return false }
func (s *peSymbols) Label(symbol Symbol, _ uint64) Symbol { return symbol }
func (s *peSymbols) SourceFile(Symbol) []byte             { return nil }
