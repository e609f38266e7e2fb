package symbol

import (
	"bytes"
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/debuginfod"
	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/pathname"
)

// This file finds the files that a debug file refers to.

// findSupplement returns the file that dwz moved shared entries to, if b has one.
func (f *finder) findSupplement(b *binary) (*binary, error) {
	path, id := b.Supplement()
	if path == "" {
		return nil, nil
	}
	resolved, _ := filepath.EvalSymlinks(b.path)
	direct := []candidate{{path: pathname.Under(f.Sysroot, path)}, {path: filepath.Join(filepath.Dir(cmp.Or(resolved, b.path)), path)}, {path: pathname.Local(path)}}
	for _, folder := range append([]string{filepath.Dir(b.path)}, f.Paths...) {
		direct = append(direct, candidate{path: filepath.Join(folder, pathname.Base(path))})
	}
	for _, candidates := range []iter.Seq[candidate]{slices.Values(direct), f.debugCandidates(&Spec{}, id, "", pathname.Base(path))} {
		for c := range candidates {
			if supplement, err := f.open(c.path); err == nil && bytes.Equal(supplement.SupplementID(), id) {
				return supplement, nil
			}
		}
	}
	if f.server != nil {
		if supplement, err := f.download(f.server.Join(true), id, debuginfod.DebugInfo); err == nil {
			return supplement, nil
		}
	}
	return nil, &Problem{Reason: "the shared debug file " + path + " is missing, so inlined functions lack names", Remedy: remedyDebug}
}

// splitFiles yields the packages and .dwo files that may hold a split unit. The reader checks each by the unit's id.
func (d *debugInfo) splitFiles(directory, name string) iter.Seq[*dwarf.SplitFile] {
	f := d.finder
	paths := []string{f.splitPackage, d.imagePath + ".dwp", d.file.path + ".dwp"}
	for _, folder := range f.Paths {
		paths = append(paths, filepath.Join(folder, pathname.Base(d.imagePath)+".dwp"))
	}
	if filepath.IsAbs(name) {
		directory = ""
	}
	beside := filepath.Dir(d.imagePath)
	paths = append(paths, filepath.Join(f.Sysroot, pathname.Local(filepath.Join(directory, name))), filepath.Join(beside, directory, name), filepath.Join(beside, name), filepath.Join(beside, pathname.Base(name)))
	var direct []candidate
	for _, path := range paths {
		direct = append(direct, candidate{path: path})
	}
	return func(yield func(*dwarf.SplitFile) bool) {
		for c := range f.thenCatalogued(direct, nil, pathname.Base(name)) {
			if b, err := f.open(c.path); err == nil && !yield(b.split()) {
				return
			}
		}
	}
}

func (b *binary) lazySplit() func() *dwarf.SplitFile {
	return sync.OnceValue(func() *dwarf.SplitFile {
		read := func(name string) []byte {
			contents, _ := b.Contents(b.DebugSection(name)) // a damaged file then holds no unit with the right id
			return contents
		}
		return &dwarf.SplitFile{
			Info: read(".debug_info.dwo"), Abbrev: read(".debug_abbrev.dwo"), Str: read(".debug_str.dwo"),
			StrOffsets: read(".debug_str_offsets.dwo"), Rnglists: read(".debug_rnglists.dwo"), Index: read(".debug_cu_index"),
		}
	})
}
