package profile

import "github.com/stackloom/stackloom/internal/trie"

// A Step is a place on a path from the root, and the weight of the samples that take the path that far.
type Step struct {
	Place
	Weight uint64
}

// A stackPoint is a place within a stack's innermost frame.
type stackPoint struct {
	stack   NodeID
	inlined int // how many of the frame's places come before it
}

// A pathEnd is a node of the call tree: all the points to which one path of places leads.
type pathEnd struct {
	place  uint32
	weight uint64
	points []stackPoint
}

// HottestPath goes from the root to the heaviest callee, again and again, until a place spends more time
// itself than in any one callee. It starts with IncompleteName if the cut stacks outweigh every root.
func (w *StackWeights) HottestPath(places *FramePlaces) (path []Step) {
	totals := w.totals() // Costs starts with the children, so if both run at once, each computes one of the two
	finder := pathFinder{weights: w, places: places, totals: totals, children: w.children(), kind: wholeStacks}
	roots := finder.appendCallees(nil, trie.Root)
	end, _ := finder.heaviest(roots)
	if cut := finder.totals.of(cutStacks, trie.Root); cut > end.weight {
		path = append(path, Step{Place: places.Places[places.incomplete], Weight: cut})
		finder.kind = cutStacks
		end, _ = finder.heaviest(roots)
	}
	for end.weight > 0 {
		path = append(path, Step{Place: places.Places[end.place], Weight: end.weight})
		next, inCallees := finder.heaviest(finder.below(end.points))
		if self := end.weight - inCallees; self > next.weight {
			break
		}
		end = next
	}
	return path
}

type pathFinder struct {
	weights  *StackWeights
	places   *FramePlaces
	totals   stackTotals
	children childLists
	kind     stackKind
}

func (f *pathFinder) placesOf(stack NodeID) []uint32 {
	return f.places.Of(FrameID(f.weights.nodes[stack].Step))
}

func (f *pathFinder) appendCallees(points []stackPoint, stack NodeID) []stackPoint {
	for _, callee := range f.children.of(stack) {
		points = append(points, stackPoint{stack: callee})
	}
	return points
}

// below returns the points that directly follow the given ones.
func (f *pathFinder) below(points []stackPoint) (next []stackPoint) {
	for _, point := range points {
		if point.inlined+1 < len(f.placesOf(point.stack)) {
			next = append(next, stackPoint{stack: point.stack, inlined: point.inlined + 1})
		} else {
			next = f.appendCallees(next, point.stack)
		}
	}
	return next
}

// heaviest groups points by place. It returns the heaviest group, and the weight of all.
func (f *pathFinder) heaviest(points []stackPoint) (best pathEnd, all uint64) {
	byPlace := map[uint32]uint64{}
	for _, point := range points {
		place := f.placesOf(point.stack)[point.inlined]
		weight := f.totals.of(f.kind, point.stack)
		all += weight
		byPlace[place] += weight
		if byPlace[place] > best.weight {
			best = pathEnd{place: place, weight: byPlace[place]}
		}
	}
	for _, point := range points {
		if f.placesOf(point.stack)[point.inlined] == best.place {
			best.points = append(best.points, point)
		}
	}
	return best, all
}
