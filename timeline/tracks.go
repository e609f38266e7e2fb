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

// Tracks returns the threads that have samples of an event, in the order in which they were first seen.
func Tracks(p *profile.Profile, event profile.EventID) (tracks []Track) {
	counts := make([]int, len(p.Threads))
	for i := range p.Samples {
		if s := &p.Samples[i]; isShown(s, event) {
			counts[s.Thread]++
		}
	}
	trackOf, byKey, sizes := make([]int, len(p.Threads)), map[[2]int32]int{}, []int(nil)
	for id, thread := range p.Threads {
		key := [2]int32{thread.PID, thread.TID}
		if _, known := byKey[key]; counts[id] == 0 {
			continue
		} else if !known {
			byKey[key], tracks, sizes = len(tracks), append(tracks, Track{}), append(sizes, 0)
		}
		n := byKey[key]
		trackOf[id], sizes[n] = n, sizes[n]+counts[id]
		tracks[n].Thread, tracks[n].Threads = thread, append(tracks[n].Threads, profile.ThreadID(id))
	}
	latest, unsorted := make([]int64, len(tracks)), make([]bool, len(tracks))
	for n := range tracks {
		tracks[n].Samples = make([]uint32, 0, sizes[n])
	}
	for i := range p.Samples {
		if s := &p.Samples[i]; isShown(s, event) {
			n := trackOf[s.Thread]
			tracks[n].Samples, unsorted[n], latest[n] = append(tracks[n].Samples, uint32(i)), unsorted[n] || s.Time < latest[n], s.Time
		}
	}
	for n := range tracks {
		if unsorted[n] {
			radix.Sort(tracks[n].Samples, func(i *uint32) uint64 { return uint64(p.Samples[*i].Time) ^ 1<<63 })
		}
	}
	return tracks
}

// isShown leaves out the wall-clock time between samples, in which no stack was seen.
func isShown(s *profile.Sample, event profile.EventID) bool {
	return s.Event == event && s.Flags&profile.Between == 0
}

// Slices emits the slices of some of a profile's samples, such as a track's.
func Slices(p *profile.Profile, tree *profile.CallTree, samples []uint32, interval int64, emit func(Slice)) {
	cutter := slicer{tree: tree, interval: interval, emit: emit}
	for _, i := range samples {
		if s := &p.Samples[i]; s.Flags&profile.Asleep != 0 {
			cutter.addSpan(s.Time, s.Time+int64(s.Weight), tree.NodeOf(int(i)))
		} else {
			cutter.add(s.Time, tree.NodeOf(int(i)))
		}
	}
	cutter.close()
}
