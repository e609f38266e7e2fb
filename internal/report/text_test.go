package report

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

func textOf(t *testing.T, p *profile.Profile, options Options) string {
	t.Helper()
	var out strings.Builder
	if err := Text(&out, p, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// expectLines wants whole lines that follow one another.
func expectLines(t *testing.T, got string, lines ...string) {
	t.Helper()
	if want := strings.Join(lines, "\n"); !strings.Contains("\n"+got, "\n"+want+"\n") {
		t.Errorf("got\n%s\nwant it to hold\n%s", got, want)
	}
}

func TestTextHasCostsCallsAndQuality(t *testing.T) {
	p := profiletest.Folded(t, "main;parse;libc.so!read 5", "main;parse 3", "main;libc.so!read 2")
	expectText(t, textOf(t, p, Options{}), `cpu-clock: 10 samples, 10ms

   self   total  module   function
 70.00%  70.00%  libc.so  read
 30.00%  80.00%  app      parse
  0.00% 100.00%  app      main

read
  called by  50.00%  parse
             20.00%  main

parse
  called by  80.00%  main
  calls      50.00%  read

main
  calls      80.00%  parse
             20.00%  read

Quality: 100% of 10 stacks are complete.
`)
}

func TestRecursionCountsOnceInASample(t *testing.T) {
	p := profiletest.Folded(t, "main;walk;walk;walk 3", "main 1")
	expectLines(t, textOf(t, p, Options{}),
		" 75.00%  75.00%  app     walk",
		" 25.00% 100.00%  app     main",
		"",
		"walk",
		"  called by  75.00%  main",
		"             75.00%  walk",
		"  calls      75.00%  walk")
}

func TestTopLimitsTheRowsButNotTheWhole(t *testing.T) {
	p := profiletest.Folded(t, "a 5", "b 4", "c 1")
	expectLines(t, textOf(t, p, Options{Top: 2}), " 50.00%  50.00%  app     a", " 40.00%  40.00%  app     b", "")
}

func TestOnlyTheHeaviestCallsOfTheFirstRowsAreShown(t *testing.T) {
	p := profiletest.Folded(t, "a;hot 30", "b;hot 25", "c;hot 20", "d;hot 15", "e;hot 6", "f;hot 4")
	got := textOf(t, p, Options{})
	expectLines(t, got, "             15.00%  d", "                     and 2 more")
	expectLines(t, got, "d", "  calls      15.00%  hot", "", "Quality: 100% of 100 stacks are complete.")
}

func TestLinesPartAFunction(t *testing.T) {
	p := profiletest.Folded(t, "main@m.c:3;sum@s.c:7 3", "main@m.c:3;sum@s.c:8 1")
	expectLines(t, textOf(t, p, Options{}), "100.00% 100.00%  app     sum")
	expectLines(t, textOf(t, p, Options{Lines: true}),
		" 75.00%  75.00%  app     sum  s.c:7",
		" 25.00%  25.00%  app     sum  s.c:8",
		"  0.00% 100.00%  app     main  m.c:3")
}

func TestCountIgnoresWeights(t *testing.T) {
	p := profiletest.Folded(t, "heavy 1", "frequent 3")
	p.Samples[0].Weight += 6 * profiletest.Period
	p.Events[0].Weight += 6 * profiletest.Period
	expectLines(t, textOf(t, p, Options{Top: 1}), " 70.00%  70.00%  app     heavy")
	expectLines(t, textOf(t, p, Options{Top: 1, Count: true}), " 75.00%  75.00%  app     frequent")
}

func TestACutStackShowsAsACallerButNotAsARow(t *testing.T) {
	p := profiletest.Folded(t, "main;work 3", "[incomplete];work 1")
	got := textOf(t, p, Options{})
	expectLines(t, got,
		"100.00% 100.00%  app     work",
		"  0.00%  75.00%  app     main",
		"",
		"work",
		"  called by  75.00%  main",
		"             25.00%  [incomplete]")
	expectLines(t, got, "Quality: 75% of 4 stacks are complete.")
}

func TestANameIsCutToFitButNotWhatFollowsIt(t *testing.T) {
	p := profiletest.Folded(t, strings.Repeat("é", 100)+"@a.c:1 1")
	p.Functions[0].Shared = true
	const start, end = "100.00% 100.00%  app     ", " [shared code]  a.c:1"
	got := textOf(t, p, Options{Lines: true, Width: len(start) + 30 + len(end)})
	expectLines(t, got, start+strings.Repeat("é", 29)+"…"+end)
}

func TestNamesCannotSteerTheTerminal(t *testing.T) {
	p := profiletest.Folded(t, "main;lib\x1b!f\x1b[2J@\x1b.c:1 1")
	p.Events[0].Name = "\x1b"
	if got := textOf(t, p, Options{Lines: true}); strings.Contains(got, "\x1b") || !strings.Contains(got, "[2J") {
		t.Errorf("got %q", got)
	}
}

// withFaults makes the last sample one of 4096 bytes, of a second event.
func withFaults(p *profile.Profile) *profile.Profile {
	last := &p.Samples[len(p.Samples)-1]
	p.Events[0].Samples -= last.Count()
	p.Events[0].Weight -= last.Weight
	last.Event = 1
	last.Weight = 4096
	p.Events = append(p.Events, profile.Event{Name: "faults", Unit: "bytes", Samples: last.Count(), Weight: 4096})
	return p
}

func TestEachEventHasATable(t *testing.T) {
	p := withFaults(profiletest.Folded(t, "work 2", "touch 1"))
	expectText(t, textOf(t, p, Options{}), `cpu-clock: 2 samples, 2ms

   self   total  module  function
100.00% 100.00%  app     work

faults: 1 sample, 4,096 bytes

   self   total  module  function
100.00% 100.00%  app     touch

Quality: 100% of 2 stacks are complete (cpu-clock).
`)
}
