package profile

import "slices"

// A StackFrame is a frame of a stack that is being rewritten.
type StackFrame struct {
	ID FrameID
	// Inferred is set if the sample did not show the frame, but had it joined on from others.
	Inferred bool
}

// RewriteStacks returns a profile with other stacks, and leaves this one as it is. All operations on stacks use it.
// A frame is an address, with all functions that are inlined there: to drop one function, use SelectFunctions.
//
// rewrite is called for each sample and sleep whose stack has a frame for which affects is true. It gets the new
// profile's sample, of which it may change Stop and Flags, and the frames, innermost first.
// It returns the frames to use, in the same slice if it likes.
// The sample's count of inferred frames follows: without a, the stack "c b a", of which b and a are inferred,
// becomes "c b", of which b is.
func (p *Profile) RewriteStacks(affects func(FrameID) bool, rewrite func(*Sample, []StackFrame) []StackFrame) *Profile {
	affected := make([]bool, p.Stacks.Len())
	for stack := 1; stack < len(affected); stack++ {
		callers, frame := p.Stacks.Pop(StackID(stack))
		affected[stack] = affected[callers] || affects(frame)
	}
	rewritten := p.clone()
	rewritten.Samples = slices.Clone(p.Samples)
	rewritten.Sleeps = slices.Clone(p.Sleeps)
	var frames []StackFrame
	var shown Sample
	for _, samples := range [][]Sample{rewritten.Samples, rewritten.Sleeps} {
		for i := range samples {
			if s := &samples[i]; affected[s.Stack] {
				frames = rewritten.appendStackFrames(frames[:0], s)
				shown = *s // a copy, so that no change can upset the totals
				rewritten.setStack(s, rewrite(&shown, frames))
				s.Stop = shown.Stop
				s.Flags = shown.Flags
			}
		}
	}
	return rewritten
}

func (p *Profile) appendStackFrames(frames []StackFrame, s *Sample) []StackFrame {
	for id := range p.Stacks.Frames(s.Stack) {
		frames = append(frames, StackFrame{ID: id})
	}
	for i := max(len(frames)-int(s.Inferred), 0); i < len(frames); i++ {
		frames[i].Inferred = true
	}
	return frames
}

func (p *Profile) setStack(s *Sample, frames []StackFrame) {
	s.Stack = 0
	s.Inferred = 0
	for _, frame := range slices.Backward(frames) {
		s.Stack = p.Stacks.Push(s.Stack, frame.ID)
		if frame.Inferred {
			s.Inferred++
		}
	}
}

// WithoutInferred returns a profile whose joined stacks are cut back to what their samples showed.
func (p *Profile) WithoutInferred() *Profile {
	anyFrame := func(FrameID) bool { return true }
	return p.RewriteStacks(anyFrame, func(s *Sample, frames []StackFrame) []StackFrame {
		if s.Stop == Joined || s.Stop == JoinedInPart || s.Inferred > 0 {
			s.Stop = StackTruncated
		}
		return slices.DeleteFunc(frames, func(frame StackFrame) bool { return frame.Inferred })
	})
}

// WithoutInlined returns a profile whose frames have only the functions that hold their code.
// The other functions are dropped too, as a function's title depends on which others there are.
func (p *Profile) WithoutInlined() *Profile {
	plain := p.clone()
	plain.Frames = slices.Clone(p.Frames)
	plain.Functions = nil
	newIDs := map[FunctionID]FunctionID{}
	for i := range plain.Frames {
		frame := &plain.Frames[i]
		if len(frame.Lines) == 0 {
			continue
		}
		line := frame.Lines[len(frame.Lines)-1]
		if _, known := newIDs[line.Function]; !known {
			newIDs[line.Function] = FunctionID(len(plain.Functions))
			plain.Functions = append(plain.Functions, p.Functions[line.Function])
		}
		line.Function = newIDs[line.Function]
		frame.Lines = []Line{line}
	}
	return plain
}

// A FunctionFilter selects the functions within stacks. The Filters of package symbol/model are one.
type FunctionFilter interface {
	AdmitBinary(path string) bool
	Admit(function, file string, line uint32) bool
}

// SelectFunctions returns a profile whose stacks lack the functions that the filter rejects.
// Their cost falls to the nearest caller that is kept.
func (p *Profile) SelectFunctions(filter FunctionFilter) *Profile {
	frames := slices.Clone(p.Frames)
	dropped := make([]bool, len(frames))
	for id := range frames {
		dropped[id] = !p.selectLines(&frames[id], filter)
	}
	isDropped := func(id FrameID) bool { return dropped[id] }
	selected := p.RewriteStacks(isDropped, func(_ *Sample, frames []StackFrame) []StackFrame {
		return slices.DeleteFunc(frames, func(frame StackFrame) bool { return dropped[frame.ID] })
	})
	selected.Frames = frames
	return selected
}

// selectLines gives a frame only the lines that the filter admits, and reports whether the frame is kept.
func (p *Profile) selectLines(frame *Frame, filter FunctionFilter) bool {
	var binary string
	if frame.Module != NoModule {
		binary = p.Modules[frame.Module].Path
	}
	if !filter.AdmitBinary(binary) {
		return false
	}
	if len(frame.Lines) == 0 {
		return filter.Admit(p.Placeholder(frame.Module), "", 0)
	}
	frame.Lines = slices.DeleteFunc(slices.Clone(frame.Lines), func(line Line) bool {
		return !filter.Admit(p.Functions[line.Function].Name, line.File, line.Line)
	})
	return len(frame.Lines) > 0
}
