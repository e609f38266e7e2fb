package profile

import (
	"slices"
	"strings"
)

// A Filter selects samples. The zero value selects all; each field that is set narrows it.
type Filter struct {
	Event      string // with or without its modifiers, so "cycles" selects "cycles:u"
	PIDs, TIDs []int32
	Comms      []string // thread names
	From, To   int64    // nanoseconds on the recording's clock, [From, To); a To of 0 is the end
}

// AdmitsAll reports whether no field is set.
func (f *Filter) AdmitsAll() bool {
	return f.Event == "" && len(f.PIDs)+len(f.TIDs)+len(f.Comms) == 0 && f.From == 0 && f.To == 0
}

// AdmitsEvent reports whether the filter selects the event of that name.
func (f *Filter) AdmitsEvent(name string) bool {
	const perfModifiers = "ukhigpsdweb"
	name = usualEventName(name)
	wanted := usualEventName(f.Event)
	if wanted == "" || name == wanted {
		return true
	}
	modifiers, found := strings.CutPrefix(name, wanted+":")
	return found && strings.Trim(modifiers, perfModifiers) == ""
}

// usualEventName gives the spellings of one event one name.
func usualEventName(name string) string {
	return strings.Replace(strings.ToLower(name), "cpu-cycles", "cycles", 1)
}

// Admits reports whether the filter selects an event, by its name or by the one that AddEvent may give it.
func (f *Filter) Admits(e Event) bool {
	return f.AdmitsEvent(e.Name) || f.AdmitsEvent(e.nameWithUnit())
}

// AdmitsThread reports whether the filter selects the thread.
func (f *Filter) AdmitsThread(t Thread) bool {
	return admits(f.PIDs, t.PID) && admits(f.TIDs, t.TID) && admits(f.Comms, t.Name)
}

// AdmitsTime reports whether the filter selects the time.
func (f *Filter) AdmitsTime(time int64) bool { return time >= f.From && (f.To == 0 || time < f.To) }

func admits[T comparable](wanted []T, value T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

// A Measure says what samples count for.
type Measure struct {
	Event EventID // only its samples count
	Count bool    // each observation counts as 1, not by its period
}

// Of returns what a sample counts for.
func (m Measure) Of(s *Sample) uint64 {
	switch {
	case s.Event != m.Event:
		return 0
	case m.Count:
		return uint64(s.Count())
	}
	return s.Weight
}
