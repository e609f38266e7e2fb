//go:build linux && amd64

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// writeGame has 100 frames of 4 ms, except that the one in the middle of the time takes 80 ms and the last 20 ms.
// Each has a nested span. Thread 1 is sampled every millisecond, and thread 2 has one span but no samples.
func (l *lab) writeGame() {
	const ms = 1_000_000
	var samples, log strings.Builder
	const span = `{"type": "span", "pid": 1, "tid": %d, "name": %q, "start": %d, "end": %d}` + "\n"
	time := 0
	for frame := range 100 {
		length := max(4, map[int]int{52: 80, 99: 20}[frame])
		fmt.Fprintf(&log, span, 1, "frame", time*ms, (time+length)*ms)
		fmt.Fprintf(&log, span, 1, "<b>draw</b>", time*ms, (time+2)*ms)
		time += length
	}
	fmt.Fprintf(&log, span, 2, "load", 0, 10*ms)
	fmt.Fprintf(&log, `{"type": "mark", "pid": 1, "tid": 1, "name": "heap full", "ns": %d}`+"\n", time*ms/2)
	fmt.Fprintln(&log, `{"type": "thread", "pid": 1, "tid": 2, "name": "loader"}`)
	fmt.Fprintf(&samples, `{"type": "interval", "ns": %d}`+"\n", ms)
	for at := range time {
		fmt.Fprintf(&samples, `{"type": "sample", "pid": 1, "tid": 1, "ns": %d, "stack": ["0x10"]}`+"\n", at*ms)
	}
	l.write("samples.jsonl", samples.String())
	l.write("log.jsonl", log.String())
}

func TestViewerSelectsTheSlowestSpans(t *testing.T) {
	l := newLab(t, "chromium")
	l.writeGame()
	page := l.view("view samples.jsonl log.jsonl")
	page.shows("492 ms in all", "loader")

	// Below the ruler, the process and the thread's activity come two rows of spans and one of marks.
	const framesY, marksY = 3*24 + 8, 3*24 + 2*16 + 8
	page.hover("#timeline canvas", 0.5, marksY)
	page.shows("heap full\nat 246 ms")
	page.hover("#timeline canvas", 0.5, framesY)
	page.shows("frame\n80 ms from 208 ms")
	page.click("#timeline canvas", framesY)
	page.shows("frame: the slowest of 100, 80 ms", "80 ms selected")
	page.click("#span-choice", 8)
	page.shows("492 ms in all")

	page.click("#spans-tab", 8)
	page.shows("<b>draw</b>", "1 mark")
	const cells = `[...document.querySelectorAll("#span-names .on td")].map((cell) => cell.textContent).join("|")`
	if got := page.run(cells); got != "frame|100|4 ms|20 ms|80 ms|492 ms" {
		t.Errorf("the first name's row is %s", got)
	}
	page.click(`[data-key="10%:frame"]`, 8)
	page.shows("frame: the slowest 10 of 100, 4 ms to 80 ms")
	page.click(`[data-tab="topdown"]`, 8)
	page.shows("132 ms selected")
	page.do(chromedp.Reload())
	page.shows("132 ms selected", "the slowest 10 of 100")

	page.click("#spans-tab", 8)
	page.shows("Rank")
	page.run(`document.querySelector("#span-list [tabindex='0']").focus()`)
	page.do(chromedp.KeyEvent(kb.ArrowDown), chromedp.KeyEvent(kb.Enter))
	page.shows("frame: number 2 of 100, 20 ms")
	page.do(chromedp.KeyEvent(kb.Escape))
	page.await(settled + ` && document.getElementById("span-choice").hidden`)

	page.run(`location.hash = "tab=spans&function=1"`)
	page.await(settled + ` && !document.getElementById("side").hidden`)
	page.await(`[...document.querySelectorAll("#span-names td")].every((cell) => cell.scrollWidth <= cell.clientWidth)`)
	page.await(`((names) => names.scrollWidth <= names.clientWidth)(document.getElementById("span-names"))`)
}
