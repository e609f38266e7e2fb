package viewer

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// A selection is the weights of some time and threads.
type selection struct {
	*flame.Graph
	costs, lineCosts func() []*profile.Cost
}

func noCalls(int) bool { return false }

// A lineTree is the call tree by source line. Weights by function follow from its, so one pass over the samples gives both.
type lineTree struct {
	*profile.CallTree
	coarse []profile.NodeID // by node that samples end in: theirs in the tree by function
}

func (v *shown) newLineTree() lineTree {
	tree := v.CallTree(profile.ByLine)
	coarse := make([]profile.NodeID, tree.Len())
	for i := range v.Samples {
		coarse[tree.NodeOf(i)] = v.tree.NodeOf(i)
	}
	return lineTree{tree, coarse}
}

func (v *shown) graph(self []uint64) *flame.Graph {
	return &flame.Graph{Tree: v.tree, Children: v.children, Self: self, Totals: v.tree.Totals(self)}
}

// selection keeps the last, as zooming and searching ask about it again.
func (v *shown) selection(q *query) *selection {
	v.mu.Lock()
	if key := fmt.Sprint(q.event, q.from, q.to, q.tracks); key != v.lastKey {
		v.lastKey, v.selected = key, sync.OnceValue(func() *selection { return v.newSelection(q) })
	}
	selected := v.selected
	v.mu.Unlock()
	return selected()
}

func (v *shown) newSelection(q *query) *selection {
	s, byLine := &selection{}, sync.OnceValue(func() []uint64 { return v.weighLines(q) })
	if len(q.tracks) == 0 && q.from <= v.start && q.to > v.end {
		s.Graph = v.whole[q.event]()
	} else {
		self, coarse := make([]uint64, v.tree.Len()), v.lineTree().coarse
		for node, weight := range byLine() {
			self[coarse[node]] += weight
		}
		s.Graph = v.graph(self)
	}
	s.costs = sync.OnceValue(func() []*profile.Cost { return v.tree.Costs(s.Self, noCalls) })
	s.lineCosts = sync.OnceValue(func() []*profile.Cost { return v.lineTree().Costs(byLine(), noCalls) })
	return s
}

// A block is the times of blockSize consecutive samples, by which a selection skips most of them.
type block struct{ start, end int64 }

const blockSize = 1 << 14

func listBlocks(samples []profile.Sample) (blocks []block) {
	for some := range slices.Chunk(samples, blockSize) {
		b := block{math.MaxInt64, math.MinInt64}
		for i := range some {
			b = block{min(b.start, some[i].Time), max(b.end, some[i].End())}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

func (v *shown) weighLines(q *query) []uint64 {
	tree, wanted := v.lineTree(), slices.Repeat([]bool{len(q.tracks) == 0}, len(v.Threads))
	for _, n := range q.tracks {
		for _, thread := range v.tracks[q.event]()[n].Threads {
			wanted[thread] = true
		}
	}
	parts, measure := make([][]uint64, min(workers.Count(), 4)), profile.Measure{Event: q.event, Count: v.Count}
	_ = workers.Each(len(parts), func(part int) error {
		self, from, to := make([]uint64, tree.Len()), q.from, q.to
		for n := part; n < len(v.blocks); n += len(parts) {
			if v.blocks[n].end < from || v.blocks[n].start >= to {
				continue
			}
			first := n * blockSize
			samples := v.Samples[first:min(first+blockSize, len(v.Samples))]
			for i := range samples {
				switch s := &samples[i]; {
				case s.Time >= to || s.Event != measure.Event || !wanted[s.Thread]:
				case s.Flags&profile.Asleep != 0 && !measure.Count:
					self[tree.NodeOf(first+i)] += uint64(max(min(s.End(), to)-max(s.Time, from), 0))
				case s.Time >= from:
					self[tree.NodeOf(first+i)] += measure.Of(s)
				}
			}
		}
		parts[part] = self
		return nil
	})
	for _, part := range parts[1:] {
		for node, weight := range part {
			parts[0][node] += weight
		}
	}
	return parts[0]
}
