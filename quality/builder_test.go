package quality_test

import "github.com/stackloom/stackloom/profile"

// A builder makes a profile with the events "cycles" and "misses". Samples go to the latest thread.
type builder struct {
	*profile.Profile
	app profile.ModuleID // has nothing wrong with it
}

func newBuilder(recorder profile.Recorder, runtime profile.Runtime) *builder {
	b := &builder{Profile: &profile.Profile{}}
	b.Events = []profile.Event{{Name: "cycles", StackCopy: 8192}, {Name: "misses"}}
	b.input(recorder, runtime)
	b.app = b.module(profile.ModuleInfo{Path: "/app", Status: profile.ModuleLoaded, Files: []string{"/app"}})
	return b
}

func (b *builder) input(recorder profile.Recorder, runtime profile.Runtime) {
	b.Inputs = append(b.Inputs, profile.Input{Recorder: recorder})
	b.Threads = append(b.Threads, profile.Thread{Recorder: recorder, Runtime: runtime})
}

func (b *builder) lose(count uint64) {
	b.Lost += count
	b.Inputs[len(b.Inputs)-1].Lost += count
}

func (b *builder) module(info profile.ModuleInfo) profile.ModuleID {
	info.Name = info.Path[1:]
	b.Modules = append(b.Modules, profile.Module{ModuleInfo: info})
	return profile.ModuleID(len(b.Modules) - 1)
}

func (b *builder) missing(path string) profile.ModuleID {
	return b.module(profile.ModuleInfo{
		Path: path, Status: profile.ModuleFailed, Reason: "the file is missing", Remedy: "supply it",
	})
}

func (b *builder) stripped(path string) profile.ModuleID {
	return b.module(profile.ModuleInfo{
		Path: path, Status: profile.ModuleLoaded, Files: []string{path}, Reason: "it is stripped", Remedy: "unstrip it",
	})
}

func (b *builder) generated(path string, listed bool) profile.ModuleID {
	info := profile.ModuleInfo{Path: path, Status: profile.ModuleFailed, Reason: "there is no list"}
	if listed {
		info = profile.ModuleInfo{Path: path, Status: profile.ModuleLoaded}
	}
	id := b.module(info)
	b.Modules[id].Kind = profile.Generated
	return id
}

func (b *builder) unnamed(module profile.ModuleID) profile.FrameID {
	b.Frames = append(b.Frames, profile.Frame{Module: module, Status: profile.NameNotFound})
	return profile.FrameID(len(b.Frames) - 1)
}

func (b *builder) named(module profile.ModuleID, name string) profile.FrameID {
	line := profile.Line{Function: profile.FunctionID(len(b.Functions))}
	b.Functions = append(b.Functions, profile.Function{Name: name, Module: module})
	b.Frames = append(b.Frames, profile.Frame{Module: module, Status: profile.NameFound, Lines: []profile.Line{line}})
	return profile.FrameID(len(b.Frames) - 1)
}

// add takes the frames from the outermost on.
func (b *builder) add(s profile.Sample, frames ...profile.FrameID) {
	for _, frame := range frames {
		s.Stack = b.Stacks.Push(s.Stack, frame)
	}
	s.Thread = profile.ThreadID(len(b.Threads) - 1)
	b.Samples = append(b.Samples, s)
}

func (b *builder) stop(stop profile.Stop, flags profile.Flags, frames ...profile.FrameID) {
	if len(frames) == 0 {
		frames = append(frames, b.named(b.app, "f"))
	}
	b.add(profile.Sample{Weight: 1, Stop: stop, Flags: flags}, frames...)
}
