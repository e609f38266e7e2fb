//go:build linux && amd64

package e2e

import (
	"strings"
	"testing"
)

func (t *tab) selectByAddress(state string) {
	t.run(`location.hash = "` + state + `"`)
	t.await(`document.body.dataset.shown === "#` + state + `"`)
}

func TestTheCopiedCommandHasTheSelection(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("perf.data", 300) // a sample each millisecond from 1 s on, the first 100 of them in thread 2
	v := l.view("view --tid 1,2 --time 1,1.35")
	v.shows("350 cycles in all", "stacks are complete")
	v.await(`document.getElementById("command").hidden`)

	v.selectByAddress("from=50000000&to=120000000&threads=1")
	v.shows("20 cycles selected", "Copy as command")
	if folded := v.foldedByCopiedCommand(); !strings.HasSuffix(folded, "busy;main;callee 20\n") {
		t.Errorf("the command gives %q", folded)
	}
	if command := v.run("copied"); !strings.HasSuffix(command, "perf.data --event cycles --time 1.05,1.12 --tid 1") {
		t.Errorf("copied %q", command)
	}

	v.selectByAddress("from=300000000&to=900000000")
	if folded := v.foldedByCopiedCommand(); folded != "busy;main;callee 50\n" {
		t.Errorf("beyond the viewer's own --time, the command gives %q", folded)
	}
}

func TestTheCopiedComparisonLacksTheSelection(t *testing.T) {
	l := newLab(t, "gcc", "chromium")
	l.knownRecording("perf.data", 300)
	v := l.view("diff --view perf.data perf.data")
	v.shows("stacks are complete")
	v.selectByAddress("from=50000000&to=120000000&threads=0")
	command := v.copiedBy(func() { v.click("#command", 8) })
	if strings.Contains(command, "--time") || strings.Contains(command, "--tid") {
		t.Errorf("copied %q", command)
	}
	v.shows("without the selection")
}
