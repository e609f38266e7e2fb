package viewer

import (
	"sort"
	"strings"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

// A label is a function as the page shows it.
type label struct {
	Name    string       `json:"name"`
	Module  string       `json:"module"`
	Kind    profile.Kind `json:"kind"`
	Matches bool         `json:"matches"`
}

func (q *query) matches(l profile.Label) bool {
	return q.search != "" && (strings.Contains(strings.ToLower(l.Name), q.search) || strings.EqualFold(l.Module, q.search))
}

// A box is: start, width, depth, label, style, parent, and in a comparison its weights in all of this profile and of the other.
type box [8]int64

type picture struct {
	Boxes   []box         `json:"boxes"`
	Labels  map[int]label `json:"labels"`
	Total   uint64        `json:"total"`
	Matched uint64        `json:"matched"`
}

const styleInlined, styleInferred = 1, 2

func newPicture() *picture { return &picture{Boxes: []box{}, Labels: map[int]label{}} }

func (v *shown) draw(p *picture, q *query, node profile.NodeID, start, width, depth int64) *box {
	_, id := v.tree.Node(node)
	if _, known := p.Labels[id]; !known {
		l := v.tree.Labels[id]
		p.Labels[id] = label{text.Printable(l.Name), text.Printable(l.Module), v.kinds[l.Module], q.matches(l)}
	}
	var style int64
	if v.tree.Inlined(node) {
		style |= styleInlined
	}
	if v.inferred[node] {
		style |= styleInferred
	}
	p.Boxes = append(p.Boxes, box{start, width, depth, int64(id), style, -1, -1, -1})
	return &p.Boxes[len(p.Boxes)-1]
}

func (v *shown) flame(q *query) any {
	s, p := v.selection(q), newPicture()
	boxes := s.Layout(q.bottomUp, q.path, q.width)
	own, other := v.compare(boxes, q)
	for i, b := range boxes {
		drawn := v.draw(p, q, b.Node, int64(b.Start), int64(b.Weight), int64(b.Depth))
		if drawn[5] = int64(b.Parent); own != nil {
			drawn[6], drawn[7] = int64(own[i]), int64(other[i])
		}
	}
	if p.Total = s.Totals[0]; q.search != "" {
		p.Matched = weightThrough(s.Graph, q.matches)
	}
	return p
}

// weightThrough returns the weight of the stacks that have any frame that matches.
func weightThrough(g *flame.Graph, matches func(profile.Label) bool) (weight uint64) {
	matching, below := make([]bool, len(g.Tree.Labels)), make([]bool, g.Tree.Len())
	for id, l := range g.Tree.Labels {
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

// firstFrom returns how many of the samples are earlier than a time.
func (v *shown) firstFrom(samples []uint32, time int64) int {
	return sort.Search(len(samples), func(i int) bool { return v.Samples[samples[i]].Time >= time })
}

func (q *query) column(n int) int64 {
	return q.from + int64(float64(q.to-q.from)*float64(n)/float64(q.width))
}

// activity counts, for each track asked for, the running samples in each column.
func (v *shown) activity(q *query) any {
	rows, event := make([][]int, len(q.tracks)), q.event
	for row, n := range q.tracks {
		samples := v.tracks[event]()[n].Samples
		rows[row], samples = make([]int, q.width), samples[v.firstFrom(samples, q.from):]
		for column := 0; column < q.width && len(samples) > 0; column++ {
			count := v.firstFrom(samples, q.column(column+1))
			for i := 0; v.hasSleeps && i < count; i++ {
				if v.Samples[samples[i]].Flags&profile.Asleep != 0 {
					rows[row][column]--
				}
			}
			rows[row][column], samples = rows[row][column]+count, samples[count:]
		}
	}
	return rows
}

// chart slices one track. Where a column has several samples, its first stands for all.
func (v *shown) chart(q *query) any {
	p, tracks := newPicture(), v.tracks[q.event]()
	if q.item >= len(tracks) {
		return p
	}
	samples, interval := tracks[q.item].Samples, v.Interval(q.event)
	samples = samples[max(v.firstFrom(samples, q.from)-1, 0):min(v.firstFrom(samples, q.to)+1, len(samples))]
	if step := (q.to - q.from) / int64(q.width); step > interval || len(samples) > 2*q.width {
		var picked []uint32
		for step = max(step, 1); len(samples) > 0; {
			// Columns are aligned to the clock, so that panning does not change which samples are picked.
			count := max(v.firstFrom(samples, (v.Samples[samples[0]].Time/step+1)*step), 1)
			if picked = append(picked, samples[0]); count > 1 && v.Samples[samples[count-1]].Flags&profile.Asleep != 0 {
				picked = append(picked, samples[count-1])
			}
			samples = samples[count:]
		}
		samples, interval = picked, max(interval, step+min(interval, step))
	}
	timeline.Slices(v.Profile, v.tree, samples, interval, func(s timeline.Slice) {
		v.draw(p, q, s.Node, s.Start-v.start, s.End-s.Start, int64(s.Depth))
	})
	return p
}
