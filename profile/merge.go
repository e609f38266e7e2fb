package profile

import "slices"

// clone returns a copy whose tables can be added to. It shares their entries, except for the events.
func (p *Profile) clone() *Profile {
	c := *p
	c.Inputs = slices.Clip(p.Inputs)
	c.Events = slices.Clone(p.Events)
	c.Threads = slices.Clip(p.Threads)
	c.Modules = slices.Clip(p.Modules)
	c.Functions = slices.Clip(p.Functions)
	c.Frames = slices.Clip(p.Frames)
	c.Stacks = p.Stacks.Clone()
	c.LabelSets = p.LabelSets.Clone()
	c.Samples = slices.Clip(p.Samples)
	c.Lifetimes = slices.Clip(p.Lifetimes)
	c.Sleeps = slices.Clip(p.Sleeps)
	c.LossTimes = slices.Clip(p.LossTimes)
	c.Warnings = slices.Clip(p.Warnings)
	c.clipSpans()
	return &c
}

// Merge returns a profile of all samples of the given ones, which it leaves as they are and shares no table with.
//
// Events of one name and unit become one, so "cpu" with 2 s and "cpu" with 3 s give "cpu" with 5 s. If that would
// overflow, Merge fails. If one profile has the wall clock, the time of the others is added to it.
// Each input keeps its own host and start. Runs stay apart, and are numbered in the order of the profiles.
func Merge(profiles ...*Profile) (*Profile, error) {
	hasWallClock := func(p *Profile) bool { return slices.ContainsFunc(p.Events, Event.IsWallClock) }
	needsWallClock := slices.ContainsFunc(profiles, hasWallClock)
	isUnfocused := func(p *Profile) bool { return !p.Focused }
	merged := &Profile{Focused: len(profiles) > 0 && !slices.ContainsFunc(profiles, isUnfocused)}
	for _, p := range profiles {
		isEmpty := len(p.Samples) == 0 && len(p.Lifetimes) == 0
		if needsWallClock && !hasWallClock(p) && !isEmpty {
			var err error
			if p, _, err = p.addWallClock(); err != nil {
				return nil, err
			}
		}
		if err := merged.add(p); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// A renumbering turns the ids of one profile into those of the profile that it is added to.
type renumbering struct {
	firstThread ThreadID
	stacks      []StackID
	labelSets   []LabelSetID
}

func (r *renumbering) apply(s Sample) Sample {
	s.Thread += r.firstThread
	s.Stack = r.stacks[s.Stack]
	s.Labels = r.labelSets[s.Labels]
	return s
}

func (p *Profile) add(from *Profile) error {
	ids := renumbering{
		firstThread: ThreadID(len(p.Threads)),
		stacks:      p.addStacks(from),
		labelSets:   make([]LabelSetID, from.LabelSets.Len()),
	}
	for id := range ids.labelSets {
		ids.labelSets[id] = p.LabelSets.Add(from.LabelSets.Get(LabelSetID(id)))
	}
	firstRun := p.RunCount()
	for _, thread := range from.Threads {
		thread.Run += firstRun
		p.Threads = append(p.Threads, thread)
	}
	for _, lifetime := range from.Lifetimes {
		lifetime.Thread += ids.firstThread
		p.Lifetimes = append(p.Lifetimes, lifetime)
	}
	for _, sleep := range from.Sleeps {
		p.Sleeps = append(p.Sleeps, ids.apply(sleep))
	}
	p.addSpans(from, func(id ThreadID) ThreadID { return ids.firstThread + id })
	if err := p.addSamples(from, &ids); err != nil {
		return err
	}
	return p.addFacts(from)
}

// addFacts adds what holds for the other profile as a whole.
func (p *Profile) addFacts(from *Profile) error {
	if p.Lost+from.Lost < p.Lost || p.Throttled+from.Throttled < p.Throttled {
		return ErrLossOverflow
	}
	p.Inputs = append(p.Inputs, from.Inputs...)
	p.Lost += from.Lost
	p.Throttled += from.Throttled
	p.LossTimes = append(p.LossTimes, from.LossTimes...)
	for _, warning := range from.Warnings {
		if warning != warningNoSleeps || !slices.Contains(p.Warnings, warning) {
			p.Warnings = append(p.Warnings, warning)
		}
	}
	return nil
}

func (p *Profile) addSamples(from *Profile, ids *renumbering) (err error) {
	events := make([]EventID, len(from.Events))
	for id, event := range from.Events {
		if events[id], err = p.AddEvent(event); err != nil {
			return err
		}
	}
	p.Samples = slices.Grow(p.Samples, len(from.Samples))
	for _, s := range from.Samples {
		s = ids.apply(s)
		s.Event = events[s.Event]
		if err := p.Events[s.Event].Add(&s); err != nil {
			return err
		}
		p.Samples = append(p.Samples, s)
	}
	return nil
}

// addStacks adds the other profile's stacks with all that they refer to, and returns their new ids.
func (p *Profile) addStacks(from *Profile) []StackID {
	firstFrame := FrameID(len(p.Frames))
	p.addFrames(from)
	stacks := make([]StackID, from.Stacks.Len())
	for id := 1; id < len(stacks); id++ {
		callers, frame := from.Stacks.Pop(StackID(id))
		stacks[id] = p.Stacks.Push(stacks[callers], firstFrame+frame)
	}
	return stacks
}

func (p *Profile) addFrames(from *Profile) {
	firstModule := ModuleID(len(p.Modules))
	moved := func(id ModuleID) ModuleID {
		if id == NoModule {
			return id
		}
		return firstModule + id
	}
	p.Modules = append(p.Modules, from.Modules...)

	firstFunction := FunctionID(len(p.Functions))
	p.Functions = slices.Grow(p.Functions, len(from.Functions))
	for _, function := range from.Functions {
		function.Module = moved(function.Module)
		p.Functions = append(p.Functions, function)
	}

	p.Frames = slices.Grow(p.Frames, len(from.Frames))
	for _, frame := range from.Frames {
		frame.Module = moved(frame.Module)
		frame.Lines = slices.Clone(frame.Lines)
		for i := range frame.Lines {
			frame.Lines[i].Function += firstFunction
		}
		p.Frames = append(p.Frames, frame)
	}
}
