package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stackloom/stackloom/internal/trie"
)

// A Label is what a node of a CallTree stands for.
type Label struct {
	Name   string
	Module string // file name; empty where there is none
	File   string
	Line   uint32
}

// A NodeID is a node of a CallTree. 0 is the root, and a parent has a lower id than its children.
type NodeID uint32

// A CallTree merges stacks whose frames have the same labels, with inlined functions
// as nodes of their own. A stack that did not reach its root hangs under IncompleteName.
// It never changes, so goroutines may share it.
type CallTree struct {
	Labels []Label

	tree    trie.Trie
	samples []NodeID
	inlined []bool
	joints  []NodeID // the innermost inferred node of each sample that has any
}

// CallTree builds the tree of all samples. Frames are merged when reduce gives them equal labels.
// A label's name is its function's title; see Titles.
func (p *Profile) CallTree(reduce func(Label) Label) *CallTree {
	return p.callTree(reduce, p.UnnamedTitle)
}

// TimelineTree is the tree by function, but code of no known function has a node for each address.
// A slice of time then never claims that one function ran where several may have.
func (p *Profile) TimelineTree() *CallTree {
	return p.callTree(ByFunction, func(f *Frame) string {
		if f.Start != 0 {
			return p.UnnamedTitle(f)
		}
		return fmt.Sprintf("%s 0x%016x (%v)", cmp.Or(p.ModuleName(f.Module), UnknownName), f.Offset, f.Status)
	})
}

// steps returns the labels of each frame, outermost first.
func (p *Profile) steps(intern func(Label) uint32, unnamed func(*Frame) string) [][]uint32 {
	titles := p.Titles()
	steps := make([][]uint32, len(p.Frames))
	var slab []uint32
	for i := range p.Frames {
		frame, start := &p.Frames[i], len(slab)
		module := p.ModuleName(frame.Module)
		for _, line := range slices.Backward(frame.Lines) {
			slab = append(slab, intern(Label{titles[line.Function], module, line.File, line.Line}))
		}
		if len(frame.Lines) == 0 {
			slab = append(slab, intern(Label{Name: unnamed(frame), Module: module}))
		}
		steps[i] = slab[start:]
	}
	return steps
}

func (p *Profile) callTree(reduce func(Label) Label, unnamed func(*Frame) string) *CallTree {
	t := &CallTree{samples: make([]NodeID, len(p.Samples))}
	ids := map[Label]uint32{}
	intern := func(label Label) uint32 {
		label = reduce(label)
		id, ok := ids[label]
		if !ok {
			id = uint32(len(t.Labels))
			ids[label] = id
			t.Labels = append(t.Labels, label)
		}
		return id
	}
	steps := p.steps(intern, unnamed)

	// Each stack is converted once, from the nearest caller that has been.
	whole, cut := make([]uint32, p.Stacks.Len()), make([]uint32, p.Stacks.Len())
	stacks := p.Stacks.tree.Nodes()
	var path []uint32
	for i := range p.Samples {
		known := whole
		if p.Samples[i].Stop.Incomplete() {
			if known = cut; cut[0] == trie.Root {
				cut[0] = t.tree.Child(trie.Root, intern(Label{Name: IncompleteName}))
			}
		}
		stack := uint32(p.Samples[i].Stack)
		for path = path[:0]; stack != trie.Root && known[stack] == trie.Root; stack = stacks[stack].Parent {
			path = append(path, stack)
		}
		node := known[stack]
		for _, stack := range slices.Backward(path) {
			for n, step := range steps[stacks[stack].Step] {
				node = t.tree.Child(node, step)
				for len(t.inlined) <= int(node) {
					t.inlined = append(t.inlined, n > 0)
				}
			}
			known[stack] = node
		}
		if t.samples[i] = NodeID(node); p.Samples[i].Inferred > 0 {
			for path, stack = path[:0], uint32(p.Samples[i].Stack); stack != trie.Root; stack = stacks[stack].Parent {
				path = append(path, stack)
			}
			if len(path) > 0 {
				t.joints = append(t.joints, NodeID(known[path[max(len(path)-int(p.Samples[i].Inferred), 0)]]))
			}
		}
	}
	return t
}

// ByFunction is the reduction that keeps function and module.
func ByFunction(l Label) Label { return Label{Name: l.Name, Module: l.Module} }

// ByName is the reduction that keeps only the function's name.
func ByName(l Label) Label { return Label{Name: l.Name} }

// ByLine is the reduction that keeps everything.
func ByLine(l Label) Label { return l }

// Len returns the number of nodes, with the root.
func (t *CallTree) Len() int { return len(t.tree.Nodes()) }

// NodeOf returns the innermost node of the profile's ith sample.
func (t *CallTree) NodeOf(sample int) NodeID { return t.samples[sample] }

// Node returns the parent of a node other than the root, and its index in Labels.
func (t *CallTree) Node(id NodeID) (parent NodeID, label int) {
	node := t.tree.Nodes()[id]
	return NodeID(node.Parent), int(node.Step)
}

// Children returns a function that lists a node's children. The caller may reorder each list.
func (t *CallTree) Children() func(NodeID) []NodeID {
	nodes := t.tree.Nodes()
	starts := make([]uint32, len(nodes)+2)
	for _, node := range nodes[1:] {
		starts[node.Parent+2]++
	}
	for i := 2; i < len(starts); i++ {
		starts[i] += starts[i-1]
	}
	children := make([]NodeID, len(nodes)-1)
	for id, node := range nodes[1:] {
		children[starts[node.Parent+1]] = NodeID(id + 1)
		starts[node.Parent+1]++
	}
	return func(id NodeID) []NodeID { return children[starts[id]:starts[id+1]] }
}

// Inlined reports whether a node's function was inlined where it was first seen.
func (t *CallTree) Inlined(id NodeID) bool { return int(id) < len(t.inlined) && t.inlined[id] }

// MostlyInferred reports, by node, whether most of its samples did not show it, but had it joined on.
func (t *CallTree) MostlyInferred() []bool {
	mostly := make([]bool, t.Len())
	if len(t.joints) == 0 {
		return mostly
	}
	count := func(nodes []NodeID) []uint64 {
		counts := make([]uint64, t.Len())
		for _, node := range nodes {
			counts[node]++
		}
		return t.Totals(counts)
	}
	all := count(t.samples)
	for node, inferred := range count(t.joints) {
		mostly[node] = 2*inferred > all[node]
	}
	return mostly
}

// SelfWeights returns, by node, the weight of the measured samples that end there.
func (p *Profile) SelfWeights(t *CallTree, measure Measure) []uint64 {
	self := make([]uint64, t.Len())
	for i := range p.Samples {
		self[t.NodeOf(i)] += measure.Of(&p.Samples[i])
	}
	return self
}

// Totals returns, by node, its self weight and that of all below it.
func (t *CallTree) Totals(self []uint64) []uint64 {
	nodes, totals := t.tree.Nodes(), slices.Clone(self)
	for id := len(nodes) - 1; id > 0; id-- {
		totals[nodes[id].Parent] += totals[id]
	}
	return totals
}
