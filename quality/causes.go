package quality

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/profile"
)

// A topic is a kind of cause.
type topic uint8

const (
	moduleFiles     topic = iota // a module's files are missing, or say too little
	unverifiedFiles              // nothing shows that a module's files are those that ran
	generatedCode                // a runtime's code lacks names or frame pointers
	noMapping                    // an address lies in no known code
	framePointers                // native code keeps none
	cgoPointers                  // C code that Go called keeps none
	goPointers                   // Go's own code keeps none
	cutCopy                      // the copy of the stack ran out
	unreadPage                   // the kernel could not fill the copy
	cgoSwitch                    // Go called C on another stack
	goSwitch                     // Go's runtime ran on another stack
	goChainSwitch                // and not even frame pointers lead back from it
	longChain                    // a chain of frame pointers reached the kernel's limit
	bareSleep                    // a sleep has no stack
	notSampled                   // a thread ran, but no sample fell in that time
	otherStop                    // the stop reason says it all
)

// A cause is one explanation of what is amiss in some samples.
type cause struct {
	topic   topic
	trouble trouble      // for moduleFiles and unverifiedFiles
	stop    profile.Stop // for otherStop
}

// symptoms is a set of ways in which a cause shows.
type symptoms uint8

const (
	ends       symptoms = 1 << iota // the stack stops short of its root
	skips                           // it lacks a caller in its middle
	inferred                        // it has callers from other samples
	unnamed                         // it has frames without names
	misnamed                        // it has frames with partial or doubtful names
	unverified                      // it has frames that were named from an unverified file
)

// evidence is what shows a cause in the samples of one setting, or of several that call for the same remedy.
type evidence struct {
	cause
	tally
	symptoms symptoms
	setting  remedy.Setting
	modules  map[profile.ModuleID]uint64 // with weights to order them by
}

func (e *evidence) merge(other *evidence) {
	e.add(other.tally)
	e.symptoms |= other.symptoms
	for module, weight := range other.modules {
		e.modules[module] += weight
	}
}

func (e *evidence) heaviestModules() []profile.ModuleID {
	return slices.SortedFunc(maps.Keys(e.modules), func(a, b profile.ModuleID) int {
		return cmp.Or(cmp.Compare(e.modules[b], e.modules[a]), cmp.Compare(a, b))
	})
}

// An inquiry gathers the evidence for each cause in each setting.
type inquiry struct {
	*census
	found   []map[cause]*evidence // by setting
	counted []*evidence           // to which the present class has added its samples
}

func (c *census) findings() []Finding {
	q := &inquiry{census: c, found: make([]map[cause]*evidence, len(c.settings))}
	for class := range c.classes {
		q.examine(class)
	}
	weights := c.moduleWeights()
	c.visitFaults(func(setting int32, f fault, module profile.ModuleID) {
		modules := q.evidenceFor(setting, causeOfTrouble(f.trouble)).modules
		modules[module] = max(modules[module], weights[module])
	})
	return q.conclude()
}

func (q *inquiry) evidenceFor(setting int32, c cause) *evidence {
	if q.found[setting] == nil {
		q.found[setting] = map[cause]*evidence{}
	}
	e := q.found[setting][c]
	if e == nil {
		e = &evidence{cause: c, setting: q.settings[setting], modules: map[profile.ModuleID]uint64{}}
		q.found[setting][c] = e
	}
	return e
}

// note counts the samples of a class towards a cause, once however many symptoms they have.
func (q *inquiry) note(class class, c cause, shown symptoms) *evidence {
	e := q.evidenceFor(class.setting, c)
	e.symptoms |= shown
	if !slices.Contains(q.counted, e) {
		q.counted = append(q.counted, e)
		e.add(*q.classes[class])
	}
	return e
}

func (q *inquiry) examine(class class) {
	q.counted = q.counted[:0]
	for index := range class.marks.faults {
		f := q.stacks.faults[index]
		q.note(class, causeOfTrouble(f.trouble), f.symptom)
	}
	// The program that started the recorded one is in no mapping, and nothing can be done about it.
	isLauncher := class.stop == profile.InExec && class.outermost == profile.NoModule
	if class.marks&unmapped != 0 && !isLauncher {
		q.note(class, q.causeOfUnmapped(class), unnamed)
	}
	if class.flags&profile.SkipsCaller != 0 {
		q.note(class, causeOfSkip(class), skips)
	}
	if class.stop != profile.Complete && class.stop != profile.Joined {
		q.examineStop(class)
	}
}

func (q *inquiry) examineStop(class class) {
	c, blamesModule := q.causeOfStop(class)
	shown := ends
	if class.stop == profile.JoinedInPart {
		shown |= inferred
	}
	e := q.note(class, c, shown)
	if blamesModule && class.outermost != profile.NoModule {
		e.modules[class.outermost] += q.classes[class].weight
	}
}

func causeOfTrouble(t trouble) cause {
	switch {
	case t.unverified:
		return cause{topic: unverifiedFiles, trouble: t}
	case t.generated:
		return cause{topic: generatedCode}
	}
	return cause{topic: moduleFiles, trouble: t}
}

// causeOfUnmapped blames a runtime if the stack ends near its code, or if the input lists no anonymous memory.
func (q *inquiry) causeOfUnmapped(class class) cause {
	setting := q.settings[class.setting]
	generates := setting.Runtime.Kind != "" && setting.Runtime.Kind != profile.Python
	endsNear := class.flags&profile.MayLackJIT != 0 && class.stop == profile.MapMissing
	if generates && (endsNear || setting.Recorder == profile.RecorderWindows) {
		return cause{topic: generatedCode}
	}
	return cause{topic: noMapping}
}

func causeOfSkip(class class) cause {
	switch {
	case class.marks&inCgo != 0:
		return cause{topic: cgoPointers}
	case class.marks&inGo != 0:
		return cause{topic: goPointers}
	}
	return cause{topic: framePointers}
}

// causeOfStop explains why stacks end, and reports whether their outermost module is to blame.
func (q *inquiry) causeOfStop(class class) (c cause, blamesModule bool) {
	chained := class.flags&profile.Chained != 0
	switch class.stop {
	case profile.StackTruncated, profile.JoinedInPart:
		if class.flags&profile.ShortCopy != 0 {
			return cause{topic: unreadPage}, false
		}
		return cause{topic: cutCopy}, false
	case profile.NoUnwindInfo, profile.BadELF, profile.Unsupported, profile.Unchecked, profile.FalseRoot,
		profile.RepeatedFrame:
		return q.causeInModule(class), true
	case profile.NoFramePointer, profile.MapMissing:
		return q.causeOfBrokenLink(class)
	case profile.StackSwitch:
		return causeOfSwitch(class), false
	case profile.MaxFrames:
		if chained {
			return cause{topic: longChain}, false
		}
	case profile.NoCallGraph:
		if class.flags&profile.Asleep != 0 {
			return cause{topic: bareSleep}, false
		}
		if class.marks&unsampled != 0 {
			return cause{topic: notSampled}, false
		}
	case profile.StackBelowSP:
		class.stop = profile.MemoryUnreadable
	}
	return cause{topic: otherStop, stop: class.stop}, false
}

func causeOfSwitch(class class) cause {
	switch {
	case class.marks&inGo == 0:
		return cause{topic: otherStop, stop: class.stop}
	case class.flags&profile.Chained != 0:
		return cause{topic: goChainSwitch}
	case class.marks&inCgo != 0:
		return cause{topic: cgoSwitch}
	}
	return cause{topic: goSwitch}
}

// causeInModule is for stacks whose outermost frame could not be stepped from, or not be told from a root.
func (q *inquiry) causeInModule(class class) cause {
	own := cause{topic: otherStop, stop: class.stop}
	if class.outermost == profile.NoModule {
		if class.marks&unmapped != 0 {
			return q.causeOfUnmapped(class)
		}
		return own
	}
	m := &q.Modules[class.outermost]
	lacksDescription := class.stop == profile.NoUnwindInfo || class.stop == profile.Unchecked
	lacksFiles := m.Kind != profile.Kernel && m.Reason != "" && (len(m.Files) == 0 || m.Degraded)
	lacksFiles = lacksFiles || q.settings[class.setting].IsPrecompiled(m)
	// A stack that the recorder unwound is checked by the name of its outermost frame.
	lacksName := class.stop == profile.Unchecked && class.flags&profile.Chained == 0 && m.Reason != ""
	switch {
	case m.Kind == profile.Generated, lacksDescription && lacksFiles, lacksName:
		return causeOfTrouble(troubleOf(m))
	case class.flags&profile.MayLackJIT != 0 && class.stop == profile.FalseRoot:
		return cause{topic: generatedCode}
	}
	return own
}

// causeOfBrokenLink is for stacks in which what should have been a return address was none.
func (q *inquiry) causeOfBrokenLink(class class) (c cause, blamesModule bool) {
	byPointers := class.stop == profile.NoFramePointer || class.flags&profile.Chained != 0
	switch {
	case class.outermost != profile.NoModule && q.Modules[class.outermost].Kind == profile.Generated:
		return cause{topic: generatedCode}, true
	case byPointers && class.marks&inGo != 0 && !q.stacks.callsC:
		return cause{topic: goPointers}, false
	case byPointers && class.marks&inGo != 0:
		return cause{topic: cgoPointers}, false
	case byPointers:
		return cause{topic: framePointers}, false
	}
	return q.causeOfUnmapped(class), false
}

// conclude words the evidence. Settings that call for the same remedy share a finding.
func (q *inquiry) conclude() (findings []Finding) {
	type advised struct {
		cause
		remedy string
	}
	merged := map[advised]*evidence{}
	for _, found := range q.found {
		for _, e := range found {
			if e.symptoms == 0 {
				continue
			}
			key := advised{e.cause, q.remedy(e)}
			if merged[key] == nil {
				merged[key] = e
			} else {
				merged[key].merge(e)
			}
		}
	}
	for key, e := range merged {
		findings = append(findings, q.word(e, key.remedy))
	}
	return findings
}
