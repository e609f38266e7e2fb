package locate

import (
	"encoding/hex"
	"io/fs"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/mem"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/workers"
)

const systemDebugFolder = "/usr/lib/debug"

// maxCatalogued limits the search through the folders that the user named.
const maxCatalogued = 100_000

// unpaddedIDSizes are the sizes of the build ids that old recorders pad with zeros to 20 bytes.
var unpaddedIDSizes = []int{16, 8}

func (f *Finder) underSysroot(path string) string { return pathname.Under(f.options.Sysroot, path) }

// idPaths returns where a build id is filed. Padding makes the length of an id uncertain.
func idPaths(id []byte) (paths []string) {
	for _, length := range append([]int{len(id)}, unpaddedIDSizes...) {
		if length >= 2 && length <= len(id) && object.SameID(id[:length], id) {
			digits := hex.EncodeToString(id[:length])
			paths = append(paths, filepath.Join(".build-id", digits[:2], digits[2:]))
		}
	}
	return slices.Compact(paths)
}

// thenCatalogued yields the paths, and then whatever the user's folders hold with that id or name.
func (f *Finder) thenCatalogued(paths []string, id []byte, name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, path := range paths {
			if !yield(path) {
				return
			}
		}
		for _, entry := range f.catalogue() {
			matches := object.SameID(entry.id, id) || filepath.Base(entry.path) == name
			if matches && !yield(entry.path) {
				return
			}
		}
	}
}

// A catalogueEntry is an object file somewhere in the user's folders.
type catalogueEntry struct {
	path string
	id   []byte
}

// buildCatalogue leaves out Windows binaries, which are sought by name.
func (f *Finder) buildCatalogue() (entries []catalogueEntry) {
	f.walk(func(path string) {
		if strings.HasSuffix(path, ".o") { // a build folder has thousands, and none of them ran
			return
		}
		if header, ok := headerOf(path); ok && !header.Windows {
			entries = append(entries, catalogueEntry{path: path, id: header.ID})
		}
	})
	return entries
}

// headerOf looks at a file without keeping it open.
func headerOf(path string) (header object.Header, isObject bool) {
	region, err := mem.MapPath(path)
	if err != nil {
		return header, false
	}
	defer region.Close()
	err = workers.Guard(func() error {
		file, err := object.Parse(region.Data)
		if err != nil {
			return err
		}
		header = *file.Header()
		header.ID = slices.Clone(header.ID)
		return nil
	})
	return header, err == nil
}

// walk visits the files in the user's folders.
func (f *Finder) walk(visit func(path string)) {
	seen := 0
	for _, folder := range f.options.Paths {
		folder, _ = filepath.EvalSymlinks(folder)
		_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			seen++
			if seen > maxCatalogued || f.ctx.Err() != nil {
				return fs.SkipAll
			}
			if err == nil && !entry.IsDir() {
				visit(path)
			}
			return nil // an unreadable folder only holds no candidates
		})
	}
}
