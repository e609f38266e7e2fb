package resolve

import (
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/profile"
)

// A Spec says where the names of a module come from. It is a Binary, UnwindOnly or a Kernel.
type Spec interface {
	identity() (path string, id []byte)
	// load reads the names, and adds to info which files they are from.
	load(m *Module, info *profile.ModuleInfo) naming.Names
	// fallback returns what names the offsets that load's result does not, or nil.
	fallback() naming.Table
}

// A Binary is an executable or a library, which is named from its files.
type Binary struct {
	locate.Binary
	// Embedded, if set, is the recording's own list of symbols. It names what the files do not.
	Embedded naming.Table
}

func (b Binary) identity() (string, []byte) { return b.Path, b.ID }
func (b Binary) fallback() naming.Table     { return b.Embedded }

func (b Binary) load(m *Module, info *profile.ModuleInfo) naming.Names {
	found := m.findFiles(&b.Binary)
	m.resolver.finder.FindPDB(found)
	if err := found.WhyUnusable(); err != nil {
		return naming.Names{Problem: err}
	}
	return m.readFiles(found, info)
}

// UnwindOnly is a binary of which only the files are wanted. No names are loaded.
type UnwindOnly struct{ locate.Binary }

var errNoNamesAsked = &locate.Problem{Reason: "no names were asked for", Remedy: "register it as a Binary"}

func (u UnwindOnly) identity() (string, []byte) { return u.Path, u.ID }
func (u UnwindOnly) fallback() naming.Table     { return nil }

func (u UnwindOnly) load(m *Module, _ *profile.ModuleInfo) naming.Names {
	if err := m.findFiles(&u.Binary).WhyUnusable(); err != nil {
		return naming.Names{Problem: err}
	}
	return naming.Names{Problem: errNoNamesAsked}
}

// A Kernel is the kernel proper, one of its modules, or code that it generated. Its offsets are addresses.
type Kernel struct {
	Path string
	ID   []byte
	// List opens the list of its symbols: the kernel's own, or the names that a recording has saved.
	List func() (naming.Table, error)
	// File, if set, leads to the file that adds inlined functions and lines.
	File *locate.KernelFile
	// Embedded is as for a Binary.
	Embedded naming.Table
}

func (k Kernel) identity() (string, []byte) { return k.Path, k.ID }
func (k Kernel) fallback() naming.Table     { return k.Embedded }

func (k Kernel) load(m *Module, info *profile.ModuleInfo) naming.Names {
	m.files.giveUp() // the kernel is not unwound
	list, err := k.List()
	names := naming.Names{Problem: err}
	if found := k.findFile(m.resolver.finder); found != nil {
		names = m.readFiles(found, info)
	}
	switch {
	case list == nil:
	case names.Source == nil:
		names.Source = naming.FromTable(list)
	default:
		names.Source = naming.CheckedBy(names.Source, list)
	}
	return names
}

func (k Kernel) findFile(finder *locate.Finder) *locate.Files {
	if k.File == nil {
		return nil
	}
	return finder.FindKernel(k.Path, k.ID, k.File)
}
