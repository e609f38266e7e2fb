package report

import (
	"bufio"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

const (
	detailedRows = 5 // whose callers and callees are shown
	callsShown   = 4
	widestModule = 28 // a longer name pushes only its own row to the right
	shortestName = 20 // to which a narrow terminal cuts it
)

func amount(weight uint64, unit string) string {
	switch unit {
	case profile.Nanoseconds:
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
	tree := options.tree(p)
	shared := sharedFunctions(p)
	for id, event := range p.Events {
		fmt.Fprintf(out, "%s: %s, %s\n\n",
			text.Printable(event.Name), text.Plural(event.Samples, "sample"), amount(event.Weight, event.Unit))
		costs := firstRows(options.costs(p, tree, id), options.Top)
		t := table{out: out, width: options.Width, total: options.total(event), shared: shared}
		t.writeCosts(costs)
		for _, cost := range firstRows(costs, detailedRows) {
			t.writeCallersAndCallees(cost)
		}
	}
	fmt.Fprint(out, options.summaries(p))
	return out.Flush()
}

// A table writes the costs of one event.
type table struct {
	out    io.Writer
	width  int // as in Options
	total  uint64
	shared map[profile.Place]bool
}

func (t table) percent(weight uint64) string {
	return fmt.Sprintf("%6.2f%%", 100*float64(weight)/float64(t.total))
}

// writeRow ends a line with a place, whose name is cut to fit.
func (t table) writeRow(start string, place profile.Place) {
	var suffix string
	if t.shared[profile.ByFunction(place)] {
		suffix = " [shared code]"
	}
	if place.File != "" {
		suffix += fmt.Sprintf("  %s:%d", text.Printable(place.File), place.Line)
	}
	name := []rune(text.Printable(place.Name))
	room := max(t.width-utf8.RuneCountInString(start+suffix), shortestName)
	if t.width > 0 && len(name) > room {
		name = append(name[:room-1], '…')
	}
	fmt.Fprintf(t.out, "%s%s%s\n", start, string(name), suffix)
}

func (t table) writeCosts(costs []*profile.Cost) {
	moduleWidth := len("module")
	for _, cost := range costs {
		width := utf8.RuneCountInString(text.Printable(cost.Module))
		moduleWidth = max(moduleWidth, min(width, widestModule))
	}
	fmt.Fprintf(t.out, "%7s %7s  %-*s  function\n", "self", "total", moduleWidth, "module")
	for _, cost := range costs {
		module := text.Printable(cost.Module)
		start := fmt.Sprintf("%s %s  %-*s  ", t.percent(cost.Self), t.percent(cost.Total), moduleWidth, module)
		t.writeRow(start, cost.Place)
	}
	fmt.Fprintln(t.out)
}

func (t table) writeCallersAndCallees(cost *profile.Cost) {
	if len(cost.Callers) == 0 && len(cost.Callees) == 0 {
		return
	}
	t.writeRow("", cost.Place)
	t.writeCalls("called by", cost.Callers)
	t.writeCalls("calls", cost.Callees)
	fmt.Fprintln(t.out)
}

func (t table) writeCalls(heading string, calls []profile.Call) {
	for _, call := range firstRows(calls, callsShown) {
		t.writeRow(fmt.Sprintf("  %-9s %s  ", heading, t.percent(call.Weight)), call.Other.Place)
		heading = "" // only the first row has it
	}
	if len(calls) > callsShown {
		fmt.Fprintf(t.out, "%21sand %d more\n", "", len(calls)-callsShown)
	}
}
