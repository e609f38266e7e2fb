// Package collect has the steps that turn sequenced samples into those of a profile.
// Each step has state of its own, so that all can work at once, on different batches:
//
//	Unwinder   finds the sites of each stack     any number, in any order
//	Matcher    finds repeated callers, and joins one, in order
//	Number     turns sites into frames           one, in order
//	Interner   adds stacks and samples           one, in order
//
// That the last three go in order makes every id, and so every output, the same on each run.
package collect

import (
	"github.com/stackloom/stackloom/internal/sequence"
	"github.com/stackloom/stackloom/internal/stacks"
	"github.com/stackloom/stackloom/unwind"
)

// A Batch is a run of samples on its way through the steps. It can be used again.
type Batch struct {
	Samples []sequence.Sample

	stacks []stack // by sample
	// nodes has the frames of all stacks, each innermost first. Their codes are sites until Number makes them frames.
	nodes []unwind.Node
	sites []unwind.Site // all that the unwinders know
	joins []stacks.Join // for samples of this and earlier batches

	deferred int // how many of the Samples are only the user parts of earlier ones
}

// A stack is what the steps have found of one sample.
type stack struct {
	// callersHash covers all that the later steps' work on the callers depends on.
	callersHash uint64
	cookie      uint64 // if not 0, the user part comes, or is, a deferred chain
	tid         int32
	start, end  int32 // of its nodes
	firstCopied int32 // the index among those of the first that was unwound from a copy, or else their number
	isDeferred  bool  // it is no sample, but the user part of earlier ones
	inUser      bool
	// repeatsCallers is set by the Matcher if the last stack in its slot had the same callers.
	repeatsCallers bool
}

// Samples seldom share their innermost frame, but most have the very callers of an earlier one.
// Knowing those by their hash replaces a cache miss for each frame with one in all.
// Each step keeps what it made of them in a table of slots.
const (
	slotBits  = 16
	slotCount = 1 << slotBits
)

func (s *stack) slot() uint16 { return uint16(s.callersHash >> (64 - slotBits)) }

func (b *Batch) nodesOf(s *stack) []unwind.Node { return b.nodes[s.start:s.end] }

// SampleCount returns how many samples an unwound batch adds to the profile.
func (b *Batch) SampleCount() int { return len(b.Samples) - b.deferred }
