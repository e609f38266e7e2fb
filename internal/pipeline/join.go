package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// joinMatch is how many frames of a cut stack have to match another. docs/performance.md has the measurements behind it.
const joinMatch = 2

// A cutSample waits until all stacks that could complete it have been seen.
type cutSample struct {
	sample int
	end    unwind.Cut
	nodes  int
}

// offerForJoining hands the joiner the frames of the sample that is about to be added.
func (c *collector) offerForJoining(s *pending, nodes []unwind.Node) {
	// A stack that ends for another reason still shows which callers are possible.
	end := c.joiner.Add(uint32(s.Thread), nodes, s.Stop == unwind.Complete)
	if end != 0 && s.Stop == unwind.StackTruncated {
		c.cut = append(c.cut, cutSample{len(c.profile.Samples), end, len(nodes)})
	}
}

func (c *collector) joinCut() {
	var codes []uint32
	var frames []profile.FrameID
	for _, cut := range c.cut {
		var ok bool
		if codes, ok = c.joiner.Join(codes[:0], cut.end, cut.nodes); !ok {
			continue
		}
		s := &c.profile.Samples[cut.sample]
		frames = slices.AppendSeq(frames[:0], c.profile.Stacks.Frames(s.Stack))
		for _, code := range codes {
			frames = append(frames, profile.FrameID(code))
		}
		s.Stack, s.Stop, s.Inferred = pushAll(&c.profile.Stacks, 0, frames), unwind.Joined, uint16(len(codes))
	}
	c.cut = c.cut[:0]
	c.joiner.Reset()
}
