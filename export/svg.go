package export

import (
	"fmt"
	"hash/crc32"
	"io"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/internal/shortname"
	"github.com/stackloom/stackloom/internal/table"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

var svgFormat = Format{Name: "svg", Extensions: []string{".svg"}, Write: SVG}

const svgGrey = "#ccc"

// SVG writes a flame graph that a browser can zoom and search. Frames narrower than 1/12000 of the whole are left out.
// Boxes have short names, and their tooltips the full ones.
func SVG(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	tree := p.CallTree(profile.ByFunction)
	weights := p.Weigh(tree, measure)
	total := weights.Totals[0]
	percent := func(weight uint64) float64 { return 100 * float64(weight) / float64(total) }
	names := shortname.New(p)
	scale := scaleOf(p, measure)
	graph := svgGraph{width: 100}
	for _, box := range flame.Layout(weights, flame.View{Resolution: svgResolution}) {
		place := tree.Places[box.Place]
		note := ""
		if place.Module != "" && tree.Inlined(box.Node) {
			note = " (inlined)"
		}
		graph.boxes = append(graph.boxes, svgBox{
			x:       percent(box.Start),
			width:   percent(box.Weight),
			row:     box.Depth,
			label:   names.Of(place.Name) + note,
			colour:  svgColour(place.Module),
			name:    place.Name + note,
			details: text.Share(box.Weight, total) + ", " + table.Amount(box.Weight, scale.unit),
		})
	}
	page := svgPage{title: scale.name + ": " + table.Amount(total, scale.unit), graphs: []svgGraph{graph}}
	if runs := p.RunCount(); runs > 1 {
		page.title += " in " + text.Plural(runs, "run")
	}
	return page.write(w)
}

// An svgScale is what the widths of boxes measure.
type svgScale struct{ name, unit string }

func scaleOf(p *profile.Profile, measure profile.Measure) svgScale {
	if int(measure.Event) >= len(p.Events) {
		return svgScale{name: "Samples"}
	}
	event := p.Events[measure.Event]
	if measure.Count {
		return svgScale{name: "Samples of " + event.Name}
	}
	return svgScale{name: event.Name, unit: event.Unit}
}

// svgColour gives a module the same colour in every graph.
func svgColour(module string) string {
	if module == "" {
		return svgGrey
	}
	hue := crc32.ChecksumIEEE([]byte(module)) % 360
	return fmt.Sprintf("hsl(%d,70%%,74%%)", hue)
}
