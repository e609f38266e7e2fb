package annotate

import (
	"cmp"
	"slices"
)

// A folding says how much of a long listing is shown.
type folding struct {
	whole   int // a listing of up to so many rows is shown whole
	hot     int // how many rows are chosen by their own cost, and as many by their total
	context int // rows on each side of a hot one
}

var (
	lineFolding        = folding{whole: 40, hot: 8, context: 2}
	instructionFolding = folding{whole: 50, hot: 8, context: 3}
	bareFolding        = folding{whole: 20, hot: 10} // for rows without text, whose neighbours explain nothing
)

// shown says which rows to show. A row is hot if it is among the costliest, and has at least 1% of the cost.
// Self is ranked apart from Total, or the calls of an interpreter's loop would crowd out its own work.
func (f folding) shown(costs []Cost, total uint64) []bool {
	if len(costs) <= f.whole {
		return slices.Repeat([]bool{true}, len(costs))
	}
	var self uint64
	for _, cost := range costs {
		self += cost.Self
	}
	byTotal := f.hottest(costs, total/100, func(c Cost) uint64 { return c.Total })
	bySelf := f.hottest(costs, max(self/100, total/1000), func(c Cost) uint64 { return c.Self })
	shown := make([]bool, len(costs))
	for _, hot := range slices.Concat(byTotal, bySelf) {
		for i := max(hot-f.context, 0); i <= min(hot+f.context, len(costs)-1); i++ {
			shown[i] = true
		}
	}
	for i := range shown { // the mark for one folded row would take as much room as the row
		shown[i] = shown[i] || (i == 0 || shown[i-1]) && (i == len(shown)-1 || shown[i+1])
	}
	return shown
}

// hottest returns indexes. The very hottest is among them even if it is below least.
func (f folding) hottest(costs []Cost, least uint64, weight func(Cost) uint64) (hot []int) {
	for i, cost := range costs {
		if weight(cost) > 0 {
			hot = append(hot, i)
		}
	}
	slices.SortStableFunc(hot, func(a, b int) int { return cmp.Compare(weight(costs[b]), weight(costs[a])) })
	count := min(len(hot), f.hot)
	for count > 1 && weight(costs[hot[count-1]]) < least {
		count--
	}
	return hot[:count]
}
