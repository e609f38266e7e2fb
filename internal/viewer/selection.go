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

// A lineTree is the call tree by source line. Weights by function follow from its, so one pass over the samples gives both.
type lineTree struct {
	*profile.CallTree
	coarse []profile.NodeID // by node that samples end in: theirs in the tree by function
}

func (v *shown) newLineTree() lineTree {
	tree := v.CallTree(profile.ByLine)
	coarse := make([]profile.NodeID, tree.Len())
	for i := range v.Samples {
		coarse[tree.NodeOf(i)] = v.tree.NodeOf(i)
	}
	return lineTree{tree, coarse}
}

// selection keeps the last, as zooming and searching ask about it again.
func (v *shown) selection(q *query) *selection {
	v.mu.Lock()
	if key := fmt.Sprint(q.event, q.from, q.to, q.tracks); key != v.lastKey {
		v.lastKey, v.selected = key, sync.OnceValue(func() *selection { return v.newSelection(q) })
	}
	selected := v.selected
	v.mu.Unlock()
	return selected()
}

func (v *shown) newSelection(q *query) *selection {
	s, byLine := &selection{}, sync.OnceValue(func() []uint64 { return v.weighLines(q) })
	if len(q.tracks) == 0 && q.from <= v.start && q.to > v.end {
		s.Weights = v.whole[q.event]()
	} else {
		self, coarse := make([]uint64, v.tree.Len()), v.lineTree().coarse
		for node, weight := range byLine() {
			self[coarse[node]] += weight
		}
		s.Weights = v.tree.Weigh(self)
	}
	s.costs = sync.OnceValue(func() []*profile.Cost { return s.Costs(noCalls) })
	s.lineCosts = sync.OnceValue(func() []*profile.Cost { return v.lineTree().Weigh(byLine()).Costs(noCalls) })
	return s
}
