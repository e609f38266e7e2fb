package pdb

import (
	"slices"

	"github.com/stackloom/stackloom/internal/format/cursor"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/pe"
)

// Lookup appends the frames at address to dst, innermost first, and returns where the function starts.
// With linkerNames, a procedure that has a public symbol takes that decorated name.
func (f *File) Lookup(
	dst []debuginfo.Frame, address uint64, linkerNames bool,
) (frames []debuginfo.Frame, start uint64, err error) {
	address = translate(f.toSource, address)
	m, contributionStart, err := f.moduleAt(address)
	var p *procedure
	if e := m.procedures.Last(address); e != nil {
		p = e.Value
		in := m.inlinesOf(p)
		dst = m.appendInlines(dst, in, address)
		if err == nil {
			err = in.err
		}
	}
	frames, outermost := debuginfo.AppendFrame(dst)
	if at, ok := m.positionAt(address); ok {
		m.setPosition(outermost, at)
	}
	if p != nil {
		start = p.start()
		m.nameProcedure(outermost, p, linkerNames)
	} else {
		start = f.nameByPublic(outermost, address, m, contributionStart)
	}
	if outermost.Name == nil && outermost.File == "" {
		return dst, 0, err
	}
	return frames, translate(f.fromSource, start), err
}

func (m *module) setPosition(frame *debuginfo.Frame, p position) {
	frame.File = m.path(p.file)
	frame.Line = p.line
	frame.Column = p.column
}

func (m *module) nameProcedure(frame *debuginfo.Frame, p *procedure, linkerNames bool) {
	m.file.completeNames(p)
	if linkerNames && p.public != nil {
		frame.Name = p.public
	} else {
		frame.Name = p.name
		frame.Shared = p.shared
	}
	if m.file.Origins {
		if first, ok := m.positionAt(p.start()); ok {
			frame.Origin.File = m.path(first.file)
		}
	}
}

// nameByPublic names code outside all procedures after the public symbol before it, whose start it returns.
// Such a symbol has no size. It ends with its contribution, or its procedure, or else its section.
func (f *File) nameByPublic(frame *debuginfo.Frame, address uint64, m *module, contributionStart uint64) uint64 {
	n := f.publics.before(address + 1)
	if n == 0 {
		return 0
	}
	start, _ := f.publics.at(n - 1)
	section := pe.SectionAt(f.sourceSections, uint32(address))
	inSection := section != nil && section.Code && section.Contains(uint32(start))
	inContribution := contributionStart != 0 && start >= contributionStart || len(f.contributions.Entries()) == 0
	if inSection && inContribution && m.procedures.Last(start) == nil {
		frame.Name, frame.Shared = f.publics.startingAt(start)
	}
	return start
}

// completeNames adds, on first use, what other parts of the PDB say about a procedure's name.
func (f *File) completeNames(p *procedure) {
	p.publicOnce.Do(func() {
		public, several := f.publics.startingAt(p.start())
		p.public = public
		p.shared = p.shared || several
		if p.target == 0 {
			return
		}
		m, _, _ := f.moduleAt(p.target)
		if e := m.procedures.Last(p.target); e != nil && e.Value.target == 0 {
			p.name = slices.Concat(e.Value.name, []byte(" [thunk]"))
		}
	})
}

func (m *module) appendInlines(dst []debuginfo.Frame, in *inlines, address uint64) []debuginfo.Frame {
	covering := make([]span, 0, 16)
	innermost := int32(noSite)
	for e := range in.spans.All(address) {
		covering = append(covering, e.Value)
		innermost = max(innermost, e.Value.site)
	}
	for at := innermost; at != noSite; at = in.sites[at].parent {
		function := in.sites[at].function
		var frame *debuginfo.Frame
		dst, frame = debuginfo.AppendFrame(dst)
		frame.Name = m.file.functionName(function)
		if i := slices.IndexFunc(covering, func(s span) bool { return s.site == at }); i >= 0 {
			m.setPosition(frame, covering[i].position)
		}
		if m.file.Origins {
			if first, ok := m.inlinees()[function]; ok {
				frame.Origin.File = m.path(first.file)
			}
		}
	}
	return dst
}

// Variable returns the public symbol that starts last at or before address in its section, and that start.
func (f *File) Variable(address uint64) (name []byte, start uint64) {
	address = translate(f.toSource, address)
	n := f.publics.before(address + 1)
	section := pe.SectionAt(f.sourceSections, uint32(address))
	if n == 0 || section == nil {
		return nil, 0
	}
	start, name = f.publics.at(n - 1)
	if !section.Contains(uint32(start)) {
		return nil, 0
	}
	return cursor.UntilNUL(name), translate(f.fromSource, start)
}
