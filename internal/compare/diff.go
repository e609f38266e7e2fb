package compare

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"maps"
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
	d := &Diff{Event: after.Events[0].Name, Functions: []*Change{}, unit: after.Events[0].Unit}
	if options.Count {
		d.unit = "samples"
	}
	d.Total = Pair{Before: options.total(before.Events[0]), After: options.total(after.Events[0])}
	d.setChange(&d.Total)
	d.Withheld = WhyNotByFunction(before, after, options)
	if d.Withheld != "" {
		return d, nil
	}
	d.Inlining = profile.UnevenInlining(before, after)
	d.Functions = pairFunctions(before, after, options)
	for _, f := range d.Functions {
		d.setChange(&f.Self)
		d.setChange(&f.Total)
	}
	slices.SortFunc(d.Functions, greaterChangeFirst)
	return d, nil
}

// pairFunctions returns each function's weights, in no order.
func pairFunctions(before, after *profile.Profile, options Options) []*Change {
	before, after = profile.Match(before, after)
	byName := map[string]*Change{}
	changeOf := func(name string) *Change {
		if byName[name] == nil {
			byName[name] = &Change{Name: name}
		}
		return byName[name]
	}
	for _, cost := range options.costs(before, before.CallTree(profile.ByName), 0) {
		change := changeOf(cost.Name)
		change.Self.Before = cost.Self
		change.Total.Before = cost.Total
	}
	for _, cost := range options.costs(after, after.CallTree(profile.ByName), 0) {
		change := changeOf(cost.Name)
		change.Self.After = cost.Self
		change.Total.After = cost.Total
	}
	return slices.Collect(maps.Values(byName))
}

// percent returns a weight as a percentage of the total before.
func (d *Diff) percent(weight float64) float64 { return 100 * weight / float64(max(d.Total.Before, 1)) }

func (d *Diff) setChange(p *Pair) { p.Change = d.percent(float64(p.After) - float64(p.Before)) }

func greaterChangeFirst(a, b *Change) int {
	return cmp.Or(
		cmp.Compare(math.Abs(b.Self.Change), math.Abs(a.Self.Change)),
		cmp.Compare(math.Abs(b.Total.Change), math.Abs(a.Total.Change)),
		strings.Compare(a.Name, b.Name),
	)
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
	fmt.Fprint(out, "All figures are shares of the total before.\n\n")
	fmt.Fprint(out, "  before    after   change  with callees  function\n")
	for _, f := range firstRows(d.Functions, top) {
		before := d.percent(float64(f.Self.Before))
		after := d.percent(float64(f.Self.After))
		fmt.Fprintf(out, "%7.2f%% %7.2f%% %+7.2f%% %+12.2f%%  %s\n",
			before, after, f.Self.Change, f.Total.Change, text.Printable(f.Name))
	}
	return out.Flush()
}
