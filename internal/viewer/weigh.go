package viewer

import (
	"math"
	"slices"

	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// A period is the time from one moment up to another, which it excludes.
type period struct{ from, to int64 }

func (p period) meets(other period) bool { return p.from < other.to && other.from < p.to }

const blockSize = 1 << 14

// listBlocks returns the period of each blockSize samples, so that those outside a selection need not be read.
func listBlocks(samples []profile.Sample) (blocks []period) {
	for some := range slices.Chunk(samples, blockSize) {
		b := period{math.MaxInt64, math.MinInt64}
		for i := range some {
			b = period{min(b.from, some[i].Time), max(b.to, some[i].End()+1)}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// weighLines returns a selection's weights by node of the line tree. Reading samples is what
// takes the time, so a long period is weighed as the whole less what is outside it.
func (v *shown) weighLines(q *query) []uint64 {
	selected, met := period{q.from, q.to}, 0
	for _, b := range v.blocks {
		if b.meets(selected) {
			met++
		}
	}
	if len(q.tracks) > 0 || met <= len(v.blocks)/2 {
		return v.weigh(q.event, q.tracks, selected)
	}
	weights := v.weigh(q.event, nil, period{v.start, q.from}, period{q.to, v.end + 1})
	for node, whole := range v.wholeLines[q.event]() {
		weights[node] = whole - weights[node]
	}
	return weights
}

// weigh takes no tracks to mean all.
func (v *shown) weigh(event profile.EventID, tracks []int, periods ...period) []uint64 {
	tree, wanted := v.lineTree(), slices.Repeat([]bool{len(tracks) == 0}, len(v.Threads))
	for _, n := range tracks {
		for _, thread := range v.tracks[event]()[n].Threads {
			wanted[thread] = true
		}
	}
	measure := profile.Measure{Event: event, Count: v.Count}
	add := func(self []uint64, first int, p period) {
		samples := v.Samples[first:min(first+blockSize, len(v.Samples))]
		for i := range samples {
			switch s := &samples[i]; {
			case s.Time >= p.to || s.Event != event || !wanted[s.Thread]:
			case s.Flags&(profile.Asleep|profile.Between) != 0 && !measure.Count:
				self[tree.NodeOf(first+i)] += uint64(max(min(s.End(), p.to)-max(s.Time, p.from), 0))
			case s.Time >= p.from:
				self[tree.NodeOf(first+i)] += measure.Of(s)
			}
		}
	}
	parts := make([][]uint64, min(workers.Count(), 4))
	_ = workers.Each(len(parts), func(part int) error {
		parts[part] = make([]uint64, tree.Len())
		for n := part; n < len(v.blocks); n += len(parts) {
			for _, p := range periods {
				if v.blocks[n].meets(p) {
					add(parts[part], n*blockSize, p)
				}
			}
		}
		return nil
	})
	for _, part := range parts[1:] {
		for node, weight := range part {
			parts[0][node] += weight
		}
	}
	return parts[0]
}
