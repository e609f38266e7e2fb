package locate

import (
	"hash/crc32"
	"iter"
	"path/filepath"
	"slices"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/pathname"
)

// A debugSearch is what leads to a separate debug file. Any of it may be unknown.
type debugSearch struct {
	id           []byte
	link         string // the name that the image gives for it
	imagePath    string // where the image was found
	recordedPath string // where the image was when it ran
}

// findDebugFile takes the best debug file on this machine, and queues up at the server if that has no DWARF.
func (f *Finder) findDebugFile(recordedPath string, found *Files) {
	if found.Image != nil && found.Image.HasDWARF() {
		found.Debug = found.Image
		return
	}
	if found.Windows { // FindPDB has the rest
		return
	}
	found.Debug, found.Problem = f.findSeparate(recordedPath, found)
	if found.Debug != nil && found.Debug.HasDWARF() {
		return
	}
	if found.Debug == nil && found.Image != nil {
		var err error
		found.Debug, err = f.miniDebugInfo(found.Image)
		if err != nil {
			found.Problem = &Problem{Reason: "its .gnu_debugdata is damaged: " + err.Error(), Remedy: RemedyDebug}
		}
	}
	if f.server != nil && len(found.ID) > 0 {
		found.ticket = f.server.Join()
	}
}

// findSeparate returns a file with DWARF or, failing that, one with a symbol table.
func (f *Finder) findSeparate(recordedPath string, found *Files) (debug *File, problem error) {
	search := debugSearch{id: found.ID, recordedPath: recordedPath}
	var links object.Links
	if found.Image != nil {
		links = found.Image.Links()
		search.link = links.DebugFile
		search.imagePath = found.Image.Path
	}
	for path := range f.debugCandidates(search) {
		file, err := f.Open(path)
		if err != nil || file == found.Image || file.Header().Windows {
			continue
		}
		switch {
		case !isDebugFileOf(file, found.ID, &links):
			problem = &Problem{Reason: "its debug file " + file.Path + " belongs to another build", Remedy: RemedyDebug}
		case file.HasDWARF():
			return file, nil
		case debug == nil && file.Symbols().IsComplete():
			debug = file
		}
	}
	return debug, problem
}

// isDebugFileOf goes by the checksum in the image's link only if there is no build id.
func isDebugFileOf(file *File, id []byte, links *object.Links) bool {
	if len(id) > 0 {
		return object.SameID(file.Header().ID, id)
	}
	return links.DebugFile != "" && crc32.ChecksumIEEE(file.Bytes()) == links.DebugCRC
}

// debugCandidates yields the places that gdb looks in, and those of perf's cache.
func (f *Finder) debugCandidates(search debugSearch) iter.Seq[string] {
	folders := append(slices.Clone(f.options.Paths), f.underSysroot(systemDebugFolder))
	if f.options.Sysroot != "" {
		folders = append(folders, systemDebugFolder)
	}
	var paths []string
	for _, idPath := range idPaths(search.id) {
		for _, folder := range folders {
			paths = append(paths, filepath.Join(folder, idPath+".debug"))
		}
		paths = append(paths, filepath.Join(host.PerfCache(), idPath, "debug"))
	}
	name := pathname.Base(search.link)
	if name == "" {
		return f.thenCatalogued(paths, search.id, name)
	}
	resolved, _ := filepath.EvalSymlinks(search.imagePath)
	for _, image := range slices.Compact([]string{search.imagePath, resolved, f.underSysroot(search.recordedPath)}) {
		beside := filepath.Dir(image)
		paths = append(paths, filepath.Join(beside, name), filepath.Join(beside, ".debug", name))
	}
	for _, folder := range folders {
		paths = append(paths, filepath.Join(pathname.Under(folder, filepath.Dir(search.recordedPath)), name))
	}
	return f.thenCatalogued(paths, search.id, name)
}
