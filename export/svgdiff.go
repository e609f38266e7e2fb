package export

import (
	"fmt"
	"io"
	"math"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// A Trend is the way in which a cost has changed, as far as that is more than noise.
type Trend uint8

// The trends.
const (
	WithinNoise Trend = iota
	Slower
	Faster
)

// A Comparison is two profiles, with a judgement of what has changed between them.
type Comparison struct {
	Before, After *profile.Profile // as profile.Match returns them
	Measure       profile.Measure  // of both
	Total         Trend
	// Function judges a function by its title: its own cost, and its cost with all that it calls.
	Function func(title string) (self, total Trend)
	// Caveat, if any, says what the judgement cannot know.
	Caveat string
	// FullNames labels the boxes with whole titles, not short names.
	FullNames bool
}

const (
	redHue, blueHue = 4, 215
	svgGap          = 1 // between the two graphs, in percent of the page
)

// DiffSVG writes the flame graphs of before and after side by side, so that what has vanished shows as well as what
// is new. Widths are costs per run, on one scale. A box is red or blue if its function's change is more than noise,
// and its own call path has changed the same way.
func DiffSVG(w io.Writer, c Comparison) error {
	d := diffDrawing{
		Comparison: c,
		before:     newDiffSide("before", c.Before, c.Measure),
		after:      newDiffSide("after", c.After, c.Measure),
		names:      shortname.New(c.Before, c.After),
		scale:      scaleOf(c.After, c.Measure),
	}
	whole := d.whole()
	if sum := whole.before + whole.after; sum > 0 {
		d.percentPerUnit = (100 - svgGap) / sum
	}
	left := d.graph(d.before, d.after, 0)
	right := d.graph(d.after, d.before, left.width+svgGap)
	page := svgPage{
		title: d.scale.name + " per run: " + d.describe(whole, c.Total),
		legend: []svgKey{
			{colour: trendColour(Slower, 1), meaning: "slower, or new"},
			{colour: trendColour(Faster, 1), meaning: "faster, or gone"},
			{colour: svgGrey, meaning: "within the noise"},
		},
		graphs: []svgGraph{left, right},
		note:   "Left: before. Right: after. " + c.Caveat,
	}
	return page.write(w)
}

// A diffSide is one of the two profiles.
type diffSide struct {
	*profile.Weights
	name string
	runs int
}

func newDiffSide(name string, p *profile.Profile, measure profile.Measure) *diffSide {
	return &diffSide{Weights: p.Weigh(p.CallTree(profile.ByName), measure), name: name, runs: max(p.RunCount(), 1)}
}

func (s *diffSide) perRun(weight uint64) float64 { return float64(weight) / float64(s.runs) }

// A step leads from a node to the callee of that name.
type step struct {
	from profile.NodeID
	name string
}

func (s *diffSide) stepTo(node profile.NodeID) step {
	parent, place := s.Tree.Node(node)
	return step{from: parent, name: s.Tree.Places[place].Name}
}

// totalsAlong returns, for each node of the other side, the cost per run that this side has on the same call path.
func (s *diffSide) totalsAlong(other *diffSide) []float64 {
	nodes := make(map[step]profile.NodeID, s.Tree.Len())
	for node := profile.NodeID(1); int(node) < s.Tree.Len(); node++ {
		nodes[s.stepTo(node)] = node
	}
	const missing = math.MaxUint32
	counterparts := make([]profile.NodeID, other.Tree.Len())
	totals := make([]float64, other.Tree.Len())
	for node := profile.NodeID(1); int(node) < other.Tree.Len(); node++ {
		wanted := other.stepTo(node)
		wanted.from = counterparts[wanted.from]
		counterparts[node] = missing
		if found, exists := nodes[wanted]; exists {
			counterparts[node] = found
			totals[node] = s.perRun(s.Totals[found])
		}
	}
	return totals
}

// A change is a cost per run on both sides.
type change struct{ before, after float64 }

func (c change) direction() Trend {
	switch {
	case c.after > c.before:
		return Slower
	case c.after < c.before:
		return Faster
	}
	return WithinNoise
}

// strength is 0 for no change, and 1 from a doubling or halving on.
func (c change) strength() float64 {
	if c.before == c.after {
		return 0
	}
	return min(math.Abs(math.Log2(c.after/c.before)), 1)
}

func (c change) ratio() string {
	switch {
	case c.before == c.after:
		return "the same"
	case c.before == 0:
		return "new"
	case c.after == 0:
		return "gone"
	}
	return fmt.Sprintf("%.2f×", c.after/c.before)
}

type diffDrawing struct {
	Comparison
	before, after  *diffSide
	names          *shortname.Namer
	scale          svgScale
	percentPerUnit float64 // of the page's width, for each unit of cost per run
}

func (d *diffDrawing) whole() change {
	return change{before: d.before.perRun(d.before.Totals[0]), after: d.after.perRun(d.after.Totals[0])}
}

// graph lays out one side under a box for all of it, from x on.
func (d *diffDrawing) graph(side, other *diffSide, x float64) svgGraph {
	percent := func(weight uint64) float64 { return side.perRun(weight) * d.percentPerUnit }
	graph := svgGraph{name: side.name, width: percent(side.Totals[0])}
	root := d.box(d.whole(), d.Total)
	root.name = fmt.Sprintf("%s: %s per run, from %s",
		side.name, d.amount(side.perRun(side.Totals[0])), text.Plural(side.runs, "run"))
	root.label = root.name
	root.x = x
	root.width = graph.width
	graph.root = &root

	otherTotals := other.totalsAlong(side)
	for _, laidOut := range flame.Layout(side.Weights, flame.View{Resolution: svgResolution / 2}) {
		c := change{before: otherTotals[laidOut.Node], after: side.perRun(laidOut.Weight)}
		if side == d.before {
			c.before, c.after = c.after, c.before
		}
		title := side.Tree.Places[laidOut.Place].Name
		box := d.box(c, d.trend(title, c))
		box.name = title
		box.label = title
		if !d.FullNames {
			box.label = d.names.Of(title)
		}
		box.x = x + percent(laidOut.Start)
		box.width = percent(laidOut.Weight)
		box.row = laidOut.Depth + 1
		graph.boxes = append(graph.boxes, box)
	}
	return graph
}

// trend judges the change of a function on one call path.
func (d *diffDrawing) trend(title string, c change) Trend {
	self, total := d.Function(title)
	if direction := c.direction(); direction == self || direction == total {
		return direction
	}
	return WithinNoise
}

func (d *diffDrawing) box(c change, trend Trend) svgBox {
	return svgBox{colour: trendColour(trend, c.strength()), details: d.describe(c, trend)}
}

func (d *diffDrawing) describe(c change, trend Trend) string {
	verdict := [...]string{WithinNoise: "within the noise", Slower: "slower", Faster: "faster"}[trend]
	return fmt.Sprintf("%s before, %s after (%s, %s)", d.amount(c.before), d.amount(c.after), c.ratio(), verdict)
}

func (d *diffDrawing) amount(cost float64) string {
	isSmallCount := cost < 10 && cost != math.Round(cost)
	if isSmallCount { // a mean of one sample in five runs is not 0
		return fmt.Sprintf("%.2f", cost)
	}
	return table.Amount(uint64(math.Round(cost)), d.scale.unit)
}

// trendColour is deeper for a stronger change, but always light enough for black text.
func trendColour(trend Trend, strength float64) string {
	hue := redHue
	switch trend {
	case WithinNoise:
		return svgGrey
	case Faster:
		hue = blueHue
	}
	return fmt.Sprintf("hsl(%d,90%%,%.0f%%)", hue, 86-20*strength)
}
