package profile_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/stackloom/stackloom/profile"
)

// An operation makes a profile from another. It may take a second one.
type operation func(t *testing.T, p, other *profile.Profile) *profile.Profile

var operations = map[string]operation{
	"Merge": func(t *testing.T, p, other *profile.Profile) *profile.Profile { return merge(t, p, other) },
	"Select": func(_ *testing.T, p, _ *profile.Profile) *profile.Profile {
		return p.Select(profile.Filter{TIDs: []int32{1, 2}, From: 10_000, To: 60_000})
	},
	"WithWallClock": func(_ *testing.T, p, _ *profile.Profile) *profile.Profile {
		if with, _, err := p.WithWallClock(); err == nil {
			return with
		}
		return p // an earlier operation has dropped the sleeps
	},
	"OnlyEvent": func(_ *testing.T, p, _ *profile.Profile) *profile.Profile {
		return p.OnlyEvent(profile.EventID(len(p.Events) - 1))
	},
	"Match": func(_ *testing.T, p, other *profile.Profile) *profile.Profile {
		matched, _ := profile.Match(p, other)
		return matched
	},
	"RewriteStacks": func(_ *testing.T, p, _ *profile.Profile) *profile.Profile {
		return p.RewriteStacks(anyFrame, func(s *profile.Sample, frames []profile.StackFrame) []profile.StackFrame {
			s.CPU++
			return append(frames, frames[len(frames)-1])
		})
	},
	"WithoutInferred": func(_ *testing.T, p, _ *profile.Profile) *profile.Profile { return p.WithoutInferred() },
	"WithoutInlined":  func(_ *testing.T, p, _ *profile.Profile) *profile.Profile { return p.WithoutInlined() },
	"Transform": func(_ *testing.T, p, _ *profile.Profile) *profile.Profile {
		return p.Transform(profile.Transform{Focus: patterns("function[1-4]"), CollapseRecursion: true, Own: true})
	},
	"Untransformed": func(_ *testing.T, p, _ *profile.Profile) *profile.Profile {
		return p.Transform(profile.Transform{Ignore: patterns("function1")}).Untransformed()
	},
	"WithSpans": func(_ *testing.T, p, _ *profile.Profile) *profile.Profile {
		return p.WithSpans(&profile.Profile{
			Threads:   []profile.Thread{{PID: 900, TID: 901, Name: "logger"}},
			SpanNames: []string{"request"},
			Spans:     []profile.Span{{Start: 10_000, End: 20_000}},
			Marks:     []profile.Mark{{Time: 15_000}},
		})
	},
	"SelectFunctions": func(_ *testing.T, p, _ *profile.Profile) *profile.Profile {
		return p.SelectFunctions(rejecting{function: "space::function1"})
	},
}

// spellOut prints all of a profile, with its private tables. It includes the room after the tables
// that operations add to, as two results that appended there would overwrite each other.
func spellOut(p *profile.Profile) string {
	rooms := []any{roomAfter(p.Events), roomAfter(p.Functions), roomAfter(p.Frames), roomAfter(p.Spans)}
	return fmt.Sprintf("%#v %#v", *p, rooms)
}

func roomAfter[T any](table []T) []T { return table[len(table):cap(table)] }

// Results share tables with their inputs, so the operations also run on each other's results.
func TestOperationsLeaveTheirInputAsItWas(t *testing.T) {
	names := slices.Sorted(maps.Keys(operations))
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 1))
		profiles := []*profile.Profile{randomProfile(seed), randomProfile(seed + seeds)}
		atFirst := []string{spellOut(profiles[0]), spellOut(profiles[1])}
		pick := func() *profile.Profile { return profiles[random.IntN(len(profiles))] }
		var done []string
		for _, n := range random.Perm(2 * len(names)) {
			name := names[n%len(names)]
			result := operations[name](t, pick(), pick())
			done = append(done, name)
			profiles = append(profiles, result)
			atFirst = append(atFirst, spellOut(result))
		}
		for i, p := range profiles {
			if spellOut(p) != atFirst[i] {
				t.Fatalf("seed %d: profile %d was changed by one of %v", seed, i, done)
			}
		}
	}
}

func TestEveryOperationIsInTheTable(t *testing.T) {
	profileType := reflect.TypeFor[*profile.Profile]()
	for i := range profileType.NumMethod() {
		method := profileType.Method(i)
		makesProfile := method.Type.NumOut() > 0 && method.Type.Out(0) == profileType
		if makesProfile && operations[method.Name] == nil {
			t.Errorf("nothing tests that %s leaves its input as it was", method.Name)
		}
	}
}

// describeSamples gives each sample with what it refers to in place of its ids.
func describeSamples(p *profile.Profile, samples []profile.Sample) (described []string) {
	for _, s := range samples {
		var modules []string
		for frame := range p.Stacks.Frames(s.Stack) {
			modules = append(modules, p.ModuleName(p.Frames[frame].Module))
		}
		described = append(described, fmt.Sprintln(p.Events[s.Event].Name, p.Threads[s.Thread], folded(p, s.Stack),
			modules, p.LabelSets.Get(s.Labels), s.Time, s.Weight, s.Count(), s.Stop, s.Inferred))
	}
	return described
}

func expectTotalsOfSamples(t *testing.T, p *profile.Profile) {
	t.Helper()
	want := slices.Clone(p.Events)
	for i := range want {
		want[i].Samples = 0
		want[i].Weight = 0
	}
	for _, s := range p.Samples {
		want[s.Event].Samples += s.Count()
		want[s.Event].Weight += s.Weight
	}
	expectEqual(t, "events", want, p.Events)
}

func TestMergeKeepsEverySampleAndSleep(t *testing.T) {
	for seed := range uint64(seeds) {
		a := randomProfile(seed)
		b := randomProfile(seed + seeds)
		b.Modules[0].Name = "other"
		b.Threads[0].Name = "other"
		b.Events[1].Name = "other"
		merged := merge(t, a, b)
		for i := range b.Threads {
			b.Threads[i].Run = 1
		}
		samples := slices.Concat(describeSamples(a, a.Samples), describeSamples(b, b.Samples))
		expectEqual(t, "samples", samples, describeSamples(merged, merged.Samples))
		sleeps := slices.Concat(describeSamples(a, a.Sleeps), describeSamples(b, b.Sleeps))
		expectEqual(t, "sleeps", sleeps, describeSamples(merged, merged.Sleeps))
		expectEqual(t, "the number of events", 3, len(merged.Events))
		expectTotalsOfSamples(t, merged)
	}
}

func TestMergeKeepsEachHostButOnlyASharedPeriod(t *testing.T) {
	recordedOn := func(host string, period uint64) *profile.Profile {
		p := withStacks("main")
		p.Inputs = []profile.Input{{Host: host, Start: time.Unix(int64(len(host)), 0)}}
		p.Events[0].Sampling.Period = period
		return p
	}
	a := recordedOn("left", 10)
	b := recordedOn("right", 10)
	merged := merge(t, a, b)
	expectEqual(t, "inputs", slices.Concat(a.Inputs, b.Inputs), merged.Inputs)
	expectEqual(t, "an equal period", profile.Sampling{Period: 10}, merged.Events[0].Sampling)
	merged = merge(t, a, recordedOn("right", 20), b)
	expectEqual(t, "different periods", profile.Sampling{}, merged.Events[0].Sampling)
}

func TestMergeKeepsUnitsApart(t *testing.T) {
	inBytes := withStacks("main")
	inBytes.Events[0].Unit = "bytes"
	want := []profile.Event{
		{Name: "cycles", Unit: "count", Samples: 1, Weight: 1},
		{Name: "cycles-bytes", Unit: "bytes", Samples: 2, Weight: 2},
	}
	expectEqual(t, "events", want, merge(t, withStacks("main"), inBytes, inBytes).Events)
}

func TestMergeRefusesTotalsThatOverflow(t *testing.T) {
	heavy := withStacks("main")
	heavy.Samples[0].Weight = profile.MaxWeight/2 + 1
	lossy := &profile.Profile{Lost: 1 << 63}
	for name, p := range map[string]*profile.Profile{"weights": heavy, "lost records": lossy} {
		if _, err := profile.Merge(p, p); err == nil {
			t.Errorf("%s were added", name)
		}
	}
}

func TestSelectKeepsWhatTheFilterAdmits(t *testing.T) {
	const from, to = 20_000, 50_000
	for seed := range uint64(seeds) {
		p := randomProfile(seed)
		want := slices.DeleteFunc(slices.Clone(p.Samples), func(s profile.Sample) bool {
			return s.Event != 1 || p.Threads[s.Thread].TID == 2 || s.Time < from || s.Time >= to
		})
		part := p.Select(profile.Filter{Event: "faults", TIDs: []int32{1, 3}, From: from, To: to})
		expectEqual(t, "samples", describeSamples(p, want), describeSamples(part, part.Samples))
		expectTotalsOfSamples(t, part)
	}
}

func TestAnEventIsSelectedWithOrWithoutItsModifiers(t *testing.T) {
	filter := profile.Filter{Event: "cycles"}
	for name, want := range map[string]bool{
		"cycles": true, "cycles:uP": true, "CPU-cycles:k": true,
		"cycles-t": false, "cycles:other": false, "ref-cycles": false,
	} {
		expectEqual(t, name, want, filter.AdmitsEvent(name))
	}
}

func TestSelectCutsWhatLasts(t *testing.T) {
	part := napper().Select(profile.Filter{From: 140, To: 150})
	expectEqual(t, "sleeps", []profile.Sample{{Time: 140, Weight: 10, Flags: profile.Asleep}}, part.Sleeps)
	expectEqual(t, "lifetimes", []profile.Lifetime{{Start: 140, End: 150}}, part.Lifetimes)
}

func TestEqualLabelSetsHaveOneID(t *testing.T) {
	var sets profile.LabelSets
	tenant := profile.Label{Key: "tenant", Text: "red"}
	size := profile.Label{Key: "size", Number: 8, Unit: "bytes"}
	first := sets.Add([]profile.Label{tenant, size})
	if again := sets.Add([]profile.Label{size, tenant}); again != first {
		t.Errorf("the same labels in another order have the ids %d and %d", first, again)
	}
	size.Unit = "kilobytes"
	if other := sets.Add([]profile.Label{tenant, size}); other == first || sets.Add(nil) != 0 {
		t.Errorf("another unit has the id %d, and no labels %d", other, sets.Add(nil))
	}
}
