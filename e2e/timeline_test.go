//go:build linux && amd64

package e2e

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
	"testing"
)

const withSleeps = "-e context-switches/period=1/ --switch-events "

func (s stacks) milliseconds(part string) int { return s.sum(part) / 1e6 }

// number runs a script that prints one.
func (l *lab) number(format string, args ...any) int {
	l.Helper()
	n, err := strconv.Atoi(strings.TrimSpace(l.sh(format, args...)))
	if err != nil {
		l.Fatal(err)
	}
	return n
}

// nanoseconds is perf's sum of the timer's periods, over the samples whose own function matches a pattern.
func (l *lab) nanoseconds(name, function string) int {
	l.Helper()
	return l.number(`perf script -i %s -G -F period,event,ip,sym | awk '/cpu-clock.* %s$/ { sum += $1 } END { printf "%%.0f", sum }'`, name, function)
}

func TestTimeOnAndOffTheCPU(t *testing.T) {
	l := newPerfLab(t, "chromium")
	l.sh("gcc -O2 -g -DWORK=100 naps.c -o app")
	expect := func(what string, got, least, most int) {
		if got < least*9/10 || got > most*11/10 {
			t.Errorf("%s takes %d ms, want %d to %d", what, got, least, most)
		}
	}
	l.record("--switch-events ./app")
	if asleep := parseFolded(l.sh("stackloom export --weight wall")).milliseconds("app;[off CPU]"); asleep < 190 { // waiting for a core counts too
		t.Errorf("off the CPU for %d ms", asleep)
	}
	napped, worked := l.number("%s %s ./app", perfRecord, withSleeps), l.nanoseconds("perf.data", "work")/1e6
	wall := parseFolded(l.sh("stackloom export --weight wall"))
	expect("work", parseFolded(l.sh("stackloom export --weight wall | grep ';main;work '")).milliseconds(""), worked, worked)
	expect("nap", wall.milliseconds(";main;nap;"), 200, napped)

	var trace struct {
		TraceEvents []struct {
			Name string
			Dur  float64
		}
	}
	if err := json.Unmarshal([]byte(l.sh("stackloom export -o trace.json; cat trace.json")), &trace); err != nil {
		t.Fatal(err)
	}
	slices := stacks{}
	for _, e := range trace.TraceEvents {
		slices["<"+e.Name+">"] += int(1000 * e.Dur)
	}
	expect("the slice of nap", slices.milliseconds("<nap>"), 200, napped)
	l.contains(l.inSpeedscope("trace.json"), "nap", "work", "[off CPU]")

	l.sh("stackloom export --timestamps -o timed.pprof; stackloom export -o plain.pprof; stackloom export >folded; stackloom export --weight wall >wall; rm app")
	l.same("cat folded", "stackloom export plain.pprof")
	l.same("cat wall", "stackloom export --weight wall - <timed.pprof")
	l.same("grep -c '\"nap\"' trace.json", "stackloom export --format chrome timed.pprof | grep -c '\"nap\"'")
	expect("two merged", parseFolded(l.sh("stackloom export --weight wall timed.pprof timed.pprof")).milliseconds(";nap;"), 400, 2*napped)
}

func TestDiffAcrossBuilds(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -DWORK=100 naps.c -o old; gcc -O1 -g -DWORK=500 naps.c -o new")
	l.record("-o before.data ./old")
	l.record("./new")
	var diff struct {
		Functions []struct {
			Name string
			Self struct{ Change float64 }
		}
	}
	if err := json.Unmarshal([]byte(l.sh("stackloom diff before.data perf.data --json")), &diff); err != nil {
		t.Fatal(err)
	}
	want := 100 * float64(l.nanoseconds("perf.data", "work")-l.nanoseconds("before.data", "work")) / float64(l.nanoseconds("before.data", ".*"))
	if top := diff.Functions[0]; top.Name != "work" || math.Abs(top.Self.Change-want) > 1 {
		t.Errorf("the greatest change is %+v, want %.0f%% in work", top, want)
	}
	l.contains(l.sh("stackloom diff before.data perf.data --fail-above 50 2>&1 || echo exit $?"), "  work\n", "above 50%", "exit 1")
	l.sh("stackloom diff perf.data before.data --fail-above 50")
	l.contains(l.sh("stackloom report --weight wall 2>&1 || true"), "--switch-events")
}
