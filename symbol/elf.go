package symbol

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/format/gopclntab"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/format/elf"
)

var errStripped = &Problem{Reason: "the file is stripped, and no debug file was found", Remedy: remedyDebug}

// An elfSource names the code of an ELF module.
type elfSource struct {
	*files
	goTable *gopclntab.Table
	dwarf   func() (*dwarf.Data, error) // nil without any
}

// openELF reads the debug information. Meanwhile, pending says which offsets are wanted from the nth on.
func openELF(found *files, pending func(n int) []uint64) (source, error) {
	s, problem := &elfSource{files: found}, found.problem
	if found.debug != nil && found.debug.hasDWARF() {
		s.dwarf = func() (*dwarf.Data, error) {
			return found.debug.loadDWARF(func(n int) []uint64 { return found.addresses(pending(n)) })
		}
	}
	// Go's own table says all that its DWARF does and is not compressed, so the DWARF can wait for a frame of C.
	if found.image != nil {
		if s.goTable = found.image.goTable(); s.goTable != nil {
			return s, problem
		}
	}
	if s.dwarf != nil {
		if _, err := s.dwarf(); err != nil {
			s.dwarf, problem = nil, &Problem{Reason: found.debug.path + ": " + err.Error(), Remedy: remedyDebug}
		}
	}
	if s.dwarf != nil || found.debug != nil && found.debug.Symtab().Len() > 1 || found.image != nil && found.image.Symtab().Len() > 1 {
		return s, problem
	}
	if problem == nil {
		problem = errStripped
	}
	if found.image == nil || found.image.symbols().Len() == 0 && found.image.Dynsym().Len() <= 1 {
		return nil, problem
	}
	return s, problem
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
	if s.image != nil && !s.biased {
		if stub, ok := s.image.StubAt(address); ok {
			return append(dst, debuginfo.Frame{Name: s.stubName(stub)}), address, stub.Start, nil
		}
	}
	first := len(dst)
	if s.dwarf != nil {
		var data *dwarf.Data
		if data, err = s.dwarf(); err == nil {
			dst, start, err = data.Lookup(dst, address)
		}
	}
	// The symbol table names the outermost frame, as it tells the parts and clones of a function apart.
	symbol, ok := cmp.Or(s.image, s.debug).symbols().Find(address)
	if !ok && s.debug != nil && (len(dst) == first || len(dst[len(dst)-1].Name) == 0) {
		symbol, ok = s.debug.symbols().Find(address)
	}
	if ok {
		if len(dst) == first {
			dst = append(dst, debuginfo.Frame{})
		}
		dst[len(dst)-1].Name, start = symbol.Name, symbol.Address
	}
	return dst, address, start, err
}

func (s *elfSource) stubName(stub elf.Stub) []byte {
	target, ok := s.image.imports().Target(stub)
	for _, b := range []*binary{s.image, s.debug} {
		if ok && target.Name == nil && b != nil {
			symbol, _ := b.symbols().Find(target.Resolver)
			target.Name = symbol.Name
		}
	}
	if len(target.Name) == 0 {
		return []byte(stub.Section.Name)
	}
	return slices.Concat(target.Name, []byte("@plt"))
}
