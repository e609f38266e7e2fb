package hotspots

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// A Grouping is what totals are taken by.
type Grouping string

// The groupings.
const (
	ByProcess Grouping = "process"
	ByThread  Grouping = "thread"
	ByModule  Grouping = "module"
	ByFile    Grouping = "file"
)

// Groupings lists them all.
var Groupings = []Grouping{ByProcess, ByThread, ByModule, ByFile}

// A Group is a process, thread, module or source file, and its weight.
type Group struct {
	Name     string // of a source file, its path; empty for code that is in no module
	PID, TID int32  // as far as they apply
	// Total also counts what a module's or a file's code calls. For a process or a thread it equals Self.
	Self, Total uint64
}

// Groups returns those that have weight, by falling Self.
func Groups(p *profile.Profile, measure profile.Measure, by Grouping) []Group {
	var groups []Group
	if by == ByProcess || by == ByThread {
		groups = taskGroups(p, measure, by)
	} else {
		groups = codeGroups(p, measure, by)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(b.Self, a.Self) })
	return groups
}

func taskGroups(p *profile.Profile, measure profile.Measure, by Grouping) (groups []Group) {
	weights := make([]uint64, len(p.Threads))
	for i := range p.Samples {
		weights[p.Samples[i].Thread] += measure.Of(&p.Samples[i])
	}
	type task struct{ pid, tid int32 }
	indices := map[task]int{}
	var namedBy []profile.ThreadID // by group
	for id, thread := range p.Threads {
		key := task{pid: thread.PID}
		if by == ByThread {
			key.tid = thread.TID
		}
		index, known := indices[key]
		if !known {
			index = len(groups)
			indices[key] = index
			groups = append(groups, Group{Name: thread.Name, PID: key.pid, TID: key.tid})
			namedBy = append(namedBy, profile.ThreadID(id))
		}
		groups[index].Self += weights[id]
		groups[index].Total += weights[id]
		if namesBetter(p, weights, profile.ThreadID(id), namedBy[index]) {
			groups[index].Name = thread.Name
			namedBy[index] = profile.ThreadID(id)
		}
	}
	return slices.DeleteFunc(groups, func(g Group) bool { return g.Self == 0 })
}

// namesBetter prefers the name of a process's main thread, and then the one under which the most was done.
func namesBetter(p *profile.Profile, weights []uint64, a, b profile.ThreadID) bool {
	isMain := func(id profile.ThreadID) bool { return p.Threads[id].PID == p.Threads[id].TID }
	if isMain(a) != isMain(b) {
		return isMain(a)
	}
	return weights[a] >= weights[b]
}

func codeGroups(p *profile.Profile, measure profile.Measure, by Grouping) (groups []Group) {
	reduce := func(place profile.Place) profile.Place { return profile.Place{Module: place.Module} }
	if by == ByFile {
		reduce = fileOrModule
	}
	for _, cost := range p.WeighStacks(measure).Costs(p.FramePlaces(reduce), func(int) bool { return false }) {
		groups = append(groups, Group{Name: cost.File + cost.Module, Self: cost.Self, Total: cost.Total})
	}
	// Frames without a module and the root of cut stacks share the nameless group. It matters only where samples end.
	return slices.DeleteFunc(groups, func(g Group) bool { return g.Name == "" && g.Self == 0 })
}

// fileOrModule lets the module stand in, in brackets, for the files of code without lines.
func fileOrModule(place profile.Place) profile.Place {
	if place.File != "" || place.Module == "" {
		return profile.Place{File: place.File}
	}
	return profile.Place{File: "[" + strings.Trim(place.Module, "[]") + "]"}
}

// A Program is the processes of one name.
type Program struct {
	Name   string
	PIDs   []int32
	Weight uint64
}

// Programs adds up groups ByProcess by their names, heaviest first. A build starts one compiler a thousand times.
func Programs(processes []Group) (programs []Program) {
	indices := map[string]int{}
	for _, process := range processes {
		index, known := indices[process.Name]
		if !known {
			index = len(programs)
			indices[process.Name] = index
			programs = append(programs, Program{Name: process.Name})
		}
		programs[index].PIDs = append(programs[index].PIDs, process.PID)
		programs[index].Weight += process.Self
	}
	slices.SortStableFunc(programs, func(a, b Program) int { return cmp.Compare(b.Weight, a.Weight) })
	return programs
}
