package symbol

import (
	"cmp"
	"errors"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

func (m *Module) load() {
	var loaded source
	info := m.Info()
	err := workers.Guard(func() (err error) {
		loaded, err = m.open(&info)
		return err
	})
	m.giveUpOnFiles()
	wasLoaded := loaded != nil && !isNameless(loaded)
	if m.spec.Fallback != nil {
		loaded = fallbackSource{loaded, tableSource{m.spec.Fallback}}
	}
	if errors.Is(err, workers.ErrInternal) {
		err = asProblem(err)
	}
	var problem *Problem
	if errors.As(err, &problem) {
		info.Reason, info.Remedy = problem.Reason, problem.Remedy
	} else if err != nil {
		info.Reason, info.Remedy = err.Error(), remedySupply
	}
	switch {
	case loaded != nil && !isNameless(loaded):
		info.Status, info.Degraded = profile.ModuleLoaded, wasLoaded && err != nil && (problem == nil || !problem.Stripped)
	case problem != nil && problem.Mismatch:
		info.Status = profile.ModuleMismatch
	default:
		info.Status = profile.ModuleFailed
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.conclude(info, loaded)
}

// open may return both names and the problem that limits them.
func (m *Module) open(info *profile.ModuleInfo) (source, error) {
	f := m.resolver.finder
	if m.spec.Open != nil {
		return m.openTable(info)
	}
	if m.spec.Windows || pathname.IsWindows(m.spec.Path) {
		return m.openWindows(info)
	}
	found, missing := f.find(&m.spec)
	m.setFiles(found)
	f.awaitDebugFile(found)
	if m.setDebugFound(); missing != nil && !found.placeWithoutImage(&m.spec) {
		return nil, missing
	} else if m.spec.FilesOnly {
		return nil, &Problem{Reason: "no names were asked for", Remedy: "register it without FilesOnly"}
	}
	return m.openFiles(found, info)
}

func (m *Module) openFiles(found *files, info *profile.ModuleInfo) (source, error) {
	info.ID, info.Files, info.Unverified = found.id, found.paths(), found.unverified
	s := &elfSource{files: found}
	problem := s.open(m.resolver.finder, func(n int) []uint64 { return found.addresses(m.pendingOffsets(n)) })
	switch {
	case s.namesAny():
		return s, problem
	case found.image != nil:
		return namelessSource{s}, problem
	}
	return nil, problem
}

func (m *Module) openTable(info *profile.ModuleInfo) (source, error) {
	m.giveUpOnFiles()
	var listed source
	table, err := m.spec.Open()
	if table != nil {
		listed = tableSource{table}
	}
	if m.spec.Kernel == nil {
		return listed, err
	}
	found := m.resolver.finder.findKernelFile(&m.spec)
	if found == nil {
		return listed, err
	}
	file, problem := m.openFiles(found, info)
	if file == nil || listed == nil {
		return cmp.Or(file, listed), problem
	}
	return checkedSource{file, listed}, problem
}
