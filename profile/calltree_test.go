package profile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stackloom/stackloom/profile"
)

// byPath returns a value of each node below the root, under its names from the root. It walks the lists of children.
func byPath[T any](tree *profile.CallTree, valueOf func(profile.NodeID) T) map[string]T {
	values := map[string]T{}
	var visit func(parent profile.NodeID, prefix string)
	visit = func(parent profile.NodeID, prefix string) {
		for _, node := range tree.Children(parent) {
			_, place := tree.Node(node)
			path := prefix + tree.Places[place].Name
			values[path] = valueOf(node)
			visit(node, path+";")
		}
	}
	visit(0, "")
	return values
}

func TestInlinedFunctionsAreNodesOfTheirOwn(t *testing.T) {
	tree := withStacks("main;a+b", "main;a;c").CallTree(profile.ByFunction)
	want := map[string]bool{"main": false, "main;a": false, "main;a;b": true, "main;a;c": false}
	expectEqual(t, "inlined", want, byPath(tree, tree.Inlined))
}

func TestLinesAreApartOnlyInTheTreeByLine(t *testing.T) {
	p := withStacks("main;a", "main;b")
	p.Frames[2].Lines[0] = profile.Line{Function: p.Frames[1].Lines[0].Function, Line: 7} // b becomes a line of a
	expectEqual(t, "nodes by function", 3, p.CallTree(profile.ByFunction).Len())
	expectEqual(t, "nodes by line", 4, p.CallTree(profile.ByLine).Len())
}

func TestANodeIsInferredIfItIsInMostOfItsSamples(t *testing.T) {
	p := withStacks("main;a;b", "main;a;b", "main;a;b")
	p.Samples[0].Inferred = 2
	p.Samples[1].Inferred = 1
	tree := p.CallTree(profile.ByFunction)
	inferred := tree.MostlyInferred()
	want := map[string]bool{"main": true, "main;a": false, "main;a;b": false}
	expectEqual(t, "inferred", want, byPath(tree, func(node profile.NodeID) bool { return inferred[node] }))
}

// titlesOf returns the path that a sample should have in a tree by name.
func titlesOf(p *profile.Profile, titles []string, s profile.Sample) (path []string) {
	for id := range p.Stacks.Frames(s.Stack) {
		frame := &p.Frames[id]
		for _, line := range frame.Lines {
			path = append(path, titles[line.Function])
		}
		if len(frame.Lines) == 0 {
			path = append(path, p.Placeholder(frame.Module))
		}
	}
	if s.Stop.Incomplete() {
		path = append(path, profile.IncompleteName)
	}
	slices.Reverse(path)
	return path
}

func TestANodeWeighsWhatPassesThroughIt(t *testing.T) {
	for seed := range uint64(seeds) {
		p := randomProfile(seed)
		titles := p.Titles()
		want := map[string]uint64{}
		for _, s := range p.Samples {
			var count uint64
			if s.Event == 1 {
				count = 1 + uint64(s.Repeats)
			}
			path := titlesOf(p, titles, s)
			for depth := range path {
				want[strings.Join(path[:depth+1], ";")] += count
			}
		}
		tree := p.CallTree(profile.ByName)
		totals := p.Weigh(tree, profile.Measure{Event: 1, Count: true}).Totals
		expectEqual(t, "totals", want, byPath(tree, func(node profile.NodeID) uint64 { return totals[node] }))
	}
}

// A costKey names one figure: the "self" or "total" of a function, or one of its "callers" or "callees".
type costKey struct{ function, figure, other string }

func countCosts(p *profile.Profile) map[costKey]uint64 {
	titles := p.Titles()
	costs := map[costKey]uint64{}
	for _, s := range p.OnlyEvent(0).Samples {
		path := titlesOf(p, titles, s)
		counted := map[costKey]bool{{function: path[len(path)-1], figure: "self"}: true}
		for depth, function := range path {
			counted[costKey{function: function, figure: "total"}] = true
			if depth > 0 {
				counted[costKey{function, "callers", path[depth-1]}] = true
				counted[costKey{path[depth-1], "callees", function}] = true
			}
		}
		for key := range counted {
			costs[key] += s.Weight
		}
	}
	return costs
}

func TestCostsCountRecursionOnce(t *testing.T) {
	for seed := range uint64(seeds) {
		p := randomProfile(seed)
		costs := p.Costs(p.CallTree(profile.ByName), profile.Measure{})
		got := map[costKey]uint64{}
		for i, cost := range costs {
			if i > 0 && cost.Self > costs[i-1].Self {
				t.Errorf("seed %d: %s follows the lighter %s", seed, cost.Name, costs[i-1].Name)
			}
			if cost.Self > 0 {
				got[costKey{function: cost.Name, figure: "self"}] = cost.Self
			}
			got[costKey{function: cost.Name, figure: "total"}] = cost.Total
			for _, call := range cost.Callers {
				got[costKey{cost.Name, "callers", call.Other.Name}] = call.Weight
			}
			for _, call := range cost.Callees {
				got[costKey{cost.Name, "callees", call.Other.Name}] = call.Weight
			}
		}
		expectEqual(t, "costs", countCosts(p), got)
	}
}
