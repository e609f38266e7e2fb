package symbol

import (
	"encoding/hex"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/pathname"
)

const systemDebugFolder = "/usr/lib/debug"

// maxCatalogued limits the search through the folders that the user named.
const maxCatalogued = 100_000

// idPaths returns where a build id is filed. Padding makes the length of an id uncertain.
func idPaths(id []byte) (paths []string) {
	for _, length := range []int{len(id), 16, 8} {
		if length >= 2 && length <= len(id) && elf.SameBuildID(id[:length], id) {
			digits := hex.EncodeToString(id[:length])
			paths = append(paths, filepath.Join(".build-id", digits[:2], digits[2:]))
		}
	}
	return slices.Compact(paths)
}

// A candidate is a place where a module's file may be.
type candidate struct {
	path     string
	recorded bool // it is the recorded path on this machine, rather than a copy
}

func (f *finder) imageCandidates(spec *Spec) iter.Seq[candidate] {
	var direct []candidate
	add := func(paths ...string) {
		for _, path := range paths {
			direct = append(direct, candidate{path: path})
		}
	}
	for _, folder := range f.Paths {
		add(pathname.Under(folder, spec.Path), pathname.Under(folder, pathname.Base(spec.Path)))
	}
	if f.Sysroot != "" {
		add(pathname.Under(f.Sysroot, spec.Path))
	} else if spec.Memory == nil {
		direct = append(direct, candidate{pathname.Local(spec.Path), true})
	}
	for _, id := range idPaths(spec.ID) {
		for _, folder := range append(slices.Clone(f.Paths), host.PerfCache()) {
			add(filepath.Join(folder, id, "elf"), filepath.Join(folder, id, "vdso"), filepath.Join(folder, id))
		}
	}
	return f.thenCatalogued(direct, spec.ID, pathname.Base(spec.Path))
}

func (f *finder) debugCandidates(spec *Spec, id []byte, imagePath, link string) iter.Seq[candidate] {
	var direct []candidate
	add := func(path string) { direct = append(direct, candidate{path: path}) }
	folders := append(slices.Clone(f.Paths), pathname.Under(f.Sysroot, systemDebugFolder))
	if f.Sysroot != "" {
		folders = append(folders, systemDebugFolder)
	}
	for _, id := range idPaths(id) {
		for _, folder := range folders {
			add(filepath.Join(folder, id+".debug"))
		}
		add(filepath.Join(host.PerfCache(), id, "debug"))
	}
	if link = pathname.Base(link); link != "" {
		resolved, _ := filepath.EvalSymlinks(imagePath)
		for _, image := range slices.Compact([]string{imagePath, resolved, pathname.Under(f.Sysroot, spec.Path)}) {
			add(filepath.Join(filepath.Dir(image), link))
			add(filepath.Join(filepath.Dir(image), ".debug", link))
		}
		for _, folder := range folders {
			add(filepath.Join(pathname.Under(folder, filepath.Dir(spec.Path)), link))
		}
	}
	return f.thenCatalogued(direct, id, link)
}

// thenCatalogued yields the direct candidates, then whatever the user's folders hold with that id or name.
func (f *finder) thenCatalogued(direct []candidate, id []byte, name string) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		for _, c := range direct {
			if !yield(c) {
				return
			}
		}
		for _, entry := range f.catalogue() {
			if (elf.SameBuildID(entry.id, id) || filepath.Base(entry.path) == name) && !yield(candidate{path: entry.path}) {
				return
			}
		}
	}
}

type catalogued struct {
	path string
	id   []byte
}

// buildCatalogue lists the ELF files anywhere in the user's folders.
func (f *finder) buildCatalogue() []catalogued {
	var entries []catalogued
	f.walk(func(path string) {
		if !strings.HasSuffix(path, ".o") {
			if id, isELF := host.BuildIDOf(path); isELF {
				entries = append(entries, catalogued{path, id})
			}
		}
	})
	return entries
}

func (f *finder) walk(visit func(path string)) {
	seen := 0
	for _, folder := range f.Paths {
		folder, _ = filepath.EvalSymlinks(folder)
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if seen++; seen > maxCatalogued || f.ctx.Err() != nil {
				return fs.SkipAll
			}
			if err == nil && !entry.IsDir() {
				visit(path)
			}
			return nil // an unreadable folder only holds no candidates
		})
	}
}
