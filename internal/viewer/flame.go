package viewer

import (
	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/profile"
)

// flame answers with the flame graph of a selection.
func (v *shownProfile) flame(q *query) any {
	weights := v.selection(q).Weights
	view := flame.View{Direction: q.direction, Path: q.path, Resolution: q.width}
	if q.search != "" {
		view.Sought = markPlaces(v.tree, q.matches)
	}
	boxes := flame.Layout(weights, view)
	compared := v.compare(boxes, q)
	p := v.newPicture(q)
	for i, b := range boxes {
		if b.Narrow {
			p.Narrow = append(p.Narrow, [3]uint64{b.Start, b.Weight, uint64(b.Depth)})
			p.Rows = max(p.Rows, b.Depth+1)
			continue
		}
		drawn := box{
			node:  b.Node,
			place: v.tree.Places[b.Place],
			start: int64(b.Start),
			width: int64(b.Weight),
			depth: b.Depth,
		}
		if compared != nil {
			drawn.compared = compared[i][:]
		}
		p.add(drawn)
	}
	p.Total = weights.Totals[0]
	if q.search != "" {
		p.Matched = weightThroughMarked(weights, view.Sought)
	}
	return p
}

// weightThrough returns the weight of the stacks that have any frame that matches.
func weightThrough(weights *profile.Weights, matches func(profile.Place) bool) uint64 {
	return weightThroughMarked(weights, markPlaces(weights.Tree, matches))
}

func markPlaces(tree *profile.CallTree, matches func(profile.Place) bool) []bool {
	marks := make([]bool, len(tree.Places))
	for id, place := range tree.Places {
		marks[id] = matches(place)
	}
	return marks
}

// markStacks reports, by node, whether its stack has any place that is marked.
func markStacks(tree *profile.CallTree, placeMarks []bool) []bool {
	marks := make([]bool, tree.Len())
	for node := 1; node < len(marks); node++ {
		parent, place := tree.Node(profile.NodeID(node))
		marks[node] = marks[parent] || placeMarks[place]
	}
	return marks
}

func weightThroughMarked(weights *profile.Weights, placeMarks []bool) (sum uint64) {
	for node, isMarked := range markStacks(weights.Tree, placeMarks) {
		if isMarked {
			sum += weights.Self[node]
		}
	}
	return sum
}
