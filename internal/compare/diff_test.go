package compare

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

func diffOf(t *testing.T, before, after *profile.Profile, options Options) *Diff {
	t.Helper()
	d, err := Compare(before, after, options)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func textOfDiff(t *testing.T, d *Diff, top int) string {
	t.Helper()
	var out strings.Builder
	if err := d.Text(&out, top); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestChangesAreSharesOfTheTotalBefore(t *testing.T) {
	before := profiletest.Folded(t, "main;grows 2", "main;steady 5", "main;gone 3")
	after := profiletest.Folded(t, "main;grows 6", "main;steady 5", "main;new 1")
	d := diffOf(t, before, after, Options{})
	const head = `cpu-clock: 10ms before, 12ms after (+20.00%)
All figures are shares of the total before.

  before    after   change  with callees  function
  20.00%   60.00%  +40.00%       +40.00%  grows
  30.00%    0.00%  -30.00%       -30.00%  gone
`
	expectText(t, textOfDiff(t, d, 2), head)
	expectText(t, textOfDiff(t, d, 0), head+`   0.00%   10.00%  +10.00%       +10.00%  new
   0.00%    0.00%   +0.00%       +20.00%  main
  50.00%   50.00%   +0.00%        +0.00%  steady
`)
	if name, change := d.Worst(); name != "grows" || change != 40 {
		t.Errorf("the worst is %s, by %v", name, change)
	}
}

func TestTheTotalIsWorstIfAllGrowALittle(t *testing.T) {
	d := diffOf(t, profiletest.Folded(t, "a 5", "b 5"), profiletest.Folded(t, "a 6", "b 6"), Options{})
	if name, change := d.Worst(); name != "the total" || change != 20 {
		t.Errorf("the worst is %s, by %v", name, change)
	}
}

func TestAFunctionIsMatchedAcrossModulesAndLines(t *testing.T) {
	before := profiletest.Folded(t, "old!f@a.c:1 4")
	after := profiletest.Folded(t, "new!f@a.c:9 5")
	var out bytes.Buffer
	if err := diffOf(t, before, after, Options{Count: true}).JSON(&out); err != nil {
		t.Fatal(err)
	}
	const pair = `{"before": 4, "after": 5, "change": 25}`
	expectJSON(t, out.Bytes(), `{"event": "cpu-clock", "total": `+pair+`,
		"functions": [{"name": "f", "self": `+pair+`, "total": `+pair+`}]}`)
}

func TestLostNamesLeaveOnlyTheTotals(t *testing.T) {
	named := profiletest.Folded(t, "main;lib!f 1", "main 3")
	stripped := profiletest.Folded(t, "main;lib!? 1", "main 3")
	stripped.Modules[1].Reason = "it is stripped"
	stripped.Modules[1].Remedy = "unstrip it"
	for side, d := range map[string]*Diff{
		"before": diffOf(t, stripped, named, Options{}),
		"after":  diffOf(t, named, stripped, Options{}),
	} {
		expectText(t, textOfDiff(t, d, 0), "cpu-clock: 4ms before, 4ms after (+0.00%)\n"+
			"Only the totals are compared: functions cannot be matched with the profile "+side+
			", as 25% of it lacks names, above all in /lib (it is stripped): unstrip it.\n")
		if len(d.Functions) > 0 {
			t.Errorf("%s: %d functions are compared", side, len(d.Functions))
		}
	}
}

func TestWhichLostNamesMatter(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, after []string
		matter        bool
	}{
		{"both lack them", []string{"main;lib!? 1"}, []string{"main;lib!? 1"}, false},
		{"under 1%", []string{"lib!f 1", "main 100"}, []string{"lib!? 1", "main 100"}, false},
		{"1%", []string{"lib!f 1", "main 99"}, []string{"lib!? 1", "main 99"}, true},
		{"callers in a module without names", []string{"lib!f;main 1"}, []string{"lib!?;main 1"}, true},
		{"callers in one with some", []string{"lib!f;lib!g 1"}, []string{"lib!?;lib!g 1"}, false},
	} {
		after := profiletest.Folded(t, c.after...)
		for id := range after.Modules {
			after.Modules[id].Reason = "it is stripped"
		}
		why := WhyNotByFunction(profiletest.Folded(t, c.before...), after, Options{})
		if (why != "") != c.matter {
			t.Errorf("%s: got %q", c.name, why)
		}
	}
}

func TestAProfileWithoutSamplesIsNotCompared(t *testing.T) {
	_, err := Compare(profiletest.Folded(t, "main 1"), profiletest.Folded(t), Options{})
	if err == nil || !strings.Contains(err.Error(), "no samples") {
		t.Errorf("got %v", err)
	}
}

func expectJSON(t *testing.T, got []byte, want string) {
	t.Helper()
	var gotMembers, wantMembers map[string]any
	if err := json.Unmarshal(got, &gotMembers); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(want), &wantMembers); err != nil {
		t.Fatal(err)
	}
	for key, member := range wantMembers {
		if diff := cmp.Diff(member, gotMembers[key]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", key, diff)
		}
	}
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
