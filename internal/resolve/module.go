package resolve

import (
	"errors"
	"sync"

	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// A Module is a registered binary. Goroutines may share it.
type Module struct {
	resolver  *Resolver
	spec      Spec
	files     *futureFiles
	functions functionTable

	mu      sync.Mutex
	changed sync.Cond
	info    profile.ModuleInfo
	source  naming.Source // nil until it is loaded, and if that fails
	queries map[uint64]*Query
	spare   []Query // allocated together, and not handed out yet
	queue   []*Query
	running int // workers
	failure failure
}

func newModule(r *Resolver, spec Spec) *Module {
	path, id := spec.identity()
	m := &Module{
		resolver:  r,
		spec:      spec,
		files:     newFutureFiles(),
		functions: functionTable{byValue: map[Function]*Function{}, stringBytes: &r.stringBytes},
		info:      profile.ModuleInfo{Name: pathname.Base(path), Path: path, ID: id},
		queries:   map[uint64]*Query{},
	}
	m.changed.L = &m.mu
	return m
}

// Info returns at once with the module's present state.
func (m *Module) Info() profile.ModuleInfo {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.info.Functions = m.functions.count()
	return m.info
}

// Wait blocks until the module is no longer pending.
func (m *Module) Wait() profile.ModuleInfo {
	m.mu.Lock()
	for m.info.Status == profile.ModulePending {
		m.changed.Wait()
	}
	m.mu.Unlock()
	return m.Info()
}

func (m *Module) load() {
	info := m.Info()
	var names naming.Names
	err := workers.Guard(func() error {
		names = m.spec.load(m, &info)
		return names.Problem
	})
	m.files.giveUp()
	problem := explainLoading(err)
	info.Reason = problem.Reason
	info.Remedy = problem.Remedy
	info.Degraded = names.Any() && err != nil && !problem.Stripped
	if table := m.spec.fallback(); table != nil {
		names = naming.Names{Source: naming.WithFallback(names.Source, table)}
	}
	switch {
	case names.Any():
		info.Status = profile.ModuleLoaded
	case problem.Mismatch:
		info.Status = profile.ModuleMismatch
	default:
		info.Status = profile.ModuleFailed
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.endLoading(info, names.Source)
}

// explainLoading returns an empty problem if there is no error.
func explainLoading(err error) locate.Problem {
	if err == nil {
		return locate.Problem{}
	}
	if errors.Is(err, workers.ErrInternal) {
		return *naming.Explain(err)
	}
	if problem, ok := errors.AsType[*locate.Problem](err); ok {
		return *problem
	}
	return locate.Problem{Reason: err.Error(), Remedy: locate.RemedyImage}
}

// readFiles lists the files in info, even if reading them faults.
func (m *Module) readFiles(found *locate.Files, info *profile.ModuleInfo) naming.Names {
	defer func() {
		info.ID = found.ID
		info.Files = found.Paths()
		info.Unverified = found.Unverified
	}()
	return m.resolver.reader.Read(found, m.pendingOffsets)
}

// endLoading ends the pending state, once. The lock must be held.
func (m *Module) endLoading(info profile.ModuleInfo, source naming.Source) {
	if m.info.Status == profile.ModulePending {
		m.info = info
		m.source = source
		if info.Status == profile.ModuleLoaded {
			m.resolver.modulesLoaded.Add(1)
		} else {
			m.resolver.modulesFailed.Add(1)
		}
	}
	m.dispatch()
	m.changed.Broadcast()
}

func (m *Module) abort() {
	m.files.giveUp()
	m.mu.Lock()
	defer m.mu.Unlock()
	info := m.info
	info.Status = profile.ModuleFailed
	info.Reason = "cancelled"
	m.endLoading(info, nil)
	m.source = nil
}
