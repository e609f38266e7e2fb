package pipeline

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/kallsyms"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// A module joins the unwinder's and the resolver's view of one binary.
// It is registered, and its files are opened, only when a sample reaches it.
type module struct {
	number    uint64 // from 1, in the order in which they were mapped
	kind      profile.Kind
	mapping   *recording.Mapping // the first
	unwind    *unwind.Module
	symbols   func() *symbol.Module
	generated *generatedCode // for anonymous code, which has no file of its own
}

func (m *module) Image() ([]byte, uint64) {
	if m.generated != nil {
		return nil, 0
	}
	return m.symbols().Image()
}

func (m *module) DebugFiles() [][]byte { return m.symbols().DebugFiles() }
func (m *module) Generated() bool      { return m.kind == profile.Generated }

// A moduleKey is equal for mappings of one file, in any process of any recording.
type moduleKey struct {
	path, id, host, release   string
	device, inode, generation uint64
	place                     uint64 // tells apart what has only addresses, the libraries of an archive, and vDSOs
	source                    *moduleSource
}

type moduleTable struct {
	resolver     *symbol.Resolver
	lists        *kernel.Lists
	byKey        map[moduleKey]*module
	allGenerated []*generatedCode
	count        uint64
}

func (t *moduleTable) close() {
	for _, g := range t.allGenerated {
		g.file.Close()
	}
}

func newModuleTable(resolver *symbol.Resolver, lists *kernel.Lists) *moduleTable {
	return &moduleTable{resolver: resolver, lists: lists, byKey: map[moduleKey]*module{}}
}

func (t *moduleTable) newModule(kind profile.Kind, mapping *recording.Mapping, spec func() symbol.Spec) *module {
	t.count++
	m := &module{number: t.count, kind: kind, mapping: mapping}
	m.unwind = unwind.NewModule(m)
	m.symbols = sync.OnceValue(func() *symbol.Module { return t.resolver.Register(spec()) })
	return m
}

// A moduleSource makes modules from the mappings of one recording.
type moduleSource struct {
	*moduleTable
	info      *recording.Info
	core      *recording.Mapping // of the kernel proper
	generated map[int32]*module  // by pid
	kallsyms  func() *kallsyms.Map
	hasWine   bool
}

var anonymousPrefixes = []string{"//anon", "[anon", "[heap", "[stack", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "/dev/ashmem"}

func isAnonymous(path string) bool {
	return path == "" || slices.ContainsFunc(anonymousPrefixes, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

var jitdumpName = regexp.MustCompile(`/jit-\d+\.dump$`)

func (s *moduleSource) moduleOf(r *recording.Record, m *recording.Mapping) *unwind.Module {
	switch {
	case m.Kernel, m.Generated, m.Image != nil:
	case strings.HasSuffix(m.Path, ".dump") && jitdumpName.MatchString(m.Path): // mapped only to be announced
		s.generatedModule(r, m).generated.dump = m.Path
		return nil
	case isAnonymous(m.Path):
		return s.generatedModule(r, m).unwind
	}
	key := moduleKey{path: m.Path, host: s.info.Host, release: s.info.Release, device: m.Device, inode: m.Inode, generation: m.Generation}
	kind, spec := profile.Native, s.fileSpec
	switch {
	case m.Image != nil:
		if spec, key.place = s.imageSpec, 1<<32|uint64(m.Image.Timestamp); m.Kernel {
			kind = profile.Kernel
		}
	case m.Kernel:
		kind, spec, key.place = profile.Kernel, s.kernelSpec, m.Start
		if key.path += m.Function; strings.HasPrefix(m.Path, kernel.Path) {
			s.core, key.path, key.place = m, kernel.Path, m.Offset
		}
	case m.Generated:
		kind = profile.Generated
	case s.info.Simpleperf && isBytecode(m.Path):
		kind = profile.Bytecode
	case m.IsVDSO():
		key.place = uint64(m.WordSize())
	case pathname.IsArchive(m.Path):
		key.place = m.Offset
	}
	if key.id = string(m.BuildID) + string(s.info.BuildID(key.path)); s.info.Simpleperf {
		key.source = s // its own symbols cover only what it sampled
	}
	if s.byKey[key] == nil {
		s.byKey[key] = s.newModule(kind, m, spec(m, r.Time))
	}
	return s.byKey[key].unwind
}

func (s *moduleSource) generatedModule(r *recording.Record, m *recording.Mapping) *module {
	if s.generated[r.PID] == nil {
		g := &generatedCode{pid: r.PID, origin: host.Of(s.info), since: r.Time, info: s.info}
		s.generated[r.PID], s.allGenerated = s.newModule(profile.Generated, m, g.spec), append(s.allGenerated, g)
		s.generated[r.PID].generated = g
	}
	return s.generated[r.PID]
}
