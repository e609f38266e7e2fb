// Package interval maps address ranges to values.
package interval

// A Map is an immutable set of ranges that do not overlap. The zero value is empty.
//
// Changing a Map shares all but O(log n) nodes with the old one, so every sample
// can keep the address space of its own time, even among 100,000 mappings.
type Map[V any] struct{ root *node[V] }

// An Entry is the part [Start, End) of an inserted range that no later one covers.
type Entry[V any] struct {
	Start, End uint64
	Value      V
}

// A node belongs to a treap: a search tree that stays balanced because each node has
// a random priority above those of its children. Here that is a hash of the start address.
type node[V any] struct {
	Entry[V]
	left, right *node[V]
}

// Find returns the entry that holds address, or nil. The entry must not be changed.
func (m Map[V]) Find(address uint64) *Entry[V] { return m.Overlapping(address, address+1) }

// Overlapping is Find for any address of [start, end).
func (m Map[V]) Overlapping(start, end uint64) *Entry[V] {
	for n := m.root; n != nil && start < end; {
		switch {
		case end <= n.Start:
			n = n.left
		case start >= n.End:
			n = n.right
		default:
			return &n.Entry
		}
	}
	return nil
}

// With returns a map in which [start, end) replaces whatever it overlaps.
func (m Map[V]) With(start, end uint64, value V) Map[V] {
	if start >= end {
		return m
	}
	fresh := &node[V]{Entry: Entry[V]{Start: start, End: end, Value: value}}
	return Map[V]{root: insert(m.root, fresh, priority(start))}
}

// insert copies one path down to where the new node belongs, and splits only what lies below that.
func insert[V any](n, fresh *node[V], rank uint64) *node[V] {
	if n != nil && priority(n.Start) > rank && (fresh.End <= n.Start || n.End <= fresh.Start) {
		c := *n
		if fresh.End <= n.Start {
			c.left = insert(n.left, fresh, rank)
		} else {
			c.right = insert(n.right, fresh, rank)
		}
		return &c
	}
	below, rest := split(n, fresh.Start)
	_, above := split(rest, fresh.End)
	return join(join(below, fresh), above)
}

// split returns the addresses below at and the rest, cutting a range that spans it.
func split[V any](n *node[V], at uint64) (below, rest *node[V]) {
	if n == nil {
		return nil, nil
	}
	c := *n
	switch {
	case n.End <= at:
		c.right, rest = split(n.right, at)
		return &c, rest
	case n.Start >= at:
		below, c.left = split(n.left, at)
		return below, &c
	}
	c.End = at
	c.right = nil
	upperPart := &node[V]{Entry: Entry[V]{Start: at, End: n.End, Value: n.Value}}
	return &c, join(upperPart, n.right)
}

// join needs every address in low to lie below every address in high.
func join[V any](low, high *node[V]) *node[V] {
	switch {
	case low == nil:
		return high
	case high == nil:
		return low
	case priority(low.Start) > priority(high.Start):
		c := *low
		c.right = join(low.right, high)
		return &c
	}
	c := *high
	c.left = join(low, high.left)
	return &c
}

func priority(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
