// Package wine finds the Windows binaries in a Linux process. Wine maps a binary's
// first page from the file, but mostly copies its sections into anonymous memory.
package wine

import (
	"strings"

	"github.com/stackloom/stackloom/internal/pathname"
	"github.com/stackloom/stackloom/internal/runtimes"
	"github.com/stackloom/stackloom/recording"
)

// Runtime lists each binary as Windows would: as one mapping of all of it.
var Runtime = runtimes.Runtime{
	Follow: func(r *runtimes.Recording) runtimes.Follower { return &follower{recording: r} },
}

type follower struct {
	recording *runtimes.Recording
	hasImages bool
}

func (f *follower) Claim(r *recording.Record, m *recording.Mapping) *runtimes.Claim {
	if m.Kernel || m.Image != nil {
		return nil
	}
	if image := f.wholeImage(m); image != nil {
		f.hasImages = true
		return &runtimes.Claim{Mapping: image}
	}
	if f.hasImages && f.isSection(r.PID, m) {
		return &runtimes.Claim{}
	}
	return nil
}

// wholeImage returns the mapping of the binary that m shows to be loaded, or nil.
func (f *follower) wholeImage(m *recording.Mapping) *recording.Mapping {
	const pageSize = 4096
	path := strings.TrimSuffix(m.Path, " (deleted)")
	isHeader := m.Offset == 0 && m.Size <= pageSize // Wine maps whole files too, only to read them
	if !pathname.IsWindows(path) || !m.Code && !isHeader {
		return nil
	}
	fromBase, size, found := f.recording.PlaceImage(path, m.Offset)
	if !found {
		return nil
	}
	whole := *m
	whole.Start = m.Start - fromBase
	whole.Size = size
	whole.Offset = 0
	whole.Path = path
	whole.Code = true
	whole.BuildID = nil
	whole.Image = &recording.Image{Windows: true}
	return &whole
}

// isSection reports whether a mapping is a part of a binary that is already listed.
func (f *follower) isSection(pid int32, m *recording.Mapping) bool {
	if !runtimes.IsAnonymous(m.Path) && !pathname.IsWindows(m.Path) {
		return false
	}
	start, end, found := f.recording.ImageAt(pid, m.Start)
	return found && m.Start > start && m.Start+m.Size <= end
}
