package profile

import (
	"math"
	"sync"
)

// A Digest is a profile whose samples are added up by stack, so that a transform takes time only for each distinct
// stack. Make it once, and then try any number of transforms. Goroutines may share it.
type Digest struct {
	sums     Profile  // each of its samples is a sum
	sumOf    []uint32 // by sample of the original
	sizes    []uint32 // by sum: how many samples it is of
	examples []uint32 // by sum: its first sample

	groundwork *groundwork
}

// Digest adds up the samples of the profile. Add the wall clock first, if sleeps are to count.
func (p *Profile) Digest() *Digest {
	d := &Digest{sums: *p, sumOf: make([]uint32, len(p.Samples))}
	// The sums of one stack form a list. Both tables hold an index into sums plus one, and 0 ends the list.
	first := make([]uint32, p.Stacks.Len())
	var next []uint32
	var sums []Sample
	for i := range p.Samples {
		s := &p.Samples[i]
		at := first[s.Stack]
		for at != 0 && !sums[at-1].absorb(s) {
			at = next[at-1]
		}
		if at == 0 {
			sums = append(sums, *s)
			d.sizes = append(d.sizes, 0)
			d.examples = append(d.examples, uint32(i))
			next = append(next, first[s.Stack])
			at = uint32(len(sums))
			first[s.Stack] = at
		}
		d.sumOf[i] = at - 1
		d.sizes[at-1]++
	}
	d.sums.Samples = sums
	d.groundwork = newGroundwork(&d.sums)
	return d
}

// absorb adds another sample of the same stack, unless a call tree or a Measure tells the two apart.
func (s *Sample) absorb(other *Sample) bool {
	isAlike := s.Event == other.Event && s.Inferred == other.Inferred &&
		s.Stop.Incomplete() == other.Stop.Incomplete() && s.Flags&Between == other.Flags&Between
	repeats := uint64(s.Repeats) + uint64(other.Count())
	if !isAlike || repeats > math.MaxUint32 {
		return false
	}
	s.Repeats = uint32(repeats)
	s.Weight += other.Weight
	return true
}

// A TransformedTree is the call tree that a profile has after a transform. Goroutines may share it.
type TransformedTree struct {
	*CallTree
	Warning string // that which Profile.Transform would add, if any

	sums  *Profile // from which the tree was built
	sumOf []uint32 // as in the Digest
	nodes []NodeID // by sum of the Digest
	sizes []uint32 // by sample of sums
}

const droppedNode = ^NodeID(0)

// CallTree returns the tree that Profile.Transform and Profile.CallTree would give.
func (d *Digest) CallTree(t Transform, reduce func(Place) Place) *TransformedTree {
	return d.transform(t, reduce, d.sums.UnnamedTitle)
}

// TimelineTree returns the tree that Profile.Transform and Profile.TimelineTree would give.
func (d *Digest) TimelineTree(t Transform) *TransformedTree {
	return d.transform(t, ByFunction, d.sums.titleByAddress)
}

// Examples returns the index of one sample for each sum. The others of a sum are at the same node in every tree.
func (d *Digest) Examples() []uint32 { return d.examples }

func (d *Digest) transform(t Transform, reduce func(Place) Place, unnamedTitle func(*Frame) string) *TransformedTree {
	// The frames that are there before the transform are placed while the stacks are reshaped.
	var places *FramePlaces
	var placing sync.WaitGroup
	placing.Go(func() { places = placeFrames(&d.sums, d.groundwork.titles(), reduce, unnamedTitle) })
	r := d.groundwork.reshape(&t, repeatedStacks)
	sums := r.result
	sums.Samples = r.applyToAll(d.sums.Samples)
	placing.Wait()
	places.placeNewFrames(sums, r.allTitles())

	tree := &TransformedTree{CallTree: buildCallTree(sums, places, sums.Stacks.Len()), sums: sums, sumOf: d.sumOf}
	tree.Warning = r.doubtAboutFocus(&d.sums)
	tree.nodes = make([]NodeID, len(d.sums.Samples))
	tree.sizes = make([]uint32, 0, len(sums.Samples))
	for i := range d.sums.Samples {
		tree.nodes[i] = droppedNode
		if r.keeps(d.sums.Samples[i].Stack) {
			tree.nodes[i] = tree.CallTree.NodeOf(len(tree.sizes))
			tree.sizes = append(tree.sizes, d.sizes[i])
		}
	}
	return tree
}

// NodeOf returns the innermost node of the ith sample of the digested profile, unless the transform dropped it.
func (t *TransformedTree) NodeOf(sample int) (node NodeID, kept bool) {
	node = t.nodes[t.sumOf[sample]]
	return node, node != droppedNode
}

// BySample returns the tree for code that looks up the samples of the digested profile with CallTree.NodeOf.
// Those that the transform dropped are at the root. Its MostlyInferred knows of no inferred frames.
func (t *TransformedTree) BySample() *CallTree {
	tree := *t.CallTree
	tree.sumOf = t.sumOf
	tree.lastInferred = nil
	tree.samples = make([]NodeID, len(t.nodes))
	for sum, node := range t.nodes {
		if node != droppedNode {
			tree.samples[sum] = node
		}
	}
	return &tree
}

// MostlyInferred is as for a CallTree.
func (t *TransformedTree) MostlyInferred() []bool {
	if len(t.lastInferred) == 0 {
		return make([]bool, t.Len())
	}
	all := make([]uint64, t.Len())
	inferred := make([]uint64, t.Len())
	lastInferred := t.lastInferred
	for i, size := range t.sizes {
		all[t.samples[i]] += uint64(size)
		if s := &t.sums.Samples[i]; s.Inferred > 0 && s.Stack != 0 {
			inferred[lastInferred[0]] += uint64(size)
			lastInferred = lastInferred[1:]
		}
	}
	return t.mostly(inferred, all)
}

// Weights returns the weights of all measured samples. For some of them, add them up by NodeOf and call Weigh.
func (t *TransformedTree) Weights(measure Measure) *Weights { return t.sums.Weigh(t.CallTree, measure) }
