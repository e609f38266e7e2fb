package pprofin

import (
	"strings"

	"github.com/stackloom/stackloom/profile"
)

// A scale turns a file's values into the unit that profiles have for their kind.
type scale struct {
	unit   string
	factor uint64
}

// As in pprof, a kilobyte has 1,024 bytes.
var scales = []struct {
	names string
	scale
}{
	{"ns nanosecond", scale{profile.Nanoseconds, 1}},
	{"us µs μs microsecond", scale{profile.Nanoseconds, 1e3}},
	{"ms millisecond", scale{profile.Nanoseconds, 1e6}},
	{"s sec second", scale{profile.Nanoseconds, 1e9}},
	{"min minute", scale{profile.Nanoseconds, 60e9}},
	{"hr hour", scale{profile.Nanoseconds, 3600e9}},
	{"day", scale{profile.Nanoseconds, 24 * 3600e9}},
	{"b byte", scale{"bytes", 1}},
	{"kb kib kbyte kilobyte", scale{"bytes", 1 << 10}},
	{"mb mib mbyte megabyte", scale{"bytes", 1 << 20}},
	{"gb gib gbyte gigabyte", scale{"bytes", 1 << 30}},
	{"tb tib tbyte terabyte", scale{"bytes", 1 << 40}},
	{"pb pib pbyte petabyte", scale{"bytes", 1 << 50}},
	{"count", scale{"count", 1}},
}

// scaleOf knows units in any letter case, in the singular and the plural. It leaves others as they are.
func scaleOf(unit string) scale {
	if unit == "" {
		return scale{"count", 1}
	}
	lower := strings.ToLower(unit)
	for _, known := range scales {
		for name := range strings.FieldsSeq(known.names) {
			if lower == name || len(name) > 2 && lower == name+"s" {
				return known.scale
			}
		}
	}
	return scale{unit, 1}
}

// apply returns a converted value, or one above profile.MaxWeight if it is too large.
func (s scale) apply(value uint64) uint64 {
	if value > profile.MaxWeight/s.factor {
		return profile.MaxWeight + 1
	}
	return value * s.factor
}
