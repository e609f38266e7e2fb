package unwind

import (
	"math/bits"
	"slices"
)

// A link leads from one run of nodes to the run that starts one caller further out. Runs are known by their hash.
type link struct {
	from, to  uint64
	code      uint32 // of that caller
	confirmed bool   // more than one stack has shown it
}

// What a link can lead to besides a run.
const (
	toRoot = iota + 1
	toDisagreement
)

func mix(hash, v uint64) uint64 {
	hash = (hash ^ v) * hashMultiplier
	return hash ^ hash>>29
}

func (n Node) word() uint64 { return uint64(n.Code)<<32 | uint64(n.SP) }

func hashRun(thread uint32, run []Node) uint64 {
	hash := mix(0x5851f42d4c957f2d, uint64(thread))
	for _, node := range run {
		hash = mix(hash, node.word())
	}
	return max(hash, toDisagreement+1)
}

// A linkTable is an open hash table, in which from is 0 for a free slot.
type linkTable struct {
	slots []link
	used  int
}

func (t *linkTable) slot(from uint64) *link {
	mask := uint64(len(t.slots) - 1)
	for i := from; ; i++ {
		if l := &t.slots[i&mask]; l.from == from || l.from == 0 {
			return l
		}
	}
}

func (t *linkTable) add(l link) {
	known := t.slot(l.from)
	switch {
	case known.from == 0:
		*known = l
		t.used++
		if 2*t.used > len(t.slots) {
			t.resize(2 * len(t.slots))
		}
	case known.to == l.to:
		known.confirmed = true
	default:
		known.to = toDisagreement
	}
}

func (t *linkTable) resize(size int) {
	old := t.slots
	t.slots = make([]link, size)
	for _, l := range old {
		if l.from != 0 {
			*t.slot(l.from) = l
		}
	}
}

// A nodeFilter is a set of nodes that may hold more than was put in, and fits a core's cache.
type nodeFilter [1 << 14]uint64

func (f *nodeFilter) place(n Node) (word *uint64, bit uint64) {
	hash := n.word() * hashMultiplier
	return &f[hash>>50], 1 << (hash >> 44 & 63)
}

func (f *nodeFilter) add(n Node) {
	word, bit := f.place(n)
	*word |= bit
}

func (f *nodeFilter) has(n Node) bool {
	word, bit := f.place(n)
	return *word&bit != 0
}

// aboveCuts returns the first nodes of all runs that a join can come to.
func (j *Joiner) aboveCuts() *nodeFilter {
	wanted := new(nodeFilter)
	for i := range j.chains {
		if c := &j.chains[i]; c.endsAtCut {
			wanted.add(j.nodesOf(c)[int(c.length)-j.Match])
		}
	}
	// Backwards, as the outer nodes that a chain lacks are in earlier ones.
	for _, c := range slices.Backward(j.chains) {
		nodes := j.nodesOf(&c)
		above := false
		for _, node := range nodes[:len(nodes)-j.Match+1] {
			if above {
				wanted.add(node)
			} else {
				above = wanted.has(node)
			}
		}
	}
	return wanted
}

func (j *Joiner) makeLinks() {
	wanted := j.aboveCuts()
	count := 0
	for _, word := range wanted {
		count += bits.OnesCount64(word)
	}
	j.links.resize(2 << bits.Len(uint(count)))
	for _, c := range j.chains {
		nodes := j.nodesOf(&c)
		outermost := len(nodes) - j.Match
		for i, node := range nodes[:outermost+1] {
			if !wanted.has(node) || i == outermost && !c.endsAtRoot {
				continue
			}
			l := link{from: hashRun(c.thread, nodes[i:i+j.Match]), to: toRoot, confirmed: c.seenSeveralTimes}
			if i < outermost {
				l.to = hashRun(c.thread, nodes[i+1:][:j.Match])
				l.code = nodes[i+j.Match].Code
			}
			j.links.add(l)
		}
	}
}
