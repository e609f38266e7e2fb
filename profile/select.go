package profile

import "math"

// Select returns the part of the profile that a filter admits, and leaves the profile as it is.
//
// What lasts for a while is cut to the filter's times: of a sleep from 10 to 50, the times 20 to 30 select a sleep
// from 20 to 30. That holds for lifetimes and for all samples of the wall clock too.
// A span that reaches into those times is kept whole.
func (p *Profile) Select(f Filter) *Profile {
	part := p.clone()
	threads := make([]bool, len(p.Threads))
	for id, thread := range p.Threads {
		threads[id] = f.AdmitsThread(thread)
	}
	part.selectSamples(&f, threads)
	part.selectSpans(&f, threads)
	part.Sleeps = nil
	for _, sleep := range p.Sleeps {
		if threads[sleep.Thread] && f.cut(&sleep) {
			part.Sleeps = append(part.Sleeps, sleep)
		}
	}
	part.Lifetimes = nil
	for _, lifetime := range p.Lifetimes {
		if threads[lifetime.Thread] { // even an empty one tells that the recording shows sleeps
			from, to := f.overlap(lifetime.Start, lifetime.End)
			part.Lifetimes = append(part.Lifetimes, Lifetime{Thread: lifetime.Thread, Start: from, End: max(from, to)})
		}
	}
	return part
}

// selectSamples replaces the events and the samples.
func (p *Profile) selectSamples(f *Filter, threads []bool) {
	const dropped = -1
	events := p.Events
	newIDs := make([]int, len(events))
	p.Events = nil
	for id, event := range events {
		newIDs[id] = dropped
		if f.Admits(event) {
			newIDs[id] = len(p.Events)
			event.Samples = 0
			event.Weight = 0
			p.Events = append(p.Events, event)
		}
	}
	samples := p.Samples
	p.Samples = nil
	for _, s := range samples {
		if newIDs[s.Event] == dropped || !threads[s.Thread] || !f.admitSample(&s, &events[s.Event]) {
			continue
		}
		s.Event = EventID(newIDs[s.Event])
		if f.Event != "" { // the sample that it was read along with is gone
			s.Flags &^= Derived
		}
		_ = p.Events[s.Event].Add(&s) // a part of a sum cannot overflow
		p.Samples = append(p.Samples, s)
	}
}

func (f *Filter) admitSample(s *Sample, event *Event) bool {
	// A pprof file without times has sums at time 0, which are no stretch of time.
	if event.IsWallClock() && (s.Time != 0 || s.Flags&(Asleep|Between) != 0) {
		return f.cut(s)
	}
	return f.AdmitsTime(s.Time)
}

// overlap returns the part of a stretch of time that the filter selects. If there is none, to is not after from.
func (f *Filter) overlap(start, end int64) (from, to int64) {
	if f.To != 0 {
		end = min(end, f.To)
	}
	return max(start, f.From), end
}

// cut shortens a sample that lasts for its Weight to the filter's times, and reports whether any of it is left.
func (f *Filter) cut(s *Sample) bool {
	length := min(s.Weight, uint64(math.MaxInt64-max(s.Time, 0)))
	from, to := f.overlap(s.Time, s.Time+int64(length))
	if to <= from {
		return false
	}
	if from > s.Time && s.Flags&Asleep == 0 { // the observation itself is not selected
		s.Flags |= Between
	}
	s.Time = from
	s.Weight = uint64(to - from)
	return true
}

// OnlyEvent returns the profile without its other events, lifetimes and sleeps. The event becomes number 0.
func (p *Profile) OnlyEvent(event EventID) *Profile {
	only := *p
	only.Events = []Event{p.Events[event]}
	only.Lifetimes = nil
	only.Sleeps = nil
	only.Samples = make([]Sample, 0, min(p.Events[event].Samples, len(p.Samples)))
	for _, s := range p.Samples {
		if s.Event == event {
			s.Event = 0
			s.Flags &^= Derived
			only.Samples = append(only.Samples, s)
		}
	}
	return &only
}
