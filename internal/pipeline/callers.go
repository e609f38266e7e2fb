package pipeline

import (
	"math/bits"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// Samples seldom share their innermost frame, but most have the very callers of an
// earlier one. Knowing those by a hash replaces a cache miss for each frame with one in all.

const callersBits = 16

// knownCallers is what the collector made of a sample's frames other than the innermost.
type knownCallers struct {
	hash  uint64
	seen  unwind.Seen
	stack profile.StackID
}

// condense turns frames into nodes. It returns a hash of all that the collector's work on the callers depends on.
func condense(nodes []unwind.Node, s *pending, frames []unwind.Frame) uint64 {
	const odd = 0x9e3779b97f4a7c15
	hash := (uint64(s.Thread)<<32 | uint64(s.unwound)<<8 | uint64(s.Stop)) * odd
	for i := range frames[:len(nodes)] {
		node := unwind.Node{Code: uint32(frames[i].Site), SP: uint32(frames[i].SP)}
		if nodes[i] = node; i > 0 {
			hash = (bits.RotateLeft64(hash, 29) ^ frames[i].PC ^ frames[i].SP*odd) * odd
		}
	}
	return (bits.RotateLeft64(hash, 29)^uint64(s.view.CodeVersion))*odd | 1
}

func (c *collector) callersOf(s *pending) *knownCallers {
	if c.callers == nil {
		c.callers = new([1 << callersBits]knownCallers)
	}
	return &c.callers[s.callersHash>>(64-callersBits)]
}
