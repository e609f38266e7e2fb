package object

import (
	"bytes"
	"cmp"
	debugelf "debug/elf"
	"iter"
	"sync"

	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/mangled"
)

// elfSymbols is .symtab or, in a stripped file, .dynsym.
type elfSymbols struct {
	table      elf.SymbolTable
	isComplete bool
	code, data func() *elf.SymbolIndex
	regions    func() []Region
}

func newELFSymbols(file *elf.File) *elfSymbols {
	table := file.BestSymbols()
	return &elfSymbols{
		table:      table,
		isComplete: hasSymbols(file.Symtab()),
		code:       sync.OnceValue(table.Index),
		data:       sync.OnceValue(table.DataIndex),
		regions:    sync.OnceValue(func() []Region { return elfRegions(file) }),
	}
}

// hasSymbols does not count the empty entry that each table starts with.
func hasSymbols(table elf.SymbolTable) bool { return table.Len() > 1 }

func fromELF(entry elf.Symbol) Symbol {
	return Symbol{
		Name:       entry.Name,
		Address:    entry.Address,
		Size:       entry.Size,
		Section:    int(entry.Section),
		Binding:    debugelf.ST_BIND(entry.Info),
		Visibility: debugelf.ST_VISIBILITY(entry.Other),
		IsFunction: debugelf.ST_TYPE(entry.Info) == debugelf.STT_FUNC,
		Thumb:      entry.Thumb,
		index:      entry.Index(),
	}
}

func (s *elfSymbols) IsEmpty() bool     { return !hasSymbols(s.table) }
func (s *elfSymbols) IsComplete() bool  { return s.isComplete }
func (s *elfSymbols) Regions() []Region { return s.regions() }

func (s *elfSymbols) Find(address uint64) (Symbol, bool) {
	entry, ok := s.code().Find(address)
	return fromELF(entry), ok
}

func (s *elfSymbols) Variable(address uint64) (Symbol, bool) {
	entry, ok := s.data().Find(address)
	return fromELF(entry), ok
}

func (s *elfSymbols) AddressOf(name string) (uint64, bool) { return s.table.Address(name) }

func (s *elfSymbols) Functions() iter.Seq[Symbol] {
	return func(yield func(Symbol) bool) {
		for entry := range s.table.Code() {
			if !yield(fromELF(entry)) {
				return
			}
		}
	}
}

func (s *elfSymbols) Label(symbol Symbol, address uint64) Symbol {
	label := s.code().Label(elf.Symbol{Address: symbol.Address}, address)
	if label.Address == symbol.Address {
		return symbol
	}
	return fromELF(label)
}

func (s *elfSymbols) SourceFile(symbol Symbol) []byte {
	if symbol.Binding != debugelf.STB_LOCAL {
		return nil
	}
	return s.code().SourceFile(s.table.At(symbol.index))
}

func (s *elfSymbols) BestAlias(symbol Symbol) Symbol {
	best := symbol
	for alias := range s.code().Aliases(elf.Symbol{Address: symbol.Address}) {
		if alias.Size == symbol.Size && s.isBetterKnown(alias, s.table.At(best.index)) {
			best = fromELF(alias)
		}
	}
	best.Name = withoutVersion(best.Name)
	return best
}

func (s *elfSymbols) isBetterKnown(a, b elf.Symbol) bool {
	if mangled.IsItanium(a.Name) && mangled.IsItanium(b.Name) {
		return false
	}
	order := cmp.Or(
		cmp.Compare(s.obscurity(a), s.obscurity(b)),
		cmp.Compare(len(withoutVersion(a.Name)), len(withoutVersion(b.Name))),
	)
	return order < 0
}

// obscurity ranks a symbol by the signs that programs do not call it, the surest sign first.
func (s *elfSymbols) obscurity(symbol elf.Symbol) (rank int) {
	if bytes.HasPrefix(symbol.Name, []byte("__vdso_")) { // libc calls this one, and has the plain name itself
		return -1
	}
	binding := debugelf.ST_BIND(symbol.Info)
	signs := [...]bool{
		s.table.IsOldVersion(symbol),
		bytes.HasPrefix(symbol.Name, []byte("__")),
		bytes.HasPrefix(symbol.Name, []byte("_")) && !mangled.IsItanium(symbol.Name),
		binding == debugelf.STB_LOCAL,
		binding == debugelf.STB_WEAK,
	}
	for _, sign := range signs {
		rank *= 2
		if sign {
			rank++
		}
	}
	return rank
}

func withoutVersion(name []byte) []byte {
	if at := bytes.IndexByte(name, '@'); at > 0 {
		return name[:at]
	}
	return name
}

// IsShared relies on this: the names of one function, such as free and __libc_free, all contain the shortest.
func (s *elfSymbols) IsShared(symbol Symbol) bool {
	var aliases [][]byte
	for alias := range s.code().Aliases(elf.Symbol{Address: symbol.Address}) {
		if alias.Size == symbol.Size {
			aliases = append(aliases, alias.Name)
		}
	}
	if aliases == nil {
		return false
	}
	shortest := stem(symbol.Name)
	for _, name := range aliases {
		if len(stem(name)) < len(shortest) {
			shortest = stem(name)
		}
	}
	for _, name := range append(aliases, symbol.Name) {
		if !bytes.Contains(name, shortest) && !areVariants(stem(name), shortest) {
			return true
		}
	}
	return false
}

// stem returns a name without its version and its leading underscores.
func stem(name []byte) []byte {
	name, _, _ = bytes.Cut(name, []byte("@"))
	return bytes.TrimLeft(name, "_")
}

// areVariants reports whether two mangled names are of one C++ constructor or destructor, such as its C1 and C2.
func areVariants(a, b []byte) bool {
	shorter := min(len(a), len(b))
	common := 0
	for common < shorter && a[common] == b[common] {
		common++
	}
	if common == 0 || common == shorter {
		return false
	}
	kind := a[common-1]
	return (kind == 'C' || kind == 'D') && bytes.HasPrefix(a[common+1:], b[common+1:])
}
