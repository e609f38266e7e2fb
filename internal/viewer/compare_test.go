package viewer

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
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

// mallocs has a malloc in each of three modules, with so many samples.
func mallocs(counts ...int) *profile.Profile {
	p := &profile.Profile{Events: []profile.Event{{Name: "cycles"}}, Threads: []profile.Thread{{PID: 1, TID: 1}}}
	for i, name := range []string{"ld.so", "libc.so", "libz.so"} {
		module := profile.ModuleID(i)
		p.Modules = append(p.Modules, profile.Module{ModuleInfo: profile.ModuleInfo{Name: name}})
		p.Functions = append(p.Functions, profile.Function{Name: "malloc", Module: module})
		lines := []profile.Line{{Function: profile.FunctionID(i)}}
		p.Frames = append(p.Frames, profile.Frame{Module: module, Lines: lines})
		sample := profile.Sample{Stack: p.Stacks.Push(0, profile.FrameID(i)), Weight: 1}
		p.Samples = append(p.Samples, slices.Repeat([]profile.Sample{sample}, counts[i])...)
	}
	return p
}

func TestARowOfChangesStandsForTheCostliestOfItsNamesakes(t *testing.T) {
	var s Server
	s.Show(mallocs(3, 0, 1), Options{Baseline: mallocs(1, 500, 2), Count: true})
	after := s.shown.Load()
	var row changeRow
	for _, side := range []*shownProfile{after, after.other} {
		rows := answerTo(side, "changes", "top=0&bottom=9").(rowPage[changeRow]).Rows
		if len(rows) != 1 || rows[0].Module != "libc.so" || rows[0].Cost.Before != 503 {
			t.Fatalf("the rows are %+v, want libc's malloc with 503 before", rows)
		}
		row = rows[0]
	}
	panel := answerTo(after.other, "function", fmt.Sprint("function=", row.ID)).(object)
	if got := panel["function"].(chosenFunction).Total; got != 500 {
		t.Errorf("the panel's function costs %d, want 500", got)
	}
	if got := panel["change"].(*functionChange).Modules; !slices.Equal(got, []string{"ld.so", "libc.so", "libz.so"}) {
		t.Errorf("the panel's change is said to add up %q", got)
	}
}

func TestAnIDMeansOneFunctionOnBothSides(t *testing.T) {
	before := profiletest.Folded(t, "main;ld.so!malloc 1", "main;libc.so!malloc 9")
	after := profiletest.Folded(t, "main;ld.so!start 1", "main;libc.so!malloc 5")
	v := prepare(after, "", Options{Baseline: before})
	wanted := profile.Place{Name: "malloc", Module: "libc.so"}
	other := v.other.catalogue()
	index, found := other.indexOf[v.catalogue().ids[wanted]]
	if !found || other.places[index] != wanted {
		t.Errorf("libc's malloc is %+v on the other side (found: %v)", other.places[index], found)
	}
}
