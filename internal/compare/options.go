// Package compare finds what changed between two profiles.
package compare

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// Options adjusts a comparison.
type Options struct {
	Count bool // weigh samples as 1, not by their period
}

func (o Options) measure(event int) profile.Measure {
	return profile.Measure{Event: profile.EventID(event), Count: o.Count}
}

func (o Options) total(event profile.Event) uint64 {
	if o.Count {
		return uint64(event.Samples)
	}
	return event.Weight
}

func (o Options) costs(p *profile.Profile, tree *profile.CallTree, event int) []*profile.Cost {
	return slices.DeleteFunc(p.Costs(tree, o.measure(event)), func(cost *profile.Cost) bool {
		return cost.Place == profile.Place{Name: profile.IncompleteName}
	})
}

func firstRows[Row any](rows []Row, wanted int) []Row {
	if wanted > 0 && wanted < len(rows) {
		return rows[:wanted]
	}
	return rows
}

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

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
