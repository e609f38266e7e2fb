package export

import (
	"github.com/stackloom/stackloom/internal/timedpprof"
	"github.com/stackloom/stackloom/profile"
)

const fieldLabel = 3 // of a sample

func (e *pprofEncoder) appendLabel(m message, l profile.Label) message {
	return m.numbers(fieldLabel, e.intern(l.Key), e.intern(l.Text), uint64(l.Number), e.intern(l.Unit))
}

// addLabels encodes the labels of each thread and of each label set, which many samples share.
func (e *pprofEncoder) addLabels(variant pprofVariant) {
	hasRuns := e.RunCount() > 1
	for id, t := range e.Threads {
		m := e.appendLabel(nil, profile.Label{Key: "thread", Text: t.Name})
		m = e.appendLabel(m, profile.Label{Key: "pid", Number: int64(t.PID), Unit: "pid"})
		m = e.appendLabel(m, profile.Label{Key: "tid", Number: int64(t.TID), Unit: "tid"})
		if hasRuns {
			m = e.appendLabel(m, profile.Label{Key: timedpprof.Run, Number: int64(t.Run) + 1})
		}
		if variant == withTimes {
			m = e.appendLabel(m, profile.Label{Key: timedpprof.Thread, Number: int64(id) + 1})
		}
		e.threadLabels = append(e.threadLabels, m)
	}
	e.ownLabels = make([]message, e.LabelSets.Len())
	for id := range e.ownLabels {
		for _, label := range e.LabelSets.Get(profile.LabelSetID(id)) {
			e.ownLabels[id] = e.appendLabel(e.ownLabels[id], label)
		}
	}
	if variant == withTimes {
		e.timed = e.newTimedLabels()
	}
}

// timedLabels has the ids of the strings that the further labels of a file with times need.
type timedLabels struct {
	time, nanoseconds, stop, inferred, asleep uint64
	flags, cpu, repeats, event                uint64
	stopNames                                 [profile.StopCount]uint64
}

func (e *pprofEncoder) newTimedLabels() *timedLabels {
	t := &timedLabels{
		time:        e.intern(timedpprof.Time),
		nanoseconds: e.intern(profile.Nanoseconds),
		stop:        e.intern(timedpprof.Stop),
		inferred:    e.intern(timedpprof.Inferred),
		asleep:      e.intern(timedpprof.Asleep),
		flags:       e.intern(timedpprof.Flags),
		cpu:         e.intern(timedpprof.CPU),
		repeats:     e.intern(timedpprof.Repeats),
		event:       e.intern(timedpprof.Event),
	}
	for stop := range profile.Stop(profile.StopCount) {
		t.stopNames[stop] = e.intern(stop.String())
	}
	return t
}

func (t *timedLabels) appendLabels(m message, s *profile.Sample) message {
	m = m.numbers(fieldLabel, t.time, 0, uint64(s.Time), t.nanoseconds)
	if s.Stop != profile.Complete {
		m = m.numbers(fieldLabel, t.stop, t.stopNames[s.Stop])
	}
	m = appendNumericLabel(m, t.inferred, uint64(s.Inferred))
	m = appendNumericLabel(m, t.cpu, uint64(max(int(s.CPU)+1, 0)))
	if s.Flags&profile.Asleep != 0 {
		m = appendNumericLabel(m, t.asleep, 1)
	}
	if s.Flags&^(profile.Asleep|profile.Derived) != 0 {
		m = appendNumericLabel(m, t.flags, uint64(s.Flags))
	}
	if s.Flags&profile.Derived != 0 {
		m = appendNumericLabel(m, t.repeats, uint64(s.Repeats))
	}
	if s.Weight == 0 {
		m = appendNumericLabel(m, t.event, uint64(s.Event)+1)
	}
	return m
}

// appendNumericLabel adds a label unless its value is 0.
func appendNumericLabel(m message, key, value uint64) message {
	if value == 0 {
		return m
	}
	return m.numbers(fieldLabel, key, 0, value)
}
