// Package resolve loads modules and answers queries for their offsets in the background, on all cores.
// Package symbol is its public face; the kinds of module and the control over downloads are only here.
package resolve

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/profile"
)

// Options says where files are sought. It converts to and from symbol.Options, which explains the fields.
type Options struct {
	Paths    []string
	Sysroot  string
	Cache    string
	Download bool
}

// Places returns the options that say where files are.
func (o Options) Places() locate.Options {
	return locate.Options{Paths: o.Paths, Sysroot: o.Sysroot, Download: o.Download}
}

// A Resolver schedules the work. Goroutines may share it. Its owner closes it; results stay valid after that.
type Resolver struct {
	ctx    context.Context
	cancel context.CancelFunc
	finder *locate.Finder
	reader *naming.Reader

	mu       sync.Mutex
	idle     sync.Cond // signalled when active reaches 0
	active   int       // goroutines that may touch files
	finished bool
	modules  []*Module
	unmapped map[uint64]*Query // for addresses in no module

	modulesLoaded, modulesFailed                      atomic.Int64
	symbolsDiscovered, symbolsResolved, symbolsFailed atomic.Int64
	stringBytes                                       atomic.Int64
}

// New returns a resolver. Cancelling ctx ends all that is pending as failed or not loaded.
func New(ctx context.Context, options Options) *Resolver {
	r := &Resolver{unmapped: map[uint64]*Query{}}
	r.ctx, r.cancel = context.WithCancel(ctx)
	r.idle.L = &r.mu
	r.finder = locate.NewFinder(r.ctx, options.Places())
	r.reader = naming.NewReader(r.ctx, r.finder, naming.Options{Cache: options.Cache})
	context.AfterFunc(r.ctx, r.abort)
	return r
}

// Finder returns what finds and downloads the files. It is closed with the resolver.
func (r *Resolver) Finder() *locate.Finder { return r.finder }

// Register adds a module and starts loading it. It returns at once.
func (r *Resolver) Register(spec Spec) *Module {
	m := newModule(r, spec)
	r.mu.Lock()
	r.modules = append(r.modules, m)
	r.mu.Unlock()
	if !r.start(m.load) {
		m.abort()
	}
	return m
}

// Unmapped returns the query of an address that is in no module. It is answered already.
func (r *Resolver) Unmapped(address uint64) *Query {
	r.mu.Lock()
	defer r.mu.Unlock()
	q := r.unmapped[address]
	if q == nil {
		q = &Query{offset: address}
		r.unmapped[address] = q
		r.symbolsDiscovered.Add(1)
		r.answer(q, Result{Status: profile.NameNotLoaded, Address: address})
	}
	return q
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
		r.active--
		if r.active == 0 {
			r.idle.Broadcast()
		}
	}()
	return true
}

// answer gives a query its final result, unless it has one. The lock of its module must be held.
func (r *Resolver) answer(q *Query, result Result) {
	if q.done.Load() {
		return
	}
	q.result = result
	if result.Status == profile.NameFound {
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
	r.finder.HoldDownloads(false)
	r.mu.Lock()
	for r.active > 0 {
		r.idle.Wait()
	}
	r.finished = true
	r.mu.Unlock()
	r.reader.Close()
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
		ModulesLoaded:   r.modulesLoaded.Load(),
		ModulesFailed:   r.modulesFailed.Load(),
		SymbolsResolved: r.symbolsResolved.Load(),
		SymbolsFailed:   r.symbolsFailed.Load(),
		StringBytes:     r.stringBytes.Load(),
		DownloadedBytes: r.finder.DownloadedBytes(),
	}
	c.SymbolsDiscovered = r.symbolsDiscovered.Load()
	r.mu.Lock()
	defer r.mu.Unlock()
	c.ModulesDiscovered = int64(len(r.modules))
	return c
}
