package pdb

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/pe"
)

func (m *module) frame(name []byte, p position) debuginfo.Frame {
	return debuginfo.Frame{Name: name, File: m.path(p.file), Line: p.line, Column: p.column}
}

// Lookup appends the frames at address to dst, innermost first, and returns where the function starts.
// With linkerNames, a procedure that has a public symbol takes that decorated name.
func (f *File) Lookup(dst []debuginfo.Frame, address uint64, linkerNames bool) (frames []debuginfo.Frame, start uint64, err error) {
	address = translate(f.toSource, address)
	m, pieceStart, err := f.moduleAt(address)
	var outermost debuginfo.Frame
	if p, ok := m.positionAt(address); ok {
		outermost = m.frame(nil, p)
	}
	if e := m.procedures.Last(address); e != nil {
		p := e.Value
		dst, start = m.appendInlines(dst, m.inlinesOf(p), address), p.chunks[0].start
		if err == nil {
			err = p.inlines.err
		}
		if f.describe(p); linkerNames && p.public != nil {
			outermost.Name = p.public
		} else {
			outermost.Name, outermost.Shared = p.name, p.shared
		}
		if f.Origins {
			if first, ok := m.positionAt(start); ok {
				outermost.Origin.File = m.path(first.file)
			}
		}
	} else if n := f.publics.before(address + 1); n > 0 {
		// A public symbol has no size. It ends with its piece, or its procedure, or else its section.
		start, _ = f.publics.at(n - 1)
		section := pe.SectionAt(f.sourceSections, uint32(address))
		inPiece := pieceStart != 0 && start >= pieceStart || len(f.contributions.Entries()) == 0
		if inPiece && section != nil && section.Code && section.Contains(uint32(start)) && m.procedures.Last(start) == nil {
			outermost.Name, outermost.Shared = f.publicAt(start)
		}
	}
	if outermost.Name == nil && outermost.File == "" {
		return dst, 0, err
	}
	return append(dst, outermost), translate(f.fromSource, start), err
}

// publicAt returns the last public symbol that starts at address, and whether others do too.
func (f *File) publicAt(address uint64) (name []byte, several bool) {
	after := f.publics.before(address + 1)
	for n := max(after-2, 0); n < after; n++ {
		if start, text := f.publics.at(n); start == address {
			name, several = cursor.UntilNUL(text), name != nil
		}
	}
	return name, several
}

func (f *File) describe(p *procedure) {
	p.publicOnce.Do(func() {
		var several bool
		if p.public, several = f.publicAt(p.chunks[0].start); several {
			p.shared = true
		}
		if m, _, _ := f.moduleAt(p.target); p.target != 0 {
			if e := m.procedures.Last(p.target); e != nil && e.Value.target == 0 {
				p.name = slices.Concat(e.Value.name, []byte(" [thunk]"))
			}
		}
	})
}

func (m *module) appendInlines(dst []debuginfo.Frame, in *inlines, address uint64) []debuginfo.Frame {
	var storage [16]span
	covering, innermost := storage[:0], int32(noSite)
	for e := range in.spans.All(address) {
		covering, innermost = append(covering, e.Value), max(innermost, e.Value.site)
	}
	for at := innermost; at != noSite; at = in.sites[at].parent {
		frame := debuginfo.Frame{Name: m.file.functionName(in.sites[at].function)}
		if i := slices.IndexFunc(covering, func(s span) bool { return s.site == at }); i >= 0 {
			frame = m.frame(frame.Name, covering[i].position)
		}
		if m.file.Origins {
			if first, ok := m.inlinees()[in.sites[at].function]; ok {
				frame.Origin.File = m.path(first.file)
			}
		}
		dst = append(dst, frame)
	}
	return dst
}

// Rows appends a row for each address from low up to high at which the innermost position may change.
func (f *File) Rows(dst []debuginfo.Row, low, high uint64) ([]debuginfo.Row, error) {
	source := translate(f.toSource, low)
	m, _, err := f.moduleAt(source)
	var changes []uint64
	if e := m.fragments.First(source); e != nil {
		for _, r := range e.Value.rows() {
			changes = append(changes, e.Start+uint64(r.offset))
		}
	}
	if e := m.procedures.Last(source); e != nil {
		for _, s := range m.inlinesOf(e.Value).spans.Entries() {
			changes = append(changes, s.Start, s.End)
		}
	}
	for i := range changes {
		changes[i] = translate(f.fromSource, changes[i])
	}
	slices.Sort(changes)
	var chain []debuginfo.Frame
	for _, address := range slices.Compact(changes) {
		if address < low || address >= high {
			continue
		}
		if chain, _, _ = f.Lookup(chain[:0], address, false); len(chain) > 0 {
			dst = append(dst, debuginfo.Row{Address: address, File: chain[0].File, Line: chain[0].Line, Column: chain[0].Column, Statement: true})
		}
	}
	return dst, err
}

// A Function is a procedure, a chunk of one, or a public symbol in code.
type Function struct {
	Name           []byte
	Address, Size  uint64
	Global, Shared bool
}

// Functions lists all, and the first problem met.
func (f *File) Functions() (functions []Function, problem error) {
	for _, load := range f.modules {
		m, err := load()
		problem = cmp.Or(problem, err)
		for _, e := range m.procedures.Entries() {
			p := e.Value
			f.describe(p)
			functions = append(functions, Function{p.name, translate(f.fromSource, e.Start), e.End - e.Start, p.global, p.shared})
		}
	}
	for n := range f.publics.count() {
		start, name := f.publics.at(n)
		m, _, _ := f.moduleAt(start)
		if piece := f.contributions.Last(start); piece != nil && m.procedures.Last(start) == nil {
			end := piece.End
			if next := f.publics.before(start + 1); next < f.publics.count() {
				following, _ := f.publics.at(next)
				end = min(end, following)
			}
			functions = append(functions, Function{Name: cursor.UntilNUL(name), Address: translate(f.fromSource, start), Size: end - start, Global: true})
		}
	}
	return functions, problem
}

// Variable returns the public symbol that starts last at or before address in its section, and that start.
func (f *File) Variable(address uint64) (name []byte, start uint64) {
	address = translate(f.toSource, address)
	if n, section := f.publics.before(address+1), pe.SectionAt(f.sourceSections, uint32(address)); n > 0 && section != nil {
		if start, name = f.publics.at(n - 1); section.Contains(uint32(start)) {
			return cursor.UntilNUL(name), translate(f.fromSource, start)
		}
	}
	return nil, 0
}
