package quality

import (
	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/profile"
)

// A tally is some samples and their weight.
type tally struct {
	samples int
	weight  uint64
}

func (t *tally) add(other tally) {
	t.samples += other.samples
	t.weight += other.weight
}

// A class is all that decides the findings about a sample. There are few, so findings are worked out by class.
type class struct {
	marks     marks
	outermost profile.ModuleID // NoModule unless the stack is incomplete
	setting   int32            // index into census.settings
	stop      profile.Stop
	flags     profile.Flags
}

const tellingFlags = profile.Chained | profile.SkipsCaller | profile.MayLackJIT | profile.ShortCopy | profile.Asleep

// A census is the samples of one event, counted by class.
type census struct {
	*profile.Profile
	stacks    *stackSurvey
	stackCopy int
	settings  []remedy.Setting
	classes   map[class]*tally
	report    Report // without findings

	// These are about the samples whose stacks have faults.
	faultyStacks  [][]profile.StackID // by setting
	faultyWeights []uint64            // by StackID
}

func takeCensus(p *profile.Profile, measure profile.Measure) *census {
	c := &census{Profile: p, stacks: surveyStacks(p), classes: map[class]*tally{}}
	if int(measure.Event) < len(p.Events) {
		c.stackCopy = p.Events[measure.Event].StackCopy
	}
	settingOf := c.listSettings()
	c.faultyStacks = make([][]profile.StackID, len(c.settings))
	c.faultyWeights = make([]uint64, p.Stacks.Len())
	var last class
	var lastTally *tally // samples come in runs of one class
	for i := range p.Samples {
		s := &p.Samples[i]
		if s.Event != measure.Event {
			continue
		}
		class := c.classify(s, settingOf[s.Thread])
		if lastTally == nil || class != last {
			last = class
			lastTally = c.tallyOf(class)
		}
		weight := measure.Of(s)
		lastTally.add(tally{s.Count(), weight})
		if class.marks.haveFaults() {
			c.faultyStacks[class.setting] = append(c.faultyStacks[class.setting], s.Stack)
			c.faultyWeights[s.Stack] += weight
		}
	}
	for class, t := range c.classes {
		c.report.Samples += t.samples
		c.report.Stops[class.stop] += t.samples
		c.report.Weight += t.weight
		c.report.StopWeights[class.stop] += t.weight
	}
	return c
}

// listSettings returns the index of each thread's setting.
func (c *census) listSettings() []int32 {
	byThread := make([]int32, len(c.Threads))
	indexes := map[remedy.Setting]int32{}
	for id, thread := range c.Threads {
		setting := remedy.Setting{Recorder: thread.Recorder, Runtime: thread.Runtime}
		if _, known := indexes[setting]; !known {
			indexes[setting] = int32(len(c.settings))
			c.settings = append(c.settings, setting)
		}
		byThread[id] = indexes[setting]
	}
	return byThread
}

func (c *census) classify(s *profile.Sample, setting int32) class {
	class := class{
		marks:     c.stacks.marks[s.Stack],
		outermost: profile.NoModule,
		setting:   setting,
		stop:      s.Stop,
		flags:     s.Flags & tellingFlags,
	}
	if s.Stop.Incomplete() {
		class.outermost = c.stacks.outermost[s.Stack]
	}
	return class
}

func (c *census) tallyOf(class class) *tally {
	if c.classes[class] == nil {
		c.classes[class] = &tally{}
	}
	return c.classes[class]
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
		if c.stacks.frameMarks[frame].haveFaults() && !c.goesOnInFault(callers, frame) {
			weights[c.Frames[frame].Module] += through
		}
	}
	return weights
}

func (c *census) goesOnInFault(callers profile.StackID, frame profile.FrameID) bool {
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
