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
	nodes := t.tree.Nodes()
	totals := slices.Clone(self)
	for id := len(nodes) - 1; id > 0; id-- {
		totals[nodes[id].Parent] += totals[id]
	}
	return &Weights{Tree: t, Self: self, Totals: totals}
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
		nodes:      w.Tree.tree.Nodes(),
		children:   w.Tree.children(),
		totals:     w.Totals,
		withCalls:  withCalls,
		placeTotal: make([]outermostSum, len(w.Tree.Places)),
		callTotal:  make([]outermostSum, 1),
	}
	walk.visitChildren(0)

	costs := make([]Cost, len(w.Tree.Places))
	for i, place := range w.Tree.Places {
		costs[i] = Cost{Place: place, Index: i, Total: walk.placeTotal[i].weight}
	}
	for id := 1; id < len(walk.nodes); id++ {
		costs[walk.nodes[id].Step].Self += w.Self[id]
	}
	walk.listCalls(costs)
	return sortCosts(costs)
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

// A costWalk goes through the nodes that have weight, depth first.
type costWalk struct {
	nodes     []trie.Node
	children  childLists
	totals    []uint64
	withCalls func(place int) bool

	placeTotal []outermostSum // by place
	calls      trie.Trie      // numbers each call, as the path of two places: caller, callee
	callTotal  []outermostSum // by that number
}

func (w *costWalk) visitChildren(parent NodeID) {
	for _, id := range w.children.of(parent) {
		total := w.totals[id]
		if total == 0 {
			continue
		}
		place := w.nodes[id].Step
		call := w.callOf(parent, place)
		w.placeTotal[place].enter(total)
		w.callTotal[call].enter(total)
		w.visitChildren(id)
		w.placeTotal[place].leave()
		w.callTotal[call].leave()
	}
}

// callOf returns the number of the call from a node to a place, or trie.Root if it is not to be listed.
func (w *costWalk) callOf(parent NodeID, callee uint32) uint32 {
	caller := w.nodes[parent].Step
	if parent == trie.Root || !w.withCalls(int(callee)) && !w.withCalls(int(caller)) {
		return trie.Root
	}
	call := w.calls.Child(w.calls.Child(trie.Root, caller), callee)
	for len(w.callTotal) <= int(call) {
		w.callTotal = append(w.callTotal, outermostSum{})
	}
	return call
}

func (w *costWalk) listCalls(costs []Cost) {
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
		return a.compare(b.Place)
	})
	return sorted
}

func heavierCallFirst(a, b Call) int {
	if a.Weight != b.Weight {
		return cmp.Compare(b.Weight, a.Weight)
	}
	return a.Other.compare(b.Other.Place)
}
