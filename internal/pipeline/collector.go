package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// A collector adds unwound samples to the profile. It owns the profile's samples and stacks.
type collector struct {
	profile *profile.Profile
	frameTable

	joiner   *unwind.Joiner // nil if joining is off
	cut      []cutSample
	awaiting map[cookie][]int // samples whose user part is still to come

	callers *[1 << callersBits]knownCallers
	warmed  uint32 // keeps the compiler from dropping loads
	// The last stack of some threads, outermost first. A thread's next one mostly begins alike.
	previous [64][]step
}

type step struct {
	frame profile.FrameID
	stack profile.StackID
}

func (c *collector) collect(j *job) {
	c.update(j.sites)
	c.reserve(len(j.samples), j.batch.Progress)
	c.warm(j)
	start := int32(0)
	for i := range j.samples {
		sample := &j.samples[i]
		c.addSample(sample, j.frames[start:sample.end])
		start = sample.end
	}
	c.askIfMany()
	if c.joiner != nil && c.joiner.Full() {
		c.joinCut()
	}
}

// warm touches what the samples will need. Loads that depend on nothing overlap their waits.
func (c *collector) warm(j *job) {
	sum, start := c.warmed, int32(0)
	for i := range j.samples {
		sum += uint32(c.callersOf(&j.samples[i]).stack)
	}
	for i := range j.samples {
		if s := &j.samples[i]; s.end > start {
			sum += c.profile.Stacks.Touch(c.callersOf(s).stack, c.ids[j.frames[start].Code]-1)
			start = s.end
		}
	}
	c.warmed = sum
}

func (c *collector) addSample(s *pending, nodes []unwind.Node) {
	known := c.callersOf(s)
	if len(nodes) > 0 {
		nodes[0].Code = uint32(c.frameOf(nodes[0].Code))
		switch {
		case known.hash != s.callersHash:
			*known = knownCallers{hash: s.callersHash, stack: c.stackOf(s.Thread, nodes[1:])}
			if c.joiner != nil && int(s.unwound) < len(nodes) {
				// A stack that ends for another reason still shows which callers are possible.
				known.seen = c.joiner.Add(uint32(s.Thread), nodes[s.unwound:], s.Stop == unwind.Complete)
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
	case s.Stop == unwind.StackTruncated && known.hash == s.callersHash && known.seen != 0:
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
func (c *collector) stackOf(thread profile.ThreadID, nodes []unwind.Node) (stack profile.StackID) {
	slot := int(thread) % len(c.previous)
	previous := c.previous[slot]
	for depth := range nodes {
		node := &nodes[len(nodes)-1-depth]
		id := c.frameOf(node.Code)
		if depth == len(previous) || previous[depth].frame != id {
			previous = append(previous[:depth], step{id, c.profile.Stacks.Push(stack, id)})
		}
		node.Code, stack = uint32(id), previous[depth].stack
	}
	c.previous[slot] = previous
	return stack
}
