package viewer

import (
	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/profile"
)

// flame answers with the flame graph of a selection.
func (v *shownProfile) flame(q *query) any {
	weights := v.selection(q).Weights
	boxes := flame.Layout(weights, flame.View{Direction: q.direction, Path: q.path, Resolution: q.width})
	compared := v.compare(boxes, q)
	p := v.newPicture(q)
	for i, b := range boxes {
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
		p.Matched = weightThrough(weights, q.matches)
	}
	return p
}

// weightThrough returns the weight of the stacks that have any frame that matches.
func weightThrough(weights *profile.Weights, matches func(profile.Place) bool) (sum uint64) {
	tree := weights.Tree
	placeMatches := make([]bool, len(tree.Places))
	for id, place := range tree.Places {
		placeMatches[id] = matches(place)
	}
	stackMatches := make([]bool, tree.Len())
	for node := 1; node < len(stackMatches); node++ {
		parent, place := tree.Node(profile.NodeID(node))
		if stackMatches[parent] || placeMatches[place] {
			stackMatches[node] = true
			sum += weights.Self[node]
		}
	}
	return sum
}
