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
func (v *shown) counterpart(event profile.EventID) (profile.EventID, bool) {
	if v.other == nil || event == 0 { // the command has checked that the first events go together
		return 0, v.other != nil
	}
	at := slices.IndexFunc(v.other.Events, func(e profile.Event) bool { return e.Name == v.Events[event].Name })
	return profile.EventID(at), at >= 0
}

// compare returns the weight of each box's path in all of this profile and in all of the other.
func (v *shown) compare(boxes []flame.Box, q *query) (own, other []uint64) {
	event, ok := v.counterpart(q.event)
	if !ok {
		return nil, nil
	}
	paths, ofBox := pathSet{}, make([]int, len(boxes))
	for i, b := range boxes {
		s := step{name: v.tree.Places[b.Place].Name}
		if b.Parent >= 0 {
			s.from = ofBox[b.Parent]
		}
		if paths[s] == 0 {
			paths[s] = len(paths) + 1
		}
		ofBox[i] = paths[s]
	}
	ownByPath, otherByPath := paths.weigh(v.whole[q.event](), q.bottomUp), paths.weigh(v.other.whole[event](), q.bottomUp)
	for _, path := range ofBox {
		own, other = append(own, ownByPath[path]), append(other, otherByPath[path])
	}
	return own, other
}

// A pathSet numbers paths from 1. They are of names alone, as files and addresses differ between builds.
type pathSet map[step]int

type step struct {
	from int
	name string
}

func (paths pathSet) weigh(g *profile.Weights, bottomUp bool) []uint64 {
	weights, ofNode := make([]uint64, len(paths)+1), make([]int, g.Tree.Len())
	for id := profile.NodeID(1); int(id) < g.Tree.Len(); id++ {
		if !bottomUp {
			if parent, label := g.Tree.Node(id); parent == 0 || ofNode[parent] != 0 {
				ofNode[id] = paths[step{ofNode[parent], g.Tree.Places[label].Name}]
				weights[ofNode[id]] += g.Totals[id]
			}
			continue
		}
		for at, path := id, 0; at != 0 && g.Self[id] > 0; {
			parent, label := g.Tree.Node(at)
			if path = paths[step{path, g.Tree.Places[label].Name}]; path == 0 {
				break
			}
			at, weights[path] = parent, weights[path]+g.Self[id]
		}
	}
	return weights
}

// comparison tells the page of the other profile, with the weight of its functions that this one lacks.
func (v *shown) comparison(own profile.EventID) object {
	event, ok := v.counterpart(own)
	if !ok {
		return nil
	}
	here, there, names := v.whole[own](), v.other.whole[event](), map[string]bool{profile.IncompleteName: true}
	for _, cost := range here.Costs(noCalls) {
		names[cost.Name] = true
	}
	absent := weightThrough(there, func(l profile.Place) bool { return !names[l.Name] })
	return object{"event": event, "own": here.Totals[0], "other": there.Totals[0], "absent": absent}
}
