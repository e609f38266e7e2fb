package trie

import (
	"math/rand/v2"
	"testing"
)

func TestEqualPathsAndOnlyThoseShareANode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var trie Trie
	want := map[Node]uint32{}
	for range 5000 {
		parent := uint32(Root)
		for range random.IntN(12) {
			node := Node{Parent: parent, Step: random.Uint32N(4)}
			if want[node] == Root {
				want[node] = uint32(len(want) + 1)
			}
			parent = trie.Child(node.Parent, node.Step)
			if parent != want[node] || trie.Nodes()[parent] != node {
				t.Fatalf("%v is node %d, want %d", node, parent, want[node])
			}
		}
	}
}
