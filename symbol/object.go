package symbol

import (
	"cmp"
	"context"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	elffile "github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/workers"
)

// A Location is a position in a function. Its Name is borrowed from the Object.
type Location = debuginfo.Frame

// A Row is one row of a line table.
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
	finder  *finder
	options ObjectOptions
	found   *files
	file    *binary

	once     sync.Once
	source   *elfSource
	mu       sync.Mutex
	problem  error
	variable func() *elffile.SymbolIndex
}

// Open opens a binary or a debug file, and finds the files that go with it.
func Open(ctx context.Context, path string, options ObjectOptions) (*Object, error) {
	o := &Object{finder: newFinder(ctx, options.Options), options: options}
	f := o.finder
	f.shortNames, f.declarations, f.splitPackage = options.ShortNames, options.Declarations, options.Package
	err := workers.Guard(func() (err error) {
		spec := &Spec{Path: path, ID: options.ID}
		if o.found = (&files{id: options.ID}); path != "" {
			if o.found.image, err = f.open(path); err != nil {
				return err
			}
			o.found.id = o.found.image.id
		}
		f.findDebugFiles(spec, o.found)
		f.awaitDebugFile(o.found)
		if o.file = cmp.Or(o.found.image, o.found.debug); o.file == nil {
			return fs.ErrNotExist
		}
		return nil
	})
	if err != nil {
		f.close()
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, fmt.Errorf("%s: %w", cmp.Or(path, fmt.Sprintf("build id %x", options.ID)), err)
	}
	o.found.biased = true
	o.variable = sync.OnceValue(func() *elffile.SymbolIndex { return o.fullestTable().DataIndex() })
	return o, nil
}

// Close releases the files. If the cache should get an index of them, that is made first.
func (o *Object) Close() { o.finder.close() }

// Prepare reads the debug information, favouring the given addresses. Calling it is optional.
func (o *Object) Prepare(addresses []uint64) {
	o.once.Do(func() {
		o.source = &elfSource{files: o.found, debugNames: o.options.DebugNames || o.options.ShortNames, direct: true}
		sorting := workers.Go(func() error { o.file.symbols(); return nil })
		o.note(workers.Guard(func() error {
			return o.source.open(o.finder, func(n int) []uint64 { return addresses[min(n, len(addresses)):] })
		}))
		o.note(sorting.Wait())
	})
}

func (o *Object) note(err error) {
	if err != nil {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.problem = cmp.Or(o.problem, err)
	}
}

// Problem returns the first thing that has limited an answer so far, or nil. It is a *Problem if there is a remedy.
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
		chain, _, start, err = o.source.lookup(dst, address)
		return asProblem(err)
	}))
	return chain, start
}

// Rows appends the rows of the line table from low up to high.
func (o *Object) Rows(dst []Row, low, high uint64) []Row {
	if o.Prepare(nil); o.source.info != nil {
		o.note(workers.Guard(func() error {
			data, err := o.source.info.dwarf(nothingPending)
			if err == nil {
				dst, err = data.Rows(dst, low, high)
			}
			return asProblem(err)
		}))
	}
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

func exported(s elffile.Symbol) Symbol {
	return Symbol{Name: string(s.Name), Address: s.Address, Size: s.Size, Binding: elf.ST_BIND(s.Info), Visibility: elf.ST_VISIBILITY(s.Other), Section: int(s.Section)}
}

func (o *Object) fullest() *binary {
	if o.found.debug != nil && o.file.Symtab().Len() <= 1 {
		return o.found.debug
	}
	return o.file
}

func (o *Object) fullestTable() elffile.SymbolTable { return o.fullest().BestSymbols() }

// Functions returns the symbols that name code.
func (o *Object) Functions() (functions []Symbol, err error) {
	err = workers.Guard(func() error {
		tables := []elffile.SymbolTable{o.fullestTable()}
		if o.fullest() != o.file { // .gnu_debugdata leaves out what is exported
			tables = append(tables, o.file.Dynsym())
		}
		for _, table := range tables {
			for s := range table.Code() {
				f := exported(s)
				if first, ok := o.fullest().symbols().Find(s.Address); ok && first.Address == s.Address {
					f.Shared = isShared(o.fullest().symbols(), first)
				}
				functions = append(functions, f)
			}
		}
		return nil
	})
	return functions, err
}

// Variable returns the data symbol that covers address.
func (o *Object) Variable(address uint64) (variable Symbol, ok bool) {
	o.note(workers.Guard(func() error {
		var s elffile.Symbol
		s, ok = o.variable().Find(address)
		variable = exported(s)
		return nil
	}))
	return variable, ok
}

// A Section is a part of a binary. Those of an object file are given addresses from 0 on, code first.
type Section struct {
	Name          string
	Address, Size uint64
	Loaded, Code  bool
}

// Sections returns the section table.
func (o *Object) Sections() (sections []Section) {
	for _, s := range o.fullest().Sections {
		sections = append(sections, Section{s.Name, s.Address, s.Size, s.Flags&elf.SHF_ALLOC != 0, s.IsCode()})
	}
	return sections
}

// AddressSize returns the size of a pointer in bytes.
func (o *Object) AddressSize() int { return o.file.WordSize }
