package quality

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// marks is a set of facts about the frames of a stack. A stack has the marks of all its frames.
type marks uint64

const (
	inGo       marks = 1 << iota // a frame is in a Go binary
	inCgo                        // Go has called C
	unmapped                     // a frame is in no module
	unsampled                    // the stack stands for time in which no sample fell
	fixedMarks = iota
	// Each of the other bits stands for a fault.
	maxFaults = 64 - fixedMarks
)

func (m marks) haveFaults() bool { return m>>fixedMarks != 0 }

// faults yields the index of each fault.
func (m marks) faults(yield func(int) bool) {
	for rest := uint64(m >> fixedMarks); rest != 0; rest &= rest - 1 {
		if !yield(bits.TrailingZeros64(rest)) {
			return
		}
	}
}

func faultMark(index int) marks { return 1 << (fixedMarks + index) }

// A fault is something that is wrong with the names or files of modules. All modules that one step would mend share
// a fault, so that ten stripped libraries make one finding.
type fault struct {
	symptom symptoms // unnamed, misnamed or unverified
	trouble
}

// A trouble is the state of a module, as far as it decides what to do.
type trouble struct {
	remedy    string
	generated bool
	pending   bool
	mismatch  bool
	hasFiles  bool
	degraded  bool
	// These are set only in the trouble of being unverified, which is apart from any other.
	unverified, hasID bool
}

func troubleOf(m *profile.Module) trouble {
	if m.Kind == profile.Generated {
		return trouble{generated: true}
	}
	return trouble{
		remedy:   m.Remedy,
		pending:  m.Status == profile.ModulePending,
		mismatch: m.Status == profile.ModuleMismatch,
		hasFiles: len(m.Files) > 0,
		degraded: m.Degraded,
	}
}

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
	functionMarks, moduleMarks := markGo(p)
	s.callsC = slices.ContainsFunc(functionMarks, func(m marks) bool { return m&inCgo != 0 })
	ifNamed := make([]marks, len(p.Modules))
	ifUnnamed := make([]marks, len(p.Modules))
	for id := range p.Modules {
		m := &p.Modules[id]
		if m.Unverified {
			moduleMarks[id] |= s.markOf(fault{unverified, trouble{unverified: true, hasID: len(m.ID) > 0}})
		}
		if m.Degraded {
			ifNamed[id] = s.markOf(fault{misnamed, troubleOf(m)})
		}
	}
	s.frameMarks = make([]marks, len(p.Frames))
	for id := range p.Frames {
		frame := &p.Frames[id]
		module := frame.Module
		switch {
		case module == profile.NoModule && isNamed(frame):
			if p.Functions[frame.Lines[0].Function].Name == profile.NotSampledName {
				s.frameMarks[id] = unsampled
			}
		case module == profile.NoModule:
			s.frameMarks[id] = unmapped
		case isNamed(frame):
			s.frameMarks[id] = moduleMarks[module] | ifNamed[module]
			for _, line := range frame.Lines {
				s.frameMarks[id] |= functionMarks[line.Function]
			}
		default:
			if ifUnnamed[module] == 0 {
				ifUnnamed[module] = s.markOf(fault{unnamed, troubleOf(&p.Modules[module])})
			}
			s.frameMarks[id] = moduleMarks[module] | ifUnnamed[module]
		}
	}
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
