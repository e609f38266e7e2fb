package viewer

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// A process is a node of the timeline's tree. Its family is itself and all that descend from it.
type process struct {
	PID          int32  `json:"pid"`
	Name         string `json:"name"`
	Depth        int    `json:"depth"`
	Tracks       []int  `json:"threads"` // the busiest first; none if it only started others
	Weight       uint64 `json:"weight"`
	FamilyWeight uint64 `json:"familyWeight"`
	FamilyEnd    int    `json:"familyEnd"` // the index of the first process after its family

	children []*process
}

// listProcesses returns each process before its children. Of siblings, the busiest family comes first.
func listProcesses(tracks []track) []*process {
	tree := processTree{byPID: map[int32]*process{}}
	for n := range tracks {
		t := &tracks[n]
		p := tree.find(&profile.Parent{PID: t.PID, Parent: t.Parent})
		if len(p.Tracks) == 0 || t.TID == t.PID {
			p.Name = t.Name
		}
		p.Tracks = append(p.Tracks, n)
		p.Weight += t.weight
	}
	for _, p := range slices.Backward(tree.made) {
		p.Name = text.Printable(p.Name)
		slices.SortStableFunc(p.Tracks, func(a, b int) int { return cmp.Compare(tracks[b].weight, tracks[a].weight) })
		p.FamilyWeight = p.Weight
		for _, child := range p.children {
			p.FamilyWeight += child.FamilyWeight
		}
	}
	return tree.root.appendDescendants([]*process{}, 0)
}

type processTree struct {
	root  process
	byPID map[int32]*process
	made  []*process // each after its parent
}

// find adds a process and its ancestors unless they are known. A pid that is used again keeps its first parent,
// as its threads keep their tracks.
func (t *processTree) find(wanted *profile.Parent) *process {
	if wanted == nil {
		return &t.root
	}
	if known := t.byPID[wanted.PID]; known != nil {
		return known
	}
	parent := t.find(wanted.Parent)
	if known := t.byPID[wanted.PID]; known != nil { // an ancestor had the same pid
		return known
	}
	p := &process{PID: wanted.PID, Name: wanted.Name, Tracks: []int{}}
	parent.children = append(parent.children, p)
	t.byPID[p.PID] = p
	t.made = append(t.made, p)
	return p
}

func (p *process) appendDescendants(list []*process, depth int) []*process {
	slices.SortStableFunc(p.children, func(a, b *process) int { return cmp.Compare(b.FamilyWeight, a.FamilyWeight) })
	for _, child := range p.children {
		child.Depth = depth
		list = child.appendDescendants(append(list, child), depth+1)
		child.FamilyEnd = len(list)
	}
	return list
}
