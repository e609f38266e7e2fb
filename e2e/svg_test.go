//go:build linux && amd64

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

func (l *lab) openSVG(write func(io.Writer) error) *tab {
	const name = "flame.svg"
	var page bytes.Buffer
	if err := write(&page); err != nil {
		l.Fatal(err)
	}
	if err := os.WriteFile(l.path(name), page.Bytes(), 0o600); err != nil {
		l.Fatal(err)
	}
	t := &tab{lab: l, ctx: l.browser()}
	t.do(chromedp.Navigate("file://" + l.path(name)))
	return t
}

// searchSVG answers the prompt of a search, and returns what the page says then.
func (t *tab) searchSVG(wanted string) string {
	t.run(fmt.Sprintf(`window.prompt = () => %q`, wanted))
	t.run(`document.getElementById("search").dispatchEvent(new Event("click"))`)
	return t.run(`document.getElementById("search").textContent`)
}

func TestADeepSVGOpensOnItsGraphAndSearches(t *testing.T) {
	l := newLab(t, "chromium")
	deep := "main;" + strings.Repeat("descend;", 300) + "spin"
	p := profiletest.Folded(t, deep+" 30", "main;rest 60", "main;other;descend 10")
	v := l.openSVG(func(w io.Writer) error { return export.SVG(w, p, profile.Measure{}) })
	l.contains(v.run("document.documentElement.firstChild.outerHTML"), "<title", "cpu-clock: 100 ms")
	l.contains(v.run(`document.elementFromPoint(700, 55).closest(".frame").textContent`), "main\n100%, 100 ms")

	l.contains(v.searchSVG("DESCEND"), "matches 40.0%")
	l.contains(v.run(`getComputedStyle(document.querySelector(".match rect")).fill`), "rgb(34, 34, 34)")
	l.contains(v.searchSVG("absent"), "matches 0.0%")
	v.await(`!document.querySelector(".match")`)
}

func TestTheSVGOfAComparisonSearchesBothSidesAndZooms(t *testing.T) {
	l := newLab(t, "chromium")
	comparison := export.Comparison{
		Before:   profiletest.Folded(t, "main;dropped 30", "main;kept 10"),
		After:    profiletest.Folded(t, "main;kept 10"),
		Function: func(string) (self, total export.Trend) { return export.Faster, export.Faster },
	}
	v := l.openSVG(func(w io.Writer) error { return export.DiffSVG(w, comparison) })
	l.contains(v.searchSVG("kept"), "matches 25.0% before, 100.0% after")
	const atTheRight = `document.elementFromPoint(1300, 112).closest(".frame").textContent`
	l.contains(v.run(atTheRight), "kept\n10.0 ms before, 10.0 ms after")
	v.do(chromedp.MouseClickXY(100, 112))
	v.await(atTheRight + `.startsWith("dropped\n30.0 ms before, 0 ns after (gone, faster)")`)
}
