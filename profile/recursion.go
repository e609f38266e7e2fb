package profile

import "slices"

// A keySet is a small summary of a set of keys. It may claim a key that was never added, but misses none.
// It spares most calls the search through their callers.
type keySet [4]uint64

func (s *keySet) add(key functionKey)          { s[key/64%4] |= 1 << (key % 64) }
func (s *keySet) mayHave(key functionKey) bool { return s[key/64%4]&(1<<(key%64)) != 0 }

// A recursionCollapser builds stacks in which no function occurs twice.
type recursionCollapser struct {
	*reshaping
	known     *functionKeys
	step      *stackMap
	keys      [][]functionKey       // by frame, with those that transforms have added
	mayRecur  []bool                // by frame: whether any of its keys recurs
	stacks    []collapsedStack      // by new stack
	summaries []keySet              // of the keys that recur, so most stacks share that of their callers
	gapped    map[FrameID][]FrameID // the variants of a frame that lack lines in their middle
}

// A collapsedStack is what a recursionCollapser knows of a stack that it has made.
type collapsedStack struct {
	depth   uint32
	summary uint32 // an index into summaries
}

func (r *reshaping) collapseRecursion(known *functionKeys) {
	m := newStackMap(r.result.Stacks, r.numbering)
	m.survivors = make([]uint32, m.from.Len())
	c := recursionCollapser{
		reshaping: r,
		known:     known,
		step:      m,
		keys:      slices.Clip(known.byFrame),
		stacks:    make([]collapsedStack, 1, m.from.Len()),
		summaries: make([]keySet, 1),
		gapped:    map[FrameID][]FrameID{},
	}
	c.learnNewFrames()
	m.fill(c.extend)
	r.addStep(m)
}

// learnNewFrames makes keys and mayRecur cover all frames.
func (c *recursionCollapser) learnNewFrames() {
	for _, variant := range c.result.Frames[len(c.keys):] {
		c.keys = append(c.keys, c.known.appendKeys(nil, variant.Lines))
	}
	for _, keys := range c.keys[len(c.mayRecur):] {
		c.mayRecur = append(c.mayRecur, slices.ContainsFunc(keys, c.recurs))
	}
}

func (c *recursionCollapser) recurs(key functionKey) bool { return c.known.recurs[key] }

func (c *recursionCollapser) extend(stack, callers StackID, frame FrameID) StackID {
	if c.mayRecur[frame] {
		callers, frame = c.withoutEarlierCalls(callers, frame)
	}
	c.step.survivors[stack] = c.stacks[callers].depth
	return c.push(callers, frame)
}

// withoutEarlierCalls adds the functions of a frame from the outermost on. One that is there already replaces
// its earlier call, with all that lies between. It returns what is left of the callers and of the frame.
func (c *recursionCollapser) withoutEarlierCalls(callers StackID, frame FrameID) (StackID, FrameID) {
	keys := c.keys[frame]
	var room [16]int
	kept := room[:0] // indexes of the frame's lines, outermost first
	for index, key := range slices.Backward(keys) {
		if earlier := slices.IndexFunc(kept, func(i int) bool { return keys[i] == key }); earlier >= 0 {
			kept = kept[:earlier]
		} else if shorter, found := c.before(callers, key); found {
			callers = shorter
			kept = kept[:0]
		}
		kept = append(kept, index)
	}
	return callers, c.withLines(frame, kept)
}

// before returns the part of a new stack that leads to the call of a function, if it has one.
func (c *recursionCollapser) before(stack StackID, key functionKey) (shorter StackID, found bool) {
	for stack != 0 && c.summaries[c.stacks[stack].summary].mayHave(key) {
		callers, frame := c.step.to.Pop(stack)
		keys := c.keys[frame]
		switch index := slices.Index(keys, key); {
		case index == len(keys)-1:
			return callers, true
		case index >= 0:
			return c.push(callers, c.part(frame, index+1, len(keys))), true
		}
		stack = callers
	}
	return 0, false
}

// withLines returns a frame with some lines of another. The indexes fall, and end with 0.
func (c *recursionCollapser) withLines(frame FrameID, indexes []int) FrameID {
	if len(indexes) == len(c.keys[frame]) { // most often, and known without reading the frame
		return frame
	}
	if hasNoGaps := indexes[0] == len(indexes)-1; hasNoGaps {
		return c.part(frame, 0, len(indexes))
	}
	var lines []Line
	for _, index := range slices.Backward(indexes) {
		lines = append(lines, c.result.Frames[frame].Lines[index])
	}
	for _, variant := range c.gapped[frame] {
		if slices.Equal(c.result.Frames[variant].Lines, lines) {
			return variant
		}
	}
	variant := c.addVariant(frame, lines)
	c.gapped[frame] = append(c.gapped[frame], variant)
	return variant
}

func (c *recursionCollapser) push(callers StackID, frame FrameID) StackID {
	if int(frame) >= len(c.keys) {
		c.learnNewFrames()
	}
	stack := c.step.push(callers, frame)
	if isNew := int(stack) == len(c.stacks); isNew {
		made := c.stacks[callers]
		made.depth++
		if c.mayRecur[frame] {
			made.summary = c.addSummary(c.summaries[made.summary], frame)
		}
		c.stacks = append(c.stacks, made)
	}
	return stack
}

// addSummary adds a frame's keys to a copy of its callers' summary, and returns the index of that.
func (c *recursionCollapser) addSummary(summary keySet, frame FrameID) uint32 {
	for _, key := range c.keys[frame] {
		if c.recurs(key) {
			summary.add(key)
		}
	}
	if len(c.summaries) == cap(c.summaries) { // append grows too timidly
		c.summaries = slices.Grow(c.summaries, len(c.summaries))
	}
	c.summaries = append(c.summaries, summary)
	return uint32(len(c.summaries) - 1)
}
