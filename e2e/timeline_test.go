//go:build linux && amd64

package e2e

import (
	"encoding/json"
	"strings"
	"testing"
)

const withSleeps = "-e context-switches/period=1/ --switch-events "

func (s stacks) milliseconds(part string) (sum int) {
	for stack, weight := range s {
		if strings.Contains(stack, part) {
			sum += weight
		}
	}
	return sum / 1e6
}

func TestTimeOnAndOffTheCPU(t *testing.T) {
	l := newPerfLab(t, "chromium")
	l.sh("gcc -O2 -g -DWORK=100 naps.c -o app")
	expect := func(what string, got, want int) {
		if got < want*7/10 || got > want*14/10 {
			t.Errorf("%s takes %d ms, want %d", what, got, want)
		}
	}
	l.record("--switch-events ./app")
	if asleep := parseFolded(l.sh("stackloom export --weight wall")).milliseconds("app;[off CPU]"); asleep < 190 { // waiting for a core counts too
		t.Errorf("off the CPU for %d ms", asleep)
	}
	l.record(withSleeps + "./app")
	wall := parseFolded(l.sh("stackloom export --weight wall"))
	expect("work", parseFolded(l.sh("stackloom export --weight wall | grep -v 'off CPU'")).milliseconds(";main;work"), 100)
	expect("nap", wall.milliseconds(";main;nap;"), 200)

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
	expect("the slice of nap", slices.milliseconds("<nap>"), 200)
	l.contains(l.inSpeedscope("trace.json"), "nap", "work", "[off CPU]")

	l.sh("stackloom export --timestamps -o timed.pprof; stackloom export -o plain.pprof; stackloom export >folded; stackloom export --weight wall >wall; rm app")
	l.same("cat folded", "stackloom export plain.pprof")
	l.same("cat wall", "stackloom export --weight wall - <timed.pprof")
	l.same("grep -c '\"nap\"' trace.json", "stackloom export --format chrome timed.pprof | grep -c '\"nap\"'")
	expect("two merged", parseFolded(l.sh("stackloom export --weight wall timed.pprof timed.pprof")).milliseconds(";nap;"), 400)
}

func TestDiffAcrossBuilds(t *testing.T) {
	l := newPerfLab(t)
	l.sh("gcc -O2 -g -DWORK=100 naps.c -o old; gcc -O1 -g -DWORK=300 naps.c -o new")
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
	if top := diff.Functions[0]; top.Name != "work" || top.Self.Change < 100 || top.Self.Change > 320 {
		t.Errorf("the greatest change is %+v, want about 200%% in work", top)
	}
	l.contains(l.sh("stackloom diff before.data perf.data --fail-above 50 2>&1 || echo exit $?"), "  work\n", "above 50%", "exit 1")
	l.sh("stackloom diff perf.data before.data --fail-above 50")
	l.contains(l.sh("stackloom report --weight wall 2>&1 || true"), "--switch-events")
}
