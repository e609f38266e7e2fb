package pprofin

import (
	"cmp"
	"errors"
	"math"
	"math/bits"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/profile"
)

// A sample holds a count of up to maxCount, so a larger one takes several. maxTotalCount keeps those few.
const (
	maxCount      = math.MaxUint32 + 1
	maxTotalCount = 1 << 48
)

var (
	errTooManySamples = errors.New("a pprof file of more than 2^48 samples")
	errNegative       = errors.New("a pprof file with negative values, as a difference has: " +
		"compare the two profiles with stackloom diff")
)

// A column is one of the values that each entry of the file has.
type column struct {
	index int
	event profile.EventID
	scale scale
}

// hasCounts reports whether the first value of each entry says how many samples it stands for.
func (f *file) hasCounts() bool { return f.SampleType[0].Type == "samples" }

// addEvents makes an event of each sample type, the default first. A count of samples is one only if it is alone.
func (c *converter) addEvents() (columns []column, err error) {
	types := c.from.SampleType
	for index, t := range types {
		if index > 0 || len(types) == 1 || !c.from.hasCounts() {
			columns = append(columns, column{index: index, scale: scaleOf(t.Unit)})
		}
	}
	preferred := len(columns) - 1
	if name := c.from.DefaultSampleType; name != "" {
		preferred = slices.IndexFunc(columns, func(c column) bool { return types[c.index].Type == name })
	}
	if preferred > 0 {
		columns = slices.Concat(columns[preferred:preferred+1], columns[:preferred], columns[preferred+1:])
	}
	for i := range columns {
		event := c.describedEvent(types[columns[i].index].Type, columns[i].scale.unit)
		for slices.ContainsFunc(c.Events, func(e profile.Event) bool { return e.Name == event.Name }) {
			event.Name += "-" + event.Unit // two columns are never added up
		}
		columns[i].event, err = c.AddEvent(event)
		if err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// describedEvent returns an event with all that the file says of it.
func (c *converter) describedEvent(name, unit string) profile.Event {
	if c.facts != nil {
		for _, event := range c.facts.Profile.Events {
			if event.Name == name && event.Unit == unit {
				return event
			}
		}
	}
	event := profile.Event{Name: name, Unit: unit}
	if t := c.from.PeriodType; t != nil && t.Type == name && c.from.Period > 0 {
		if scale := scaleOf(t.Unit); scale.unit == unit {
			event.Sampling.Period = scale.apply(uint64(c.from.Period))
		}
	}
	return event
}

func (c *converter) addSamples() error {
	columns, err := c.addEvents()
	if err != nil {
		return err
	}
	c.Samples = make([]profile.Sample, 0, c.from.sampleCount)
	var values []uint64
	for encoded := range c.from.samples {
		var valid bool
		values, valid = appendNumbers(values[:0], encoded, sampleValues)
		if !valid || len(values) != len(c.from.SampleType) {
			return errDamaged
		}
		if slices.Max(values) > math.MaxInt64 {
			return errNegative
		}
		var e entry
		depth, valid := c.readStack(&e.Sample, encoded)
		if !valid || !c.readLabels(&e, encoded) {
			return errDamaged
		}
		e.Inferred = uint16(min(int(e.Inferred), depth))
		if err := c.addEntry(&e, values, columns); err != nil {
			return err
		}
	}
	radix.Sort(c.Samples, func(s *profile.Sample) uint64 { return radix.Signed(s.Time) })
	return nil
}

func (c *converter) addEntry(e *entry, values []uint64, columns []column) error {
	count := uint64(e.Repeats) + 1
	switch {
	case !c.from.hasCounts():
	case values[0] > 0:
		count = values[0]
	case !e.hasFlags:
		e.Flags |= profile.Derived
	}
	for _, column := range columns {
		value := values[column.index]
		if value == 0 && (e.emptyColumn == 0 || e.emptyColumn != int64(column.index)) {
			continue
		}
		e.Event = column.event
		if err := c.addCounted(e.Sample, count, column.scale.apply(value)); err != nil {
			return err
		}
		e.Flags |= profile.Derived
	}
	return nil
}

// addCounted adds a sample that stands for count observations, which have the weight together.
func (c *converter) addCounted(s profile.Sample, count, weight uint64) error {
	if count > maxTotalCount-c.totalCount {
		return errTooManySamples
	}
	c.totalCount += count
	for count > 0 {
		part := min(count, maxCount)
		high, low := bits.Mul64(weight, part)
		s.Weight, _ = bits.Div64(high, low, count)
		s.Repeats = uint32(part - 1)
		if err := c.Events[s.Event].Add(&s); err != nil {
			return err
		}
		c.Samples = append(c.Samples, s)
		count -= part
		weight -= s.Weight
	}
	return nil
}

func (c *converter) readStack(s *profile.Sample, encoded []byte) (depth int, valid bool) {
	c.ids, valid = appendNumbers(c.ids[:0], encoded, sampleLocations)
	for _, id := range slices.Backward(c.ids) {
		at, found := c.from.findLocation(id)
		switch {
		case !found:
			return 0, false
		case c.frames[at] == incomplete:
			s.Stop = profile.CutByRecorder
		default:
			s.Stack = c.Stacks.Push(s.Stack, c.frames[at])
			depth++
		}
	}
	return depth, valid
}

// findLocation returns the index of a location, once they are sorted by id.
func (f *file) findLocation(id uint64) (index int, found bool) {
	if at := id - 1; at < uint64(len(f.Location)) && f.Location[at].ID == id { // most writers count from 1
		return int(at), true
	}
	byID := func(l *pprof.Location, id uint64) int { return cmp.Compare(l.ID, id) }
	return slices.BinarySearchFunc(f.Location, id, byID)
}
