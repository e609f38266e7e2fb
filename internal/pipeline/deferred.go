package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A kernel can put off collecting a user chain until the thread leaves it, and
// send that one chain for all samples taken meanwhile. A cookie ties them together.
type cookie struct {
	thread profile.ThreadID
	value  uint64
}

func (c *collector) awaitChain(s *pending) {
	if c.awaiting == nil {
		c.awaiting = map[cookie][]int{}
	}
	key := cookie{s.Thread, s.cookie}
	c.awaiting[key] = append(c.awaiting[key], len(c.profile.Samples))
}

// deliverChain puts a deferred chain under the kernel frames of the samples that wait for it.
func (c *collector) deliverChain(chain *pending) {
	key := cookie{chain.Thread, chain.cookie}
	for _, index := range c.awaiting[key] {
		s := &c.profile.Samples[index]
		s.Stack = pushAll(&c.profile.Stacks, chain.Stack, slices.Collect(c.profile.Stacks.Frames(s.Stack)))
		s.Stop, s.Flags = chain.Stop, s.Flags|chain.Flags
	}
	delete(c.awaiting, key)
}
