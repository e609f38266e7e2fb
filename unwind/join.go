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

	nodesPerChain = 4 // the memory that a seenChain takes, in nodes
)

// A Joiner completes cut stacks from other stacks of the same thread.
//
// A stack is cut when the copy of it ends before its root. The Joiner looks at which caller was seen above each
// run, which is Match nodes in a row. A cut stack is extended only if every stack seen agrees at each step outwards
// from its end. Stacks may come in any order. A Joiner belongs to one goroutine, and needs no closing.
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

// A threadChain is the callers of the latest stack of a thread.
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
	nodes = nodes[min(len(nodes), 1):]
	if len(nodes) > MaxDepth {
		nodes = nodes[len(nodes)-MaxDepth:]
	}
	last := &j.previous[thread%uint32(len(j.previous))]
	shared := 0
	if last.thread == thread && last.complete == complete {
		shared = sharedOutermost(nodes, last.nodes)
	}
	nodes = onOneStack(nodes, shared)
	confirmed := min(shared, last.shared) // two stacks have shown these already
	last.thread = thread
	last.complete = complete
	last.nodes = append(last.nodes[:0], nodes...)
	last.shared = shared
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
		chain.endsAtRoot = complete
		chain.endsAtCut = !complete
	}
	chain.at = j.store(nodes)
	chain.length = uint16(len(nodes))
	if len(j.chains) == cap(j.chains) {
		j.chains = slices.Grow(j.chains, max(len(j.chains), 256))
	}
	j.chains = append(j.chains, chain)
	return Seen(len(j.chains))
}

// sharedOutermost counts the outermost nodes that two stacks have in common.
func sharedOutermost(a, b []Node) int {
	limit := min(len(a), len(b))
	shared := 0
	for shared < limit && a[len(a)-1-shared] == b[len(b)-1-shared] {
		shared++
	}
	return shared
}

// onOneStack drops the inner nodes from where the stack pointer goes the wrong way or a node repeats:
// those are on another stack, or nonsense. So many of the outermost have been checked before.
func onOneStack(nodes []Node, checked int) []Node {
	for i := min(len(nodes)-1, len(nodes)-checked); i > 0; i-- {
		caller, callee := nodes[i], nodes[i-1]
		if int32(caller.SP-callee.SP) < 0 || caller == callee {
			return nodes[i:]
		}
	}
	return nodes
}

// Repeat is Add for a stack with the very callers of an earlier one.
func (j *Joiner) Repeat(stack Seen) {
	if stack != 0 {
		j.chains[stack-1].seenSeveralTimes = true
		j.links = linkTable{}
	}
}

func (j *Joiner) store(nodes []Node) (at uint32) {
	if len(j.chunks) == 0 || len(j.chunks[len(j.chunks)-1])+len(nodes) > chunkSize {
		j.chunks = append(j.chunks, make([]Node, 0, chunkSize))
	}
	last := len(j.chunks) - 1
	at = uint32(last*chunkSize + len(j.chunks[last]))
	j.chunks[last] = append(j.chunks[last], nodes...)
	return at
}

func (j *Joiner) nodesOf(c *seenChain) []Node {
	return j.chunks[c.at/chunkSize][c.at%chunkSize:][:c.length]
}

// Full reports whether it is time to join what is waiting and then Reset.
func (j *Joiner) Full() bool { return len(j.chunks)*chunkSize+nodesPerChain*len(j.chains) >= maxNodes }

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
	extended, stop := j.followLinks(dst, j.chains[stack-1].end, MaxDepth-nodes)
	added := len(extended) - len(dst)
	if stop == profile.StackTruncated || stop == profile.JoinedInPart && added == 0 {
		return extended[:len(dst)], profile.StackTruncated
	}
	j.Stats.Joined++
	j.Stats.NodesAfter += added
	j.Stats.Longest = max(j.Stats.Longest, nodes+added)
	return extended, stop
}

// followLinks appends the codes above a run. It gives up when they outgrow their room, which also ends a cycle.
func (j *Joiner) followLinks(dst []uint32, run uint64, room int) ([]uint32, profile.Stop) {
	limit := len(dst) + room
	for l := j.links.slot(run); l.from != 0; l = j.links.slot(l.to) {
		isTrusted := l.to != toDisagreement && (l.confirmed || !j.Confirm)
		if !isTrusted || len(dst) > limit {
			return dst, profile.StackTruncated
		}
		if l.to == toRoot {
			return dst, profile.Joined
		}
		dst = append(dst, l.code)
	}
	return dst, profile.JoinedInPart
}
