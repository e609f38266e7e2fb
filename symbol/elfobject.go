package symbol

import (
	"cmp"
	"debug/elf"
	"io/fs"
	"sync"

	elffile "github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/workers"
)

// An elfObject is the contents of an Object that is an ELF file.
type elfObject struct {
	elfSource
	finder    *finder
	file      *binary
	variables func() *elffile.SymbolIndex
}

func (f *finder) openELFObject(path string, options *ObjectOptions) (_ contents, err error) {
	found := &files{id: options.ID, biased: true}
	if path != "" {
		if found.image, err = f.open(path); err != nil {
			return nil, err
		}
		found.id = found.image.id
	}
	f.findDebugFiles(&Spec{Path: path, ID: options.ID}, found)
	f.awaitDebugFile(found)
	o := &elfObject{finder: f, file: cmp.Or(found.image, found.debug)}
	if o.file == nil {
		return nil, fs.ErrNotExist
	}
	o.elfSource = elfSource{files: found, debugNames: options.DebugNames || options.ShortNames, direct: true}
	o.variables = sync.OnceValue(func() *elffile.SymbolIndex { return o.fullest().BestSymbols().DataIndex() })
	return o, nil
}

func (o *elfObject) prepare(addresses []uint64) error {
	sorting := workers.Go(func() error { o.file.symbols(); return nil })
	err := workers.Guard(func() error {
		return o.open(o.finder, func(n int) []uint64 { return addresses[min(n, len(addresses)):] })
	})
	return cmp.Or(err, sorting.Wait())
}

func (o *elfObject) rows(dst []Row, low, high uint64) ([]Row, error) {
	return o.info.rows(dst, low, high)
}

func (o *elfObject) dwarfInfo() *debugInfo { return o.info }

func exported(s elffile.Symbol) Symbol {
	return Symbol{Name: string(s.Name), Address: s.Address, Size: s.Size, Binding: elf.ST_BIND(s.Info), Visibility: elf.ST_VISIBILITY(s.Other), Section: int(s.Section)}
}

func (o *elfObject) fullest() *binary {
	if o.debug != nil && o.file.Symtab().Len() <= 1 {
		return o.debug
	}
	return o.file
}

func (o *elfObject) functions() (functions []Symbol, _ error) {
	tables := []elffile.SymbolTable{o.fullest().BestSymbols()}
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
	return functions, nil
}

func (o *elfObject) variable(address uint64) (Symbol, bool) {
	s, ok := o.variables().Find(address)
	return exported(s), ok
}

func (o *elfObject) declaration(address uint64) (file string, line uint32) {
	if data, _ := o.info.parsed(); data != nil {
		file, line = data.Declaration(address)
	}
	if s, ok := o.variables().Find(address); ok && line == 0 {
		file = string(o.variables().SourceFile(s))
	}
	return file, line
}

func (o *elfObject) layout() (sections []elffile.Section, wordSize int, base uint64) {
	return o.fullest().Sections, o.file.WordSize, 0
}
