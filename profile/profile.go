// Package profile is the result of an analysis: samples, their stacks, and the names of their frames.
//
// Bulk data is flat and refers to the other tables by index. Nothing here needs
// closing, and goroutines may share any of it as long as none changes it.
package profile

import (
	"iter"

	"github.com/stackloom/stackloom/internal/trie"
)

type (
	// An EventID is an index into Profile.Events.
	EventID uint16
	// A ThreadID is an index into Profile.Threads.
	ThreadID uint32
	// A ModuleID is an index into Profile.Modules, or NoModule.
	ModuleID int32
	// A FunctionID is an index into Profile.Functions.
	FunctionID uint32
	// A FrameID is an index into Profile.Frames.
	FrameID uint32
	// A StackID is a stack in Profile.Stacks. 0 is the empty one.
	StackID uint32
	// A LabelSetID is a set of labels in Profile.LabelSets. 0 is the empty one.
	LabelSetID uint32
)

// NoModule is the module of an address that lay in none.
const NoModule ModuleID = -1

// A Profile is one or more analysed recordings. It needs no closing.
//
// Its operations, such as Select, Merge and WithWallClock, leave it as it is and return another, so goroutines may
// share it. The result may share tables with it: treat both as read-only.
type Profile struct {
	Inputs    []Input
	Events    []Event
	Threads   []Thread
	Modules   []Module
	Functions []Function
	Frames    []Frame
	Stacks    Stacks
	LabelSets LabelSets
	Samples   []Sample // in time order within each recording

	// Lifetimes and Sleeps are there if the recording shows when threads left the CPU.
	// WithWallClock turns them into samples.
	Lifetimes []Lifetime
	Sleeps    []Sample // each is Asleep, of no event, and has the stack with which its thread left
	LossTimes []int64

	// Spans and Marks are what a program logged of itself. Marks are also the hits of tracepoints.
	Spans     []Span
	Marks     []Mark
	SpanNames []string // of both, each once

	Lost      uint64 // records that the recorder dropped
	Throttled uint64 // times that the kernel paused sampling
	Warnings  []string

	// Focused is set if a Transform has rooted all stacks at chosen functions, so that none lacks its callers.
	Focused bool
	derived *derivation
}

// A Thread is a thread under one name. One that was renamed has an entry for each name.
type Thread struct {
	PID, TID int32
	Name     string
	Recorder Recorder // of the input that it is from
	Runtime  Runtime  // of its process
	Run      int      // counted from 0 through all inputs; see Profile.RunCount
	Parent   *Parent  // of its process; nil if the recording does not show its start
}

// Stacks holds all stacks as a tree, in which a stack is a frame and the stack of its callers.
// Goroutines may share it, except during Push.
type Stacks struct{ tree trie.Trie }

// Push returns the stack in which callers has called frame.
func (s *Stacks) Push(callers StackID, frame FrameID) StackID {
	return StackID(s.tree.Child(uint32(callers), uint32(frame)))
}

// Clone returns a copy that can be added to by itself.
func (s *Stacks) Clone() Stacks { return Stacks{s.tree.Clone()} }

// Len returns one more than the highest StackID.
func (s *Stacks) Len() int { return len(s.tree.Nodes()) }

// Pop splits a stack that is not empty. The callers always have a lower id than the stack.
func (s *Stacks) Pop(stack StackID) (callers StackID, innermost FrameID) {
	node := s.tree.Nodes()[stack]
	return StackID(node.Parent), FrameID(node.Step)
}

// Frames yields the frames of a stack, innermost first.
func (s *Stacks) Frames(stack StackID) iter.Seq[FrameID] {
	return func(yield func(FrameID) bool) {
		nodes := s.tree.Nodes()
		for at := uint32(stack); at != trie.Root; at = nodes[at].Parent {
			if !yield(FrameID(nodes[at].Step)) {
				return
			}
		}
	}
}
