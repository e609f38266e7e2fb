package export

import (
	"encoding/binary"
	"slices"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/profile"
)

// inTreeOrder returns the indices of the samples in the order in which a walk of the tree of stacks meets them.
// Neighbours then share most of their callers, which makes them quick to encode and to compress.
func inTreeOrder(p *profile.Profile) []uint32 {
	// For each stack: first the number of samples at or below it, and then the start of their unfilled places.
	places := make([]uint32, p.Stacks.Len())
	for i := range p.Samples {
		places[p.Samples[i].Stack]++
	}
	for stack := profile.StackID(len(places) - 1); stack > 0; stack-- {
		callers, _ := p.Stacks.Pop(stack)
		places[callers] += places[stack]
	}
	places[0] = 0
	for stack := profile.StackID(1); int(stack) < len(places); stack++ {
		callers, _ := p.Stacks.Pop(stack)
		places[stack], places[callers] = places[callers], places[callers]+places[stack]
	}
	order := make([]uint32, len(p.Samples))
	for i := range p.Samples {
		place := &places[p.Samples[i].Stack]
		order[*place] = uint32(i)
		*place++
	}
	return order
}

// A locationList encodes one stack after another, and reuses the bytes of the callers that they share.
type locationList struct {
	encoded, spare []byte
	path           []pathStep // outermost first
	fresh          []pathStep
}

type pathStep struct {
	stack profile.StackID
	size  int // of its encoding
}

func (l *locationList) moveTo(stacks *profile.Stacks, stack profile.StackID) {
	l.spare, l.fresh = l.spare[:0], l.fresh[:0]
	shared := 0
	for stack != 0 {
		// Callers have lower ids, so a higher one on the path is none of them.
		for len(l.path) > 0 && l.path[len(l.path)-1].stack > stack {
			l.path = l.path[:len(l.path)-1]
		}
		if len(l.path) > 0 && l.path[len(l.path)-1].stack == stack {
			shared = l.path[len(l.path)-1].size
			break
		}
		callers, frame := stacks.Pop(stack)
		l.fresh = append(l.fresh, pathStep{stack, -len(l.spare)})
		l.spare, stack = binary.AppendUvarint(l.spare, uint64(frame)+1), callers
	}
	if shared == 0 {
		l.path = l.path[:0]
	}
	l.encoded, l.spare = append(l.spare, l.encoded[len(l.encoded)-shared:]...), l.encoded
	for _, step := range slices.Backward(l.fresh) {
		l.path = append(l.path, pathStep{step.stack, step.size + len(l.encoded)})
	}
}

// leadingGroup returns how many of the samples have the stack of the first.
func (e *pprofEncoder) leadingGroup(samples []uint32) int {
	n := 1
	for n < len(samples) && e.Samples[samples[n]].Stack == e.Samples[samples[0]].Stack {
		n++
	}
	return n
}

// kind returns what samples of one stack and label set must share to be merged.
func (e *pprofEncoder) kind(sample *uint32) uint64 {
	s := &e.Samples[*sample]
	kind := uint64(s.Thread)<<32 | uint64(s.Event)<<1
	if s.Stop.Incomplete() {
		kind |= 1
	}
	return kind
}

func (e *pprofEncoder) labelSet(sample *uint32) uint64 { return uint64(e.Samples[*sample].Labels) }

// leadingAlike returns how many samples of one stack are merged with the first, which counts too.
func (e *pprofEncoder) leadingAlike(group []uint32) int {
	if e.timed != nil {
		return 1
	}
	kind := e.kind(&group[0])
	labels := e.labelSet(&group[0])
	n := 1
	for n < len(group) && e.kind(&group[n]) == kind && e.labelSet(&group[n]) == labels {
		n++
	}
	return n
}

// samples encodes samples that are in tree order, merging those of one stack, thread, event and label set.
func (e *pprofEncoder) samples(m message, samples []uint32) message {
	var list locationList
	for len(samples) > 0 {
		group := samples[:e.leadingGroup(samples)]
		samples = samples[len(group):]
		if len(group) > 1 {
			if e.LabelSets.Len() > 1 {
				radix.Sort(group, e.labelSet)
			}
			radix.Sort(group, e.kind)
		}
		list.moveTo(&e.Stacks, e.Samples[group[0]].Stack)
		for len(group) > 0 {
			alike := e.leadingAlike(group)
			m = e.sample(m, group[:alike], list.encoded)
			group = group[alike:]
		}
	}
	return m
}

// sample encodes samples that are alike as one.
func (e *pprofEncoder) sample(m message, merged []uint32, locations []byte) message {
	const fieldLocations = 1
	s := &e.Samples[merged[0]]
	m, whole := m.open(fieldSample)
	m, list := m.open(fieldLocations)
	m = append(m, locations...)
	if s.Stop.Incomplete() {
		m = binary.AppendUvarint(m, uint64(len(e.Frames))+1)
	}
	m = e.values(m.close(list), merged)
	m = append(m, e.threadLabels[s.Thread]...)
	m = append(m, e.ownLabels[s.Labels]...)
	if e.timed != nil {
		m = e.timed.encode(m, s)
	}
	return m.close(whole)
}

// values encodes the count of samples that are alike, and then a weight for each event.
func (e *pprofEncoder) values(m message, merged []uint32) message {
	const fieldValues = 2
	var count, weight uint64
	for _, i := range merged {
		s := &e.Samples[i]
		weight += s.Weight
		if s.Flags&profile.Derived == 0 {
			count += uint64(s.Count())
		}
	}
	m, list := m.open(fieldValues)
	m = binary.AppendUvarint(m, count)
	for event := range e.Events {
		if profile.EventID(event) == e.Samples[merged[0]].Event {
			m = binary.AppendUvarint(m, weight)
		} else {
			m = append(m, 0)
		}
	}
	return m.close(list)
}
