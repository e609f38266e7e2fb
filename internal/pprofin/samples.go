package pprofin

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// maxSamples keeps a forged count from filling memory.
const maxSamples = 100_000_000

// addSamples takes a leading count of samples to say how many each entry stands for.
func (c *converter) addSamples() error {
	firstColumn := 0
	if types := c.from.SampleType; len(types) > 1 && types[0].Type == "samples" {
		firstColumn = 1
	}
	var values []uint64
	count := func() uint64 {
		if firstColumn > 0 {
			return uint64(max(int64(values[0]), 1))
		}
		return 1
	}
	var total uint64
	for entry := range c.from.samples {
		var sound bool
		if values, sound = appendNumbers(values[:0], entry, sampleValues); !sound || len(values) != len(c.from.SampleType) {
			return errDamaged
		}
		for _, value := range values[firstColumn:] {
			switch {
			case int64(value) < 0:
				return errors.New("a pprof file with negative values, as a difference has: compare the two profiles with stackloom diff")
			case value == 0:
			case count() > maxSamples-total:
				return fmt.Errorf("a pprof file of more than %d million samples", maxSamples/1_000_000)
			default:
				total += count()
			}
		}
	}
	c.Samples = make([]profile.Sample, 0, total)
	columns := c.addEvents(firstColumn)
	for entry := range c.from.samples {
		var s profile.Sample
		depth, sound := c.readStack(&s, entry)
		if !sound || !c.readLabels(&s, entry) {
			return errDamaged
		}
		s.Inferred = uint16(min(int(s.Inferred), depth))
		if values, _ = appendNumbers(values[:0], entry, sampleValues); firstColumn > 0 && values[0] == 0 {
			s.Flags |= profile.Derived
		}
		for event, column := range columns {
			for value, left := values[column], count(); left > 0 && value > 0; left-- {
				s.Event, s.Weight = profile.EventID(event), value/left
				c.Samples, value = append(c.Samples, s), value-value/left
			}
			if values[column] > 0 {
				s.Flags |= profile.Derived
			}
		}
	}
	radix.Sort(c.Samples, func(s *profile.Sample) uint64 { return uint64(s.Time) ^ 1<<63 })
	return nil
}

func (c *converter) readStack(s *profile.Sample, entry []byte) (depth int, sound bool) {
	c.ids, sound = appendNumbers(c.ids[:0], entry, sampleLocations)
	for _, id := range slices.Backward(c.ids) {
		locations, at := c.from.Location, id-1
		if at >= uint64(len(locations)) || locations[at].ID != id { // most writers count from 1
			i, found := slices.BinarySearchFunc(locations, id, func(l *pprof.Location, id uint64) int { return cmp.Compare(l.ID, id) })
			if at = uint64(i); !found {
				return 0, false
			}
		}
		if frame := c.frames[at]; frame == incomplete {
			s.Stop = unwind.CutByRecorder
		} else {
			s.Stack, depth = c.Stacks.Push(s.Stack, frame), depth+1
		}
	}
	return depth, sound
}

func (c *converter) readLabels(s *profile.Sample, entry []byte) bool {
	thread := profile.Thread{Name: "all", Recorder: recording.Pprof}
	for r := (fields{rest: entry}); r.next(); {
		if r.number != sampleLabel {
			continue
		}
		key, text, number, sound := c.from.label(r.bytes)
		if !sound {
			return false
		}
		switch key {
		case "thread":
			thread.Name = cmp.Or(text, thread.Name)
		case "pid":
			thread.PID = int32(number)
		case "tid":
			thread.TID = int32(number)
		case "time":
			s.Time = number
		case "inferred":
			s.Inferred = uint16(number)
		case "asleep":
			if number != 0 {
				s.Flags = profile.Asleep
			}
		case "stop":
			for stop := range unwind.Stop(unwind.StopCount) {
				if stop.String() == text {
					s.Stop = stop
				}
			}
		}
	}
	id, known := c.threads[thread]
	if !known {
		id = profile.ThreadID(len(c.Threads))
		c.threads[thread], c.Threads = id, append(c.Threads, thread)
	}
	s.Thread, s.CPU = id, -1
	return true
}

// addEvents makes an event of each sample type from the given one on, the default first, and returns their columns.
func (c *converter) addEvents(firstColumn int) (columns []int) {
	types := c.from.SampleType
	for column := firstColumn; column < len(types); column++ {
		columns = append(columns, column)
	}
	preferred := slices.IndexFunc(types[firstColumn:], func(t *pprof.ValueType) bool { return t.Type == c.from.DefaultSampleType })
	if c.from.DefaultSampleType == "" {
		preferred = len(columns) - 1
	}
	if preferred > 0 {
		columns = slices.Concat(columns[preferred:preferred+1], columns[:preferred], columns[preferred+1:])
	}
	for _, column := range columns {
		event := profile.Event{Name: types[column].Type, Unit: types[column].Unit}
		if slices.ContainsFunc(c.Events, func(e profile.Event) bool { return e.Name == event.Name }) {
			event.Name += "-" + event.Unit // events of one name are added up
		}
		c.Events = append(c.Events, event)
	}
	return columns
}
