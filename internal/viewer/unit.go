package viewer

import (
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// unitOf returns what the weights of an event count. An event without a unit counts itself, as in "400 cycles".
func (v *shownProfile) unitOf(event profile.Event) string {
	switch {
	case v.Count:
		return "samples"
	case event.Unit == "count" || event.Unit == "":
		return text.Printable(event.Name)
	}
	return text.Printable(event.Unit)
}
