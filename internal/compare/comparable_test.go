package compare

import (
	"strings"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

func TestOnlyLikeIsComparedWithLike(t *testing.T) {
	clock := func(name string, period uint64) profile.Event {
		return profile.Event{Name: name, Unit: profile.Nanoseconds, Samples: 10, Weight: 10 * period}
	}
	counter := func(name string) profile.Event { return profile.Event{Name: name, Unit: "count"} }
	for _, c := range []struct {
		before, after profile.Event
		count         bool
		refusal       string
	}{
		{before: clock("cpu-clock", 1000), after: clock("task-clock:pppH", 250)},
		{before: counter("cycles:u"), after: counter("cycles:uP")},
		{before: counter("cycles"), after: counter("cycles:uk")},
		{before: counter("cycles"), after: counter("instructions"), count: true},
		{before: clock("cpu-clock", 1001), after: clock("cpu", 1000), count: true},
		{before: clock("cpu-clock", 1000), after: clock("cpu-clock:u", 1000), refusal: "user code only"},
		{before: counter("cycles:k"), after: counter("cycles"), count: true, refusal: "kernel code only"},
		{before: counter("sched:sched_switch"), after: counter("sched:sched_wakeup"), refusal: "--event"},
		{before: clock("cpu-clock", 1000), after: clock("cpu-clock", 250), count: true, refusal: "different rates"},
	} {
		of := func(e profile.Event) *profile.Profile {
			return &profile.Profile{Events: []profile.Event{e}, Samples: make([]profile.Sample, 1)}
		}
		err := Comparable(of(c.before), of(c.after), Options{Count: c.count})
		if (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s and %s: got %v, want %q", c.before.Name, c.after.Name, err, c.refusal)
		}
	}
}
