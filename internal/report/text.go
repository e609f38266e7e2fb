// Package report presents the hottest code and the quality of a profile, as text and as JSON.
package report

import (
	"bufio"
	"fmt"
	"io"
	"time"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// Options adjusts a report.
type Options struct {
	Count bool // weigh samples as 1, not by their period
	Lines bool // rows are source lines, not functions
	Top   int  // rows of text for each event; 0 is all
	Width int  // of the terminal, to which long names are cut; 0 cuts nothing
}

const (
	detailedRows = 5 // whose callers and callees are shown
	callsShown   = 4
)

func (o Options) tree(p *profile.Profile) *profile.CallTree {
	if o.Lines {
		return p.CallTree(profile.ByLine)
	}
	return p.CallTree(profile.ByFunction)
}

func (o Options) costs(p *profile.Profile, tree *profile.CallTree, event int) (costs []*profile.Cost, total uint64) {
	if total = p.Events[event].Weight; o.Count {
		total = uint64(p.Events[event].Samples)
	}
	for _, cost := range p.Costs(tree, profile.Measure{Event: profile.EventID(event), Count: o.Count}) {
		if cost.Place != (profile.Place{Name: profile.IncompleteName}) {
			costs = append(costs, cost)
		}
	}
	return costs, total
}

func sharedFunctions(p *profile.Profile) map[profile.Place]bool {
	shared := map[profile.Place]bool{}
	titles := p.Titles()
	for id, f := range p.Functions {
		if f.Shared {
			shared[profile.Place{Name: titles[id], Module: p.ModuleName(f.Module)}] = true
		}
	}
	return shared
}

func amount(weight uint64, unit string) string {
	switch unit {
	case "nanoseconds":
		return time.Duration(weight).Round(100 * time.Microsecond).String()
	case "samples":
		return text.Plural(weight, "sample")
	case "count", "":
		return text.Plural(weight, "event")
	case "bytes":
		return text.Plural(weight, "byte")
	}
	return fmt.Sprint(weight, " ", text.Printable(unit))
}

// Text writes a table for each event, and then the quality summary.
func Text(w io.Writer, p *profile.Profile, options Options) error {
	out := bufio.NewWriter(w)
	tree, shared := options.tree(p), sharedFunctions(p)
	for id, event := range p.Events {
		fmt.Fprintf(out, "%s: %s, %s\n\n", text.Printable(event.Name), text.Plural(event.Samples, "sample"), amount(event.Weight, event.Unit))
		costs, total := options.costs(p, tree, id)
		if options.Top > 0 {
			costs = costs[:min(len(costs), options.Top)]
		}
		t := table{out, options, total, shared}
		t.rows(costs)
		t.calls(costs[:min(len(costs), detailedRows)])
	}
	fmt.Fprint(out, options.summaries(p))
	return out.Flush()
}

type table struct {
	out io.Writer
	Options
	total  uint64
	shared map[profile.Place]bool
}

func (t table) percent(weight uint64) string {
	return fmt.Sprintf("%6.2f%%", 100*float64(weight)/float64(t.total))
}

// row ends a line with a label, whose name is cut to fit.
func (t table) row(start string, label profile.Place) {
	name, suffix := []rune(text.Printable(label.Name)), ""
	if label.File != "" {
		suffix = fmt.Sprintf("  %s:%d", text.Printable(label.File), label.Line)
	}
	if t.shared[profile.ByFunction(label)] {
		suffix = " [shared code]" + suffix
	}
	if room := max(t.Width-len([]rune(start+suffix)), 20); t.Width > 0 && len(name) > room {
		name = append(name[:room-1], '…')
	}
	fmt.Fprintf(t.out, "%s%s%s\n", start, string(name), suffix)
}

func (t table) rows(costs []*profile.Cost) {
	const widestModule = 28
	width := len("module")
	for _, cost := range costs {
		width = max(width, min(len([]rune(text.Printable(cost.Module))), widestModule))
	}
	fmt.Fprintf(t.out, "%7s %7s  %-*s  function\n", "self", "total", width, "module")
	for _, cost := range costs {
		t.row(fmt.Sprintf("%s %s  %-*s  ", t.percent(cost.Self), t.percent(cost.Total), width, text.Printable(cost.Module)), cost.Place)
	}
	fmt.Fprintln(t.out)
}

func (t table) calls(costs []*profile.Cost) {
	list := func(relation string, calls []profile.Call) {
		for _, call := range calls[:min(len(calls), callsShown)] {
			t.row(fmt.Sprintf("  %-9s %s  ", relation, t.percent(call.Weight)), call.Other.Place)
			relation = ""
		}
		if len(calls) > callsShown {
			fmt.Fprintf(t.out, "%21sand %d more\n", "", len(calls)-callsShown)
		}
	}
	for _, cost := range costs {
		if len(cost.Callers)+len(cost.Callees) > 0 {
			t.row("", cost.Place)
			list("called by", cost.Callers)
			list("calls", cost.Callees)
			fmt.Fprintln(t.out)
		}
	}
}
