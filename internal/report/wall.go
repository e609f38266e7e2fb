package report

import (
	"fmt"

	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

const (
	wallRows = 5
	// With less of the time off the CPU, the lines would be much the same as by CPU time.
	sleepMatters = 0.1
)

// isAddedWallClock reports whether an event is the wall clock, beside others.
func isAddedWallClock(p *profile.Profile, event int) bool {
	return event > 0 && p.Events[event].IsWallClock()
}

// wallSection is for the view of the wall clock.
func (v *view) wallSection() string {
	var asleep uint64
	for i := range v.profile.Samples {
		if s := &v.profile.Samples[i]; s.Event == v.measure.Event && s.Flags&profile.Asleep != 0 {
			asleep += s.Weight
		}
	}
	if asleep == 0 {
		return ""
	}
	title := fmt.Sprintf("Wall time: %s over all threads, %s of it off the CPU",
		table.Amount(v.event.Weight, v.event.Unit), text.Share(asleep, v.event.Weight))
	out := v.options.Screen.Wrap("", title, table.Bold)
	if float64(asleep) < sleepMatters*float64(v.event.Weight) {
		return out
	}
	rows := v.options.rows(wallRows)
	if found := v.ownLines(rows); len(found.Lines) > 0 {
		out += v.ownTable(firstRows(found.Lines, rows)).Render(v.tableScreen())
	}
	return out + v.options.Screen.Wrap(indent, "--weight wall shows the whole report by wall time.", table.Faint)
}
