package stacks

import (
	"iter"

	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// An Unwound is the user frames of a sample that were found FromCopy.
type Unwound struct {
	Sample int // any number by which the caller knows it
	Thread uint32
	Nodes  []unwind.Node // innermost first
	Stop   profile.Stop
}

// A Join is what other stacks show above the end of a cut one.
type Join struct {
	Sample  int
	Callers []uint32     // the codes of their nodes, innermost first
	Stop    profile.Stop // Joined or JoinedInPart
}

// A Joiner keeps cut stacks waiting until the stacks that could complete them have been seen.
// It belongs to one goroutine.
type Joiner struct {
	seen    *unwind.Joiner
	waiting []cutStack
}

type cutStack struct {
	sample int
	seen   unwind.Seen
	frames int
}

// NewJoiner returns a Joiner that remembers stacks in seen.
func NewJoiner(seen *unwind.Joiner) *Joiner { return &Joiner{seen: seen} }

// Add takes a stack. One that ends for another reason than its root still shows which callers are possible.
func (j *Joiner) Add(stack Unwound) unwind.Seen {
	seen := j.seen.Add(stack.Thread, stack.Nodes, stack.Stop == profile.Complete)
	j.await(stack, seen)
	return seen
}

// Repeat is a faster Add, for a stack with the very callers of one that has been added since the last Reset.
func (j *Joiner) Repeat(stack Unwound, earlier unwind.Seen) {
	j.seen.Repeat(earlier)
	j.await(stack, earlier)
}

func (j *Joiner) await(stack Unwound, seen unwind.Seen) {
	if stack.Stop == profile.StackTruncated && seen != 0 {
		j.waiting = append(j.waiting, cutStack{sample: stack.Sample, seen: seen, frames: len(stack.Nodes)})
	}
}

// Waiting returns how many cut stacks have been added since the last Joins.
func (j *Joiner) Waiting() int { return len(j.waiting) }

// Joins yields those of the waiting stacks that can be extended, in the order in which they were added.
// None waits any longer afterwards. A Join's Callers are valid until the next one is yielded.
func (j *Joiner) Joins() iter.Seq[Join] {
	return func(yield func(Join) bool) {
		waiting := j.waiting
		j.waiting = j.waiting[:0]
		var join Join
		for _, cut := range waiting {
			join.Sample = cut.sample
			join.Callers, join.Stop = j.seen.Join(join.Callers[:0], cut.seen, cut.frames)
			if join.Stop != profile.StackTruncated && !yield(join) {
				return
			}
		}
	}
}

// Full reports whether it is time to take the Joins and then Reset, so that memory stays bounded.
func (j *Joiner) Full() bool { return j.seen.Full() }

// Reset forgets all stacks.
func (j *Joiner) Reset() {
	j.seen.Reset()
	j.waiting = j.waiting[:0]
}
