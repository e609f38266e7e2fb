package viewer

import (
	"sort"
	"strings"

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

// A picture is boxes, each as: start, width, depth, label, style, parent, and the weight in the baseline.
type picture struct {
	Boxes   [][7]int64    `json:"boxes"`
	Labels  map[int]label `json:"labels"`
	Total   uint64        `json:"total"`
	Matched uint64        `json:"matched"`
}

const styleInlined, styleInferred = 1, 2

func newPicture() *picture { return &picture{Boxes: [][7]int64{}, Labels: map[int]label{}} }

func (v *shown) draw(p *picture, q *query, node profile.NodeID, start, width, depth int64) *[7]int64 {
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
	p.Boxes = append(p.Boxes, [7]int64{start, width, depth, int64(id), style, -1, -1})
	return &p.Boxes[len(p.Boxes)-1]
}

func (v *shown) flame(q *query) any {
	s, p := v.selection(q), newPicture()
	isWhole := q.from <= v.start && q.to > v.end && len(q.tracks) == 0 && q.event == 0
	for _, b := range s.Layout(q.bottomUp, q.path, q.width) {
		box := v.draw(p, q, b.Node, int64(b.Start), int64(b.Weight), int64(b.Depth))
		if box[5] = int64(b.Parent); v.Baseline != nil && !q.bottomUp && isWhole {
			box[6] = int64(v.baseline()[b.Node])
		}
	}
	if p.Total = s.Totals[0]; q.search == "" {
		return p
	}
	matching, below := make([]bool, len(v.tree.Labels)), make([]bool, v.tree.Len())
	for id, l := range v.tree.Labels {
		matching[id] = q.matches(l)
	}
	for id := 1; id < len(below); id++ {
		parent, label := v.tree.Node(profile.NodeID(id))
		if below[id] = below[parent] || matching[label]; below[id] {
			p.Matched += s.Self[id]
		}
	}
	return p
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
