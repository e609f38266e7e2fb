package modules

import (
	"strings"
	"sync"

	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/internal/locate"
	"github.com/stackloom/stackloom/internal/naming"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/kallsyms"
	"github.com/stackloom/stackloom/recording"
)

// A sighting is a mapping with what was known when it was made. It is turned into
// a spec only if the module is used, since that takes asking the file system.
type sighting struct {
	mapping *recording.Mapping
	opened  *OpenedFile // or nil
	time    int64
	info    recording.Info
	origin  host.Recording
}

// specOf returns what tells the resolver how to find and verify the files of a module.
func (machine *Machine) specOf(m *Module, time int64) func() resolve.Spec {
	seen := &sighting{
		mapping: m.first, opened: m.opened, time: time,
		info: machine.Info, origin: host.Of(&machine.Info),
	}
	options := &machine.table.options
	if m.first.Kernel && m.first.Image == nil {
		recorded := machine.recordedKernel()
		return func() resolve.Spec { return seen.kernelSpec(recorded, m.Saved) }
	}
	return func() resolve.Spec {
		spec := seen.binarySpec(options)
		if options.UnwindOnly {
			return resolve.UnwindOnly{Binary: spec.Binary}
		}
		return spec
	}
}

func (s *sighting) binarySpec(options *Options) resolve.Binary {
	m := s.mapping
	if m.Image != nil {
		return resolve.Binary{Binary: s.wholeBinary()}
	}
	binary := locate.Binary{
		Path:      strings.TrimSuffix(m.Path, " (deleted)"),
		ID:        m.BuildID,
		Placement: s.part(locate.AnyFit),
	}
	var kept []byte
	if s.opened != nil {
		kept = s.opened.Image
		binary.ID = s.opened.BuildID
	} else if options.KeptImage != nil {
		kept = options.KeptImage(m)
	}
	var embedded naming.Table
	switch {
	case kept != nil:
		binary.Copy = locate.CopyOf(kept)
		binary.AtPath.Same = true
	case m.BuildID == nil && s.info.Simpleperf:
		s.describeForAndroid(&binary)
		embedded = embeddedSymbols(s.info.Embedded, m.Path, m)
	case m.IsVDSO():
		s.describeVDSO(&binary)
	case m.BuildID == nil: // otherwise the kernel has read it from the very file
		s.describeByFileSystem(&binary)
	}
	return resolve.Binary{Binary: binary, Embedded: embedded}
}

func (s *sighting) part(fit locate.Fit) locate.Part {
	return locate.Part{Offset: s.mapping.Offset, Size: s.mapping.Size, Fit: fit}
}

// describeByFileSystem is for a file whose build id, if any, perf read from the path when it finished.
func (s *sighting) describeByFileSystem(binary *locate.Binary) {
	m := s.mapping
	binary.ID = s.info.BuildID(m.Path)
	binary.Placement = s.part(locate.ExactFit)
	isInjected := strings.Contains(m.Path, "/jitted-") // perf inject maps those files from their code on
	verdict := s.origin.Judge(binary.Path, m, s.time)
	if m.Listed || isInjected || verdict.Same {
		binary.Placement = s.part(locate.LooseFit)
	}
	binary.AtPath.Same = verdict.Same
	if verdict.Differs == "" {
		return
	}
	if binary.ID == nil || verdict.WasThere && host.HasBuildID(binary.Path, binary.ID) { // the id is the other file's
		binary.ID = nil
		binary.AtPath.Differs = verdict.Differs
	}
}

// describeForAndroid can trust the recorded build id, which simpleperf reads as it records.
func (s *sighting) describeForAndroid(binary *locate.Binary) {
	m := s.mapping
	binary.ID = s.info.BuildID(m.Path)
	if file := s.info.Embedded.File(m.Path); file != nil {
		binary.Copy = locate.CopyOf(file)
		binary.AtPath.Same = true
	}
	switch {
	case m.Generated:
		binary.Placement = locate.Generated{}
	case binary.ID == nil:
		binary.Placement = s.part(locate.LooseFit)
	}
}

func (s *sighting) describeVDSO(binary *locate.Binary) {
	wordSize := s.mapping.WordSize()
	switch {
	case binary.ID != nil:
	case wordSize == 4 && s.info.Arch.Layout().WordSize == 8:
		binary.ID = s.info.BuildID("[vdso32]")
	default:
		binary.ID = s.info.BuildID(s.mapping.Path)
	}
	canVerify := len(binary.ID) > 0
	binary.Copy = &locate.Copy{Read: func() []byte {
		if s.origin.OtherKernel() && !canVerify {
			return nil
		}
		return host.VDSO(wordSize)
	}}
	binary.AtPath.Same = s.origin.SameKernel()
}

// wholeBinary is for a binary that was listed as a whole, rather than by its mappings.
func (s *sighting) wholeBinary() locate.Binary {
	m := s.mapping
	binary := locate.Binary{
		Path:      m.Path,
		ID:        m.BuildID,
		Placement: locate.Whole{Size: m.Size, Windows: m.Image.Windows, PDB: m.Image.PDB, Timestamp: m.Image.Timestamp},
	}
	if m.Inode != 0 {
		verdict := s.origin.Judge(m.Path, m, s.time)
		binary.AtPath = locate.Verdict{Same: verdict.Same, Differs: verdict.Differs}
	}
	return binary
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
func (s *sighting) kernelSpec(k kernel.Kernel, saved *savednames.Module) resolve.Kernel {
	m := s.mapping
	spec := resolve.Kernel{Path: m.Path, ID: m.BuildID, File: kernelFileOf(k, m)}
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
	spec.Embedded = embeddedSymbols(s.info.Embedded, spec.Path, m)
	if spec.Embedded == nil { // a module that the recording has no list for is in the kernel's
		spec.Embedded = embeddedSymbols(s.info.Embedded, kernel.Path, m)
	}
	spec.List = func() (naming.Table, error) {
		if saved.NamesAll() {
			return savedTable{saved}, nil
		}
		return k.Table(m, spec.ID)
	}
	return spec
}

// kernelFileOf says how to place the file with the debug information of a mapping. It returns nil if none can be.
func kernelFileOf(k kernel.Kernel, m *recording.Mapping) *locate.KernelFile {
	anchor := strings.TrimPrefix(m.Path, kernel.Path)
	switch {
	case m != k.Core && m.Function == "":
		return &locate.KernelFile{Release: k.Recording.Release(), At: m.Start}
	case m == k.Core && anchor != "" && m.Offset != 0:
		return &locate.KernelFile{Release: k.Recording.Release(), Anchor: anchor, At: m.Offset}
	}
	return nil
}

// A savedTable stands in for the kernel's list of symbols, which is slow to read and changes with each boot.
type savedTable struct{ names *savednames.Module }

// Lookup implements naming.Table.
func (t savedTable) Lookup(address uint64) (naming.Entry, bool) {
	site := t.names.Find(cpu.FileOffset(address))
	if site == nil {
		return naming.Entry{}, false
	}
	saved := site.Answers[0]
	outermost := saved.Frames[len(saved.Frames)-1]
	return naming.Entry{Name: outermost.Function.Name, Start: address - (saved.Address - saved.Start)}, true
}
