package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// A cutSample waits until all stacks that could complete it have been seen.
type cutSample struct {
	sample int
	seen   unwind.Seen
	nodes  int
}

func (c *collector) joinCut() {
	var codes []uint32
	var frames []profile.FrameID
	for _, cut := range c.cut {
		var stop profile.Stop
		if codes, stop = c.joiner.Join(codes[:0], cut.seen, cut.nodes); stop == profile.StackTruncated {
			continue
		}
		s := &c.profile.Samples[cut.sample]
		frames = slices.AppendSeq(frames[:0], c.profile.Stacks.Frames(s.Stack))
		for _, code := range codes {
			frames = append(frames, profile.FrameID(code))
		}
		s.Stack, s.Stop, s.Inferred = c.push(s.Thread, frames), stop, uint16(len(codes))
	}
}
