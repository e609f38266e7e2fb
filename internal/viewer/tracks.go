package viewer

import (
	"sort"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

// A track is a thread's samples, with what it takes to count them by binary searches alone.
type track struct {
	timeline.Track
	sleeps []uint32 // those of the samples that are sleeps
	// runningCounts has the sum of the counts before each sample, and of all. It is nil if each sample counts as 1.
	runningCounts []int
}

// count returns how many observations a range of the track's samples stands for.
func (t *track) count(from, to int) int {
	if t.runningCounts == nil {
		return to - from
	}
	return t.runningCounts[to] - t.runningCounts[from]
}

func (v *shownProfile) listTracks(event profile.EventID) (tracks []track) {
	listed := 0
	for _, own := range timeline.Tracks(v.Profile, event) {
		t := track{Track: own}
		if v.hasSleeps {
			t.sleeps = v.sleepsAmong(t.Samples)
		}
		listed += len(t.Samples)
		tracks = append(tracks, t)
	}
	if listed < v.Events[event].Samples { // some samples stand for several
		for n := range tracks {
			tracks[n].runningCounts = v.sumCounts(tracks[n].Samples)
		}
	}
	return tracks
}

func (v *shownProfile) isSleep(sample uint32) bool {
	return v.Samples[sample].Flags&profile.Asleep != 0
}

func (v *shownProfile) sleepsAmong(samples []uint32) (sleeps []uint32) {
	for _, sample := range samples {
		if v.isSleep(sample) {
			sleeps = append(sleeps, sample)
		}
	}
	return sleeps
}

func (v *shownProfile) sumCounts(samples []uint32) []int {
	sums := make([]int, len(samples)+1)
	for n, i := range samples {
		sums[n+1] = sums[n] + v.Samples[i].Count()
	}
	return sums
}

// countBefore returns how many of the samples are earlier than a time.
func (v *shownProfile) countBefore(samples []uint32, time int64) int {
	return sort.Search(len(samples), func(i int) bool { return v.Samples[samples[i]].Time >= time })
}
