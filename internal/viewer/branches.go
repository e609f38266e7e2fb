package viewer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/profile"
)

// A branch is a row of the call tree: a function, as it is reached by one path.
type branch struct {
	place  int
	weight uint64
	// Top-down a branch is one node. Bottom-up it merges those that its path reaches from different stacks.
	parts []branchPart
}

// A branchPart is some samples that have been followed up to a node.
type branchPart struct {
	node   profile.NodeID
	weight uint64
}

// A brancher finds the branches of a weighted tree in one direction. It is for one goroutine.
type brancher struct {
	*profile.Weights
	direction flame.Direction
	positions []int32 // scratch, by place: one more than the index of its branch
}

func newBrancher(weights *profile.Weights, direction flame.Direction) *brancher {
	return &brancher{Weights: weights, direction: direction, positions: make([]int32, len(weights.Tree.Places))}
}

// roots returns the branches of the first level, heaviest first.
func (b *brancher) roots() []branch {
	if b.direction == flame.TopDown {
		return b.merge(b.callees(0))
	}
	var innermost []branchPart
	for node, weight := range b.Self {
		if weight > 0 && node > 0 {
			innermost = append(innermost, branchPart{profile.NodeID(node), weight})
		}
	}
	return b.merge(innermost)
}

// children returns the branches one level below a branch, heaviest first.
func (b *brancher) children(of branch) []branch {
	if b.direction == flame.TopDown {
		return b.merge(b.callees(of.parts[0].node))
	}
	var callers []branchPart
	for _, part := range of.parts {
		if caller, _ := b.Tree.Node(part.node); caller != 0 {
			callers = append(callers, branchPart{caller, part.weight})
		}
	}
	return b.merge(callers)
}

// ownWeight returns the part of a branch's weight that is in none of its children.
func (b *brancher) ownWeight(of branch) (weight uint64) {
	if b.direction == flame.TopDown {
		return b.Self[of.parts[0].node]
	}
	for _, part := range of.parts {
		if caller, _ := b.Tree.Node(part.node); caller == 0 {
			weight += part.weight
		}
	}
	return weight
}

// isInlined reports whether the function was inlined in most of a branch's weight.
func (b *brancher) isInlined(of branch) bool {
	var inlined uint64
	for _, part := range of.parts {
		if b.Tree.Inlined(part.node) {
			inlined += part.weight
		}
	}
	return inlined > of.weight/2
}

func (b *brancher) callees(node profile.NodeID) (callees []branchPart) {
	for _, child := range b.Tree.Children(node) {
		if b.Totals[child] > 0 {
			callees = append(callees, branchPart{child, b.Totals[child]})
		}
	}
	return callees
}

// merge makes one branch of the parts at each place.
func (b *brancher) merge(parts []branchPart) (branches []branch) {
	for _, part := range parts {
		_, place := b.Tree.Node(part.node)
		if b.positions[place] == 0 {
			branches = append(branches, branch{place: place})
			b.positions[place] = int32(len(branches))
		}
		merged := &branches[b.positions[place]-1]
		merged.weight += part.weight
		merged.parts = append(merged.parts, part)
	}
	for _, merged := range branches {
		b.positions[merged.place] = 0
	}
	slices.SortFunc(branches, b.heavierFirst)
	return branches
}

func (b *brancher) heavierFirst(x, y branch) int {
	if x.weight != y.weight {
		return cmp.Compare(y.weight, x.weight)
	}
	places := b.Tree.Places
	return cmp.Or(strings.Compare(places[x.place].Name, places[y.place].Name), cmp.Compare(x.place, y.place))
}
