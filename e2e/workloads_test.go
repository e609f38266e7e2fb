//go:build linux && amd64

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	library "github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

// realRecording returns the recording that $STACKLOOM_COMPARE names, or else one of perl.
func realRecording(t *testing.T) (*lab, string) {
	l := newPerfLab(t, "llvm-symbolizer-22", "perl")
	if path := os.Getenv("STACKLOOM_COMPARE"); path != "" {
		return l, path
	}
	l.record(`perl -e 'my %h; $h{$_ * 7919 % 100003} = sprintf "%f", $_ for 1 .. 400000; my @sorted = sort keys %h'`)
	return l, l.path("perf.data")
}

func TestStacksEqualThoseThatPerfCompletes(t *testing.T) {
	l, path := realRecording(t)
	frame := regexp.MustCompile(`(?m)^\t *(\w+) .* (\(.*\))$`)
	parse := func(text string) (stacks []string) {
		for sample := range strings.SplitSeq(strings.TrimSpace(text), "\n\n") {
			var stack []string
			for _, match := range frame.FindAllStringSubmatch(sample, -1) {
				if !strings.Contains(match[2], "kernel") { // perf leaves those as return addresses
					stack = append(stack, match[1]+match[2])
				}
			}
			stacks = append(stacks, strings.Join(stack, " "))
		}
		return stacks
	}
	theirText := l.sh("perf script --no-inline -i %s", path)
	ours, theirs := parse(l.sh("stackloom script --no-inline %s", path)), parse(theirText)
	if len(ours) != len(theirs) {
		t.Fatalf("%d samples, perf has %d", len(ours), len(theirs))
	}
	p, err := library.Analyze(t.Context(), library.File(path), library.Options{})
	if err != nil {
		t.Fatal(err)
	}
	roots := map[string]bool{} // a stack of perf's is complete if it ends where a complete one of ours does
	last := func(stack string) string { return stack[strings.LastIndexByte(stack, ' ')+1:] }
	for i, s := range p.Samples {
		roots[last(ours[i])] = roots[last(ours[i])] || !s.Stop.Incomplete()
	}
	complete, equal := 0, 0
	for i, stack := range theirs {
		if roots[last(stack)] && !strings.Contains(last(stack), "/ld-linux") { // perf skips frames while the loader starts
			if complete++; stack == ours[i] {
				equal++
			} else {
				t.Logf("ours %s\nperf %s", ours[i], stack)
			}
		}
	}
	if t.Logf("%d of the %d stacks that perf completes are equal", equal, complete); complete < 50 || complete-equal > 1+complete/500 {
		t.Fail()
	}
}

func TestInlinesAndLinesEqualLLVMs(t *testing.T) {
	_, path := realRecording(t)
	p, err := library.Analyze(t.Context(), library.File(path), library.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var queries strings.Builder
	var ours []string
	for _, frame := range p.Frames {
		if !slices.ContainsFunc(frame.Lines, func(l profile.Line) bool { return l.File != "" }) {
			continue
		}
		fmt.Fprintf(&queries, "%s %#x\n", p.Modules[frame.Module].Path, frame.Address)
		var answer []string
		for _, line := range frame.Lines {
			answer = append(answer, fmt.Sprintf("%s\n%s:%d:%d", p.Functions[line.Function].SystemName, cmp.Or(line.File, "??"), line.Line, line.Column))
		}
		ours = append(ours, strings.Join(answer, "\n"))
	}
	theirs, equal := strings.Split(testenv.Output(t, queries.String(), "llvm-symbolizer-22", "--no-demangle"), "\n\n"), 0
	for i, answer := range ours {
		_, place, _ := strings.Cut(answer, "\n")
		if answer == theirs[i] || "??\n"+place == theirs[i] { // LLVM does not name symbols without a size, such as _init
			equal++
		} else {
			t.Logf("ours %s\nLLVM %s", answer, theirs[i])
		}
	}
	if t.Logf("%d of %d addresses are equal", equal, len(ours)); len(ours) < 20 || len(ours)-equal > 1+len(ours)/1000 {
		t.Fail()
	}
}
