package profile

import (
	"cmp"
	"errors"
	"slices"

	"github.com/stackloom/stackloom/symbol"
	"github.com/stackloom/stackloom/unwind"
)

// A Lifetime is the time for which a recording shows what a thread did. The thread ran whenever it did not sleep.
type Lifetime struct {
	Thread     ThreadID
	Start, End int64
}

// A Sleep is a time that a thread spent off the CPU.
type Sleep struct {
	Thread     ThreadID
	Start, End int64
	Sample     int // that was taken as it left, or -1
}

// OffCPUName is the innermost frame of a sleeping thread.
const OffCPUName = "[off CPU]"

const wallClockName = "wall-clock"

// Interval returns the usual time between a busy thread's samples of an event, in nanoseconds.
func (p *Profile) Interval(event EventID) int64 {
	const enough, usual = 10_000, 1_000_000
	var gaps []int64
	last := make([]int64, len(p.Threads))
	for i := 0; i < len(p.Samples) && len(gaps) < enough; i++ {
		switch s := &p.Samples[i]; {
		case s.Event != event || s.Flags&Asleep != 0:
		case p.Events[event].Unit == "nanoseconds":
			gaps = append(gaps, int64(s.Weight))
		case last[s.Thread] != 0 && s.Time > last[s.Thread]:
			gaps = append(gaps, s.Time-last[s.Thread])
			fallthrough
		default:
			last[s.Thread] = s.Time
		}
	}
	if slices.Sort(gaps); len(gaps) == 0 || gaps[len(gaps)/2] <= 0 {
		return usual
	}
	return gaps[len(gaps)/2]
}

// ErrNoSleeps reports a recording that does not show when its threads left the CPU.
var ErrNoSleeps = errors.New("wall-clock time needs context switches: record with -e cpu-clock -e context-switches/period=1/ --switch-events")

// WallClock returns the event "wall-clock", and adds it if need be. It has the samples of the first event that is no context
// switch, weighed by their time, and an Asleep sample for each sleep. All of them are Derived.
func (p *Profile) WallClock() (EventID, error) {
	if known := slices.IndexFunc(p.Events, func(e Event) bool { return e.Name == wallClockName }); known >= 0 {
		return EventID(known), nil
	}
	if len(p.Sleeps) == 0 {
		return 0, ErrNoSleeps
	}
	id, first := EventID(len(p.Events)), len(p.Samples)
	if running := slices.IndexFunc(p.Events, func(e Event) bool { return !e.Switch }); running >= 0 {
		interval := uint64(p.Interval(EventID(running)))
		for _, s := range p.Samples[:first] {
			if int(s.Event) == running {
				if p.Events[running].Unit != "nanoseconds" {
					s.Weight = interval
				}
				p.Samples = append(p.Samples, s)
			}
		}
	}
	p.Functions = append(p.Functions, Function{Name: OffCPUName, SystemName: OffCPUName, Module: NoModule})
	p.Frames = append(p.Frames, Frame{Module: NoModule, Status: symbol.OK, Lines: []Line{{Function: FunctionID(len(p.Functions) - 1)}}})
	for _, sleep := range p.Sleeps {
		s := Sample{Thread: sleep.Thread, CPU: -1, Stop: unwind.NoCallGraph}
		if sleep.Sample >= 0 {
			s = p.Samples[sleep.Sample]
		}
		s.Time, s.Weight, s.Flags, s.Stack = sleep.Start, uint64(sleep.End-sleep.Start), s.Flags|Asleep, p.Stacks.Push(s.Stack, FrameID(len(p.Frames)-1))
		p.Samples = append(p.Samples, s)
	}
	event, added := Event{Name: wallClockName, Unit: "nanoseconds", Samples: len(p.Samples) - first}, p.Samples[first:]
	if id > 0 { // a recording may have sleeps, and yet no sample
		event.StackCopy = p.Events[0].StackCopy
	}
	for i := range added {
		added[i].Event, added[i].Flags, event.Weight = id, added[i].Flags|Derived, event.Weight+added[i].Weight
	}
	slices.SortStableFunc(added, func(a, b Sample) int { return cmp.Compare(a.Time, b.Time) })
	p.Events = append(p.Events, event)
	return id, nil
}

// KeepEvent drops all other events, and the sleeps.
func (p *Profile) KeepEvent(event EventID) {
	p.Samples = slices.DeleteFunc(p.Samples, func(s Sample) bool { return s.Event != event })
	for i := range p.Samples {
		p.Samples[i].Event, p.Samples[i].Flags = 0, p.Samples[i].Flags&^Derived
	}
	p.Events, p.Sleeps = p.Events[event:event+1], nil
}
