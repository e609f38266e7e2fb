// Package symbol names addresses. A Resolver does so for the modules of a process, in the background.
// An Object does so for one file, directly. Both find and verify the debug files themselves.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package symbol

import (
	"bytes"
	"context"
	"math"
	"sync"

	"github.com/stackloom/stackloom/internal/cache"
	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/resolve"
)

// Options says where files are sought. The zero value looks where Linux keeps them.
type Options struct {
	// Paths are folders, or single files, with binaries and debug files. They come first.
	// For Windows binaries they may be symbol stores, or the URLs of symbol servers.
	Paths []string
	// Sysroot is a copy of the recorded machine's file system, used instead of this one's.
	Sysroot string
	// Cache is the folder for indexes of costly files, such as DefaultCache gives. Empty is none.
	Cache string
	// Download allows downloads from the servers that $DEBUGINFOD_URLS, $_NT_SYMBOL_PATH or Paths name.
	Download bool
}

// DefaultCache returns $STACKLOOM_CACHE, or else a folder in the user's cache folder.
func DefaultCache() string { return cache.DefaultDir() }

// A Spec describes a module as it was mapped.
type Spec struct {
	Path string
	ID   []byte // the build id or the identity of the PDB, if known

	// The mapping: Size bytes at Base, from Offset in the file. Size may be 0 if nothing was mapped.
	// A Windows binary is mapped as a whole, so its Offset is 0 and its offsets count from Base.
	Base, Size, Offset uint64
}

// A Resolver loads modules and resolves queries on all cores. Goroutines may
// share it. Its owner closes it; results stay valid after that.
type Resolver struct {
	resolver *resolve.Resolver

	mu       sync.Mutex
	mappings interval.Map[mapping]
}

// A mapping is where a module was registered.
type mapping struct {
	module       *Module
	base, offset uint64
}

// NewResolver returns a resolver. Cancelling ctx ends all that is pending as failed or not loaded.
func NewResolver(ctx context.Context, options Options) *Resolver {
	return &Resolver{resolver: resolve.New(ctx, resolve.Options(options))}
}

// Register adds a module and starts loading it. It returns at once, and keeps nothing of the caller's.
func (r *Resolver) Register(spec Spec) *Module {
	binary := locate.Binary{
		Path:      spec.Path,
		ID:        bytes.Clone(spec.ID),
		Placement: locate.Part{Offset: spec.Offset, Size: spec.Size},
	}
	module := (*Module)(r.resolver.Register(resolve.Binary{Binary: binary}))
	end := spec.Base + min(spec.Size, math.MaxUint64-spec.Base)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.mappings = r.mappings.With(spec.Base, end, mapping{module: module, base: spec.Base, offset: spec.Offset})
	return module
}

// Query asks for an address in the module that was last registered over it.
// With several processes, ask their modules instead.
func (r *Resolver) Query(address uint64) *Query {
	r.mu.Lock()
	found := r.mappings.Find(address)
	r.mu.Unlock()
	if found == nil {
		return (*Query)(r.resolver.Unmapped(address))
	}
	return found.Value.module.Query(address - found.Value.base + found.Value.offset)
}

// Finish waits for all modules and queries, then stores any index that the cache
// wants, and releases the files and the memory of their parsers. Queries made afterwards are not loaded.
func (r *Resolver) Finish() { r.resolver.Finish() }

// Close cancels what is pending and releases everything. It is safe twice, and without Finish.
func (r *Resolver) Close() { r.resolver.Close() }

// Counters is the progress of a Resolver. Its fields are all int64:
//
//   - ModulesDiscovered, ModulesLoaded and ModulesFailed, which includes the mismatched ones.
//   - SymbolsDiscovered, SymbolsResolved and SymbolsFailed.
//   - StringBytes, which are held for function names, and DownloadedBytes.
type Counters = resolve.Counters

// Counters may be called at any time.
func (r *Resolver) Counters() Counters { return r.resolver.Counters() }
