package table

import (
	"fmt"
	"strconv"

	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

// A scale is a row of units, each a number of times the one before.
type scale struct {
	step  float64
	units []string
}

var (
	timeScale = scale{step: 1000, units: []string{"ns", "µs", "ms", "s"}}
	byteScale = scale{step: 1024, units: []string{"B", "KiB", "MiB", "GiB", "TiB"}}
)

// Amount returns a weight in an event's unit: "1.25 s", "3.50 MiB", or "12,345" for a count.
func Amount(weight uint64, unit string) string {
	switch unit {
	case profile.Nanoseconds:
		return timeScale.format(weight)
	case "bytes":
		return byteScale.format(weight)
	case "samples", "count", "":
		return text.Count(weight)
	}
	return text.Count(weight) + " " + text.Printable(unit)
}

// format rounds to three digits, except in the largest unit, where the whole part may have more.
func (s scale) format(weight uint64) string {
	value := float64(weight)
	unit := 0
	for value >= s.step-0.5 && unit < len(s.units)-1 {
		value /= s.step
		unit++
	}
	decimals := 2
	switch {
	case unit == 0 || value >= 99.95:
		decimals = 0
	case value >= 9.995:
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64) + " " + s.units[unit]
}

// Percent returns a share with two decimals, so that those of a column line up.
func Percent(part, whole uint64) string {
	return fmt.Sprintf("%.2f%%", 100*float64(part)/float64(max(whole, 1)))
}
