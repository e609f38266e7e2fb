package collect

import (
	"math/bits"
	"slices"

	"github.com/stackloom/stackloom/internal/sequence"
	"github.com/stackloom/stackloom/internal/stacks"
	"github.com/stackloom/stackloom/recording"
	"github.com/stackloom/stackloom/unwind"
)

// An Unwinder finds the sites of the stacks in a batch. It belongs to one goroutine.
type Unwinder struct {
	walker *stacks.Walker
	group  [groupSize]decoded
	warmer warmer
}

type decoded struct {
	recording.Stack
	whole bool
}

// NewUnwinder returns an unwinder that has the walker to itself.
func NewUnwinder(walker *stacks.Walker) *Unwinder { return &Unwinder{walker: walker} }

// Unwind is the last step that reads the batch's records.
func (u *Unwinder) Unwind(b *Batch, info *recording.Info) {
	u.walker.Describe(info)
	b.nodes = b.nodes[:0]
	b.stacks = b.stacks[:0]
	b.deferred = 0
	for group := range slices.Chunk(b.Samples, groupSize) {
		u.decode(group)
		for i := range group {
			u.unwind(b, &group[i], &u.group[i])
		}
	}
	b.sites = u.walker.Sites()
}

func (u *Unwinder) decode(samples []sequence.Sample) {
	u.warmer.warmRecords(samples)
	for i := range samples {
		r := samples[i].Record
		u.group[i].whole = r.Decoder.DecodeStack(r.Payload, &u.group[i].Stack)
	}
	for i := range samples {
		u.warmer.warmCopy(samples[i].Thread, &u.group[i].Stack)
	}
}

func (u *Unwinder) unwind(b *Batch, sample *sequence.Sample, recorded *decoded) {
	r := sample.Record
	walk := u.walker.Walk(stacks.Sample{
		Stack:    &recorded.Stack,
		View:     sample.View,
		Damaged:  !recorded.whole,
		Deferred: r.Deferred,
	})
	sample.Stop = walk.Stop
	sample.Flags |= walk.Flags
	sample.Inferred = uint16(walk.Inferred)

	firstCopied := len(walk.Frames)
	if walk.Method == stacks.FromCopy {
		firstCopied = walk.FirstUser
	}
	start := len(b.nodes)
	nodes := b.extendNodes(len(walk.Frames))
	b.stacks = append(b.stacks, stack{
		callersHash: condense(nodes, walk.Frames, sample, firstCopied),
		cookie:      recorded.Cookie,
		tid:         r.TID,
		start:       int32(start),
		end:         int32(len(b.nodes)),
		firstCopied: int32(firstCopied),
		isDeferred:  r.Deferred,
		inUser:      recorded.User.Len() > 0,
	})
	if r.Deferred {
		b.deferred++
	}
	if recorded.HasRegs {
		u.warmer.learn(sample.Thread, nodes)
	}
}

// extendNodes adds nodes to the batch and returns them. It doubles the room, as append grows too timidly.
func (b *Batch) extendNodes(count int) []unwind.Node {
	start := len(b.nodes)
	if cap(b.nodes)-start < count {
		b.nodes = slices.Grow(b.nodes, start+count)
	}
	b.nodes = b.nodes[:start+count]
	return b.nodes[start:]
}

// condense turns frames into nodes, and returns the callersHash of their stack, which is never 0.
func condense(nodes []unwind.Node, frames []unwind.Frame, s *sequence.Sample, firstCopied int) uint64 {
	const odd = 0x9e3779b97f4a7c15
	hash := (uint64(s.Thread)<<32 | uint64(firstCopied)<<8 | uint64(s.Stop)) * odd
	for i := range frames[:len(nodes)] {
		frame := &frames[i]
		nodes[i] = unwind.Node{Code: uint32(frame.Site), SP: uint32(frame.SP)}
		if i > 0 {
			hash = (bits.RotateLeft64(hash, 29) ^ frame.PC ^ frame.SP*odd) * odd
		}
	}
	return (bits.RotateLeft64(hash, 29)^uint64(s.View.CodeVersion))*odd | 1
}
