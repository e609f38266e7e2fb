package profile

import (
	"sync"

	"github.com/stackloom/stackloom/internal/trie"
)

// droppedStack is what becomes of a stack whose samples are dropped.
const droppedStack = ^StackID(0)

// A numbering is how a transform numbers the stacks that it makes.
type numbering uint8

const (
	// uniqueStacks gives equal stacks the same id, as a Profile promises.
	uniqueStacks numbering = iota
	// repeatedStacks spares the search for an equal stack. It is enough for a call tree, which merges them anyway.
	repeatedStacks
)

// A stackMap says what one step of a transform makes of each stack. It is built from the root outwards, with one
// visit to each node of the tree of stacks, so its cost does not depend on the number of samples.
type stackMap struct {
	from, to  Stacks
	numbering numbering // of to
	stacks    []StackID // by stack of from: the stack of to, or droppedStack
	// standIn is a stack of to that stands for none of the frames, or 0.
	standIn StackID
	// survivors is, by stack of from, how many frames of its callers' new stack stay in its own.
	// It is nil if all of them always do.
	survivors            []uint32
	fromDepths, toDepths func() []uint32
}

func newStackMap(from Stacks, numbering numbering) *stackMap {
	m := &stackMap{from: from, numbering: numbering, stacks: make([]StackID, from.Len())}
	if numbering == uniqueStacks {
		m.to.tree = from.tree.WithSameRoom()
	} else {
		m.to.tree = trie.WithRoom(from.Len() + from.Len()/8) // a step may split frames
	}
	m.fromDepths = sync.OnceValue(m.from.depths)
	m.toDepths = sync.OnceValue(m.to.depths)
	return m
}

// push returns the new stack in which callers has called frame.
func (m *stackMap) push(callers StackID, frame FrameID) StackID {
	if m.numbering == uniqueStacks {
		return m.to.Push(callers, frame)
	}
	return StackID(m.to.tree.Append(uint32(callers), uint32(frame)))
}

// depths returns the number of frames of each stack.
func (s *Stacks) depths() []uint32 {
	nodes := s.tree.Nodes()
	depths := make([]uint32, len(nodes))
	for id := 1; id < len(nodes); id++ {
		depths[id] = depths[nodes[id].Parent] + 1
	}
	return depths
}

// fill calls extend for each stack that is not empty, after it has been called for its callers.
func (m *stackMap) fill(extend func(stack, newCallers StackID, frame FrameID) StackID) {
	nodes := m.from.tree.Nodes()
	for id := 1; id < len(nodes); id++ {
		m.stacks[id] = extend(StackID(id), m.stacks[nodes[id].Parent], FrameID(nodes[id].Step))
	}
}

// apply gives a sample its new stack, and reports whether it is kept.
func (m *stackMap) apply(s *Sample) bool {
	stack := m.stacks[s.Stack]
	if stack == droppedStack {
		return false
	}
	if s.Inferred > 0 {
		s.Inferred = m.countInferred(s)
	}
	s.Stack = stack
	return true
}

// countInferred returns how many frames of a sample's new stack come from its inferred ones.
func (m *stackMap) countInferred(s *Sample) uint16 {
	nodes := m.from.tree.Nodes()
	inferredPart := uint32(s.Stack)
	count := uint32(s.Inferred)
	for depth := m.fromDepths()[inferredPart]; depth > uint32(s.Inferred); depth-- {
		if m.survivors != nil {
			count = min(count, m.survivors[inferredPart])
		}
		inferredPart = nodes[inferredPart].Parent
	}
	stack := m.stacks[inferredPart]
	if stack == droppedStack || stack == m.standIn {
		return 0
	}
	return uint16(min(count, m.toDepths()[stack]))
}
