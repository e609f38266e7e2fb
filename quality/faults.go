package quality

import "github.com/stackloom/stackloom/profile"

// A fault is something that is wrong with the names or files of modules. All modules that one step would mend share
// a fault, so that ten stripped libraries make one finding.
type fault struct {
	symptom symptoms // unnamed, misnamed or unverified
	state   moduleState
}

// A moduleState is what is known of a module, as far as it decides what to do.
type moduleState struct {
	remedy    string
	generated bool
	pending   bool
	mismatch  bool
	hasFiles  bool
	degraded  bool
	// These are set only in the state of being unverified, which is apart from any other.
	unverified, hasID bool
}

func stateOf(m *profile.Module) moduleState {
	if m.Kind == profile.Generated {
		return moduleState{generated: true}
	}
	return moduleState{
		remedy:   m.Remedy,
		pending:  m.Status == profile.ModulePending,
		mismatch: m.Status == profile.ModuleMismatch,
		hasFiles: len(m.Files) > 0,
		degraded: m.Degraded,
	}
}

// moduleWeights returns, by ModuleID, the weight that passes through each module's faulty frames. A stack that enters
// a module twice counts twice, which is good enough for putting modules in order. It uses up faultyWeights.
func (c *census) moduleWeights() []uint64 {
	weights := make([]uint64, len(c.Modules))
	for id := len(c.faultyWeights) - 1; id > 0; id-- {
		through := c.faultyWeights[id]
		if through == 0 {
			continue
		}
		callers, frame := c.Stacks.Pop(profile.StackID(id))
		c.faultyWeights[callers] += through
		if c.stacks.frameMarks[frame].haveFaults() && !c.hasFaultyCallerInModule(callers, frame) {
			weights[c.Frames[frame].Module] += through
		}
	}
	return weights
}

// hasFaultyCallerInModule reports whether a stack was already in the faulty frames of this frame's module.
func (c *census) hasFaultyCallerInModule(callers profile.StackID, frame profile.FrameID) bool {
	if callers == 0 {
		return false
	}
	_, caller := c.Stacks.Pop(callers)
	return c.Frames[caller].Module == c.Frames[frame].Module && c.stacks.frameMarks[caller].haveFaults()
}

// visitFaults calls visit for the faults that the samples of each setting meet in each module.
func (c *census) visitFaults(visit func(setting int32, f fault, module profile.ModuleID)) {
	seenIn := make([]int32, c.Stacks.Len()) // one more than the last setting that had the stack
	for setting := range int32(len(c.settings)) {
		met := map[profile.ModuleID]marks{}
		for _, stack := range c.faultyStacks[setting] {
			for c.stacks.marks[stack].haveFaults() && seenIn[stack] != setting+1 {
				seenIn[stack] = setting + 1
				callers, frame := c.Stacks.Pop(stack)
				if frameMarks := c.stacks.frameMarks[frame]; frameMarks.haveFaults() {
					met[c.Frames[frame].Module] |= frameMarks
				}
				stack = callers
			}
		}
		for module, moduleMarks := range met {
			for index := range moduleMarks.faults {
				visit(setting, c.stacks.faults[index], module)
			}
		}
	}
}
