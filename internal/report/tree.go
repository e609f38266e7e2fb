package report

import (
	"cmp"
	"slices"

	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/profile"
)

const leastBranch = 0.01 // the share below which a node is left out, unless the options say how many to show

// A branch is a node of the call tree.
type branch struct {
	place
	Self     uint64    `json:"self"`
	Total    uint64    `json:"total"`
	Children []*branch `json:"children,omitempty"` // heaviest first
}

// branches returns the roots of a tree, and how many nodes it leaves out. It has the heaviest nodes, up to a limit
// unless that is 0, and none whose share is below least.
func (v *view) branches(limit int, least float64) (roots []*branch, omitted int) {
	tree := v.tree()
	weights := v.profile.Weigh(tree, v.measure)
	var ids []profile.NodeID
	for id := profile.NodeID(1); int(id) < tree.Len(); id++ {
		switch total := weights.Totals[id]; {
		case total == 0:
		case float64(total) < least*float64(v.total()):
			omitted++
		default:
			ids = append(ids, id)
		}
	}
	// A parent comes before its children: it is no lighter, and has a lower id.
	slices.SortFunc(ids, func(a, b profile.NodeID) int {
		return cmp.Or(cmp.Compare(weights.Totals[b], weights.Totals[a]), cmp.Compare(a, b))
	})
	shown := firstRows(ids, limit)
	branches := map[profile.NodeID]*branch{0: {}}
	for _, id := range shown {
		parent, index := tree.Node(id)
		branches[id] = &branch{place: place(tree.Places[index]), Self: weights.Self[id], Total: weights.Totals[id]}
		branches[parent].Children = append(branches[parent].Children, branches[id])
	}
	return branches[0].Children, omitted + len(ids) - len(shown)
}

func (v *view) treeSection() string {
	least := leastBranch
	if v.options.Top != 0 {
		least = 0
	}
	roots, omitted := v.branches(v.options.rows(0), least)
	names := functionColumn
	names.Least = 60
	names.Cut = table.CutStart
	t := newTable(table.Column{Heading: "total", Right: true}, table.Column{Heading: "self", Right: true},
		names, lineColumn, table.Column{Heading: "module", Cut: table.CutEnd, Spare: true})
	for _, root := range roots {
		v.addBranch(t, root, "", "")
	}
	return v.section("Call tree", t) + v.moreRows(omitted)
}

// addBranch draws a node after lead, and its descendants after margin. An only child is not indented further,
// so that deep stacks do not run off the screen.
func (v *view) addBranch(t *table.Table, b *branch, lead, margin string) {
	var self table.Cell
	if b.Self > 0 {
		self = v.shareCell(b.Self)
	}
	at := profile.Place(b.place)
	module := table.Cell{Text: at.Module, Style: table.Faint}
	t.Add(v.plainShareCell(b.Total), self, v.nameCell(lead, at), v.placeCell(at), module)
	for i, child := range b.Children {
		switch {
		case len(b.Children) == 1:
			v.addBranch(t, child, margin+"↳ ", margin)
		case i < len(b.Children)-1:
			v.addBranch(t, child, margin+"├ ", margin+"│ ")
		default:
			v.addBranch(t, child, margin+"└ ", margin+"  ")
		}
	}
}
