package pipeline

import (
	"slices"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/format/elf"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// A module joins the unwinder's and the resolver's view of one binary.
// It is registered, and its files are opened, only when a sample reaches it.
type module struct {
	kind    profile.Kind
	mapping *recording.Mapping // the first
	unwind  *unwind.Module
	symbols func() *symbol.Module

	frames map[uint64]profile.FrameID // by offset; only the collector uses it
}

func (m *module) Image() []byte        { return m.symbols().Image() }
func (m *module) DebugFiles() [][]byte { return m.symbols().DebugFiles() }
func (m *module) Generated() bool      { return m.kind == profile.Generated }

// A moduleKey is equal for mappings of one file, in any process of any recording.
type moduleKey struct {
	path, id, host, release   string
	device, inode, generation uint64
	place                     uint64 // tells apart what has only addresses, or a vDSO of each word size
}

type moduleTable struct {
	resolver *symbol.Resolver
	lists    *kernel.Lists
	byKey    map[moduleKey]*module
}

func newModuleTable(resolver *symbol.Resolver, kallsyms string) *moduleTable {
	return &moduleTable{resolver, kernel.NewLists(kallsyms), map[moduleKey]*module{}}
}

func (t *moduleTable) newModule(kind profile.Kind, mapping *recording.Mapping, spec func() symbol.Spec) *module {
	m := &module{kind: kind, mapping: mapping}
	m.unwind = unwind.NewModule(m)
	m.symbols = sync.OnceValue(func() *symbol.Module { return t.resolver.Register(spec()) })
	return m
}

// A moduleSource makes modules from the mappings of one recording.
type moduleSource struct {
	*moduleTable
	info      *recording.Info
	core      *recording.Mapping // of the kernel proper
	generated map[int32]*unwind.Module
}

var anonymousPrefixes = []string{"//anon", "[anon", "[heap", "[stack", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "/dev/ashmem"}

func isAnonymous(path string) bool {
	return path == "" || slices.ContainsFunc(anonymousPrefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

func (s *moduleSource) moduleOf(r *recording.Record, m *recording.Mapping) *unwind.Module {
	if !m.Kernel && isAnonymous(m.Path) {
		return s.generatedModule(r.PID, m)
	}
	key := moduleKey{path: m.Path, host: s.info.Host, release: s.info.Release, device: m.Device, inode: m.Inode, generation: m.Generation}
	kind, spec := profile.Native, s.fileSpec
	switch {
	case m.Kernel:
		kind, spec, key.place = profile.Kernel, s.kernelSpec, m.Start
		if key.path += m.Function; strings.HasPrefix(m.Path, kernel.Path) {
			s.core, key.path, key.place = m, kernel.Path, m.Offset
		}
	case m.Path == vdsoPath:
		key.place = min(m.Start>>32, 1)
	}
	key.id = string(m.BuildID) + string(s.info.BuildID(key.path))
	if s.byKey[key] == nil {
		s.byKey[key] = s.newModule(kind, m, spec(m, r.Time))
	}
	return s.byKey[key].unwind
}

func (s *moduleSource) generatedModule(pid int32, m *recording.Mapping) *unwind.Module {
	if s.generated[pid] == nil {
		s.generated[pid] = s.newModule(profile.Generated, m, func() symbol.Spec {
			return symbol.Spec{Path: "//anon", Open: func() (symbol.Table, error) {
				return nil, &symbol.Problem{Reason: "the code was generated at run time", Remedy: "its runtime has to list its functions"}
			}}
		}).unwind
	}
	return s.generated[pid]
}

const vdsoPath = "[vdso]"

// fileSpec takes what it needs of the recording now, and leaves asking the file system until the module is used.
func (s *moduleSource) fileSpec(m *recording.Mapping, at int64) func() symbol.Spec {
	origin, recordedID := host.Of(s.info), s.info.BuildID
	return func() symbol.Spec {
		spec := symbol.Spec{Path: strings.TrimSuffix(m.Path, " (deleted)"), ID: m.BuildID, Base: m.Start, Size: m.Size, Offset: m.Offset}
		if m.BuildID != nil { // the kernel read it from the very file
			return spec
		}
		if spec.ID = recordedID(m.Path); m.Path == vdsoPath {
			return vdsoSpec(spec, origin)
		}
		if spec.Layout = symbol.ExactLayout; m.Listed {
			spec.Layout = symbol.PartOfLayout
		}
		switch verdict := origin.Judge(spec.Path, m, at); {
		case verdict.Same:
			spec.Confirmed, spec.Layout = true, symbol.PartOfLayout
		case verdict.Differs != "" && (spec.ID == nil || verdict.WasThere && hasBuildID(spec.Path, spec.ID)):
			spec.ID, spec.Stale = nil, verdict.Differs
		}
		return spec
	}
}

func hasBuildID(path string, id []byte) bool {
	actual, _ := host.BuildIDOf(path)
	return elf.SameBuildID(actual, id)
}

func vdsoSpec(spec symbol.Spec, origin host.Recording) symbol.Spec {
	spec.Memory = host.VDSO
	if spec.Base < 1<<32 && spec.ID == nil {
		spec.Memory = func() []byte { return nil } // ours is for 64-bit processes
	}
	if spec.Confirmed = origin.SameKernel(); spec.ID == nil && origin.OtherKernel() {
		spec.Stale = "the recording is of another kernel"
	}
	return spec
}

func (s *moduleSource) kernelSpec(m *recording.Mapping, _ int64) func() symbol.Spec {
	k := kernel.Kernel{Lists: s.lists, Recording: host.Of(s.info), Core: s.core}
	recordedID := s.info.BuildID
	return func() symbol.Spec {
		spec := symbol.Spec{Path: m.Path, ID: m.BuildID}
		if m == k.Core {
			spec.Path = kernel.Path
		}
		if spec.ID == nil {
			spec.ID = recordedID(spec.Path)
		}
		if k.ID = recordedID(kernel.Path); k.Core != nil && k.Core.BuildID != nil {
			k.ID = k.Core.BuildID
		}
		spec.Open = func() (symbol.Table, error) { return k.Table(m, spec.ID) }
		return spec
	}
}
