package quality

import (
	"github.com/stackloom/stackloom/profile"
)

// A topic is a kind of cause.
type topic uint8

const (
	moduleFiles        topic = iota // a module's files are missing, or say too little
	unverifiedFiles                 // nothing shows that a module's files are those that ran
	generatedCode                   // a runtime's code lacks names or frame pointers
	noMapping                       // an address lies in no known code
	noFramePointers                 // native code keeps no frame pointers
	noCgoFramePointers              // C code that Go called keeps none
	noGoFramePointers               // Go's own code keeps none
	stackCopyRanOut                 // the copy of the stack ran out
	pageNotCopied                   // the kernel could not fill the copy
	cgoSwitch                       // Go called C on another stack
	goSwitch                        // Go's runtime ran on another stack
	goChainSwitch                   // and not even frame pointers lead back from it
	longChain                       // a chain of frame pointers reached the kernel's limit
	sleepWithoutStack               // a sleep has no stack
	notSampled                      // a thread ran, but no sample fell in that time
	otherStop                       // the stop reason says it all
)

// A cause is one explanation of what is amiss in some samples.
type cause struct {
	topic topic
	state moduleState  // for moduleFiles and unverifiedFiles
	stop  profile.Stop // for otherStop
}

// symptoms is a set of ways in which a cause shows.
type symptoms uint8

const (
	endsEarly   symptoms = 1 << iota // the stack stops short of its root
	skipsCaller                      // it lacks a caller in its middle
	inferred                         // it has callers from other samples
	unnamed                          // it has frames without names
	misnamed                         // it has frames with partial or doubtful names
	unverified                       // it has frames that were named from an unverified file
)

func causeOfState(state moduleState) cause {
	switch {
	case state.unverified:
		return cause{topic: unverifiedFiles, state: state}
	case state.generated:
		return cause{topic: generatedCode}
	}
	return cause{topic: moduleFiles, state: state}
}

// causeOfUnmapped blames a runtime if the stack ends near its code, or if the input lists no anonymous memory.
func (d *diagnosis) causeOfUnmapped(class sampleClass) cause {
	setting := d.settings[class.setting]
	generates := setting.Runtime.Kind != "" && setting.Runtime.Kind != profile.Python
	endsNear := class.flags&profile.MayLackJIT != 0 && class.stop == profile.MapMissing
	if generates && (endsNear || setting.Recorder == profile.RecorderWindows) {
		return cause{topic: generatedCode}
	}
	return cause{topic: noMapping}
}

func causeOfSkip(class sampleClass) cause {
	switch {
	case class.marks&inCgo != 0:
		return cause{topic: noCgoFramePointers}
	case class.marks&inGo != 0:
		return cause{topic: noGoFramePointers}
	}
	return cause{topic: noFramePointers}
}

// causeOfStop explains why stacks end, and reports whether their outermost module is to blame.
func (d *diagnosis) causeOfStop(class sampleClass) (c cause, blamesModule bool) {
	chained := class.flags&profile.Chained != 0
	switch class.stop {
	case profile.StackTruncated, profile.JoinedInPart:
		if class.flags&profile.ShortCopy != 0 {
			return cause{topic: pageNotCopied}, false
		}
		return cause{topic: stackCopyRanOut}, false
	case profile.NoUnwindInfo, profile.BadELF, profile.Unsupported, profile.Unchecked, profile.FalseRoot,
		profile.RepeatedFrame:
		return d.causeInModule(class), true
	case profile.NoFramePointer, profile.MapMissing:
		return d.causeOfBrokenLink(class)
	case profile.StackSwitch:
		return causeOfSwitch(class), false
	case profile.MaxFrames:
		if chained {
			return cause{topic: longChain}, false
		}
	case profile.NoCallGraph:
		if class.flags&profile.Asleep != 0 {
			return cause{topic: sleepWithoutStack}, false
		}
		if class.marks&unsampled != 0 {
			return cause{topic: notSampled}, false
		}
	case profile.StackBelowSP:
		return cause{topic: otherStop, stop: profile.MemoryUnreadable}, false
	}
	return cause{topic: otherStop, stop: class.stop}, false
}

func causeOfSwitch(class sampleClass) cause {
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
func (d *diagnosis) causeInModule(class sampleClass) cause {
	own := cause{topic: otherStop, stop: class.stop}
	if class.outermost == profile.NoModule {
		if class.marks&unmapped != 0 {
			return d.causeOfUnmapped(class)
		}
		return own
	}
	m := &d.Modules[class.outermost]
	lacksDescription := class.stop == profile.NoUnwindInfo || class.stop == profile.Unchecked
	hasBadFiles := m.Kind != profile.Kernel && m.Reason != "" && (len(m.Files) == 0 || m.Degraded)
	lacksFiles := hasBadFiles || d.settings[class.setting].IsPrecompiled(m)
	// A stack that the recorder unwound is checked by the name of its outermost frame.
	lacksName := class.stop == profile.Unchecked && class.flags&profile.Chained == 0 && m.Reason != ""
	switch {
	case m.Kind == profile.Generated, lacksDescription && lacksFiles, lacksName:
		return causeOfState(stateOf(m))
	case class.flags&profile.MayLackJIT != 0 && class.stop == profile.FalseRoot:
		return cause{topic: generatedCode}
	}
	return own
}

// causeOfBrokenLink is for stacks in which what should have been a return address was none.
func (d *diagnosis) causeOfBrokenLink(class sampleClass) (c cause, blamesModule bool) {
	byPointers := class.stop == profile.NoFramePointer || class.flags&profile.Chained != 0
	switch {
	case class.outermost != profile.NoModule && d.Modules[class.outermost].Kind == profile.Generated:
		return cause{topic: generatedCode}, true
	case byPointers && class.marks&inGo != 0 && !d.stacks.callsC:
		return cause{topic: noGoFramePointers}, false
	case byPointers && class.marks&inGo != 0:
		return cause{topic: noCgoFramePointers}, false
	case byPointers:
		return cause{topic: noFramePointers}, false
	}
	return d.causeOfUnmapped(class), false
}
