package timedpprof

import "github.com/stackloom/stackloom/profile"

// These types are the JSON of the comment, and their fields are its keys. Files outlast the code that wrote them,
// so none is renamed, and the types of package profile can change freely. A new field needs omitzero.

type storedFacts struct {
	Profile                    storedProfile
	MappedModules              []profile.ModuleID
	Functions                  map[uint64]storedFunction
	Offsets, Addresses, Starts []uint64
	Statuses                   []profile.NameStatus // bytes, which JSON holds in base64
}

// An unused key is always null.
type unused *struct{}

type storedProfile struct {
	Inputs                     []storedInput
	Events                     []storedEvent
	Threads                    []storedThread
	Parents                    []storedParent `json:",omitempty"`
	Modules                    []storedModule
	Functions, Frames          unused
	Stacks, LabelSets          struct{}
	Samples, Lifetimes, Sleeps unused
	LossTimes                  []int64
	Lost, Throttled            uint64
	Warnings                   []string
	Focused                    bool         `json:",omitempty"`
	Spans                      []storedSpan `json:",omitempty"`
	Marks                      []storedMark `json:",omitempty"`
	SpanNames                  []string     `json:",omitempty"`
}

// convertAll keeps nil apart from an empty list, as JSON does.
func convertAll[From, To any](list []From, convert func(From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func storeProfile(p *profile.Profile) storedProfile {
	threads := convertAll(p.Threads, storeThread)
	parents := storeParents(p.Threads, threads)
	return storedProfile{
		Inputs:    convertAll(p.Inputs, storeInput),
		Events:    convertAll(p.Events, storeEvent),
		Threads:   threads,
		Parents:   parents,
		Modules:   convertAll(p.Modules, storeModule),
		Spans:     convertAll(p.Spans, storeSpan),
		Marks:     convertAll(p.Marks, storeMark),
		SpanNames: p.SpanNames,
		LossTimes: p.LossTimes,
		Lost:      p.Lost,
		Throttled: p.Throttled,
		Warnings:  p.Warnings,
		Focused:   p.Focused,
	}
}

func (p storedProfile) restore() profile.Profile {
	return profile.Profile{
		Inputs:    convertAll(p.Inputs, storedInput.restore),
		Events:    convertAll(p.Events, storedEvent.restore),
		Threads:   convertAll(p.Threads, storedThread.restore),
		Modules:   convertAll(p.Modules, storedModule.restore),
		Spans:     convertAll(p.Spans, storedSpan.restore),
		Marks:     convertAll(p.Marks, storedMark.restore),
		SpanNames: p.SpanNames,
		LossTimes: p.LossTimes,
		Lost:      p.Lost,
		Throttled: p.Throttled,
		Warnings:  p.Warnings,
		Focused:   p.Focused,
	}
}

type storedInput struct {
	Recorder        profile.Recorder
	Repeats         int  `json:",omitzero"`
	SharesRun       bool `json:",omitzero"`
	CutShort        bool `json:",omitzero"`
	Lost, Throttled uint64
}

func storeInput(i profile.Input) storedInput {
	return storedInput{
		Recorder:  i.Recorder,
		Repeats:   i.Repeats,
		SharesRun: i.SharesRun,
		CutShort:  i.CutShort,
		Lost:      i.Lost,
		Throttled: i.Throttled,
	}
}

func (i storedInput) restore() profile.Input {
	return profile.Input{
		Recorder:  i.Recorder,
		Repeats:   i.Repeats,
		SharesRun: i.SharesRun,
		CutShort:  i.CutShort,
		Lost:      i.Lost,
		Throttled: i.Throttled,
	}
}

type storedEvent struct {
	Name, Unit string
	Samples    int
	Weight     uint64
	StackCopy  int
	Switch     bool
}

func storeEvent(e profile.Event) storedEvent {
	return storedEvent{
		Name:      e.Name,
		Unit:      e.Unit,
		Samples:   e.Samples,
		Weight:    e.Weight,
		StackCopy: e.StackCopy,
		Switch:    e.Switch,
	}
}

func (e storedEvent) restore() profile.Event {
	return profile.Event{
		Name:      e.Name,
		Unit:      e.Unit,
		Samples:   e.Samples,
		Weight:    e.Weight,
		StackCopy: e.StackCopy,
		Switch:    e.Switch,
	}
}

type storedThread struct {
	PID, TID int32
	Name     string
	Recorder profile.Recorder
	Runtime  storedRuntime
	Run      int `json:",omitzero"`
	Parent   int `json:",omitzero"` // see storedParent
}

type storedRuntime struct {
	Kind    profile.RuntimeKind
	Version string
}

func storeThread(t profile.Thread) storedThread {
	runtime := storedRuntime{Kind: t.Runtime.Kind, Version: t.Runtime.Version}
	return storedThread{PID: t.PID, TID: t.TID, Name: t.Name, Recorder: t.Recorder, Runtime: runtime, Run: t.Run}
}

func (t storedThread) restore() profile.Thread {
	runtime := profile.Runtime{Kind: t.Runtime.Kind, Version: t.Runtime.Version}
	return profile.Thread{PID: t.PID, TID: t.TID, Name: t.Name, Recorder: t.Recorder, Runtime: runtime, Run: t.Run}
}

type storedModule struct {
	Name, Path           string
	ID                   []byte
	Status               profile.ModuleStatus
	Reason, Remedy       string
	Unverified, Degraded bool
	Files                []string
	Functions, Lines     int
	Kind                 profile.Kind
	Base, Size, Offset   uint64
}

func storeModule(m profile.Module) storedModule {
	return storedModule{
		Name:       m.Name,
		Path:       m.Path,
		ID:         m.ID,
		Status:     m.Status,
		Reason:     m.Reason,
		Remedy:     m.Remedy,
		Unverified: m.Unverified,
		Degraded:   m.Degraded,
		Files:      m.Files,
		Functions:  m.Functions,
		Lines:      m.Lines,
		Kind:       m.Kind,
		Base:       m.Base,
		Size:       m.Size,
		Offset:     m.Offset,
	}
}

func (m storedModule) restore() profile.Module {
	info := profile.ModuleInfo{
		Name:       m.Name,
		Path:       m.Path,
		ID:         m.ID,
		Status:     m.Status,
		Reason:     m.Reason,
		Remedy:     m.Remedy,
		Unverified: m.Unverified,
		Degraded:   m.Degraded,
		Files:      m.Files,
		Functions:  m.Functions,
		Lines:      m.Lines,
	}
	return profile.Module{ModuleInfo: info, Kind: m.Kind, Base: m.Base, Size: m.Size, Offset: m.Offset}
}

type storedFunction struct {
	Name, SystemName string // always empty, as the file's own tables have them
	Module           int    // always 0, likewise
	Shared           bool
	Origin           storedOrigin
	Start            uint64
}

type storedOrigin struct {
	Name, File string // always empty: a function that has either has a FieldIdentity
	Line       uint32
}

// storeFunction keeps what neither the message Function nor its FieldIdentity holds.
func storeFunction(f *profile.Function) storedFunction {
	if f.Origin.Name != "" || f.Origin.File != "" {
		return storedFunction{Shared: f.Shared}
	}
	return storedFunction{Shared: f.Shared, Origin: storedOrigin{Line: f.Origin.Line}, Start: f.Start}
}

func (f storedFunction) restore() profile.Function {
	origin := profile.Origin{Name: f.Origin.Name, File: f.Origin.File, Line: f.Origin.Line}
	return profile.Function{Shared: f.Shared, Origin: origin, Start: f.Start}
}
