// Package timeline turns each thread's samples into nested slices of time.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
package timeline

import "github.com/stackloom/stackloom/profile"

// A Slice is a time during which one frame was on a thread's stack, in nanoseconds.
type Slice struct {
	Start, End int64
	Depth      int32          // 0 for the outermost frame
	Node       profile.NodeID // in the tree that the samples refer to
}

// A tree gives the parent of a node other than its root, 0. A parent has a lower id than its children.
type tree interface {
	Node(id profile.NodeID) (parent profile.NodeID, label int)
}

// A slicer slices one thread. It emits each slice when it ends, innermost first. It belongs to one goroutine.
type slicer struct {
	tree     tree
	interval int64 // a sample stands for half of it on either side
	emit     func(Slice)

	open     []Slice
	entering []profile.NodeID
	started  bool
	previous int64 // the time of the last sample, or the end of the last span
	reach    int64 // how far that extends
}

// add adds a sample. One that is earlier than the last counts as simultaneous with it.
func (s *slicer) add(time int64, node profile.NodeID) {
	half := s.interval / 2
	if s.started {
		time = max(time, s.previous)
		middle := min(s.previous+(time-s.previous)/2, s.reach)
		s.move(node, time-s.previous <= s.reach-s.previous+s.interval, middle, max(time-half, middle))
	} else {
		s.move(node, false, 0, max(time-half, min(time, 0)))
	}
	s.previous, s.reach = time, time+half
}

// addSpan adds a stack that is known to have lasted from start to end, as during a sleep.
func (s *slicer) addSpan(start, end int64, node profile.NodeID) {
	if s.started {
		start = max(start, s.previous)
	}
	s.move(node, start <= s.reach+s.interval/2, min(start, s.reach), start)
	s.previous, s.reach = max(start, end), max(start, end)
}

// close ends all open slices.
func (s *slicer) close() { s.move(0, false, s.reach, 0) }

func (s *slicer) move(node profile.NodeID, continues bool, closeAt, openAt int64) {
	s.entering, s.started = s.entering[:0], true
	for {
		var innermost profile.NodeID
		if len(s.open) > 0 {
			innermost = s.open[len(s.open)-1].Node
		}
		if innermost == node && (continues || node == 0) {
			break
		}
		if innermost >= node {
			closed := s.open[len(s.open)-1]
			s.open, closed.End = s.open[:len(s.open)-1], closeAt
			s.emit(closed)
		} else {
			s.entering = append(s.entering, node)
			node, _ = s.tree.Node(node)
		}
	}
	for i := len(s.entering) - 1; i >= 0; i-- {
		s.open = append(s.open, Slice{Start: openAt, Depth: int32(len(s.open)), Node: s.entering[i]})
	}
}
