package pipeline

import "github.com/stackloom/stackloom/profile"

// A sleepTracker notes when threads leave the CPU and come back. Switch records tell both exactly.
// A sample of a switch event adds the stack, and without such records the thread's next sample ends the sleep.
type sleepTracker struct {
	profile  *profile.Profile
	sleeping map[int32]profile.Sleep // by tid
	exact    bool
}

func (t *sleepTracker) leave(tid int32, thread profile.ThreadID, time int64, sample int) {
	if t.sleeping == nil {
		t.sleeping = map[int32]profile.Sleep{}
	}
	if before, ok := t.sleeping[tid]; ok && sample < 0 { // the sample came just before its switch record
		sample = before.Sample
	}
	t.sleeping[tid] = profile.Sleep{Thread: thread, Start: time, Sample: sample}
}

func (t *sleepTracker) resume(tid int32, time int64) {
	if sleep, ok := t.sleeping[tid]; ok && time > sleep.Start {
		sleep.End = time
		t.profile.Sleeps = append(t.profile.Sleeps, sleep)
	}
	delete(t.sleeping, tid)
}

// sampled takes the profile's nth sample.
func (t *sleepTracker) sampled(tid int32, s *profile.Sample, n int) {
	if len(t.sleeping) > 0 && !t.exact {
		t.resume(tid, s.Time)
	}
	if t.profile.Events[s.Event].Switch {
		t.leave(tid, s.Thread, s.Time, n)
	}
}
