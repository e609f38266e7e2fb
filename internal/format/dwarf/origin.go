package dwarf

import (
	"bytes"
	"debug/dwarf"
	"path"
	"slices"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
)

// A declaration is what an entry says together with its abstract origin and its specification.
type declaration struct {
	entryRef          // the last of the chain, which lies in the scope that declares it
	tag               dwarf.Tag
	name, linkageName []byte
	file              string
	line              uint32
	external          bool
	inCPlusPlus       bool
}

func (r entryRef) declared() (d declaration) {
	var e entry
	var position debuginfo.Frame
	for hops := 0; r.unit != nil && hops < maxHops && r.read(&e); hops++ {
		d.entryRef = r
		d.tag = e.tag
		if d.name == nil {
			d.name = r.unit.textOf(&e, slotName)
		}
		if d.linkageName == nil {
			d.linkageName = r.unit.textOf(&e, slotLinkageName)
		}
		d.external = d.external || e.has(slotExternal)
		d.inCPlusPlus = d.inCPlusPlus || r.unit.isCPlusPlus()
		r.unit.noteDeclaration(&e, &position)
		r = r.follow(&e, slotOrigin)
	}
	d.file = position.DeclFile
	d.line = position.DeclLine
	return d
}

func (u *unit) isCPlusPlus() bool {
	switch u.root.number(slotLanguage) {
	case 0x04, 0x11, 0x19, 0x1a, 0x21, 0x2a, 0x2b, 0x3a: // DW_LANG_C_plus_plus and its editions
		return true
	}
	return false
}

// hasTypes is false for gcc's -g1, which leaves out scopes and parameters.
func (u *unit) hasTypes() bool {
	return slices.ContainsFunc(u.abbrevs.dense, func(a abbrev) bool {
		return a.tag == dwarf.TagBaseType || a.tag == dwarf.TagFormalParameter || isClass(a.tag)
	})
}

// origin identifies a function that other units cannot call.
func (r entryRef) origin() debuginfo.Origin {
	d := r.declared()
	origin := debuginfo.Origin{File: d.file, Line: d.line}
	switch {
	case d.unit == nil:
	case len(d.linkageName) > 0 && !d.inCPlusPlus:
		// Rust's names have their whole path. They lack only what tells closures apart, and type arguments.
		if !bytes.Contains(d.linkageName, []byte("$u7b$closure")) {
			origin = debuginfo.Origin{}
		}
		if hasRustHash(d.linkageName) && bytes.HasSuffix(d.name, []byte(">")) {
			origin.Name = d.name
		}
	case len(d.linkageName) > 0:
		if hasLocalArgument(d.linkageName) {
			origin = debuginfo.Origin{File: d.unit.sourcePath()}
		}
	case d.inCPlusPlus && len(d.name) > 0 && d.unit.hasTypes():
		scoped := d.scopedName(0)
		origin.Name = scoped.text
		parent := d.parent()
		if origin.Line == 0 && parent.offset != 0 { // gcc places a lambda, but not its operator()
			class := parent.declared()
			origin.File, origin.Line = class.file, class.line
		}
		if scoped.hasLocalArgument || origin.File == "" {
			origin.File, origin.Line = d.unit.sourcePath(), 0
		}
	}
	return origin
}

// hasRustHash reports whether a name is mangled in Rust's older way, which has a hash in place of type arguments.
func hasRustHash(mangled []byte) bool {
	start := len(mangled) - len("17h0123456789abcdefE")
	return start > 0 && bytes.HasPrefix(mangled, []byte("_ZN")) && bytes.HasPrefix(mangled[start:], []byte("17h"))
}

// hasLocalArgument reports whether a mangled name seems to be that of a template whose argument is a lambda
// or a type in an anonymous namespace. Such a function belongs to its unit, not to the header that has its text.
func hasLocalArgument(mangled []byte) bool {
	_, arguments, _ := bytes.Cut(mangled, []byte("I"))
	return bytes.Contains(arguments, []byte("_GLOBAL__N_")) || bytes.Contains(arguments, []byte("$_"))
}

// sourcePath returns the file that the unit was compiled from.
func (u *unit) sourcePath() string {
	name := u.rootPath(slotName)
	if name == "" || path.IsAbs(name) {
		return name
	}
	return path.Join(u.rootPath(slotCompDir), name)
}
