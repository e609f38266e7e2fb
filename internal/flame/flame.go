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
	Place         int            // index into the tree's Places
	Node          profile.NodeID // in a bottom-up graph, the heaviest of those merged
	// Narrow marks a box that is no frame. It stands for those of its row that are too narrow, but have
	// a sought place in or on them.
	Narrow bool
}

// A Direction is the way in which a graph follows stacks.
type Direction uint8

// The directions.
const (
	TopDown  Direction = iota // from the roots to their callees
	BottomUp                  // from the sampled functions to their callers
)

// A View is the part of a graph that is wanted.
type View struct {
	Direction Direction
	// Path is the places that lead to the box that is zoomed to. It is followed as far as it has weight.
	Path []int
	// Resolution is how many of the narrowest wanted box fit into the one that is zoomed to.
	Resolution int
	// Sought, if set, says by place which ones should not go unseen for being narrow.
	Sought []bool
}

// Layout returns the boxes of a view, each before those that stand on it.
func Layout(weights *profile.Weights, view View) []Box {
	l := layout{
		weights:    weights,
		direction:  view.Direction,
		resolution: uint64(max(view.Resolution, 1)),
		groupOf:    make([]int32, len(weights.Tree.Places)),
	}
	l.narrowest = weights.Totals[0] / l.resolution
	l.leadsToSought = l.findSought(view.Sought)
	l.addRow(l.firstStrands(), Box{Parent: -1}, view.Path)
	return l.boxes
}

// A strand is some samples that have been followed up to a node.
type strand struct {
	node   profile.NodeID
	weight uint64
}

// A group is the strands at one place, which make one box.
type group struct {
	box      Box
	heaviest uint64
	strands  []strand
}

type layout struct {
	weights    *profile.Weights
	direction  Direction
	resolution uint64
	narrowest  uint64  // the weight of the narrowest box that is wanted
	groupOf    []int32 // scratch, by place: one more than the index of its group
	boxes      []Box

	leadsToSought []bool // by node; nil if nothing is sought
}

// findSought reports, by node, whether it or a node that the graph goes on to from it is at a sought place.
func (l *layout) findSought(sought []bool) []bool {
	if sought == nil {
		return nil
	}
	tree := l.weights.Tree
	leads := make([]bool, tree.Len())
	if l.direction == BottomUp {
		for node := 1; node < len(leads); node++ {
			parent, place := tree.Node(profile.NodeID(node))
			leads[node] = sought[place] || leads[parent]
		}
		return leads
	}
	for node := len(leads) - 1; node > 0; node-- {
		parent, place := tree.Node(profile.NodeID(node))
		if l.weights.Totals[node] > 0 && (sought[place] || leads[node]) {
			leads[node] = true
			leads[parent] = true
		}
	}
	return leads
}

// soughtButNarrow returns the weight of the groups that are too narrow and lead to a sought place.
func (l *layout) soughtButNarrow(groups []group) (weight uint64) {
	if l.leadsToSought == nil {
		return 0
	}
	for _, g := range groups {
		for _, s := range g.strands {
			if g.box.Weight < l.narrowest && l.leadsToSought[s.node] {
				weight += s.weight
			}
		}
	}
	return weight
}

func (l *layout) firstStrands() (first []strand) {
	if l.direction == TopDown {
		return l.callees(0)
	}
	for node, weight := range l.weights.Self {
		if weight > 0 && node > 0 {
			first = append(first, strand{node: profile.NodeID(node), weight: weight})
		}
	}
	return first
}

func (l *layout) callees(node profile.NodeID) (callees []strand) {
	for _, child := range l.weights.Tree.Children(node) {
		callees = append(callees, strand{node: child, weight: l.weights.Totals[child]})
	}
	return callees
}

// follow takes the strands of a group one step further. It reuses their memory.
func (l *layout) follow(strands []strand) []strand {
	if l.direction == TopDown {
		return l.callees(strands[0].node) // siblings differ in their places, so there is only one
	}
	callers := strands[:0]
	for _, s := range strands {
		if parent, _ := l.weights.Tree.Node(s.node); parent != 0 {
			callers = append(callers, strand{node: parent, weight: s.weight})
		}
	}
	return callers
}

func (l *layout) groupByPlace(strands []strand) (groups []group) {
	for _, s := range strands {
		_, place := l.weights.Tree.Node(s.node)
		if l.groupOf[place] == 0 {
			groups = append(groups, group{box: Box{Place: place}})
			l.groupOf[place] = int32(len(groups))
		}
		g := &groups[l.groupOf[place]-1]
		g.box.Weight += s.weight
		g.strands = append(g.strands, s)
		if s.weight > g.heaviest {
			g.heaviest = s.weight
			g.box.Node = s.node
		}
	}
	for _, g := range groups {
		l.groupOf[g.box.Place] = 0
	}
	return groups
}

// choose returns the groups that become boxes, in their order, the path that goes on from them,
// and the weight for a Narrow box.
func (l *layout) choose(groups []group, path []int) (chosen []group, rest []int, narrow uint64) {
	if len(path) > 0 {
		at := slices.IndexFunc(groups, func(g group) bool { return g.box.Place == path[0] && g.box.Weight > 0 })
		if at >= 0 {
			l.narrowest = groups[at].box.Weight / l.resolution
			return groups[at : at+1], path[1:], 0
		}
	}
	narrow = l.soughtButNarrow(groups)
	groups = slices.DeleteFunc(groups, func(g group) bool { return g.box.Weight < max(l.narrowest, 1) })
	places := l.weights.Tree.Places
	slices.SortFunc(groups, func(a, b group) int {
		return cmp.Or(
			cmp.Compare(b.box.Weight, a.box.Weight),
			strings.Compare(places[a.box.Place].Name, places[b.box.Place].Name),
			cmp.Compare(a.box.Place, b.box.Place),
		)
	})
	return groups, nil, narrow
}

// addRow adds the boxes that stand side by side on one parent, and all that stand on them.
// The first gets the parent, depth and start of next.
func (l *layout) addRow(strands []strand, next Box, path []int) {
	groups, path, narrow := l.choose(l.groupByPlace(strands), path)
	for _, g := range groups {
		next.Place = g.box.Place
		next.Node = g.box.Node
		next.Weight = g.box.Weight
		above := Box{Parent: len(l.boxes), Depth: next.Depth + 1, Start: next.Start}
		l.boxes = append(l.boxes, next)
		l.addRow(l.follow(g.strands), above, path)
		next.Start += next.Weight
	}
	if narrow > 0 {
		rest := Box{Parent: next.Parent, Depth: next.Depth, Start: next.Start, Weight: narrow, Narrow: true}
		l.boxes = append(l.boxes, rest)
	}
}
