package viewer

import (
	"strings"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

func (q *query) matches(l profile.Place) bool {
	return q.search != "" && (strings.Contains(strings.ToLower(l.Name), q.search) || strings.EqualFold(l.Module, q.search))
}

// A picture is a flame graph or a flame chart. Its many parts are arrays, which are shorter to send than objects.
type picture struct {
	// A box is: start, width, depth, label, style, and in a comparison its weights in all of this profile and of the other.
	Boxes   [][]int64 `json:"boxes"`
	Labels  [][4]any  `json:"labels"` // name, module, kind, and whether the search matches
	IDs     []int     `json:"ids"`    // of the labels in the call tree
	Rows    int       `json:"rows"`   // with those that were not wanted
	Total   uint64    `json:"total"`
	Matched uint64    `json:"matched"`

	places map[profile.Place]int // of the IDs
}

const styleInlined, styleInferred = 1, 2

func newPicture() *picture { return &picture{Boxes: [][]int64{}, places: map[profile.Place]int{}} }

// A box is a node of the tree by function, and the label under which it is drawn.
type box struct {
	node  profile.NodeID
	label profile.Place
}

func (v *shown) draw(p *picture, q *query, b box, start, width int64, depth int, compared ...int64) {
	p.Rows = max(p.Rows, depth+1)
	if depth < q.top || depth >= q.bottom {
		return
	}
	node, l := b.node, b.label
	place, known := p.places[l]
	if !known {
		_, id := v.tree.Node(node)
		place = len(p.IDs)
		p.places[l] = place
		p.IDs = append(p.IDs, id)
		p.Labels = append(p.Labels, [4]any{text.Printable(l.Name), text.Printable(l.Module), v.kinds[l.Module], q.matches(l)})
	}
	var style int64
	if v.tree.Inlined(node) {
		style |= styleInlined
	}
	if v.inferred[node] {
		style |= styleInferred
	}
	p.Boxes = append(p.Boxes, append([]int64{start, width, int64(depth), int64(place), style}, compared...))
}

func (v *shown) flame(q *query) any {
	s, p := v.selection(q), newPicture()
	view := flame.View{Path: q.path, Resolution: q.width}
	if q.bottomUp {
		view.Direction = flame.BottomUp
	}
	boxes := flame.Layout(s.Weights, view)
	own, other := v.compare(boxes, q)
	for i, b := range boxes {
		var compared []int64
		if own != nil {
			compared = []int64{int64(own[i]), int64(other[i])}
		}
		v.draw(p, q, box{b.Node, v.tree.Places[b.Place]}, int64(b.Start), int64(b.Weight), b.Depth, compared...)
	}
	if p.Total = s.Totals[0]; q.search != "" {
		p.Matched = weightThrough(s.Weights, q.matches)
	}
	return p
}

// weightThrough returns the weight of the stacks that have any frame that matches.
func weightThrough(g *profile.Weights, matches func(profile.Place) bool) (weight uint64) {
	matching, below := make([]bool, len(g.Tree.Places)), make([]bool, g.Tree.Len())
	for id, l := range g.Tree.Places {
		matching[id] = matches(l)
	}
	for id := 1; id < len(below); id++ {
		parent, label := g.Tree.Node(profile.NodeID(id))
		if below[id] = below[parent] || matching[label]; below[id] {
			weight += g.Self[id]
		}
	}
	return weight
}
