package pipeline

import (
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/kernel"
	"github.com/stackloom/stackloom/kallsyms"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
)

// fileSpec takes what it needs of the recording now, and leaves asking the file system until the module is used.
func (s *moduleSource) fileSpec(m *recording.Mapping, at int64) func() symbol.Spec {
	origin, recordedID, embedded, android := host.Of(s.info), s.info.BuildID, s.info.Embedded, s.info.Simpleperf
	arch := s.info.Arch
	return func() symbol.Spec {
		spec := symbol.Spec{Path: strings.TrimSuffix(m.Path, " (deleted)"), ID: m.BuildID, Base: m.Start, Size: m.Size, Offset: m.Offset}
		if image := s.keptImageOf(m); image != nil {
			spec.Memory = func() []byte { return image }
			spec.Confirmed = true
			return spec
		}
		if m.BuildID != nil && m.IsVDSO() {
			return vdsoSpec(spec, origin, m.WordSize())
		}
		if m.BuildID != nil { // the kernel read it from the very file
			return spec
		}
		if spec.ID = recordedID(m.Path); android {
			return androidSpec(spec, m, embedded)
		}
		if m.IsVDSO() {
			if m.WordSize() == 4 && arch.Layout().WordSize == 8 {
				spec.ID = recordedID("[vdso32]")
			}
			return vdsoSpec(spec, origin, m.WordSize())
		}
		if spec.Layout = symbol.ExactLayout; m.Listed || strings.Contains(m.Path, "/jitted-") { // which perf inject maps from their code on
			spec.Layout = symbol.PartOfLayout
		}
		switch verdict := origin.Judge(spec.Path, m, at); {
		case verdict.Same:
			spec.Confirmed, spec.Layout = true, symbol.PartOfLayout
		case verdict.Differs != "" && (spec.ID == nil || verdict.WasThere && host.HasBuildID(spec.Path, spec.ID)):
			spec.ID, spec.Stale = nil, verdict.Differs
		}
		return spec
	}
}

func (t *moduleTable) keptImageOf(m *recording.Mapping) []byte {
	if t.keptImage == nil {
		return nil
	}
	return t.keptImage(m)
}

// androidSpec can trust the recorded build id, which simpleperf reads as it records.
func androidSpec(spec symbol.Spec, m *recording.Mapping, embedded recording.Embedded) symbol.Spec {
	spec.Absolute, spec.Fallback = m.Generated, embeddedSymbols(embedded, m.Path, m)
	if file := embedded.File(m.Path); file != nil {
		spec.Memory, spec.Confirmed = func() []byte { return file }, true
	}
	if spec.ID == nil && !m.Generated {
		spec.Layout = symbol.PartOfLayout
	}
	return spec
}

func vdsoSpec(spec symbol.Spec, origin host.Recording, wordSize int) symbol.Spec {
	spec.Memory = func() []byte {
		if origin.OtherKernel() && len(spec.ID) == 0 {
			return nil
		}
		return host.VDSO(wordSize)
	}
	spec.Confirmed = origin.SameKernel()
	return spec
}

func (s *moduleSource) kernelSpec(m *recording.Mapping, _ int64) func() symbol.Spec {
	k := kernel.Kernel{Lists: s.lists, Recording: host.Of(s.info), Core: s.core}
	if text := s.info.Kallsyms; text != nil && s.kallsyms == nil {
		s.kallsyms = sync.OnceValue(func() *kallsyms.Map { return kallsyms.Parse(text) })
	}
	k.Embedded = s.kallsyms
	recordedID, embedded := s.info.BuildID, s.info.Embedded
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
		// A module that the recording has no list for is in the kernel's.
		if spec.Fallback = embeddedSymbols(embedded, spec.Path, m); spec.Fallback == nil {
			spec.Fallback = embeddedSymbols(embedded, kernel.Path, m)
		}
		if anchor := strings.TrimPrefix(m.Path, kernel.Path); m != k.Core && m.Function == "" {
			spec.Kernel = &symbol.KernelFile{Release: k.Recording.Release(), At: m.Start}
		} else if m == k.Core && anchor != "" && m.Offset != 0 {
			spec.Kernel = &symbol.KernelFile{Release: k.Recording.Release(), Anchor: anchor, At: m.Offset}
		}
		spec.Open = func() (symbol.Table, error) { return k.Table(m, spec.ID) }
		return spec
	}
}
