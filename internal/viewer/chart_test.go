package viewer

import (
	"slices"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

func TestChartsKeepUnknownAddressesApart(t *testing.T) {
	p := &profile.Profile{
		Events:  []profile.Event{{Name: "cpu-clock", Unit: "nanoseconds"}},
		Threads: []profile.Thread{{PID: 1, TID: 1}},
		Modules: []profile.Module{{ModuleInfo: profile.ModuleInfo{Name: "prog"}}},
		Frames: []profile.Frame{
			{Status: profile.NameNotFound, Offset: 0x10},
			{Status: profile.NameNotFound, Offset: 0x20},
			{Status: profile.NameNotFound, Offset: 0x44, Start: 0x40},
			{Status: profile.NameNotFound, Offset: 0x48, Start: 0x40},
		},
	}
	for i := range p.Frames {
		stack := p.Stacks.Push(0, profile.FrameID(i))
		p.Samples = append(p.Samples, profile.Sample{Time: int64(i+1) * 1e6, Weight: 1e6, Stack: stack})
	}
	v := newShownProfile(p, "", Options{})
	chart, _ := answerTo(v, "chart", "from=0&to=4000000").(*chart)
	var drawn, functions []string
	for _, box := range chart.Boxes {
		name, _ := chart.Labels[box[3]][0].(string)
		drawn = append(drawn, name)
		functions = append(functions, v.tree.Places[v.placeOf(chart.IDs[box[3]])].Name)
	}
	want := []string{"prog 0x0000000000000010 (not_found)", "prog 0x0000000000000020 (not_found)", "[prog+0x40]"}
	if !slices.Equal(drawn, want) {
		t.Errorf("drawn: %q, want %q", drawn, want)
	}
	if want := []string{"[prog]", "[prog]", "[prog+0x40]"}; !slices.Equal(functions, want) {
		t.Errorf("they lead to %q, want %q", functions, want)
	}
}
