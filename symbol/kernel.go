package symbol

import (
	"iter"
	"path/filepath"
	"strings"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/pathname"
)

// KernelFile says how to find and place the file of the kernel, or of one of its
// modules, which adds inlined functions and lines to the names of its Table.
type KernelFile struct {
	Release string
	// Anchor is the symbol that lay at the address At. For a module it is empty, and At is where its code began.
	Anchor string
	At     uint64
}

// findKernelFile returns nil unless a file with DWARF is at hand.
func (f *finder) findKernelFile(spec *Spec) *files {
	k, name := spec.Kernel, pathname.Base(spec.Path)
	paths := []string{spec.Path}
	if k.Anchor != "" {
		name = "vmlinux"
		paths = []string{"/boot/vmlinux-" + k.Release, "/lib/modules/" + k.Release + "/vmlinux", "/lib/modules/" + k.Release + "/build/vmlinux"}
	} else if plain, _, isModule := strings.Cut(spec.Path, ".ko"); isModule {
		name, paths = pathname.Base(plain)+".ko", append(paths, plain+".ko", plain+".ko.debug")
	}
	var direct []candidate
	for _, path := range paths {
		if len(spec.ID) > 0 { // otherwise only a file that the user supplies can be trusted
			direct = append(direct, candidate{path: pathname.Under(f.Sysroot, path)}, candidate{path: pathname.Under(f.Sysroot, filepath.Join(systemDebugFolder, path))})
		}
	}
	for _, candidates := range []iter.Seq[candidate]{f.thenCatalogued(direct, spec.ID, name), f.debugCandidates(spec, spec.ID, "", "")} {
		for c := range candidates {
			b, err := f.open(c.path)
			if err != nil || !b.hasDWARF() || len(spec.ID) > 0 && !elf.SameBuildID(b.id, spec.ID) {
				continue
			}
			if anchor, ok := b.Symtab().Address(k.Anchor); ok && k.Anchor != "" || k.Anchor == "" && b.IsRelocatable() {
				if k.Anchor == "" {
					anchor = 0
				}
				return &files{debug: b, id: b.id, biased: true, bias: anchor - k.At, unverified: len(spec.ID) == 0}
			}
		}
	}
	return nil
}

// A checkedSource takes the file's answer unless the kernel's own list puts another function there.
// Where a module's sections were loaded is not recorded, only inferred.
type checkedSource struct{ file, list source }

func (c checkedSource) lookup(dst []debuginfo.Frame, offset uint64) ([]debuginfo.Frame, uint64, uint64, error) {
	listed, _, listedStart, _ := c.list.lookup(nil, offset)
	frames, address, start, err := c.file.lookup(dst, offset)
	if len(listed) > 0 && (len(frames) == len(dst) || address-start != offset-listedStart) {
		return append(dst, listed...), offset, listedStart, err
	}
	return frames, address, start, err
}
