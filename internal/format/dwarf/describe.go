package dwarf

import (
	"cmp"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

// maxHops limits a chain of origins and specifications. Real ones have three; a damaged file may loop.
const maxHops = 16

// named is an entry that stands for a function.
type named struct {
	offset uint64
	known  atomic.Pointer[identity] // kept, as finding it takes several hops between entries
}

// An identity is what tells a function from all others.
type identity struct {
	name   []byte
	origin *debuginfo.Origin // nil for most functions
}

// describe gives a frame the identity of the function.
func (n *named) describe(u *unit, frame *debuginfo.Frame) {
	known := n.known.Load()
	if known == nil || u.data.Declarations {
		u.describeEntry(n.offset, frame)
		n.known.Store(identityOf(frame))
		return
	}
	frame.Name = known.name
	if known.origin != nil {
		frame.Origin = *known.origin
	}
}

func identityOf(frame *debuginfo.Frame) *identity {
	known := &identity{name: frame.Name}
	if !frame.Origin.IsEmpty() {
		known.origin = new(frame.Origin)
	}
	return known
}

// describeEntry names the function or variable whose entry is at offset. A linkage name
// anywhere along its origins and specifications beats a plain one.
func (u *unit) describeEntry(offset uint64, frame *debuginfo.Frame) {
	options := &u.data.Sections
	hasLinkageName := false
	mayBeLocal := options.Origins
	var e entry
	r := entryRef{u, offset}
	for hops := 0; hops < maxHops && r.read(&e); hops++ {
		if !hasLinkageName && !options.ShortNames {
			if name := r.unit.textOf(&e, slotLinkageName); len(name) > 0 {
				frame.Name = name
				hasLinkageName = true
			}
		}
		if frame.Name == nil {
			frame.Name = r.unit.textOf(&e, slotName)
		}
		if options.Declarations {
			r.unit.noteDeclaration(&e, frame)
		}
		mayBeLocal = mayBeLocal && !e.has(slotExternal)
		if hasLinkageName && !options.Declarations && !mayBeLocal {
			break
		}
		r = r.follow(&e, slotOrigin)
	}
	if mayBeLocal || options.Origins && hasRustHash(frame.Name) {
		frame.Origin = entryRef{u, offset}.origin()
	}
}

// noteDeclaration fills in what a frame still lacks of the place of its declaration.
func (u *unit) noteDeclaration(e *entry, frame *debuginfo.Frame) {
	frame.DeclLine = cmp.Or(frame.DeclLine, uint32(e.number(slotDeclLine)))
	if frame.DeclFile == "" && e.has(slotDeclFile) {
		if lines, err := u.lines(); err == nil {
			frame.DeclFile = lines.path(uint32(e.number(slotDeclFile)))
		}
	}
}
