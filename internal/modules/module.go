package modules

import (
	"github.com/stackloom/stackloom/cpu"
	"github.com/stackloom/stackloom/internal/format/jit"
	"github.com/stackloom/stackloom/internal/object"
	"github.com/stackloom/stackloom/internal/resolve"
	"github.com/stackloom/stackloom/internal/runtimes"
	"github.com/stackloom/stackloom/internal/savednames"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// A Module is one binary, or the code of one runtime in one process.
// Its files are opened only when a sample reaches it. Goroutines may share it.
type Module struct {
	Number int // from 1, in the order in which they were mapped
	Key    savednames.Key
	Kind   profile.Kind
	// Code names its frames, if no file does.
	Code runtimes.Code
	// Saved is the names that the recording carries, or nil.
	Saved *savednames.Module
	// FilesMayAdd is set if files may say more of an address than its saved name does.
	FilesMayAdd bool

	first     *recording.Mapping
	group     string
	opened    *OpenedFile // nil except while recording
	unwinding *unwind.Module
	files     func() *resolve.Module // registers them, once; nil if there is Code
	fitsSaved func() bool            // hasSavedCode, worked out once
}

var _ object.Provider = (*Module)(nil)

// Of returns the module that a site lies in, or nil.
func Of(site unwind.Site) *Module {
	if site.Module == nil {
		return nil
	}
	return site.Module.Files().(*Module)
}

// Image implements unwind.Files.
func (m *Module) Image() ([]byte, uint64) {
	if m.Code != nil || !m.fitsSaved() {
		return nil, 0
	}
	return m.files().Image()
}

// DebugFiles implements unwind.Files.
func (m *Module) DebugFiles() [][]byte { return m.files().DebugFiles() }

// Object implements object.Provider, so that unwinding and naming share what is parsed from a file.
func (m *Module) Object() (object.File, uint64) {
	if m.opened != nil {
		return m.opened.object(), 0
	}
	if m.Code != nil || !m.fitsSaved() {
		return nil, 0
	}
	return m.files().Object()
}

// DebugObject implements object.Provider.
func (m *Module) DebugObject() object.File { return m.files().DebugObject() }

// Generated implements unwind.Files.
func (m *Module) Generated() bool { return m.Kind == profile.Generated }

// Load starts finding and reading the files, in the background.
func (m *Module) Load() { m.files() }

// Ask asks the files for the names of offsets. It returns nil if they are of other code than the saved names.
func (m *Module) Ask(offsets []uint64) []resolve.Query {
	if !m.fitsSaved() {
		return nil
	}
	return m.files().QueryAll(offsets)
}

// Weigh says how much the module matters, so that the most important debug files are downloaded first.
func (m *Module) Weigh(weight uint64) { m.files().Weigh(weight) }

// hasSavedCode reports whether the binary that was found has the instructions that ran.
// Without a build id, nothing else tells a copy with more debug information from another build.
func (m *Module) hasSavedCode() bool {
	if m.Saved == nil || m.Saved.CodeSum == 0 {
		return true
	}
	image, _ := m.files().Image()
	var sum uint32
	err := workers.Guard(func() error {
		sum = m.Saved.SumCode(image)
		return nil
	})
	return err == nil && sum == m.Saved.CodeSum
}

// Linkage says how the code at an offset takes part in a chain of frame pointers.
func (m *Module) Linkage(offset cpu.FileOffset) unwind.Linkage {
	if isWindows := m.first.Image != nil; isWindows || m.Kind != profile.Native {
		return unwind.LinkageUnknown
	}
	if site := m.Saved.Find(offset); site != nil {
		return site.Linkage
	}
	return m.unwinding.Linkage(offset)
}

// A NameSource is where the names of a module's frames came from.
type NameSource uint8

// The sources of names.
const (
	FromRecording NameSource = iota // as far as it has any
	FromFiles                       // for at least one frame
)

// Info says what is known of the module, and what limits its names.
func (m *Module) Info(source NameSource) profile.ModuleInfo {
	switch {
	case m.Code != nil:
		return m.Code.Info()
	case m.Saved == nil:
		return m.files().Info()
	case source == FromRecording:
		return m.Saved.Info
	}
	info := m.files().Info()
	if m.Saved.CodeSum != 0 { // and the files were asked, so they have that code
		info.Unverified = false
	}
	return info
}

// Describe returns the module as a profile has it.
func (m *Module) Describe(source NameSource) profile.Module {
	info := m.Info(source)
	if m.group != "" {
		info = profile.ModuleInfo{
			Name: m.group, Path: m.group,
			Status: info.Status, Reason: info.Reason, Remedy: info.Remedy,
		}
	}
	info.Name = jit.ModuleName(info.Name)
	described := profile.Module{ModuleInfo: info, Kind: m.Kind, Base: m.first.Start, Size: m.first.Size}
	described.Offset = m.first.Offset
	if goesByAddress := m.Kind == profile.Generated || m.Kind == profile.Kernel && m.first.Image == nil; goesByAddress {
		described.Offset = described.Base
	}
	return described
}
