package viewer

import (
	"fmt"
	"sync"

	"github.com/stackloom/stackloom/profile"
)

// A selection is the weights of some time and threads.
type selection struct {
	*profile.Weights
	costs, lineCosts func() []*profile.Cost
}

func noCalls(int) bool { return false }

// A lineTree is the call tree by source line.
// Weights by function follow from its weights, so one pass over the samples gives both.
type lineTree struct {
	*profile.CallTree
	functionNodes []profile.NodeID // by node that samples end in: theirs in the tree by function
}

func (v *shownProfile) newLineTree() lineTree {
	tree := v.CallTree(profile.ByLine)
	functionNodes := make([]profile.NodeID, tree.Len())
	for i := range v.Samples {
		functionNodes[tree.NodeOf(i)] = v.tree.NodeOf(i)
	}
	return lineTree{tree, functionNodes}
}

// selection keeps the last, as zooming and searching ask about it again.
func (v *shownProfile) selection(q *query) *selection {
	key := fmt.Sprint(q.event, q.period, q.tracks)
	v.mu.Lock()
	if key != v.lastKey {
		v.lastKey = key
		v.lastSelection = sync.OnceValue(func() *selection { return v.newSelection(q) })
	}
	selected := v.lastSelection
	v.mu.Unlock()
	return selected()
}

func (v *shownProfile) newSelection(q *query) *selection {
	lineWeights := sync.OnceValue(func() []uint64 { return v.weighLines(q) })
	s := &selection{}
	isAll := len(q.tracks) == 0 && q.period.from <= v.start && q.period.to > v.end
	if isAll {
		s.Weights = v.byEvent[q.event].weights()
	} else {
		s.Weights = v.sumByFunction(lineWeights())
	}
	s.costs = sync.OnceValue(func() []*profile.Cost { return s.Costs(noCalls) })
	s.lineCosts = sync.OnceValue(func() []*profile.Cost { return v.lineTree().Weigh(lineWeights()).Costs(noCalls) })
	return s
}

func (v *shownProfile) sumByFunction(lineWeights []uint64) *profile.Weights {
	functionNodes := v.lineTree().functionNodes
	self := make([]uint64, v.tree.Len())
	for node, weight := range lineWeights {
		self[functionNodes[node]] += weight
	}
	return v.tree.Weigh(self)
}
