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

// stackSamples are some samples of a thread. The stack has names with semicolons between them, outermost first.
type stackSamples struct {
	tid   int32
	stack string
	count int
}

// recordStacks writes a recording of functions in stacks.c, in which each sample stands for a millisecond.
func (l *lab) recordStacks(file string, all ...stackSamples) {
	var source strings.Builder
	isDefined := map[string]bool{"main": true}
	source.WriteString("int main(void) { return 0; }\n")
	for _, some := range all {
		for name := range strings.SplitSeq(some.stack, ";") {
			if !isDefined[name] {
				fmt.Fprintf(&source, "void %s(void) {}\n", name)
			}
			isDefined[name] = true
		}
	}
	l.write("stacks.c", source.String())
	l.sh("gcc -O0 -g stacks.c -o %s.app", file)
	program := testenv.Load(l, l.path(file+".app"))
	r := perftest.New()
	const softwareEvent = 1 // the first of which is the clock
	r.Events = []string{"cpu-clock"}
	r.Type = softwareEvent
	r.Period = 1e6
	r.BuildIDs[program.Path] = program.ID
	r.Mmap(0, 1, program.Start, program.Size, program.Offset, program.Path)
	now := int64(1e9)
	for _, some := range all {
		var chain []uint64
		for name := range strings.SplitSeq(some.stack, ";") {
			chain = append([]uint64{program.At(name) + 1}, chain...)
		}
		for range some.count {
			now += 1e6
			r.Add(perftest.Sample{Time: now, Period: 1e6, PID: 1, TID: some.tid, Chain: chain})
		}
	}
	testenv.Write(l, l.path(file), r.File())
}

// awaitText waits until the elements of a selector have the wanted texts, with commas between them.
func (t *tab) awaitText(selector, want string) {
	t.Helper()
	texts := fmt.Sprintf("[...document.querySelectorAll(%q)].map((e) => e.textContent).join()", selector)
	t.await(fmt.Sprintf("%s && %s === %q", settled, texts, want))
}

const (
	treeNames  = "#branches .label"
	treeCursor = `#branches table:focus [aria-selected="true"]`
	listCursor = `#list table:focus [aria-selected="true"]`
)

// awaitCursorInView waits until the row that the keys act on has a name and lies within its scroller, name and all.
func (t *tab) awaitCursorInView(cursor, name string) {
	t.Helper()
	t.awaitText(cursor+" .label", name)
	t.await(fmt.Sprintf(`((label) => {
		const box = label.getBoundingClientRect();
		return document.elementFromPoint(box.right - 2, box.top + box.height / 2) === label;
	})(document.querySelector(%q))`, cursor+" .label"))
}

func TestTheViewersCallTree(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.recordStacks("perf.data",
		stackSamples{1, "main;parse;scan", 50},
		stackSamples{1, "main;parse", 10},
		stackSamples{2, "main;draw;fill;blend", 30},
		stackSamples{2, "main;draw;scan", 10},
	)
	v := l.viewFinal()
	v.do(chromedp.KeyEvent("c"))
	v.awaitText(treeNames, "main,parse,scan,draw")
	v.do(chromedp.KeyEvent(kb.ArrowDown))
	v.awaitText(treeCursor+`[aria-level="2"][aria-expanded="true"][aria-setsize="2"] td`,
		"60 ms60.00%,10 ms10.00%,parse,stacks.c,perf.data.app")
	v.await(`document.querySelectorAll("#branches .own").length === 4`)

	v.do(chromedp.KeyEvent(kb.ArrowLeft + kb.End + "h")) // each key waits for the rows of the one before
	v.awaitText(treeNames, "main,parse,draw,fill,blend,scan")
	v.awaitText(treeCursor+" .label", "blend")
	v.do(chromedp.KeyEvent(kb.ArrowLeft + kb.Enter))
	v.awaitText("#branches .on .label", "fill")
	v.shows("void fill(void)")

	v.run(`location.hash = "tab=tree&threads=1"`)
	v.shows("40 ms selected")
	v.awaitText(treeNames, "main,draw,fill,blend,scan")
	v.awaitText(treeCursor+" .label", "fill")
	v.do(chromedp.KeyEvent(kb.Escape))
	v.awaitText(treeNames, "main,parse,draw,fill,blend,scan")
	v.click("#branches-row-2 .twisty", 8)
	v.awaitText(treeNames, "main,parse,draw")

	v.do(chromedp.KeyEvent("i"))
	v.awaitText(treeNames, "scan,parse,main,draw,blend,parse")
	v.awaitText("#branches-row-3 .cost", ",10 ms10.00%")
	v.awaitText("#branches-row-5 .cost", "60 ms60.00%,10 ms10.00%")

	v.run(`location.hash = "tab=tree&search=blend"`)
	v.shows("30.00% matches")
	v.awaitText(treeNames, "main,draw,fill,blend")
	v.awaitText(treeCursor+".match .label", "blend")
	v.do(chromedp.KeyEvent(kb.Escape))
	v.awaitText(treeNames, "main,parse,scan,draw,fill,blend,scan")
	v.do(chromedp.KeyEvent(kb.End + kb.ArrowLeft + "m"))
	v.shows("Focus on this function")
	v.do(chromedp.KeyEvent("f"))
	v.awaitText(treeNames, "draw,fill,blend,scan")
}

func TestTheViewersTablesAreDeepAndLong(t *testing.T) {
	const levels, siblings = 1000, 10_000
	l := newLab(t, "gcc", "chromium")
	stacks := []stackSamples{{1, "main;" + strings.Repeat("again;", levels-2) + "deepest", 5}}
	for i := range siblings {
		stacks = append(stacks, stackSamples{1, fmt.Sprintf("main;f%04d", i), 1})
	}
	l.recordStacks("perf.data", stacks...)
	v := l.viewFinal()
	v.do(chromedp.KeyEvent("c"))
	v.awaitCursorInView(treeCursor, "main")
	v.do(chromedp.KeyEvent("h"))
	v.awaitCursorInView(treeCursor+`[aria-level="1000"]`, "deepest")
	v.do(chromedp.KeyEvent(kb.End))
	v.awaitCursorInView(treeCursor, "f9999")
	v.await(`document.querySelectorAll("#branches tr").length < 200`)
	v.do(chromedp.KeyEvent(kb.ArrowLeft + kb.ArrowLeft))
	v.awaitText(treeNames, "main")

	const isAtTop = settled + ` && document.getElementById("list").scrollTop === 0`
	v.do(chromedp.KeyEvent("3"))
	v.awaitCursorInView(listCursor, "deepest")
	v.do(chromedp.KeyEvent(kb.End))
	v.awaitCursorInView(listCursor, "again")
	v.do(chromedp.KeyEvent("\t\t\r")) // to the second heading
	v.awaitText("#list [aria-sort] :focus", "Total")
	v.await(isAtTop)
	v.awaitText("#list-row-0 td", ",10 s100.00%,main,stacks.c,perf.data.app")
	v.run(`document.getElementById("list").scrollTop = 5000`)
	v.shows("f0230")
	v.run(`location.hash = "tab=functions&sort=total&search=stacks.c"`)
	v.await(isAtTop + ` && document.querySelector("#list table").ariaRowCount === "10004"`)
}

func TestTheViewerComparesFunctions(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.recordStacks("before.data",
		stackSamples{1, "main;steady", 440},
		stackSamples{1, "main;slower", 200},
		stackSamples{1, "main;removed", 300},
		stackSamples{1, "main;rare", 1},
	)
	l.recordStacks("perf.data", stackSamples{1, "main;steady", 440}, stackSamples{1, "main;slower", 1000})
	v := l.view("diff --view before.data perf.data")
	v.shows("stacks are complete")
	v.do(chromedp.KeyEvent("3"))
	v.awaitText("#list .label", "slower,removed,rare,steady")
	for row, want := range []string{
		"200 ms,1 s,+800 ms,5.0×,real",
		"300 ms,–,−300 ms,gone,real",
		"1 ms,–,−1 ms,–,within noise",
		"440 ms,440 ms,0,1.00×,within noise",
	} {
		v.awaitText(fmt.Sprintf("#list-row-%d td:nth-child(-n+5)", row), want)
	}
	v.click("#sort-before", 8)
	v.awaitText("#list .label", "steady,removed,slower,rare")
	v.click(`#forms [value="total"]`, 8)
	v.awaitText("#list .label", "slower,removed,main,rare,steady")
	v.click(`#forms [value="side"]`, 8)
	v.awaitText("#list .label", "slower,steady,main")
}

func TestTheCallTreeBesideTheSidePanel(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.recordStacks("perf.data", stackSamples{1, "main;" + strings.Repeat("again;", 20) + "deepest", 5})
	v := l.viewFinal()
	v.do(chromedp.KeyEvent("c"))
	v.awaitCursorInView(treeCursor, "main")
	v.await(`!document.getElementById("legend").textContent.includes("Click zooms")`)
	v.click("#branches-row-0 .label", 8)
	v.shows("int main(void)")
	v.await(`[...document.querySelectorAll("#branches .label")]
		.map((label) => label.getBoundingClientRect().left)
		.every((left, row, all) => row === 0 || left > all[row - 1])`)

	v.run(`location.hash += "&search=deepest&threads=0"`)
	v.shows("100.00% matches")
	v.do(chromedp.KeyEvent(kb.Escape))
	v.shows("5 ms selected", "int main(void)")
	v.do(chromedp.KeyEvent(kb.Escape))
	v.await(`document.getElementById("side").hidden`)
	v.shows("5 ms selected")
	v.do(chromedp.KeyEvent(kb.Escape))
	v.shows("5 ms in all")
}

func TestAFlameLabelThatDoesNotFitEndsInAnEllipsis(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.recordStacks("perf.data", stackSamples{1, "main;wide", 95}, stackSamples{1, "main;much_too_long_for_its_box", 5})
	v := l.viewFinal()
	v.run(`(() => {
		window.labels = [];
		document.querySelector("#flame canvas").getContext("2d").fillText = (text) => labels.push(text);
	})()`)
	v.do(chromedp.KeyEvent("t")) // to draw again
	v.await(`labels.includes("wide") && labels.some((label) => /^much\w*…$/.test(label))`)
}
