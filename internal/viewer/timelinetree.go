package viewer

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A timelineTree is the tree that charts are cut from, in which code of no known function is told apart by address.
type timelineTree struct {
	*profile.CallTree
	coarse []profile.NodeID // by node: the one in the tree by function; nil if the two trees are one
}

func (v *shown) newTimelineTree() timelineTree {
	isUnknown := func(f profile.Frame) bool { return len(f.Lines) == 0 && f.Start == 0 }
	if !slices.ContainsFunc(v.Frames, isUnknown) {
		return timelineTree{CallTree: v.tree}
	}
	tree := v.TimelineTree()
	coarse := make([]profile.NodeID, tree.Len())
	for i := range v.Samples {
		// A sample's paths have the same length in both trees.
		for node, other := tree.NodeOf(i), v.tree.NodeOf(i); node != 0 && coarse[node] == 0; {
			coarse[node] = other
			node, _ = tree.Node(node)
			other, _ = v.tree.Node(other)
		}
	}
	return timelineTree{tree, coarse}
}

// box returns what is drawn for a node.
func (t timelineTree) box(node profile.NodeID) box {
	_, label := t.Node(node)
	if t.coarse != nil {
		node = t.coarse[node]
	}
	return box{node, t.Places[label]}
}
