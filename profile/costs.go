package profile

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/trie"
)

// Weights has a weight for each node of a call tree. Goroutines may share it.
type Weights struct {
	Tree   *CallTree
	Self   []uint64 // of the samples that end in the node
	Totals []uint64 // of those that end in it or below it; the root's is that of all
}

// Weigh returns the weights of the measured samples in a tree that was built from the profile.
func (p *Profile) Weigh(t *CallTree, measure Measure) *Weights {
	self := make([]uint64, t.Len())
	for i := range p.Samples {
		self[t.NodeOf(i)] += measure.Of(&p.Samples[i])
	}
	return t.Weigh(self)
}

// Weigh adds up any self weights, by node.
func (t *CallTree) Weigh(self []uint64) *Weights {
	return &Weights{Tree: t, Self: self, Totals: addUp(t.tree.Nodes(), self)}
}

// addUp returns, by node, the sum of its own weight and of those below it.
func addUp(nodes []trie.Node, self []uint64) []uint64 {
	totals := slices.Clone(self)
	for id := len(nodes) - 1; id > 0; id-- {
		totals[nodes[id].Parent] += totals[id]
	}
	return totals
}

// A Cost is what one place of a CallTree accounts for. Recursion is counted once for each sample.
type Cost struct {
	Place
	Index            int // in its tree's Places
	Self, Total      uint64
	Callers, Callees []Call // heaviest first
}

// A Call is the weight of the samples in which one place directly calls another.
type Call struct {
	Other  *Cost
	Weight uint64
}

// Costs returns the places that the measured samples pass through, by falling self cost, with all their calls.
func (p *Profile) Costs(t *CallTree, measure Measure) []*Cost {
	return p.Weigh(t, measure).Costs(func(int) bool { return true })
}

// Costs returns the places that have weight, by falling self cost. Calls take most of the time,
// so they are listed only to and from the places for which withCalls is true.
func (w *Weights) Costs(withCalls func(place int) bool) []*Cost {
	walk := costWalk{
		costSums: newCostSums(len(w.Tree.Places), withCalls),
		nodes:    w.Tree.tree.Nodes(),
		children: w.Tree.children(),
		totals:   w.Totals,
	}
	walk.visitChildren(0, noCaller)

	self := make([]uint64, len(w.Tree.Places))
	for id := 1; id < len(walk.nodes); id++ {
		self[walk.nodes[id].Step] += w.Self[id]
	}
	return walk.costs(w.Tree.Places, self)
}

// An outermostSum adds up the nodes that a walk enters, except those below one that it has added.
// That is what makes a sample count once, however often a recursion repeats a place or a call in it.
type outermostSum struct {
	weight uint64
	depth  int
}

func (s *outermostSum) enter(weight uint64) {
	if s.depth == 0 {
		s.weight += weight
	}
	s.depth++
}

func (s *outermostSum) leave() { s.depth-- }

// noCaller stands for the place that calls the outermost ones.
const noCaller = ^uint32(0)

// costSums has what a depth-first walk adds up.
type costSums struct {
	withCalls  []bool         // by place
	placeTotal []outermostSum // by place
	calls      trie.Trie      // numbers each call, as the path of two places: caller, callee
	callTotal  []outermostSum // by that number
}

func newCostSums(places int, withCalls func(place int) bool) costSums {
	sums := costSums{
		withCalls:  make([]bool, places),
		placeTotal: make([]outermostSum, places),
		callTotal:  make([]outermostSum, 1),
	}
	for place := range places {
		sums.withCalls[place] = withCalls(place)
	}
	return sums
}

// enter returns the number of the call, which is trie.Root if it is not to be listed.
func (w *costSums) enter(caller, place uint32, weight uint64) (call uint32) {
	w.placeTotal[place].enter(weight)
	if caller != noCaller && (w.withCalls[place] || w.withCalls[caller]) {
		call = w.calls.Child(w.calls.Child(trie.Root, caller), place)
		for len(w.callTotal) <= int(call) {
			w.callTotal = append(w.callTotal, outermostSum{})
		}
	}
	w.callTotal[call].enter(weight)
	return call
}

func (w *costSums) leave(place, call uint32) {
	w.placeTotal[place].leave()
	w.callTotal[call].leave()
}

// A costWalk goes through the nodes that have weight, depth first.
type costWalk struct {
	costSums
	nodes    []trie.Node
	children childLists
	totals   []uint64
}

func (w *costWalk) visitChildren(parent NodeID, caller uint32) {
	for _, id := range w.children.of(parent) {
		if w.totals[id] == 0 {
			continue
		}
		place := w.nodes[id].Step
		call := w.enter(caller, place, w.totals[id])
		w.visitChildren(id, place)
		w.leave(place, call)
	}
}

// costs returns the outcome of the walk. self is by place.
func (w *costSums) costs(places []Place, self []uint64) []*Cost {
	costs := make([]Cost, len(places))
	for i, place := range places {
		costs[i] = Cost{Place: place, Index: i, Self: self[i], Total: w.placeTotal[i].weight}
	}
	w.listCalls(costs)
	return sortCosts(costs)
}

func (w *costSums) listCalls(costs []Cost) {
	paths := w.calls.Nodes()
	for call, path := range paths {
		if path.Parent == trie.Root { // only a caller
			continue
		}
		caller := &costs[paths[path.Parent].Step]
		callee := &costs[path.Step]
		weight := w.callTotal[call].weight
		caller.Callees = append(caller.Callees, Call{Other: callee, Weight: weight})
		callee.Callers = append(callee.Callers, Call{Other: caller, Weight: weight})
	}
}

// sortCosts leaves out the places without weight.
func sortCosts(costs []Cost) []*Cost {
	var sorted []*Cost
	for i := range costs {
		if cost := &costs[i]; cost.Total > 0 {
			slices.SortFunc(cost.Callers, heavierCallFirst)
			slices.SortFunc(cost.Callees, heavierCallFirst)
			sorted = append(sorted, cost)
		}
	}
	slices.SortFunc(sorted, func(a, b *Cost) int {
		if order := cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(b.Total, a.Total)); order != 0 {
			return order
		}
		return a.Compare(b.Place)
	})
	return sorted
}

func heavierCallFirst(a, b Call) int {
	if a.Weight != b.Weight {
		return cmp.Compare(b.Weight, a.Weight)
	}
	return a.Other.Compare(b.Other.Place)
}
