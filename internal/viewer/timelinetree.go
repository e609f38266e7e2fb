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

func (v *shownProfile) hasUnknownCode() bool {
	return slices.ContainsFunc(v.Frames, func(f profile.Frame) bool { return len(f.Lines) == 0 && f.Start == 0 })
}

func (v *shownProfile) newTimelineTree() timelineTree {
	if !v.hasUnknownCode() {
		return timelineTree{CallTree: v.tree}
	}
	tree := v.TimelineTree()
	t := timelineTree{tree, make([]profile.NodeID, tree.Len())}
	for i := range v.Samples {
		t.link(i, v.tree)
	}
	return t
}

// transformedTimelineTree takes the transform that v.tree has had.
func (v *shownProfile) transformedTimelineTree(transform profile.Transform) timelineTree {
	if !v.hasUnknownCode() {
		return timelineTree{CallTree: v.tree}
	}
	tree := v.digest().TimelineTree(transform).BySample()
	t := timelineTree{tree, make([]profile.NodeID, tree.Len())}
	for _, i := range v.digest().Examples() {
		t.link(int(i), v.tree)
	}
	return t
}

// link fills in the function nodes along a sample's path, which has the same length in both trees.
func (t timelineTree) link(sample int, byFunction *profile.CallTree) {
	node := t.NodeOf(sample)
	functionNode := byFunction.NodeOf(sample)
	for node != 0 && t.functionNodes[node] == 0 {
		t.functionNodes[node] = functionNode
		node, _ = t.Node(node)
		functionNode, _ = byFunction.Node(functionNode)
	}
}

// functionNode returns the node of the tree by function that a node belongs to.
func (t timelineTree) functionNode(node profile.NodeID) profile.NodeID {
	if t.functionNodes == nil {
		return node
	}
	return t.functionNodes[node]
}
