package symbol

import (
	"context"
	"sync"

	"github.com/stackloom/stackloom/internal/format/cfi"
	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/format/gopclntab"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/mem"
)

// A binary is an opened file. All modules that use it share what is parsed from it.
type binary struct {
	*elf.File
	image *pe.File // if it is a Windows binary, which then has nothing but sections
	store *store
	path  string
	id    []byte

	symbols      func() *elf.SymbolIndex
	imports      func() *elf.Imports
	goTable      func() *gopclntab.Table
	unwindTables func() []*cfi.Table
	split        func() *dwarf.SplitFile

	infoOnce, supplementOnce sync.Once
	info, asSupplement       *debugInfo
}

func (b *binary) hasDWARF() bool { return b.DebugSection(".debug_info") != nil }

// A store opens each path once and owns the memory of what it opened.
type store struct {
	ctx context.Context

	closing sync.Mutex
	mu      sync.Mutex
	opened  map[string]func() (*binary, error)
	files   map[string]func() ([]byte, error)
	regions []*mem.Region
	chores  []func() // that need the files, and that nobody is waiting for
}

func (s *store) open(path string) (*binary, error) {
	return s.once(path, func() (*binary, error) {
		data, err := s.read(path)
		if err != nil {
			return nil, err
		}
		return s.parse(path, data)
	})
}

func (s *store) once(key string, open func() (*binary, error)) (*binary, error) {
	return memoized(&s.mu, &s.opened, key, open)
}

func (s *store) mapped(path string) ([]byte, error) {
	return memoized(&s.mu, &s.files, path, func() ([]byte, error) {
		region, err := mem.MapPath(path)
		if err != nil {
			return nil, err
		}
		s.keep(region)
		return region.Data, nil
	})
}

// memoized calls compute once for each key, without holding the lock meanwhile.
func memoized[T any](mu *sync.Mutex, results *map[string]func() (T, error), key string, compute func() (T, error)) (T, error) {
	mu.Lock()
	if *results == nil {
		*results = map[string]func() (T, error){}
	}
	if (*results)[key] == nil {
		(*results)[key] = sync.OnceValues(compute)
	}
	result := (*results)[key]
	mu.Unlock()
	return result()
}

func (s *store) parse(path string, data []byte) (*binary, error) {
	file, err := elf.Parse(data)
	if err != nil {
		return nil, err
	}
	b := &binary{
		File: file, store: s, path: path, id: file.BuildID(),
		symbols: sync.OnceValue(func() *elf.SymbolIndex { return file.BestSymbols().Index() }),
		imports: sync.OnceValue(file.Imports),
		goTable: sync.OnceValue(func() *gopclntab.Table { return gopclntab.Open(file) }),
	}
	b.unwindTables = sync.OnceValue(func() []*cfi.Table { return []*cfi.Table{cfi.EHFrameOf(file), cfi.DebugFrameOf(file)} })
	b.split = b.lazySplit()
	return b, nil
}

func (s *store) keep(region *mem.Region) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.regions = append(s.regions, region)
}

func (s *store) beforeClosing(chore func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chores = append(s.chores, chore)
}

func (s *store) close() {
	s.closing.Lock()
	defer s.closing.Unlock()
	for _, chore := range s.chores { // nothing else runs by now
		chore()
	}
	s.chores = nil
	for _, region := range s.regions {
		region.Close()
	}
	s.regions, s.opened, s.files = nil, nil, nil
}
