package quality

import (
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// A stackSurvey has what findings need to know of each stack. It is worked out once for each node of the tree.
type stackSurvey struct {
	callsC     bool // some Go program of the profile does
	faults     []fault
	frameMarks []marks            // by FrameID
	marks      []marks            // by StackID
	outermost  []profile.ModuleID // by StackID
}

func surveyStacks(p *profile.Profile) *stackSurvey {
	s := &stackSurvey{
		marks:     make([]marks, p.Stacks.Len()),
		outermost: make([]profile.ModuleID, p.Stacks.Len()),
	}
	s.markFrames(p)
	for id := range s.marks {
		if id == 0 {
			s.outermost[id] = profile.NoModule
			continue
		}
		callers, frame := p.Stacks.Pop(profile.StackID(id))
		s.marks[id] = s.marks[callers] | s.frameMarks[frame]
		s.outermost[id] = s.outermost[callers]
		if callers == 0 {
			s.outermost[id] = p.Frames[frame].Module
		}
	}
	return s
}

func (s *stackSurvey) markFrames(p *profile.Profile) {
	ofFunction, ofModule := markGo(p)
	s.callsC = slices.ContainsFunc(ofFunction, func(m marks) bool { return m&inCgo != 0 })
	// By module, the further marks of its frames that have a name, and of those that have none.
	ifNamed := make([]marks, len(p.Modules))
	ifUnnamed := make([]marks, len(p.Modules))
	for id := range p.Modules {
		m := &p.Modules[id]
		if m.Unverified {
			ofModule[id] |= s.markOf(fault{unverified, moduleState{unverified: true, hasID: len(m.ID) > 0}})
		}
		if m.Degraded {
			ifNamed[id] = s.markOf(fault{misnamed, stateOf(m)})
		}
	}
	s.frameMarks = make([]marks, len(p.Frames))
	for id := range p.Frames {
		frame := &p.Frames[id]
		module := frame.Module
		switch {
		case module == profile.NoModule:
			s.frameMarks[id] = markOutsideModules(p, frame)
		case isNamed(frame):
			s.frameMarks[id] = ofModule[module] | ifNamed[module]
			for _, line := range frame.Lines {
				s.frameMarks[id] |= ofFunction[line.Function]
			}
		default:
			if ifUnnamed[module] == 0 {
				ifUnnamed[module] = s.markOf(fault{unnamed, stateOf(&p.Modules[module])})
			}
			s.frameMarks[id] = ofModule[module] | ifUnnamed[module]
		}
	}
}

func markOutsideModules(p *profile.Profile, frame *profile.Frame) marks {
	switch {
	case !isNamed(frame):
		return unmapped
	case p.Functions[frame.Lines[0].Function].Name == profile.NotSampledName:
		return unsampled
	}
	return 0
}

func isNamed(frame *profile.Frame) bool { return len(frame.Lines) > 0 }

// markOf returns the mark of a fault. Only a forged file has more faults than there are marks: the rest share the last.
func (s *stackSurvey) markOf(f fault) marks {
	for index, known := range s.faults {
		if known == f || index == maxFaults-1 {
			return faultMark(index)
		}
	}
	s.faults = append(s.faults, f)
	return faultMark(len(s.faults) - 1)
}

// goFunctions are those of Go's runtime in which stacks start or change. No file name tells a Go binary.
var goFunctions = map[string]marks{
	"runtime.goexit": inGo, "runtime.mstart": inGo, "runtime.rt0_go": inGo,
	"runtime.systemstack": inGo, "runtime.mcall": inGo, "runtime.morestack": inGo,
	"runtime.cgocall": inGo | inCgo, "runtime.asmcgocall": inGo | inCgo, "runtime.cgocallback": inGo | inCgo,
}

func markGo(p *profile.Profile) (byFunction, byModule []marks) {
	byFunction = make([]marks, len(p.Functions))
	byModule = make([]marks, len(p.Modules))
	for id := range p.Functions {
		function := &p.Functions[id]
		if function.Module != profile.NoModule && strings.HasPrefix(function.Name, "runtime.") {
			byFunction[id] = goFunctions[strings.TrimSuffix(function.Name, ".abi0")]
			byModule[function.Module] |= byFunction[id] & inGo
		}
	}
	return byFunction, byModule
}
