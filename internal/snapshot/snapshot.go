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
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/unwind"
)

// A Snapshot is a saved thread, ready to be unwound. Its owner closes it.
type Snapshot struct {
	unwind.Snapshot
	resolver *resolve.Resolver
	maps     []mapping
}

// A module is the files behind one mapping.
type module struct {
	symbols   func() *resolve.Module
	generated bool
	name      string // of a symbol file that no mapping mentions
	start     uint64
}

func (m *module) Image() ([]byte, uint64) { return m.symbols().Image() }
func (m *module) DebugFiles() [][]byte    { return m.symbols().DebugFiles() }
func (m *module) Generated() bool         { return m.generated }

func (m *module) Object() (object.File, uint64) { return m.symbols().Object() }
func (m *module) DebugObject() object.File      { return m.symbols().DebugObject() }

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
		resolver: resolve.New(ctx, resolve.Options{Paths: symbols, Sysroot: folder}),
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
		binary := locate.Binary{
			Path:      m.name,
			Placement: locate.Part{Offset: m.offset, Size: m.end - m.start},
			Copy:      s.imageInMemory(i),
		}
		// Snapshots may share their binaries through paths that lead out of the folder.
		if !filepath.IsAbs(m.name) && !filepath.IsLocal(m.name) {
			binary.Copy = &locate.Copy{Read: func() []byte {
				data, _ := readFile(filepath.Join(folder, m.name))
				return data
			}}
		}
		mapping.Module = s.newModule(binary, &module{})
	}
	s.Space = s.Space.With(mapping)
}

// imageInMemory returns the saved memory that holds the ith mapping's binary, for
// when its file is missing, or nil. The header may lie in the mapping before.
func (s *Snapshot) imageInMemory(i int) *locate.Copy {
	for _, m := range s.maps[max(i-1, 0) : i+1] {
		for _, region := range s.Memory {
			isHeader := bytes.HasPrefix(region.Data, []byte(elf.ELFMAG))
			if isHeader && region.Start == m.start && m.name == s.maps[i].name {
				return &locate.Copy{Read: func() []byte { return region.Data }, At: m.offset}
			}
		}
	}
	return nil
}

func (s *Snapshot) newModule(binary locate.Binary, m *module) *unwind.Module {
	m.symbols = sync.OnceValue(func() *resolve.Module { return s.resolver.Register(resolve.Binary{Binary: binary}) })
	return unwind.NewModule(m)
}

// addSymbolFile maps generated code by the ELF file that its runtime made for debuggers, if data is one.
func (s *Snapshot) addSymbolFile(data []byte, name string) {
	file, err := elffile.Parse(data)
	if err != nil || file.Segment(elf.PT_LOAD) != nil {
		return
	}
	binary := locate.Binary{Path: name, Placement: locate.Generated{}, Copy: locate.CopyOf(data)}
	code := s.newModule(binary, &module{generated: true, name: name, start: file.LowestCodeAddress()})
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
