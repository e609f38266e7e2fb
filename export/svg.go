package export

import (
	"bufio"
	_ "embed"
	"fmt"
	"hash/crc32"
	"html"
	"io"
	"strings"

	"github.com/stackloom/stackloom/internal/flame"
	"github.com/stackloom/stackloom/internal/text"
	"github.com/stackloom/stackloom/profile"
)

var svgFormat = Format{Name: "svg", Extensions: []string{".svg"}, Write: SVG}

//go:embed svg.js
var svgScript string

const (
	svgResolution = 12000
	// In pixels.
	svgRowHeight     = 17
	svgToolbarHeight = 30
)

const (
	svgStart = `<svg xmlns="http://www.w3.org/2000/svg" width="100%%" height="%d" ` +
		`font-family="sans-serif" font-size="12" style="background:#fff">` + "\n" +
		`<text id="reset" x="6" y="19" cursor="pointer">Click a frame to zoom, or here to reset</text>` +
		`<text id="search" x="99%%" y="19" text-anchor="end" cursor="pointer">Search</text>` + "\n"
	svgBoxStart   = `<svg class="frame" x="%.5f%%" width="%.5f%%" y="%d" height="%d" cursor="pointer">`
	svgBoxContent = `<title>%s: %s</title><rect width="100%%" height="100%%" fill="%s" stroke="#fff"/>` +
		`<text x="3" y="12">%[1]s</text></svg>` + "\n"
	svgEnd = "<script><![CDATA[\n%s]]></script>\n</svg>\n"
)

// SVG writes a flame graph that a browser can zoom and search. Frames narrower than 1/12000 of the whole are left out.
func SVG(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	tree := p.CallTree(profile.ByFunction)
	weights := p.Weigh(tree, measure)
	boxes := flame.Layout(weights, flame.View{Resolution: svgResolution})
	rows := 0
	for _, box := range boxes {
		rows = max(rows, box.Depth+1)
	}
	total := weights.Totals[0]
	percent := func(weight uint64) float64 { return 100 * float64(weight) / float64(total) }
	height := svgToolbarHeight + rows*svgRowHeight

	out := bufio.NewWriter(w)
	fmt.Fprintf(out, svgStart, height)
	for _, box := range boxes {
		y := height - (box.Depth+1)*svgRowHeight
		fmt.Fprintf(out, svgBoxStart, percent(box.Start), percent(box.Weight), y, svgRowHeight)
		share := html.EscapeString(text.Share(box.Weight, total))
		fmt.Fprintf(out, svgBoxContent, svgName(tree, box), share, svgColour(tree.Places[box.Place].Module))
	}
	fmt.Fprintf(out, svgEnd, svgScript)
	return out.Flush()
}

// forbiddenInXML replaces the characters that XML cannot hold even when escaped, and that text.Printable keeps.
var forbiddenInXML = strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd")

func svgName(tree *profile.CallTree, box flame.Box) string {
	place := tree.Places[box.Place]
	name := html.EscapeString(forbiddenInXML.Replace(text.Printable(place.Name)))
	if place.Module != "" && tree.Inlined(box.Node) {
		return name + " (inlined)"
	}
	return name
}

// svgColour gives a module the same colour in every graph.
func svgColour(module string) string {
	if module == "" {
		return "#ccc"
	}
	hue := crc32.ChecksumIEEE([]byte(module)) % 360
	return fmt.Sprintf("hsl(%d,70%%,74%%)", hue)
}
