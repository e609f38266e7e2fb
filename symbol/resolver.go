// Package symbol names addresses: it finds and verifies the files of each module,
// and answers queries in the background.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package symbol

import (
	"bytes"
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/cache"
	"github.com/stackloom/stackloom/internal/interval"
	"github.com/stackloom/stackloom/profile"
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

// A Resolver loads modules and resolves queries on all cores. Goroutines may
// share it. Its owner closes it; results stay valid after that.
type Resolver struct {
	ctx    context.Context
	cancel context.CancelFunc
	finder *finder

	mu       sync.Mutex
	idle     sync.Cond // signalled when active reaches 0
	active   int       // goroutines that may touch files
	finished bool
	modules  []*Module
	ranges   interval.Map[*Module]
	strays   map[uint64]*Query // for addresses in no module

	modulesLoaded, modulesFailed                      atomic.Int64
	symbolsDiscovered, symbolsResolved, symbolsFailed atomic.Int64
	stringBytes                                       atomic.Int64
}

// NewResolver returns a resolver. Cancelling ctx ends all that is pending as failed or not loaded.
func NewResolver(ctx context.Context, options Options) *Resolver {
	r := &Resolver{strays: map[uint64]*Query{}}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.idle.L, r.finder = &r.mu, newFinder(r.ctx, options)
	context.AfterFunc(r.ctx, r.abort)
	return r
}

// Register adds a module and starts loading it. It returns at once, and keeps nothing of the caller's.
func (r *Resolver) Register(spec Spec) *Module {
	spec.ID = bytes.Clone(spec.ID)
	m := newModule(r, spec)
	r.mu.Lock()
	r.modules = append(r.modules, m)
	r.ranges = r.ranges.With(spec.Base, spec.Base+min(spec.Size, math.MaxUint64-spec.Base), m)
	r.mu.Unlock()
	if !r.start(m.load) {
		m.abort()
	}
	return m
}

// Query asks for an address in the module that was last registered over it.
// With several processes, ask their modules instead.
func (r *Resolver) Query(address uint64) *Query {
	r.mu.Lock()
	if entry := r.ranges.Find(address); entry != nil {
		r.mu.Unlock()
		spec := &entry.Value.spec
		return entry.Value.Query(address - spec.Base + spec.Offset)
	}
	defer r.mu.Unlock()
	if r.strays[address] == nil {
		r.symbolsDiscovered.Add(1)
		r.strays[address] = &Query{offset: address}
		r.settle(r.strays[address], Result{Status: profile.NameNotLoaded, Address: address})
	}
	return r.strays[address]
}

// start runs work in the background, unless the resolver has finished or been cancelled.
func (r *Resolver) start(work func()) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.finished || r.ctx.Err() != nil {
		return false
	}
	r.active++
	go func() {
		work()
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.active--; r.active == 0 {
			r.idle.Broadcast()
		}
	}()
	return true
}

// settle gives a query its final result, unless it has one. The lock of its module must be held.
func (r *Resolver) settle(q *Query, result Result) {
	if q.done.Load() {
		return
	}
	if q.result = result; result.Status == profile.NameFound {
		r.symbolsResolved.Add(1)
	} else {
		r.symbolsFailed.Add(1)
	}
	q.done.Store(true)
}

func (r *Resolver) abort() {
	r.mu.Lock()
	modules := r.modules
	r.mu.Unlock()
	for _, m := range modules {
		m.abort()
	}
}

// Finish waits for all modules and queries, then stores any index that the cache
// wants, and releases the files and the memory of their parsers. Queries made afterwards are not loaded.
func (r *Resolver) Finish() {
	r.HoldDownloads(false)
	r.mu.Lock()
	for r.active > 0 {
		r.idle.Wait()
	}
	r.finished = true
	r.mu.Unlock()
	r.finder.close()
}

// Close cancels what is pending and releases everything. It is safe twice, and without Finish.
func (r *Resolver) Close() {
	r.cancel()
	r.abort()
	r.Finish()
}

// Counters is the progress of a Resolver. Mismatched modules count as failed.
type Counters struct {
	ModulesDiscovered, ModulesLoaded, ModulesFailed   int64
	SymbolsDiscovered, SymbolsResolved, SymbolsFailed int64
	StringBytes                                       int64 // held for function names
	DownloadedBytes                                   int64
}

// Counters may be called at any time.
func (r *Resolver) Counters() Counters {
	c := Counters{ // outcomes first, so that they never exceed what was discovered
		ModulesLoaded: r.modulesLoaded.Load(), ModulesFailed: r.modulesFailed.Load(),
		SymbolsResolved: r.symbolsResolved.Load(), SymbolsFailed: r.symbolsFailed.Load(),
		StringBytes: r.stringBytes.Load(),
	}
	if r.finder.server != nil {
		c.DownloadedBytes = r.finder.server.Received.Load()
	}
	c.SymbolsDiscovered = r.symbolsDiscovered.Load()
	r.mu.Lock()
	defer r.mu.Unlock()
	c.ModulesDiscovered = int64(len(r.modules))
	return c
}
