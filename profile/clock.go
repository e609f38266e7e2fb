package profile

import "slices"

// Nanoseconds is the Unit of an event that is a clock.
const Nanoseconds = "nanoseconds"

// A Lifetime is the time for which a recording shows what a thread did. The thread ran whenever it did not sleep.
type Lifetime struct {
	Thread     ThreadID
	Start, End int64
}

// Interval returns the usual time between a busy thread's samples of an event, in nanoseconds.
func (p *Profile) Interval(event EventID) int64 {
	const enough, usual = 10_000, 1_000_000
	if int(event) >= len(p.Events) {
		return usual
	}
	// A sample of the wall clock may be cut short by a sleep, so its weight does not tell.
	byWeight := p.Events[event].Unit == Nanoseconds && p.Events[event].Name != wallClockName
	var gaps []int64
	last := make([]int64, len(p.Threads))
	for i := 0; i < len(p.Samples) && len(gaps) < enough; i++ {
		s := &p.Samples[i]
		switch {
		case s.Event != event:
		case s.Flags&(Asleep|Between) != 0:
			last[s.Thread] = 0
		case byWeight:
			gaps = append(gaps, int64(s.Weight)/int64(s.Count()))
		default:
			if last[s.Thread] != 0 && s.Time > last[s.Thread] {
				gaps = append(gaps, s.Time-last[s.Thread])
			}
			last[s.Thread] = s.Time
		}
	}
	slices.Sort(gaps)
	if len(gaps) == 0 || gaps[len(gaps)/2] <= 0 {
		return usual
	}
	return gaps[len(gaps)/2]
}
