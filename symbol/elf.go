package symbol

import (
	"cmp"
	"errors"
	"slices"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/format/gopclntab"
	"github.com/stackloom/stackloom/internal/workers"
)

var errStripped = &Problem{Reason: "the file is stripped, and no debug file was found", Remedy: remedyDebug, Stripped: true}

// An elfSource names the code of an ELF module.
type elfSource struct {
	*files
	goTable *gopclntab.Table
	info    *debugInfo // nil without any
	// direct is for those who ask about a file rather than a profile, and expect the answers of other symbolizers.
	direct     bool
	debugNames bool
}

// open reads the debug information, and returns what limits the names. Meanwhile,
// pending says which addresses are wanted from the nth on.
func (s *elfSource) open(f *finder, pending func(n int) []uint64) error {
	problem := s.problem
	if s.debug != nil && s.debug.hasDWARF() {
		s.info = f.debugInfo(s.debug, cmp.Or(s.image, s.debug).path)
		problem = cmp.Or(problem, s.info.problem)
	}
	// Go's own table says all that its DWARF does and is not compressed, so the DWARF can wait for a frame of C.
	if s.image != nil && (!s.direct || s.info == nil) {
		if s.goTable = s.image.goTable(); s.goTable != nil {
			return problem
		}
	}
	if s.info != nil {
		if err := s.info.prepare(pending); err != nil {
			s.info, problem = nil, &Problem{Reason: s.debug.path + ": " + err.Error(), Remedy: remedyDebug}
		}
	}
	if problem == nil && !s.namesAll() {
		return errStripped
	}
	return problem
}

// namesAll reports whether there is more to go by than what the binary exports.
func (s *elfSource) namesAll() bool {
	return s.goTable != nil || s.info != nil || s.debug != nil && s.debug.Symtab().Len() > 1 || s.image != nil && s.image.Symtab().Len() > 1
}

func (s *elfSource) namesAny() bool {
	return s.namesAll() || s.image != nil && s.image.Dynsym().Len() > 1
}

// asProblem explains the failure of one look-up.
func asProblem(err error) error {
	if _, missing := errors.AsType[*dwarf.MissingError](err); missing {
		return &Problem{Reason: err.Error() + ", so inlined functions are lacking", Remedy: "pass the folder with its .dwo files, or its .dwp, with --symbols"}
	}
	if errors.Is(err, workers.ErrInternal) {
		return &Problem{Reason: "reading it ran into " + err.Error(), Remedy: "please report the bug"}
	}
	if err != nil {
		return &Problem{Reason: "its debug information is damaged: " + err.Error(), Remedy: remedyDebug}
	}
	return nil
}

func (s *elfSource) lookup(dst []debuginfo.Frame, offset uint64) (_ []debuginfo.Frame, address, start uint64, err error) {
	address, ok := s.address(offset)
	if !ok {
		return dst, offset, 0, nil
	}
	if s.goTable != nil {
		if f, ok := s.goTable.Find(address); ok {
			dst, err = f.Frames(dst, address)
			return dst, address, f.Start, err
		}
	}
	if s.image != nil {
		if stub, ok := s.image.StubAt(address); ok {
			return append(dst, debuginfo.Frame{Name: s.stubName(stub)}), address, stub.Start, nil
		}
	}
	first := len(dst)
	if s.info != nil {
		dst, start, err = s.info.lookup(dst, address)
	}
	end := len(dst)
	if end == first {
		dst = append(dst, debuginfo.Frame{})
	}
	nameBySymbol := s.nameForProfile
	if s.direct {
		nameBySymbol = s.nameAsSymbolizers
	}
	if symbolStart, ok := nameBySymbol(&dst[len(dst)-1], address, start); ok {
		return dst, address, symbolStart, err
	}
	if !s.direct && !hasName(dst[first:]) {
		start = s.unnamedStart(address)
	}
	return dst[:end], address, start, err
}

// symbolAt looks in the binary, and then in its debug file if the DWARF has no name.
func (s *elfSource) symbolAt(address uint64, unnamed bool) (*elf.SymbolIndex, elf.Symbol, bool) {
	table := cmp.Or(s.image, s.debug).symbols()
	symbol, ok := table.Find(address)
	if !ok && s.debug != nil && unnamed {
		table = s.debug.symbols()
		symbol, ok = table.Find(address)
	}
	return table, symbol, ok
}

// nameAsSymbolizers is nameForProfile with the choices of llvm-symbolizer.
func (s *elfSource) nameAsSymbolizers(outermost *debuginfo.Frame, address, _ uint64) (uint64, bool) {
	unnamed := len(outermost.Name) == 0
	keepsName := s.debugNames && !unnamed
	if keepsName && (s.info.finder.shortNames || isMangled(outermost.Name)) {
		return 0, false
	}
	table, symbol, ok := s.symbolAt(address, unnamed)
	if !ok || keepsName && !isMangled(symbol.Name) { // gcc gives C++ functions of one file no linkage name
		return 0, false
	}
	if !s.debugNames {
		symbol = table.Label(symbol, address)
	}
	outermost.Name = symbol.Name
	if outermost.File == "" {
		outermost.File = string(table.SourceFile(symbol))
	}
	return symbol.Address, true
}

func (s *elfSource) stubName(stub elf.Stub) []byte {
	target, ok := s.image.imports().Target(stub)
	for _, b := range []*binary{s.image, s.debug} {
		if !ok || target.Name != nil || b == nil {
			continue
		}
		symbol, found := b.symbols().Find(target.Resolver)
		if found && !s.direct {
			symbol.Name = withoutVersion(bestAlias(b.symbols(), symbol).Name)
		}
		target.Name = symbol.Name
	}
	if len(target.Name) == 0 {
		return []byte(stub.Section.Name)
	}
	return slices.Concat(target.Name, []byte("@plt"))
}
