package export

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/profile"
)

// sampleParts divides the samples, but never those of one stack, which may have to be merged.
func (e *pprofEncoder) sampleParts() (parts []part) {
	const wantedParts, fewest, most = 32, 512, 4096
	perPart := min(max(len(e.order)/wantedParts, fewest), most)
	for rest := e.order; len(rest) > 0; {
		size := min(perPart, len(rest))
		lastStack := e.Samples[rest[size-1]].Stack
		for size < len(rest) && e.Samples[rest[size]].Stack == lastStack {
			size++
		}
		indices := rest[:size]
		parts = append(parts, func(out []byte) []byte { return e.appendSamples(out, indices) })
		rest = rest[size:]
	}
	return parts
}

// sampleScratch is the memory that encoding one part needs.
type sampleScratch struct {
	samples []profile.Sample
	sorter  radix.Sorter[profile.Sample]
	fetched profile.FrameID // keeps the compiler from leaving out the reads that fill the cache
}

var spareScratch = sync.Pool{New: func() any { return new(sampleScratch) }}

// gather copies samples, and reads their stacks into the CPU's cache. Both lie all over memory,
// and in loops that do nothing else the CPU waits for many of them at once.
func (s *sampleScratch) gather(p *profile.Profile, indices []uint32) []profile.Sample {
	samples := slices.Grow(s.samples[:0], len(indices))
	for _, i := range indices {
		samples = append(samples, p.Samples[i])
	}
	for i := range samples {
		if stack := samples[i].Stack; stack != 0 {
			_, s.fetched = p.Stacks.Pop(stack)
		}
	}
	s.samples = samples
	return samples
}

// appendSamples encodes samples that are in tree order.
func (e *pprofEncoder) appendSamples(m message, indices []uint32) message {
	scratch := spareScratch.Get().(*sampleScratch)
	defer spareScratch.Put(scratch)
	samples := scratch.gather(e.Profile, indices)
	stacks := stackEncoder{stacks: &e.Stacks}
	for len(samples) > 0 {
		ofStack := samples[:countOfFirstStack(samples)]
		samples = samples[len(ofStack):]
		if len(ofStack) > 1 {
			scratch.sorter.Sort(ofStack, labelSetOf)
			scratch.sorter.Sort(ofStack, kindOf)
		}
		locations := stacks.encode(ofStack[0].Stack)
		for len(ofStack) > 0 {
			merged := e.countMergedWithFirst(ofStack)
			m = e.appendSample(m, ofStack[:merged], locations)
			ofStack = ofStack[merged:]
		}
	}
	return m
}

func countOfFirstStack(samples []profile.Sample) int {
	n := 1
	for n < len(samples) && samples[n].Stack == samples[0].Stack {
		n++
	}
	return n
}

// kindOf returns, as a key to sort by, a sample's thread, its event, and whether its stack is cut.
func kindOf(s *profile.Sample) uint64 {
	kind := uint64(s.Thread)<<17 | uint64(s.Event)<<1
	if s.Stop.Incomplete() {
		kind |= 1
	}
	return kind
}

func labelSetOf(s *profile.Sample) uint64 { return uint64(s.Labels) }

// countMergedWithFirst returns how many of the sorted samples of one stack make the file's next sample.
func (e *pprofEncoder) countMergedWithFirst(samples []profile.Sample) int {
	if e.timed != nil {
		return 1
	}
	first := &samples[0]
	n := 1
	for n < len(samples) && kindOf(&samples[n]) == kindOf(first) && samples[n].Labels == first.Labels {
		n++
	}
	return n
}

// appendSample encodes samples of one stack, kind and label set as one.
func (e *pprofEncoder) appendSample(m message, merged []profile.Sample, locations []byte) message {
	const fieldLocations = 1
	s := &merged[0]
	m, sampleStart := m.open(fieldSample)
	m, listStart := m.open(fieldLocations)
	m = append(m, locations...)
	if e.LacksCallers(s) {
		m = binary.AppendUvarint(m, uint64(len(e.Frames))+1)
	}
	m = m.close(listStart)
	m = e.appendValues(m, merged)
	m = append(m, e.threadLabels[s.Thread]...)
	if s.Labels != 0 {
		m = append(m, e.ownLabels[s.Labels]...)
	}
	if e.timed != nil {
		m = e.timed.appendLabels(m, s)
	}
	return m.close(sampleStart)
}

// appendValues encodes the count of merged samples, and then a weight for each event.
func (e *pprofEncoder) appendValues(m message, merged []profile.Sample) message {
	const fieldValues = 2
	var count, weight uint64
	for i := range merged {
		s := &merged[i]
		weight += s.Weight
		if s.Flags&profile.Derived == 0 {
			count += uint64(s.Count())
		}
	}
	m, start := m.open(fieldValues)
	m = binary.AppendUvarint(m, count)
	for event := range e.Events {
		if profile.EventID(event) == merged[0].Event {
			m = binary.AppendUvarint(m, weight)
		} else {
			m = append(m, 0)
		}
	}
	return m.close(start)
}
