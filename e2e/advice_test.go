//go:build linux && amd64

package e2e

import (
	"slices"
	"strings"
	"testing"
)

type finding struct {
	Samples       int
	Cause, Remedy string
}

// mainFindings returns those that have a remedy, and are about at least half of the samples.
func (l *lab) mainFindings() []finding {
	l.Helper()
	var r struct {
		Samples  int
		Findings []finding
	}
	l.decodeJSON("stackloom report --json", &r)
	if r.Samples == 0 {
		l.Fatal("there are no samples")
	}
	// Whether the system's own files have names depends on the packages that are installed.
	return slices.DeleteFunc(r.Findings, func(f finding) bool {
		ofSystem := strings.Contains(f.Cause, "stripped") || strings.Contains(f.Cause, "[kernel")
		return 2*f.Samples < r.Samples || f.Remedy == "" || ofSystem
	})
}

// expectAdvice checks that there is one main finding, and that its remedy has the given words.
func (l *lab) expectAdvice(words ...string) {
	l.Helper()
	findings := l.mainFindings()
	if len(findings) != 1 {
		l.Fatalf("want one finding: %+v", findings)
	}
	l.contains(findings[0].Remedy, words...)
}

func (l *lab) expectNoAdvice() {
	l.Helper()
	if findings := l.mainFindings(); len(findings) > 0 {
		l.Errorf("the remedy was followed, and yet: %+v", findings)
	}
}

func TestFollowingTheAdviceForDeepStacks(t *testing.T) {
	for _, flags := range []string{"", "--raw"} {
		t.Run(flags, func(t *testing.T) {
			l := newPerfLab(t)
			const record = "gcc -O2 -g -DDEPTH=%d -DROOM=4000 tall.c -o app %s; " + ownRecord + "%s ./app"
			l.sh(record, 40, "", flags)
			l.expectAdvice("-fno-omit-frame-pointer")
			l.sh(record, 40, "-fno-omit-frame-pointer", flags)
			l.expectNoAdvice()
			if strings.TrimSpace(l.sh("cat /proc/sys/kernel/perf_event_max_stack")) == "127" {
				l.sh(record, 200, "-fno-omit-frame-pointer", flags)
				l.expectAdvice("kernel.perf_event_max_stack")
			}
		})
	}
}

func TestFollowingTheAdviceForNode(t *testing.T) {
	l := newPerfLab(t, "node")
	l.sh(ownRecord + "node hot.js")
	l.expectAdvice("node with --perf-basic-prof")
	l.sh(ownRecord + "node --perf-basic-prof hot.js")
	l.removeMapFiles()
	l.expectNoAdvice()
}

func TestFollowingTheAdviceForSleeps(t *testing.T) {
	l := newPerfLab(t)
	l.sh(ownRecord + "sleep 0.05")
	l.contains(l.sh("stackloom report --weight wall 2>&1 || true"), "record again with --off-cpu")
	l.sh(ownRecord + "--off-cpu sleep 0.05")
	l.contains(l.sh("stackloom report --weight wall"), "[off CPU]")
}
