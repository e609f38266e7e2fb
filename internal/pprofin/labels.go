package pprofin

import (
	"math"

	"github.com/stackloom/stackloom/internal/timedpprof"
	"github.com/stackloom/stackloom/profile"
)

// An entry is one of the file's samples, which becomes one of the profile's for each event that it has a value of.
type entry struct {
	profile.Sample
	thread profile.Thread
	// What only a file with times says.
	listedThread int64 // its index in the facts, plus one
	hasFlags     bool
	emptyColumn  int64 // that it belongs to although its value is 0, or 0
}

// readLabels takes the labels that stand for a field of a sample or thread, and keeps the others as they are.
func (c *converter) readLabels(e *entry, encoded []byte) bool {
	e.thread = profile.Thread{Name: "all", Recorder: profile.RecorderPprof}
	e.CPU = -1
	c.labels = c.labels[:0]
	for r := (fields{rest: encoded}); r.next(); {
		if r.number != sampleLabel {
			continue
		}
		label, valid := c.from.label(r.bytes)
		if !valid {
			return false
		}
		if !e.takeText(label) && !e.takeNumber(label) {
			c.labels = append(c.labels, label)
		}
	}
	e.Labels = c.LabelSets.Add(c.labels)
	e.Thread = c.threadOf(e)
	return true
}

func (e *entry) takeText(label profile.Label) bool {
	switch {
	case label.Key == "thread" && label.Text != "":
		e.thread.Name = label.Text
		return true
	case label.Key == "thread":
		return label.Number == 0
	case label.Key == timedpprof.Stop:
		for stop := range profile.Stop(profile.StopCount) {
			if stop.String() == label.Text {
				e.Stop = stop
				return true
			}
		}
	}
	return false
}

func (e *entry) takeNumber(label profile.Label) bool {
	n := label.Number
	switch key := label.Key; {
	case label.Text != "":
		return false
	case key == timedpprof.Time && (label.Unit == "" || label.Unit == profile.Nanoseconds):
		e.Time = n
	case key == timedpprof.Inferred:
		e.Inferred = uint16(n)
	case key == timedpprof.Asleep && n == 1:
		e.Flags |= profile.Asleep
	case key == timedpprof.Flags:
		e.Flags |= profile.Flags(n)
		e.hasFlags = true
	case key == timedpprof.CPU:
		e.CPU = int16(n - 1)
	case key == timedpprof.Repeats && n > 0 && n <= math.MaxUint32:
		e.Repeats = uint32(n)
	case key == timedpprof.Thread:
		e.listedThread = n
	case key == timedpprof.Event:
		e.emptyColumn = n
	default:
		return e.takeThreadNumber(key, n)
	}
	return true
}

func (e *entry) takeThreadNumber(key string, n int64) bool {
	switch {
	case key == "pid" && n == int64(int32(n)):
		e.thread.PID = int32(n)
	case key == "tid" && n == int64(int32(n)):
		e.thread.TID = int32(n)
	case key == timedpprof.Run && n > 0 && n <= profile.MaxRuns:
		e.thread.Run = int(n - 1)
	default:
		return false
	}
	return true
}

func (c *converter) threadOf(e *entry) profile.ThreadID {
	if c.facts != nil && e.listedThread > 0 && e.listedThread <= int64(len(c.facts.Profile.Threads)) {
		return profile.ThreadID(e.listedThread - 1)
	}
	id, known := c.threads[e.thread]
	if !known {
		id = profile.ThreadID(len(c.Threads))
		c.threads[e.thread] = id
		c.Threads = append(c.Threads, e.thread)
	}
	return id
}
