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
	nodes := t.tree.Nodes()
	costs := make([]Cost, len(t.Labels))
	totals := make([]uint64, len(nodes))
	for i := range p.Samples {
		totals[t.NodeOf(i)] += measure.Of(&p.Samples[i])
	}
	for id, node := range nodes[1:] {
		costs[node.Step].Self += totals[id+1]
	}
	for id := len(nodes) - 1; id > 0; id-- {
		totals[nodes[id].Parent] += totals[id]
	}

	// An edge is interned as the path caller, callee. A node adds to its label or
	// edge only if no node above it has the same one.
	var edges trie.Trie
	var edgeWeights []uint64
	var edgeDepth []int32
	labelDepth := make([]int32, len(costs))
	children := t.Children()
	var visit func(id NodeID, caller uint32)
	visit = func(id NodeID, caller uint32) {
		label := nodes[id].Step
		edge := edges.Child(caller, label)
		asCaller := edges.Child(trie.Root, label)
		for len(edgeWeights) <= int(max(edge, asCaller)) {
			edgeWeights, edgeDepth = append(edgeWeights, 0), append(edgeDepth, 0)
		}
		if labelDepth[label]++; labelDepth[label] == 1 {
			costs[label].Total += totals[id]
		}
		if edgeDepth[edge]++; edgeDepth[edge] == 1 {
			edgeWeights[edge] += totals[id]
		}
		for _, child := range children(id) {
			if totals[child] > 0 {
				visit(child, asCaller)
			}
		}
		labelDepth[label]--
		edgeDepth[edge]--
	}
	for _, child := range children(0) {
		visit(child, trie.Root)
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
		if costs[i].Label = labels[i]; costs[i].Total > 0 {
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
