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

// A sampleClass is all that decides the findings about a sample. There are few, so findings are worked out by class.
type sampleClass struct {
	marks     marks
	outermost profile.ModuleID // NoModule unless the stack is incomplete
	setting   int32            // index into census.settings
	stop      profile.Stop
	flags     profile.Flags
}

const flagsThatMatter = profile.Chained | profile.SkipsCaller | profile.MayLackJIT | profile.ShortCopy | profile.Asleep

// A census is the samples of one event, counted by class.
type census struct {
	*profile.Profile
	stacks    *stackSurvey
	stackCopy int
	settings  []remedy.Setting
	classes   map[sampleClass]*tally
	report    Report // without findings

	// These are about the samples whose stacks have faults.
	faultyStacks  [][]profile.StackID // by setting
	faultyWeights []uint64            // by StackID
}

func takeCensus(p *profile.Profile, measure profile.Measure) *census {
	c := &census{Profile: p, stacks: surveyStacks(p), classes: map[sampleClass]*tally{}}
	if int(measure.Event) < len(p.Events) {
		c.stackCopy = p.Events[measure.Event].StackCopy
	}
	settingOf := c.listSettings()
	c.faultyStacks = make([][]profile.StackID, len(c.settings))
	c.faultyWeights = make([]uint64, p.Stacks.Len())
	var last sampleClass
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
	c.addUpClasses()
	return c
}

func (c *census) addUpClasses() {
	for class, t := range c.classes {
		c.report.Samples += t.samples
		c.report.Stops[class.stop] += t.samples
		c.report.Weight += t.weight
		c.report.StopWeights[class.stop] += t.weight
	}
}

// listSettings fills c.settings, and returns the index of each thread's.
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

func (c *census) classify(s *profile.Sample, setting int32) sampleClass {
	class := sampleClass{
		marks:     c.stacks.marks[s.Stack],
		outermost: profile.NoModule,
		setting:   setting,
		stop:      s.Stop,
		flags:     s.Flags & flagsThatMatter,
	}
	if s.Stop.Incomplete() {
		class.outermost = c.stacks.outermost[s.Stack]
	}
	return class
}

func (c *census) tallyOf(class sampleClass) *tally {
	if c.classes[class] == nil {
		c.classes[class] = &tally{}
	}
	return c.classes[class]
}
