package symbol

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	elffile "github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/profile"
)

// A windowsSource names the code of a Windows module: from its PDB, else from MinGW's DWARF and the image's own names.
type windowsSource struct {
	image *pe.File // nil if there is only a PDB
	pdb   *pdb.File
	info  *debugInfo
	names func() interval.Index[[]byte]

	base        uint64 // that the image was linked for
	origin      uint64 // what queries count from
	direct      bool   // as that of an elfSource
	linkerNames bool
	problem     error // what limits the names
}

func (m *Module) openWindows(info *profile.ModuleInfo) (source, error) {
	if len(m.spec.ID) != 0 && len(m.spec.ID) != pdb.IDSize {
		return nil, fmt.Errorf("its identity has %d bytes, but that of a PDB has %d", len(m.spec.ID), pdb.IDSize)
	}
	found, missing := m.resolver.finder.findWindowsImage(&m.spec)
	m.setFiles(found)
	m.setDebugFound()
	s, pdbPath, problem := m.resolver.finder.openWindows(&m.spec, found)
	if info.ID, info.Files, info.Unverified = found.id, found.paths(), found.unverified; s.pdb != nil {
		info.Files = append(info.Files, pdbPath)
	}
	switch {
	case s.pdb != nil || s.info != nil:
		return s, s.problem
	case s.image == nil:
		info.Unverified = false
		return nil, cmp.Or(problem, missing)
	case !s.namesAny():
		info.Unverified = info.Unverified && problem == nil
		return namelessSource{s}, s.problem
	}
	return s, s.problem
}

func (s *windowsSource) namesAny() bool {
	names := s.names()
	return len(names.Entries()) > 0
}

var errNoPDB = &Problem{Reason: "its PDB was not found", Remedy: remedyPDB, Stripped: true}

func (f *finder) openWindows(spec *Spec, found *files) (s *windowsSource, pdbPath string, problem *Problem) {
	s = &windowsSource{direct: f.direct}
	if b := found.image; b != nil {
		if s.image, s.base, s.names = b.image, b.image.Base, sync.OnceValue(b.image.Names); b.hasDWARF() {
			s.info = f.debugInfo(b, b.path)
			return s, "", nil
		}
	}
	if s.pdb, pdbPath, problem = f.findPDB(spec, found); problem != nil {
		s.problem = problem
	} else if s.pdb == nil && (s.image == nil || !s.image.HasSymbolTable()) {
		s.problem = errNoPDB
	}
	if s.pdb != nil {
		s.pdb.Origins = !f.direct
	}
	return s, pdbPath, problem
}

func (s *windowsSource) lookup(dst []debuginfo.Frame, address uint64) (_ []debuginfo.Frame, _, start uint64, err error) {
	offset, first := address-s.origin, len(dst)
	switch {
	case offset >= 1<<32:
		return dst, address, 0, nil
	case s.pdb != nil:
		dst, start, err = s.pdb.Lookup(dst, offset, s.linkerNames)
		if !s.direct && !hasName(dst[first:]) {
			start = s.unnamedStart(offset)
		}
		return dst, address, s.origin + start, err
	case s.info != nil:
		if dst, start, err = s.info.lookup(dst, s.base+offset); len(dst) > first && len(dst[len(dst)-1].Name) > 0 {
			s.preferSymbol(&dst[len(dst)-1], start-s.base)
			return dst, address, start - s.base + s.origin, err
		}
	}
	names := s.names()
	named := names.Last(offset)
	if entry, ok := s.image.Entry(uint32(offset)); named == nil && ok {
		named = names.Last(uint64(entry))
	}
	if !s.direct {
		// A symbol has no size, but a function that starts after it is another.
		if start = s.unnamedStart(offset); named != nil && start > named.Start {
			named = nil
		}
	}
	if named != nil {
		if len(dst) == first {
			dst = append(dst, debuginfo.Frame{})
		}
		dst[len(dst)-1].Name, start = named.Value, s.origin+named.Start
	}
	return dst, address, start, err
}

// unnamedStart returns where the function at offset starts according to the exception table, or 0.
func (s *windowsSource) unnamedStart(offset uint64) uint64 {
	if s.image == nil {
		return 0
	}
	if start, ok := s.image.Entry(uint32(offset)); ok {
		return uint64(start)
	}
	return 0
}

// preferSymbol lets the symbol table name a function of the DWARF. It tells clones apart,
// and has the scope of those C++ functions to which gcc gives no linkage name.
func (s *windowsSource) preferSymbol(function *debuginfo.Frame, start uint64) {
	if s.info.finder.shortNames || !s.image.HasSymbolTable() {
		return
	}
	names := s.names()
	named := names.Last(start)
	if named == nil || named.Start != start {
		return
	}
	if s.linkerNames || isMangled(named.Value) && !isMangled(function.Name) {
		rename(function, named.Value)
	}
}

// openWindowsObject returns pe.ErrNotPE if the file is neither an image nor a PDB.
func (f *finder) openWindowsObject(path string, options *ObjectOptions) (contents, error) {
	if file, err := f.openPDB(path); err == nil {
		return &windowsSource{pdb: file, direct: true, linkerNames: !options.DebugNames && !options.ShortNames}, file.Load()
	} else if !errors.Is(err, pdb.ErrNotPDB) {
		return nil, err
	}
	b, err := f.openImage(path)
	if err != nil {
		return nil, err
	}
	id, _ := b.image.CodeView()
	s, _, _ := f.openWindows(&Spec{Path: path}, &files{image: b, id: id})
	s.origin, s.linkerNames = s.base, !options.DebugNames && !options.ShortNames
	return s, nil
}

func (s *windowsSource) prepare([]uint64) error { return s.problem }

func (s *windowsSource) rows(dst []Row, low, high uint64) ([]Row, error) {
	if s.pdb == nil {
		return s.info.rows(dst, low, high)
	}
	first := len(dst)
	dst, err := s.pdb.Rows(dst, low-s.origin, high-s.origin)
	for i := range dst[first:] {
		dst[first+i].Address += s.origin
	}
	return dst, err
}

func (s *windowsSource) dwarfInfo() *debugInfo { return s.info }

func (s *windowsSource) peSections() []pe.Section {
	if s.image != nil {
		return s.image.Sections
	}
	return s.pdb.Sections
}

func (s *windowsSource) functions() (symbols []Symbol, err error) {
	var functions []pdb.Function
	if s.pdb != nil {
		functions, err = s.pdb.Functions()
	} else {
		names := s.names()
		for _, e := range names.Entries() {
			functions = append(functions, pdb.Function{Name: e.Value, Address: e.Start, Size: e.End - e.Start, Global: true})
		}
	}
	for _, f := range functions {
		symbol := Symbol{Name: string(f.Name), Address: s.origin + f.Address, Size: f.Size, Shared: f.Shared}
		if f.Global {
			symbol.Binding = elf.STB_GLOBAL
		}
		if symbol.Section = slices.IndexFunc(s.peSections(), func(s pe.Section) bool { return s.Contains(uint32(f.Address)) }); symbol.Section >= 0 {
			symbols = append(symbols, symbol)
		}
	}
	return symbols, err
}

// variable answers only at a variable's first byte, as public symbols have no size.
func (s *windowsSource) variable(address uint64) (Symbol, bool) {
	if s.pdb == nil {
		return Symbol{}, false
	}
	name, start := s.pdb.Variable(address - s.origin)
	return Symbol{Name: string(name), Address: address}, name != nil && s.origin+start == address
}

func (s *windowsSource) layout() (sections []elffile.Section, wordSize int, base uint64) {
	for _, section := range s.peSections() {
		sections = append(sections, asELF(section, s.origin))
	}
	if s.image != nil {
		return sections, s.image.WordSize, s.origin
	}
	return sections, s.pdb.WordSize, s.origin
}
