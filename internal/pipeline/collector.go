package pipeline

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

const noFrame = ^profile.FrameID(0)

// A collector adds unwound samples to the profile. It owns the profile's samples and stacks.
type collector struct {
	profile *profile.Profile
	frames  []frame
	strays  map[uint64]profile.FrameID // frames in no module

	joiner   *unwind.Joiner // nil if joining is off
	cut      []cutSample
	awaiting map[cookie][]int // samples whose user part is still to come

	callers *[1 << callersBits]knownCallers
	warmed  uint64 // keeps the compiler from dropping loads
	// The last stack of some threads, outermost first. A thread's next one mostly begins alike.
	previous [64][]step
}

// A frame is a site whose name has been asked for.
type frame struct {
	module *module
	offset uint64
	query  *symbol.Query
}

type step struct {
	frame profile.FrameID
	stack profile.StackID
}

func (c *collector) collect(j *job) {
	w := j.worker
	for len(w.frameOf) < len(j.sites) {
		w.frameOf = append(w.frameOf, noFrame)
	}
	c.reserve(len(j.samples), j.batch.Progress)
	for i := range j.samples { // loads that depend on nothing overlap their waits
		c.warmed += c.callersOf(&j.samples[i]).hash
	}
	start := int32(0)
	for i := range j.samples {
		sample := &j.samples[i]
		c.add(j, sample, j.frames[start:sample.end])
		start = sample.end
	}
	if c.joiner != nil && c.joiner.Full() {
		c.joinCut()
	}
}

func (c *collector) add(j *job, s *pending, nodes []unwind.Node) {
	known := c.callersOf(s)
	if len(nodes) > 0 {
		nodes[0].Code = uint32(c.frameOf(j, nodes[0].Code))
		switch {
		case known.hash != s.callersHash:
			*known = knownCallers{hash: s.callersHash, stack: c.stackOf(j, s.Thread, nodes[1:])}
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

// stackOf interns a sample's frames, and turns their codes from the worker's sites into frame ids.
func (c *collector) stackOf(j *job, thread profile.ThreadID, nodes []unwind.Node) (stack profile.StackID) {
	slot := int(thread) % len(c.previous)
	previous := c.previous[slot]
	for depth := range nodes {
		node := &nodes[len(nodes)-1-depth]
		id := c.frameOf(j, node.Code)
		if depth == len(previous) || previous[depth].frame != id {
			previous = append(previous[:depth], step{id, c.profile.Stacks.Push(stack, id)})
		}
		node.Code, stack = uint32(id), previous[depth].stack
	}
	c.previous[slot] = previous
	return stack
}

func (c *collector) frameOf(j *job, site uint32) profile.FrameID {
	if j.worker.frameOf[site] == noFrame {
		j.worker.frameOf[site] = c.intern(j.sites[site])
	}
	return j.worker.frameOf[site]
}

func (c *collector) intern(site unwind.Site) profile.FrameID {
	f, known := frame{offset: site.Offset}, &c.strays
	if site.Module != nil {
		f.module, _ = site.Module.Files().(*module)
		known = &f.module.frames
	}
	if id, ok := (*known)[site.Offset]; ok {
		return id
	}
	if *known == nil {
		*known = map[uint64]profile.FrameID{}
	}
	if f.module != nil && f.module.generated == nil {
		f.query = f.module.symbols().Query(site.Offset)
	}
	id := profile.FrameID(len(c.frames))
	(*known)[site.Offset], c.frames = id, append(c.frames, f)
	return id
}
