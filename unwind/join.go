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

// maxLinks bounds a Joiner's memory, at 32 bytes a link.
const maxLinks = 1 << 20

// A Joiner completes cut stacks from other stacks of the same thread.
//
// It remembers which caller was seen above each run of Match nodes. A cut stack is
// extended only if every stack seen agrees at each step outwards from its end.
// Stacks may come in any order. A Joiner belongs to one goroutine, and needs no closing.
type Joiner struct {
	// Match is how many nodes have to be equal. Set it, to at least 1, before the first Add.
	Match int
	// Confirm demands that two stacks have shown each step, which makes wrong joins several times rarer.
	Confirm bool
	Stats   JoinStats

	seen    [][]sighting // in chunks; they are sorted out only as far as cut stacks need them
	known   map[uint64]link
	deepest map[uint32]uint32 // by thread, the lowest stack pointer at which a stack was cut
	// Most links have been seen before: in the thread's last stack, or recently enough to be in this table.
	previous [16]threadChain
	recent   []uint64
}

// A link leads from one run of nodes to the run that starts one caller further out. Runs are known by their hash.
type link struct {
	to        uint64
	code      uint32 // of that caller
	confirmed bool   // more than one stack has shown it
}

// A sighting is a link, as one stack showed it.
type sighting struct {
	from, to         uint64
	code, thread, sp uint32
}

const chunkSize = 1 << 12

// What a link can lead to besides a run.
const (
	toRoot = iota
	toDisagreement
)

type threadChain struct {
	thread   uint32
	complete bool
	nodes    []Node
	shared   int // outermost nodes that the stack before it had too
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
	if j.recent == nil {
		j.recent, j.known, j.deepest = make([]uint64, 1<<16), map[uint64]link{}, map[uint32]uint32{}
	}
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
	shared, last.shared = min(shared, last.shared, len(nodes)), shared // a link is passed on until it is confirmed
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
		l := sighting{from: hashRun(thread, nodes[i:i+j.Match]), to: to, thread: thread, sp: nodes[i].SP}
		if i < outermost {
			l.code = nodes[i+j.Match].Code
		}
		if to = l.from; i < outermost || complete {
			j.remember(l)
		}
	}
	if complete {
		return 0
	}
	if deepest, ok := j.deepest[thread]; !ok || int32(nodes[outermost].SP-deepest) < 0 {
		j.deepest[thread] = nodes[outermost].SP
	}
	return Cut(hashRun(thread, nodes[outermost:]))
}

func (j *Joiner) remember(s sighting) {
	once := mix(s.from, s.to<<1) &^ 1
	switch slot, twice := &j.recent[once>>48], once|1; *slot {
	case twice:
		return
	case once:
		*slot = twice
	default:
		*slot = once
	}
	if len(j.seen) == 0 || len(j.seen[len(j.seen)-1]) == chunkSize {
		j.seen = append(j.seen, make([]sighting, 0, chunkSize))
	}
	j.seen[len(j.seen)-1] = append(j.seen[len(j.seen)-1], s)
}

// Full reports whether it is time to join what is waiting and then Reset.
func (j *Joiner) Full() bool {
	if len(j.seen)*chunkSize >= maxLinks {
		j.sortOut(false)
	}
	return len(j.known) >= maxLinks
}

// Reset forgets all stacks, and keeps the statistics.
func (j *Joiner) Reset() { *j = Joiner{Match: j.Match, Confirm: j.Confirm, Stats: j.Stats} }

// sortOut merges the sightings. Once all stacks are in, those below every cut can be left out.
func (j *Joiner) sortOut(final bool) {
	thread := ^uint32(0)
	deepest, hasCut := j.deepest[thread]
	for _, chunk := range j.seen {
		for _, s := range chunk {
			if s.thread != thread {
				thread = s.thread
				deepest, hasCut = j.deepest[thread]
			}
			if final && (!hasCut || int32(s.sp-deepest) < 0) {
				continue
			}
			other, confirmed := j.known[s.from]
			if confirmed && other.to != s.to {
				s.to = toDisagreement
			}
			j.known[s.from] = link{s.to, s.code, confirmed}
		}
	}
	j.seen = nil
}

// Join appends the codes of the callers above the end of a cut stack with the given number
// of nodes. It returns Joined if they reach the root, and JoinedInPart if no stack has been
// seen to go further, as happens at a frame larger than the copy. If the stacks seen
// disagree at any step, it appends nothing and returns StackTruncated.
// After the first Join, call Reset before adding more stacks.
func (j *Joiner) Join(dst []uint32, cut Cut, nodes int) ([]uint32, Stop) {
	if j.seen != nil {
		j.sortOut(true)
	}
	start, stop := len(dst), JoinedInPart
	for l, seen := j.known[uint64(cut)]; seen && stop == JoinedInPart; l, seen = j.known[l.to] {
		switch {
		case l.to == toDisagreement || j.Confirm && !l.confirmed || nodes+len(dst)-start > MaxDepth: // the limit also ends a cycle
			return dst[:start], StackTruncated
		case l.to == toRoot:
			stop = Joined
		default:
			dst = append(dst, l.code)
		}
	}
	if len(dst) == start && stop == JoinedInPart {
		return dst, StackTruncated
	}
	j.Stats.Joined++
	j.Stats.NodesAfter += len(dst) - start
	j.Stats.Longest = max(j.Stats.Longest, nodes+len(dst)-start)
	return dst, stop
}
