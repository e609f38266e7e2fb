package profile

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// MaxWeight is the most that an event's weights may add up to, as pprof files and durations hold no more.
// So no sum over some of its samples can overflow either.
const MaxWeight = math.MaxInt64

// ErrLossOverflow reports counts of lost records that are too large to add.
var ErrLossOverflow = errors.New("the counts of lost records add up to 2^64 or more, which no total can hold")

// Add adds a sample to the event's totals. It fails, and changes nothing, if they would overflow.
func (e *Event) Add(s *Sample) error {
	if s.Weight > MaxWeight-e.Weight || s.Count() > math.MaxInt-e.Samples {
		return e.overflow()
	}
	e.Samples += s.Count()
	e.Weight += s.Weight
	return nil
}

func (e *Event) overflow() error {
	return fmt.Errorf("the values of %q add up to 2^63 or more, which no total can hold", e.Name)
}

func (e *Event) nameWithUnit() string { return e.Name + "-" + e.Unit }

// AddEvent returns the event that the samples of another input's event are added to, which is new unless one has
// the same name and unit. If only the name is taken, the unit becomes a part of the new one's, as in "memory-bytes".
// It is a step in building a profile, and so changes it.
func (p *Profile) AddEvent(event Event) (EventID, error) {
	for {
		id := slices.IndexFunc(p.Events, func(e Event) bool { return e.Name == event.Name })
		if id < 0 {
			break
		}
		if p.Events[id].Unit == event.Unit {
			if p.Events[id].Sampling != event.Sampling {
				p.Events[id].Sampling = Sampling{}
			}
			return EventID(id), nil
		}
		event.Name = event.nameWithUnit()
	}
	if len(p.Events) > math.MaxUint16 {
		return 0, fmt.Errorf("more than %d events", len(p.Events))
	}
	event.Samples = 0
	event.Weight = 0
	p.Events = append(p.Events, event)
	return EventID(len(p.Events) - 1), nil
}
