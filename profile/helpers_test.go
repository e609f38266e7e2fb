package profile_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

const seeds = 10

// randomProfile has so few functions that its stacks are full of recursion.
func randomProfile(seed uint64) *profile.Profile {
	return profiletest.Random(seed, profiletest.Size{Functions: 12, Samples: 150, Depth: 8})
}

// withStacks returns a profile with a sample of weight 1 for each stack. A stack is written from its root, and
// "main;a+b" has two frames, in the second of which b is inlined into a.
func withStacks(stacks ...string) *profile.Profile {
	p := &profile.Profile{
		Events:  []profile.Event{{Name: "cycles", Unit: "count", Samples: len(stacks), Weight: uint64(len(stacks))}},
		Threads: []profile.Thread{{PID: 1, TID: 1}},
		Modules: []profile.Module{{ModuleInfo: profile.ModuleInfo{Name: "app", Path: "/app"}}},
	}
	frames := map[string]profile.FrameID{}
	for _, stack := range stacks {
		s := profile.Sample{Weight: 1}
		for frame := range strings.SplitSeq(stack, ";") {
			if _, known := frames[frame]; !known {
				frames[frame] = addFrame(p, strings.Split(frame, "+"))
			}
			s.Stack = p.Stacks.Push(s.Stack, frames[frame])
		}
		p.Samples = append(p.Samples, s)
	}
	return p
}

func addFrame(p *profile.Profile, outermostFirst []string) profile.FrameID {
	frame := profile.Frame{Status: profile.NameFound}
	for _, name := range slices.Backward(outermostFirst) {
		id := slices.Index(p.Functions, profile.Function{Name: name})
		if id < 0 {
			id = len(p.Functions)
			p.Functions = append(p.Functions, profile.Function{Name: name})
		}
		frame.Lines = append(frame.Lines, profile.Line{Function: profile.FunctionID(id)})
	}
	p.Frames = append(p.Frames, frame)
	return profile.FrameID(len(p.Frames) - 1)
}

// folded returns the names of a stack from its root, as in "main;a;b".
func folded(p *profile.Profile, stack profile.StackID) string {
	names := p.Names(stack)
	slices.Reverse(names)
	return strings.Join(names, ";")
}

func expectEqual[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	allFields := cmp.Exporter(func(reflect.Type) bool { return true })
	if diff := cmp.Diff(want, got, allFields, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func merge(t *testing.T, profiles ...*profile.Profile) *profile.Profile {
	t.Helper()
	merged, err := profile.Merge(profiles...)
	if err != nil {
		t.Fatal(err)
	}
	return merged
}

func withWallClock(t *testing.T, p *profile.Profile) (*profile.Profile, profile.EventID) {
	t.Helper()
	with, wall, err := p.WithWallClock()
	if err != nil {
		t.Fatal(err)
	}
	return with, wall
}
