// Package trie interns paths, such as stacks from their root, so that each is one number.
package trie

import (
	"slices"
)

// Root is the empty path.
const Root = 0

// A Node is a path: its last step and the rest. A parent always has a lower number than its children.
type Node struct{ Parent, Step uint32 }

// A Trie is a set of paths. The zero value holds only Root.
//
// Most nodes are on the tail of a single path, and were added right after their
// parent. Those are found by position; only the forks need the hash table.
type Trie struct {
	nodes []Node
	forks []fork
	used  int // of forks
}

// A fork is a slot of the hash table: a node that does not follow its parent, and its number.
type fork struct {
	node  Node
	child uint32
}

// Nodes returns all nodes by number.
func (t *Trie) Nodes() []Node {
	if t.nodes == nil {
		return []Node{{}}
	}
	return t.nodes
}

// Clone returns a copy that shares nothing.
func (t *Trie) Clone() Trie {
	return Trie{nodes: slices.Clone(t.nodes), forks: slices.Clone(t.forks), used: t.used}
}

// WithSameRoom returns an empty trie that can become as large as this one without growing.
func (t *Trie) WithSameRoom() Trie {
	if t.nodes == nil {
		return Trie{}
	}
	return Trie{nodes: make([]Node, 1, len(t.nodes)+len(t.nodes)/8), forks: make([]fork, len(t.forks))}
}

// WithRoom returns an empty trie that can take so many nodes without moving them.
func WithRoom(nodes int) Trie {
	return Trie{nodes: make([]Node, 1, max(nodes, 1)), forks: make([]fork, 256)}
}

// Append is Child without the search, so a path may get several numbers. A trie is built by only one of the two.
func (t *Trie) Append(parent, step uint32) uint32 {
	t.nodes = append(t.nodes, Node{Parent: parent, Step: step})
	return uint32(len(t.nodes) - 1)
}

// Child returns the path that extends parent by one step.
func (t *Trie) Child(parent, step uint32) uint32 {
	node := Node{Parent: parent, Step: step}
	next := int(parent) + 1
	if next < len(t.nodes) && t.nodes[next] == node {
		return uint32(next)
	}
	if t.nodes == nil {
		*t = WithRoom(1024)
	}
	child := uint32(len(t.nodes))
	if next != len(t.nodes) {
		slot := t.slot(node)
		if slot.child != Root {
			return slot.child
		}
		*slot = fork{node: node, child: child}
		t.used++
		if 3*t.used > 2*len(t.forks) {
			t.grow()
		}
	}
	if len(t.nodes) == cap(t.nodes) { // append grows too timidly for a table that reaches millions
		t.nodes = append(make([]Node, 0, 2*len(t.nodes)), t.nodes...)
	}
	t.nodes = append(t.nodes, node)
	return child
}

func (t *Trie) slot(node Node) *fork {
	mask := uint64(len(t.forks) - 1)
	hash := (uint64(node.Parent)<<24 ^ uint64(node.Step)) * 0x9e3779b97f4a7c15 >> 32
	for i := hash; ; i++ {
		if slot := &t.forks[i&mask]; slot.node == node || slot.child == Root {
			return slot
		}
	}
}

func (t *Trie) grow() {
	old := t.forks
	t.forks = make([]fork, 2*len(old))
	for _, f := range old {
		if f.child != Root {
			*t.slot(f.node) = f
		}
	}
}
