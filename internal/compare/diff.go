// Package compare finds what changed between two profiles, and tells those changes from noise.
package compare

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// The chances of a false alarm. They add up to under 1% for a whole comparison. The rows of
// a kind share theirs in proportion to their cost, so that many cold rows cannot hide a hot one.
const (
	chanceInWhole  = 0.002
	chanceInSelf   = 0.004
	chanceInOwn    = 0.0015
	chanceInTotals = 0.001
	chanceInLines  = 0.0005
)

// Options adjusts a comparison.
type Options struct {
	Count   bool             // weigh samples as 1, not by their period
	Lines   bool             // compare source lines too
	OwnCode []*regexp.Regexp // as for Profile.OwnCode
}

// measure is of the first event, which is the one that is compared.
func (o Options) measure() profile.Measure { return profile.Measure{Count: o.Count} }

// A Pair is a cost per run, before and after.
type Pair struct {
	Before uint64  `json:"before"`
	After  uint64  `json:"after"`
	Change float64 `json:"change"` // as a percentage of the whole before
	// Ratio is after divided by before, and Low and High are its confidence interval. Each may be infinite.
	Ratio   Ratio   `json:"ratio"`
	Low     Ratio   `json:"ratio_low"`
	High    Ratio   `json:"ratio_high"`
	Verdict Verdict `json:"verdict"`
}

// A Change is one function's costs in two profiles.
type Change struct {
	Name  string `json:"name"`
	Self  Pair   `json:"self"`
	Total Pair   `json:"total"`
	// Own is the self cost with that of the library and kernel code that it calls. Only own code has it.
	Own *Pair `json:"own,omitempty"`
}

// Runs is how many runs each side has.
type Runs struct {
	Before int `json:"before"`
	After  int `json:"after"`
}

// A Diff compares the first events of two profiles.
type Diff struct {
	Event     string        `json:"event"`
	Unit      string        `json:"unit"`
	Runs      Runs          `json:"runs"`
	Total     Pair          `json:"total"`
	Functions []*Change     `json:"functions"`       // the greatest change in self cost first
	Lines     []*LineChange `json:"lines,omitempty"` // the greatest change first
	// Withheld says why there are no functions, if that is so.
	Withheld string `json:"withheld,omitempty"`
	// Inlining says which modules are compared without their inlined functions, if any are.
	Inlining string `json:"inlining,omitempty"`

	options Options
	judge   judge
	isTime  bool
	origins origins // nil unless times are compared in a single pair
	matched [2]*profile.Profile
}

// Compare pairs the functions as profile.Match does, since lines and addresses differ between builds.
func Compare(before, after *profile.Profile, options Options) (*Diff, error) {
	if err := Comparable(before, after, options); err != nil {
		return nil, err
	}
	d := newDiff(before, after, options)
	d.Withheld = WhyNotByFunction(before, after, options)
	if d.Withheld != "" {
		return d, nil
	}
	d.Inlining = profile.UnevenInlining(before, after)
	d.matched[0], d.matched[1] = profile.Match(before, after)
	own := map[string]bool{}
	addOwnNames(own, before, d.matched[0], options)
	addOwnNames(own, after, d.matched[1], options)
	d.compareFunctions(own)
	d.explainTotal()
	if options.Lines {
		d.compareLines(own)
	}
	return d, nil
}

// newDiff compares the totals.
func newDiff(before, after *profile.Profile, options Options) *Diff {
	event := after.Events[0]
	d := &Diff{
		Event:     event.Name,
		Unit:      event.Unit,
		Runs:      Runs{Before: before.RunCount(), After: after.RunCount()},
		Functions: []*Change{},
		options:   options,
		isTime:    event.Unit == profile.Nanoseconds || strings.Contains(event.Name, "cycles"),
	}
	if options.Count {
		d.Unit = "samples"
	}
	whole := contrast{before: wholeOf(before, options), after: wholeOf(after, options)}
	if whole.isSinglePair() && d.isTime {
		d.origins = originsOf(options, before, after)
		whole.before = whole.before.ofOrigins(d.origins.costs(before, options))
		whole.after = whole.after.ofOrigins(d.origins.costs(after, options))
	}
	d.judge = judge{whole: whole, drifts: d.isTime}
	d.Total = d.pair(whole, chanceInWhole)
	return d
}

func (d *Diff) pair(c contrast, chance float64) Pair {
	before := c.before.mean()
	after := c.after.mean()
	interval, verdict := d.judge.decide(c, chance)
	p := Pair{
		Before:  uint64(math.Round(before)),
		After:   uint64(math.Round(after)),
		Ratio:   1,
		Low:     Ratio(math.Exp(interval.low)),
		High:    Ratio(math.Exp(interval.high)),
		Verdict: verdict,
	}
	if before != after {
		p.Change = 100 * (after - before) / cmp.Or(d.judge.whole.before.mean(), 1)
		p.Ratio = Ratio(after / before)
	}
	return p
}

// pairs judges rows that share one chance of a false alarm.
func (d *Diff) pairs(rows []contrast, chance float64) []Pair {
	cost := func(c contrast) float64 { return c.before.mean() + c.after.mean() }
	var all float64
	for _, c := range rows {
		all += cost(c)
	}
	pairs := make([]Pair, len(rows))
	for i, c := range rows {
		pairs[i] = d.pair(c, chance*cost(c)/cmp.Or(all, 1))
	}
	return pairs
}

// contrast joins what tally found on two sides. Either may be nil, for a cost that the side never sampled.
func (d *Diff) contrast(before, after []float64) contrast {
	c := d.judge.whole
	if d.origins != nil {
		return contrast{before: c.before.ofOrigins(before), after: c.after.ofOrigins(after)}
	}
	c.before.runs = orZeros(before, d.Runs.Before)
	c.after.runs = orZeros(after, d.Runs.After)
	return c
}

func (d *Diff) compareFunctions(own map[string]bool) {
	before := d.tally(d.matched[0], profile.ByName, own)
	after := d.tally(d.matched[1], profile.ByName, own)
	places := placesOf(before, after)
	var selves, totals, charges []contrast
	for _, place := range places {
		selves = append(selves, d.contrast(before[place].self, after[place].self))
		totals = append(totals, d.contrast(before[place].total, after[place].total))
		charges = append(charges, d.contrast(before[place].own, after[place].own))
	}
	d.judge.typical = typicalDeviation(selves)
	selfPairs := d.pairs(selves, chanceInSelf)
	totalPairs := d.pairs(totals, chanceInTotals)
	ownPairs := d.pairs(charges, chanceInOwn)
	for i, place := range places {
		change := &Change{Name: place.Name, Self: selfPairs[i], Total: totalPairs[i]}
		if own[place.Name] {
			change.Own = &ownPairs[i]
		}
		d.Functions = append(d.Functions, change)
	}
	slices.SortFunc(d.Functions, func(a, b *Change) int {
		return cmp.Or(greaterFirst(a.Self, b.Self), greaterFirst(a.Total, b.Total), strings.Compare(a.Name, b.Name))
	})
}

func greaterFirst(a, b Pair) int { return cmp.Compare(math.Abs(b.Change), math.Abs(a.Change)) }

// explainTotal settles a total that the machine might have changed, if real changes of functions make up most of it.
func (d *Diff) explainTotal() {
	if d.Total.Verdict != Unsure {
		return
	}
	explained := func(p *Pair) float64 {
		if p == nil || p.Verdict != Real {
			return 0
		}
		return p.Change / d.Total.Change
	}
	var bySelf, byOwn float64
	for _, f := range d.Functions {
		bySelf += explained(&f.Self)
		byOwn += explained(f.Own)
	}
	const most = 2.0 / 3
	if max(bySelf, byOwn) >= most {
		d.Total.Verdict = Real
	}
}
