package quality_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

func expectCauses(t *testing.T, q quality.Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range q.Findings {
		got = append(got, f.Cause)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("causes:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestFindingsAreOfTheEventAndByWeight(t *testing.T) {
	b := newBuilder(profile.RecorderPerf, profile.Runtime{})
	for range 8 {
		b.add(profile.Sample{Weight: 1, Stop: profile.NoCallGraph})
	}
	b.add(profile.Sample{Weight: 72, Stop: profile.InExec})
	b.add(profile.Sample{Weight: 20})
	b.add(profile.Sample{Weight: 5, Event: 1, Stop: profile.NoRegisters, Flags: profile.Derived, Repeats: 2})
	const inExec = " of stacks end at a call of exec, which had already discarded the callers"
	const noCallers = " of stacks were recorded without callers"

	q := quality.Of(b.Profile, 0)
	expectCauses(t, q, "72%"+inExec, "8%"+noCallers)
	if q.Samples != 10 || q.Weight != 100 || q.Stops[profile.Complete] != 1 || q.StopWeights[profile.Complete] != 20 {
		t.Errorf("%+v", q)
	}
	expectCauses(t, quality.By(b.Profile, profile.Measure{Count: true}), "80%"+noCallers, "10%"+inExec)

	q = quality.Of(b.Profile, 1)
	expectCauses(t, q, "100% of stacks lack the registers to start from")
	if q.Findings[0].Samples != 3 {
		t.Errorf("a sample that stands for 3 counts as %d", q.Findings[0].Samples)
	}
}

func TestOneFindingForEachCause(t *testing.T) {
	for want, build := range map[string]func(b *builder){
		"100% of stacks end or have unnamed frames in /gone (the file is missing)": func(b *builder) {
			gone := b.unnamed(b.missing("/gone"))
			b.stop(profile.NoUnwindInfo, 0, gone)
			b.stop(profile.Unchecked, profile.Chained, gone)
			b.stop(profile.Complete, 0, b.named(b.app, "main"), gone, gone)
		},
		"100% of stacks have unnamed frames in /9, 8, 7 and 7 more (it is stripped)": func(b *builder) {
			for i := range uint64(10) {
				b.add(profile.Sample{Weight: 1 + i}, b.unnamed(b.stripped(fmt.Sprint("/", i))))
			}
		},
		"100% of stacks end or have unnamed frames in generated code, /2.map and 1.map " +
			"(its frames cannot be followed, and there is no list)": func(b *builder) {
			b.stop(profile.NoUnwindInfo, profile.MayLackJIT, b.unnamed(b.generated("/1.map", false)))
			second := b.unnamed(b.generated("/2.map", false))
			b.stop(profile.MapMissing, profile.MayLackJIT|profile.Chained, second)
			b.stop(profile.FalseRoot, profile.MayLackJIT, second)
		},
		"100% of stacks end in or lack the caller of code that keeps no frame pointer": func(b *builder) {
			b.stop(profile.NoFramePointer, profile.Chained|profile.SkipsCaller)
			b.stop(profile.MapMissing, profile.Chained)
			b.stop(profile.Complete, profile.Chained|profile.SkipsCaller)
		},
		"100% of stacks (some with inferred callers, which --no-join leaves out) were cut at 8 KB": func(b *builder) {
			b.stop(profile.StackTruncated, 0)
			b.stop(profile.JoinedInPart, 0)
		},
		"100% of stacks lead to an address outside all recorded mappings": func(b *builder) {
			b.stop(profile.MapMissing, 0, b.unnamed(profile.NoModule))
		},
	} {
		b := newBuilder(profile.RecorderPerf, profile.Runtime{})
		build(b)
		q := quality.Of(b.Profile, 0)
		expectCauses(t, q, want)
		if q.Findings[0].Samples != len(b.Samples) {
			t.Errorf("%s: %d samples of %d", want, q.Findings[0].Samples, len(b.Samples))
		}
	}
}

func TestDamageComesFirstAndIsNoTrifle(t *testing.T) {
	b := newBuilder(profile.RecorderPerf, profile.Runtime{})
	b.Warnings = []string{"the file is cut short"}
	b.lose(1)
	b.add(profile.Sample{Weight: 9880})
	b.add(profile.Sample{Weight: 100, Stop: profile.NoRegisters})
	b.add(profile.Sample{Weight: 18, Stop: profile.NoCallGraph})
	b.add(profile.Sample{Weight: 1, Stop: profile.InternalError})
	b.add(profile.Sample{Weight: 1, Stop: profile.BadSample})
	q := quality.Of(b.Profile, 0)
	expectCauses(t, q, "the file is cut short", "the recorder lost 1 record",
		"1% of stacks lack the registers to start from",
		"0.2% of stacks were recorded without callers",
		"<0.1% of stacks are in damaged records",
		"<0.1% of stacks end early because of a bug in stackloom")
	for i, f := range q.Findings {
		if f.Trifle != (i == 3) {
			t.Errorf("%s: trifle is %v", f, f.Trifle)
		}
	}
}

func TestMergedInputsKeepTheirOwnAdvice(t *testing.T) {
	b := newBuilder(profile.RecorderStackloom, profile.Runtime{Kind: profile.JVM})
	b.add(profile.Sample{Weight: 3}, b.unnamed(b.generated("/java.map", false)))
	shared := b.unnamed(b.stripped("/lib"))
	b.add(profile.Sample{Weight: 1}, shared)
	b.input(profile.RecorderPerf, profile.Runtime{Kind: profile.Node})
	b.add(profile.Sample{Weight: 5}, b.unnamed(b.generated("/node.map", false)))
	b.add(profile.Sample{Weight: 1}, shared)
	b.input(profile.RecorderWindows, profile.Runtime{})
	b.lose(7)

	q := quality.Of(b.Profile, 0)
	expectCauses(t, q, "the recorder lost 7 records",
		"50% of stacks have unnamed frames in generated code, /node.map (there is no list)",
		"30% of stacks have unnamed frames in generated code, /java.map (there is no list)",
		"20% of stacks have unnamed frames in /lib (it is stripped)")
	for i, want := range []string{"wpr", "--perf-basic-prof", "DumpPerfMapAtExit", "unstrip it"} {
		if !strings.Contains(q.Findings[i].Remedy, want) {
			t.Errorf("%s: want %s", q.Findings[i], want)
		}
	}
}

// randomProfile also returns how many of the stacks are incomplete.
func randomProfile(random *rand.Rand) (p *profile.Profile, incomplete int) {
	b := newBuilder(profile.RecorderPerf, profile.Runtime{})
	frames := []profile.FrameID{b.named(b.app, "runtime.goexit"), b.unnamed(profile.NoModule)}
	for i := range random.IntN(80) { // at times more kinds of fault than there are marks
		module := b.module(profile.ModuleInfo{
			Path: fmt.Sprint("/", i), Status: profile.ModuleStatus(random.IntN(4)),
			Reason: "r", Remedy: fmt.Sprint(i),
			Degraded: random.IntN(2) == 0, Unverified: random.IntN(2) == 0,
		})
		b.Modules[module].Kind = profile.Kind(random.IntN(4))
		frames = append(frames, b.unnamed(module), b.named(module, "f"))
	}
	for range 50 {
		if random.IntN(10) == 0 {
			b.input(recorders[random.IntN(len(recorders))], runtimes[random.IntN(len(runtimes))])
		}
		var stack []profile.FrameID
		for range random.IntN(5) {
			stack = append(stack, frames[random.IntN(len(frames))])
		}
		s := profile.Sample{Weight: random.Uint64N(9), Stop: profile.Stop(random.IntN(profile.StopCount))}
		s.Flags = profile.Flags(random.Uint32()) &^ profile.Between
		b.add(s, stack...)
		if s.Stop.Incomplete() {
			incomplete++
		}
	}
	return b.Profile, incomplete
}

// Whatever the profile, a finding counts no more than there is, every flawed sample is in some finding,
// and the report is the same each time.
func TestFindingsOfRandomProfiles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		p, incomplete := randomProfile(random)
		q := quality.Of(p, 0)
		told := 0
		for i, f := range q.Findings {
			told += f.Samples
			if f.Samples > q.Samples || f.Weight > q.Weight || i > 0 && f.Weight > q.Findings[i-1].Weight {
				t.Fatalf("finding %d of %+v", i, q)
			}
		}
		if told < incomplete || !reflect.DeepEqual(q, quality.Of(p, 0)) {
			t.Fatalf("%d of %d incomplete stacks are told, or the report varies: %+v", told, incomplete, q)
		}
	}
}

func TestEveryStopReasonIsPutInWords(t *testing.T) {
	for stop := profile.JoinedInPart; stop < profile.StopCount; stop++ {
		b := newBuilder(profile.RecorderPerf, profile.Runtime{})
		b.stop(stop, 0)
		if cause := quality.Of(b.Profile, 0).Findings[0].Cause; strings.Contains(cause, "stop reason") {
			t.Error(cause)
		}
	}
}
