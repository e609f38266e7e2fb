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

// A timedScript adds samples to a recording, one in each millisecond.
type timedScript struct{ *perftest.Recording }

func newTimedScript() timedScript {
	r := perftest.New()
	r.Events = []string{"cpu-clock"}
	r.Type = 1 // of software events, of which the first is the clock
	return timedScript{r}
}

// runs takes times in milliseconds.
func (s timedScript) runs(pid, tid int32, from, to int64, chain ...uint64) {
	for ms := from; ms < to; ms++ {
		s.Add(perftest.Sample{Time: 1e9 + ms*1e6, Period: 1e6, PID: pid, TID: tid, Chain: chain})
	}
}

func (l *lab) timelineProgram(script timedScript) (main, step, idle uint64) {
	l.write("app.c", "void step(void) {}\nvoid idle(void) {}\nint main(void) { return 0; }\n")
	l.sh("gcc -O0 -g app.c -o app")
	p := testenv.Load(l, l.path("app"))
	script.BuildIDs[p.Path] = p.ID
	script.Mmap(0, 1, p.Start, p.Size, p.Offset, p.Path)
	return p.At("main") + 1, p.At("step"), p.At("idle")
}

// awaitRows takes each row as its level, name and time.
func (t *tab) awaitRows(rows ...string) {
	t.Helper()
	const shown = `[...document.getElementById("tracks").children].map((row) =>
		[row.ariaLevel, row.querySelector("span").textContent, row.querySelector("data").textContent].join(" "))`
	t.await(fmt.Sprintf("%s && %s.join() === %q", settled, shown, strings.Join(rows, ",")))
}

// timelinePixel is an expression for the colour at a share of the timeline's width and some pixels down.
func timelinePixel(across float64, down int) string {
	const pixel = `(c => c.getContext("2d").getImageData(c.width * %g, %d, 1, 1).data.join())`
	return fmt.Sprintf(pixel+`(document.querySelector("#timeline canvas"))`, across, down)
}

// awaitOrigin expects activity in the colour that the legend has at an index.
func (t *tab) awaitOrigin(index int, across float64, down int) {
	t.Helper()
	key := fmt.Sprintf(`getComputedStyle(document.getElementById("origins").children[%d], "::before")`, index)
	t.await(fmt.Sprintf(`%s === %s.backgroundColor.match(/\d+/g).join() + ",255"`, timelinePixel(across, down), key))
}

func TestTheTimelineIsATreeOfProcesses(t *testing.T) {
	const kernel, library = 0xffffffff81000000, 0x7f0000000000
	l := newLab(t, "gcc", "chromium")
	s := newTimedScript()
	main, step, _ := l.timelineProgram(s)
	s.Mmap(0, -1, kernel, 0x1000, kernel, "[kernel.kallsyms]_text")
	s.Mmap(0, 1, library, 0x1000, 0, "/usr/lib/libabsent.so")
	s.Comm(0, 1, 1, "make")
	s.Fork(1, 2, 2, 1)
	s.Comm(2, 2, 2, "sh")
	s.Fork(3, 3, 3, 2)
	s.Comm(4, 3, 3, "linker")
	s.Fork(5, 3, 4, 3)
	s.Comm(6, 3, 4, "worker")
	s.Fork(7, 5, 5, 1)
	s.Comm(8, 5, 5, "lone")
	s.runs(1, 1, 0, 100, step, main)
	s.runs(1, 1, 100, 200, library, main)
	s.runs(1, 1, 200, 300, perftest.Kernel, kernel)
	s.runs(3, 3, 0, 20, step, main)
	s.runs(3, 4, 0, 50, step, main)
	s.runs(5, 5, 0, 30, step, main)
	testenv.Write(t, l.path("perf.data"), s.File())

	v := l.viewFinal()
	all := []string{"1 make 300 ms", "2 sh 70 ms", "3 linker 70 ms", "4 worker 50 ms", "4 linker 20 ms", "2 lone 30 ms"}
	v.awaitRows(all...)
	v.await(`document.querySelector("#tracks > :last-child").matches(".process")`)
	for origin, across := range []float64{0.15, 0.5, 0.85} {
		v.awaitOrigin(origin, across, 40)
	}

	v.run(`document.getElementById("tracks").focus()`)
	v.do(chromedp.KeyEvent(kb.Home + kb.ArrowDown + kb.ArrowLeft))
	v.awaitRows("1 make 300 ms", "2 sh 70 ms", "2 lone 30 ms")
	v.do(chromedp.KeyEvent(kb.Enter))
	v.shows("70 ms selected", "2 threads: worker, linker")
	v.click("#tracks > :first-child b", 10)
	v.awaitRows("1 make 400 ms")

	v.click("#find-track", 8)
	v.do(chromedp.KeyEvent("WORK "))
	v.awaitRows(all[:4]...)
	v.do(chromedp.KeyEvent(kb.Enter))
	v.shows("50 ms selected", "worker (4)", "1 found")
	v.click("#find-track", 8)
	v.do(chromedp.KeyEvent(kb.Escape))
	v.awaitRows("1 make 400 ms")
	v.click("#fold-all", 8)
	v.awaitRows(all...)
}

func TestTheTimelineRevealsASelectedThreadAmongMany(t *testing.T) {
	const processes = 10_000
	l := newLab(t, "chromium")
	s := newTimedScript()
	for pid := int32(2); pid <= processes; pid++ {
		s.Fork(int(pid), pid, pid, 1)
		s.Comm(int(pid), pid, pid, fmt.Sprint("job", pid))
	}
	for pid := int32(2); pid <= processes; pid++ {
		s.runs(pid, pid, int64(pid), int64(pid)+1, 0x1000)
	}
	testenv.Write(t, l.path("perf.data"), s.File())
	v := l.viewFinal()
	v.shows("10,000 processes")
	v.run(`document.getElementById("tracks").focus()`)
	v.do(chromedp.KeyEvent(kb.End + kb.ArrowUp + kb.Enter))
	v.shows("1 ms selected")
	v.do(chromedp.Reload())
	v.shows("job9999 (9999)")
	v.await(`document.querySelector("#tracks .on span")?.textContent === "job9999"`)
	v.await(`document.getElementById("tracks").children.length < 100`)
}

func TestAFlameChartTellsTheTimeOfACallAtAnyZoom(t *testing.T) {
	const timeline, inMain, inCallee = "#timeline canvas", 3*24 + 9, 3*24 + 27 // below the ruler and two rows
	l := newLab(t, "gcc", "chromium")
	s := newTimedScript()
	main, step, idle := l.timelineProgram(s)
	s.runs(1, 1, 0, 1000, idle, main)
	s.runs(1, 1, 1000, 1062, step, main)
	s.runs(1, 1, 1062, 4000, idle, main)
	for burst := range int64(231) {
		s.runs(1, 2, 1000+4*burst, 1001+4*burst, step, main)
	}
	testenv.Write(t, l.path("perf.data"), s.File())
	v := l.viewFinal()
	v.click("#tracks > :nth-child(3) i", 10)
	v.hover(timeline, 0.35, inMain+24)
	v.awaitTip("about 231 ms in 231 stretches")

	v.click("#tracks > :nth-child(2) i", 10)
	const inStep = 1031.0 / 4000
	for range 5 { // which ends well inside the call, if the zoom follows the pointer
		v.hover(timeline, inStep, inCallee)
		v.awaitTip("step\n")
		v.awaitTip("about 62 ms")
		v.do(chromedp.KeyEvent("wwww"))
	}
	v.hover(timeline, 0.9, inMain)
	v.awaitTip("about 4 s")

	v.run(`location.hash = "#open=0"`)
	from, y := v.at(timeline, 0.5, 10)
	const pen = `document.querySelector("#timeline canvas").getContext("2d")`
	const rulerInk = pen + `.getImageData(0, 0, 300, 22).data.join()`
	v.run("window.ruler = " + rulerInk)
	v.do(
		chromedp.MouseEvent("mousePressed", from, y, chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseMoved", from+100, y),
		chromedp.MouseEvent("mouseReleased", from+100, y, chromedp.ButtonLeft),
	)
	v.shows(" selected")
	v.await("window.ruler === " + rulerInk)
	v.click(timeline, inCallee)
	v.shows("void idle(void)")
	v.await(`location.hash.includes("from=")`)
	x, y := v.at(timeline, inStep, inCallee)
	v.do(chromedp.MouseClickXY(x, y, chromedp.ButtonRight))
	v.await(`document.querySelector("#menu:not([hidden]) p")?.textContent === "step"`)
}
