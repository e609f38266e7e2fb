package pipeline

import (
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/format/jit"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
)

// moduleIDs lists the modules in the order of their first frames. Copies of one file become one module.
func (p *pipeline) moduleIDs() map[*module]profile.ModuleID {
	type identity struct{ path, id, reason string }
	ids, merged := map[*module]profile.ModuleID{nil: profile.NoModule}, map[identity]profile.ModuleID{}
	var last *module
	p.profile.Modules = nil
	for _, f := range p.collector.frames {
		if f.module == last {
			continue
		}
		last = f.module
		if _, seen := ids[last]; seen {
			continue
		}
		info, m := last.info(), last.mapping
		if name := jitCacheName(info.Path); last.kind == profile.Generated && name != info.Path {
			info = profile.ModuleInfo{Name: name, Path: name, Status: info.Status, Reason: info.Reason, Remedy: info.Remedy}
		}
		info.Name = jit.ModuleName(info.Name)
		key := identity{info.Path, string(info.ID), info.Reason}
		if _, seen := merged[key]; !seen {
			merged[key] = profile.ModuleID(len(p.profile.Modules))
			entry := profile.Module{ModuleInfo: info, Kind: last.kind, Base: m.Start, Size: m.Size, Offset: m.Offset}
			if last.kind == profile.Kernel && m.Image == nil || last.kind == profile.Generated {
				entry.Offset = entry.Base
			}
			p.profile.Modules = append(p.profile.Modules, entry)
		}
		ids[last] = merged[key]
	}
	return ids
}

// nameFrames fills the profile's frames with the answers so far, demangling each distinct name once.
func (p *pipeline) nameFrames() error {
	p.collector.preferBetterAnswers()
	moduleIDs := p.moduleIDs()
	frames := make([]profile.Frame, len(p.collector.frames))
	functions := functionTable{ids: map[functionKey]profile.FunctionID{}}
	for i, f := range p.collector.frames {
		result := f.result()
		frame := &frames[i]
		*frame = profile.Frame{
			Module: moduleIDs[f.module], Status: result.Status,
			Offset: f.offset, Address: result.Address, Start: result.Start,
		}
		if result.Status != profile.NameFound {
			continue
		}
		if p.NoInline {
			result.Frames = result.Frames[len(result.Frames)-1:]
		}
		frame.Lines = functions.lines(result, frame.Module, f.module.kind)
	}
	functions.noteStarts()
	p.profile.Frames, p.profile.Functions = frames, functions.list
	return workers.Ranges(len(functions.list), 64, func(from, to int) error {
		for i := from; i < to; i++ {
			p.demangle(&functions.list[i])
		}
		return nil
	})
}

func (p *pipeline) demangle(f *profile.Function) {
	f.Name = (&symbol.Function{Name: f.SystemName, Origin: f.Origin}).Demangled()
	if f.Name == "" {
		f.Name = p.profile.Placeholder(f.Module)
	}
	f.Origin.Name = symbol.Demangle(f.Origin.Name)
	if f.Origin.Name == f.Name {
		f.Origin.Name = ""
	}
}

// A functionTable numbers the functions that frames have.
type functionTable struct {
	list []profile.Function
	keys []functionKey // by function
	ids  map[functionKey]profile.FunctionID
	slab []profile.Line
}

type functionKey struct {
	*symbol.Function
	start uint64 // only of a function of which nothing but a symbol is known
}

// lines returns the inline chain of an answer that has a name.
func (t *functionTable) lines(result symbol.Result, module profile.ModuleID, kind profile.Kind) []profile.Line {
	if cap(t.slab) < len(result.Frames) {
		t.slab = make([]profile.Line, 0, max(len(result.Frames), 4096))
	}
	lines := t.slab
	for _, frame := range result.Frames {
		key := functionKey{Function: frame.Function}
		// A runtime compiles one function many times, but two symbols of a binary are two functions.
		if (kind == profile.Native || kind == profile.Kernel) && isBareSymbol(result) {
			key.start = result.Start
		}
		id := t.id(key, module)
		lines = append(lines, profile.Line{Function: id, Line: frame.Line, Column: frame.Column, File: frame.File})
	}
	t.slab = lines[len(lines):]
	if result.Shared {
		t.list[lines[len(lines)-1].Function].Shared = true
	}
	return slices.Clip(lines)
}

// isBareSymbol reports whether an answer is a function's symbol without debug information.
// The stubs that lead to a function of another binary do not count: it may have several.
func isBareSymbol(result symbol.Result) bool {
	frame := &result.Frames[0]
	if len(result.Frames) > 1 || frame.File != "" || frame.Function.Origin.Line != 0 {
		return false
	}
	return !strings.HasSuffix(frame.Function.Name, "@plt") && !strings.HasPrefix(frame.Function.Name, ".")
}

func (t *functionTable) id(key functionKey, module profile.ModuleID) profile.FunctionID {
	id, known := t.ids[key]
	if !known {
		id = profile.FunctionID(len(t.list))
		t.ids[key] = id
		t.keys = append(t.keys, key)
		t.list = append(t.list, profile.Function{SystemName: key.Name, Module: module, Origin: key.Origin})
	}
	return id
}

// noteStarts gives a start only to the functions that nothing else tells apart.
func (t *functionTable) noteStarts() {
	symbols := map[*symbol.Function]int{}
	for _, key := range t.keys {
		if key.start != 0 {
			symbols[key.Function]++
		}
	}
	for id, key := range t.keys {
		if symbols[key.Function] > 1 {
			t.list[id].Start = key.start
		}
	}
}
