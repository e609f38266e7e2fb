package snapshot

import (
	"bytes"
	"context"
	"debug/elf"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/stackloom/stackloom/cpu"
	elffile "github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// A Snapshot is a saved thread, ready to be unwound. Its owner closes it.
type Snapshot struct {
	unwind.Snapshot
	resolver *symbol.Resolver
	maps     []mapping
}

// A module is the files behind one mapping.
type module struct {
	symbols   func() *symbol.Module
	generated bool
	name      string // of a symbol file that no mapping mentions
	start     uint64
}

func (m *module) Image() ([]byte, uint64) { return m.symbols().Image() }
func (m *module) DebugFiles() [][]byte    { return m.symbols().DebugFiles() }
func (m *module) Generated() bool         { return m.generated }

// Open reads a folder with regs.txt, maps.txt, pieces of memory and binaries.
// Further folders with binaries and debug files may be given.
func Open(ctx context.Context, folder string, symbols []string) (*Snapshot, error) {
	regs, err := readRegs(folder)
	if err != nil {
		return nil, err
	}
	maps, err := readMaps(folder)
	if err != nil {
		return nil, err
	}
	memory, err := readMemory(folder)
	if err != nil {
		return nil, err
	}
	s := &Snapshot{
		Snapshot: unwind.Snapshot{Regs: regs, Memory: memory},
		resolver: symbol.NewResolver(ctx, symbol.Options{Paths: symbols, Sysroot: folder}),
		maps:     maps,
	}
	for i := range maps {
		s.addMapping(i, folder)
	}
	sp := regs.Values[regs.Arch.Layout().SP]
	for _, region := range memory {
		if at := sp - region.Start; at < uint64(len(region.Data)) {
			s.Stack = region.Data[at:]
		}
		s.addSymbolFile(region.Data, "")
	}
	names, _ := fs.Glob(os.DirFS(folder), "jit*.so")
	for _, name := range names {
		data, _ := readFile(filepath.Join(folder, name)) // one that cannot be read spoils only its own frames
		s.addSymbolFile(data, name)
	}
	return s, nil
}

// addMapping puts the ith line of maps.txt into the address space.
func (s *Snapshot) addMapping(i int, folder string) {
	m := s.maps[i]
	mapping := unwind.Mapping{Start: m.start, End: m.end, Offset: cpu.FileOffset(m.offset)}
	if m.code {
		spec := symbol.Spec{Path: m.name, Base: m.start, Size: m.end - m.start, Offset: m.offset}
		spec.Memory, spec.MemoryAt = s.imageInMemory(i)
		// Snapshots may share their binaries through paths that lead out of the folder.
		if !filepath.IsAbs(m.name) && !filepath.IsLocal(m.name) {
			spec.Memory = func() []byte {
				data, _ := readFile(filepath.Join(folder, m.name))
				return data
			}
		}
		mapping.Module = s.newModule(spec, &module{})
	}
	s.Space = s.Space.With(mapping)
}

// imageInMemory returns the saved memory that holds the ith mapping's binary, for
// when its file is missing, and its offset. The header may lie in the mapping before.
func (s *Snapshot) imageInMemory(i int) (func() []byte, uint64) {
	for _, m := range s.maps[max(i-1, 0) : i+1] {
		for _, region := range s.Memory {
			isHeader := bytes.HasPrefix(region.Data, []byte(elf.ELFMAG))
			if isHeader && region.Start == m.start && m.name == s.maps[i].name {
				return func() []byte { return region.Data }, m.offset
			}
		}
	}
	return nil, 0
}

func (s *Snapshot) newModule(spec symbol.Spec, m *module) *unwind.Module {
	m.symbols = sync.OnceValue(func() *symbol.Module { return s.resolver.Register(spec) })
	return unwind.NewModule(m)
}

// addSymbolFile maps generated code by the ELF file that its runtime made for debuggers, if data is one.
func (s *Snapshot) addSymbolFile(data []byte, name string) {
	file, err := elffile.Parse(data)
	if err != nil || file.Segment(elf.PT_LOAD) != nil {
		return
	}
	spec := symbol.Spec{Path: name, Absolute: true, Memory: func() []byte { return data }}
	code := s.newModule(spec, &module{generated: true, name: name, start: file.LowestCodeAddress()})
	// One file may describe functions that lie far apart, with those of other files between them.
	table := file.Symtab()
	for i := range table.Len() {
		f := table.At(i)
		if elf.ST_TYPE(f.Info) != elf.STT_FUNC {
			continue
		}
		offset := cpu.FileOffset(f.Address) // generated code goes by its addresses
		s.Space = s.Space.With(unwind.Mapping{Start: f.Address, End: f.Address + f.Size, Offset: offset, Module: code})
	}
}

// Close releases the files.
func (s *Snapshot) Close() { s.resolver.Close() }
