package pipeline

import (
	"slices"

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
			info = symbol.ModuleInfo{Name: name, Path: name, Status: info.Status, Reason: info.Reason, Remedy: info.Remedy}
		}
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
	var functions []profile.Function
	var slab []profile.Line
	ids := map[*symbol.Function]profile.FunctionID{}
	for i, f := range p.collector.frames {
		result := f.result()
		frames[i] = profile.Frame{Module: moduleIDs[f.module], Status: result.Status, Offset: f.offset, Address: result.Address, Start: result.Start}
		if result.Status != symbol.OK {
			continue
		}
		if p.NoInline {
			result.Frames = result.Frames[len(result.Frames)-1:]
		}
		if cap(slab)-len(slab) < len(result.Frames) {
			slab = make([]profile.Line, 0, max(len(result.Frames), 4096))
		}
		for _, inline := range result.Frames {
			id, ok := ids[inline.Function]
			if !ok {
				id, ids[inline.Function] = profile.FunctionID(len(functions)), profile.FunctionID(len(functions))
				functions = append(functions, profile.Function{SystemName: inline.Function.Name, Module: frames[i].Module})
			}
			slab = append(slab, profile.Line{Function: id, Line: inline.Line, Column: inline.Column, File: inline.File})
		}
		frames[i].Lines, slab = slices.Clip(slab), slab[len(slab):]
		if result.Shared {
			functions[frames[i].Lines[len(result.Frames)-1].Function].Shared = true
		}
	}
	p.profile.Frames, p.profile.Functions = frames, functions
	return workers.Ranges(len(functions), 64, func(from, to int) error {
		for i := from; i < to; i++ {
			if functions[i].Name = symbol.Demangle(functions[i].SystemName); functions[i].Name == "" {
				functions[i].Name = p.profile.Placeholder(functions[i].Module)
			}
		}
		return nil
	})
}
