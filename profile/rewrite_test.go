package profile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

func anyFrame(profile.FrameID) bool { return true }

// rejecting is a FunctionFilter that rejects the functions whose names start so, and one binary.
type rejecting struct{ function, binary string }

func (r rejecting) AdmitBinary(path string) bool { return r.binary == "" || path != r.binary }

func (r rejecting) Admit(function, _ string, _ uint32) bool {
	return r.function == "" || !strings.HasPrefix(function, r.function)
}

// joined returns a profile with one sample and one sleep of a stack, whose outermost frames are inferred.
func joined(stack string, inferred uint16) *profile.Profile {
	p := withStacks(stack)
	p.Samples[0].Stop = profile.Joined
	p.Samples[0].Inferred = inferred
	p.Sleeps = slices.Clone(p.Samples)
	return p
}

// An outcome is what a rewrite made of a sample.
type outcome struct {
	stack    string
	inferred uint16
	stop     profile.Stop
}

func expectOutcome(t *testing.T, p *profile.Profile, want outcome) {
	t.Helper()
	for what, s := range map[string]profile.Sample{"sample": p.Samples[0], "sleep": p.Sleeps[0]} {
		expectEqual(t, what, want, outcome{folded(p, s.Stack), s.Inferred, s.Stop})
	}
}

func TestDroppingAFunctionKeepsInferredFramesRight(t *testing.T) {
	for dropped, want := range map[string]outcome{
		"a": {"b;c;d;e", 1, profile.Joined},
		"b": {"a;c;d;e", 2, profile.Joined}, // its frame still has c
		"d": {"a;b;c;e", 2, profile.Joined},
		"x": {"a;b;c;d;e", 2, profile.Joined},
	} {
		expectOutcome(t, joined("a;b+c;d;e", 2).SelectFunctions(rejecting{function: dropped}), want)
	}
}

func TestRejectingABinaryDropsAllItsFrames(t *testing.T) {
	expectOutcome(t, joined("a;b", 1).SelectFunctions(rejecting{binary: "/app"}), outcome{"", 0, profile.Joined})
}

func TestWithoutInferredLeavesWhatWasSeen(t *testing.T) {
	expectOutcome(t, joined("a;b+c;d;e", 2).WithoutInferred(), outcome{"d;e", 0, profile.StackTruncated})

	whole := withStacks("a;b")
	expectEqual(t, "a whole stack", whole.Samples, whole.WithoutInferred().Samples)
}

func TestWithoutInlinedLeavesTheFunctionsThatHoldTheCode(t *testing.T) {
	p := joined("a+x;b+y+z;a", 1).WithoutInlined()
	expectOutcome(t, p, outcome{"a;b;a", 1, profile.Joined})
	expectEqual(t, "functions", []string{"a", "b"}, p.Titles())
}

func TestOnlyAffectedStacksAreRewritten(t *testing.T) {
	p := withStacks("main;a;b", "main;b", "main;a")
	isA := func(id profile.FrameID) bool { return p.Functions[p.Frames[id].Lines[0].Function].Name == "a" }
	p = p.RewriteStacks(isA, func(_ *profile.Sample, frames []profile.StackFrame) []profile.StackFrame {
		return frames[:1]
	})
	var got []string
	for _, s := range p.Samples {
		got = append(got, folded(p, s.Stack))
	}
	expectEqual(t, "stacks", []string{"b", "main;b", "a"}, got)
}

func TestARewriteThatChangesNothingKeepsEverySample(t *testing.T) {
	same := func(_ *profile.Sample, frames []profile.StackFrame) []profile.StackFrame { return frames }
	for seed := range uint64(seeds) {
		p := randomProfile(seed)
		expectEqual(t, "samples", p.Samples, p.RewriteStacks(anyFrame, same).Samples)
	}
}
