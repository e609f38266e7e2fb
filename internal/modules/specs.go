package modules

import (
	"strings"
	"sync"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/kallsyms"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
)

// A sighting is a mapping with what was known when it was made. It is turned into
// a spec only if the module is used, since that takes asking the file system.
type sighting struct {
	mapping *recording.Mapping
	time    int64
	info    recording.Info
	origin  host.Recording
}

// specOf returns what tells the resolver how to find and verify the files of a module.
func (machine *Machine) specOf(m *Module, time int64) func() symbol.Spec {
	seen := &sighting{mapping: m.first, time: time, info: machine.Info, origin: host.Of(&machine.Info)}
	options := &machine.table.options
	switch {
	case m.first.Image != nil:
		return seen.imageSpec
	case m.first.Kernel:
		recorded := machine.recordedKernel()
		return func() symbol.Spec { return seen.kernelSpec(recorded, m.Saved) }
	}
	return func() symbol.Spec {
		spec := seen.fileSpec(options)
		spec.FilesOnly = options.UnwindOnly
		return spec
	}
}

func (s *sighting) fileSpec(options *Options) symbol.Spec {
	m := s.mapping
	spec := symbol.Spec{
		Path:   strings.TrimSuffix(m.Path, " (deleted)"),
		ID:     m.BuildID,
		Base:   m.Start,
		Size:   m.Size,
		Offset: m.Offset,
	}
	var kept []byte
	if options.KeptImage != nil {
		kept = options.KeptImage(m)
	}
	switch {
	case kept != nil:
		spec.Memory = func() []byte { return kept }
		spec.Confirmed = true
		return spec
	case m.BuildID == nil && s.info.Simpleperf:
		return s.androidSpec(spec)
	case m.IsVDSO():
		return s.vdsoSpec(spec)
	case m.BuildID != nil: // the kernel read it from the very file
		return spec
	}
	return s.judgedSpec(spec)
}

// judgedSpec is for a file whose build id, if any, perf read from the path when it finished.
func (s *sighting) judgedSpec(spec symbol.Spec) symbol.Spec {
	m := s.mapping
	spec.ID = s.info.BuildID(m.Path)
	spec.Layout = symbol.ExactLayout
	isInjected := strings.Contains(m.Path, "/jitted-") // perf inject maps those files from their code on
	verdict := s.origin.Judge(spec.Path, m, s.time)
	if m.Listed || isInjected || verdict.Same {
		spec.Layout = symbol.PartOfLayout
	}
	spec.Confirmed = verdict.Same
	if verdict.Differs == "" {
		return spec
	}
	if spec.ID == nil || verdict.WasThere && host.HasBuildID(spec.Path, spec.ID) { // the id is the other file's
		spec.ID = nil
		spec.Stale = verdict.Differs
	}
	return spec
}

// androidSpec can trust the recorded build id, which simpleperf reads as it records.
func (s *sighting) androidSpec(spec symbol.Spec) symbol.Spec {
	m := s.mapping
	spec.ID = s.info.BuildID(m.Path)
	spec.Absolute = m.Generated
	spec.Fallback = embeddedSymbols(s.info.Embedded, m.Path, m)
	if file := s.info.Embedded.File(m.Path); file != nil {
		spec.Memory = func() []byte { return file }
		spec.Confirmed = true
	}
	if spec.ID == nil && !m.Generated {
		spec.Layout = symbol.PartOfLayout
	}
	return spec
}

func (s *sighting) vdsoSpec(spec symbol.Spec) symbol.Spec {
	wordSize := s.mapping.WordSize()
	switch {
	case spec.ID != nil:
	case wordSize == 4 && s.info.Arch.Layout().WordSize == 8:
		spec.ID = s.info.BuildID("[vdso32]")
	default:
		spec.ID = s.info.BuildID(s.mapping.Path)
	}
	spec.Memory = func() []byte {
		if s.origin.OtherKernel() && len(spec.ID) == 0 {
			return nil
		}
		return host.VDSO(wordSize)
	}
	spec.Confirmed = s.origin.SameKernel()
	return spec
}

// imageSpec is for a binary that was listed as a whole, rather than by its mappings.
func (s *sighting) imageSpec() symbol.Spec {
	m := s.mapping
	spec := symbol.Spec{
		Path:      m.Path,
		ID:        m.BuildID,
		Base:      m.Start,
		Size:      m.Size,
		FromBase:  true,
		Windows:   m.Image.Windows,
		PDB:       m.Image.PDB,
		Timestamp: m.Image.Timestamp,
	}
	if m.Inode != 0 {
		verdict := s.origin.Judge(m.Path, m, s.time)
		spec.Confirmed = verdict.Same
		spec.Stale = verdict.Differs
	}
	return spec
}

// recordedKernel returns what is known of the kernel so far.
func (machine *Machine) recordedKernel() kernel.Kernel {
	if text := machine.Info.Kallsyms; text != nil && machine.kallsyms == nil {
		machine.kallsyms = sync.OnceValue(func() *kallsyms.Map { return kallsyms.Parse(text) })
	}
	return kernel.Kernel{
		Lists:     machine.table.lists,
		Recording: host.Of(&machine.Info),
		Core:      machine.kernel,
		Embedded:  machine.kallsyms,
	}
}

// kernelSpec is for the kernel proper, one of its modules, or code that it generated.
func (s *sighting) kernelSpec(k kernel.Kernel, saved *savednames.Module) symbol.Spec {
	m := s.mapping
	spec := symbol.Spec{Path: m.Path, ID: m.BuildID, Kernel: kernelFileOf(k, m)}
	if m == k.Core {
		spec.Path = kernel.Path
	}
	if spec.ID == nil {
		spec.ID = s.info.BuildID(spec.Path)
	}
	k.ID = s.info.BuildID(kernel.Path)
	if k.Core != nil && k.Core.BuildID != nil {
		k.ID = k.Core.BuildID
	}
	spec.Fallback = embeddedSymbols(s.info.Embedded, spec.Path, m)
	if spec.Fallback == nil { // a module that the recording has no list for is in the kernel's
		spec.Fallback = embeddedSymbols(s.info.Embedded, kernel.Path, m)
	}
	spec.Open = func() (symbol.Table, error) {
		if saved.NamesAll() {
			return savedTable{saved}, nil
		}
		return k.Table(m, spec.ID)
	}
	return spec
}

// kernelFileOf says how to place the file with the debug information of a mapping. It returns nil if none can be.
func kernelFileOf(k kernel.Kernel, m *recording.Mapping) *symbol.KernelFile {
	anchor := strings.TrimPrefix(m.Path, kernel.Path)
	switch {
	case m != k.Core && m.Function == "":
		return &symbol.KernelFile{Release: k.Recording.Release(), At: m.Start}
	case m == k.Core && anchor != "" && m.Offset != 0:
		return &symbol.KernelFile{Release: k.Recording.Release(), Anchor: anchor, At: m.Offset}
	}
	return nil
}

// A savedTable stands in for the kernel's list of symbols, which is slow to read and changes with each boot.
type savedTable struct{ names *savednames.Module }

// Lookup implements symbol.Table.
func (t savedTable) Lookup(address uint64) (symbol.Entry, bool) {
	site := t.names.Find(cpu.FileOffset(address))
	if site == nil {
		return symbol.Entry{}, false
	}
	saved := site.Answers[0]
	outermost := saved.Frames[len(saved.Frames)-1]
	return symbol.Entry{Name: outermost.Function.Name, Start: address - (saved.Address - saved.Start)}, true
}
