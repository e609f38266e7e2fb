// Package flame lays out flame graphs, leaving out what is too narrow to see.
package flame

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// A Box is one frame. Those on the zoomed path come first and are meant to be shown at full width.
type Box struct {
	Parent, Depth int // the parent is an index into the boxes, or -1
	Start, Weight uint64
	Label         int
	Node          profile.NodeID // in a bottom-up graph, the heaviest of those merged
}

// A Graph is a call tree with weights.
type Graph struct {
	Tree         *profile.CallTree
	Children     func(profile.NodeID) []profile.NodeID
	Self, Totals []uint64 // by node
}

// A strand is samples that go on from a node.
type strand struct {
	node   profile.NodeID
	weight uint64
}

type group struct {
	Box
	heaviest uint64
	strands  []strand
}

// Layout returns the boxes at least 1/resolution as wide as the last of path, which is labels from the root.
// A path is followed as far as it has weight.
// A bottom-up graph starts from the sampled functions and goes on to their callers.
func (g *Graph) Layout(bottomUp bool, path []int, resolution int) []Box {
	l := layout{Graph: g, bottomUp: bottomUp, resolution: uint64(max(resolution, 1)), slots: make([]int32, len(g.Tree.Labels))}
	var roots []strand
	if l.least = g.Totals[0] / l.resolution; bottomUp {
		for node, weight := range g.Self {
			if weight > 0 && node > 0 {
				roots = append(roots, strand{profile.NodeID(node), weight})
			}
		}
	} else {
		roots = l.next([]strand{{}})
	}
	l.place(roots, Box{Parent: -1}, path)
	return l.boxes
}

type layout struct {
	*Graph
	bottomUp          bool
	resolution, least uint64
	slots             []int32 // by label: one more than its place among the groups in hand
	boxes             []Box
}

func (l *layout) next(strands []strand) (next []strand) {
	if !l.bottomUp {
		for _, child := range l.Children(strands[0].node) {
			next = append(next, strand{child, l.Totals[child]})
		}
		return next
	}
	next = strands[:0]
	for _, s := range strands {
		if parent, _ := l.Tree.Node(s.node); parent != 0 {
			next = append(next, strand{parent, s.weight})
		}
	}
	return next
}

func (l *layout) groups(strands []strand) (groups []group) {
	for _, s := range strands {
		_, label := l.Tree.Node(s.node)
		if l.slots[label] == 0 {
			groups = append(groups, group{Box: Box{Label: label}})
			l.slots[label] = int32(len(groups))
		}
		g := &groups[l.slots[label]-1]
		if g.Weight, g.strands = g.Weight+s.weight, append(g.strands, s); s.weight > g.heaviest {
			g.heaviest, g.Node = s.weight, s.node
		}
	}
	for _, g := range groups {
		l.slots[g.Label] = 0
	}
	return groups
}

func (l *layout) place(strands []strand, at Box, path []int) {
	groups := l.groups(strands)
	if len(path) > 0 && !slices.ContainsFunc(groups, func(g group) bool { return g.Label == path[0] && g.Weight > 0 }) {
		path = nil
	}
	groups = slices.DeleteFunc(groups, func(g group) bool {
		return g.Weight == 0 || len(path) > 0 && g.Label != path[0] || len(path) == 0 && g.Weight < l.least
	})
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(cmp.Compare(b.Weight, a.Weight), strings.Compare(l.Tree.Labels[a.Label].Name, l.Tree.Labels[b.Label].Name), a.Label-b.Label)
	})
	for _, g := range groups {
		if len(path) > 0 {
			l.least = g.Weight / l.resolution
		}
		g.Parent, g.Depth, g.Start = at.Parent, at.Depth, at.Start
		l.boxes = append(l.boxes, g.Box)
		l.place(l.next(g.strands), Box{Parent: len(l.boxes) - 1, Depth: at.Depth + 1, Start: at.Start}, path[min(len(path), 1):])
		at.Start += g.Weight
	}
}
