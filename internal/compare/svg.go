package compare

import (
	"errors"
	"io"

	"github.com/stackloom/stackloom/export"
)

// SVG writes the flame graphs of both sides, with the changes that are no noise in colour.
func (d *Diff) SVG(w io.Writer, layout Layout) error {
	if d.Withheld != "" {
		return errors.New(d.Withheld)
	}
	byName := map[string]*Change{}
	for _, f := range d.Functions {
		byName[f.Name] = f
	}
	comparison := export.Comparison{
		Before:    d.matched[0],
		After:     d.matched[1],
		Measure:   d.options.measure(),
		FullNames: layout.FullNames,
		Total:     d.Total.trend(),
		Function: func(title string) (self, total export.Trend) {
			if f := byName[title]; f != nil {
				return f.Self.trend(), f.Total.trend()
			}
			return export.WithinNoise, export.WithinNoise
		},
	}
	if d.judge.whole.isSinglePair() {
		comparison.Caveat = "One run a side cannot show how much runs differ: record each with --repeat 5."
	}
	return export.DiffSVG(w, comparison)
}

func (p Pair) trend() export.Trend {
	switch {
	case p.Verdict != Real:
		return export.WithinNoise
	case p.Change > 0:
		return export.Slower
	}
	return export.Faster
}
