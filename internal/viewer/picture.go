package viewer

import (
	"github.com/stackloom/stackloom/profile"
)

// A picture is a flame graph or a flame chart. Its many parts are arrays, which are shorter to send than objects.
type picture struct {
	// A box is: start, width, depth, label and style. In a comparison, its weights in all of this profile
	// and in all of the other follow.
	Boxes   [][]int64    `json:"boxes"`
	Labels  [][7]any     `json:"labels"` // name, module, kind, matches the search, short name, file, is own code
	IDs     []functionID `json:"ids"`    // by label
	Rows    int          `json:"rows"`   // with those that were not wanted
	Total   uint64       `json:"total"`
	Matched uint64       `json:"matched"`
	// Narrow has the start, width and depth of where the search matches in frames that are too narrow to be boxes.
	Narrow [][3]uint64 `json:"narrow,omitempty"`

	profile *shownProfile
	query   *query
	labelOf map[profile.Place]int
}

// The bits of a box's style.
const (
	styleInlined = 1 << iota
	styleInferred
)

func (v *shownProfile) newPicture(q *query) *picture {
	return &picture{Boxes: [][]int64{}, profile: v, query: q, labelOf: map[profile.Place]int{}}
}

// A box is one frame of a picture. Its start and width are weights in a graph, and times in a chart.
type box struct {
	node         profile.NodeID // in the tree by function
	place        profile.Place  // by which it is labelled
	start, width int64
	depth        int
	compared     []int64 // nil unless the picture is of a comparison
}

// add leaves out a box whose row is not wanted.
func (p *picture) add(b box) {
	p.Rows = max(p.Rows, b.depth+1)
	if b.depth < p.query.top || b.depth >= p.query.bottom {
		return
	}
	fields := []int64{b.start, b.width, int64(b.depth), int64(p.label(b)), p.style(b.node)}
	p.Boxes = append(p.Boxes, append(fields, b.compared...))
}

// label returns the index of a box's label, which it adds if it is new.
func (p *picture) label(b box) int {
	if index, known := p.labelOf[b.place]; known {
		return index
	}
	index := len(p.Labels)
	p.labelOf[b.place] = index
	_, id := p.profile.tree.Node(b.node)
	p.IDs = append(p.IDs, p.profile.idOf(id))
	info := p.profile.describePlace(b.place)
	p.Labels = append(p.Labels, [7]any{
		info.Name,
		info.Module,
		p.profile.kinds[b.place.Module],
		p.query.matches(b.place),
		info.Short,
		info.File,
		info.Own,
	})
	return index
}

func (p *picture) style(node profile.NodeID) (style int64) {
	if p.profile.tree.Inlined(node) {
		style |= styleInlined
	}
	if p.profile.inferred[node] {
		style |= styleInferred
	}
	return style
}
