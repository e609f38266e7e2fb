package profile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/trie"
)

// A Cost is what one label of a CallTree accounts for. Recursion is counted once for each sample.
type Cost struct {
	Label
	Index            int // of the label in its tree
	Self, Total      uint64
	Callers, Callees []Call // heaviest first
}

// A Call is the weight of the samples in which one label directly calls another.
type Call struct {
	Other  *Cost
	Weight uint64
}

// Costs returns the labels that the measured samples pass through, by falling self cost.
func (p *Profile) Costs(t *CallTree, measure Measure) []*Cost {
	return t.Costs(p.SelfWeights(t, measure), func(int) bool { return true })
}

// Costs is Profile.Costs for any self weights, by node. Calls take most of the time,
// so they are listed only to and from the labels for which withCalls is true.
func (t *CallTree) Costs(self []uint64, withCalls func(label int) bool) []*Cost {
	nodes, totals := t.tree.Nodes(), t.Totals(self)
	costs := make([]Cost, len(t.Labels))
	for id, node := range nodes[1:] {
		costs[node.Step].Self += self[id+1]
	}

	// An edge is interned as the path caller, callee. A node adds to its label or
	// edge only if no node above it has the same one.
	var edges trie.Trie
	edgeWeights, edgeDepth, labelDepth := []uint64{0}, []int32{0}, make([]int32, len(costs))
	children := t.Children()
	var visit func(id NodeID)
	visit = func(id NodeID) {
		label, parent, edge := nodes[id].Step, nodes[id].Parent, uint32(trie.Root)
		if caller := nodes[parent].Step; parent != trie.Root && (withCalls(int(label)) || withCalls(int(caller))) {
			edge = edges.Child(edges.Child(trie.Root, caller), label)
			for len(edgeWeights) <= int(edge) {
				edgeWeights, edgeDepth = append(edgeWeights, 0), append(edgeDepth, 0)
			}
		}
		if labelDepth[label]++; labelDepth[label] == 1 {
			costs[label].Total += totals[id]
		}
		if edgeDepth[edge]++; edgeDepth[edge] == 1 {
			edgeWeights[edge] += totals[id]
		}
		for _, child := range children(id) {
			if totals[child] > 0 {
				visit(child)
			}
		}
		labelDepth[label]--
		edgeDepth[edge]--
	}
	for _, child := range children(0) {
		if totals[child] > 0 {
			visit(child)
		}
	}
	for id, edge := range edges.Nodes() {
		if edge.Parent != trie.Root {
			caller, callee := &costs[edges.Nodes()[edge.Parent].Step], &costs[edge.Step]
			caller.Callees = append(caller.Callees, Call{callee, edgeWeights[id]})
			callee.Callers = append(callee.Callers, Call{caller, edgeWeights[id]})
		}
	}
	return sortCosts(costs, t.Labels)
}

func sortCosts(costs []Cost, labels []Label) []*Cost {
	var sorted []*Cost
	for i := range costs {
		if costs[i].Label, costs[i].Index = labels[i], i; costs[i].Total > 0 {
			sorted = append(sorted, &costs[i])
		}
	}
	for _, cost := range sorted {
		for _, calls := range [][]Call{cost.Callers, cost.Callees} {
			slices.SortFunc(calls, func(a, b Call) int {
				if a.Weight != b.Weight {
					return cmp.Compare(b.Weight, a.Weight)
				}
				return a.Other.compare(b.Other.Label)
			})
		}
	}
	slices.SortFunc(sorted, func(a, b *Cost) int {
		if order := cmp.Or(cmp.Compare(b.Self, a.Self), cmp.Compare(b.Total, a.Total)); order != 0 {
			return order
		}
		return a.compare(b.Label)
	})
	return sorted
}

func (l Label) compare(other Label) int {
	return cmp.Or(strings.Compare(l.Name, other.Name), strings.Compare(l.Module, other.Module),
		strings.Compare(l.File, other.File), cmp.Compare(l.Line, other.Line))
}
