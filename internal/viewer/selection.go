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
	searches         *recent[*selection] // the parts that the call tree shows
	roots            *recent[[]branch]   // of the call tree, by direction
}

func noCalls(int) bool { return false }

// A lineTree is the untransformed call tree by source line. The weights of every other tree follow from its weights,
// so one pass over the samples serves all of them.
type lineTree struct {
	*profile.CallTree
	functionNodes []profile.NodeID // by node that samples end in: theirs in the untransformed tree by function
	examples      []uint32         // by node that samples end in: one of them
}

func (v *shownProfile) newLineTree() lineTree {
	tree := v.CallTree(profile.ByLine)
	functionNodes := make([]profile.NodeID, tree.Len())
	examples := make([]uint32, tree.Len())
	for i := range v.Samples {
		functionNodes[tree.NodeOf(i)] = v.tree.NodeOf(i)
		examples[tree.NodeOf(i)] = uint32(i)
	}
	return lineTree{tree, functionNodes, examples}
}

// A regrouping turns weights by node of the line tree into those of another tree.
type regrouping func(lineWeights []uint64) *profile.Weights

func (q *query) selectionKey() string { return fmt.Sprint(q.event, q.period, q.tracks, q.spans.choice) }

// selection keeps the last, as zooming and searching ask about it again.
func (v *shownProfile) selection(q *query) *selection {
	return v.selections.get(q.selectionKey(), func() *selection { return v.newSelection(q) })
}

// selectedLines returns a selection's weights by node of the line tree, which outlast a change of the transforms.
func (v *shownProfile) selectedLines(q *query) []uint64 {
	return v.lineSelections.get(q.selectionKey(), func() []uint64 { return v.weighLines(q) })
}

func (v *shownProfile) newSelection(q *query) *selection {
	s := &selection{searches: newRecent[*selection](1), roots: newRecent[[]branch](1)}
	isAll := len(q.tracks) == 0 && q.spans.choice == "" && q.period.from <= v.start && q.period.to > v.end
	if isAll {
		s.Weights = v.byEvent[q.event].weights()
	} else {
		s.Weights = v.toFunctions(v.selectedLines(q))
	}
	s.costs = sync.OnceValue(func() []*profile.Cost { return s.Costs(noCalls) })
	s.lineCosts = sync.OnceValue(func() []*profile.Cost { return v.toLines()(v.selectedLines(q)).Costs(noCalls) })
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
