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
		for parent, depth := uint32(Root), random.IntN(12); depth > 0; depth-- {
			node := Node{parent, random.Uint32N(4)}
			if want[node] == Root {
				want[node] = uint32(len(want) + 1)
			}
			if parent = trie.Child(node.Parent, node.Step); parent != want[node] || trie.Nodes()[parent] != node {
				t.Fatalf("%v is node %d, want %d", node, parent, want[node])
			}
		}
	}
}
