package collect

import (
	"slices"

	"github.com/stackloom/stackloom/internal/stacks"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// An Interner adds samples to a profile, and owns its samples and stacks. It belongs to one goroutine.
type Interner struct {
	profile  *profile.Profile
	flags    profile.Flags // that any sample has
	slots    *[slotCount]profile.StackID
	awaiting map[cookie][]waiting // samples whose user part is still to come
	// previous has the last stack of some threads, outermost first. A thread's next one mostly begins alike.
	previous [64][]step
	scratch  []unwind.Node
}

// A step is a frame, and the stack that ends in it.
type step struct {
	frame profile.FrameID
	stack profile.StackID
}

// NewInterner returns an interner that adds to p.
func NewInterner(p *profile.Profile) *Interner {
	return &Interner{profile: p, awaiting: map[cookie][]waiting{}}
}

// HasChains reports whether any sample so far has a chain that the recorder collected.
func (in *Interner) HasChains() bool { return in.flags&(profile.Chained|profile.Traced) != 0 }

// Intern takes the next batch. progress is the share of the recording that has been read with it, or 0.
func (in *Interner) Intern(b *Batch, progress float64) {
	if in.slots == nil {
		in.slots = new([slotCount]profile.StackID)
	}
	in.reserve(len(b.Samples), progress)
	for i := range b.Samples {
		sample := &b.Samples[i].Sample
		s := &b.stacks[i]
		in.flags |= sample.Flags
		sample.Stack = in.stackOf(sample.Thread, s, b.nodesOf(s))
		if s.isDeferred {
			in.deliverChain(s, sample)
			continue
		}
		if s.cookie != 0 {
			in.awaitChain(s)
		}
		in.profile.Samples = append(in.profile.Samples, *sample)
	}
	for _, join := range b.joins {
		in.Extend(join)
	}
}

// reserve aims for the final size, as far as the share that has been read lets one guess it.
func (in *Interner) reserve(more int, progress float64) {
	samples := in.profile.Samples
	if cap(samples)-len(samples) >= more {
		return
	}
	growth := 0.5
	if progress > 0 {
		growth = min(max(1.1/progress-1, growth), 7)
	}
	in.profile.Samples = slices.Grow(samples, more+int(growth*float64(len(samples))))
}

func (in *Interner) stackOf(thread profile.ThreadID, s *stack, nodes []unwind.Node) profile.StackID {
	if len(nodes) == 0 {
		return 0
	}
	callers := &in.slots[s.slot()]
	if !s.repeatsCallers {
		*callers = in.push(thread, nodes[1:])
	}
	return in.profile.Stacks.Push(*callers, profile.FrameID(nodes[0].Code))
}

// push interns a thread's frames, which are innermost first.
func (in *Interner) push(thread profile.ThreadID, nodes []unwind.Node) profile.StackID {
	slot := int(thread) % len(in.previous)
	previous := in.previous[slot]
	var stack profile.StackID
	for depth := range nodes {
		frame := profile.FrameID(nodes[len(nodes)-1-depth].Code)
		if depth == len(previous) || previous[depth].frame != frame {
			previous = append(previous[:depth], step{frame, in.profile.Stacks.Push(stack, frame)})
		}
		stack = previous[depth].stack
	}
	in.previous[slot] = previous
	return stack
}

// Extend puts the callers of a join, which have been numbered, above the stack of its sample.
func (in *Interner) Extend(join stacks.Join) {
	s := &in.profile.Samples[join.Sample]
	in.scratch = in.scratch[:0]
	for frame := range in.profile.Stacks.Frames(s.Stack) {
		in.scratch = append(in.scratch, unwind.Node{Code: uint32(frame)})
	}
	for _, frame := range join.Callers {
		in.scratch = append(in.scratch, unwind.Node{Code: frame})
	}
	s.Stack = in.push(s.Thread, in.scratch)
	s.Stop = join.Stop
	s.Inferred = uint16(len(join.Callers))
}
