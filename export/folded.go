package export

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/stackloom/stackloom/internal/radix"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

var foldedFormat = Format{Name: "folded", Extensions: []string{".folded", ".collapsed", ".txt"}, Write: Folded}

// What follows a name in a line.
const (
	beforeCallee = ';'
	beforeWeight = ' '
)

// Folded writes one line for each distinct stack, "thread;root;…;leaf WEIGHT", sorted by bytes.
// The format cannot escape its separator, so a semicolon in a name becomes a colon.
func Folded(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	tree := p.CallTree(func(place profile.Place) profile.Place { return profile.Place{Name: foldedName(place.Name)} })
	threadNames, threadRanks := rankThreads(p)
	lines := sortedLines(p, tree, measure, threadRanks)
	return writeInParallel(w, len(lines), func(out []byte, from, to int) []byte {
		var places []int
		for _, line := range lines[from:to] {
			out = append(out, threadNames[line.threadRank]...)
			places = appendPlaces(places[:0], tree, line.node)
			for _, place := range slices.Backward(places) {
				out = append(out, beforeCallee)
				out = append(out, tree.Places[place].Name...)
			}
			out = append(out, beforeWeight)
			out = strconv.AppendUint(out, line.weight, 10)
			out = append(out, '\n')
		}
		return out
	})
}

func foldedName(name string) string { return strings.ReplaceAll(text.Printable(name), ";", ":") }

// appendPlaces appends the places on the path to a node, innermost first.
func appendPlaces(places []int, tree *profile.CallTree, node profile.NodeID) []int {
	for node != 0 {
		parent, place := tree.Node(node)
		places = append(places, place)
		node = parent
	}
	return places
}

// A foldedLine is a line before it becomes text. A rank is a position in the order of the texts,
// so sorting by ranks sorts the lines without comparing any of them.
type foldedLine struct {
	threadRank, nodeRank uint32
	node                 profile.NodeID
	weight               uint64
}

func (l *foldedLine) order() uint64 { return uint64(l.threadRank)<<32 | uint64(l.nodeRank) }

func sortedLines(p *profile.Profile, tree *profile.CallTree, m profile.Measure, threadRanks []uint32) []foldedLine {
	var lines []foldedLine
	nodeRanks := rankNodes(tree)
	for i := range p.Samples {
		s := &p.Samples[i]
		if weight := m.Of(s); weight > 0 {
			node := tree.NodeOf(i)
			line := foldedLine{threadRank: threadRanks[s.Thread], nodeRank: nodeRanks[node], node: node, weight: weight}
			lines = append(lines, line)
		}
	}
	radix.Sort(lines, (*foldedLine).order)
	merged := lines[:0]
	for _, line := range lines {
		if last := len(merged) - 1; last >= 0 && merged[last].order() == line.order() {
			merged[last].weight += line.weight
		} else {
			merged = append(merged, line)
		}
	}
	return merged
}

// rankThreads returns the distinct thread names in order, and the position of each thread among them.
func rankThreads(p *profile.Profile) (sorted []string, ranks []uint32) {
	var names []string
	for _, thread := range p.Threads {
		names = append(names, foldedName(thread.Name))
	}
	compare := func(a, b string) int { return compareFollowedBy(a, beforeCallee, b, beforeCallee) }
	sorted = slices.Compact(slices.SortedFunc(slices.Values(names), compare))
	for _, name := range names {
		rank, _ := slices.BinarySearchFunc(sorted, name, compare)
		ranks = append(ranks, uint32(rank))
	}
	return sorted, ranks
}

// compareFollowedBy compares a+afterA with b+afterB.
func compareFollowedBy(a string, afterA byte, b string, afterB byte) int {
	n := min(len(a), len(b))
	if order := strings.Compare(a[:n], b[:n]); order != 0 {
		return order
	}
	return strings.Compare(a[n:]+string(afterA), b[n:]+string(afterB))
}

// A lineStart is the text up to a node's name and the byte after it: that of the node's own line, or of all below it.
type lineStart struct {
	node profile.NodeID
	next byte
}

// rankNodes gives each node the position of its line. A sibling's can lie between a node's own line
// and those below it: "a 1" comes before "a::c 1", and that before "a;b 1".
func rankNodes(tree *profile.CallTree) []uint32 {
	name := func(start lineStart) string {
		_, place := tree.Node(start.node)
		return tree.Places[place].Name
	}
	descending := func(a, b lineStart) int { return compareFollowedBy(name(b), b.next, name(a), a.next) }
	ranks := make([]uint32, tree.Len())
	var rank uint32
	pending := []lineStart{{node: 0, next: beforeCallee}} // the last is first in order
	for len(pending) > 0 {
		start := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if start.next == beforeWeight {
			rank++
			ranks[start.node] = rank
			continue
		}
		before := len(pending)
		children := tree.Children(start.node)
		for _, child := range children {
			pending = append(pending, lineStart{child, beforeCallee}, lineStart{child, beforeWeight})
		}
		if len(children) > 1 {
			slices.SortFunc(pending[before:], descending)
		}
	}
	return ranks
}
