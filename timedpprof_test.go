package stackloom_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	pprof "github.com/google/pprof/profile"

	"github.com/stackloom/stackloom"
	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/quality"
)

// recordingWithProblems has losses, a missing binary, unmapped frames and samples that weigh nothing.
func recordingWithProblems(t *testing.T, random *rand.Rand) []byte {
	s := newSchedule(t, random)
	s.mapOther(0, 9)
	for range 50 {
		time := scheduleStart + random.IntN(scheduleEnd-scheduleStart)
		pid := []int32{1, 9}[random.IntN(2)]
		chain := []uint64{s.dye, s.dye + 1, 0x7000_0000}[:1+random.IntN(3)]
		s.Add(perftest.Sample{Time: int64(time), Period: random.IntN(3), PID: pid, TID: pid, Chain: chain})
	}
	s.Side(recordLost, 0, scheduleStart+5, 1, 1+random.IntN(100))
	s.Side(recordThrottle, 0, scheduleStart+6, scheduleStart+6, 1, 1)
	return s.File()
}

// spelledOut describes each sample with all that it refers to, in place of ids, and sorts the descriptions.
func spelledOut(p *profile.Profile) (samples []string) {
	for _, s := range p.Samples {
		text := fmt.Sprint(p.Events[s.Event].Name, p.Threads[s.Thread], p.Names(s.Stack))
		for id := range p.Stacks.Frames(s.Stack) {
			frame := p.Frames[id]
			for _, line := range frame.Lines {
				text += fmt.Sprint(p.Functions[line.Function], line.File, line.Line, line.Column)
			}
			frame.Lines = nil
			text += fmt.Sprint(frame)
		}
		s.Stack = 0
		samples = append(samples, text+fmt.Sprint(s))
	}
	slices.Sort(samples)
	return samples
}

func expectSameProfile(t *testing.T, want, got *profile.Profile) {
	t.Helper()
	byID := cmpopts.IgnoreFields(profile.Profile{}, "Functions", "Frames", "Stacks", "LabelSets", "Samples")
	notStored := cmp.Options{
		cmpopts.IgnoreUnexported(profile.Profile{}),
		cmpopts.IgnoreFields(profile.Input{}, "Host", "Start"),
		cmpopts.IgnoreFields(profile.Event{}, "Sampling"),
	}
	if diff := cmp.Diff(want, got, byID, notStored, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("facts (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(spelledOut(want), spelledOut(got)); diff != "" {
		t.Errorf("samples (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff(quality.Of(want, 0), quality.Of(got, 0)); diff != "" {
		t.Errorf("quality (-want +got):\n%s", diff)
	}
}

func TestATimedPprofFileReopensAsItsProfile(t *testing.T) {
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 4))
		p := analyzeFiles(t, stackloom.Options{}, recordingWithProblems(t, random), recordingWithProblems(t, random))
		if p.Lost == 0 || p.Throttled != 2 || len(quality.Of(p, 0).Findings) < 3 {
			t.Fatalf("the recordings lack their problems: %v", quality.Of(p, 0))
		}
		expectSameProfile(t, withAnyWallClock(p), analyzeFiles(t, stackloom.Options{}, timedPprof(t, p)))
	}
}

func TestATimedPprofFileCanBeOpenedWithoutJoining(t *testing.T) {
	r := newPrograms(t)
	r.mapWeave(0, 1)
	r.Sample(1, 1, r.dye, r.weave.At("main")+1, r.weave.At("_start")+1)
	p := analyzeFiles(t, stackloom.Options{}, r.File())
	p.Samples[0].Stop = profile.Joined
	p.Samples[0].Inferred = 2
	cut := analyzeFiles(t, stackloom.Options{NoJoin: true}, timedPprof(t, p))
	if s := cut.Samples[0]; s.Stop != profile.StackTruncated || s.Inferred != 0 {
		t.Errorf("got %+v", s)
	}
	expect(t, cut, "unknown: dye")
}

func TestWithoutInliningAnInlinedNamesakeChangesNoTitle(t *testing.T) {
	p := &profile.Profile{
		Events:  []profile.Event{{Name: "cycles", Unit: "count"}},
		Threads: make([]profile.Thread, 1),
		Frames:  []profile.Frame{{Module: profile.NoModule, Lines: []profile.Line{{Function: 0}, {Function: 1}}}},
	}
	for _, file := range []string{"inner.c", "outer.c"} {
		function := profile.Function{Name: "check", Module: profile.NoModule, Origin: profile.Origin{File: file}}
		p.Functions = append(p.Functions, function)
	}
	p.Samples = []profile.Sample{{Time: 1, Weight: 1, Stack: p.Stacks.Push(0, 0)}}
	got := analyzeFiles(t, stackloom.Options{NoInline: true}, timedPprof(t, p))
	if titles := got.Titles(); !slices.Equal(titles, []string{"check"}) || got.Functions[0].Origin.File != "outer.c" {
		t.Errorf("%v have the titles %q", got.Functions, titles)
	}
}

// rewritten passes a file through pprof's own code.
func rewritten(t *testing.T, file []byte, change func(*pprof.Profile) *pprof.Profile) []byte {
	t.Helper()
	parsed, err := pprof.ParseData(file)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := change(parsed).Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestFactsAreNotAppliedToTablesThatPprofHasRenumbered(t *testing.T) {
	recording := recordingWithProblems(t, rand.New(rand.NewPCG(1, 5)))
	p := withAnyWallClock(analyzeFiles(t, stackloom.Options{}, recording))
	reversed := rewritten(t, timedPprof(t, p), func(p *pprof.Profile) *pprof.Profile {
		slices.Reverse(p.Mapping)
		return p
	})
	modulesOfStacks := func(p *profile.Profile) map[string]uint64 {
		weights := map[string]uint64{}
		for _, s := range p.Samples {
			for id := range p.Stacks.Frames(s.Stack) {
				weights[p.ModuleName(p.Frames[id].Module)] += s.Weight
			}
		}
		return weights
	}
	got := analyzeFiles(t, stackloom.Options{}, reversed)
	if diff := cmp.Diff(modulesOfStacks(p), modulesOfStacks(got)); diff != "" || got.Lost != p.Lost {
		t.Errorf("%d records lost, weights (-want +got):\n%s", got.Lost, diff)
	}
}

func TestDamagedFactsAreRefused(t *testing.T) {
	file := timedPprof(t, analyzeFiles(t, stackloom.Options{}, recordingWithProblems(t, rand.New(rand.NewPCG(1, 6)))))
	for sound, damaged := range map[string]string{
		`"MappedModules":[`: `"MappedModules":[99,`,
		`"Starts":[`:        `"Starts":[1,`,
		`"Status":1`:        `"Status":99`,
		`"Lost":`:           `"Lost":-`,
	} {
		changed := rewritten(t, file, func(p *pprof.Profile) *pprof.Profile {
			p.Comments[0] = strings.Replace(p.Comments[0], sound, damaged, 1)
			return p
		})
		if _, err := tryFiles(t, stackloom.Options{}, changed); !strings.Contains(fmt.Sprint(err), "damaged") {
			t.Errorf("with %s: got %v", damaged, err)
		}
	}
}
