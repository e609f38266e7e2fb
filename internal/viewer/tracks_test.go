package viewer

import (
	"fmt"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

func TestASampleCountsForAllThatItStandsFor(t *testing.T) {
	p := &profile.Profile{
		Events:  []profile.Event{{Name: "cpu", Samples: 1011, Weight: 3}},
		Threads: make([]profile.Thread, 1),
		Samples: []profile.Sample{{Weight: 1, Repeats: 999}, {Time: 1, Weight: 1}, {Time: 15, Weight: 1, Repeats: 9}},
	}
	v := newShownProfile(p, "", Options{})
	if got := fmt.Sprint(answerTo(v, "activity", "to=20&width=2&threads=0")); got != "[[[0 0] [1001 10] [0 0]]]" {
		t.Errorf("the activity is %s", got)
	}
	threads := answerTo(v, "overview", "").(object)["threads"].([]object)
	if got := threads[0]["samples"]; got != 1011 {
		t.Errorf("the thread has %v samples", got)
	}
}
