package unwind

import (
	"slices"

	"github.com/stackloom/stackloom/profile"
)

// A Node is a frame as joining sees it.
type Node struct {
	Code uint32 // any number that is equal for equal code addresses
	SP   uint32 // the low half of the stack pointer
}

// A Seen is the handle of a stack that a Joiner has taken. 0 is none.
type Seen uint32

// JoinStats describes what a Joiner was given and what it made of it.
type JoinStats struct {
	Chains, Joined          int
	NodesBefore, NodesAfter int
	Longest                 int
}

const (
	maxNodes  = 4 << 20 // bounds a Joiner's memory
	chunkSize = 16 << 10
)

// A Joiner completes cut stacks from other stacks of the same thread.
//
// It looks at which caller was seen above each run of Match nodes. A cut stack is
// extended only if every stack seen agrees at each step outwards from its end.
// Stacks may come in any order. A Joiner belongs to one goroutine, and needs no closing.
type Joiner struct {
	// Match is how many nodes have to be equal. Set it, to at least 1, before the first Add.
	Match int
	// Confirm demands that two stacks have shown each step, which makes wrong joins several times rarer.
	Confirm bool
	Stats   JoinStats

	// Adding only copies nodes. Few of them lie above a cut, and only those are ever made into links.
	chains   []seenChain
	chunks   [][]Node
	previous [16]threadChain
	links    linkTable
}

// NewJoiner returns a Joiner with the settings that docs/performance.md measures.
func NewJoiner() *Joiner { return &Joiner{Match: 2, Confirm: true} }

// A seenChain is the callers of a stack, without the outermost if earlier chains have them.
type seenChain struct {
	end              uint64 // the run at which it was cut, or 0
	thread           uint32
	at               uint32 // in chunks
	length           uint16
	endsAtRoot       bool
	endsAtCut        bool
	seenSeveralTimes bool
}

type threadChain struct {
	thread   uint32
	complete bool
	nodes    []Node
	shared   int // outermost nodes that the stack before it had too
}

// Add remembers a thread's stack, innermost first, which is complete or else was cut.
// It returns 0 if the stack is too short to be of use.
func (j *Joiner) Add(thread uint32, nodes []Node, complete bool) Seen {
	j.links = linkTable{}
	j.Stats.Chains++
	j.Stats.NodesBefore += len(nodes)
	j.Stats.NodesAfter += len(nodes)
	j.Stats.Longest = max(j.Stats.Longest, len(nodes))
	// The innermost node is left out: it is no call, so no other stack passes through it.
	if nodes = nodes[min(len(nodes), 1):]; len(nodes) > MaxDepth {
		nodes = nodes[len(nodes)-MaxDepth:]
	}
	last := &j.previous[thread%uint32(len(j.previous))]
	shared := 0
	if last.thread == thread && last.complete == complete {
		for shared < min(len(nodes), len(last.nodes)) && nodes[len(nodes)-1-shared] == last.nodes[len(last.nodes)-1-shared] {
			shared++
		}
	}
	for i := min(len(nodes)-1, len(nodes)-shared); i > 0; i-- {
		if int32(nodes[i].SP-nodes[i-1].SP) < 0 || nodes[i] == nodes[i-1] { // the frames below are on another stack, or nonsense
			nodes = nodes[i:]
			break
		}
	}
	confirmed := min(shared, last.shared) // two stacks have shown these already
	last.thread, last.complete, last.nodes, last.shared = thread, complete, append(last.nodes[:0], nodes...), shared
	if len(nodes) < j.Match {
		return 0
	}
	chain := seenChain{thread: thread}
	if !complete {
		chain.end = hashRun(thread, nodes[len(nodes)-j.Match:])
	}
	if confirmed > j.Match {
		nodes = nodes[:len(nodes)-confirmed+j.Match]
	} else {
		chain.endsAtRoot, chain.endsAtCut = complete, !complete
	}
	chain.at, chain.length = j.store(nodes), uint16(len(nodes))
	if len(j.chains) == cap(j.chains) {
		j.chains = slices.Grow(j.chains, max(len(j.chains), 256))
	}
	j.chains = append(j.chains, chain)
	return Seen(len(j.chains))
}

// Repeat is Add for a stack with the very callers of an earlier one.
func (j *Joiner) Repeat(stack Seen) {
	if stack != 0 {
		j.chains[stack-1].seenSeveralTimes, j.links = true, linkTable{}
	}
}

func (j *Joiner) store(nodes []Node) (at uint32) {
	if len(j.chunks) == 0 || len(j.chunks[len(j.chunks)-1])+len(nodes) > chunkSize {
		j.chunks = append(j.chunks, make([]Node, 0, chunkSize))
	}
	last := len(j.chunks) - 1
	at, j.chunks[last] = uint32(last*chunkSize+len(j.chunks[last])), append(j.chunks[last], nodes...)
	return at
}

func (j *Joiner) nodesOf(c *seenChain) []Node {
	return j.chunks[c.at/chunkSize][c.at%chunkSize:][:c.length]
}

// Full reports whether it is time to join what is waiting and then Reset.
func (j *Joiner) Full() bool { return len(j.chunks)*chunkSize+4*len(j.chains) >= maxNodes }

// Reset forgets all stacks, and keeps the statistics.
func (j *Joiner) Reset() { *j = Joiner{Match: j.Match, Confirm: j.Confirm, Stats: j.Stats} }

// Join appends the codes of the callers above the end of a cut stack with the given number
// of nodes. It returns Joined if they reach the root, and JoinedInPart if no stack has been
// seen to go further, as happens at a frame larger than the copy. If the stacks seen
// disagree at any step, it appends nothing and returns StackTruncated.
// The first Join after an Add or Repeat goes through all stacks.
func (j *Joiner) Join(dst []uint32, stack Seen, nodes int) ([]uint32, profile.Stop) {
	if stack == 0 || j.chains[stack-1].end == 0 {
		return dst, profile.StackTruncated
	}
	if j.links.slots == nil {
		j.makeLinks()
	}
	start, stop := len(dst), profile.JoinedInPart
	for l := j.links.slot(j.chains[stack-1].end); l.from != 0 && stop == profile.JoinedInPart; l = j.links.slot(l.to) {
		switch {
		case l.to == toDisagreement || j.Confirm && !l.confirmed || nodes+len(dst)-start > MaxDepth: // the limit also ends a cycle
			return dst[:start], profile.StackTruncated
		case l.to == toRoot:
			stop = profile.Joined
		default:
			dst = append(dst, l.code)
		}
	}
	if len(dst) == start && stop == profile.JoinedInPart {
		return dst, profile.StackTruncated
	}
	j.Stats.Joined++
	j.Stats.NodesAfter += len(dst) - start
	j.Stats.Longest = max(j.Stats.Longest, nodes+len(dst)-start)
	return dst, stop
}
