package symbol

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/internal/workers"
)

// A Location is a position in a function: File, Line, Column and Discriminator. Name, a []byte
// that is borrowed from the Object, is the linker's; see Demangle. Shared is as in Result.
// DeclFile and DeclLine are set if ObjectOptions asks for them.
type Location = debuginfo.Frame

// A Row is one row of a line table: Address, File, Line, Column, Discriminator, ISA,
// and the flags Statement, BasicBlock, EndSequence, PrologueEnd and EpilogueBegin.
type Row = debuginfo.Row

// A Symbol is an entry of a symbol table: Name, Address, Size, and the Binding and Visibility of debug/elf.
// Section is an index into the Object's Sections. Shared is as in Result.
type Symbol = naming.Symbol

// A Section is a part of a binary: Name, Address, Size, and the flags Loaded and Code.
// Those of an object file are given addresses from 0 on, code first.
type Section = object.Section

// A Problem is an error with the Reason why there are no names, or not all, and the Remedy that the user has.
// Mismatch is set if a file of another build was found, and Stripped if there is just no debug information.
type Problem = locate.Problem

// ObjectOptions adjusts Open.
type ObjectOptions struct {
	Options
	ID           []byte // the build id to look for, if there is no path
	Package      string // a .dwp file to try first
	ShortNames   bool   // name functions as their source does, without scope or parameters
	DebugNames   bool   // let the symbol table name only what the debug information does not
	Declarations bool   // say where functions are declared
}

func (o *ObjectOptions) forNaming() naming.Options {
	direct := &naming.DirectOptions{Prefer: naming.LinkerNames, Declarations: o.Declarations, Package: o.Package}
	switch {
	case o.ShortNames:
		direct.Prefer = naming.ShortNames
	case o.DebugNames:
		direct.Prefer = naming.DebugNames
	}
	return naming.Options{Cache: o.Cache, Direct: direct}
}

// An Object is one binary, asked directly and by its own addresses.
// Goroutines may share it. Its owner closes it, which ends all that was borrowed from it.
type Object struct {
	reader   *naming.Reader
	contents naming.Contents

	once    sync.Once
	mu      sync.Mutex
	problem error
}

// Open opens an ELF file, a Windows binary or a PDB, and finds the files that go with it.
func Open(ctx context.Context, path string, options ObjectOptions) (*Object, error) {
	finder := locate.NewFinder(ctx, resolve.Options(options.Options).Places())
	o := &Object{reader: naming.NewReader(ctx, finder, options.forNaming())}
	err := workers.Guard(func() (err error) {
		o.contents, err = o.reader.Open(path, options.ID)
		return err
	})
	if err != nil {
		o.Close()
		name := cmp.Or(path, fmt.Sprintf("build id %x", options.ID))
		return nil, fmt.Errorf("%s: %w", name, pathname.Cause(err))
	}
	return o, nil
}

// Close releases the files. If the cache should get an index of them, that is made first.
func (o *Object) Close() { o.reader.Close() }

// Prepare reads the debug information, favouring the given addresses. Calling it is optional.
func (o *Object) Prepare(addresses []uint64) {
	o.once.Do(func() { o.note(o.contents.Prepare(addresses)) })
}

// note keeps the first problem, unless that is only the lack of debug information.
func (o *Object) note(err error) {
	if err == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	first, isExplained := errors.AsType[*Problem](o.problem)
	if o.problem == nil || isExplained && first.Stripped {
		o.problem = err
	}
}

// explained turns the failure of a look-up, if any, into a *Problem.
func explained(err error) error {
	if err == nil {
		return nil
	}
	return naming.Explain(err)
}

// Problem returns the first and worst thing that has limited an answer so far, or nil.
// It is a *Problem if there is a remedy.
func (o *Object) Problem() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.problem
}

// Lookup appends the inline chain at address to dst, innermost first, and returns where the function starts.
func (o *Object) Lookup(dst []Location, address uint64) (chain []Location, start uint64) {
	o.Prepare(nil)
	answer := naming.Answer{Frames: dst}
	o.note(workers.Guard(func() (err error) {
		answer, err = o.contents.Lookup(dst, address)
		return explained(err)
	}))
	chain = answer.Frames
	for i := len(dst); i < len(chain); i++ {
		chain[i].Origin = debuginfo.Origin{} // only an index has them here, and answers do not depend on the cache
	}
	return chain, answer.Start
}

// Rows appends the rows of the line table from low up to high.
func (o *Object) Rows(dst []Row, low, high uint64) []Row {
	o.Prepare(nil)
	o.note(workers.Guard(func() (err error) {
		dst, err = o.contents.Rows(dst, low, high)
		return explained(err)
	}))
	return dst
}

// InlineBounds appends, in no order, the addresses other than those of Rows at which the inline chain may change
// in the function at address. It may repeat some.
func (o *Object) InlineBounds(dst []uint64, address uint64) []uint64 {
	o.Prepare(nil)
	o.note(workers.Guard(func() error {
		dst = o.contents.InlineBounds(dst, address)
		return nil
	}))
	return dst
}

// Functions returns the symbols that name code.
func (o *Object) Functions() (functions []Symbol, err error) {
	err = workers.Guard(func() error {
		var damage error
		functions, damage = o.contents.Functions()
		o.note(explained(damage))
		return nil
	})
	return functions, err
}

// Variable returns the data symbol that covers address.
func (o *Object) Variable(address uint64) (variable Symbol, ok bool) {
	o.note(workers.Guard(func() error {
		variable, ok = o.contents.Variable(address)
		return nil
	}))
	return variable, ok
}

// Declaration says where a variable is declared. Without DWARF for it, the symbol table may know a file.
// The first call reads all of the DWARF.
func (o *Object) Declaration(variable Symbol) (file string, line uint32) {
	o.Prepare(nil)
	o.note(workers.Guard(func() error {
		file, line = o.contents.Declaration(variable.Address)
		return nil
	}))
	return file, line
}

// Sections returns the section table.
func (o *Object) Sections() []Section { return o.contents.Sections() }

// AddressSize returns the size of a pointer in bytes.
func (o *Object) AddressSize() int { return o.contents.WordSize() }

// Base returns the address that a Windows binary was linked for, and 0 for other files.
func (o *Object) Base() uint64 { return o.contents.Base() }
