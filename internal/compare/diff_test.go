package compare

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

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
	if err := d.Text(&out, Layout{Top: top}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// runsOf returns a profile with a run for each list of stacks.
func runsOf(t *testing.T, runs ...[]string) *profile.Profile {
	t.Helper()
	p := profiletest.Folded(t, slices.Concat(runs...)...)
	p.Threads = nil
	samples := p.Samples
	for run, stacks := range runs {
		p.Threads = append(p.Threads, profile.Thread{Run: run})
		for i := range stacks {
			samples[i].Thread = profile.ThreadID(run)
		}
		samples = samples[len(stacks):]
	}
	return p
}

func repeated(t *testing.T, runs int, stacks ...string) *profile.Profile {
	t.Helper()
	return runsOf(t, slices.Repeat([][]string{stacks}, runs)...)
}

// expectWords wants each phrase, with any spaces between its words. A * stands for any word.
func expectWords(t *testing.T, got string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		pattern := strings.NewReplacer(" ", `\s+`, `\*`, `\S+`).Replace(regexp.QuoteMeta(phrase))
		if !regexp.MustCompile(pattern).MatchString(got) {
			t.Errorf("got\n%s\nwant it to hold %q", got, phrase)
		}
	}
}

func TestTextLeadsWithTheVerdictAndFoldsTheNoise(t *testing.T) {
	before := repeated(t, 5, "main;shrinks 1000", "main;steady 199", "main;rare 1")
	after := repeated(t, 4, "main;shrinks 50", "main;steady 200", "main;fresh 40")
	got := textOfDiff(t, diffOf(t, before, after, Options{}), 20)
	if !strings.HasPrefix(got, "76% faster: 1.20 s → 290 ms, 4.1× as fast, and that is no noise.\n") {
		t.Errorf("got\n%s", got)
	}
	expectWords(t, got, "5 runs before and 4 after", "1.00 s 50.0 ms -950 ms 0.05× * shrinks",
		"0 40.0 ms +40.0 ms new over * fresh", "2 functions within the noise", "1.20 s 290 ms -910 ms 0.24× * main")
	if strings.Contains(got, "steady") {
		t.Errorf("noise is shown:\n%s", got)
	}
	expectWords(t, textOfDiff(t, diffOf(t, before, after, Options{}), 0), "199 ms 200 ms +1.00 ms 1.01× * noise steady")
	expectWords(t, textOfDiff(t, diffOf(t, before, after, Options{}), 1), "1 more that changed")
}

func TestASinglePairSaysWhatItCannotKnow(t *testing.T) {
	d := diffOf(t, profiletest.Folded(t, "f 5000"), profiletest.Folded(t, "f 6000"), Options{})
	expectWords(t, textOfDiff(t, d, 20), "Perhaps 20% slower: 5.00 s → 6.00 s", "sampling error alone", "--repeat 5")
}

func TestLibraryTimeIsChargedToOwnCode(t *testing.T) {
	side := func(copies string) *profile.Profile {
		p := repeated(t, 5, "main@m.c:3;rank@m.c:6;libc!memcpy "+copies, "main@m.c:4 100")
		p.Modules[1].Path = "/usr/lib/libc"
		return p
	}
	got := textOfDiff(t, diffOf(t, side("300"), side("600"), Options{Lines: true}), 20)
	expectWords(t, got, "Your functions", "300 ms 600 ms +300 ms 2.00× * rank", "2.00× * m.c:6 rank", "2.00× * memcpy")
}

func TestLinesAreMatchedOnlyIfTheyMovedTogether(t *testing.T) {
	before := repeated(t, 5, "moved@a.c:10 100", "moved@a.c:13 300", "edited@a.c:20 200", "edited@a.c:21 200")
	after := repeated(t, 5, "moved@a.c:13 200", "moved@a.c:16 300", "edited@a.c:21 50", "edited@a.c:29 50")
	expectWords(t, textOfDiff(t, diffOf(t, before, after, Options{Lines: true}), 20),
		"100 ms 200 ms +100 ms 2.00× * a.c:10→13 moved", "200 ms unmatched a.c:21 before", "unmatched a.c:21 after")
	before.Modules[0].ID = []byte{1}
	after.Modules[0].ID = []byte{1}
	expectWords(t, textOfDiff(t, diffOf(t, before, after, Options{Lines: true}), 20), "0.25× * a.c:21 edited")
}

func TestNamesStayTextInMarkdown(t *testing.T) {
	const name = "operator|<b>`x`[y](z)"
	before := repeated(t, 5, name+" 100")
	before.Events[0].Name = "<img>"
	after := repeated(t, 5, name+" 300")
	after.Events[0].Name = "<img>"
	var out strings.Builder
	if err := diffOf(t, before, after, Options{}).Markdown(&out, Layout{Top: 20, FullNames: true}); err != nil {
		t.Fatal(err)
	}
	expectWords(t, out.String(), "| +200 ms | 3.0× | * | `` operator\\|<b>`x`[y](z) `` |", "Measured: `<img>`")
}

func TestRunsOfDifferentEventsAreRefused(t *testing.T) {
	mixed := repeated(t, 2, "f 10")
	mixed.Events = append(mixed.Events, profile.Event{Name: "cycles"})
	mixed.Samples[1].Event = 1
	_, err := Compare(mixed, repeated(t, 2, "f 10"), Options{})
	if !strings.Contains(fmt.Sprint(err), "another of cycles") {
		t.Errorf("got %v", err)
	}
}

func TestJSONMatchesAFunctionAcrossModulesAndLines(t *testing.T) {
	before := profiletest.Folded(t, "old!f@a.c:1 4")
	after := profiletest.Folded(t, "new!f@a.c:9 5", "g 1")
	var out strings.Builder
	if err := diffOf(t, before, after, Options{Count: true}).JSON(&out); err != nil {
		t.Fatal(err)
	}
	expectWords(t, out.String(), `"event":"cpu-clock"`, `"total":{"before":4,"after":6,"change":50,"ratio":1.5,`,
		`{"name":"f","self":{"before":4,"after":5,"change":25,"ratio":1.25,`, `"ratio":null,`, `"verdict":"noise"`)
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
		expectWords(t, textOfDiff(t, d, 0), "4.00 ms → 4.00 ms",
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
