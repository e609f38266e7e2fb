//go:build linux && amd64

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/stackloom/stackloom/internal/testenv"
)

const oddFunction, oddThread = "odd <fn>; 'é'", `a b;<"ü">`

func recordOddNames(t *testing.T, tools ...string) *lab {
	l := newPerfLab(t, tools...)
	l.sh(`mkdir 'my "dir"; é'; gcc -O2 -g names.c -o 'my "dir"; é/my app'; objcopy --strip-debug 'my "dir"; é/my app'`)
	l.record(`'./my "dir"; é/my app'`)
	return l
}

func TestOddNamesStayText(t *testing.T) {
	l := recordOddNames(t)
	l.sh("%s -o own.data ./my*/my*", ownRecord)
	for _, name := range []string{"perf.data", "own.data"} {
		l.expect(l.stacks(name), `odd[^;]*$`, `^a b:<"ü">;_start;.*;main;odd <fn>: 'é'$`)
	}
	if m := l.report("").module("my app"); !strings.HasSuffix(m.Path, `/my "dir"; é/my app`) || m.Status != "loaded" {
		t.Errorf("the module is %+v", m)
	}
	l.sh("stackloom export -o out.pprof")
	top := l.sh("go tool pprof -top -sample_index=samples out.pprof; go tool pprof -tags out.pprof 2>&1")
	for _, want := range []string{fmt.Sprintf("of %d total", l.report("").Samples), oddFunction, oddThread} {
		if !strings.Contains(top, want) {
			t.Errorf("go tool pprof does not show %q:\n%s", want, top)
		}
	}
}

// inSpeedscope returns the text of speedscope's table of functions for a file.
func (l *lab) inSpeedscope(name string) string {
	page := testenv.Path("tools/node_modules/speedscope/dist/release/index.html")
	if _, err := os.Stat(page); err != nil {
		testenv.Lacks(l, "needs npm ci in tools: %v", err)
	}
	ctx := l.browser()
	err := chromedp.Do(ctx,
		chromedp.EmulateViewport(1400, 12000), // the table has only the rows that fit the window
		chromedp.Navigate("file://"+page+"#view=sandwich"),
		chromedp.SetUploadFiles(chromedp.CSS("input[type=file]"), []string{l.path(name)}),
	)
	if err != nil {
		l.Fatal(err)
	}
	const textOnceLoaded = `document.querySelector("table") && document.body.innerText.includes("%") &&
		document.body.innerText`
	text, err := chromedp.Run(ctx, chromedp.Poll[string](textOnceLoaded))
	if err != nil {
		l.Fatal(err)
	}
	return text
}

func TestSpeedscopeReadsScript(t *testing.T) {
	l := recordOddNames(t, "chromium")
	l.sh("stackloom script --comm '%s' -o out.txt", oddThread)
	shown := l.inSpeedscope("out.txt")
	for _, want := range []string{oddFunction, "main", "_start"} {
		if !strings.Contains(shown, want) {
			t.Errorf("speedscope does not show %q:\n%s", want, shown)
		}
	}
}
