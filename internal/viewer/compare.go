package viewer

import (
	"slices"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/profile"
)

// Two profiles are shown one at a time, each with its own timeline, so that code which only one
// of them has keeps its true width. A time or thread of one has no counterpart in the other,
// so a frame's colour always compares the whole recordings.

// counterpart returns the other profile's event that is compared with an event of this one.
func (v *shownProfile) counterpart(event profile.EventID) (profile.EventID, bool) {
	if v.other == nil {
		return 0, false
	}
	if event == 0 { // the command has checked that the first events go together
		return 0, true
	}
	at := slices.IndexFunc(v.other.Events, func(e profile.Event) bool { return e.Name == v.Events[event].Name })
	return profile.EventID(at), at >= 0
}

// compare returns the weight of each box's path in all of this profile and in all of the other,
// or nil if there is nothing to compare with.
func (v *shownProfile) compare(boxes []flame.Box, q *query) [][2]int64 {
	otherEvent, ok := v.counterpart(q.event)
	if !ok {
		return nil
	}
	paths := pathSet{}
	pathOfBox := make([]pathID, len(boxes))
	for i, b := range boxes {
		last := step{from: noPath, name: v.tree.Places[b.Place].Name}
		if b.Parent >= 0 {
			last.from = pathOfBox[b.Parent]
		}
		pathOfBox[i] = paths.add(last)
	}
	weigh := paths.weighTopDown
	if q.direction == flame.BottomUp {
		weigh = paths.weighBottomUp
	}
	own := weigh(v.byEvent[q.event].weights())
	other := weigh(v.other.byEvent[otherEvent].weights())
	compared := make([][2]int64, len(boxes))
	for i, path := range pathOfBox {
		compared[i] = [2]int64{int64(own[path]), int64(other[path])}
	}
	return compared
}

// A pathSet numbers paths through a graph. They are of names alone, as files and addresses differ between builds.
type pathSet map[step]pathID

type pathID int

// noPath is where every path starts, and what a pathSet gives for one that it lacks.
const noPath pathID = 0

// A step makes a path one name longer.
type step struct {
	from pathID
	name string
}

func (paths pathSet) add(last step) pathID {
	if paths[last] == noPath {
		paths[last] = pathID(len(paths) + 1)
	}
	return paths[last]
}

// weighTopDown returns, by path, the weight of the stacks that start with it.
func (paths pathSet) weighTopDown(weights *profile.Weights) []uint64 {
	tree := weights.Tree
	byPath := make([]uint64, len(paths)+1)
	pathOfNode := make([]pathID, tree.Len())
	for node := profile.NodeID(1); int(node) < tree.Len(); node++ {
		parent, place := tree.Node(node)
		if parent != 0 && pathOfNode[parent] == noPath {
			continue
		}
		path := paths[step{pathOfNode[parent], tree.Places[place].Name}]
		pathOfNode[node] = path
		byPath[path] += weights.Totals[node]
	}
	return byPath
}

// weighBottomUp returns, by path, the weight of the stacks that start with it when read from their innermost frame.
func (paths pathSet) weighBottomUp(weights *profile.Weights) []uint64 {
	tree := weights.Tree
	byPath := make([]uint64, len(paths)+1)
	for innermost, weight := range weights.Self {
		if weight == 0 {
			continue
		}
		path := noPath
		for node := profile.NodeID(innermost); node != 0; {
			parent, place := tree.Node(node)
			path = paths[step{path, tree.Places[place].Name}]
			if path == noPath {
				break
			}
			byPath[path] += weight
			node = parent
		}
	}
	return byPath
}

// comparison tells the page what changed, with the weight of the other profile's functions that this one lacks.
func (v *shownProfile) comparison(event profile.EventID) object {
	found := v.changes(event)
	if found == nil {
		return nil
	}
	otherEvent, _ := v.counterpart(event)
	other := v.other.byEvent[otherEvent].weights()
	return object{
		"event":       otherEvent,
		"total":       found.Total,
		"headline":    found.Headline(),
		"runs":        found.Runs,
		"beyondNoise": found.beyondNoise(),
		"other":       other.Totals[0],
		"absent":      weightThrough(other, found.isOnOneSide),
	}
}
