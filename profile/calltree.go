package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/stackloom/stackloom/internal/trie"
)

// A Place is the code that a node of a CallTree stands for: a function, or one of its lines.
type Place struct {
	Name   string // the function's title; see Titles
	Module string // file name; empty where there is none
	File   string
	Line   uint32
}

// ByFunction is the reduction that keeps function and module.
func ByFunction(p Place) Place { return Place{Name: p.Name, Module: p.Module} }

// ByName is the reduction that keeps only the function's name.
func ByName(p Place) Place { return Place{Name: p.Name} }

// ByLine is the reduction that keeps everything.
func ByLine(p Place) Place { return p }

// Compare orders places by name, module, file and line.
func (p Place) Compare(other Place) int {
	return cmp.Or(
		strings.Compare(p.Name, other.Name),
		strings.Compare(p.Module, other.Module),
		strings.Compare(p.File, other.File),
		cmp.Compare(p.Line, other.Line),
	)
}

// A NodeID is a node of a CallTree. 0 is the root, and a parent has a lower id than its children.
type NodeID uint32

// A CallTree merges stacks whose frames are at the same places, with inlined functions
// as nodes of their own. A stack that did not reach its root hangs under IncompleteName.
// It never changes, so goroutines may share it.
type CallTree struct {
	Places []Place

	tree         trie.Trie
	children     func() childLists
	samples      []NodeID // the innermost node of each sample
	sumOf        []uint32 // if set, samples has an entry for each sum of a Digest, and this says which
	inlined      []bool   // by node
	lastInferred []NodeID // the innermost inferred node of each sample that has any
}

// CallTree builds the tree of all samples. Frames are merged when reduce gives them equal places.
func (p *Profile) CallTree(reduce func(Place) Place) *CallTree {
	return buildCallTree(p, placeFrames(p, p.Titles(), reduce, p.UnnamedTitle), 0)
}

// TimelineTree is the tree by function, but code of no known function has a node for each address.
// A slice of time then never claims that one function ran where several may have.
func (p *Profile) TimelineTree() *CallTree {
	return buildCallTree(p, placeFrames(p, p.Titles(), ByFunction, p.titleByAddress), 0)
}

// titleByAddress is UnnamedTitle, but tells apart the addresses that are in no known function.
func (p *Profile) titleByAddress(f *Frame) string {
	if f.Start != 0 {
		return p.UnnamedTitle(f)
	}
	return fmt.Sprintf("%s 0x%016x (%v)", cmp.Or(p.ModuleName(f.Module), UnknownName), f.Offset, f.Status)
}

// Len returns the number of nodes, with the root.
func (t *CallTree) Len() int { return len(t.tree.Nodes()) }

// NodeOf returns the innermost node of the profile's ith sample.
func (t *CallTree) NodeOf(sample int) NodeID {
	if t.sumOf != nil {
		return t.samples[t.sumOf[sample]]
	}
	return t.samples[sample]
}

// Node returns the parent of a node other than the root, and its index in Places.
func (t *CallTree) Node(id NodeID) (parent NodeID, place int) {
	node := t.tree.Nodes()[id]
	return NodeID(node.Parent), int(node.Step)
}

// Inlined reports whether a node's function was inlined where it was first seen.
func (t *CallTree) Inlined(id NodeID) bool { return int(id) < len(t.inlined) && t.inlined[id] }

// Children returns a node's children, which the caller must not change. The first call lists those of all nodes.
func (t *CallTree) Children(id NodeID) []NodeID { return t.children().of(id) }

// childLists has the children of all nodes, one list after another.
type childLists struct {
	all    []NodeID
	starts []uint32 // by node
}

func (c childLists) of(id NodeID) []NodeID { return c.all[c.starts[id]:c.starts[id+1]] }

func listChildren(nodes []trie.Node) childLists {
	starts := make([]uint32, len(nodes)+1)
	for _, node := range nodes[1:] {
		starts[node.Parent]++
	}
	for id := 1; id < len(starts); id++ {
		starts[id] += starts[id-1]
	}
	// Each entry is now the end of its list, and moves to the start as the list is filled from the back.
	all := make([]NodeID, len(nodes)-1)
	for id := len(nodes) - 1; id > 0; id-- {
		parent := nodes[id].Parent
		starts[parent]--
		all[starts[parent]] = NodeID(id)
	}
	return childLists{all: all, starts: starts}
}

// MostlyInferred reports, by node, whether most of its samples did not show it, but had it joined on.
func (t *CallTree) MostlyInferred() []bool {
	if len(t.lastInferred) == 0 {
		return make([]bool, t.Len())
	}
	return t.mostly(t.count(t.lastInferred), t.count(t.samples))
}

// mostly takes two counts by node, and reports for each node whether part is most of all, at and below it.
func (t *CallTree) mostly(part, all []uint64) []bool {
	mostly := make([]bool, t.Len())
	totals := t.Weigh(all).Totals
	for node, count := range t.Weigh(part).Totals {
		mostly[node] = 2*count > totals[node]
	}
	return mostly
}

// count returns, by node, how often it is among the given nodes.
func (t *CallTree) count(nodes []NodeID) []uint64 {
	counts := make([]uint64, t.Len())
	for _, node := range nodes {
		counts[node]++
	}
	return counts
}

// A treeBuilder turns the stacks of a profile into paths of a CallTree.
type treeBuilder struct {
	result *CallTree
	stacks []trie.Node
	places *FramePlaces
	// The node of each stack that has been converted, as a whole stack and as a cut one. It is 0 for the others.
	whole, cut []uint32
	path       []uint32 // scratch
}

// buildCallTree starts with room for so many nodes.
func buildCallTree(p *Profile, places *FramePlaces, room int) *CallTree {
	t := &CallTree{
		tree:    trie.WithRoom(room),
		samples: make([]NodeID, len(p.Samples)),
		inlined: make([]bool, 0, room),
	}
	t.children = sync.OnceValue(func() childLists { return listChildren(t.tree.Nodes()) })
	b := treeBuilder{
		result: t,
		stacks: p.Stacks.tree.Nodes(),
		places: places,
		whole:  make([]uint32, p.Stacks.Len()),
	}
	for i := range p.Samples {
		s := &p.Samples[i]
		nodes := b.whole
		if p.LacksCallers(s) {
			nodes = b.cutNodes()
		}
		if nodes[s.Stack] == trie.Root {
			b.convert(uint32(s.Stack), nodes)
		}
		t.samples[i] = NodeID(nodes[s.Stack])
		if s.Inferred > 0 && s.Stack != 0 {
			t.lastInferred = append(t.lastInferred, NodeID(nodes[b.inferredPart(s)]))
		}
	}
	t.Places = b.places.Places
	return t
}

// cutNodes returns the table for cut stacks, in which the empty stack is the node IncompleteName.
func (b *treeBuilder) cutNodes() []uint32 {
	if b.cut == nil {
		b.cut = make([]uint32, len(b.stacks))
		b.cut[0] = b.result.tree.Child(trie.Root, b.places.intern(Place{Name: IncompleteName}))
	}
	return b.cut
}

// convert fills in the node of a stack, going on from the nearest caller that has one.
func (b *treeBuilder) convert(stack uint32, nodes []uint32) {
	path := b.path[:0]
	for stack != trie.Root && nodes[stack] == trie.Root {
		path = append(path, stack)
		stack = b.stacks[stack].Parent
	}
	t := b.result
	node := nodes[stack]
	for _, stack := range slices.Backward(path) {
		for depth, place := range b.places.Of(FrameID(b.stacks[stack].Step)) {
			node = t.tree.Child(node, place)
			for len(t.inlined) <= int(node) {
				t.inlined = append(t.inlined, depth > 0)
			}
		}
		nodes[stack] = node
	}
	b.path = path
}

// inferredPart returns the stack of the frames that were joined on to a sample, whose own stack is not empty.
func (b *treeBuilder) inferredPart(s *Sample) uint32 {
	path := b.path[:0]
	for stack := uint32(s.Stack); stack != trie.Root; stack = b.stacks[stack].Parent {
		path = append(path, stack)
	}
	b.path = path
	seen := max(len(path)-int(s.Inferred), 0)
	return path[seen]
}
