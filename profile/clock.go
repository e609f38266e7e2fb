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
	isClock := p.Events[event].Unit == Nanoseconds
	isWallClock := p.Events[event].IsWallClock()
	var gaps []int64
	last := make([]*Sample, len(p.Threads))
	for i := 0; i < len(p.Samples) && len(gaps) < enough; i++ {
		s := &p.Samples[i]
		if s.Event != event {
			continue
		}
		before := last[s.Thread]
		last[s.Thread] = s
		switch {
		case s.Flags&(Asleep|Between) != 0:
			last[s.Thread] = nil
		case isWallClock:
			if before != nil { // otherwise a sleep may have cut it short
				gaps = append(gaps, int64(before.Weight))
			}
		case isClock:
			gaps = append(gaps, int64(s.Weight)/int64(s.Count()))
		case before != nil && s.Time > before.Time:
			gaps = append(gaps, s.Time-before.Time)
		}
	}
	slices.Sort(gaps)
	if len(gaps) == 0 || gaps[len(gaps)/2] <= 0 {
		return usual
	}
	return gaps[len(gaps)/2]
}
