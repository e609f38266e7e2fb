package sequence

import (
	"maps"
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A sleep is a time that a thread spent off the CPU.
type sleep struct {
	thread     profile.ThreadID
	start, end int64
	sample     int // the index of the one that was taken as the thread left, or noSample
}

const noSample = -1

// A sleepTracker notes how long the threads of one recording live, and when they leave the CPU and come back.
// Switch records tell that exactly. A sample of a switch event adds the stack, and without such records the
// thread's next sample ends the sleep. It is told of all times, as a sleep may reach into those that are selected.
type sleepTracker struct {
	firstThread profile.ThreadID   // of this recording
	lifetimes   []profile.Lifetime // by thread, from firstThread on
	sleeps      []sleep
	first, last int64 // the times between which the recording has samples or switches

	hasSwitches bool // records or samples
	exact       bool // it has switch records

	// By tid, which outlasts a change of name.
	current  map[int32]profile.ThreadID
	since    map[int32]int64 // when it started or got its name, if that is known
	sleeping map[int32]sleep
	exited   map[int32]bool
}

func newSleepTracker(p *profile.Profile) *sleepTracker {
	return &sleepTracker{
		firstThread: profile.ThreadID(len(p.Threads)),
		current:     map[int32]profile.ThreadID{},
		since:       map[int32]int64{},
		sleeping:    map[int32]sleep{},
		exited:      map[int32]bool{},
	}
}

// tick takes the time of each sample and switch, those of threads that are left out included.
func (t *sleepTracker) tick(time int64) {
	if t.first == 0 {
		t.first = time
	}
	t.last = max(t.last, time)
}

func (t *sleepTracker) isNew(thread profile.ThreadID) bool {
	return int(thread-t.firstThread) == len(t.lifetimes)
}

// seen notes that a thread is alive. It must be called for each thread that is added to the profile.
func (t *sleepTracker) seen(tid int32, thread profile.ThreadID, time int64) {
	if t.isNew(thread) {
		start := time
		if since, known := t.since[tid]; known {
			start = min(max(since, t.first), time)
		}
		t.lifetimes = append(t.lifetimes, profile.Lifetime{Thread: thread, Start: start, End: time})
		t.current[tid] = thread
	}
	t.extend(thread, time)
}

func (t *sleepTracker) extend(thread profile.ThreadID, time int64) {
	lifetime := &t.lifetimes[thread-t.firstThread]
	lifetime.End = max(lifetime.End, time)
}

// started notes a new thread, which may have the tid of one that has ended.
func (t *sleepTracker) started(tid int32, time int64) {
	delete(t.current, tid)
	delete(t.sleeping, tid)
	delete(t.exited, tid)
	t.since[tid] = time
}

// renamed ends a thread's entry in the profile. Its next one begins at the same time, or after the current sleep.
func (t *sleepTracker) renamed(tid int32, time int64) {
	if thread, known := t.current[tid]; known {
		t.extend(thread, time)
	}
	delete(t.current, tid)
	delete(t.exited, tid)
	t.since[tid] = time
}

func (t *sleepTracker) ended(tid int32, time int64) {
	t.wake(tid, time)
	if thread, known := t.current[tid]; known {
		t.extend(thread, time)
	}
	t.exited[tid] = true
}

// sampled takes a sample of any event. That of a switch event is to be passed to left next.
func (t *sleepTracker) sampled(tid int32, thread profile.ThreadID, time int64) {
	if len(t.sleeping) > 0 && !t.exact {
		t.wake(tid, time)
	}
	t.seen(tid, thread, time)
}

// left notes that a thread leaves the CPU, by a sample or, with noSample, by a switch record.
func (t *sleepTracker) left(tid int32, thread profile.ThreadID, time int64, sample int) {
	t.seen(tid, thread, time)
	if tid <= 0 { // the idle task has one id on all cores, and a thread that has ended has none
		return
	}
	if before, asleep := t.sleeping[tid]; asleep && sample == noSample {
		sample = before.sample // it came just before its switch record
	}
	t.sleeping[tid] = sleep{thread: thread, start: time, sample: sample}
}

// returned notes a switch record of a thread that comes onto a CPU. It is to be passed to wake first.
func (t *sleepTracker) returned(tid int32, thread profile.ThreadID, time int64) {
	isNew := t.isNew(thread)
	if _, known := t.since[tid]; isNew && !known {
		t.since[tid] = t.first // it was asleep when the recording began
	}
	t.seen(tid, thread, time)
	if start := t.lifetimes[thread-t.firstThread].Start; isNew && tid > 0 && start < time {
		t.sleeps = append(t.sleeps, sleep{thread: thread, start: start, end: time, sample: noSample})
	}
}

// wake ends a thread's sleep, if it has one.
func (t *sleepTracker) wake(tid int32, time int64) {
	s, asleep := t.sleeping[tid]
	if !asleep {
		return
	}
	delete(t.sleeping, tid)
	if time > s.start {
		s.end = time
		t.sleeps = append(t.sleeps, s)
		t.extend(s.thread, time)
		t.since[tid] = time
	}
}

// finish adds the lifetimes to the profile, and returns the sleeps. Those that have not ended last to the end.
func (t *sleepTracker) finish(p *profile.Profile) []sleep {
	if !t.hasSwitches {
		return nil
	}
	for _, tid := range slices.Sorted(maps.Keys(t.sleeping)) {
		if !t.exited[tid] {
			t.wake(tid, t.last)
		}
	}
	for _, lifetime := range t.lifetimes {
		if p.Threads[lifetime.Thread].TID > 0 {
			p.Lifetimes = append(p.Lifetimes, lifetime)
		}
	}
	return t.sleeps
}

// addSleeps adds sleeps to the profile, once the stacks of their samples are final.
func addSleeps(p *profile.Profile, sleeps []sleep) {
	p.Sleeps = slices.Grow(p.Sleeps, len(sleeps))
	for _, sleep := range sleeps {
		s := profile.Sample{Thread: sleep.thread, CPU: -1, Stop: profile.NoCallGraph}
		if sleep.sample != noSample {
			s = p.Samples[sleep.sample]
		}
		s.Time = sleep.start
		s.Weight = uint64(sleep.end - sleep.start)
		s.Event = 0
		s.Flags |= profile.Asleep
		p.Sleeps = append(p.Sleeps, s)
	}
}
