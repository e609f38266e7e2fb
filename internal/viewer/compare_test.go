package viewer

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/profiletest"
)

func TestABoxIsComparedByItsPathOfNames(t *testing.T) {
	var s Server
	s.Show(profiletest.Folded(t, "main;a;leaf 6", "main;leaf 1"), Options{
		Baseline: profiletest.Folded(t, "main;a;leaf 2", "main;gone;leaf 3"),
		Count:    true,
	})
	v := s.shown.Load()
	// Each box is its depth and name, and then its weights after and before.
	for parameters, want := range map[string][]string{
		"":             {"0 main [7 5]", "1 a [6 2]", "1 leaf [1 0]", "2 leaf [6 2]"},
		"tab=bottomup": {"0 leaf [7 5]", "1 a [6 2]", "1 main [1 0]", "2 main [6 2]"},
	} {
		p := answerTo(v, "flame", parameters).(*picture)
		var got []string
		for _, box := range p.Boxes {
			got = append(got, fmt.Sprintf("%d %s %v", box[2], p.Labels[box[3]][0], box[5:]))
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", parameters, got, want)
		}
	}
}

func TestOnlyAFunctionThatChanceCannotHaveMissedIsGone(t *testing.T) {
	var s Server
	s.Show(profiletest.Folded(t, "main;kept 2000", "main;new 300"), Options{
		Baseline: profiletest.Folded(t, "main;kept 2000", "main;gone 500", "main;rare 1"),
		Count:    true,
	})
	after := s.shown.Load()
	if got := after.comparison(0)["absent"]; got != uint64(500) {
		t.Errorf("the functions that are gone weigh %v, want 500", got)
	}
	if got := after.other.comparison(0)["absent"]; got != uint64(300) {
		t.Errorf("the functions that are new weigh %v, want 300", got)
	}
}
