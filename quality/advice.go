package quality

import (
	"github.com/stackloom/stackloom/internal/remedy"
	"github.com/stackloom/stackloom/profile"
)

// remedy picks what to do about a cause in the setting of its evidence.
func (c *census) remedy(e *evidence) string {
	setting := e.setting
	switch e.topic {
	case moduleFiles:
		if e.state.pending {
			return ""
		}
		return setting.Names(&c.Modules[e.heaviestModules()[0]])
	case unverifiedFiles:
		return setting.Unverified(e.state.hasID)
	case generatedCode:
		lacks := remedy.Lacks{Names: e.symptoms&(unnamed|misnamed) != 0, Callers: e.symptoms&endsEarly != 0}
		return setting.Generated(c.moduleToExplain(e.heaviestModules()), lacks)
	case noMapping:
		return c.remedyUnmapped(setting)
	case noFramePointers:
		return setting.NoFramePointers(e.symptoms&endsEarly != 0)
	case noCgoFramePointers:
		return remedy.CgoFramePointers
	case stackCopyRanOut:
		return setting.CutCopy(c.copySize(setting))
	case cgoSwitch:
		return setting.Cgo()
	case goSwitch:
		return setting.Chains()
	case longChain:
		return setting.LongChains()
	case notSampled:
		return setting.NotSampled()
	case sleepWithoutStack:
		return setting.SleepsWithoutStacks()
	case otherStop:
		return remedyStop(setting, e.stop)
	}
	return ""
}

// remedyUnmapped blames lost records only if there are any.
func (c *census) remedyUnmapped(setting remedy.Setting) string {
	for _, input := range c.Inputs {
		if input.Recorder == setting.Recorder && input.Lost > 0 && setting.Lost() != "" {
			return "the lost records may have held its mapping, so " + setting.Lost()
		}
	}
	return setting.NoMapping()
}

func remedyStop(setting remedy.Setting, stop profile.Stop) string {
	switch stop {
	case profile.NoUnwindInfo, profile.Unchecked:
		return setting.NoUnwindInfo()
	case profile.BadELF:
		return remedy.SoundCopy
	case profile.MemoryUnreadable, profile.Unsupported, profile.RepeatedFrame, profile.FalseRoot:
		return setting.FollowFramePointers()
	case profile.CutByRecorder:
		return setting.CutByRecorder()
	case profile.NoRegisters:
		return setting.NoRegisters()
	case profile.NoCallGraph:
		return setting.NoCallers()
	case profile.InternalError:
		return remedy.OurBug
	case profile.BadSample:
		return remedy.Damaged
	}
	return ""
}
