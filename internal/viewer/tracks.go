package viewer

import (
	"slices"
	"sort"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

// A track is a thread's samples, and apart from them those that are sleeps, so that counting needs only binary searches.
type track struct {
	timeline.Track
	sleeps []uint32
}

func (v *shown) listTracks(event profile.EventID) (tracks []track) {
	for _, own := range timeline.Tracks(v.Profile, event) {
		t := track{Track: own}
		for i := 0; v.hasSleeps && i < len(t.Samples); i++ {
			if v.Samples[t.Samples[i]].Flags&profile.Asleep != 0 {
				t.sleeps = append(t.sleeps, t.Samples[i])
			}
		}
		tracks = append(tracks, t)
	}
	return tracks
}

// firstFrom returns how many of the samples are earlier than a time.
func (v *shown) firstFrom(samples []uint32, time int64) int {
	return sort.Search(len(samples), func(i int) bool { return v.Samples[samples[i]].Time >= time })
}

// activity counts the running samples in each column: for each process asked for, and then for each track.
func (v *shown) activity(q *query) any {
	tracks, rows, step := v.tracks[q.event](), [][]int{}, max((q.to-q.from)/int64(q.width), 1)
	count := func(row []int, samples []uint32, sign int) {
		for samples = samples[v.firstFrom(samples, q.from):v.firstFrom(samples, q.from+step*int64(q.width))]; len(samples) > 0; {
			column := (v.Samples[samples[0]].Time - q.from) / step
			n := v.firstFrom(samples, q.from+(column+1)*step)
			row[column], samples = row[column]+sign*n, samples[n:]
		}
	}
	for i, n := range slices.Concat(q.processes, q.tracks) {
		row, members := make([]int, q.width), tracks[n:n+1]
		if i < len(q.processes) {
			members = tracks
		}
		for _, t := range members {
			if t.PID == tracks[n].PID {
				count(row, t.Samples, 1)
				count(row, t.sleeps, -1)
			}
		}
		rows = append(rows, row)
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
		v.draw(p, q, s.Node, s.Start-v.start, s.End-s.Start, int(s.Depth))
	})
	return p
}
