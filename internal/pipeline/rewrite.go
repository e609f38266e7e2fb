package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// pushAll returns the stack in which callers has called the frames, which are innermost first.
func pushAll(stacks *profile.Stacks, callers profile.StackID, frames []profile.FrameID) profile.StackID {
	for _, frame := range slices.Backward(frames) {
		callers = stacks.Push(callers, frame)
	}
	return callers
}

// rewriteStacks replaces the stack of each sample that has a frame for which affects
// is true. rewrite gets its frames, innermost first, and may change them in place.
func rewriteStacks(p *profile.Profile, affects func(profile.FrameID) bool, rewrite func(*profile.Sample, []profile.FrameID) []profile.FrameID) {
	affected := make([]bool, p.Stacks.Len())
	for stack := 1; stack < len(affected); stack++ {
		callers, frame := p.Stacks.Pop(profile.StackID(stack))
		affected[stack] = affected[callers] || affects(frame)
	}
	var frames []profile.FrameID
	for i := range p.Samples {
		if s := &p.Samples[i]; affected[s.Stack] {
			frames = slices.AppendSeq(frames[:0], p.Stacks.Frames(s.Stack))
			s.Stack = pushAll(&p.Stacks, 0, rewrite(s, frames))
		}
	}
}
