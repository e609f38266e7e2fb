package naming

import (
	"math"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/object"
)

var errNoPDB = &locate.Problem{Reason: "its PDB was not found", Remedy: locate.RemedyPDB, Stripped: true}

func (r *Reader) readWindows(found *locate.Files) Names {
	if found.PDB != nil {
		return Names{Source: r.newPDBSource(found)}
	}
	source := r.newImageSource(found)
	boundsOnly := source.info == nil && found.Image.Symbols().IsEmpty()
	if boundsOnly && found.Problem != nil {
		found.Unverified = false // there is no name to doubt, and the PDB's problem says more
	}
	return Names{Source: source, BoundsOnly: boundsOnly, Problem: source.problem}
}

// A windowsModule is what the sources of a Windows module have in common.
// Its tables go by offsets from the image's base, which fit in 32 bits.
type windowsModule struct {
	image      *locate.File // nil if there is only a PDB
	prefer     Preference
	forProfile bool
	// zero is the address that stands for the base in questions and answers: 0 for a
	// profile, and for those who ask directly the one that the image was linked for.
	zero uint64
}

func (r *Reader) newWindowsModule(found *locate.Files) windowsModule {
	m := windowsModule{image: found.Image, prefer: r.preferenceFor(found.Windows), forProfile: r.forProfile}
	if !r.forProfile && found.Image != nil {
		m.zero = found.Image.Header().Base
	}
	return m
}

// functionStart returns the offset at which the exception table says that the function at an offset starts.
func (m *windowsModule) functionStart(offset uint64) (uint64, bool) {
	if m.image == nil {
		return 0, false
	}
	start, ok := m.image.UnwindTables().Exceptions.Entry(uint32(offset))
	if !ok {
		return 0, false
	}
	return uint64(start), true
}

// A pdbSource names the code of a Windows module from its PDB.
type pdbSource struct {
	windowsModule
	pdb *locate.PDB
}

func (r *Reader) newPDBSource(found *locate.Files) *pdbSource {
	found.PDB.Origins = r.forProfile
	return &pdbSource{windowsModule: r.newWindowsModule(found), pdb: found.PDB}
}

// Lookup implements Source.
func (s *pdbSource) Lookup(dst []debuginfo.Frame, address uint64) (Answer, error) {
	offset := address - s.zero
	if offset > math.MaxUint32 {
		return Answer{Frames: dst, Address: address}, nil
	}
	frames, start, err := s.pdb.Lookup(dst, offset, s.prefer == LinkerNames)
	if s.forProfile && !hasName(frames[len(dst):]) {
		start, _ = s.functionStart(offset)
	}
	return Answer{Frames: frames, Address: address, Start: s.zero + start}, err
}

// An imageSource names the code of a Windows module without a PDB: from MinGW's DWARF and the image's own symbols.
type imageSource struct {
	windowsModule
	base    uint64     // that the image was linked for
	info    *debugInfo // nil without any
	problem error      // what limits the names
}

func (r *Reader) newImageSource(found *locate.Files) *imageSource {
	s := &imageSource{windowsModule: r.newWindowsModule(found), base: found.Image.Header().Base}
	switch {
	case found.Debug != nil:
		s.info = r.debugInfoOf(found.Debug, found.Image.Path)
	case found.Problem != nil:
		s.problem = found.Problem
	case !found.Image.Symbols().IsComplete():
		s.problem = errNoPDB
	}
	return s
}

func (s *imageSource) prepare(Pending) error { return s.problem }
func (s *imageSource) debugInfo() *debugInfo { return s.info }

// Lookup implements Source.
func (s *imageSource) Lookup(dst []debuginfo.Frame, address uint64) (answer Answer, err error) {
	answer = Answer{Frames: dst, Address: address}
	offset := address - s.zero
	if offset > math.MaxUint32 {
		return answer, nil
	}
	if s.info != nil {
		answer.Frames, answer.Start, err = s.info.lookup(dst, s.base+offset)
	}
	if chain := answer.Frames[len(dst):]; hasName(chain) {
		s.renameBySymbol(&chain[len(chain)-1], answer.Start)
		answer.Start += s.zero - s.base
		return answer, err
	}
	symbol, ok := s.symbolAt(offset)
	if s.forProfile {
		answer.Start, _ = s.functionStart(offset)
		// A symbol has no size, but a function that starts after it is another.
		ok = ok && answer.Start <= symbol.Address-s.base
	}
	if !ok {
		return answer, err
	}
	if len(answer.Frames) == len(dst) {
		answer.Frames = append(answer.Frames, debuginfo.Frame{})
	}
	answer.Frames[len(answer.Frames)-1].Name = symbol.Name
	answer.Start = symbol.Address - s.base + s.zero
	return answer, err
}

// symbolAt also names a part of a function that lies apart from the rest.
func (s *imageSource) symbolAt(offset uint64) (object.Symbol, bool) {
	table := s.image.Symbols()
	if symbol, ok := table.Find(s.base + offset); ok {
		return symbol, true
	}
	if start, ok := s.functionStart(offset); ok {
		return table.Find(s.base + start)
	}
	return object.Symbol{}, false
}

// renameBySymbol heeds only a symbol at the very start of the function, as symbols have no sizes here.
func (s *imageSource) renameBySymbol(function *debuginfo.Frame, start uint64) {
	table := s.image.Symbols()
	if s.prefer.keeps(function.Name) || !table.IsComplete() {
		return
	}
	symbol, ok := table.Find(start)
	if ok && symbol.Address == start && s.prefer.symbolWins(function.Name, symbol.Name) {
		rename(function, symbol.Name)
	}
}
