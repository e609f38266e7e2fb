package pipeline

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/savednames"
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
	key       savednames.Key
	kind      profile.Kind
	mapping   *recording.Mapping // the first
	unwind    *unwind.Module
	symbols   func() *symbol.Module // nil for generated code
	generated *generatedCode        // for anonymous code, which has no file of its own

	saved     *savednames.Module // the names that the recording carries, or nil
	fitsSaved func() bool        // hasSavedCode, worked out once
	// These belong to the collector.
	wantsFiles bool // the files may name some frame better than the recording does
	improved   bool // and they did
}

func (m *module) Image() ([]byte, uint64) {
	if m.generated != nil || !m.fitsSaved() {
		return nil, 0
	}
	return m.symbols().Image()
}

func (m *module) DebugFiles() [][]byte { return m.symbols().DebugFiles() }
func (m *module) Generated() bool      { return m.kind == profile.Generated }

func (m *module) linkage(offset uint64) unwind.Linkage {
	if site := m.saved.Find(offset); site != nil {
		return site.Linkage
	}
	return m.unwind.Linkage(offset)
}

// info describes the module by where its names came from.
func (m *module) info() profile.ModuleInfo {
	switch {
	case m.generated != nil:
		return m.generated.moduleInfo()
	case m.saved == nil:
		return m.symbols().Info()
	case !m.improved:
		return m.saved.Info
	}
	info := m.symbols().Info()
	if m.saved.CodeSum != 0 {
		info.Unverified = false
	}
	return info
}

// A moduleKey is equal for mappings of one file, in any process of any recording.
type moduleKey struct {
	savednames.Key
	host, release string
	// source is set where names come from the recording itself, as they cover only what it sampled.
	source *moduleSource
}

type moduleTable struct {
	resolver     *symbol.Resolver
	lists        *kernel.Lists
	byKey        map[moduleKey]*module
	allGenerated []*generatedCode
	count        uint64

	hasPlaces bool                            // the user has said where else to look for names
	keptImage func(*recording.Mapping) []byte // see SaveNames; nil otherwise
}

func (t *moduleTable) close() {
	for _, g := range t.allGenerated {
		g.close()
	}
}

func newModuleTable(resolver *symbol.Resolver, config *Config) *moduleTable {
	return &moduleTable{
		resolver:  resolver,
		lists:     kernel.NewLists(config.Kallsyms, config.Symbols.Cache),
		byKey:     map[moduleKey]*module{},
		hasPlaces: len(config.Symbols.Paths) > 0 || config.Symbols.Sysroot != "" || config.Kallsyms != "",
	}
}

// A moduleSource makes modules from the mappings of one recording.
type moduleSource struct {
	*moduleTable
	info      *recording.Info
	saved     map[savednames.Key]*savednames.Module
	core      *recording.Mapping // of the kernel proper
	generated map[int32]*module  // by pid
	kallsyms  func() *kallsyms.Map
	hasWine   bool
}

func (t *moduleTable) newSource(info *recording.Info) *moduleSource {
	return &moduleSource{moduleTable: t, info: info, saved: readSavedNames(info), generated: map[int32]*module{}}
}

func (s *moduleSource) newModule(key savednames.Key, kind profile.Kind, mapping *recording.Mapping) *module {
	s.count++
	m := &module{number: s.count, key: key, kind: kind, mapping: mapping, saved: s.saved[key]}
	m.unwind = unwind.NewModule(m)
	return m
}

// newFileModule makes a module whose files are sought by a spec, which is made only if they are needed.
func (s *moduleSource) newFileModule(
	key savednames.Key, kind profile.Kind, mapping *recording.Mapping, makeSpec func() symbol.Spec,
) *module {
	m := s.newModule(key, kind, mapping)
	m.wantsFiles = s.hasPlaces || !needsNoFiles(m.saved)
	m.fitsSaved = sync.OnceValue(m.hasSavedCode)
	m.symbols = sync.OnceValue(func() *symbol.Module {
		spec := makeSpec()
		if kind == profile.Kernel && m.saved.NamesAll() {
			spec.Open = func() (symbol.Table, error) { return savedTable{m.saved}, nil }
		}
		return s.resolver.Register(spec)
	})
	return m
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
	key := moduleKey{
		Key:  savednames.Key{Path: m.Path, Device: m.Device, Inode: m.Inode, Generation: m.Generation},
		host: s.info.Host, release: s.info.Release,
	}
	kind, spec := profile.Native, s.fileSpec
	switch {
	case m.Image != nil:
		spec = s.imageSpec
		key.Place = 1<<32 | uint64(m.Image.Timestamp)
		if m.Kernel {
			kind = profile.Kernel
		}
	case m.Kernel && strings.HasPrefix(m.Path, kernel.Path):
		kind, spec = profile.Kernel, s.kernelSpec
		key.Path, key.Place = kernel.Path, m.Offset
		s.core = m
	case m.Kernel:
		kind, spec = profile.Kernel, s.kernelSpec
		key.Path, key.Place = m.Path+m.Function, m.Start
	case m.Generated:
		kind = profile.Generated
	case s.info.Simpleperf && isBytecode(m.Path):
		kind = profile.Bytecode
	case m.IsVDSO():
		key.Place = uint64(m.WordSize())
	case pathname.IsArchive(m.Path):
		key.Place = m.Offset
	}
	key.BuildID = string(m.BuildID) + string(s.info.BuildID(key.Path))
	if s.info.Simpleperf || s.saved != nil {
		key.source = s
	}
	if s.byKey[key] == nil {
		s.byKey[key] = s.newFileModule(key.Key, kind, m, spec(m, r.Time))
	}
	return s.byKey[key].unwind
}

func (s *moduleSource) generatedModule(r *recording.Record, mapping *recording.Mapping) *module {
	if s.generated[r.PID] == nil {
		m := s.newModule(savednames.Key{Place: uint64(r.PID)}, profile.Generated, mapping)
		m.generated = &generatedCode{pid: r.PID, origin: host.Of(s.info), since: r.Time, info: s.info, saved: m.saved}
		s.generated[r.PID] = m
		s.allGenerated = append(s.allGenerated, m.generated)
	}
	return s.generated[r.PID]
}
