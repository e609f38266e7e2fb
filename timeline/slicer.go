// Package timeline turns each thread's samples into nested slices of time.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package timeline

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A Slice is a time during which one frame was on a thread's stack, in nanoseconds.
type Slice struct {
	Start, End int64
	Depth      int32          // 0 for the outermost frame
	Node       profile.NodeID // in the call tree that it was cut from
}

// Slices cuts some of a profile's samples, such as a track's, into slices. A sample stands for half the interval on
// either side of its time. Each slice is emitted when it ends, innermost first.
func Slices(p *profile.Profile, tree *profile.CallTree, samples []uint32, interval int64, emit func(Slice)) {
	cutter := slicer{tree: tree, interval: interval, emit: emit}
	for _, i := range samples {
		cutter.add(&p.Samples[i], tree.NodeOf(int(i)))
	}
	cutter.closeAll(cutter.reach)
}

// A slicer slices one thread.
type slicer struct {
	tree     *profile.CallTree
	interval int64
	emit     func(Slice)

	open     []Slice          // outermost first
	entering []profile.NodeID // scratch
	started  bool
	previous int64 // the time of the last sample, or the end of the last sleep
	reach    int64 // the end of the time that it stands for
}

func (s *slicer) add(sample *profile.Sample, node profile.NodeID) {
	if sample.Flags&profile.Asleep != 0 {
		s.addSleep(sample.Time, sample.End(), node)
	} else {
		s.addSample(sample.Time, node)
	}
}

// addSample counts a sample that is earlier than the last as simultaneous with it.
func (s *slicer) addSample(time int64, node profile.NodeID) {
	half := s.interval / 2
	closeAt := min(time, 0) // the first slice does not reach back before 0
	if s.started {
		time = max(time, s.previous)
		closeAt = min(s.previous+(time-s.previous)/2, s.reach)
	}
	if time-s.reach > s.interval { // the thread did not run in between
		s.closeAll(closeAt)
	}
	s.moveTo(node, closeAt, max(time-half, closeAt))
	s.previous = time
	s.reach = time + half
}

// addSleep adds a stack that is known to have lasted from start to end.
func (s *slicer) addSleep(start, end int64, node profile.NodeID) {
	if s.started {
		start = max(start, s.previous)
	}
	closeAt := min(start, s.reach)
	if start > s.reach+s.interval/2 {
		s.closeAll(closeAt)
	}
	s.moveTo(node, closeAt, start)
	s.previous = max(start, end)
	s.reach = s.previous
}

// moveTo closes the open slices that are not on the path to a node, and opens the rest of that path.
func (s *slicer) moveTo(node profile.NodeID, closeAt, openAt int64) {
	s.started = true
	s.entering = s.entering[:0]
	// A parent has a lower id than its children, so the higher of two nodes is not on the other's path.
	for innermost := s.innermost(); innermost != node; innermost = s.innermost() {
		if innermost > node {
			s.closeInnermost(closeAt)
		} else {
			s.entering = append(s.entering, node)
			node, _ = s.tree.Node(node)
		}
	}
	for _, entered := range slices.Backward(s.entering) {
		s.open = append(s.open, Slice{Start: openAt, Depth: int32(len(s.open)), Node: entered})
	}
}

// innermost returns the node of the innermost open slice, or the root.
func (s *slicer) innermost() profile.NodeID {
	if len(s.open) == 0 {
		return 0
	}
	return s.open[len(s.open)-1].Node
}

func (s *slicer) closeInnermost(end int64) {
	last := len(s.open) - 1
	closed := s.open[last]
	closed.End = end
	s.open = s.open[:last]
	s.emit(closed)
}

func (s *slicer) closeAll(end int64) {
	for len(s.open) > 0 {
		s.closeInnermost(end)
	}
}
