//go:build linux && amd64

package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stackloom/stackloom/export"
	"github.com/stackloom/stackloom/internal/profiletest"
	"github.com/stackloom/stackloom/internal/testenv"
	"github.com/stackloom/stackloom/profile"
)

const (
	flameCanvas = "#flame canvas"
	flameRow    = 18 // pixels
	// longName has what a shell and a regular expression would both take for their own.
	longName = "shop::price(char const*, it's $HOME)"

	green   colour = "g > r + 30 && g > b + 30"
	magenta colour = "r > g + 60 && b > g + 60"
)

// writeStacks stores a profile in which each sample is a millisecond, and the module libc is the system's.
func (l *lab) writeStacks(name string, lines ...string) {
	p := profiletest.Folded(l, lines...)
	for i := range p.Modules {
		if p.Modules[i].Name == "libc" {
			p.Modules[i].Path = "/usr/lib/libc"
		}
	}
	var file bytes.Buffer
	if err := export.Pprof(&file, p, profile.Measure{}); err != nil {
		l.Fatal(err)
	}
	testenv.Write(l, l.path(name), file.Bytes())
}

func (l *lab) writeShop() {
	l.writeStacks("shop.pb.gz",
		"main;"+longName+"@price.cc:3;libc!memcpy 400",
		"main;"+longName+"@price.cc:3;round 200",
		"main;walk;walk;walk;round 300",
		"main;libc!read 100",
	)
}

func (t *tab) rightClickFrame(across float64, row int) {
	x, y := t.at(flameCanvas, across, float64(row*flameRow+flameRow/2))
	t.do(chromedp.MouseClickXY(x, y, chromedp.ButtonRight))
	t.shows("Copy the full name")
}

func (t *tab) hoverFrame(across float64, row int) {
	t.hover(flameCanvas, across, float64(row*flameRow+flameRow/2))
}

func (t *tab) awaitStatus(want string) {
	t.Helper()
	t.await(fmt.Sprintf(`%s && document.getElementById("status").textContent.startsWith(%q)`, settled, want))
}

func (t *tab) awaitTip(want string) {
	t.Helper()
	t.await(fmt.Sprintf(`(tip => !tip.hidden && tip.textContent.includes(%q))(document.getElementById("tip"))`, want))
}

// awaitPixels waits for some pixels of a colour in a row of the flame graph, between two shares of its width.
func (t *tab) awaitPixels(want colour, row int, from, to float64) {
	t.Helper()
	t.await(fmt.Sprintf(`%s && (canvas => {
		const { data } = canvas.getContext("2d").getImageData(canvas.width * %f, %d, canvas.width * %f, 1);
		const pixels = Array.from({ length: data.length / 4 }, (_, i) => data.slice(4 * i, 4 * i + 3));
		return pixels.filter(([r, g, b]) => %s).length >= 3;
	})(document.querySelector(%q))`, settled, from, row*flameRow+1, to-from, want, flameCanvas))
}

// copiedBy returns what the page puts on the clipboard during an action.
func (t *tab) copiedBy(action func()) string {
	t.run(`window.copied = "", navigator.clipboard.writeText = async (text) => { copied = text }`)
	action()
	t.await("copied")
	return t.run("copied")
}

// foldedByCopiedCommand runs the trail's command in a shell, as an export in place of a report.
func (t *tab) foldedByCopiedCommand() string {
	command := t.copiedBy(func() { t.click("#command", 8) })
	t.sh("%s", command)
	return t.sh("%s -f folded", strings.Replace(command, "report", "export", 1))
}

func TestTheViewerTransforms(t *testing.T) {
	l := newLab(t, "chromium")
	l.writeShop()
	v := l.view("view shop.pb.gz")
	v.awaitStatus("1 s")
	v.awaitPixels(green, 2, 0.45, 0.55)
	v.awaitPixels(blue, 2, 0.1, 0.3)

	v.rightClickFrame(0.3, 1)
	if name := v.copiedBy(func() { v.do(chromedp.KeyEvent("n")) }); name != longName {
		t.Errorf("copied %q", name)
	}
	v.rightClickFrame(0.3, 1)
	v.click("#menu button", 8)
	v.awaitStatus("600")
	v.shows("Focus\nshop::price\n")
	v.do(chromedp.KeyEvent("o"))
	v.hoverFrame(0.1, 1)
	v.awaitTip("round")
	v.run("location.reload(), delete document.body.dataset.shown")
	v.do(chromedp.WaitVisible("#crumbs li:nth-child(2)"))
	folded := v.foldedByCopiedCommand()
	if want := "app;" + longName + " 400000000\napp;" + longName + ";round 200000000\n"; folded != want {
		t.Errorf("the command gives\n%swant\n%s", folded, want)
	}

	v.click("#crumbs button", 8)
	v.awaitStatus("1 s")
	v.do(chromedp.KeyEvent("u"))
	v.await(settled + ` && !location.hash && document.getElementById("trail").hidden`)
	v.digByKeyboard()
}

func (t *tab) digByKeyboard() {
	t.run(`document.querySelector("#flame canvas").focus()`)
	t.do(chromedp.KeyEvent(kb.ArrowDown + kb.ArrowRight))
	t.awaitTip("walk")
	t.do(chromedp.KeyEvent("mr"))
	t.shows("Recursion collapsed")
	t.do(chromedp.KeyEvent(kb.ArrowDown))
	t.awaitTip("round")
	t.do(chromedp.KeyEvent("m" + kb.ArrowDown + kb.ArrowDown + kb.Enter))
	t.awaitStatus("500") // without both callers of round
	t.do(chromedp.KeyEvent(kb.ArrowDown))
	t.awaitTip(longName)
	t.do(chromedp.KeyEvent("mc"))
	t.shows("Collapse\nshop::price")
	t.do(chromedp.KeyEvent("ms"))
	t.shows("price.cc")
}

func TestTheViewerJoinsTransformsWithThoseOfTheCommandLine(t *testing.T) {
	l := newLab(t, "chromium")
	l.writeShop()
	v := l.view("view shop.pb.gz --focus main --ignore memcpy")
	v.awaitStatus("600")
	v.rightClickFrame(0.1, 4)
	v.do(chromedp.KeyEvent("f"))
	v.awaitStatus("500")
	if folded := v.foldedByCopiedCommand(); folded != "app;round 500000000\n" {
		t.Errorf("the command gives %q", folded)
	}
}

func TestTheViewerSearchesAndKeepsItsPlace(t *testing.T) {
	l := newLab(t, "chromium")
	l.writeStacks("deep.pb.gz",
		"main;"+strings.Repeat("deep;", 150)+"end 5000",
		"main;flat@table.c:1 4999",
		"main;tiny;needle 1",
	)
	v := l.view("view deep.pb.gz")
	v.searchInSteps()
	v.scrollAndZoomOut()
	v.run(`location.hash = "from=abc&to=5"`)
	v.await(settled + ` && !location.hash && !document.body.innerText.includes("NaN")`)
}

// searchInSteps lets each part of a search reach the address before it types the next.
func (t *tab) searchInSteps() {
	t.click("#search", 8)
	for _, part := range []string{"nee", "dle", " "} {
		t.do(chromedp.KeyEvent(part))
		t.awaitStatus("0.01% matches")
	}
	t.awaitPixels(magenta, 1, 0.99, 1)
	t.do(chromedp.KeyEvent(kb.Enter))
	t.click("#search", 8)
	t.do(chromedp.KeyEvent(strings.Repeat("\b", len("needle ")) + "table.c" + kb.Enter))
	t.awaitStatus("49.99% matches")
	t.run("history.back()")
	t.await(settled + ` && location.hash === "#search=needle+"`)
	t.run("history.back()")
	t.await(settled + " && !location.hash")
}

func (t *tab) scrollAndZoomOut() {
	const scrollTop = `document.getElementById("flame").scrollTop`
	t.hoverFrame(0.2, 0)
	t.awaitTip("main")
	t.run(scrollTop + " = 1500")
	t.await(`document.getElementById("tip").hidden`)
	t.do(chromedp.MouseClickXY(t.at(flameCanvas, 0.2, 100)))
	t.await(settled + ` && location.hash.includes("path") && ` + scrollTop + " === 1500")
	t.do(chromedp.KeyEvent(kb.Escape))
	t.await(settled + " && !location.hash && " + scrollTop + " === 0")
}

func TestTheViewerKeepsItsThreadsWithAnotherEvent(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("perf.data", 30) // so the thread with both events is not the first in both lists
	v := l.viewFinal()
	choose := func(event int) {
		v.run(fmt.Sprintf(`(e => { e.value = %d; e.onchange() })(document.getElementById("event"))`, event))
	}
	choose(1)
	v.awaitStatus("7 misses in all")
	v.run(`location.hash += "&threads=0"`)
	v.awaitStatus("7 misses selected")
	choose(0)
	v.awaitStatus("30 cycles selected")
	v.run(`location.hash = location.hash.replace(/threads=(\d)/, (_, n) => "threads=" + (1 - n))`)
	v.awaitStatus("100 cycles selected")
	choose(1)
	v.shows("7 misses in all", "The selected threads have no samples of misses")
}

func TestTheViewerKeepsItsZoomOnTheOtherSideAndSeesTheServerStop(t *testing.T) {
	l := newLab(t, "chromium")
	l.writeStacks("before.pb.gz", "main;old 500", "main;kept;leaf 100")
	l.writeStacks("after.pb.gz", "main;kept;leaf 300", "main;new 100")
	server := l.command("exec stackloom diff --view --no-open before.pb.gz after.pb.gz")
	out, _ := server.StdoutPipe()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	address, _ := bufio.NewReader(out).ReadString('\n')
	v := &tab{lab: l, ctx: l.browser()}
	v.do(chromedp.Navigate(strings.TrimSpace(address)))

	v.click(flameCanvas, flameRow+flameRow/2)
	v.rightClickFrame(0.5, 2)
	v.do(chromedp.KeyEvent("sb"))
	v.awaitStatus("600")
	v.await(`document.getElementById("facts").innerText.startsWith("Total 100 ms")`)
	v.hoverFrame(0.1, 1)
	v.awaitTip("kept")

	if err := server.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	v.shows("stackloom has stopped")
}
