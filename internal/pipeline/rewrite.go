package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol/model"
)

// pushAll returns the stack in which callers has called the frames, which are innermost first.
func pushAll(stacks *profile.Stacks, callers profile.StackID, frames []profile.FrameID) profile.StackID {
	for _, frame := range slices.Backward(frames) {
		callers = stacks.Push(callers, frame)
	}
	return callers
}

// rewriteStacks replaces the stack of each sample and sleep that has a frame for which
// affects is true. rewrite gets its frames, innermost first, and may change them in place.
func rewriteStacks(p *profile.Profile, affects func(profile.FrameID) bool, rewrite func(*profile.Sample, []profile.FrameID) []profile.FrameID) {
	affected := make([]bool, p.Stacks.Len())
	for stack := 1; stack < len(affected); stack++ {
		callers, frame := p.Stacks.Pop(profile.StackID(stack))
		affected[stack] = affected[callers] || affects(frame)
	}
	var frames []profile.FrameID
	for _, samples := range [][]profile.Sample{p.Samples, p.Sleeps} {
		for i := range samples {
			if s := &samples[i]; affected[s.Stack] {
				frames = slices.AppendSeq(frames[:0], p.Stacks.Frames(s.Stack))
				s.Stack = pushAll(&p.Stacks, 0, rewrite(s, frames))
			}
		}
	}
}

// selectFrames drops the functions that the filters reject from all stacks. Their cost falls to the nearest caller that is kept.
func selectFrames(p *profile.Profile, filters model.Filters) {
	dropped := make([]bool, len(p.Frames))
	for id := range p.Frames {
		frame, binary := &p.Frames[id], ""
		if frame.Module != profile.NoModule {
			binary = p.Modules[frame.Module].Path
		}
		dropped[id] = !filters.AdmitBinary(binary) || len(frame.Lines) == 0 && !filters.Admit(p.Placeholder(frame.Module), "", 0)
		if len(frame.Lines) > 0 && !dropped[id] {
			frame.Lines = slices.DeleteFunc(frame.Lines, func(l profile.Line) bool { return !filters.Admit(p.Functions[l.Function].Name, l.File, l.Line) })
			dropped[id] = len(frame.Lines) == 0
		}
	}
	isDropped := func(id profile.FrameID) bool { return dropped[id] }
	rewriteStacks(p, isDropped, func(s *profile.Sample, frames []profile.FrameID) []profile.FrameID {
		for _, id := range frames[len(frames)-int(s.Inferred):] {
			if dropped[id] {
				s.Inferred--
			}
		}
		return slices.DeleteFunc(frames, isDropped)
	})
}
