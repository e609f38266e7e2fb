package collect

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A kernel can put off collecting a user chain until the thread leaves it, and
// send that one chain for all samples taken meanwhile. A cookie ties them together.
type cookie struct {
	tid   int32 // which, unlike the profile's thread, survives a change of name
	value uint64
}

type waiting struct {
	sample int
	inUser bool
}

// awaitChain notes that the next sample lacks its user part.
func (in *Interner) awaitChain(s *stack) {
	key := cookie{s.tid, s.cookie}
	in.awaiting[key] = append(in.awaiting[key], waiting{len(in.profile.Samples), s.inUser})
}

// deliverChain puts a deferred chain under the frames of the samples that wait for it.
func (in *Interner) deliverChain(deferred *stack, chain *profile.Sample) {
	stacks := &in.profile.Stacks
	key := cookie{deferred.tid, deferred.cookie}
	for _, w := range in.awaiting[key] {
		s := &in.profile.Samples[w.sample]
		frames := slices.Collect(stacks.Frames(s.Stack))
		s.Stack = chain.Stack
		if w.inUser { // it has the chain's first frame already
			s.Stack, _ = stacks.Pop(chain.Stack)
		}
		for _, frame := range slices.Backward(frames) {
			s.Stack = stacks.Push(s.Stack, frame)
		}
		s.Stop = chain.Stop
		s.Flags |= chain.Flags
	}
	delete(in.awaiting, key)
}
