package export

import (
	"encoding/binary"
	"slices"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/profile"
	"github.com/stackloom/stackloom/unwind"
)

// inTreeOrder returns the indices of the samples in the order in which a walk of the tree of stacks meets them.
// Neighbours then share most of their callers, which makes them quick to encode and to compress.
func inTreeOrder(p *profile.Profile) []uint32 {
	// For each stack, these are first the number of samples at or below it, and then the start of their unfilled places.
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

// samples encodes samples that are in tree order, merging those of one stack, thread and event.
func (e *pprofEncoder) samples(m message, samples []uint32) message {
	key := func(i *uint32) uint64 {
		s := &e.Samples[*i]
		key := uint64(s.Thread)<<32 | uint64(s.Event)<<1
		if s.Stop.Incomplete() {
			key |= 1
		}
		return key
	}
	var list locationList
	for len(samples) > 0 {
		group := samples[:e.leadingGroup(samples)]
		if samples = samples[len(group):]; len(group) > 1 {
			radix.Sort(group, key)
		}
		list.moveTo(&e.Stacks, e.Samples[group[0]].Stack)
		for len(group) > 0 {
			merged := 1
			for !e.timed && merged < len(group) && key(&group[merged]) == key(&group[0]) {
				merged++
			}
			m, group = e.sample(m, group[:merged], list.encoded), group[merged:]
		}
	}
	return m
}

// sample encodes samples of one stack, thread and event as one.
func (e *pprofEncoder) sample(m message, merged []uint32, locations []byte) message {
	const fieldLocations, fieldValues = 1, 2
	var count, weight uint64
	for _, i := range merged {
		if weight += e.Samples[i].Weight; e.Samples[i].Flags&profile.Derived == 0 {
			count++
		}
	}
	s := &e.Samples[merged[0]]
	m, whole := m.open(fieldSample)
	m, list := m.open(fieldLocations)
	if m = append(m, locations...); s.Stop.Incomplete() {
		m = binary.AppendUvarint(m, uint64(len(e.Frames))+1)
	}
	m, list = m.close(list).open(fieldValues)
	m = binary.AppendUvarint(m, count)
	for event := range e.Events {
		if profile.EventID(event) == s.Event {
			m = binary.AppendUvarint(m, weight)
		} else {
			m = append(m, 0)
		}
	}
	if m = append(m.close(list), e.labels[s.Thread]...); e.timed {
		m = e.timeLabels(m, s)
	}
	return m.close(whole)
}

func (e *pprofEncoder) timeLabels(m message, s *profile.Sample) message {
	time, unit, stop, inferred, asleep := e.timeKeys[0], e.timeKeys[1], e.timeKeys[2], e.timeKeys[3], e.timeKeys[4]
	if m = m.numbers(fieldLabel, time, 0, uint64(s.Time), unit); s.Stop != unwind.Complete {
		m = m.numbers(fieldLabel, stop, e.stopNames[s.Stop])
	}
	if s.Inferred > 0 {
		m = m.numbers(fieldLabel, inferred, 0, uint64(s.Inferred))
	}
	if s.Flags&profile.Asleep != 0 {
		m = m.numbers(fieldLabel, asleep, 0, 1)
	}
	return m
}
