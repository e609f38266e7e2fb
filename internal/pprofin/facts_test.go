package pprofin

import (
	"bytes"
	"io"
	"testing"

	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/report"
	"github.com/stackloom/stackloom/profile"
)

// withFacts returns a file with times, whose one stack is cut in a module without names.
func withFacts(f *testing.F) *pprof.Profile {
	info := profile.ModuleInfo{Path: "/app", Status: profile.ModuleLoaded, Unverified: true, Files: []string{"/app"}}
	p := &profile.Profile{
		Inputs:  []profile.Input{{Lost: 1}},
		Events:  []profile.Event{{Name: "cycles", Unit: "count", StackCopy: 8192}},
		Threads: []profile.Thread{{PID: 1, TID: 1, Runtime: profile.Runtime{Kind: profile.Python, Version: "3.12"}}},
		Modules: []profile.Module{{ModuleInfo: info, Size: 16}},
		Frames:  []profile.Frame{{Status: profile.NameNotFound, Offset: 8}},
		Lost:    1,
	}
	p.Samples = []profile.Sample{{Time: 1, Weight: 5, Stack: p.Stacks.Push(0, 0), Stop: profile.NoUnwindInfo}}
	var file bytes.Buffer
	if err := export.PprofWithTimes(&file, p, profile.Measure{}); err != nil {
		f.Fatal(err)
	}
	parsed, err := pprof.Parse(&file)
	if err != nil {
		f.Fatal(err)
	}
	return parsed
}

func FuzzFacts(f *testing.F) {
	file := withFacts(f)
	f.Add(file.Comments[0])
	f.Add(`#stackloom 1 {}`)
	f.Fuzz(func(t *testing.T, comment string) {
		file.Comments[0] = comment
		var data bytes.Buffer
		if err := file.WriteUncompressed(&data); err != nil {
			t.Fatal(err)
		}
		p, err := Read(&data)
		if err != nil {
			return
		}
		if events := p.Events; len(events) != 1 || events[0].Weight != 5 || events[0].Samples != 1 {
			t.Errorf("the comment has changed the totals to %+v", events)
		}
		if err := report.JSON(io.Discard, p, report.Options{}); err != nil {
			t.Error(err)
		}
		if err := export.PprofWithTimes(io.Discard, p, profile.Measure{}); err != nil {
			t.Error(err)
		}
	})
}
