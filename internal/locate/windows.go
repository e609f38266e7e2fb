package locate

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/stackloom/stackloom/internal/format/pdb"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/workers"
)

// This file finds images by the conventions of Windows: by name in any case, and in symbol stores.

// isSoughtAsOnWindows goes by a name such as main.exe only as long as no file says otherwise.
// Some build systems give that name to programs for Linux.
func (f *Finder) isSoughtAsOnWindows(wanted *Binary) bool {
	if wanted.whole().Windows {
		return true
	}
	if wanted.Copy != nil || !pathname.IsWindows(wanted.Path) {
		return false
	}
	for _, path := range f.windowsImagePaths(wanted) {
		if image, err := f.Open(path); err == nil {
			return image.Header().Windows
		}
	}
	return true
}

func (f *Finder) findAsOnWindows(wanted *Binary) *Files {
	if size := len(wanted.ID); size != 0 && size != pdb.IDSize {
		return &Files{missing: fmt.Errorf("its identity has %d bytes, but that of a PDB has %d", size, pdb.IDSize)}
	}
	found := f.findWindowsImage(wanted)
	f.findDebugFile(wanted.Path, found)
	return found
}

func (f *Finder) findWindowsImage(wanted *Binary) *Files {
	failure := &Problem{Reason: "neither the file nor its PDB was found", Remedy: RemedyPDB}
	recorded := f.onThisMachine(wanted.Path)
	isIdentified := len(wanted.ID) > 0 || wanted.whole().Timestamp != 0
	for _, path := range f.windowsImagePaths(wanted) {
		image, err := f.Open(path)
		if err != nil || !image.Header().Windows {
			continue
		}
		switch {
		case isOtherWindowsBuild(wanted, image):
			failure = &Problem{Reason: path + " is of another build", Remedy: RemedyPDB, Mismatch: true}
		case path == recorded && wanted.AtPath.Differs != "":
			failure = &Problem{Reason: wanted.AtPath.Differs, Remedy: RemedyPDB, Mismatch: true}
		default:
			found := filesOf(image)
			isConfirmed := path == recorded && wanted.AtPath.Same
			found.Unverified = !isIdentified && !isConfirmed
			return found
		}
	}
	besideImage := strings.TrimSuffix(wanted.Path, path.Ext(wanted.Path)) + ".pdb"
	return &Files{
		ID:          wanted.ID,
		Windows:     true,
		Unverified:  len(wanted.ID) == 0,
		missing:     failure,
		recordedPDB: cmp.Or(wanted.whole().PDB, besideImage),
	}
}

func isOtherWindowsBuild(wanted *Binary, image *File) bool {
	if len(wanted.ID) > 0 {
		return !bytes.Equal(image.Header().ID, wanted.ID)
	}
	timestamp := wanted.whole().Timestamp
	return timestamp != 0 && timestamp != image.Header().Timestamp
}

// PlaceImage returns the size in memory of a Windows binary, and how far from its base a file offset is loaded.
func (f *Finder) PlaceImage(path string, offset uint64) (fromBase, size uint64, ok bool) {
	_ = workers.Guard(func() error { // a file that cannot be read is not placed
		image := f.findWindowsImage(&Binary{Path: path}).Image
		if image == nil {
			return nil
		}
		var address uint64
		address, ok = image.Address(offset)
		fromBase = address - image.Header().Base
		size = image.Header().Size
		return nil
	})
	return fromBase, size, ok
}

func (f *Finder) windowsImagePaths(wanted *Binary) []string {
	var key string
	if whole := wanted.whole(); whole.Timestamp != 0 {
		key = fmt.Sprintf("%08X%x", whole.Timestamp, whole.Size)
	}
	return append(f.windowsCandidates(pathname.Base(wanted.Path), key), f.onThisMachine(wanted.Path))
}

var volume = regexp.MustCompile(`(?i)^((\\\?\?\\|\\\\\?\\)?[a-z]:|\\Device\\HarddiskVolume\d+)`)

// onThisMachine returns where a recorded path is, or "" if opening it could reach the network.
func (f *Finder) onThisMachine(recorded string) string {
	if rest, ok := strings.CutPrefix(recorded, `\SystemRoot`); ok {
		recorded = cmp.Or(os.Getenv("SystemRoot"), `C:\Windows`) + rest
	}
	drive := volume.FindString(recorded)
	switch {
	case f.options.Sysroot != "":
		return f.underSysroot(strings.ReplaceAll(recorded[len(drive):], `\`, "/"))
	case runtime.GOOS != "windows":
		return recorded
	case len(drive) > len(`\\?\c:`):
		return `\\?\GLOBALROOT` + recorded
	case drive == "" && strings.IndexAny(recorded, `\/`) == 0:
		return ""
	}
	return recorded
}

// windowsCandidates lists the places of a file in the user's folders and symbol stores, whatever the case of its name.
// key is what stores file its build under, or "".
func (f *Finder) windowsCandidates(name, key string) (paths []string) {
	for _, folder := range f.symbolPath().folders {
		paths = append(paths, pathname.Under(folder, name))
		if key != "" {
			paths = append(paths, pathname.Under(folder, storePath(name, key)))
			paths = append(paths, pathname.Under(folder, twoTierStorePath(name, key)))
		}
	}
	return append(paths, f.windowsCatalogue()[strings.ToLower(name)]...)
}

// storePath returns where a symbol store has a file.
func storePath(name, key string) string { return path.Join(name, key, name) }

// twoTierStorePath is for a large store, which groups its files by their first two letters.
func twoTierStorePath(name, key string) string {
	return path.Join(name[:min(len(name), 2)], name, key, name)
}

func (f *Finder) buildWindowsCatalogue() map[string][]string {
	byName := map[string][]string{}
	f.walk(func(path string) {
		name := strings.ToLower(filepath.Base(path))
		if pathname.IsWindows(name) {
			byName[name] = append(byName[name], path)
		}
	})
	return byName
}
