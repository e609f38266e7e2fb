package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// wholeOf returns the cost of each run.
func wholeOf(p *profile.Profile, options Options) series {
	measure := options.measure()
	whole := series{runs: make([]float64, p.RunCount())}
	var sampled, squares float64
	for i := range p.Samples {
		s := &p.Samples[i]
		weight := float64(measure.Of(s))
		whole.runs[p.Threads[s.Thread].Run] += weight
		if s.Flags&(profile.Asleep|profile.Between) == 0 { // those are measured, not sampled
			sampled += weight
			squares += weight * weight / float64(s.Count())
		}
	}
	// Where periods differ, the heavy samples cause most of the error, so this mean is weighted by them.
	whole.period = max(squares/max(sampled, 1), 1)
	// A pprof file may state the period, and not how many samples each of its entries stands for.
	if stated := float64(p.Events[0].Sampling.Period); stated > 0 && whole.period > 2*stated {
		whole.period = stated
	}
	return whole
}

// costs is what a place accounts for in each group of samples. A list is nil if it would hold only zeros.
type costs struct {
	self, total []float64
	own         []float64 // of the samples in which it is the innermost own code
}

func orZeros(runs []float64, count int) []float64 {
	if runs == nil {
		return make([]float64, count)
	}
	return runs
}

// tally returns the costs of the places that reduce leaves. own has the names of the user's own functions.
func (d *Diff) tally(
	p *profile.Profile, reduce func(profile.Place) profile.Place, own map[string]bool,
) map[profile.Place]costs {
	tree := p.CallTree(reduce)
	owners := innermostOwn(tree, own)
	groups := d.groupSamples(p)
	byPlace := make([]costs, len(tree.Places))
	add := func(list *[]float64, group int, weight uint64) {
		if weight > 0 {
			*list = orZeros(*list, len(groups))
			(*list)[group] += float64(weight)
		}
	}
	measure := d.options.measure()
	for group, samples := range groups {
		self := make([]uint64, tree.Len())
		for _, i := range samples {
			node := tree.NodeOf(int(i))
			weight := measure.Of(&p.Samples[i])
			self[node] += weight
			if owner := owners[node]; owner != noOwner {
				add(&byPlace[owner].own, group, weight)
			}
		}
		for _, cost := range tree.Weigh(self).Costs(func(int) bool { return false }) {
			add(&byPlace[cost.Index].self, group, cost.Self)
			add(&byPlace[cost.Index].total, group, cost.Total)
		}
	}
	result := map[profile.Place]costs{}
	for index, place := range tree.Places {
		// The stand-in for the missing root of cut stacks is no code.
		if byPlace[index].total != nil && place.Name != profile.IncompleteName {
			result[place] = byPlace[index]
		}
	}
	return result
}

// groupSamples returns the indexes of the samples of each run or, where the Diff has origins, of each origin.
func (d *Diff) groupSamples(p *profile.Profile) [][]uint32 {
	if d.origins != nil {
		return d.origins.group(p)
	}
	byRun := make([][]uint32, p.RunCount())
	for i := range p.Samples {
		run := p.Threads[p.Samples[i].Thread].Run
		byRun[run] = append(byRun[run], uint32(i))
	}
	return byRun
}

const noOwner = -1

// innermostOwn returns, by node, the place of the nearest own function at or above it, or noOwner.
func innermostOwn(tree *profile.CallTree, own map[string]bool) []int {
	isOwn := make([]bool, len(tree.Places))
	for index, place := range tree.Places {
		isOwn[index] = own[place.Name]
	}
	owners := slices.Repeat([]int{noOwner}, tree.Len())
	for node := 1; node < len(owners); node++ {
		parent, place := tree.Node(profile.NodeID(node))
		owners[node] = owners[parent]
		if isOwn[place] {
			owners[node] = place
		}
	}
	return owners
}

// addOwnNames adds the matched names of the user's own functions. It judges the original, whose names
// still have their paths. Both sides use one set, or a cost would seem to move where they are judged differently.
func addOwnNames(names map[string]bool, original, matched *profile.Profile, options Options) {
	own := original.OwnCode(options.OwnCode...)
	titles := matched.Titles()
	for id := range matched.Frames {
		frame := &matched.Frames[id]
		if len(frame.Lines) == 0 && own.Line(profile.FrameID(id), 0) {
			names[matched.UnnamedTitle(frame)] = true
		}
		dropped := len(original.Frames[id].Lines) - len(frame.Lines) // inlined functions that only this side knows
		for index, line := range frame.Lines {
			if own.Line(profile.FrameID(id), dropped+index) {
				names[titles[line.Function]] = true
			}
		}
	}
}

// placesOf returns the places of both sides in order.
func placesOf(before, after map[profile.Place]costs) []profile.Place {
	places := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.SortFunc(places, func(a, b profile.Place) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return slices.Compact(places)
}
