package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/stackloom/stackloom/internal/hotspots"
	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/internal/table"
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

// expectLines wants whole lines that follow one another. It ignores the width of spaces.
func expectLines(t *testing.T, got string, lines ...string) {
	t.Helper()
	squeezed := "\n"
	for line := range strings.Lines(got) {
		squeezed += strings.Join(strings.Fields(line), " ") + "\n"
	}
	if want := strings.Join(lines, "\n"); !strings.Contains(squeezed, "\n"+want+"\n") {
		t.Errorf("got\n%s\nwant it to hold\n%s", got, want)
	}
}

// program returns a profile in which the module libc.so is the system's.
func program(t *testing.T, lines ...string) *profile.Profile {
	t.Helper()
	p := profiletest.Folded(t, lines...)
	for i := range p.Modules {
		if m := &p.Modules[i]; m.Name == "libc.so" {
			m.Path = "/usr/lib/libc.so"
		}
	}
	return p
}

func TestTextHasAllSections(t *testing.T) {
	p := program(t, "main@m.c:3;parse@p.c:7;libc.so!read 5", "main@m.c:3;parse@p.c:7 3", "libc.so!exit 2")
	source := func(line *hotspots.Line) SourceLine { return SourceLine{Text: "  text of " + line.Name} }
	expectText(t, textOf(t, p, Options{Source: source}), `cpu-clock: 10 samples, 10.0 ms

Your costliest lines, with the libraries that they call
   share     time  function  line   spent in
  80.00%  8.00 ms  parse     p.c:7  read 62%; itself 38%
                   │ text of parse
  20% has none of your code in its stack.

Hottest functions
    self   total  module   function
  50.00%  50.00%  libc.so  read
  30.00%  80.00%  app      parse
  20.00%  20.00%  libc.so  exit
   0.00%  80.00%  app      main

Their callers and callees
  read
    called by   50.00%  parse
  parse
    called by   80.00%  main
    calls       50.00%  read

Hottest path
  80.00%  main → parse
  50.00%  → read

Quality: 100% of 10 stacks are complete.
`)
}

func TestTheHottestPathShowsARecursionOnce(t *testing.T) {
	p := profiletest.Folded(t, "main;walk 3", "main;walk;walk 3", "main;walk;walk;walk;visit 4")
	const want = "Hottest path\n  100.00%  main → walk\n   40.00%  → visit\n"
	if got := textOf(t, p, Options{}); !strings.Contains(got, want) {
		t.Errorf("got\n%s\nwant in it\n%s", got, want)
	}
}

func TestRecursionCountsOnceInASample(t *testing.T) {
	got := textOf(t, profiletest.Folded(t, "main;walk;walk;walk 3", "main 1"), Options{})
	expectLines(t, got, "75.00% 75.00% app walk", "25.00% 100.00% app main")
	expectLines(t, got, "walk", "called by 75.00% main", "75.00% walk", "calls 75.00% walk")
}

func TestTopLimitsTheRowsButNotTheWhole(t *testing.T) {
	p := profiletest.Folded(t, "a 5", "b 4", "c 1")
	expectLines(t, textOf(t, p, Options{Top: 2}), "50.00% 50.00% app a", "40.00% 40.00% app b", "")
}

func TestOnlyTheHeaviestCallsOfTheFirstRowsAreShown(t *testing.T) {
	p := profiletest.Folded(t, "a;hot 30", "b;hot 25", "c;hot 20", "d;hot 15", "e;hot 6", "f;hot 4")
	got := textOf(t, p, Options{})
	expectLines(t, got, "20.00% c", "and 3 more")
	expectLines(t, got, "b", "calls 25.00% hot", "")
}

func TestLinesPartAFunction(t *testing.T) {
	p := profiletest.Folded(t, "main@m.c:3;sum@s.c:7 3", "main@m.c:3;sum@s.c:8 1")
	expectLines(t, textOf(t, p, Options{}), "100.00% 100.00% app sum")
	expectLines(t, textOf(t, p, Options{Lines: true}),
		"75.00% 75.00% app sum s.c:7",
		"25.00% 25.00% app sum s.c:8",
		"0.00% 100.00% app main m.c:3")
}

func TestCountIgnoresWeights(t *testing.T) {
	p := profiletest.Folded(t, "heavy 1", "frequent 3")
	p.Samples[0].Weight += 6 * profiletest.Period
	p.Events[0].Weight += 6 * profiletest.Period
	expectLines(t, textOf(t, p, Options{Top: 1}), "70.00% 70.00% app heavy")
	expectLines(t, textOf(t, p, Options{Top: 1, Count: true}), "75.00% 75.00% app frequent")
}

func TestACutStackShowsAsACallerButNotAsARow(t *testing.T) {
	got := textOf(t, profiletest.Folded(t, "main;work 3", "[incomplete];work 1"), Options{})
	expectLines(t, got, "100.00% 100.00% app work", "0.00% 75.00% app main", "")
	expectLines(t, got, "work", "called by 75.00% main", "25.00% [incomplete]")
	expectLines(t, got, "Quality: 75% of 4 stacks are complete.")
}

func TestEverySectionFitsTheScreen(t *testing.T) {
	long := strings.Repeat("語é", 100)
	p := program(t, fmt.Sprintf("main;%[1]s@/%[1]s/a.c:1;libc.so!%[1]s 5", long), "[incomplete];"+long+"!f 3")
	p.Functions[1].Shared = true
	p.Warnings = []string{strings.Repeat("a long warning ", 30)}
	for _, width := range []int{40, 80, 160} {
		for _, options := range []Options{{}, {Lines: true}, {Tree: true, By: hotspots.ByFile}} {
			options.Screen.Width = width
			got := textOf(t, p, options)
			for line := range strings.Lines(got) {
				if table.Width(line) > width {
					t.Errorf("wider than %d columns: %s", width, line)
				}
			}
			if width >= 80 && (!strings.Contains(got, "[shared code]") || !strings.Contains(got, "a.c")) {
				t.Errorf("what follows the name is lost:\n%s", got)
			}
			options.FullNames = true
			if got := textOf(t, p, options); !strings.Contains(got, long+" [shared code]") {
				t.Errorf("the full name is cut:\n%s", got)
			}
		}
	}
}

func TestTheFirstScreenHoldsTheOwnLines(t *testing.T) {
	stacks := []string{"libc.so!exit 1", "bare!f 200"}
	for i := range 30 {
		stacks = append(stacks, fmt.Sprintf("f@a.c:%d;libc.so!malloc 9", i+1))
	}
	source := func(*hotspots.Line) SourceLine { return SourceLine{Text: "code"} }
	for _, width := range []int{80, 160} {
		got := textOf(t, program(t, stacks...), Options{Source: source, Screen: table.Screen{Width: width}})
		opening, _, _ := strings.Cut(got, "Hottest functions")
		if strings.Count(opening, "\n") > 24 || !strings.Contains(opening, "malloc") {
			t.Errorf("the report opens with:\n%s", opening)
		}
	}
}

func TestWithoutOwnCodeOneLineSaysSo(t *testing.T) {
	p := program(t, "libc.so!main;libc.so!read 1")
	expectLines(t, textOf(t, p, Options{}),
		"", "No code here seems to be yours: --own-code REGEX says which is, by its path.", "", "Hottest functions")
	got := textOf(t, p, Options{OwnCode: []*regexp.Regexp{regexp.MustCompile("libc")}})
	expectLines(t, got, "100.00% 1.00 ms read itself")
}

func TestABinaryWithoutLinesGetsItsBuildSetting(t *testing.T) {
	for stack, want := range map[string]string{
		"work 1":                             "app has no source lines: compile with -g",
		"_ZN3app4work17h0123456789abcdefE 1": "app has no source lines: set debug = true",
		"app.exe!work 1":                     "app.exe has no source lines: compile with /Zi",
	} {
		if got := textOf(t, program(t, stack), Options{}); !strings.Contains(got, want) {
			t.Errorf("want %q in:\n%s", want, got)
		}
	}
}

func TestTree(t *testing.T) {
	p := profiletest.Folded(t, "start;main;a;x 500", "start;main;a 100", "start;main;b 399", "start;main;rare 1")
	expectLines(t, textOf(t, p, Options{Tree: true}),
		"100.00% start app",
		"100.00% ↳ main app",
		"60.00% 10.00% ├ a app",
		"50.00% 50.00% │ ↳ x app",
		"39.90% 39.90% └ b app",
		"and 1 more; --top 0 shows all")
	expectLines(t, textOf(t, p, Options{Tree: true, Top: AllRows}), "0.10% 0.10% └ rare app", "")
}

func TestTotalsByGroup(t *testing.T) {
	p := program(t, "main@m.c:1;libc.so!read 4", "main@m.c:1 3", "main@m.c:1;f@f.c:2 2", "main@m.c:1 1")
	p.Threads = []profile.Thread{
		{PID: 1, TID: 2, Name: "worker"}, {PID: 1, TID: 1, Name: "make"},
		{PID: 3, TID: 3, Name: "cc"}, {PID: 4, TID: 4, Name: "cc"},
	}
	for i := range p.Samples {
		p.Samples[i].Thread = profile.ThreadID(i)
	}
	for by, want := range map[hotspots.Grouping][]string{
		"":                 {"70.00% 7.00 ms make 1", "30.00% 3.00 ms cc 2 processes"},
		hotspots.ByProcess: {"70.00% 7.00 ms 1 make", "20.00% 2.00 ms 3 cc", "10.00% 1.00 ms 4 cc"},
		hotspots.ByThread:  {"40.00% 4.00 ms 1 2 worker", "30.00% 3.00 ms 1 1 make"},
		hotspots.ByModule:  {"60.00% 6.00 ms 100.00% app", "40.00% 4.00 ms 40.00% libc.so"},
		hotspots.ByFile:    {"40.00% 4.00 ms 100.00% m.c", "40.00% 4.00 ms 40.00% [libc.so]"},
	} {
		expectLines(t, textOf(t, p, Options{By: by}), want...)
	}
}

func TestSleepsAddWallTime(t *testing.T) {
	const ms = 1_000_000
	p := program(t, "main@m.c:1 1", "main@m.c:2;libc.so!sleep 1")
	p.Sleeps = []profile.Sample{{Time: ms, Weight: 3 * ms, Stack: p.Samples[1].Stack, Flags: profile.Asleep}}
	p.Samples = p.Samples[:1]
	p.Events[0].Samples = 1
	p.Events[0].Weight = ms
	p.Lifetimes = []profile.Lifetime{{End: 4 * ms}}
	p, _, err := p.WithWallClock()
	if err != nil {
		t.Fatal(err)
	}
	expectLines(t, textOf(t, p, Options{}),
		"Wall time: 4.00 ms over all threads, 75% of it off the CPU",
		"share time function line spent in",
		"75.00% 3.00 ms main m.c:2 sleep",
		"25.00% 1.00 ms main m.c:1 itself")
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
	got := textOf(t, p, Options{})
	first, second, _ := strings.Cut(got, "faults: 1 sample, 4,096 bytes\n")
	expectLines(t, first, "100.00% 100.00% app work", "")
	expectLines(t, second, "100.00% 100.00% app touch", "", "Quality: 100% of 2 stacks are complete (cpu-clock).")
}

func TestTheHeadingGivesTheTimeOfOneRun(t *testing.T) {
	p, err := profile.Merge(profiletest.Folded(t, "f 4"), profiletest.Folded(t, "f 6"))
	if err != nil {
		t.Fatal(err)
	}
	expectLines(t, textOf(t, p, Options{}), "cpu-clock: 10 samples, 10.0 ms in 2 runs, 5.00 ms per run")
}

func TestOneRemarkSaysWhyTextIsMissing(t *testing.T) {
	source := func(*hotspots.Line) SourceLine { return SourceLine{Caveat: "It is gone\x1b."} }
	got := textOf(t, program(t, "f@/app/src/a.c:1 2", "g@/app/src/b.c:1 1"), Options{Source: source})
	isSaidOnce := strings.Contains(got, "No text of src/a.c. It is gone") && strings.Count(got, "gone") == 1
	if !isSaidOnce || strings.Contains(got, "\x1b") {
		t.Errorf("got %q", got)
	}
}
