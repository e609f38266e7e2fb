package viewer

import (
	"sort"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/timeline"
)

// An origin says whose code a sample was taken in.
type origin uint8

const (
	inOwnCode origin = iota
	inLibrary
	inKernel
	notRunning

	originCount = int(notRunning) // of those that run
)

// A track is a thread's samples, with what it takes to count them by binary searches alone.
type track struct {
	timeline.Track
	running      [originCount]series
	observations int    // that its samples stand for, sleeps included
	weight       uint64 // without sleeps
}

// A series is some samples in the order of time.
type series struct {
	samples []uint32
	// runningCounts has the sum of the counts before each sample, and of all. It is nil if each sample counts as 1.
	runningCounts []int
}

// count returns how many observations a range of the samples stands for.
func (s *series) count(from, to int) int {
	if s.runningCounts == nil {
		return to - from
	}
	return s.runningCounts[to] - s.runningCounts[from]
}

func describeTracks(tracks []track) []object {
	list := []object{}
	for _, t := range tracks {
		list = append(list, object{
			"pid":     t.PID,
			"tid":     t.TID,
			"name":    text.Printable(t.Name),
			"samples": t.observations,
			"weight":  t.weight,
		})
	}
	return list
}

func (v *shownProfile) listTracks(event profile.EventID) (tracks []track) {
	origins, sums := v.surveySamples(event)
	for _, own := range timeline.Tracks(v.Profile, event) {
		t := track{Track: own, running: splitByOrigin(own.Samples, origins)}
		for _, thread := range t.Threads {
			t.observations += sums[thread].observations
			t.weight += sums[thread].weight
		}
		if t.observations > len(t.Samples) { // some samples stand for several
			for n := range t.running {
				t.running[n].runningCounts = v.sumCounts(t.running[n].samples)
			}
		}
		tracks = append(tracks, t)
	}
	return tracks
}

type threadSum struct {
	observations int
	weight       uint64
}

// surveySamples returns the origin of each sample of an event, and the sums of each thread.
func (v *shownProfile) surveySamples(event profile.EventID) ([]origin, []threadSum) {
	byStack := v.originsOfStacks()
	origins := make([]origin, len(v.Samples))
	sums := make([]threadSum, len(v.Threads))
	for i := range v.Samples {
		s := &v.Samples[i]
		if s.Event != event {
			continue
		}
		sum := &sums[s.Thread]
		sum.observations += s.Count()
		if s.Flags&profile.Asleep != 0 {
			origins[i] = notRunning
			continue
		}
		origins[i] = byStack[s.Stack]
		if v.Count {
			sum.weight += uint64(s.Count())
		} else {
			sum.weight += s.Weight
		}
	}
	return origins, sums
}

// originsOfStacks judges each stack by its innermost function.
func (v *shownProfile) originsOfStacks() []origin {
	own := v.ownCode()
	origins := make([]origin, v.Stacks.Len())
	for stack := range origins {
		origins[stack] = inLibrary
		if stack == 0 {
			continue
		}
		_, frame := v.Stacks.Pop(profile.StackID(stack))
		module := v.Frames[frame].Module
		switch {
		case module != profile.NoModule && v.Modules[module].Kind == profile.Kernel:
			origins[stack] = inKernel
		case own.Line(frame, 0):
			origins[stack] = inOwnCode
		}
	}
	return origins
}

func splitByOrigin(samples []uint32, origins []origin) (split [originCount]series) {
	var sizes [originCount + 1]int
	for _, i := range samples {
		sizes[origins[i]]++
	}
	for n := range split {
		split[n].samples = make([]uint32, 0, sizes[n])
	}
	for _, i := range samples {
		if of := origins[i]; of != notRunning {
			split[of].samples = append(split[of].samples, i)
		}
	}
	return split
}

func (v *shownProfile) isSleep(sample uint32) bool {
	return v.Samples[sample].Flags&profile.Asleep != 0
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
