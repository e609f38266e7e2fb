// Package naming says which functions and lines are at an address. It reads them from the files that package
// locate has found, and decides between debug information, symbol tables and plain lists.
package naming

import (
	"context"
	"errors"
	"sync"

	"github.com/stackloom/stackloom/internal/cache"
	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/format/dwarf"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/memo"
	"github.com/stackloom/stackloom/internal/workers"
)

// A Source names the offsets of one module. Goroutines may share it.
type Source interface {
	// Lookup appends the frames at an offset to dst. With an error it may still give what it could.
	Lookup(dst []debuginfo.Frame, offset uint64) (Answer, error)
}

// An Answer is what a Source knows of an offset.
type Answer struct {
	Frames  []debuginfo.Frame // dst and then the inline chain, innermost first
	Address uint64            // in the binary's own addresses, or else the offset
	Start   uint64            // of the function, in the same addresses; 0 if it is not known
}

// Names is the outcome of reading a module's files.
type Names struct {
	Source Source // nil if nothing can be said
	// BoundsOnly is set if the source has no name at all, but can say where functions start.
	BoundsOnly bool
	Problem    error // what limits the names, or why there are none
}

// Any reports whether any offset has a name.
func (n *Names) Any() bool { return n.Source != nil && !n.BoundsOnly }

// Pending returns the offsets that have been asked for, from the nth on, so that their
// debug information can be read first. The list may grow. The caller may change the result.
type Pending func(n int) []uint64

func nothingPending(int) []uint64 { return nil }

// Options adjusts a Reader. The zero value names the frames of profiles.
type Options struct {
	Cache string // the folder for indexes of costly DWARF, or ""
	// Direct is set for those who ask about a file, and expect the answers of other symbolizers.
	Direct *DirectOptions
}

// DirectOptions is what only those who ask about a file can choose.
type DirectOptions struct {
	Prefer       Preference
	Declarations bool   // say where functions are declared
	Package      string // a .dwp file to try first
}

// A Reader reads each file's debug information once. Goroutines may share it. Its owner closes it.
type Reader struct {
	ctx    context.Context
	finder *locate.Finder
	cache  cache.Cache

	forProfile bool
	direct     DirectOptions // empty for a profile

	debugInfos, supplements memo.Map[*locate.File, *debugInfo]
	splitFiles              memo.Map[*locate.File, *dwarf.SplitFile]

	mu        sync.Mutex
	unindexed []*debugInfo // those that the cache wants an index of
}

// NewReader returns a reader that takes over the finder.
func NewReader(ctx context.Context, finder *locate.Finder, options Options) *Reader {
	r := &Reader{ctx: ctx, finder: finder, cache: cache.Cache{Dir: options.Cache}, forProfile: options.Direct == nil}
	if options.Direct != nil {
		r.direct = *options.Direct
	}
	return r
}

// Read reads the names of a module from usable files.
func (r *Reader) Read(found *locate.Files, pending Pending) Names {
	if found.Windows {
		return r.readWindows(found)
	}
	source := r.newObjectSource(found)
	names := Names{Problem: source.prepare(pending)}
	switch {
	case source.namesAny():
		names.Source = source
	case found.Image != nil:
		names.Source = source
		names.BoundsOnly = true
	}
	return names
}

// Close stores the indexes that the cache wants, and releases the files. No look-up may be running. It is safe twice.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, info := range r.unindexed {
		info.storeIndex()
	}
	r.unindexed = nil
	r.debugInfos.Clear()
	r.supplements.Clear()
	r.splitFiles.Clear()
	r.finder.Close()
}

// Explain says what the failure of a look-up means to the user.
func Explain(err error) *locate.Problem {
	if _, missing := errors.AsType[*dwarf.MissingError](err); missing {
		return &locate.Problem{
			Reason: err.Error() + ", so inlined functions are lacking",
			Remedy: "pass the folder with its .dwo files, or its .dwp, with --symbols",
		}
	}
	if errors.Is(err, workers.ErrInternal) {
		return &locate.Problem{Reason: "reading it ran into " + err.Error(), Remedy: "please report the bug"}
	}
	return &locate.Problem{Reason: "its debug information is damaged: " + err.Error(), Remedy: locate.RemedyDebug}
}

// hasName reports whether the function that holds an inline chain has a name.
func hasName(chain []debuginfo.Frame) bool {
	return len(chain) > 0 && len(chain[len(chain)-1].Name) > 0
}
