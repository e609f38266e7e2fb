package viewer

import (
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

// A chart is the picture of a track. Its boxes are cut at the ends of the period, and merge calls that lie within a
// column of each other, so the page asks for the time of a box by its node: see call.
type chart struct {
	*picture
	Nodes []profile.NodeID `json:"nodes"` // by box, in the timeline's tree
}

// chart answers with the flame chart of one track.
func (v *shownProfile) chart(q *query) any {
	p := &chart{picture: v.newPicture(q), Nodes: []profile.NodeID{}}
	tracks := v.byEvent[q.event].tracks()
	if q.item >= len(tracks) {
		return p
	}
	samples := v.samplesAround(tracks[q.item].Samples, q.period)
	interval := v.Interval(q.event)
	columnTime := q.period.length() / int64(q.width)
	if columnTime > interval || len(samples) > 2*q.width {
		columnTime = max(columnTime, 1)
		samples = v.thinOut(samples, columnTime)
		// The samples that are left are further apart, which must not look like a pause.
		interval = max(interval, columnTime+min(interval, columnTime))
	}
	tree := v.timelineTree()
	timeline.Slices(v.Profile, tree.CallTree, samples, interval, func(s timeline.Slice) {
		_, place := tree.Node(s.Node)
		p.add(box{
			node:  tree.functionNode(s.Node),
			place: tree.Places[place],
			start: s.Start - v.start,
			width: s.End - s.Start,
			depth: int(s.Depth),
		})
		if len(p.Boxes) > len(p.Nodes) { // its row is wanted
			p.Nodes = append(p.Nodes, s.Node)
		}
	})
	return p
}

// call answers with the time of a box of a chart, from all samples: that of the stretches during which its frame
// stayed on the stack and that reach into the box.
func (v *shownProfile) call(q *query) any {
	tracks := v.byEvent[q.event].tracks()
	tree := v.timelineTree().CallTree
	var time, stretches int64
	if q.item < len(tracks) && q.node < tree.Len() {
		box := timeline.Slice{Start: q.period.from, End: q.period.to, Node: profile.NodeID(q.node)}
		timeline.SlicesOf(v.Profile, tree, tracks[q.item].Samples, v.Interval(q.event), box, func(s timeline.Slice) {
			time += s.End - s.Start
			stretches++
		})
	}
	return object{"time": time, "stretches": stretches}
}

// samplesAround returns those in a period, and one more at each end, since its slices may reach into the period.
func (v *shownProfile) samplesAround(samples []uint32, p period) []uint32 {
	first := max(v.countBefore(samples, p.from)-1, 0)
	end := min(v.countBefore(samples, p.to)+1, len(samples))
	return samples[first:end]
}

// thinOut keeps the first sample of each column, which stands for all. It keeps the last as well
// if that is a sleep, which may go on through many columns.
func (v *shownProfile) thinOut(samples []uint32, columnTime int64) (kept []uint32) {
	for len(samples) > 0 {
		first := samples[0]
		// Columns are aligned to the clock, so that panning does not change which samples are kept.
		columnEnd := (v.Samples[first].Time/columnTime + 1) * columnTime
		inColumn := max(v.countBefore(samples, columnEnd), 1)
		kept = append(kept, first)
		if last := samples[inColumn-1]; inColumn > 1 && v.isSleep(last) {
			kept = append(kept, last)
		}
		samples = samples[inColumn:]
	}
	return kept
}
