//go:build linux && amd64

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/stackloom/stackloom/internal/perftest"
	"github.com/stackloom/stackloom/internal/testenv"
)

// tangledRecording has random stacks of six functions, recursions among them, on three threads and of two events.
func (l *lab) tangledRecording(name string, seed uint64, samples int) {
	functions := []string{"alpha", "beta", "gamma_", "delta", "epsilon", "zeta"}
	var code strings.Builder
	for _, function := range functions {
		fmt.Fprintf(&code, "void %s(void) {}\n", function)
	}
	l.write("tangled.c", code.String()+"int main(void) { return 0; }\n")
	l.sh("gcc -O0 -g tangled.c -o tangled")
	p := testenv.Load(l, l.path("tangled"))
	r := perftest.New()
	r.Events = []string{"cycles", "misses"}
	r.BuildIDs[p.Path] = p.ID
	r.Mmap(0, 1, p.Start, p.Size, p.Offset, p.Path)
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range samples {
		var chain []uint64
		for range 1 + random.IntN(7) {
			chain = append(chain, p.At(functions[random.IntN(1+random.IntN(len(functions)))])+1)
		}
		r.Add(perftest.Sample{
			Time:   1e9 + int64(i)*1e6,
			Event:  i % 5 / 4,
			Period: 1 + random.IntN(3),
			PID:    1,
			TID:    1 + random.Int32N(3),
			Chain:  append(chain, p.At("main")+1),
		})
	}
	testenv.Write(l, l.path(name), r.File())
}

func (t *tab) openFile(name string) {
	t.Helper()
	t.do(chromedp.Navigate("file://" + t.path(name)))
	t.await(settled)
}

// awaited returns what a promise gives, as JSON.
func (t *tab) awaited(promise string) (value any) {
	t.Helper()
	t.run("(window.outcome = '', " + promise + ".catch(String).then((v) => window.outcome = JSON.stringify(v)))")
	t.await("window.outcome")
	if err := json.Unmarshal([]byte(t.run("window.outcome")), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// visit shows each state, and returns the questions that the page put to the server meanwhile.
func (t *tab) visit(states ...string) []string {
	t.run("performance.setResourceTimingBufferSize(1e4)")
	for _, state := range states {
		t.run(fmt.Sprintf("location.hash = new URLSearchParams(%q)", state))
		t.await(settled)
	}
	const asked = `performance.getEntriesByType("resource").flatMap((e) => e.name.split("/api/").slice(1)).join(" ")`
	return slices.Compact(slices.Sorted(slices.Values(strings.Fields(t.run(asked)))))
}

// statesToCompare has every tab under each kind of selection.
func (t *tab) statesToCompare() (states []string) {
	ids := t.awaited(`fetch("api/flame").then((r) => r.json()).then((p) => p.ids.map(String))`).([]any)
	tabs := strings.Fields(t.run(`[...document.querySelectorAll("[data-tab]:not([hidden])")].
		map((tab) => tab.dataset.tab).join(" ")`))
	for _, tab := range tabs {
		for _, rest := range []string{
			"",
			fmt.Sprintf("threads=0.2&sort=total&function=%s", ids[1]),
			fmt.Sprintf("event=1&search=ETA&function=%s&sort=ratio", ids[2]),
			fmt.Sprintf("path=%s.%s&search=tangled.c&threads=1&inverted=1", ids[0], ids[1]),
			fmt.Sprintf("side=before&path=%s.%s.%[1]s&function=%s&sort=before", ids[1], ids[2], ids[0]),
		} {
			states = append(states, "tab="+tab+"&"+rest)
		}
	}
	return states
}

// withoutExpectedDifferences leaves out of an answer what a file is meant to have otherwise.
func withoutExpectedDifferences(request string, answer any) any {
	question, _, _ := strings.Cut(request, "?")
	fields, _ := answer.(map[string]any)
	switch question {
	case "activity": // it is counted in other columns, so only the number of rows is the same
		rows, _ := answer.([]any)
		return len(rows)
	case "progress":
		return nil
	case "trail":
		delete(fields, "command")
		delete(fields, "leftOut")
	case "function":
		delete(fields, "files")
	}
	return answer
}

// expectSameAnswers asks the file all that the page asks the server, so that the two cannot drift apart.
func (t *tab) expectSameAnswers(file string) {
	requests := t.visit(t.statesToCompare()...)
	list, _ := json.Marshal(requests)
	served := t.awaited(fmt.Sprintf("Promise.all(%s.map((r) => fetch(`api/${r}`).then((r) => r.json())))", list))
	t.openFile(file)
	const answerAll = `import("page/offline.js").then((m) => Promise.all(%s.map((r) => m.answer(r).catch(String))))`
	stored := t.awaited(fmt.Sprintf(answerAll, list))
	if len(requests) < 30 {
		t.Errorf("the page asked only %q", requests)
	}
	for i, request := range requests {
		want := withoutExpectedDifferences(request, served.([]any)[i])
		got := withoutExpectedDifferences(request, stored.([]any)[i])
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\nthe file   %.900s\nthe server %.900s", request, fmt.Sprint(got), fmt.Sprint(want))
		}
	}
}

func TestAnExportedFileAnswersAsTheServerDoes(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.tangledRecording("perf.data", 1, 3000)
	l.sh("stackloom export -o profile.html")
	l.viewFinal().expectSameAnswers("profile.html")
}

func TestAnExportedComparisonAnswersAsTheServerDoes(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.tangledRecording("before.data", 1, 1000)
	l.tangledRecording("after.data", 2, 2000)
	l.sh("stackloom diff before.data after.data -o diff.html")
	v := l.view("diff --view before.data after.data")
	v.shows("stacks are complete")
	v.expectSameAnswers("diff.html")
	v.do(chromedp.KeyEvent("b"))
	v.shows("before.data", "cycles before", "cycles after", "×, a real change")
}

// expectLinesWithoutText is about the callee of knownRecording, which has 300 cycles in line 1.
func (t *tab) expectLinesWithoutText() {
	t.shows("known.c", "--with-source")
	const row = `document.querySelector('#source [data-place$="known.c:1"]')`
	t.await(row + `?.dataset.total === "300" && ` + row + `.checkVisibility()`)
	t.await(`!document.getElementById("side").innerText.includes("Instructions")`)
	const icons = `[...document.querySelectorAll("#tracks .charts i")]`
	t.await(icons + `.length && ` + icons + `.every((icon) => getComputedStyle(icon).visibility === "hidden")`)
}

func TestAnExportedFileStandsAlone(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("perf.data", 300)
	l.sh(`cp perf.data '<!--<script>.data'
		stackloom export "$PWD"/'<!--<script>.data' -o plain.html
		stackloom export "$PWD"/'<!--<script>.data' --format html | cmp - plain.html
		stackloom export --with-source -o source.html
		stackloom export --ignore "^cal" -o ignored.html
		rm app known.c *.data`)
	v := &tab{lab: l, ctx: l.browser()}
	v.openFile("plain.html")
	v.shows("400 cycles in all", hostileName)
	if title := v.run("document.title"); title != "<!--<script>.data – stackloom" {
		t.Errorf("the title is %q", title)
	}
	v.hover("main canvas", 0.9, 27)
	v.shows("<img src:x", "100 cycles")

	v.run(`location.hash = "threads=1&from=0&to=1000&transforms=own"`) // a file has no times and no transforms
	v.await(`document.body.dataset.shown === "#threads=1" && document.body.innerText.includes(" cycles selected")`)
	v.run(`location.hash = ""`)
	v.click("#timeline canvas", 10)
	v.do(chromedp.KeyEvent("w"))
	v.shows("An exported file cannot do this", "400 cycles in all")

	const callee = `import("page/offline.js").then((m) => m.answer("functions?search=callee")).
		then((t) => t.rows[0].id)`
	showCallee := fmt.Sprintf("location.hash = 'function=%.0f'", v.awaited(callee))
	v.run(showCallee)
	v.expectLinesWithoutText()
	const unpack = `sed -n 's/.*application.gzip">\([^<]*\).*/\1/p' %s | base64 -d | gunzip`
	if data := l.sh(unpack, "plain.html"); !strings.Contains(data, "callee") || strings.Contains(data, "as text") {
		t.Errorf("the file should hold names and no source: %s", data)
	}
	if data := l.sh(unpack, "ignored.html"); strings.Contains(data, "callee") {
		t.Errorf("the file holds what --ignore dropped: %s", data)
	}
	if asked := v.run(`performance.getEntriesByType("resource").map((entry) => entry.name)`); asked != "" {
		t.Errorf("the file asked for %s", asked)
	}

	v.openFile("source.html")
	v.run(showCallee)
	v.shows("/* <b>as text</b> */")
	v.openFile("ignored.html")
	v.shows("^cal", "100 cycles in all")
}
