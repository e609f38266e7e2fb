//go:build linux && amd64

package e2e

import (
	"math"
	"testing"
)

const withSleeps = "-e context-switches/period=1/ --switch-events "

// nanoseconds is perf's sum of the timer's periods, over the samples whose own function matches a pattern.
func (l *lab) nanoseconds(name, function string) int {
	l.Helper()
	return l.number(`perf script -i %s -G -F period,event,ip,sym |
		awk '/cpu-clock.* %s$/ { sum += $1 } END { printf "%%.0f", sum }'`, name, function)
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
	asleep := parseFolded(l.sh("stackloom export --weight wall")).milliseconds("app;[off CPU]")
	if asleep < 190 { // waiting for a core counts too
		t.Errorf("off the CPU for %d ms", asleep)
	}
	napped := l.number("%s %s ./app", perfRecord, withSleeps)
	worked := l.nanoseconds("perf.data", "work") / 1e6
	wall := parseFolded(l.sh("stackloom export --weight wall"))
	inWork := parseFolded(l.sh("stackloom export --weight wall | grep ';main;work '"))
	expect("work", inWork.milliseconds(""), worked, worked)
	expect("nap", wall.milliseconds(";main;nap;"), 200, napped)

	var trace struct {
		TraceEvents []struct {
			Name string
			Dur  float64
		}
	}
	l.decodeJSON("stackloom export -o trace.json; cat trace.json", &trace)
	slices := stacks{}
	for _, e := range trace.TraceEvents {
		slices["<"+e.Name+">"] += int(1000 * e.Dur)
	}
	expect("the slice of nap", slices.milliseconds("<nap>"), 200, napped)
	l.contains(l.inSpeedscope("trace.json"), "nap", "work", "[off CPU]")

	l.sh("stackloom export --timestamps -o timed.pprof; stackloom export -o plain.pprof")
	l.sh("stackloom export >folded; stackloom export --weight wall >wall; rm app")
	l.same("cat folded", "stackloom export plain.pprof")
	l.same("cat wall", "stackloom export --weight wall - <timed.pprof")
	l.same("grep -c '\"nap\"' trace.json", "stackloom export --format chrome timed.pprof | grep -c '\"nap\"'")
	merged := parseFolded(l.sh("stackloom export --weight wall timed.pprof timed.pprof"))
	expect("two merged", merged.milliseconds(";nap;"), 400, 2*napped)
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
	l.decodeJSON("stackloom diff before.data perf.data --json", &diff)
	growth := l.nanoseconds("perf.data", "work") - l.nanoseconds("before.data", "work")
	want := 100 * float64(growth) / float64(l.nanoseconds("before.data", ".*"))
	if top := diff.Functions[0]; top.Name != "work" || math.Abs(top.Self.Change-want) > 1 {
		t.Errorf("the greatest change is %+v, want %.0f%% in work", top, want)
	}
	verdict := l.sh("stackloom diff before.data perf.data --fail-above 50 2>&1 || echo exit $?")
	l.contains(verdict, "  work\n", "above 50%", "exit 1")
	l.sh("stackloom diff perf.data before.data --fail-above 50")
	l.contains(l.sh("stackloom report --weight wall 2>&1 || true"), "--switch-events")
}
