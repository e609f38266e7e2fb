package locate

import (
	"bytes"
	"cmp"
	"iter"
	"path/filepath"
	"slices"

	"github.com/stackloom/stackloom/internal/debuginfod"
	"github.com/stackloom/stackloom/internal/pathname"
)

// This file finds the files that a debug file refers to.

// FindSupplement returns the file to which dwz has moved what a debug file shares with others, or nil if it has none.
func (f *Finder) FindSupplement(debug *File) (*File, error) {
	links := debug.Links()
	if links.Supplement == "" {
		return nil, nil
	}
	searches := []iter.Seq[string]{
		slices.Values(f.supplementPaths(debug, links.Supplement)),
		f.debugCandidates(debugSearch{id: links.SupplementID, link: links.Supplement}),
	}
	for _, candidates := range searches {
		for path := range candidates {
			file, err := f.Open(path)
			if err == nil && bytes.Equal(file.Links().IDAsSupplement, links.SupplementID) {
				return file, nil
			}
		}
	}
	if f.server != nil {
		if file, err := f.download(f.server.JoinUrgently(), links.SupplementID, debuginfod.DebugInfo); err == nil {
			return file, nil
		}
	}
	return nil, &Problem{
		Reason: "the shared debug file " + links.Supplement + " is missing, so inlined functions lack names",
		Remedy: RemedyDebug,
	}
}

func (f *Finder) supplementPaths(debug *File, link string) []string {
	resolved, _ := filepath.EvalSymlinks(debug.Path)
	realFolder := filepath.Dir(cmp.Or(resolved, debug.Path))
	paths := []string{f.underSysroot(link), filepath.Join(realFolder, link), pathname.Local(link)}
	for _, folder := range append([]string{filepath.Dir(debug.Path)}, f.options.Paths...) {
		paths = append(paths, filepath.Join(folder, pathname.Base(link)))
	}
	return paths
}

// A SplitUnit is a unit of DWARF that the compiler left in a .dwo file, which may since have gone into a .dwp package.
type SplitUnit struct {
	Directory, Name      string // of the .dwo file, when it was compiled
	ImagePath, DebugPath string // of the files that refer to it
	Package              string // to try first, or ""
}

// SplitFiles yields the files that may hold a unit. The caller checks each by the unit's id.
func (f *Finder) SplitFiles(unit SplitUnit) iter.Seq[*File] {
	paths := []string{unit.Package, unit.ImagePath + ".dwp", unit.DebugPath + ".dwp"}
	for _, folder := range f.options.Paths {
		paths = append(paths, filepath.Join(folder, pathname.Base(unit.ImagePath)+".dwp"))
	}
	compiled := unit.Name
	if !filepath.IsAbs(unit.Name) {
		compiled = filepath.Join(unit.Directory, unit.Name)
	}
	beside := filepath.Dir(unit.ImagePath)
	name := pathname.Base(unit.Name)
	paths = append(paths,
		filepath.Join(f.options.Sysroot, pathname.Local(filepath.Clean(compiled))),
		filepath.Join(beside, compiled),
		filepath.Join(beside, unit.Name),
		filepath.Join(beside, name),
	)
	return func(yield func(*File) bool) {
		for path := range f.thenCatalogued(paths, nil, name) {
			if file, err := f.Open(path); err == nil && !yield(file) {
				return
			}
		}
	}
}
