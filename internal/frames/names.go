package frames

import (
	"github.com/stackloom/stackloom/internal/modules"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// Names are the tables of a profile that say what its frames are.
type Names struct {
	Modules   []profile.Module
	Functions []profile.Function
	Frames    []profile.Frame
}

// A Depth is how many of the functions at an address a frame gets.
type Depth uint8

// The depths.
const (
	WithInlined Depth = iota
	OutermostOnly
)

// Names returns the answers so far, with each distinct name demangled once. It does not change the table.
func (t *Table) Names(depth Depth) (Names, error) {
	described, moduleIDs := t.describeModules()
	frames := make([]profile.Frame, len(t.frames))
	functions := functionTable{ids: map[functionKey]profile.FunctionID{}}
	for i := range t.frames {
		f := &t.frames[i]
		result := f.result()
		frames[i] = profile.Frame{
			Module:  moduleIDs[f.module],
			Status:  result.Status,
			Offset:  f.offset,
			Address: result.Address,
			Start:   result.Start,
		}
		if result.Status != profile.NameFound {
			continue
		}
		if depth == OutermostOnly {
			result.Frames = result.Frames[len(result.Frames)-1:]
		}
		frames[i].Lines = functions.lines(result, frames[i].Module, f.module.Kind)
	}
	functions.noteStarts()
	names := Names{Modules: described, Functions: functions.list, Frames: frames}
	return names, names.demangle()
}

// A moduleIdentity is equal for copies of one file.
type moduleIdentity struct{ path, id, reason string }

// describeModules lists the modules in the order of their first frames. Copies of one file become one module.
func (t *Table) describeModules() ([]profile.Module, map[*modules.Module]profile.ModuleID) {
	var described []profile.Module
	ids := map[*modules.Module]profile.ModuleID{nil: profile.NoModule}
	byIdentity := map[moduleIdentity]profile.ModuleID{}
	inOrder, sources := t.nameSources()
	for _, m := range inOrder {
		entry := m.Describe(sources[m])
		identity := moduleIdentity{entry.Path, string(entry.ID), entry.Reason}
		if _, seen := byIdentity[identity]; !seen {
			byIdentity[identity] = profile.ModuleID(len(described))
			described = append(described, entry)
		}
		ids[m] = byIdentity[identity]
	}
	return described, ids
}

// nameSources returns the modules in the order of their first frames, and where the names of each come from.
func (t *Table) nameSources() ([]*modules.Module, map[*modules.Module]modules.NameSource) {
	var inOrder []*modules.Module
	sources := map[*modules.Module]modules.NameSource{}
	var last *modules.Module // frames come in runs of one module
	for i := range t.frames {
		f := &t.frames[i]
		if f.module == nil {
			continue
		}
		if f.module != last {
			last = f.module
			if _, seen := sources[last]; !seen {
				sources[last] = modules.FromRecording
				inOrder = append(inOrder, last)
			}
		}
		if last.Saved != nil && f.source() == modules.FromFiles {
			sources[last] = modules.FromFiles
		}
	}
	return inOrder, sources
}

func (n *Names) demangle() error {
	withModules := &profile.Profile{Modules: n.Modules}
	return workers.Ranges(len(n.Functions), 64, func(from, to int) error {
		for i := from; i < to; i++ {
			f := &n.Functions[i]
			f.Name = (&symbol.Function{Name: f.SystemName, Origin: f.Origin}).Demangled()
			if f.Name == "" {
				f.Name = withModules.Placeholder(f.Module)
			}
			f.Origin.Name = symbol.Demangle(f.Origin.Name)
			if f.Origin.Name == f.Name {
				f.Origin.Name = ""
			}
		}
		return nil
	})
}
