package report

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// A Pair is a weight in two profiles, and its growth as a percentage of all of the first profile.
type Pair struct {
	Before uint64  `json:"before"`
	After  uint64  `json:"after"`
	Change float64 `json:"change"`
}

// A Change is one function's costs in two profiles.
type Change struct {
	Name  string `json:"name"`
	Self  Pair   `json:"self"`
	Total Pair   `json:"total"`
}

// A Diff compares the first events of two profiles.
type Diff struct {
	Event     string    `json:"event"`
	Total     Pair      `json:"total"`
	Functions []*Change `json:"functions"` // the greatest change in self cost first
	// Withheld says why there are no functions, if that is so.
	Withheld string `json:"withheld,omitempty"`
	// Inlining says which modules are compared without their inlined functions, if any are.
	Inlining string `json:"inlining,omitempty"`

	unit string
}

// Compare pairs the functions as profile.Match does, since lines and addresses differ between builds.
func Compare(before, after *profile.Profile, options Options) (*Diff, error) {
	if err := Comparable(before, after, options); err != nil {
		return nil, err
	}
	d, byName := &Diff{Event: after.Events[0].Name, unit: after.Events[0].Unit}, map[string]*Change{}
	if options.Count {
		d.unit = "samples"
	}
	matchedBefore, matchedAfter := profile.Match(before, after)
	for i, p := range []*profile.Profile{matchedBefore, matchedAfter} {
		side := func(pair *Pair) *uint64 { return [...]*uint64{&pair.Before, &pair.After}[i] }
		var costs []*profile.Cost
		costs, *side(&d.Total) = options.costs(p, p.CallTree(profile.ByName), 0)
		for _, cost := range costs {
			if byName[cost.Name] == nil {
				byName[cost.Name] = &Change{Name: cost.Name}
				d.Functions = append(d.Functions, byName[cost.Name])
			}
			*side(&byName[cost.Name].Self), *side(&byName[cost.Name].Total) = cost.Self, cost.Total
		}
	}
	rate := func(p *Pair) {
		p.Change = 100 * (float64(p.After) - float64(p.Before)) / float64(max(d.Total.Before, 1))
	}
	rate(&d.Total)
	d.Withheld = WhyNotByFunction(before, after, options)
	if d.Withheld != "" {
		d.Functions = []*Change{}
	} else {
		d.Inlining = profile.UnevenInlining(before, after)
	}
	for _, f := range d.Functions {
		rate(&f.Self)
		rate(&f.Total)
	}
	slices.SortFunc(d.Functions, func(a, b *Change) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Self.Change), math.Abs(a.Self.Change)), cmp.Compare(math.Abs(b.Total.Change), math.Abs(a.Total.Change)), strings.Compare(a.Name, b.Name))
	})
	return d, nil
}

// Worst returns what grew most: the whole, or one function's self cost.
func (d *Diff) Worst() (name string, change float64) {
	name, change = "the total", d.Total.Change
	for _, f := range d.Functions {
		if f.Self.Change > change {
			name, change = f.Name, f.Self.Change
		}
	}
	return name, change
}

// JSON writes every function.
func (d *Diff) JSON(w io.Writer) error { return writeJSON(w, d) }

// Text writes the top functions; 0 is all.
func (d *Diff) Text(w io.Writer, top int) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s: %s before, %s after (%+.2f%%)\n",
		text.Printable(d.Event), amount(d.Total.Before, d.unit), amount(d.Total.After, d.unit), d.Total.Change)
	if d.Withheld != "" {
		fmt.Fprintf(out, "Only the totals are compared: %s.\n", text.Printable(d.Withheld))
		return out.Flush()
	}
	if d.Inlining != "" {
		fmt.Fprintf(out, "%s.\n", text.Printable(d.Inlining))
	}
	fmt.Fprint(out, "All figures are shares of the total before.\n\n  before    after   change  with callees  function\n")
	share := func(weight uint64) float64 { return 100 * float64(weight) / float64(max(d.Total.Before, 1)) }
	for _, f := range d.Functions[:min(cmp.Or(top, len(d.Functions)), len(d.Functions))] {
		fmt.Fprintf(out, "%7.2f%% %7.2f%% %+7.2f%% %+12.2f%%  %s\n", share(f.Self.Before), share(f.Self.After), f.Self.Change, f.Total.Change, text.Printable(f.Name))
	}
	return out.Flush()
}
