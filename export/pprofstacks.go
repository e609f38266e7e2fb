package export

import (
	"encoding/binary"
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// inTreeOrder returns the indices of the samples in the order in which a walk of the tree of stacks meets them.
// Neighbours then share most of their callers, which makes them quick to encode and to compress.
func inTreeOrder(p *profile.Profile) []uint32 {
	positions := firstPositions(p)
	order := make([]uint32, len(p.Samples))
	for i := range p.Samples {
		position := &positions[p.Samples[i].Stack]
		order[*position] = uint32(i)
		*position++
	}
	return order
}

// firstPositions returns, by stack, where its samples start in tree order. They follow those of all its callees.
func firstPositions(p *profile.Profile) []uint32 {
	counts := make([]uint32, p.Stacks.Len()) // of the samples at or below each stack
	for i := range p.Samples {
		counts[p.Samples[i].Stack]++
	}
	for stack := profile.StackID(len(counts) - 1); stack > 0; stack-- {
		callers, _ := p.Stacks.Pop(stack)
		counts[callers] += counts[stack]
	}
	// Each stack takes the room that it needs from the start of its callers'. Its count is then of no more use.
	positions := counts
	positions[0] = 0
	for stack := profile.StackID(1); int(stack) < len(counts); stack++ {
		callers, _ := p.Stacks.Pop(stack)
		count := counts[stack]
		positions[stack] = positions[callers]
		positions[callers] += count
	}
	return positions
}

// A stackEncoder turns one stack after another into a list of locations, and reuses the bytes of shared callers.
type stackEncoder struct {
	stacks  *profile.Stacks
	encoded []byte         // the last stack, innermost first
	path    []encodedStack // it and its callers, outermost first

	// Scratch.
	spare   []byte
	entered []enteredStack
}

// An encodedStack is the last size bytes of the encoding.
type encodedStack struct {
	id   profile.StackID
	size int
}

// An enteredStack is one that the last did not have. Its encoding will begin at start.
type enteredStack struct {
	id    profile.StackID
	start int
}

// encode returns bytes that are valid until the next call.
func (s *stackEncoder) encode(stack profile.StackID) []byte {
	next := s.spare[:0]
	entered := s.entered[:0]
	path := s.path
	for {
		// Callers have lower ids, so a higher one on the path is none of them.
		for len(path) > 0 && path[len(path)-1].id > stack {
			path = path[:len(path)-1]
		}
		if stack == 0 {
			break
		}
		if len(path) > 0 && path[len(path)-1].id == stack {
			shared := path[len(path)-1].size
			next = append(next, s.encoded[len(s.encoded)-shared:]...)
			break
		}
		callers, frame := s.stacks.Pop(stack)
		entered = append(entered, enteredStack{id: stack, start: len(next)})
		next = binary.AppendUvarint(next, uint64(frame)+1)
		stack = callers
	}
	for _, e := range slices.Backward(entered) {
		path = append(path, encodedStack{id: e.id, size: len(next) - e.start})
	}
	s.spare = s.encoded
	s.encoded = next
	s.path = path
	s.entered = entered
	return next
}
