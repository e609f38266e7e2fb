// Package locate finds the files of a module, verifies that they are of the build that ran, and downloads
// those that are missing. It opens each file once, so that all who use a file share what is parsed from it.
//
// A module's image is the binary that was mapped. Its debug file has the DWARF or the full symbol table,
// and may be the image itself. A file's format is always told by its contents.
package locate

import (
	"context"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/debuginfod"
)

// Options says where files are sought. They are those of symbol.Options.
type Options struct {
	Paths    []string
	Sysroot  string
	Download bool
}

// A Finder looks for files. Goroutines may share it. Its owner closes it, which ends all that it has returned.
type Finder struct {
	store

	ctx     context.Context
	options Options
	server  *debuginfod.Client // nil without any

	catalogue        func() []catalogueEntry
	windowsCatalogue func() map[string][]string // paths by lower-case name
	symbolPath       func() symbolPath
}

// NewFinder returns a finder. Cancelling ctx ends its searches and downloads.
func NewFinder(ctx context.Context, options Options) *Finder {
	options.Paths = slices.Clone(options.Paths)
	f := &Finder{ctx: ctx, options: options}
	if options.Download {
		f.server = debuginfod.FromEnvironment()
	}
	f.catalogue = sync.OnceValue(f.buildCatalogue)
	f.windowsCatalogue = sync.OnceValue(f.buildWindowsCatalogue)
	f.symbolPath = sync.OnceValue(f.readSymbolPath)
	return f
}

// Find returns the files of a binary that are on this machine. Only a missing image is downloaded
// at once, as unwinding waits for it. AwaitDebugFile and then FindPDB complete the result.
func (f *Finder) Find(wanted *Binary) *Files {
	if f.isSoughtAsOnWindows(wanted) {
		return f.findAsOnWindows(wanted)
	}
	found := f.findImage(wanted)
	if found.Image == nil {
		f.downloadImage(wanted, found)
	}
	found.placement = wanted.Placement
	if found.Image != nil {
		found.placeByImage()
	}
	f.findDebugFile(wanted.Path, found)
	return found
}

// FindFor is Find for a file that the user has named, and that is asked by its own addresses.
// Without an image, only a debug file with that id is sought. The result is complete.
func (f *Finder) FindFor(image *File, id []byte) *Files {
	found := &Files{ID: id}
	var path string
	if image != nil {
		found = filesOf(image)
		path = image.Path
	}
	found.setBias(0)
	f.findDebugFile(path, found)
	f.AwaitDebugFile(found)
	f.FindPDB(found)
	return found
}

// What the user can do about a Problem.
const (
	RemedyImage = "pass the folder that holds the build that ran with --symbols, " +
		"or a copy of its file system with --sysroot"
	RemedyDebug = "install its debug package, or pass the folder with its debug file with --symbols"
	RemedyPDB   = "pass the folder or symbol store with its PDB with --symbols, or set _NT_SYMBOL_PATH"
)

// A Problem is why a module has no names, or not all, and what the user can do about it.
type Problem struct {
	Reason, Remedy string
	Mismatch       bool // a file was found, but of another build
	Stripped       bool // nothing is wrong, but there is no debug information
}

func (p *Problem) Error() string { return p.Reason }
