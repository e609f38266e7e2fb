package profile_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

func patterns(texts ...string) (compiled []*regexp.Regexp) {
	for _, text := range texts {
		compiled = append(compiled, regexp.MustCompile(text))
	}
	return compiled
}

func TestTransformsOfOneStack(t *testing.T) {
	a := patterns("^a$")
	recursion := profile.Transform{CollapseRecursion: true}
	for _, test := range []struct {
		stack     string
		transform profile.Transform
		want      outcome
	}{
		{"main;a;a;b", profile.Transform{Focus: a}, outcome{stack: "a;a;b", inferred: 1}},
		{"main;x;y+a+b;c", profile.Transform{Focus: a}, outcome{stack: "a;b;c"}},
		{"main;a;a;b", profile.Transform{Collapse: a}, outcome{stack: "main;a", inferred: 2}},
		{"main+a+b;c;d", profile.Transform{Collapse: a}, outcome{stack: "main;a", inferred: 1}},
		{"a;b;a;c", profile.Transform{Focus: patterns("b"), Collapse: a}, outcome{stack: "b;a", inferred: 1}},
		{"main;a;a;b", recursion, outcome{stack: "main;a;b", inferred: 1}},
		{"main+a;x;y+a+b", recursion, outcome{stack: "main;a;b", inferred: 1}},
		{"main;x;y+a+z+a+b", recursion, outcome{stack: "main;x;y;a;b", inferred: 2}},
		{"_start;main+std::sort+less;malloc", profile.Transform{Own: true}, outcome{stack: "main;less", inferred: 1}},
		{"_start;malloc;free", profile.Transform{Own: true}, outcome{stack: profile.NoOwnCodeName}},
	} {
		test.want.stop = profile.Joined
		t.Run(test.stack, func(t *testing.T) {
			expectOutcome(t, joined(test.stack, 2).Transform(test.transform), test.want)
		})
	}
}

// A call is one function of a stack, as the naive transform sees it.
type call struct {
	Name, Title, Module, File string
	Line                      uint32
	Offset                    uint64
	Inferred                  bool
}

// callsOf returns the functions of a sample from its root.
func callsOf(p *profile.Profile, s *profile.Sample) (calls []call) {
	titles := p.Titles()
	frames := slices.Collect(p.Stacks.Frames(s.Stack))
	slices.Reverse(frames)
	for depth, id := range frames {
		frame := &p.Frames[id]
		c := call{Module: p.ModuleName(frame.Module), Offset: uint64(frame.Offset), Inferred: depth < int(s.Inferred)}
		if len(frame.Lines) == 0 {
			c.Name = p.UnnamedTitle(frame)
			calls = append(calls, c)
		}
		for _, line := range slices.Backward(frame.Lines) {
			c.Name = p.Functions[line.Function].Name
			c.Title = titles[line.Function]
			c.Module = p.ModuleName(p.Functions[line.Function].Module)
			c.File = line.File
			c.Line = line.Line
			calls = append(calls, c)
		}
	}
	return calls
}

func matchesAny(patterns []*regexp.Regexp, texts ...string) bool {
	matches := func(p *regexp.Regexp) bool { return slices.ContainsFunc(texts, p.MatchString) }
	return slices.ContainsFunc(patterns, matches)
}

func firstMatch(calls []call, patterns []*regexp.Regexp) int {
	return slices.IndexFunc(calls, func(c call) bool { return matchesAny(patterns, c.Name, c.Title) })
}

func naiveCollapseRecursion(calls []call) (once []call) {
	for _, c := range calls {
		earlier := slices.IndexFunc(once, func(other call) bool {
			return other.Title == c.Title && other.Module == c.Module && (c.Title != "" || other.Offset == c.Offset)
		})
		if earlier >= 0 {
			once = once[:earlier]
		}
		once = append(once, c)
	}
	return once
}

// naiveTransform returns nil for a sample that is dropped.
func naiveTransform(calls []call, t profile.Transform) []call {
	if firstMatch(calls, t.Ignore) >= 0 {
		return nil
	}
	if len(t.Focus) > 0 {
		root := firstMatch(calls, t.Focus)
		if root < 0 {
			return nil
		}
		calls = calls[root:]
	}
	if last := firstMatch(calls, t.Collapse); last >= 0 {
		calls = calls[:last+1]
	}
	if t.CollapseRecursion {
		calls = naiveCollapseRecursion(calls)
	}
	if t.Own {
		calls = slices.DeleteFunc(calls, func(c call) bool { return !matchesAny(t.OwnCode, c.File) })
	}
	if len(calls) == 0 {
		return []call{{Name: profile.NoOwnCodeName, Title: profile.NoOwnCodeName}}
	}
	return calls
}

func randomTransform(random *rand.Rand) profile.Transform {
	somePatterns := func(oneIn int) (list []*regexp.Regexp) {
		for random.IntN(oneIn) == 0 {
			number := random.IntN(12)
			choices := []string{fmt.Sprintf(`function%d\(`, number), fmt.Sprintf(`\(%d\.c\)`, number), `^\[libc`}
			list = append(list, regexp.MustCompile(choices[random.IntN(len(choices))]))
		}
		return list
	}
	return profile.Transform{
		Ignore:            somePatterns(4),
		Focus:             somePatterns(2),
		Collapse:          somePatterns(3),
		CollapseRecursion: random.IntN(2) == 0,
		Own:               random.IntN(3) == 0,
		OwnCode:           patterns(`/src/[0-5]\.c`),
	}
}

// forRandomTransforms gives check profiles whose frames have up to five inlined functions, with recursion among them.
func forRandomTransforms(t *testing.T, check func(*testing.T, func() *profile.Profile, profile.Transform)) {
	t.Helper()
	for seed := range uint64(6 * seeds) {
		newProfile := func() *profile.Profile {
			p := randomProfile(seed)
			for id := 2; id < len(p.Frames); id += 3 {
				if frame := &p.Frames[id]; len(frame.Lines) > 0 {
					frame.Lines = slices.Concat(p.Frames[id-1].Lines, p.Frames[id-2].Lines, frame.Lines)
				}
			}
			return p
		}
		transform := randomTransform(rand.New(rand.NewPCG(seed, 1)))
		t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, newProfile, transform) })
	}
}

// describeKept lists all that is known of the samples that change keeps.
func describeKept(p *profile.Profile, samples []profile.Sample, change func([]call) []call) (lines []string) {
	for _, s := range samples {
		if calls := change(callsOf(p, &s)); calls != nil {
			s.Stack = 0
			s.Inferred = 0
			lines = append(lines, fmt.Sprint(s, calls))
		}
	}
	return lines
}

func TestTransformEqualsANaiveOne(t *testing.T) {
	forRandomTransforms(t, func(t *testing.T, newProfile func() *profile.Profile, transform profile.Transform) {
		p := newProfile()
		got := p.Transform(transform)
		naive := func(calls []call) []call { return naiveTransform(calls, transform) }
		same := func(calls []call) []call { return calls }
		expectEqual(t, "samples", describeKept(p, p.Samples, naive), describeKept(got, got.Samples, same))
		expectEqual(t, "sleeps", describeKept(p, p.Sleeps, naive), describeKept(got, got.Sleeps, same))
		totals := make([]profile.Event, len(p.Events))
		for _, s := range got.Samples {
			totals[s.Event].Samples += s.Count()
			totals[s.Event].Weight += s.Weight
		}
		for id, event := range got.Events {
			expectEqual(t, "totals", totals[id], profile.Event{Samples: event.Samples, Weight: event.Weight})
		}
		if !reflect.DeepEqual(newProfile(), p) {
			t.Error("the transform changed its input")
		}
	})
}

func pathOfNode(tree *profile.CallTree, node profile.NodeID) (path string) {
	for node != 0 {
		parent, place := tree.Node(node)
		path = fmt.Sprint(tree.Places[place], path)
		node = parent
	}
	return path
}

func describeTree(weights *profile.Weights, inferred []bool) map[string]string {
	nodes := map[string]string{}
	for node, total := range weights.Totals {
		nodes[pathOfNode(weights.Tree, profile.NodeID(node))] = fmt.Sprint(weights.Self[node], total, inferred[node])
	}
	return nodes
}

func TestADigestGivesTheTreeOfTheTransformedProfile(t *testing.T) {
	forRandomTransforms(t, func(t *testing.T, newProfile func() *profile.Profile, transform profile.Transform) {
		p, wall := withWallClock(t, newProfile())
		transformed := p.Transform(transform)
		want := transformed.CallTree(profile.ByLine)
		got := p.Digest().CallTree(transform, profile.ByLine)
		for _, measure := range []profile.Measure{{}, {Event: 1, Count: true}, {Event: wall, Count: true}} {
			expectEqual(t, "tree", describeTree(transformed.Weigh(want, measure), want.MostlyInferred()),
				describeTree(got.Weights(measure), got.MostlyInferred()))
		}
		var wantNodes, gotNodes []profile.NodeID
		for i := range transformed.Samples {
			wantNodes = append(wantNodes, want.NodeOf(i))
		}
		for i := range p.Samples {
			if node, kept := got.NodeOf(i); kept {
				gotNodes = append(gotNodes, node)
			}
		}
		expectEqual(t, "nodes", fmt.Sprint(wantNodes), fmt.Sprint(gotNodes))
	})
}

func foldedTree(p *profile.Profile) (paths []string) {
	tree := p.CallTree(profile.ByName)
	for i := range p.Samples {
		var names []string
		for node := tree.NodeOf(i); node != 0; {
			parent, place := tree.Node(node)
			names = slices.Insert(names, 0, tree.Places[place].Name)
			node = parent
		}
		paths = append(paths, strings.Join(names, ";"))
	}
	return paths
}

func TestAFocusedStackIsWholeButKeepsItsStopReason(t *testing.T) {
	p := profiletest.Folded(t, "main;a;b 5", "[incomplete];x;a;b 3", "[incomplete];b 2", "main;c 7")
	focused := p.Transform(profile.Transform{Focus: patterns("^a$")})
	expectEqual(t, "stacks", []string{"a;b", "a;b"}, foldedTree(focused))
	expectEqual(t, "merged", []string{"a;b", "a;b"}, foldedTree(merge(t, focused)))
	expectEqual(t, "stop", profile.StackTruncated, focused.Samples[1].Stop)
	expectEqual(t, "untransformed", []string{"main;a;b", "[incomplete];x;a;b"}, foldedTree(focused.Untransformed()))
	warning := "the focus keeps 8 of the samples and may miss up to 2 more, whose stacks are incomplete"
	expectEqual(t, "warnings", []string{warning}, focused.Warnings)
}

func TestTheTimeOfDroppedSamplesGoesToNoOther(t *testing.T) {
	p := withStacks("main;a", "main;b", "main;a;read")
	p.Samples[1].Time = 10
	p.Sleeps = []profile.Sample{{Time: 30, Weight: 70, Stack: p.Samples[2].Stack, Flags: profile.Asleep}}
	p.Samples = p.Samples[:2]
	p.Lifetimes = []profile.Lifetime{{End: 100}}

	with, wall := withWallClock(t, p.Transform(profile.Transform{Focus: patterns("^a$"), Collapse: patterns("^a$")}))
	expectEqual(t, "time in a", 10+70, with.Events[wall].Weight)
	expectEqual(t, "stacks", []string{"a", "a;[off CPU]"}, foldedTree(with.OnlyEvent(wall)))
}

// BenchmarkTransform takes ten million samples, with 160,000 distinct stacks, to the weights of a transformed tree.
func BenchmarkTransform(b *testing.B) {
	const samples = 10_000_000
	p := profiletest.Random(1, profiletest.Large)
	p.Samples = slices.Repeat(p.Samples, samples/len(p.Samples)+1)[:samples]
	digest := p.Digest()
	b.Run("digest", func(b *testing.B) {
		for b.Loop() {
			p.Digest()
		}
	})
	some := patterns(`function1\d\d\(`)
	for _, test := range []struct {
		name      string
		transform profile.Transform
	}{
		{"none", profile.Transform{}},
		{"ignore", profile.Transform{Ignore: some}},
		{"focus", profile.Transform{Focus: some}},
		{"collapse", profile.Transform{Collapse: some}},
		{"recursion", profile.Transform{CollapseRecursion: true}},
		{"own", profile.Transform{Own: true}},
	} {
		b.Run(test.name, func(b *testing.B) {
			for b.Loop() {
				digest.CallTree(test.transform, profile.ByFunction).Weights(profile.Measure{})
			}
		})
	}
}
