package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// A collector adds unwound samples to the profile. It owns the profile's samples and stacks.
type collector struct {
	profile *profile.Profile
	flags   profile.Flags // that any sample has
	frameTable

	joiner   *unwind.Joiner // nil if joining is off
	cut      []cutSample
	awaiting map[cookie][]waiting // samples whose user part is still to come

	callers *[1 << callersBits]knownCallers
	warmed  profile.StackID // keeps the compiler from dropping loads
	// The last stack of some threads, outermost first. A thread's next one mostly begins alike.
	previous [64][]step
	scratch  []profile.FrameID
}

type step struct {
	frame profile.FrameID
	stack profile.StackID
}

func (c *collector) collect(j *job) {
	c.update(j.sites)
	c.reserve(len(j.samples), j.batch.Progress)
	for i := range j.samples { // loads that depend on nothing overlap their waits
		c.warmed += c.callersOf(&j.samples[i]).stack
	}
	start := int32(0)
	for i := range j.samples {
		sample := &j.samples[i]
		c.addSample(sample, j.frames[start:sample.end])
		start = sample.end
	}
	c.askIfMany()
	if c.joiner != nil && c.joiner.Full() {
		c.joinCut()
		c.joiner.Reset()
		c.cut, c.callers = c.cut[:0], nil
	}
}

func (c *collector) addSample(s *pending, nodes []unwind.Node) {
	known := c.callersOf(s)
	c.flags |= s.Flags
	if len(nodes) > 0 {
		nodes[0].Code = uint32(c.frameOf(nodes[0].Code))
		switch {
		case known.hash != s.callersHash:
			*known = knownCallers{hash: s.callersHash, stack: c.stackOf(s.Thread, nodes[1:])}
			if c.joiner != nil && int(s.unwound) < len(nodes) {
				// A stack that ends for another reason still shows which callers are possible.
				known.seen = c.joiner.Add(uint32(s.Thread), nodes[s.unwound:], s.Stop == profile.Complete)
			}
		case c.joiner != nil:
			c.joiner.Repeat(known.seen)
		}
		s.Stack = c.profile.Stacks.Push(known.stack, profile.FrameID(nodes[0].Code))
	}
	switch {
	case s.deferred:
		c.deliverChain(s)
		return
	case s.cookie != 0:
		c.awaitChain(s)
	case s.Stop == profile.StackTruncated && known.hash == s.callersHash && known.seen != 0:
		c.cut = append(c.cut, cutSample{len(c.profile.Samples), known.seen, len(nodes) - int(s.unwound)})
	}
	c.profile.Samples = append(c.profile.Samples, s.Sample)
}

// reserve aims for the final size, as far as the share that has been read lets one guess it.
func (c *collector) reserve(more int, progress float64) {
	if samples := c.profile.Samples; cap(samples)-len(samples) < more {
		growth := 0.5
		if progress > 0 {
			growth = min(max(1.1/progress-1, growth), 7)
		}
		c.profile.Samples = slices.Grow(samples, more+int(growth*float64(len(samples))))
	}
}

// stackOf interns a sample's frames, and turns their codes from sites into frame ids.
func (c *collector) stackOf(thread profile.ThreadID, nodes []unwind.Node) profile.StackID {
	c.scratch = slices.Grow(c.scratch[:0], len(nodes))[:len(nodes)]
	for i := range slices.Backward(nodes) {
		c.scratch[i] = c.frameOf(nodes[i].Code)
		nodes[i].Code = uint32(c.scratch[i])
	}
	return c.push(thread, c.scratch)
}

// push interns a thread's frames, which are innermost first.
func (c *collector) push(thread profile.ThreadID, frames []profile.FrameID) (stack profile.StackID) {
	slot := int(thread) % len(c.previous)
	previous := c.previous[slot]
	for depth := range frames {
		if id := frames[len(frames)-1-depth]; depth == len(previous) || previous[depth].frame != id {
			previous = append(previous[:depth], step{id, c.profile.Stacks.Push(stack, id)})
		}
		stack = previous[depth].stack
	}
	c.previous[slot] = previous
	return stack
}
