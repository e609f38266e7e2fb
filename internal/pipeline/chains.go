package pipeline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// A chain of frame pointers does not say why it ends, nor what it skipped.
// This file works both out from the unwind information of the frames in it.

// linkages returns the linkage of each frame, or nil if no sample has a chain.
func (p *pipeline) linkages() ([]unwind.Linkage, error) {
	if p.collector.flags&(profile.Chained|profile.Traced) == 0 {
		return nil, nil
	}
	frames := p.collector.frames
	linkages := make([]unwind.Linkage, len(frames))
	return linkages, workers.Ranges(len(p.collector.sorted), 1024, func(from, to int) error {
		for _, id := range p.collector.sorted[from:to] {
			if f := &frames[id]; f.module != nil && f.module.kind == profile.Native {
				linkages[id] = f.module.linkage(f.offset)
			}
		}
		return nil
	})
}

// startupFunctions start a program or a thread. C libraries keep no frame pointer
// in them, so a chain that has got this far has all that there is to know.
var startupFunctions = []string{
	"_start", "__libc_start_call_main", "__libc_start_main", "__libc_start_main_impl", "libc_start_main_stage2", "__libc_init",
	"start_thread", "__start_thread", "clone", "__clone", "clone3", "__clone3", "_dl_start", "_dl_start_user", "main",
	"_start_main", "__bionic_clone", "__dl__start",
}

func judgeChains(p *profile.Profile, linkages []unwind.Linkage) {
	if linkages == nil {
		return
	}
	starts, isStartup := make([]bool, len(p.Functions)), make([]bool, len(p.Frames))
	for id := range p.Functions {
		starts[id] = slices.Contains(startupFunctions, p.Functions[id].SystemName)
	}
	for id := range p.Frames {
		lines := p.Frames[id].Lines
		isStartup[id] = linkages[id] == unwind.LinkageRoot || len(lines) > 0 && starts[lines[len(lines)-1].Function]
	}
	type judgement struct {
		depth         uint8
		outermost     unwind.Linkage
		rooted, skip  bool
		inUnnamedLibc bool // where threads start, though that cannot be confirmed
	}
	judgements := make([]judgement, p.Stacks.Len())
	for stack := 1; stack < len(judgements); stack++ {
		callers, frame := p.Stacks.Pop(profile.StackID(stack))
		j := judgements[callers]
		// In a stripped C library the caller of main has no name.
		j.rooted = j.rooted || j.depth < 2 && isStartup[frame]
		if callers == 0 {
			f := &p.Frames[frame]
			j.outermost, j.inUnnamedLibc = linkages[frame], len(f.Lines) == 0 && strings.HasPrefix(p.ModuleName(f.Module), "libc.")
		} else if linkages[frame] == unwind.LinkageOmitted && !isStartup[frame] {
			j.skip = true
		}
		j.depth = min(j.depth+1, 2)
		judgements[stack] = j
	}
	for i := range p.Samples {
		s, j := &p.Samples[i], judgements[p.Samples[i].Stack]
		switch {
		case s.Flags&(profile.Chained|profile.Traced) == 0:
			continue
		case j.rooted:
			s.Stop = unwind.Complete
		case s.Flags&profile.Traced != 0:
			if !j.inUnnamedLibc {
				s.Stop = cmp.Or(s.Stop, unwind.CutByRecorder)
			}
		case s.Stop == unwind.MaxFrames, j.outermost == unwind.LinkageUnknown:
		case j.outermost == unwind.LinkageSwitch:
			s.Stop = unwind.StackSwitch
		default:
			s.Stop = unwind.NoFramePointer
		}
		if j.skip && s.Flags&profile.Chained != 0 {
			s.Flags |= profile.SkipsCaller
		}
	}
}
