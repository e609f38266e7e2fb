package viewer

import (
	"slices"
	"sort"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

// A track is a thread's samples, with what it takes to count them by binary searches alone.
type track struct {
	timeline.Track
	sleeps []uint32 // those of the samples that are
	// countsBefore has the sum of the counts before each sample, and of all. It is nil if each sample counts as 1.
	countsBefore []int
}

// count returns how many observations a range of the track's samples stands for.
func (t *track) count(from, to int) int {
	if t.countsBefore == nil {
		return to - from
	}
	return t.countsBefore[to] - t.countsBefore[from]
}

func (v *shown) listTracks(event profile.EventID) (tracks []track) {
	listed := 0
	for _, own := range timeline.Tracks(v.Profile, event) {
		t := track{Track: own}
		for i := 0; v.hasSleeps && i < len(t.Samples); i++ {
			if v.Samples[t.Samples[i]].Flags&profile.Asleep != 0 {
				t.sleeps = append(t.sleeps, t.Samples[i])
			}
		}
		listed += len(t.Samples)
		tracks = append(tracks, t)
	}
	if listed < v.Events[event].Samples {
		for n := range tracks {
			tracks[n].countsBefore = v.sumCounts(tracks[n].Samples)
		}
	}
	return tracks
}

func (v *shown) sumCounts(samples []uint32) []int {
	sums := make([]int, len(samples)+1)
	for n, i := range samples {
		sums[n+1] = sums[n] + v.Samples[i].Count()
	}
	return sums
}

// firstFrom returns how many of the samples are earlier than a time.
func (v *shown) firstFrom(samples []uint32, time int64) int {
	return sort.Search(len(samples), func(i int) bool { return v.Samples[samples[i]].Time >= time })
}

// activity counts the running samples in each column: for each process asked for, and then for each track.
func (v *shown) activity(q *query) any {
	tracks := v.tracks[q.event]()
	rows := [][]int{}
	for i, n := range slices.Concat(q.processes, q.tracks) {
		row := make([]int, q.width)
		members := tracks[n : n+1]
		if i < len(q.processes) {
			members = tracks
		}
		for _, t := range members {
			if t.PID == tracks[n].PID {
				v.eachColumn(q, t.Samples, func(column, from, to int) { row[column] += t.count(from, to) })
				v.eachColumn(q, t.sleeps, func(column, from, to int) { row[column] -= to - from })
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// eachColumn visits each column that has some of the samples, with the range of those.
func (v *shown) eachColumn(q *query, samples []uint32, visit func(column, from, to int)) {
	step := max((q.to-q.from)/int64(q.width), 1)
	end := v.firstFrom(samples, q.from+step*int64(q.width))
	for from := v.firstFrom(samples, q.from); from < end; {
		column := (v.Samples[samples[from]].Time - q.from) / step
		to := from + v.firstFrom(samples[from:end], q.from+(column+1)*step)
		visit(int(column), from, to)
		from = to
	}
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
	tree := v.timelineTree()
	timeline.Slices(v.Profile, tree.CallTree, samples, interval, func(s timeline.Slice) {
		v.draw(p, q, tree.box(s.Node), s.Start-v.start, s.End-s.Start, int(s.Depth))
	})
	return p
}
