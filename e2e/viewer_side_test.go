//go:build linux && amd64

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

// longFunctionRecording has a function "work" of 200 lines. The first 300 ms are spent in its line 152,
// the next 100 in its line 12, and the last 20 in "bare", which has no debug information.
func (l *lab) longFunctionRecording() {
	var code strings.Builder
	code.WriteString("volatile int n; void bare(void);\nvoid work(void) {\n")
	for line := 3; line < 200; line++ {
		fmt.Fprintf(&code, "  n = %d; __asm__(\".globl at%d; at%d: nop\");\n", line, line, line)
	}
	code.WriteString("}\nint main(void) { work(); bare(); return 0; }\n")
	l.write("long.c", code.String())
	l.write("bare.c", "void bare(void) {}\n")
	l.sh("gcc -O0 -c bare.c; gcc -O0 -g long.c bare.o -o labelled; objcopy -w -N 'at[0-9]*' labelled app")
	labels := testenv.Load(l, l.path("labelled"))
	p := testenv.Load(l, l.path("app"))
	r := perftest.New()
	r.BuildIDs[p.Path] = p.ID
	r.Mmap(0, 1, p.Start, p.Size, p.Offset, p.Path)
	r.Comm(0, 1, 1, "first")
	r.Comm(0, 1, 2, "second")
	add := func(tid int32, leaf uint64, from, to int64) {
		for i := from; i < to; i++ {
			chain := []uint64{leaf, p.At("main") + 5}
			r.Add(perftest.Sample{Time: 1e9 + i*1e6, Period: 1, PID: 1, TID: tid, Chain: chain})
		}
	}
	add(1, labels.At("at152"), 0, 300)
	add(2, labels.At("at12"), 300, 400)
	add(1, p.At("bare"), 400, 420)
	testenv.Write(l, l.path("perf.data"), r.File())
}

// chooseOutermost opens the side panel on the first frame of the flame graph.
func (t *tab) chooseOutermost() {
	x, y := t.at("#flame canvas", 0.1, 9)
	t.run(fmt.Sprintf(`document.querySelector("#flame canvas").dispatchEvent(
		new MouseEvent("click", {shiftKey: true, clientX: %f, clientY: %f}))`, x, y))
}

// marksInView waits until a marked row of a list has a text and can be seen.
func (t *tab) marksInView(list, text string) {
	t.Helper()
	t.await(fmt.Sprintf(`%s && [...document.querySelectorAll("%s tr.on")].some((row) => {
		const box = row.getBoundingClientRect(), all = row.closest("%[2]s").getBoundingClientRect();
		return row.textContent.includes(%q) && box.top >= all.top && box.bottom <= all.bottom })`, settled, list, text))
}

func (t *tab) focusRowOf(list string) {
	t.await(settled)
	t.run(fmt.Sprintf(`document.querySelector('%s tr[tabindex="0"]').focus()`, list))
}

func TestTheSidePanelLinksCallsSourceAndInstructions(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.longFunctionRecording()
	v := l.viewFinal()
	v.chooseOutermost()
	v.shows("Total 420 cycles 100.00% · Self none")

	v.focusRowOf("#callees")
	v.do(chromedp.KeyEvent(kb.Enter))
	v.shows("Total 400 cycles 95.24%")
	v.marksInView("#source", "n = 152;")

	v.focusRowOf("#source")
	v.do(chromedp.KeyEvent(kb.ArrowUp + kb.Enter))
	v.marksInView("#instructions", "$0x97") // 151
	v.focusRowOf("#instructions")
	v.do(chromedp.KeyEvent(kb.End + kb.Home + kb.PageDown + kb.Enter))
	v.await(`document.querySelector("#instructions tr.on .line").textContent ===
		document.querySelector("#source tr.on .line").textContent`)
	v.await(`Number(document.querySelector("#source tr.on .line").textContent) < 12`)
	v.do(chromedp.KeyEvent("m"))
	v.shows("Focus on this function")
	v.do(chromedp.KeyEvent(kb.Escape))

	v.run(`document.getElementById("side-close").click()`)
	v.await(`document.getElementById("side").hidden`)
	v.run("history.back()")
	v.shows("Instructions of work: 400 cycles")
	v.run(`location.hash += "&from=299500000&to=500000000"`)
	v.shows("Instructions of work: 100 cycles", "Total 100 cycles 83.33%")
	v.run(`location.hash += "&tab=quality"`)
	v.shows("Modules", "Total 100 cycles")
}

func TestTheSidePanelOpensAtTheHottestLineOfTheSelection(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.longFunctionRecording()
	v := l.viewFinal()
	v.run(`location.hash = "tab=bottomup&from=299500000&to=500000000"`)
	v.shows("120 cycles selected")
	v.chooseOutermost()
	v.focusRowOf("#callers")
	v.do(chromedp.KeyEvent(kb.Enter))
	v.shows("Total 120 cycles")
	v.focusRowOf("#callees")
	v.do(chromedp.KeyEvent(kb.Enter))
	v.marksInView("#source", "n = 12;")
	v.run(`document.getElementById("clear").click()`)
	v.marksInView("#source", "n = 152;")

	width := v.run(`document.getElementById("side").offsetWidth`)
	v.run(`document.getElementById("side-edge").focus()`)
	v.do(chromedp.KeyEvent(kb.ArrowLeft))
	v.await(`document.getElementById("side").offsetWidth > ` + width)

	v.focusRowOf("#callers")
	v.do(chromedp.KeyEvent(kb.Enter))
	v.shows("Total 420 cycles")
	v.focusRowOf("#callees")
	v.do(chromedp.KeyEvent(kb.ArrowDown + kb.Enter))
	v.shows("There are no source lines for this function", "Instructions of bare: 20 cycles")
	l.sh("rm app labelled")
	v.run(`location.hash += "&from=1&to=500000000"`)
	v.shows("No instructions are shown", "Sampled addresses of bare")
	v.do(chromedp.KeyEvent(kb.Escape))
	v.await(`document.getElementById("side").hidden && location.hash.includes("from=1")`)
}

func TestAComparisonInTheViewerGivesRatiosPerRun(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("before1.data", 900)
	l.knownRecording("before2.data", 900)
	l.knownRecording("after.data", 1900)
	v := l.view("diff --view --before before1.data before2.data --after after.data")
	const whole = "1,000 cycles before, 2,000 cycles after: 2.00×"
	v.shows("Per run: " + whole + ", a real change.")
	v.hover("#flame canvas", 0.5, 27)
	v.shows("900 cycles before, 1,900 cycles after: 2.11×", "All calls of this function: 2.11×, a real change")
	v.awaitColour(red, 9) // though all runs together cost the same on both sides
	v.chooseOutermost()
	v.shows("Total per run: " + whole)
	v.focusRowOf("#callees")
	v.do(chromedp.KeyEvent(kb.ArrowDown + kb.Enter))
	v.shows("Self per run: 100 cycles before, 100 cycles after: 1.00×, within the noise")
	v.await(`document.getElementById("colour").hidden`)
	v.do(chromedp.KeyEvent("b"))
	v.shows("the call tree add up 2 runs.", "Sum of 2 runs: Total")
}

func TestTheViewerCallsNoFunctionGoneThatMerelyWentUnsampled(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("before.data", 1)
	l.knownRecording("after.data", 0)
	v := l.view("diff --view before.data after.data")
	v.shows("101 cycles before, 100 cycles after: 0.99×, within the noise.")
	if bar := v.run(`document.getElementById("change").textContent`); strings.Contains(bar, "gone") {
		t.Errorf("a function that had one sample is called gone: %s", bar)
	}
}

func TestQualityIsOfTheChosenEventAndGroupsModules(t *testing.T) {
	l := newLab(t, "chromium")
	r := perftest.New()
	r.Events = []string{"cycles", "misses"}
	r.Comm(0, 1, 1, "app")
	const modules, size = 30, 0x10000
	for i := range modules {
		start := uint64(i+1) * size
		r.Mmap(0, 1, start, size, 0, fmt.Sprintf("/missing/lib%d.so", i))
		r.Add(perftest.Sample{Time: 1e9 + int64(i), Period: i + 1, PID: 1, TID: 1, Chain: []uint64{start + 8}})
	}
	for i := range int64(2) {
		r.Add(perftest.Sample{Time: 2e9 + i, Event: 1, Period: 1, PID: 1, TID: 1, Chain: []uint64{5*size + 8}})
	}
	testenv.Write(l, l.path("perf.data"), r.File())
	v := l.viewFinal()
	v.do(chromedp.KeyEvent("4"))
	v.shows("of 30 stacks", "lib29.so, lib28.so, lib27.so and 27 more")
	if rows := v.run(`document.querySelectorAll("#quality table:last-child tr").length`); rows != "2" {
		t.Errorf("the modules take %s rows, want a heading and one group", rows)
	}
	v.run(`(e => { e.value = 1; e.dispatchEvent(new Event("change")) })(document.getElementById("event"))`)
	for _, id := range []string{"summary", "quality"} {
		v.await(fmt.Sprintf(`document.getElementById(%q).textContent.includes("of 2 stacks")`, id))
	}
	v.await(`document.querySelector("#quality summary").textContent.startsWith("lib4.so")`)
}
