package viewer

import (
	"math"
	"slices"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

const blockSize = 1 << 14

// listBlocks returns the period of each blockSize samples, so that those outside a selection need not be read.
func listBlocks(samples []profile.Sample) (blocks []period) {
	for some := range slices.Chunk(samples, blockSize) {
		block := period{math.MaxInt64, math.MinInt64}
		for i := range some {
			block = block.including(period{some[i].Time, some[i].End() + 1})
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// weighLines returns a selection's weights by node of the line tree. Reading samples is what
// takes the time, so a long period is weighed as the whole less what is outside it.
func (v *shownProfile) weighLines(q *query) []uint64 {
	if q.spans.choice != "" {
		return v.weighSpans(q)
	}
	blocksMet := 0
	for _, block := range v.blocks {
		if block.meets(q.period) {
			blocksMet++
		}
	}
	if len(q.tracks) > 0 || blocksMet <= len(v.blocks)/2 {
		return v.weighPeriods(q.event, q.tracks, q.period)
	}
	before := period{v.start, q.period.from}
	after := period{q.period.to, v.end + 1}
	weights := v.weighPeriods(q.event, nil, before, after)
	for node, whole := range v.byEvent[q.event].lineWeights() {
		weights[node] = whole - weights[node]
	}
	return weights
}

// Each goroutine that weighs needs a table as long as the line tree, which then has to be added to the others.
const mostWeighers = 4

// weighPeriods returns weights by node of the line tree. It takes no tracks to mean all.
func (v *shownProfile) weighPeriods(event profile.EventID, tracks []int, periods ...period) []uint64 {
	filter := sampleFilter{measure: v.measure(event), threads: v.threadsOf(event, tracks)}
	return v.weighFiltered(filter, periods...)
}

// weighSpans returns the weights of what is both in the chosen spans and in the rest of the selection.
func (v *shownProfile) weighSpans(q *query) []uint64 {
	chosen := v.chosenSpans(q.spans.choice)
	filter := sampleFilter{measure: v.measure(q.event), threads: v.threadsOf(q.event, q.tracks), spans: chosen}
	return v.weighFiltered(filter, q.period.within(chosen.whole))
}

// weighStacks returns a selection's weights by StackID, which tell instructions apart as no tree does.
// The stacks that a transform drops have none.
func (v *shownProfile) weighStacks(q *query) []uint64 {
	filter := sampleFilter{measure: v.measure(q.event), threads: v.threadsOf(q.event, q.tracks), byStack: true}
	filter.spans = v.chosenSpans(q.spans.choice)
	weights := v.weighFiltered(filter, q.period)
	if v.transformed == nil {
		return weights
	}
	for stack, sample := range v.stackExamples() {
		if _, kept := v.transformed.NodeOf(int(sample)); !kept {
			weights[stack] = 0
		}
	}
	return weights
}

// listStackExamples returns, by StackID, one of the samples that have the stack.
func (v *shownProfile) listStackExamples() []uint32 {
	examples := make([]uint32, v.Stacks.Len())
	for i := range v.Samples {
		examples[v.Samples[i].Stack] = uint32(i)
	}
	return examples
}

func (v *shownProfile) weighFiltered(filter sampleFilter, periods ...period) []uint64 {
	nodes := v.lineTree().Len()
	if filter.byStack {
		nodes = v.Stacks.Len()
	}
	parts := make([][]uint64, min(workers.Count(), mostWeighers))
	_ = workers.Each(len(parts), func(part int) error {
		parts[part] = make([]uint64, nodes)
		clear(parts[part]) // a fresh page that is read before it is written faults twice
		cursor := filter.spans.newCursor()
		for block := part; block < len(v.blocks); block += len(parts) {
			for _, p := range periods {
				if v.blocks[block].meets(p) {
					v.addBlock(parts[part], block, filter, cursor, p)
				}
			}
		}
		return nil
	})
	sums := parts[0]
	for _, part := range parts[1:] {
		for node, weight := range part {
			sums[node] += weight
		}
	}
	return sums
}

// A sampleFilter says which samples count, and how.
type sampleFilter struct {
	measure profile.Measure
	threads []bool       // by ThreadID
	spans   *chosenSpans // nil if none are selected
	byStack bool         // the weights are by StackID, not by node of the line tree
}

// threadsOf reports, by ThreadID, whether a thread is in one of the tracks. It takes no tracks to mean all.
func (v *shownProfile) threadsOf(event profile.EventID, tracks []int) []bool {
	wanted := slices.Repeat([]bool{len(tracks) == 0}, len(v.Threads))
	for _, n := range tracks {
		for _, thread := range v.byEvent[event].tracks()[n].Threads {
			wanted[thread] = true
		}
	}
	return wanted
}

// addBlock adds the weight that a block's samples have in a period.
func (v *shownProfile) addBlock(weights []uint64, block int, filter sampleFilter, spans *spanCursor, p period) {
	tree := v.lineTree()
	first := block * blockSize
	samples := v.Samples[first:min(first+blockSize, len(v.Samples))]
	for i := range samples {
		s := &samples[i]
		if s.Time >= p.to || s.Event != filter.measure.Event || !filter.threads[s.Thread] {
			continue
		}
		node := uint32(tree.NodeOf(first + i))
		if filter.byStack {
			node = uint32(s.Stack)
		}
		// A sample that stands for a stretch of time counts with the part of it that is in the period.
		isStretch := s.Flags&(profile.Asleep|profile.Between) != 0
		switch {
		case isStretch && !filter.measure.Count:
			weights[node] += uint64(spans.timeIn(s.Thread, p.within(period{s.Time, s.End()})))
		case s.Time >= p.from && spans.covers(s):
			weights[node] += filter.measure.Of(s)
		}
	}
}
