package naming

import (
	"cmp"
	"debug/elf"
	"errors"
	"io/fs"
	"slices"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/workers"
)

// Contents is all that can be asked of one binary, by its own addresses. See symbol.Object for the methods.
type Contents interface {
	Source
	// Prepare comes before all that reads debug information. It returns what limits the names.
	Prepare(addresses []uint64) error
	Rows(dst []debuginfo.Row, low, high uint64) ([]debuginfo.Row, error)
	InlineBounds(dst []uint64, address uint64) []uint64
	Functions() ([]Symbol, error)
	Variable(address uint64) (Symbol, bool)
	Declaration(address uint64) (file string, line uint32)
	// Checksum returns what the compiler of the code at an address has noted of a source file.
	Checksum(address uint64, path string) debuginfo.Checksum
	Sections() []object.Section
	WordSize() int
	Base() uint64
}

// A Symbol is an entry of a symbol table.
type Symbol struct {
	Name          string
	Address, Size uint64
	Binding       elf.SymBind
	Visibility    elf.SymVis
	Section       int  // index into the sections
	Shared        bool // other functions have the same code
}

var errUnknownFormat = errors.New("not an ELF file, a Windows binary or a PDB")

// Open opens an object file or a PDB, and finds the files that go with it. Without a path, it seeks a debug file by id.
func (r *Reader) Open(path string, id []byte) (Contents, error) {
	if path == "" {
		return r.ContentsOf(r.finder.FindFor(nil, id))
	}
	image, err := r.finder.Open(path)
	if errors.Is(err, object.ErrUnknownFormat) {
		return r.openPDB(path)
	}
	if err != nil {
		return nil, err
	}
	return r.ContentsOf(r.finder.FindFor(image, nil))
}

func (r *Reader) openPDB(path string) (Contents, error) {
	file, err := r.finder.OpenPDB(path, nil)
	if errors.Is(err, pdb.ErrNotPDB) {
		return nil, errUnknownFormat
	}
	if err != nil {
		return nil, err
	}
	return r.ContentsOf(&locate.Files{PDB: file, Windows: true})
}

// ContentsOf is Open for files that have been found.
func (r *Reader) ContentsOf(found *locate.Files) (Contents, error) {
	if found.PDB != nil {
		return pdbContents{r.newPDBSource(found)}, nil
	}
	file := cmp.Or(found.Image, found.Debug)
	if file == nil {
		return nil, fs.ErrNotExist
	}
	contents := &objectContents{file: file, fullest: file}
	if found.Debug != nil && !hasAllSymbols(file) {
		contents.fullest = found.Debug
	}
	if found.Windows {
		contents.dwarfSource = r.newImageSource(found)
	} else {
		contents.dwarfSource = r.newObjectSource(found)
	}
	return contents, nil
}

// A dwarfSource is a source whose debug information, if it has any, is DWARF.
type dwarfSource interface {
	Source
	prepare(Pending) error
	debugInfo() *debugInfo // nil without any
}

// objectContents is the Contents of an object file without a PDB.
type objectContents struct {
	dwarfSource
	file    *locate.File
	fullest *locate.File // the one with the most symbols: that file, or its debug file
}

func (c *objectContents) Prepare(addresses []uint64) error {
	indexing := workers.Go(func() error {
		c.file.Symbols().Find(0) // the first look-up sorts the table
		return nil
	})
	pending := func(n int) []uint64 { return slices.Clone(addresses[min(n, len(addresses)):]) }
	err := workers.Guard(func() error { return c.prepare(pending) })
	return cmp.Or(err, indexing.Wait())
}

// parsedDWARF is for what a cached index does not hold. It returns nil for a file without DWARF.
func (c *objectContents) parsedDWARF() (*dwarf.Data, error) {
	if c.debugInfo() == nil {
		return nil, nil
	}
	return c.debugInfo().dwarf(nothingPending)
}

func (c *objectContents) Rows(dst []debuginfo.Row, low, high uint64) ([]debuginfo.Row, error) {
	data, err := c.parsedDWARF()
	if data == nil {
		return dst, err
	}
	return data.Rows(dst, low, high)
}

func (c *objectContents) InlineBounds(dst []uint64, address uint64) []uint64 {
	if data, _ := c.parsedDWARF(); data != nil {
		return data.InlineBounds(dst, address)
	}
	return dst
}

func (c *objectContents) Checksum(address uint64, path string) debuginfo.Checksum {
	data, _ := c.parsedDWARF()
	if data == nil {
		return debuginfo.Checksum{}
	}
	if image, isWindows := c.dwarfSource.(*imageSource); isWindows {
		address += image.base - image.zero
	}
	return data.Checksum(address, path)
}

func (c *objectContents) Functions() (functions []Symbol, _ error) {
	fullest := c.fullest.Symbols()
	tables := []object.Symbols{fullest}
	if c.fullest != c.file { // MiniDebugInfo leaves out what is exported
		tables = append(tables, c.file.Symbols())
	}
	for _, table := range tables {
		for entry := range table.Functions() {
			function := copySymbol(entry)
			if first, ok := fullest.Find(entry.Address); ok && first.Address == entry.Address {
				function.Shared = fullest.IsShared(first)
			}
			functions = append(functions, function)
		}
	}
	return functions, nil
}

func copySymbol(s object.Symbol) Symbol {
	return Symbol{
		Name:       string(s.Name),
		Address:    s.Address,
		Size:       s.Size,
		Binding:    s.Binding,
		Visibility: s.Visibility,
		Section:    s.Section,
	}
}

func (c *objectContents) Variable(address uint64) (Symbol, bool) {
	variable, ok := c.fullest.Symbols().Variable(address)
	return copySymbol(variable), ok
}

func (c *objectContents) Declaration(address uint64) (file string, line uint32) {
	if data, _ := c.parsedDWARF(); data != nil {
		file, line = data.Declaration(address)
	}
	table := c.fullest.Symbols()
	if variable, ok := table.Variable(address); ok && line == 0 {
		file = string(table.SourceFile(variable))
	}
	return file, line
}

func (c *objectContents) Sections() []object.Section { return c.fullest.Sections() }
func (c *objectContents) WordSize() int              { return c.file.Header().WordSize }

func (c *objectContents) Base() uint64 {
	if header := c.file.Header(); header.Windows {
		return header.Base
	}
	return 0
}
