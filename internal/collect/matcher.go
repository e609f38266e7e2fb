package collect

import (
	"iter"
	"slices"

	"github.com/stackloom/stackloom/internal/stacks"
	"github.com/stackloom/stackloom/unwind"
)

// A Matcher compares stacks with earlier ones: to find those whose callers
// need no work, and to complete those that are cut. It belongs to one goroutine.
type Matcher struct {
	joiner  *stacks.Joiner // nil if joining is off
	slots   *[slotCount]matched
	samples int         // so far
	warmed  unwind.Seen // keeps the compiler from dropping loads
}

// matched is the callers that were last in a slot.
type matched struct {
	hash uint64
	seen unwind.Seen
}

// NewMatcher returns a matcher that has the joiner to itself. With nil, it joins nothing.
func NewMatcher(joiner *stacks.Joiner) *Matcher { return &Matcher{joiner: joiner} }

// Match takes the next batch.
func (m *Matcher) Match(b *Batch) {
	if m.slots == nil {
		m.slots = new([slotCount]matched)
	}
	for i := range b.stacks { // loads that depend on nothing overlap their waits
		m.warmed += m.slots[b.stacks[i].slot()].seen
	}
	for i := range b.stacks {
		s := &b.stacks[i]
		if s.end > s.start {
			m.match(b, i)
		}
		if !s.isDeferred {
			m.samples++
		}
	}
	b.joins = nil
	if m.joiner == nil || !m.joiner.Full() {
		return
	}
	for join := range m.joiner.Joins() {
		join.Callers = slices.Clone(join.Callers)
		b.joins = append(b.joins, join)
	}
	m.joiner.Reset()
	clear(m.slots[:])
}

func (m *Matcher) match(b *Batch, index int) {
	s := &b.stacks[index]
	slot := &m.slots[s.slot()]
	s.repeatsCallers = slot.hash == s.callersHash
	if !s.repeatsCallers {
		*slot = matched{hash: s.callersHash}
	}
	copied := b.nodesOf(s)[s.firstCopied:]
	if m.joiner == nil || len(copied) == 0 || s.cookie != 0 {
		return
	}
	sample := &b.Samples[index]
	unwound := stacks.Unwound{Sample: m.samples, Thread: uint32(sample.Thread), Nodes: copied, Stop: sample.Stop}
	if s.repeatsCallers {
		m.joiner.Repeat(unwound, slot.seen)
	} else {
		slot.seen = m.joiner.Add(unwound)
	}
}

// LastJoins yields the joins that no batch has carried. Call it after the last batch.
func (m *Matcher) LastJoins() iter.Seq[stacks.Join] {
	if m.joiner == nil {
		return func(func(stacks.Join) bool) {}
	}
	return m.joiner.Joins()
}
