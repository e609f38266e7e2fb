package pipeline

import (
	"strings"

	"github.com/stackloom/stackloom/internal/host"
	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// imageSpec is for a binary that was listed as a whole, rather than by its mappings.
func (s *moduleSource) imageSpec(m *recording.Mapping, at int64) func() symbol.Spec {
	origin := host.Of(s.info)
	return func() symbol.Spec {
		spec := symbol.Spec{Path: m.Path, ID: m.BuildID, Base: m.Start, Size: m.Size, FromBase: true, Windows: m.Image.Windows, PDB: m.Image.PDB, Timestamp: m.Image.Timestamp}
		if m.Inode != 0 {
			verdict := origin.Judge(m.Path, m, at)
			spec.Confirmed, spec.Stale = verdict.Same, verdict.Differs
		}
		return spec
	}
}

// underWine returns a Linux mapping as Windows would list it, or nil if it adds nothing. Wine
// maps a binary's first page from the file, but mostly copies its sections into anonymous memory.
func (s *moduleSource) underWine(m *recording.Mapping, space func() unwind.AddressSpace) *recording.Mapping {
	if m.Kernel || m.Image != nil {
		return m
	}
	if path := strings.TrimSuffix(m.Path, " (deleted)"); pathname.IsWindows(path) {
		// Wine maps whole files too, only to read them.
		if fromBase, size, ok := s.resolver.PlaceImage(path, m.Offset); ok && (m.Code || m.Offset == 0 && m.Size <= pageSize) {
			whole := *m
			whole.Start, whole.Size, whole.Offset, whole.Path, whole.Code, whole.BuildID = m.Start-fromBase, size, 0, path, true, nil
			whole.Image, s.hasWine = &recording.Image{Windows: true}, true
			return &whole
		}
	}
	if !s.hasWine || !isAnonymous(m.Path) && !pathname.IsWindows(m.Path) {
		return m
	}
	if within, ok := space().Find(m.Start); ok && within.Module != nil && m.Start > within.Start && m.Start+m.Size <= within.End {
		if owner, _ := within.Module.Files().(*module); owner.mapping.Image != nil {
			return nil
		}
	}
	return m
}

const pageSize = 4096
