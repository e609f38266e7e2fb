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
	samples := c.profile.Samples
	if cap(samples)-len(samples) < len(j.samples) {
		// Aim for the final size, as far as the share that has been read lets one guess it.
		factor := min(1.1/max(j.batch.Progress, 0.001), 8)
		if j.batch.Progress == 0 || factor < 1.5 {
			factor = 1.5
		}
		samples = slices.Grow(samples, len(j.samples)+int((factor-1)*float64(len(samples))))
	}
	start := 0
	for i := range j.samples {
		sample := &j.samples[i]
		depth, slot := 0, int(sample.Thread)%len(c.previous)
		previous := c.previous[slot]
		for _, site := range slices.Backward(j.frames[start:sample.end]) {
			id := w.frameOf[site]
			if id == noFrame {
				id = c.intern(j.sites[site])
				w.frameOf[site] = id
			}
			if depth == len(previous) || previous[depth].frame != id {
				previous = append(previous[:depth], step{id, c.profile.Stacks.Push(sample.Stack, id)})
			}
			sample.Stack = previous[depth].stack
			depth++
		}
		c.previous[slot] = previous
		samples, start = append(samples, sample.Sample), sample.end
	}
	c.profile.Samples = samples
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
	if f.module != nil {
		f.query = f.module.symbols().Query(site.Offset)
	}
	id := profile.FrameID(len(c.frames))
	(*known)[site.Offset], c.frames = id, append(c.frames, f)
	return id
}
