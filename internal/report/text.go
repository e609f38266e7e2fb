package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/internal/workers"
	"github.com/stackloom/stackloom/profile"
)

// A section returns a part of the report as whole lines, or "" if it has nothing to say.
type section func() string

// Text writes the sections of each event, and then the quality summary.
func Text(w io.Writer, p *profile.Profile, options Options) error {
	sections := newSubject(p, options).sections()
	sections = append(sections, func() string { return options.summaries(p) })
	parts := make([]string, len(sections))
	tasks := make([]*workers.Task, len(sections))
	for i, write := range sections {
		tasks[i] = workers.Go(func() error {
			parts[i] = write()
			return nil
		})
	}
	var failure error
	for _, task := range tasks {
		failure = cmp.Or(failure, task.Wait())
	}
	if failure != nil {
		return failure
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	_, err := io.WriteString(w, strings.Join(parts, "\n"))
	return err
}

func (s *subject) sections() (sections []section) {
	var wall *view
	var views []*view
	for id := range s.profile.Events {
		if isAddedWallClock(s.profile, id) {
			wall = s.view(id)
		} else {
			views = append(views, s.view(id))
		}
	}
	for _, v := range views {
		sections = append(sections, v.sections(wall)...)
		wall = nil // it goes with the first event
	}
	return sections
}

// sections returns those of an event, and among them that of the wall clock, unless it is nil.
func (v *view) sections(wall *view) []section {
	sections := []section{v.heading}
	if v.options.By != "" {
		sections = append(sections, v.groupsSection)
	}
	if v.options.Tree {
		sections = append(sections, v.treeSection)
	}
	if v.options.By != "" || v.options.Tree {
		return sections
	}
	sections = append(sections, v.ownSection)
	if wall != nil {
		sections = append(sections, wall.wallSection)
	}
	return append(sections, v.functionsSection, v.pathSection, v.processesSection)
}

func (v *view) heading() string {
	samples := text.Plural(v.event.Samples, "sample")
	heading := fmt.Sprintf("%s: %s, %s", v.event.Name, samples, v.inWords(v.event.Weight))
	if runs := uint64(v.profile.RunCount()); runs > 1 {
		mean := (v.event.Weight + runs/2) / runs
		heading += fmt.Sprintf(" in %s, %s per run", text.Plural(runs, "run"), v.inWords(mean))
	}
	return v.options.Screen.Wrap("", heading, table.Plain)
}

// inWords returns a weight of the event with its unit.
func (v *view) inWords(weight uint64) string {
	switch v.event.Unit {
	case "samples":
		return text.Plural(weight, "sample")
	case "bytes":
		return text.Plural(weight, "byte")
	case "count", "":
		return text.Plural(weight, "event")
	}
	return table.Amount(weight, v.event.Unit)
}
