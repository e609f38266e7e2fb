package naming

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/gopclntab"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/object"
)

var errStripped = &locate.Problem{
	Reason:   "the file is stripped, and no debug file was found",
	Remedy:   locate.RemedyDebug,
	Stripped: true,
}

// An objectSource names code from DWARF, Go's own table and symbol tables, whatever the format of the files.
type objectSource struct {
	*locate.Files
	reader *Reader
	prefer Preference

	// These are set by prepare, and nil if the files have none.
	goTable *gopclntab.Table
	info    *debugInfo
}

func (r *Reader) newObjectSource(found *locate.Files) *objectSource {
	return &objectSource{Files: found, reader: r, prefer: r.preferenceFor(found.Windows)}
}

// prepare reads the debug information, and returns what limits the names.
func (s *objectSource) prepare(pending Pending) error {
	problem := s.Problem
	if s.Debug != nil && s.Debug.HasDWARF() {
		s.info = s.reader.debugInfoOf(s.Debug, cmp.Or(s.Image, s.Debug).Path)
		problem = cmp.Or(problem, s.info.problem)
	}
	if s.Image != nil && (s.reader.forProfile || s.info == nil) {
		s.goTable = s.Image.GoTable()
	}
	// Go's own table says all that its DWARF does and is not compressed, so the DWARF can wait for a frame of C.
	if s.goTable != nil {
		return problem
	}
	if s.info != nil {
		err := s.info.prepare(func(n int) []uint64 { return s.toAddresses(pending(n)) })
		if err != nil {
			s.info = nil
			problem = &locate.Problem{Reason: s.Debug.Path + ": " + err.Error(), Remedy: locate.RemedyDebug}
		}
	}
	if problem == nil && !s.namesAll() {
		return errStripped
	}
	return problem
}

func (s *objectSource) debugInfo() *debugInfo { return s.info }

// toAddresses converts offsets in place.
func (s *objectSource) toAddresses(offsets []uint64) []uint64 {
	for i, offset := range offsets {
		offsets[i], _ = s.Address(offset)
	}
	return offsets
}

// namesAll reports whether there is more to go by than what the binary exports.
func (s *objectSource) namesAll() bool {
	return s.goTable != nil || s.info != nil || hasAllSymbols(s.Debug) || hasAllSymbols(s.Image)
}

func hasAllSymbols(file *locate.File) bool { return file != nil && file.Symbols().IsComplete() }

func (s *objectSource) namesAny() bool {
	return s.namesAll() || s.Image != nil && !s.Image.Symbols().IsEmpty()
}

// Lookup implements Source.
func (s *objectSource) Lookup(dst []debuginfo.Frame, offset uint64) (Answer, error) {
	address, ok := s.Address(offset)
	if !ok {
		return Answer{Frames: dst, Address: offset}, nil
	}
	if s.goTable != nil {
		if function, ok := s.goTable.Find(address); ok {
			frames, err := function.Frames(dst, address)
			return Answer{Frames: frames, Address: address, Start: function.Start}, err
		}
	}
	if s.Image != nil {
		if stub, ok := s.Image.StubAt(address); ok {
			dst = append(dst, debuginfo.Frame{Name: s.stubName(stub)})
			return Answer{Frames: dst, Address: address, Start: stub.Start}, nil
		}
	}
	return s.lookupFunction(dst, address)
}

// lookupFunction takes the inline chain from the DWARF, and lets the symbol table name its outermost frame.
func (s *objectSource) lookupFunction(dst []debuginfo.Frame, address uint64) (_ Answer, err error) {
	frames := dst
	var start uint64
	if s.info != nil {
		frames, start, err = s.info.lookup(dst, address)
	}
	withSymbol := frames
	if len(frames) == len(dst) {
		withSymbol = append(withSymbol, debuginfo.Frame{})
	}
	if symbolStart, ok := s.nameBySymbol(&withSymbol[len(withSymbol)-1], address, start); ok {
		return Answer{Frames: withSymbol, Address: address, Start: symbolStart}, err
	}
	if s.reader.forProfile && !hasName(frames[len(dst):]) {
		start = s.unnamedStart(address)
	}
	return Answer{Frames: frames, Address: address, Start: start}, err
}

// nameBySymbol returns the address of the symbol if that wins. debugStart is the function's by the DWARF.
func (s *objectSource) nameBySymbol(outermost *debuginfo.Frame, address, debugStart uint64) (uint64, bool) {
	if s.prefer.keeps(outermost.Name) {
		return 0, false
	}
	table := cmp.Or(s.Image, s.Debug).Symbols()
	symbol, ok := table.Find(address)
	if !ok && s.Debug != nil && len(outermost.Name) == 0 {
		table = s.Debug.Symbols()
		symbol, ok = table.Find(address)
	}
	if !ok || !s.prefer.symbolWins(outermost.Name, symbol.Name) {
		return 0, false
	}
	if !s.reader.forProfile {
		return s.nameAsSymbolizers(outermost, table, symbol, address), true
	}
	if s.isPastEndOf(&symbol, address) {
		return 0, false
	}
	nameForProfile(outermost, table, symbol, debugStart)
	return symbol.Address, true
}

// nameAsSymbolizers makes the choices of llvm-symbolizer, and returns the address of the symbol that it took.
func (s *objectSource) nameAsSymbolizers(
	outermost *debuginfo.Frame, table object.Symbols, symbol object.Symbol, address uint64,
) uint64 {
	if s.prefer == LinkerNames {
		symbol = table.Label(symbol, address)
	}
	outermost.Name = symbol.Name
	if outermost.File == "" {
		outermost.File = string(table.SourceFile(symbol))
	}
	return symbol.Address
}

// isPastEndOf reports whether the unwind tables show that another function has begun since a symbol without a size.
func (s *objectSource) isPastEndOf(symbol *object.Symbol, address uint64) bool {
	return symbol.Size == 0 && s.Image != nil && s.Image.UnwindTables().HasEntryBetween(symbol.Address, address)
}

// unnamedStart returns where the unwind tables say that the function at address starts, or 0.
func (s *objectSource) unnamedStart(address uint64) uint64 {
	if s.Image == nil {
		return 0
	}
	return s.Image.UnwindTables().EntryStart(address)
}

func (s *objectSource) stubName(stub object.Stub) []byte {
	target, ok := s.Image.StubTarget(stub)
	if ok && target.Name == nil {
		target.Name = s.symbolName(target.Resolver)
	}
	if len(target.Name) == 0 {
		return []byte(stub.Section.Name)
	}
	return slices.Concat(target.Name, []byte("@plt"))
}

// symbolName returns the name that either symbol table has for an address, or nil.
func (s *objectSource) symbolName(address uint64) []byte {
	for _, file := range []*locate.File{s.Image, s.Debug} {
		if file == nil {
			continue
		}
		symbol, ok := file.Symbols().Find(address)
		if !ok {
			continue
		}
		if s.reader.forProfile {
			symbol = file.Symbols().BestAlias(symbol)
		}
		return symbol.Name
	}
	return nil
}
