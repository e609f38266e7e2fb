package quality

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

const (
	trifleShare  = 0.01
	modulesNamed = 3
)

func (c *census) findingOf(e *evidence, advice string) Finding {
	modules := e.heaviestModules()
	isSmall := float64(e.weight) < trifleShare*float64(c.report.Weight)
	return Finding{
		Cause:   text.Share(e.weight, c.report.Weight) + " of stacks " + c.describe(e, modules),
		Remedy:  advice,
		Samples: e.samples,
		Weight:  e.weight,
		Modules: modules,
		Trifle:  isSmall && !c.isNeverATrifle(e, modules),
	}
}

// isNeverATrifle reports whether a cause has to be told however little it affects:
// damaged records, or a bug of ours.
func (c *census) isNeverATrifle(e *evidence, modules []profile.ModuleID) bool {
	showsBug := func(id profile.ModuleID) bool { return remedy.IsOurBug(&c.Modules[id]) }
	return e.stop == profile.BadSample || e.stop == profile.InternalError || slices.ContainsFunc(modules, showsBug)
}

// describe completes the sentence "12% of stacks".
func (c *census) describe(e *evidence, modules []profile.ModuleID) string {
	switch e.topic {
	case moduleFiles:
		return c.describeFiles(e, modules)
	case unverifiedFiles:
		return "pass through " + c.nameModules(modules) + ", unverified for want of a recorded build id"
	case generatedCode:
		return c.describeGenerated(e, modules)
	case noMapping:
		return "lead to an address outside all recorded mappings"
	case noFramePointers:
		return describeLostCallers(e.symptoms) + " code that keeps no frame pointer"
	case noCgoFramePointers:
		return describeLostCallers(e.symptoms) + " C code that Go called, and that keeps no frame pointer"
	case noGoFramePointers:
		return describeLostCallers(e.symptoms) +
			" Go code that keeps no frame pointer, as assembly and small leaves do"
	case stackCopyRanOut:
		return describeJoin(e.symptoms) + describeCut(c.copySize(e.setting))
	case pageNotCopied:
		return describeJoin(e.symptoms) + "end at a page of the stack that the kernel could not copy"
	case cgoSwitch:
		return "end where Go called C, which runs on another stack"
	case goSwitch:
		return "end where Go's scheduler or collector left the goroutine's stack"
	case goChainSwitch:
		return "end in Go's scheduler, at a change of stacks that frame pointers do not cross"
	case longChain:
		return "are as deep as the kernel lets a chain of frame pointers be"
	case notSampled:
		return "stand for time in which a thread ran but was not sampled"
	case sleepWithoutStack:
		return "are of sleeps, and were recorded without callers"
	}
	return describeStop(e, cmp.Or(c.nameModules(modules), "code"))
}

func describeStop(e *evidence, where string) string {
	switch e.stop {
	case profile.NoUnwindInfo:
		return "end in " + where + ", at an address without unwind information"
	case profile.BadELF:
		return "end in " + where + ", whose unwind information is damaged"
	case profile.Unsupported:
		return "end in " + where + ", whose architecture or unwind information is not supported"
	case profile.RepeatedFrame:
		return "end in " + where + ", where the unwind information makes no progress"
	case profile.FalseRoot:
		return "end in " + where + ", where the unwind information claims a root but no thread starts"
	case profile.Unchecked:
		return "end in " + where + ", where nothing shows whether that is their root"
	case profile.UncertainCaller:
		return "may lack the caller of a function in generated or undescribed code, which perhaps had no frame"
	case profile.InExec:
		return "end at a call of exec, which had already discarded the callers"
	case profile.MemoryUnreadable:
		return "go on in memory that was not copied (a signal stack or a coroutine)"
	case profile.StackSwitch:
		if e.setting.Runtime.Kind == profile.Wine {
			return "end where the thread changed stacks, as Wine does for a system call"
		}
		return "end where the thread changed stacks"
	case profile.InternalError:
		return "end early because of a bug in stackloom"
	case profile.MaxFrames:
		return "are deeper than the limit"
	case profile.CutByRecorder:
		return "were collected while recording, and stop short of their root"
	case profile.NoRegisters:
		return "lack the registers to start from"
	case profile.NoCallGraph:
		return "were recorded without callers"
	case profile.BadSample:
		return "are in damaged records"
	}
	return "have the stop reason " + e.stop.String()
}

func describeLostCallers(shown symptoms) string {
	switch shown & (endsEarly | skipsCaller) {
	case endsEarly:
		return "end in"
	case skipsCaller:
		return "lack the caller of"
	}
	return "end in or lack the caller of"
}

// describeSymptoms says what happens to stacks in a place, which follows.
func describeSymptoms(shown symptoms) string {
	var verbs []string
	if shown&endsEarly != 0 {
		verbs = append(verbs, "end")
	}
	if shown&unnamed != 0 {
		verbs = append(verbs, "have unnamed frames")
	} else if shown&misnamed != 0 {
		verbs = append(verbs, "are named only in part")
	}
	return strings.Join(verbs, " or ") + " in "
}

func (c *census) describeFiles(e *evidence, modules []profile.ModuleID) string {
	if e.state.pending {
		return "have frames in " + c.nameModules(modules) + ", whose names are still loading"
	}
	reason := cmp.Or(c.Modules[modules[0]].Reason, "no symbol covers them")
	differs := func(id profile.ModuleID) bool { return c.Modules[id].Reason != c.Modules[modules[0]].Reason }
	if !slices.ContainsFunc(modules, differs) {
		return describeSymptoms(e.symptoms) + c.nameModules(modules) + " (" + reason + ")"
	}
	first := c.nameModules(modules[:1]) + " (" + reason + ")"
	return describeSymptoms(e.symptoms) + first + ", and likewise in " + c.nameModules(modules[1:])
}

func (c *census) describeGenerated(e *evidence, modules []profile.ModuleID) string {
	var reasons []string
	if e.symptoms&endsEarly != 0 {
		reasons = append(reasons, "its frames cannot be followed")
	}
	if e.symptoms&(unnamed|misnamed) != 0 {
		reasons = append(reasons, whyUnnamed(c.moduleToExplain(modules), e.setting))
	}
	where := "generated code"
	if len(modules) > 0 {
		where += ", " + c.nameModules(modules)
	}
	return describeSymptoms(e.symptoms) + where + " (" + strings.Join(reasons, ", and ") + ")"
}

// moduleToExplain returns the heaviest of the modules that say what is wrong with them,
// or else the heaviest, or nil.
func (c *census) moduleToExplain(modules []profile.ModuleID) *profile.Module {
	if len(modules) == 0 {
		return nil
	}
	at := slices.IndexFunc(modules, func(id profile.ModuleID) bool { return c.Modules[id].Reason != "" })
	return &c.Modules[modules[max(at, 0)]]
}

func whyUnnamed(m *profile.Module, setting remedy.Setting) string {
	switch {
	case m != nil:
		return cmp.Or(m.Reason, "the runtime's list lacks some of it")
	case setting.Recorder == profile.RecorderWindows:
		return "its names are not read from a Windows trace"
	}
	return "it is in no recorded mapping"
}

// copySize is the bytes of stack that were copied. In a merged profile, the event has those of the first input.
func (c *census) copySize(setting remedy.Setting) int {
	if setting.Recorder == profile.RecorderStackloom {
		return remedy.LargestCopy
	}
	return c.stackCopy
}

func describeCut(size int) string {
	kilobytes := (size + 512) / 1024
	switch {
	case size == 0:
		return "were cut where the copy of the stack ends"
	case size < 1024:
		return fmt.Sprintf("were cut at %d bytes", size)
	case remedy.IsLargestCopy(size):
		return fmt.Sprintf("were cut at %d KB, the most that the kernel copies", kilobytes)
	}
	return fmt.Sprintf("were cut at %d KB", kilobytes)
}

func describeJoin(shown symptoms) string {
	if shown&inferred == 0 {
		return ""
	}
	return "(some with inferred callers, which --no-join leaves out) "
}

// nameModules names the first few, as in "/lib/a, b, c and 7 more". Further paths would make the line too long.
func (c *census) nameModules(modules []profile.ModuleID) string {
	var items []string
	for i, id := range modules[:min(len(modules), modulesNamed)] {
		if i == 0 {
			items = append(items, c.Modules[id].Path)
		} else {
			items = append(items, c.Modules[id].Name)
		}
	}
	if more := len(modules) - modulesNamed; more > 0 {
		items = append(items, text.Count(more)+" more")
	}
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
