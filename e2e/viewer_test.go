//go:build linux && amd64

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

const hostileName = `<img src=x onerror="document.title='run'">]]>&`

// knownRecording has 100 samples of a hostile name on one thread, and then some in main and its callee on another.
func (l *lab) knownRecording(name string, inMain int) {
	l.write("known.c", "void callee(void) {} /* <b>as text</b> */\n"+
		"void odd(void) {}\n"+
		"int main(void) { return 0; }\n")
	l.write("name", hostileName)
	l.sh(`gcc -O0 -g known.c -o app; objcopy --redefine-sym "odd=$(cat name | tr = :)" app`)
	p := testenv.Load(l, l.path("app"))
	r := perftest.New()
	r.Events = []string{"cycles", "misses"}
	r.BuildIDs[p.Path] = p.ID
	r.Mmap(0, 1, p.Start, p.Size, p.Offset, p.Path)
	r.Comm(0, 1, 1, "busy")
	r.Comm(0, 1, 2, hostileName)
	odd := p.At(strings.ReplaceAll(hostileName, "=", ":"))
	for i := range int64(100 + inMain) {
		tid, leaf := int32(1), p.At("callee")
		if i < 100 {
			tid, leaf = 2, odd
		}
		r.Add(perftest.Sample{Time: 1e9 + i*1e6, Period: 1, PID: 1, TID: tid, Chain: []uint64{leaf, p.At("main") + 1}})
	}
	r.Add(perftest.Sample{Time: 1e9, Event: 1, Period: 7, PID: 1, TID: 1, Chain: []uint64{odd}})
	const recordLost = 2
	r.Side(recordLost, 0, 1_100_000_000, 1, 5)
	testenv.Write(l, l.path(name), r.File())
}

func TestTheViewer(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("perf.data", 300)
	const flame, timeline = "main canvas", "#timeline canvas"
	v := l.viewFinal()
	v.shows("400 cycles in all", hostileName, "lost samples")
	v.hover(flame, 0.9, 27)
	v.shows("<img src:x", "100 cycles (25.00%)")

	v.click(flame, 27)
	v.shows("Clear selection")
	v.hover(flame, 0.9, 27)
	v.shows("callee", "300 cycles (75.00%)")
	v.run("history.back()")
	v.await(`!location.hash && document.getElementById("clear").hidden`)

	v.click("#tracks > :nth-child(3)", 10)
	v.shows("100 cycles selected")
	v.do(chromedp.KeyEvent("\x1b"))
	from, y := v.at(timeline, 0.5, 10)
	to, _ := v.at(timeline, 0.75, 10)
	v.do(
		chromedp.MouseEvent("mousePressed", from, y, chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseMoved", to, y),
		chromedp.MouseEvent("mouseReleased", to, y, chromedp.ButtonLeft),
	)
	v.await(`/^(99|100|101) cycles selected/.test(document.getElementById("status").textContent)`)
	v.do(chromedp.KeyEvent("z"))
	v.click("#tracks > :nth-child(2) i", 8)
	v.hover(timeline, 0.1, 3*24+27) // below the ruler, the process and the thread
	v.shows("callee\napp · native · own code · known.c\nabout 300 ms")

	v.do(chromedp.KeyEvent("\x1b/\bCALLEE")) // chromedp types the slash even though the page takes it
	v.shows("75.00% matches")
	v.do(chromedp.KeyEvent("\x1b2"))
	v.shows("400 cycles in all")
	v.hover(flame, 0.1, 9)
	v.shows("callee\napp · native · own code · known.c\n300")
	v.do(chromedp.KeyEvent("3"))
	v.await(settled)
	v.click("#list tr:nth-child(2)", 8)
	v.shows("Called by", "void callee(void) {} /* <b>as text</b> */")
	v.do(chromedp.KeyEvent("4t"))
	v.shows("lost 5 records", "loaded")
	v.await(`document.documentElement.style.colorScheme === "dark"`)
	v.do(chromedp.KeyEvent("1"))
	v.run(`(e => { e.value = 1; e.onchange() })(document.getElementById("event"))`)
	v.shows("7 misses in all")
	v.await(`!document.querySelector("img") && document.title !== "run"`)
}

func TestTheViewerDropsAnswersThatAreOutOfDate(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("perf.data", 300)
	v := l.viewFinal()
	v.run("window.seen = []")
	v.run("window.realFetch = fetch")
	v.run(`fetch = (path) => path === "api/progress" ? realFetch(path)
		: new Promise((go) => window.release = go).then(() => realFetch(path))`)
	v.run(`new MutationObserver((changes) => {
		for (const change of changes) for (const node of change.addedNodes) seen.push(node.data);
	}).observe(document.getElementById("status"), {childList: true})`)
	v.click("#tracks > :nth-child(3)", 10)
	v.await("window.release")
	v.run(`fetch = realFetch, document.querySelector("#tracks > :nth-child(2)").click()`)
	v.run("release()")
	v.shows("300 cycles selected")
	if seen := v.run("[...new Set(seen)]"); seen != "300 cycles selected" {
		t.Errorf("the page showed %q", seen)
	}
}

func TestTheViewerOutlastsALongGesture(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("perf.data", 300)
	v := l.viewFinal()
	// Browsers ignore a page that writes its address too often, though not under chromedp's flags.
	writes := v.run(`(() => {
		let writes = 0;
		for (const how of ["pushState", "replaceState"]) {
			history[how] = (...args) => {
				writes++;
				History.prototype[how].apply(history, args);
			};
		}
		for (const key of "w" + "ad".repeat(200)) document.dispatchEvent(new KeyboardEvent("keydown", {key}));
		return writes;
	})()`)
	if writes != "1" {
		t.Errorf("the address was written %s times during the gesture, want 1", writes)
	}
	v.shows("Clear selection")
	v.run("history.back()")
	v.await(settled + " && !location.hash")
}

func TestTheViewerScrollsThroughManyThreadsAndADeepStack(t *testing.T) {
	const threads, depth = 3000, 500
	l := newLab(t, "chromium")
	r := perftest.New()
	for tid := range int32(threads) {
		r.Comm(0, tid+1, tid+1, fmt.Sprint("thread", tid+1))
		chain := []uint64{0x1800}
		if tid+1 == threads {
			r.Mmap(0, threads, 0x1000, 0x1000, 0, l.path("absent"))
			chain = slices.Repeat(chain, depth)
		}
		r.Add(perftest.Sample{Time: 1e9 + int64(tid)*1e6, Period: 1, PID: tid + 1, TID: tid + 1, Chain: chain})
	}
	testenv.Write(t, l.path("perf.data"), r.File())
	v := l.viewFinal()
	v.run(`document.getElementById("timeline").scrollTop = 1e9`)
	v.shows("thread3000")
	v.await(`document.getElementById("tracks").children.length < 100`)
	v.click("#tracks > :last-child", 10)
	v.shows("1 cycles selected")
	v.await(fmt.Sprintf(`document.getElementById("flame").scrollHeight >= %d`, depth*18))
	// The event itself comes a frame later.
	v.run(`(f => { f.scrollTop = 1e9; f.onscroll() })(document.getElementById("flame"))`)
	v.hover("#flame canvas", 0.5, 200)
	v.shows("1 cycles (100.00%)")
}

func TestTheViewerShowsWhatVanished(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("before.data", 300)
	l.knownRecording("perf.data", 0)
	l.sh("touch -d tomorrow known.c")
	v := l.view("diff --view before.data perf.data")
	v.shows("400 cycles before, 100 cycles after: 0.25×", "75.00% of the cost before was in functions that are gone")
	v.do(chromedp.KeyEvent("b"))
	v.shows("before.data", "400 cycles in all")
	v.hover("main canvas", 0.1, 27)
	v.shows("callee", "300 cycles before, no samples after")
	v.awaitColour(blue, 27)
	v.do(chromedp.KeyEvent("3"))
	v.await(settled)
	v.click("#list tr:nth-child(2)", 8)
	v.shows("The file is newer than the binary")
}

func TestTheViewerOnADiffAndTheSVG(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("before.data", 50)
	l.knownRecording("perf.data", 300)
	v := l.view("diff --view before.data perf.data")
	v.shows("Red grew")
	v.hover("main canvas", 0.1, 27)
	v.shows("300 cycles (75.00%)\nPer run: 50 cycles before, 300 cycles after: 6.0×")
	v.awaitColour(red, 27)
	v.click("#tracks > :nth-child(2)", 10)
	v.shows("300 cycles selected")
	v.awaitColour(red, 27)
	v.do(chromedp.KeyEvent("2"))
	v.await(`document.querySelector("[data-tab].on").dataset.tab === "bottomup"`)
	v.shows("300 cycles selected")
	v.awaitColour(red, 9)

	l.sh("stackloom export -o flame.svg")
	v.do(chromedp.Navigate("file://" + l.path("flame.svg")))
	const odd = `[...document.querySelectorAll(".frame")].find(f => f.textContent.includes("<img src:x"))`
	v.await(odd + `.getAttribute("width") === "25.00000%"`)
	v.run(odd + `.dispatchEvent(new Event("click"))`)
	v.await(odd + `.getAttribute("width") === "100%"`)
}
