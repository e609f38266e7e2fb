package profile

import (
	"regexp"
	"slices"
	"sync"
)

// A reshaping is a Transform worked out for the stacks of one profile. Any sample then needs only a look-up.
type reshaping struct {
	result    *Profile // with the new frames and stacks, and still with the old samples
	titles    func() []string
	ignored   []bool // by old stack; nil if none is
	focuses   bool
	numbering numbering
	steps     []*stackMap
	parts     map[framePart]FrameID
}

// A framePart is a frame with only its Lines[inner:outer].
type framePart struct {
	frame        FrameID
	inner, outer int
}

// A groundwork is what all transforms of one profile have in common. Goroutines may share it.
type groundwork struct {
	profile *Profile
	titles  func() []string
	keys    func() *functionKeys

	ruleLock sync.Mutex // the rule remembers its verdicts
	rule     func() *ownRule
}

func newGroundwork(p *Profile) *groundwork {
	titles := sync.OnceValue(p.Titles)
	return &groundwork{
		profile: p,
		titles:  titles,
		keys:    sync.OnceValue(func() *functionKeys { return newFunctionKeys(p, titles()) }),
		rule:    sync.OnceValue(func() *ownRule { return newOwnRule(p) }),
	}
}

// ownCode takes the profile with the frames that a transform has added to it.
func (g *groundwork) ownCode(reshaped *Profile, patterns []*regexp.Regexp) *OwnCode {
	if len(patterns) > 0 {
		return reshaped.OwnCode(patterns...)
	}
	g.ruleLock.Lock()
	defer g.ruleLock.Unlock()
	return reshaped.judge(g.rule().isOwn)
}

func (g *groundwork) reshape(t *Transform, numbering numbering) *reshaping {
	p := g.profile
	result := *p
	result.Functions = slices.Clip(p.Functions)
	result.Frames = slices.Clip(p.Frames)
	r := &reshaping{result: &result, titles: g.titles, numbering: numbering, parts: map[framePart]FrameID{}}
	if len(t.Ignore) > 0 {
		r.ignore(r.findMatches(t.Ignore, t.ShortName))
	}
	if len(t.Focus) > 0 {
		r.focus(r.findMatches(t.Focus, t.ShortName))
	}
	if len(t.Collapse) > 0 {
		r.collapse(r.findMatches(t.Collapse, t.ShortName))
	}
	if t.CollapseRecursion {
		r.collapseRecursion(g.keys())
	}
	if t.Own {
		r.keepOwn(g.ownCode(&result, t.OwnCode))
	}
	return r
}

// allTitles returns the titles of the result's functions. Those that a transform adds are markers.
func (r *reshaping) allTitles() []string {
	titles := slices.Clip(r.titles())
	for _, marker := range r.result.Functions[len(titles):] {
		titles = append(titles, marker.Name)
	}
	return titles
}

func (r *reshaping) addStep(m *stackMap) {
	r.steps = append(r.steps, m)
	r.result.Stacks = m.to
}

func (r *reshaping) ignores(stack StackID) bool { return r.ignored != nil && r.ignored[stack] }

// keeps reports whether the samples of an old stack remain.
func (r *reshaping) keeps(stack StackID) bool {
	return !r.ignores(stack) && (!r.focuses || r.steps[0].stacks[stack] != droppedStack)
}

// apply gives a sample its new stack, and reports whether it is kept.
func (r *reshaping) apply(s *Sample) bool {
	if r.ignores(s.Stack) {
		return false
	}
	for _, step := range r.steps {
		if !step.apply(s) {
			return false
		}
	}
	return true
}

func (r *reshaping) applyToAll(samples []Sample) []Sample {
	kept := make([]Sample, 0, len(samples))
	for _, s := range samples {
		if r.apply(&s) {
			kept = append(kept, s)
		}
	}
	return kept
}

const noMatch = -1

// findMatches returns, by frame, the index of its outermost line that matches, or noMatch.
// A frame without a name counts as one line.
func (r *reshaping) findMatches(patterns []*regexp.Regexp, shortName func(string) string) []int {
	p := r.result
	matches := remembered(func(name string) bool {
		return slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(name) })
	})
	functions := make([]bool, len(p.Functions))
	for id, title := range r.titles() {
		name := p.Functions[id].Name
		functions[id] = matches(name) || title != name && matches(title)
		if !functions[id] && shortName != nil {
			short := shortName(title)
			functions[id] = short != "" && matches(short)
		}
	}
	outermost := make([]int, len(p.Frames))
	for id := range p.Frames {
		frame := &p.Frames[id]
		outermost[id] = noMatch
		for index, line := range frame.Lines {
			if functions[line.Function] {
				outermost[id] = index
			}
		}
		if len(frame.Lines) == 0 && matches(p.UnnamedTitle(frame)) {
			outermost[id] = 0
		}
	}
	return outermost
}

func (r *reshaping) lineCount(frame FrameID) int { return max(len(r.result.Frames[frame].Lines), 1) }

// part returns a frame that has only Lines[inner:outer] of another.
func (r *reshaping) part(frame FrameID, inner, outer int) FrameID {
	if inner == 0 && outer == r.lineCount(frame) {
		return frame
	}
	key := framePart{frame, inner, outer}
	id, known := r.parts[key]
	if !known {
		id = r.addVariant(frame, r.result.Frames[frame].Lines[inner:outer:outer])
		r.parts[key] = id
	}
	return id
}

// addVariant adds a frame that has the address of another, but other lines.
func (r *reshaping) addVariant(of FrameID, lines []Line) FrameID {
	variant := r.result.Frames[of]
	variant.Lines = lines
	r.result.Frames = append(r.result.Frames, variant)
	return FrameID(len(r.result.Frames) - 1)
}

// isMarker reports whether a frame is the one of that name that stands for no code.
func (p *Profile) isMarker(id FrameID, name string) bool {
	frame := &p.Frames[id]
	return frame.Module == NoModule && len(frame.Lines) == 1 && p.Functions[frame.Lines[0].Function].Name == name
}

func (r *reshaping) ignore(matches []int) {
	nodes := r.result.Stacks.tree.Nodes()
	r.ignored = make([]bool, len(nodes))
	for id := 1; id < len(nodes); id++ {
		r.ignored[id] = r.ignored[nodes[id].Parent] || matches[nodes[id].Step] != noMatch
	}
}

func (r *reshaping) focus(matches []int) {
	m := newStackMap(r.result.Stacks, r.numbering)
	m.stacks[0] = droppedStack
	m.fill(func(stack, callers StackID, frame FrameID) StackID {
		switch {
		case r.ignores(stack):
			return droppedStack
		case callers != droppedStack:
			return m.push(callers, frame)
		case matches[frame] != noMatch:
			return m.push(0, r.part(frame, 0, matches[frame]+1))
		}
		return droppedStack
	})
	r.addStep(m)
	r.focuses = true
	r.result.Focused = true
}

func (r *reshaping) collapse(matches []int) {
	m := newStackMap(r.result.Stacks, r.numbering)
	collapsed := make([]bool, m.from.Len())
	m.fill(func(stack, callers StackID, frame FrameID) StackID {
		oldCallers, _ := m.from.Pop(stack)
		collapsed[stack] = collapsed[oldCallers] || matches[frame] != noMatch
		switch {
		case collapsed[oldCallers] && !r.result.isMarker(frame, OffCPUName): // a sleep stays a sleep
			return callers
		case matches[frame] != noMatch:
			return m.push(callers, r.part(frame, matches[frame], r.lineCount(frame)))
		}
		return m.push(callers, frame)
	})
	r.addStep(m)
}

const noFrame = ^FrameID(0)

func (r *reshaping) keepOwn(own *OwnCode) {
	p := r.result
	ownParts := make([]FrameID, len(p.Frames))
	for id := range ownParts {
		ownParts[id] = r.ownPart(FrameID(id), own.linesOf(FrameID(id)))
	}
	m := newStackMap(p.Stacks, r.numbering)
	m.standIn = m.push(0, p.addMarkerFrame(NoOwnCodeName))
	m.stacks[0] = m.standIn
	m.fill(func(_, callers StackID, frame FrameID) StackID {
		switch {
		case ownParts[frame] == noFrame:
			return callers
		case callers == m.standIn && !p.isMarker(frame, OffCPUName):
			return m.push(0, ownParts[frame])
		}
		return m.push(callers, ownParts[frame])
	})
	r.addStep(m)
}

// ownPart returns a frame with only the own lines of another, or noFrame. The wall clock's markers stay.
func (r *reshaping) ownPart(frame FrameID, isOwn []bool) FrameID {
	p := r.result
	if !slices.Contains(isOwn, false) || p.isMarker(frame, OffCPUName) || p.isMarker(frame, NotSampledName) {
		return frame
	}
	var lines []Line
	for index, line := range p.Frames[frame].Lines {
		if isOwn[index] {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		return noFrame
	}
	return r.addVariant(frame, lines)
}
