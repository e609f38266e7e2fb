package symbol

import (
	"sync"

	"github.com/stackloom/stackloom/internal/format/debuginfo"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/profile"
)

// A source is the names of a loaded module.
type source interface {
	// lookup appends the frames at a file offset. With an error it may still give what it could.
	lookup(dst []debuginfo.Frame, offset uint64) (frames []debuginfo.Frame, address, start uint64, err error)
}

// A Module is a registered binary. Goroutines may share it.
type Module struct {
	resolver *Resolver
	spec     Spec

	located       chan struct{} // closed once files is set, which is long before the names are
	locatedOnce   sync.Once
	files         *files
	debugFound    chan struct{} // closed once the debug file is final, which may take a download
	setDebugFound func()

	mu      sync.Mutex
	changed sync.Cond
	info    profile.ModuleInfo
	source  source
	queries map[uint64]*Query
	slab    []Query
	queue   []*Query
	running int
	// damagedAt is one more than the lowest offset whose look-up failed, so that the reason does not depend on timing.
	damagedAt uint64

	namesMu   sync.Mutex
	functions map[Function]*Function
}

func newModule(r *Resolver, spec Spec) *Module {
	m := &Module{
		resolver: r, spec: spec, located: make(chan struct{}),
		info:    profile.ModuleInfo{Name: pathname.Base(spec.Path), Path: spec.Path, ID: spec.ID},
		queries: map[uint64]*Query{}, functions: map[Function]*Function{},
	}
	m.changed.L, m.debugFound = &m.mu, make(chan struct{})
	m.setDebugFound = sync.OnceFunc(func() { close(m.debugFound) })
	return m
}

// Info returns at once with the module's present state.
func (m *Module) Info() profile.ModuleInfo {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.namesMu.Lock()
	defer m.namesMu.Unlock()
	m.info.Functions = len(m.functions)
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

// Image returns the verified binary, or nil, and where it starts if the module is an archive.
// It waits only until the files are found. The bytes are valid until the resolver finishes.
func (m *Module) Image() (data []byte, at uint64) {
	if <-m.located; m.files == nil || m.files.image == nil {
		return nil, 0
	}
	return m.files.image.Data, m.files.at
}

// DebugFiles is like Image, for the separate debug files.
func (m *Module) DebugFiles() [][]byte {
	if <-m.located; m.files != nil && m.files.ticket != nil {
		m.files.ticket.Hurry()
	}
	if <-m.debugFound; m.resolver.ctx.Err() != nil || m.files == nil || m.files.debug == nil || m.files.debug == m.files.image {
		return nil
	}
	return [][]byte{m.files.debug.Data}
}

func (m *Module) setFiles(found *files) {
	m.locatedOnce.Do(func() {
		m.files = found
		close(m.located)
	})
}

func (m *Module) giveUpOnFiles() {
	m.setFiles(nil)
	m.setDebugFound()
}

// conclude ends the pending state, once. The lock must be held.
func (m *Module) conclude(info profile.ModuleInfo, loaded source) {
	if m.info.Status == profile.ModulePending {
		m.info, m.source = info, loaded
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
	m.giveUpOnFiles()
	m.mu.Lock()
	defer m.mu.Unlock()
	info := m.info
	info.Status, info.Reason = profile.ModuleFailed, "cancelled"
	m.conclude(info, nil)
	m.source = nil
}
