package timeline

import (
	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/profile"
)

// A Track is a thread of a profile, under the last name that it had.
type Track struct {
	profile.Thread
	Threads []profile.ThreadID // its entries in the profile, one for each name
	Samples []uint32           // indices into the profile's, by time
}

// Tracks returns the threads that have spans, marks or samples of an event, in the order in which they were first seen.
func Tracks(p *profile.Profile, event profile.EventID) []Track {
	tracks, trackOf := emptyTracks(p, event)
	latest := make([]int64, len(tracks))
	unsorted := make([]bool, len(tracks))
	for i := range p.Samples {
		s := &p.Samples[i]
		if !isShown(s, event) {
			continue
		}
		n := trackOf[s.Thread]
		tracks[n].Samples = append(tracks[n].Samples, uint32(i))
		if s.Time < latest[n] {
			unsorted[n] = true
		}
		latest[n] = s.Time
	}
	byTime := func(i *uint32) uint64 { return radix.Signed(p.Samples[*i].Time) }
	for n := range tracks {
		if unsorted[n] {
			radix.Sort(tracks[n].Samples, byTime)
		}
	}
	return tracks
}

// emptyTracks returns tracks that have room for their samples, and the track of each thread that has any.
func emptyTracks(p *profile.Profile, event profile.EventID) (tracks []Track, trackOf []int) {
	counts := make([]int, len(p.Threads))
	for i := range p.Samples {
		if s := &p.Samples[i]; isShown(s, event) {
			counts[s.Thread]++
		}
	}
	hasSpans := threadsWithSpans(p)
	type ids struct{ pid, tid int32 } // tids alone are reused
	numbers := map[ids]int{}
	trackOf = make([]int, len(p.Threads))
	var sizes []int
	for id, thread := range p.Threads {
		if counts[id] == 0 && !hasSpans[id] {
			continue
		}
		key := ids{pid: thread.PID, tid: thread.TID}
		n, known := numbers[key]
		if !known {
			n = len(tracks)
			numbers[key] = n
			tracks = append(tracks, Track{})
			sizes = append(sizes, 0)
		}
		trackOf[id] = n
		sizes[n] += counts[id]
		tracks[n].Thread = thread
		tracks[n].Threads = append(tracks[n].Threads, profile.ThreadID(id))
	}
	for n, size := range sizes {
		tracks[n].Samples = make([]uint32, 0, size)
	}
	return tracks, trackOf
}

// threadsWithSpans reports, by ThreadID, whether a thread has a span or a mark.
func threadsWithSpans(p *profile.Profile) []bool {
	has := make([]bool, len(p.Threads))
	for _, span := range p.Spans {
		has[span.Thread] = true
	}
	for _, mark := range p.Marks {
		has[mark.Thread] = true
	}
	return has
}

// isShown leaves out the wall-clock time between samples, in which no stack was seen.
func isShown(s *profile.Sample, event profile.EventID) bool {
	return s.Event == event && s.Flags&profile.Between == 0
}
