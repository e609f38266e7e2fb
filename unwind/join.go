package unwind

// A Node is a frame as joining sees it.
type Node struct {
	Code uint32 // any number that is equal for equal code addresses
	SP   uint32 // the low half of the stack pointer
}

// A Cut is the outer end of a stack whose copy ran out.
type Cut uint64

// JoinStats describes what a Joiner was given and what it made of it.
type JoinStats struct {
	Chains, Joined          int
	NodesBefore, NodesAfter int
	Longest                 int
}

// maxLinks bounds a Joiner's memory, at 24 bytes a link.
const maxLinks = 1 << 20

// A Joiner completes cut stacks from other stacks of the same thread.
//
// It remembers which caller was seen above each run of Match nodes. A cut stack is
// completed only if every stack seen agrees at each step from its end to the root.
// Stacks may come in any order. A Joiner belongs to one goroutine, and needs no closing.
type Joiner struct {
	// Match is how many nodes have to be equal. Set it, to at least 1, before the first Add.
	Match int
	Stats JoinStats

	links []link // in the order seen, with few repeats; sorted out only if a stack is cut
	known map[uint64]link
	// Most links have been seen before: in the thread's last stack, or recently enough to be in this table.
	previous [16]threadChain
	recent   []uint64
}

// A link leads from one run of nodes to the run that starts one caller further out. Runs are known by their hash.
type link struct {
	from, to uint64
	code     uint32 // of that caller
}

// What a link can lead to besides a run.
const (
	toRoot = iota
	toDisagreement
)

type threadChain struct {
	thread   uint32
	complete bool
	nodes    []Node
}

func mix(hash, v uint64) uint64 {
	hash = (hash ^ v) * 0x9e3779b97f4a7c15
	return hash ^ hash>>29
}

func hashRun(thread uint32, run []Node) uint64 {
	hash := mix(0x5851f42d4c957f2d, uint64(thread))
	for _, node := range run {
		hash = mix(hash, uint64(node.Code)<<32|uint64(node.SP))
	}
	return max(hash, toDisagreement+1)
}

// Add remembers a thread's stack, innermost first, which is complete or else was cut.
// It returns the stack's outer end, or 0 if that cannot be joined.
func (j *Joiner) Add(thread uint32, nodes []Node, complete bool) Cut {
	j.Stats.Chains++
	j.Stats.NodesBefore += len(nodes)
	j.Stats.NodesAfter += len(nodes)
	j.Stats.Longest = max(j.Stats.Longest, len(nodes))
	last := &j.previous[thread%uint32(len(j.previous))]
	shared := 0
	if last.thread == thread && last.complete == complete {
		for shared < min(len(nodes), len(last.nodes)) && nodes[len(nodes)-1-shared] == last.nodes[len(last.nodes)-1-shared] {
			shared++
		}
	}
	// The innermost node is left out: it is no call, so no other stack passes through it.
	nodes = nodes[min(len(nodes), 1):]
	shared = min(shared, len(nodes))
	for i := min(len(nodes)-1, len(nodes)-shared); i > 0; i-- {
		if int32(nodes[i].SP-nodes[i-1].SP) < 0 || nodes[i] == nodes[i-1] { // the frames below are on another stack, or nonsense
			nodes = nodes[i:]
			break
		}
	}
	last.thread, last.complete, last.nodes = thread, complete, append(last.nodes[:0], nodes...)
	if len(nodes) < j.Match {
		return 0
	}

	outermost := len(nodes) - j.Match
	to := uint64(toRoot)
	if shared >= j.Match {
		to = hashRun(thread, nodes[len(nodes)-shared:][:j.Match])
	}
	for i := min(outermost, len(nodes)-shared-1); i >= 0; i-- {
		l := link{from: hashRun(thread, nodes[i:i+j.Match]), to: to}
		if i < outermost {
			l.code = nodes[i+j.Match].Code
		}
		if to = l.from; i < outermost || complete {
			j.remember(l)
		}
	}
	return Cut(hashRun(thread, nodes[outermost:]))
}

func (j *Joiner) remember(l link) {
	if j.recent == nil {
		j.recent = make([]uint64, 1<<16)
	}
	fingerprint := mix(l.from, l.to<<1)
	if slot := &j.recent[fingerprint>>48]; *slot != fingerprint {
		*slot, j.links = fingerprint, append(j.links, l)
	}
}

// Full reports whether it is time to join what is waiting and then Reset.
func (j *Joiner) Full() bool {
	if len(j.links) >= maxLinks {
		j.sortOut()
	}
	return len(j.known) >= maxLinks
}

// Reset forgets all stacks, and keeps the statistics.
func (j *Joiner) Reset() { *j = Joiner{Match: j.Match, Stats: j.Stats} }

func (j *Joiner) sortOut() {
	if j.known == nil {
		j.known = make(map[uint64]link, len(j.links))
	}
	for _, l := range j.links {
		if other, seen := j.known[l.from]; seen && other.to != l.to {
			l.to = toDisagreement
		}
		j.known[l.from] = l
	}
	j.links = j.links[:0]
}

// Join appends the codes of the callers that lead from the end of a cut stack with
// the given number of nodes to the root. It reports false if they are not all agreed.
func (j *Joiner) Join(dst []uint32, cut Cut, nodes int) ([]uint32, bool) {
	if len(j.links) > 0 {
		j.sortOut()
	}
	start := len(dst)
	// The limit on depth also ends a cycle.
	for l, seen := j.known[uint64(cut)]; seen && l.to != toDisagreement && nodes+len(dst)-start <= MaxDepth; l, seen = j.known[l.to] {
		if l.to == toRoot {
			j.Stats.Joined++
			j.Stats.NodesAfter += len(dst) - start
			j.Stats.Longest = max(j.Stats.Longest, nodes+len(dst)-start)
			return dst, true
		}
		dst = append(dst, l.code)
	}
	return dst[:start], false
}
