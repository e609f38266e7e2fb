package locate

import (
	"iter"
	"path/filepath"
	"strings"

	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/pathname"
)

// A KernelFile says how to find and place the file of the kernel, or of one of its modules.
type KernelFile struct {
	Release string
	// Anchor is the symbol that lay at the address At. For a module it is empty, and At is where its code began.
	Anchor string
	At     uint64
}

// FindKernel returns nil unless a file with DWARF is at hand. The offsets of the result are addresses in memory.
func (f *Finder) FindKernel(recordedPath string, id []byte, k *KernelFile) *Files {
	name, paths := k.installedPaths(recordedPath)
	var installed []string
	if len(id) > 0 { // otherwise only a file that the user supplies can be trusted
		for _, path := range paths {
			installed = append(installed, f.underSysroot(path), f.underSysroot(filepath.Join(systemDebugFolder, path)))
		}
	}
	searches := []iter.Seq[string]{f.thenCatalogued(installed, id, name), f.debugCandidates(debugSearch{id: id})}
	for _, candidates := range searches {
		for path := range candidates {
			file, err := f.Open(path)
			if err != nil || !file.HasDWARF() || len(id) > 0 && !object.SameID(file.Header().ID, id) {
				continue
			}
			if anchor, ok := k.anchorIn(file); ok {
				found := &Files{Debug: file, ID: file.Header().ID, Unverified: len(id) == 0}
				found.setBias(anchor - k.At)
				return found
			}
		}
	}
	return nil
}

// installedPaths returns the file's name, and where distributions put it.
func (k *KernelFile) installedPaths(recordedPath string) (name string, paths []string) {
	if k.Anchor != "" {
		modules := "/lib/modules/" + k.Release
		return "vmlinux", []string{"/boot/vmlinux-" + k.Release, modules + "/vmlinux", modules + "/build/vmlinux"}
	}
	if stem, _, isModule := strings.Cut(recordedPath, ".ko"); isModule {
		return pathname.Base(stem) + ".ko", []string{recordedPath, stem + ".ko", stem + ".ko.debug"}
	}
	return pathname.Base(recordedPath), []string{recordedPath}
}

// anchorIn returns the file's own address for what lay at At.
func (k *KernelFile) anchorIn(file *File) (uint64, bool) {
	if k.Anchor == "" {
		return 0, file.Header().Relocatable
	}
	if !file.Symbols().IsComplete() {
		return 0, false
	}
	return file.Symbols().AddressOf(k.Anchor)
}
