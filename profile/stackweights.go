package profile

import (
	"sync"

	"github.com/stackloom/stackloom/internal/trie"
)

// StackWeights has a weight for each stack of a profile. It answers some of the questions that a CallTree does,
// without the merging of stacks, which takes most of a tree's time. Goroutines may share it.
type StackWeights struct {
	Self  []uint64 // by StackID, of the samples that have just that stack
	Total uint64   // of all samples

	nodes    []trie.Node
	cut      []uint64 // the part of Self that did not reach its root; nil if there is none
	totals   func() stackTotals
	children func() childLists
}

// stackTotals has, by stack, the weight of the samples that start with it.
type stackTotals struct{ all, cut []uint64 }

// WeighStacks adds up the measured samples by stack.
func (p *Profile) WeighStacks(measure Measure) *StackWeights {
	w := &StackWeights{Self: make([]uint64, p.Stacks.Len()), nodes: p.Stacks.tree.Nodes()}
	for i := range p.Samples {
		s := &p.Samples[i]
		weight := measure.Of(s)
		w.Self[s.Stack] += weight
		w.Total += weight
		if p.LacksCallers(s) {
			if w.cut == nil {
				w.cut = make([]uint64, len(w.Self))
			}
			w.cut[s.Stack] += weight
		}
	}
	w.children = sync.OnceValue(func() childLists { return listChildren(w.nodes) })
	w.totals = sync.OnceValue(func() stackTotals {
		totals := stackTotals{all: addUp(w.nodes, w.Self)}
		if w.cut != nil {
			totals.cut = addUp(w.nodes, w.cut)
		}
		return totals
	})
	return w
}

// A stackKind is whether samples reached their root. A call tree keeps the kinds apart.
type stackKind uint8

const (
	wholeStacks stackKind = iota
	cutStacks
)

func (t stackTotals) of(kind stackKind, stack NodeID) uint64 {
	var cut uint64
	if t.cut != nil {
		cut = t.cut[stack]
	}
	if kind == cutStacks {
		return cut
	}
	return t.all[stack] - cut
}

// SelfCosts returns, by place, the weight of the samples that end in it.
func (w *StackWeights) SelfCosts(places *FramePlaces) []uint64 {
	self := make([]uint64, len(places.Places))
	for stack, weight := range w.Self {
		if weight > 0 && stack != trie.Root {
			inFrame := places.Of(FrameID(w.nodes[stack].Step))
			self[inFrame[len(inFrame)-1]] += weight
		}
	}
	if w.cut != nil {
		self[places.incomplete] += w.cut[trie.Root]
	}
	return self
}

// Costs returns what Weights.Costs does for a tree of the same places.
func (w *StackWeights) Costs(places *FramePlaces, withCalls func(place int) bool) []*Cost {
	walk := stackWalk{
		costSums: newCostSums(len(places.Places), withCalls),
		nodes:    w.nodes,
		children: w.children(),
		totals:   w.totals(),
		places:   places,
		kind:     wholeStacks,
	}
	walk.visitChildren(trie.Root, noCaller)
	walk.kind = cutStacks
	walk.enter(noCaller, places.incomplete, walk.totals.of(cutStacks, trie.Root))
	walk.visitChildren(trie.Root, places.incomplete)
	return walk.costs(places.Places, w.SelfCosts(places))
}

// A stackWalk goes through the stacks of one kind that have weight, depth first.
type stackWalk struct {
	costSums
	nodes    []trie.Node
	children childLists
	totals   stackTotals
	places   *FramePlaces
	kind     stackKind
}

func (w *stackWalk) visitChildren(parent NodeID, caller uint32) {
	for _, stack := range w.children.of(parent) {
		if weight := w.totals.of(w.kind, stack); weight > 0 {
			w.visit(stack, caller, w.places.Of(FrameID(w.nodes[stack].Step)), weight)
		}
	}
}

// visit enters the places of a stack's innermost frame that are left, and then the stacks that go on from it.
func (w *stackWalk) visit(stack NodeID, caller uint32, places []uint32, weight uint64) {
	place := places[0]
	call := w.enter(caller, place, weight)
	if len(places) > 1 {
		w.visit(stack, place, places[1:], weight)
	} else {
		w.visitChildren(stack, place)
	}
	w.leave(place, call)
}
