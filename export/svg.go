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

//go:embed svg.js
var svgScript string

var notXML = strings.NewReplacer("\ufffe", "\ufffd", "\uffff", "\ufffd")

// SVG writes a flame graph that a browser can zoom and search. Frames narrower than 1/12000 of the whole are left out.
func SVG(w io.Writer, p *profile.Profile, measure profile.Measure) error {
	const width, rowHeight, top = 1200, 17, 30
	tree := p.CallTree(profile.ByFunction)
	graph := p.Weigh(tree, measure)
	boxes, depth, whole := flame.Layout(graph, flame.View{Resolution: 10 * width}), 0, float64(graph.Totals[0])
	for _, b := range boxes {
		depth = max(depth, b.Depth+1)
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="100%%" height="%d" font-family="sans-serif" font-size="12" style="background:#fff">
<text id="reset" x="6" y="19" cursor="pointer">Click a frame to zoom, or here to reset</text><text id="search" x="99%%" y="19" text-anchor="end" cursor="pointer">Search</text>
`, top+depth*rowHeight)
	for _, b := range boxes {
		label := tree.Places[b.Place]
		name, colour := html.EscapeString(notXML.Replace(text.Printable(label.Name))), fmt.Sprintf("hsl(%d,70%%,74%%)", crc32.ChecksumIEEE([]byte(label.Module))%360)
		if label.Module == "" {
			colour = "#ccc"
		} else if tree.Inlined(b.Node) {
			name += " (inlined)"
		}
		fmt.Fprintf(out, `<svg class="frame" x="%.5f%%" width="%.5f%%" y="%d" height="%d" cursor="pointer"><title>%s: %s</title><rect width="100%%" height="100%%" fill="%s" stroke="#fff"/><text x="3" y="12">%[5]s</text></svg>`+"\n",
			100*float64(b.Start)/whole, 100*float64(b.Weight)/whole, top+(depth-1-b.Depth)*rowHeight, rowHeight, name, html.EscapeString(text.Share(b.Weight, graph.Totals[0])), colour)
	}
	fmt.Fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", svgScript)
	return out.Flush()
}
