package timeline

import (
	"sort"

	"github.com/stackloom/stackloom/profile"
)

// SlicesOf emits those of a track's [Slices] that have the node of within, and overlap it in time.
// Each is whole, however far it reaches beyond that time.
func SlicesOf(
	p *profile.Profile, tree *profile.CallTree, samples []uint32, interval int64, within Slice, emit func(Slice),
) {
	isBelow := nodesBelow(tree, within.Node)
	hasNode := func(n int) bool { return isBelow[tree.NodeOf(int(samples[n]))] }
	countBefore := func(time int64) int {
		return sort.Search(len(samples), func(n int) bool { return p.Samples[samples[n]].Time >= time })
	}
	// The sample before a slice and the one after it decide where it ends.
	first := max(countBefore(within.Start)-1, 0)
	for first > 0 && hasNode(first) {
		first--
	}
	last := countBefore(within.End)
	for last < len(samples) && hasNode(last) {
		last++
	}

	cutter := slicer{tree: tree, interval: interval, emit: func(s Slice) {
		if s.Node == within.Node && s.Start < within.End && s.End > within.Start {
			emit(s)
		}
	}}
	caller, _ := tree.Node(within.Node)
	for n := first; n <= last && n < len(samples); n++ {
		node := caller // which takes the slicer one step, and not a walk through the tree
		if hasNode(n) {
			node = within.Node
		}
		cutter.add(&p.Samples[samples[n]], node)
	}
	cutter.closeAll(cutter.reach)
}

// nodesBelow reports for each node whether it is the given one, or called from it.
func nodesBelow(tree *profile.CallTree, top profile.NodeID) []bool {
	isBelow := make([]bool, tree.Len())
	isBelow[top] = true
	for node := top + 1; int(node) < len(isBelow); node++ {
		parent, _ := tree.Node(node)
		isBelow[node] = isBelow[parent]
	}
	return isBelow
}
