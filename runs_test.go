package stackloom_test

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/pprofin"
	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

func samplesByRun(p *profile.Profile) []int {
	counts := make([]int, p.RunCount())
	for _, s := range p.Samples {
		counts[p.Threads[s.Thread].Run] += s.Count()
	}
	return counts
}

func TestRunsSurviveMergingFiltersAndPprof(t *testing.T) {
	repeated := profiletest.Folded(t, "main;a 3")
	repeated.Inputs[0].Repeats = 1
	p, err := profile.Merge(&profile.Profile{}, repeated, profiletest.Folded(t, "main;a 5"), profiletest.Folded(t))
	if err != nil {
		t.Fatal(err)
	}
	throughFile := func(write func(io.Writer, *profile.Profile, profile.Measure) error) *profile.Profile {
		var file bytes.Buffer
		if err := write(&file, p, profile.Measure{}); err != nil {
			t.Fatal(err)
		}
		read, err := pprofin.Read(&file)
		if err != nil {
			t.Fatal(err)
		}
		return read
	}
	for name, result := range map[string]*profile.Profile{
		"merged":      p,
		"selected":    p.Select(profile.Filter{Event: "cpu-clock"}),
		"rewritten":   p.WithoutInlined(),
		"pprof":       throughFile(export.Pprof),
		"timed pprof": throughFile(export.PprofWithTimes),
	} {
		if got, want := samplesByRun(result), []int{3, 0, 5, 0}; !slices.Equal(got, want) {
			t.Errorf("%s: the runs have %v samples, want %v", name, got, want)
		}
	}
}

func TestRunsThatReuseAPidStayApart(t *testing.T) {
	const pid, runs = 7, 3
	r := perftest.New()
	for run := range runs {
		start := 100 * (run + 1)
		if run > 0 {
			r.Comm(start, -1, -1, "stackloom:run")
		}
		r.Exec(start+1, pid, "app")
		for i := range run {
			r.Sample(start+2+i, pid, perftest.User, 0x1000)
		}
	}
	file := func() stackloom.Source { return stackloom.Stream("test", bytes.NewReader(r.File())) }
	p := analyzeSource(t, stackloom.Merge(file(), file()), stackloom.Options{})
	if got, want := samplesByRun(p), []int{0, 1, 2, 0, 1, 2}; !slices.Equal(got, want) {
		t.Errorf("the runs have %v samples, want %v", got, want)
	}
}
