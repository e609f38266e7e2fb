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
	start := int32(0)
	for i := range j.samples {
		sample := &j.samples[i]
		sample.Stack, start = c.stackOf(j, sample.Thread, j.frames[start:sample.end]), sample.end
		switch {
		case sample.deferred:
			c.deliverChain(sample)
			continue
		case sample.cookie != 0:
			c.awaitChain(sample)
		case c.joiner != nil && sample.unwound < sample.end:
			c.offerForJoining(sample, j.frames[sample.unwound:sample.end])
		}
		c.profile.Samples = append(c.profile.Samples, sample.Sample)
	}
	if c.joiner != nil && c.joiner.Full() {
		c.joinCut()
	}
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
	frameOf, slot := j.worker.frameOf, int(thread)%len(c.previous)
	previous := c.previous[slot]
	for depth := range nodes {
		node := &nodes[len(nodes)-1-depth]
		id := frameOf[node.Code]
		if id == noFrame {
			id = c.intern(j.sites[node.Code])
			frameOf[node.Code] = id
		}
		if depth == len(previous) || previous[depth].frame != id {
			previous = append(previous[:depth], step{id, c.profile.Stacks.Push(stack, id)})
		}
		node.Code, stack = uint32(id), previous[depth].stack
	}
	c.previous[slot] = previous
	return stack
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
