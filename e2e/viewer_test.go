//go:build linux && amd64

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

const hostileName = `<img src=x onerror="document.title='run'">]]>&`

// A tab is a browser on a running viewer.
type tab struct {
	*lab
	ctx context.Context
}

func (l *lab) view(args string, environment ...string) *tab {
	command := l.command("exec stackloom " + args + " --no-open")
	command.Env = append(command.Env, environment...)
	out, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		l.Fatal(err)
	}
	l.Cleanup(func() { _ = command.Wait() })
	address, _ := bufio.NewReader(out).ReadString('\n')
	t := &tab{l, l.browser()}
	t.do(chromedp.Navigate(strings.TrimSpace(address)))
	return t
}

func (t *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(t.ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

func (t *tab) run(script string) string {
	t.Helper()
	result, err := chromedp.Run(t.ctx, chromedp.Evaluate[string]("String("+script+")"))
	if err != nil {
		t.Fatalf("%s: %v", script, err)
	}
	return result
}

func (t *tab) await(condition string) {
	t.Helper()
	if _, err := chromedp.Run(t.ctx, chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingTimeout(2*time.Minute))); err != nil {
		t.Fatalf("%s: %v\n%s", condition, err, t.run("location.hash + document.body.innerText"))
	}
}

// settled holds once the page has painted the state in its address.
const settled = "document.body.dataset.shown === location.hash"

func (t *tab) shows(texts ...string) {
	t.Helper()
	for _, text := range texts {
		t.await(fmt.Sprintf("%s && document.body.innerText.includes(%q)", settled, text))
	}
}

// at returns the point in an element at a share of its width and some pixels down.
func (t *tab) at(selector string, across, down float64) (x, y float64) {
	t.await(settled)
	_, _ = fmt.Sscan(t.run(fmt.Sprintf("(b => `${b.left + %f*b.width} ${b.top + %f}`)(document.querySelector(%q).getBoundingClientRect())", across, down, selector)), &x, &y)
	return x, y
}

// viewFinal waits for all names. On a busy machine the page first shows the profile without them, and their arrival ends a zoom.
func (l *lab) viewFinal() *tab {
	t := l.view("view")
	t.shows("stacks are complete")
	return t
}

func (t *tab) click(selector string, down float64) {
	t.do(chromedp.MouseClickXY(t.at(selector, 0.5, down)))
}

func (t *tab) hover(selector string, across, down float64) {
	x, y := t.at(selector, across, down)
	t.do(chromedp.MouseEvent("mouseMoved", x, y))
}

// knownRecording has 100 samples of a hostile name on one thread, and then some in main and its callee on another.
func (l *lab) knownRecording(name string, inMain int) {
	testenv.Write(l, l.path("known.c"), []byte("void callee(void) {} /* <b>as text</b> */\nvoid odd(void) {}\nint main(void) { return 0; }\n"))
	testenv.Write(l, l.path("name"), []byte(hostileName))
	l.sh(`gcc -O0 -g known.c -o app; objcopy --redefine-sym "odd=$(cat name | tr = :)" app`)
	p, r := testenv.Load(l, l.path("app")), perftest.New()
	r.Events, r.BuildIDs[p.Path] = []string{"cycles", "misses"}, p.ID
	r.Mmap(0, 1, p.Start, p.Size, p.Offset, p.Path)
	r.Comm(0, 1, 1, "busy")
	r.Comm(0, 1, 2, hostileName)
	odd := p.At(strings.ReplaceAll(hostileName, "=", ":"))
	for i := range int64(100 + inMain) {
		s := perftest.Sample{Time: 1e9 + i*1e6, Period: 1, PID: 1, TID: 1, Chain: []uint64{p.At("callee"), p.At("main") + 1}}
		if i < 100 {
			s.TID, s.Chain[0] = 2, odd
		}
		r.Add(s)
	}
	r.Add(perftest.Sample{Time: 1e9, Event: 1, Period: 7, PID: 1, TID: 1, Chain: []uint64{odd}})
	r.Side(2, 0, 1_100_000_000, 1, 5)
	testenv.Write(l, l.path(name), r.File())
}

func TestTheViewer(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("perf.data", 300)
	v, flame, timeline := l.viewFinal(), "main canvas", "#timeline canvas"
	v.shows("400 in all", hostileName, "lost samples")
	v.hover(flame, 0.9, 27)
	v.shows("<img src:x", "100 (25.00%)")

	v.click(flame, 27)
	v.shows("Clear selection")
	v.hover(flame, 0.9, 27)
	v.shows("callee", "300 (75.00%)")
	v.run("history.back()")
	v.await(`!location.hash && document.getElementById("clear").hidden`)

	v.click("#tracks > :nth-child(3)", 10)
	v.shows("100 selected")
	v.do(chromedp.KeyEvent("\x1b"))
	from, y := v.at(timeline, 0.5, 10)
	to, _ := v.at(timeline, 0.75, 10)
	v.do(chromedp.MouseEvent("mousePressed", from, y, chromedp.ButtonLeft), chromedp.MouseEvent("mouseMoved", to, y), chromedp.MouseEvent("mouseReleased", to, y, chromedp.ButtonLeft))
	v.await(`/^(99|100|101) selected/.test(document.getElementById("status").textContent)`)
	v.do(chromedp.KeyEvent("z"))
	v.click("#tracks > :nth-child(2) i", 8)
	v.hover(timeline, 0.1, 3*24+27) // below the ruler, the process and the thread
	v.shows("callee\napp · native\nabout 10")

	v.do(chromedp.KeyEvent("\x1b/\bCALLEE")) // chromedp types the slash even though the page takes it
	v.shows("75.00% matches")
	v.do(chromedp.KeyEvent("\x1b2"))
	v.shows("400 in all")
	v.hover(flame, 0.1, 9)
	v.shows("callee\napp · native\n300")
	v.do(chromedp.KeyEvent("3"))
	v.shows("Choose a function")
	v.click("#list tr:nth-child(2)", 8)
	v.shows("Called by", "void callee(void) {} /* <b>as text</b> */")
	v.do(chromedp.KeyEvent("4t"))
	v.shows("lost 5 records", "loaded")
	v.await(`document.documentElement.style.colorScheme === "dark"`)
	v.do(chromedp.KeyEvent("1"))
	v.run(`(e => { e.value = 1; e.onchange() })(document.getElementById("event"))`)
	v.shows("7 in all")
	v.await(`!document.querySelector("img") && document.title !== "run"`)
}

func TestTheViewerDropsAnswersThatAreOutOfDate(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("perf.data", 300)
	v := l.viewFinal()
	v.run(`window.seen = [], window.realFetch = fetch, fetch = (path) => new Promise((go) => window.release = go).then(() => realFetch(path))`)
	v.run(`new MutationObserver((changes) => seen.push(...changes.flatMap((c) => [...c.addedNodes].map((n) => n.data))))
		.observe(document.getElementById("status"), {childList: true})`)
	v.click("#tracks > :nth-child(3)", 10)
	v.await("window.release")
	v.run(`fetch = realFetch, document.querySelector("#tracks > :nth-child(2)").click()`)
	v.run("release()")
	v.shows("300 selected")
	if seen := v.run("[...new Set(seen)]"); seen != "300 selected" {
		t.Errorf("the page showed %q", seen)
	}
}

func TestTheViewerOutlastsALongGesture(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("perf.data", 300)
	v := l.viewFinal()
	// Browsers ignore a page that writes its address too often, though not under chromedp's flags.
	if writes := v.run(`(() => {
		let writes = 0;
		for (const how of ["pushState", "replaceState"]) history[how] = (...args) => (writes++, History.prototype[how].apply(history, args));
		for (const key of "w" + "ad".repeat(200)) document.dispatchEvent(new KeyboardEvent("keydown", {key}));
		return writes;
	})()`); writes != "1" {
		t.Errorf("the address was written %s times during the gesture, want 1", writes)
	}
	v.shows("Clear selection")
	v.run("history.back()")
	v.await(settled + " && !location.hash")
}

func TestTheViewerScrollsThroughManyThreadsAndADeepStack(t *testing.T) {
	const threads, depth = 3000, 500
	l, r := newLab(t, "chromium"), perftest.New()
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
	v.shows("1 selected")
	v.await(fmt.Sprintf(`document.getElementById("flame").scrollHeight >= %d`, depth*18))
	v.run(`(f => { f.scrollTop = 1e9; f.onscroll() })(document.getElementById("flame"))`) // the event itself comes a frame later
	v.hover("#flame canvas", 0.5, 200)
	v.shows("1 (100.00%)")
}

// awaitRed waits for the flame graph to be red, or else blue, some pixels down and a third of the way across.
func (t *tab) awaitRed(red bool, down int) {
	t.Helper()
	t.await(settled + fmt.Sprintf(` && (([r, , b]) => %t ? r > b + 60 : b > r + 60)(document.querySelector("main canvas").getContext("2d").getImageData(500, %d, 1, 1).data)`, red, down))
}

func TestTheViewerShowsWhatVanished(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("before.data", 300)
	l.knownRecording("perf.data", 0)
	l.sh("touch -d tomorrow known.c")
	v := l.view("diff --view before.data perf.data")
	v.shows("400 before, 100 after. 75.00% of the cost before was in functions that are gone")
	v.do(chromedp.KeyEvent("b"))
	v.shows("before.data", "400 in all")
	v.hover("main canvas", 0.1, 27)
	v.shows("callee", "300 before, none after")
	v.awaitRed(false, 27)
	v.do(chromedp.KeyEvent("3"))
	v.shows("Choose a function")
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
	v.shows("300 (75.00%)\nWhole recordings: 50 before, 300 after")
	v.awaitRed(true, 27)
	v.click("#tracks > :nth-child(2)", 10)
	v.shows("300 selected")
	v.awaitRed(true, 27)
	v.do(chromedp.KeyEvent("2"))
	v.await(`document.querySelector("[data-tab].on").dataset.tab === "bottomup"`)
	v.shows("300 selected")
	v.awaitRed(true, 9)

	l.sh("stackloom export -o flame.svg")
	v.do(chromedp.Navigate("file://" + l.path("flame.svg")))
	const odd = `[...document.querySelectorAll(".frame")].find(f => f.textContent.includes("<img src:x"))`
	v.await(odd + `.getAttribute("width") === "25.00000%"`)
	v.run(odd + `.dispatchEvent(new Event("click"))`)
	v.await(odd + `.getAttribute("width") === "100%"`)
}
