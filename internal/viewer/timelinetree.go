package viewer

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A timelineTree is the tree that charts are cut from, in which code of no known function is told apart by address.
type timelineTree struct {
	*profile.CallTree
	functionNodes []profile.NodeID // by node: the one in the tree by function; nil if the two trees are one
}

func (v *shownProfile) newTimelineTree() timelineTree {
	isUnknown := func(f profile.Frame) bool { return len(f.Lines) == 0 && f.Start == 0 }
	if !slices.ContainsFunc(v.Frames, isUnknown) {
		return timelineTree{CallTree: v.tree}
	}
	tree := v.TimelineTree()
	functionNodes := make([]profile.NodeID, tree.Len())
	for i := range v.Samples {
		// A sample's paths have the same length in both trees.
		node := tree.NodeOf(i)
		functionNode := v.tree.NodeOf(i)
		for node != 0 && functionNodes[node] == 0 {
			functionNodes[node] = functionNode
			node, _ = tree.Node(node)
			functionNode, _ = v.tree.Node(functionNode)
		}
	}
	return timelineTree{tree, functionNodes}
}

// functionNode returns the node of the tree by function that a node belongs to.
func (t timelineTree) functionNode(node profile.NodeID) profile.NodeID {
	if t.functionNodes == nil {
		return node
	}
	return t.functionNodes[node]
}
