// Package export writes a profile in the formats that other tools read.
// The same profile always gives the same bytes.
//
// Types that say nothing else are plain values: they need no closing, and
// goroutines may share one as long as none changes it.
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

// Folded writes one line for each distinct stack, "thread;root;…;leaf WEIGHT", sorted by bytes.
// The format cannot escape its separator, so a semicolon in a name becomes a colon.
func Folded(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	tree := p.CallTree(func(l profile.Place) profile.Place { return profile.Place{Name: foldedName(l.Name)} })
	threads, threadRanks := foldedThreads(p)

	// Lines are sorted as numbers: the thread's rank, then the node's.
	type line struct {
		key, weight uint64
		node        profile.NodeID
	}
	var lines []line
	ranks := rankNodes(tree)
	for i := range p.Samples {
		if s, node := &p.Samples[i], tree.NodeOf(i); measure.Of(s) > 0 {
			lines = append(lines, line{uint64(threadRanks[s.Thread])<<32 | uint64(ranks[node]), measure.Of(s), node})
		}
	}
	radix.Sort(lines, func(l *line) uint64 { return l.key })
	merged := lines[:0]
	for _, l := range lines {
		if last := len(merged) - 1; last >= 0 && merged[last].key == l.key {
			merged[last].weight += l.weight
		} else {
			merged = append(merged, l)
		}
	}

	return writeInParallel(w, len(merged), func(out []byte, from, to int) []byte {
		var path []int
		for _, l := range merged[from:to] {
			path = path[:0]
			for node, label := l.node, 0; node != 0; {
				node, label = tree.Node(node)
				path = append(path, label)
			}
			out = append(out, threads[l.key>>32]...)
			for _, label := range slices.Backward(path) {
				out = append(append(out, ';'), tree.Places[label].Name...)
			}
			out = append(strconv.AppendUint(append(out, ' '), l.weight, 10), '\n')
		}
		return out
	})
}

func foldedName(name string) string { return strings.ReplaceAll(text.Printable(name), ";", ":") }

// foldedThreads returns the distinct thread names in order, and the place of each thread among them.
func foldedThreads(p *profile.Profile) (names []string, ranks []int) {
	for _, thread := range p.Threads {
		names = append(names, foldedName(thread.Name))
	}
	compare := func(a, b string) int { return compareFollowedBy(a, ';', b, ';') }
	sorted := slices.Compact(slices.SortedFunc(slices.Values(names), compare))
	for _, name := range names {
		rank, _ := slices.BinarySearchFunc(sorted, name, compare)
		ranks = append(ranks, rank)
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

// rankNodes gives each node the place of its line. A node's own line goes on with
// a space and those below it with a semicolon, so a sibling's can lie between them.
func rankNodes(tree *profile.CallTree) []uint32 {
	type item struct {
		node profile.NodeID
		next byte
	}
	name := func(it item) string {
		_, label := tree.Node(it.node)
		return tree.Places[label].Name
	}
	ranks := make([]uint32, tree.Len())
	rank := uint32(0)
	for todo := []item{{0, ';'}}; len(todo) > 0; {
		it := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; it.next == ' ' {
			rank++
			ranks[it.node] = rank
			continue
		}
		start := len(todo)
		for _, child := range tree.Children(it.node) {
			todo = append(todo, item{child, ';'}, item{child, ' '})
		}
		if len(todo)-start > 2 {
			slices.SortFunc(todo[start:], func(a, b item) int { return compareFollowedBy(name(b), b.next, name(a), a.next) })
		}
	}
	return ranks
}
