package export

import (
	"bufio"
	_ "embed"
	"fmt"
	"html"
	"io"
	"strings"

	"github.com/stackloom/stackloom/internal/text"
)

//go:embed svg.js
var svgScript string

// An svgPage is a flame graph that is ready to be written. Its texts are not yet escaped.
type svgPage struct {
	title  string
	legend []svgKey
	note   string     // after the legend
	graphs []svgGraph // side by side
}

// An svgKey says what a colour means.
type svgKey struct{ colour, meaning string }

// An svgGraph is the boxes of one profile, each before those that hang from it.
type svgGraph struct {
	name  string  // empty if it is the only one
	width float64 // in percent of the page
	root  *svgBox // for all of it, or nil
	boxes []svgBox
}

type svgBox struct {
	x, width      float64 // in percent of the page
	row           int
	label, colour string
	name, details string // of the tooltip
}

const (
	svgResolution = 12000
	// In pixels.
	svgRowHeight  = 17
	svgLineHeight = 22 // of the lines above the graph
	svgKeyWidth   = 130
)

// The title is the root's first child, or a browser would look through all boxes for it, once for each tooltip.
// A match is dark, which no other box is.
const (
	svgStart = `<svg xmlns="http://www.w3.org/2000/svg" width="100%%" height="%d" ` +
		`font-family="sans-serif" font-size="12" style="background:#fff"><title>%s</title>
<style>.frame, #reset, #search { cursor: pointer } .frame rect { stroke: #fff }
.match rect { fill: #222 } .match text { fill: #fff }</style>
<text x="6" y="18" font-size="15" font-weight="bold">%[2]s</text>
<text id="reset" x="6" y="38">Click a frame to zoom, or here to reset</text>
<text id="search" x="99%%" y="38" text-anchor="end">Search</text>
`
	svgKeyText  = `<rect x="%d" y="49" width="14" height="14" fill="%s"/><text x="%d" y="60">%s</text>` + "\n"
	svgNoteText = `<text x="%d" y="60">%s</text>` + "\n"

	svgGraphStart = `<g class="graph" data-name="%s" data-width="%.5f">` + "\n"
	svgBoxStart   = `<svg class="frame" x="%.5f%%" width="%.5f%%" y="%d" height="%d">`
	svgBoxContent = "<title>%s\n%s</title>" + `<rect width="100%%" height="100%%" fill="%s"/>` +
		`<text x="3" y="12">%s</text></svg>` + "\n"
	svgEnd = "<script><![CDATA[\n%s]]></script>\n</svg>\n"
)

// write puts the roots at the top, where a browser opens the page however deep the stacks are.
func (page *svgPage) write(w io.Writer) error {
	top := 2*svgLineHeight + 4
	if len(page.legend) > 0 {
		top += svgLineHeight
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, svgStart, top+page.rows()*svgRowHeight, svgText(page.title))
	page.writeLegend(out)
	for _, graph := range page.graphs {
		if graph.root != nil { // outside the group, as it is no function that a search could match
			graph.root.write(out, top)
		}
		fmt.Fprintf(out, svgGraphStart, graph.name, graph.width)
		for _, box := range graph.boxes {
			box.write(out, top)
		}
		fmt.Fprintln(out, "</g>")
	}
	fmt.Fprintf(out, svgEnd, svgScript)
	return out.Flush()
}

func (page *svgPage) writeLegend(out *bufio.Writer) {
	x := 6
	for _, key := range page.legend {
		fmt.Fprintf(out, svgKeyText, x, key.colour, x+19, svgText(key.meaning))
		x += svgKeyWidth
	}
	if page.note != "" {
		fmt.Fprintf(out, svgNoteText, x, svgText(page.note))
	}
}

func (box *svgBox) write(out *bufio.Writer, top int) {
	fmt.Fprintf(out, svgBoxStart, box.x, box.width, top+box.row*svgRowHeight, svgRowHeight)
	fmt.Fprintf(out, svgBoxContent, svgText(box.name), svgText(box.details), box.colour, svgText(box.label))
}

func (page *svgPage) rows() int {
	rows := 1
	for _, graph := range page.graphs {
		for _, box := range graph.boxes {
			rows = max(rows, box.row+1)
		}
	}
	return rows
}

// forbiddenInXML replaces the characters that XML cannot hold even when escaped, and that text.Printable keeps.
var forbiddenInXML = strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd")

func svgText(s string) string { return html.EscapeString(forbiddenInXML.Replace(text.Printable(s))) }
