//go:build linux && amd64

package e2e

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/chromedp"
)

func (l *lab) browser() context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"),
		chromedp.WindowSize(1400, 900),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.WSURLReadTimeout(2*time.Minute),
	)
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	l.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	l.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	l.Cleanup(cancel)
	return ctx
}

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
	t := &tab{lab: l, ctx: l.browser()}
	t.do(chromedp.Navigate(strings.TrimSpace(address)))
	return t
}

// viewFinal waits for all names. On a busy machine the page first shows the profile without them.
func (l *lab) viewFinal() *tab {
	t := l.view("view")
	t.shows("stacks are complete")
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
	poll := chromedp.Poll[bool]("Boolean("+condition+")", chromedp.WithPollingTimeout(2*time.Minute))
	if _, err := chromedp.Run(t.ctx, poll); err != nil {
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
	var left, top, width float64
	box := fmt.Sprintf("document.querySelector(%q).getBoundingClientRect()", selector)
	_, _ = fmt.Sscan(t.run("(b => `${b.left} ${b.top} ${b.width}`)("+box+")"), &left, &top, &width)
	return left + across*width, top + down
}

func (t *tab) click(selector string, down float64) {
	t.do(chromedp.MouseClickXY(t.at(selector, 0.5, down)))
}

func (t *tab) hover(selector string, across, down float64) {
	x, y := t.at(selector, across, down)
	t.do(chromedp.MouseEvent("mouseMoved", x, y))
}

// A colour is a condition on the r and b of a pixel.
type colour string

const (
	red  colour = "r > b + 60"
	blue colour = "b > r + 60"
)

// awaitColour watches the flame graph some pixels down and a third of the way across.
func (t *tab) awaitColour(want colour, down int) {
	t.Helper()
	const canvas = `document.querySelector("main canvas").getContext("2d")`
	pixel := fmt.Sprintf("%s.getImageData(500, %d, 1, 1).data", canvas, down)
	t.await(fmt.Sprintf("%s && (([r, , b]) => %s)(%s)", settled, want, pixel))
}
