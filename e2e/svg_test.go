//go:build linux && amd64

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/profile"
)

func (l *lab) openSVG(name string) *tab {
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
	var page strings.Builder
	if err := export.SVG(&page, p, profile.Measure{}); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(l.path("flame.svg"), []byte(page.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	v := l.openSVG("flame.svg")
	l.contains(v.run("document.documentElement.firstChild.outerHTML"), "<title", "cpu-clock: 100 ms")
	l.contains(v.run(`document.elementFromPoint(700, 55).closest(".frame").textContent`), "main\n100%, 100 ms")

	l.contains(v.searchSVG("DESCEND"), "matches 40.0%")
	l.contains(v.run(`getComputedStyle(document.querySelector(".match rect")).fill`), "rgb(34, 34, 34)")
	l.contains(v.searchSVG("absent"), "matches 0.0%")
	v.await(`!document.querySelector(".match")`)
}
