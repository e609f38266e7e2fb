package symbol

import (
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"sync"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	elffile "github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/format/pe"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/workers"
)

// A Location is a position in a function: File, Line, Column and Discriminator. Name, a []byte
// that is borrowed from the Object, is the linker's; see Demangle. Shared is as in Result.
// DeclFile and DeclLine are set if ObjectOptions asks for them.
type Location = debuginfo.Frame

// A Row is one row of a line table: Address, File, Line, Column, Discriminator, ISA,
// and the flags Statement, BasicBlock, EndSequence, PrologueEnd and EpilogueBegin.
type Row = debuginfo.Row

// ObjectOptions adjusts Open.
type ObjectOptions struct {
	Options
	ID           []byte // the build id to look for, if there is no path
	Package      string // a .dwp file to try first
	ShortNames   bool   // name functions as their source does, without scope or parameters
	DebugNames   bool   // let the symbol table name only what the debug information does not
	Declarations bool   // say where functions are declared
}

// An Object is one binary, asked directly and by its own addresses.
// Goroutines may share it. Its owner closes it, which ends all that was borrowed from it.
type Object struct {
	finder   *finder
	contents contents

	once    sync.Once
	mu      sync.Mutex
	problem error
}

// contents is what differs between kinds of binary.
type contents interface {
	source
	// prepare comes before lookup and rows. It returns what limits the names.
	prepare(addresses []uint64) error
	rows(dst []Row, low, high uint64) ([]Row, error)
	dwarfInfo() *debugInfo // nil without any
	functions() ([]Symbol, error)
	variable(address uint64) (Symbol, bool)
	layout() (sections []elffile.Section, wordSize int, base uint64)
}

// Open opens an ELF file, a Windows binary or a PDB, and finds the files that go with it.
func Open(ctx context.Context, path string, options ObjectOptions) (*Object, error) {
	f := newFinder(ctx, options.Options)
	f.shortNames, f.declarations, f.splitPackage = options.ShortNames, options.Declarations, options.Package
	f.direct = true
	o := &Object{finder: f}
	err := workers.Guard(func() (err error) {
		if o.contents, err = f.openELFObject(path, &options); errors.Is(err, elffile.ErrNotELF) {
			o.contents, err = f.openWindowsObject(path, &options)
		}
		return err
	})
	if err != nil {
		f.close()
		if err = pathname.Cause(err); errors.Is(err, pe.ErrNotPE) {
			err = errors.New("not an ELF file, a Windows binary or a PDB")
		}
		return nil, fmt.Errorf("%s: %w", cmp.Or(path, fmt.Sprintf("build id %x", options.ID)), err)
	}
	return o, nil
}

// Close releases the files. If the cache should get an index of them, that is made first.
func (o *Object) Close() { o.finder.close() }

// Prepare reads the debug information, favouring the given addresses. Calling it is optional.
func (o *Object) Prepare(addresses []uint64) {
	o.once.Do(func() { o.note(o.contents.prepare(addresses)) })
}

func (o *Object) note(err error) {
	if err != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		if first, _ := errors.AsType[*Problem](o.problem); o.problem == nil || first != nil && first.Stripped {
			o.problem = err
		}
	}
}

// Problem returns the first and worst thing that has limited an answer so far, or nil. It is a *Problem if there is a remedy.
func (o *Object) Problem() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.problem
}

// Lookup appends the inline chain at address to dst, innermost first, and returns where the function starts.
func (o *Object) Lookup(dst []Location, address uint64) (chain []Location, start uint64) {
	o.Prepare(nil)
	chain = dst
	o.note(workers.Guard(func() (err error) {
		chain, _, start, err = o.contents.lookup(dst, address)
		return asProblem(err)
	}))
	for i := len(dst); i < len(chain); i++ {
		chain[i].Origin = debuginfo.Origin{} // only an index has them here, and answers do not depend on the cache
	}
	return chain, start
}

// Rows appends the rows of the line table from low up to high.
func (o *Object) Rows(dst []Row, low, high uint64) []Row {
	o.Prepare(nil)
	o.note(workers.Guard(func() (err error) {
		dst, err = o.contents.rows(dst, low, high)
		return asProblem(err)
	}))
	return dst
}

// InlineBounds appends, in no order, the addresses other than those of Rows at which the inline chain may change
// in the function at address. It may repeat some.
func (o *Object) InlineBounds(dst []uint64, address uint64) []uint64 {
	o.Prepare(nil)
	o.note(workers.Guard(func() error {
		if data, _ := o.contents.dwarfInfo().parsed(); data != nil { // the rows of a PDB have them all
			dst = data.InlineBounds(dst, address)
		}
		return nil
	}))
	return dst
}

// A Symbol is an entry of a symbol table.
type Symbol struct {
	Name          string
	Address, Size uint64
	Binding       elf.SymBind
	Visibility    elf.SymVis
	Section       int  // index into Sections
	Shared        bool // other functions have the same code
}

// Functions returns the symbols that name code.
func (o *Object) Functions() (functions []Symbol, err error) {
	err = workers.Guard(func() error {
		var damage error
		functions, damage = o.contents.functions()
		o.note(asProblem(damage))
		return nil
	})
	return functions, err
}

// Variable returns the data symbol that covers address.
func (o *Object) Variable(address uint64) (variable Symbol, ok bool) {
	o.note(workers.Guard(func() error { variable, ok = o.contents.variable(address); return nil }))
	return variable, ok
}

// Declaration says where a variable is declared. Without DWARF for it, the symbol table may know a file.
// The first call reads all of the DWARF.
func (o *Object) Declaration(variable Symbol) (file string, line uint32) {
	if e, ok := o.contents.(*elfObject); ok {
		o.Prepare(nil)
		o.note(workers.Guard(func() error { file, line = e.declaration(variable.Address); return nil }))
	}
	return file, line
}

// A Section is a part of a binary. Those of an object file are given addresses from 0 on, code first.
type Section struct {
	Name          string
	Address, Size uint64
	Loaded, Code  bool
}

// Sections returns the section table.
func (o *Object) Sections() (sections []Section) {
	all, _, _ := o.contents.layout()
	for _, s := range all {
		sections = append(sections, Section{s.Name, s.Address, s.Size, s.Flags&elf.SHF_ALLOC != 0, s.IsCode()})
	}
	return sections
}

// AddressSize returns the size of a pointer in bytes.
func (o *Object) AddressSize() int {
	_, size, _ := o.contents.layout()
	return size
}

// Base returns the address that a Windows binary was linked for, and 0 for other files.
func (o *Object) Base() uint64 {
	_, _, base := o.contents.layout()
	return base
}
