package profile

import (
	"cmp"
	"errors"
	"slices"

	"github.com/stackloom/stackloom/internal/radix"
)

// Frames that only the wall clock has.
const (
	OffCPUName     = "[off CPU]"     // the innermost frame of a sleeping thread
	NotSampledName = "[not sampled]" // the only frame of a thread that ran with no sample near
)

const wallClockName = "wall-clock"

// ErrNoSleeps reports a recording that does not show when its threads left the CPU.
var ErrNoSleeps = errors.New("wall-clock time needs context switches")

const warningNoSleeps = "an input has no context switches, so wall-clock time lacks its time off the CPU"

// WithWallClock returns the profile with the event "wall-clock" in place of its lifetimes and sleeps, and that event.
// Each of its samples stands for the time from its Time on, for as long as its Weight, and together they cover each
// thread's Lifetime once. All of them are Derived.
//
// Say that a thread runs from 0 to 30, is sampled in f at 10, sleeps until 70 and runs until 80. That gives:
//
//	Time  Weight  Stack      Flags
//	0     10      f          Between
//	10    20      f
//	30    40      [off CPU]  Asleep
//	70    10      f          Between
//
// A profile that has the event already is returned as it is.
func (p *Profile) WithWallClock() (*Profile, EventID, error) {
	if id := slices.IndexFunc(p.Events, Event.IsWallClock); id >= 0 {
		return p, EventID(id), nil
	}
	if len(p.Lifetimes) == 0 {
		return nil, 0, ErrNoSleeps
	}
	if d := p.derivation(); d != nil {
		return d.withWallClock()
	}
	return p.addWallClock()
}

// IsWallClock reports whether the event is the one that WithWallClock adds.
func (e Event) IsWallClock() bool { return e.Name == wallClockName && e.Unit == Nanoseconds }

// addWallClock returns a copy with the event. It also takes a profile whose sleeps are not known.
func (p *Profile) addWallClock() (*Profile, EventID, error) {
	with := p.clone()
	event := Event{Name: wallClockName, Unit: Nanoseconds}
	if len(p.Events) > 0 { // a recording may have sleeps, and yet no sample
		event.StackCopy = p.Events[0].StackCopy
	}
	id, err := with.AddEvent(event)
	if err != nil {
		return nil, 0, err
	}
	builder := newWallBuilder(with)
	for _, thread := range p.histories() {
		builder.addThread(thread)
	}
	added := builder.samples
	for i := range added {
		added[i].Event = id
		added[i].Flags |= Derived
		if err := with.Events[id].Add(&added[i]); err != nil {
			return nil, 0, err
		}
	}
	radix.Sort(added, func(s *Sample) uint64 { return radix.Signed(s.Time) })
	with.Samples = slices.Concat(p.Samples, added)
	with.Lifetimes = nil
	with.Sleeps = nil
	if builder.lacksSleeps {
		with.Warnings = append(with.Warnings, warningNoSleeps)
	}
	return with, id, nil
}

// A history is what a profile knows of one thread's time.
type history struct {
	lifetime *Lifetime // nil if its recording shows no sleeps
	running  []*Sample // of one event: the first that the thread has and that is no context switch
	sleeps   []*Sample
}

// histories returns that of each thread, with its samples and sleeps in time order.
func (p *Profile) histories() []history {
	threads := make([]history, len(p.Threads))
	for i := range p.Lifetimes {
		threads[p.Lifetimes[i].Thread].lifetime = &p.Lifetimes[i]
	}
	for i := range p.Sleeps {
		thread := &threads[p.Sleeps[i].Thread]
		thread.sleeps = append(thread.sleeps, &p.Sleeps[i])
	}
	for i := range p.Samples {
		s := &p.Samples[i]
		thread := &threads[s.Thread]
		switch {
		case p.Events[s.Event].Switch:
		case len(thread.running) == 0 || s.Event == thread.running[0].Event:
			thread.running = append(thread.running, s)
		case s.Event < thread.running[0].Event:
			thread.running = append(thread.running[:0], s)
		}
	}
	byTime := func(a, b *Sample) int { return cmp.Compare(a.Time, b.Time) }
	for _, thread := range threads {
		slices.SortStableFunc(thread.running, byTime)
		slices.SortStableFunc(thread.sleeps, byTime)
	}
	return threads
}

// A wallBuilder makes the samples of the wall clock, one thread after another.
type wallBuilder struct {
	profile     *Profile
	offCPU      FrameID
	notSampled  StackID
	intervals   map[EventID]int64
	samples     []Sample
	lacksSleeps bool
}

func newWallBuilder(p *Profile) *wallBuilder {
	return &wallBuilder{
		profile:    p,
		offCPU:     p.addMarkerFrame(OffCPUName),
		notSampled: p.Stacks.Push(0, p.addMarkerFrame(NotSampledName)),
		intervals:  map[EventID]int64{},
	}
}

// addMarkerFrame adds a frame that stands for no code.
func (p *Profile) addMarkerFrame(name string) FrameID {
	line := Line{Function: FunctionID(len(p.Functions))}
	p.Functions = append(p.Functions, Function{Name: name, SystemName: name, Module: NoModule})
	p.Frames = append(p.Frames, Frame{Module: NoModule, Status: NameFound, Lines: []Line{line}})
	return FrameID(len(p.Frames) - 1)
}

func (b *wallBuilder) interval(event EventID) int64 {
	if b.intervals[event] == 0 {
		b.intervals[event] = b.profile.Interval(event)
	}
	return b.intervals[event]
}

// reach returns how much running time a sample may stand for. A thread that faults once and then computes for a
// second did not spend that second where it faulted.
func (b *wallBuilder) reach(s *Sample) int64 {
	const longest = MaxWeight / 4
	if b.profile.Events[s.Event].Unit == Nanoseconds {
		return 2 * int64(min(s.Weight, longest)) // timers are often late
	}
	// The time between other events varies with the code, and while the kernel adjusts their period.
	const least = 10_000_000
	return max(4*min(b.interval(s.Event), longest), least)
}

func (b *wallBuilder) addThread(thread history) {
	if thread.lifetime == nil {
		b.addWithoutSleeps(thread.running)
		return
	}
	walk := threadWalk{
		builder: b,
		thread:  thread.lifetime.Thread,
		now:     thread.lifetime.Start,
		ahead:   thread.running,
	}
	if len(thread.running) > 0 { // the time before the first sample counts for it too
		walk.current = thread.running[0]
		walk.credit = b.reach(walk.current)
	}
	for _, sleep := range thread.sleeps {
		walk.runUntil(sleep.Time)
		walk.sleep(*sleep)
	}
	walk.runUntil(thread.lifetime.End)
}

// addWithoutSleeps adds the time on the CPU of a thread whose sleeps are not known.
func (b *wallBuilder) addWithoutSleeps(running []*Sample) {
	for i, observed := range running {
		s := *observed
		hasTime := s.Time != 0
		// The idle task and threads that have ended have no id, and so no sleeps in any recording.
		if !hasTime || b.profile.Threads[s.Thread].TID > 0 {
			b.lacksSleeps = true
		}
		if b.profile.Events[s.Event].Unit != Nanoseconds {
			if !hasTime {
				continue
			}
			s.Weight = uint64(b.interval(s.Event))
			if i+1 < len(running) {
				s.Weight = min(s.Weight, uint64(running[i+1].Time-s.Time))
			}
		}
		b.samples = append(b.samples, s)
	}
}

// A threadWalk goes through a thread's lifetime, and gives each moment to one sample.
// Running time counts for the latest sample, across sleeps: a thread that runs in bursts is not sampled in each.
type threadWalk struct {
	builder *wallBuilder
	thread  ThreadID
	now     int64
	ahead   []*Sample // that have not been reached
	current *Sample
	credit  int64 // how much more running time may count for current
}

func (w *threadWalk) runUntil(end int64) {
	flags := Between
	for len(w.ahead) > 0 && w.ahead[0].Time < end {
		next := w.ahead[0]
		w.ahead = w.ahead[1:]
		w.run(next.Time, flags)
		w.current = next
		w.credit = w.builder.reach(next)
		flags = 0
	}
	w.run(end, flags)
}

// run gives the time until end to the current sample, as far as that reaches.
func (w *threadWalk) run(end int64, flags Flags) {
	if length := min(end-w.now, w.credit); end > w.now && length > 0 {
		s := *w.current
		s.Flags |= flags
		w.credit -= length
		w.cover(s, w.now+length)
	}
	rest := Sample{Thread: w.thread, Stack: w.builder.notSampled, CPU: -1, Stop: NoCallGraph, Flags: Between}
	w.cover(rest, end)
}

func (w *threadWalk) sleep(s Sample) {
	s.Stack = w.builder.profile.Stacks.Push(s.Stack, w.builder.offCPU)
	w.cover(s, s.End())
}

// cover adds a sample that lasts from now until end.
func (w *threadWalk) cover(s Sample, end int64) {
	if end <= w.now {
		return
	}
	s.Time = w.now
	s.Weight = uint64(end - w.now)
	w.builder.samples = append(w.builder.samples, s)
	w.now = end
}
