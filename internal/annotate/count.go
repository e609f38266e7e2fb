package annotate

import (
	"github.com/stackloom/stackloom/profile"
)

// A site is a frame whose code is of the annotated function.
type site struct {
	id    profile.FrameID
	frame *profile.Frame
	// depths says which of the frame's lines are in the function. There are several if it is inlined into itself.
	depths []int

	through []*tally // of all that a sample passes through when its stack has the frame
	ending  []*tally // of all that it ends in when the frame is its innermost
	calling []*tally // of all that calls the next frame
}

// A tally is a cost while it is being counted.
type tally struct {
	Cost
	lastStack profile.StackID // that was added to Total
	callees   map[string]uint64
}

func (t *tally) addCall(title string, weight uint64) {
	if t.callees == nil {
		t.callees = map[string]uint64{}
	}
	t.callees[title] += weight
}

func (t *tally) costliestCallee() (costliest string) {
	var most uint64
	for title, weight := range t.callees {
		if weight > most || weight == most && title < costliest {
			costliest = title
			most = weight
		}
	}
	return costliest
}

func (j *job) findSites(function Function) {
	p := j.profile
	isWanted := make([]bool, len(p.Functions))
	for id, title := range j.Catalogue.titles {
		isWanted[id] = function.hasTitle(title)
	}
	isSampled := j.sampledFrames()
	for id := range p.Frames {
		frame := &p.Frames[id]
		if !isSampled[id] || p.ModuleName(frame.Module) != function.Module {
			continue
		}
		var depths []int
		for depth, line := range frame.Lines {
			if isWanted[line.Function] {
				depths = append(depths, depth)
			}
		}
		if len(depths) > 0 || len(frame.Lines) == 0 && p.UnnamedTitle(frame) == function.Title {
			j.addSite(&site{id: profile.FrameID(id), frame: frame, depths: depths})
		}
	}
}

// sampledFrames leaves out the frames that only other events have, or only samples that were filtered away.
func (j *job) sampledFrames() []bool {
	p := j.profile
	j.weighStacks()
	isSampled := make([]bool, len(p.Frames))
	for stack := profile.StackID(len(j.stacks)) - 1; stack > 0; stack-- {
		cost := &j.stacks[stack]
		cost.Total += cost.Self
		callers, frame := p.Stacks.Pop(stack)
		j.stacks[callers].Total += cost.Total
		isSampled[frame] = isSampled[frame] || cost.Total > 0
	}
	return isSampled
}

func (j *job) weighStacks() {
	p := j.profile
	j.stacks = make([]Cost, p.Stacks.Len())
	if j.Weights != nil {
		for stack, weight := range j.Weights {
			j.stacks[stack].Self = weight
		}
		return
	}
	for i := range p.Samples {
		if s := &p.Samples[i]; s.Event == j.Catalogue.measure.Event {
			j.stacks[s.Stack].Self += j.Catalogue.measure.Of(s)
			j.stacks[s.Stack].Samples += s.Count()
		}
	}
}

func (j *job) addSite(s *site) {
	j.sites = append(j.sites, s)
	s.through = append(s.through, &j.whole)
	if len(s.depths) == 0 || s.depths[0] == 0 {
		s.ending = append(s.ending, &j.whole)
	}
	for _, depth := range s.depths {
		line := s.frame.Lines[depth]
		file := j.fileOf(line.File, s.frame.Module, s.frame.Address)
		s.through = append(s.through, &file.tally, file.line(line.Line))
		if depth == 0 {
			s.ending = append(s.ending, file.line(line.Line))
			s.calling = append(s.calling, file.line(line.Line))
		}
	}
}

// count adds each distinct stack to the tallies of its sites.
func (j *job) count() {
	stacks := &j.profile.Stacks
	siteOf := make([]*site, len(j.profile.Frames))
	for _, s := range j.sites {
		siteOf[s.id] = s
	}
	nearest := make([]profile.StackID, len(j.stacks)) // by stack, its longest part that ends in a site, or 0
	for stack := profile.StackID(1); int(stack) < len(j.stacks); stack++ {
		callers, frame := stacks.Pop(stack)
		cost := j.stacks[stack]
		nearest[stack] = nearest[callers]
		if callers != 0 && nearest[callers] == callers {
			_, caller := stacks.Pop(callers)
			j.countCall(siteOf[caller], frame, cost.Total)
		}
		if s := siteOf[frame]; s != nil {
			nearest[stack] = stack
			j.countInnermost(s, cost)
		}
		for part := nearest[stack]; part != 0 && cost.Self > 0; {
			outer, frame := stacks.Pop(part)
			siteOf[frame].countThrough(stack, cost.Self)
			part = nearest[outer]
		}
	}
	j.result.Cost = j.whole.Cost
}

func (j *job) countCall(caller *site, callee profile.FrameID, weight uint64) {
	frame := &j.profile.Frames[callee]
	for _, t := range caller.calling {
		t.addCall(j.Catalogue.holderOf(frame), weight)
	}
}

// countInnermost takes the cost of a stack that ends in a site.
func (j *job) countInnermost(s *site, cost Cost) {
	for _, t := range s.ending {
		t.Self += cost.Self
		t.Samples += cost.Samples
	}
	for _, depth := range s.depths {
		if depth > 0 {
			line := s.frame.Lines[depth]
			inlined := j.Catalogue.titles[s.frame.Lines[depth-1].Function]
			j.files[line.File].line(line.Line).addCall(inlined, cost.Total)
		}
	}
}

func (s *site) countThrough(stack profile.StackID, weight uint64) {
	for _, t := range s.through {
		if t.lastStack != stack {
			t.lastStack = stack
			t.Total += weight
		}
	}
}
