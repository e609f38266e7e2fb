package viewer

import (
	"fmt"
	"slices"
	"sync"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/profile"
)

// The page keeps which branches of the call tree are open, and lists them in each request: "opened" has their
// functions, and "under" the numbers of their parents. They are numbered from 1 in that order, and 0 is the root.

// An opening names an open branch.
type opening struct {
	parent int // its number
	place  int
}

// parseOpenings returns the number of each open branch.
func (v *shownProfile) parseOpenings(given parameters) map[opening]int {
	parents := given.list("under")
	places := v.placesOf(given.Get("opened"))
	numbers := map[opening]int{}
	for i := range min(len(parents), len(places)) {
		numbers[opening{parents[i], places[i]}] = i + 1
	}
	return numbers
}

// A treeRow is a branch as the page shows it.
type treeRow struct {
	functionRow
	Level       int  `json:"level"`     // from 0
	Under       int  `json:"under"`     // the number of the open branch that it is in
	ParentRow   int  `json:"parentRow"` // -1 at the first level
	Position    int  `json:"position"`  // among its siblings, from 1
	Siblings    int  `json:"siblings"`  // with itself
	HasChildren bool `json:"hasChildren"`
	IsOpen      bool `json:"isOpen"`
	Inlined     bool `json:"inlined"`
	Matches     bool `json:"matches"`
}

// A treeListing counts all rows of the tree as it is unfolded, and describes those that are wanted.
type treeListing struct {
	rowPage[treeRow]
	profile  *shownProfile
	query    *query
	brancher *brancher
	totals   []uint64 // by place; only bottom-up
}

// callTree answers with some rows of the call tree.
func (v *shownProfile) callTree(q *query) any {
	s := v.searched(q)
	l := treeListing{profile: v, query: q, brancher: newBrancher(s.Weights, q.direction)}
	l.rowPage = newRowPage[treeRow](q, v.selection(q).Totals[0])
	l.Matched = s.Totals[0]
	var totals sync.WaitGroup
	if q.direction == flame.BottomUp {
		totals.Go(func() { l.totals = s.totalsByPlace() })
	}
	roots := s.firstLevel(l.brancher)
	totals.Wait()
	l.addLevel(roots, treeRow{ParentRow: -1})
	return l.rowPage
}

func (s *selection) totalsByPlace() []uint64 {
	totals := make([]uint64, len(s.Tree.Places))
	for _, cost := range s.costs() {
		totals[cost.Index] = cost.Total
	}
	return totals
}

// firstLevel is kept, as bottom-up it takes a pass over the whole tree, which scrolling should not repeat.
func (s *selection) firstLevel(b *brancher) []branch {
	return s.roots.get(fmt.Sprint(b.direction), b.roots)
}

// addLevel adds siblings, and all that is open below them. The row has what the siblings have in common.
func (l *treeListing) addLevel(siblings []branch, row treeRow) {
	row.Siblings = len(siblings)
	for i, b := range siblings {
		index := l.Count
		l.Count++
		number, isOpen := l.query.openings[opening{row.Under, b.place}]
		if l.query.wantsRow(index) {
			row.Position = i + 1
			row.IsOpen = isOpen
			l.Rows = append(l.Rows, l.describe(b, row))
		}
		if isOpen {
			l.addLevel(l.brancher.children(b), treeRow{Level: row.Level + 1, Under: number, ParentRow: index})
		}
	}
}

// describe completes a row. Bottom-up, a caller's self weight is the part of the first level's that came through it,
// and it has no total.
func (l *treeListing) describe(b branch, row treeRow) treeRow {
	place := l.profile.tree.Places[b.place]
	row.functionRow = functionRow{placeInfo: l.profile.describePlace(place), Self: b.weight}
	if l.query.direction == flame.TopDown {
		row.Self = l.brancher.ownWeight(b)
		row.Total = b.weight
	} else if row.Level == 0 {
		row.Total = l.totals[b.place]
	}
	row.HasChildren = l.brancher.ownWeight(b) < b.weight
	row.Inlined = l.brancher.isInlined(b)
	row.Matches = l.query.matches(place)
	return row
}

// hottestPath answers with the functions that follow the query's path by the heaviest branch of each level.
// It ends at a function that spends more itself than in any callee, or it would lead into a stray interrupt.
func (v *shownProfile) hottestPath(q *query) any {
	s := v.searched(q)
	b := newBrancher(s.Weights, q.direction)
	level := s.firstLevel(b)
	for _, place := range q.path {
		at := slices.IndexFunc(level, func(candidate branch) bool { return candidate.place == place })
		if at < 0 {
			return []object{}
		}
		level = b.children(level[at])
	}
	path := []object{}
	for len(level) > 0 {
		hottest := level[0]
		path = append(path, object{"id": v.idOf(hottest.place), "matches": q.matches(v.tree.Places[hottest.place])})
		level = b.children(hottest)
		if len(level) > 0 && level[0].weight < b.ownWeight(hottest) {
			break
		}
	}
	return path
}

// searched returns the part of a selection whose stacks have a function that the search finds.
func (v *shownProfile) searched(q *query) *selection {
	s := v.selection(q)
	if q.search == "" {
		return s
	}
	return s.searches.get(q.search, func() *selection {
		found := &selection{Weights: v.tree.Weigh(selfThrough(s.Weights, q.matches)), roots: newRecent[[]branch](1)}
		found.costs = sync.OnceValue(func() []*profile.Cost { return found.Costs(noCalls) })
		return found
	})
}

// selfThrough returns, by node, the self weights of the stacks that have any frame that matches.
func selfThrough(weights *profile.Weights, matches func(profile.Place) bool) []uint64 {
	tree := weights.Tree
	self := make([]uint64, tree.Len())
	for node, isMarked := range markStacks(tree, markPlaces(tree, matches)) {
		if isMarked {
			self[node] = weights.Self[node]
		}
	}
	return self
}
