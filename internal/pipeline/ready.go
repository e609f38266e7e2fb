package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A readyReader is an input that is a profile already, and has no records.
type readyReader interface{ Profile() *profile.Profile }

// absorb adds the samples of a named profile that the filter admits.
func (p *pipeline) absorb(from *profile.Profile) {
	to := p.profile
	to.Inputs = append(to.Inputs, from.Inputs...)
	modules, functions, frames, threads := profile.ModuleID(len(to.Modules)), profile.FunctionID(len(to.Functions)), profile.FrameID(len(to.Frames)), profile.ThreadID(len(to.Threads))
	move := func(id *profile.ModuleID) {
		if *id != profile.NoModule {
			*id += modules
		}
	}
	for i := range from.Functions {
		move(&from.Functions[i].Module)
	}
	for i := range from.Frames {
		f := &from.Frames[i]
		if move(&f.Module); p.NoInline {
			f.Lines = f.Lines[max(len(f.Lines)-1, 0):]
		}
		for n := range f.Lines {
			f.Lines[n].Function += functions
		}
	}
	to.Modules, to.Functions, to.Frames, to.Threads = append(to.Modules, from.Modules...), append(to.Functions, from.Functions...), append(to.Frames, from.Frames...), append(to.Threads, from.Threads...)
	stacks := make([]profile.StackID, from.Stacks.Len())
	for id := 1; id < len(stacks); id++ {
		callers, frame := from.Stacks.Pop(profile.StackID(id))
		stacks[id] = to.Stacks.Push(stacks[callers], frame+frames)
	}
	events := make([]int, len(from.Events))
	for id, event := range from.Events {
		if events[id] = slices.IndexFunc(to.Events, func(e profile.Event) bool { return e.Name == event.Name }); events[id] >= 0 {
			continue
		} else if !p.Filter.AdmitsEvent(event.Name) {
			p.skipped = append(p.skipped, event.Name)
			continue
		}
		events[id], to.Events = len(to.Events), append(to.Events, event)
	}
	to.Samples = slices.Grow(to.Samples, len(from.Samples))
	for _, s := range from.Samples {
		if event := events[s.Event]; event >= 0 && p.Filter.AdmitsTime(s.Time) && p.Filter.AdmitsThread(from.Threads[s.Thread]) {
			if s.Event, s.Stack, s.Thread = profile.EventID(event), stacks[s.Stack], s.Thread+threads; p.Filter.Event != "" {
				s.Flags &^= profile.Derived
			}
			to.Samples, to.Events[event].Samples, to.Events[event].Weight = append(to.Samples, s), to.Events[event].Samples+1, to.Events[event].Weight+s.Weight
		}
	}
}
