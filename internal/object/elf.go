package object

import (
	debugelf "debug/elf"
	"errors"
	"sync"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/ehabi"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/format/gopclntab"
)

// An elfFile is a File in the format of Linux and Android.
type elfFile struct {
	Layout // which the parsed file implements as it is

	file         *elf.File
	header       Header
	symbols      *elfSymbols
	imports      func() *elf.Imports
	unwindTables func() *UnwindTables
	goTable      func() *gopclntab.Table
}

var elfMachines = map[debugelf.Machine]cpu.Arch{
	debugelf.EM_386:     cpu.X86,
	debugelf.EM_X86_64:  cpu.AMD64,
	debugelf.EM_ARM:     cpu.ARM,
	debugelf.EM_AARCH64: cpu.ARM64,
}

func parseELF(data []byte) (File, error) {
	file, err := elf.Parse(data)
	if errors.Is(err, elf.ErrNotELF) {
		return nil, ErrUnknownFormat
	}
	if err != nil {
		return nil, err
	}
	return &elfFile{
		Layout: file,
		file:   file,
		header: Header{
			Arch:        elfMachines[file.Machine],
			WordSize:    file.WordSize,
			ID:          file.BuildID(),
			Base:        file.BaseAddress(),
			Entry:       file.Entry,
			Relocatable: file.IsRelocatable(),
		},
		symbols:      newELFSymbols(file),
		imports:      sync.OnceValue(file.Imports),
		unwindTables: sync.OnceValue(func() *UnwindTables { return elfUnwindTables(file) }),
		goTable:      sync.OnceValue(func() *gopclntab.Table { return gopclntab.Open(file) }),
	}, nil
}

func elfUnwindTables(file *elf.File) *UnwindTables {
	tables := &UnwindTables{
		EHFrame:    cfi.EHFrameOf(file),
		DebugFrame: sync.OnceValue(func() *cfi.Table { return cfi.DebugFrameOf(file) }),
		Exidx:      ehabi.Table{BytesAt: file.BytesAt},
	}
	if segment := file.Segment(debugelf.PT_ARM_EXIDX); segment != nil && file.Machine == debugelf.EM_ARM {
		data := file.BytesAt(segment.Address)
		size := min(uint64(len(data)), segment.MemSize)
		tables.Exidx.Index = cfi.Section{Data: data[:size], Address: segment.Address}
	}
	return tables
}

func (f *elfFile) Header() *Header             { return &f.header }
func (f *elfFile) Bytes() []byte               { return f.file.Data }
func (f *elfFile) IsLibrary() bool             { return f.file.IsLibrary() }
func (f *elfFile) OwnName() string             { return f.file.SharedObjectName() }
func (f *elfFile) Symbols() Symbols            { return f.symbols }
func (f *elfFile) UnwindTables() *UnwindTables { return f.unwindTables() }
func (f *elfFile) GoTable() *gopclntab.Table   { return f.goTable() }

func (f *elfFile) StubAt(address uint64) (Stub, bool)  { return f.file.StubAt(address) }
func (f *elfFile) StubTarget(stub Stub) (Import, bool) { return f.imports().Target(stub) }

func (f *elfFile) Sections() (sections []Section) {
	for _, s := range f.file.Sections {
		sections = append(sections, Section{
			Name:    s.Name,
			Address: s.Address,
			Size:    s.Size,
			Loaded:  s.Flags&debugelf.SHF_ALLOC != 0,
			Code:    s.IsCode(),
		})
	}
	return sections
}

func (f *elfFile) HasDWARF() bool { return f.file.DebugSection(".debug_info") != nil }

func (f *elfFile) StoredDWARF(name string) []byte { return f.file.Raw(f.file.DebugSection(name)) }

func (f *elfFile) PackedDWARF(name string) (Packed, error) {
	return f.file.Packed(f.file.DebugSection(name))
}

func (f *elfFile) DWARF(name string) ([]byte, error) {
	return f.file.Contents(f.file.DebugSection(name))
}

func (f *elfFile) Links() Links {
	links := Links{
		MiniDebugInfo:  f.file.Raw(f.file.Section(".gnu_debugdata")),
		IDAsSupplement: f.file.SupplementID(),
	}
	links.DebugFile, links.DebugCRC = f.file.DebugLink()
	links.Supplement, links.SupplementID = f.file.Supplement()
	return links
}
