package profile

import "slices"

// A functionKey numbers what a row of a report stands for, so that all copies of a function have the same.
type functionKey uint32

// A keySet is a small summary of a set of keys. It may claim a key that was never added, but misses none.
// It spares most calls the search through their callers.
type keySet [4]uint64

func (s *keySet) add(key functionKey)          { s[key/64%4] |= 1 << (key % 64) }
func (s *keySet) mayHave(key functionKey) bool { return s[key/64%4]&(1<<(key%64)) != 0 }

// A recursionCollapser builds stacks in which no function occurs twice.
type recursionCollapser struct {
	*reshaping
	step      *stackMap
	keyOf     []functionKey         // by function
	keys      [][]functionKey       // by frame, in the order of its lines
	summaries []keySet              // by new stack
	depths    []uint32              // by new stack
	gapped    map[FrameID][]FrameID // the variants of a frame that lack lines in their middle
}

func (r *reshaping) collapseRecursion() {
	m := newStackMap(r.result.Stacks, r.numbering)
	m.survivors = make([]uint32, m.from.Len())
	c := recursionCollapser{
		reshaping: r,
		step:      m,
		gapped:    map[FrameID][]FrameID{},
		summaries: make([]keySet, 1, m.from.Len()),
		depths:    make([]uint32, 1, m.from.Len()),
	}
	c.numberFunctions()
	m.fill(c.extend)
	r.addStep(m)
}

// numberFunctions fills keyOf and keys.
func (c *recursionCollapser) numberFunctions() {
	p := c.result
	var count functionKey
	newKey := func() functionKey {
		count++
		return count
	}
	keyOfPlace := remembered(func(Place) functionKey { return newKey() })
	for id, title := range c.titles() {
		c.keyOf = append(c.keyOf, keyOfPlace(Place{Name: title, Module: p.ModuleName(p.Functions[id].Module)}))
	}
	c.keys = make([][]functionKey, len(p.Frames))
	var all []functionKey // shared, to spare an allocation for each frame
	for id := range p.Frames {
		frame := &p.Frames[id]
		start := len(all)
		switch {
		case len(frame.Lines) > 0:
			all = c.appendKeys(all, frame.Lines)
		case frame.Start != 0:
			all = append(all, keyOfPlace(Place{Name: p.UnnamedTitle(frame)}))
		default: // a module's placeholder stands for many functions
			all = append(all, newKey())
		}
		c.keys[id] = all[start:]
	}
}

func (c *recursionCollapser) appendKeys(keys []functionKey, lines []Line) []functionKey {
	for _, line := range lines {
		keys = append(keys, c.keyOf[line.Function])
	}
	return keys
}

// extend adds the functions of a frame from the outermost on. One that is there already replaces its earlier call,
// with all that lies between.
func (c *recursionCollapser) extend(stack, callers StackID, frame FrameID) StackID {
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
	c.step.survivors[stack] = c.depths[callers]
	return c.push(callers, c.withLines(frame, kept))
}

// before returns the part of a new stack that leads to the call of a function, if it has one.
func (c *recursionCollapser) before(stack StackID, key functionKey) (shorter StackID, found bool) {
	for stack != 0 && c.summaries[stack].mayHave(key) {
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
	for len(c.keys) <= int(frame) { // it is a new variant
		c.keys = append(c.keys, c.appendKeys(nil, c.result.Frames[len(c.keys)].Lines))
	}
	stack := c.step.push(callers, frame)
	if isNew := int(stack) == len(c.summaries); isNew {
		summary := c.summaries[callers]
		for _, key := range c.keys[frame] {
			summary.add(key)
		}
		c.summaries = append(c.summaries, summary)
		c.depths = append(c.depths, c.depths[callers]+1)
	}
	return stack
}
